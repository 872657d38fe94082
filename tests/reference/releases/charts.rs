//! What Helm does with each part of a chart's output.

use super::{NONE, check};
use crate::release_fixtures::{RELEASE, changes, lines, with_local_chart};
use crate::support::Repo;

const PARTS: &str = r#"
=== charts/web/crds/widget.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
=== charts/web/templates/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {helm.sh/resource-policy: keep}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
=== charts/web/templates/hook.yaml
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "shop:{{ .Values.image.tag }}"}]}}}
"#;

fn with_parts(rest: &str) -> Repo {
    let repo = with_local_chart(rest);
    repo.add(PARTS).commit();
    repo
}

#[test]
#[ignore = "needs helm"]
fn uninstalling_leaves_crds_hooks_and_what_is_to_be_kept() {
    let outcome = check(with_parts("").write(RELEASE, ""));
    assert_eq!(changes(&outcome), ["delete Deployment/web", "delete HelmRelease/web"]);
    assert_eq!(lines(&outcome, "unapplied", &["name"]), ["data", "widgets.example.com", "migrate"]);
    assert_eq!(lines(&outcome, "releases", &["from", "to"]), ["1.0.0 null"]);
    assert_eq!(changes(&check(with_parts("suspend: true").write(RELEASE, ""))), ["delete HelmRelease/web"]);
}

#[test]
#[ignore = "needs helm"]
fn crds_are_upgraded_only_by_policy() {
    let edited = |rest| check(with_parts(rest).edit("charts/web/crds/widget.yaml", "[wd]", "[wdg]"));
    let outcome = edited("");
    assert_eq!((changes(&outcome), outcome.findings()), (Vec::new(), Vec::new()));
    assert_eq!(lines(&outcome, "unapplied", &["name"]), ["widgets.example.com"]);
    let outcome = edited("upgrade: {crds: CreateReplace}");
    assert_eq!(changes(&outcome), ["update CustomResourceDefinition/widgets.example.com"]);
    assert!(!outcome.stdout.contains("patchlint/"));
}

#[test]
#[ignore = "needs helm"]
fn a_hook_is_made_anew_and_so_is_never_refused() {
    let outcome = check(with_parts("values: {image: {tag: a}}").edit(RELEASE, "tag: a", "tag: b"));
    assert_eq!(changes(&outcome), ["update Deployment/web", "update HelmRelease/web", "update Job/migrate"]);
    assert_eq!(outcome.findings(), NONE);
}

const DATABASE_AS_HOOK: &str = r#"
=== app.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: db, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://example.invalid/a/b", path: chart}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  syncPolicy: {automated: {prune: true}}
=== chart/Chart.yaml
{apiVersion: v2, name: db, version: 1.0.0}
=== chart/templates/db.yaml
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: db
  annotations: {helm.sh/hook: pre-upgrade, argocd.argoproj.io/sync-options: "Force=true,Replace=true"}
spec: {instances: 1, storage: {size: 1Gi}}
"#;

#[test]
#[ignore = "needs helm"]
fn a_hook_that_is_a_database_is_not_made_anew_in_silence() {
    let repo = Repo::new(DATABASE_AS_HOOK);
    let outcome = check(repo.commit().edit("chart/templates/db.yaml", "instances: 1", "instances: 2"));
    assert_eq!(changes(&outcome), ["recreate Cluster/db"]);
    assert_eq!(outcome.findings(), ["destructive-delete chart/templates/db.yaml:1"]);
}

#[test]
#[ignore = "needs helm"]
fn another_name_or_namespace_makes_other_objects() {
    let repo = with_local_chart("timeout: 1m");
    let outcome = check(repo.commit().edit(RELEASE, "timeout: 1m", "targetNamespace: live"));
    let expected = ["update shop web", "create live live-web", "delete shop web"];
    assert_eq!(lines(&outcome, "changes", &["action", "namespace", "name"]), expected);
}

