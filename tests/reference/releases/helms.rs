//! The helm that rendered, and that of the controller. They hold with Helm 3 and with Helm 4.

use super::{application, check, notes};
use crate::registry::Registry;
use crate::release_fixtures::{RELEASE, WEB, changes, with_local_chart};
use crate::support::{Outcome, Repo};

fn installed_version() -> String {
    let printed = Outcome::of(Repo::new("").isolated("helm").args(["version", "--template={{.Version}}"])).stdout;
    printed[1..].split('+').next().unwrap().to_owned()
}

#[test]
#[ignore = "needs helm"]
fn the_report_names_helm_only_if_it_rendered() {
    let (repo, version) = (with_local_chart("values: {replicas: 2}"), installed_version());
    assert_eq!(check(repo.commit()).json().get("helmVersion"), None);
    assert_eq!(check(repo.edit(RELEASE, "replicas: 2", "replicas: 3")).json()["helmVersion"], version);
    let comment = repo.run("check --enable-helm --base-ref HEAD --format markdown").stdout;
    assert!(comment.ends_with(&format!(" · helm {version}</sub>\n")), "{comment}");
}

#[test]
#[ignore = "needs helm"]
fn a_note_says_when_the_controller_has_another_major_version() {
    for (major, flux, argo_cd) in [("3", "v1.7.3", "v3.4.3"), ("4", "v1.8.0", "v3.5.0")] {
        let repo = with_local_chart("");
        repo.write("argocd/admin.yaml", application("admin", "path: charts/web", ""));
        for (file, name, image) in [
            ("clusters/prod/components.yaml", "manager", format!("ghcr.io/fluxcd/kustomize-controller:{flux}")),
            ("argocd/install.yaml", "argocd-repo-server", format!("quay.io/argoproj/argocd:{argo_cd}")),
        ] {
            let spec = format!("{{template: {{spec: {{containers: [{{name: {name}, image: '{image}'}}]}}}}}}");
            repo.write(file, format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}}, spec: {spec}}}"));
        }
        let notes = notes(&check(repo.commit().edit("charts/web/values.yaml", "replicas: 1", "replicas: 2")));
        for controller in ["Flux in clusters/prod/components.yaml", "Argo CD in argocd/install.yaml"] {
            let is_told = notes.contains(&format!("the {controller} has Helm {major}"));
            assert_eq!(is_told, !installed_version().starts_with(major), "{notes}");
        }
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn an_oci_source_of_argo_cd_is_a_chart_without_helm_settings() {
    let registry = Registry::oci();
    registry.publish("web", "1.0.0", WEB).publish("web", "1.1.0", &WEB.replace("replicas: 1", "replicas: 2"));
    let web = application("web", "path: ., targetRevision: 1.0.0", "");
    let repo = Repo::new(&format!("=== web.yaml\n{}", web.replace(super::URL, &format!("{}/web", registry.url))));
    let outcome = check(repo.commit().edit("web.yaml", "1.0.0", "1.1.0"));
    assert_eq!(changes(&outcome), ["update Application/web", "update Deployment/web"], "{outcome:?}");
}
