//! Renders targets, sharing the work on their bases.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::build::{Build, Built, Site};
use super::error::{RenderError, Result};
use super::finish::finish;
use super::folder::{Folder, Repository};
use super::fragments::Fragments;
use super::gap::{Gap, GapKind};
use super::graph::Graph;
use super::kustomization::Kustomization;
use super::log::{Edit, Layer, LeftOut, Scope};
use super::manifests::{is_manifest, is_near_manifest};
use super::recipe::Recipe;
use super::recovery::Loss;
use super::release::Inflation;
use super::remote::Remotes;
use super::resource::Resource;
use super::transform::patches;
use crate::helm::Charts;
use crate::schema::kustomize::PatchSchema;
use crate::source::{AllowedHosts, Cache, File, Files, Source};
use crate::yaml::{Document, Node, Origin};

#[derive(Clone, Default)]
pub struct Options {
    /// Refuse a file outside its kustomization's folder, as `kustomize build` does by default.
    pub restrict_loading: bool,
    pub helm: Option<Arc<Charts>>,
    /// What releases see, unless their cluster has its own.
    pub kubernetes_version: Option<crate::schema::Version>,
    /// Leave a chart's output as it is, random values included.
    pub is_verbatim: bool,
    pub allow_remote: bool,
    pub hosts: AllowedHosts,
    /// Where fetched bases, files and charts are kept.
    pub cache: Arc<Cache>,
    /// For each run of helm or git, and each download.
    pub timeout: Duration,
}

pub struct Renderer {
    pub(super) options: Options,
    pub(super) repository: Arc<Repository>,
    pub(super) remotes: Remotes,
    schemas: Mutex<Vec<Arc<PatchSchema>>>,
}

pub struct Rendered {
    /// In output order. Of a failed or skipped target, only those that were reached.
    pub resources: Vec<Arc<Resource>>,
    pub fragments: Fragments,
    pub layer: Arc<Layer>,
    pub failure: Option<RenderError>,
    /// Every step was at least tried, so the resources have their final names.
    pub is_finished: bool,
    /// What a reader should know of it, each with its place.
    pub notes: Vec<(Origin, String)>,
}

impl Rendered {
    pub fn skips(&self) -> impl Iterator<Item = &Gap> {
        let layers = if self.layer.partial { self.layer.all() } else { Vec::new() };
        layers.into_iter().flat_map(|layer| &layer.skips)
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        self.layer.all().into_iter().flat_map(|layer| &layer.left_out).cloned().collect()
    }

    pub fn is_complete(&self) -> bool {
        self.failure.is_none() && !self.layer.partial
    }

    pub fn charts(&self) -> Vec<Arc<Inflation>> {
        self.layer.all().into_iter().flat_map(|layer| &layer.charts).cloned().collect()
    }

    pub fn revisions(&self) -> Vec<super::Revision> {
        self.layer.all().into_iter().flat_map(|layer| &layer.revisions).cloned().collect()
    }

    /// Why it failed or is only partly known, and where.
    pub fn problem(&self) -> Option<(Origin, String)> {
        match &self.failure {
            Some(failure) => Some((failure.at, failure.to_string())),
            None => {
                self.skips().next().map(|skip| (skip.at, format!("{}; {}", skip.kind.reason(), skip.kind.remedy())))
            }
        }
    }

    pub fn objects(&self) -> Arc<[Object]> {
        self.resources.iter().map(|resource| resource.object()).collect()
    }
}

impl Resource {
    pub fn object(&self) -> Object {
        let (node, history) = (self.node.clone(), self.history.clone());
        Object { node, history, is_unsure: self.is_unsure, is_from_chart: self.memory.from_helm, extent: Extent::Whole }
    }
}

/// A finished resource, as the API server will read it.
#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    /// Every change since it was read, oldest first. It tells who removed a field, which the tree cannot.
    pub history: Vec<Arc<Edit>>,
    /// Something that was not read may change it further.
    pub is_unsure: bool,
    pub is_from_chart: bool,
    pub extent: Extent,
}

/// How much of a resource an object has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Only what one patch writes into a resource that was not read. Its `target` may not say which API group is meant.
    Fragment {
        is_group_guessed: bool,
    },
}