#[test]
#[ignore = "needs helm"]
fn random_values_certificates_and_checksums_fold_away() {
    let repo = with_local_chart("values: {level: info}");
    let template = r#"{{- $ca := genCA "ca" 1 }}
{{- range keys (dict "a" 1 "b" 2 "c" 3 "d" 4) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }}}, data: {own: {{ . }}}}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  ca: {{ quote $ca.Cert }}
  file: "key = {{ randAlphaNum 20 }}\nlevel = {{ .Values.level }}\n"
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {key: {{ b64enc $ca.Key }}}}
"#;
    repo.write("charts/web/templates/random.yaml", template);
    repo.edit(
        "charts/web/templates/web.yaml",
        "      labels: {tier",
        "      annotations: {checksum/config: '{{ sha256sum .Values.level }}'}\n      labels: {tier",
    );
    let outcome = check(repo.commit().edit(RELEASE, "info", "debug"));
    assert_eq!(changes(&outcome), ["update ConfigMap/settings", "update HelmRelease/web"]);
    assert_eq!(outcome.json()["changes"][1]["fields"][0]["after"], "key = ${random}\nlevel = debug\n");
    assert_eq!(lines(&outcome, "releases", &["restarts"]), ["[Deployment/web]"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_keeps_its_version_gets_only_the_new_values() {
    let repo = with_local_chart("values: {replicas: 2}");
    repo.edit(RELEASE, "Revision", "ChartVersion").commit();
    repo.edit("charts/web/values.yaml", "tier: web", "tier: site").edit(RELEASE, "replicas: 2", "replicas: 3");
    let outcome = check(&repo);
    assert_eq!(outcome.findings(), ["ineffective-change charts/web/Chart.yaml:3"]);
    assert_eq!(changes(&outcome), ["update Deployment/web", "update HelmRelease/web"]);
    let outcome = check(repo.edit("charts/web/Chart.yaml", "1.0.0", "1.0.1"));
    assert_eq!(outcome.findings(), ["immutable-change charts/web/values.yaml:2"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_needs_an_api_is_skipped_until_it_is_named() {
    let repo = with_local_chart("");
    let needs = r#"{{- if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "no CRD" }}{{ end }}"#;
    repo.write("charts/web/templates/needs.yaml", needs);
    assert_eq!(repo.check("--enable-helm").findings(), ["skipped-target apps/web.yaml:5"]);
    assert_eq!(repo.check("--enable-helm --helm-api-versions example.com/v1").findings(), NONE);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_sees_kubernetes_own_apis_and_those_that_its_values_turn_on() {
    let repo = with_local_chart("values: {monitor: true}");
    repo.add(
        r#"
=== charts/web/templates/monitor.yaml
{{- if and .Values.monitor (.Capabilities.APIVersions.Has "example.com/v1") }}
apiVersion: example.com/v1
kind: Monitor
metadata: {name: web}
{{- end }}
=== charts/web/templates/budget.yaml
apiVersion: policy/{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}v1{{ else }}v1beta1{{ end }}
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1}"#,
    );
    assert_eq!(repo.check("--enable-helm --kubernetes-version 1.33").findings(), NONE);
    let outcome = check(repo.commit().edit(RELEASE, "true}", "false}"));
    assert_eq!(changes(&outcome), ["delete Monitor/web", "update HelmRelease/web"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_picks_a_kinds_version_sees_the_catalogues() {
    let repo = with_local_chart("");
    let route = r#"{{- $has := .Capabilities.APIVersions.Has (printf "gateway.networking.k8s.io/v1/%s" "HTTPRoute") }}
apiVersion: gateway.networking.k8s.io/{{ if $has }}v1{{ else }}v1alpha2{{ end }}
kind: HTTPRoute
metadata: {name: web}
spec: {hostnames: [a.example.com]}"#;
    repo.write("charts/web/templates/route.yaml", route);
    assert_eq!(repo.check("--enable-helm").findings(), NONE);
    let stated = repo.check("--enable-helm --helm-api-versions gateway.networking.k8s.io/v1alpha2");
    assert_eq!(stated.each("findings", |it| it["rule"].to_string()), [r#""invalid-resource""#]);
}

#[test]
#[ignore = "needs helm"]
fn a_job_that_is_named_anew_for_each_upgrade_fails_nothing() {
    for (name, findings) in [("{{ randAlpha 8 | lower }}", 0), ("{{ .Release.Revision }}", 1)] {
        let job = PARTS.split("hook.yaml\n").nth(1).unwrap().replace(", annotations: {helm.sh/hook: pre-upgrade}", "");
        let repo = with_local_chart("values: {image: {tag: a}}");
        repo.write("charts/web/templates/job.yaml", job.replace("migrate", &format!("\"migrate-{name}\""))).commit();
        let outcome = check(repo.edit(RELEASE, "tag: a", "tag: b"));
        assert_eq!((outcome.status, outcome.findings().len()), (0, findings), "{name}");
    }
}

#[test]
#[ignore = "needs helm"]
fn what_is_not_followed_is_not_checked() {
    let unchecked = |template: &str, old: &str, new: &str| {
        let repo = with_local_chart("timeout: 1m\nvalues: {word: a}");
        let outcome = check(repo.write("charts/web/templates/more.yaml", template).commit().edit(RELEASE, old, new));
        assert_eq!(outcome.findings(), NONE);
        lines(&outcome, "unchecked", &["reason"]).join("")
    };
    let hashed = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "{{ bcrypt .Values.word }}"}}"#;
    assert!(unchecked(hashed, "word: a", "word: b").contains("random parts"));
    let inner =
        crate::release_fixtures::release("inner", "chartRef: {kind: OCIRepository, name: {{ .Values.word }} }", "");
    assert!(unchecked(&inner, "word: a", "word: b").contains("which are not followed"));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_may_read_markdown() {
    let repo = with_local_chart("");
    let template =
        r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ .Files.Get "files/a.md" }} }}"#;
    repo.write("charts/web/templates/a.yaml", template).write("charts/web/files/a.md", "one").commit();
    assert_eq!(changes(&check(repo.write("charts/web/files/a.md", "two"))), ["update ConfigMap/a"]);
}

#[test]
#[ignore = "needs helm"]
fn a_recording_is_right_whichever_run_renders_releases() {
    let repo = with_local_chart("valuesFrom: [{kind: Secret, name: by-hand}]\nvalues: {replicas: 2}");
    assert_eq!(repo.run("record").status, 0);
    let outcome = repo.check("--enable-helm");
    assert_eq!((changes(&outcome), lines(&outcome, "unchecked", &["path"]).len()), (Vec::new(), 1));

    assert_eq!(repo.run("record --enable-helm").status, 0);
    repo.commit();
    for flags in ["", "--enable-helm", "--base-ref HEAD", "--enable-helm --base-ref HEAD"] {
        assert_eq!(changes(&repo.check(flags)), NONE, "{flags}");
    }
    assert_eq!(repo.run("record --check").status, 0);
    repo.edit(RELEASE, "replicas: 2", "replicas: 3");
    for flags in ["--enable-helm", "--enable-helm --base-ref HEAD"] {
        assert_eq!(changes(&repo.check(flags)), ["update Deployment/web", "update HelmRelease/web"]);
    }
    assert_eq!(changes(&repo.write(RELEASE, "").check("")), ["delete Deployment/web", "delete HelmRelease/web"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_sees_the_version_of_each_of_its_clusters() {
    let repo = Repo::new(
        "=== charts/web/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '>=1.20.0'}
=== charts/web/templates/a.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {seen: 'was {{ .Capabilities.KubeVersion.Version }}'}}
=== .patchlint.yaml
diff: {kubernetesVersion: '1.35'}
clusters:
  - {name: east, kubernetesVersion: '1.32'}
  - {name: west, server: 'https://west.example.com', kubernetesVersion: '1.33'}",
    );
    for (name, place) in [("a", "name: east"), ("b", "server: 'https://west.example.com'"), ("c", "name: in-cluster")] {
        repo.add(&format!(
            "=== argocd/{name}.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  destination: {{{place}, namespace: shop}}
  source: {{repoURL: 'https://git.example.com/acme/platform.git', path: charts/web, helm: {{releaseName: web}}}}"
        ));
    }
    let outcome = check(repo.commit().edit("charts/web/templates/a.yaml", "was", "is"));
    for version in ["is v1.32.0", "is v1.33.0", "is v1.35.0"] {
        assert!(outcome.stdout.contains(version), "{version}: {}", outcome.stdout);
    }
    let rules = |range| {
        repo.write(
            "charts/web/Chart.yaml",
            format!("{{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '{range}'}}"),
        );
        lines(&check(&repo), "findings", &["rule"])
    };
    assert_eq!(rules(">=1.33.0"), ["render-error"]);
    assert_eq!(rules(">=1.32.4"), ["skipped-target"]);
}
