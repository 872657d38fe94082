//! Holds the renderer to kustomize 5.8.1, Flux 2.8.8 and Argo CD 3.4.3. The tests that need such a program are ignored
//! unless asked for: `cargo test --test reference -- --ignored`.
#![allow(clippy::unwrap_used)]

mod answer;
mod application_sets;
mod argo_server;
#[allow(dead_code)]
#[path = "../cli/rendering/cases.rs"]
mod cases;
mod controllers;
#[cfg(unix)]
mod counting_helm;
mod deployers;
mod differential;
mod envsubst;
mod generate;
mod helm;
mod private_hosts;
mod projects;
mod recorded;
mod registries;
mod registry;
#[allow(dead_code)]
#[path = "../cli/releases/fixtures.rs"]
mod release_fixtures;
mod releases;
mod remote;
mod schemas;
mod server;
mod skipped;
mod stray_lines;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;
#[cfg(unix)]
mod termination;
