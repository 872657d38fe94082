//! The CRDs and StorageClasses that a run can see.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::tree::is_true;
use crate::baseline::ObjectId;
use crate::schema::{self, Definition, Schema};
use crate::yaml::{Node, Text};

#[derive(Default)]
pub struct Catalog {
    kinds: FxHashMap<(Text, Text), Definitions>,
    /// By name: whether any class of that name lets claims grow.
    expandable: FxHashMap<Text, bool>,
}

/// Targets may be different clusters, each with its own release of a CRD.
#[derive(Default)]
struct Definitions {
    distinct: Vec<Definition>,
    by_target: FxHashMap<String, usize>,
}

impl Catalog {
    /// `rendered` pairs each object with its target. `baseline` serves only for what no target has.
    pub fn new<'a>(
        rendered: impl Iterator<Item = (&'a str, &'a Node)>,
        baseline: impl Iterator<Item = (&'a str, &'a Node)>,
    ) -> Self {
        let mut catalog = Self::of(baseline);
        let Self { kinds, expandable } = Self::of(rendered);
        catalog.kinds.extend(kinds);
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
                _ => {}
            }
        }
        catalog
    }

    fn definitions(&self, id: &ObjectId) -> Option<&Definitions> {
        self.kinds.get(&(id.group.clone(), id.kind.clone()))
    }

    /// The target's own CRD, or else the one on which all others agree.
    pub(super) fn definition(&self, target: &str, id: &ObjectId) -> Option<&Definition> {
        let Definitions { distinct, by_target } = self.definitions(id)?;
        distinct.get(by_target.get(target).copied().or((distinct.len() == 1).then_some(0))?)
    }

    /// For a kind without a schema, one that knows only the metadata.
    pub(super) fn schema(&self, target: &str, resource: &Node) -> Arc<Schema> {
        static UNKNOWN: LazyLock<Arc<Schema>> = LazyLock::new(|| Arc::new(Schema::of_unknown_kind()));
        let (id, api_version) = (ObjectId::of(resource), resource.text_at(&["apiVersion"]));
        let custom = || self.definition(target, &id)?.schema(api_version.rsplit('/').next()?);
        schema::builtin(api_version, &id.kind).map(Arc::new).or_else(custom).unwrap_or_else(|| UNKNOWN.clone())
    }

    pub fn is_cluster_scoped(&self, id: &ObjectId) -> bool {
        self.scope(id).unwrap_or(false)
    }

    /// Whether the kind is cluster-scoped, if anything says.
    pub fn scope(&self, id: &ObjectId) -> Option<bool> {
        let custom = || Some(self.definitions(id)?.distinct.first()?.is_cluster_scoped());
        schema::is_cluster_scoped(&id.group, &id.kind).or_else(custom)
    }

    pub(super) fn forbids_expansion(&self, class: &str) -> bool {
        self.expandable.get(class) == Some(&false)
    }
}
