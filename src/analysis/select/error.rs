//! Why the pipeline could not do its job.

use std::io;
use std::path::Path;

use crate::analysis::select::base::BaseCommitError;
use crate::analysis::select::config::ConfigError;
use crate::baseline::{BaselineError, KubectlError, WriteError};
use crate::schema::SchemaError;
use crate::source::{Files, GitError, SourceError};
use crate::yaml::Origin;

#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    #[error("{0}")]
    Usage(String),
    #[error("say which {name} is meant: {choices}")]
    WhichCluster { name: String, choices: String },
    #[error("no cluster is named {name}; {choices}")]
    NoSuchCluster { name: String, choices: String },
    #[error(
        "nothing in {paths} says what the cluster {name} gets; run --only-cluster from the repository's root with \
         no PATH, or name that cluster's own folder"
    )]
    ClusterNotInPaths { name: String, paths: String },
    #[error("nothing to check: no kustomization or manifest was found in {0}")]
    NothingToCheck(String),
    #[error("--changed-only needs a base commit: pass --base-ref")]
    NoBase,
    #[error("nothing to compare with: run `patchlint record`, or pass --baseline, --base-ref or --cluster")]
    NoBaseline,
    #[error(
        "--schemas {0} holds no CustomResourceDefinition, and no JSON Schema with a name like \
         GROUP/KIND_VERSION.json or KIND-GROUP-VERSION.json"
    )]
    NoSchemas(String),
    /// A line for each target.
    #[error("{}", .0.join("\n"))]
    NotRendered(Vec<String>),
    /// A problem in a file, after its `path:line`.
    #[error("{0}")]
    Input(String),
    #[error("cannot use {place}: {cause}")]
    Io { place: String, cause: io::Error },
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Base(#[from] BaseCommitError),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Baseline(#[from] BaselineError),
    #[error(transparent)]
    Record(#[from] WriteError),
    #[error(transparent)]
    Kubectl(#[from] KubectlError),
}

impl AnalysisError {
    pub fn located(files: &Files, at: Origin, problem: &dyn std::fmt::Display) -> Self {
        Self::Input(files.with_place(at, problem))
    }

    pub fn unusable(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { place: path.display().to_string(), cause }
    }
}
