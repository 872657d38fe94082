//! The order in which Argo CD applies the objects of one Application.

use rustc_hash::FxHashMap;

use super::references::{PRIVATE_KINDS, nodes_at, pod_template};
use super::{Reference, Thing};
use crate::yaml::Node;

/// Its phase, and its wave in that. `None` if it is not applied in a sync that succeeds.
fn turn(object: &Node) -> Option<(u8, i64)> {
    let annotation = |keys: [&str; 2]| keys.into_iter().find_map(|key| object.at(&["metadata", "annotations", key]));
    let phase = |hook: &str| match hook.trim() {
        "PreSync" | "pre-install" | "pre-upgrade" => Some(0),
        "Sync" => Some(1),
        "PostSync" | "post-install" | "post-upgrade" => Some(2),
        _ => None,
    };
    let hooks = annotation(["argocd.argoproj.io/hook", "helm.sh/hook"]).map_or("Sync", Node::text);
    let wave = annotation(["argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"]).map_or("0", Node::text);
    Some((hooks.split(',').filter_map(phase).min()?, wave.parse().ok()?))
}

/// What pods need that only a later phase or wave of the same target makes.
pub(super) fn premature(objects: &[&Node]) -> Vec<Reference> {
    let mut found = Vec::new();
    if objects.iter().all(|object| turn(object).is_none_or(|turn| turn == (1, 0))) {
        return found;
    }
    let mut earliest = FxHashMap::default();
    for object in objects {
        let Some(own) = turn(object) else { continue };
        for Thing { id, .. } in Thing::all_of(object, false) {
            earliest.entry((id.kind, id.name)).and_modify(|known| *known = own.min(*known)).or_insert(own);
        }
    }
    for object in objects {
        let (Some(template), Some(own)) = (pod_template(object), turn(object)) else { continue };
        // A CronJob is healthy without a pod, and a pod starts without its pull secret if the image is public.
        let pull_secrets = nodes_at(template, "spec.imagePullSecrets[].name");
        let is_needed = |it: &Reference| {
            PRIVATE_KINDS.contains(&&*it.kind)
                && it.from.kind != "CronJob"
                && pull_secrets.iter().all(|name| name.origin != it.origin)
        };
        let is_late =
            |it: &Reference| earliest.get(&(it.kind.clone(), it.name.clone())).is_some_and(|made| *made > own);
        found.extend(Reference::all_of(object).into_iter().filter(is_needed).filter(is_late));
    }
    found
}
