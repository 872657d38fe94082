//! Why a command could not do its job. Each of these is exit status 2.

use std::io;
use std::path::Path;

use super::config::ConfigError;
use super::deliver::OutputError;
use super::publish::PublishError;
use crate::baseline::{BaselineError, KubectlError, WriteError};
use crate::github::BaseError;
use crate::source::{Files, GitError, SourceError};
use crate::yaml::Origin;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error("{0}")]
    Usage(String),
    #[error("nothing to check: no kustomization or manifest was found in {0}")]
    NothingToCheck(String),
    /// A problem in a file, with its `path:line`.
    #[error("{}{problem}", .place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default())]
    Input { place: Option<String>, problem: String },
    #[error("cannot use {place}: {cause}")]
    Io { place: String, cause: io::Error },
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Base(#[from] BaseError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Delivery(#[from] OutputError),
    #[error(transparent)]
    Publish(#[from] PublishError),
    #[error(transparent)]
    Baseline(#[from] BaselineError),
    #[error(transparent)]
    Record(#[from] WriteError),
    #[error(transparent)]
    Kubectl(#[from] KubectlError),
}

impl CliError {
    pub fn located(files: &Files, at: Origin, problem: &dyn std::fmt::Display) -> Self {
        Self::Input { place: files.describe(at), problem: problem.to_string() }
    }

    pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { place: path.display().to_string(), cause }
    }
}
