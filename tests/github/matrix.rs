//! Jobs of one run keep out of each other's comments.

use crate::job::{Repository, deployment};
use crate::stand_in::{Fault, WORKFLOW_BOT};

/// `prod` has a conflict, and `web` a harmless change.
fn two_apps() -> Repository {
    let repository = Repository::with_conflict();
    repository.write("web/api.yaml", &deployment("web"));
    repository.commit();
    repository
}

/// An outdated comment has none, and gives the `p` of its heading.
fn icons(repository: &Repository) -> Vec<char> {
    repository.github.bodies().iter().map(|body| body.split("### ").nth(1).unwrap().chars().next().unwrap()).collect()
}

#[test]
fn a_passing_job_leaves_a_failing_ones_comment_in_any_order() {
    for key in ["", "same"] {
        let repository = two_apps();
        for order in [["prod", "web"], ["web", "prod"], ["prod", "web"]] {
            repository.commit();
            let job = repository.pull_request_job();
            for path in order {
                job.action(&[("paths", path), ("comment-key", key)]);
            }
            assert_eq!(icons(&repository), ['❌', '✅']);
            assert!(!repository.github.bodies()[1].contains("resolved"));
        }
    }
}

#[test]
fn a_job_that_is_run_again_updates_its_own_comment() {
    let repository = two_apps();
    let mut job = repository.pull_request_job();
    job.action(&[("paths", "prod")]).exits(1);
    job.action(&[("paths", "web"), ("base-ref", "origin/gone")]).exits(2);
    job.set("GITHUB_RUN_ATTEMPT", "2");
    job.action(&[("paths", "web")]).exits(0);
    assert_eq!(icons(&repository), ['❌', '✅']);
}

#[test]
fn jobs_with_the_same_arguments_and_other_files_are_kept_apart() {
    let repository = two_apps();
    for _ in 0..2 {
        repository.commit();
        let job = repository.pull_request_job();
        job.action(&[]).exits(1);
        job.git(&["checkout", "--quiet", &repository.git(&["rev-parse", "main"]), "--no-overlay", "--", "prod"]);
        job.action(&[]).exits(0);
        assert_eq!(icons(&repository), ['❌', '✅']);
    }
}

#[test]
fn another_workflow_has_another_comment() {
    let repository = two_apps();
    for (workflow, path) in [("one", "prod"), ("two", "web")] {
        repository.commit();
        let mut job = repository.pull_request_job();
        job.set("GITHUB_WORKFLOW", workflow);
        job.action(&[("paths", path)]);
    }
    assert_eq!(icons(&repository), ['❌', '✅']);
}

#[test]
fn a_job_whose_paths_change_with_each_push_keeps_one_comment() {
    let repository = two_apps();
    repository.pull_request_job().action(&[("paths", "web")]).exits(0);
    repository.commit();
    repository.pull_request_job().action(&[("paths", "web\nprod")]).exits(1);
    assert_eq!(icons(&repository), ['❌']);
}

#[test]
fn an_edit_that_another_job_overwrites_becomes_a_comment_of_its_own() {
    let repository = two_apps();
    repository.pull_request_job().action(&[]).exits(1);
    let theirs = "<!-- patchlint key= run=2 job=other -->\n### ✅".to_owned();
    repository.github.state().faults.push_back(Fault::StoreThenOverwrite(theirs));
    repository.commit();
    repository.pull_request_job().action(&[]).exits(1);
    assert_eq!(icons(&repository), ['✅', '❌']);
}

#[test]
fn a_job_that_is_run_again_with_no_attempt_number_keeps_its_comment() {
    let repository = two_apps();
    let mut job = repository.pull_request_job();
    job.set("GITHUB_RUN_ATTEMPT", "");
    job.action(&[("paths", "web")]).exits(0);
    job.action(&[("paths", "web"), ("base-ref", "origin/gone")]).exits(2);
    assert_eq!(icons(&repository), ['❌']);
}

#[test]
fn steps_that_differ_in_strictness_keep_their_comments_when_run_again() {
    let repository = two_apps();
    let mut job = repository.pull_request_job();
    for (attempt, base, expected) in [("1", "", '✅'), ("2", "origin/gone", '❌')] {
        job.set("GITHUB_RUN_ATTEMPT", attempt);
        job.action(&[("paths", "web"), ("fail-on-diff", "true")]).exits(1);
        job.action(&[("paths", "web"), ("base-ref", base)]);
        assert_eq!(icons(&repository), ['❌', expected]);
    }
}

#[test]
fn a_second_comment_of_a_job_is_outdated_by_the_next_push() {
    let repository = two_apps();
    repository.pull_request_job().action(&[("paths", "web")]).exits(0);
    let original = repository.github.only_comment();
    repository.github.state().add_comment(Some(WORKFLOW_BOT), &original);
    repository.write("web/api.yaml", &deployment("web").replace("replicas", "replics"));
    repository.commit();
    repository.pull_request_job().action(&[("paths", "web")]).exits(1);
    assert_eq!(icons(&repository), ['❌', 'p']);
    assert!(repository.github.bodies()[1].contains("outdated"));
}

#[test]
fn another_workflows_equal_text_does_not_stand_for_a_jobs_own_comment() {
    let repository = two_apps();
    let run = |workflow: &str, path: &str| {
        let mut job = repository.pull_request_job();
        job.set("GITHUB_WORKFLOW", workflow);
        job.action(&[("paths", path)]);
    };
    run("one", "prod");
    run("two", "web");
    repository.commit();
    run("one", "prod");
    run("two", "prod");
    assert_eq!(icons(&repository), ['❌', '❌']);
}

#[test]
fn a_matrix_value_or_with_a_key_a_name_may_change_between_pushes() {
    for (variable, key, expected) in [
        ("PATCHLINT_MATRIX", "", &['❌'][..]),
        ("PATCHLINT_MATRIX", "eu", &['❌']),
        ("GITHUB_JOB", "eu", &['❌']),
        ("GITHUB_JOB", "", &['p', '❌']),
    ] {
        let repository = two_apps();
        for path in ["web", "prod"] {
            repository.commit();
            let mut job = repository.pull_request_job();
            job.set(variable, path);
            job.action(&[("paths", path), ("comment-key", key)]);
        }
        assert_eq!(icons(&repository), expected, "{variable} {key}");
    }
}

#[test]
fn the_comment_of_an_earlier_release_is_continued() {
    let repository = two_apps();
    repository
        .github
        .state()
        .add_comment(Some(WORKFLOW_BOT), "<!-- patchlint key= run=0 had-findings=true -->\n### ❌");
    repository.pull_request_job().action(&[("paths", "web")]).exits(0);
    assert!(repository.github.only_comment().contains("### ✅ patchlint: resolved"));
}
