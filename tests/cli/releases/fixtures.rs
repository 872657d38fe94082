//! A Flux cluster with Helm releases, for the tests with and without helm.

use crate::support::{Outcome, Repo, text};

pub const RELEASE: &str = "apps/web.yaml";

const CLUSTER: &str = "
=== .gitignore
.patchlint/cache
=== clusters/prod/flux.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {path: clusters/prod, interval: 5m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: apps, interval: 5m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
=== apps/namespace.yaml
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
";

/// The files of a chart, less its Chart.yaml.
pub const WEB: &str = r#"
=== values.yaml
replicas: 1
tier: web
image: {tag: "1.0"}
ingress: {enabled: false, host: shop.example.com}
=== templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {helm.sh/chart: "{{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}"}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {tier: {{ .Values.tier }}}}
  template:
    metadata:
      labels: {tier: {{ .Values.tier }}, helm.sh/chart: "{{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}"}
    spec:
      containers: [{name: web, image: "shop:{{ .Values.image.tag }}", args: [{{ .Values.token | default "none" }}]}]
{{- if .Values.ingress.enabled }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: host}, data: {host: {{ .Values.ingress.host }}}}
{{- end }}
"#;

pub const IN_GIT: &str = "chart: {spec: {chart: charts/web, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system}}}";

/// `chart` is on line 5, and `rest` starts on line 6.
pub fn release(name: &str, chart: &str, rest: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  \
         {chart}\n  {}\n  interval: 5m\n",
        rest.replace('\n', "\n  ")
    )
}

pub fn cluster() -> Repo {
    Repo::new(CLUSTER)
}

/// With the release `web` of a chart in the repository.
pub fn with_local_chart(rest: &str) -> Repo {
    let repo = cluster();
    repo.add(&WEB.replace("=== ", "=== charts/web/"));
    repo.write("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    repo.write(RELEASE, release("web", IN_GIT, rest));
    repo
}

/// With the releases `web` and `admin` of the OCIRepository in apps/source.yaml, whose tag is on line 6.
pub fn with_oci_chart(url: &str) -> Repo {
    let repo = cluster();
    repo.write(
        "apps/source.yaml",
        format!(
            "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: web, namespace: shop}}\n\
             spec:\n  url: {url}/web\n  ref: {{tag: 1.0.0}}\n  interval: 5m\n"
        ),
    );
    for name in ["web", "admin"] {
        repo.write(&format!("apps/{name}.yaml"), release(name, "chartRef: {kind: OCIRepository, name: web}", ""));
    }
    repo
}

/// As in "update Deployment/web".
pub fn changes(outcome: &Outcome) -> Vec<String> {
    let mut all =
        outcome.each("changes", |it| format!("{} {}/{}", text(&it["action"]), text(&it["kind"]), text(&it["name"])));
    all.sort();
    all
}

/// The lines of a list that may be absent.
pub fn lines(outcome: &Outcome, list: &str, fields: &[&str]) -> Vec<String> {
    let report = outcome.json();
    let line = |entry: &serde_json::Value| {
        Vec::from_iter(fields.iter().map(|it| entry[it].to_string().replace('"', ""))).join(" ")
    };
    report[list].as_array().into_iter().flatten().map(line).collect()
}
