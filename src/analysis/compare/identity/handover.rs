//! Follows objects from one row to another, so that a move is no delete and create.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fates::{Fates, Outlook};
use super::rows::{Content, Current, Earlier};
use super::slot::Slot;
use super::sources::let_last_source_win;
use super::{Lineup, Matcher};
use crate::analysis::pair::RowId;
use crate::baseline::{ObjectId, State, Stored};
use crate::discover::{ClusterKey, Output};
use crate::gitops::{Delivery, DeployerId, Operation};
use crate::plan::stem;
use crate::render::{GapKind, KUSTOMIZATION_FILES, Recipe};
use crate::source::paths;
use crate::yaml::Origin;

/// What a row has now, and what those objects were.
pub struct RowComparison {
    pub output: Output,
    pub earlier: Vec<Stored>,
    pub outlook: Outlook,
    /// The line that has its release uninstalled and installed anew.
    pub reinstalled_at: Option<Origin>,
    /// See [`Earlier::copy`].
    pub copy: String,
    pub is_changed: bool,
    /// `None` for one that is gone.
    pub row: Option<RowId>,
    pub base_row: Option<RowId>,
}

/// Why a row was not compared, or not in full.
pub struct RowGap {
    pub kind: GapKind,
    pub target: String,
    /// `None` for one that is gone.
    pub row: Option<RowId>,
    pub base_row: Option<RowId>,
}

pub struct Matched {
    pub comparisons: Vec<RowComparison>,
    pub notes: Vec<String>,
    pub gaps: Vec<RowGap>,
}

