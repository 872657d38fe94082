//! Asks the real Argo CD what it generates. The tests that use this run under `.ci/with-cluster`, and
//! `.ci/run` knows them by `argo_server` in their names.

use std::process::Command;

use serde_json::Value;

use crate::support::{Repo, project_path};

/// A source with this URL stands for the tree that it is in.
pub const URL: &str = "https://git.example.com/acme/platform.git";

/// For each tree, an answer for every Application and ApplicationSet in it, and for those that they give rise to.
/// Each has `kind` and `name`, and then `manifests`, `applications` or `error`. An empty list may be absent.
///
/// Starting the servers takes seconds, so a test hands over all its trees at once.
pub fn answers(trees: &[Repo]) -> Vec<Vec<Value>> {
    ask(&[], trees)
}

/// An answer for each Application, with an `error` if its AppProject refuses it.
pub fn permissions(tree: &Repo) -> Vec<Value> {
    ask(&["--permissions"], std::slice::from_ref(tree)).remove(0)
}

fn ask(flags: &[&str], trees: &[Repo]) -> Vec<Vec<Value>> {
    // Calls take turns, since they share one cluster.
    static CLUSTER: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = CLUSTER.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let output = Command::new(project_path(".ci/argo-reference.py"))
        .args(["--url", URL])
        .args(flags)
        .args(trees.iter().map(Repo::root))
        .output()
        .expect("python3 on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let of_tree = |line: &str| serde_json::from_str::<Value>(line).unwrap()["answers"].as_array().unwrap().clone();
    let answers: Vec<_> = String::from_utf8(output.stdout).unwrap().lines().map(of_tree).collect();
    assert_eq!(answers.len(), trees.len());
    answers
}
