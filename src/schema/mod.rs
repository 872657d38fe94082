//! Merge keys, types and scope: of built-in kinds from generated data, and of custom ones from their CRDs.

mod builtin;
mod custom;
pub mod kustomize;
mod model;
mod versions;

pub use builtin::{builtin, is_cluster_scoped};
pub use custom::{Constraints, Definition};
pub use model::{ListType, Schema, Shape};
pub use versions::{Availability, Version, availability, is_served};

/// The group of an `apiVersion`; empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}
