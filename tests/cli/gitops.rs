//! Small Flux and Argo CD repositories, and ways to read their reports.

use serde_json::Value;

use crate::support::{Outcome, Repo, text};

/// What is no cluster's own folder goes to the namespace `shop`, unless `more` names another.
pub fn flux(name: &str, path: &str, more: &str) -> String {
    let is_placed = path.starts_with("clusters") || more.contains("targetNamespace");
    let namespace = if is_placed { "" } else { "  targetNamespace: shop\n" };
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  prune: true\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  path: ./{path}\n  {more}\n  \
         interval: 5m\n{namespace}"
    )
}

pub fn argo(name: &str, path: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  source: {{repoURL: 'https://git.example/infra.git', path: {path}}}\n  destination: {{{destination}}}\n  \
         project: default\n"
    )
}

/// Its image cannot be changed.
pub const JOB: &str = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}\n\
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'migrate:1'}]}}}\n";
pub const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";

/// A bootstrapped cluster that deploys `apps/jobs` and `apps/store`.
pub fn add_cluster(repo: &Repo, name: &str) {
    let folder = format!("clusters/{name}");
    repo.write(&format!("{folder}/kustomization.yaml"), "resources: [sync.yaml, jobs.yaml, store.yaml]\n")
        .write(&format!("{folder}/sync.yaml"), flux("flux-system", &folder, ""))
        .write(&format!("{folder}/jobs.yaml"), flux("jobs", "apps/jobs", ""))
        .write(&format!("{folder}/store.yaml"), flux("store", "apps/store", ""));
}

pub fn apps() -> Repo {
    let repo = Repo::new("");
    repo.write("apps/jobs/kustomization.yaml", "resources: [job.yaml]\n").write("apps/jobs/job.yaml", JOB);
    repo.write("apps/store/claim.yaml", CLAIM).write("apps/store/map.yaml", crate::fixtures::config_map("store"));
    repo
}

/// `prod` and `staging`, with equal settings.
pub fn fleet() -> Repo {
    let repo = apps();
    add_cluster(&repo, "prod");
    add_cluster(&repo, "staging");
    repo
}

fn place(entry: &Value) -> String {
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    format!("{} {}", word(&entry["cluster"]), word(&entry["deployedBy"]["name"]))
}

impl Repo {
    pub fn rename(&self, from: &str, to: &str) -> &Self {
        std::fs::create_dir_all(self.root().join(to).parent().unwrap()).unwrap();
        std::fs::rename(self.root().join(from), self.root().join(to)).unwrap();
        self
    }

    pub fn remove(&self, path: &str) -> &Self {
        let path = self.root().join(path);
        if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) }.unwrap();
        self
    }
}

impl Outcome {
    /// Each as `path cluster deployer`, with `-` for what is absent.
    pub fn rows(&self) -> Vec<String> {
        self.each("targets", |it| format!("{} {}", text(&it["path"]), place(it)))
    }

    /// Each as `cluster deployer action Kind`, sorted, but for those of deploying objects.
    pub fn placed_changes(&self) -> Vec<String> {
        let mut all = self.each("changes", |it| format!("{} {} {}", place(it), text(&it["action"]), text(&it["kind"])));
        all.retain(|line| !line.ends_with("Kustomization") && !line.ends_with("Application"));
        all.sort();
        all
    }

    /// Each as `asked Kind: reason`.
    pub fn unapplied(&self) -> Vec<String> {
        let line = |it: &Value| format!("{} {}: {}", text(&it["asked"]), text(&it["kind"]), text(&it["reason"]));
        self.json()["unapplied"].as_array().into_iter().flatten().map(line).collect()
    }

    pub fn new_rules(&self) -> Vec<String> {
        let all = self.each("findings", |it| if it["existing"] == true { "" } else { text(&it["rule"]) }.to_owned());
        all.into_iter().filter(|rule| !rule.is_empty()).collect()
    }
}
