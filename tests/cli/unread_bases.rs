//! Patches of a remote base that is not fetched.

use crate::support::{Repo, text};

const REMOTE: &str = "https://git.example/team/base.git?ref=v1";
const BY_NAME: &str = "kind: Deployment, name: web";

fn merge(spec: &str) -> String {
    format!("{{patch: '{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{{spec}}}}}'}}")
}

fn container(fields: &str) -> String {
    merge(&format!("template: {{spec: {{containers: [{{name: app, {fields}}}]}}}}"))
}

fn aimed(target: &str, entry: &str) -> String {
    entry.replacen('{', &format!("{{target: {{{target}}}, "), 1)
}

fn json(target: &str, op: &str, path: &str, value: &str) -> String {
    format!(r#"{{target: {{{target}}}, patch: '[{{"op": "{op}", "path": "{path}", "value": {value}}}]'}}"#)
}

/// The severities of `invalid-resource`, for a base that patches the remote one and an overlay with `more`.
fn verdict(patches: &str, more: &str) -> String {
    let repo = Repo::new("");
    repo.write("base/kustomization.yaml", format!("resources: ['{REMOTE}']\npatches: [{patches}]\n"));
    repo.write("prod/kustomization.yaml", format!("resources: [../base]\n{more}\n"));
    let outcome = repo.check("");
    assert_eq!(outcome.targets(), ["prod skipped"], "{outcome:?}");
    let severity =
        |it: &serde_json::Value| if it["rule"] == "invalid-resource" { text(&it["severity"]) } else { "" }.to_owned();
    outcome.each("findings", severity).concat()
}

#[test]
fn what_no_base_could_mend_is_an_error() {
    for patch in [
        merge("replica: 2"),
        merge(r#"replicas: "2""#),
        merge("template: [a]"),
        container("imagePullPolcy: Always"),
        container("resources: {limits: {memory: 1GB}}"),
        aimed(BY_NAME, &merge("replica: 2")).replace("kind: Deployment, metadata", "kind: Any, metadata"),
        json(BY_NAME, "add", "/spec/replica", "2"),
        json(BY_NAME, "replace", "/spec/template/spec/containers/1/args", r#""-v""#),
        json(BY_NAME, "add", "/spec/template/spec/containers/0/env/-", r#"{"name": "A", "value": 1}"#),
        json("kind: Service, name: web", "add", "/spec/tpye", r#""NodePort""#),
        "{patch: '{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {dnsName: [a]}}'}"
            .into(),
    ] {
        assert_eq!(verdict(&patch, ""), "error", "{patch}");
    }
}

#[test]
fn what_depends_on_the_base_is_a_warning() {
    for patch in [
        container("env: [{name: PORT, value: 8080}]"),
        container("ports: [{containerPort: 80, nmae: http}]"),
        aimed("kind: Deployment", &merge("replica: 2")),
        json("kind: Deployment, name: web, labelSelector: a=b", "add", "/spec/replica", "2"),
        json("kind: Service, name: web", "add", "/spec/template/spec/timeoutSeconds", "2"),
    ] {
        assert_eq!(verdict(&patch, ""), "warning", "{patch}");
    }
    assert_eq!(verdict(&merge("replica: 2"), &format!("components: ['{REMOTE}']")), "warning");
}

#[test]
fn what_writes_nothing_wrong_is_silent() {
    for patch in [
        container("image: web"),
        merge("replica: null"),
        merge("strategy: {$patch: replace, type: Recreate}"),
        merge("stratgy: {$patch: delete}"),
        container("$patch: delete, imgae: web"),
        merge(r#"replicas: "${COUNT}""#),
        merge("replicas: REPLICAS"),
        merge("replicas: <count>"),
        aimed("kind: CronJob, name: web", &merge("schedule: daily")),
        aimed("name: web", &merge("schedule: daily")),
        aimed("kind: Deployment|CronJob, name: web", &merge("schedule: daily")),
        aimed("group: acme.example, kind: Deployment, name: web", &merge("replica: 2")),
        json(BY_NAME, "test", "/spec/replica", "2"),
        json(BY_NAME, "remove", "/spec/replica", "2"),
        json(BY_NAME, "add", "/metadata/annotations/port", "80"),
        json("kind: ConfigMap, name: tcp", "add", "/data/9000", r#""shop/web:80""#),
        json("kind: HorizontalPodAutoscaler, name: web", "add", "/spec/targetCPUUtilizationPercentage", "80"),
    ] {
        assert_eq!(verdict(&patch, ""), "", "{patch}");
    }
}

#[test]
fn a_later_step_may_mend_it() {
    let (slip, quoted) = (container("imgae: web"), merge(r#"replicas: "2""#));
    let delete = "{patch: '{$patch: delete, apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}'}";
    for (first, later, expected) in [
        (&slip, container("imgae: null"), ""),
        (&slip, container("$patch: delete"), ""),
        (&slip, merge("template: {$patch: replace, spec: {}}"), ""),
        (&slip, json(BY_NAME, "remove", "/spec/template/spec/containers/3/imgae", "0"), ""),
        (&slip, json("kind: Deployment", "replace", "/spec/template/spec/containers", "[]"), ""),
        (&slip, delete.to_owned(), ""),
        (&quoted, merge("replicas: 2"), ""),
        (&slip, container("image: web"), "error"),
        (&slip, container("imgae: null").replace("name: app", "name: proxy"), "error"),
        (&quoted, merge("replicas: 2").replace("web", "api"), "error"),
        (&slip, json(BY_NAME, "add", "/spec/template/spec/containers/-", r#"{"name": "b"}"#), "error"),
    ] {
        assert_eq!(verdict(first, &format!("patches: [{later}]")), expected, "{later}");
        assert_eq!(verdict(&format!("{first}, {later}"), ""), expected, "{later}");
    }
    assert_eq!(verdict(&quoted, "replicas: [{name: web, count: 2}]"), "");
    let copy =
        "replacements: [{sourceValue: '2', targets: [{select: {kind: Deployment}, fieldPaths: [spec.replicas]}]}]";
    assert_eq!((verdict(&quoted, copy), verdict(&slip, copy)), (String::new(), "error".to_owned()));
}

#[test]
fn only_a_new_fault_fails_a_pull_request() {
    let repo = Repo::new("");
    repo.write("app/kustomization.yaml", format!("resources: ['{REMOTE}']\npatches:\n- {}\n", merge("replica: 2")));
    assert_eq!(repo.commit().edit("app/kustomization.yaml", "v1'", "v2'").check("--base-ref HEAD").status, 0);
    let outcome = repo.edit("app/kustomization.yaml", "replica:", "pasued: true, replicas:").check("--base-ref HEAD");
    assert!(outcome.findings().contains(&"invalid-resource app/kustomization.yaml:3".to_owned()));
    assert_eq!(outcome.status, 1);
}
