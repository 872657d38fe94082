//! Turns the rules' diagnostics into findings: one per cause, with the configuration and allow comments heeded.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use crate::analysis::judge::age::{Age, Existing};
use crate::analysis::judge::coverage::Coverage;

use crate::analysis::evaluate::{Run, RunOptions};
use crate::analysis::{AnalysisError, Workspace};
use crate::discover::Target;
use crate::plan::{Action, Plan, UNKNOWN_FIELD};
use crate::rules::{self, Allows, Check, Diagnostic, Linter, RepositoryView, Severity};
use crate::source::Files;
use crate::yaml::Origin;

/// One cause, with everywhere that it shows.
pub struct FindingGroup {
    /// The most severe of its diagnostics.
    pub diagnostic: Diagnostic,
    pub severity: Severity,
    /// The base commit has it too.
    pub existing: bool,
    age: Age,
    pub targets: BTreeSet<String>,
    /// For each resource, its fingerprint.
    pub subjects: BTreeMap<String, String>,
}

pub struct Occurrence {
    pub diagnostic: Diagnostic,
    /// Empty if it is about no target.
    pub target: String,
    pub existing: bool,
}

struct FindingBuilder<'a> {
    workspace: &'a Workspace,
    coverage: &'a Coverage<'a>,
    allows: Allows,
    findings: Vec<FindingGroup>,
    allowed: usize,
}

/// The findings, and how many were silenced by comments. `compared` holds those of the baseline.
pub fn gather(
    workspace: &Workspace,
    run: &Run,
    options: RunOptions<'_>,
    plan: &Plan,
    compared: Vec<Occurrence>,
) -> Result<(Vec<FindingGroup>, usize), AnalysisError> {
    let files = workspace.files();
    let coverage = &Coverage::new(workspace, &run.head);
    let allows = Allows::read(files);
    let mut builder = FindingBuilder { workspace, coverage, allows, findings: Vec::new(), allowed: 0 };
    let existing = Existing::new(workspace, run, options.base);
    let (mut groups, mut refusals) = (Grouping::new(files), Grouping::new(files));
    let of_both_sides = check_sides(workspace, run);
    // By target, the diagnostics that say why the server refuses something.
    let mut causes: FxHashMap<&str, Vec<&Diagnostic>> = FxHashMap::default();
    let applied = plan
        .resources
        .iter()
        .filter(|it| it.action.is_some_and(|action| action != Action::Delete) || it.unapplied.is_some());
    let applied: FxHashSet<(&String, String)> =
        applied.map(|planned| (&planned.target, planned.id.to_string())).collect();
    for (visited, result) in run.head.results() {
        let is_unchanged = visited.rows.iter().any(|row| !row.changed);
        for diagnostic in result.lint.diagnostics.iter().filter(|diagnostic| coverage.proves(diagnostic)) {
            let mut own_causes = causes.get(visited.target.name.as_str()).into_iter().flatten();
            if diagnostic.is_of_object_alone
                && (applied.contains(&(&visited.target.name, diagnostic.subject.clone()))
                    || own_causes.any(|cause| builder.hides(cause, diagnostic))
                    || coverage.is_base(&visited.target) && !diagnostic.identity.ends_with(UNKNOWN_FIELD))
            {
                continue;
            }
            let groups = if diagnostic.is_of_object_alone { &mut refusals } else { &mut groups };
            groups.add(diagnostic, &visited.target.name, existing.age(diagnostic, is_unchanged));
            if !diagnostic.refused.is_empty() {
                causes.entry(&visited.target.name).or_default().push(diagnostic);
            }
        }
    }
    for (target, diagnostic) in &of_both_sides {
        groups.add(diagnostic, target, Age::New);
    }
    for mut group in groups.finish() {
        if group.age == Age::New && options.changed_only {
            group.existing = existing.is_in_unrendered(&group.diagnostic, coverage);
        }
        builder.add(group);
    }

    for Occurrence { diagnostic, target, existing } in &compared {
        let mut causes = causes.get(target.as_str()).into_iter().flatten();
        if !causes.any(|cause| builder.hides(cause, diagnostic)) {
            refusals.add(diagnostic, target, Age::existing_if(*existing));
        }
    }
    for group in refusals.finish() {
        builder.add(group);
    }
    if options.lint.is_some() {
        builder.add_file_findings(run, options, &existing)?;
    }
    Ok((builder.findings, builder.allowed))
}

/// What the rules make of each target that was rendered on both sides.
fn check_sides<'a>(workspace: &Workspace, run: &'a Run) -> Vec<(&'a str, Diagnostic)> {
    let earlier = run.base.iter().flat_map(|base| base.results());
    let earlier: FxHashMap<&String, _> =
        earlier.map(|(visited, result)| (&visited.target.name, &result.lint)).collect();
    let linter = Linter::new(&workspace.mask, workspace.files(), false);
    let mut found = Vec::new();
    for (visited, result) in run.head.results() {
        let name = &visited.target.name;
        let Some(before) = earlier.get(name) else { continue };
        found
            .extend(linter.check_sides(before, &result.lint).into_iter().map(|diagnostic| (name.as_str(), diagnostic)));
    }
    found
}

/// For a command that has one rendered thing, and no base or configuration to heed.
pub fn of_diagnostics(workspace: &Workspace, target: &str, diagnostics: &[Diagnostic]) -> Vec<FindingGroup> {
    let mut groups = Grouping::new(workspace.files());
    for diagnostic in diagnostics {
        groups.add(diagnostic, target, Age::New);
    }
    groups.finish()
}

