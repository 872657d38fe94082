//! Reads a Flux `Kustomization`.

mod build;
mod envsubst;
mod substitute;

use super::deployer::{Deployer, Sources, is_kind, place_of, settings};
use super::{Delivery, Remote};
use crate::render::{Customized, Folder, Word};
use crate::source::paths;
use crate::yaml::Node;

pub(super) const MANAGER: &str = "kustomize-controller";

pub(super) const SETTINGS: [&str; 8] =
    ["targetNamespace", "namePrefix", "nameSuffix", "patches", "images", "components", "commonMetadata", "postBuild"];

pub(super) fn is_kustomization(object: &Node) -> bool {
    is_kind(object, "kustomize.toolkit.fluxcd.io", "Kustomization")
}

/// Whether an object's annotation, or else its label, gives Flux this setting.
pub(super) fn has_setting(object: &Node, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");
    let setting = ["annotations", "labels"].iter().find_map(|section| object.at(&["metadata", section, &key]));
    setting.is_some_and(|setting| setting.text().eq_ignore_ascii_case(value))
}

pub(super) fn deployer(object: &Node, sources: &dyn Sources) -> Option<Deployer> {
    let spec = object.get("spec")?;
    let path = Word::new(spec.text_at(&["path"]), spec.get("path").unwrap_or(spec).origin);
    let tree = sources.flux_source(object, &path)?;
    let root = Folder { repository: tree.repository, path: String::new() };
    let mut recipe = Customized::new(place_of(object), root, &path, |folder| build::method(spec, folder, &path));
    recipe.watched.extend(tree.watched);
    if !recipe.folder.has_kustomization() {
        let above = paths::ancestors(&recipe.folder.path).skip(1);
        recipe.watched.extend(above.map(|folder| paths::child(folder, build::SOURCE_IGNORE)));
    }
    Some(Deployer::new(object, recipe, Delivery::Flux, tree.doubt, settings(spec, &SETTINGS)))
}

/// The cluster of `kubeConfig`, known by the Secret or ConfigMap that describes it.
pub(super) fn remote(object: &Node) -> Option<Remote> {
    let config = object.at(&["spec", "kubeConfig"])?;
    let name = config.at(&["secretRef", "name"]).or(config.at(&["configMapRef", "name"]))?.text();
    Some(Remote::new(paths::child(object.text_at(&["metadata", "namespace"]), name), Remote::Name))
}

/// The folder that a FluxInstance has Flux apply.
pub fn synced_path(object: &Node) -> Option<String> {
    if !is_kind(object, "fluxcd.controlplane.io", "FluxInstance") {
        return None;
    }
    paths::join("", object.at(&["spec", "sync", "path"])?.text())
}
