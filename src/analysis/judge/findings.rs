//! Turns the rules' diagnostics into findings: one per cause, with the configuration and allow comments heeded.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::age::{Age, Ages};
use super::coverage::Coverage;
use super::occurrence::{Occurrence, Precedent};
use crate::analysis::compare::PrintedDeployers;
use crate::analysis::evaluate::Run;
use crate::analysis::select::{AnalysisError, Workspace};
use crate::discover::Target;
use crate::rules::{self, Allows, Check, Diagnostic, Reach, RepositoryView, Severity};
use crate::source::Files;
use crate::yaml::Origin;

/// One cause, with everywhere that it shows.
pub struct FindingGroup {
    /// The most severe of its diagnostics.
    pub diagnostic: Diagnostic,
    pub severity: Severity,
    /// The base commit has it too.
    pub existing: bool,
    pub targets: BTreeSet<String>,
    /// For each resource, its fingerprint.
    pub subjects: BTreeMap<String, String>,
}

pub(super) struct Findings<'a> {
    workspace: &'a Workspace,
    coverage: &'a Coverage<'a>,
    printed: &'a PrintedDeployers,
    allows: Allows,
    pub groups: Vec<FindingGroup>,
    /// How many were silenced by comments.
    pub allowed: usize,
    /// The rule and place of those among them that are new.
    pub newly_allowed: Vec<(&'static str, Origin)>,
}

/// For a command that has one rendered thing, and no base or configuration to heed.
pub fn of_diagnostics(files: &Files, target: &str, diagnostics: &[Diagnostic]) -> Vec<FindingGroup> {
    let occurrences = Vec::from_iter(diagnostics.iter().map(|it| Occurrence::new(it.clone(), target, Precedent::None)));
    let groups = group(files, &occurrences, |_| Age::New);
    groups.iter().map(|group| group.finding(group.worst.proposed_severity())).collect()
}

/// Stored reports and code scanning alerts hold these, so what goes into one is fixed.
pub fn fingerprint(diagnostic: &Diagnostic, files: &Files) -> String {
    let paths: BTreeSet<String> = diagnostic.places().map(|place| files.path_of(place)).collect();
    let mut hash = Sha256::new();
    let words = [diagnostic.rule.name, &diagnostic.subject, &diagnostic.identity.parts];
    for part in words.into_iter().chain(paths.iter().map(String::as_str)) {
        hash.update(part);
        hash.update([0]);
    }
    hex::encode(&hash.finalize()[..12])
}

struct Group<'a> {
    worst: &'a Occurrence<'a>,
    age: Age,
    targets: BTreeSet<&'a str>,
    subjects: BTreeMap<String, String>,
}

/// Occurrences come in the order of their targets' names, so the first of each cause is the same in every run.
fn group<'a>(
    files: &Files,
    occurrences: &'a [Occurrence<'a>],
    age_of: impl Fn(&Occurrence<'_>) -> Age,
) -> Vec<Group<'a>> {
    let (mut groups, mut numbers) = (Vec::new(), FxHashMap::default());
    for occurrence in occurrences {
        let (diagnostic, age) = (&*occurrence.diagnostic, age_of(occurrence));
        // A patch that goes wrong in one way is one cause, whichever base shows it.
        let telling = if diagnostic.entries.len() == 1 { 1 } else { usize::MAX };
        let places = Vec::from_iter(diagnostic.places().take(telling).map(|place| files.shown(place)));
        let identity = if diagnostic.entries.is_empty() { Some(&diagnostic.identity) } else { None };
        let number = *numbers.entry((diagnostic.rule.name, places, identity)).or_insert(groups.len());
        if number == groups.len() {
            groups.push(Group { worst: occurrence, age, targets: BTreeSet::new(), subjects: BTreeMap::new() });
        }
        let group = &mut groups[number];
        if occurrence.proposed_severity() < group.worst.proposed_severity() {
            group.worst = occurrence;
        }
        if !occurrence.target.is_empty() {
            group.targets.insert(&occurrence.target);
        }
        if !group.subjects.contains_key(&diagnostic.subject) {
            group.subjects.insert(diagnostic.subject.clone(), fingerprint(diagnostic, files));
        }
        group.age = group.age.max(age);
    }
    groups
}

