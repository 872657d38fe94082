//! Judges what a patch writes into a resource that was not read. Nothing can be missing from a fragment, so only its
//! unknown fields and wrong types count.

use super::dropped_fields::is_decoded_by_flux;
use super::store::without_server_fields;
use super::{Planned, Planner};
use crate::discover::Output;
use crate::render::Object;
use crate::validate::{Action, ProblemKind, check_structure};

impl Planner<'_> {
    pub(super) fn judge_fragment(&self, output: &Output, object: &Object, is_group_guessed: bool) -> Option<Planned> {
        let manifest = without_server_fields(&object.node);
        let schema = self.catalog.schema(output.into(), &manifest);
        let mut problems = Vec::new();
        let version = self.config.version_at(output.placement.as_deref());
        for mut problem in check_structure(&manifest, None, &schema, version) {
            let is_unknown_field = problem.kind == ProblemKind::UnknownField;
            // In `/data/0`, the number was only taken for an index.
            let is_guessed_list = manifest.follow(&problem.path.0).is_some_and(|value| !value.origin.is_known());
            if is_guessed_list && !is_unknown_field {
                continue;
            }
            if object.is_unsure {
                problem = problem.doubted(Some("it depends on what was not read"));
            }
            if is_group_guessed && is_unknown_field && problem.help.is_none() {
                problem = problem.doubted(Some("the `target` names no group, and another has a kind of this name"));
            }
            problems.push(problem);
        }
        if problems.is_empty() {
            return None;
        }
        let mut planned = Planned::new(&output.target, self.id(&manifest), &manifest, schema);
        planned.is_decoded_by_flux = is_decoded_by_flux(&output.delivery, &planned.id, &planned.schema);
        planned.advice = problems.extract_if(.., |problem| problem.kind == ProblemKind::Advice).collect();
        if !problems.is_empty() {
            (planned.action, planned.problems) = (Some(Action::Invalid), problems);
        }
        Some(planned)
    }
}
