//! The resources of a layer. Every write passes through [`Resources::edit`], which logs it.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::error::{Cause, Result};
use super::log::{Act, Author, Edit, Scope, Touch};
use super::resource::{Form, KustomizeId, Resource};
use crate::patch::{self, Hop, Journal, MAX_RESOURCE_MIB, PatchErrorKind, Route, WriteKind};
use crate::schema::kustomize::{PatchSchema, Shape};
use crate::yaml::{Kind, MAX_NESTING, Node, Origin, Scalar};

const MAX_RESOURCES: usize = 200_000;
const MAX_TARGET_MIB: usize = 512;

#[derive(Default)]
pub struct Resources {
    /// A deleted resource leaves its slot empty, so that slots can stand for resources in the log.
    slots: Vec<Option<Arc<Resource>>>,
    /// The slots that have or had a name, or a name in a namespace. It may list too many.
    index: FxHashMap<u64, SmallVec<[u32; 2]>>,
    /// How many slots the index covers; the rest are added when it is next asked.
    indexed: usize,
    size: usize,
    /// Rises whenever a resource may have come, gone or been renamed.
    pub(super) revision: usize,
    pub deleted: Vec<(usize, Arc<Resource>)>,
    pub schema: Option<Arc<PatchSchema>>,
    pub acts: Vec<Act>,
    pub undefined_variables: Vec<super::UndefinedVariable>,
    /// For each patched slot: the scope that patched it last, and the resource before it began.
    patched: FxHashMap<usize, (Arc<Scope>, Node)>,
}

/// A resource being written to.
pub struct Editor<'a> {
    pub resource: &'a mut Resource,
    pub journal: Journal,
    pub schema: &'a PatchSchema,
}

impl<'a> Editor<'a> {
    pub fn shape(&self) -> Shape<'a> {
        self.schema.shape_of(&self.resource.node)
    }

    pub fn put(&mut self, route: &[Hop], value: Node) -> Result<()> {
        let (origin, shape) = (value.origin, self.shape());
        let old = Hop::follow(&self.resource.node, route).map(|old| old.origin);
        self.resource.form = Form::AsWritten;
        self.resource.irregular |= !value.is_scalar() && !value.is_blank()
            || value.as_scalar().is_some_and(Scalar::is_fragile)
            || route.iter().any(|hop| matches!(hop, Hop::Key(key) if Kind::of_plain(key) != Kind::String));
        if patch::put(&mut self.resource.node, route, value, shape, &mut self.journal).is_none() {
            return Err(Cause::Invalid(format!(
                "{}: a scalar or list stands in the way of this write",
                self.resource.id
            ))
            .at(origin));
        }
        self.update_twins(route, old);
        Ok(())
    }

    /// Gives the value at `route` to the places that shared its old value, which had the origin `old`.
    pub fn update_twins(&mut self, route: &[Hop], old: Option<Origin>) {
        let Some(twins) = self.resource.twins.iter().find(|twins| twins.iter().any(|twin| twin == route)).cloned()
        else {
            return;
        };
        let Some(value) = Hop::follow(&self.resource.node, route).filter(|value| value.is_scalar()).cloned() else {
            return;
        };
        for twin in twins.iter().filter(|twin| *twin != route) {
            if Hop::follow(&self.resource.node, twin).is_some_and(|other| Some(other.origin) == old) {
                let shape = self.shape();
                patch::put(&mut self.resource.node, twin, value.clone(), shape, &mut self.journal);
            }
        }
    }
}

pub fn route(keys: &[&str]) -> Route {
    keys.iter().map(|key| Hop::Key((*key).into())).collect()
}

