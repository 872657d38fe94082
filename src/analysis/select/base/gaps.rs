//! What a checkout keeps from the comparison, which must not pass in silence.

use super::BaseCommitError;
use crate::analysis::Workspace;
use crate::render::{KUSTOMIZATION_FILES, is_manifest};
use crate::source::{Source, paths};
use crate::text::note;

impl Workspace {
    /// The notes on what `base` cannot show, or an error if manifests of this run depend on it.
    pub(super) fn account_for_gaps(&self, base: &Source) -> Result<Vec<String>, BaseCommitError> {
        let Some(gaps) = base.gaps() else { return Ok(Vec::new()) };
        for (path, commit) in &gaps.shallow_submodules {
            if self.has_manifests_in(path) {
                return Err(BaseCommitError::Submodule { path: path.clone(), commit: commit.clone() });
            }
        }
        let shallow = gaps.shallow_submodules.iter().map(|(path, _)| path);
        let large = gaps.large_files.iter().filter(|path| paths::has_manifest_extension(path));
        let notes = [
            note("Changed, but not compared, as they are outside the sparse checkout", &gaps.outside_sparse_checkout),
            note("Changed, but not compared, as submodules that are not checked out", &gaps.absent_submodules),
            note("Changed, but not compared, as submodules that lack their earlier commit", shallow),
            note("Changed, but their earlier content is in Git LFS, and is not downloaded", large),
        ];
        Ok(notes.into_iter().flatten().collect())
    }

    fn has_manifests_in(&self, folder: &str) -> bool {
        let excludes = self.excludes();
        for path in self.source.list(folder, true).unwrap_or_default() {
            if paths::ancestors(&path).any(|above| excludes.is_match(above)) {
                continue;
            }
            if KUSTOMIZATION_FILES.contains(&paths::file_name(&path)) {
                return true;
            }
            if paths::has_manifest_extension(&path)
                && let Ok(file) = self.source.read(&path)
                && file.documents().is_ok_and(|all| all.iter().any(|document| is_manifest(&document.root)))
            {
                return true;
            }
        }
        false
    }

    /// A note, if a search meets files that `.gitignore` matches and git cannot say whether they are tracked.
    pub(super) fn unknown_tracking(&self) -> Option<String> {
        // The listings are kept for the search, which also reports their errors.
        for folder in self.request(&self.source).ok()?.folders {
            self.source.list(&folder, true).ok()?;
        }
        let cause = self.source.tracking_error()?;
        Some(format!("Files that .gitignore matches were passed over even if they are tracked: {cause}"))
    }
}
