//! One run of a chart: what it was given, and what cannot be known from its output.

use std::sync::Arc;

use crate::helm::{Chart, Wanted};
use crate::render::fields::Word;
use crate::yaml::{FileId, Node, Origin};

pub struct Inflation {
    pub chart: Arc<Chart>,
    pub version_at: Origin,
    /// The version or range that a registry was asked for.
    pub wanted: Option<Wanted>,
    /// It is a folder of this repository, and not published.
    pub is_local: bool,
    /// What helm printed.
    pub output: FileId,
    pub defaults: Node,
    /// Those that the release gives it, merged. Those that a local chart gives its dependencies are among them.
    pub values: Node,
    /// What a `helmCharts` entry gives it. No rule judges these, but they may be secret.
    pub unmerged_values: Vec<Node>,
    /// Of a local chart, each name with its version as it is written.
    pub dependencies: Vec<(String, Word)>,
    /// The files of the chart that have printed something.
    pub templates: Vec<String>,
    /// Why an edit to the values may take effect although the output stays the same.
    pub doubt: Option<String>,
    pub ciphertexts: Vec<Node>,
    /// The chart was edited but keeps this version, so `chart` is the one from before.
    pub stale_version: Option<Origin>,
    /// What Helm knows the release by, if Helm itself installs it.
    pub installation: Vec<Word>,
}

impl std::fmt::Debug for Inflation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.chart.name)
    }
}

impl Inflation {
    /// With no values.
    pub fn new(chart: Arc<Chart>, version_at: Origin, output: FileId) -> Self {
        let (defaults, values) = (Node::null(version_at), Node::null(version_at));
        let (dependencies, doubt, ciphertexts, stale_version, installation) = Default::default();
        Self {
            chart,
            version_at,
            wanted: None,
            is_local: false,
            output,
            defaults,
            values,
            unmerged_values: Vec::new(),
            dependencies,
            templates: Vec::new(),
            doubt,
            ciphertexts,
            stale_version,
            installation,
        }
    }

    /// All that it was given besides its own files.
    pub fn given(&self) -> impl Iterator<Item = &Node> {
        self.unmerged_values.iter().chain([&self.values])
    }

    /// Whether the charts differ at most in their values.
    pub fn has_same_templates(&self, other: &Self) -> bool {
        let is_other = |(path, _): &&(String, String)| path != "values.yaml";
        self.chart.digest == other.chart.digest
            || self.chart.texts().iter().filter(is_other).eq(other.chart.texts().iter().filter(is_other))
    }

    /// The line that gives it another name, chart or home than `before`. Flux then uninstalls it and installs it anew.
    pub fn reinstalled_at(&self, before: &Self) -> Option<Origin> {
        let mut pairs = self.installation.iter().zip(&before.installation);
        pairs.find(|(now, old)| now.text != old.text).map(|(now, _)| now.origin)
    }

    /// The first dependency that `other` has in another version.
    pub fn bumped_dependency(&self, other: &Self) -> Option<&(String, Word)> {
        let is_bumped = |(name, version): &&(String, Word)| {
            other.dependencies.iter().any(|(own, _)| own == name)
                && !other.dependencies.iter().any(|(own, old)| own == name && old.text == version.text)
        };
        self.dependencies.iter().find(is_bumped)
    }
}
