//! End-to-end tests that run the binary. They need only Rust and git.
#![allow(clippy::unwrap_used)]

mod adoption;
mod application_sets;
mod apply_cases;
mod blame;
mod change_case;
mod change_cases;
mod changed_only;
mod checkouts;
mod cluster_values;
mod clusters;
mod configuration;
mod containment;
mod controllers;
mod diff;
mod discovery;
mod documentation;
mod fixtures;
mod formats;
mod gitops;
mod identity;
mod later_versions;
mod layout;
mod limits;
mod lint_cases;
mod merge;
mod programs;
mod properties;
mod record;
mod released;
mod releases;
mod rendering;
mod saved_files;
mod secrets;
mod support;
mod threads;
