//! Finds the object of a baseline that a manifest stands for.

use rustc_hash::FxHashMap;

use super::Catalog;
use super::generated::stem;
use crate::baseline::{ObjectId, State, Stored};

pub(super) const DEFAULT_NAMESPACE: &str = "default";

pub(super) struct Index<'a> {
    pub objects: &'a [Stored],
    /// Of two manifests of one object, the later one.
    pub by_id: FxHashMap<ObjectId, usize>,
    /// Live objects without regard to their namespace; `None` where that is ambiguous.
    by_name: FxHashMap<ObjectId, Option<usize>>,
    /// Generated objects without their hash: the newest of each.
    by_stem: FxHashMap<ObjectId, usize>,
}

impl<'a> Index<'a> {
    pub fn new(objects: &'a [Stored], catalog: &Catalog) -> Self {
        let mut index =
            Self { objects, by_id: FxHashMap::default(), by_name: FxHashMap::default(), by_stem: FxHashMap::default() };
        let created = |position: usize| objects[position].node.text_at(&["metadata", "creationTimestamp"]);
        for (position, stored) in objects.iter().enumerate().filter(|(_, stored)| stored.state != State::Schema) {
            let id = ObjectId::of(&stored.node);
            let id = match &stored.default_namespace {
                _ if catalog.is_cluster_scoped(&id) => id.in_namespace(""),
                Some(namespace) if id.namespace.is_empty() => id.in_namespace(namespace),
                _ => id,
            };
            if stored.state == State::Live {
                index.by_name.entry(id.in_namespace("")).and_modify(|only| *only = None).or_insert(Some(position));
            }
            if let Some(stem) = stem(&id) {
                let newest = index.by_stem.entry(stem).or_insert(position);
                *newest = std::cmp::max_by_key(*newest, position, |position| created(*position));
            }
            index.by_id.insert(id, position);
        }
        index
    }

    /// `namespace` is the one stated for objects that name none.
    pub fn find(&self, id: &ObjectId, namespace: Option<&str>) -> Option<usize> {
        if let Some(position) = placed(&self.by_id, id, namespace) {
            return Some(position);
        }
        // The server drops the namespace that kustomize gives to a cluster-scoped kind that it does not know.
        if let Some(&position) = self.by_id.get(&id.in_namespace(""))
            && self.objects[position].state == State::Live
        {
            return Some(position);
        }
        // Nobody said where the object goes, and the dump has it in just one place.
        if namespace.is_none() { *self.by_name.get(id)? } else { None }
    }

    /// The same generated object under an earlier hash.
    pub fn find_predecessor(&self, id: &ObjectId, namespace: Option<&str>) -> Option<usize> {
        placed(&self.by_stem, &stem(id)?, namespace)
    }
}

/// Naming the default namespace and naming none are the same.
fn placed(map: &FxHashMap<ObjectId, usize>, id: &ObjectId, namespace: Option<&str>) -> Option<usize> {
    let default = namespace.unwrap_or(DEFAULT_NAMESPACE);
    let other_spelling = || match id.namespace.as_str() {
        "" => map.get(&id.in_namespace(default)),
        own if own == default => map.get(&id.in_namespace("")),
        _ => None,
    };
    map.get(id).or_else(other_spelling).copied()
}
