//! Opens the repository and its configuration, and turns the command line's paths into a request.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{self, Config};
use super::error::CliError;
use super::render_args::{LoadRestrictor, RenderArgs};
use crate::mask::Mask;
use crate::render::discover::Request;
use crate::render::{KUSTOMIZATION_FILES, Recipe, Renderer, Target};
use crate::source::{self, Files, Source, SourceError, paths};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct TargetArgs {
    /// Kustomizations, manifest files, folders to search, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Apply these merge patches, in order, to the manifests at PATH
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub patch: Vec<PathBuf>,
    /// The configuration [default: the nearest .patchlint.yaml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub render: RenderArgs,
}

pub struct Workspace {
    pub source: Arc<Source>,
    pub renderer: Renderer,
    pub config: Config,
    pub mask: Mask,
    /// The working folder as a repository path; the root if the repository is elsewhere.
    pub here: String,
    pub allows_foreign_files: bool,
    /// The command line's paths and patches, as repository paths.
    given: Vec<Given>,
    patches: Vec<String>,
    /// A baseline of manifests in the repository, which a search must not take for a target.
    pub baseline_path: Option<String>,
}

enum Given {
    Path(String),
    StandardInput(Arc<source::File>),
}

pub fn working_folder() -> Result<PathBuf, CliError> {
    std::env::current_dir()
        .and_then(|folder| folder.canonicalize())
        .map_err(|cause| CliError::Io { place: "the working folder".to_owned(), cause })
}

/// The working folder's repository, or outside one the working folder. If the first path is not in that, its own.
fn find_root(working: &Path, first: Option<&PathBuf>) -> PathBuf {
    let own = source::repository_root(working).unwrap_or(working);
    // A link that leads out is not followed here, so that reading it is refused later.
    let names_elsewhere = |path: &&PathBuf| path.is_absolute() || path.starts_with("..");
    let Some(path) =
        first.filter(names_elsewhere).and_then(|path| path.canonicalize().ok()).filter(|path| !path.starts_with(own))
    else {
        return own.to_owned();
    };
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    source::repository_root(folder).unwrap_or(folder).to_owned()
}

impl Workspace {
    pub fn open(args: &TargetArgs) -> Result<Self, CliError> {
        let working = working_folder()?;
        let files = Arc::new(Files::default());
        let source = Arc::new(Source::on_disk(find_root(&working, args.paths.first()), "", files.clone()));
        let here = source.locate(&working).unwrap_or_default();
        let config = match &args.config {
            Some(path) => {
                let path = source.locate(path)?;
                Config::read(&*source.read(&path)?, paths::parent(&path))?
            }
            None => {
                let mut candidates = paths::ancestors(&here)
                    .flat_map(|folder| config::FILE_NAMES.map(|name| (folder, paths::child(folder, name))));
                let found = candidates.find(|(_, path)| !matches!(source.resolve(path), Err(SourceError::Missing(_))));
                found
                    .map(|(folder, path)| Ok::<_, CliError>(Config::read(&*source.read(&path)?, folder)?))
                    .transpose()?
                    .unwrap_or_default()
            }
        };
        let existing =
            |path: &PathBuf| source.locate(path).and_then(|path| source.resolve(&path)).map(|found| found.path);
        let given = args.paths.iter().map(|path| match path.to_str() {
            Some("-") => Ok(Given::StandardInput(
                files.add("-".to_owned(), source::read_limited(std::io::stdin().lock(), "standard input", 0)?),
            )),
            _ => existing(path).map(Given::Path),
        });
        Ok(Self {
            given: given.collect::<Result<_, _>>()?,
            patches: args.patch.iter().map(existing).collect::<Result<_, _>>()?,
            renderer: Renderer::new(source.clone(), args.render.options()),
            mask: Mask::new(&config.mask),
            allows_foreign_files: args.render.load_restrictor.or(config.load_restrictor) == Some(LoadRestrictor::None),
            baseline_path: None,
            source,
            config,
            here,
        })
    }

    pub fn files(&self) -> &Files {
        self.source.files()
    }

    /// What the command line names, for messages.
    pub fn description(&self) -> String {
        let names = self.given.iter().map(|given| match given {
            Given::Path(path) => self.source.display(path),
            Given::StandardInput(_) => "standard input".to_owned(),
        });
        if self.given.is_empty() { self.source.display(&self.here) } else { names.collect::<Vec<_>>().join(", ") }
    }

    pub fn given_files(&self) -> Result<Vec<Arc<source::File>>, SourceError> {
        let read = |given: &Given| match given {
            Given::Path(path) => self.source.read(path),
            Given::StandardInput(file) => Ok(file.clone()),
        };
        self.given.iter().map(read).collect()
    }

    /// All that the command line names as one target, with its `--patch` files.
    pub fn single_recipe(&self) -> Result<Recipe, SourceError> {
        self.patch_set(&self.source)
    }

    fn patch_set(&self, source: &Source) -> Result<Recipe, SourceError> {
        let bases = self.given.iter().map(|given| match given {
            Given::Path(path) => patch_base(source, path, &self.patches),
            Given::StandardInput(file) => Ok(Recipe::StandardInput(file.clone())),
        });
        Ok(Recipe::PatchSet { bases: bases.collect::<Result<_, _>>()?, patches: present(source, &self.patches) })
    }

