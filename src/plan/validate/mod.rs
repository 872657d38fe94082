//! The server's validation, as far as it is commonly met. What is not checked here passes.

mod ageing;
mod cel;
mod custom;
mod field;
mod immutable;
mod kinds;
mod metadata;
mod names;
mod network;
mod pod;
mod slip;
mod structure;
mod workload;

pub use ageing::unknown_version;
pub use immutable::Update;
pub use structure::{ADD_QUOTES, UNKNOWN_FIELD, check_structure};

use super::ApplyProblem;
use crate::schema::{Schema, Shape};
use crate::yaml::Node;
use field::{Field, Problems};

#[derive(Default)]
pub struct Outcome {
    pub problems: Vec<ApplyProblem>,
    /// A CRD has rules for a changed value that could not be evaluated.
    pub skipped_rules: bool,
}

/// Checks an object in its stored form. `old` serves a CRD's rules about changes.
pub fn check_object(object: &Node, old: Option<&Node>, schema: &Schema) -> Outcome {
    let (root, mut problems) = (Field::root(object, schema), Problems::default());
    metadata::check_resource(&root, &mut problems);
    check_structs(&root, &mut problems);
    let skipped_rules = !schema.is_builtin() && custom::check(&root, old, &mut problems);
    ageing::doubt_what_ages(object, schema, &mut problems.0);
    Outcome { problems: problems.0, skipped_rules }
}

fn check_structs(place: &Field, problems: &mut Problems) {
    // A CRD's own schema is large and has no rules here.
    if place.schema.name() == "JSONSchemaProps" || matches!(place.schema.shape, Shape::Any) {
        return;
    }
    if place.schema.is_builtin() && place.node.is_map() {
        for check in [metadata::check, pod::check, workload::check, network::check, kinds::check] {
            check(place, problems);
        }
    }
    if place.schema.constraints.is_none() {
        problems.allowed_value(place);
    }
    place.children().for_each(|child| check_structs(&child, problems));
}
