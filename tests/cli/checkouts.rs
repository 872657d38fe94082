//! The base commit is read rightly in every kind of checkout, or the run says that it is not.
#![cfg(unix)]

use crate::fixtures::{NONE, config_map};
use crate::support::{Outcome, Repo, text};

const PARENT: &str = "--base-ref HEAD~";

fn changes(outcome: &Outcome) -> Vec<String> {
    outcome.each("changes", |it| format!("{} {}", text(&it["action"]), text(&it["name"])))
}

fn notes(outcome: &Outcome) -> String {
    let report = outcome.json();
    report["notes"].as_array().into_iter().flatten().map(text).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_stops(outcome: &Outcome, words: &str) {
    assert!(outcome.status == 2 && outcome.stderr.contains(words), "{outcome:?}");
}

/// Its last commit edits the ConfigMap in each of `folders`, which has the folder's name.
fn edited(folders: &[&str]) -> Repo {
    let repo = Repo::new("");
    for value in ["value", "other"] {
        for folder in folders {
            repo.write(&format!("{folder}/map.yaml"), config_map(folder).replace("value", value));
        }
        repo.commit();
    }
    repo
}

fn url(repo: &Repo) -> String {
    format!("file://{}", repo.root().display())
}

fn clone(origin: &Repo, flag: &str) -> Repo {
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let repo = Repo::new("");
    repo.git(&["clone", "--quiet", flag, &url(origin), "."]);
    repo
}

fn add_submodule(repo: &Repo, origin: &Repo, flags: &[&str]) {
    let add = ["-c", "protocol.file.allow=always", "submodule", "--quiet", "add"];
    repo.commit().git(&[&add[..], flags, &[&url(origin), "lib"]].concat());
}

/// Its last commit moves the submodule `lib` to the last commit of `origin`.
fn bumped(origin: &Repo, flags: &[&str]) -> Repo {
    let repo = Repo::new("");
    add_submodule(repo.write("own/map.yaml", config_map("own")), origin, flags);
    repo.git(&["config", "--file=.gitmodules", "submodule.lib.ignore", "all"]);
    repo.git(&["add", ".gitmodules"]);
    for commit in ["HEAD~", "HEAD"] {
        repo.git(&["update-index", "--cacheinfo", &format!("160000,{},lib", origin.git(&["rev-parse", commit]))]);
        repo.git(&["commit", "--quiet", "--allow-empty", "--message=bump"]);
    }
    repo
}

#[test]
fn a_base_that_is_not_there_stops_the_run() {
    let repo = edited(&["a"]);
    assert_stops(&clone(&repo, "--depth=1").check(PARENT), "fetch-depth: 0");
    let blob = repo.git(&["rev-parse", "HEAD~:a/map.yaml"]);
    std::fs::remove_file(repo.root().join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    assert_stops(&repo.check(PARENT), "is missing from the repository");
    std::fs::remove_dir_all(repo.root().join(".git")).unwrap();
    assert_stops(&repo.check(PARENT), "no git checkout");
}

#[test]
fn a_partial_clone_fetches_the_base_or_stops() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let origin = edited(&["a", "b"]);
        let (connected, cut_off) = (clone(&origin, filter), clone(&origin, filter));
        assert_eq!(changes(&connected.check(PARENT)), ["update a", "update b"]);
        drop(origin);
        assert_stops(&cut_off.check(PARENT), "partial clone");
    }
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_named_and_not_deleted() {
    let repo = edited(&["a", "b", "c"]);
    repo.git(&["mv", "c", "moved"]);
    repo.commit().git(&["sparse-checkout", "set", "a"]);
    let outcome = repo.check("--base-ref HEAD~2");
    assert_eq!(changes(&outcome), ["update a"]);
    assert_eq!(outcome.unchecked(), ["b/map.yaml", "c/map.yaml", "moved/map.yaml"]);
    std::fs::remove_file(repo.root().join("a/map.yaml")).unwrap();
    assert_eq!(changes(&repo.check("--base-ref HEAD")), ["delete a"]);
}

#[test]
fn a_submodule_is_compared_file_by_file() {
    let origin = edited(&["a"]);
    let repo = bumped(&origin, &[]);
    assert_eq!(changes(&repo.check(PARENT)), ["update a"]);
    assert_eq!(changes(&repo.check("--base-ref HEAD~2")), ["create a"]);
    repo.write("lib/b/map.yaml", config_map("b")).edit("lib/a/map.yaml", "other", "third");
    assert_eq!(changes(&repo.check("--base-ref HEAD")), ["update a", "create b"]);
}

#[test]
fn a_submodule_without_its_earlier_commit_stops_the_run_if_it_has_manifests() {
    let origin = edited(&["a"]);
    let repo = bumped(&origin, &["--depth=1"]);
    assert_stops(&repo.check(PARENT), "git -C lib fetch origin");
    let outcome = repo.write(".patchlint.yaml", "exclude: [lib]").check(PARENT);
    assert_eq!((outcome.status, outcome.unchecked().len()), (0, 0));
    repo.write(".patchlint.yaml", "").git(&["submodule", "--quiet", "deinit", "--force", "lib"]);
    assert_eq!(repo.check(PARENT).unchecked(), ["lib"]);
}

#[test]
fn both_sides_get_the_same_line_endings() {
    let files =
        "=== kustomization.yaml\nconfigMapGenerator: [{name: a, files: [same, new]}]\n=== same\nx\n=== new\nkept\nold";
    for (attributes, flag) in [("", "--config=core.autocrlf=true"), ("* text eol=crlf", "--quiet")] {
        let origin = Repo::new(files);
        origin.write(".gitattributes", attributes).commit().edit("new", "old", "young").commit();
        let repo = clone(&origin, flag);
        let earlier = || repo.check(PARENT).json()["changes"][0]["fields"].to_string();
        assert!(earlier().contains(r"kept\r\nold"), "{}", earlier());
        repo.write("new", "kept\nsaved with LF\n");
        assert!(earlier().contains(r"kept\nold"), "{}", earlier());
    }
}

#[test]
fn the_base_goes_through_the_filters_of_the_local_configuration() {
    let repo = Repo::new("=== .gitattributes\n*.yaml filter=seal");
    repo.commit().git(&["config", "filter.seal.clean", "sed s/^/#/"]);
    repo.git(&["config", "filter.seal.smudge", "sed s/^#//"]);
    repo.write("map.yaml", config_map("a")).commit().edit("map.yaml", "value", "other").commit();
    assert_eq!(changes(&repo.check(PARENT)), ["update a"]);
    repo.git(&["config", "filter.seal.smudge", "exit 3"]);
    assert_stops(&repo.check(PARENT), "filter fails on the earlier map.yaml");
}

#[test]
fn git_lfs_is_never_asked_to_download() {
    let repo = edited(&["a"]);
    repo.write(".git/info/attributes", "*.yaml filter=lfs").git(&["config", "filter.lfs.smudge", "touch ran; cat"]);
    assert!(repo.check(PARENT).json()["unchecked"].to_string().contains("Git LFS"));
    assert!(!repo.root().join("ran").exists());
}

#[test]
fn a_branch_that_is_behind_is_compared_with_its_merge_base() {
    let repo = edited(&["a"]);
    assert_eq!(notes(&repo.check(PARENT)), "");
    repo.git(&["switch", "--quiet", "--create", "topic", "HEAD~"]);
    repo.write("b/map.yaml", config_map("b")).commit();
    for flag in ["", "--merge-base"] {
        let outcome = repo.check(&format!("--base-ref main {flag}"));
        assert_eq!((changes(&outcome), notes(&outcome)), (vec!["create b".to_owned()], String::new()));
    }
    assert_eq!(changes(&repo.check("--base-ref main --merge-base=false")), ["update a", "create b"]);

    repo.git(&["checkout", "--quiet", "--orphan", "apart"]);
    let outcome = repo.commit().check("--base-ref main");
    assert_eq!(changes(&outcome), ["update a", "create b"]);
    assert!(notes(&outcome).contains("the comparison is with main itself"));
    assert_stops(&repo.commit().check("--base-ref main --merge-base"), "no common ancestor");
}

#[test]
fn gitignore_hides_only_untracked_files() {
    let repo = edited(&["a", "out"]);
    repo.write(".gitignore", "out/\nmap.yaml\n").write("out/scratch.yaml", config_map("scratch"));
    repo.write("b/map.yaml", config_map("b"));
    assert_eq!(repo.check("").targets(), ["a rendered", "out rendered"]);
    assert_eq!(changes(&repo.check(PARENT)), ["update a", "update out"]);
    assert_eq!(changes(&repo.check("--base-ref HEAD")), NONE);

    repo.write("c/own.yaml", config_map("c")).write(".git/index", "damaged");
    assert!(notes(&repo.check("")).contains("even if they are tracked"));
}
