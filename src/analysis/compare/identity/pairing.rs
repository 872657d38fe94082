//! Pairs the rows of two sides: by cluster and deployer, then what is left by its objects or its deployer alone.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::overlap::{self, Holder};
use super::{Content, Current, Earlier, Rows};
use crate::baseline::Stored;
use crate::discover::{Clusters, NameParts, Placement, Root, RootKind};
use crate::gitops::{Deployer, DeployerId};

/// An object that no target lists on one side, and that is deployed on the other, was added or removed.
/// The side that only has its file does not apply it.
pub fn drop_unlisted(current: &mut Vec<Current<'_>>, earlier: &mut Vec<Earlier>) {
    let now: Vec<Listing<'_>> =
        current.iter().map(|row| (&*row.placement, row.row.deployer.as_deref(), row.fails())).collect();
    let before: Vec<Listing<'_>> =
        earlier.iter().map(|row| (&row.placement, row.deployer.as_deref(), row.fails)).collect();
    let (retired, awaited) = (listed_elsewhere(&now, &before), listed_elsewhere(&before, &now));
    let is_among =
        |files: &FxHashSet<String>, root: &Root| root.kind == RootKind::Unlisted && files.contains(&root.path);
    current.retain(|row| !is_among(&retired, &row.placement.root));
    earlier.retain(|row| !is_among(&awaited, &row.placement.root));
}

/// A row's placement, its deployer where that is known, and whether it fails.
type Listing<'a> = (&'a Placement, Option<&'a Deployer>, bool);

/// An object is unlisted too when its root fails. It then still stands for itself, unless the root would patch it.
fn listed_elsewhere(side: &[Listing<'_>], other: &[Listing<'_>]) -> FxHashSet<String> {
    let failed: FxHashSet<&String> = side.iter().filter(|(.., fails)| *fails).map(|(at, ..)| &at.root.path).collect();
    let mut listed: FxHashMap<&String, Vec<&Listing<'_>>> = FxHashMap::default();
    for row in other.iter().filter(|(at, ..)| at.root.kind != RootKind::Unlisted) {
        if let Some(by) = &row.0.deployed_by {
            listed.entry(&by.file).or_default().push(row);
        }
    }
    let mut files = FxHashSet::default();
    for (at, own, _) in side.iter().filter(|(at, ..)| at.root.kind == RootKind::Unlisted) {
        let Some(twins) = listed.get(&at.root.path) else { continue };
        let is_same = |(there, twin, _): &&Listing<'_>| {
            failed.contains(&there.root.path)
                && own.zip(*twin).is_some_and(|(own, twin)| own.id == twin.id && own.is_like(twin))
        };
        let is_in_file = at.deployed_by.as_ref().is_some_and(|by| by.file == at.root.path);
        if is_in_file && !twins.iter().any(is_same) {
            files.insert(at.root.path.clone());
        }
    }
    files
}

