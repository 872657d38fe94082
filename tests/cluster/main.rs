//! Holds predictions against a real API server: `.ci/with-cluster cargo test --test cluster -- --ignored`.
//!
//! `CLUSTER_SEED` chooses other generated edits. `CLUSTER_CASES` says how many are applied, and `CLUSTER_EDITS` how many
//! are only validated. `CLUSTER_VERSION` names the later release that the server stands in for, by its feature gates.

#![allow(clippy::unwrap_used)]

mod cases;
mod custom;
mod live;
mod predictions;
mod releases;
mod resources;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;
mod upgrades;
mod validation;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::Once;

use serde_json::{Value, json};

const DEFINITION: &str = include_str!("../../testdata/cluster/definition.yaml");

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// The release that the server is of, or stands in for.
fn version() -> String {
    std::env::var("CLUSTER_VERSION").unwrap_or_else(|_| {
        let own: Value = serde_json::from_str(&kubectl(&["get", "--raw", "/version"], "")).unwrap();
        format!("1.{}", own["minor"].as_str().unwrap())
    })
}

fn try_kubectl(arguments: &[&str], input: &str) -> Result<String, String> {
    let piped = Stdio::piped;
    let mut child =
        Command::new("kubectl").args(arguments).stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn kubectl(arguments: &[&str], input: &str) -> String {
    try_kubectl(arguments, input).unwrap_or_else(|error| panic!("kubectl {arguments:?}: {error}"))
}

/// A namespace of its own, in a cluster that has the tests' CRD.
fn namespace(purpose: &str) -> String {
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| {
        let context = kubectl(&["config", "current-context"], "");
        assert_eq!(context.trim(), "scratch", "these tests write to the cluster; run them under .ci/with-cluster");
        kubectl(&["apply", "-f", "-"], DEFINITION);
        kubectl(&["wait", "--for=condition=Established", "-f", "-"], DEFINITION);
    });
    let name = format!("{purpose}-{}", std::process::id());
    kubectl(&["create", "namespace", &name], "");
    name
}

fn list<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(objects)}).to_string()
}

fn patchlint(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_patchlint"));
    std::env::vars().filter(|(name, _)| name.starts_with("GITHUB_")).for_each(|(name, _)| _ = command.env_remove(name));
    command.current_dir(folder).args(arguments).env("PATCHLINT_SECRET_KEY", "test").output().unwrap()
}

fn json_of(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}
