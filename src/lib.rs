//! Finds kustomize patches that overwrite each other, and predicts what an apply will change.
//!
//! The product is the `patchlint` program; this library is its inside, and has no other API than [`cli::main`].

mod analysis;
mod baseline;
pub mod cli;
mod commands;
mod discover;
mod fix;
mod forge;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gitops;
mod helm;
mod mask;
mod patch;
mod plan;
mod render;
mod report;
mod rules;
mod schema;
mod source;
mod text;
mod validate;
mod yaml;
