//! The kustomize pipeline for one kustomization: the state of its build, and the order of its stages.

mod files;
mod includes;

use std::sync::Arc;

pub use includes::{MAX_INCLUDE_DEPTH, too_deep};

use super::error::{RenderError, Result};
use super::field_tables::{Additions, FieldTables};
use super::folder::{Folder, Inherited};
use super::fragments::Fragments;
use super::gap::{Gap, GapKind};
use super::kustomization::Kustomization;
use super::log::{Layer, LeftOut, Scope, Search, SearchMiss};
use super::plugins;
use super::provenance::Provenance;
use super::recovery::Loss;
use super::renderer::Renderer;
use super::resource::{KustomizeId, Resource};
use super::resources::Resources;
use super::transform::vars::Var;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{Node, Origin};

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
}
