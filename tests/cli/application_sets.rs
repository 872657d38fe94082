//! ApplicationSets as targets. `testdata/change/argo` has a case for each generator.

use crate::fixtures::NONE;
use crate::gitops::{apps, argo};
use crate::identity::expect;
use crate::support::Repo;

const SET: &str = "argocd/set.yaml";
const LIST: &str = "list: {elements: [{name: eu}, {name: us}]}";

pub fn set(generator: &str, source: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: store, namespace: argocd}}\nspec:\n  \
         generators:\n  - {generator}\n  template:\n    metadata: {{name: 'store-{{{{name}}}}'}}\n    spec:\n      \
         project: default\n      source: {{repoURL: 'https://git.example/infra.git', {source}}}\n      \
         destination: {{namespace: shop, {destination}}}\n"
    )
}

fn with_set(generator: &str) -> impl Fn() -> Repo {
    move || {
        let repo = apps();
        repo.write(SET, set(generator, "path: apps/store", "name: '{{name}}'"));
        repo
    }
}

fn cluster_secret(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}-access\n  namespace: argocd\n  \
         labels: {{argocd.argoproj.io/secret-type: cluster, tier: web}}\n\
         stringData: {{name: {name}, server: 'https://{name}.walnut-lane.example'}}\n"
    )
}

fn edit_map(repo: &Repo) {
    repo.edit("apps/store/map.yaml", "value", "other");
}

#[test]
fn generated_applications_keep_the_name_of_their_folder() {
    let repo = with_set(LIST)();
    repo.edit(SET, "path: apps/store", "path: apps/jobs, kustomize: {namePrefix: '{{name}}-'}");
    let rows = [
        "apps/jobs eu store-eu",
        "apps/jobs us store-us",
        "apps/store - -",
        "argocd in-cluster -",
        "argocd/set.yaml#store in-cluster store",
    ];
    assert_eq!(repo.check("").rows(), rows);
    assert!(repo.run("build apps/jobs --cluster us").stdout.contains("name: us-migrate"));
    assert!(repo.run("build apps/jobs").stdout.contains("name: migrate"));
    assert!(repo.run("build apps/jobs --deployed").stderr.contains("--cluster eu, --cluster us"));
    assert!(repo.run("build argocd/set.yaml#store").stdout.contains("name: store-us"));
    let blame = repo.run("blame apps/jobs Job/us-migrate metadata.name --cluster us").stdout;
    assert!(blame.contains("argocd/set.yaml:6"), "{blame}");
}

#[test]
fn a_written_application_keeps_its_name_beside_generated_ones() {
    let repo = with_set(LIST)();
    repo.write("argocd/own.yaml", argo("own", "apps/store, directory: {recurse: true}", "name: asia"));
    assert!(repo.check("").rows().contains(&"apps/store asia own".to_owned()));
}

#[test]
fn a_dropped_element_deletes_unless_the_set_may_not() {
    let drop_us = |repo: &Repo| _ = repo.edit(SET, ", {name: us}", "");
    let deleted = [
        "in-cluster - update ApplicationSet",
        "us store-us delete ConfigMap",
        "us store-us delete PersistentVolumeClaim",
    ];
    expect(with_set(LIST), drop_us, &deleted, &["destructive-delete"]);
    let start = || {
        let repo = with_set(LIST)();
        repo.edit(SET, "spec:\n", "spec:\n  syncPolicy: {applicationsSync: create-update}\n");
        repo
    };
    assert_eq!(expect(start, drop_us, &deleted[..1], &NONE).unapplied().len(), 3);
}

#[test]
fn a_generator_that_can_no_longer_be_worked_out_deletes_nothing() {
    let repo = with_set(LIST)();
    repo.commit().edit(SET, LIST, "scmProvider: {github: {organization: acme}}");
    let outcome = repo.check("--base-ref HEAD");
    assert!(outcome.status == 0 && !outcome.stdout.contains("\"delete\""), "{}", outcome.stdout);
    assert_eq!(outcome.json()["unchecked"][0]["path"], SET);
}

#[test]
fn unknown_clusters_hide_no_other_change() {
    let start = || {
        let repo = with_set("clusters: {}")();
        let finalizer = "argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}";
        repo.write("argocd/jobs.yaml", argo("jobs", "apps/jobs", "name: eu").replace("argocd}", finalizer));
        repo
    };
    let repo = start();
    edit_map(repo.commit().remove("argocd/jobs.yaml"));
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!(outcome.placed_changes(), ["- - update ConfigMap", "eu jobs delete Job"]);
    assert!(outcome.json()["unchecked"].is_null());
}

#[test]
fn a_base_that_unknown_clusters_get_is_a_target() {
    let repo = with_set("clusters: {}")();
    repo.edit(SET, "apps/store", "apps/jobs").write("apps/other/kustomization.yaml", "resources: [../jobs]\n");
    assert!(repo.check("").targets().contains(&"apps/jobs rendered".to_owned()));
}

#[test]
fn the_configuration_can_list_the_clusters() {
    let start = || {
        let repo = with_set("clusters: {selector: {matchLabels: {tier: web}}}")();
        repo.write(
            ".patchlint.yaml",
            "clusters:\n- {name: eu, labels: {tier: web}}\n- {name: us, labels: {tier: db}}\n",
        );
        repo.edit(SET, "name: '{{name}}'}", "server: '{{server}}'}");
        repo
    };
    expect(start, edit_map, &["eu store-eu update ConfigMap"], &NONE);
}

