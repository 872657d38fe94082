//! What is kept of a target's objects once they are dropped.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Index, Reference, Thing};
use crate::render::Rendered;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub things: Box<[Thing]>,
    /// Those that the target does not meet by itself, and all of Flux's dependencies.
    pub references: Box<[Reference]>,
}

impl Inventory {
    pub fn of(rendered: &Rendered) -> Self {
        let (mut things, mut references) = (Vec::new(), Vec::new());
        let mut namespaces = FxHashSet::default();
        for resource in rendered.resources.iter().filter(|_| rendered.is_finished) {
            things.extend(Thing::all_of(&resource.node, resource.is_unsure));
            // A namespace that is wrong is one fault, however many objects are in it.
            let is_new = |it: &Reference| it.kind != "Namespace" || namespaces.insert(it.name.clone());
            references
                .extend(Reference::all_of(&resource.node).into_iter().filter(|_| !resource.is_unsure).filter(is_new));
        }
        let (index, mut used, mut is_open) = (Index::of_things(&things), Vec::new(), Vec::new());
        for reference in &references {
            used.extend(index.find(reference, &reference.namespace).take(1).map(|placed| placed.owner));
            is_open.push(reference.is_dependency() || index.meeting(reference, &reference.namespace).next().is_none());
        }
        used.into_iter().for_each(|position| things[position].is_used = true);
        let open = references.into_iter().zip(is_open).filter_map(|(reference, is_open)| is_open.then_some(reference));
        Self { things: things.into(), references: open.collect() }
    }
}
