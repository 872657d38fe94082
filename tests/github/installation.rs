//! Where the Action gets its binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::job::{Job, Repository};
use crate::runner::{ACTION_PATH, ACTION_REPOSITORY, BINARY};
use crate::server::{Response, Server};

fn write_script(path: &Path, script: &str) {
    fs::write(path, format!("#!/usr/bin/env bash\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Serves a release whose program starts the binary under test, with the checksum of what `checksummed` returns.
fn release(repository: &Repository, checksummed: fn(&[u8]) -> &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    write_script(&folder.path().join("patchlint"), &format!("exec '{BINARY}' \"$@\""));
    let archive = Command::new("tar").current_dir(&folder).args(["-czf", "-", "patchlint"]).output().unwrap().stdout;
    let checksum: String = Sha256::digest(checksummed(&archive)).iter().map(|byte| format!("{byte:02x}")).collect();
    let name = "patchlint-Linux-X64.tar.gz";
    let path = format!("/{ACTION_REPOSITORY}/releases/download/v{}/{name}", env!("CARGO_PKG_VERSION"));
    let files = [(format!("{path}.sha256"), format!("{checksum}  {name}\n").into_bytes()), (path, archive)];
    repository.github.state().files.extend(files);
}

/// A job whose `cargo` notes how it was called and delivers the binary under test.
fn job_with_cargo(repository: &Repository) -> Job {
    let mut job = repository.pull_request_job();
    let build = format!("mkdir -p \"${{!#}}/release\" && cp '{BINARY}' \"${{!#}}/release/\"");
    write_script(&job.temporary.join("cargo"), &format!("echo \"cargo $* in $PWD\"\n{build}"));
    job.set("PATH", &format!("{}:{}", job.temporary.display(), job.variables["PATH"]));
    job
}

#[test]
fn a_version_tag_runs_its_release() {
    let repository = Repository::with_conflict();
    release(&repository, |archive| archive);
    let run = job_with_cargo(&repository).action_at("v0", &[]).exits(1);
    assert!(run.outputs["errors"] == "1" && run.used.is_empty() && !run.stdout.contains("cargo"), "{run:?}");
}

#[test]
fn a_pinned_commit_runs_the_release_only_if_it_is_the_releases() {
    let repository = Repository::with_conflict();
    release(&repository, |archive| archive);
    let (released, later) = ("1a".repeat(20), "2b".repeat(20));
    let tag = format!("{ACTION_REPOSITORY}/commits/v{}", env!("CARGO_PKG_VERSION"));
    repository.github.state().tags.insert(tag, released.clone());
    assert!(!job_with_cargo(&repository).action_at(&released, &[]).exits(1).stdout.contains("cargo"));
    let built = job_with_cargo(&repository).action_at(&later, &[]).exits(1);
    assert!(built.stdout.contains("cargo build") && built.commands()[0].contains("To start in seconds"), "{built:?}");
    assert!(repository.github.state().other_credentials.is_empty());
}

#[test]
fn the_pre_commit_hook_installs_once_with_the_lock_file() {
    let folder = tempfile::tempdir().unwrap();
    let hook = folder.path().join(".github/pre-commit.sh");
    fs::create_dir(folder.path().join(".github")).unwrap();
    fs::copy(format!("{ACTION_PATH}/.github/pre-commit.sh"), &hook).unwrap();
    write_script(
        &folder.path().join("cargo"),
        &format!("echo \"$*\"\nmkdir -p \"${{!#}}/bin\" && cp '{BINARY}' \"${{!#}}/bin/\""),
    );
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let run = || {
        String::from_utf8(Command::new("bash").arg(&hook).arg("--version").env("PATH", &path).output().unwrap().stdout)
    };
    assert!(run().unwrap().starts_with("install --locked "));
    assert!(run().unwrap().starts_with("patchlint "));
}

#[test]
fn a_release_with_the_wrong_checksum_is_not_run() {
    let repository = Repository::with_conflict();
    release(&repository, |archive| &archive[1..]);
    let run = job_with_cargo(&repository).action_at("v0", &[]).exits(2);
    assert!(run.stdout.contains("does not match its checksum") && run.outputs["errors"].is_empty(), "{run:?}");
}

#[test]
fn a_branch_or_a_missing_release_is_built_from_the_actions_folder_and_cached() {
    let repository = Repository::with_conflict();
    let without_release = job_with_cargo(&repository).action_at("v0", &[]).exits(1);
    release(&repository, |archive| archive);
    let at_branch = job_with_cargo(&repository).action_at("main", &[]).exits(1);
    assert_eq!(without_release.used[0].1["key"], at_branch.used[0].1["key"]);
    for run in [without_release, at_branch] {
        assert!(run.stdout.contains("cargo build --locked --release"), "{run:?}");
        assert!(run.stdout.contains(&format!(" in {ACTION_PATH}\n")), "{run:?}");
        let [(restore, restored), (save, saved)] = &run.used[..] else { panic!("{run:?}") };
        assert_eq!((restore.as_str(), save.as_str(), restored), ("actions/cache/restore", "actions/cache/save", saved));
    }
}

/// A helm that prints one ConfigMap for any chart.
fn write_helm(path: &Path, version: &str) {
    let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    write_script(path, &format!("if [[ $1 == version ]]; then echo v{version}+g0; else echo '{object}'; fi"));
}

#[test]
fn the_helm_that_is_asked_for_is_the_runners_or_a_download_that_matches_its_checksum() {
    let repository = Repository::new();
    repository.write("site/kustomization.yaml", "helmCharts: [{name: web}]\n");
    repository.write("site/charts/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n");
    repository.write("site/charts/web/values.yaml", "{}\n");
    repository.set_patches(&[("scale-up.yaml", 5)]);
    let (downloads, folder) = (Server::empty(), tempfile::tempdir().unwrap());
    fs::create_dir(folder.path().join("linux-amd64")).unwrap();
    write_helm(&folder.path().join("linux-amd64/helm"), "3.19.5");
    let archive = Command::new("tar").current_dir(&folder).args(["-czf", "-", "linux-amd64"]).output().unwrap().stdout;
    for (version, checksummed) in [("3.19.5", &archive[..]), ("3.18.0", &archive[1..])] {
        let path = format!("/helm-v{version}-linux-amd64.tar.gz");
        let checksum = format!("{}  {}\n", hex::encode(Sha256::digest(checksummed)), &path[1..]);
        downloads.put(&path, Response::ok(archive.clone())).put(&format!("{path}.sha256sum"), Response::ok(checksum));
    }
    let mut job = repository.pull_request_job();
    write_helm(&job.temporary.join("helm"), "4.1.0");
    job.set("PATH", &format!("{}:{}", job.temporary.display(), job.variables["PATH"]));
    let run = |version| {
        job.action(&[("enable-helm", "true"), ("helm-version", version), ("helm-download-url", &downloads.url)])
    };

    assert_eq!(run("4").exits(0).file("report")["helmVersion"], "4.1.0");
    assert!(downloads.paths().is_empty());
    assert_eq!(run("3").exits(0).file("report")["helmVersion"], "3.19.5");
    for (version, problem) in
        [("3.18.0", "does not match its checksum"), ("4.0.0", "cannot download"), ("latest", "must be 3, 4, or")]
    {
        let run = run(version).exits(2);
        assert!(run.stdout.contains(problem) && run.outputs["report"].is_empty(), "{run:?}");
    }
}

#[test]
fn a_given_binary_must_exist() {
    let run = Repository::with_conflict().pull_request_job().action_at("main", &[("binary", "./missing")]).exits(2);
    assert!(run.stdout.contains("names no program"), "{run:?}");
}
