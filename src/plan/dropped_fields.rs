//! Flux's kustomize-controller decodes most built-in kinds into their Go types before it applies them. An unknown field
//! is lost on the way, so the server never sees it.

use super::Planned;
use crate::baseline::ObjectId;
use crate::gitops::Delivery;
use crate::schema::Schema;
use crate::validate::{ApplyProblem, ProblemKind};
use crate::yaml::Step;

/// Flux has no types for the first two, and leaves the others as they are written.
const SENT_AS_WRITTEN: [&str; 4] = ["APIService", "CustomResourceDefinition", "ClusterRole", "Role"];

pub(super) fn is_decoded_by_flux(delivery: &Delivery, id: &ObjectId, schema: &Schema) -> bool {
    matches!(delivery, Delivery::Flux(_)) && schema.is_builtin() && !SENT_AS_WRITTEN.contains(&&*id.kind)
}

impl Planned {
    /// Whether all its problems are fields that Flux drops. With a wrong type beside them, Flux sends it as written.
    pub fn has_only_dropped_fields(&self) -> bool {
        self.is_decoded_by_flux && !self.problems.is_empty() && self.problems.iter().all(|it| self.is_dropped(it))
    }

    /// A field that another release of Kubernetes has may be known to Flux too.
    fn is_dropped(&self, problem: &ApplyProblem) -> bool {
        let Some((Step::Key(name), around)) = problem.path.0.split_last() else { return false };
        let mut known = self.schema.follow(around).fields().into_iter().flatten();
        problem.kind == ProblemKind::UnknownField && !known.any(|(key, _)| key == name)
    }
}
