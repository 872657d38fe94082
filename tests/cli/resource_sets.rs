//! The Flux Operator's ResourceSets as deployers.

use crate::fixtures::NONE;
use crate::gitops::{apps, flux};
use crate::support::{Repo, text};

const SET: &str = "clusters/prod/set.yaml";

/// A cluster whose set makes a Kustomization for each of `apps/jobs` and `apps/store`.
fn cluster(more: &str) -> Repo {
    let repo = apps();
    let set = format!(
        "apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {{name: apps, namespace: flux-system}}
spec:
  {more}
  inputs:
    - app: jobs
    - app: store
  resources:
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata:
        name: << inputs.app >>
        namespace: flux-system
      spec:
        interval: 5m
        prune: true
        targetNamespace: shop
        sourceRef: {{kind: GitRepository, name: flux-system}}
        path: ./apps/<< inputs.app >>
"
    );
    repo.write("clusters/prod/sync.yaml", flux("flux-system", "clusters/prod", "")).write(SET, set).commit();
    repo
}

#[test]
fn what_a_generated_kustomization_deploys_is_in_the_sets_cluster() {
    let outcome = cluster("").edit("apps/jobs/job.yaml", "migrate:1", "migrate:2").check("--base-ref HEAD");
    assert_eq!(outcome.new_rules(), ["immutable-change"]);
    assert_eq!(outcome.each("changes", |it| text(&it["cluster"]).to_owned()), ["prod"]);
}

#[test]
fn a_mistyped_input_is_an_error_at_its_line() {
    let outcome = cluster("").edit(SET, "app: jobs", "app: jbos").check("--base-ref HEAD");
    assert_eq!((outcome.status, outcome.findings()), (1, vec![format!("render-error {SET}:7")]));
}

#[test]
fn a_dropped_input_deletes_what_it_made_unless_pruning_is_off() {
    let dropped = |more: &str| cluster(more).edit(SET, "    - app: store\n", "").check("--base-ref HEAD");
    assert_eq!(dropped("").new_rules(), ["destructive-delete"]);
    let kept = dropped("commonMetadata: {annotations: {fluxcd.controlplane.io/prune: disabled}}");
    assert_eq!(kept.new_rules(), NONE);
    assert_eq!(kept.unapplied().len(), 3, "{:?}", kept.unapplied());
}

#[test]
fn an_edit_to_a_set_with_a_provider_is_not_checked() {
    let outcome = cluster("inputsFrom: [{name: pulls}]").edit(SET, "5m", "1m").check("--base-ref HEAD");
    assert_eq!((outcome.findings(), outcome.unchecked()), (Vec::new(), vec![SET.to_owned()]));
}

/// A cluster with a set of these inputs and resources, in flow style.
fn with_set(inputs: &str, resources: &str) -> Repo {
    let repo = apps();
    let set = format!(
        "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {{name: apps, namespace: flux-system}}\n\
         spec: {{inputs: [{inputs}], resources: [{resources}]}}\n"
    );
    repo.write("clusters/prod/sync.yaml", flux("flux-system", "clusters/prod", "")).write(SET, set).commit();
    repo.git(&["remote", "add", "origin", "https://git.example/acme/infra.git"]);
    repo
}

#[test]
fn a_secret_that_the_operator_copies_needs_no_data() {
    let secret = "{apiVersion: v1, kind: Secret, type: kubernetes.io/dockerconfigjson, \
        metadata: {name: pull, namespace: shop, annotations: {fluxcd.controlplane.io/copyFrom: flux-system/pull}}}";
    assert_eq!(with_set("", secret).check("").findings(), NONE);
    assert_eq!(with_set("", &secret.replace("copyFrom", "other")).check("").status, 1);
}

#[test]
fn an_input_for_a_secret_is_hidden_though_the_secret_cannot_be_filled_in() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: '<< inputs.id >>', namespace: shop}, \
        stringData: {a: '<< inputs.db.line >>'}}";
    let repo = with_set("{db: {line: otter, size: small}}", secret);
    let report = repo.edit(SET, "otter, size: small", "beaver, size: large").check("--base-ref HEAD").stdout;
    assert!(report.contains("large") && !report.contains("otter") && !report.contains("beaver"), "{report}");
}

#[test]
fn a_source_that_a_set_makes_is_known_by_its_url_and_revision() {
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: own, namespace: flux-system}, \
        spec: {interval: 1m, url: 'https://git.example/acme/<< inputs.name >>', ref: {tag: '<< inputs.tag >>'}}}";
    let repo = with_set("{name: infra, tag: v1}", source);
    repo.write("clusters/prod/jobs.yaml", flux("jobs", "apps/jobs", "").replace("name: flux-system}", "name: own}"))
        .commit();
    assert_eq!(repo.edit(SET, "tag: v1", "tag: v2").check("--base-ref HEAD").unchecked().len(), 1);
    assert!(repo.check("").rows().iter().any(|row| row.ends_with("prod jobs")));
    assert!(
        !repo.edit(SET, "name: infra", "name: vendor").check("").rows().iter().any(|row| row.ends_with("prod jobs"))
    );
}
