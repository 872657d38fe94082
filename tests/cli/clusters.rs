//! Each target knows its clusters and deployers.

use crate::fixtures::config_map;
use crate::gitops::{add_cluster, apps, argo, fleet, flux};
use crate::support::Repo;

#[test]
fn one_folder_in_two_clusters_has_two_rows_and_one_name() {
    let outcome = fleet().check("");
    assert_eq!(
        outcome.rows(),
        [
            "apps/jobs prod jobs",
            "apps/jobs staging jobs",
            "apps/store prod store",
            "apps/store staging store",
            "clusters/prod prod flux-system",
            "clusters/staging staging flux-system",
        ]
    );
    let deployer = serde_json::json!({"kind": "Kustomization", "namespace": "flux-system", "name": "jobs"});
    assert_eq!(outcome.json()["targets"][0]["deployedBy"], deployer);
}

#[test]
fn a_shared_render_hides_no_cluster_from_its_children() {
    let repo = fleet();
    repo.write("apps/store/more.yaml", flux("more", "apps/more", "")).write("apps/more/map.yaml", config_map("more"));
    let rows = repo.check("").rows();
    assert_eq!(rows[2..4], ["apps/more prod more", "apps/more staging more"]);
}

#[test]
fn a_root_that_patches_itself_counts_once() {
    let repo = apps();
    add_cluster(&repo, "prod");
    let patch = "- {op: add, path: /spec/postBuild, value: {substitute: {A: b}}}";
    let patches = format!("patches: [{{target: {{name: flux-system}}, patch: '{patch}'}}]\nresources:");
    repo.edit("clusters/prod/kustomization.yaml", "resources:", &patches);
    assert_eq!(
        repo.check("").rows(),
        [
            "apps/jobs prod jobs",
            "apps/store prod store",
            "clusters/prod#clusters/prod/sync.yaml:flux-system prod flux-system"
        ]
    );
}

#[test]
fn a_folder_with_flux_objects_is_a_cluster_only_where_nothing_deploys_itself() {
    let repo = apps();
    repo.write("examples/jobs.yaml", flux("jobs", "apps/jobs", ""));
    assert_eq!(repo.check("").rows(), ["apps/jobs examples jobs", "apps/store - -", "examples examples -"]);
    add_cluster(&repo, "prod");
    let rows = repo.check("").rows();
    assert!(rows.contains(&"apps/jobs - jobs".to_owned()) && rows.contains(&"examples - -".to_owned()), "{rows:?}");
}

#[test]
fn a_flux_instance_makes_one_cluster_of_the_folders_that_it_syncs() {
    let repo = apps();
    let instance = "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}, \
        spec: {sync: {path: clusters/home}}}";
    repo.write("clusters/home/flux/instance.yaml", instance)
        .write("clusters/home/apps/jobs.yaml", flux("jobs", "apps/jobs", ""));
    assert_eq!(
        repo.check("").rows(),
        ["apps/jobs home jobs", "apps/store - -", "clusters/home/apps home -", "clusters/home/flux home -"]
    );
}

#[test]
fn children_inherit_the_cluster_of_a_kube_config() {
    let repo = apps();
    add_cluster(&repo, "hub");
    repo.write("clusters/hub/store.yaml", flux("store", "apps/store", "kubeConfig: {secretRef: {name: spoke}}"))
        .write("apps/store/jobs.yaml", flux("jobs", "apps/jobs", ""));
    assert_eq!(repo.check("").rows()[..3], ["apps/jobs hub jobs", "apps/jobs spoke jobs", "apps/store spoke store"]);
}

fn with_applications(destinations: &[&str]) -> Repo {
    let repo = apps();
    for (number, destination) in destinations.iter().enumerate() {
        repo.write(&format!("argocd/{number}.yaml"), argo(&format!("app-{number}"), "apps/jobs", destination));
    }
    repo
}

fn clusters_of_jobs(repo: &Repo) -> Vec<String> {
    let rows = repo.check("").rows();
    rows.iter().filter_map(|row| Some(row.strip_prefix("apps/jobs ")?.split(' ').next()?.to_owned())).collect()
}

