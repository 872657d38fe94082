//! Finds the things that a reference names.

use rustc_hash::FxHashMap;

use super::{Member, PODS, Reference, Thing};

/// A thing in the namespace that it ends up in. That is empty if it is not known, and `*` if it is in all.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub thing: &'a Thing,
    pub namespace: &'a str,
    /// The position of its member, or in a plain list its own.
    pub owner: usize,
}

#[derive(Default)]
pub struct Index<'a> {
    /// By kind and name. `pods` has those by each of their labels too.
    named: FxHashMap<(&'a str, &'a str), Vec<Placed<'a>>>,
    pods: FxHashMap<&'a str, Vec<Placed<'a>>>,
}

impl Placed<'_> {
    pub fn may_be_in(&self, namespace: &str) -> bool {
        self.namespace == namespace || [self.namespace, namespace].iter().any(|own| matches!(*own, "" | "*"))
    }
}

impl<'a> Index<'a> {
    pub fn of_things(things: &'a [Thing]) -> Self {
        let mut index = Self::default();
        for (owner, thing) in things.iter().enumerate() {
            index.add(Placed { thing, namespace: &thing.id.namespace, owner });
        }
        index
    }

    pub fn of_members(members: &[Member<'a>]) -> Self {
        let mut index = Self::default();
        for (owner, member) in members.iter().enumerate() {
            for placed in member.things(owner) {
                index.add(placed);
            }
        }
        index
    }

    fn add(&mut self, placed: Placed<'a>) {
        let Thing { id, labels, .. } = placed.thing;
        self.named.entry((&id.kind, &id.name)).or_default().push(placed);
        if id.kind == PODS {
            labels.iter().for_each(|label| self.pods.entry(label).or_default().push(placed));
        }
    }

    /// `label` is written `key=value`.
    pub fn pods(&self, label: &str) -> &[Placed<'a>] {
        self.pods.get(label).map_or(&[], Vec::as_slice)
    }

    pub fn objects(&self, kind: &'a str, name: &'a str) -> impl Iterator<Item = &'a Thing> {
        self.named(kind, name).iter().map(|placed| placed.thing)
    }

    /// In any namespace.
    pub fn named(&self, kind: &'a str, name: &'a str) -> &[Placed<'a>] {
        self.named.get(&(kind, name)).map_or(&[], Vec::as_slice)
    }

    /// What `reference` names from `namespace`, whether or not that has the key or port.
    pub fn find(&self, reference: &'a Reference, namespace: &'a str) -> impl Iterator<Item = &Placed<'a>> {
        let by_label = reference.selector.iter().map(|label| self.pods(label)).min_by_key(|found| found.len());
        let found = by_label.unwrap_or_else(|| self.named(&reference.kind, &reference.name));
        let has_labels =
            |placed: &&Placed<'_>| reference.selector.iter().all(|label| placed.thing.labels.contains(label));
        found.iter().filter(move |placed| placed.may_be_in(namespace)).filter(has_labels)
    }

    /// Those that also have the key or port.
    pub fn meeting(&self, reference: &'a Reference, namespace: &'a str) -> impl Iterator<Item = &Placed<'a>> {
        self.find(reference, namespace)
            .filter(|it| reference.part.as_ref().is_none_or(|part| it.thing.has_part(&part.name)))
    }

    /// Each group has one kind and name.
    pub fn groups(&self) -> impl Iterator<Item = &[Placed<'a>]> {
        self.named.values().map(Vec::as_slice)
    }
}
