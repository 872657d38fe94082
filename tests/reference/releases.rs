//! The releases of Flux and Argo CD, rendered by the real helm.

mod charts;
mod dependencies;
mod flux;
mod helms;
mod nulls;
mod presumed;
mod pulled;
mod secrets;
mod unedited;
mod unknowns;
mod values;

use crate::argo_server::URL;
use crate::support::{Outcome, Repo};

const NONE: [&str; 0] = [];

/// `source` has the further fields of its source, and `spec` those of its spec.
fn application(name: &str, source: &str, spec: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  \
         project: default\n  destination: {{name: in-cluster, namespace: shop}}\n  \
         source: {{repoURL: '{URL}', {source}}}\n  {spec}\n"
    )
}

fn notes(outcome: &Outcome) -> String {
    outcome.json()["notes"].to_string()
}

/// The work tree against the last commit.
fn check(repo: &Repo) -> Outcome {
    repo.check("--enable-helm --base-ref HEAD")
}
