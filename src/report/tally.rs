//! The counts that every format states.

use super::text::count;
use super::{Report, Severity, Status};

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    targets: usize,
    failed_targets: usize,
    skipped_targets: usize,
    /// New errors.
    pub errors: usize,
    /// New warnings.
    pub warnings: usize,
    pub existing: usize,
    pub allowed: usize,
    pub is_compared: bool,
    pub changes: usize,
    pub pending: usize,
    pub unapplied: usize,
    releases: usize,
    /// Edits that were not checked.
    pub unchecked: usize,
    has_base: bool,
}

impl Tally {
    pub fn of(report: &Report) -> Self {
        let targets = |status| report.distinct_targets().filter(|target| target.status == status).count();
        let new = |severity| report.findings.iter().filter(|it| !it.existing && it.severity == severity).count();
        Self {
            targets: report.distinct_targets().count(),
            failed_targets: targets(Status::Failed),
            skipped_targets: targets(Status::Skipped),
            errors: new(Severity::Error),
            warnings: new(Severity::Warning),
            existing: report.findings.iter().filter(|finding| finding.existing).count(),
            allowed: report.allowed,
            pending: report.changes.iter().filter(|change| change.pending).count(),
            unapplied: report.told_unapplied().count(),
            releases: report.releases.len(),
            unchecked: report.unchecked.len(),
            has_base: report.inputs_changed.is_some(),
            is_compared: report.baseline.is_some() || !report.changes.is_empty(),
            changes: report.changes.len(),
        }
    }

    pub fn new_findings(&self) -> usize {
        self.errors + self.warnings
    }

    /// The count of changes, and of what is missing from it. It is 0 only if nothing is missing.
    fn about_changes(&self) -> Vec<String> {
        let mut parts = Vec::new();
        match self.changes {
            _ if !self.is_compared => {}
            0 if self.releases > 0 => parts.push(format!("{} upgraded", count(self.releases, "release"))),
            0 if self.unchecked > 0 => {}
            changes if self.pending == 0 => parts.push(count(changes, "change")),
            changes => parts.push(format!("{} ({} pending from earlier)", count(changes, "change"), self.pending)),
        }
        if self.unapplied > 0 {
            parts.push(format!("{} unapplied", self.unapplied));
        }
        parts.extend(self.about_unchecked());
        parts
    }

    pub fn about_unchecked(&self) -> Option<String> {
        let (noun, fate) = match self.targets {
            _ if self.has_base => ("edited file", "checked"),
            0 => ("path", "checked"),
            _ => ("target", "compared"),
        };
        if self.unchecked == 0 { None } else { Some(format!("{} not {fate}", count(self.unchecked, noun))) }
    }

    /// As in "3 targets (1 skipped): 1 error, 0 warnings, 2 existing, 4 changes".
    pub fn summary(&self) -> String {
        let those_present = |counts: [(usize, &str); 2]| -> Vec<String> {
            counts.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}")).collect()
        };
        let unchecked = those_present([(self.failed_targets, "failed"), (self.skipped_targets, "skipped")]);
        let unchecked = if unchecked.is_empty() { String::new() } else { format!(" ({})", unchecked.join(", ")) };
        let mut results = vec![count(self.errors, "error"), count(self.warnings, "warning")];
        results.extend(those_present([(self.existing, "existing"), (self.allowed, "allowed")]));
        results.extend(self.about_changes());
        format!("{}{unchecked}: {}", count(self.targets, "target"), results.join(", "))
    }
}
