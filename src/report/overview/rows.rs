//! Sorts what happens by app and cluster. Those to which the same happens share a row.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{Names, Place, place};
use crate::report::children::Children;
use crate::report::grouping::{distinct, gather, groups};
use crate::report::{Action, Attention, AttentionKind, Change, Release, Report, Status, Unapplied, Unchecked};

/// Then a row no longer names each edit, and those with one remedy are told together.
pub fn has_many_unchecked(report: &Report) -> bool {
    report.unchecked.len() > 4
}

#[derive(Default)]
pub struct Row<'a> {
    /// Empty for an edit that belongs to no known app.
    pub apps: Vec<&'a str>,
    pub clusters: Vec<&'a str>,
    /// It is also about a target whose cluster is not known.
    pub has_unknown_cluster: bool,
    pub(super) attention: Vec<&'a Attention>,
    pub(super) accepted: Vec<&'a Attention>,
    /// Those that are alike stand together, the riskiest first.
    pub(super) changes: BTreeMap<usize, Vec<&'a Change>>,
    pub(super) releases: Vec<&'a Release>,
    /// Those of its charts that no earlier row quotes.
    pub(super) notes: Vec<&'a String>,
    pub(super) unapplied: Vec<&'a Unapplied>,
    pub(super) unchecked: Vec<&'a Unchecked>,
    /// The pull request edits it, and no cluster gets it.
    pub(super) is_undeployed: bool,
    pub(super) life: Life,
    /// The pull request edits it, and it does not build.
    pub(super) fails: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Life {
    Begins,
    #[default]
    Continues,
    Ends,
}

impl<'a> Row<'a> {
    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty() || !self.releases.is_empty()
    }

    pub fn has_refusal(&self) -> bool {
        self.changes().any(|it| matches!(it.told_action(), Action::Invalid | Action::Conflict))
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.changes.values().flatten().copied()
    }

    /// Equal for the rows that read the same, names apart.
    fn likeness(&self, has_many_unchecked: bool) -> impl std::hash::Hash + Eq + use<'a> {
        let releases =
            BTreeSet::from_iter(self.releases.iter().map(|it| (&it.chart, &it.from, &it.to, it.restarts.is_empty())));
        let unapplied = BTreeSet::from_iter(self.unapplied.iter().map(|it| (&it.kind, &it.name, &it.reason)));
        let unchecked =
            BTreeSet::from_iter(self.unchecked.iter().map(|it| if has_many_unchecked { &it.remedy } else { &it.path }));
        (
            Vec::from_iter(self.changes.keys().copied()),
            releases,
            [&self.attention, &self.accepted].map(|all| BTreeSet::from_iter(all.iter().map(|it| it.kind))),
            unapplied,
            unchecked,
            self.life,
            self.fails,
            self.is_undeployed,
        )
    }

    /// Lower for one that needs a person more.
    fn urgency(&self) -> (usize, Option<AttentionKind>) {
        let rank = match self.attention.first() {
            _ if self.fails || self.has_refusal() => 0,
            _ if self.changes().any(|it| it.told_action() == Action::Recreate) => 0,
            Some(_) => 1,
            None if !self.unapplied.is_empty() => 2,
            None if self.has_changes() && !self.unchecked.is_empty() => 2,
            None if self.has_changes() => 3,
            None if self.is_undeployed => 5,
            None => 4,
        };
        (rank, self.attention.first().map(|it| it.kind))
    }

    fn absorb(mut self, mut other: Self) -> Self {
        self.apps.append(&mut other.apps);
        self.clusters.append(&mut other.clusters);
        self.has_unknown_cluster |= other.has_unknown_cluster;
        self.attention.append(&mut other.attention);
        self.accepted.append(&mut other.accepted);
        self.releases.append(&mut other.releases);
        self.unchecked.append(&mut other.unchecked);
        other.changes.into_iter().for_each(|(group, members)| self.changes.entry(group).or_default().extend(members));
        self
    }
}

