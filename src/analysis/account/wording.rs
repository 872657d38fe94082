//! Puts the gaps of a file or a target into one sentence.

use std::collections::{BTreeMap, BTreeSet};

use super::{Entries, Entry, Unchecked};
use crate::analysis::compare::RowGap;
use crate::render::GapKind;
use crate::text::list;

pub(super) fn of_files(entries: Entries<'_>) -> Vec<Unchecked> {
    let mut unchecked = Vec::new();
    for (path, entries) in entries {
        // An outage decides the exit status, so it is the one to tell.
        let outage = entries.iter().find(|entry| matches!(entry.kind, GapKind::Outage(_)));
        let Some(first) = outage.or(entries.first()) else { continue };
        let reason = match first.target {
            _ if release_of(first).is_some() => of_releases(first, &entries),
            Some(evaluated) => of_target(&first.kind, &evaluated.target.name),
            None => first.kind.reason(),
        };
        let targets = entries.iter().filter_map(|entry| Some(entry.target?.target.name.clone())).collect();
        unchecked.push(Unchecked { path, gap: first.kind.clone(), reason, targets });
    }
    unchecked
}

/// One for each target, whatever its clusters.
pub(super) fn of_targets(gaps: &[&RowGap]) -> Vec<Unchecked> {
    let mut by_name = BTreeMap::new();
    for RowGap { kind, target, .. } in gaps {
        let (path, reason, targets) = (target.clone(), of_target(kind, target), BTreeSet::from([target.clone()]));
        by_name.entry(target).or_insert(Unchecked { path, gap: kind.clone(), reason, targets });
    }
    by_name.into_values().collect()
}

/// The name of the release that the gap keeps from being rendered.
fn release_of<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    let target = &entry.target?.target;
    let is_unrendered = matches!(
        entry.kind,
        GapKind::ReleaseWithoutHelm(_) | GapKind::Chart(_) | GapKind::Outage(_) | GapKind::Fetch(_)
    );
    let name = target.deployer.as_ref().map_or(&target.name, |deployer| &deployer.id.name);
    if is_unrendered && target.is_release() { Some(name) } else { None }
}

/// One line, however many releases read the file.
fn of_releases(first: &Entry<'_>, all: &[Entry<'_>]) -> String {
    let names = BTreeSet::from_iter(all.iter().filter_map(release_of));
    let (noun, verb) = if names.len() == 1 { ("release", "is") } else { ("releases", "are") };
    let subject = format!("the {noun} {} {verb} not rendered", list(names, 3));
    match first.kind {
        GapKind::ReleaseWithoutHelm(_) => subject,
        _ => format!("{subject}: {}", first.kind.reason()),
    }
}

fn of_target(kind: &GapKind, name: &str) -> String {
    match kind {
        GapKind::BuildFails(failure) => format!("{name} does not build: {failure}"),
        GapKind::BaseNotRendered => format!("the base commit does not render {name}"),
        GapKind::Dropped(part) => format!("{name} loses a part that was not read: {}", part.reason()),
        // These name their own subject.
        GapKind::NotRecorded(_)
        | GapKind::ArgoTool { .. }
        | GapKind::UnknownEffect(_)
        | GapKind::OnlyDefaults(_)
        | GapKind::UnclearRename
        | GapKind::OtherRevision(_)
        | GapKind::Unfollowed { .. }
        | GapKind::PresumedSource(_)
        | GapKind::UnsupportedDeployer(_) => kind.reason(),
        _ => format!("in {name}, {}", kind.reason()),
    }
}
