//! Why a command could not do its job. Each of these is exit status 2.

use std::process::ExitStatus;

use super::output::OutputError;
use super::publish::PublishError;
use crate::analysis::AnalysisError;
use crate::forge::BaseError;
use crate::source::SourceError;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error("{program} failed ({status})")]
    ExternalDiff { program: String, status: ExitStatus },
    /// What went wrong in an earlier step of the Action.
    #[error("{0}")]
    Handed(String),
    #[error("this is a fault in patchlint; please report it with the lines above")]
    Panic,
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: std::io::Error },
    /// The report was delivered, and has the cause.
    #[error("the report is incomplete, since {0}")]
    Outage(String),
    /// Any of the others, after the secret values were removed from its words.
    #[error("{0}")]
    Scrubbed(String),
    #[error("cannot remove the secret values from the report: {0}")]
    Door(#[from] serde_json::Error),
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    #[error(transparent)]
    Fix(#[from] crate::fix::WriteError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Base(#[from] BaseError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Publish(#[from] PublishError),
}
