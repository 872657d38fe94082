//! A Flux `Kustomization` or Argo CD `Application` as a target: a folder, and what the object adds to it.

use std::sync::Arc;

use super::graph::Inputs;
use super::ownership::SourceResolver;
use super::substitute::Substitution;
use super::{argo, flux};
use crate::render::build::Build;
use crate::render::error::{RenderError, Result};
use crate::render::fields::Word;
use crate::render::folder::{Folder, kustomization_file};
use crate::render::kustomization::Kustomization;
use crate::render::log::Scope;
use crate::render::output::Delivery;
use crate::render::transform::labels::Stamp;
use crate::schema::group_of;
use crate::source::{Source, paths};
use crate::yaml::{Node, Origin};

pub struct Deployer {
    pub delivery: Delivery,
    /// Its file and name, to tell it from others that deploy the same folder.
    pub(super) label: String,
    pub(super) origin: Origin,
    pub(super) folder: Folder,
    /// The settings that decide the result, for comparing two objects.
    pub(super) settings: Node,
    pub(super) customises: bool,
    /// Folders of the repository from which its files are gathered.
    pub(super) watched: Vec<String>,
    pub(super) plan: Result<Plan>,
}

pub(super) enum Plan {
    Kustomize {
        /// The `resources` of a folder that has no kustomization file.
        generated: Option<Vec<Word>>,
        additions: Box<Kustomization>,
        /// Applied to the finished result.
        stamps: Vec<Stamp>,
        substitution: Option<Substitution>,
    },
    Manifests(Vec<String>),
    Skip {
        reason: String,
        remedy: &'static str,
    },
}

pub(super) fn deploys(object: &Node) -> bool {
    matches!(
        (object.text_at(&["kind"]), group_of(object.text_at(&["apiVersion"]))),
        ("Kustomization", "kustomize.toolkit.fluxcd.io") | ("Application", "argoproj.io")
    )
}

pub(super) fn place_of(object: &Node) -> Origin {
    object.get("kind").unwrap_or(object).origin
}

/// The documents of a file, which is parsed only if it mentions one of `words`.
pub(super) fn documents_mentioning(source: &Source, path: &str, words: &[&str]) -> Vec<Node> {
    let mentions =
        |text: &str| words.iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some());
    let file = source.read(path).ok().filter(|file| mentions(file.text()));
    file.iter().flat_map(|file| file.documents().unwrap_or_default()).map(|document| document.root.clone()).collect()
}

pub(super) fn objects_in(source: &Source, path: &str) -> Vec<Node> {
    let mut objects = documents_mentioning(source, path, &["kustomize.toolkit.fluxcd.io/", "argoproj.io/"]);
    objects.retain(deploys);
    objects
}

pub(super) fn has_kustomization(folder: &Folder) -> bool {
    !kustomization_file(folder.source(), &folder.path)
        .is_err_and(|error| matches!(*error.cause, crate::render::Cause::NoKustomization(_)))
}

impl Deployer {
    /// One for each source of the object that is in this repository.
    pub(super) fn all_of(object: &Node, ownership: &SourceResolver<'_>) -> Vec<Self> {
        if object.text_at(&["kind"]) == "Application" {
            argo::deployers(object, ownership)
        } else {
            flux::deployer(object, ownership).into_iter().collect()
        }
    }

    /// `path` is the object's entry for the folder; `plan` is asked only if that exists.
    pub(super) fn new(
        object: &Node,
        mut folder: Folder,
        path: &Word,
        delivery: Delivery,
        plan: impl FnOnce(&Folder) -> Result<Plan>,
    ) -> Self {
        let source = folder.repository.source.clone();
        let resolved = source.join("", path.trim_start_matches('/')).and_then(|joined| {
            folder.path = joined;
            source.resolve(&folder.path)
        });
        let plan = match resolved {
            Ok(found) if found.is_folder => {
                folder.path = found.path;
                plan(&folder)
            }
            Ok(_) => Err(RenderError::invalid(path.origin, "`path` must be a folder")),
            Err(error) => Err(RenderError::from(error).or_at(path.origin)),
        };
        let origin = place_of(object);
        let file = source.files().path_of(origin);
        let is_listed = !matches!(plan, Ok(Plan::Kustomize { generated: None, .. }));
        Self {
            delivery,
            label: format!("{file}:{}", object.text_at(&["metadata", "name"])),
            origin,
            watched: is_listed.then(|| source.original(&folder.path)).into_iter().collect(),
            folder,
            settings: Node::null(Origin::NONE),
            customises: false,
            plan,
        }
    }

