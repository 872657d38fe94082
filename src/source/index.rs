//! The paths that git tracks.

use std::path::Path;
use std::process::Command;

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
        Self::listed_by(&git, git.command())
    }

    /// In a hook of `git commit FILE` or `git commit --all`, that is a temporary index, which git names.
    pub fn of_next_commit(root: &Path) -> Result<Self, GitError> {
        let git = Git::new(root);
        let mut command = git.command();
        if let Some(file) = std::env::var_os("GIT_INDEX_FILE").and_then(|file| Path::new(&file).canonicalize().ok()) {
            // The hook may be another repository's.
            let own_folder = Path::new(&git.text(&["rev-parse", "--absolute-git-dir"])?).canonicalize().ok();
            if file.parent() == own_folder.as_deref() {
                command.env("GIT_INDEX_FILE", file);
            }
        }
        Self::listed_by(&git, command)
    }

    fn listed_by(git: &Git, mut command: Command) -> Result<Self, GitError> {
        let listed = git.finish("ls-files", command.args(["ls-files", "-z", "--recurse-submodules"]), b"")?;
        let mut tracked: Vec<String> =
            String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect();
        tracked.sort_unstable();
        Ok(Self(tracked))
    }

    pub fn with(&self, more: impl Iterator<Item = String>) -> Self {
        let mut paths = Vec::from_iter(self.0.iter().cloned().chain(more));
        paths.sort_unstable();
        Self(paths)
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
