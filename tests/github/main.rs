//! The Action and the pull request comment, end to end, against a stand-in for GitHub on loopback.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a failed step of a test should panic")]

mod base_commit;
mod charts;
mod delivery;
mod demo;
mod gitea;
mod gitlab;
mod inputs;
mod installation;
mod matrix;
mod publish;
mod pull_request;
mod stopped;
mod suggestions;

mod job;
mod other_forges;
mod runner;
#[allow(dead_code)]
#[path = "../reference/server.rs"]
mod server;
mod stand_in;

/// Keeps `content` for `.ci/github`, which checks it against GitHub's descriptions.
fn record(suffix: &str, content: &str) {
    if let Some(folder) = std::env::var_os("PATCHLINT_TEST_RECORDS") {
        let (_, path) = tempfile::Builder::new().suffix(suffix).tempfile_in(folder).unwrap().keep().unwrap();
        std::fs::write(path, content).unwrap();
    }
}
