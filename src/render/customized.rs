//! A folder with settings from outside it, as a deploying object gives them.

use std::sync::Arc;

use super::build::Build;
use super::error::{Cause, RenderError, Result};
use super::fields::Word;
use super::folder::{Builder, Folder, kustomization_file};
use super::gap::{Gap, GapKind};
use super::inputs::Inputs;
use super::kustomization::Kustomization;
use super::log::{MissingPath, Scope};
use super::manifests::{is_manifest, is_near_manifest};
use super::recovery::Loss;
use super::release::Release;
use super::resource::Resource;
use super::resources::Resources;
use super::revision::Revision;
use super::transform::labels::Stamp;
use crate::source::File;
use crate::yaml::{Node, Origin};

pub struct Customized {
    /// The object that gives the settings.
    pub origin: Origin,
    pub folder: Folder,
    /// Folders of the repository from which its files are gathered.
    pub watched: Vec<String>,
    /// The files of values that it gets from another target.
    pub value_files: Vec<String>,
    /// What stops the deployer, though the rest can be rendered without it.
    pub obstacle: Option<RenderError>,
    method: Result<Method>,
}

pub enum Method {
    Kustomize {
        /// The `resources` of a folder that has no kustomization file.
        generated: Option<Vec<Word>>,
        additions: Box<Kustomization>,
        merge: Box<dyn Merge>,
        last_steps: Vec<Box<dyn LastStep>>,
        builder: Builder,
    },
    Manifests(PlainFiles),
    Made(Made),
    Helm(Box<Release>),
    Skip(GapKind),
}

/// Objects that the deployer makes itself.
#[derive(Default)]
pub struct Made {
    pub objects: Vec<Node>,
    pub skips: Vec<Gap>,
    pub failure: Option<RenderError>,
    pub missing_paths: Vec<MissingPath>,
    /// Those that it has read.
    pub files: Vec<String>,
}

pub struct PlainFiles {
    pub files: Vec<String>,
    /// Whether the deployer reads the file at a path or passes over it, unless it refuses it.
    pub holds_manifests: fn(&str, &File) -> Result<bool>,
    /// Whether the deployer gives a name to an object that has only `generateName`.
    pub is_named_when_applied: fn(&Node) -> bool,
}

/// How a deployer edits the folder's kustomization. All set the namespace, prefix and suffix, and append their
/// patches; this does the rest.
pub trait Merge: Send + Sync {
    fn merge(&self, own: &mut Kustomization, additions: &Kustomization) -> Result<()>;
}

/// A change to kustomize's finished output. It goes through the write log like any other.
pub trait LastStep: Send + Sync {
    fn run(&self, resources: &mut Resources, scope: &Arc<Scope>) -> Result<()>;
}

impl LastStep for Stamp {
    fn run(&self, resources: &mut Resources, scope: &Arc<Scope>) -> Result<()> {
        self.apply(resources, &Default::default(), scope)
    }
}

impl Customized {
    /// `path` starts at `root`. `method` is asked only if that is a folder.
    pub fn new(origin: Origin, root: Folder, path: &Word, method: impl FnOnce(&Folder) -> Result<Method>) -> Self {
        let (source, mut folder) = (root.repository.source.clone(), root);
        let resolved = source.join("", path.trim_start_matches('/')).and_then(|joined| {
            folder.path = joined;
            source.resolve(&folder.path)
        });
        let method = match resolved {
            Ok(found) if found.is_folder => {
                folder.path = found.path;
                method(&folder)
            }
            Ok(_) => Err(RenderError::invalid(path.origin, "`path` must be a folder")),
            Err(error) => Err(RenderError::from(error).or_at(path.origin)),
        };
        let watched = match method {
            Ok(Method::Kustomize { generated: None, .. }) => Vec::new(),
            _ => vec![source.original(&folder.path)],
        };
        Self { origin, folder, watched, value_files: Vec::new(), obstacle: None, method }
    }

    /// `file` is that of the object that makes them.
    pub fn made(origin: Origin, file: Folder, mut made: Made) -> Self {
        let (value_files, method) = (std::mem::take(&mut made.files), Ok(Method::Made(made)));
        Self { origin, folder: file, watched: Vec::new(), value_files, obstacle: None, method }
    }

    /// For a release whose chart is in no folder of its deployer. `file` is that of the object that asks for it.
    pub fn of_release(origin: Origin, file: Folder, release: Result<Release>) -> Self {
        let method = release.map(|release| Method::Helm(Box::new(release)));
        Self { origin, folder: file, watched: Vec::new(), value_files: Vec::new(), obstacle: None, method }
    }

    /// The same with another release in place of its own.
    pub fn with_release(&self, release: Release) -> Self {
        let (watched, value_files) = (self.watched.clone(), self.value_files.clone());
        Self { watched, value_files, ..Self::of_release(self.origin, self.folder.clone(), Ok(release)) }
    }

    pub fn release(&self) -> Option<&Release> {
        if let Ok(Method::Helm(release)) = &self.method { Some(release) } else { None }
    }

    pub fn has_folder(&self) -> bool {
        self.folder.source().is_folder(&self.folder.path)
    }

    /// Every repository has a root, so only another folder shows that a source is this repository.
    pub fn has_own_folder(&self) -> bool {
        !self.folder.path.is_empty() && self.has_folder()
    }

    /// Whether what it leaves out has nothing to do with kustomizations.
    pub fn is_skipped(&self) -> bool {
        matches!(self.method, Ok(Method::Skip(_) | Method::Made(_) | Method::Helm(_)))
    }

    /// Whether a tool that patchlint does not run renders the folder.
    pub fn is_for_another_tool(&self) -> bool {
        matches!(self.method, Ok(Method::Skip(_))) && self.folder.is_own()
    }

