//! The targets of one commit, and what became of each.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::AnalysisError;
use crate::discover::{Output, Visited};
use crate::rules::LintResult;
use crate::source::Files;
use crate::yaml::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rendered,
    Failed,
    Skipped,
}

pub struct TargetResult {
    pub status: Status,
    /// Why it failed or was skipped, and where.
    pub problem: Option<(Origin, String)>,
    pub resources: usize,
    /// Present if the target rendered whole and its resources were to be kept.
    pub output: Option<Output>,
    /// The CRDs of a target that is unchanged, and so has no `output`.
    pub definitions: Vec<crate::yaml::Node>,
    pub lint: LintResult,
    pub notes: Vec<(Origin, String)>,
}

/// One commit's targets.
pub struct Side {
    pub targets: Vec<Visited<TargetResult>>,
    pub notes: Vec<String>,
}

impl TargetResult {
    /// Why it failed or was skipped.
    pub fn reason(&self, files: &Files) -> Option<String> {
        self.problem.as_ref().map(|(at, problem)| files.with_place(*at, problem))
    }
}

impl Side {
    /// The targets that were rendered, or tried.
    pub fn results(&self) -> impl Iterator<Item = (&Visited<TargetResult>, &TargetResult)> {
        self.targets.iter().filter_map(|visited| Some((visited, visited.outcome.as_ref()?)))
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.results().filter_map(|(_, result)| result.output.as_ref())
    }

    /// The reusable patches that did some work in any target, and the values that a patch changed.
    pub(super) fn useful(&self) -> FxHashSet<Origin> {
        self.results().flat_map(|(_, result)| &result.lint.useful).copied().collect()
    }

    pub(super) fn all_notes(&self, files: &Files) -> Vec<String> {
        let mut notes = self.notes.clone();
        for (_, result) in self.results() {
            notes.extend(result.notes.iter().map(|(at, note)| files.with_place(*at, note)));
        }
        notes
    }

    /// Fails if a target did, since its resources would look deleted. Returns a note for each skipped one.
    pub(super) fn require_rendered(&self, files: &Files) -> Result<Vec<String>, AnalysisError> {
        let (mut failed, mut skipped) = (Vec::new(), Vec::new());
        for (visited, result) in self.results() {
            let (name, reason) = (&visited.target.name, result.reason(files).unwrap_or_default());
            match result.status {
                Status::Rendered => {}
                Status::Failed => failed.push(format!("{name} does not render: {reason}")),
                Status::Skipped => skipped.push(format!("{name} is skipped: {reason}")),
            }
        }
        if failed.is_empty() { Ok(skipped) } else { Err(AnalysisError::NotRendered(failed)) }
    }
}
