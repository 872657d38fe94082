//! What patchlint says that a change of a release deletes or refuses is what a real `helm upgrade` does.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::support::{Outcome, Repo, text};
use super::{kubectl, namespace, try_kubectl};

const KEEP: &str = "helm.sh/resource-policy: keep";

/// A Flux cluster with the release `shop`, whose objects go to a namespace of their own.
struct Site {
    repo: Repo,
    namespace: String,
}

fn config_map(name: &str, annotations: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, annotations: {{{annotations}}}}}}}\n")
}

impl Site {
    fn new(purpose: &str) -> Self {
        let namespace = namespace(purpose);
        let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
        let repo = Repo::new(&format!(
            "=== cluster/sync.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: flux-system, namespace: flux-system}}\nspec: {{interval: 5m, path: cluster, prune: true, {source}}}\n\
             === cluster/release.yaml\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
             metadata: {{name: shop, namespace: {namespace}}}\nspec:\n  interval: 5m\n  chart: {{spec: {{chart: chart, {source}}}}}\n\
             === chart/Chart.yaml\n{{apiVersion: v2, name: shop, version: 1.0.0}}"
        ));
        Self { repo, namespace }
    }

    fn helm(&self, arguments: &str) -> Outcome {
        let mut command = std::process::Command::new("helm");
        Outcome::of(
            command.current_dir(self.repo.root()).args(arguments.split(' ')).args(["--namespace", &self.namespace]),
        )
    }

    fn install(&self, name: &str) {
        let outcome = self.helm(&format!("install {name} chart"));
        assert_eq!(outcome.status, 0, "{outcome:?}");
    }

    /// As kustomize-controller does.
    fn apply(&self, file: &str) -> Result<String, String> {
        let manager = "--field-manager=kustomize-controller";
        try_kubectl(&["apply", "--server-side", "--force-conflicts", manager, "-f", "-"], &self.repo.read(file))
    }

    /// The work tree, with a new version of the chart, against the last commit.
    fn check(&self) -> Outcome {
        let chart = self.repo.read("chart/Chart.yaml").replace("1.0.0", "2.0.0");
        self.repo.write("chart/Chart.yaml", chart).check("--enable-helm --base-ref HEAD")
    }

    /// The uid of each ConfigMap.
    fn objects(&self) -> BTreeMap<String, String> {
        let list: Value =
            serde_json::from_str(&kubectl(&["get", "cm", "-n", &self.namespace, "-o", "json"], "")).unwrap();
        let entry = |it: &Value| (text(&it["metadata"]["name"]).to_owned(), text(&it["metadata"]["uid"]).to_owned());
        list["items"].as_array().unwrap().iter().map(entry).collect()
    }

    /// The ConfigMaps that `act` deletes, whether or not they come back.
    fn lost_by(&self, act: impl FnOnce()) -> BTreeSet<String> {
        let before = self.objects();
        act();
        let after = self.objects();
        before.into_iter().filter(|(name, uid)| after.get(name) != Some(uid)).map(|(name, _)| name).collect()
    }

    /// Serves Oven in these versions, and stores it in the last.
    fn definition(&self, versions: &[&str]) -> String {
        let version = |name: &&str| {
            let is_stored = versions.last() == Some(name);
            format!(
                "{{name: {name}, served: true, storage: {is_stored}, schema: {{openAPIV3Schema: {{type: object}}}}}}"
            )
        };
        let (group, versions) =
            (format!("{}.example.com", self.namespace), Vec::from_iter(versions.iter().map(version)));
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: ovens.{group}}}\n\
             spec: {{group: {group}, scope: Namespaced, names: {{kind: Oven, plural: ovens}}, versions: [{}]}}\n",
            versions.join(", ")
        )
    }

    fn oven(&self, version: &str) -> String {
        let namespace = &self.namespace;
        format!(
            "{{apiVersion: {namespace}.example.com/{version}, kind: Oven, metadata: {{name: main, namespace: {namespace}}}}}\n"
        )
    }
}

/// A server takes a moment to serve what a CRD now says.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..50).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        holds()
    })
}

