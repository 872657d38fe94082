//! Fixes as a review of suggestions.

use serde_json::Value;

use crate::job::{Repository, deployment};
use crate::stand_in::Fault;

const ON: [(&str, &str); 1] = [("suggestions", "true")];

/// `topic` misspells a field near the end of a file to whose start `main` has since added two lines.
pub fn with_slip() -> Repository {
    let repository = Repository::new();
    repository.write("base/api.yaml", &(deployment("api") + "          workngDir: /srv\n"));
    repository.commit();
    repository.advance_main("base/api.yaml", &format!("# The shop's\n# API.\n{}", deployment("api")));
    repository
}

pub fn comments(repository: &Repository) -> Vec<Value> {
    repository.github.state().reviews.iter().flat_map(|it| it["comments"].as_array().unwrap().clone()).collect()
}

#[test]
fn a_fix_is_suggested_on_the_branchs_own_line_and_never_twice() {
    let repository = with_slip();
    repository.pull_request_job().action(&[]).exits(1);
    assert!(comments(&repository).is_empty());

    let run = repository.pull_request_job().action(&ON).exits(1);
    assert_eq!(run.file("report")["findings"][0]["fixes"][0]["edits"][0]["line"], 18);
    let [comment] = &comments(&repository)[..] else { panic!("{run:?}") };
    assert_eq!((&comment["path"], &comment["line"]), (&"base/api.yaml".into(), &16.into()));
    assert!(comment["body"].as_str().unwrap().ends_with("```suggestion\n          workingDir: /srv\n```\n\n"));

    repository.write("README.md", "The shop.\n");
    repository.commit();
    repository.pull_request_job().action(&ON).exits(1);
    assert_eq!(repository.github.state().reviews.len(), 1);
}

#[test]
fn one_review_holds_all_that_lie_in_the_diff() {
    let repository = with_slip();
    let dead = "  - target: {kind: CronJob, name: gone}\n    patch: |\n      - {op: remove, path: /a}\n";
    repository.write("prod/kustomization.yaml", &(repository.git(&["show", ":prod/kustomization.yaml"]) + "\n" + dead));
    // The entry that this file lacks belongs in one that the pull request leaves alone.
    repository.write("base/more.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\n");
    repository.commit();
    let run = repository.pull_request_job().action(&ON).exits(1);
    assert!(repository.github.only_comment().contains("List it under `resources`"));
    let comments = comments(&repository);
    assert_eq!((repository.github.state().reviews.len(), comments.len()), (1, 2), "{run:?}");
    assert_eq!((&comments[1]["start_line"], &comments[1]["line"]), (&4.into(), &6.into()));
    assert!(comments[1]["body"].as_str().unwrap().ends_with("```suggestion\n```\n\n"));
}

#[test]
fn a_refusal_or_a_lost_answer_is_only_a_warning() {
    let repository = with_slip();
    let inputs = [ON[0], ("comment", "false"), ("fail-on", "never")];
    repository.github.state().is_read_only = true;
    assert!(repository.pull_request_job().action(&inputs).exits(0).warning().contains("cannot suggest fixes"));

    repository.github.state().is_read_only = false;
    repository.github.state().faults.push_back(Fault::StoreThenBadGateway);
    repository.pull_request_job().action(&inputs).exits(0).warning();
    repository.pull_request_job().action(&inputs).exits(0);
    assert_eq!(comments(&repository).len(), 1);
}

#[test]
fn a_line_that_holds_a_secret_is_never_suggested() {
    let repository = Repository::new();
    repository.write(
        "db/secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringDta: {password: hunter2}\n",
    );
    repository.commit();
    repository.pull_request_job().action(&ON).exits(1);
    assert!(repository.github.only_comment().contains("Rename the key to `stringData`"));
    assert!(!serde_json::to_string(&repository.github.state().requests).unwrap().contains("hunter2"));
}
