//! What happens to an app, in words.

use rustc_hash::FxHashSet;

use super::rows::{Life, Row, has_many_unchecked};
use super::wording::abridged;
use super::{Overview, Wording, attention, charts, fields};
use crate::report::grouping::{distinct, fate_of_unapplied, gather};
use crate::report::text::list;
use crate::report::{Action, Attention, AttentionKind, Change, Unapplied};

/// As in "Deployment `api`".
fn subject(members: &[&Change], wording: &Wording) -> String {
    let names = distinct(members.iter().map(|it| without_hash(it)));
    format!("{} {}", wording.kind(&members[0].kind), list(names.iter().map(|name| (wording.code)(name)), 2))
}

impl Overview<'_> {
    /// Sentences without their full stops. Those that need a person come first.
    pub fn effects(&self, row: &Row<'_>, wording: &Wording) -> Vec<String> {
        let mut sentences = match row.life {
            Life::Begins => vec!["New".to_owned()],
            Life::Continues => Vec::new(),
            Life::Ends => vec![(wording.alert)("", "Removed")],
        };
        if row.fails {
            sentences.push(format!("{}, so its changes are unknown", (wording.alert)("❌", "Does not build")));
        }
        sentences.extend(charts::versions(row, wording));
        sentences.extend(attention::of_charts(row, wording));
        let is_refused =
            |it: &Change| matches!(it.told_action(), Action::Invalid | Action::Conflict | Action::Recreate);
        let refused = row.changes.values().filter(|members| is_refused(members[0]));
        sentences.extend(abridged(refused.map(|it| self.refusal(it, wording)).collect(), wording.limit, "refusal"));
        sentences.extend(charts::losses(row, wording));
        sentences.extend(attention::of_objects(row, wording));
        let with_action = |action, verb: &str| {
            let objects = objects_with(row, action);
            let objects = wording.objects(objects.iter().map(|(kind, name)| (*kind, name.as_str())));
            if objects.is_empty() { None } else { Some(format!("{verb} {objects}")) }
        };
        let has = |all: &[&Attention]| all.iter().any(|it| it.kind == AttentionKind::Deletion);
        let remark = if has(&row.accepted) && !has(&row.attention) { " (accepted)" } else { "" };
        sentences.extend(with_action(Action::Delete, &(wording.alert)("⚠️", "Deletes")).map(|words| words + remark));
        sentences.extend(with_action(Action::Create, "Creates"));
        sentences.extend(updates(row, wording));
        sentences.extend(charts::definitions(row, wording));
        if !row.releases.is_empty() && row.changes().all(|it| it.chart.is_none() || it.existing && it.fields.is_empty())
        {
            sentences.push("Only its version labels and checksums change".to_owned());
        }
        sentences.extend(restarts(row));
        sentences.extend(stale_pods(row, wording));
        let waits = distinct(row.changes().filter_map(|it| it.waits_for.as_deref()));
        // "A manual sync with pruning" says all that "a manual sync" does.
        let is_implied = |what: &str| waits.iter().any(|other| other.len() > what.len() && other.starts_with(what));
        let longest = waits.iter().filter(|what| !is_implied(what));
        sentences.extend(longest.map(|what| format!("Waits for {}", (wording.prose)(what))));
        sentences.extend(unapplied(&row.unapplied, wording));
        if row.is_undeployed {
            let otherwise = (wording.prose)("If something else applies it, add it to `deployments` in .patchlint.yaml");
            sentences.push(format!("{}, since no cluster's root reaches it", (wording.alert)("", "Not deployed")));
            sentences.push(otherwise);
        }
        sentences.extend(self.unchecked(row, wording));
        sentences.extend(charts::notes(row, wording));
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
            _ if change.dropped => "has a field that Flux drops",
            _ => "is refused",
        };
        format!("{} {}{reason}", subject(members, wording), (wording.alert)("", fate))
    }

    fn unchecked(&self, row: &Row<'_>, wording: &Wording) -> Vec<String> {
        let mut sentences = Vec::new();
        let are_many = has_many_unchecked(self.report);
        let keyed = row.unchecked.iter().map(|it| ((if are_many { None } else { Some(&it.reason) }, &it.remedy), it));
        for (_, edits) in gather(keyed) {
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
    row.changes().filter(|it| it.told_action() == action).map(|it| (it.kind.as_str(), name(it))).collect()
}

/// A chart puts one image into several workloads, so there each image is told once, by itself.
fn updates(row: &Row<'_>, wording: &Wording) -> Vec<String> {
    let (mut images, mut hooks, mut relabelled, mut ranked) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for members in row.changes.values() {
        let change = members[0];
        if change.told_action() != Action::Update || change.definition.is_some() {
            continue;
        }
        let mut untold = row.untold_fields(change);
        let objects = members.iter().map(|it| (it.kind.as_str(), it.name.as_str()));
        if change.chart.is_some() {
            for field in untold.extract_if(.., |field| fields::images(field).is_some()) {
                let pairs = fields::images(field).into_iter().flatten().filter(|(_, new)| !row.tells_image(new));
                images.extend(pairs.map(|pair| fields::image(pair, wording)));
            }
        }
        if change.chart.is_some() && change.hook {
            hooks.extend(objects);
        } else if change.chart.is_some() && !untold.is_empty() && untold.iter().all(|field| fields::is_label(field)) {
            relabelled.extend(objects);
        } else if !untold.is_empty() || change.fields.is_empty() && !change.existing {
            let rank = (change.hook, !untold.iter().any(|field| fields::is_weighty(field)), change.restarts.is_none());
            let releases = distinct(members.iter().flat_map(|it| &it.upgrades).map(String::as_str));
            let mut sentence = format!("{}: {}", subject(members, wording), fields::describe(&untold, wording));
            if !releases.is_empty() {
                sentence += &format!(", which upgrades {}", wording.codes(&releases));
            }
            ranked.push((rank, sentence));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let weighty = ranked.iter().filter(|((_, is_light, _), _)| !is_light).count();
    let limit = weighty.clamp(wording.limit, 4 * wording.limit);
    let mut sentences = abridged(distinct(ranked.into_iter().map(|(_, sentence)| sentence)), limit, "update");
    let images = distinct(images.into_iter());
    if !images.is_empty() {
        let noun = if images.len() == 1 { "Image" } else { "Images" };
        sentences.insert(0, format!("{noun} {}", list(images, 2 * wording.limit)));
    }
    for (words, objects) in [("Labels change on", relabelled), ("Hooks change:", hooks)] {
        if !objects.is_empty() {
            sentences.push(format!("{words} {}", wording.objects(objects.into_iter())));
        }
    }
    sentences
}

fn stale_pods(row: &Row<'_>, wording: &Wording) -> Option<String> {
    let workloads = distinct(row.changes().flat_map(|it| &it.stale_pods).filter_map(|it| it.split_once('/')));
    if workloads.is_empty() {
        return None;
    }
    Some(format!("Running pods of {} keep the old values until they restart", wording.objects(workloads.into_iter())))
}

/// Nothing is said where no workload changes, since a controller may restart pods for a ConfigMap.
fn restarts(row: &Row<'_>) -> Option<String> {
    if row.changes().any(|it| it.restarts == Some(true)) || row.releases.iter().any(|it| !it.restarts.is_empty()) {
        return Some("Pods restart".to_owned());
    }
    let has_only_workloads = !row.changes.is_empty() && row.changes().all(|it| it.restarts.is_some());
    if has_only_workloads && row.unchecked.is_empty() { Some("No pods restart".to_owned()) } else { None }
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
