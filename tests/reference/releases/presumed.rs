//! The charts that nothing in the repository deploys.

use super::{NONE, check};
use crate::support::{Outcome, Repo, text};

const SHOP: &str = "\
=== charts/shop/Chart.yaml
{apiVersion: v2, name: shop, version: 1.0.0}
=== charts/shop/values.yaml
{level: low, extra: false}
=== charts/shop/templates/map.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {level: {{ .Values.level }} } }
=== charts/shop/templates/extra.yaml
{{ if .Values.extra }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {key: old} }
{{ end }}
";

/// The Application `NAME` deploys `PATH` with `HELM`.
const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example/infra.git
    path: PATH
    helm: HELM
";

fn application(name: &str, path: &str, helm: &str) -> String {
    APPLICATION.replace("NAME", name).replace("PATH", path).replace("HELM", helm)
}

/// `charts/apps` prints the Application `shop` for `east`, `north` and `west`.
fn chart_of_applications() -> Repo {
    let repo = Repo::new(SHOP);
    repo.add("=== charts/apps/Chart.yaml\n{apiVersion: v2, name: apps, version: 1.0.0}");
    let helm = "{valuesObject: {level: {{ .Values.shopLevel }} } }";
    repo.write("charts/apps/templates/shop.yaml", application("shop", "charts/shop", helm));
    for name in ["east", "north", "west"] {
        repo.write(&format!("charts/apps/values-{name}.yaml"), format!("cluster: {name}\nshopLevel: {name}-1\n"));
    }
    repo.commit().git(&["remote", "add", "origin", "https://git.example/infra.git"]);
    repo
}

/// Each as `action Kind/name cluster`.
fn changes(outcome: &Outcome) -> Vec<String> {
    let mut all = outcome.each("changes", |it| {
        let cluster = it["cluster"].as_str().unwrap_or("-").rsplit('/').next().unwrap();
        format!("{} {}/{} {cluster}", text(&it["action"]), text(&it["kind"]), text(&it["name"]))
    });
    all.sort();
    all
}

#[cfg(unix)]
#[test]
#[ignore = "needs helm"]
fn an_edit_to_one_environment_renders_only_that_one() {
    let (repo, helm) = (chart_of_applications(), crate::counting_helm::CountingHelm::new());
    repo.commit().edit("charts/apps/values-west.yaml", "west-1", "west-2");
    let outcome = repo.check(&format!("--enable-helm --base-ref HEAD --helm-command {}", helm.command()));
    assert_eq!(changes(&outcome), ["update Application/shop west", "update ConfigMap/shop west"]);
    // Both charts, on both sides.
    assert_eq!(helm.take_count(), 4);
    let report = outcome.json();
    let map = report["changes"].as_array().unwrap().iter().find(|it| it["kind"] == "ConfigMap").unwrap();
    assert_eq!(map["fields"][0]["source"], serde_json::json!({"file": "charts/apps/values-west.yaml", "line": 2}));
}