impl Group<'_> {
    fn finding(&self, severity: Severity) -> FindingGroup {
        FindingGroup {
            diagnostic: self.worst.worded(),
            severity,
            existing: self.age == Age::Existing,
            targets: self.targets.iter().map(|name| (*name).to_owned()).collect(),
            subjects: self.subjects.clone(),
        }
    }
}

impl<'a> Findings<'a> {
    pub fn new(workspace: &'a Workspace, coverage: &'a Coverage<'a>, printed: &'a PrintedDeployers) -> Self {
        Self {
            workspace,
            coverage,
            printed,
            allows: Allows::read(workspace.files()),
            groups: Vec::new(),
            allowed: 0,
            newly_allowed: Vec::new(),
        }
    }

    /// Adds a finding for each cause, unless the configuration or a comment silences it.
    pub fn add_all(&mut self, occurrences: &[Occurrence<'_>], age_of: impl Fn(&Occurrence<'_>) -> Age) {
        let (files, mut of_whole_targets) = (self.workspace.files(), FxHashMap::default());
        for group in group(files, occurrences, age_of) {
            let diagnostic = &group.worst.diagnostic;
            let labelled = diagnostic.labels.iter().map(|label| self.printed.cause_of(label.origin));
            let places = labelled.chain(diagnostic.entries.iter().copied());
            let is_allowed = self.allows.silence(diagnostic.rule.name, places, files);
            let Some(severity) = group.worst.severity(self.workspace) else { continue };
            if is_allowed {
                self.allowed += 1;
                if group.age != Age::Existing {
                    self.newly_allowed.push((diagnostic.rule.name, diagnostic.places().next().unwrap_or(Origin::NONE)));
                }
                continue;
            }
            let mut finding = group.finding(severity);
            for label in &mut finding.diagnostic.labels {
                label.origin = self.printed.cause_of(label.origin);
            }
            finding.diagnostic.protect_shared_patches(files, |edit| self.coverage.sharing(edit, group.targets.len()));
            if diagnostic.reach == Reach::Target {
                // Joined only now, so that an old or allowed object hides no new one.
                let cause = (diagnostic.rule.name, &diagnostic.identity, group.targets, severity, finding.existing);
                let number = *of_whole_targets.entry(cause).or_insert(self.groups.len());
                if let Some(first) = self.groups.get_mut(number) {
                    first.subjects.extend(finding.subjects);
                    first.diagnostic.labels.extend(finding.diagnostic.labels);
                    continue;
                }
            }
            self.groups.push(finding);
        }
    }

    /// How many findings these would be. An allow comment for one of them is still in use.
    pub fn count_only(&mut self, occurrences: &[Occurrence<'_>]) -> usize {
        let told = self.groups.len();
        self.add_all(occurrences, |_| Age::Existing);
        self.groups.drain(told..).count()
    }

    /// Runs the rules about the repository's files as such.
    pub fn add_those_about_files(
        &mut self,
        run: &Run,
        changed_only: bool,
        ages: &Ages<'_>,
    ) -> Result<(), AnalysisError> {
        let (workspace, coverage, renderer) = (self.workspace, self.coverage, &run.head.renderer);
        let targets: Vec<&Target> = run.head.checked().map(|evaluated| &evaluated.target).collect();
        let is_fully_checked = |place: Origin| {
            let path = workspace.files().path_of(place);
            renderer.source().read(&path).is_ok_and(|file| file.id == place.file)
                && coverage.is_whole(&path)
                && !coverage.bears_on_unrendered_release(&path)
        };
        let enabled = rules::ALL.iter().filter(|rule| workspace.config.may_enable(rule));
        for (rule, check) in enabled.flat_map(|rule| rule.checks.iter().map(move |check| (rule, check))) {
            let Check::Repository(check) = check else { continue };
            let diagnostics = check(&RepositoryView {
                renderer,
                excludes: &workspace.excludes(),
                targets: &targets,
                changed_only,
                unused: &run.unused,
                is_configured: workspace.config.enables(rule).then_some(&|file| workspace.config.sets(rule, file)),
                allows: &self.allows,
                is_fully_checked: &is_fully_checked,
            })?;
            let occurrences =
                Vec::from_iter(diagnostics.into_iter().map(|it| Occurrence::new(it, "", Precedent::InFolder)));
            self.add_all(&occurrences, |occurrence| ages.age(occurrence, None));
        }
        Ok(())
    }
}
