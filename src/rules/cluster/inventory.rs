//! What is kept of a target's objects once they are dropped.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::order::premature;
use super::references::is_never_applied;
use super::{Index, Reference, Thing};
use crate::render::Rendered;
use crate::rules::{Diagnostic, Rule, duplicate_resource, unstartable_pod};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub things: Box<[Thing]>,
    /// Those that the target does not meet by itself, and all of Flux's dependencies.
    pub references: Box<[Reference]>,
    /// Those that it meets only in a later phase or wave of Argo CD.
    pub premature: Box<[Reference]>,
    /// What is wrong whatever else the cluster has. No other target can cause these, so they are not cached.
    #[serde(skip)]
    pub faults: Box<[Fault]>,
}

pub struct Fault(pub Diagnostic);

impl PartialEq for Fault {
    fn eq(&self, Self(other): &Self) -> bool {
        (&self.0.subject, &self.0.identity, self.0.values) == (&other.subject, &other.identity, other.values)
    }
}

impl Inventory {
    pub fn faults_of(&self, rule: &Rule) -> impl Iterator<Item = Diagnostic> {
        self.faults.iter().filter(|fault| fault.0.rule.name == rule.name).map(|fault| fault.0.clone())
    }

    pub fn of(rendered: &Rendered) -> Self {
        if !rendered.is_finished {
            return Self {
                faults: duplicate_resource::repeats_in(rendered).into_iter().map(Fault).collect(),
                ..Self::default()
            };
        }
        let (mut things, mut references, mut sure) =
            (Vec::with_capacity(rendered.resources.len()), Vec::new(), Vec::new());
        let mut namespaces = FxHashSet::default();
        for resource in &rendered.resources {
            things.append(&mut Thing::all_of(&resource.node, resource.is_unsure));
            if resource.is_unsure {
                continue;
            }
            // A namespace that is wrong is one fault, however many objects are in it.
            let is_new = |it: &Reference| it.kind != "Namespace" || namespaces.insert(it.name.clone());
            references.extend(Reference::all_of(&resource.node).into_iter().filter(is_new));
            if !is_never_applied(&resource.node) {
                sure.push(&resource.node);
            }
        }
        let (index, mut used, mut is_open) = (Index::of_things(&things), Vec::new(), Vec::new());
        for reference in &references {
            used.extend(index.find(reference, &reference.namespace).take(1).map(|placed| placed.owner));
            is_open.push(reference.is_dependency() || index.meeting(reference, &reference.namespace).next().is_none());
        }
        used.into_iter().for_each(|position| things[position].is_used = true);
        let open = references.into_iter().zip(is_open).filter(|(_, is_open)| *is_open).map(|(reference, _)| reference);
        let faults = sure.iter().flat_map(|object| unstartable_pod::faults_of(object));
        let faults = faults.chain(duplicate_resource::repeats_in(rendered)).map(Fault).collect();
        Self { things: things.into(), references: open.collect(), premature: premature(&sure).into(), faults }
    }
}
