//! The files of a chart in git that source-controller leaves out of its artifact.

use crate::gitops::Artifact;
use crate::render::{HiddenFile, SourceFilter, Word};
use crate::source::Source;
use crate::yaml::Node;

impl SourceFilter for Artifact {
    fn hidden_among(&self, _: &Source, files: Vec<String>) -> Vec<HiddenFile> {
        let mut hidden = Vec::new();
        for path in files {
            if let Some(pattern) = self.hider(&path) {
                hidden.push(HiddenFile { path, pattern: Word::new(&pattern.line, pattern.origin) });
            }
        }
        hidden
    }
}

/// For another repository, whose `.sourceignore` files are known only once it is fetched.
pub(super) struct ForeignFilter {
    /// The source's `spec.ignore`.
    pub ignore: Option<Node>,
}

impl SourceFilter for ForeignFilter {
    fn hidden_among(&self, source: &Source, files: Vec<String>) -> Vec<HiddenFile> {
        Artifact::new(source, self.ignore.as_ref(), true).hidden_among(source, files)
    }

    fn outside_patterns(&self) -> Option<Node> {
        self.ignore.clone()
    }
}
