use super::FileOutcome::{self, Checked, Unchecked, Unrelated};
use crate::analysis::fixture::{PullRequest, config_map};
use crate::render::GapKind;

/// The outcome of writing one file, and its gap.
fn outcome(path: &str, text: &str) -> (FileOutcome, Option<GapKind>) {
    let request = PullRequest::new();
    request.app("web", &config_map("web", "a")).commit().write(path, text).with_analysis(|analysis| {
        let [(file, outcome)] = &analysis.ledger.files[..] else { panic!("{:?}", analysis.ledger.files) };
        assert_eq!(file, path);
        (*outcome, analysis.ledger.unchecked.first().map(|edit| edit.gap.clone()))
    })
}

#[test]
fn a_file_that_is_rendered_and_compared_is_checked() {
    assert_eq!(outcome("web/main.yaml", &config_map("web", "b")), (Checked, None));
}

#[test]
fn a_file_is_not_checked_if_its_object_is_not_compared() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {generateName: run-}, \
        spec: {template: {spec: {containers: [{name: a, image: a}]}}}}";
    let request = PullRequest::new();
    let with_job = |job: &str| format!("{}\n---\n{job}", config_map("jobs", "a"));
    request.write("jobs/all.yaml", &with_job(job)).commit();
    request.write("jobs/all.yaml", &with_job(&job.replace("run-", "walk-")));
    let gaps = request.with_analysis(|it| Vec::from_iter(it.ledger.unchecked.iter().map(|edit| edit.gap.clone())));
    assert_eq!(gaps, [GapKind::NoIdentity]);
}

#[test]
fn the_input_of_another_deploying_tool_is_not_checked() {
    assert_eq!(outcome("helmfile.yaml", "releases: [{name: db, chart: a/db}]"), (Unchecked, Some(GapKind::Helmfile)));
}

#[test]
fn what_no_cluster_could_see_is_unrelated() {
    for (path, text) in [
        ("web/README.md", "The shop."),
        (".github/workflows/test.yaml", "{on: push, jobs: {}}"),
        ("renovate.json", r#"{"extends": ["config:recommended"]}"#),
        ("src/main.go", "package main"),
    ] {
        assert_eq!(outcome(path, text), (Unrelated, None), "{path}");
    }
}
