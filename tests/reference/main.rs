//! Holds the renderer to kustomize 5.8.1. The tests that need kustomize, helm or flux on the PATH are ignored
//! unless asked for: `cargo test --test reference -- --ignored`.
#![allow(clippy::unwrap_used)]

mod answer;
mod application_sets;
#[allow(dead_code)]
mod argo_server;
mod deployers;
mod differential;
mod envsubst;
mod generate;
mod helm;
mod recorded;
mod remote;
mod skipped;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;
