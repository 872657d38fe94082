//! Opens the repository and its configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, ConfigPlace, LoadRestrictor};
use super::{AnalysisError, schemas};
use crate::mask::Mask;
use crate::render::{self, Renderer};
use crate::schema::SuppliedSchemas;
use crate::source::{self, Files, Source, SourceError};

/// What to work on, and how to render it.
#[derive(Default)]
pub struct Selection {
    /// Canonical.
    pub working_folder: PathBuf,
    /// Without any, the working folder is searched.
    pub inputs: Vec<Input>,
    /// Merge patches for the inputs.
    pub patches: Vec<PathBuf>,
    /// Values files for the inputs that are charts.
    pub values: Vec<PathBuf>,
    /// Files and folders of CRDs or JSON Schemas.
    pub schemas: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    /// It wins over the configuration.
    pub allows_foreign_files: Option<bool>,
    pub render: render::Options,
}

pub enum Input {
    Path(PathBuf),
    Piped(Vec<u8>),
}

pub struct Workspace {
    pub source: Arc<Source>,
    pub mask: Arc<Mask>,
    pub(super) renderer: Arc<Renderer>,
    pub(super) config: Config,
    pub(super) schemas: SuppliedSchemas,
    pub(super) config_place: ConfigPlace,
    /// The working folder as a repository path; the root if the repository is elsewhere.
    pub(super) here: String,
    pub(super) allows_foreign_files: bool,
    /// The configuration checks or hides less than the base commit's.
    pub(super) is_loosened: bool,
    /// The selection's inputs and patches, as repository paths.
    pub(super) given: Vec<Given>,
    pub(super) patches: Vec<String>,
    pub(super) values: Vec<String>,
    /// A baseline of manifests in the repository, which a search must not take for a target.
    pub(super) baseline_path: Option<String>,
}

#[derive(Clone)]
pub(super) enum Given {
    Path {
        path: String,
        /// With its links, which may lead elsewhere in the base commit.
        written: String,
    },
    StandardInput(Arc<source::File>),
}

impl Given {
    fn path(&self) -> Option<String> {
        match self {
            Self::Path { path, .. } => Some(path.clone()),
            Self::StandardInput(_) => None,
        }
    }
}

/// The working folder's repository, or outside one the working folder. If the first path is not in that, its own.
fn find_root(working: &Path, first: Option<&Input>) -> PathBuf {
    let own = source::repository_root(working).unwrap_or(working);
    // A link that leads out is not followed here, so that reading it is refused later.
    if let Some(Input::Path(path)) = first
        && (path.is_absolute() || path.starts_with(".."))
        && let Ok(path) = path.canonicalize()
        && !path.starts_with(own)
    {
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        return source::repository_root(folder).unwrap_or(folder).to_owned();
    }
    own.to_owned()
}

impl Workspace {
    pub fn open(selection: Selection) -> Result<Self, AnalysisError> {
        let root = find_root(&selection.working_folder, selection.inputs.first());
        let source = Arc::new(Source::on_disk(root, "", Arc::default()));
        let here = source.locate(&selection.working_folder).unwrap_or_default();
        let existing = |path: &PathBuf| Ok::<_, SourceError>(source.resolve(&source.locate(path)?)?.path);
        let mut given = Vec::new();
        for input in selection.inputs {
            given.push(match input {
                Input::Path(path) => {
                    let written = source.locate(&path)?;
                    Given::Path { path: source.resolve(&written)?.path, written }
                }
                Input::Piped(bytes) => Given::StandardInput(source.files().add("-".to_owned(), bytes)),
            });
        }
        let config_place = match &selection.config {
            Some(path) => ConfigPlace::Named(source.locate(path)?),
            None => ConfigPlace::Near { here: here.clone(), given: given.iter().filter_map(Given::path).collect() },
        };
        let config = config_place.read(&source)?;
        let configured = config.load_restrictor == Some(LoadRestrictor::None);
        Ok(Self {
            given,
            patches: selection.patches.iter().map(existing).collect::<Result<_, _>>()?,
            values: selection.values.iter().map(existing).collect::<Result<_, _>>()?,
            schemas: schemas::read(&source, &selection.working_folder, &selection.schemas)?,
            renderer: Arc::new(Renderer::new(source.clone(), selection.render)),
            mask: Arc::new(Mask::new(&config_place.masks(&source)?).reading(&source)),
            allows_foreign_files: selection.allows_foreign_files.unwrap_or(configured),
            is_loosened: false,
            baseline_path: None,
            source,
            config,
            config_place,
            here,
        })
    }

    /// The same selection in an edited tree.
    pub(super) fn over(&self, source: &Arc<Source>) -> Result<Self, AnalysisError> {
        Ok(Self {
            source: source.clone(),
            mask: Arc::new(self.mask.blank_copy()),
            renderer: Arc::new(self.renderer.over(source.clone())),
            config: self.config_place.read(source)?,
            schemas: self.schemas.clone(),
            config_place: self.config_place.clone(),
            here: self.here.clone(),
            given: self.given.clone(),
            patches: self.patches.clone(),
            values: self.values.clone(),
            baseline_path: self.baseline_path.clone(),
            ..*self
        })
    }

    /// Whether paths or the configuration leave a part of the repository out.
    pub(super) fn is_narrowed(&self) -> bool {
        !self.is_whole_repository() || !self.config.targets.is_empty() || !self.config.exclude.is_empty()
    }

    /// With nothing left out.
    pub(super) fn widened(mut self) -> Self {
        (self.config.targets, self.config.exclude) = Default::default();
        Self { here: String::new(), given: Vec::new(), patches: Vec::new(), values: Vec::new(), ..self }
    }

    pub(super) fn has_piped_input(&self) -> bool {
        self.given.iter().any(|given| given.path().is_none())
    }

    pub fn files(&self) -> &Files {
        self.source.files()
    }

    /// What the selection names, for messages.
    pub(super) fn description(&self) -> String {
        let names = self.given.iter().map(|given| match given {
            Given::Path { path, .. } => self.source.display(path),
            Given::StandardInput(_) => "standard input".to_owned(),
        });
        if self.given.is_empty() { self.source.display(&self.here) } else { names.collect::<Vec<_>>().join(", ") }
    }
}
