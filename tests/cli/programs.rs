//! kubectl, helm and external diff programs, played by shell scripts. `tests/cluster` uses the real kubectl.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use super::diff::recorded_shop;
use super::support::{Outcome, Repo};

fn with_script(repo: Repo, body: &str) -> Repo {
    repo.write("script", format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(repo.root().join("script"), std::fs::Permissions::from_mode(0o755)).unwrap();
    repo
}

fn diff_with_kubectl(body: &str, flags: &str) -> (Outcome, Vec<String>) {
    let repo = Repo::new("=== a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    let repo = with_script(repo, &format!("echo \"$*\" >> calls\n{body}"));
    let outcome = repo.run(&format!("diff --cluster --kubectl ./script -n shop {flags}"));
    (outcome, repo.read("calls").lines().map(str::to_owned).collect())
}

#[test]
fn a_passing_fault_is_tried_again_and_a_lasting_one_is_not() {
    let flaky = "[ -e tried ] && exit 0; : > tried; echo 'dial tcp: connection refused' >&2; exit 1";
    let (outcome, calls) = diff_with_kubectl(flaky, "--context prod --kubeconfig file");
    assert_eq!((outcome.status, calls.len()), (1, 2));
    assert!(calls[1].starts_with("get ") && calls[1].ends_with("--context=prod --kubeconfig=file"), "{calls:?}");

    let (outcome, calls) = diff_with_kubectl("echo 'error: You must be logged in' >&2; exit 1", "");
    assert_eq!((outcome.status, calls.len()), (2, 1));
    assert!(outcome.stderr.contains("must be logged in"));
}

#[test]
fn a_kubectl_that_hangs_is_stopped() {
    let (outcome, _) = diff_with_kubectl("exec sleep 600", "--cluster-timeout 1");
    assert!(outcome.status == 2 && outcome.stderr.contains("no answer in 1 s"), "{outcome:?}");
}

#[test]
fn validation_is_only_ever_a_dry_run() {
    let webhook = "[ \"$1\" = get ] && exit 0; echo 'admission webhook \"w\" denied the request: no owner' >&2; exit 1";
    let (outcome, calls) = diff_with_kubectl(webhook, "--validate --format json");
    assert_eq!(outcome.findings(), ["invalid-resource a.yaml:1"]);
    assert!(outcome.stdout.contains("no owner"));
    assert!(calls.iter().all(|call| call.starts_with("get ") || call.starts_with("apply --dry-run=server ")));
}

#[test]
fn an_external_diff_gets_both_sides_and_the_terminal() {
    let repo =
        with_script(recorded_shop(), "read -r typed; echo \"$1 $typed\"; grep -h replicas \"$2\"/* \"$3\"/*; exit 1");
    repo.edit("base/api.yaml", "replicas: 2", "replicas: 3");
    let outcome = repo.run_with_input("diff prod --external-diff ./missing", "");
    assert!(outcome.status == 2 && outcome.stderr.contains("./missing"), "{outcome:?}");
    let input = std::fs::File::open(repo.write("keys", "q\n").root().join("keys")).unwrap();
    let outcome = Outcome::of(repo.command("diff prod").env("KUBECTL_EXTERNAL_DIFF", "./script --wide").stdin(input));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, "--wide q\n  replicas: 2\n  replicas: 3\n"));
}

/// A chart whose one template is printed as it is.
pub fn chart_with_a_secret() -> Repo {
    let files = "\
=== app/kustomization.yaml
namespace: shop
helmCharts:
- name: web
=== app/charts/web/Chart.yaml
name: web
=== app/charts/web/values.yaml
{}
=== app/charts/web/templates/all.yaml
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: first-password}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: green}}";
    with_script(Repo::new(files), "for chart; do :; done; cat \"$chart/templates/all.yaml\"")
}

#[test]
fn a_secret_in_a_chart_masks_only_itself_and_all_is_shown_at_the_entry() {
    let repo = chart_with_a_secret();
    let template = "app/charts/web/templates/all.yaml";
    repo.commit().edit(template, "green", "purple").edit(template, "first-password", "second-password");
    let outcome = repo.check("--enable-helm --helm-command ./script --base-ref HEAD");
    let fields = outcome.each("changes", |it| format!("{} {}", it["fields"][0]["after"], it["fields"][0]["source"]));
    assert_eq!(fields.len(), 2);
    assert!(fields.contains(&r#""purple" {"file":"app/kustomization.yaml","line":3}"#.to_owned()), "{fields:?}");
    assert!(!outcome.stdout.contains("-password"));
}

#[test]
fn helms_complaint_quotes_no_value() {
    let repo =
        with_script(chart_with_a_secret(), "echo 'Error: at (web/templates/a.yaml:2): otter is weak' >&2; exit 1");
    repo.edit("app/kustomization.yaml", "name: web", "name: web\n  valuesInline: {password: otter}");
    let outcome = repo.run("check --enable-helm --helm-command ./script");
    assert!(outcome.stdout.contains("*** is weak") && !outcome.stdout.contains("otter"), "{outcome:?}");
}

#[test]
fn an_external_diff_gets_no_copy_of_a_secret() {
    let files = "=== a.yaml\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: sea-otter}}";
    let repo = with_script(Repo::new(files), "cat \"$1\"/* \"$2\"/*");
    repo.commit().write("b.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: a sea-otter}}");
    let outcome = repo.run("diff --base-ref HEAD --external-diff ./script");
    assert!(outcome.stdout.contains("a: a ***"), "{outcome:?}");
}
