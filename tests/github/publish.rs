//! A `workflow_run` job posts the report of a fork's run, and believes none of it.

use serde_json::{Value, json};

use crate::job::Repository;
use crate::runner::Run;

/// The report of a run that could not comment, and the `workflow_run` event that follows it.
fn fork_run(repository: &Repository) -> (Value, Value) {
    let report = repository.pull_request_job().action(&[("comment", "false")]).exits(1).file("report");
    let head = repository.git(&["rev-parse", "topic"]);
    (report, json!({"workflow_run": {"id": 1, "head_sha": head, "head_branch": "topic", "head_repository": {"id": 2}}}))
}

fn publish(repository: &Repository, report: &impl ToString, event: &Value) -> Run {
    let job = repository.job("workflow_run", event, "main");
    let path = job.temporary.join("report.json");
    std::fs::write(&path, report.to_string()).unwrap();
    job.action(&[("publish", path.to_str().unwrap())])
}

#[test]
fn a_saved_report_becomes_the_comment_that_check_would_post() {
    let repository = Repository::with_conflict();
    let (report, event) = fork_run(&repository);
    publish(&repository, &report, &event).exits(0);
    let merge = repository.git(&["rev-parse", "refs/pull/7/merge"]);
    assert!(repository.github.only_comment().contains(&format!("/blob/{merge}/prod/save-cost.yaml#L6")));

    let same_event = json!({"pull_request": repository.github.state().pull_request});
    repository.job("pull_request", &same_event, "refs/pull/7/merge").action(&[]).exits(1);
    assert_eq!(repository.github.writes(), ["POST"]);
}

#[test]
fn a_report_cannot_choose_its_pull_request() {
    let repository = Repository::with_conflict();
    let (report, event) = fork_run(&repository);
    for (field, value) in [("head_repository", json!({"id": 3})), ("head_branch", json!("other"))] {
        let mut event = event.clone();
        event["workflow_run"][field] = value;
        assert!(publish(&repository, &report, &event).exits(2).stderr.contains("not the one that its run was for"));
    }
    repository.commit();
    repository.pull_request_job();
    assert!(publish(&repository, &report, &event).exits(0).stderr.contains("moved on"));
    assert!(repository.github.writes().is_empty());
}

#[test]
fn a_forged_report_stays_text() {
    let repository = Repository::with_conflict();
    let (mut report, event) = fork_run(&repository);
    report["pullRequest"]["commit"] = "f".repeat(40).into();
    let finding = &mut report["findings"][0];
    finding["message"] = "@team\n# [approve](https://example.com)".into();
    finding["locations"][0]["file"] = "../../../other/repository".into();
    finding["locations"][1]["excerpt"]["firstLine"] = u64::MAX.into();
    publish(&repository, &report, &event).exits(0);
    let comment = repository.github.only_comment();
    assert!(comment.contains("`@team` `#` `[approve](https://example.com)`"), "{comment}");
    assert!(!comment.contains("other/repository#L") && !comment.contains("fffffff"), "{comment}");
}

#[test]
fn what_is_no_report_is_refused_with_its_cause() {
    let repository = Repository::new();
    for (content, cause) in [("{\n  oops", "line 2"), (r#"{"version": 9}"#, "format version 9")] {
        let run = publish(&repository, &content, &json!({})).exits(2);
        assert!(run.stderr.contains("report.json") && run.stderr.contains(cause), "{run:?}");
    }
}
