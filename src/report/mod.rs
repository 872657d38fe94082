//! The one report model, and a file for each format.

pub mod annotations;
pub mod blame;
mod build;
mod changes;
pub mod concise;
pub mod diff;
pub mod door;
pub mod fixes;
pub mod gitlab;
mod grouping;
pub mod human;
pub mod json;
pub mod junit;
pub mod markdown;
mod model;
pub mod overview;
pub mod recording;
mod releases;
pub mod sarif;
mod tally;
pub mod text;
pub mod viewpoint;

pub use model::*;
pub use tally::Tally;

#[cfg(test)]
mod samples;
