//! The first stage: the repository, its configuration, what the run is about, and its base commit.
//! It renders nothing.

mod base;
mod baseline_location;
mod config;
mod error;
mod patterns;
mod request;
mod schemas;
#[cfg(test)]
mod tests;
mod workspace;

pub use base::{BaseOptions, MergeBase};
pub use baseline_location::BaselineLocation;
pub use config::Config;
pub use error::AnalysisError;
pub use request::Extent;
pub use workspace::{Given, Input, Selection, Untracked, Workspace};
