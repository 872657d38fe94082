//! Which files a recipe reads, and whether a change touches one.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::graph::Links;
use super::kustomization::FILE_NAMES;
use super::{Recipe, Renderer};
use crate::source::{OnceMap, Source, paths};

/// Everything that a target reads, by its paths in the repository.
#[derive(Default)]
pub struct Inputs {
    /// Those with a kustomization.
    pub folders: FxHashSet<String>,
    pub files: FxHashSet<String>,
    pub watched: FxHashSet<String>,
}

impl Inputs {
    /// With the links that it is reached through, and the file that those lead to.
    pub(super) fn add_file(&mut self, source: &Source, path: &str) {
        if let Ok(found) = source.resolve(path) {
            self.files.extend(found.links.into_iter().chain([found.path]));
        }
        self.files.insert(path.to_owned());
    }

    /// Whether the kustomization or the manifests of a plain recipe are among them.
    pub fn cover(&self, recipe: &Recipe) -> bool {
        match recipe {
            Recipe::Kustomization(folder) => self.folders.contains(folder),
            Recipe::Manifests { files, searched: true } => files.iter().all(|file| self.files.contains(file)),
            _ => false,
        }
    }

    /// As [`Self::cover`], but one of the manifests is enough.
    pub fn overlap(&self, recipe: &Recipe) -> bool {
        match recipe {
            Recipe::Manifests { files, searched: true } => files.iter().any(|file| self.files.contains(file)),
            _ => self.cover(recipe),
        }
    }

    pub fn contains(&self, file: &str) -> bool {
        self.files.contains(file)
            || FILE_NAMES.contains(&paths::file_name(file)) && self.folders.contains(paths::parent(file))
            || !self.watched.is_empty() && paths::ancestors(file).any(|above| self.watched.contains(above))
    }
}

/// A set of paths, such as those that differ between two commits.
#[derive(Default)]
pub struct PathSet {
    files: FxHashSet<String>,
    sorted: BTreeSet<String>,
    files_and_folders: FxHashSet<String>,
    kustomizations: FxHashSet<String>,
    /// Whether each folder reaches one of them, by the address of its graph.
    pub(super) affected: OnceMap<(usize, String), bool>,
}

impl PathSet {
    pub fn new<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut changes = Self::default();
        for path in paths {
            changes.files.insert(path.to_owned());
            changes.sorted.insert(path.to_owned());
            changes.files_and_folders.extend(paths::ancestors(path).map(str::to_owned));
            if FILE_NAMES.contains(&paths::file_name(path)) {
                changes.kustomizations.insert(paths::parent(path).to_owned());
            }
        }
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Also true for a file of a submodule that changed.
    pub fn contains(&self, path: &str) -> bool {
        match self.files.len() {
            0..=4 => self.files.iter().any(|changed| paths::is_within(path, changed)),
            _ => paths::ancestors(path).any(|above| self.files.contains(above)),
        }
    }

    /// Sorted.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.sorted.iter().map(String::as_str)
    }

    /// Those that are `path`, or lie below it.
    pub fn within<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> {
        let alike = self.sorted.range(path.to_owned()..).take_while(move |other| other.starts_with(path));
        alike.map(String::as_str).filter(move |other| paths::is_within(other, path))
    }

    /// Those that are among `inputs`. It takes as long as the inputs are, however many paths this set has.
    pub fn among(&self, inputs: &Inputs) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        for folder in inputs.folders.intersection(&self.kustomizations) {
            found.extend(FILE_NAMES.iter().filter_map(|name| self.get(&paths::child(folder, name))));
        }
        found.extend(inputs.files.iter().filter_map(|file| self.get(file)));
        for path in &inputs.watched {
            found.extend(self.within(path));
        }
        found
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.files.get(path).map(String::as_str)
    }

    pub fn any_within(&self, folder: &str) -> bool {
        self.files_and_folders.contains(folder)
    }

    pub fn any_directly_in(&self, folder: &str) -> bool {
        self.any_within(folder)
            && self.within(folder).any(|file| paths::parent(file) == folder && paths::has_manifest_extension(file))
    }

    pub fn touches_inputs(&self, inputs: &Inputs) -> bool {
        inputs.folders.iter().any(|folder| self.kustomizations.contains(folder))
            || inputs.files.iter().any(|file| self.contains(file))
            || inputs.watched.iter().any(|folder| self.any_within(folder))
    }

    pub(super) fn touch(&self, folder: &str, links: &Links) -> bool {
        self.kustomizations.contains(folder)
            || links.manifests.iter().chain(&links.others).any(|file| self.contains(file))
            || links.watched.iter().any(|folder| self.any_within(folder))
    }
}

impl Renderer {
    pub fn add_inputs(&self, recipe: &Recipe, inputs: &mut Inputs) {
        let mut add_files = |files: &[String]| files.iter().for_each(|path| inputs.add_file(self.source(), path));
        match recipe {
            Recipe::Kustomization(folder) => self.repository.graph.add_inputs(folder, inputs),
            Recipe::Manifests { files, .. } => add_files(files),
            Recipe::StandardInput(_) | Recipe::PatchesAlone(_) => {}
            Recipe::PatchSet { bases, patches } => {
                add_files(patches);
                bases.iter().for_each(|base| self.add_inputs(base, inputs));
            }
            Recipe::Customized(customized) => customized.add_inputs(inputs),
        }
    }

    /// For a caller that looks only at the `files` and `folders` of `inputs`.
    pub fn add_built_inputs(&self, recipe: &Recipe, inputs: &mut Inputs) {
        match recipe {
            Recipe::Customized(customized) => customized.add_built_inputs(inputs),
            _ => self.add_inputs(recipe, inputs),
        }
    }

    pub fn is_affected(&self, recipe: &Recipe, changes: &PathSet) -> bool {
        match recipe {
            Recipe::StandardInput(_) => true,
            _ if changes.is_empty() => false,
            Recipe::Kustomization(folder) => self.repository.graph.is_affected(folder, changes),
            Recipe::PatchSet { bases, .. } if bases.iter().any(|base| self.is_affected(base, changes)) => true,
            // A file may be one that only the other commit has.
            Recipe::Manifests { files, searched: true }
                if files.first().is_some_and(|file| changes.any_directly_in(paths::parent(file))) =>
            {
                true
            }
            _ => {
                let mut inputs = Inputs::default();
                self.add_inputs(recipe, &mut inputs);
                let is_for_other_releases = || {
                    let Recipe::Customized(recipe) = recipe else { return false };
                    let Some(release) = recipe.release() else { return false };
                    let files = Vec::from_iter(changes.among(&inputs));
                    !recipe.value_files.iter().any(|own| changes.contains(own)) && release.leaves_aside(&files)
                };
                changes.touches_inputs(&inputs) && !is_for_other_releases()
            }
        }
    }
}
