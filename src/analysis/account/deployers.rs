//! The edits to objects that deploy something which is not followed, such as an Application of another repository.
//! The object's own change is shown, but that is the least of what it does.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::pairs::{Change, Placed, Readings};
use crate::analysis::evaluate::{Run, Side};
use crate::discover::UnfollowedObject;
use crate::gitops::{DeployerId, is_deployer, is_unsupported_deployer};
use crate::render::GapKind;
use crate::yaml::Node;

/// The fields that say when and how something is applied, and not what.
const PROCEDURE: [&str; 13] = [
    "deletionPolicy",
    "dependsOn",
    "force",
    "healthCheckExprs",
    "healthChecks",
    "interval",
    "prune",
    "retryInterval",
    "secretRef",
    "suspend",
    "timeout",
    "verify",
    "wait",
];

struct Deploying<'a> {
    object: &'a Node,
    /// The parts of it that decide what is deployed.
    choices: Vec<Node>,
    gap: GapKind,
    change: Change<'a>,
}

/// The unfollowed objects of a side, by their own ids and by the kinds and names of their sources.
#[derive(Default)]
struct Lookup<'a> {
    by_id: FxHashMap<DeployerId, Vec<&'a UnfollowedObject>>,
    by_source: FxHashMap<(&'a str, &'a str), &'a UnfollowedObject>,
}

pub(super) fn add_gaps<'a>(run: &'a Run, readings: &mut Readings<'a>) {
    let Some(base) = &run.base else { return };
    let before = deploying(base, readings.changes.iter().filter_map(|change| Some((*change, change.before?))));
    let after = deploying(&run.head, readings.changes.iter().filter_map(|change| Some((*change, change.after?))));
    for (own, others) in [(&after, &before), (&before, &after)] {
        for (id, all) in own {
            let count = |all: &[Deploying<'_>], like: &Deploying<'_>| {
                all.iter().filter(|it| it.choices == like.choices).count()
            };
            let others = others.get(id).map_or(&[][..], Vec::as_slice);
            // One that only moves to another target is there as often as before.
            for edited in all.iter().filter(|it| count(all, it) > count(others, it)) {
                let files = readings.files_of(edited.object, edited.change);
                readings.add(Some(edited.gap.clone()), edited.change.target(), files);
            }
        }
    }
}

fn deploying<'a>(
    side: &'a Side,
    rows: impl Iterator<Item = (Change<'a>, Placed<'a>)>,
) -> BTreeMap<DeployerId, Vec<Deploying<'a>>> {
    let (lookup, mut found) = (Lookup::of(side), BTreeMap::<_, Vec<_>>::new());
    for (change, placed) in rows {
        for object in placed.evaluated.kept_objects().iter().map(|it| &it.node) {
            if let Some((gap, choices)) = lookup.choices(object) {
                found.entry(DeployerId::of(object)).or_default().push(Deploying { object, choices, gap, change });
            }
        }
    }
    found
}

impl<'a> Lookup<'a> {
    fn of(side: &'a Side) -> Self {
        let mut lookup = Self::default();
        for unfollowed in &side.surroundings.unfollowed.objects {
            lookup.by_id.entry(DeployerId::of(&unfollowed.object)).or_default().push(unfollowed);
            if let Some(source) = unfollowed.object.at(&["spec", "sourceRef"]) {
                lookup.by_source.entry((source.text_at(&["kind"]), source.text_at(&["name"]))).or_insert(unfollowed);
            }
        }
        lookup
    }

    /// `None` for an object that deploys nothing, or whose output is a target.
    fn choices(&self, object: &Node) -> Option<(GapKind, Vec<Node>)> {
        let spec = object.get("spec")?;
        if is_unsupported_deployer(object) {
            let gap = GapKind::UnsupportedDeployer(DeployerId::of(object).to_string());
            return Some((gap, vec![without_procedure(spec)]));
        }
        if object.text_at(&["apiVersion"]).starts_with("source.toolkit.fluxcd.io/") {
            let user = self.by_source.get(&(object.text_at(&["kind"]), object.text_at(&["metadata", "name"])))?;
            return Some((user.gap(), vec![without_procedure(spec)]));
        }
        if !is_deployer(object) {
            return None;
        }
        let unfollowed =
            self.by_id.get(&DeployerId::of(object))?.iter().find(|it| it.object.get("spec") == Some(spec))?;
        let choices = unfollowed.sources.iter().map(without_procedure).chain(spec.get("destination").cloned());
        Some((unfollowed.gap(), choices.collect()))
    }
}

fn without_procedure(fields: &Node) -> Node {
    let entries = fields.entries().iter().filter(|entry| !PROCEDURE.contains(&entry.key.as_str()));
    Node::map(entries.cloned().collect(), fields.origin)
}