/// Stored reports and code scanning alerts hold these, so what goes into one is fixed.
pub fn fingerprint(diagnostic: &Diagnostic, files: &Files) -> String {
    let paths: BTreeSet<String> = diagnostic.places().map(|place| files.path_of(place)).collect();
    let mut hash = Sha256::new();
    let words = [diagnostic.rule.name, &diagnostic.subject, &diagnostic.identity];
    for part in words.into_iter().chain(paths.iter().map(String::as_str)) {
        hash.update(part);
        hash.update([0]);
    }
    hex::encode(&hash.finalize()[..12])
}

struct Grouping<'a> {
    files: &'a Files,
    groups: Vec<FindingGroup>,
    /// By rule, places and wording.
    numbers: FxHashMap<(&'a str, Vec<Origin>, &'a str), usize>,
}

impl<'a> Grouping<'a> {
    fn new(files: &'a Files) -> Self {
        Self { files, groups: Vec::new(), numbers: FxHashMap::default() }
    }

    /// Diagnostics come in the order of their targets' names, so the first of each cause is the same in every run.
    fn add(&mut self, diagnostic: &'a Diagnostic, target: &str, age: Age) {
        // A patch that goes wrong in one way is one cause, whichever base shows it.
        let telling = if diagnostic.entries.len() == 1 { 1 } else { usize::MAX };
        let places = diagnostic.places().take(telling).map(|place| self.files.shown(place)).collect();
        let wording = if diagnostic.entries.is_empty() { diagnostic.identity.as_str() } else { "" };
        let number = *self.numbers.entry((diagnostic.rule.name, places, wording)).or_insert(self.groups.len());
        if number == self.groups.len() {
            self.groups.push(FindingGroup {
                diagnostic: diagnostic.clone(),
                severity: diagnostic.severity,
                existing: false,
                age,
                targets: BTreeSet::new(),
                subjects: BTreeMap::new(),
            });
        }
        let group = &mut self.groups[number];
        if diagnostic.severity < group.severity {
            (group.diagnostic, group.severity) = (diagnostic.clone(), diagnostic.severity);
        }
        if !target.is_empty() {
            group.targets.insert(target.to_owned());
        }
        if !group.subjects.contains_key(&diagnostic.subject) {
            group.subjects.insert(diagnostic.subject.clone(), fingerprint(diagnostic, self.files));
        }
        group.age = group.age.max(age);
        group.existing = group.age == Age::Existing;
    }

    fn finish(self) -> Vec<FindingGroup> {
        self.groups
    }
}

impl FindingBuilder<'_> {
    /// A cause hides its refusal, unless the configuration makes less of the cause than of the refusal.
    fn hides(&self, cause: &Diagnostic, refusal: &Diagnostic) -> bool {
        let severity = |diagnostic: &Diagnostic| {
            let file = self.workspace.files().path_of(diagnostic.labels.first()?.origin);
            self.workspace.config.severity(diagnostic.rule, diagnostic.severity, &file)
        };
        cause.causes(refusal) && severity(cause).zip(severity(refusal)).is_some_and(|(cause, refusal)| cause <= refusal)
    }

    /// Adds a finding, unless the configuration or a comment silences it.
    fn add(&mut self, mut group: FindingGroup) {
        let (diagnostic, files) = (&group.diagnostic, self.workspace.files());
        let places = diagnostic.labels.iter().map(|label| label.origin).chain(diagnostic.entries.iter().copied());
        let is_allowed = self.allows.silence(diagnostic.rule.name, places, files);
        let file = match diagnostic.labels.first() {
            Some(label) => files.path_of(label.origin),
            None => group.targets.first().cloned().unwrap_or_default(),
        };
        let Some(severity) = self.workspace.config.severity(diagnostic.rule, group.severity, &file) else { return };
        if is_allowed {
            self.allowed += 1;
        } else {
            group.severity = severity;
            let targets = group.targets.len();
            group.diagnostic.spare_shared_patches(files, |remedy| self.coverage.sharing(remedy, targets));
            self.findings.push(group);
        }
    }

    /// Runs the rules about the repository's files as such.
    fn add_file_findings(
        &mut self,
        run: &Run,
        options: RunOptions<'_>,
        existing: &Existing<'_>,
    ) -> Result<(), AnalysisError> {
        let (workspace, coverage) = (self.workspace, self.coverage);
        let targets: Vec<&Target> = run.head.visible().map(|visited| &visited.target).collect();
        let is_fully_checked = |place: Origin| {
            let path = workspace.files().path_of(place);
            coverage.is_whole(&path) && workspace.source.read(&path).is_ok_and(|file| file.id == place.file)
        };
        for rule in rules::ALL.iter().filter(|rule| workspace.config.may_enable(rule)) {
            let Check::Repository(check) = rule.check else { continue };
            let diagnostics = check(&RepositoryView {
                renderer: &workspace.renderer,
                excludes: &workspace.excludes(),
                targets: &targets,
                changed_only: options.changed_only,
                unused: &run.unused,
                is_configured: workspace.config.enables(rule).then_some(&|file| workspace.config.sets(rule, file)),
                allows: &self.allows,
                is_fully_checked: &is_fully_checked,
            })?;
            let mut groups = Grouping::new(workspace.files());
            for diagnostic in &diagnostics {
                groups.add(diagnostic, "", Age::existing_if(existing.has_about_file(diagnostic)));
            }
            for group in groups.finish() {
                self.add(group);
            }
        }
        Ok(())
    }
}
