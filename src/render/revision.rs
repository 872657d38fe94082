//! The revisions at which a build reads other git repositories.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::without_credentials;
use crate::yaml::Origin;

#[derive(Clone, Debug)]
pub struct Revision {
    /// Its address, without a login.
    pub repository: String,
    /// A branch, tag or commit.
    pub name: String,
    pub at: Origin,
}

impl Revision {
    pub(super) fn new(repository: &str, name: &str, at: Origin) -> Self {
        let name = if name.is_empty() { "HEAD" } else { name };
        Self { repository: without_credentials(repository), name: name.to_owned(), at }
    }
}

/// Whether it reads as a version or a commit. Any other may be a branch.
pub fn is_fixed_revision(name: &str) -> bool {
    static FIXED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(refs/tags/.+|[0-9a-f]{40}|v\d+\.\d+|.*\d+\.\d+\.\d+.*)$").expect("a constant"));
    FIXED.is_match(name)
}
