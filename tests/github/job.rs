//! A repository on the stand-in, and the jobs that its events start.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::stand_in::{API_PREFIX, REPOSITORY, StandIn};

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: api:1
";

pub fn deployment(name: &str) -> String {
    DEPLOYMENT.replacen("name: api", &format!("name: {name}"), 1)
}

pub struct Repository {
    pub github: StandIn,
    folder: TempDir,
    runs: Cell<u64>,
}

/// A fresh runner with a checkout.
pub struct Job {
    /// The whole environment, so that nothing can reach a real GitHub.
    pub variables: BTreeMap<String, String>,
    pub workspace: PathBuf,
    pub temporary: PathBuf,
}

fn plain_environment(home: &Path) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::from([
        ("PATH".to_owned(), std::env::var("PATH").unwrap()),
        ("HOME".to_owned(), home.display().to_string()),
        ("GIT_CONFIG_NOSYSTEM".to_owned(), "1".to_owned()),
    ]);
    for role in ["AUTHOR", "COMMITTER"] {
        variables.insert(format!("GIT_{role}_NAME"), "test".into());
        variables.insert(format!("GIT_{role}_EMAIL"), "test@example.com".into());
    }
    variables
}

pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    let output = command.env_clear().envs(plain_environment(folder)).current_dir(folder).args(arguments).output();
    let output = output.unwrap();
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Repository {
    /// `main` has a base and an overlay with one patch. The branch `topic` is checked out.
    pub fn new() -> Self {
        let repository = Self { github: StandIn::start(), folder: TempDir::new().unwrap(), runs: Cell::new(0) };
        fs::create_dir(repository.origin()).unwrap();
        repository.git(&["init", "--quiet", "--initial-branch=main"]);
        repository.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
        repository.write("base/kustomization.yaml", "resources: [api.yaml]\n");
        repository.write("base/api.yaml", DEPLOYMENT);
        repository.set_patches(&[("scale-up.yaml", 5)]);
        repository.git(&["switch", "--quiet", "--create", "topic"]);
        repository
    }

    /// As [`Self::new`], and `topic` adds a patch that overwrites the first.
    pub fn with_conflict() -> Self {
        let repository = Self::new();
        repository.set_patches(&[("scale-up.yaml", 5), ("save-cost.yaml", 2)]);
        repository
    }

    fn origin(&self) -> PathBuf {
        self.folder.path().join("origin")
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.origin(), arguments)
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.origin().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=edit"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits the overlay `prod` with these patches, each of which sets the replicas on its line 6.
    pub fn set_patches(&self, patches: &[(&str, u32)]) -> String {
        let mut kustomization = "resources: [../base]\npatches:\n".to_owned();
        for (file, replicas) in patches {
            let heading: String = DEPLOYMENT.split_inclusive('\n').take(5).collect();
            self.write(&format!("prod/{file}"), &format!("{heading}  replicas: {replicas}\n"));
            kustomization += &format!("  - path: {}\n", json!(file));
        }
        self.write("prod/kustomization.yaml", &kustomization);
        self.commit()
    }

    /// Commits a file to `main`, as someone else's work.
    pub fn advance_main(&self, path: &str, content: &str) -> String {
        self.git(&["switch", "--quiet", "main"]);
        self.write(path, content);
        let commit = self.commit();
        self.git(&["switch", "--quiet", "topic"]);
        commit
    }

    /// The job for pull request 7, on a test merge of `topic` into `main`.
    pub fn pull_request_job(&self) -> Job {
        let head = self.git(&["rev-parse", "topic"]);
        self.git(&["switch", "--quiet", "--detach", "main"]);
        self.git(&["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
        let merge = self.git(&["rev-parse", "HEAD"]);
        self.git(&["update-ref", "refs/pull/7/merge", &merge]);
        self.git(&["switch", "--quiet", "topic"]);
        let pull_request = json!({
            "number": 7,
            "head": {"sha": head, "ref": "topic", "repo": {"id": 2}},
            // GitHub's `base.sha` can lag behind the branch.
            "base": {"sha": self.git(&["merge-base", "main", "topic"])},
            "merge_commit_sha": merge,
        });
        self.github.state().pull_request = pull_request.clone();
        let changed = |name: &str| {
            let diff = self.git(&["diff", "main...topic", "--", name]);
            json!({"filename": name, "patch": &diff[diff.find("\n@@").map_or(0, |at| at + 1)..]})
        };
        self.github.state().changed_files =
            self.git(&["diff", "--name-only", "main...topic"]).lines().map(changed).collect();
        self.job("pull_request", &json!({"pull_request": pull_request}), "refs/pull/7/merge")
    }

    /// A job with `reference` checked out as actions/checkout does it: that one commit, detached.
    pub fn job(&self, event_name: &str, event: &Value, reference: &str) -> Job {
        self.runs.set(self.runs.get() + 1);
        let home = self.folder.path().join(format!("run-{}", self.runs.get()));
        let (workspace, temporary) = (home.join("workspace"), home.join("temp"));
        fs::create_dir_all(&workspace).unwrap();
        fs::create_dir_all(&temporary).unwrap();
        fs::write(home.join("event.json"), event.to_string()).unwrap();
        let commit = self.git(&["rev-parse", reference]);
        git(&workspace, &["init", "--quiet"]);
        git(&workspace, &["remote", "add", "origin", &format!("file://{}", self.origin().display())]);
        git(&workspace, &["fetch", "--quiet", "--no-tags", "--depth=1", "origin", &commit]);
        git(&workspace, &["checkout", "--quiet", "--detach", &commit]);

        let mut job = Job { variables: plain_environment(&home), workspace, temporary };
        for (name, value) in [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_API_URL", &format!("{}{API_PREFIX}", self.github.url)),
            ("GITHUB_SERVER_URL", &self.github.url),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_EVENT_NAME", event_name),
            ("GITHUB_EVENT_PATH", home.join("event.json").to_str().unwrap()),
            ("GITHUB_REF", reference),
            ("GITHUB_SHA", &commit),
            ("GITHUB_RUN_ID", &self.runs.get().to_string()),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("RUNNER_TEMP", home.join("temp").to_str().unwrap()),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
        ] {
            job.set(name, value);
        }
        job
    }
}

impl Job {
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.workspace, arguments)
    }
}
