//! Finds each row's copy among those of format 1, which have a name and no cluster.
//!
//! Clusters with equal settings share a copy, and a name changes with its rivals. But the deploying objects were
//! recorded too, and say which folder each deployed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::compare::identity::Current;
use crate::analysis::compare::scope::{Absence, RunScope};
use crate::analysis::pair::overlap::{self, Holder};
use crate::baseline::{ObjectId, RecordedCopy};
use crate::discover::{DeployedBy, NameParts, Placement, long_name};
use crate::gitops::{self, Deployer, DeployerId};
use crate::render::Object;
use crate::yaml::Node;

pub struct OldCopies {
    /// For each row, the position of its copy.
    pub positions: Vec<Option<usize>>,
    /// The old and new names of roots.
    pub renamed: Vec<(String, String)>,
    /// The copies of recorded deploying objects that are gone, and where those applied them.
    pub gone: Vec<(usize, Placement)>,
}

struct Search<'a> {
    rows: &'a [Current<'a>],
    copies: &'a [RecordedCopy],
    by_name: FxHashMap<&'a str, usize>,
    by_folder: FxHashMap<&'a str, Vec<usize>>,
    positions: Vec<Option<usize>>,
    /// The rows that need no copy.
    is_settled: Vec<bool>,
}

pub fn old_copies(rows: &[Current<'_>], copies: &[RecordedCopy], scope: &RunScope<'_>) -> OldCopies {
    let in_format_two: FxHashSet<_> =
        copies.iter().filter_map(|it| Some(it.deployment.as_ref()?.folder_name())).collect();
    let has_own =
        |row: &Current<'_>| row.deployment.as_ref().is_some_and(|it| in_format_two.contains(&it.folder_name()));
    let mut search = Search {
        rows,
        copies,
        by_name: FxHashMap::default(),
        by_folder: FxHashMap::default(),
        positions: vec![None; rows.len()],
        is_settled: rows.iter().map(has_own).collect(),
    };
    for (position, copy) in copies.iter().enumerate().filter(|(_, copy)| copy.deployment.is_none()) {
        search.by_name.insert(&copy.target, position);
        search.by_folder.entry(NameParts::of(&copy.target).folder).or_default().push(position);
    }
    search.for_each_open(|search, row| match &row.row.deployer {
        None => search.by_name.get(row.name()).copied(),
        Some(deployer) if row.row.is_root => search
            .by_own_name(row, deployer)
            .or_else(|| search.best(row, deployer, &search.of_folder(&deployer.folder()))),
        Some(_) => None,
    });
    let renamed = search.renamed_roots(scope);
    while search.follow_recorded_deployers() {}
    let by_object = search.positions.clone();
    search.fall_back_on_names();
    OldCopies { gone: search.gone(&by_object), positions: search.positions, renamed }
}

/// As targets are named.
fn folders_of(object: &Node) -> Vec<String> {
    gitops::paths_of(object).into_iter().map(|path| if path.is_empty() { ".".to_owned() } else { path }).collect()
}

impl<'a> Search<'a> {
    fn is_open(&self, row: usize) -> bool {
        self.positions[row].is_none() && !self.is_settled[row]
    }

    /// Returns whether a row got a copy.
    fn for_each_open(&mut self, find: impl Fn(&Self, &Current<'_>) -> Option<usize>) -> bool {
        let mut has_found = false;
        for (position, row) in self.rows.iter().enumerate() {
            if self.is_open(position) {
                self.positions[position] = find(self, row);
                has_found |= self.positions[position].is_some();
            }
        }
        has_found
    }

    fn claimed(&self) -> FxHashSet<usize> {
        self.positions.iter().flatten().copied().collect()
    }

    fn of_folder(&self, folder: &str) -> Vec<usize> {
        self.by_folder.get(folder).cloned().unwrap_or_default()
    }

    /// Among several copies of a folder, the bare name is that of the one without settings.
    fn by_own_name(&self, row: &Current<'_>, deployer: &Deployer) -> Option<usize> {
        let named = |name: &str| self.by_name.get(name).copied();
        if row.name() != deployer.folder() {
            return named(row.name()).or_else(|| named(&long_name(deployer)));
        }
        let may_be_bare = !deployer.has_settings() || self.of_folder(row.name()).len() == 1;
        named(&long_name(deployer)).or_else(|| if may_be_bare { named(row.name()) } else { None })
    }

    /// The copy that has the row's name or label, or else most of its objects as they are.
    fn best(&self, row: &Current<'_>, deployer: &Deployer, candidates: &[usize]) -> Option<usize> {
        if let [only] = candidates {
            return Some(*only);
        }
        let long = long_name(deployer);
        let objects = row.evaluated.kept_objects().iter();
        let objects: FxHashMap<ObjectId, &Node> = objects.map(|it| (ObjectId::of(&it.node), &it.node)).collect();
        candidates.iter().rev().copied().max_by_key(|position| {
            let copy = &self.copies[*position];
            let label = NameParts::of(&copy.target).label;
            let mut likeness = 0;
            for stored in copy.objects.iter() {
                if let Some(own) = objects.get(&ObjectId::of(&stored.node)) {
                    likeness += if **own == stored.node { 2 } else { 1 };
                }
            }
            (label.is_some() && label == NameParts::of(row.name()).label, label == NameParts::of(&long).label, likeness)
        })
    }

    /// Other renamed targets are paired later, but what a root deploys is found through its copy.
    fn renamed_roots(&mut self, scope: &RunScope<'_>) -> Vec<(String, String)> {
        let (mut rows, mut new) = (Vec::new(), Vec::new());
        for (position, row) in self.rows.iter().enumerate() {
            if let Some(objects) = row.objects()
                && self.is_open(position)
                && row.row.is_root
                && row.evaluated.has_deployers
            {
                let mut holder = Holder::new(NameParts::of(row.name()).folder);
                holder.add(objects.iter().map(|object| &object.node));
                rows.push(position);
                new.push(holder);
            }
        }
        let (claimed, mut copies, mut old) = (self.claimed(), Vec::new(), Vec::new());
        if rows.is_empty() {
            return Vec::new();
        }
        for (position, copy) in self.copies.iter().enumerate() {
            if copy.deployment.is_none() && !claimed.contains(&position) && scope.absence(copy) == Absence::Gone {
                let mut holder = Holder::new(NameParts::of(&copy.target).folder);
                holder.add(copy.objects.iter().map(|stored| &stored.node));
                copies.push(position);
                old.push(holder);
            }
        }
        let mut renamed = Vec::new();
        for (from, to) in overlap::pairs(&old, &new) {
            self.positions[rows[to]] = Some(copies[from]);
            renamed.push((old[from].path.to_owned(), new[to].path.to_owned()));
        }
        renamed
    }

    /// One step down from the rows that have a copy. Returns whether it found any.
    fn follow_recorded_deployers(&mut self) -> bool {
        let mut recorded: FxHashMap<(&str, DeployerId), &Node> = FxHashMap::default();
        let (rows, copies) = (self.rows, self.copies);
        for (row, position) in rows.iter().zip(&self.positions).filter(|(row, _)| row.evaluated.has_deployers) {
            let objects = position.iter().flat_map(|position| copies[*position].objects.iter());
            for stored in objects.filter(|stored| gitops::is_deployer(&stored.node)) {
                recorded.insert((&row.placement.root.path, DeployerId::of(&stored.node)), &stored.node);
            }
        }
        let plain: FxHashSet<&str> = rows.iter().filter(|row| row.deployment.is_none()).map(Current::name).collect();
        self.for_each_open(|search, row| {
            let deployer = row.row.deployer.as_ref()?;
            let object = recorded.get(&(&*row.placement.root.path, deployer.id.clone()))?;
            let mut folders = folders_of(object);
            // An artifact's paths are not the repository's.
            let is_repointed = folders.len() == 1 && search.by_folder.contains_key(&*folders[0]);
            let folder = if is_repointed { folders.remove(0) } else { deployer.folder() };
            let bare = search.by_name.get(&*folder).copied();
            let mut candidates = search.of_folder(&folder);
            // A folder that is named as well as deployed has the bare name for itself.
            let is_taken = plain.contains(&*folder) && folder == deployer.folder();
            if bare.is_some() && (candidates.len() == 1 || !gitops::has_settings(object) && !is_taken) {
                return bare;
            }
            candidates.retain(|position| Some(*position) != bare);
            search.best(row, deployer, &candidates)
        })
    }

    /// `by_object` tells the rows that were found through their recorded object. Any other may have moved.
    fn gone(&self, by_object: &[Option<usize>]) -> Vec<(usize, Placement)> {
        let (mut present, mut moved) = (FxHashSet::default(), FxHashSet::default());
        for (position, row) in self.rows.iter().enumerate() {
            let Some(by) = &row.placement.deployed_by else { continue };
            present.insert((row.placement.root.path.as_str(), &by.id));
            if by_object[position].is_none() && (self.positions[position].is_some() || self.is_settled[position]) {
                moved.insert(&by.id);
            }
        }
        let mut gone = Vec::new();
        for (row, position) in self.rows.iter().zip(&self.positions) {
            let objects = position.iter().flat_map(|position| self.copies[*position].objects.iter());
            for object in objects.map(|stored| &stored.node).filter(|node| gitops::is_deployer(node)) {
                let id = DeployerId::of(object);
                let is_there = |now: &Object| gitops::is_deployer(&now.node) && DeployerId::of(&now.node) == id;
                let is_gone = !present.contains(&(&*row.placement.root.path, &id))
                    && !moved.contains(&id)
                    && row.objects().is_some_and(|objects| !row.fails() && !objects.iter().any(is_there));
                if !is_gone {
                    continue;
                }
                for (ordinal, folder) in folders_of(object).iter().enumerate() {
                    let label = format!(":{}", id.name);
                    let mut candidates = self.of_folder(folder);
                    if candidates.len() > 1 {
                        candidates.retain(|position| self.copies[*position].target.ends_with(&label));
                    }
                    let [copy] = candidates[..] else { continue };
                    let remote = gitops::remote_of(object).or_else(|| row.placement.remote.clone());
                    let deployed_by = Some(DeployedBy { id: id.clone(), file: String::new(), ordinal });
                    gone.push((copy, Placement { remote, deployed_by, ..(*row.placement).clone() }));
                }
            }
        }
        gone
    }

    /// Where all that holds deploying objects was recorded, one that is not among them is new, and has no claim to
    /// the copy of another.
    fn fall_back_on_names(&mut self) {
        let holders = self.rows.iter().enumerate().filter(|(_, row)| row.evaluated.has_deployers || row.row.is_root);
        let unrecorded = holders.filter(|(position, _)| self.is_open(*position));
        let partly_recorded: FxHashSet<&str> = unrecorded.map(|(_, row)| row.placement.root.path.as_str()).collect();
        let claimed = self.claimed();
        self.for_each_open(|search, row| {
            let position = search.by_own_name(row, row.row.deployer.as_ref()?)?;
            let is_free = partly_recorded.contains(&*row.placement.root.path) || !claimed.contains(&position);
            if is_free { Some(position) } else { None }
        });
    }
}
