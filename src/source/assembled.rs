//! A tree put together from files of another, as a Flux `ArtifactGenerator` does.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Probe, Source, paths};

pub(super) struct Assembled {
    pub from: Arc<Source>,
    /// From each path here to its path there.
    files: BTreeMap<String, String>,
}

impl Assembled {
    pub fn new(from: Arc<Source>, files: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { from, files: files.into_iter().collect() }
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = (&String, &String)> {
        let prefix = paths::child(folder, "");
        self.files.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }

    pub fn probe(&self, path: &str) -> Probe {
        match self.files.contains_key(path) {
            true => Probe::File,
            false if self.below(path).next().is_some() => Probe::Folder,
            false => Probe::Missing,
        }
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        self.below(folder).map(|(path, _)| path.clone()).collect()
    }

    /// A folder, or a file that is missing, is placed by its nearest neighbours.
    pub fn original(&self, path: &str) -> String {
        let by_neighbours = || {
            paths::ancestors(path).find_map(|folder| {
                let (inner, outer) = self.below(folder).min_by_key(|(inner, _)| inner.matches('/').count())?;
                let levels = paths::relative(inner, folder).split('/').count();
                paths::join(paths::ancestors(outer).nth(levels)?, &paths::relative(path, folder))
            })
        };
        self.files.get(path).cloned().or_else(by_neighbours).unwrap_or_else(|| path.to_owned())
    }
}
