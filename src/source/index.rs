//! The paths that git tracks.

use std::path::Path;

use super::{Git, GitError, paths};

/// Sorted. A submodule has its files here if it is in use, and otherwise its folder.
#[derive(Default)]
pub(super) struct Index(Vec<String>);

impl Index {
    /// Empty for a folder that is no work tree.
    pub fn read(root: &Path) -> Result<Self, GitError> {
        let git = Git::new(root);
        if !git.is_work_tree() {
            return Ok(Self::default());
        }
        let listed = git.run(&["ls-files", "-z", "--recurse-submodules"])?;
        let mut tracked: Vec<String> =
            String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect();
        tracked.sort_unstable();
        Ok(Self(tracked))
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.binary_search_by(|tracked| tracked.as_str().cmp(path)).is_ok()
    }

    /// Whether `path` is tracked, or lies in a submodule that is tracked as a whole.
    pub fn covers(&self, path: &str) -> bool {
        paths::ancestors(path).any(|above| self.has(above))
    }

    pub fn has_files_in(&self, folder: &str) -> bool {
        let prefix = paths::child(folder, "");
        let first = self.0.partition_point(|tracked| *tracked < prefix);
        self.0.get(first).is_some_and(|tracked| tracked.starts_with(&prefix))
    }
}
