//! Small repositories that several tests start from.

use crate::support::Repo;

pub const BASE: &str = "\
=== base/kustomization.yaml
resources:
  - api.yaml
=== base/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
        - name: app
          image: api:1
";

pub fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  key: value\n")
}

/// Its `replicas` is on line 6.
pub fn replicas(count: u32) -> String {
    format!("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: api\nspec:\n  replicas: {count}\n")
}

/// Adds an overlay on the base with a patch for each count, in `0.yaml`, `1.yaml` and so on.
pub fn add_overlay(repo: &Repo, folder: &str, counts: &[u32]) {
    let entries: String = (0..counts.len()).map(|number| format!("  - path: {number}.yaml\n")).collect();
    repo.write(&format!("{folder}/kustomization.yaml"), format!("resources:\n  - ../base\npatches:\n{entries}"));
    for (number, count) in counts.iter().enumerate() {
        repo.write(&format!("{folder}/{number}.yaml"), replicas(*count));
    }
}

/// `prod/1.yaml:6` overwrites `prod/0.yaml:6`.
pub fn conflict() -> Repo {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "prod", &[5, 2]);
    repo
}

pub const CONFLICT: [&str; 1] = ["conflicting-patches prod/1.yaml:6"];
pub const NONE: [&str; 0] = [];