#[test]
#[ignore = "needs helm"]
fn an_edit_below_a_chart_of_applications_shows_in_each_environment() {
    let repo = chart_of_applications();
    let outcome = check(repo.commit().edit("charts/shop/templates/map.yaml", "{level:", "{key: new, level:"));
    assert_eq!(changes(&outcome), ["east", "north", "west"].map(|it| format!("update ConfigMap/shop {it}")));
    assert_eq!(outcome.unchecked(), NONE);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_manages_itself_is_one_cluster_for_each_environment() {
    let repo = chart_of_applications();
    let own = application("apps", "charts/apps", "{valueFiles: [\"values-{{ .Values.cluster }}.yaml\"]}");
    repo.write("charts/apps/templates/apps.yaml", own).commit();
    let outcome = check(repo.edit("charts/apps/templates/shop.yaml", "project: default", "project: shop"));
    assert_eq!(changes(&outcome), ["east", "north", "west"].map(|it| format!("update Application/shop {it}")));
    assert!(outcome.findings().iter().all(|it| !it.starts_with("duplicate-resource")), "{outcome:?}");
}

#[test]
#[ignore = "needs helm"]
fn a_missing_path_points_at_the_value_that_names_it() {
    let repo = chart_of_applications();
    repo.edit("charts/apps/templates/shop.yaml", "charts/shop", "charts/{{ .Values.chart | default \"shop\" }}")
        .commit();
    let outcome = check(repo.edit("charts/apps/values-east.yaml", "shopLevel", "chart: shpo\nshopLevel"));
    assert_eq!(
        (outcome.status, outcome.findings()),
        (1, vec!["render-error charts/apps/values-east.yaml:2".to_owned()])
    );
}

#[test]
#[ignore = "needs helm"]
fn the_applications_that_helm_charts_print_are_followed() {
    let repo = chart_of_applications();
    let entry =
        "helmGlobals: {chartHome: ../charts}\nhelmCharts:\n- name: apps\n  valuesInline:\n    shopLevel: first\n";
    repo.write("charts/apps/values.yaml", "{}").write("root/kustomization.yaml", entry).commit();
    let outcome = check(repo.edit("root/kustomization.yaml", "first", "second"));
    assert_eq!(changes(&outcome), ["update Application/shop in-cluster", "update ConfigMap/shop in-cluster"]);
    let report = outcome.json();
    let map = report["changes"].as_array().unwrap().iter().find(|it| it["kind"] == "ConfigMap").unwrap();
    assert_eq!(map["fields"][0]["source"], serde_json::json!({"file": "root/kustomization.yaml", "line": 5}));
}

#[test]
#[ignore = "needs helm"]
fn an_edit_that_the_defaults_do_not_show_is_not_checked() {
    let repo = Repo::new(SHOP);
    repo.commit().edit("charts/shop/values.yaml", "low", "high").edit("charts/shop/templates/extra.yaml", "old", "new");
    let outcome = check(&repo);
    assert_eq!(changes(&outcome), ["update ConfigMap/shop -"]);
    assert_eq!(outcome.unchecked(), ["charts/shop/templates/extra.yaml"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_values_could_mend_fails_only_if_it_rendered_before() {
    let repo = Repo::new(SHOP);
    repo.commit().edit("charts/shop/templates/map.yaml", ".Values.level", "required \"a host\" .Values.host");
    assert_eq!([check(&repo).status, repo.check("--enable-helm").status], [1, 0]);
    repo.write(".patchlint.yaml", "deployments:\n- path: charts/shop\n");
    assert_eq!(repo.check("--enable-helm").findings(), ["render-error .patchlint.yaml:2"]);
}

#[test]
#[ignore = "needs helm"]
fn a_baseline_has_no_presumed_chart() {
    let repo = Repo::new(SHOP);
    repo.add("=== prod/map.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: prod}}")
        .run("record --enable-helm");
    assert_eq!(changes(&repo.check("--enable-helm")), NONE);
    let outcome = check(repo.commit().edit("charts/shop/values.yaml", "low", "high"));
    assert_eq!(changes(&outcome), ["update ConfigMap/shop -"]);
}

#[test]
#[ignore = "needs helm"]
fn a_recorded_deployment_is_not_deleted_by_a_run_that_does_not_render_it() {
    let repo = Repo::new(SHOP);
    repo.add("=== envs/west.yaml\nlevel: high\n=== .patchlint.yaml\ndeployments: [{path: charts/shop, values: ['envs/{cluster}.yaml']}]");
    assert_eq!(repo.run("record --enable-helm").status, 0);
    repo.commit();
    for flags in ["", "--enable-helm", "--base-ref HEAD", "--enable-helm --base-ref HEAD"] {
        assert_eq!(changes(&repo.check(flags)), NONE, "{flags}");
    }
    assert_eq!(changes(&check(repo.edit("envs/west.yaml", "high", "top"))), ["update ConfigMap/shop west"]);
}

#[test]
#[ignore = "needs helm"]
fn a_file_that_is_like_the_environments_is_one_whatever_its_name() {
    let repo = chart_of_applications();
    repo.write("charts/apps/values-base.yaml", "cluster: base\nshopLevel: base-1\n").commit();
    let outcome = check(repo.edit("charts/apps/values-base.yaml", "base-1", "base-2"));
    assert_eq!(changes(&outcome), ["update Application/shop base", "update ConfigMap/shop base"]);
}

#[test]
#[ignore = "needs helm"]
fn environments_come_break_and_go() {
    let repo = Repo::new(SHOP);
    let added = check(repo.commit().write("charts/shop/envs/prod.yaml", "level: high\n"));
    assert_eq!((changes(&added), added.unchecked()), (vec!["create ConfigMap/shop prod".to_owned()], vec![]));
    repo.write("charts/shop/envs/dev.yaml", "level: none\n").commit();
    assert_eq!(check(repo.write("charts/shop/envs/dev.yaml", "level: [\n")).status, 1);
    repo.git(&["rm", "-rfq", "charts/shop/envs"]);
    assert_eq!(changes(&check(&repo)), ["delete ConfigMap/shop dev", "delete ConfigMap/shop prod"]);
}

#[test]
#[ignore = "needs helm"]
fn a_baseline_does_not_turn_presumed_charts_off() {
    let repo = Repo::new(SHOP);
    repo.add("=== plain/map.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}");
    assert_eq!(repo.run("record --enable-helm").status, 0);
    assert_eq!(changes(&repo.check("--enable-helm")), NONE);
    assert_eq!(repo.write("charts/shop/templates/map.yaml", "{{ if }").check("--enable-helm").status, 1);
}
