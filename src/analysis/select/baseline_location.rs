//! Where the baseline is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::select::workspace::Given;
use crate::analysis::select::{AnalysisError, Workspace};
use crate::baseline::{Baseline, DEFAULT_PATH, RecordedCopy, State};
use crate::source::{Source, SourceError, paths};

pub struct BaselineLocation {
    source: Arc<Source>,
    path: String,
    is_in_repository: bool,
    /// Recorded targets are named from this folder, so that a project can move with its `.patchlint`.
    anchor: String,
}

impl BaselineLocation {
    /// `given`, or else the nearest default one. Only a flag can name a place outside the repository.
    pub fn find(workspace: &mut Workspace, given: Option<&Path>) -> Result<Self, AnalysisError> {
        let source = workspace.source.clone();
        let path = match given.map(|given| (given, source.locate(given))) {
            Some((_, Ok(path))) => path,
            Some((given, Err(_))) => return Self::outside(workspace, given),
            None => {
                let start = match workspace.given.first() {
                    Some(Given::Path { path, .. }) => path,
                    _ => &workspace.here,
                };
                let mut candidates = paths::ancestors(start).map(|folder| paths::child(folder, DEFAULT_PATH));
                candidates
                    .find(|path| source.exists(path))
                    .unwrap_or_else(|| paths::child(&workspace.config.folder, DEFAULT_PATH))
            }
        };
        workspace.baseline_path = Some(path.clone());
        let anchor = path.strip_suffix(DEFAULT_PATH).filter(|above| above.ends_with('/')).unwrap_or_default();
        Ok(Self { anchor: anchor.trim_end_matches('/').to_owned(), source, path, is_in_repository: true })
    }

    fn outside(workspace: &Workspace, given: &Path) -> Result<Self, AnalysisError> {
        let name = given.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| AnalysisError::Usage(format!("{} cannot be a baseline", given.display())))?;
        let parent = given.parent().unwrap_or(given);
        let root = parent.canonicalize().map_err(AnalysisError::unusable(parent))?;
        let source = Source::on_disk(root, &format!("{}/", parent.display()), workspace.source.files().clone());
        Ok(Self { source: Arc::new(source), path: name.to_owned(), is_in_repository: false, anchor: String::new() })
    }

    pub fn display(&self) -> String {
        self.source.display(&self.path)
    }

    pub fn in_repository(&self) -> Option<&str> {
        if self.is_in_repository { Some(&self.path) } else { None }
    }

    pub fn exists(&self) -> bool {
        self.source.exists(&self.path)
    }

    pub fn load(&self, annotation: &str) -> Result<Baseline, AnalysisError> {
        self.load_from(&self.source, annotation)
    }

    fn load_from(&self, source: &Source, annotation: &str) -> Result<Baseline, AnalysisError> {
        Ok(match Baseline::load(source, &self.path, annotation)? {
            Baseline::Recorded { copies, edited } => {
                Baseline::Recorded { copies: copies.into_iter().map(|copy| self.resolve(copy)).collect(), edited }
            }
            pool => pool,
        })
    }

    /// As `commit` has it, so that recording anew cannot hide a change. What a cluster holds now is the exception,
    /// since a workflow makes that afresh. The flag says whether it came from the commit.
    pub fn load_at(&self, commit: &Source, annotation: &str) -> Result<Option<(Baseline, bool)>, AnalysisError> {
        let is_committed = self.is_in_repository && commit.exists(&self.path);
        let committed = if is_committed { Some(self.load_from(commit, annotation)?) } else { None };
        let is_live = |baseline: &Baseline| baseline.objects().any(|(_, stored)| stored.state == State::Live);
        // A folder that git does not know seems to be in the commit, without its files.
        match committed.filter(|baseline| baseline.objects().next().is_some()) {
            Some(pool @ Baseline::Pool(_)) if is_live(&pool) && self.exists() => {
                Ok(Some((self.load(annotation)?, false)))
            }
            Some(baseline) => Ok(Some((baseline, true))),
            None if self.exists() => {
                let baseline = self.load(annotation)?;
                let stands = !self.is_in_repository || matches!(baseline, Baseline::Pool(_)) || is_live(&baseline);
                Ok(if stands { Some((baseline, false)) } else { None })
            }
            None => Ok(None),
        }
    }

    /// A link could send the files anywhere, so none is followed.
    pub fn folder_to_write(&self) -> Result<PathBuf, AnalysisError> {
        let is_link = |above: &&str| !above.is_empty() && self.source.root().join(above).is_symlink();
        if let Some(link) = paths::ancestors(&self.path).find(is_link) {
            let link = self.source.display(link);
            return Err(AnalysisError::Usage(format!("cannot record through the symbolic link {link}")));
        }
        match self.source.resolve(&self.path) {
            _ if self.path.is_empty() => Err(AnalysisError::Usage("the baseline needs a folder of its own".to_owned())),
            Ok(_) | Err(SourceError::Missing(_)) => Ok(self.source.root().join(&self.path)),
            Err(error) => Err(error.into()),
        }
    }

    /// With its paths as they are recorded.
    pub fn anchor(&self, copy: RecordedCopy) -> RecordedCopy {
        copy.map_paths(|path| self.recorded_name(path))
    }

    /// With its paths from the repository's root.
    pub fn resolve(&self, copy: RecordedCopy) -> RecordedCopy {
        copy.map_paths(|path| self.target_name(path))
    }

    fn recorded_name(&self, target: &str) -> String {
        match target {
            _ if self.anchor.is_empty() || target == "-" => target.to_owned(),
            "." => paths::relative("", &self.anchor),
            _ => paths::relative(target, &self.anchor),
        }
    }

    fn target_name(&self, recorded: &str) -> String {
        if self.anchor.is_empty() || recorded == "-" {
            return recorded.to_owned();
        }
        paths::join(&self.anchor, recorded).map_or_else(|| recorded.to_owned(), |path| self.source.display(&path))
    }
}
