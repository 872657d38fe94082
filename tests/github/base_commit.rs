//! The base commit is found and fetched after a default, shallow checkout.

use base64::Engine;
use serde_json::{Value, json};

use crate::job::{Job, Repository, deployment};
use crate::stand_in::TOKEN;

/// `topic` adds a conflict over two commits, while `main` gains an unrelated resource.
pub fn diverged() -> Repository {
    let repository = Repository::with_conflict();
    repository.commit();
    repository.advance_main("theirs/api.yaml", &deployment("theirs"));
    repository
}

fn push(repository: &Repository, branch: &str, before: &str, forced: bool) -> Job {
    let (reference, after) = (format!("refs/heads/{branch}"), repository.git(&["rev-parse", branch]));
    let about = json!({"default_branch": "main"});
    let event = json!({"ref": reference, "before": before, "after": after, "forced": forced, "repository": about});
    repository.job("push", &event, &reference)
}

#[track_caller]
pub fn assert_sees_only_the_branchs_work(job: &Job) {
    let report = job.action(&[]).exits(1).file("report");
    let changes = report["changes"].as_array().unwrap();
    assert_eq!(changes.len(), 1, "{report:#}");
    assert_eq!((&changes[0]["fields"][0]["before"], &changes[0]["fields"][0]["after"]), (&json!(5), &json!(2)));
}

#[test]
fn a_test_merge_is_compared_with_its_first_parent() {
    let repository = diverged();
    assert_sees_only_the_branchs_work(&repository.pull_request_job());
}

#[test]
fn a_checkout_of_the_head_is_compared_with_the_merge_base() {
    let repository = diverged();
    let [head, base] = ["topic", "main"].map(|branch| json!({"sha": repository.git(&["rev-parse", branch])}));
    let event = json!({"pull_request": {"number": 7, "head": head, "base": base}});
    assert_sees_only_the_branchs_work(&repository.job("pull_request", &event, "topic"));
}

#[test]
fn a_merge_group_is_compared_with_its_base_and_gets_no_comment() {
    let repository = diverged();
    repository.git(&["merge", "--quiet", "--no-edit", "main"]);
    let event = json!({"merge_group": {"base_sha": repository.git(&["rev-parse", "main"])}});
    assert_sees_only_the_branchs_work(&repository.job("merge_group", &event, "topic"));
    assert!(repository.github.state().requests.is_empty());
}

#[test]
fn a_push_is_compared_with_the_commit_before_it() {
    let repository = diverged();
    assert_sees_only_the_branchs_work(&push(&repository, "topic", &repository.git(&["rev-parse", "topic~2"]), false));
    let run = push(&repository, "topic", &repository.git(&["rev-parse", "topic~1"]), false).action(&[]).exits(0);
    assert_eq!((run.outputs["changes"].as_str(), run.outputs["existing"].as_str()), ("0", "1"));
}

#[test]
fn a_first_or_forced_push_is_compared_with_the_fork_point() {
    let repository = diverged();
    assert_sees_only_the_branchs_work(&push(&repository, "topic", &"0".repeat(40), false));
    assert_sees_only_the_branchs_work(&push(&repository, "topic", &"1".repeat(40), true));
}

#[test]
fn a_repositorys_first_push_has_no_base() {
    let report = push(&Repository::new(), "main", &"0".repeat(40), false).action(&[]).exits(0).file("report");
    assert_eq!(report["baseline"], Value::Null);
}

#[test]
fn a_full_clone_stays_full() {
    let repository = diverged();
    let job = push(&repository, "topic", &"0".repeat(40), false);
    job.git(&["fetch", "--quiet", "--unshallow", "origin", "topic"]);
    assert_sees_only_the_branchs_work(&job);
    assert_eq!(job.git(&["rev-parse", "--is-shallow-repository"]), "false");
}

#[test]
fn a_refused_fetch_is_tried_with_the_token_and_then_explained() {
    let repository = diverged();
    let job = repository.pull_request_job();
    job.git(&["remote", "set-url", "origin", &format!("{}/acme/shop", repository.github.url)]);
    let run = job.action(&[]).exits(2);
    assert!(run.stderr.contains("fetch-depth: 0"), "{run:?}");
    let credentials = base64::prelude::BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"));
    assert_eq!(repository.github.state().other_credentials, [format!("Basic {credentials}")]);
}

#[test]
fn the_base_branch_is_not_passed_off_as_the_pull_request() {
    let repository = diverged();
    repository.pull_request_job();
    let event = json!({"pull_request": repository.github.state().pull_request});
    let run = repository.job("pull_request_target", &event, "main").action(&[]).exits(2);
    assert!(run.stderr.contains("run on pull_request instead"), "{run:?}");
}

#[test]
fn a_repository_that_git_refuses_does_not_pass() {
    let repository = diverged();
    let mut job = repository.pull_request_job();
    job.set("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let run = job.action(&[]).exits(2);
    assert!(run.stderr.contains("git config --global --add safe.directory"), "{run:?}");
}

#[test]
fn a_job_without_a_git_checkout_says_that_nothing_was_compared() {
    let repository = Repository::new();
    repository.commit();
    let job = repository.pull_request_job();
    std::fs::remove_dir_all(job.workspace.join(".git")).unwrap();
    let run = job.action(&[]).exits(0);
    assert!(run.summary.contains("Nothing was compared"), "{run:?}");
}

#[test]
fn a_named_base_can_be_compared_from_the_merge_base() {
    let repository = diverged();
    let job = repository.job("workflow_dispatch", &json!({}), "topic");
    let inputs = [("base-ref", "origin/main"), ("merge-base", "true")];
    job.git(&["fetch", "--quiet", "--depth=1", "origin", "main"]);
    assert_eq!(job.action(&inputs).exits(1).outputs["changes"], "1");
    assert_eq!(job.action(&inputs[..1]).exits(1).outputs["changes"], "1");
    assert_eq!(job.action(&[inputs[0], ("merge-base", "False")]).exits(1).outputs["changes"], "2");
}

#[test]
fn a_named_base_is_fetched() {
    let repository = diverged();
    repository.git(&["tag", "v1", "main"]);
    for name in ["origin/main", "main", "v1", "HEAD~2", "origin/main~1", &repository.git(&["rev-parse", "main"])] {
        let run = repository.job("workflow_dispatch", &json!({}), "topic").action(&[("base-ref", name)]).exits(1);
        assert_eq!((run.outputs["changes"].as_str(), run.summary.contains("common ancestor")), ("1", false), "{name}");
    }
    let job = repository.job("workflow_dispatch", &json!({}), "topic");
    job.git(&["commit", "--quiet", "--allow-empty", "--message=generated"]);
    assert_eq!(job.action(&[("base-ref", "origin/main")]).exits(1).outputs["errors"], "1");
    let run = job.action(&[("base-ref", "origin/mian")]).exits(2);
    assert!(run.summary.contains("cannot fetch the base") && run.summary.contains("mian"), "{run:?}");
}
