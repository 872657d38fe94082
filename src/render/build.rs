//! The kustomize pipeline for one kustomization and its components.

use std::sync::Arc;

use super::documents::{DropCause, Manifests, manifests_in_file, settings_in};
use super::error::{Cause, RenderError, Result};
use super::field_tables::{Additions, FieldTables};
use super::fields::Word;
use super::finish::merge_repeated_annotations;
use super::folder::{Folder, Inherited};
use super::fragments::Fragments;
use super::gap::{Gap, GapKind};
use super::kustomization::Kustomization;
use super::log::{Layer, LeftOut, Scope, Search, SearchMiss};
use super::provenance::Provenance;
use super::recovery::{Loss, ends_the_build};
use super::renderer::Renderer;
use super::resource::{KustomizeId, Resource};
use super::resources::Resources;
use super::transform::vars::Var;
use super::{manifests, plugins, remote};
use crate::schema::kustomize::PatchSchema;
use crate::source::{File, paths};
use crate::yaml::{Document, Input, Node, Origin};

pub const MAX_INCLUDE_DEPTH: usize = 100;
const MAX_COMPONENTS: usize = 10_000;

/// What a kustomization hands to those that include it.
pub struct Built {
    pub resources: Vec<Arc<Resource>>,
    pub fragments: Fragments,
    pub tables: FieldTables,
    pub vars: Vec<Arc<Var>>,
    pub schema: Option<CustomSchema>,
    pub layer: Arc<Layer>,
    pub failure: Option<RenderError>,
    /// Every step was at least tried.
    pub is_finished: bool,
}

#[derive(Clone)]
pub struct CustomSchema {
    document: Node,
    schema: Arc<PatchSchema>,
}

pub struct Build<'r> {
    pub renderer: &'r Renderer,
    pub resources: Resources,
    pub fragments: Fragments,
    pub tables: FieldTables,
    pub vars: Vec<Arc<Var>>,
    pub layer: Layer,
    pub inherited: Inherited,
    /// The first failure, where the build could go on to find more.
    pub failure: Option<RenderError>,
    pub last_failure: Option<RenderError>,
    /// Resources made up for the patches of a partial layer, with what selects each.
    pub stand_ins: Vec<(Arc<super::Selector>, usize)>,
    /// The identities that were last offered to a patch that selected nothing, with their revision.
    pub candidates: (usize, Arc<[KustomizeId]>),
    schema: Option<CustomSchema>,
    depth: usize,
    components: usize,
}

/// The kustomization whose entries are being carried out.
#[derive(Clone)]
pub struct Site {
    pub folder: Folder,
    pub scope: Arc<Scope>,
    pub file_name: &'static str,
}

impl Site {
    /// Entries that a Flux or Argo CD object adds to a kustomization belong to that object.
    pub fn for_entry(&self, entry: Origin) -> Self {
        let deployer = self.scope.lister.as_ref().filter(|lister| lister.is_deployer && self.scope.component.is_none());
        let scope = deployer.filter(|_| entry.file != self.scope.origin.file).unwrap_or(&self.scope);
        Self { scope: scope.clone(), ..self.clone() }
    }
}

impl<'r> Build<'r> {
    pub fn new(renderer: &'r Renderer) -> Self {
        Self {
            renderer,
            resources: Resources::default(),
            fragments: Fragments::default(),
            tables: FieldTables::default(),
            vars: Vec::new(),
            layer: Layer::default(),
            inherited: Inherited::default(),
            failure: None,
            last_failure: None,
            stand_ins: Vec::new(),
            candidates: Default::default(),
            schema: None,
            depth: 0,
            components: 0,
        }
    }

    /// An empty build in the same surroundings.
    pub fn nested(&self) -> Self {
        let mut nested = Self { inherited: self.inherited.clone(), depth: self.depth + 1, ..Self::new(self.renderer) };
        nested.use_schema(self.schema.clone());
        nested
    }

