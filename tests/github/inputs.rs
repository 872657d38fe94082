//! The inputs that are more than a flag of the same name.

use base64::Engine;
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::job::{Repository, deployment};
use crate::runner::Run;

fn changed_names(run: &Run) -> Vec<String> {
    let report = run.file("report");
    let mut names = Vec::new();
    for change in report["changes"].as_array().unwrap() {
        names.push(change["name"].as_str().unwrap().to_owned());
    }
    names.sort();
    names
}

#[test]
fn a_pattern_in_paths_matches_what_is_added_and_what_is_deleted() {
    let repository = Repository::new();
    repository.advance_main("apps/old/prod/app.yaml", &deployment("old"));
    repository.git(&["merge", "--quiet", "--no-edit", "main"]);
    repository.git(&["rm", "--quiet", "-r", "apps/old"]);
    repository.write("apps/new/prod/app.yaml", &deployment("new"));
    repository.write("apps/new/staging/app.yaml", &deployment("staged"));
    repository.write("apps/.draft/prod/app.yaml", &deployment("hidden"));
    repository.write("apps/README.md", "# Apps: [one, two\n");
    repository.commit();
    let job = repository.pull_request_job();
    let changed = |paths| changed_names(&job.action(&[("paths", paths)]).exits(0));

    assert_eq!(changed("apps/*/prod"), ["new", "old"]);
    assert_eq!(changed("**/prod"), ["new", "old"]);
    assert_eq!(changed("apps/*"), ["new", "old", "staged"]);
    assert_eq!(changed("apps/o*\napps/new/staging/*.yaml"), ["old", "staged"]);
    assert_eq!(changed("apps/new/**"), ["new", "staged"]);
    assert_eq!(changed("apps/old/**"), ["old"]);
    let slip = job.action(&[("paths", "apps/*/prod\napps/*/stagng")]).exits(2);
    assert!(slip.stderr.contains("apps/*/stagng matches no folder or manifest"), "{slip:?}");
}

#[test]
fn merge_base_needs_no_base_ref() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    for value in ["true", "False"] {
        assert_eq!(job.action(&[("merge-base", value)]).exits(1).outputs["changes"], "1");
    }
}

#[test]
fn an_input_that_is_neither_true_nor_false_replaces_the_comment() {
    let repository = Repository::with_conflict();
    repository.pull_request_job().action(&[]).exits(1);
    for input in ["merge-base", "enable-helm", "cache-charts", "sarif"] {
        repository.pull_request_job().action(&[(input, "yes")]).exits(2);
        let comment = repository.github.only_comment();
        assert!(comment.contains(input) && comment.contains("must be true or false"), "{comment}");
    }
}

#[test]
fn the_version_and_the_time_limit_reach_the_check() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    for input in ["kubernetes-version", "fetch-timeout"] {
        let run = job.action(&[(input, "soon")]).exits(2);
        assert!(run.stderr.contains(&format!("invalid value 'soon' for '--{input}")), "{run:?}");
    }
}

/// The last upload's request, and its one run.
fn uploaded(repository: &Repository) -> (Value, Value) {
    let state = repository.github.state();
    let request = state.requests.iter().rfind(|request| request.target.ends_with("/code-scanning/sarifs")).unwrap();
    let packed = base64::prelude::BASE64_STANDARD.decode(request.body["sarif"].as_str().unwrap()).unwrap();
    let mut log: Value = serde_json::from_reader(GzDecoder::new(&packed[..])).unwrap();
    crate::record(".sarif", &log.to_string());
    (request.body.clone(), log["runs"][0].take())
}

#[test]
fn sarif_is_uploaded_despite_findings_with_its_category_and_fingerprints() {
    let repository = Repository::with_conflict();
    let job = repository.pull_request_job();
    let run = job.action(&[("sarif", "true"), ("comment-key", r#"a "b" \c"#)]).exits(1);
    let (request, upload) = uploaded(&repository);
    assert_eq!(request["ref"], "refs/pull/7/merge");
    assert_eq!(request["commit_sha"], job.variables["GITHUB_SHA"]);
    assert_eq!(upload["automationDetails"]["id"], r#"patchlint/a "b" \c/"#);
    let written = run.file("sarif")["runs"][0]["results"][0]["partialFingerprints"]["patchlint/v1"].take();
    assert!(written.is_string() && upload["results"][0]["partialFingerprints"]["primaryLocationLineHash"] == written);

    let head = repository.git(&["rev-parse", "topic"]);
    job.git(&["fetch", "--quiet", "--depth=1", "origin", &head]);
    job.git(&["checkout", "--quiet", &head]);
    job.action(&[("sarif", "true")]).exits(1);
    let (request, upload) = uploaded(&repository);
    assert!(request["ref"] == "refs/pull/7/head" && request["commit_sha"] == head, "{request}");
    assert_eq!(upload["automationDetails"]["id"], "patchlint/");
}

#[test]
fn a_refused_upload_is_a_warning() {
    let repository = Repository::new();
    repository.set_patches(&[("scale-up.yaml", 6)]);
    repository.github.state().is_read_only = true;
    let run = repository.pull_request_job().action(&[("sarif", "true"), ("comment", "false")]).exits(0);
    assert!(run.warning().contains("security-events: write"), "{run:?}");
}
