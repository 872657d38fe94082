//! The revisions at which a build reads other git repositories, and files behind URLs.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::text::without_credentials;
use crate::yaml::Origin;

/// Names such as `v1.16` and `release-1.2.3` are often branches.
static PINNED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(refs/tags/.+|[0-9a-f]{40}|v?\d+\.\d+\.\d+)$").expect("a constant"));
static HAS_VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d\.\d").expect("a constant"));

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

    /// The part of its path that reads as a version or a commit, or else the whole path.
    pub(super) fn of_file(url: &str, at: Origin) -> Option<Self> {
        let url = Url::parse(url).ok()?;
        let version = url.path_segments()?.find(|part| PINNED.is_match(part) || HAS_VERSION.is_match(part));
        Some(Self::new(&url.origin().ascii_serialization(), version.unwrap_or(url.path()), at))
    }

    /// Whether it may move, and did not just take the place of an `earlier` one of its series, as `1.3` does of `1.2`.
    pub fn may_be_new_branch(&self, earlier: &Self) -> bool {
        let series = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
        let is_bump = HAS_VERSION.is_match(&self.name) && series(&self.name) == series(&earlier.name);
        self.name != earlier.name && !PINNED.is_match(&self.name) && !is_bump
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_be_a_branch_unless_it_is_a_full_version_or_the_next_of_a_series() {
        let named = |name| Revision::new("https://example.com/a", name, Origin::default());
        for (old, new, expected) in [
            ("v1.16.3", "v1.16", true),
            ("v1.2.3", "release-1.2.3", true),
            ("v1.2.3", "", true),
            ("next-1", "next-2", true),
            ("main", "main", false),
            ("main", "v1.2.3", false),
            ("1.9", "1.10", false),
            ("chart-v1.2", "chart-v1.3", false),
        ] {
            assert_eq!(named(new).may_be_new_branch(&named(old)), expected, "{old} to {new}");
        }
    }

    #[test]
    fn a_file_has_its_revision_in_its_path() {
        for (path, expected) in [
            ("/a/b/v1.2.3/all.yaml", "v1.2.3"),
            ("/web-1.2.yaml", "web-1.2.yaml"),
            ("/a/b/main/all.yaml?token=1.2", "/a/b/main/all.yaml"),
        ] {
            let found = Revision::of_file(&format!("https://me:word@example.com{path}"), Origin::default()).unwrap();
            assert_eq!((&*found.repository, &*found.name), ("https://example.com", expected));
        }
    }
}
