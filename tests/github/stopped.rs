//! A run that ends with status 2 says so wherever a run before it showed a pass.

use serde_json::json;

use crate::job::Repository;
use crate::runner::Run;
use crate::stand_in::TOKEN;

/// A pull request whose comment has a tick.
fn green() -> Repository {
    let repository = Repository::new();
    repository.set_patches(&[("scale-up.yaml", 6)]);
    repository.pull_request_job().action(&[]).exits(0);
    assert!(repository.github.only_comment().contains("### ✅"));
    repository.commit();
    repository
}

#[track_caller]
fn assert_tells(repository: &Repository, run: Run, cause: &str) -> Run {
    let (run, comment) = (run.exits(2), repository.github.only_comment());
    for page in [&comment, &run.summary] {
        assert!(page.contains("### ❌ patchlint") && page.contains(cause) && !page.contains('✅'), "{page}");
    }
    let errors = Vec::from_iter(run.commands().into_iter().filter(|line| line.starts_with("::error")));
    assert!(errors.len() == 1 && errors[0].contains(cause), "{run:?}");
    run
}

#[test]
fn a_broken_configuration_is_told_until_it_is_mended() {
    let repository = green();
    repository.write(".patchlint.yaml", "rulez: {}\n");
    repository.commit();
    let run = assert_tells(&repository, repository.pull_request_job().action(&[]), "rulez");
    assert_eq!((run.outputs["errors"].as_str(), run.outputs["sarif"].as_str()), ("", ""));

    repository.git(&["rm", "--quiet", ".patchlint.yaml"]);
    repository.commit();
    repository.pull_request_job().action(&[]).exits(0);
    assert!(repository.github.only_comment().contains("### ✅"));
}

#[test]
fn a_base_that_cannot_be_fetched_is_told() {
    let repository = green();
    let job = repository.pull_request_job();
    job.git(&["remote", "set-url", "origin", "../gone"]);
    assert_tells(&repository, job.action(&[]), "cannot fetch the base");
}

#[test]
fn a_bad_input_is_told_without_its_value() {
    let repository = green();
    let run = repository.pull_request_job().action(&[("fail-on", "hunter2")]);
    assert_tells(&repository, run, "--fail-on");
    assert!(!repository.github.only_comment().contains("hunter2"));
}

#[test]
fn a_path_that_does_not_exist_is_told() {
    let repository = green();
    assert_tells(&repository, repository.pull_request_job().action(&[("paths", "prdo")]), "prdo");
}

#[test]
fn the_failure_of_an_earlier_step_is_told_as_text() {
    let repository = green();
    let check = ["check", "--format=github", "--comment", "--failed-with=no helm\n::notice::@team"];
    let run = assert_tells(&repository, repository.pull_request_job().patchlint(&check), "no helm");
    assert_eq!(run.commands().len(), 1);
    assert!(repository.github.only_comment().contains("`::notice::@team`"));
}

#[test]
fn an_outage_is_told_with_the_results() {
    let repository = green();
    repository.write("web/kustomization.yaml", "helmCharts: [{name: web}]\n");
    repository.write("web/charts/web/values.yaml", "{}\n");
    repository.write("web/charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    repository.commit();
    let check = ["check", "--format=github", "--comment", "--enable-helm", "--helm-command=no-such-helm"];
    assert_tells(&repository, repository.pull_request_job().patchlint(&check), "no-such-helm");
    assert!(repository.github.only_comment().contains("+  replicas: 6"));
}

#[test]
fn a_forks_error_is_published() {
    let repository = Repository::new();
    repository.write(".patchlint.yaml", "rulez: {}\n");
    let head = repository.commit();
    let run = repository.pull_request_job().action(&[("comment", "false")]).exits(2);
    let event =
        json!({"workflow_run": {"id": 1, "head_sha": head, "head_branch": "topic", "head_repository": {"id": 2}}});
    repository.job("workflow_run", &event, "main").action(&[("publish", &run.outputs["report"])]).exits(0);
    let comment = repository.github.only_comment();
    assert!(comment.contains("### ❌") && comment.contains("rulez"), "{comment}");
}

#[test]
fn a_mended_workflow_clears_the_error_though_no_manifest_changes() {
    for mistake in [("fail-on", "warn"), ("paths", "prdo"), ("working-directory", "gone")] {
        let repository = Repository::new();
        repository.commit();
        repository.pull_request_job().action(&[mistake]).exits(2);
        repository.commit();
        repository.pull_request_job().action(&[]).exits(0);
        assert!(repository.github.only_comment().contains("### ✅"), "{mistake:?}");
    }
}

#[test]
fn bad_usage_in_a_later_attempt_replaces_the_pass() {
    let repository = green();
    let mut job = repository.pull_request_job();
    job.action(&[]).exits(0);
    job.set("GITHUB_RUN_ATTEMPT", "2");
    assert_tells(&repository, job.action(&[("fail-on", "warn")]), "--fail-on");
}

#[test]
fn a_working_directory_that_is_gone_is_told() {
    let repository = green();
    let run = repository.pull_request_job().action(&[("working-directory", "gone"), ("enable-helm", "true")]);
    assert_tells(&repository, run, "names no folder");
}

#[test]
fn credentials_in_arguments_are_not_told() {
    let repository = green();
    let with_token = format!("charts/{TOKEN}");
    for input in [
        ("repo", "https://me:hunter2@git.invalid/x.git"),
        ("schemas", "https://hunter2@git.invalid/x"),
        ("baseline", "https://me:hunter2@git.invalid/x"),
        ("values", "https://git.invalid/x?t=hunter2"),
        ("paths", &with_token),
    ] {
        let run = repository.pull_request_job().action(&[input]).exits(2);
        let told = format!("{run:?} {} {}", repository.github.only_comment(), run.file("report"));
        assert!(run.stderr.contains("***") && !told.contains("hunter2") && !told.contains(TOKEN), "{told}");
    }
}
