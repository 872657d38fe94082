//! The services that host pull requests: what each says of a run, and the one comment kept there.

mod actions;
mod base;
mod client;
mod comment;
mod gitlab;
pub mod job;
mod marker;
mod reviews;
mod runner;
mod suggestions;
mod writer;

use std::path::Path;

pub use actions::Actions;
pub use base::{BaseError, EventBase, fetch_reference};
pub use client::{ApiError, Client};
pub use comment::{Comment, CommentError};
pub use runner::{log_safe, say, warn};
pub use suggestions::suggest;

use crate::report::markdown::Links;
use crate::source::Git;
use client::Api;
use comment::Thread;

/// All that differs between GitHub, Gitea and GitLab. A merge request counts as a pull request.
pub trait Forge {
    /// The pull request that started this run.
    fn pull_request(&self) -> Option<PullRequest>;

    fn run(&self) -> Run;

    /// The commit to compare with. It is fetched if the checkout lacks it.
    fn base_commit(&self, git: &Git) -> Result<EventBase, BaseError>;

    /// What comes before `/COMMIT/PATH` in a file's address.
    fn files_url(&self) -> Option<String>;

    fn api(&self) -> Result<Api, ContextError>;

    /// Where the comments of a pull request are, and what they may hold.
    fn thread(&self, number: u64) -> Thread;
}

#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    #[error("{0} is not set")]
    Unset(&'static str),
    #[error("cannot read the event in {path}: {cause}")]
    Event { path: String, cause: String },
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    /// The branch's newest commit when the run began.
    pub head: Option<String>,
}

/// The workflow run or pipeline, and this job in it.
pub struct Run {
    /// Later runs have higher numbers.
    pub id: Option<u64>,
    /// Differs when the job is run again. Gitea's runner long gave none.
    pub attempt: Option<u64>,
    /// The names by which the same job is known in every run.
    pub job: Vec<String>,
    /// What tells it from the other jobs of its matrix. That may change with each push.
    pub matrix: String,
    /// What tells this step from the others of its job.
    pub step: String,
    /// The commit that the forge asked for.
    pub commit: Option<String>,
    /// The address of its log.
    pub page: Option<String>,
    pub has_summary: bool,
}

/// The forge that the environment names. Outside any, this is GitHub with nothing to say.
pub fn from_environment() -> Result<Box<dyn Forge>, ContextError> {
    if gitlab::is_running() && !runner::is_running() {
        return Ok(Box::new(gitlab::GitLab));
    }
    Ok(Box::new(Actions::from_environment()?))
}

/// Whether this is a job of some forge, where the checkout may be completed by fetching.
pub fn is_job() -> bool {
    runner::is_running() || gitlab::is_running()
}

/// Permalinks into `commit`, and into `base` for what the pull request deletes.
pub fn links(forge: &dyn Forge, commit: &str, base: Option<&str>) -> Option<Links> {
    if !is_commit(commit) {
        return None;
    }
    let base = base.filter(|base| is_commit(base)).map(str::to_owned);
    Some(Links { files_url: forge.files_url()?, commit: commit.to_owned(), base })
}

/// Permalinks into the commit that is checked out, since line numbers may differ in any other.
pub fn links_to_checkout(forge: &dyn Forge, repository_root: &Path, base: Option<&str>) -> Option<Links> {
    forge.files_url()?;
    let git = Some(Git::new(repository_root)).filter(Git::is_work_tree);
    links(forge, &git.and_then(|git| git.commit("HEAD").ok()).or_else(|| forge.run().commit)?, base)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn number(name: &str) -> Option<u64> {
    variable(name)?.parse().ok()
}

fn required(name: &'static str) -> Result<String, ContextError> {
    variable(name).ok_or(ContextError::Unset(name))
}

/// Whether `text` names a commit in full. A push gives zeros for the commit before a new branch.
fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|it| it.is_ascii_hexdigit()) && text.bytes().any(|it| it != b'0')
}
