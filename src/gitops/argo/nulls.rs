//! A `null` in an Application's `valuesObject` takes a default out of the chart, if it gets as far as the cluster.

use super::syncing::sync_option;
use crate::gitops::{Delivery, DeployerKind};
use crate::yaml::{Node, Origin};

const REMEDY: &str = "write these values in `values`, or give it the sync option `ServerSideApply=true`";

enum Fate {
    Kept,
    Dropped,
    /// The repository does not say how the object is applied.
    Unknown,
}

fn fate(object: &Node, applier: &Delivery) -> Fate {
    if applier.apply_options(object).server_side || sync_option(object, "Replace") == Some("true") {
        return Fate::Kept;
    }
    match applier {
        Delivery::ArgoCd(syncing) if syncing.replaces() => Fate::Kept,
        Delivery::ArgoCd(_) => Fate::Dropped,
        // An ApplicationSet passes on what is left in its template.
        Delivery::Flux(_) | Delivery::ResourceSet(_) | Delivery::Generated(_) => Fate::Kept,
        Delivery::Kubectl(_) | Delivery::StandardInput | Delivery::HelmRelease(_) => Fate::Unknown,
    }
}

/// The object without the null keys of each `valuesObject`, and their places.
fn without_nulls(object: &Node) -> (Node, Vec<Origin>) {
    let (mut stored, mut places) = (object.clone(), Vec::new());
    if matches!(DeployerKind::of(object), Some(DeployerKind::Application | DeployerKind::ApplicationSet))
        && let Some(spec) = stored.get_mut("spec")
    {
        remove_nulls(spec, false, &mut places);
    }
    (stored, places)
}

/// A null that is an item of a list stays.
fn remove_nulls(node: &mut Node, is_in_values: bool, places: &mut Vec<Origin>) {
    if !node.has_null() {
        return;
    }
    for item in node.items_mut().into_iter().flatten() {
        remove_nulls(item, is_in_values, places);
    }
    let Some(entries) = node.entries_mut() else { return };
    entries.retain_mut(|entry| {
        if is_in_values && entry.value.is_null() {
            places.push(entry.value.origin);
            return false;
        }
        remove_nulls(&mut entry.value, is_in_values || entry.key == "valuesObject", places);
        true
    });
}

/// A deploying object as its controller finds it in the cluster.
pub fn as_stored(object: &Node, applier: &Delivery) -> Node {
    match fate(object, applier) {
        Fate::Dropped => without_nulls(object).0,
        Fate::Kept | Fate::Unknown => object.clone(),
    }
}

/// Says that an object's nulls do not reach helm, or may not. The place is that of the first.
pub fn note_on_nulls(object: &Node, applier: &Delivery) -> Option<(Origin, String)> {
    let first = *without_nulls(object).1.first()?;
    let name = object.text_at(&["metadata", "name"]);
    let problem = match fate(object, applier) {
        Fate::Kept => return None,
        Fate::Dropped => format!("{name} is applied client-side, so no `null` in its `valuesObject` reaches helm"),
        Fate::Unknown => {
            format!("a `null` in the `valuesObject` of {name} is taken to reach helm, but a client-side apply drops it")
        }
    };
    Some((first, format!("{problem}; {REMEDY}")))
}