    /// Keeps those of `fields` that `spec` has as this object's settings.
    pub(super) fn with_settings(mut self, spec: &Node, fields: &str) -> Self {
        let entries: Vec<_> =
            spec.entries().iter().filter(|entry| fields.split(' ').any(|field| entry.key == field)).cloned().collect();
        self.customises = !entries.is_empty();
        self.settings = Node::map(entries, spec.origin);
        self
    }

    pub(super) fn name(&self) -> String {
        self.folder.source().display(&self.folder.path)
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let gathered = |it: &Self| {
            it.watched.iter().filter(|path| !paths::has_manifest_extension(path)).cloned().collect::<Vec<_>>()
        };
        self.delivery == other.delivery && self.settings == other.settings && gathered(self) == gathered(other)
    }

    pub(super) fn add_inputs(&self, inputs: &mut Inputs) {
        let (source, graph) = (self.folder.source(), &self.folder.repository.graph);
        inputs.watched.extend(self.watched.iter().cloned());
        match &self.plan {
            Ok(Plan::Kustomize { generated, additions, .. }) => {
                if generated.is_none() {
                    graph.add_inputs(&self.folder.path, inputs);
                }
                for path in generated
                    .iter()
                    .flatten()
                    .chain(&additions.components)
                    .filter_map(|entry| source.join(&self.folder.path, entry).ok())
                {
                    match source.resolve(&path) {
                        Ok(found) if found.is_folder => graph.add_inputs(&found.path, inputs),
                        Ok(found) => inputs.files.extend([source.original(&found.path), source.original(&path)]),
                        Err(_) => drop(inputs.watched.insert(source.original(&path))),
                    }
                }
            }
            Ok(Plan::Manifests(files)) => inputs.files.extend(files.iter().cloned()),
            Ok(Plan::Skip { .. }) | Err(_) => {}
        }
    }

    pub(in crate::render) fn render(
        &self,
        build: &mut Build<'_>,
        notes: &mut Vec<(Origin, String)>,
    ) -> Result<Option<Kustomization>> {
        self.carry_out(build, notes).map_err(|error| error.or_at(self.origin))
    }

    fn carry_out(&self, build: &mut Build<'_>, notes: &mut Vec<(Origin, String)>) -> Result<Option<Kustomization>> {
        match self.plan.as_ref().map_err(Clone::clone)? {
            Plan::Skip { reason, remedy } => build.skip(self.origin, reason.clone(), remedy),
            Plan::Manifests(files) => {
                for path in files {
                    build.add_plain(&*self.folder.source().read(path)?, true, notes)?;
                }
            }
            Plan::Kustomize { generated, additions, stamps, substitution } => {
                let mut kustomization = match generated {
                    Some(resources) => Kustomization { resources: resources.clone(), ..Kustomization::default() },
                    None => self.folder.read_kustomization()?,
                };
                edit(&mut kustomization, additions);
                let scope = Arc::new(Scope { origin: self.origin, lister: None, component: None, is_deployer: true });
                build.outermost(&self.folder, &kustomization, Some(scope.clone()))?;
                substitution.iter().try_for_each(|substitution| substitution.apply(&mut build.resources, &scope))?;
                stamps.iter().try_for_each(|stamp| stamp.apply(&mut build.resources, &Default::default(), &scope))?;
                return Ok(Some(kustomization));
            }
        }
        Ok(None)
    }
}

/// Both tools edit the folder's own kustomization, so a prefix or an image entry takes the place of the folder's.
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
    own.components.extend(additions.components.iter().cloned());
    own.labels.extend(additions.labels.iter().cloned());
    own.replicas.extend(additions.replicas.iter().cloned());
    own.later_annotations = additions.annotations.clone();
    for new in &additions.images {
        match own.images.iter_mut().find(|image| image.name.text == new.name.text) {
            Some(image) => *image = new.clone(),
            None => own.images.push(new.clone()),
        }
    }
}
