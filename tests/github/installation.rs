//! Where the Action gets its binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::job::{Job, Repository};
use crate::runner::{ACTION_PATH, BINARY, Run};
use crate::server::{Response, Server};

fn write_script(path: &Path, script: &str) {
    fs::write(path, format!("#!/usr/bin/env bash\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

const ARCHIVE: &str = "patchlint-Linux-X64.tar.gz";
const DOWNLOAD: &str = "/tools/patchlint/releases/download/v1.2.3/patchlint-Linux-X64.tar.gz";

/// The Action's scripts beside sources of their own, with no release.
fn unreleased() -> TempDir {
    let action = TempDir::new().unwrap();
    let scripts = action.path().join(".github/action");
    fs::create_dir_all(&scripts).unwrap();
    for script in fs::read_dir(format!("{ACTION_PATH}/.github/action")).unwrap().flatten() {
        if script.file_name() != "release.txt" {
            fs::copy(script.path(), scripts.join(script.file_name())).unwrap();
        }
    }
    fs::create_dir(action.path().join("src")).unwrap();
    for name in ["Cargo.toml", "Cargo.lock", "src/main.rs"] {
        fs::write(action.path().join(name), name).unwrap();
    }
    action
}

/// A release whose program starts the binary under test. Its home is not the job's forge.
struct Release {
    action: TempDir,
    home: Server,
    archive: Vec<u8>,
}

impl Release {
    fn new() -> Self {
        let (action, home) = (unreleased(), Server::empty());
        write_script(&action.path().join("patchlint"), &format!("exec '{BINARY}' \"$@\""));
        let shell = |script| Command::new("bash").args(["-c", script]).current_dir(&action).output().unwrap().stdout;
        let archive = shell("tar -czf - patchlint");
        let sources = String::from_utf8(shell("source .github/action/common.sh && sources_digest")).unwrap();
        let digest = hex::encode(Sha256::digest(&archive));
        let record = format!("home {}/tools/patchlint\ntag v1.2.3\nsources {sources}{ARCHIVE} {digest}\n", home.url);
        fs::write(action.path().join(".github/action/release.txt"), record).unwrap();
        home.put(DOWNLOAD, Response::ok(archive.clone()));
        Self { action, home, archive }
    }

    fn run(&self, inputs: &[(&str, &str)]) -> Run {
        job_with_cargo(&Repository::with_conflict()).action_from(self.action.path(), inputs)
    }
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
fn a_release_comes_from_its_own_home_which_gets_no_token() {
    let release = Release::new();
    let run = release.run(&[]).exits(1);
    assert!(run.outputs["errors"] == "1" && run.used.is_empty() && !run.stdout.contains("cargo"), "{run:?}");
    let [request] = &release.home.requests()[..] else { panic!("{run:?}") };
    assert_eq!((request.path.as_str(), request.header("authorization")), (DOWNLOAD, ""));
}

#[test]
fn a_mirror_takes_the_place_of_the_home_and_is_held_to_the_recorded_digest() {
    let (release, mirror) = (Release::new(), Server::empty());
    let (url, path) = (format!("{}/patchlint/", mirror.url), format!("/patchlint/v1.2.3/{ARCHIVE}"));
    let run = || release.run(&[("download-url", &url)]);
    assert!(run().exits(2).summary.contains("cannot download v1.2.3/patchlint-Linux-X64.tar.gz"));

    mirror.put(&path, Response::ok(release.archive.clone()));
    assert_eq!(run().exits(1).outputs["errors"], "1");

    mirror.put(&path, Response::ok([&release.archive[..], b"\0"].concat()));
    let altered = run().exits(2);
    assert!(altered.stdout.contains("does not match the checksum") && altered.outputs["errors"].is_empty());
    assert!(release.home.paths().is_empty());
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

#[track_caller]
fn assert_built_and_cached(run: &Run, action: &Path) {
    assert!(run.stdout.contains("cargo build --locked --release") && run.outputs["errors"] == "1", "{run:?}");
    assert!(run.stdout.contains(&format!(" in {}\n", action.display())), "{run:?}");
    let [(restore, restored), (save, saved)] = &run.used[..] else { panic!("{run:?}") };
    assert_eq!((restore.as_str(), save.as_str(), restored), ("actions/cache/restore", "actions/cache/save", saved));
}

#[test]
fn sources_that_are_not_those_of_a_release_are_built() {
    let action = unreleased();
    let before_any = job_with_cargo(&Repository::with_conflict()).action_from(action.path(), &[]);
    assert_built_and_cached(&before_any, action.path());

    let release = Release::new();
    fs::write(release.action.path().join("src/main.rs"), "later work").unwrap();
    let ahead = release.run(&[]);
    assert_built_and_cached(&ahead, release.action.path());
    assert_ne!(before_any.used[0].1["key"], ahead.used[0].1["key"]);
    assert!(release.run(&[("download-url", &release.home.url)]).exits(2).stdout.contains("has no release"));
    assert!(release.home.paths().is_empty());
}

#[test]
fn a_release_that_cannot_be_had_is_built() {
    let release = Release::new();
    release.home.put(DOWNLOAD, Response::status(404));
    let run = release.run(&[]);
    assert_built_and_cached(&run, release.action.path());
    assert!(run.warning().contains("'download-url'"), "{run:?}");
}

#[test]
fn the_only_nested_action_is_the_cache() {
    for line in include_str!("../../action.yml").lines() {
        if let Some((_, used)) = line.split_once("uses: ") {
            assert!(used.starts_with("actions/cache/"), "every runner would have to fetch {used}");
        }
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
    let job = || {
        let mut job = repository.pull_request_job();
        write_helm(&job.temporary.join("helm"), "4.1.0");
        job.set("PATH", &format!("{}:{}", job.temporary.display(), job.variables["PATH"]));
        job
    };
    let run = |version| {
        job().action(&[("enable-helm", "true"), ("helm-version", version), ("helm-download-url", &downloads.url)])
    };

    assert_eq!(run("4").exits(0).file("report")["helmVersion"], "4.1.0");
    assert!(downloads.paths().is_empty());
    let named = folder.path().join("linux-amd64/helm").display().to_string();
    let with_named = job().action(&[("enable-helm", "true"), ("helm-command", &named)]).exits(0);
    assert_eq!(with_named.file("report")["helmVersion"], "3.19.5");
    assert_eq!(run("3").exits(0).file("report")["helmVersion"], "3.19.5");
    for (version, problem) in
        [("3.18.0", "does not match its checksum"), ("4.0.0", "cannot download"), ("latest", "must be 3, 4, or")]
    {
        let run = run(version).exits(2);
        assert!(run.stdout.contains(problem) && run.outputs["errors"].is_empty(), "{run:?}");
        assert!(repository.github.only_comment().contains(problem), "{run:?}");
    }
}

#[test]
fn a_given_binary_must_exist() {
    let run = Repository::with_conflict().pull_request_job().action(&[("binary", "./missing")]).exits(2);
    assert!(run.stdout.contains("names no program"), "{run:?}");
}
