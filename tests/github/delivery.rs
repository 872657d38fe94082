//! One comment, whatever GitHub and other people do.

use std::process::Command;

use serde_json::Value;

use crate::job::Repository;
use crate::runner::{BINARY, Run};
use crate::stand_in::{API_PREFIX, Fault, StandIn, TOKEN, WORKFLOW_BOT};

/// Runs the Action on a new commit whose conflict has this value.
fn run_with(repository: &Repository, replicas: u32, inputs: &[(&str, &str)]) -> Run {
    repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", replicas)]);
    repository.pull_request_job().action(inputs).exits(1)
}

#[test]
fn a_forks_token_warns_and_leaves_the_status_to_the_findings() {
    let repository = Repository::new();
    repository.github.state().is_read_only = true;
    repository.set_patches(&[("scale-up.yaml", 6)]);
    assert!(repository.pull_request_job().action(&[]).exits(0).warning().contains("pull-requests: write"));

    let run = run_with(&repository, 2, &[]);
    assert!(run.warning().contains("403") && run.summary.contains("conflicting-patches"));
    assert_eq!(run.commands().iter().filter(|line| line.starts_with("::error file=")).count(), 2);
    assert_eq!(repository.github.writes(), ["POST", "POST"], "a refusal is not tried again");
}

#[test]
fn the_comment_is_found_behind_250_others_and_copies_of_it_are_left_alone() {
    let repository = Repository::new();
    run_with(&repository, 2, &[]);
    let original = repository.github.only_comment();
    {
        let mut github = repository.github.state();
        github.comments.clear();
        for author in [Some("someone"), Some("other-app[bot]"), None] {
            github.add_comment(author, &original);
        }
        github.add_comment(Some(WORKFLOW_BOT), &format!("Another workflow quotes:\n{original}"));
        while github.comments.len() < 250 {
            github.add_comment(Some("someone"), "Looks good.");
        }
    }
    let others = repository.github.bodies();
    run_with(&repository, 3, &[]);
    run_with(&repository, 4, &[]);
    let bodies = repository.github.bodies();
    assert_eq!((bodies.len(), &bodies[..250]), (251, &others[..]));
    assert!(bodies[250].contains("replicas: 4"));
}

#[test]
fn rate_limits_are_waited_out() {
    let repository = Repository::new();
    repository.github.state().faults.extend([403, 429].map(|status| Fault::RateLimit { status, retry_after: 1 }));
    let run = run_with(&repository, 2, &[]);
    assert_eq!(run.stderr.matches("rate limit asks for a wait of 1 s; trying again in 1 s").count(), 2, "{run:?}");
    assert_eq!((repository.github.writes().len(), repository.github.bodies().len()), (3, 1));
}

#[test]
fn a_wait_past_the_deadline_is_not_begun() {
    let repository = Repository::new();
    repository.github.state().faults.push_back(Fault::RateLimit { status: 429, retry_after: 3600 });
    assert!(run_with(&repository, 2, &[]).warning().contains("3600 s"));
    assert_eq!(repository.github.writes(), ["POST"]);
}

#[test]
fn a_502_after_the_comment_was_stored_makes_no_duplicate() {
    let repository = Repository::new();
    repository.github.state().faults.push_back(Fault::StoreThenBadGateway);
    let run = run_with(&repository, 2, &[]);
    assert!(run.stderr.contains("502") && !run.stderr.contains("::warning"), "{run:?}");
    assert_eq!((repository.github.writes().len(), repository.github.bodies().len()), (1, 1));
}

#[test]
fn a_request_that_is_never_answered_times_out_and_makes_no_duplicate() {
    let repository = Repository::with_conflict();
    repository.github.state().faults.push_back(Fault::StoreThenSilence);
    let run = repository.pull_request_job().patchlint(&["check", "--comment", "--comment-timeout=12"]).exits(1);
    assert!(run.stderr.contains("no answer in 3 s"), "{run:?}");
    assert_eq!((repository.github.writes().len(), repository.github.bodies().len()), (1, 1));
}