impl Renderer {
    pub fn new(source: Arc<Source>, options: Options) -> Self {
        Self {
            options,
            repository: Repository::new(source, None),
            remotes: Remotes::default(),
            schemas: Mutex::default(),
        }
    }

    /// A renderer for `source`, an earlier commit or an edited tree, that reuses what this one knows of unchanged folders.
    pub fn at_commit(&self, source: Arc<Source>) -> Self {
        let earlier = Self::new(source, self.options.clone());
        earlier.repository.graph.inherit_from(&self.repository.graph);
        earlier
    }

    pub fn of_other_repository(&self, source: Arc<Source>) -> Self {
        Self::new(source, self.options.clone())
    }

    pub fn hosts(&self) -> &AllowedHosts {
        &self.options.hosts
    }

    pub fn cache(&self) -> &Cache {
        &self.options.cache
    }

    pub fn runs_helm(&self) -> bool {
        self.options.helm.is_some()
    }

    pub fn helm_that_rendered(&self) -> Option<&crate::helm::HelmVersion> {
        self.options.helm.as_ref()?.version_that_rendered()
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.repository.source
    }

    pub fn repository(&self) -> &Arc<Repository> {
        &self.repository
    }

    pub fn graph(&self) -> &Graph {
        &self.repository.graph
    }

    pub fn files(&self) -> &Arc<Files> {
        self.source().files()
    }

    /// The address of a schema, which stays its own for the whole run and so can key a cache.
    pub(super) fn keep_alive(&self, schema: &Arc<PatchSchema>) -> usize {
        let mut schemas = self.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if !schemas.iter().any(|kept| Arc::ptr_eq(kept, schema)) {
            schemas.push(schema.clone());
        }
        Arc::as_ptr(schema).addr()
    }

    pub fn render(&self, recipe: &Recipe) -> Rendered {
        let mut build = Build::new(self);
        let mut notes = Vec::new();
        let outcome = self.carry_out(&mut build, recipe, &mut notes);
        let built = build.end(outcome.as_ref().map(drop).map_err(Clone::clone));
        let mut resources = built.resources;
        if let Ok(Some(kustomization)) = outcome {
            kustomization.order.and_then(Result::ok).unwrap_or_default().sort(&mut resources);
        }
        for resource in resources.iter().filter(|resource| resource.is_decrypted && resource.memory.needs_hash) {
            let note =
                format!("the hash in the name of {} is made from ciphertext, so the cluster has another", resource.id);
            notes.push((resource.declared_at(), note));
        }
        let Built { layer, failure, is_finished, fragments, .. } = built;
        Rendered { resources, fragments, layer, failure, is_finished, notes }
    }

    /// Renders a git URL, as `kustomize build URL` does.
    pub fn render_url(&self, url: &str) -> Option<Rendered> {
        let url = super::remote::GitUrl::parse(url)?;
        let mut build = Build::new(self);
        Some(match super::remote::fetch_folder(&mut build, &url, Origin::NONE) {
            Ok(Some(folder)) => {
                let remote =
                    Self { repository: folder.repository, ..Self::new(self.source().clone(), self.options.clone()) };
                remote.render(&Recipe::Kustomization(folder.path))
            }
            other => {
                let built = build.end(other.map(drop));
                Rendered {
                    resources: Vec::new(),
                    fragments: built.fragments,
                    layer: built.layer,
                    failure: built.failure,
                    is_finished: false,
                    notes: Vec::new(),
                }
            }
        })
    }

    /// Stands for the kustomization that a patch set lacks.
    pub(super) fn top(&self) -> Site {
        let scope = Arc::new(Scope { origin: Origin::NONE, lister: None, component: None, is_deployer: false });
        Site { folder: Folder { repository: self.repository.clone(), path: String::new() }, scope, file_name: "" }
    }

