//! Merge keys, types and scope: of built-in kinds from generated data, and of custom ones from their CRDs,
//! the user's schemas or the catalogue.

mod builtin;
mod catalogue;
mod custom;
mod history;
mod json_schema;
pub mod kustomize;
mod model;
mod supplied;
mod versions;

pub use builtin::{builtin, is_cluster_scoped, stable_versions};
pub use catalogue::{CataloguedKind, catalogued, catalogued_kinds, is_catalogued_group, nearest_catalogued};
pub use custom::{Constraints, Definition};
pub use history::{Gate, Presence};
pub use model::{ListType, Schema, Shape};
pub use supplied::{SchemaError, Supplied, SuppliedSchemas};
pub use versions::{Availability, Version, availability, is_served, nearest_served};

/// The group of an `apiVersion`; empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once(['/']).map_or("", |(group, _)| group)
}
