//! `diff`, and the comparison in `check`.

use serde_json::json;

use super::support::{Outcome, Repo, project_path, text};

pub const SHOP: &str = "\
=== base/kustomization.yaml
resources: [api.yaml]
configMapGenerator:
  - name: settings
    files: [app.conf]
=== base/app.conf
a = 1
b = 2
=== base/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 2
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      priorityClassName: high
      containers:
        - name: app
          image: app:1
          envFrom: [{configMapRef: {name: settings}}]
=== prod/kustomization.yaml
namespace: prod
resources: [../base, claim.yaml]
=== prod/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
=== staging/kustomization.yaml
namespace: staging
resources: [../base]
";

impl Outcome {
    /// Each as `target action Kind`.
    pub fn changes(&self) -> Vec<String> {
        self.each("changes", |it| format!("{} {} {}", text(&it["target"]), text(&it["action"]), text(&it["kind"])))
    }
}

pub fn recorded_shop() -> Repo {
    let repo = Repo::new(SHOP);
    assert_eq!(repo.run("record").status, 0);
    repo
}

fn case(name: &str) -> Repo {
    Repo::copy_of(&project_path("testdata/apply").join(name))
}

#[test]
fn prints_unified_diffs_and_exits_as_kubectl_does() {
    assert_eq!(Repo::new(SHOP).run("diff").status, 2);
    let repo = recorded_shop();
    let clean = repo.run("diff");
    assert_eq!((clean.status, clean.stdout.as_str()), (0, ""));
    let changed = repo.edit("base/api.yaml", "replicas: 2", "replicas: 3").run("diff prod");
    assert_eq!(changed.status, 1);
    insta::assert_snapshot!(changed.stdout);
    assert_eq!(repo.edit("base/api.yaml", "spec:", "spec: [").run("diff").status, 2);
}

#[test]
fn each_field_points_at_the_line_that_sets_or_removes_it() {
    let repo = recorded_shop();
    repo.edit("prod/kustomization.yaml", "namespace: prod", "namespace: prod\npatches: [{path: p.yaml}]");
    repo.write("prod/p.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\nspec:\n  replicas: 5\n  template:\n    spec:\n      priorityClassName: null\n");
    let source = |line| json!({"file": "prod/p.yaml", "line": line});
    let expected = json!([
        {"path": "spec.replicas", "before": 2, "after": 5, "source": source(5)},
        {"path": "spec.template.spec.priorityClassName", "before": "high", "source": source(8)},
    ]);
    assert_eq!(repo.check("").json()["changes"][0]["fields"], expected);
}

#[test]
fn a_new_hash_is_one_change_that_names_its_referrers() {
    let repo = recorded_shop();
    let outcome = repo.edit("base/app.conf", "b = 2", "b = 3 ").check("prod");
    assert_eq!(outcome.changes(), ["prod update ConfigMap"]);
    let change = &outcome.json()["changes"][0];
    assert!(text(&change["reason"]).contains("Deployment/api"));
    assert!(text(&change["diff"]).contains("     a = 1\n-    b = 2\n+    b = 3 \n"), "{change}");
    let requests = repo.run("diff prod --format patch").json();
    assert_eq!([&requests[0]["type"], &requests[1]["type"]], ["create", "strategic"]);
}

#[test]
fn only_a_target_that_is_gone_is_deleted() {
    for against in ["", "--base-ref HEAD"] {
        let repo = if against.is_empty() { recorded_shop() } else { Repo::new(SHOP) };
        repo.commit().edit("prod/kustomization.yaml", "claim.yaml", "missing.yaml");
        assert_eq!(repo.check(against).changes(), [""; 0], "a failed target");
        repo.edit("prod/kustomization.yaml", "missing.yaml", "claim.yaml, 'https://example.invalid/a/b.git'");
        assert_eq!(repo.check(against).changes(), [""; 0], "a skipped target");
        std::fs::remove_dir_all(repo.root().join("prod")).unwrap();
        assert_eq!(repo.check(&format!("staging {against}")).changes(), [""; 0], "a partial run");
        let whole = repo.check(against);
        assert_eq!(
            whole.changes(),
            ["prod delete ConfigMap", "prod delete PersistentVolumeClaim", "prod delete Deployment"]
        );
        assert_eq!(whole.each("findings", |it| text(&it["rule"]).to_owned()), ["destructive-delete"]);
    }
}