    pub fn end(mut self, result: Result<()>) -> Built {
        let is_finished = result.is_ok();
        if let Err(error) = result {
            self.note_failure(error);
        }
        self.remove_stand_ins();
        self.layer.acts = std::mem::take(&mut self.resources.acts);
        self.layer.undefined_variables = std::mem::take(&mut self.resources.undefined_variables);
        self.layer.retired = self.resources.deleted.drain(..).map(|(_, resource)| resource).collect();
        let Self { fragments, tables, vars, schema, failure, .. } = self;
        Built {
            resources: self.resources.take(),
            fragments,
            tables,
            vars,
            schema,
            layer: Arc::new(self.layer),
            failure,
            is_finished,
        }
    }

    pub fn remove_stand_ins(&mut self) {
        for (_, slot) in std::mem::take(&mut self.stand_ins) {
            self.resources.remove(slot);
        }
    }

    pub fn skip(&mut self, at: Origin, kind: GapKind) {
        self.layer.partial = true;
        self.layer.skips.push(kind.at(at));
    }

    pub fn leave_out(&mut self, document: &Node, gap: Gap) {
        self.layer.left_out.push(LeftOut { gap, document: document.clone() });
    }

    /// Logs what an entry found. Among resources that are not all known, or among none, it misses nothing.
    pub fn searched(&mut self, origin: Origin, scope: &Arc<Scope>, miss: Option<SearchMiss>) {
        let is_known = |_: &SearchMiss| {
            !self.layer.partial
                && self.failure.is_none()
                && self.resources.iter().next().is_some()
                && self.resources.iter().all(|(_, resource)| !resource.is_unsure)
        };
        let miss = miss.filter(is_known);
        self.layer.searches.push(Search { origin, scope: scope.clone(), miss });
    }

    pub fn kustomize(
        &mut self,
        folder: &Folder,
        kustomization: &Kustomization,
        lister: Option<Arc<Scope>>,
    ) -> Result<()> {
        let component =
            (kustomization.is_component && lister.is_some()).then(|| folder.source().original(&folder.path));
        let scope = Arc::new(Scope { origin: kustomization.origin, lister, component, is_deployer: false });
        let site = Site { folder: folder.clone(), scope, file_name: kustomization.file_name };
        if folder.repository.remote.is_none() {
            self.layer.folders.push(folder.path.clone());
        }
        self.layer.dropped_documents.extend(&kustomization.dropped_documents);
        let outer_namespace = self.inherited.helm_namespace.clone();
        if self.renderer.options.helm.is_some() && !kustomization.namespace.is_empty() {
            self.inherited.helm_namespace = kustomization.namespace.text.clone();
        }
        let result = self.stages(&site, kustomization).map_err(|error| error.or_at(kustomization.origin));
        self.inherited.helm_namespace = outer_namespace;
        result
    }

