//! The releases that a pull request does not edit, as part of their cluster.

#![cfg(unix)]

use super::NONE;
use crate::counting_helm::CountingHelm;
use crate::support::{Outcome, Repo, text};

const CLUSTER: &str = "\
=== cluster/sync.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 5m, path: cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
=== cluster/settings.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web-settings, namespace: shop}, data: {a: b}}
=== chart/Chart.yaml
{apiVersion: v2, name: app, version: 1.0.0}
=== chart/templates/all.yaml
apiVersion: v1
kind: Pod
metadata: {name: {{ .Release.Name }} }
spec:
  containers:
    - {name: app, image: 'app:{{ .Values.tag }}', envFrom: [{configMapRef: {name: {{ .Values.settings }} } }]}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
stringData: {link: {{ printf \"%s\" (index .Values (print \"li\" \"nk\")) }} }
";

const LINK: &str = "quince-7731-pelican";

struct Cluster {
    repo: Repo,
    helm: CountingHelm,
    cache: Repo,
}

impl Cluster {
    /// With the releases `web` and `mail`, and a helm that counts its runs.
    fn new() -> Self {
        let repo = Repo::new(CLUSTER);
        for name in ["web", "mail"] {
            let release = format!(
                "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: shop}}\nspec:\n  \
                 interval: 5m\n  chart: {{spec: {{chart: chart, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}\n  \
                 values:\n    tag: one\n    link: {LINK}\n    settings: {name}-settings\n"
            );
            repo.write(&format!("cluster/{name}.yaml"), release);
        }
        repo.commit();
        Self { repo, helm: CountingHelm::new(), cache: Repo::new("") }
    }

    /// Also returns how often helm rendered.
    fn check(&self, flags: &str) -> (Outcome, usize) {
        let (helm, cache) = (self.helm.command(), self.cache.root().display());
        let flags = format!("--enable-helm --base-ref HEAD --helm-command {helm} --cache-dir {cache}/cache {flags}");
        (self.repo.check(&flags), self.helm.take_count())
    }

    fn rename_settings(&self) -> &Repo {
        self.repo.edit("cluster/settings.yaml", "web-settings", "web-config")
    }

    fn cache(&self) -> String {
        let entries = std::fs::read_dir(self.cache.root().join("cache/helm/inventories")).unwrap();
        entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
    }
}

fn severities(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["rule"])))
}

#[test]
#[ignore = "needs helm"]
fn an_edit_that_renames_nothing_renders_no_other_release() {
    let cluster = Cluster::new();
    cluster.repo.edit("cluster/web.yaml", "tag: one", "tag: two").edit("cluster/settings.yaml", "a: b", "a: c");
    assert_eq!(cluster.check("").1, 2);
}

#[test]
#[ignore = "needs helm"]
fn a_rename_breaks_a_release_alike_with_and_without_the_cache() {
    let cluster = Cluster::new();
    cluster.rename_settings();
    let ((cold, first), (warm, second)) = (cluster.check(""), cluster.check(""));
    assert_eq!((cold.status, cold.findings()), (1, vec!["broken-reference cluster/web.yaml:10".to_owned()]));
    assert_eq!((first, second, &warm.stdout), (2, 0, &cold.stdout));
    assert_eq!(cluster.check("--changed-only").0.findings(), cold.findings());
    for text in [&warm.stdout, &cluster.cache()] {
        assert!(text.contains("web-settings") && !text.contains(LINK), "{text}");
    }
}

#[test]
#[ignore = "needs helm"]
fn the_cache_follows_the_chart_and_the_values() {
    for (file, old, new) in [
        ("cluster/web.yaml", "web-settings", "other-settings"),
        ("chart/templates/all.yaml", "{{ .Values.settings }}", "other-settings"),
    ] {
        let cluster = Cluster::new();
        cluster.rename_settings();
        assert_eq!(cluster.check("").0.status, 1);
        cluster.repo.edit(file, old, new).git(&["commit", "--quiet", "--message=step", file]);
        assert_eq!(cluster.check("").0.findings(), NONE, "{file}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_name_that_holds_a_secret_is_not_cached() {
    let cluster = Cluster::new();
    cluster.repo.edit("cluster/mail.yaml", "mail-settings", &format!("of-{LINK}")).commit();
    cluster.rename_settings();
    assert_eq!(cluster.check("").0.status, 1);
    assert!(!cluster.cache().contains(LINK));
}

#[test]
#[ignore = "needs helm"]
fn the_values_of_a_release_that_is_not_rendered_still_warn() {
    let cluster = Cluster::new();
    cluster.repo.write("chart/templates/broken.yaml", "{{ fail \"no\" }}").commit();
    let without_helm = cluster.rename_settings().check("--base-ref HEAD");
    let (failing, _) = cluster.check("");
    assert!(failing.stdout.contains("these releases do not render: mail, web"), "{}", failing.stdout);
    for outcome in [without_helm, failing] {
        assert_eq!(severities(&outcome), ["warning broken-reference"]);
        assert_eq!(outcome.findings(), ["broken-reference cluster/web.yaml:10"]);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_crd_that_drops_a_version_breaks_the_release_that_prints_it() {
    let cluster = Cluster::new();
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ovens.example.com}\n\
        spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Oven, plural: ovens}\n  versions:\n    \
        - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}\n    \
        - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}\n";
    let oven = "{apiVersion: example.com/v1, kind: Oven, metadata: {name: {{ .Release.Name }} } }";
    cluster.repo.write("cluster/crd.yaml", definition).write("chart/templates/oven.yaml", oven).commit();
    cluster.repo.edit("cluster/crd.yaml", "served: true", "served: false");
    assert_eq!(severities(&cluster.check("").0), ["error invalid-resource"; 2]);
}
