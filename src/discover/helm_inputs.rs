//! The files that Helm may read for a release that is no target.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::helm::{FileReads, chart_folders};
use crate::source::{Source, paths};

#[derive(Default)]
pub struct HelmInputs {
    /// The folders with a `Chart.yaml`.
    pub charts: FxHashSet<String>,
    /// Those that deploying objects name.
    pub value_files: FxHashSet<String>,
}

impl HelmInputs {
    /// Those of `changed` that Helm may read. A chart's folder may be a whole project, so not all of its files count.
    pub fn among<'a>(&self, changed: impl Iterator<Item = &'a str>, source: &Source) -> Vec<String> {
        let mut reads: FxHashMap<&str, FileReads> = FxHashMap::default();
        let mut found = Vec::new();
        for path in changed {
            let mut charts = paths::ancestors(path).skip(1).filter(|folder| self.charts.contains(*folder));
            let is_read = charts.any(|chart| {
                let read = || FileReads::of_folders(source, &chart_folders(source, chart), []);
                reads.entry(chart).or_insert_with(read).includes(&paths::relative(path, chart))
            });
            if is_read || self.value_files.contains(path) {
                found.push(path.to_owned());
            }
        }
        found
    }
}
