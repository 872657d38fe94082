//! The other side of a pull request.

mod gaps;
mod history;

use std::sync::Arc;

use crate::analysis::select::{AnalysisError, Workspace};
use crate::source::{File, Git, GitError, Source};

pub struct BaseOptions {
    pub reference: Option<String>,
    pub merge_base: MergeBase,
    /// Why there is no base, where one was to be expected.
    pub absence: Option<String>,
}

/// Whether to compare with the commit at which HEAD left the reference, as a pull request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeBase {
    /// Where there is none, as in a shallow clone, the reference itself serves.
    IfAny,
    Required,
    Never,
}

pub struct BaseCommit {
    pub id: String,
    pub source: Arc<Source>,
}

/// Why the base commit cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum BaseCommitError {
    #[error("cannot compare with {reference}: {folder} is no git checkout")]
    NoCheckout { reference: String, folder: String },
    #[error("{0:?} is not a commit of this shallow clone; fetch it, or check out with `fetch-depth: 0`")]
    NotFetched(String),
    #[error("{0} and HEAD have no common ancestor; pass --merge-base=false to compare with {0} itself")]
    Unrelated(String),
    #[error(
        "this shallow clone has no common ancestor of {0} and HEAD; \
         run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
    )]
    HistoryCut(String),
    #[error(
        "cannot read the base commit: the submodule {path} has manifests, and lacks its earlier commit; \
         run `git -C {path} fetch origin {commit}`, or check out with `fetch-depth: 0`. \
         If nothing is deployed from it, add it to `exclude`"
    )]
    Submodule { path: String, commit: String },
    #[error("cannot read the base commit: {0}")]
    Git(#[from] GitError),
}

impl Workspace {
    /// Opens the base commit, if there is one, and heeds its configuration.
    pub fn select_base(&mut self, options: &BaseOptions) -> Result<(), AnalysisError> {
        self.notes.extend(options.absence.clone());
        self.notes.extend(self.config_place.passed_over(&self.source));
        let Some(reference) = &options.reference else {
            self.require_paths()?;
            self.notes.extend(self.unknown_tracking());
            return Ok(());
        };
        let git = Git::new(self.source.root());
        if !git.is_work_tree() {
            let folder = self.source.root().display().to_string();
            return Err(BaseCommitError::NoCheckout { reference: reference.clone(), folder }.into());
        }
        let (id, note) = history::base_commit(&git, reference, options.merge_base)?;
        self.notes.extend(note);
        let source = Arc::new(Source::at_commit(&self.source, &id).map_err(BaseCommitError::Git)?);
        self.renderer.hosts().limit_private_hosts_to(&source);
        self.add_deleted_matches(&source)?;
        self.require_submodules(&source)?;
        self.heed_earlier_config(&source)?;
        self.base = Some(BaseCommit { id, source });
        Ok(self.require_paths()?)
    }

    /// Whether the base commit has `path`, and the work tree does not.
    pub fn is_deleted(&self, path: &str) -> bool {
        self.base.as_ref().is_some_and(|base| base.source.exists(path) && !self.source.exists(path))
    }

    /// Whether `file` is the base commit's version of one that has since been edited or deleted.
    pub fn is_only_in_base(&self, file: &File) -> bool {
        let is_in = |source: &Source| source.read(&file.path).is_ok_and(|own| own.id == file.id);
        self.base.as_ref().is_some_and(|base| !is_in(&self.source) && is_in(&base.source))
    }
}
