//! Turns the rules' diagnostics into the report's findings: one per cause, with the configuration, allow
//! comments and the base commit taken into account.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use super::allow::Allows;
use super::config::unknown_rule;
use super::coverage::Coverage;
use super::error::CliError;
use super::run::{Plan, Run, Side};
use super::workspace::Workspace;
use crate::render::discover::unused_files;
use crate::report::{Excerpt, Finding, Location};
use crate::rules::{self, Check, Diagnostic, Label, unused_allow, unused_file};
use crate::source::paths;
use crate::yaml::Origin;

/// One cause, with everywhere that it shows.
struct Cause<'a> {
    diagnostic: &'a Diagnostic,
    targets: BTreeSet<&'a str>,
    /// For each resource, its fingerprint.
    subjects: BTreeMap<&'a str, String>,
    /// A target that is the same on the base commit has it.
    in_unchanged_target: bool,
}

/// A diagnostic, its target, and whether that is unchanged.
type Sighting<'a> = (&'a Diagnostic, &'a str, bool);

fn sightings(side: &Side) -> impl Iterator<Item = Sighting<'_>> {
    side.examined().flat_map(|(visited, examined)| {
        examined
            .verdicts
            .diagnostics
            .iter()
            .map(|diagnostic| (diagnostic, visited.target.name.as_str(), !visited.changed))
    })
}

struct Gatherer<'a> {
    workspace: &'a Workspace,
    allows: Allows,
    allowed: usize,
}

/// The findings, and how many were silenced by comments. `comparison` holds those of the baseline, each with its target and whether the base commit has it.
pub fn gather(
    workspace: &Workspace,
    run: &Run,
    plan: Plan<'_>,
    comparison: &[(Diagnostic, String, bool)],
) -> Result<(Vec<Finding>, usize), CliError> {
    let mut gatherer = Gatherer { workspace, allows: Allows::read(workspace.files()), allowed: 0 };
    let coverage = Coverage::new(workspace, &run.head);
    let useful_in = |side: &Side| -> FxHashSet<Origin> {
        side.examined().flat_map(|(_, examined)| &examined.verdicts.useful).copied().collect()
    };
    let stands = |diagnostic: &Diagnostic, useful: &FxHashSet<Origin>| {
        diagnostic.unless_useful.is_none_or(|place| !useful.contains(&place))
    };

    let useful = useful_in(&run.head);
    let is_proven = |diagnostic: &Diagnostic| {
        let is_varied = |value: &Origin| {
            useful.contains(value)
                || coverage.other_users(&gatherer.file_of(*value)).iter().any(|other| other.useful.contains(value))
        };
        diagnostic.unless_useful.is_none_or(|place| coverage.is_whole(&gatherer.file_of(place)))
            && (diagnostic.unless_varied.is_empty() || !diagnostic.unless_varied.iter().all(is_varied))
    };
    let proven: Vec<Sighting<'_>> =
        sightings(&run.head).filter(|(diagnostic, ..)| stands(diagnostic, &useful) && is_proven(diagnostic)).collect();
    let mut known = FxHashSet::default();
    let mut was_useful = FxHashSet::default();
    if let Some(base) = &run.base {
        was_useful = useful_in(base);
        known.extend(
            sightings(base)
                .filter(|(diagnostic, ..)| stands(diagnostic, &was_useful))
                .map(|(diagnostic, ..)| gatherer.fingerprint(diagnostic)),
        );
    }

    let mut reported = Vec::new();
    for cause in gatherer.group(proven.into_iter()) {
        let existing = run.base.is_some()
            && (cause.subjects.values().any(|fingerprint| known.contains(fingerprint))
                || cause.in_unchanged_target && stands(cause.diagnostic, &was_useful)
                || plan.changed_only && gatherer.is_in_skipped_target(cause.diagnostic, run, &coverage));
        reported.extend(gatherer.severity(&cause).map(|severity| (cause, severity, existing)));
    }
    // Quoting a line means searching its file for secrets.
    let mut findings: Vec<Finding> =
        reported.par_iter().map(|(cause, severity, existing)| gatherer.build(cause, *severity, *existing)).collect();
    let compared = comparison.iter().map(|(diagnostic, target, existing)| (diagnostic, target.as_str(), *existing));
    for cause in gatherer.group(compared) {
        findings.extend(gatherer.finding(&cause, cause.in_unchanged_target));
    }
    let leftovers = gatherer.unused_files(run, plan)?;
    findings.extend(gatherer.housekeeping(&leftovers, run));
    let leftovers = gatherer.unused_allows(&coverage, run);
    findings.extend(gatherer.housekeeping(&leftovers, run));

    let order = |finding: &Finding| {
        let place = finding.locations.first().map(|at| (at.file.clone(), at.line, at.column));
        (finding.existing, finding.severity, place, finding.rule.clone(), finding.message.clone())
    };
    findings.sort_by_cached_key(order);
    Ok((findings, gatherer.allowed))
}

