//! Matches two lists of rows: by cluster and deployer, and what is left by its objects or by its deployer alone.
//! The earlier rows are those of the base commit, or the copies of a recorded baseline.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::overlap::{self, Holder};
use crate::discover::{Clusters, NameParts, Placement, Root, RootKind, Standing};
use crate::gitops::{Deployer, DeployerId};
use crate::yaml::Node;

/// What is known of a row before it is rendered.
pub struct RowView<'a> {
    name: Cow<'a, str>,
    placement: Cow<'a, Placement>,
    /// `None` for a plain target, and for a recorded copy.
    deployer: Option<&'a Deployer>,
    /// It renders what its folder would as a plain target.
    pub is_as_written: bool,
}

/// What its render shows.
#[derive(Default)]
pub struct Content<'a> {
    pub fails: bool,
    /// False for a folder that the base commit has as it is, since that is no new name for another.
    pub may_be_renamed: bool,
    pub objects: Vec<&'a Node>,
}

#[derive(Clone, Default)]
pub struct Renames {
    /// The new path of each renamed root, by its old one.
    pub roots: BTreeMap<String, String>,
    /// The roots that are gone or new, and look like one on the other side, but like no one in particular.
    pub unclear: BTreeSet<String>,
}

pub struct Matched {
    /// The positions of an earlier row, a later one, or both. The later rows come first, in their order.
    pub pairs: Vec<(Option<usize>, Option<usize>)>,
    /// For the earlier rows and the later ones: false where only the other side lists the row's deploying object.
    pub is_applied: [Vec<bool>; 2],
    pub renames: Renames,
}

pub struct Matching<'a> {
    before: Vec<RowView<'a>>,
    after: Vec<RowView<'a>>,
    clusters: &'a Clusters,
    /// For each later row.
    counterparts: Vec<Option<usize>>,
    is_taken: Vec<bool>,
    is_applied: [Vec<bool>; 2],
}

#[derive(PartialEq, Eq, Hash)]
enum Who {
    Deployer(DeployerId, usize),
    Plain(String),
}

impl<'a> RowView<'a> {
    pub fn new(name: &'a str, placement: &'a Placement, deployer: Option<&'a Deployer>) -> Self {
        let is_as_written = deployer.is_none_or(|deployer| !deployer.has_settings());
        Self { name: name.into(), placement: Cow::Borrowed(placement), deployer, is_as_written }
    }

    fn root(&self) -> &Root {
        &self.placement.root
    }

    /// To archive something is to remove it, and to take it from the archive is to add it.
    fn may_become(&self, other: &Self) -> bool {
        let standings = [self.placement.standing, other.placement.standing];
        !(standings.contains(&Standing::NotDeployed) && standings.contains(&Standing::Deployed))
    }

    fn who(&self) -> Who {
        match &self.placement.deployed_by {
            Some(by) => Who::Deployer(by.id.clone(), by.ordinal),
            None => Who::Plain(self.name.to_string()),
        }
    }
}

impl Renames {
    /// What an earlier row's root is now, if it is among `roots`. Its kind may have changed too.
    pub fn root_now<'r>(&self, root: &Root, roots: &FxHashMap<&str, &'r Root>) -> Option<&'r Root> {
        roots.get(self.roots.get(&root.path).unwrap_or(&root.path).as_str()).copied()
    }
}

impl<'a> Matching<'a> {
    /// Pairs the rows that have the same root, cluster and deployer.
    pub fn by_key(before: Vec<RowView<'a>>, after: Vec<RowView<'a>>, clusters: &'a Clusters) -> Self {
        let (counterparts, is_taken) = (vec![None; after.len()], vec![false; before.len()]);
        let is_applied = [vec![true; before.len()], vec![true; after.len()]];
        let mut matching = Self { before, after, clusters, counterparts, is_taken, is_applied };
        matching.in_order(|row| (clusters.key(&row.placement).remote, row.who(), row.root().path.clone()));
        matching
    }

