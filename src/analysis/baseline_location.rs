//! Where the baseline is, and which of its targets a run speaks for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::CliError;
use super::run::Side;
use super::workspace::{TargetArgs, Workspace};
use crate::baseline::{Baseline, DEFAULT_PATH, State};
use crate::render::discover::is_manifest;
use crate::report::Status;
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
    pub fn find(workspace: &mut Workspace, args: &TargetArgs, given: Option<&Path>) -> Result<Self, CliError> {
        let source = workspace.source.clone();
        let path = match given.map(|given| (given, source.locate(given))) {
            Some((_, Ok(path))) => path,
            Some((given, Err(_))) => return Self::outside(workspace, given),
            None => {
                let start = args
                    .paths
                    .first()
                    .and_then(|path| source.locate(path).ok())
                    .unwrap_or_else(|| workspace.here.clone());
                let mut candidates = paths::ancestors(&start).map(|folder| paths::child(folder, DEFAULT_PATH));
                candidates
                    .find(|path| exists(&source, path))
                    .unwrap_or_else(|| paths::child(&workspace.config.folder, DEFAULT_PATH))
            }
        };
        workspace.baseline_path = Some(path.clone());
        let anchor = path.strip_suffix(DEFAULT_PATH).filter(|above| above.ends_with('/')).unwrap_or_default();
        Ok(Self { anchor: anchor.trim_end_matches('/').to_owned(), source, path, is_in_repository: true })
    }

    fn outside(workspace: &Workspace, given: &Path) -> Result<Self, CliError> {
        let name = given.file_name().and_then(|name| name.to_str());
        let name = name.ok_or_else(|| CliError::Usage(format!("{} cannot be a baseline", given.display())))?;
        let parent = given.parent().unwrap_or(given);
        let root = parent.canonicalize().map_err(CliError::unwritable(parent))?;
        let source = Source::on_disk(root, &format!("{}/", parent.display()), workspace.source.files().clone());
        Ok(Self { source: Arc::new(source), path: name.to_owned(), is_in_repository: false, anchor: String::new() })
    }

    pub fn display(&self) -> String {
        self.source.display(&self.path)
    }

    pub fn exists(&self) -> bool {
        exists(&self.source, &self.path)
    }

    pub fn load(&self, annotation: &str) -> Result<Baseline, CliError> {
        Ok(Baseline::load(&self.source, &self.path, annotation)?)
    }

    /// As `commit` has it, so that recording anew cannot hide a change. What a cluster holds now is the exception,
    /// since a workflow makes that afresh. The flag says whether it came from the commit.
    pub fn load_at(&self, commit: &Source, annotation: &str) -> Result<Option<(Baseline, bool)>, CliError> {
        let is_committed = self.is_in_repository && exists(commit, &self.path);
        let committed = is_committed.then(|| Baseline::load(commit, &self.path, annotation)).transpose()?;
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
                Ok(stands.then_some((baseline, false)))
            }
            None => Ok(None),
        }
    }

    /// A link could send the files anywhere, so none is followed.
    pub fn folder_to_write(&self) -> Result<PathBuf, CliError> {
        let is_link = |above: &&str| !above.is_empty() && self.source.root().join(above).is_symlink();
        if let Some(link) = paths::ancestors(&self.path).find(is_link) {
            return Err(CliError::Usage(format!(
                "cannot record through the symbolic link {}",
                self.source.display(link)
            )));
        }
        match self.source.resolve(&self.path) {
            _ if self.path.is_empty() => Err(CliError::Usage("the baseline needs a folder of its own".to_owned())),
            Ok(_) | Err(SourceError::Missing(_)) => Ok(self.source.root().join(&self.path)),
            Err(error) => Err(error.into()),
        }
    }

    pub fn recorded_name(&self, target: &str) -> String {
        match target {
            _ if self.anchor.is_empty() || target == "-" => target.to_owned(),
            "." => paths::relative("", &self.anchor),
            _ => paths::relative(target, &self.anchor),
        }
    }

    pub fn target_name(&self, recorded: &str) -> String {
        let joined = paths::join(&self.anchor, recorded).filter(|_| !self.anchor.is_empty() && recorded != "-");
        joined.map_or_else(|| recorded.to_owned(), |path| self.source.display(&path))
    }
}

fn exists(source: &Source, path: &str) -> bool {
    !matches!(source.resolve(path), Err(SourceError::Missing(_)))
}

/// What a run can say of a target that it does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    /// The run did not look there.
    Unseen,
    /// Its files are there, but it is a target no more: another includes it, say.
    NoLongerTarget,
    Gone,
}

pub struct RunScope<'a> {
    workspace: &'a Workspace,
    folders: Vec<String>,
    excludes: globset::GlobSet,
    all_rendered: bool,
}

impl<'a> RunScope<'a> {
    pub fn of(workspace: &'a Workspace, args: &TargetArgs, head: &Side) -> Result<Self, CliError> {
        let request = workspace.request(&workspace.source)?;
        let folders = if args.paths.is_empty() { vec![workspace.here.clone()] } else { request.folders };
        let all_rendered = head.examined().all(|(_, examined)| examined.status == Status::Rendered);
        Ok(Self { workspace, folders, excludes: request.excludes, all_rendered })
    }

    pub fn absence(&self, target: &str) -> Absence {
        let (path, is_deployer) = target.split_once('#').map_or((target, false), |(file, _)| (file, true));
        let path = if path == "." { "" } else { path };
        let source = &self.workspace.source;
        let is_unseen = target == "-"
            || !self.folders.iter().any(|folder| paths::is_within(path, folder))
            || paths::ancestors(path).any(|above| self.excludes.is_match(above))
            || self.workspace.config.patch_sets.iter().any(|set| set.name.as_deref() == Some(target))
            // A Flux or Argo CD object is found by rendering, so a failure elsewhere may have hidden it.
            || (is_deployer && !self.all_rendered && source.is_file(path));
        match is_unseen {
            true => Absence::Unseen,
            false if !is_deployer && holds_manifests(source, path) => Absence::NoLongerTarget,
            false => Absence::Gone,
        }
    }
}

fn holds_manifests(source: &Source, path: &str) -> bool {
    if !source.is_folder(path) {
        return source.is_file(path);
    }
    let has_manifest = |file: &String| {
        let file = source.read(file).ok();
        file.is_some_and(|file| {
            file.documents().map_or(true, |all| all.iter().any(|document| is_manifest(&document.root)))
        })
    };
    let files = source.list(path, true).unwrap_or_default();
    files.iter().filter(|file| paths::parent(file) == path).any(|file| {
        crate::render::KUSTOMIZATION_FILES.contains(&paths::file_name(file))
            || (paths::has_manifest_extension(file) && has_manifest(file))
    })
}
