//! Opens the repository and its configuration.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::GlobSet;

use super::base::BaseCommit;
use super::{AnalysisError, patterns, schemas};
use crate::analysis::select::config::{Config, ConfigPlace, LoadRestrictor};
use crate::discover::{Placement, read_by_kustomizations};
use crate::gitops::{Checkout, SourceResolver};
use crate::mask::Mask;
use crate::render::{self, Renderer};
use crate::schema::SuppliedSchemas;
use crate::source::{self, Files, Source, SourceError};
use crate::yaml::Node;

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
    /// Checkouts of other repositories.
    pub repositories: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    /// It wins over the configuration.
    pub allows_foreign_files: Option<bool>,
    pub render: render::Options,
    pub only_cluster: Option<String>,
    pub untracked: Untracked,
}

/// What becomes of the files that git does not track.
#[derive(Default)]
pub enum Untracked {
    #[default]
    Read,
    /// The work tree is read as a commit would have it, but for these files and folders, which flags name.
    HiddenExcept(Vec<PathBuf>),
}

pub enum Input {
    Path(PathBuf),
    Piped(Vec<u8>),
}

pub struct Workspace {
    pub source: Arc<Source>,
    pub mask: Arc<Mask>,
    pub renderer: Arc<Renderer>,
    pub config: Config,
    pub schemas: SuppliedSchemas,
    pub(super) config_place: ConfigPlace,
    /// The working folder as a repository path; the root if the repository is elsewhere.
    pub here: String,
    pub allows_foreign_files: bool,
    /// The name of the one cluster that is asked for.
    pub only_cluster: Option<String>,
    pub base: Option<BaseCommit>,
    /// How the configuration checks or hides less than the base commit's.
    pub loosening: Option<String>,
    /// The folders that the pull request deletes, and that the base commit's configuration has as `targets`.
    pub deleted_targets: Vec<String>,
    /// What a report must say about the base and the configuration.
    pub notes: Vec<String>,
    /// The selection's inputs and patches, as repository paths.
    pub given: Vec<Given>,
    pub patches: Vec<String>,
    pub values: Vec<String>,
    /// The inputs that are patterns. `given` has their matches, or the pattern itself while it has none.
    pub(super) patterns: Vec<String>,
    /// The given files that stand for the targets that read them.
    pub parts: Vec<String>,
    /// A baseline of manifests in the repository, which a search must not take for a target.
    pub baseline_path: Option<String>,
    pub checkouts: Arc<[Checkout]>,
    /// Those of them that lie in the work tree, which a search must pass over too.
    pub(super) checkout_paths: Vec<String>,
    /// Their deploying objects, once those have been asked for.
    pub foreign_deployers: OnceLock<Vec<(Placement, Node)>>,
}

#[derive(Clone)]
pub enum Given {
    Path {
        path: String,
        /// With its links, which may lead elsewhere in the base commit.
        written: String,
    },
    StandardInput(Arc<source::File>),
}

impl Given {
    fn at(source: &Source, written: String) -> Result<Self, SourceError> {
        match source.resolve(&written) {
            // The pull request may delete it, which `require_paths` settles.
            Err(SourceError::Missing(_)) => Ok(Self::Path { path: written.clone(), written }),
            found => Ok(Self::Path { path: found?.path, written }),
        }
    }

