//! `patchlint publish`: posts a saved report from a job that has the token but never sees the pull request's files.

use std::fs::File;
use std::path::PathBuf;

use serde_json::Value;

use super::output::CommentArgs;
use crate::forge::{self, Actions, ApiError, CommentError, ContextError, Forge, PullRequest};
use crate::report::json;
use crate::source::{self, SourceError};

#[derive(Debug, clap::Args)]
pub struct PublishArgs {
    /// A report written by `check --json-file` or `check --format json`
    report: PathBuf,
    #[command(flatten)]
    commenting: CommentArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    #[error(transparent)]
    Unreadable(#[from] SourceError),
    #[error("cannot publish {path}: {cause}")]
    Malformed { path: String, cause: json::ReadError },
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error("publish runs in GitHub Actions, on a workflow_run or pull_request event")]
    WrongEvent,
    #[error("the report names pull request {0}, which is not the one that its run was for")]
    OtherPullRequest(u64),
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("cannot comment on the pull request: {0}")]
    Comment(#[from] CommentError),
}

pub fn run(args: &PublishArgs) -> Result<(), PublishError> {
    let path = args.report.display().to_string();
    let file = File::open(&args.report)
        .map_err(|cause| SourceError::Unreadable { path: path.clone(), cause: cause.to_string() })?;
    let (report, claim) = json::read(&source::read_limited(file, &path, 0)?)
        .map_err(|cause| PublishError::Malformed { path: path.clone(), cause })?;
    let (actions, commenting) = (Actions::from_environment()?, &args.commenting);
    let (client, pull_request, commit) = match (actions.triggering_commit(), claim) {
        // After a fork's run, what the report claims of its pull request and commit may be forged.
        (Some(head), Some(json::PullRequest { number, commit })) => {
            let client = commenting.client(&actions)?;
            let actual: Value = client.get(&client.route(&actions.thread(number).pull_request))?;
            if !actions.was_triggered_by(&actual) {
                return Err(PublishError::OtherPullRequest(number));
            }
            let commit = if actual["merge_commit_sha"] == commit { commit } else { head.to_owned() };
            (client, PullRequest { number, head: Some(head.to_owned()) }, Some(commit))
        }
        (Some(_), None) => {
            forge::say("No comment: the report is not for a pull request.");
            return Ok(());
        }
        (None, claim) => {
            let pull_request = actions.pull_request().ok_or(PublishError::WrongEvent)?;
            (commenting.client(&actions)?, pull_request, claim.map(|claim| claim.commit))
        }
    };
    let links = commit.and_then(|commit| forge::links(&actions, &commit, report.base_commit.as_deref()));
    let outcome = commenting.comment(&client, &actions, &report, Some(&path)).post(&pull_request, links.as_ref())?;
    forge::say(&outcome.to_string());
    Ok(())
}