#[test]
fn an_application_is_in_its_destination() {
    let repo = with_applications(&[
        "name: in-cluster",
        "server: 'https://kubernetes.default.svc/'",
        "name: eu",
        "server: 'https://me:hunter2@us.example:6443'",
        "name: '{{cluster}}'",
    ]);
    assert_eq!(clusters_of_jobs(&repo), ["in-cluster", "in-cluster", "eu", "us.example", "-"]);
    repo.run("record");
    let files = crate::record::files(&repo.root().join(".patchlint/baseline"));
    assert!(files.iter().all(|(path, text)| path.starts_with("argocd/") || !(path.clone() + text).contains("hunter2")));
}

#[test]
fn a_name_and_a_server_are_one_cluster_only_by_a_secret() {
    let repo = with_applications(&["name: eu", "server: 'https://eu.example'"]);
    assert_eq!(clusters_of_jobs(&repo), ["eu", "eu.example"]);
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: eu, labels: {argocd.argoproj.io/secret-type: cluster}}, \
        stringData: {name: eu, server: 'https://eu.example'}}";
    repo.write("argocd/eu.yaml", secret);
    assert_eq!(clusters_of_jobs(&repo), ["eu", "eu"]);
    repo.remove("argocd/1.yaml");
    assert!(!repo.check("").stdout.contains("eu.example"));
}

#[test]
fn a_bootstrap_folder_joins_the_ring_that_it_starts() {
    let repo = with_applications(&["name: in-cluster"]);
    let root = argo("root", "argocd", "name: in-cluster");
    repo.write("argocd/root.yaml", &root).write("bootstrap/root.yaml", &root);
    assert_eq!(
        repo.check("").rows(),
        ["apps/jobs in-cluster app-0", "apps/store - -", "argocd in-cluster root", "bootstrap in-cluster -"]
    );
}

#[test]
fn names_grow_until_they_differ() {
    let repo = apps();
    add_cluster(&repo, "eu/prod");
    add_cluster(&repo, "us/prod");
    add_cluster(&repo, "us/dev");
    assert_eq!(clusters_of_jobs(&repo), ["eu/prod", "dev", "us/prod"]);
}

#[test]
fn a_named_folder_covers_what_it_deploys_and_a_named_file_what_it_bears_on() {
    let repo = fleet();
    repo.edit("clusters/prod/jobs.yaml", "targetNamespace: shop", "");
    let expected = ["apps/jobs prod jobs", "apps/store prod store", "clusters/prod prod flux-system"];
    assert_eq!(repo.check("clusters/prod").rows(), expected);
    assert_eq!(repo.check("clusters/prod apps/jobs").rows(), expected);
    assert_eq!(repo.check("clusters/prod/jobs.yaml").rows(), ["apps/jobs prod jobs", "clusters/prod prod flux-system"]);
}

#[test]
fn the_limit_on_nesting_is_reported() {
    let repo = Repo::new("");
    for level in 0..22 {
        repo.write(&format!("{level}/next.yaml"), flux(&format!("level-{level}"), &(level + 1).to_string(), ""));
    }
    repo.write("22/map.yaml", config_map("last"));
    assert!(repo.check("").json()["notes"].to_string().contains("nest too deep: Kustomization level-19"));
}

#[test]
fn deployers_that_spell_one_time_differently_share_a_target() {
    let dated =
        |name: &str, date: &str| flux(name, "app", &format!("commonMetadata: {{annotations: {{since: {date}}}}}"));
    let repo = Repo::new(&format!("=== app/map.yaml\n{}", config_map("a")));
    repo.write("clusters/prod/sync.yaml", flux("flux-system", "clusters/prod", ""))
        .write("clusters/prod/a.yaml", dated("a", "2024-01-01"))
        .write("clusters/prod/b.yaml", dated("b", "'2024-01-01T00:00:00Z'"));
    assert_eq!(repo.check("").targets(), ["app rendered", "app rendered", "clusters/prod rendered"]);
}
