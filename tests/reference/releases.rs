//! The releases of Flux and Argo CD, rendered by the real helm.

mod charts;
mod pulled;
mod secrets;
mod values;

use crate::change_case::run_group;
use crate::support::{Outcome, Repo};

const NONE: [&str; 0] = [];

/// The work tree against the last commit.
fn check(repo: &Repo) -> Outcome {
    repo.check("--enable-helm --base-ref HEAD")
}

#[test]
#[ignore = "needs helm"]
fn the_pull_request_cases() {
    run_group("helm");
}
