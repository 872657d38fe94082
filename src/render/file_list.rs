//! The kustomizations and the other YAML files below some folders.

use globset::GlobSet;
use rustc_hash::FxHashSet;

use super::{KUSTOMIZATION_FILES, Renderer};
use crate::source::{SourceError, paths};

pub fn is_excluded(path: &str, excludes: &GlobSet) -> bool {
    path.contains(".patchlint") && path.split('/').any(|name| name == ".patchlint")
        || !excludes.is_empty() && paths::ancestors(path).any(|above| excludes.is_match(above))
}

/// The files of a search, sorted by what they may be.
#[derive(Default)]
pub struct FileList {
    pub kustomizations: Vec<String>,
    /// YAML and JSON files outside Helm charts.
    pub files: Vec<String>,
}

impl FileList {
    pub fn take(renderer: &Renderer, folders: &[String], excludes: &GlobSet) -> Result<Self, SourceError> {
        let source = renderer.source();
        let mut listed = Vec::new();
        for folder in folders.iter().filter(|folder| source.is_folder(folder)) {
            listed.extend(source.list(folder, true)?);
        }
        listed.retain(|path| {
            (paths::has_manifest_extension(path) || path.ends_with("Kustomization")) && !is_excluded(path, excludes)
        });
        let charts: FxHashSet<String> = listed
            .iter()
            .filter(|path| paths::file_name(path) == "Chart.yaml")
            .map(|path| paths::parent(path).to_owned())
            .collect();
        let is_template = |path: &str| {
            paths::ancestors(path).any(|above| {
                matches!(paths::file_name(above), "templates" | "crds" | "ci" | "tests")
                    && charts.contains(paths::parent(above))
            })
        };
        let mut files_found = Self::default();
        for path in listed.into_iter().filter(|path| charts.is_empty() || !is_template(path)) {
            if KUSTOMIZATION_FILES.contains(&paths::file_name(&path)) {
                files_found.kustomizations.push(paths::parent(&path).to_owned());
            } else if paths::has_manifest_extension(&path) {
                files_found.files.push(path);
            }
        }
        for list in [&mut files_found.kustomizations, &mut files_found.files] {
            list.sort();
            list.dedup();
        }
        Ok(files_found)
    }
}
