//! The files that Helm may read for a release that is no target.

use rustc_hash::FxHashSet;

use crate::helm::is_documentation;
use crate::source::paths;

#[derive(Default)]
pub struct HelmInputs {
    /// The folders with a `Chart.yaml`.
    pub charts: FxHashSet<String>,
    /// Those that deploying objects name.
    pub value_files: FxHashSet<String>,
}

impl HelmInputs {
    /// A chart's folder may be a whole project, so only the parts that Helm gives a meaning count.
    pub fn contains(&self, path: &str) -> bool {
        let is_part = |part: &str| {
            matches!(paths::file_name(part), "Chart.yaml" | "Chart.lock" | "templates" | "crds" | "charts" | "files")
                || paths::file_name(part).starts_with("values")
        };
        let is_in_chart = paths::ancestors(path).any(|part| is_part(part) && self.charts.contains(paths::parent(part)));
        self.value_files.contains(path) || is_in_chart && !is_documentation(path)
    }
}
