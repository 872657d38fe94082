//! What becomes of the objects that a row has no more. That is up to its deployer, and if the deployer has gone too,
//! to what becomes of the deployer.

use rustc_hash::{FxHashMap, FxHashSet};

use super::slot::Slot;
use crate::baseline::{ObjectId, Stored};
use crate::discover::Clusters;
use crate::gitops::{Delivery, DeployerId, Removal, is_deployer, is_release};
use crate::yaml::Node;

#[derive(Clone)]
pub enum Fate {
    /// With what it waits for.
    Deleted(Option<String>),
    /// With the reason.
    Spared(&'static str),
    Unknown,
}

/// What a row's deployer makes of the differences.
#[derive(Default)]
pub struct Outlook {
    /// Of the objects that have left, by their ids as written.
    pub fates: FxHashMap<ObjectId, Fate>,
    /// The objects that may be deleted before another deployer takes them over.
    pub contested: Vec<(Stored, DeployerId)>,
    /// The objects that are deleted although another deployer takes them over.
    pub snatched: Vec<(Stored, DeployerId)>,
    /// The objects that a later source replaces, by the ids that they end up with.
    pub overridden: FxHashSet<ObjectId>,
}

/// How a row gives objects up.
enum Ending {
    By { delivery: Delivery, removal: Removal, waits_for: Option<String> },
    ForAll(Fate),
}

/// A deployer, under the path of its root.
type Key<'a> = (&'a str, DeployerId);

pub(super) struct Fates<'a> {
    clusters: &'a Clusters,
    /// The deploying objects that have left a row.
    removed: FxHashMap<Key<'a>, (&'a Slot<'a>, &'a Node)>,
    present: FxHashMap<Key<'a>, Vec<&'a Slot<'a>>>,
}

fn key<'a>(slot: &'a Slot<'_>, id: Option<&DeployerId>) -> Option<Key<'a>> {
    Some((&slot.placement()?.root.path, id?.clone()))
}

impl Ending {
    fn pruning(delivery: Delivery) -> Self {
        Self::By { delivery, removal: Removal::Pruning, waits_for: None }
    }

    fn fate(&self, object: &Node) -> Fate {
        match self {
            Self::ForAll(fate) => fate.clone(),
            Self::By { delivery, removal, waits_for } => match delivery.controller().spares(object, *removal) {
                Some(reason) => Fate::Spared(reason),
                None => Fate::Deleted(
                    waits_for.clone().or_else(|| delivery.controller().removal_waits_for(object, *removal)),
                ),
            },
        }
    }
}

impl<'a> Fates<'a> {
    pub fn new(slots: &'a [Slot<'a>], clusters: &'a Clusters) -> Self {
        let mut fates = Self { clusters, removed: FxHashMap::default(), present: FxHashMap::default() };
        if slots.iter().all(|slot| slot.current.is_some()) {
            return fates;
        }
        for slot in slots {
            for object in
                slot.left.iter().map(|(_, stored)| &stored.node).filter(|node| is_deployer(node) || is_release(node))
            {
                fates.removed.extend(key(slot, Some(&DeployerId::of(object))).map(|key| (key, (slot, object))));
            }
            if slot.current.is_some()
                && let Some(key) = key(slot, slot.deployer())
            {
                fates.present.entry(key).or_default().push(slot);
            }
        }
        fates
    }

    pub fn outlook(&self, slot: &'a Slot<'a>) -> Outlook {
        let mut outlook = Outlook { overridden: slot.overridden.clone(), ..Outlook::default() };
        if slot.left.is_empty() && slot.handed_over.is_empty() && !slot.withholds_deletions {
            return outlook;
        }
        let ending = self.ending(slot, &mut Vec::new());
        for (_, stored) in slot.left.iter().chain(slot.kept.iter().filter(|(id, _)| !slot.has.contains(id))) {
            outlook.fates.insert(ObjectId::of(&stored.node), ending.fate(&stored.node));
        }
        if let Ending::By { delivery, removal, .. } = &ending {
            for (stored, taker) in &slot.handed_over {
                if !matches!(ending.fate(&stored.node), Fate::Deleted(None)) {
                    continue;
                }
                if delivery.controller().deletes_from(taker) {
                    outlook.snatched.push((stored.clone(), taker.clone()));
                } else if *removal == Removal::Finalizer || delivery.controller().may_outrun(taker) {
                    outlook.contested.push((stored.clone(), taker.clone()));
                }
            }
        }
        outlook
    }

    /// `below` are the deployers that led here, which a ring of them meets again.
    fn ending(&self, slot: &'a Slot<'a>, below: &mut Vec<Key<'a>>) -> Ending {
        if slot.withholds_deletions {
            return Ending::ForAll(Fate::Unknown);
        }
        if let Some(row) = slot.current {
            return Ending::pruning(row.delivery.clone());
        }
        let Some(key) = key(slot, slot.deployer()) else { return Ending::pruning(Delivery::default()) };
        if let Some((parent, object)) = self.removed.get(&key) {
            let mut own = Fate::Deleted(None);
            if !below.contains(&key) {
                below.push(key);
                own = self.ending(parent, below).fate(object);
            }
            return match own {
                Fate::Deleted(waits_for) => {
                    Ending::By { delivery: Delivery::of(object), removal: Removal::Finalizer, waits_for }
                }
                Fate::Spared(_) => Ending::ForAll(Fate::Spared("the object that deploys it stays too")),
                Fate::Unknown => Ending::ForAll(Fate::Unknown),
            };
        }
        if let Some(siblings) = self.present.get(&key) {
            let cluster = |slot: &Slot<'_>| slot.placement().map(|at| self.clusters.key(at));
            return match siblings.iter().find(|other| cluster(other) == cluster(slot)).and_then(|other| other.current) {
                Some(row) => Ending::pruning(row.delivery.clone()),
                None => Ending::ForAll(Fate::Spared("its deployer now applies to another cluster")),
            };
        }
        match slot.earlier.and_then(|row| row.deployer.as_ref()) {
            Some(deployer) => {
                Ending::By { delivery: deployer.delivery.clone(), removal: Removal::Finalizer, waits_for: None }
            }
            None => Ending::pruning(Delivery::default()),
        }
    }
}
