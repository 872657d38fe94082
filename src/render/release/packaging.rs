//! What Flux does to a chart before Helm gets it: it leaves out ignored files, and adds a suffix to the version.

use std::sync::Arc;

use super::{ChartSource, Release};
use crate::helm::{self, Chart};
use crate::render::error::{Cause, Result};
use crate::render::fields::Word;
use crate::render::folder::{Folder, Repository};
use crate::source::{Source, paths};
use crate::yaml::Node;

/// The build metadata that a chart's version gets. The real one is not known, so a stand-in of its length is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionSuffix {
    /// Of the artifact that holds the chart.
    Digest,
    Commit,
    /// Of the HelmChart object.
    Generation,
    CommitAndGeneration,
}

impl VersionSuffix {
    /// Only another chart gets another stand-in, so that the suffix causes no change of its own.
    fn stand_in(self, chart: &Chart) -> String {
        match self {
            Self::Digest => format!("digest{:.6}", chart.digest),
            Self::Commit => "commit000000".to_owned(),
            Self::Generation => "1".to_owned(),
            Self::CommitAndGeneration => "commit000000.1".to_owned(),
        }
    }

    pub(super) fn version_of(self, chart: &Chart) -> String {
        with_build_metadata(&chart.version, &self.stand_in(chart))
    }
}

/// Flux prints the version anew, so `v1.2+old` becomes `1.2.0+new`.
fn with_build_metadata(version: &str, metadata: &str) -> String {
    let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
    let (numbers, prerelease) = version.split_at(version.find('-').unwrap_or(version.len()));
    let zeros = ".0".repeat(2usize.saturating_sub(numbers.matches('.').count()));
    format!("{numbers}{zeros}{prerelease}+{metadata}")
}

/// Which files of a chart's git repository never reach its controller.
pub trait SourceFilter: Send + Sync {
    fn hidden_among(&self, source: &Source, files: Vec<String>) -> Vec<HiddenFile>;

    /// The patterns that are written outside the chart's repository.
    fn outside_patterns(&self) -> Option<Node> {
        None
    }
}

pub struct HiddenFile {
    pub path: String,
    /// The one that leaves it out. Flux's own have no origin.
    pub pattern: Word,
}

impl Release {
    /// Among the files of the chart in `folder`, of its dependencies, and those that take the place of its values.
    fn hidden_files(&self, folder: &Folder) -> Vec<HiddenFile> {
        let Some(filter) = &self.source_filter else { return Vec::new() };
        let (source, mut files) = (folder.source(), Vec::new());
        for path in helm::chart_folders(source, &folder.path).into_iter().chain(self.default_files(source)) {
            if source.is_file(&path) {
                files.push(path);
            } else {
                files.extend(source.list(&path, true).unwrap_or_default());
            }
        }
        filter.hidden_among(source, files)
    }

    fn default_files(&self, source: &Source) -> impl Iterator<Item = String> {
        self.defaults.iter().filter_map(|file| source.join("", &file.path).ok())
    }

    /// Equal for two releases whose filters take the same from what helm could read. Each part has its pattern's origin.
    pub fn filtered_inputs(&self) -> Vec<Node> {
        match &self.chart {
            ChartSource::Local(folder) => {
                let hidden = self.hidden_files(folder).into_iter().filter(|file| self.may_read_any(&[&file.path]));
                hidden.map(|file| Node::string(file.path, file.pattern.origin.or(self.version_at))).collect()
            }
            ChartSource::Git(_) => self.source_filter.iter().filter_map(|filter| filter.outside_patterns()).collect(),
            ChartSource::Registry(_) | ChartSource::Unknown { .. } => Vec::new(),
        }
    }

    /// The chart's folder as its controller gets it. It fails if that lacks a file without which there is no package.
    pub(super) fn filtered(&self, folder: Folder) -> Result<Folder> {
        let hidden = self.hidden_files(&folder);
        if hidden.is_empty() {
            return Ok(folder);
        }
        let source = &folder.repository.source;
        let mut needed = helm::chart_folders(source, &folder.path);
        for path in needed.iter_mut().filter(|path| source.is_folder(path)) {
            *path = paths::child(path, "Chart.yaml");
        }
        let required = self.defaults.iter().filter(|file| !file.is_optional);
        needed.extend(required.filter_map(|file| source.join("", &file.path).ok()));
        if let Some(HiddenFile { path, pattern }) = hidden.iter().find(|file| needed.contains(&file.path)) {
            let error = Cause::Ignored { path: source.display(path), pattern: pattern.to_string() }.at(self.version_at);
            return Err(if pattern.origin.is_known() {
                error.see(pattern.origin, "this leaves it out")
            } else {
                error
            });
        }
        let without = Source::edited(source, hidden.into_iter().map(|file| (file.path, None)).collect());
        Ok(Folder { repository: Repository::new(Arc::new(without), folder.repository.remote.clone()), ..folder })
    }

    /// Whether its controller gets all that it needs to package a chart of this repository.
    pub fn can_be_packaged(&self) -> bool {
        self.own_folder().is_some_and(|folder| self.filtered(folder.clone()).is_ok())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_version_is_printed_anew_with_its_suffix() {
        for (version, expected) in [
            ("1.2.3", "1.2.3+7"),
            ("v1.2.3-rc.1", "1.2.3-rc.1+7"),
            ("1.2+build.4", "1.2.0+7"),
            ("1-beta.2", "1.0.0-beta.2+7"),
        ] {
            assert_eq!(super::with_build_metadata(version, "7"), expected);
        }
    }
}
