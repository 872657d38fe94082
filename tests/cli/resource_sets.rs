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
