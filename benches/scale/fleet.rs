//! Clusters that each deploy the same 200 apps, with a label of their own.

use std::path::Path;

use super::repositories::{base, write};

const APPS: usize = 200;

/// The pull request gives the first app a new image.
fn apps(root: &Path, is_new: bool) {
    for number in 0..APPS {
        base(root, &format!("apps/app-{number}"), &[format!("app-{number}")], true);
    }
    if is_new {
        let path = "apps/app-0/app-0.yaml";
        write(root, path, &std::fs::read_to_string(root.join(path)).unwrap().replace("1.4.0", "1.5.0"));
    }
}

fn flux_kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: {name}\n  \
         namespace: flux-system\nspec:\n  interval: 5m\n  prune: true\n  path: {path}\n  sourceRef:\n    \
         kind: GitRepository\n    name: flux-system\n{more}---\n"
    )
}

pub fn flux(root: &Path, clusters: usize, is_new: bool) {
    apps(root, is_new);
    for site in 0..clusters {
        let deployer = |number| {
            let name = format!("app-{number}");
            let more = format!("  targetNamespace: {name}\n  commonMetadata:\n    labels:\n      site: site-{site}\n");
            flux_kustomization(&name, &format!("apps/{name}"), &more)
        };
        let (folder, deployers) = (format!("clusters/site-{site}"), (0..APPS).map(deployer).collect::<String>());
        write(root, &format!("{folder}/sync.yaml"), &flux_kustomization("flux-system", &folder, ""));
        write(root, &format!("{folder}/apps.yaml"), &deployers);
    }
}

pub fn application_set(root: &Path, clusters: usize, is_new: bool) {
    apps(root, is_new);
    let sites: String = (0..clusters).map(|number| format!("          - site: site-{number}\n")).collect();
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: fleet, namespace: argocd}}
spec:
  goTemplate: true
  generators:
  - matrix:
      generators:
      - git: {{repoURL: 'https://git.example/fleet.git', revision: HEAD, directories: [{{path: 'apps/*'}}]}}
      - list:
          elements:
{sites}  template:
    metadata: {{name: '{{{{.site}}}}-{{{{.path.basename}}}}'}}
    spec:
      project: default
      source:
        repoURL: https://git.example/fleet.git
        path: '{{{{.path.path}}}}'
        kustomize: {{commonLabels: {{site: '{{{{.site}}}}'}}}}
      destination: {{name: '{{{{.site}}}}', namespace: '{{{{.path.basename}}}}'}}
"
    );
    write(root, "argocd/fleet.yaml", &set);
}
