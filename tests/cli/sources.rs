//! Which sources are this repository, and what the configuration can say of what lies outside it.

use crate::gitops::{apps, argo, flux};
use crate::support::{Repo, text};

fn with_origin(repo: &Repo) -> &Repo {
    repo.commit().git(&["remote", "add", "origin", "https://git.example/acme/infra.git"]);
    repo
}

/// The names of the deployers that are followed.
fn deployers(repo: &Repo) -> Vec<String> {
    let mut names =
        repo.check("").each("targets", |it| it["deployedBy"]["name"].as_str().unwrap_or_default().to_owned());
    names.retain(|name| !name.is_empty());
    names
}

fn of_artifact(name: &str, path: &str) -> String {
    flux(name, path, "").replace("{kind: GitRepository, name: flux-system}", "{kind: OCIRepository, name: manifests}")
}

#[test]
fn a_presumption_is_told_with_the_line_that_settles_it() {
    let repo = apps();
    let url = "http://forge.svc:3000/acme/infra.git";
    let application =
        argo("jobs", "apps/jobs", "name: prod, namespace: shop").replace("https://git.example/infra.git", url);
    with_origin(repo.write("argocd/jobs.yaml", application));
    let (notes, line) = (|| repo.check("").json()["notes"].to_string(), format!("repositories: [{{url: {url}}}]"));
    assert!(notes().contains(&line), "{}", notes());
    repo.write(".patchlint.yaml", &line);
    assert!(!notes().contains("taken for"), "{}", notes());
    assert_eq!(deployers(&repo), ["jobs"]);

    let loosening = repo.commit().write(".patchlint.yaml", "").check("--base-ref HEAD").json()["loosening"].clone();
    assert!(text(&loosening).contains(url), "{loosening}");
}

#[test]
fn an_artifact_is_this_repository_only_if_most_of_its_paths_exist() {
    for (paths, followed) in
        [(&["apps/jobs", "apps/store", "absent"][..], 3), (&["apps/jobs", "absent"], 0), (&[""], 0)]
    {
        let repo = apps();
        for (number, path) in paths.iter().enumerate() {
            repo.write(&format!("flux/{number}.yaml"), of_artifact(&format!("app-{number}"), path));
        }
        assert_eq!(deployers(with_origin(&repo)).len(), followed, "{paths:?}");
    }
}

#[test]
fn a_declared_artifact_may_be_made_from_any_folder() {
    let repo = apps();
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, \
        metadata: {name: manifests, namespace: flux-system}, spec: {url: 'oci://registry.example/acme/apps', interval: 1m}}";
    with_origin(repo.write("flux/jobs.yaml", of_artifact("jobs", "jobs")).write("flux/source.yaml", source));
    assert_eq!(deployers(&repo).len(), 0);
    repo.write(".patchlint.yaml", "repositories: [{url: 'oci://registry.example/acme/apps', path: apps}]");
    assert_eq!(deployers(&repo), ["jobs"]);
}

#[test]
fn a_clusters_declared_variables_stand_for_its_sources_outside_git_and_keep_their_lines() {
    let repo = apps();
    for cluster in ["prod", "test"] {
        let folder = format!("clusters/{cluster}");
        let store = flux("store", "apps/store", "postBuild: {substituteFrom: [{kind: ConfigMap, name: outside}]}");
        repo.write(&format!("{folder}/sync.yaml"), flux("flux-system", &folder, ""));
        repo.write(&format!("{folder}/store.yaml"), store);
    }
    repo.edit("apps/store/claim.yaml", "1Gi", "'${SIZE}'");
    repo.write(".patchlint.yaml", "clusters:\n  - name: prod\n    variables:\n      SIZE: lots\n").commit();
    assert_eq!(repo.check("").findings(), ["invalid-resource .patchlint.yaml:4"]);
    assert!(repo.run("build apps/store --cluster test").stdout.contains("${SIZE}"));
}
