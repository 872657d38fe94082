//! Whether a `null` in an Application's `valuesObject` reaches helm.

use super::{URL, application, check, notes};
use crate::release_fixtures::{changes, cluster};
use crate::support::Repo;

const CHART: &str = "=== charts/web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
=== charts/web/values.yaml
limits: {cpu: 200m}
=== charts/web/templates/map.yaml
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {{ toJson .Values.limits }} }";
const SOURCE: &str = "path: charts/web, helm: {valuesObject: {limits: {memory: 1Gi}}}";

fn with_root(spec: &str) -> Repo {
    Repo::new(&format!("=== root.yaml\n{}", application("root", "path: apps", spec)))
}

/// Whether a new null takes the default out, and the notes.
fn fate(repo: Repo, deployer: &str) -> (bool, String) {
    repo.add(CHART).write("apps/web.yaml", deployer).commit().git(&["remote", "add", "origin", URL]);
    let outcome = check(repo.edit("apps/web.yaml", "memory: 1Gi", "memory: 1Gi, cpu: null"));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    (changes(&outcome).contains(&"update ConfigMap/web".to_owned()), notes(&outcome))
}

#[test]
#[ignore = "needs helm"]
fn a_client_side_apply_drops_it_and_a_note_says_so() {
    let single = application("web", SOURCE, "");
    let several = single.replace("source: {", "sources: [{").replace("}}}}", "}}}}]");
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: web, namespace: argocd}}\nspec:
  generators: [list: {{elements: [name: web]}}]
  template:
    metadata: {{name: '{{{{name}}}}'}}
    spec: {{project: default, destination: {{name: in-cluster}}, source: {{repoURL: '{URL}', {SOURCE}}}}}"
    );
    for deployer in [single, several, set] {
        let (arrives, notes) = fate(with_root(""), &deployer);
        assert!(!arrives && notes.contains("web is applied client-side"), "{deployer}\n{notes}");
    }
}

#[test]
#[ignore = "needs helm"]
fn any_other_apply_keeps_it() {
    let web = application("web", SOURCE, "");
    let asks = "name: web, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}";
    for (repo, deployer) in [
        (with_root("syncPolicy: {syncOptions: [ServerSideApply=true]}"), web.clone()),
        (with_root("syncPolicy: {syncOptions: [Replace=true]}"), web.clone()),
        (with_root(""), web.replace("name: web", asks)),
        (with_root(""), application("web", "path: charts/web, helm: {values: 'limits: {memory: 1Gi}'}", "")),
        (cluster(), web.clone()),
    ] {
        let (arrives, notes) = fate(repo, &deployer);
        assert!(arrives && !notes.contains("client-side"), "{deployer}\n{notes}");
    }
    let (arrives, notes) = fate(Repo::new(""), &web);
    assert!(arrives && notes.contains("is taken to reach helm"), "{notes}");
}
