//! End-to-end tests that run the binary. They need only Rust and git.
#![allow(clippy::unwrap_used)]

mod lint_cases;
mod support;
