//! Gives deploying objects what they read from their cluster: Flux's variables, and Argo CD's cluster Secrets.
//!
//! Which cluster has what is known only once the graph has been walked, and the values can change the graph. So this
//! goes round until nothing changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::RootKind;
use super::suppliers::suppliers;
use super::walk::{Naming, Seat, Walked};
use super::waves::{MAX_WAVES, Waves};
use crate::gitops::{Deployer, DeployerKind, ListedCluster, Remote};
use crate::yaml::Node;

/// The objects that may be read, by cluster.
#[derive(Default)]
struct Stock<'a> {
    by_cluster: FxHashMap<(&'a str, Option<&'a Remote>), Vec<&'a Node>>,
    /// Those under a root that may be in any cluster, and has no ApplicationSet of its own to read them.
    unplaced: Vec<&'a Node>,
}

impl Waves<'_> {
    /// Returns the last walk, if that is still true.
    pub fn supply(&mut self) -> Option<Walked> {
        let mut deployers = self.found.vertices.iter().filter_map(|vertex| vertex.target.deployer.as_ref());
        if deployers.all(|deployer| deployer.needs().is_none()) {
            return None;
        }
        let mut supplies: FxHashMap<usize, Vec<Node>> = FxHashMap::default();
        for _ in 0..MAX_WAVES {
            let walked = self.walk();
            supplies.extend(self.new_supplies(&walked, &supplies));
            let stock = Stock::of(&walked, &supplies);
            let mut is_settled = true;
            for (seat, deployer) in &walked.readers {
                let mut given = stock.for_reader(seat, deployer);
                if let Some(cluster) = ListedCluster::find(&self.request.clusters, &seat.root, seat.remote.as_ref()) {
                    given.extend(deployer.stand_in(&given, cluster));
                }
                if self.found.supplied.get(seat).map_or(&[][..], |edge| &edge.deployer.given) == given {
                    continue;
                }
                let Some(supplied) = deployer.with_given(given, &self.sources) else { continue };
                let edge = self.edge_for(Arc::new(supplied), Naming::Like(seat.target));
                self.found.supplied.insert(seat.clone(), edge);
                is_settled = false;
            }
            if is_settled {
                return Some(walked);
            }
            self.run(true);
        }
        None
    }

    /// Renders the targets whose files mention what is needed, unless they are `known`.
    fn new_supplies(&self, walked: &Walked, known: &FxHashMap<usize, Vec<Node>>) -> Vec<(usize, Vec<Node>)> {
        let needs = walked.readers.iter().filter_map(|(_, deployer)| deployer.needs());
        let words: BTreeSet<String> = needs.flat_map(|needs| needs.words).collect();
        let mut open: Vec<_> = self.found.vertices.iter().map(|vertex| &vertex.target).enumerate().collect();
        open.retain(|(number, _)| !walked.rows[*number].is_empty() && !known.contains_key(number));
        let mut found = Vec::new();
        for (number, supplies) in suppliers(self.renderer, self.outlines, open, &words) {
            found.push((number, supplies.iter().filter(|it| it.has_values()).map(|it| it.node.clone()).collect()));
        }
        found
    }
}

impl<'a> Stock<'a> {
    fn of(walked: &'a Walked, supplies: &'a FxHashMap<usize, Vec<Node>>) -> Self {
        let sets = walked.readers.iter().filter(|(_, deployer)| deployer.kind == DeployerKind::ApplicationSet);
        let with_sets: FxHashSet<&String> = sets.map(|(seat, _)| &seat.root).collect();
        let mut stock = Self::default();
        for (number, rows) in walked.rows.iter().enumerate() {
            let Some(objects) = supplies.get(&number) else { continue };
            for at in rows.iter().map(|row| &row.placement) {
                stock.by_cluster.entry((&at.root.path, at.remote.as_ref())).or_default().extend(objects);
                let may_be_anywhere = matches!(at.root.kind, RootKind::Plain | RootKind::Unlisted);
                if may_be_anywhere && at.remote.is_none() && !with_sets.contains(&at.root.path) {
                    stock.unplaced.extend(objects);
                }
            }
        }
        stock
    }

    /// Of two objects with one name, the first.
    fn for_reader(&self, seat: &Seat, reader: &Deployer) -> Vec<Node> {
        let own = self.by_cluster.get(&(&seat.root, seat.remote.as_ref())).into_iter().flatten();
        let takes_others = reader.needs().is_some_and(|needs| needs.may_come_from_elsewhere);
        let mut names = FxHashSet::default();
        let others = if takes_others { &self.unplaced[..] } else { &[] };
        let read = own.chain(others).filter(|object| reader.reads(object));
        let is_first =
            |it: &&&Node| names.insert([it.text_at(&["kind"]), it.text_at(&["metadata", "name"])].map(str::to_owned));
        read.filter(is_first).map(|object| (*object).clone()).collect()
    }
}
