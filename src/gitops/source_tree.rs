//! The files that a deploying object's source stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ListedCluster, flux};
use crate::render::{Repository, Word};
use crate::source::paths;
use crate::yaml::{Node, Text};

/// Finds the files that an object's source stands for. `None` means that they are in another repository.
pub trait Sources {
    fn flux_source(&self, object: &Node, reference: &Node, path: &str) -> Option<Tree>;
    /// The Flux source that `reference` names, before any patch.
    fn written_source(&self, object: &Node, reference: &Node) -> Option<Node>;
    /// The Flux that is installed nearest to an object.
    fn flux_controller(&self, object: &Node) -> flux::Controller;
    fn argo_source(&self, object: &Node, url: &str, path: &str, revision: &str) -> Option<Tree>;
    fn own_repository(&self) -> Arc<Repository>;
    fn listed_clusters(&self) -> &[ListedCluster];
    /// The URL of each chart repository that Argo CD has a name for.
    fn argo_repositories(&self) -> &BTreeMap<String, String>;
}

#[derive(Clone)]
pub struct Tree {
    pub repository: Arc<Repository>,
    /// Where the source's root is in that, as for an artifact that is made from `kubernetes/`.
    pub folder: String,
    /// The source's name and URL, if it is only presumed to be this repository.
    pub presumed: Option<String>,
    /// What an artifact is made from.
    pub watched: Vec<String>,
    pub doubt: Option<SourceDoubt>,
    /// The revision that a Flux source follows, if that is not the usual branch.
    pub pinned_to: Option<Text>,
    /// For Flux: which of the files reach it, and the version that reads them.
    pub artifact: Arc<flux::Artifact>,
    pub controller: flux::Controller,
}

impl Tree {
    pub(super) fn whole(repository: Arc<Repository>) -> Self {
        let (folder, presumed, watched, doubt, pinned_to, artifact, controller) = Default::default();
        Self { repository, folder, presumed, watched, doubt, pinned_to, artifact, controller }
    }

    /// A path of the source, from the repository's root.
    pub(super) fn path(&self, path: &Word) -> Word {
        if self.folder.is_empty() {
            return path.clone();
        }
        Word::new(paths::child(&self.folder, path.trim_start_matches('/')), path.origin)
    }
}

/// Why a source that is taken for this tree may be another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceDoubt {
    /// It is `flux-system`, and no URL says that this is the repository.
    Assumed,
    OtherBranch,
}
