//! The releases of Flux and Argo CD, rendered by the real helm.

mod charts;
mod flux;
mod presumed;
mod pulled;
mod secrets;
mod unedited;
mod unknowns;
mod values;

use crate::support::{Outcome, Repo};

const NONE: [&str; 0] = [];

/// The work tree against the last commit.
fn check(repo: &Repo) -> Outcome {
    repo.check("--enable-helm --base-ref HEAD")
}
