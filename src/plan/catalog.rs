//! The schemas and StorageClasses that a run can see.
//!
//! For a custom kind, a CRD in the repository or the baseline wins; then what the user supplies; then the catalogue.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::definitions::{Definitions, Site, Upkeep};
use super::memory::Memory;
use crate::baseline::ObjectId;
use crate::discover::{Clusters, Placement};
use crate::gitops::{Delivery, Existing, Installations, Installed};
use crate::schema::{self, CataloguedKind, Definition, Schema, SuppliedSchemas};
use crate::validate::tree::is_true;
use crate::yaml::{Node, Text};

/// By group and kind.
type Kinds = FxHashMap<(Text, Text), Definitions>;

#[derive(Default)]
pub struct Catalog {
    kinds: Kinds,
    /// Those of the baseline.
    former_kinds: Kinds,
    clusters: Clusters,
    /// By name: whether any class of that name lets claims grow.
    expandable: FxHashMap<Text, bool>,
    supplied: SuppliedSchemas,
    pub(super) memory: Memory,
    flux: Installations,
    /// A deployer that was not followed seems to apply CRDs, which may be newer than a chart's own.
    pub has_unread_definitions: bool,
}

/// Objects of one target, of which the catalog takes what it needs.
pub struct Holding<'a> {
    pub target: &'a str,
    /// Where they are applied, and how. Empty if that is not known.
    pub rows: Vec<(Arc<Placement>, Delivery)>,
    pub objects: Vec<&'a Node>,
}

impl<'a> Holding<'a> {
    pub fn unplaced(target: &'a str, objects: Vec<&'a Node>) -> Self {
        Self { target, rows: Vec::new(), objects }
    }
}