#[test]
fn an_outage_warns_and_fails_nothing() {
    let repository = Repository::new();
    repository.set_patches(&[("scale-up.yaml", 6)]);
    repository.github.state().faults.extend((0..10).map(|_| Fault::Outage));
    let run = repository.pull_request_job().patchlint(&["check", "--comment", "--comment-timeout=3"]).exits(0);
    assert!(run.warning().contains("GitHub is unavailable"));
}

#[test]
fn a_run_for_an_older_commit_leaves_the_newer_comment() {
    let repository = Repository::with_conflict();
    let older = repository.pull_request_job();
    run_with(&repository, 3, &[]);
    older.action(&[]).exits(1);
    // Without the pull request's head, the order of the runs decides.
    repository.github.state().pull_request = Value::Null;
    older.action(&[]).exits(1);
    assert!(repository.github.only_comment().contains("replicas: 3"));
    assert_eq!(repository.github.writes(), ["POST"]);
}

#[test]
fn keys_keep_matrix_jobs_apart() {
    let repository = Repository::new();
    for (replicas, key) in [(2, "eu"), (3, "eu-west"), (4, "eu")] {
        run_with(&repository, replicas, &[("comment-key", key)]);
    }
    let bodies = repository.github.bodies();
    assert!(bodies.len() == 2 && bodies[0].contains("replicas: 4") && bodies[1].contains("replicas: 3"));
}

#[test]
fn a_persons_token_updates_its_own_comment() {
    let repository = Repository::new();
    run_with(&repository, 2, &[]);
    repository.github.state().login = "someone".into();
    run_with(&repository, 3, &[]);
    run_with(&repository, 4, &[]);
    let bodies = repository.github.bodies();
    assert!(bodies.len() == 2 && bodies[0].contains("replicas: 2") && bodies[1].contains("replicas: 4"));
}

#[test]
fn an_apps_token_is_told_to_name_its_author() {
    let repository = Repository::new();
    repository.github.state().login = "my-app[bot]".into();
    assert!(run_with(&repository, 2, &[]).warning().contains("set comment-author to my-app[bot]"));
    run_with(&repository, 3, &[("comment-author", "my-app[bot]")]);
    assert!(repository.github.only_comment().contains("replicas: 3"));
}

#[test]
fn requests_go_through_a_proxy() {
    let (repository, bypassed) = (Repository::with_conflict(), StandIn::start());
    let mut job = repository.pull_request_job();
    job.set("GITHUB_API_URL", &format!("{}{API_PREFIX}", bypassed.url));
    job.set("HTTP_PROXY", &repository.github.url);
    job.action(&[]).exits(1);
    assert_eq!((repository.github.bodies().len(), bypassed.state().requests.len()), (1, 0));
}

#[test]
fn a_missing_or_wrong_token_is_a_warning() {
    let repository = Repository::new();
    for (token, cause) in [("", "GITHUB_TOKEN is not set"), ("expired", "401"), ("two\nlines", "characters")] {
        assert!(run_with(&repository, 2, &[("token", token)]).warning().contains(cause));
    }
}

#[test]
fn a_closed_pipe_costs_neither_the_status_nor_the_comment() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(BINARY);
    command.args(["check", "--comment"]).current_dir(&job.workspace).stdout(writer);
    let output = command.env_clear().envs(&job.variables).env("GITHUB_TOKEN", TOKEN).output().unwrap();
    assert_eq!((output.status.code(), repository.github.bodies().len()), (Some(1), 1), "{output:?}");
}

#[test]
fn a_list_that_lags_behind_an_edit_makes_no_duplicate() {
    let repository = Repository::new();
    run_with(&repository, 2, &[]);
    repository.github.state().faults.push_back(Fault::StoreThenLag);
    run_with(&repository, 3, &[]);
    assert!(repository.github.only_comment().contains("replicas: 3"));
}

#[test]
fn a_redirect_that_stores_nothing_is_a_warning() {
    let repository = Repository::new();
    repository.github.state().faults.push_back(Fault::Redirect);
    let run = run_with(&repository, 2, &[]);
    assert!(run.warning().contains("stored nothing") && !run.stderr.contains("Commented"), "{run:?}");
}
