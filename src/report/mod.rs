//! The one report model, and a file for each format.

pub mod annotations;
pub mod blame;
mod build;
mod changes;
pub mod diff;
pub mod door;
mod grouping;
pub mod human;
pub mod json;
pub mod markdown;
mod model;
pub mod recording;
mod releases;
pub mod sarif;
mod snippets;
mod tally;
pub mod text;

pub use model::*;
pub use tally::Tally;

#[cfg(test)]
mod samples;