#[test]
fn recording_anew_hides_nothing_from_a_pull_request() {
    let repo = recorded_shop();
    repo.commit().edit("prod/claim.yaml", "ReadWriteOnce", "ReadWriteMany").run("record");
    assert_eq!(repo.check("").changes(), [""; 0]);
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!((outcome.status, outcome.findings()), (1, vec!["immutable-change prod/claim.yaml:4".to_owned()]));
}

#[test]
fn a_refusal_that_the_base_commit_has_fails_nothing() {
    let repo = recorded_shop();
    repo.edit("prod/claim.yaml", "ReadWriteOnce", "ReadWriteMany").commit();
    let outcome = repo.edit("base/api.yaml", "app:1", "app:2").check("--base-ref HEAD");
    assert_eq!((outcome.status, &outcome.json()["findings"][0]["existing"]), (0, &json!(true)));
}

#[test]
fn findings_name_the_rule_and_the_remedy() {
    for (name, flags, rule, severity, words) in [
        ("unknown-field", "", "invalid-resource", "error", "Did you mean `imagePullPolicy`?"),
        ("unknown-field", "--kubernetes-version 1.40", "invalid-resource", "error", "Did you mean `imagePullPolicy`?"),
        ("removed-api-version", "", "invalid-resource", "error", "policy/v1."),
        ("removed-api-version", "--kubernetes-version 1.25", "invalid-resource", "error", "1.25"),
        ("drift-env-value-meets-value-from", "", "invalid-resource", "error", "`value: null`"),
        ("deployment-selector", "", "immutable-change", "error", "spec.selector"),
        ("ssa-replicas-autoscaled", "--server-side", "ownership-conflict", "error", "field manager \\\""),
        ("secret-string-data-key-removed", "", "ineffective-change", "warning", "will keep it"),
        ("service-account-name-removed", "", "ineffective-change", "warning", "serviceAccountName"),
        ("service-headless-dropped", "", "ineffective-change", "warning", "headless"),
        ("service-same-port-second-protocol", "", "ineffective-change", "warning", "server-side"),
    ] {
        let findings =
            case(name).check(&format!("desired.yaml --baseline live.yaml {flags}")).json()["findings"].take();
        assert_eq!(
            json!([findings[0]["rule"], findings[0]["severity"], findings[1]]),
            json!([rule, severity, null]),
            "{name}"
        );
        assert!(findings.to_string().contains(words), "{name}: {findings}");
    }
    for (name, flags) in [
        ("removed-api-version", "--kubernetes-version 1.24"),
        ("ssa-replicas-autoscaled", "--server-side --force-conflicts"),
        ("ssa-replicas-handed-over", "--server-side"),
        ("image-latest-to-pinned", ""),
        ("last-applied-too-large", "--server-side"),
    ] {
        assert_eq!(
            case(name).check(&format!("desired.yaml --baseline live.yaml {flags}")).findings(),
            [""; 0],
            "{name}"
        );
    }
}

#[test]
fn what_cannot_be_judged_is_noted_and_not_called_invalid() {
    let repo = recorded_shop();
    repo.edit("base/api.yaml", "replicas: 2", "replicas: ${REPLICAS}").add(
        "=== other/all.yaml
{apiVersion: a.example/v1, kind: Widget, metadata: {name: w}, spec: {any: 1}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: 'ENC[AES256_GCM,data:x]'}, sops: {mac: 'ENC[x]'}}",
    );
    let outcome = repo.check("");
    assert_eq!((outcome.findings().len(), outcome.changes().len()), (0, 4));
    let notes = outcome.json()["notes"].to_string();
    assert!(notes.contains("Widget") && notes.contains("Deployment/api, Secret/s"), "{notes}");
}

#[test]
fn a_fault_that_has_not_changed_gets_no_verdict() {
    let repo = case("unknown-field");
    assert_eq!(repo.run("diff desired.yaml --baseline desired.yaml").status, 0);
}