/// One row, unless that would name an app with a cluster where it runs and nothing happens to it.
fn merged<'a>(units: Vec<Row<'a>>, deployed: &FxHashMap<Place<'a>, usize>) -> Vec<Row<'a>> {
    let place = |row: &Row<'a>| (row.apps.first().copied().unwrap_or_default(), row.clusters.first().copied());
    let places: FxHashSet<Place<'a>> = units.iter().map(place).collect();
    let clusters = distinct(places.iter().map(|place| place.1));
    let is_left_out = |place: Place<'a>| deployed.contains_key(&place) && !places.contains(&place);
    let by_app = gather(units.into_iter().map(|row| (place(&row).0, row)));
    let is_true = by_app.iter().all(|(app, _)| !clusters.iter().any(|cluster| is_left_out((app, *cluster))));
    let apps = by_app.into_iter().filter_map(|(_, rows)| rows.into_iter().reduce(Row::absorb));
    let alike = gather(apps.map(|row| (if is_true { None } else { Some(row.clusters.clone()) }, row)));
    alike.into_iter().filter_map(|(_, rows)| rows.into_iter().reduce(Row::absorb)).collect()
}

pub fn of<'a>(report: &'a Report, names: &Names<'a>, children: &Children<'a>) -> Vec<Row<'a>> {
    let mut units: BTreeMap<Place<'a>, Row<'a>> = BTreeMap::new();
    let changes = report.changes.iter().filter(|change| !change.pending && !children.tell_all_of(change));
    for (number, group) in groups(changes).into_iter().enumerate() {
        for it in group.members {
            let row = units.entry(place(&it.target, &it.deployed_by, &it.cluster)).or_default();
            row.changes.entry(number).or_default().push(it);
        }
    }
    for it in &report.releases {
        let (app, cluster) = place(&it.name, &None, &it.cluster);
        let own = names.places(&it.target).into_iter().find(|place| place.1 == cluster);
        units.entry(own.unwrap_or((app, cluster))).or_default().releases.push(it);
    }
    for (all, is_accepted) in [(&report.attention, false), (&report.accepted, true)] {
        for it in all {
            let Some(target) = &it.target else { continue };
            let row = units.entry(place(target, &it.deployed_by, &it.cluster)).or_default();
            if is_accepted { &mut row.accepted } else { &mut row.attention }.push(it);
        }
    }
    for it in report.told_unapplied() {
        units.entry(place(&it.target, &it.deployed_by, &it.cluster)).or_default().unapplied.push(it);
    }
    for it in &report.undeployed {
        units.entry(place(&it.target, &it.deployed_by, &None)).or_default().is_undeployed = true;
    }
    for it in &report.unchecked {
        let mut places = distinct(it.targets.iter().flat_map(|target| names.places(target)));
        if places.is_empty() {
            places.push(("", None));
        }
        for place in places {
            units.entry(place).or_default().unchecked.push(it);
        }
    }
    let mut sizes: FxHashMap<Place<'a>, usize> = FxHashMap::default();
    for it in &report.targets {
        let size = sizes.entry(place(&it.path, &it.deployed_by, &it.cluster)).or_default();
        *size = size.saturating_add(it.resources);
        let is_told = || report.unchecked.iter().any(|edit| edit.targets.contains(&it.path));
        if it.status == Status::Failed && it.edited == Some(true) && !is_told() {
            units.entry(place(&it.path, &it.deployed_by, &it.cluster)).or_default().fails = true;
        }
    }
    for (place @ (app, cluster), row) in &mut units {
        row.apps = if app.is_empty() { Vec::new() } else { vec![*app] };
        row.clusters = Vec::from_iter(*cluster);
        row.has_unknown_cluster = cluster.is_none() && !app.is_empty() && !row.is_undeployed;
        let asked = Vec::from_iter(row.changes().map(|it| it.action).chain(row.unapplied.iter().map(|it| it.asked)));
        let are_all = |action| !asked.is_empty() && asked.iter().all(|it| *it == action);
        row.life = match sizes.get(place) {
            None if are_all(Action::Delete) && report.inputs_changed.is_some() => Life::Ends,
            Some(size) if *size == asked.len() && are_all(Action::Create) => Life::Begins,
            _ => Life::Continues,
        };
    }
    let mut rows = Vec::new();
    for (_, alike) in gather(units.into_values().map(|row| (row.likeness(has_many_unchecked(report)), row))) {
        rows.extend(merged(alike, &sizes));
    }
    for row in &mut rows {
        row.attention.sort_by_key(|it| it.kind);
        (row.apps, row.clusters) = (distinct(row.apps.drain(..)), distinct(row.clusters.drain(..)));
    }
    rows.sort_by_key(Row::urgency);
    let mut quoted = FxHashSet::default();
    for row in &mut rows {
        row.notes = row.releases.iter().flat_map(|it| &it.notes).filter(|note| quoted.insert(*note)).collect();
    }
    rows
}
