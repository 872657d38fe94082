//! Finds kustomize patches that overwrite each other, and predicts what an apply will change.

pub mod baseline;
pub mod cli;
pub mod github;
pub mod mask;
pub mod patch;
pub mod plan;
pub mod render;
pub mod report;
pub mod rules;
pub mod schema;
pub mod source;
pub mod yaml;
