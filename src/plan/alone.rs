//! Judges an object with no baseline, as if it were created.

use super::planned::Caveat;
use super::predict::Apply;
use super::{Planned, Planner};
use crate::baseline::ObjectId;
use crate::discover::{Output, Placement};
use crate::gitops::{Existing, Installed};
use crate::render::{Extent, Object};
use crate::schema::{self, Schema, Version};
use crate::yaml::Node;

impl Planner<'_> {
    /// A quick test, for which most objects need not be kept. It knows neither the run's CRDs nor each deployer and cluster.
    pub fn may_be_refused(&self, output: &Output, object: &Object) -> bool {
        let manifest = &object.node;
        let Some(schema) = schema::builtin(manifest.text_at(&["apiVersion"]), manifest.text_at(&["kind"])) else {
            return true;
        };
        manifest.get("sops").is_some()
            || self.config.versions().into_iter().any(|version| self.has_fault(output, manifest, &schema, version))
    }

    /// Equal for the clusters that run the same Kubernetes and Flux.
    pub fn releases_at(&self, placement: &Placement) -> (Option<Version>, Option<Installed>) {
        (self.config.version_at(Some(placement)), self.catalog.flux_at(placement))
    }

    fn has_fault(&self, output: &Output, manifest: &Node, schema: &Schema, version: Option<Version>) -> bool {
        let options = &self.config.apply_options(output, manifest);
        let is_namespaced = self.catalog.scope(&ObjectId::of(manifest)) == Some(false);
        output.delivery.controller().objection(manifest, is_namespaced).is_some()
            || Apply { planner: self, output, manifest, schema, options, version }.has_fault()
    }

    /// `None` if there is nothing to say.
    pub fn judge_alone(&self, output: &Output, object: &Object) -> Option<Planned> {
        if output.delivery.controller().skips(&object.node, Existing::Nothing).is_some() {
            return None;
        }
        if let Extent::Fragment { is_group_guessed } = object.extent {
            return self.judge_fragment(output, object, is_group_guessed);
        }
        let schema = self.catalog.schema(output.into(), &object.node);
        if !self.has_fault(output, &object.node, &schema, self.config.version_at(output.placement.as_deref())) {
            let mut planned = Planned::new(&output.target, self.id(&object.node), &object.node, schema);
            planned.caveats.extend((!planned.schema.is_known()).then_some(Caveat::NoSchema));
            return planned.lacks_schema().then_some(planned);
        }
        let planned = self.predict(output, self.id(&object.node), object, None)?;
        (!planned.problems.is_empty() || !planned.advice.is_empty() || planned.lacks_schema()).then_some(planned)
    }
}
