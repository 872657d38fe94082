//! What happens to an app, in words.

use rustc_hash::FxHashSet;

use super::rows::{Life, Row, has_many_unchecked};
use super::{Overview, fields};
use crate::report::grouping::{distinct, fate_of_unapplied, gather};
use crate::report::text::{count, list};
use crate::report::{Action, Change, Unapplied, Unchecked};

/// A deletion names these first, since more than the object goes with them.
const WEIGHTY_KINDS: [&str; 6] =
    ["Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "StatefulSet", "Deployment"];

/// How a format writes each kind of text. All that comes from a repository goes through `code` or `prose`.
pub struct Wording {
    pub code: fn(&str) -> String,
    pub prose: fn(&str) -> String,
    pub remedy: fn(&Unchecked) -> String,
    /// Takes an icon and some words.
    pub alert: fn(&str, &str) -> String,
    /// How many things of a sort a row names.
    pub limit: usize,
}

impl Wording {
    pub fn codes(&self, names: &[&str]) -> String {
        list(names.iter().map(|name| (self.code)(name)), self.limit)
    }

    fn kind(&self, kind: &str) -> String {
        (self.prose)(kind)
    }

    /// As in "Deployment `api`".
    fn subject(&self, members: &[&Change]) -> String {
        let names = distinct(members.iter().map(|it| without_hash(it)));
        format!("{} {}", self.kind(&members[0].kind), list(names.iter().map(|name| (self.code)(name)), 2))
    }

    fn objects<'a>(&self, objects: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let mut objects = distinct(objects);
        objects.sort_by_key(|(kind, _)| WEIGHTY_KINDS.iter().position(|it| it == kind).unwrap_or(usize::MAX));
        list(objects.iter().map(|(kind, name)| format!("{} {}", self.kind(kind), (self.code)(name))), self.limit)
    }
}

impl Overview<'_> {
    /// Sentences without their full stops.
    pub fn effects(&self, row: &Row<'_>, wording: &Wording) -> Vec<String> {
        let mut sentences = match row.life {
            Life::Begins => vec!["New".to_owned()],
            Life::Continues => Vec::new(),
            Life::Ends => vec![(wording.alert)("", "Removed")],
        };
        sentences.extend(
            row.fails.then(|| format!("{}, so its changes are unknown", (wording.alert)("❌", "Does not build"))),
        );
        sentences.extend(versions(row, wording));
        let groups =
            |actions: &'static [Action]| row.changes.values().filter(move |it| actions.contains(&it[0].action));
        let refused = Vec::from_iter(groups(&[Action::Invalid, Action::Conflict, Action::Recreate]));
        sentences.extend(abridged(&refused, wording.limit, "refusal", |members| self.refusal(members, wording)));
        for (action, verb) in
            [(Action::Delete, (wording.alert)("⚠️", "Deletes")), (Action::Create, "Creates".to_owned())]
        {
            let objects = objects_with(row, action);
            let objects = objects.iter().map(|(kind, name)| (*kind, name.as_str()));
            sentences
                .extend(Some(wording.objects(objects)).filter(|it| !it.is_empty()).map(|it| format!("{verb} {it}")));
        }
        // The release's own changes say what an edit to its version or values does.
        let mut updated =
            Vec::from_iter(groups(&[Action::Update]).filter(|it| it[0].upgrades.is_empty() || row.releases.is_empty()));
        let is_weighty = |members: &&&Vec<&Change>| members[0].fields.iter().any(fields::is_weighty);
        updated.sort_by_key(|members| (!is_weighty(&members), members[0].restarts.is_none()));
        let limit = updated.iter().filter(is_weighty).count().clamp(wording.limit, 4 * wording.limit);
        sentences.extend(abridged(&updated, limit, "update", |members| update(members, wording)));
        sentences.extend(restarts(row));
        let waits = distinct(row.changes().filter_map(|it| it.waits_for.as_deref()));
        // "A manual sync with pruning" says all that "a manual sync" does.
        let is_implied = |what: &str| waits.iter().any(|other| other.len() > what.len() && other.starts_with(what));
        let longest = waits.iter().filter(|what| !is_implied(what));
        sentences.extend(longest.map(|what| format!("Waits for {}", (wording.prose)(what))));
        sentences.extend(unapplied(&row.unapplied, wording));
        if row.is_undeployed {
            let otherwise = (wording.prose)("If something else applies it, add it to `deployments` in .patchlint.yaml");
            sentences.extend([
                format!("{}, since no cluster's root reaches it", (wording.alert)("", "Not deployed")),
                otherwise,
            ]);
        }
        sentences.extend(self.unchecked(row, wording));
        sentences
    }

    /// The reason is left to the finding, if there is one.
    fn refusal(&self, members: &[&Change], wording: &Wording) -> String {
        let change = members[0];
        let resource = format!("{}/{}", change.kind, change.name);
        let is_told = self.new.iter().any(|it| it.targets.contains(&change.target) && it.resources.contains(&resource));
        let reason = match &change.reason {
            Some(reason) if !is_told => format!(": {}", (wording.prose)(reason)),
            _ => String::new(),
        };
        let fate = match change.action {
            Action::Recreate => "must be deleted and created again",
            Action::Conflict => "has a field that another manager owns",
            _ if change.uncertain => "may be refused",
            _ => "is refused",
        };
        format!("{} {}{reason}", wording.subject(members), (wording.alert)("", fate))
    }

    fn unchecked(&self, row: &Row<'_>, wording: &Wording) -> Vec<String> {
        let mut sentences = Vec::new();
        let are_many = has_many_unchecked(self.report);
        for (_, edits) in gather(row.unchecked.iter().map(|it| (((!are_many).then_some(&it.reason), &it.remedy), it))) {
            let paths = distinct(edits.iter().map(|it| self.names.plain(&it.path)));
            let paths = wording.codes(&Vec::from_iter(paths.iter().map(String::as_str)));
            let (reason, remedy) = (&edits[0].reason, (wording.remedy)(edits[0]));
            let others = if edits.iter().all(|it| it.reason == *reason) { "" } else { ", and so on" };
            let why = (wording.prose)(&format!("{}{others}; {remedy}", self.names.plain(reason)));
            sentences.push(format!("{}: {paths}, since {why}", (wording.alert)("❔", "Not checked")));
        }
        sentences
    }
}

