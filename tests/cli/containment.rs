//! Nothing is read from outside the repository, on disk or in a commit.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::fixtures::{config_map, conflict};
use crate::support::{Outcome, Repo};

fn outside() -> Repo {
    let outside = Repo::new("=== kustomization.yaml\nresources: [private.yaml]");
    outside.write("private.yaml", config_map("canary"));
    outside
}

fn assert_refused(outcome: &Outcome, cause: &str) {
    assert!(
        outcome.status > 0 && format!("{outcome:?}").contains(cause) && !format!("{outcome:?}").contains("canary"),
        "{outcome:?}"
    );
}

#[test]
fn no_path_or_link_leads_out() {
    let (outside, repo) = (outside(), Repo::new("=== app/kustomization.yaml\nresources: []"));
    let (absolute, name) = (outside.root().display(), outside.root().file_name().unwrap().display());
    symlink(outside.root().join("private.yaml"), repo.root().join("app/link.yaml")).unwrap();
    symlink(format!("../../{name}"), repo.root().join("app/folder")).unwrap();
    for _ in ["outside git", "in git"] {
        for entry in [
            format!("resources: [../../{name}/private.yaml]"),
            format!("resources: [../../{name}]"),
            format!("resources: ['{absolute}/private.yaml']"),
            "resources: [link.yaml]".to_owned(),
            "components: [folder]".to_owned(),
            "patches: [{path: folder/private.yaml}]".to_owned(),
            "configMapGenerator: [{name: a, files: [link.yaml]}]".to_owned(),
        ] {
            assert_refused(&repo.write("app/kustomization.yaml", entry).run("check"), "outside the repository");
        }
        assert_refused(&repo.run("check app/link.yaml"), "outside the repository");
        repo.commit();
    }
}

#[test]
fn a_link_in_the_base_commit_leads_nowhere_either() {
    let (outside, repo) = (outside(), Repo::new("=== kustomization.yaml\nresources: [link.yaml]"));
    symlink(outside.root().join("private.yaml"), repo.root().join("link.yaml")).unwrap();
    repo.commit();
    std::fs::remove_file(repo.root().join("link.yaml")).unwrap();
    let outcome = repo.write("link.yaml", config_map("own")).check("--base-ref HEAD");
    assert_eq!(outcome.targets(), [". rendered"]);
    assert!(!outcome.stdout.contains("canary"), "{outcome:?}");
}

#[test]
fn links_inside_the_repository_are_followed() {
    let repo = conflict();
    symlink("base", repo.root().join("current")).unwrap();
    assert_eq!(repo.edit("prod/kustomization.yaml", "../base", "../current").check("").targets(), ["prod rendered"]);
    symlink("loop", repo.root().join("loop")).unwrap();
    assert_refused(
        &repo.edit("prod/kustomization.yaml", "../current", "../loop").run("check"),
        "loop of symbolic links",
    );
}

#[test]
fn the_token_in_gits_configuration_cannot_be_read() {
    let repo = Repo::new("=== kustomization.yaml\nconfigMapGenerator: [{name: a, files: [.git/config]}]");
    repo.commit().git(&["config", "http.extraheader", "canary"]);
    assert_refused(&repo.run("check"), "git's own files");
}

#[test]
fn a_ref_is_never_an_option() {
    let repo = conflict();
    assert_refused(&repo.commit().run("check --base-ref=--output=written"), "not a commit");
    assert!(!repo.root().join("written").exists());
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for arguments in
        ["build prod", "check --fail-on never", "explain --all", "blame prod Deployment/api", "completions bash"]
    {
        let (repo, (reader, writer)) = (conflict(), std::io::pipe().unwrap());
        drop(reader);
        let outcome = Outcome::of(repo.command(arguments).stdout(Stdio::from(writer)));
        assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{arguments}");
    }
}