    pub fn is_whole_repository(&self) -> bool {
        self.given.is_empty() && self.here.is_empty()
    }

    /// What a run from the repository's root, with no paths, would cover.
    pub fn whole_repository(&self) -> Result<Request, CliError> {
        let mut request = self.configured(&self.source, "")?;
        request.excludes = self.config.excludes(self.baseline_path.as_deref());
        Ok(request)
    }

    /// The targets to look for in `source`, which is the work tree or the base commit.
    pub fn request(&self, source: &Source) -> Result<Request, CliError> {
        let mut request = if self.given.is_empty() { self.configured(source, &self.here)? } else { Request::default() };
        request.excludes = self.config.excludes(self.baseline_path.as_deref());
        if !self.patches.is_empty() {
            if self.given.is_empty() {
                return Err(CliError::Usage(
                    "--patch needs the manifests to patch, before it: `patchlint check MANIFESTS --patch FILE...`"
                        .to_owned(),
                ));
            }
            let recipe = self.patch_set(source)?;
            let name =
                if let Some(Given::Path(path)) = self.given.first() { source.display(path) } else { "-".to_owned() };
            request.named.push(Target { name, recipe });
            return Ok(request);
        }
        for given in &self.given {
            match given {
                Given::Path(path) => self.add_path(source, path, &mut request),
                // What was piped in has no earlier version.
                Given::StandardInput(_) if !std::ptr::eq(source, &*self.source) => {}
                Given::StandardInput(file) => {
                    request.named.push(Target { name: "-".to_owned(), recipe: Recipe::StandardInput(file.clone()) })
                }
            }
        }
        Ok(request)
    }

    /// The configuration's targets and patch sets at or below `folder`; without targets, a search of it.
    fn configured(&self, source: &Source, folder: &str) -> Result<Request, CliError> {
        let config = &self.config;
        let in_repository = |paths: &[String]| -> Result<Vec<String>, SourceError> {
            paths.iter().map(|path| Ok(self.source.resolve(&self.source.join(&config.folder, path)?)?.path)).collect()
        };
        let mut request = Request::default();
        for set in &config.patch_sets {
            let (manifests, patches) = (in_repository(&set.manifests)?, in_repository(&set.patches)?);
            if let Some(first) = manifests
                .first()
                .filter(|_| manifests.iter().chain(&patches).any(|path| paths::is_within(path, folder)))
            {
                let bases =
                    manifests.iter().map(|path| patch_base(source, path, &patches)).collect::<Result<_, _>>()?;
                let name = set.name.clone().unwrap_or_else(|| source.display(first));
                if request.named.iter().any(|other| other.name == name) {
                    return Err(CliError::Usage(format!("two patch sets are called {name}: give each a `name`")));
                }
                request
                    .named
                    .push(Target { name, recipe: Recipe::PatchSet { bases, patches: present(source, &patches) } });
            }
        }
        let targets = in_repository(&config.targets)?;
        targets
            .iter()
            .filter(|path| paths::is_within(path, folder))
            .for_each(|path| self.add_path(source, path, &mut request));
        if targets.is_empty() || targets.iter().any(|path| path != folder && paths::is_within(folder, path)) {
            request.folders.push(folder.to_owned());
        }
        Ok(request)
    }

    /// `.` is always searched, so that a kustomization at the top does not hide the others.
    fn add_path(&self, source: &Source, path: &str, request: &mut Request) {
        let Ok(found) = source.resolve(path) else { return };
        let is_kustomization_file = KUSTOMIZATION_FILES.contains(&paths::file_name(path)) && !found.is_folder;
        let (path, recipe) = match found.is_folder {
            _ if is_kustomization_file => (paths::parent(path), Recipe::Kustomization(paths::parent(path).to_owned())),
            true if path != self.here && has_kustomization(source, path) => (path, Recipe::Kustomization(found.path)),
            true => return request.folders.push(found.path),
            false => (path, Recipe::Manifests { files: vec![found.path], searched: false }),
        };
        request.named.push(Target { name: source.display(path), recipe });
    }
}

fn has_kustomization(source: &Source, folder: &str) -> bool {
    KUSTOMIZATION_FILES
        .iter()
        .any(|name| !matches!(source.resolve(&paths::child(folder, name)), Err(SourceError::Missing(_))))
}

/// Those of `paths` that `source` has. A base commit may lack some.
fn present(source: &Source, paths: &[String]) -> Vec<String> {
    paths.iter().filter(|path| source.is_file(path)).cloned().collect()
}

/// The recipe for one path of a patch set.
fn patch_base(source: &Source, path: &str, patches: &[String]) -> Result<Recipe, SourceError> {
    if !source.is_folder(path) {
        return Ok(Recipe::Manifests { files: present(source, &[path.to_owned()]), searched: false });
    }
    if has_kustomization(source, path) {
        return Ok(Recipe::Kustomization(path.to_owned()));
    }
    let mut files = source.list(path, true)?;
    files.retain(|file| paths::has_manifest_extension(file) && !patches.contains(file) && !file.contains(".patchlint"));
    Ok(Recipe::Manifests { files, searched: true })
}
