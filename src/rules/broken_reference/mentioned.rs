//! What a release refers to is not known unless it is rendered. But its values may still name what a change takes away.

use super::{Open, is_met, may_be_made_now};
use crate::baseline::ObjectId;
use crate::rules::cluster::{ClusterView, Index, PRIVATE_KINDS, Reference, Thing};
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

/// A name of one word may be any value, as in `game: chess`, unless its key has one of these.
const NAMING_WORDS: [&str; 9] = ["name", "ref", "existing", "secret", "config", "claim", "pvc", "volume", "account"];
/// A key that ends so names something else.
const OTHER_NAMES: [&str; 9] =
    ["host", "hostname", "server", "repository", "user", "username", "database", "namespace", "nameoverride"];

/// `spared` has what the controllers leave running.
pub(super) fn check(view: &ClusterView<'_>, spared: &Index<'_>) -> Vec<(usize, Diagnostic)> {
    let is_gone = |thing: &&Thing| {
        let ObjectId { kind, name, namespace, .. } = &thing.id;
        PRIVATE_KINDS.contains(&&**kind) && !view.index.named(kind, name).iter().any(|it| it.may_be_in(namespace))
    };
    let gone = Vec::from_iter(view.turnover.former.iter().filter(is_gone));
    let mut found = Vec::new();
    if gone.is_empty() {
        return found;
    }
    for (owner, member) in view.members.iter().enumerate() {
        let Some(release) = member.unread_release else { continue };
        let namespace = release.helm.namespace.as_str();
        let (kind, name) = match member.deployer {
            Some(by) => (by.id.kind.as_str(), by.id.name.as_str()),
            None => ("release", release.helm.name.as_str()),
        };
        let from = ObjectId { kind: kind.into(), name: name.into(), ..ObjectId::default() };
        let values = release.written_values();
        for thing in gone.iter().filter(|it| [namespace, "*"].contains(&&*it.id.namespace)) {
            let ObjectId { kind, name, .. } = &thing.id;
            if member.inventory.references.iter().any(|it| it.kind == *kind && it.name == *name) {
                continue;
            }
            // An app's name is all over its values, so only a place that is for this kind counts then.
            let is_common = *name == release.helm.name || *name == from.name || name == namespace;
            let Some(value) = values.iter().find_map(|tree| mention(tree, &thing.id, !is_common)) else { continue };
            let reference = &Reference {
                from: from.clone(),
                kind: kind.clone(),
                namespace: namespace.into(),
                name: name.clone(),
                selector: Box::default(),
                part: None,
                origin: value.origin,
            };
            let open = Open { reference, owner, namespace, holder: None };
            if !is_met(view, spared, reference, namespace)
                && !may_be_made_now(view, &open)
                && !(view.is_met_elsewhere)(member, reference)
            {
                let mut diagnostic = super::removed(&open, thing).severity(Severity::Warning);
                diagnostic.message = format!("its values name {}, which this change takes away", open.named());
                diagnostic.help +=
                    " What the chart does with the name is not known, as the release was not rendered in full.";
                found.push((owner, diagnostic));
            }
        }
    }
    found
}

/// The first scalar that is the name. `is_fitting` says that the keys above it need not speak of its kind.
fn mention<'a>(node: &'a Node, id: &ObjectId, is_fitting: bool) -> Option<&'a Node> {
    if node.is_scalar() {
        return if is_fitting && node.text() == id.name { Some(node) } else { None };
    }
    let word = if id.kind == "PersistentVolumeClaim" { "claim".to_owned() } else { id.kind.to_lowercase() };
    let is_typed = ["type", "kind"].iter().any(|key| node.text_at(&[key]).eq_ignore_ascii_case(&id.kind));
    for entry in node.entries() {
        let key = entry.key.to_lowercase();
        let may_name_it = (id.name.contains('-') || NAMING_WORDS.iter().any(|word| key.contains(word)))
            && !OTHER_NAMES.iter().any(|other| key.ends_with(other));
        if entry.value.is_scalar() && !may_name_it {
            continue;
        }
        let is_fitting = is_fitting || is_typed || key.contains(&word);
        if let Some(found) = mention(&entry.value, id, is_fitting) {
            return Some(found);
        }
    }
    node.items().iter().find_map(|item| mention(item, id, is_fitting))
}
