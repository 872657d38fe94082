//! The values that helm is given are private while it runs, and go with it when patchlint is told to end.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Repo;

/// The text of every file below `folder`, all of which only their owner may read.
fn private_text(folder: &Path) -> String {
    let mut text = String::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let mode = path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?}");
        text += &if path.is_dir() { private_text(&path) } else { std::fs::read_to_string(&path).unwrap() };
    }
    text
}

/// The script stands for a wrapper of helm. It and its child hold the pipe `alive` open until they end.
fn with_slow_helm() -> Repo {
    let repo = Repo::new(
        "=== kustomization.yaml\nhelmCharts: [{name: web, valuesInline: {password: hunter2}}]
=== charts/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n=== charts/web/values.yaml\n{}
=== text\n#!/bin/sh\nexec 3> alive\nsleep 60\necho survived >&3",
    );
    assert!(repo.isolated("install").args(["-m755", "text", "helm"]).status().unwrap().success());
    assert!(repo.isolated("mkfifo").arg("alive").status().unwrap().success());
    repo
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_stays_ignored_under_nohup() {
    let repo = with_slow_helm();
    let mut command = repo.isolated("nohup");
    command.arg(env!("CARGO_BIN_EXE_patchlint")).args(["check", "--enable-helm", "--helm-command", "./helm"]);
    let mut patchlint = command.stdout(Stdio::null()).spawn().unwrap();
    let _alive = std::fs::File::open(repo.root().join("alive")).unwrap();
    for signal in [Signal::HUP, Signal::TERM] {
        kill_process(Pid::from_child(&patchlint), signal).unwrap();
    }
    assert_eq!(patchlint.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn values_are_private_and_go_with_helm_on_a_signal() {
    // A child inherits that a signal is ignored, but no handler. So this also works where the tests run under nohup.
    signal_hook::flag::register_conditional_default(Signal::HUP.as_raw(), Arc::new(true.into())).unwrap();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let repo = with_slow_helm();
        let temporary = tempfile::tempdir().unwrap();
        let mut command = repo.command("check --enable-helm --helm-command ./helm");
        let mut patchlint = command.env("TMPDIR", temporary.path()).stdout(Stdio::null()).spawn().unwrap();
        let mut alive = std::fs::File::open(repo.root().join("alive")).unwrap();
        assert!(private_text(temporary.path()).contains("hunter2"));

        kill_process(Pid::from_child(&patchlint), signal).unwrap();
        assert_eq!(patchlint.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0);
        let mut said = String::new();
        alive.read_to_string(&mut said).unwrap();
        assert_eq!(said, "");
    }
}