impl Matcher<'_> {
    /// Also returns, for each current row, the objects that are new to its cluster.
    pub(super) fn hand_over(&self, lineup: Lineup<'_>) -> (Matched, Vec<Vec<Stored>>) {
        let Lineup { current, earlier, counterparts, notes } = lineup;
        let taken: FxHashSet<usize> = counterparts.iter().flatten().copied().collect();
        let mut rows: Vec<(Option<&Current<'_>>, Option<&Earlier>)> = Vec::new();
        rows.extend(current.iter().zip(&counterparts).map(|(row, own)| (Some(row), own.map(|own| &earlier[own]))));
        rows.extend((0..earlier.len()).filter(|at| !taken.contains(at)).map(|at| (None, Some(&earlier[at]))));
        let mut slots: Vec<Slot<'_>> =
            rows.par_iter().map(|(current, earlier)| self.slot(*current, *earlier)).collect();
        leave_out_unknown(&mut slots);

        let mut clusters: BTreeMap<ClusterKey, Vec<&mut Slot<'_>>> = BTreeMap::new();
        for slot in &mut slots {
            if let Some(placement) = slot.placement() {
                clusters.entry(self.run.clusters.key(placement)).or_default().push(slot);
            }
        }
        clusters.par_iter_mut().filter(|(_, slots)| slots.len() > 1).for_each(|(_, slots)| {
            let_last_source_win(slots);
            self.within_cluster(slots);
        });
        between_plain_folders(&mut slots);
        let additions = slots[..current.len()].iter().map(Slot::additions).collect();
        slots.iter_mut().for_each(Slot::leave_out_unrecorded);
        (self.finish(slots, notes), additions)
    }

    fn slot<'a>(&self, current: Option<&'a Current<'a>>, earlier: Option<&'a Earlier>) -> Slot<'a> {
        let mut slot = Slot { current, earlier, ..Slot::default() };
        let objects = current.and_then(Current::objects);
        // A failure says nothing of the known part, if it is the same on both sides.
        let fails_alike = match (current, earlier) {
            (Some(now), Some(Earlier { gaps: None, .. })) if now.fails() => now.fails_alike(),
            (Some(now), Some(before)) if now.fails() || before.fails => before.gaps == Some(now.gaps()),
            (now, before) => !now.is_some_and(Current::fails) && !before.is_some_and(|row| row.fails),
        };
        slot.is_compared = fails_alike
            && (current.is_none() || objects.is_some())
            && earlier.is_none_or(|row| matches!(row.content, Content::Objects(_)));
        let namespace = self.namespace(&slot);
        if let (true, Some(objects)) = (slot.is_compared, objects) {
            slot.ids = objects.iter().map(|object| self.planner.placed_id(&object.node, namespace)).collect();
        }
        let stems: FxHashSet<ObjectId> = slot.ids.iter().filter_map(stem).collect();
        slot.has = slot.ids.iter().cloned().collect();
        for stored in earlier.map_or(&[][..], Earlier::objects) {
            let id = self.planner.placed_id(&stored.node, stored.default_namespace.as_deref().or(namespace));
            let stays = slot.has.contains(&id) || stem(&id).is_some_and(|stem| stems.contains(&stem));
            let stored = Stored { delivery: earlier.and_then(|row| row.delivery.clone()), ..stored.clone() };
            if stays || !slot.is_compared || stored.state == State::Schema {
                slot.kept.push((id, stored));
            } else {
                slot.left.push((id, stored));
            }
        }
        let had: FxHashSet<ObjectId> = slot.kept.iter().map(|(id, _)| stem(id).unwrap_or_else(|| id.clone())).collect();
        slot.joined = slot.ids.iter().filter(|id| !had.contains(stem(id).as_ref().unwrap_or(id))).cloned().collect();
        slot.set_aside_unknown_names();
        slot
    }

    /// Where the objects of a row go that name no namespace.
    fn namespace<'a>(&'a self, slot: &Slot<'a>) -> Option<&'a str> {
        self.planner.config.namespace_of(slot.name(), slot.current.and_then(|row| row.delivery.namespace()))
    }

    fn within_cluster(&self, slots: &mut [&mut Slot<'_>]) {
        let mut wanted: FxHashSet<ObjectId> = FxHashSet::default();
        for slot in slots.iter() {
            wanted.extend(slot.joined.iter().chain(slot.left.iter().map(|(id, _)| id)).cloned());
        }
        if wanted.is_empty() {
            return;
        }
        // Where several had an object, the one that gives it up is its last applier.
        let mut before: FxHashMap<ObjectId, Stored> = FxHashMap::default();
        let mut remaining: FxHashSet<ObjectId> = FxHashSet::default();
        let mut holders: FxHashMap<ObjectId, Vec<DeployerId>> = FxHashMap::default();
        let unread: Vec<_> = slots.par_iter().map(|slot| self.read_again(slot, &wanted)).collect();
        for (slot, objects) in slots.iter().zip(unread) {
            for id in slot.has.intersection(&wanted).chain(objects.iter().map(|(id, _)| id)) {
                remaining.insert(id.clone());
                holders.entry(id.clone()).or_default().extend(slot.deployer().cloned());
            }
            if slot.is_unchanged() {
                before.extend(objects);
            }
            before
                .extend(slot.kept.iter().filter(|(id, it)| wanted.contains(id) && it.state != State::Schema).cloned());
        }
        let mut by_stem: FxHashMap<ObjectId, ObjectId> = FxHashMap::default();
        for (id, stored) in slots.iter().flat_map(|slot| &slot.left) {
            before.insert(id.clone(), stored.clone());
            if let (Some(stem), false) = (stem(id), remaining.contains(id)) {
                by_stem.insert(stem, id.clone());
            }
        }
        for slot in slots.iter_mut() {
            for id in std::mem::take(&mut slot.joined) {
                let predecessor = || by_stem.get(&stem(&id)?).and_then(|old| before.get_key_value(old));
                match before.get_key_value(&id).or_else(predecessor) {
                    Some((old, stored)) => {
                        slot.receive(old, stored);
                        remaining.insert(old.clone());
                    }
                    None => slot.joined.push(id),
                }
            }
        }
        for slot in slots {
            for (id, stored) in std::mem::take(&mut slot.left) {
                let others = holders.get(&id).filter(|all| slot.deployer().is_some_and(|own| !all.contains(own)));
                match others.and_then(|others| others.first()) {
                    Some(taker) => slot.handed_over.push((stored, taker.clone())),
                    None if remaining.contains(&id) => {}
                    None => slot.left.push((id, stored)),
                }
            }
        }
    }

    /// Those of `wanted` that a row has whose objects were not kept. Most changes move nothing, and so never get here.
    fn read_again(&self, slot: &Slot<'_>, wanted: &FxHashSet<ObjectId>) -> Vec<(ObjectId, Stored)> {
        let Some(row) = slot.current.filter(|row| !slot.is_compared && !row.fails()) else { return Vec::new() };
        if row.objects().is_none() && row.evaluated.target.is_release() {
            return Vec::new();
        }
        let objects = row.objects().cloned().unwrap_or_else(|| self.renders.objects(&row.evaluated.target));
        let mut found = Vec::new();
        for object in objects.iter() {
            let id = self.planner.placed_id(&object.node, self.namespace(slot));
            if wanted.contains(&id) {
                found.push((id, Stored::manifest(object.node.clone())));
            }
        }
        found
    }

    /// Whether an object that seems to have left a row may be in a part of it that was not read, and was not before.
    fn may_hold_more(&self, slot: &Slot<'_>) -> bool {
        let Some(row) = slot.current else { return false };
        let before = slot.earlier.and_then(|earlier| earlier.gaps.as_deref()).unwrap_or_default();
        let files = self.side.renderer.files();
        let skips = row.evaluated.outcome.iter().flat_map(|outcome| outcome.summary.skips());
        let mut configurations = skips.map(|skip| files.path_of(skip.at));
        let is_folder_of_files = matches!(row.evaluated.target.recipe, Recipe::Manifests { .. });
        row.gaps().iter().any(|gap| !before.contains(gap))
            || configurations
                .any(|path| self.run.changes.contains(&path) && !KUSTOMIZATION_FILES.contains(&paths::file_name(&path)))
            || is_folder_of_files
                && slot.earlier.is_some_and(|earlier| earlier.gaps.is_none())
                && self.side.surroundings.passed_over.iter().any(|(path, _)| paths::parent(path) == row.name())
    }

    fn reinstalled_at(&self, slot: &Slot<'_>) -> Option<Origin> {
        let (now, earlier) = slot.current.zip(slot.earlier)?;
        match self.run.base.as_ref().zip(earlier.base_row) {
            Some((base, row)) => now.evaluated.reinstalled_at(base.row(row).0),
            None => now.delivery.reinstalled_at(earlier.delivery.as_ref()?),
        }
    }

    fn finish(&self, mut slots: Vec<Slot<'_>>, notes: Vec<String>) -> Matched {
        // What seems to have left may now be in a target that does not render, or be deployed by one.
        let (mut clusters, mut roots) = (FxHashSet::default(), FxHashSet::default());
        for slot in slots.iter().filter(|slot| !slot.is_compared) {
            let Some(row) = slot.current else { continue };
            // One that has been failing takes nothing over.
            if row.fails() && !slot.is_unchanged() && !row.fails_alike() {
                clusters.insert(self.run.clusters.key(&row.placement));
                roots.insert(row.placement.root.path.as_str());
            }
        }
        for slot in slots.iter_mut().filter(|slot| slot.is_compared) {
            let Some(placement) = slot.placement() else { continue };
            let is_gone = slot.current.is_none();
            let unfollowed = &self.side.surroundings.unfollowed;
            let is_hidden = placement.deployed_by.as_ref().is_some_and(|by| unfollowed.may_hide(&by.id));
            let doubt = if is_gone && is_hidden {
                GapKind::NoLongerFollowed
            } else if is_gone && slot.earlier.is_some_and(|row| row.is_target_no_more) {
                GapKind::NoLongerTarget
            } else if clusters.contains(&self.run.clusters.key(placement))
                || is_gone && roots.contains(&*placement.root.path)
            {
                GapKind::NeighbourFails
            } else if self.may_hold_more(slot) {
                GapKind::MayHoldMore
            } else {
                continue;
            };
            slot.withholds_deletions = true;
            if !slot.left.is_empty() {
                slot.gaps.push(doubt);
            }
        }
        let fates = Fates::new(&slots, &self.run.clusters);
        let outlooks: Vec<Outlook> = slots.iter().map(|slot| fates.outlook(slot)).collect();
        let mut matched = Matched { comparisons: Vec::new(), notes, gaps: Vec::new() };
        for (slot, outlook) in slots.into_iter().zip(outlooks) {
            let (row, base_row) = (slot.current.map(|row| row.id), slot.earlier.and_then(|row| row.base_row));
            for kind in &slot.gaps {
                matched.gaps.push(RowGap { kind: kind.clone(), target: slot.name().to_owned(), row, base_row });
            }
            if !slot.is_compared {
                continue;
            }
            let reinstalled_at = self.reinstalled_at(&slot);
            let operation = match slot.earlier {
                _ if reinstalled_at.is_some() || self.run.base.is_some() && slot.is_new() => Operation::Install,
                Some(_) => Operation::Upgrade,
                None => Operation::Either,
            };
            let delivery = slot.current.map_or(Delivery::default(), |row| row.delivery.doing(operation));
            let output = Output {
                target: slot.name().to_owned(),
                placement: slot.placement().cloned().map(Arc::new),
                delivery,
                objects: slot.objects(),
            };
            matched.comparisons.push(RowComparison {
                copy: slot.earlier.map_or_else(|| output.target.clone(), |row| row.copy.clone()),
                is_changed: slot.current.is_none_or(|row| row.row.is_changed),
                outlook,
                reinstalled_at,
                earlier: slot.kept.into_iter().chain(slot.left).map(|(_, stored)| stored).collect(),
                output,
                row,
                base_row,
            });
        }
        matched
    }
}

