//! What admission and operators do to pods, as far as the configuration tells.

use super::DiffConfig;
use crate::schema::Schema;
use crate::validate::tree::items_mut;
use crate::yaml::Node;

const POD_SPECS: [&[&str]; 3] =
    [&["spec"], &["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"]];
/// Kubernetes itself gives these to every Pod.
const NODE_TROUBLES: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

/// Gives `new` again what was injected into `old`. What `original` spelt out was not injected.
pub(super) fn inject_again(new: &mut Node, old: &Node, original: Option<&Node>, schema: &Schema, config: &DiffConfig) {
    let mut prefixes = Vec::from_iter(config.injected_tolerations.iter().map(String::as_str));
    if schema.name() == "Pod" {
        prefixes.extend(NODE_TROUBLES);
    }
    for keys in POD_SPECS {
        let (Some(old), Some(new)) = (old.at(keys), new.at_mut(keys)) else { continue };
        let original = original.and_then(|original| original.at(keys));
        tolerations(new, old, original, &prefixes);
        if config.ignore_image_digests {
            digests(new, old, original, "containers");
            digests(new, old, original, "initContainers");
        }
    }
}

fn tolerations(new: &mut Node, old: &Node, original: Option<&Node>, prefixes: &[&str]) {
    let Some(held) = old.get("tolerations") else { return };
    let wanted = new.items_at(&["tolerations"]).to_vec();
    let is_injected = |toleration: &&Node| {
        let key = toleration.text_at(&["key"]);
        let mut written = wanted.iter().chain(original.map_or(&[][..], |original| original.items_at(&["tolerations"])));
        prefixes.iter().any(|prefix| key.starts_with(prefix)) && written.all(|own| own.text_at(&["key"]) != key)
    };
    let (injected, own): (Vec<&Node>, Vec<&Node>) = held.items().iter().partition(is_injected);
    if !injected.is_empty() {
        let is_unchanged = own.into_iter().eq(&wanted);
        let extended = || Node::list(wanted.iter().chain(injected).cloned().collect(), held.origin);
        new.set("tolerations", if is_unchanged { held.clone() } else { extended() });
    }
}

fn digests(new: &mut Node, old: &Node, original: Option<&Node>, list: &str) {
    for container in items_mut(new, &[list]) {
        let image = |spec| {
            Node::items_at(spec, &[list]).iter().find(|other| other.get("name") == container.get("name"))?.get("image")
        };
        let pinned = image(old).filter(|pinned| {
            pinned.text().split_once('@').is_some_and(|(name, _)| name == container.text_at(&["image"]))
                && original.and_then(image) != Some(pinned)
        });
        if let Some(pinned) = pinned.cloned() {
            container.set("image", pinned);
        }
    }
}

/// For a kind without its CRD. Where the manifest's list is as it was last applied, and the live one only has
/// more fields, those are the CRD's defaults, which the server will fill in again.
pub(super) fn keep_unknown_defaults(new: &mut Node, old: &Node, original: &Node) {
    if new.is_list() && new == original && extends(old, new) {
        *new = old.clone();
    }
    for entry in new.entries_mut().into_iter().flatten() {
        if let Some((old, original)) = old.get(&entry.key).zip(original.get(&entry.key)) {
            keep_unknown_defaults(&mut entry.value, old, original);
        }
    }
}

fn extends(full: &Node, part: &Node) -> bool {
    if full.is_map() && part.is_map() {
        part.entries().iter().all(|entry| full.get(&entry.key).is_some_and(|full| extends(full, &entry.value)))
    } else if full.is_list() && part.is_list() {
        full.items().len() == part.items().len()
            && full.items().iter().zip(part.items()).all(|(full, part)| extends(full, part))
    } else {
        full == part
    }
}
