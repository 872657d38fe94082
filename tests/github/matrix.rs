//! Jobs of one run keep out of each other's comments.

use crate::job::{Repository, deployment};
use crate::stand_in::Fault;

/// `prod` has a conflict, and `web` a harmless change.
fn two_apps() -> Repository {
    let repository = Repository::with_conflict();
    repository.write("web/api.yaml", &deployment("web"));
    repository.commit();
    repository
}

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
