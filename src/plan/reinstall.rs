//! Plans a release that is uninstalled and installed anew. What Helm does not keep is deleted, even if it comes back.

use rustc_hash::FxHashMap;

use super::index::Index;
use super::{Planned, Planner};
use crate::baseline::Stored;
use crate::discover::Output;
use crate::gitops::Removal;
use crate::validate::{Action, ApplyProblem, ProblemKind};
use crate::yaml::{Origin, Path};

impl Planner<'_> {
    /// `cause` is the line that makes it another release.
    pub fn reinstall(&self, output: &Output, earlier: &[Stored], cause: Origin) -> Vec<Planned> {
        let is_kept = |stored: &&Stored| output.delivery.controller().spares(&stored.node, Removal::Pruning).is_some();
        let kept = Vec::from_iter(earlier.iter().filter(is_kept).cloned());
        let (deletions, updates): (Vec<_>, Vec<_>) =
            self.against_own(output, earlier).into_iter().partition(|planned| planned.action == Some(Action::Delete));
        let mut updates = FxHashMap::from_iter(updates.into_iter().map(|planned| (planned.id.clone(), planned)));
        let (index, namespace) = (Index::new(earlier, self.catalog), self.config.namespace(output));

        let mut resources = self.against_own(output, &kept);
        resources.retain(|planned| planned.action != Some(Action::Delete));
        for planned in resources.iter_mut().filter(|planned| planned.action == Some(Action::Create)) {
            let update = updates.remove(&planned.id);
            if index.find(&planned.id, namespace).is_none() && update.as_ref().is_none_or(|it| it.before.is_none()) {
                continue;
            }
            (planned.before, planned.after) = match update {
                Some(update) => (update.before, update.after),
                None => (planned.after.clone(), planned.after.clone()),
            };
            let message = "its release gets another name, chart or namespace, so Flux first uninstalls it";
            let problem = ApplyProblem::new(Action::Recreate, Path::default(), message).of_kind(ProblemKind::Objection);
            (planned.action, planned.problems) = (Some(Action::Recreate), vec![problem]);
            (planned.is_forced, planned.reinstalled_at) = (true, Some(cause));
        }
        resources.extend(deletions);
        resources
    }
}