    /// Returns the outermost kustomization, if there is one.
    fn carry_out(
        &self,
        build: &mut Build<'_>,
        recipe: &Recipe,
        notes: &mut Vec<(Origin, String)>,
    ) -> Result<Option<Kustomization>> {
        match recipe {
            Recipe::Kustomization(path) => {
                let folder = Folder { repository: self.repository.clone(), path: path.clone() };
                let kustomization = folder.read_kustomization()?;
                build.outermost(&folder, &kustomization, None)?;
                return Ok(Some(kustomization));
            }
            Recipe::Customized(customized) => return customized.render(build, notes),
            Recipe::Manifests { files, searched } => {
                for path in files {
                    build.add_plain_file(self.source(), path, *searched)?;
                }
            }
            Recipe::StandardInput(file) => build.add_plain(file, false, |_| false)?,
            Recipe::PatchSet { bases, patches } => {
                for base in bases {
                    let rendered = self.render(base);
                    build.layer.partial |= rendered.layer.partial;
                    build.fragments.extend(&rendered.fragments);
                    build.layer.bases.push(rendered.layer);
                    notes.extend(rendered.notes);
                    if let Some(failure) = rendered.failure {
                        build.failed_with(&failure);
                        return Err(failure);
                    }
                    rendered
                        .resources
                        .into_iter()
                        .try_for_each(|resource| build.resources.add(resource, Origin::NONE).map(drop))?;
                }
                let files: Result<Vec<_>, _> = patches.iter().map(|path| self.source().read(path)).collect();
                patches::apply_loose(build, &self.top(), &files?)?;
            }
            Recipe::PatchesAlone(files) => {
                build.layer.partial = true;
                patches::apply_loose(build, &self.top(), files)?;
            }
        }
        Ok(None)
    }
}

impl Build<'_> {
    pub(super) fn outermost(
        &mut self,
        folder: &Folder,
        kustomization: &Kustomization,
        deployer: Option<Arc<Scope>>,
    ) -> Result<()> {
        folder.repository.graph.ensure_finite(&folder.path)?;
        self.inherited.provenance_root = kustomization.build_metadata.any.then(|| folder.path.as_str().into());
        self.kustomize(folder, kustomization, deployer)?;
        finish(self, kustomization, &folder.path)
    }

    fn add_plain_file(&mut self, source: &Source, path: &str, searched: bool) -> Result<()> {
        self.attempt(Loss::Resources, |build| build.add_plain(&*source.read(path)?, searched, |_| false))
    }

    /// Adds manifests as `kubectl apply -f` reads them.
    pub(super) fn add_plain(
        &mut self,
        file: &File,
        searched: bool,
        is_named_when_applied: fn(&Node) -> bool,
    ) -> Result<()> {
        self.add_as_applied(file.documents()?.to_vec(), searched, is_named_when_applied)
    }

    pub(super) fn add_as_applied(
        &mut self,
        mut queue: Vec<Document>,
        searched: bool,
        is_named_when_applied: fn(&Node) -> bool,
    ) -> Result<()> {
        queue.reverse();
        while let Some(document) = queue.pop() {
            let root = &document.root;
            if let Some(items) = root.get("items").filter(|_| root.text_at(&["kind"]).ends_with("List")) {
                queue.extend(items.items().iter().rev().map(|item| document.part(item.clone(), items.items().len())));
                continue;
            }
            if root.is_blank() || searched && !is_manifest(root) && !is_near_manifest(root) {
                continue;
            }
            let stem = root.at(&["metadata", "generateName"]).filter(|_| root.at(&["metadata", "name"]).is_none());
            if stem.is_some() && !is_named_when_applied(root) {
                self.leave_out(root, GapKind::NoIdentity.at(root.origin));
                continue;
            }
            let name = if stem.is_some() { "metadata.generateName" } else { "metadata.name" };
            if let Some(field) = ["apiVersion", "kind", name].iter().find(|field| text_of(root, field).is_empty()) {
                return Err(RenderError::invalid(
                    root.origin,
                    format!("this document has no `{field}`, so it is no manifest"),
                ));
            }
            let resource = self.new_resource(Document { root: root.as_yaml_1_1(), ..document.clone() }, None);
            for slot in self.resources.known_as(&resource.id) {
                let is_same = |it: &&Arc<Resource>| text_of(&it.node, name) == text_of(root, name);
                let Some(earlier) = self.resources.get(slot).filter(is_same).cloned() else { continue };
                self.leave_out(&earlier.node, GapKind::DefinedAgain(resource.id.to_string()).at(earlier.declared_at()));
                self.resources.remove(slot);
            }
            self.resources.add_unchecked(Arc::new(resource), root.origin)?;
        }
        Ok(())
    }
}

fn text_of<'a>(node: &'a Node, dotted: &str) -> &'a str {
    dotted.split('.').try_fold(node, Node::get).map_or("", Node::text)
}