    pub(super) fn path(&self) -> Option<String> {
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

fn open_checkout(path: &Path, own: &Renderer) -> Result<Checkout, AnalysisError> {
    let refusal = |problem: &str| AnalysisError::Usage(format!("--repo {}: {problem}", path.display()));
    let root = path.canonicalize().map_err(|cause| refusal(&cause.to_string()))?;
    if root == own.source().root() {
        return Err(refusal("this is the repository that is checked"));
    }
    let checkout = Checkout::open(root, own.files());
    let checkout = checkout.ok_or_else(|| refusal("it is not the root of a git repository that has a remote"))?;
    let renderer = own.of_other_repository(checkout.repository.source.clone());
    let flux_sources = SourceResolver::new(&renderer, &GlobSet::empty(), &[], &[], &[]).flux_sources();
    Ok(checkout.with_flux_sources(flux_sources))
}

impl Workspace {
    pub fn open(mut selection: Selection) -> Result<Self, AnalysisError> {
        let root = find_root(&selection.working_folder, selection.inputs.first());
        let source = Arc::new(match &selection.untracked {
            Untracked::HiddenExcept(named) => Source::without_untracked(root, named)?,
            Untracked::Read => Source::on_disk(root, "", Arc::default()),
        });
        let here = source.locate(&selection.working_folder).unwrap_or_default();
        let existing = |path: &PathBuf| Ok::<_, SourceError>(source.resolve(&source.locate(path)?)?.path);
        let (mut given, mut patterns) = (Vec::new(), Vec::new());
        for input in selection.inputs {
            let written = match input {
                Input::Path(path) => source.locate(&path)?,
                Input::Piped(bytes) => {
                    given.push(Given::StandardInput(source.files().add("-".to_owned(), bytes)));
                    continue;
                }
            };
            if !patterns::is_pattern(&written) || source.exists(&written) {
                given.push(Given::at(&source, written)?);
                continue;
            }
            let matches = patterns::matches(&source, &written)?;
            if matches.is_empty() {
                given.push(Given::Path { path: written.clone(), written: written.clone() });
            }
            for path in matches {
                given.push(Given::at(&source, path)?);
            }
            patterns.push(written);
        }
        let config_place = match &selection.config {
            Some(path) => ConfigPlace::Named(source.locate(path)?),
            None => ConfigPlace::Near { here: here.clone(), given: given.iter().filter_map(Given::path).collect() },
        };
        let config = config_place.read(&source)?;
        selection.render.kubernetes_version = selection.render.kubernetes_version.or(config.diff.kubernetes_version);
        let configured = config.load_restrictor == Some(LoadRestrictor::None);
        let renderer = Arc::new(Renderer::new(source.clone(), selection.render));
        let checkouts = selection.repositories.iter().map(|path| open_checkout(path, &renderer));
        Ok(Self {
            checkouts: checkouts.collect::<Result<_, _>>()?,
            checkout_paths: selection.repositories.iter().filter_map(|path| source.locate(path).ok()).collect(),
            foreign_deployers: OnceLock::new(),
            given,
            patterns,
            patches: selection.patches.iter().map(existing).collect::<Result<_, _>>()?,
            values: selection.values.iter().map(existing).collect::<Result<_, _>>()?,
            schemas: schemas::read(&source, &selection.working_folder, &selection.schemas)?,
            renderer,
            mask: Arc::new(Mask::new(&config_place.masks(&source)?).reading(&source)),
            allows_foreign_files: selection.allows_foreign_files.unwrap_or(configured),
            only_cluster: selection.only_cluster,
            base: None,
            loosening: None,
            deleted_targets: Vec::new(),
            notes: Vec::new(),
            parts: Vec::new(),
            baseline_path: None,
            source,
            config,
            config_place,
            here,
        })
    }

    /// Fails if a given path is neither in the work tree nor in the base commit.
    pub fn require_paths(&self) -> Result<(), SourceError> {
        for path in self.given_paths() {
            if self.patterns.contains(&path) {
                return Err(SourceError::NoMatch(path));
            }
            if self.base.as_ref().is_none_or(|base| !base.source.exists(&path)) {
                self.source.resolve(&path)?;
            }
        }
        Ok(())
    }

    /// Lets each given file that kustomizations read stand for them. A patch, say, is no manifest by itself.
    pub fn select_readers(&mut self) -> Result<(), SourceError> {
        if !self.patches.is_empty() {
            return Ok(());
        }
        let earlier = self.base.as_ref().map(|base| self.renderer.at_commit(base.source.clone()));
        let (present, deleted): (Vec<_>, Vec<_>) = self.given_paths().partition(|path| self.source.exists(path));
        for (renderer, mut files) in [(Some(&*self.renderer), present), (earlier.as_ref(), deleted)] {
            let Some(renderer) = renderer else { continue };
            files.retain(|path| renderer.source().is_file(path));
            if !files.is_empty() {
                self.parts.extend(read_by_kustomizations(renderer, &files, &self.excludes())?);
            }
        }
        Ok(())
    }

    pub fn given_paths(&self) -> impl Iterator<Item = String> {
        self.given.iter().filter_map(Given::path)
    }

    /// Whether paths or the configuration leave a part of the repository out.
    pub fn is_narrowed(&self) -> bool {
        !self.is_whole_repository() || !self.config.targets.is_empty() || !self.config.exclude.is_empty()
    }

    pub fn has_piped_input(&self) -> bool {
        self.given.iter().any(|given| given.path().is_none())
    }

    pub fn files(&self) -> &Files {
        self.source.files()
    }

    /// What the selection names, for messages.
    pub fn description(&self) -> String {
        let names = self.given.iter().map(|given| match given {
            Given::Path { path, .. } => self.source.display(path),
            Given::StandardInput(_) => "standard input".to_owned(),
        });
        if self.given.is_empty() { self.source.display(&self.here) } else { names.collect::<Vec<_>>().join(", ") }
    }
}
