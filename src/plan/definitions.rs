//! The CRDs of one kind, and which of them is in force in each cluster.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::discover::{ClusterKey, Clusters, Output, Placement};
use crate::schema::Definition;
use crate::source::OnceMap;
use crate::yaml::Node;

/// Where an object is applied.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub target: &'a str,
    /// `None` where it stands for all the target's rows.
    pub placement: Option<&'a Placement>,
}

/// What an apply does with a CRD that the cluster has already. An earlier one outweighs a later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Upkeep {
    Upgraded,
    /// It is left as it is, as Helm leaves a chart's `crds/`.
    Left,
    /// It is left as it is, and so this is the one from before the change.
    Outdated,
    /// It is new among the `crds/` of a release that is only upgraded, so the cluster never gets it.
    Absent,
}

#[derive(Clone, Copy)]
struct Held {
    /// Its position among the distinct ones.
    number: usize,
    upkeep: Upkeep,
}

#[derive(Default)]
pub(super) struct Definitions {
    distinct: Vec<Definition>,
    by_target: FxHashMap<String, Held>,
    by_cluster: FxHashMap<ClusterKey, (Arc<Placement>, Vec<Held>)>,
    /// Those of a baseline that does not know their clusters.
    unplaced: Vec<Held>,
    borrowed: OnceMap<ClusterKey, Option<Held>>,
}

impl<'a> From<&'a Output> for Site<'a> {
    fn from(output: &'a Output) -> Self {
        Self { target: &output.target, placement: output.placement.as_deref() }
    }
}

/// The one on which all of the most weighty agree.
fn agreed<'a>(all: impl Iterator<Item = &'a Held> + Clone) -> Option<Held> {
    let first = all.clone().min_by_key(|held| held.upkeep)?;
    let weight = |held: &Held| if held.upkeep == Upkeep::Outdated { Upkeep::Left } else { held.upkeep };
    let mut rivals = all.filter(|held| weight(held) == weight(first));
    if rivals.all(|held| held.number == first.number) { Some(*first) } else { None }
}

impl Definitions {
    pub fn add(&mut self, node: &Node, upkeep: Upkeep, target: &str, cluster: Option<(ClusterKey, &Arc<Placement>)>) {
        let known = self.distinct.iter().position(|known| known.node.get("spec") == node.get("spec"));
        let held = Held { number: known.unwrap_or(self.distinct.len()), upkeep };
        if known.is_none() {
            self.distinct.push(Definition::new(node));
        }
        self.by_target.insert(target.to_owned(), held);
        match cluster {
            Some((key, at)) => self.by_cluster.entry(key).or_insert_with(|| (at.clone(), Vec::new())).1.push(held),
            None => self.unplaced.push(held),
        }
    }

    pub fn any(&self) -> Option<&Definition> {
        self.distinct.first()
    }

    /// The one that the site's own cluster is known to have.
    pub fn installed(&self, site: Site<'_>, clusters: &Clusters) -> Option<&Definition> {
        let held = match site.placement.and_then(|at| self.by_cluster.get(&clusters.key(at))) {
            Some((_, own)) => agreed(own.iter()),
            None if self.by_cluster.is_empty() => self.by_target.get(site.target).copied(),
            None => None,
        };
        self.distinct.get(held?.number)
    }

    /// The target's own, or its cluster's, or else the one on which all agree that may be in that cluster.
    pub fn in_force(&self, site: Site<'_>, clusters: &Clusters) -> Option<(&Definition, Upkeep)> {
        let all = || self.by_cluster.values().flat_map(|(_, held)| held).chain(&self.unplaced);
        let held = match (self.by_target.get(site.target), site.placement) {
            (Some(own), at) if own.upkeep == Upkeep::Upgraded || at.is_none() => Some(*own),
            (_, None) => agreed(all()),
            (_, Some(at)) => {
                let key = clusters.key(at);
                match self.by_cluster.get(&key) {
                    Some((_, own)) => agreed(own.iter()),
                    None if at.is_undeployed() => agreed(all()),
                    None => self.borrowed.get_or_init(&key, || self.borrow(at, clusters)),
                }
            }
        }?;
        Some((self.distinct.get(held.number)?, held.upkeep))
    }

    fn borrow(&self, at: &Placement, clusters: &Clusters) -> Option<Held> {
        let (mut near, mut by_hand) = (Vec::from_iter(&self.unplaced), Vec::new());
        for (other, held) in self.by_cluster.values() {
            if other.is_undeployed() {
                by_hand.extend(held);
            } else if clusters.may_coincide(at, other) {
                near.extend(held);
            }
        }
        agreed(if near.is_empty() { by_hand } else { near }.into_iter())
    }
}
