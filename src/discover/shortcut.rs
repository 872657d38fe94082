//! Saves the usual pull request a second search.

use super::Discovered;
use crate::gitops;
use crate::render::{Inputs, KUSTOMIZATION_FILES, PathSet, Recipe, Renderer};
use crate::source::{documents_mentioning, paths};

/// Whether the earlier commit `base` is sure to have the `targets` of the work tree. That is so if no target is
/// deployed, and the change edits what kustomizations read, but not which files they read.
pub fn has_same_targets(base: &Renderer, work: &Renderer, targets: &[Discovered], changes: &PathSet) -> bool {
    let mut inputs = Inputs::default();
    for Discovered { target, is_edited, .. } in targets {
        match &target.recipe {
            Recipe::Customized(_) => return false,
            Recipe::Kustomization(_) if *is_edited => work.add_inputs(&target.recipe, &mut inputs),
            _ if *is_edited => return false,
            _ => {}
        }
    }
    let words = [&gitops::GROUPS[..], &["fluxcd.io/", "builtin"]].concat();
    for path in changes.iter() {
        let is_ordinary = |side: &Renderer| {
            side.source().resolve(path).is_ok_and(|found| !found.is_folder && found.links.is_empty())
                && documents_mentioning(side.source(), path, &words).is_empty()
        };
        if !is_ordinary(base) || !is_ordinary(work) {
            return false;
        }
        let keeps_targets = if KUSTOMIZATION_FILES.contains(&paths::file_name(path)) {
            base.graph().links(paths::parent(path)).same_inputs(&work.graph().links(paths::parent(path)))
        } else {
            inputs.files.contains(path) || !paths::has_manifest_extension(path)
        };
        if !keeps_targets {
            return false;
        }
    }
    true
}
