//! The catalogue ages: a cluster may run a release of a project that takes what the catalogue's releases refuse.

use super::{ApplyProblem, ProblemKind};
use crate::schema::{CataloguedKind, Schema};
use crate::yaml::{Node, Path, Step};

pub(super) fn doubt_of(project: &str) -> String {
    format!("the schema is patchlint's own, and another release of {project} may take it")
}

pub fn unknown_version(kind: &CataloguedKind, api_version: &str) -> ApplyProblem {
    let known = Vec::from_iter(kind.versions()).join(", ");
    let message = format!("{api_version} is not a known version of {}, which has {known}", kind.name);
    ApplyProblem::invalid(Path::of_keys(&["apiVersion"]), message).doubted(Some(doubt_of(kind.project)))
}

/// Doubts the refusals of the sorts that projects lift as they grow.
pub(super) fn doubt_what_ages(object: &Node, schema: &Schema, problems: &mut [ApplyProblem]) {
    let Some(project) = schema.catalogued_from else { return };
    for problem in problems.iter_mut().filter(|problem| problem.doubt.is_none()) {
        let steps = &problem.path.0[..];
        let may_be_lifted = match object.follow(steps) {
            Some(value) => is_unlisted(value, schema.follow(steps)) || problem.kind == ProblemKind::TooLong,
            None => may_have_alternative(object, schema, steps),
        };
        if may_be_lifted {
            problem.doubt = Some(doubt_of(project).into());
        }
    }
}

fn is_unlisted(value: &Node, schema: &Schema) -> bool {
    !schema.allowed.is_empty() && !schema.allowed.contains(value)
}

/// A required field becomes optional when a new one can stand in for it, as `chartRef` does for a HelmRelease's `chart`.
fn may_have_alternative(object: &Node, schema: &Schema, missing: &[Step]) -> bool {
    let Some((_, around)) = missing.split_last() else { return false };
    let (siblings, schema) = (object.follow(around).map_or(&[][..], Node::entries), schema.follow(around));
    siblings.iter().any(|entry| schema.field(&entry.key).is_none())
}