    fn stages(&mut self, site: &Site, kustomization: &Kustomization) -> Result<()> {
        // The schema decides how every later patch merges.
        let make_final = |error| RenderError { is_final: true, ..error };
        if let Some(path) = kustomization.openapi_path.as_ref().filter(|_| self.schema.is_none())
            && let Some(document) = self.read_settings(site, path).map_err(make_final)?
        {
            let schema = Arc::new(PatchSchema::from_openapi(&document, false));
            self.adopt_schema(&CustomSchema { document, schema });
        }
        self.add_resources(site, &kustomization.resources)?;
        let (mut configured, mut defined) = (Additions::default(), Additions::default());
        for path in &kustomization.configurations {
            self.attempt(Loss::Changes, |build| match build.read_settings(site, path)? {
                Some(document) => configured.configure(&document).map_err(RenderError::in_configuration),
                None => Ok(()),
            })?;
        }
        for path in &kustomization.crds {
            self.attempt(Loss::Changes, |build| match build.read_settings(site, path)? {
                Some(document) => defined.learn_definitions(&document),
                None => Ok(()),
            })?;
        }
        self.tables.configure(&configured, &defined, kustomization.origin)?;
        let at_top = |error: RenderError| error.or_at(kustomization.origin);
        for generator in &kustomization.generated {
            let provenance = self.builtin_provenance(site, generator.plugin());
            self.attempt(Loss::Resources, |build| generator.run(build, site, provenance).map_err(at_top))?;
        }
        self.attempt(Loss::Resources, |build| {
            plugins::generate(build, site, &kustomization.generators).map_err(at_top)
        })?;
        for entry in &kustomization.components {
            let site = site.for_entry(entry.origin);
            self.attempt(Loss::Both, |build| build.add_component(&site, entry).map_err(|it| it.or_at(entry.origin)))?;
        }
        for step in kustomization.steps() {
            let (provenance, site) = (self.builtin_provenance(site, step.plugin), site.for_entry(step.at));
            let run = |build: &mut Self| step.transformer.run(build, &site, provenance).map_err(|it| it.or_at(step.at));
            self.attempt(Loss::Changes, run)?;
        }
        self.attempt(Loss::Changes, |build| {
            plugins::transform(build, site, &kustomization.transformers).map_err(at_top)
        })?;
        plugins::validate(self, site, &kustomization.validators)?;
        kustomization.vars.iter().try_for_each(|var| var.bind(self))
    }

    fn builtin_provenance(&self, site: &Site, kind: &str) -> Option<Arc<Provenance>> {
        let plugin = || KustomizeId { api_version: "builtin".into(), kind: kind.into(), ..KustomizeId::default() };
        self.inherited
            .provenance_root
            .is_some()
            .then(|| Arc::new(Provenance::file(&site.folder, site.file_name).configuring(plugin())))
    }

    fn use_schema(&mut self, custom: Option<CustomSchema>) {
        self.resources.schema = custom.as_ref().map(|custom| custom.schema.clone());
        self.inherited.schema = custom.as_ref().map_or(0, |custom| self.renderer.keep_alive(&custom.schema));
        self.schema = custom;
    }

    /// The first custom schema holds for the rest of the build. It supplants the built-in one only if
    /// kustomize had no cause to load that before.
    fn adopt_schema(&mut self, custom: &CustomSchema) {
        let is_unknown =
            |id: &KustomizeId| PatchSchema::builtin().is_cluster_scoped(&id.api_version, &id.kind).is_none();
        let was_merged =
            |resource: &Resource| resource.history.iter().any(|edit| edit.author.role == super::Role::MergePatch);
        let mut custom = custom.clone();
        if self.resources.iter().any(|(_, resource)| is_unknown(&resource.id) || was_merged(resource)) {
            custom.schema = Arc::new(PatchSchema::from_openapi(&custom.document, true));
        }
        self.use_schema(Some(custom));
    }

    /// Reads a file that an entry names. `None` if it is a URL that may not be fetched.
    pub fn read(&mut self, site: &Site, written: &Word) -> Result<Option<Arc<File>>> {
        if remote::is_http(written) {
            return remote::fetch_file(self, written);
        }
        let source = site.folder.source();
        let found = source.join(&site.folder.path, written).and_then(|path| source.resolve(&path));
        let found = found.map_err(|error| Cause::Source(error).at(written.origin))?;
        if !paths::is_within(&found.path, &site.folder.path) {
            if self.renderer.options.restrict_loading || site.folder.repository.remote.is_some() {
                return Err(Cause::Restricted(source.display(&found.path)).at(written.origin));
            }
            self.layer.foreign_reads.push(written.origin);
        }
        let file = source.read_resolved(&found).map_err(|error| Cause::Source(error).at(written.origin))?;
        Ok(if self.skips_locked(file.id, written.origin) { None } else { Some(file) })
    }

