//! A diagnostic in one target, with what its severity and its age depend on.

use std::borrow::Cow;

use super::severity::Mitigation;
use crate::analysis::evaluate::{Evaluated, Excuse};
use crate::rules::{Diagnostic, SKIPPED_TARGET};
use crate::yaml::Text;

pub struct Occurrence<'a> {
    pub diagnostic: Cow<'a, Diagnostic>,
    /// Empty if it is about no target.
    pub target: Text,
    pub precedent: Precedent,
    pub mitigation: Option<Mitigation<'a>>,
}

/// Where the base commit would have the same finding. `is_untouched` says that the base is the same there, and so was
/// not looked at.
#[derive(Clone)]
pub enum Precedent {
    /// Only a change can cause it.
    None,
    /// In any target that reads the same files.
    InFiles { is_untouched: bool },
    /// In the same object, compared with the same copy of a baseline.
    InObject { copy: Text, namespace: Text, is_untouched: bool },
    /// Among the objects of a cluster. `namespace` is the one that the target's deployer gives.
    InCluster { namespace: Text, is_untouched: bool },
    /// As [`Self::InCluster`], or in any other cluster while its files are not edited. To add a cluster makes it no news.
    InClusterOrFiles { namespace: Text, is_untouched: bool },
    /// It is about a file as such.
    InFolder,
}

impl<'a> Occurrence<'a> {
    pub fn new(diagnostic: Diagnostic, target: &str, precedent: Precedent) -> Self {
        Self { diagnostic: Cow::Owned(diagnostic), target: target.into(), precedent, mitigation: None }
    }
}

/// What the rules said of a target as it was rendered, as far as its excuse lets that count.
pub fn of_lint(evaluated: &Evaluated) -> impl Iterator<Item = Occurrence<'_>> {
    let excuse = evaluated.outcome.as_ref().and_then(|outcome| outcome.excuse.as_ref());
    let diagnostics = match (&evaluated.outcome, excuse) {
        (None, _) | (_, Some(Excuse::HelmIsOff { .. } | Excuse::Idle)) => &[][..],
        (Some(outcome), _) => &outcome.summary.lint.diagnostics,
    };
    // Most sets have clusters that are not known, while the folders that they deploy are checked. Its status tells.
    let is_set = evaluated.target.deployer.as_ref().is_some_and(|deployer| deployer.kind.generates());
    let precedent = Precedent::InFiles { is_untouched: evaluated.checked_rows().any(|row| !row.is_changed) };
    diagnostics.iter().filter(move |it| !is_set || it.rule.name != SKIPPED_TARGET.name).map(move |diagnostic| {
        let mitigation = excuse.and_then(|excuse| Mitigation::by(excuse, diagnostic));
        Occurrence {
            diagnostic: Cow::Borrowed(diagnostic),
            target: evaluated.target.name.as_str().into(),
            precedent: precedent.clone(),
            mitigation,
        }
    })
}
