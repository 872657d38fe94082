//! `patchlint publish`: posts a saved report from a job that has the token but never sees the pull request's files.

use std::fs::File;
use std::path::PathBuf;

use super::output::CommentArgs;
use crate::github::{self, ApiError, CommentError, Context, ContextError};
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
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("cannot comment on the pull request: {0}")]
    Comment(#[from] CommentError),
}

pub fn run(args: &PublishArgs) -> Result<(), PublishError> {
    let path = args.report.display().to_string();
    let file = File::open(&args.report)
        .map_err(|cause| SourceError::Unreadable { path: path.clone(), cause: cause.to_string() })?;
    let (report, claim) =
        json::read(&source::read_limited(file, &path, 0)?).map_err(|cause| PublishError::Malformed { path, cause })?;
    let (context, commenting) = (Context::from_environment()?, &args.commenting);
    let outcome = match (context.triggering_commit(), claim) {
        (Some(head), Some(claim)) => {
            let client = commenting.client()?;
            commenting.comment(&client, &context, &report).post_untrusted(claim.number, &claim.commit, head)?
        }
        (Some(_), None) => {
            github::say("No comment: the report is not for a pull request.");
            return Ok(());
        }
        (None, claim) => {
            let pull_request = context.pull_request().ok_or(PublishError::WrongEvent)?;
            let links = claim.and_then(|claim| Context::links_to(&claim.commit));
            commenting.comment(&commenting.client()?, &context, &report).post(&pull_request, links.as_ref())?
        }
    };
    github::say(&outcome.to_string());
    Ok(())
}
