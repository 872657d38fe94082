//! What the `GITHUB_*` variables and the event's payload say about this run.

use std::path::Path;

use serde_json::Value;

use crate::report::markdown::Links;
use crate::source::Git;

#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    #[error("{0} is not set")]
    Unset(&'static str),
    #[error("cannot read the event in {path}: {cause}")]
    Event { path: String, cause: String },
}

pub struct Context {
    /// The payload; null if there is none.
    event: Value,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    /// The branch's newest commit when the run began.
    pub head: Option<String>,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn required(name: &'static str) -> Result<String, ContextError> {
    variable(name).ok_or(ContextError::Unset(name))
}

pub(super) fn server_url() -> String {
    variable("GITHUB_SERVER_URL").as_deref().unwrap_or("https://github.com").trim_end_matches('/').to_owned()
}

/// Whether `text` names a commit in full. A push gives zeros for the commit before a new branch.
pub(super) fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit()) && text.bytes().any(|it| it != b'0')
}

impl Context {
    pub fn from_environment() -> Result<Self, ContextError> {
        let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(Self { event: Value::Null }) };
        let failed = |cause: String| ContextError::Event { path: path.clone(), cause };
        let bytes = std::fs::read(&path).map_err(|cause| failed(cause.to_string()))?;
        Ok(Self { event: serde_json::from_slice(&bytes).map_err(|cause| failed(cause.to_string()))? })
    }

    /// The payload's value at a JSON pointer; null if there is none.
    pub(super) fn get(&self, pointer: &str) -> &Value {
        self.event.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub(super) fn commit_at(&self, pointer: &str) -> Option<&str> {
        self.get(pointer).as_str().filter(|text| is_commit(text))
    }

    /// The pull request that started this run.
    pub fn pull_request(&self) -> Option<PullRequest> {
        let from_ref = || variable("GITHUB_REF")?.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
        let number = self.get("/pull_request/number").as_u64().or_else(from_ref)?;
        Some(PullRequest { number, head: self.commit_at("/pull_request/head/sha").map(str::to_owned) })
    }

    /// The commit that the run which started this `workflow_run` job was for.
    pub fn triggering_commit(&self) -> Option<&str> {
        self.commit_at("/workflow_run/head_sha")
    }

    /// The run that made the report. Later runs have higher numbers.
    pub(super) fn run_id(&self) -> Option<u64> {
        self.get("/workflow_run/id").as_u64().or_else(|| variable("GITHUB_RUN_ID")?.parse().ok())
    }

    /// Permalinks into `commit`.
    pub fn links_to(commit: &str) -> Option<Links> {
        let repository_url = format!("{}/{}", server_url(), variable("GITHUB_REPOSITORY")?);
        is_commit(commit).then(|| Links { repository_url, commit: commit.to_owned() })
    }

    /// Permalinks into the commit that is checked out, since line numbers may differ in any other.
    pub fn links_to_checkout(repository_root: &Path) -> Option<Links> {
        variable("GITHUB_REPOSITORY")?;
        let git = Some(Git::new(repository_root)).filter(Git::is_work_tree);
        Self::links_to(&git.and_then(|git| git.commit("HEAD").ok()).or_else(|| variable("GITHUB_SHA"))?)
    }
}