/// For a command that has one rendered thing and no base.
pub fn of_diagnostics(workspace: &Workspace, target: &str, diagnostics: &[Diagnostic]) -> Vec<Finding> {
    let gatherer = Gatherer { workspace, allows: Allows::default(), allowed: 0 };
    let causes = gatherer.group(diagnostics.iter().map(|diagnostic| (diagnostic, target, false)));
    causes.iter().map(|cause| gatherer.build(cause, cause.diagnostic.severity, false)).collect()
}

impl Gatherer<'_> {
    fn file_of(&self, origin: Origin) -> String {
        self.workspace.files().path_of(origin)
    }

    fn fingerprint(&self, diagnostic: &Diagnostic) -> String {
        let labels = diagnostic.labels.iter().filter(|_| !diagnostic.once_per_run);
        let files: BTreeSet<String> = labels.map(|label| self.file_of(label.origin)).collect();
        let mut hash = Sha256::new();
        for part in [diagnostic.rule.name, &diagnostic.subject, &diagnostic.identity]
            .into_iter()
            .chain(files.iter().map(String::as_str))
        {
            hash.update(part);
            hash.update([0]);
        }
        hex::encode(&hash.finalize()[..12])
    }

    /// Sightings come in the order of their targets' names, so the first of each cause is the same in every run.
    fn group<'a>(&self, sightings: impl Iterator<Item = Sighting<'a>>) -> Vec<Cause<'a>> {
        let mut causes: Vec<Cause<'a>> = Vec::new();
        let mut numbers = rustc_hash::FxHashMap::default();
        for (diagnostic, target, unchanged) in sightings {
            // A patch that goes wrong in one way is one cause, whichever base shows it.
            let telling = if diagnostic.entries.len() == 1 { 1 } else { usize::MAX };
            let places: Vec<Origin> = diagnostic
                .labels
                .iter()
                .take(telling)
                .filter(|_| !diagnostic.once_per_run)
                .map(|label| self.workspace.files().shown(label.origin))
                .collect();
            let wording = if diagnostic.entries.is_empty() { diagnostic.identity.as_str() } else { "" };
            let number = *numbers.entry((diagnostic.rule.name, places, wording)).or_insert(causes.len());
            if number == causes.len() {
                causes.push(Cause {
                    diagnostic,
                    targets: BTreeSet::new(),
                    subjects: BTreeMap::new(),
                    in_unchanged_target: false,
                });
            }
            let cause = &mut causes[number];
            if diagnostic.severity < cause.diagnostic.severity {
                cause.diagnostic = diagnostic;
            }
            cause.targets.extend((!target.is_empty()).then_some(target));
            cause.subjects.entry(&diagnostic.subject).or_insert_with(|| self.fingerprint(diagnostic));
            cause.in_unchanged_target |= unchanged;
        }
        causes
    }

    /// With `--changed-only`, a new overlay can meet an old fault in a base whose other users were not rendered.
    fn is_in_skipped_target(&self, diagnostic: &Diagnostic, run: &Run, coverage: &Coverage<'_>) -> bool {
        let places = |diagnostic: &Diagnostic| diagnostic.labels.iter().map(|label| label.origin).collect::<Vec<_>>();
        let files: Vec<String> = places(diagnostic).into_iter().map(|place| self.file_of(place)).collect();
        let Some(file) = files.first().filter(|_| !files.iter().any(|file| run.changes.contains(file))) else {
            return false;
        };
        let is_same =
            |other: &Diagnostic| other.rule.name == diagnostic.rule.name && places(other) == places(diagnostic);
        coverage.other_users(file).iter().any(|witness| witness.diagnostics.iter().any(is_same))
    }

    fn unused_files(&self, run: &Run, plan: Plan<'_>) -> Result<Vec<Diagnostic>, CliError> {
        let workspace = self.workspace;
        if plan.changed_only || !workspace.config.may_enable(&unused_file::RULE) {
            return Ok(Vec::new());
        }
        let mut inputs = Default::default();
        run.head.targets.iter().for_each(|visited| workspace.renderer.add_inputs(&visited.target.recipe, &mut inputs));
        let mut unused =
            unused_files(&workspace.renderer, &workspace.config.excludes(workspace.baseline_path.as_deref()))?;
        unused.retain(|file| {
            !inputs.files.contains(file) && paths::ancestors(file).any(|folder| inputs.folders.contains(folder))
        });
        unused.iter().map(|path| Ok(unused_file::diagnostic(&*workspace.source.read(path)?))).collect()
    }

    fn unused_allows(&self, coverage: &Coverage<'_>, run: &Run) -> Vec<Diagnostic> {
        let is_in_work_tree = |origin: Origin| {
            let path = self.file_of(origin);
            coverage.is_whole(&path)
                && (run.base.is_none() || self.workspace.source.read(&path).is_ok_and(|file| file.id == origin.file))
        };
        let unused = self.allows.unused().filter(|allow| is_in_work_tree(allow.comment));
        let diagnostic = |allow: &super::allow::Allow| match rules::named(&allow.rule) {
            None => Some(unused_allow::diagnostic(&allow.rule, allow.comment, Some(unknown_rule(&allow.rule)))),
            // Whether a baseline's rule fires depends on what is compared, so its allow may be needed in another run.
            Some(rule) if matches!(rule.check, Check::Run) => None,
            Some(_) => Some(unused_allow::diagnostic(&allow.rule, allow.comment, None)),
        };
        unused.filter_map(diagnostic).collect()
    }

    /// Findings about a file as such, which are old unless the file or its folder's kustomization changed.
    fn housekeeping(&mut self, diagnostics: &[Diagnostic], run: &Run) -> Vec<Finding> {
        let causes = self.group(diagnostics.iter().map(|diagnostic| (diagnostic, "", false)));
        let finding = |cause: &Cause<'_>| {
            let file = cause.diagnostic.labels.first().map(|label| self.file_of(label.origin)).unwrap_or_default();
            self.finding(cause, run.base.is_some() && !run.changes.any_directly_in(paths::parent(&file)))
        };
        causes.iter().filter_map(finding).collect()
    }

    fn finding(&mut self, cause: &Cause<'_>, existing: bool) -> Option<Finding> {
        self.severity(cause).map(|severity| self.build(cause, severity, existing))
    }

    /// `None` if the configuration or a comment silences it.
    fn severity(&mut self, cause: &Cause<'_>) -> Option<rules::Severity> {
        let diagnostic = cause.diagnostic;
        let places = diagnostic.labels.iter().map(|label| label.origin).chain(diagnostic.entries.iter().copied());
        let is_allowed = self.allows.silence(diagnostic.rule.name, places, self.workspace.files());
        let file = diagnostic.labels.first().map_or_else(
            || cause.targets.first().copied().unwrap_or_default().to_owned(),
            |label| self.file_of(label.origin),
        );
        let severity = self.workspace.config.severity(diagnostic.rule, diagnostic.severity, &file)?;
        self.allowed += usize::from(is_allowed);
        (!is_allowed).then_some(severity)
    }

    fn build(&self, cause: &Cause<'_>, severity: rules::Severity, existing: bool) -> Finding {
        const NAMED: usize = 3;
        let diagnostic = cause.diagnostic;
        let subjects: Vec<&str> = cause.subjects.keys().copied().filter(|subject| !subject.is_empty()).collect();
        let subject = match subjects.len() {
            0 => String::new(),
            1..=NAMED => format!("{}: ", subjects.join(", ")),
            count => format!("{} and {} more: ", subjects[..NAMED].join(", "), count - NAMED),
        };
        let mut locations: Vec<Location> = diagnostic.labels.iter().filter_map(|label| self.location(label)).collect();
        if locations.is_empty() {
            let file = cause.targets.first().map_or(".", |target| target).to_owned();
            locations.push(Location {
                file,
                line: 1,
                column: 1,
                end_column: 1,
                label: "in this target".to_owned(),
                excerpt: None,
            });
        }
        Finding {
            rule: diagnostic.rule.name.to_owned(),
            severity,
            existing,
            message: subject + &diagnostic.message,
            help: diagnostic.help.clone(),
            targets: cause.targets.iter().map(|target| (*target).to_owned()).collect(),
            locations,
            fingerprint: cause.subjects.values().next().cloned().unwrap_or_default(),
        }
    }

    fn location(&self, label: &Label) -> Option<Location> {
        let (file, start) = self.workspace.files().locate(label.origin)?;
        let end = file.position(self.workspace.files().shown(label.origin).end);
        let line_end = || file.line(start.line).map_or(0, |line| line.trim_end().chars().count()) + 1;
        let end_column =
            if end.line == start.line && end.column > start.column { end.column } else { line_end().max(start.column) };
        let (first_line, lines) = self.workspace.mask.excerpt(&file, start.line);
        Some(Location {
            file: file.path.clone(),
            line: start.line,
            column: start.column,
            end_column,
            label: label.text.clone(),
            excerpt: Some(Excerpt { first_line, lines }),
        })
    }
}