/// Moves the rows of each renamed root to its new path, and returns the old and new paths.
/// With `only_edited`, a folder that was there before is no new name for another.
pub fn follow_renamed_roots(
    current: &[Current<'_>],
    earlier: &mut [Earlier],
    only_edited: bool,
) -> Vec<(String, String)> {
    let now: FxHashMap<&str, &Root> =
        current.iter().map(|row| (&*row.placement.root.path, &row.placement.root)).collect();
    let before: FxHashSet<&str> = earlier.iter().map(|row| row.placement.root.path.as_str()).collect();
    let (mut old, mut new) = (BTreeMap::new(), BTreeMap::new());
    for row in earlier.iter().filter(|row| !now.contains_key(&*row.placement.root.path)) {
        let root = row.placement.root.path.as_str();
        old.entry(root).or_insert_with(|| Holder::new(root)).add(row.objects().iter().map(|stored| &stored.node));
    }
    let mut edited = FxHashSet::default();
    for row in current.iter().filter(|row| !old.is_empty() && !before.contains(&*row.placement.root.path)) {
        let root = row.placement.root.path.as_str();
        let objects = row.objects().into_iter().flat_map(|objects| objects.iter());
        new.entry(root).or_insert_with(|| Holder::new(root)).add(objects.map(|object| &object.node));
        if row.visited.edited || row.placement.root.kind == RootKind::Unlisted {
            edited.insert(root);
        }
    }
    new.retain(|root, _| !only_edited || edited.contains(root));
    let (old, new) = (Vec::from_iter(old.into_values()), Vec::from_iter(new.into_values()));
    let found = overlap::pairs(&old, &new);
    let renamed: BTreeMap<String, String> =
        found.into_iter().map(|(from, to)| (old[from].path.to_owned(), new[to].path.to_owned())).collect();
    for row in earlier {
        let path = renamed.get(&row.placement.root.path).unwrap_or(&row.placement.root.path);
        if let Some(root) = now.get(path.as_str()) {
            if row.name == row.placement.root.path {
                row.name.clone_from(&root.path);
            }
            row.placement.root = (*root).clone();
        }
    }
    renamed.into_iter().collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Who {
    Deployer(DeployerId, usize),
    Plain(String),
}

fn who(name: &str, placement: &Placement) -> Who {
    match &placement.deployed_by {
        Some(by) => Who::Deployer(by.id.clone(), by.ordinal),
        None => Who::Plain(name.to_owned()),
    }
}

struct Pairing<'a> {
    current: &'a [Current<'a>],
    earlier: &'a [Earlier],
    counterparts: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// For each current row, the position of the earlier one that it continues. That one moves to its cluster.
pub fn counterparts(current: &[Current<'_>], earlier: &mut [Earlier], clusters: &Clusters) -> Vec<Option<usize>> {
    let counterparts = vec![None; current.len()];
    let mut pairing = Pairing { current, earlier, counterparts, is_taken: vec![false; earlier.len()] };
    pairing.in_order(|name, at| (clusters.key(at), who(name, at), at.root.path.clone()));
    pairing.in_order(|name, at| (clusters.key(at), who(name, at)));
    let file = |at: &Placement| at.deployed_by.as_ref().map(|by| by.file.clone());
    pairing.across_roots(|name, at| (clusters.key(at).remote, who(name, at), file(at)));
    pairing.across_roots(|name, at| (clusters.key(at).remote, who(name, at)));
    pairing.by_folder();
    let counterparts = pairing.counterparts;
    for (row, counterpart) in current.iter().zip(&counterparts) {
        if let Some(position) = counterpart {
            let earlier = &mut earlier[*position];
            if let (Content::Objects(objects), None) = (&earlier.content, &row.placement.deployed_by)
                && earlier.placement.deployed_by.is_some()
            {
                // A plain target does not know its deployer's namespace.
                let objects = objects.iter().map(|stored| Stored { default_namespace: None, ..stored.clone() });
                earlier.content = Content::Objects(objects.collect());
            }
            earlier.placement = (*row.placement).clone();
        }
    }
    counterparts
}

/// Pairs the rows that are still unpaired with `spare` ones, and adds those, and the spare ones that are gone.
pub fn add_spare(
    rows: &mut Rows<'_>,
    counterparts: &mut [Option<usize>],
    mut spare: Vec<Earlier>,
    clusters: &Clusters,
) {
    let open: Vec<usize> = (0..counterparts.len()).filter(|position| counterparts[*position].is_none()).collect();
    let lacking: Vec<Current<'_>> = open.iter().map(|position| rows.current[*position].clone()).collect();
    drop_unlisted(&mut lacking.clone(), &mut spare);
    follow_renamed_roots(&rows.current, &mut spare, true);
    let found = self::counterparts(&lacking, &mut spare, clusters);
    let key = |name: &str, at: &Placement| (clusters.key(at), who(name, at));
    let present: FxHashSet<_> = rows.current.iter().map(|row| key(row.name(), &row.placement)).collect();
    let takers: FxHashMap<usize, usize> =
        found.into_iter().zip(open).filter_map(|(own, row)| Some((own?, row))).collect();
    for (position, row) in spare.into_iter().enumerate() {
        match takers.get(&position) {
            Some(taker) => counterparts[*taker] = Some(rows.earlier.len()),
            None if present.contains(&key(&row.name, &row.placement)) => continue,
            None => {}
        }
        rows.earlier.push(row);
    }
}

impl Pairing<'_> {
    /// A folder is deployed on one side and plain on the other only where its deployer may merely be out of sight.
    fn by_folder(&mut self) {
        for [current, earlier] in self.leftovers(|name, _| NameParts::of(name).folder.to_owned()) {
            if current.len() != 1 || earlier.len() != 1 {
                continue;
            }
            let (new, old) = (&self.current[current[0]], &self.earlier[earlier[0]]);
            let has_settings = new.row.deployer.iter().chain(&old.deployer).any(|deployer| deployer.has_settings());
            if new.placement.deployed_by.is_some() != old.placement.deployed_by.is_some()
                && !has_settings
                && new.unrecordable.is_none()
            {
                self.pair(current[0], earlier[0]);
            }
        }
    }

    /// The rows of both sides that are still unpaired, by their key.
    fn leftovers<K: Hash + Eq>(&self, key: impl Fn(&str, &Placement) -> K) -> Vec<[VecDeque<usize>; 2]> {
        let mut groups: FxHashMap<K, [VecDeque<usize>; 2]> = FxHashMap::default();
        for (position, row) in self.current.iter().enumerate().filter(|(at, _)| self.counterparts[*at].is_none()) {
            groups.entry(key(row.name(), &row.placement)).or_default()[0].push_back(position);
        }
        for (position, row) in self.earlier.iter().enumerate().filter(|(at, _)| !self.is_taken[*at]) {
            groups.entry(key(&row.name, &row.placement)).or_default()[1].push_back(position);
        }
        groups.into_values().collect()
    }

    fn pair(&mut self, current: usize, earlier: usize) {
        self.counterparts[current] = Some(earlier);
        self.is_taken[earlier] = true;
    }

    fn in_order<K: Hash + Eq>(&mut self, key: impl Fn(&str, &Placement) -> K) {
        for [current, earlier] in self.leftovers(key) {
            for (current, earlier) in current.into_iter().zip(earlier) {
                self.pair(current, earlier);
            }
        }
    }

    /// Pairs a row that left one root with the only one that joined another, unless the two are sure to differ.
    fn across_roots<K: Hash + Eq>(&mut self, key: impl Fn(&str, &Placement) -> K) {
        let (all_current, all_earlier) = (self.current, self.earlier);
        let now: FxHashSet<&str> = all_current.iter().map(|row| row.placement.root.path.as_str()).collect();
        let before: FxHashSet<&str> = all_earlier.iter().map(|row| row.placement.root.path.as_str()).collect();
        for [current, earlier] in self.leftovers(key) {
            if current.len() != 1 || earlier.len() != 1 {
                continue;
            }
            let (new, old) = (&all_current[current[0]].placement.root, &all_earlier[earlier[0]].placement.root);
            let are_distinct = match (old.kind, new.kind) {
                (RootKind::SelfDeploying, RootKind::SelfDeploying) => true,
                (RootKind::FluxHolder, RootKind::FluxHolder) => now.contains(&*old.path) && before.contains(&*new.path),
                _ => false,
            };
            if !are_distinct || all_current[current[0]].placement.deployed_by.is_none() {
                self.pair(current[0], earlier[0]);
            }
        }
    }
}
