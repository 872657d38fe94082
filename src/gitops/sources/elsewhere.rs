//! The sources that are another repository: one whose checkout was given, or one that is fetched.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{SourceResolver, is_usual_branch};
use crate::gitops::addresses::{Address, normalised, remote_urls};
use crate::gitops::{SourceDoubt, Sources, Tree};
use crate::render::{Renderer, Repository};
use crate::source::{Files, Source, paths};
use crate::text::{markup, without_credentials};
use crate::yaml::Node;

/// A version or a commit. A branch may be the very one that the pull request is for.
static FIXED_REVISION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(refs/tags/.+|[0-9a-f]{40}|v\d+\.\d+|.*\d+\.\d+\.\d+.*)$").expect("a constant"));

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

    fn has_address(&self, url: &str) -> bool {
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

fn is_fixed(revision: &str) -> bool {
    FIXED_REVISION.is_match(revision)
}

/// `None` if it is not in the cache and may not be fetched, or the fetch fails.
fn fetch(renderer: &Renderer, url: &str, revision: &str) -> Option<Tree> {
    if markup(url).is_some() || markup(revision).is_some() {
        return None;
    }
    renderer.fetch_repository(url, revision)?.ok().map(Tree::whole)
}

impl SourceResolver<'_> {
    pub(super) fn has_checkouts(&self) -> bool {
        !self.checkouts.is_empty()
    }

    pub(super) fn is_checked_out(&self, url: &str) -> bool {
        self.checkout_at(url).is_some()
    }

    pub(super) fn checkout_at(&self, url: &str) -> Option<&Checkout> {
        let checkout = self.checkouts.iter().find(|checkout| checkout.has_address(url))?;
        if matches!(self.addresses.of(url), Address::Own(_)) { None } else { Some(checkout) }
    }

    /// The files of an Application's source, unless those are the ones that are being checked.
    pub(super) fn other_tree(&self, url: &str, path: &str, revision: &str) -> Option<Tree> {
        let fetched = || fetch(self.renderer, url, revision);
        match (self.checkout_at(url), self.addresses.of(url)) {
            (Some(checkout), _) if is_usual_branch(revision) => Some(checkout.tree(revision)),
            (Some(checkout), _) => fetched().or_else(|| Some(checkout.tree(revision))),
            (None, Address::Own(_) | Address::OnAnotherHost) if is_fixed(revision) => {
                let tree = fetched()?;
                self.guesses().pinned_folders.extend(paths::join("", path));
                Some(tree)
            }
            (None, Address::Own(_) | Address::OnAnotherHost) => None,
            // It may be this repository under an address that nobody has declared, and then a fetch would hide each edit.
            (None, Address::Unknown | Address::Fork | Address::Other) if self.exists(path) && !is_fixed(revision) => {
                None
            }
            (None, Address::Unknown | Address::Fork | Address::Other) => fetched(),
        }
    }

    /// Whether a deploying object of another repository has this one for a source.
    pub fn is_named_by(&self, object: &Node) -> bool {
        let source = object.at(&["spec", "sourceRef"]).and_then(|reference| self.written_source(object, reference));
        let mut is_named = false;
        source.as_ref().unwrap_or(object).walk(&mut |node| {
            for url in ["repoURL", "url"].into_iter().filter_map(|field| node.get(field)) {
                is_named |= matches!(self.addresses.of(url.text()), Address::Own(_) | Address::OnAnotherHost);
            }
        });
        is_named
    }
}
