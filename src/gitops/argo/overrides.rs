//! The `.argocd-source*.yaml` files, with which a folder overrides the settings of the sources that deploy it.

use super::SETTINGS;
use super::overridden::{Overridden, Place};
use crate::gitops::deployer::settings;
use crate::render::{Fields, Folder, Result, Strictness};
use crate::source::paths;
use crate::yaml::{Node, Path, Step};

/// In the order that they apply. An Application outside Argo CD's own namespace is known as `NAMESPACE_NAME`.
/// Which namespace that is, only the cluster knows, so a file of either name counts.
pub(super) fn file_names(object: &Node) -> [String; 3] {
    let [namespace, name] = ["namespace", "name"].map(|field| object.text_at(&["metadata", field]));
    [String::new(), format!("-{name}"), format!("-{namespace}_{name}")].map(|it| format!(".argocd-source{it}.yaml"))
}

pub fn is_override_file(path: &str) -> bool {
    paths::file_name(path).starts_with(".argocd-source")
}

/// Adds to `displaced` each setting that a file gives, with the one that it takes the place of.
pub(super) fn apply(written: &Node, object: &Node, folder: &Folder, displaced: &mut Vec<Overridden>) -> Result<Node> {
    let (source, mut merged) = (folder.source(), written.clone());
    for (number, name) in file_names(object).iter().enumerate() {
        let path = paths::child(&folder.path, name);
        if !source.exists(&path) || source.is_folder(&path) {
            continue;
        }
        let file = source.read(&path)?;
        let Some(first) = file.documents()?.first() else { continue };
        let root = first.root.as_yaml_1_1();
        Fields::of(&root, name, Strictness::Lenient)?;
        let new = settings(&root, &SETTINGS);
        add_displaced(Some(&merged), &new, number, &Path::default(), displaced);
        overlay(&mut merged, &new);
    }
    Ok(merged)
}

fn add_displaced(old: Option<&Node>, new: &Node, file: usize, path: &Path, displaced: &mut Vec<Overridden>) {
    for entry in new.entries().iter().filter(|entry| !entry.value.is_null()) {
        let (old, path) = (old.and_then(|old| old.get(&entry.key)), path.join(Step::key(entry.key.clone())));
        if entry.value.is_map() {
            add_displaced(old, &entry.value, file, &path, displaced);
        } else {
            let place = Place::Setting { file, path };
            displaced.push(Overridden { place, lost: old.cloned(), winner: entry.value.clone() });
        }
    }
}

/// Maps merge and all else is replaced, as in a JSON merge patch. But a null removes nothing.
fn overlay(own: &mut Node, new: &Node) {
    for entry in new.entries().iter().filter(|entry| !entry.value.is_null()) {
        match own.get_mut(&entry.key) {
            Some(old) if old.is_map() && entry.value.is_map() => overlay(old, &entry.value),
            _ => drop(own.set(&entry.key, entry.value.clone())),
        }
    }
}