fn predicted_losses(outcome: &Outcome) -> BTreeSet<String> {
    let report = outcome.json();
    let is_lost = |it: &&Value| it["action"] == "delete" || it["action"] == "recreate";
    report["changes"].as_array().unwrap().iter().filter(is_lost).map(|it| text(&it["name"]).to_owned()).collect()
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn an_upgrade_deletes_what_is_predicted() {
    let site = Site::new("upgrade");
    let leaving =
        [("dropped", ""), ("kept", KEEP), ("moved", ""), ("spared", KEEP), ("hook", "helm.sh/hook: pre-install")];
    for (name, annotations) in leaving.into_iter().chain([("stays", "")]) {
        site.repo.write(&format!("chart/templates/{name}.yaml"), config_map(name, annotations));
    }
    site.repo.write("chart/crds/oven.yaml", site.definition(&["v1"])).commit();
    site.install("shop");

    for (name, _) in leaving {
        site.repo.git(&["rm", "--quiet", &format!("chart/templates/{name}.yaml")]);
    }
    site.repo.git(&["rm", "--quiet", "chart/crds/oven.yaml"]);
    for name in ["moved", "spared"] {
        let file = format!("cluster/{name}.yaml");
        site.repo.write(&file, config_map(&format!("{name}, namespace: {}", site.namespace), ""));
        site.apply(&file).unwrap();
    }
    let predicted = predicted_losses(&site.check());
    assert_eq!(site.lost_by(|| assert_eq!(site.helm("upgrade shop chart").status, 0)), predicted);
    assert_eq!(Vec::from_iter(predicted), ["dropped", "moved"]);
    kubectl(&["get", "crd", &format!("ovens.{}.example.com", site.namespace)], "");
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn what_becomes_a_hook_is_deleted() {
    let site = Site::new("hooks");
    site.repo.write("chart/templates/all.yaml", config_map("seed", "")).commit();
    site.install("shop");
    site.repo.write("chart/templates/all.yaml", config_map("seed", "helm.sh/hook: pre-install"));
    let predicted = predicted_losses(&site.check());
    assert_eq!(site.lost_by(|| assert_eq!(site.helm("upgrade shop chart").status, 0)), predicted);
    assert_eq!(Vec::from_iter(predicted), ["seed"]);
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn an_upgrade_installs_no_new_crd() {
    let site = Site::new("new-crd");
    site.repo.write("chart/templates/map.yaml", config_map("plain", "")).commit();
    site.install("shop");
    site.repo
        .write("chart/crds/oven.yaml", site.definition(&["v1"]))
        .write("chart/templates/oven.yaml", site.oven("v1"));
    assert_eq!(site.check().findings(), ["invalid-resource chart/templates/oven.yaml:1"]);
    assert!(site.helm("upgrade shop chart").stderr.contains("no matches for kind"));
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn a_reinstall_deletes_what_is_predicted() {
    let site = Site::new("reinstall");
    site.repo.write("chart/templates/all.yaml", config_map("plain", "") + "---\n" + &config_map("kept", KEEP)).commit();
    site.install("shop");
    site.repo.edit("cluster/release.yaml", "  interval:", "  releaseName: store\n  interval:");
    let predicted = predicted_losses(&site.check());
    let reinstall = || {
        assert_eq!(site.helm("uninstall shop").status, 0);
        site.install("store --take-ownership");
    };
    assert_eq!(site.lost_by(reinstall), predicted);
    assert_eq!(Vec::from_iter(predicted), ["plain"]);
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn a_new_version_in_crds_is_served_only_once_they_are_replaced() {
    let site = Site::new("crds");
    site.repo.write("chart/crds/oven.yaml", site.definition(&["v1"]));
    site.repo.write("chart/templates/oven.yaml", site.oven("v1")).commit();
    site.install("shop");
    site.repo.write("chart/crds/oven.yaml", site.definition(&["v1", "v2"]));
    site.repo.write("chart/templates/oven.yaml", site.oven("v2"));
    assert_eq!(site.check().findings(), ["invalid-resource chart/templates/oven.yaml:1"]);
    assert!(site.helm("upgrade shop chart").stderr.contains("no matches for kind"));

    site.repo.edit("cluster/release.yaml", "  interval:", "  upgrade: {crds: CreateReplace}\n  interval:");
    assert_eq!(site.check().status, 0);
    site.apply("chart/crds/oven.yaml").unwrap();
    assert!(eventually(|| site.helm("upgrade shop chart").status == 0));
}

#[test]
#[ignore = "needs helm, kubectl and an API server"]
fn a_version_that_an_upgrade_withdraws_refuses_an_untouched_object() {
    let site = Site::new("withdrawn");
    site.repo.write("chart/templates/crd.yaml", site.definition(&["v1", "v2"]));
    site.repo.write("cluster/oven.yaml", site.oven("v1")).commit();
    site.install("shop");
    assert!(eventually(|| site.apply("cluster/oven.yaml").is_ok()));
    site.repo.write("chart/templates/crd.yaml", site.definition(&["v2"]));
    let outcome = site.check();
    assert_eq!((outcome.status, outcome.findings()), (1, vec!["invalid-resource cluster/oven.yaml:1".to_owned()]));
    assert_eq!(site.helm("upgrade shop chart").status, 0);
    assert!(eventually(|| site.apply("cluster/oven.yaml").is_err()));
}