/// A generated object's name changes with its content, and says nothing new.
fn without_hash(change: &Change) -> &str {
    let is_renamed = change.fields.iter().any(|field| field.path == "metadata.name");
    match change.name.rsplit_once('-') {
        Some((stem, _)) if is_renamed => stem,
        _ => &change.name,
    }
}

/// The kinds and names of the objects with this action. One that only changes its namespace is told by that.
fn objects_with<'a>(row: &Row<'a>, action: Action) -> Vec<(&'a str, String)> {
    let others: FxHashSet<_> = row.changes().filter(|it| it.action != action).map(|it| (&it.kind, &it.name)).collect();
    let name = |it: &Change| match &it.namespace {
        Some(namespace) if others.contains(&(&it.kind, &it.name)) => format!("{namespace}/{}", it.name),
        _ => it.name.clone(),
    };
    row.changes().filter(|it| it.action == action).map(|it| (it.kind.as_str(), name(it))).collect()
}

fn abridged<T>(all: &[T], limit: usize, noun: &str, tell: impl Fn(&T) -> String) -> Vec<String> {
    let rest = all.len().checked_sub(limit).filter(|rest| *rest > 0).map(|rest| count(rest, &format!("more {noun}")));
    all.iter().take(limit).map(tell).chain(rest).collect()
}

fn versions(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let mut sentences = Vec::new();
    for (chart, from, to) in distinct(row.releases.iter().map(|it| (&it.chart, it.from.as_deref(), it.to.as_deref()))) {
        let chart = (wording.code)(chart);
        match (from.map(wording.code), to.map(wording.code)) {
            (Some(from), Some(to)) if from != to => sentences.push(format!("Chart {chart} {from} → {to}")),
            (None, Some(to)) if row.life == Life::Begins => sentences.push(format!("Chart {chart} {to}")),
            _ => {}
        }
    }
    if !row.releases.is_empty() && row.changes().all(|it| it.chart.is_none()) {
        sentences.push("Only its version labels and checksums change".to_owned());
    }
    sentences
}

fn update(members: &[&Change], wording: &Wording) -> String {
    let releases = distinct(members.iter().flat_map(|it| &it.upgrades).map(String::as_str));
    let upgrades =
        if releases.is_empty() { String::new() } else { format!(", which upgrades {}", wording.codes(&releases)) };
    format!("{}: {}{upgrades}", wording.subject(members), fields::describe(&members[0].fields, wording))
}

/// Nothing is said where no workload changes, since a controller may restart pods for a ConfigMap.
fn restarts(row: &Row<'_>) -> Option<String> {
    let by_chart = row.releases.iter().any(|it| !it.restarts.is_empty()).then_some(true);
    let restarts = row.changes().filter_map(|it| it.restarts).chain(by_chart).max()?;
    let has_settings = row.changes().any(|it| it.restarts.is_none()) || !row.unchecked.is_empty();
    if restarts { Some("Pods restart".to_owned()) } else { (!has_settings).then(|| "No pods restart".to_owned()) }
}

fn unapplied(all: &[&Unapplied], wording: &Wording) -> Vec<String> {
    let mut sentences = Vec::new();
    for ((asked, reason), members) in gather(all.iter().map(|it| ((it.asked, &it.reason), it))) {
        let fate = (wording.alert)("", fate_of_unapplied(asked));
        let objects = wording.objects(members.iter().map(|it| (it.kind.as_str(), it.name.as_str())));
        sentences.push(format!("{fate}: {objects}, since {}", (wording.prose)(reason)));
    }
    sentences
}