    pub fn add_inputs(&self, inputs: &mut Inputs) {
        inputs.watched.extend(self.value_files.iter().cloned());
        if self.folder.is_own() {
            inputs.watched.extend(self.watched.iter().cloned());
        }
        self.add_built_inputs(inputs);
    }

    /// All its files and folders, without what its deployer alone watches. That differs for each app of a fleet.
    pub fn add_built_inputs(&self, inputs: &mut Inputs) {
        if !self.folder.is_own() {
            return;
        }
        match &self.method {
            Ok(Method::Kustomize { generated, additions, .. }) => {
                if generated.is_none() {
                    self.folder.repository.graph.add_inputs(&self.folder.path, inputs);
                }
                let patch_files = additions.patches.iter().map(|patch| &patch.path).filter(|path| !path.is_empty());
                for entry in generated.iter().flatten().chain(&additions.components).chain(patch_files) {
                    self.add_entry(entry, inputs);
                }
            }
            Ok(Method::Manifests(plain)) => {
                plain.files.iter().for_each(|path| inputs.add_file(self.folder.source(), path));
            }
            Ok(Method::Helm(release)) => inputs.watched.extend(release.chart_folders()),
            Ok(Method::Skip(_) | Method::Made(_)) | Err(_) => {}
        }
    }

    fn add_entry(&self, entry: &Word, inputs: &mut Inputs) {
        let source = self.folder.source();
        let Ok(path) = source.join(&self.folder.path, entry) else { return };
        match source.resolve(&path) {
            Ok(found) if found.is_folder => self.folder.repository.graph.add_inputs(&found.path, inputs),
            Ok(found) => inputs.files.extend([source.original(&found.path), source.original(&path)]),
            Err(_) => drop(inputs.watched.insert(source.original(&path))),
        }
    }

    pub(super) fn render(
        &self,
        build: &mut Build<'_>,
        notes: &mut Vec<(Origin, String)>,
    ) -> Result<Option<Kustomization>> {
        build.layer.obstacle.clone_from(&self.obstacle);
        if let Some((repository, name)) = &self.folder.repository.remote {
            build.layer.revisions.push(Revision::new(repository, name, self.origin));
        }
        self.carry_out(build, notes).map_err(|error| error.or_at(self.origin))
    }

    fn carry_out(&self, build: &mut Build<'_>, notes: &mut Vec<(Origin, String)>) -> Result<Option<Kustomization>> {
        match self.method.as_ref().map_err(Clone::clone)? {
            Method::Skip(kind) => build.skip(self.origin, kind.clone()),
            Method::Helm(release) => release.render(build, self.origin, notes)?,
            Method::Made(made) => {
                build.layer.missing_paths.clone_from(&made.missing_paths);
                for gap in &made.skips {
                    build.skip(gap.at, gap.kind.clone());
                }
                for object in &made.objects {
                    let resource = Resource::new(object.clone(), build.resources.schema());
                    build.resources.add_unchecked(Arc::new(resource), self.origin)?;
                }
                made.failure.clone().map_or(Ok(()), Err)?;
            }
            Method::Manifests(plain) => {
                for path in &plain.files {
                    build.attempt(Loss::Resources, |build| {
                        let file = self.folder.source().read(path)?;
                        if (plain.holds_manifests)(path, &file)? {
                            leave_out_other_documents(build, &file)?;
                            build.add_plain(&file, true, plain.is_named_when_applied)?;
                        }
                        Ok(())
                    })?;
                }
            }
            Method::Kustomize { generated, additions, merge, last_steps, builder } => {
                build.inherited.builder = *builder;
                let mut kustomization = match generated {
                    Some(resources) => Kustomization { resources: resources.clone(), ..Kustomization::default() },
                    None if *builder == Builder::Flux => {
                        let (file, name) = kustomization_file(self.folder.source(), &self.folder.path)?;
                        Kustomization::read_rewritten(&file, name, notes)?
                    }
                    None => match self.folder.read_kustomization() {
                        // kustomize sees it only once it is edited.
                        Err(error)
                            if matches!(*error.cause, Cause::EmptyKustomization)
                                && !additions.components.is_empty() =>
                        {
                            Kustomization { origin: error.at, ..Kustomization::default() }
                        }
                        read => read?,
                    },
                };
                edit(&mut kustomization, additions);
                merge.merge(&mut kustomization, additions)?;
                let scope = Arc::new(Scope { origin: self.origin, lister: None, component: None, is_deployer: true });
                build.outermost(&self.folder, &kustomization, Some(scope.clone()))?;
                build.resources.part_twins();
                for step in last_steps {
                    step.run(&mut build.resources, &scope)?;
                }
                return Ok(Some(kustomization));
            }
        }
        Ok(None)
    }
}

/// Those that have a `kind` and are no manifests. Whether one stops the deployer is up to the deployer's settings.
fn leave_out_other_documents(build: &mut Build<'_>, file: &File) -> Result<()> {
    for root in file.documents()?.iter().map(|document| &document.root) {
        let Some(kind) = root.get("kind") else { continue };
        if !is_manifest(root) && !is_near_manifest(root) && root.get("items").is_none() {
            build.leave_out(root, GapKind::NoManifest(kind.text().to_owned()).at(kind.origin));
        }
    }
    Ok(())
}

/// The additions edit the folder's own kustomization, so a prefix takes the place of the folder's.
fn edit(own: &mut Kustomization, additions: &Kustomization) {
    for (own, new) in [
        (&mut own.namespace, &additions.namespace),
        (&mut own.prefix, &additions.prefix),
        (&mut own.suffix, &additions.suffix),
    ] {
        if !new.is_empty() {
            *own = new.clone();
        }
    }
    own.patches.extend(additions.patches.iter().cloned());
}