fn name_key(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn id_key(id: &KustomizeId) -> u64 {
    FxBuildHasher.hash_one((id.name.as_str(), id.effective_namespace(), id.kind.as_str()))
}

impl Resources {
    pub fn schema(&self) -> &PatchSchema {
        self.schema.as_deref().unwrap_or_else(|| PatchSchema::builtin())
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Arc<Resource>)> + Clone {
        self.slots.iter().enumerate().filter_map(|(slot, resource)| Some((slot, resource.as_ref()?)))
    }

    pub fn slots(&self) -> Vec<usize> {
        self.iter().map(|(slot, _)| slot).collect()
    }

    pub fn get(&self, slot: usize) -> Option<&Arc<Resource>> {
        self.slots.get(slot)?.as_ref()
    }

    /// For what kustomize remembers of a resource. Its tree is written through [`Self::edit`].
    pub fn memory_of(&mut self, slot: usize) -> Option<&mut Resource> {
        self.revision += 1;
        self.slots.get_mut(slot)?.as_mut().map(Arc::make_mut)
    }

    pub fn note_compositions(&mut self, slot: usize, compositions: Vec<super::Composition>) {
        if !compositions.is_empty()
            && let Some(resource) = self.memory_of(slot)
        {
            resource.compositions.extend(compositions);
        }
    }

    pub fn take(&mut self) -> Vec<Arc<Resource>> {
        self.revision += 1;
        std::mem::take(&mut self.slots).into_iter().flatten().collect()
    }

    fn register(index: &mut FxHashMap<u64, SmallVec<[u32; 2]>>, id: &KustomizeId, slot: usize) {
        for key in [name_key(&id.name), id_key(id)] {
            let slots = index.entry(key).or_default();
            if let Err(position) = slots.binary_search(&(slot as u32)) {
                slots.insert(position, slot as u32);
            }
        }
    }

    fn lookup(&mut self, key: u64) -> impl Iterator<Item = (usize, &Arc<Resource>)> {
        for (slot, resource) in self.slots.iter().enumerate().skip(self.indexed) {
            resource
                .iter()
                .flat_map(|resource| resource.ids())
                .for_each(|id| Self::register(&mut self.index, id, slot));
        }
        self.indexed = self.slots.len();
        let slots = self.index.get(&key).into_iter().flatten();
        slots.filter_map(|slot| Some((*slot as usize, self.slots[*slot as usize].as_ref()?)))
    }

    /// The resources that have or had this name.
    pub fn named(&mut self, name: &str) -> impl Iterator<Item = (usize, &Arc<Resource>)> {
        self.lookup(name_key(name)).filter(move |(_, resource)| resource.ids().any(|id| id.name == name))
    }

    /// The slots of the resources that have or had this identity.
    pub fn known_as(&mut self, wanted: &KustomizeId) -> Vec<usize> {
        self.lookup(id_key(wanted))
            .filter(|(_, resource)| resource.ids().any(|id| id.is_same(wanted)))
            .map(|(slot, _)| slot)
            .collect()
    }

    /// Forgets the index, for a transformer that is about to rename everything.
    pub fn expect_renames(&mut self) {
        self.index.clear();
        self.indexed = 0;
    }

    pub fn add(&mut self, resource: Arc<Resource>, at: Origin) -> Result<usize> {
        if let Some((_, first)) =
            self.lookup(id_key(&resource.id)).find(|(_, other)| other.id.is_same(&resource.id) && !other.is_stand_in)
        {
            let (first, second) = (first.declared_at(), resource.declared_at());
            let place = if first == second { at } else { second };
            return Err(Cause::Duplicate(resource.id.to_string()).at(place).see(first, "first defined here"));
        }
        self.add_unchecked(resource, at)
    }

    pub fn add_unchecked(&mut self, resource: Arc<Resource>, at: Origin) -> Result<usize> {
        self.grow(resource.size + resource.growth, at)?;
        self.revision += 1;
        self.slots.push(Some(resource));
        Ok(self.slots.len() - 1)
    }

    fn grow(&mut self, bytes: usize, at: Origin) -> Result<()> {
        self.size += bytes;
        if self.slots.len() >= MAX_RESOURCES || self.size > MAX_TARGET_MIB << 20 {
            let detail = format!("the target has more than {MAX_RESOURCES} resources or {MAX_TARGET_MIB} MiB");
            return Err(Cause::Limit { name: "rendered size", detail }.at(at));
        }
        Ok(())
    }

    /// Fails if two resources have come to share an identity.
    pub fn ensure_distinct(&self, at: Origin) -> Result<()> {
        let mut seen = FxHashMap::with_capacity_and_hasher(self.slots.len(), FxBuildHasher);
        for (_, resource) in self.iter().filter(|(_, resource)| !resource.is_stand_in) {
            let id = &resource.id;
            if let Some(first) = seen.insert((&id.name, &id.kind, &id.api_version, id.effective_namespace()), resource)
            {
                let error = Cause::Duplicate(id.to_string()).at(at.or(resource.declared_at()));
                return Err(error.see(first.declared_at(), "one of them"));
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, slot: usize) {
        self.revision += 1;
        self.deleted.extend(self.slots.get_mut(slot).and_then(Option::take).map(|resource| (slot, resource)));
    }

    /// Takes a resource out of its slot, until [`Self::put_back`].
    pub(super) fn set_aside(&mut self, slot: usize) -> Option<Arc<Resource>> {
        self.revision += 1;
        self.slots.get_mut(slot)?.take()
    }

    pub(super) fn put_back(&mut self, slot: usize, resource: Arc<Resource>) {
        Self::register(&mut self.index, &resource.id, slot);
        self.revision += 1;
        self.slots[slot] = Some(resource);
    }

    /// Says that a step which was not carried out may have changed any of them.
    pub(super) fn doubt_all(&mut self) {
        for resource in self.slots.iter_mut().flatten().filter(|resource| !resource.is_unsure) {
            Arc::make_mut(resource).is_unsure = true;
        }
    }

    /// Once kustomize has printed them, no two places share a value.
    pub(super) fn part_twins(&mut self) {
        for resource in self.slots.iter_mut().flatten().filter(|resource| !resource.twins.is_empty()) {
            Arc::make_mut(resource).twins.clear();
        }
    }

    /// Starts the log entry that the next edits belong to.
    pub fn begin(&mut self, author: Arc<Author>, scope: &Arc<Scope>) {
        if self.acts.last().is_some_and(|act| act.selection.is_none() && act.touches.is_empty()) {
            self.acts.pop();
        }
        self.acts.push(Act { author, scope: scope.clone(), selection: None, touches: Vec::new(), failure: None });
    }

    /// Changes one resource. What was written stays in the log even if `change` then fails.
    pub fn edit<T>(&mut self, slot: usize, change: impl FnOnce(&mut Editor<'_>) -> Result<T>) -> Result<T> {
        let (Some(act), Some(Some(shared))) = (self.acts.last_mut(), self.slots.get_mut(slot)) else {
            return Err(Cause::NoMatch("an edit".to_owned()).at(Origin::NONE));
        };
        let resource = Arc::make_mut(shared);
        if act.author.role.is_patch()
            && self.patched.get(&slot).is_none_or(|(scope, _)| !Arc::ptr_eq(scope, &act.scope))
        {
            self.patched.insert(slot, (act.scope.clone(), resource.node.clone()));
        }
        let schema = self.schema.as_deref().unwrap_or_else(|| PatchSchema::builtin());
        let journal = Journal { texts: resource.texts.take(), ..Journal::default() };
        let mut editor = Editor { resource, journal, schema };
        let result = change(&mut editor);
        let Editor { resource, mut journal, .. } = editor;
        journal.writes.shrink_to_fit();
        resource.texts = journal.texts.take();

        let (mut growth, mut depth) = (0, 0);
        for write in journal.writes.iter().filter(|write| write.kind != WriteKind::Move) {
            let (size, height) = write.after.as_ref().map_or((0, 0), patch::weigh);
            (growth, depth) = (growth + size, depth.max(write.path.0.len() + height));
        }
        resource.growth += growth;
        let too_large = resource.growth > MAX_RESOURCE_MIB << 20 || depth > MAX_NESTING;

        let entry = act.author.entry;
        if act.author.role.is_patch() || !journal.writes.is_empty() {
            let edit = Arc::new(Edit { author: act.author.clone(), journal });
            let start = self.patched.get(&slot).map(|(_, start)| start);
            if start.is_some() || act.author.role.may_clash() {
                let start = start.unwrap_or(&resource.node);
                act.touches.push(Touch { slot, id: resource.id.clone(), start: start.clone(), edit: edit.clone() });
            }
            resource.history.push(edit);
        }
        if !resource.id.describes(&resource.node) {
            self.revision += 1;
            resource.id = KustomizeId::of(&resource.node, schema);
            resource.memory.former_ids.iter_mut().for_each(|id| id.api_version = resource.id.api_version.clone());
            if slot < self.indexed {
                Self::register(&mut self.index, &resource.id, slot);
            }
        }
        if too_large {
            return Err(PatchErrorKind::TooLarge.at(entry).into());
        }
        self.grow(growth, entry)?;
        result
    }

    /// Sets values in a resource, which is not even copied if there are none.
    pub fn put_all(&mut self, slot: usize, writes: Vec<(Route, Node)>) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        self.edit(slot, |editor| writes.into_iter().try_for_each(|(route, value)| editor.put(&route, value)))
    }
}
