//! How much the server's verdict on a row counts. The row's standing decides that, and nothing else does.

use rustc_hash::FxHashSet;

use super::occurrence::Occurrence;
use super::severity::Mitigation;
use crate::analysis::evaluate::{Run, Side};
use crate::discover::Standing;
use crate::rules::{Diagnostic, Severity};
use crate::validate::ProblemKind;

/// The head's targets of which the server would have accepted all that the base commit has. No later step completes those.
#[derive(Default)]
pub(super) struct WholeTargets<'a>(FxHashSet<&'a str>);

impl<'a> WholeTargets<'a> {
    /// `refusals` has a list for each target of the base commit.
    pub fn new(run: &'a Run, refusals: &[Vec<Occurrence<'_>>]) -> Self {
        let mut names = FxHashSet::default();
        for (_, evaluated, row) in run.head.rows() {
            let Some((id, (earlier, _))) = row.counterpart.zip(run.earlier(row)) else { continue };
            let is_sure = |refusal: &Occurrence<'_>| refusal.diagnostic.severity == Severity::Error;
            let was_read = earlier.outcome.as_ref().is_some_and(|it| it.summary.failures().is_empty());
            if was_read && refusals.get(id.target).is_none_or(|refusals| !refusals.iter().any(is_sure)) {
                names.insert(evaluated.target.name.as_str());
            }
        }
        Self(names)
    }

    pub fn contains(&self, target: &str) -> bool {
        self.0.contains(target)
    }
}

/// Whether a verdict is left out. No controller sees what is not deployed, and a parent would give it what it lacks.
pub(super) fn is_moot(standing: Standing, diagnostic: &Diagnostic) -> bool {
    standing == Standing::NotDeployed && matches!(diagnostic.problem, Some(ProblemKind::Objection))
}

/// Why a verdict on a row with this standing is no error, if it is none.
pub(super) fn mitigation(standing: Standing, was_whole: bool, diagnostic: &Diagnostic) -> Option<Mitigation<'static>> {
    let is_slip = matches!(diagnostic.problem, Some(ProblemKind::UnknownField | ProblemKind::WrongType));
    match standing {
        Standing::Deployed => None,
        Standing::Presumed if is_slip || was_whole => None,
        Standing::Presumed => Some(Mitigation::Presumed),
        Standing::NotDeployed => Some(Mitigation::NotDeployed),
    }
}

/// Takes out what is said of the targets that are neither deployed nor touched.
pub(super) fn extract_untouched<'a>(head: &Side, occurrences: &mut Vec<Occurrence<'a>>) -> Vec<Occurrence<'a>> {
    let is_undeployed = |it: &Occurrence<'_>| matches!(it.mitigation, Some(Mitigation::NotDeployed));
    if !occurrences.iter().any(is_undeployed) {
        return Vec::new();
    }
    let touched = FxHashSet::from_iter(head.checked().filter(|it| it.is_changed()).map(|it| it.target.name.as_str()));
    occurrences.extract_if(.., |it| is_undeployed(it) && !touched.contains(&*it.target)).collect()
}
