//! What a checkout keeps from the comparison, which must not pass in silence.

use super::BaseCommitError;
use crate::analysis::select::Workspace;
use crate::render::{KUSTOMIZATION_FILES, is_manifest};
use crate::source::{Source, paths};

impl Workspace {
    /// Fails if manifests of this run are in a submodule that `base` cannot show.
    pub(super) fn require_submodules(&self, base: &Source) -> Result<(), BaseCommitError> {
        let Some(gaps) = base.gaps() else { return Ok(()) };
        for (path, commit) in &gaps.shallow_submodules {
            if self.has_manifests_in(path) {
                return Err(BaseCommitError::Submodule { path: path.clone(), commit: commit.clone() });
            }
        }
        Ok(())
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
        for folder in self.searched(&self.source).ok()? {
            self.source.list(&folder, true).ok()?;
        }
        let cause = self.source.tracking_error()?;
        Some(format!("Files that .gitignore matches were passed over even if they are tracked: {cause}"))
    }
}
