//! The sources that are another repository: one whose checkout was given, or one that is fetched.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::addresses::{normalised, remote_urls};
use super::sources::is_usual_branch;
use super::{SourceDoubt, Tree};
use crate::render::{Renderer, Repository};
use crate::source::{Files, Source};
use crate::text::{markup, without_credentials};
use crate::yaml::Node;

/// A version or a commit. A branch may be the very one that the pull request is for.
static FIXED_REVISION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(refs/tags/.+|[0-9a-f]{40}|.*\d+\.\d+\.\d+.*)$").expect("a constant"));

/// Another repository, as it is on disk.
pub struct Checkout {
    pub repository: Arc<Repository>,
    addresses: Vec<String>,
    /// Its Flux source objects, each with its file.
    pub(super) flux_sources: Vec<(String, Node)>,
}

impl Checkout {
    /// `None` if it has no remote, so that no source could name it.
    pub fn open(root: std::path::PathBuf, files: &Arc<Files>) -> Option<Self> {
        let urls = remote_urls(&root);
        let url = without_credentials(urls.first()?);
        let source = Source::on_disk(root, &format!("{url}//"), files.clone());
        let repository = Repository::new(Arc::new(source), Some((url, String::new())));
        Some(Self { repository, addresses: urls.iter().map(|url| normalised(url)).collect(), flux_sources: Vec::new() })
    }

    pub fn with_flux_sources(self, flux_sources: Vec<(String, Node)>) -> Self {
        Self { flux_sources, ..self }
    }

    pub(super) fn has_address(&self, url: &str) -> bool {
        self.addresses.contains(&normalised(url))
    }

    pub(super) fn tree(&self, revision: &str) -> Tree {
        let mut tree = Tree::whole(self.repository.clone());
        if !is_usual_branch(revision) {
            (tree.doubt, tree.pinned_to) = (Some(SourceDoubt::OtherBranch), Some(revision.into()));
        }
        tree
    }
}

pub(super) fn is_fixed(revision: &str) -> bool {
    FIXED_REVISION.is_match(revision)
}

/// `None` if it is not in the cache and may not be fetched, or the fetch fails.
pub(super) fn fetched(renderer: &Renderer, url: &str, revision: &str) -> Option<Tree> {
    if markup(url).is_some() || markup(revision).is_some() {
        return None;
    }
    renderer.fetch_repository(url, revision)?.ok().map(Tree::whole)
}
