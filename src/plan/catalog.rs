//! The schemas and StorageClasses that a run can see.
//!
//! For a custom kind, a CRD in the repository or the baseline wins; then what the user supplies; then the catalogue.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::memory::Memory;
use crate::baseline::ObjectId;
use crate::discover::Placement;
use crate::gitops::{Installations, Installed};
use crate::schema::{self, CataloguedKind, Definition, Schema, SuppliedSchemas};
use crate::validate::tree::is_true;
use crate::yaml::{Node, Text};

#[derive(Default)]
pub struct Catalog {
    kinds: FxHashMap<(Text, Text), Definitions>,
    /// By name: whether any class of that name lets claims grow.
    expandable: FxHashMap<Text, bool>,
    supplied: SuppliedSchemas,
    pub(super) memory: Memory,
    /// By group and kind, the versions that the baseline serves and no target does.
    withdrawn: FxHashMap<(Text, Text), Vec<String>>,
    flux: Installations,
}

/// Targets may be different clusters, each with its own release of a CRD.
#[derive(Default)]
struct Definitions {
    distinct: Vec<Definition>,
    by_target: FxHashMap<String, usize>,
}

impl Definitions {
    fn served(&self) -> impl Iterator<Item = String> {
        self.distinct.iter().flat_map(Definition::served_versions).map(str::to_owned)
    }
}

impl Catalog {
    /// `rendered` pairs each object with its target. `baseline` serves only for what no target has.
    pub fn new<'a>(
        rendered: impl Iterator<Item = (&'a str, &'a Node)>,
        baseline: impl Iterator<Item = (&'a str, &'a Node)>,
        supplied: SuppliedSchemas,
    ) -> Self {
        let mut catalog = Self { supplied, ..Self::of(baseline) };
        let Self { kinds, expandable, flux, .. } = Self::of(rendered);
        catalog.flux = flux;
        for (key, now) in kinds {
            let mut versions: Vec<String> = catalog.kinds.get(&key).into_iter().flat_map(Definitions::served).collect();
            versions.retain(|version| !now.served().any(|served| served == *version));
            catalog.withdrawn.extend((!versions.is_empty()).then(|| (key.clone(), versions)));
            catalog.kinds.insert(key, now);
        }
        catalog.expandable.extend(expandable);
        catalog
    }

    fn of<'a>(objects: impl Iterator<Item = (&'a str, &'a Node)>) -> Self {
        let mut catalog = Self::default();
        for (target, node) in objects {
            match node.text_at(&["kind"]) {
                "CustomResourceDefinition" => {
                    let key =
                        (node.text_at(&["spec", "group"]).into(), node.text_at(&["spec", "names", "kind"]).into());
                    let Definitions { distinct, by_target } = catalog.kinds.entry(key).or_default();
                    let known = distinct.iter().position(|known| known.node.get("spec") == node.get("spec"));
                    by_target.insert(target.to_owned(), known.unwrap_or(distinct.len()));
                    distinct.extend(known.is_none().then(|| Definition::new(node)));
                }
                "StorageClass" => {
                    let name = node.text_at(&["metadata", "name"]).into();
                    *catalog.expandable.entry(name).or_default() |= is_true(node, &["allowVolumeExpansion"]);
                }
                _ => catalog.flux.add(target, node),
            }
        }
        catalog
    }

    fn definitions(&self, id: &ObjectId) -> Option<&Definitions> {
        self.kinds.get(&(id.group.clone(), id.kind.clone()))
    }

    pub(super) fn defines(&self, id: &ObjectId) -> bool {
        self.definitions(id).is_some() || schema::catalogued(&id.group, &id.kind).is_some()
    }

    /// Whether its version ceases to be served, which breaks even a manifest that stays as it is.
    pub(super) fn withdraws(&self, id: &ObjectId, manifest: &Node) -> bool {
        let versions = self.withdrawn.get(&(id.group.clone(), id.kind.clone())).map_or(&[][..], Vec::as_slice);
        versions.iter().any(|version| manifest.text_at(&["apiVersion"]).rsplit('/').next() == Some(version))
    }

    /// The target's own CRD, or else the one on which all others agree.
    fn own_definition(&self, target: &str, id: &ObjectId) -> Option<&Definition> {
        let Definitions { distinct, by_target } = self.definitions(id)?;
        distinct.get(by_target.get(target).copied().or((distinct.len() == 1).then_some(0))?)
    }

    /// The CRD that says which versions are served. The catalogue is too unsure of that to give one.
    pub(super) fn definition(&self, target: &str, id: &ObjectId) -> Option<&Definition> {
        self.own_definition(target, id).or_else(|| self.supplied.definition(&id.group, &id.kind))
    }

    /// The catalogue's entry for a kind, if neither that nor a supplied schema has this version of it.
    pub(super) fn catalogued_without(&self, id: &ObjectId, api_version: &str) -> Option<&CataloguedKind> {
        let (kind, version) = (schema::catalogued(&id.group, &id.kind)?, api_version.rsplit('/').next()?);
        let is_known = kind.versions().any(|known| known == version)
            || self.supplied.schema(&id.group, &id.kind, version).is_some();
        (!is_known).then_some(kind)
    }

    fn custom_schema(&self, target: &str, id: &ObjectId, version: &str) -> Option<Arc<Schema>> {
        if let Some(definition) = self.own_definition(target, id) {
            return definition.schema(version);
        }
        let catalogued = || schema::catalogued(&id.group, &id.kind)?.schema(version);
        self.supplied.schema(&id.group, &id.kind, version).or_else(catalogued)
    }

    /// For a kind without a schema, one that knows only the metadata.
    pub(super) fn schema(&self, target: &str, resource: &Node) -> Arc<Schema> {
        static UNKNOWN: LazyLock<Arc<Schema>> = LazyLock::new(|| Arc::new(Schema::of_unknown_kind()));
        let (id, api_version) = (ObjectId::of(resource), resource.text_at(&["apiVersion"]));
        let custom = || self.custom_schema(target, &id, api_version.rsplit('/').next()?);
        schema::builtin(api_version, &id.kind).map(Arc::new).or_else(custom).unwrap_or_else(|| UNKNOWN.clone())
    }

    pub fn is_cluster_scoped(&self, id: &ObjectId) -> bool {
        self.scope(id).unwrap_or(false)
    }

    /// Whether the kind is cluster-scoped, if anything says.
    pub fn scope(&self, id: &ObjectId) -> Option<bool> {
        let custom = || {
            let own = self.definitions(id).and_then(|definitions| definitions.distinct.first());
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
