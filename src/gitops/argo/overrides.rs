//! The `.argocd-source*.yaml` files, with which a folder overrides the settings of the sources that deploy it.

use super::SETTINGS;
use crate::gitops::deployer::settings;
use crate::render::{Fields, Folder, Result, Strictness};
use crate::source::paths;
use crate::yaml::Node;

/// In the order that they apply. An Application outside Argo CD's own namespace is known as `NAMESPACE_NAME`.
/// Which namespace that is, only the cluster knows, so a file of either name counts.
pub(super) fn file_names(object: &Node) -> [String; 3] {
    let [namespace, name] = ["namespace", "name"].map(|field| object.text_at(&["metadata", field]));
    [String::new(), format!("-{name}"), format!("-{namespace}_{name}")].map(|it| format!(".argocd-source{it}.yaml"))
}

pub(super) fn apply(written: &Node, object: &Node, folder: &Folder) -> Result<Node> {
    let (source, mut merged) = (folder.source(), written.clone());
    for path in file_names(object).map(|name| paths::child(&folder.path, &name)) {
        if !source.exists(&path) || source.is_folder(&path) {
            continue;
        }
        let file = source.read(&path)?;
        let Some(first) = file.documents()?.first() else { continue };
        let root = first.root.as_yaml_1_1();
        Fields::of(&root, paths::file_name(&path), Strictness::Lenient)?;
        overlay(&mut merged, &settings(&root, &SETTINGS));
    }
    Ok(merged)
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