    /// The first document of a file of settings, which kustomize reads as YAML 1.1.
    pub fn read_settings(&mut self, site: &Site, written: &Word) -> Result<Option<Node>> {
        let Some(file) = self.read(site, written)? else { return Ok(None) };
        let (settings, unread) = settings_in(&file)?;
        self.layer.dropped_documents.extend(DropCause::NotFirst.of(&unread));
        Ok(Some(settings))
    }

    pub fn resources_of(&mut self, file: &File) -> Result<Vec<Document>> {
        let Manifests { documents, dropped } = manifests_in_file(file)?;
        self.layer.dropped_documents.extend(dropped);
        let mut documents = manifests::resources_in_text(&documents, file.text())?;
        for document in documents.iter_mut().filter(|document| document.irregular) {
            merge_repeated_annotations(&mut document.root);
        }
        Ok(documents)
    }

    /// The YAML in a string, such as an inline patch.
    pub fn embedded<'a>(&self, text: &'a Word) -> Input<'a> {
        let file = self.renderer.files().get(text.origin.file);
        Input::embedded(text, text.origin, file.as_ref().map_or("", |file| file.text()))
    }

    pub fn new_resource(&self, document: Document, provenance: Option<Arc<Provenance>>) -> Resource {
        let mut resource = Resource::new(document.root, self.resources.schema());
        (resource.irregular, resource.size) = (document.irregular, document.size);
        resource.memory.provenance = provenance;
        resource.memory.needs_hash =
            resource.node.text_at(&["metadata", "annotations", "internal.config.kubernetes.io/needsHashSuffix"])
                == "enabled";
        resource
    }

    pub fn add_documents(&mut self, site: &Site, documents: Vec<Document>, file: &Word) -> Result<()> {
        let provenance =
            self.inherited.provenance_root.is_some().then(|| Arc::new(Provenance::file(&site.folder, file)));
        for document in documents {
            let resource = self.new_resource(document, provenance.clone());
            self.resources.add(Arc::new(resource), file.origin)?;
        }
        Ok(())
    }

    pub fn add_resources(&mut self, site: &Site, entries: &[Word]) -> Result<()> {
        for entry in entries {
            self.attempt(Loss::Resources, |build| {
                build.add_resource(site, entry).map_err(|it| it.or_at(entry.origin))
            })?;
        }
        Ok(())
    }

    fn add_resource(&mut self, site: &Site, entry: &Word) -> Result<()> {
        let source = site.folder.source();
        let local = source.join(&site.folder.path, entry).and_then(|path| source.resolve(&path));
        let is_file = match &local {
            _ if remote::is_http(entry) => remote::is_file(self, entry),
            Ok(found) => !found.is_folder,
            Err(_) => remote::GitUrl::parse(entry).is_none(),
        };
        if !is_file {
            return self.open_folder(site, entry)?.map_or(Ok(()), |folder| self.add_base(site, &folder, entry));
        }
        let Some(file) = self.read(site, entry)? else { return Ok(()) };
        let documents = self.resources_of(&file)?;
        self.add_documents(site, documents, entry)
    }

    /// `None` for a remote base that may not be fetched.
    fn open_folder(&mut self, site: &Site, entry: &Word) -> Result<Option<Folder>> {
        if self.depth >= MAX_INCLUDE_DEPTH {
            return Err(too_deep(entry.origin));
        }
        if let Some(url) = remote::GitUrl::parse(entry) {
            return remote::fetch_folder(self, &url, entry.origin);
        }
        if entry.is_empty() || entry.starts_with('/') {
            return Err(RenderError::invalid(
                entry.origin,
                "the path of a base or component must be relative, and not empty",
            ));
        }
        let source = site.folder.source();
        let found = source.resolve(&source.join(&site.folder.path, entry)?)?;
        if !found.is_folder {
            return Err(RenderError::invalid(entry.origin, "a component must be a folder"));
        }
        site.folder.repository.graph.ensure_finite(&found.path)?;
        Ok(Some(Folder { repository: site.folder.repository.clone(), path: found.path }))
    }

    fn add_base(&mut self, site: &Site, folder: &Folder, entry: &Word) -> Result<()> {
        let kustomization = folder.kustomization()?;
        if kustomization.is_component {
            return Err(RenderError::invalid(entry.origin, "this is a Component: list it under `components`"));
        }
        let render = || {
            let mut base = self.nested();
            let result = base.kustomize(folder, &kustomization, None);
            Arc::new(base.end(result))
        };
        // Remote bases can form cycles that the graph does not see, on which a shared cache would deadlock.
        let built = match folder.repository.remote {
            None => folder.repository.built.get_or_init(&(folder.path.clone(), self.inherited.clone()), render),
            Some(_) => render(),
        };
        self.absorb_log(&built)?;
        ensure_no_parent(site, built.layer.all().iter().flat_map(|layer| &layer.folders), entry)?;
        if let Some(custom) = built.schema.as_ref().filter(|_| self.schema.is_none()) {
            self.adopt_schema(custom);
        }
        for resource in &built.resources {
            self.resources.add(resource.clone(), entry.origin)?;
        }
        self.fragments.extend(&built.fragments);
        self.tables.merge(&built.tables, entry.origin)?;
        built.vars.iter().try_for_each(|var| var.declare(&mut self.vars))
    }

    /// Links another build's log into this one, and stops if that build did not get to its end.
    pub fn absorb_log(&mut self, built: &Built) -> Result<()> {
        self.layer.bases.push(built.layer.clone());
        self.layer.partial |= built.layer.partial || !built.is_finished;
        let Some(failure) = &built.failure else { return Ok(()) };
        self.failed_with(failure);
        // What a failed base would have given is unknown, so no patch is accused of missing it.
        self.layer.partial = true;
        if built.is_finished && !ends_the_build(failure) { Ok(()) } else { Err(failure.clone()) }
    }

    fn add_component(&mut self, site: &Site, entry: &Word) -> Result<()> {
        let Some(folder) = self.open_folder(site, entry)? else { return Ok(()) };
        let component = folder.kustomization()?;
        if !component.is_component {
            return Err(RenderError::invalid(
                entry.origin,
                "this is no Component: list it under `resources`, or give it `kind: Component`",
            ));
        }
        self.components += 1;
        if self.components > MAX_COMPONENTS {
            let detail = format!("components are applied more than {MAX_COMPONENTS} times");
            return Err(Cause::Limit { name: "component", detail }.at(entry.origin));
        }
        let (folders, bases) = (self.layer.folders.len(), self.layer.bases.len());
        self.depth += 1;
        let result = self.kustomize(&folder, &component, Some(site.scope.clone()));
        self.depth -= 1;
        result?;
        let below = self.layer.bases[bases..].iter().flat_map(Layer::all).flat_map(|layer| &layer.folders);
        ensure_no_parent(site, self.layer.folders[folders..].iter().chain(below), entry)?;
        self.resources.ensure_distinct(entry.origin)
    }
}

pub fn too_deep(at: Origin) -> RenderError {
    Cause::Limit {
        name: "include depth",
        detail: format!("kustomizations include each other more than {MAX_INCLUDE_DEPTH} deep"),
    }
    .at(at)
}

/// kustomize takes any folder above the including one for a cycle.
fn ensure_no_parent<'a>(site: &Site, mut included: impl Iterator<Item = &'a String>, entry: &Word) -> Result<()> {
    let Folder { repository, path } = &site.folder;
    match included.find(|above| repository.remote.is_none() && paths::is_within(path, above)) {
        Some(above) => Err(Cause::IncludesParent {
            above: repository.source.display(above),
            below: repository.source.display(path),
        }
        .at(entry.origin)),
        None => Ok(()),
    }
}
