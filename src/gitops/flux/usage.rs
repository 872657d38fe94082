//! Tells by its users' paths whether a Flux source is this repository, where no URL can.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::within_artifact;
use crate::gitops::DeployerKind;
use crate::source::{OnceMap, Source, documents_mentioning, paths};
use crate::text::markup;
use crate::yaml::Node;

/// A source's kind and name.
type SourceName = (String, String);

/// The paths that the repository's Kustomizations name in each source, as they are written.
pub struct Usage {
    /// Each with the file that names it.
    paths: FxHashMap<SourceName, BTreeSet<(String, String)>>,
    /// Whether most of a source's paths exist below a folder.
    fits: OnceMap<(SourceName, String), bool>,
}

fn name_of(reference: &Node) -> SourceName {
    (reference.text_at(&["kind"]).to_owned(), reference.text_at(&["name"]).to_owned())
}

impl Usage {
    pub fn in_files(source: &Source, files: &[String]) -> Self {
        let mut by_source: FxHashMap<SourceName, BTreeSet<(String, String)>> = FxHashMap::default();
        for file in files {
            for object in documents_mentioning(source, file, &["kustomize.toolkit.fluxcd.io/"]) {
                let (Some(reference), Some(path)) = (object.at(&["spec", "sourceRef"]), object.at(&["spec", "path"]))
                else {
                    continue;
                };
                if DeployerKind::of(&object) == Some(DeployerKind::FluxKustomization) && markup(path.text()).is_none() {
                    // Every repository has `./`, so that is no evidence.
                    let path = paths::join("", &within_artifact(path.text())).filter(|path| !path.is_empty());
                    by_source.entry(name_of(reference)).or_default().extend(path.map(|path| (path, file.clone())));
                }
            }
        }
        Self { paths: by_source, fits: OnceMap::default() }
    }

    /// The root, or else the highest folder above `file`, below which most of the source's paths exist.
    pub fn folder_of(&self, reference: &Node, file: &str, source: &Source) -> Option<String> {
        let name = name_of(reference);
        let used = self.paths.get(&name)?;
        let fits = |folder: &&str| {
            self.fits.get_or_init(&(name.clone(), (*folder).to_owned()), || {
                // What lies outside the folder is in no artifact that is made from it, and may be long out of date.
                let inside = used.iter().filter(|(_, user)| paths::is_within(user, folder));
                let used = BTreeSet::from_iter(inside.map(|(path, _)| path));
                2 * used.iter().filter(|path| source.is_folder(&paths::child(folder, path))).count() > used.len()
            })
        };
        // Only an artifact can be made from a folder.
        let is_git = reference.text_at(&["kind"]) == "GitRepository";
        let folders = Vec::from_iter(paths::ancestors(if is_git { "" } else { paths::parent(file) }));
        folders.into_iter().rev().find(fits).map(str::to_owned)
    }
}
