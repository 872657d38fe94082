//! Without a kustomization, Flux takes every YAML file below the folder, and each kustomization as a whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::artifact::Artifact;
use crate::render::{Cause, Folder, KUSTOMIZATION_FILES, RenderError, Result, Word};
use crate::source::paths;

pub struct Scan {
    folder: Folder,
    artifact: Arc<Artifact>,
    /// Those in the artifact.
    files: Vec<String>,
    kustomized: FxHashSet<String>,
    /// Those of Flux's default patterns that keep YAML files out of this scan.
    needed_defaults: BTreeSet<String>,
}

fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// The `.sourceignore` line for a file of patchlint's own.
fn own_line(path: &str) -> Option<&str> {
    match paths::file_name(path) {
        name @ (".patchlint.yaml" | ".patchlint.yml") => Some(name),
        _ => path.split('/').any(|name| name == ".patchlint").then_some(".patchlint/"),
    }
}

impl Scan {
    pub(super) fn new(folder: &Folder, artifact: &Arc<Artifact>) -> Result<Self> {
        let (source, mut needed_defaults) = (folder.source(), BTreeSet::new());
        let mut files = source.list(&folder.path, true)?;
        files.retain(|path| {
            let Some(pattern) = artifact.hider(&source.original(path)) else { return true };
            if artifact.has_defaults() && is_yaml(path) {
                needed_defaults.insert(pattern.line.clone());
            }
            false
        });
        let kustomizations = files.iter().filter(|path| KUSTOMIZATION_FILES.contains(&paths::file_name(path)));
        let kustomized = kustomizations.map(|path| paths::parent(path).to_owned()).collect();
        Ok(Self { folder: folder.clone(), artifact: artifact.clone(), files, kustomized, needed_defaults })
    }

    /// The entry through which Flux takes a file.
    fn entry_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let outermost = paths::ancestors(path).filter(|above| self.kustomized.contains(*above)).last();
        outermost.or(is_yaml(path).then_some(path))
    }

    /// patchlint's own files are left out, so that the rest can be compared.
    pub(super) fn resources(&self, entry: &Word) -> Vec<Word> {
        let others = self.files.iter().filter(|path| own_line(path).is_none());
        let mut resources: Vec<&str> = others.filter_map(|path| self.entry_of(path)).collect();
        resources.dedup();
        resources.into_iter().map(|path| Word::new(paths::relative(path, &self.folder.path), entry.origin)).collect()
    }

    /// Says that patchlint's own files stop Flux, if any does.
    pub(super) fn obstacle(&self, entry: &Word) -> Option<RenderError> {
        if !self.artifact.is_certain {
            return None;
        }
        let source = self.folder.source();
        let has_content = |path: &str| {
            source
                .read(path)
                .is_ok_and(|file| file.documents().is_ok_and(|all| all.iter().any(|it| !it.root.is_blank())))
        };
        let mut lines = BTreeSet::new();
        for path in &self.files {
            if let Some(line) = own_line(path).filter(|line| !lines.contains(line))
                && self.entry_of(path) == Some(path)
                && has_content(path)
            {
                lines.insert(line);
            }
        }
        if lines.is_empty() {
            return None;
        }
        let (folder, lines) = (source.display(&self.folder.path), Vec::from_iter(lines));
        Some(Cause::Scanned { folder, files: lines.join(" and "), remedy: self.remedy(&lines) }.at(entry.origin))
    }

    /// If Flux would read the files of a baseline in this folder of the repository, what prevents that.
    pub fn remedy_for(&self, baseline: &str) -> Option<String> {
        let file = paths::child(baseline, "object.yaml");
        let is_assembled = self.folder.source().original(&self.folder.path) != self.folder.path;
        let is_read = !is_assembled
            && paths::is_within(&file, &self.folder.path)
            && self.entry_of(&file) == Some(&file)
            && self.artifact.hider(&file).is_none();
        is_read.then(|| self.remedy(&[own_line(&file).unwrap_or(&format!("/{baseline}/"))]))
    }

    fn remedy(&self, lines: &[&str]) -> String {
        let quoted = |lines: Vec<&str>| lines.iter().map(|line| format!("`{line}`")).collect::<Vec<_>>().join(" and ");
        let mut remedy = format!("add {} to .sourceignore at the repository's root", quoted(lines.to_vec()));
        if !self.needed_defaults.is_empty() {
            let defaults = quoted(self.needed_defaults.iter().map(String::as_str).collect());
            remedy += &format!(", with {defaults}, since any pattern there ends Flux's default ones");
        }
        remedy
    }
}
