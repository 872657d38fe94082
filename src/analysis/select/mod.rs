//! The first stage: the repository, its configuration and its base commit.

pub mod base;
pub mod baseline_location;
pub mod config;
pub mod error;
pub mod request;
pub mod schemas;
pub mod workspace;
