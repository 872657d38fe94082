//! Fails a build that needs a file which is not in Flux's artifact.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::artifact::Artifact;
use crate::render::{Cause, Folder, KUSTOMIZATION_FILES, LastStep, Resources, Result, Scope, Word, first_document};
use crate::source::paths;
use crate::yaml::Origin;

pub(super) struct ListedFiles {
    pub artifact: Arc<Artifact>,
    pub folder: Folder,
    /// The kustomizations that the build starts from, each relative to `folder`.
    pub entries: Vec<Word>,
}

impl LastStep for ListedFiles {
    fn run(&self, _: &mut Resources, _: &Arc<Scope>) -> Result<()> {
        let source = self.folder.source();
        let resolved = |entry: &Word| {
            let found = source.resolve(&source.join(&self.folder.path, entry).ok()?).ok()?;
            found.is_folder.then_some((found.path, entry.origin))
        };
        let mut pending: Vec<(String, Origin)> = self.entries.iter().rev().filter_map(resolved).collect();
        let mut seen = FxHashSet::default();
        while let Some((folder, entry)) = pending.pop() {
            let own = KUSTOMIZATION_FILES.iter().map(|name| paths::child(&folder, name)).find(|it| source.exists(it));
            let Some(own) = own else { continue };
            if !seen.insert(folder.clone()) {
                continue;
            }
            self.require(&own, || entry)?;
            let links = self.folder.repository.graph.links(&folder);
            for path in links.manifests.iter().chain(&links.others) {
                self.require(path, || self.entry_for(path, &own).unwrap_or(entry))?;
            }
            pending.extend(links.includes.iter().rev().cloned());
        }
        Ok(())
    }
}

impl ListedFiles {
    fn require(&self, path: &str, entry: impl FnOnce() -> Origin) -> Result<()> {
        let source = self.folder.source();
        let Some(pattern) = self.artifact.hider(&source.original(path)) else { return Ok(()) };
        let error = Cause::Ignored { path: source.display(path), pattern: pattern.line.clone() }.at(entry());
        Err(if pattern.origin.is_known() { error.see(pattern.origin, "this leaves it out") } else { error })
    }

    /// Where a kustomization names a file.
    fn entry_for(&self, path: &str, kustomization: &str) -> Option<Origin> {
        let (file, mut found) = (self.folder.source().read(kustomization).ok()?, None);
        first_document(&file).ok()?.document?.root.walk(&mut |node| {
            // A generator's entry may be `key=path`.
            let written = node.text().rsplit('=').next().unwrap_or_default();
            if paths::join(paths::parent(kustomization), written).is_some_and(|named| named == path) {
                found.get_or_insert(node.origin);
            }
        });
        found
    }
}