    /// The positions of the earlier and the later row of each pair so far.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.counterparts.iter().enumerate().filter_map(|(new, old)| Some(((*old)?, new)))
    }

    /// Pairs what is left. Only the rows that have no pair yet need their objects.
    pub fn finish(mut self, before: &[Content<'_>], after: &[Content<'_>]) -> Matched {
        self.is_applied = [
            applied((&self.before, before), (&self.after, after)),
            applied((&self.after, after), (&self.before, before)),
        ];
        let renames = self.renamed_roots(before, after);
        self.move_to_present_roots(&renames);
        let clusters = self.clusters;
        let file = |row: &RowView<'_>| row.placement.deployed_by.as_ref().map(|by| by.file.clone());
        self.in_order(|row| (clusters.key(&row.placement).remote, row.who(), row.root().path.clone()));
        self.in_order(|row| (clusters.key(&row.placement), row.who()));
        self.across_roots(|row| (clusters.key(&row.placement).remote, row.who(), file(row)));
        self.across_roots(|row| (clusters.key(&row.placement).remote, row.who()));
        self.by_folder();
        let mut pairs = Vec::from_iter(self.counterparts.iter().enumerate().map(|(new, old)| (*old, Some(new))));
        pairs.extend((0..self.before.len()).filter(|old| !self.is_taken[*old]).map(|old| (Some(old), None)));
        Matched { pairs, is_applied: self.is_applied, renames }
    }

    /// The rows of the earlier side or the later one that something applies, with their positions.
    fn applied_rows(&self, side: usize) -> impl Iterator<Item = (usize, &RowView<'a>)> {
        [&self.before, &self.after][side]
            .iter()
            .enumerate()
            .filter(move |(position, _)| self.is_applied[side][*position])
    }

    fn roots(&self, side: usize) -> FxHashSet<&str> {
        self.applied_rows(side).map(|(_, row)| row.root().path.as_str()).collect()
    }

    fn renamed_roots(&self, before: &[Content<'_>], after: &[Content<'_>]) -> Renames {
        let (roots_before, roots_after) = (self.roots(0), self.roots(1));
        let (mut old, mut new, mut candidates) = (BTreeMap::new(), BTreeMap::new(), FxHashSet::default());
        for (position, row) in self.applied_rows(0) {
            let root = row.root().path.as_str();
            if !roots_after.contains(root) {
                old.entry(root).or_insert_with(|| Holder::new(root)).add(before[position].objects.iter().copied());
            }
        }
        if old.is_empty() {
            return Renames::default();
        }
        for (position, row) in self.applied_rows(1) {
            let root = row.root().path.as_str();
            if !roots_before.contains(root) {
                new.entry(root).or_insert_with(|| Holder::new(root)).add(after[position].objects.iter().copied());
                if after[position].may_be_renamed || row.root().kind == RootKind::Unlisted {
                    candidates.insert(root);
                }
            }
        }
        new.retain(|root, _| candidates.contains(root));
        let (old, new) = (Vec::from_iter(old.into_values()), Vec::from_iter(new.into_values()));
        let mut found = overlap::pairs(&old, &new);
        let unclear = overlap::unclear(&old, &new, &found).into_iter().map(str::to_owned).collect();
        found.retain(|(from, to)| {
            let row = |side, path| self.applied_rows(side).map(|(_, row)| row).find(|row| row.root().path == path);
            row(0, old[*from].path).zip(row(1, new[*to].path)).is_none_or(|(before, after)| before.may_become(after))
        });
        Renames {
            unclear,
            roots: found.into_iter().map(|(from, to)| (old[from].path.to_owned(), new[to].path.to_owned())).collect(),
        }
    }

    fn move_to_present_roots(&mut self, renames: &Renames) {
        let now: FxHashMap<&str, &Root> = self.after.iter().map(|row| (&*row.root().path, row.root())).collect();
        for row in &mut self.before {
            let Some(root) = renames.root_now(row.root(), &now).filter(|root| *root != row.root()) else { continue };
            if row.name == row.root().path {
                row.name = root.path.clone().into();
            }
            row.placement.to_mut().root = root.clone();
        }
    }

    /// The earlier and the later rows that are still unpaired, by their key.
    fn leftovers<K: Hash + Eq>(&self, key: impl Fn(&RowView<'_>) -> K) -> Vec<[Vec<usize>; 2]> {
        let mut groups: FxHashMap<K, [Vec<usize>; 2]> = FxHashMap::default();
        for (position, row) in self.applied_rows(0).filter(|(position, _)| !self.is_taken[*position]) {
            groups.entry(key(row)).or_default()[0].push(position);
        }
        for (position, row) in self.applied_rows(1).filter(|(position, _)| self.counterparts[*position].is_none()) {
            groups.entry(key(row)).or_default()[1].push(position);
        }
        groups.into_values().collect()
    }

    /// The pairs of rows that have a key to themselves.
    fn lone_leftovers<K: Hash + Eq>(&self, key: impl Fn(&RowView<'_>) -> K) -> Vec<(usize, usize)> {
        let lone = |[old, new]: [Vec<usize>; 2]| {
            if let ([old], [new]) = (&old[..], &new[..]) { Some((*old, *new)) } else { None }
        };
        let pairs = self.leftovers(key).into_iter().filter_map(lone);
        pairs.filter(|(old, new)| self.before[*old].may_become(&self.after[*new])).collect()
    }

    fn join(&mut self, pairs: impl IntoIterator<Item = (usize, usize)>) {
        for (old, new) in pairs {
            self.counterparts[new] = Some(old);
            self.is_taken[old] = true;
        }
    }

    fn in_order<K: Hash + Eq>(&mut self, key: impl Fn(&RowView<'_>) -> K) {
        for [old, new] in self.leftovers(key) {
            self.join(old.into_iter().zip(new));
        }
    }

    /// Pairs a row that left one root with the only one that joined another, unless the two are sure to differ.
    fn across_roots<K: Hash + Eq>(&mut self, key: impl Fn(&RowView<'_>) -> K) {
        let mut pairs = self.lone_leftovers(key);
        if pairs.is_empty() {
            return;
        }
        let (roots_before, roots_after) = (self.roots(0), self.roots(1));
        pairs.retain(|(old, new)| {
            let (from, to) = (self.before[*old].root(), self.after[*new].root());
            let are_distinct = match (from.kind, to.kind) {
                (RootKind::SelfDeploying, RootKind::SelfDeploying) => true,
                (RootKind::FluxHolder, RootKind::FluxHolder) => {
                    roots_after.contains(&*from.path) && roots_before.contains(&*to.path)
                }
                _ => false,
            };
            !are_distinct || self.after[*new].placement.deployed_by.is_none()
        });
        self.join(pairs);
    }

    /// A folder is deployed on one side and plain on the other only where its deployer may merely be out of sight.
    fn by_folder(&mut self) {
        let mut pairs = self.lone_leftovers(|row| NameParts::of(&row.name).folder.to_owned());
        pairs.retain(|(old, new)| {
            let (old, new) = (&self.before[*old], &self.after[*new]);
            old.placement.deployed_by.is_some() != new.placement.deployed_by.is_some()
                && old.is_as_written
                && new.is_as_written
        });
        self.join(pairs);
    }
}

type Side<'s, 'a> = (&'s [RowView<'a>], &'s [Content<'s>]);

/// For each row, whether anything applies it. An Application that no target lists here, and that is deployed on the
/// other side, was added or removed: this side only has its file.
fn applied((rows, contents): Side<'_, '_>, (others, _): Side<'_, '_>) -> Vec<bool> {
    let unlisted = || rows.iter().filter(|row| row.root().kind == RootKind::Unlisted);
    if unlisted().next().is_none() {
        return vec![true; rows.len()];
    }
    let failed = rows.iter().zip(contents).filter(|(_, content)| content.fails);
    let failed: FxHashSet<&String> = failed.map(|(row, _)| &row.root().path).collect();
    let mut listed: FxHashMap<&String, Vec<&RowView<'_>>> = FxHashMap::default();
    for row in others.iter().filter(|row| row.root().kind != RootKind::Unlisted) {
        if let Some(by) = &row.placement.deployed_by {
            listed.entry(&by.file).or_default().push(row);
        }
    }
    let mut files = FxHashSet::default();
    for row in unlisted() {
        let Some(listings) = listed.get(&row.root().path) else { continue };
        // An object is unlisted too when its root fails. It then still stands for itself, unless the root patches it.
        let stands_for = |listing: &&RowView<'_>| {
            failed.contains(&listing.root().path)
                && row
                    .deployer
                    .zip(listing.deployer)
                    .is_some_and(|(own, other)| own.id == other.id && own.is_like(other))
        };
        let is_in_file = row.placement.deployed_by.as_ref().is_some_and(|by| by.file == row.root().path);
        if is_in_file && !listings.iter().any(stands_for) {
            files.insert(&row.root().path);
        }
    }
    rows.iter().map(|row| row.root().kind != RootKind::Unlisted || !files.contains(&row.root().path)).collect()
}
