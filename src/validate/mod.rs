//! The server's validation, with the feature gates that are on by default. What is not checked here passes.

mod access;
mod action;
mod address;
mod admission;
mod ageing;
mod autoscaling;
mod batch;
mod constraints;
mod container;
mod cron;
mod custom;
mod definition;
pub mod difference;
mod field;
mod flow_control;
mod immutable;
mod kinds;
mod metadata;
mod names;
mod network;
mod pod;
mod problem;
pub mod quantity;
mod releases;
mod resources;
mod scheduling;
mod security;
mod service;
mod slip;
mod storage;
mod structure;
mod trail;
pub mod tree;
mod volume;
mod workload;

pub use action::Action;
pub use ageing::unknown_version;
pub use custom::PolicyInput;
pub use difference::Difference;
pub use immutable::Update;
pub use metadata::stale_version;
pub use problem::{ApplyProblem, Correction, Doubt, ProblemKind};
pub use structure::check_structure;

use rustc_hash::FxHashSet;

use crate::schema::{Schema, Shape, Version};
use crate::validate::tree::is_templated;
use crate::yaml::{Entry, Node};
use field::{Field, Problems};
use releases::Server;

#[derive(Default)]
pub struct Outcome {
    pub problems: Vec<ApplyProblem>,
    /// What the server takes, though it is likely a mistake.
    pub advice: Vec<ApplyProblem>,
    /// A CRD has rules for a changed value that could not be evaluated.
    pub skipped_rules: bool,
    /// Another release of Kubernetes may have another outcome.
    depends_on_release: bool,
}

/// The rules that read several fields. Each is shown every built-in struct, and picks those that it knows.
const RULES: [fn(&Field, &mut Problems); 17] = [
    metadata::check,
    pod::check,
    container::check,
    security::check,
    scheduling::check,
    volume::check,
    resources::check,
    workload::check,
    batch::check,
    autoscaling::check,
    service::check,
    network::check,
    storage::check,
    access::check,
    admission::check,
    flow_control::check,
    kinds::check,
];

/// Whether a CRD's `openAPIV3Schema`, as it is written, is sure to be accepted.
pub fn is_sound_schema(schema: &Node, has_status: bool) -> bool {
    let (shape, mut problems) = (Schema::of(Shape::builtin("JSONSchemaProps")), Problems::default());
    definition::check_schema(&Field::root(schema, &shape), has_status, &mut problems);
    // Client-side apply drops nulls, so the server may see another schema.
    problems.0.is_empty() && structure::is_well_formed(schema, &shape, structure::Nulls::Fail)
}

/// Checks an object in its stored form. `old` is the one that it replaces, if any, and `version` the cluster's.
pub fn check_object(object: &Node, old: Option<&Node>, schema: &Schema, version: Option<Version>) -> Outcome {
    let check = |object: &Node, version| check_in_release(object, old, schema, version);
    let outcome = check(object, version.unwrap_or(Version::NEWEST));
    if outcome.depends_on_release { releases::check_by_release(object, schema, version, check) } else { outcome }
}

fn check_in_release(object: &Node, old: Option<&Node>, schema: &Schema, version: Version) -> Outcome {
    let (root, mut problems) = (Field::root(object, schema), Problems(Vec::new(), Server { version, matters: false }));
    run(metadata::check_resource, &root, &mut problems);
    check_structs(&root, &mut problems);
    if schema.name() == "StatefulSet" {
        problems.0.retain(|problem| !workload::is_network_identity(&problem.path));
    }
    if schema.name() == "CustomResourceDefinition" {
        definition::check(&root, &mut problems);
    }
    if old.is_none() {
        run(batch::check_new, &root, &mut problems);
        run(network::check_new, &root, &mut problems);
    }
    let advice = problems.0.extract_if(.., |problem| problem.kind == crate::validate::ProblemKind::Advice).collect();
    once_per_field(&mut problems.0);
    let skipped_rules = !schema.is_builtin() && custom::check(&root, old, &mut problems);
    ageing::doubt_what_ages(object, schema, &mut problems.0);
    Outcome { problems: problems.0, advice, skipped_rules, depends_on_release: problems.1.matters }
}

fn check_structs(place: &Field, problems: &mut Problems) {
    // A CRD's own schema is large and has no rules here.
    if place.schema.name() == "JSONSchemaProps" || matches!(place.schema.shape, Shape::Any) {
        return;
    }
    if place.schema.is_builtin() && place.node.is_map() {
        RULES.into_iter().for_each(|rule| run(rule, place, problems));
        constraints::check(place, problems);
    }
    if place.schema.constraints.is_none() {
        problems.allowed_value(place);
        problems.value_of_release(place);
    }
    if place.node.is_list() {
        return place.children().for_each(|item| check_structs(&item, problems));
    }
    if place.node.is_scalar() {
        return;
    }
    let is_unchecked = constraints::unchecked_fields(place);
    for Entry { key, value, .. } in place.node.entries() {
        let schema = place.schema.child(key);
        problems.1.matters |= schema.changes.as_ref().is_some_and(|changes| changes.own != Default::default());
        let has_rules = !value.is_scalar() && !matches!(schema.shape, Shape::Any) || !schema.allowed.is_empty();
        if has_rules && !is_unchecked(key) && !workload::is_claim_metadata(place, key) {
            check_structs(&place.with_schema(key, value, schema), problems);
        }
    }
}

/// A rule cannot tell what is missing from a struct where a template stands for a whole map or list.
fn run(rule: fn(&Field, &mut Problems), place: &Field, problems: &mut Problems) {
    let count = problems.0.len();
    rule(place, problems);
    if problems.0.len() > count && hides_fields(place) {
        problems.0.truncate(count);
    }
}

fn hides_fields(place: &Field) -> bool {
    let is_collection = matches!(place.schema.shape, Shape::Builtin(_) | Shape::List(_) | Shape::Map(_));
    is_collection && (is_templated(place.text()) || place.children().any(|child| hides_fields(&child)))
}

/// A value may break several rules, but it is one mistake. A certain problem is kept before a doubted one.
fn once_per_field(problems: &mut Vec<ApplyProblem>) {
    let certain: FxHashSet<_> = problems.iter().filter(|it| it.doubt.is_none()).map(|it| it.path.clone()).collect();
    let mut seen = FxHashSet::default();
    problems.retain(|it| (it.doubt.is_none() || !certain.contains(&it.path)) && seen.insert(it.path.clone()));
}