/// Takes out the rows whose earlier objects are unknown. If a target with deploying objects
/// failed before, what it would have deployed is unknown too.
fn leave_out_unknown(slots: &mut [Slot<'_>]) {
    let mut roots = FxHashSet::default();
    for slot in slots.iter() {
        if let (Some(row), Some(Earlier { fails: true, .. })) = (slot.current, slot.earlier)
            && row.evaluated.has_deployers
        {
            roots.insert(row.placement.root.path.as_str());
        }
    }
    for slot in slots {
        let Some(row) = slot.current.filter(|row| row.objects().is_some() && !row.fails()) else { continue };
        let is_unknown = match slot.earlier {
            Some(earlier) => earlier.fails && !slot.is_compared || matches!(earlier.content, Content::Unknown),
            None => roots.contains(&*row.placement.root.path),
        };
        if is_unknown {
            slot.is_compared = false;
            slot.joined.clear();
            slot.gaps.push(GapKind::BaseNotRendered);
        }
    }
}

/// Folders of plain files are no sign of separate clusters: an object that leaves one for exactly one other moves.
fn between_plain_folders(slots: &mut [Slot<'_>]) {
    let mut moves: FxHashMap<ObjectId, [Vec<usize>; 2]> = FxHashMap::default();
    for (position, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.is_of_plain_files()) {
        for (id, _) in &slot.left {
            moves.entry(id.clone()).or_default()[0].push(position);
        }
        for id in &slot.joined {
            moves.entry(id.clone()).or_default()[1].push(position);
        }
    }
    moves.retain(|_, [from, to]| from.len() == 1 && to.len() == 1);
    for position in 0..slots.len() {
        for (id, stored) in std::mem::take(&mut slots[position].left) {
            match moves.get(&id).filter(|[from, _]| from[0] == position) {
                Some([_, to]) => {
                    slots[to[0]].receive(&id, &stored);
                    slots[to[0]].joined.retain(|joined| *joined != id);
                }
                None => slots[position].left.push((id, stored)),
            }
        }
    }
}