impl Catalog {
    /// `baseline` serves for what no target has, and for the CRDs that an apply leaves as they are.
    pub fn new(
        rendered: &[Holding<'_>],
        baseline: &[Holding<'_>],
        supplied: SuppliedSchemas,
        clusters: Clusters,
    ) -> Self {
        let mut catalog = Self { supplied, clusters, ..Self::default() };
        baseline.iter().for_each(|holding| catalog.add(holding));
        let former_classes = std::mem::take(&mut catalog.expandable);
        (catalog.former_kinds, catalog.flux) = (std::mem::take(&mut catalog.kinds), Installations::default());
        rendered.iter().for_each(|holding| catalog.add(holding));
        for (name, is_expandable) in former_classes {
            catalog.expandable.entry(name).or_insert(is_expandable);
        }
        catalog
    }

    fn add(&mut self, holding: &Holding<'_>) {
        for node in &holding.objects {
            match node.text_at(&["kind"]) {
                "CustomResourceDefinition" => self.add_definition(holding, node),
                "StorageClass" => {
                    let name = node.text_at(&["metadata", "name"]).into();
                    *self.expandable.entry(name).or_default() |= is_true(node, &["allowVolumeExpansion"]);
                }
                _ => self.flux.add(holding.target, node),
            }
        }
    }

    fn add_definition(&mut self, Holding { target, rows, .. }: &Holding<'_>, node: &Node) {
        let key = (node.text_at(&["spec", "group"]).into(), node.text_at(&["spec", "names", "kind"]).into());
        let former = self.former_kinds.get(&key);
        let definitions = self.kinds.entry(key).or_default();
        if rows.is_empty() {
            definitions.add(node, Upkeep::Upgraded, target, None);
        }
        for (placement, delivery) in rows {
            let installed = || former?.installed(Site { target, placement: Some(placement) }, &self.clusters);
            let is_skipped = |existing| delivery.controller().skips(node, existing).is_some();
            let (node, upkeep) = match installed() {
                _ if !is_skipped(Existing::Something) => (node, Upkeep::Upgraded),
                Some(old) if old.node.get("spec") != node.get("spec") => (&old.node, Upkeep::Outdated),
                None if is_skipped(Existing::Nothing) && delivery.is_helm() && former.is_none() => {
                    (node, Upkeep::Absent)
                }
                _ => (node, Upkeep::Left),
            };
            definitions.add(node, upkeep, target, Some((self.clusters.key(placement), placement)));
        }
    }

    fn definitions(&self, id: &ObjectId) -> Option<&Definitions> {
        let key = (id.group.clone(), id.kind.clone());
        self.kinds.get(&key).or_else(|| self.former_kinds.get(&key))
    }

    pub(super) fn defines(&self, id: &ObjectId) -> bool {
        self.definitions(id).is_some() || schema::catalogued(&id.group, &id.kind).is_some()
    }

    /// Whether its version ceases to be served, which breaks even a manifest that stays as it is.
    pub(super) fn withdraws(&self, site: Site<'_>, id: &ObjectId, manifest: &Node) -> bool {
        let Some(former) = self.former_kinds.get(&(id.group.clone(), id.kind.clone())) else { return false };
        let version = manifest.text_at(&["apiVersion"]).rsplit('/').next().unwrap_or_default();
        let serves = |definition: &Definition| definition.served_versions().any(|served| served == version);
        former.in_force(site, &self.clusters).is_some_and(|(old, _)| serves(old))
            && self.own_definition(site, id).is_some_and(|now| !serves(now))
    }

    /// The CRD of the repository or the baseline that is in force there after the apply.
    pub fn own_definition(&self, site: Site<'_>, id: &ObjectId) -> Option<&Definition> {
        Some(self.definitions(id)?.in_force(site, &self.clusters)?.0)
    }

    /// What the apply does with that.
    pub(super) fn upkeep(&self, site: Site<'_>, id: &ObjectId) -> Option<Upkeep> {
        Some(self.definitions(id)?.in_force(site, &self.clusters)?.1)
    }

    /// The CRD that says which versions are served. The catalogue is too unsure of that to give one.
    pub(super) fn definition(&self, site: Site<'_>, id: &ObjectId) -> Option<&Definition> {
        self.own_definition(site, id).or_else(|| self.supplied.definition(&id.group, &id.kind))
    }

    /// The catalogue's entry for a kind, if neither that nor a supplied schema has this version of it.
    pub(super) fn catalogued_without(&self, id: &ObjectId, api_version: &str) -> Option<&CataloguedKind> {
        let (kind, version) = (schema::catalogued(&id.group, &id.kind)?, api_version.rsplit('/').next()?);
        let is_known = kind.versions().any(|known| known == version)
            || self.supplied.schema(&id.group, &id.kind, version).is_some();
        (!is_known).then_some(kind)
    }

    fn custom_schema(&self, site: Site<'_>, id: &ObjectId, version: &str) -> Option<Arc<Schema>> {
        if let Some(definition) = self.own_definition(site, id) {
            return definition.schema(version);
        }
        let catalogued = || schema::catalogued(&id.group, &id.kind)?.schema(version);
        self.supplied.schema(&id.group, &id.kind, version).or_else(catalogued)
    }

    /// For a kind without a schema, one that knows only the metadata.
    pub(super) fn schema(&self, site: Site<'_>, resource: &Node) -> Arc<Schema> {
        static UNKNOWN: LazyLock<Arc<Schema>> = LazyLock::new(|| Arc::new(Schema::of_unknown_kind()));
        let (id, api_version) = (ObjectId::of(resource), resource.text_at(&["apiVersion"]));
        let custom = || self.custom_schema(site, &id, api_version.rsplit('/').next()?);
        schema::builtin(api_version, &id.kind).map(Arc::new).or_else(custom).unwrap_or_else(|| UNKNOWN.clone())
    }

    /// An object with its defaults, as an admission policy gets it. `None` while it waits for values, and for a custom
    /// kind whose defaults only another CRD than the repository's could tell.
    pub fn as_admitted(&self, site: Site<'_>, manifest: &Node, namespace: &str) -> Option<Node> {
        let schema = self.schema(site, manifest);
        let is_known = schema.is_builtin() || self.own_definition(site, &ObjectId::of(manifest)).is_some();
        if !is_known || super::is_awaiting_values(manifest) {
            return None;
        }
        let mut object = super::store::stored(&super::merge::without_nulls(manifest), None, &schema);
        if !self.is_cluster_scoped(&ObjectId::of(manifest)) {
            object.get_mut("metadata")?.set("namespace", Node::string(namespace, manifest.origin));
        }
        Some(object)
    }

    pub fn is_cluster_scoped(&self, id: &ObjectId) -> bool {
        self.scope(id).unwrap_or(false)
    }

    /// Whether the kind is cluster-scoped, if anything says.
    pub fn scope(&self, id: &ObjectId) -> Option<bool> {
        let custom = || {
            let own = self.definitions(id).and_then(Definitions::any);
            match own.or_else(|| self.supplied.definition(&id.group, &id.kind)) {
                Some(definition) => Some(definition.is_cluster_scoped()),
                None => schema::catalogued(&id.group, &id.kind)?.is_cluster_scoped,
            }
        };
        schema::is_cluster_scoped(&id.group, &id.kind).or_else(custom)
    }

    /// Nothing tells which Flux a remote cluster has.
    pub(super) fn flux_at(&self, placement: &Placement) -> Option<Installed> {
        if placement.remote.is_some() { None } else { self.flux.at_root(&placement.root.path) }
    }

    pub(super) fn forbids_expansion(&self, class: &str) -> bool {
        self.expandable.get(class) == Some(&false)
    }
}
