//! A row while objects are followed from one row to another.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::rows::{Content, Current, Earlier};
use crate::analysis::evaluate::sure_ones;
use crate::baseline::{ObjectId, Stored};
use crate::discover::{Placement, RootKind};
use crate::gitops::DeployerId;
use crate::render::{GapKind, Object, Recipe};

/// A row of either side or both. Each id has the namespace that the object ends up in.
#[derive(Default)]
pub(super) struct Slot<'a> {
    pub current: Option<&'a Current<'a>>,
    pub earlier: Option<&'a Earlier>,
    /// What it has now is known, and so is what it had.
    pub is_compared: bool,
    /// That of each of its objects, in their order.
    pub ids: Vec<ObjectId>,
    pub has: FxHashSet<ObjectId>,
    /// The ids that it has and did not have.
    pub joined: Vec<ObjectId>,
    /// The earlier objects that stay with it or come to it.
    pub kept: Vec<(ObjectId, Stored)>,
    pub left: Vec<(ObjectId, Stored)>,
    /// Those that another deployer of the cluster has now.
    pub handed_over: Vec<(Stored, DeployerId)>,
    /// Those that a later source of its deployer has too.
    pub overridden: FxHashSet<ObjectId>,
    /// Those that it has, and of which it is not known what they were.
    pub left_out: FxHashSet<ObjectId>,
    pub gaps: Vec<GapKind>,
    /// Its deletions are not sure, and so are not reported.
    pub withholds_deletions: bool,
}

impl Slot<'_> {
    pub fn name(&self) -> &str {
        self.current.map(Current::name).or(self.earlier.map(|row| row.name.as_str())).unwrap_or_default()
    }

    pub fn placement(&self) -> Option<&Placement> {
        self.current.map(|row| &*row.placement).or(self.earlier.map(|row| &row.placement))
    }

    pub fn deployer(&self) -> Option<&DeployerId> {
        Some(&self.placement()?.deployed_by.as_ref()?.id)
    }

    /// Whether neither the other commit nor the baseline has it, or any of its objects.
    pub fn is_new(&self) -> bool {
        self.earlier.is_none() && self.kept.is_empty() && self.current.is_some_and(|it| it.row.counterpart.is_none())
    }

    pub fn is_unchanged(&self) -> bool {
        self.earlier.is_some_and(|row| matches!(row.content, Content::Unchanged))
    }

    pub fn is_of_plain_files(&self) -> bool {
        self.placement().is_some_and(|at| at.deployed_by.is_none() && at.root.kind == RootKind::Plain)
            && self.current.is_none_or(|row| matches!(row.evaluated.target.recipe, Recipe::Manifests { .. }))
    }

    /// A recording holds whole objects, so those that are not known in full would differ from it for that alone.
    pub fn objects(&self) -> Arc<[Object]> {
        let mut objects = self.current.and_then(Current::objects).cloned().unwrap_or_default();
        if !self.left_out.is_empty() {
            let known = objects.iter().zip(&self.ids).filter(|(_, id)| !self.left_out.contains(id));
            objects = known.map(|(object, _)| object.clone()).collect();
        }
        // A release is recorded with the same doubts.
        let is_release = self.current.is_some_and(|row| row.evaluated.target.is_release());
        match self.earlier {
            Some(Earlier { gaps: None, .. }) if !is_release && objects.iter().any(|object| object.is_unsure) => {
                sure_ones(&objects)
            }
            Some(Earlier { is_unsure: true, .. }) => {
                objects.iter().map(|it| Object { is_unsure: true, ..it.clone() }).collect()
            }
            _ => objects,
        }
    }

    /// A variable that only one side knows makes two names of one object. That is neither a deletion nor a creation.
    pub fn set_aside_unknown_names(&mut self) {
        let is_open = |id: &ObjectId| id.name.contains("${") || id.namespace.contains("${");
        if !self.joined.iter().chain(self.left.iter().map(|(id, _)| id)).any(is_open) {
            return;
        }
        for new in std::mem::take(&mut self.joined) {
            let may_be_it = |(old, _): &(ObjectId, Stored)| {
                let (open, known) = if is_open(old) { (old, &new) } else { (&new, old) };
                old.kind == new.kind
                    && is_open(old) != is_open(&new)
                    && may_fill_in(&open.name, &known.name)
                    && may_fill_in(&open.namespace, &known.namespace)
            };
            match self.left.iter().position(may_be_it) {
                Some(position) => {
                    self.left.remove(position);
                    self.left_out.insert(new);
                    self.gaps = vec![GapKind::UndecidedName];
                }
                None => self.joined.push(new),
            }
        }
    }

    /// The objects that nothing earlier stands for.
    pub fn additions(&self) -> Vec<Stored> {
        let (Some(row), false) = (self.current, self.joined.is_empty()) else { return Vec::new() };
        let joined: FxHashSet<&ObjectId> = self.joined.iter().collect();
        let objects = row.evaluated.kept_objects().iter().zip(&self.ids);
        let stored = |(object, _): (&Object, _)| Stored {
            default_namespace: row.delivery.namespace().cloned(),
            ..Stored::manifest(object.node.clone())
        };
        objects.filter(|(_, id)| joined.contains(id)).map(stored).collect()
    }

    /// What a recording lacks is no creation if the base commit has it, or if the recording could not have held it.
    pub fn leave_out_unrecorded(&mut self) {
        let Some(row) = self.current else { return };
        if self.joined.is_empty() || !row.is_in_base && row.unrecordable.is_none() {
            return;
        }
        self.left_out.extend(self.joined.drain(..));
        self.gaps.extend(row.unrecordable.clone().map(GapKind::NotRecorded));
    }

    pub fn receive(&mut self, id: &ObjectId, stored: &Stored) {
        let default_namespace = Some(id.namespace.clone());
        self.kept.push((id.clone(), Stored { default_namespace, ..stored.clone() }));
    }
}

fn may_fill_in(template: &str, text: &str) -> bool {
    match template.split_once("${").zip(template.rsplit_once('}')) {
        Some(((start, _), (_, end))) => text.starts_with(start) && text.ends_with(end),
        None => template == text,
    }
}
