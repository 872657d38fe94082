//! A merge request's pipeline on GitLab.

use serde_json::{Value, json};

use crate::base_commit::diverged;
use crate::job::{Job, Repository, deployment};
use crate::stand_in::{Fault, Flavour, TOKEN};

const CHECK: [&str; 2] = ["check", "--comment"];
const BOT: &str = "project_42_bot_1";

/// The job of merge request 7, in a clone of depth 1: of its branch, or of its merged result.
fn pipeline(repository: &Repository, is_merged: bool) -> Job {
    let mut job = repository.pull_request_job();
    if !is_merged {
        job = repository.job("", &json!({}), "topic");
    }
    let mut state = repository.github.state();
    (state.flavour, state.login) = (Flavour::GitLab, BOT.into());
    let (run, url) = (job.variables["GITHUB_RUN_ID"].clone(), &repository.github.url);
    let if_merged = |branch| if is_merged { repository.git(&["rev-parse", branch]) } else { String::new() };
    job.variables.retain(|name, _| !name.starts_with("GITHUB_"));
    for (name, value) in [
        ("GITLAB_CI", "true"),
        ("GITLAB_TOKEN", TOKEN),
        ("CI_API_V4_URL", &format!("{url}/api/v4")),
        ("CI_COMMIT_SHA", &job.git(&["rev-parse", "HEAD"])),
        ("CI_JOB_ID", &format!("{run}00")),
        ("CI_JOB_NAME", "patchlint"),
        ("CI_JOB_URL", &format!("{url}/acme/shop/-/jobs/{run}00")),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &repository.git(&["merge-base", "main", "topic"])),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_PROJECT_ID", "42"),
        ("CI_MERGE_REQUEST_PROJECT_URL", &format!("{url}/acme/shop")),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &if_merged("topic")),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &if_merged("main")),
        ("CI_PIPELINE_ID", &run),
        // As in a fork.
        ("CI_PROJECT_ID", "43"),
    ] {
        job.set(name, value);
    }
    job
}

#[test]
fn the_base_is_found_and_fetched_in_each_kind_of_pipeline() {
    let repository = diverged();
    let mut without_diff = pipeline(&repository, false);
    without_diff.set("CI_MERGE_REQUEST_DIFF_BASE_SHA", "");
    for job in [pipeline(&repository, false), pipeline(&repository, true), without_diff] {
        let report: Value = serde_json::from_str(&job.patchlint(&["check", "--format=json"]).exits(1).stdout).unwrap();
        let [change] = &report["changes"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert_eq!((&change["fields"][0]["before"], &change["fields"][0]["after"]), (&json!(5), &json!(2)));
    }
}

#[test]
fn one_note_follows_a_failure_an_error_and_the_fix() {
    let repository = Repository::with_conflict();
    let job = pipeline(&repository, false);
    job.patchlint(&CHECK).exits(1);
    let note = repository.github.only_comment();
    let permalink = format!("/acme/shop/-/blob/{}/prod/save-cost.yaml#L6)", job.variables["CI_COMMIT_SHA"]);
    assert!(note.contains("### ❌") && note.contains(&permalink), "{note}");
    job.patchlint(&CHECK).exits(1);

    repository.set_patches(&[("scale-up.yaml", 6)]);
    repository.git(&["rm", "--quiet", "prod/save-cost.yaml"]);
    repository.commit();
    pipeline(&repository, true).patchlint(&["check", "--comment", "--baseline=missing"]).exits(2);
    let note = repository.github.only_comment();
    assert!(note.contains("could not check") && note.contains("/-/jobs/"), "{note}");
    repository.commit();
    pipeline(&repository, true).patchlint(&CHECK).exits(0);
    job.patchlint(&CHECK).exits(1);
    assert!(repository.github.only_comment().contains("### ✅"), "an older pipeline leaves the note alone");
    assert_eq!(repository.github.writes(), ["POST", "PUT", "PUT"]);
}

#[test]
fn the_note_is_found_behind_250_newer_ones_and_a_copy_is_left_alone() {
    let repository = Repository::with_conflict();
    pipeline(&repository, false).patchlint(&CHECK).exits(1);
    let original = repository.github.only_comment();
    for _ in 0..250 {
        repository.github.state().add_comment(Some("someone"), &original);
    }
    repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", 3)]);
    pipeline(&repository, false).patchlint(&CHECK).exits(1);
    let bodies = repository.github.bodies();
    assert!(bodies.len() == 251 && bodies[0].contains("replicas: 3") && bodies[1..].iter().all(|it| *it == original));
}

#[test]
fn a_rate_limit_and_a_lost_answer_leave_one_note() {
    let repository = Repository::with_conflict();
    let job = pipeline(&repository, false);
    repository
        .github
        .state()
        .faults
        .extend([Fault::RateLimit { status: 429, retry_after: 1 }, Fault::StoreThenBadGateway]);
    let run = job.patchlint(&CHECK).exits(1);
    assert!(
        run.stderr.contains("GitLab's rate limit asks for a wait of 1 s") && !run.stderr.contains("warning"),
        "{run:?}"
    );
    assert_eq!((repository.github.writes().len(), repository.github.bodies().len()), (2, 1));
}

#[test]
fn a_missing_or_weak_token_is_a_warning_with_its_remedy() {
    let repository = Repository::new();
    repository.set_patches(&[("scale-up.yaml", 6)]);
    let mut job = pipeline(&repository, false);
    repository.github.state().is_read_only = true;
    assert!(job.patchlint(&CHECK).exits(0).stderr.contains("the scope `api`"));
    job.set("GITLAB_TOKEN", "");
    assert!(
        job.patchlint(&CHECK).exits(0).stderr.contains("warning: cannot comment on the pull request: GITLAB_TOKEN")
    );
}

#[test]
fn a_note_has_gitlabs_own_limit_and_no_quick_action() {
    let settings = |version: &str| -> String {
        let one = |n| {
            let text = format!("    /merge\n    {version}{n}{}\n", "x".repeat(250));
            format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c{n}}}\ndata:\n  a: |\n{text}")
        };
        (0..1500).map(one).collect()
    };
    let repository = Repository::new();
    repository.advance_main("settings/all.yaml", &settings("old"));
    repository.git(&["merge", "--quiet", "--no-edit", "main"]);
    repository.write("settings/all.yaml", &settings("new"));
    repository.write("web/a.yaml", &(deployment("web") + "          \"\\n/merge\\n\": 1\n"));
    repository.commit();
    pipeline(&repository, false).patchlint(&CHECK).exits(1);
    let note = repository.github.only_comment();
    assert!(note.len() > 900_000 && note.contains("**Shortened to fit.** See the [job's log]"), "{}", note.len());
}
