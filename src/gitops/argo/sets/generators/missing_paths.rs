//! A git generator's path that names one folder or file, where the repository has none.

use super::globs::Dialect;
use crate::gitops::argo::sets::expander::Expander;
use crate::render::{MissingPath, Word, nearest};
use crate::source::{Source, paths};
use crate::text::markup;

impl Expander<'_> {
    /// For a pattern that matches nothing. One with a wildcard may be waiting for its first folder, and a filled-in
    /// template may be meant to match for some parameters only.
    pub(super) fn note_missing(&mut self, source: &Source, pattern: &Word, dialect: Dialect) {
        let is_told = self.expansion.missing_paths.iter().any(|known| known.path.origin == pattern.origin);
        if is_told || pattern.contains(['*', '?', '[', '\\']) || markup(pattern).is_some() || !self.is_written(pattern)
        {
            return;
        }
        let tidy = paths::join("", pattern.trim_start_matches('/')).unwrap_or_default();
        if source.may_lack_files(&tidy) {
            return;
        }
        let files = source.list("", true).unwrap_or_default();
        let mut candidates: Vec<&str> = files.iter().map(String::as_str).collect();
        if dialect == Dialect::Directories {
            candidates = candidates.into_iter().flat_map(|file| paths::ancestors(file).skip(1)).collect();
            candidates.retain(|folder| !folder.is_empty());
            candidates.sort_unstable();
            candidates.dedup();
        }
        // A hidden folder is there, and one setting of the controller has it matched.
        if candidates.contains(&&**pattern) {
            return;
        }
        // To suggest what the generator lists already would make two Applications of one name.
        candidates.retain(|candidate| !self.is_written(candidate));
        let moved = || candidates.iter().copied().find(|other| paths::file_name(other) == paths::file_name(&tidy));
        let nearest = nearest(&tidy, candidates.iter().copied()).or_else(moved).map(str::to_owned);
        let is_folder = dialect == Dialect::Directories;
        self.expansion.missing_paths.push(MissingPath { path: pattern.clone(), is_folder, nearest });
    }

    /// Whether a generator of the set has this very path.
    fn is_written(&self, path: &str) -> bool {
        let mut found = false;
        if let Some(generators) = self.set.at(&["spec", "generators"]) {
            generators.walk(&mut |node| {
                let lists = ["directories", "files"].into_iter().filter_map(|field| node.get(field));
                found |= lists.flat_map(|list| list.items()).any(|entry| entry.text_at(&["path"]) == path);
            });
        }
        found
    }
}
