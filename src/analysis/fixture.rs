//! A pull request in a throw-away repository, for the tests of the stages.

use std::sync::Arc;
use std::time::Duration;

use super::discover::{self, Search, Sides};
use super::renders::{Depth, Keep, Renders, Silent, Trees};
use super::select::Extent;
use super::{Analysis, BaseOptions, CompareOptions, Input, LiveOptions, MergeBase, Options, Selection, Workspace};
use crate::baseline::{Kubectl, Sealer};
use crate::discover::Former;
use crate::plan::ApplyRule;
use crate::render::PathSet;
use crate::source::Git;

pub const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, \
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";

pub fn config_map(name: &str, value: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{key: {value}}}}}")
}

pub struct PullRequest(tempfile::TempDir);

impl PullRequest {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    /// A folder with a kustomization of one file, `main.yaml`.
    pub fn app(&self, folder: &str, manifest: &str) -> &Self {
        self.write(&format!("{folder}/kustomization.yaml"), "resources: [main.yaml]")
            .write(&format!("{folder}/main.yaml"), manifest)
    }

    pub fn git(&self, arguments: &[&str]) -> &Self {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        Git::new(self.0.path()).text(&[&identity, arguments].concat()).unwrap();
        self
    }

    /// Makes the files so far the base commit.
    pub fn commit(&self) -> &Self {
        self.git(&["init", "--quiet"]).git(&["add", "--all"]).git(&["commit", "--quiet", "--message=base"])
    }

    pub fn base(&self) -> BaseOptions {
        BaseOptions { reference: Some("HEAD".to_owned()), merge_base: MergeBase::IfAny, absence: None }
    }

    /// With these PATHs, and no base commit yet.
    pub fn workspace(&self, paths: &[&str]) -> Workspace {
        let working_folder = self.0.path().canonicalize().unwrap();
        let inputs = paths.iter().map(|path| Input::Path(working_folder.join(path))).collect();
        Workspace::open(Selection { working_folder, inputs, ..Selection::default() }).unwrap()
    }

    /// Hands `test` what the stages up to `evaluate` take.
    pub fn with_trees<T>(&self, is_changed_only: bool, test: impl FnOnce(Sides, &Trees<'_>) -> T) -> T {
        let mut workspace = self.workspace(&[]);
        workspace.select_base(&self.base()).unwrap();
        let source = workspace.base.as_ref().unwrap().source.clone();
        let changes = Arc::new(PathSet::new(source.changed_paths()));
        let depth = Depth { changes, is_changed_only, keep: Keep::Changed };
        let head = Renders::new(&workspace, None, depth.clone(), &Silent);
        let trees = Trees { head: &head, base: Some(&head.at_commit(source)), depth };
        let recorded = &Former::default();
        let search = Search {
            workspace: &workspace,
            extent: Extent::Selection,
            recorded,
            releases: super::discover::Releases::All,
        };
        test(discover::sides(search, &trees).unwrap(), &trees)
    }

    pub fn with_analysis<T>(&self, test: impl FnOnce(&Analysis<'_>) -> T) -> T {
        let kubectl = Kubectl { program: "kubectl".into(), context: None, kubeconfig: None, timeout: Duration::ZERO };
        let compare = &CompareOptions {
            baseline: None,
            kubernetes_version: None,
            apply: ApplyRule::default(),
            prune_selector: None,
            prune_kinds: None,
            validate: false,
            live: LiveOptions { enabled: false, kubectl, namespace: None, last_applied_annotation: None },
            sealer: Sealer::new(b""),
        };
        let options = Options { base: &self.base(), changed_only: false, lint: true, compare, progress: &Silent };
        test(&super::analyse(&mut self.workspace(&[]), options).unwrap())
    }
}
