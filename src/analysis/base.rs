//! The other side of a pull request.

mod gaps;
mod history;

use std::sync::Arc;

use super::{AnalysisError, Workspace};
use crate::source::{Git, GitError, Source};

pub struct BaseOptions {
    pub reference: Option<String>,
    /// Compare with the commit at which HEAD left `reference`.
    pub merge_base: bool,
    /// Whether the user named it. One that was worked out needs no second look at the history.
    pub is_named: bool,
    /// Why there is no base, where one was to be expected.
    pub absence: Option<String>,
}

pub(super) struct BaseCommit {
    pub id: String,
    pub source: Arc<Source>,
}

impl BaseCommit {
    /// As the other side for a work tree that is `edited`.
    pub fn beside(&self, edited: &Source) -> Self {
        let changed = self.source.changed_paths().chain(edited.changed_paths()).map(str::to_owned).collect();
        Self { id: self.id.clone(), source: Arc::new(Source::differing(&self.source, changed)) }
    }
}

/// Why the base commit cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum BaseCommitError {
    #[error("cannot compare with {reference}: {folder} is no git checkout")]
    NoCheckout { reference: String, folder: String },
    #[error("{0:?} is not a commit of this shallow clone; fetch it, or check out with `fetch-depth: 0`")]
    NotFetched(String),
    #[error("{0} and HEAD have no common ancestor; leave out --merge-base to compare with {0} itself")]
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
    /// Also returns what the report must say about the base and the configuration.
    pub(super) fn open_base(
        &mut self,
        options: &BaseOptions,
    ) -> Result<(Option<BaseCommit>, Vec<String>), AnalysisError> {
        let mut notes = Vec::from_iter(options.absence.clone());
        notes.extend(self.config_place.passed_over(&self.source));
        let Some(reference) = &options.reference else {
            notes.extend(self.unknown_tracking());
            return Ok((None, notes));
        };
        let git = Git::new(self.source.root());
        if !git.is_work_tree() {
            let folder = self.source.root().display().to_string();
            return Err(BaseCommitError::NoCheckout { reference: reference.clone(), folder }.into());
        }
        let mut id = history::named_commit(&git, reference)?;
        if options.merge_base {
            id = history::merge_base(&git, reference, &id)?;
        } else if options.is_named {
            notes.extend(history::divergence(&git, reference, &id)?);
        }
        let source = Arc::new(Source::at_commit(&self.source, &id).map_err(BaseCommitError::Git)?);
        self.renderer.hosts().limit_private_hosts_to(&source);
        notes.extend(self.account_for_gaps(&source)?);
        notes.extend(self.heed_earlier_config(&source)?);
        Ok((Some(BaseCommit { id, source }), notes))
    }
}