#[test]
fn the_configuration_silences_what_a_platform_does() {
    let deployment = |metadata: &str, replicas: u32, pod: &str| {
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a, {metadata}}}, spec: {{replicas: {replicas},
          selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{{pod}}}}}}}}}"
        )
    };
    let repo = Repo::new("");
    repo.write("a.yaml", deployment("", 2, "containers: [{name: a, image: 'a:1'}], tolerations: [{key: own}]"));
    let pod = "containers: [{name: a, image: 'a:1@sha256:0'}], tolerations: [{key: cloud.example/spot}, {key: own}]";
    repo.write("live.yaml", deployment("uid: u, namespace: shop", 9, pod));
    assert_eq!(repo.check("--baseline live.yaml").json()["changes"][0]["fields"].as_array().unwrap().len(), 3);
    let config =
        "diff: {ignore: [{field: spec.replicas}], injectedTolerations: [cloud.example/], ignoreImageDigests: true}";
    assert_eq!(repo.write(".patchlint.yaml", config).check("--baseline live.yaml").changes(), [""; 0]);
}

#[test]
fn server_side_is_chosen_by_target_or_by_the_object() {
    let action = |repo: &Repo, flags: &str| repo.check(&format!("desired.yaml --baseline live.yaml {flags}")).changes();
    let repo = case("ssa-replicas-autoscaled");
    repo.write(
        ".patchlint.yaml",
        "diff: {apply: [{targets: 'des*', serverSide: true}, {targets: other, serverSide: false}]}",
    );
    assert_eq!(action(&repo, ""), ["desired.yaml conflict Deployment"]);
    assert_eq!(action(&repo, "--server-side=false"), ["desired.yaml update Deployment"]);

    let repo = case("last-applied-too-large");
    repo.edit(
        "desired.yaml",
        "metadata:\n",
        "metadata:\n  annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}\n",
    );
    assert!(!action(&repo, "")[0].contains("invalid"));
}

#[test]
fn flux_applies_server_side() {
    let repo = case("service-same-port-second-protocol");
    let (before, desired) = (repo.read("before.yaml"), repo.read("desired.yaml"));
    let repo = Repo::new(
        "=== cluster/app.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec: {path: ./app, interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}",
    );
    let outcome =
        repo.write("app/service.yaml", before).commit().write("app/service.yaml", desired).check("--base-ref HEAD");
    assert_eq!((outcome.changes(), outcome.findings().len()), (vec!["app update Service".to_owned()], 0));
}

#[test]
fn a_dump_is_pruned_as_kubectl_prunes() {
    let live = |kind: &str, name: &str, app: &str, applied: bool| {
        let annotations =
            if applied { json!({"kubectl.kubernetes.io/last-applied-configuration": "{}"}) } else { json!({}) };
        let metadata = json!({"name": name, "namespace": "default", "uid": name, "labels": {"app": app}, "annotations": annotations});
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})
    };
    let items = [
        live("ConfigMap", "left", "a", true),
        live("ConfigMap", "by-hand", "a", false),
        live("ConfigMap", "foreign", "b", true),
        live("ServiceAccount", "account", "a", true),
    ];
    let repo = Repo::new("=== a.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}");
    repo.write("live.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    let names = |flags: &str| {
        repo.check(&format!("--baseline live.json {flags}")).each("changes", |it| text(&it["name"]).to_owned())
    };
    assert_eq!(names(""), ["new"]);
    assert_eq!(names("--prune-selector app=a"), ["new", "left"]);
    assert_eq!(names("--prune-selector app=a --prune-kinds ServiceAccount"), ["new", "account"]);
}

#[test]
fn an_unreadable_baseline_is_named_with_its_line() {
    let repo = Repo::new(SHOP);
    for (content, words) in [("a: 1\nb: [", "old.yaml:2"), ("a: 1", "no Kubernetes resource")] {
        let outcome = repo.write("old.yaml", content).check("--baseline old.yaml");
        assert!(outcome.status == 2 && outcome.stderr.contains(words), "{outcome:?}");
    }
    assert_eq!(repo.check("--baseline missing").status, 2);
}
