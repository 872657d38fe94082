//! End-to-end tests that run the binary. They need only Rust and git.
#![allow(clippy::unwrap_used)]

mod adoption;
mod blame;
mod changed_only;
mod containment;
mod discovery;
mod documentation;
mod fixtures;
mod limits;
mod lint_cases;
mod merge;
mod properties;
mod saved_files;
mod support;
