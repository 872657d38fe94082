//! Judges an object with no baseline, as if it were created.

use super::predict::Apply;
use super::verdict::MODE_UNKNOWN;
use super::{Planned, Planner};
use crate::baseline::ObjectId;
use crate::discover::Output;
use crate::gitops::Existing;
use crate::render::Object;

impl Planner<'_> {
    /// A quick test, for which most objects need not be kept. It knows neither the run's CRDs nor each deployer.
    pub fn may_be_refused(&self, output: &Output, object: &Object) -> bool {
        let manifest = &object.node;
        let (schema, options) =
            (self.catalog.schema(&output.target, manifest), self.config.apply_options(output, manifest));
        let apply = Apply { planner: self, output, manifest, schema: &schema, options: &options };
        let is_namespaced = || self.catalog.scope(&ObjectId::of(manifest)) == Some(false);
        !schema.is_builtin()
            || manifest.get("sops").is_some()
            || output.delivery.controller().objection(manifest, is_namespaced()).is_some()
            || apply.has_fault()
    }

    /// `None` if there is nothing to say.
    pub fn judge_alone(&self, output: &Output, object: &Object) -> Option<Planned> {
        if output.delivery.controller().skips(&object.node, Existing::Nothing).is_some() {
            return None;
        }
        let mut planned = self.predict(output, self.id(&object.node), object, None)?;
        // Whoever has such a CRD has found a way to apply it. Only a change to that size is news.
        planned.problems.retain(|problem| problem.doubt.as_deref() != Some(MODE_UNKNOWN));
        (!planned.problems.is_empty() || !planned.advice.is_empty() || planned.lacks_schema()).then_some(planned)
    }
}