#[test]
fn a_cluster_secret_counts_as_it_is_rendered_and_its_server_is_never_shown() {
    let start = || {
        let repo = with_set("clusters: {selector: {matchLabels: {stage: live}}}")();
        repo.edit(SET, "name: '{{name}}'}", "server: '{{server}}'}").write("argocd/eu.yaml", cluster_secret("eu"));
        repo.write("argocd/kustomization.yaml", "resources: [set.yaml, eu.yaml]\nlabels: [{pairs: {stage: live}}]\n");
        repo
    };
    expect(start, edit_map, &["eu-access store-eu update ConfigMap"], &NONE);
    let repo = start();
    assert_eq!(repo.commit().run("record").status, 0);
    assert_eq!(repo.git(&["grep", "--untracked", "--files-with-matches", "walnut-lane"]), "argocd/eu.yaml");
    repo.remove(".patchlint").write("argocd/us.yaml", cluster_secret("us"));
    repo.edit("argocd/kustomization.yaml", "eu.yaml", "eu.yaml, us.yaml");
    let outcome = repo.check("--base-ref HEAD --changed-only");
    assert!(outcome.placed_changes().contains(&"us-access store-us create ConfigMap".to_owned()));
    assert!(!outcome.stdout.contains("walnut-lane"), "{}", outcome.stdout);
}

#[test]
fn a_plugins_folder_is_compared_as_it_is_written_and_earns_no_tick() {
    let repo = with_set(LIST)();
    repo.edit(SET, "path: apps/store", "path: apps/jobs, plugin: {name: vault}").commit();
    let outcome = repo.edit("apps/jobs/job.yaml", "migrate:1", "migrate:2").check("--base-ref HEAD");
    assert_eq!(outcome.placed_changes(), ["- - recreate Job"]);
    assert_eq!(outcome.unchecked(), ["apps/jobs/job.yaml"]);
}

#[test]
fn an_application_that_has_been_failing_hides_no_deletion() {
    let repo = with_set("list: {elements: [{name: jobs}, {name: store}]}")();
    repo.edit(SET, "apps/store", "'apps/{{name}}'").edit(SET, "name: '{{name}}'}", "name: eu}");
    repo.edit("apps/jobs/kustomization.yaml", "]", "").commit();
    repo.remove("apps/store/map.yaml").edit("apps/jobs/kustomization.yaml", "resources", "# edited\nresources");
    assert_eq!(repo.check("--base-ref HEAD").placed_changes(), ["eu store-store delete ConfigMap"]);
}

#[test]
fn a_loose_patch_for_a_set_is_no_set() {
    let repo = apps();
    repo.write(
        "patches/wave.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: store}\n",
    );
    assert_eq!(repo.check("").findings(), NONE);
}

/// The help of each `unmatched-target`, which must be a warning at the generator's line.
fn unmatched(generator: &str) -> Vec<String> {
    let repo = apps();
    let generator = generator.replace("HERE", "repoURL: 'https://git.example/infra.git', revision: HEAD");
    repo.write(
        SET,
        set(&generator, "path: apps/store", "name: eu")
            .replace("{{name}}'}\n    spec", "{{path.basename}}'}\n    spec"),
    );
    repo.commit().git(&["remote", "add", "origin", "https://git.example/infra.git"]);
    let outcome = repo.check("");
    assert!(outcome.findings().iter().all(|it| *it == format!("unmatched-target {SET}:6")), "{outcome:?}");
    assert_eq!(outcome.status, 0);
    outcome.each("findings", |it| crate::support::text(&it["help"]).to_owned())
}

#[test]
fn a_generator_path_without_a_wildcard_must_match() {
    for path in ["apps/stroe", "./apps/store", "apps/store/", "services/old/store"] {
        let found = unmatched(&format!("git: {{HERE, directories: [{{path: apps/jobs}}, {{path: {path}}}]}}"));
        assert_eq!(found, ["the nearest folder is apps/store"], "{path}");
    }
    assert_eq!(
        unmatched("git: {HERE, files: [{path: apps/store/map.yml}]}"),
        ["the nearest file is apps/store/map.yaml"]
    );
    let nested = format!("matrix: {{generators: [{{{LIST}}}, {{git: {{HERE, directories: [{{path: nowhere}}]}}}}]}}");
    assert_eq!(unmatched(&nested), ["no folder comes near: add it, or remove the entry"]);
}

#[test]
fn other_generator_paths_may_match_nothing() {
    for generator in [
        "git: {HERE, directories: [{path: 'teams/*'}]}",
        "git: {HERE, directories: [{path: 'apps/s*'}, {path: apps/old, exclude: true}]}",
        "git: {HERE, directories: [{path: apps/store}, {path: apps/store, exclude: true}]}",
        "git: {repoURL: 'https://git.example/infra.git', revision: next, directories: [{path: apps/new}]}",
        "git: {repoURL: 'https://git.example/other.git', revision: HEAD, directories: [{path: apps/new}]}",
        "git: {HERE, directories: [{path: 'apps/${TEAM}'}]}",
        &format!(
            "matrix: {{generators: [{{{LIST}}}, {{git: {{HERE, directories: [{{path: 'apps/{{{{name}}}}'}}]}}}}]}}"
        ),
    ] {
        assert_eq!(unmatched(generator), NONE, "{generator}");
    }
}
