//! A FluxInstance: the folder that it syncs, and the patches that the Flux Operator applies to what it installs.

use std::sync::Arc;

use crate::gitops::deployer::{is_kind, place_of};
use crate::render::{Layer, Rendered, Renderer, Roster};
use crate::source::{Source, documents_mentioning, paths};
use crate::text::markup;
use crate::yaml::Node;

const DEFAULT_COMPONENTS: [&str; 4] =
    ["source-controller", "kustomize-controller", "helm-controller", "notification-controller"];

pub(super) fn is_instance(object: &Node) -> bool {
    is_kind(object, "fluxcd.controlplane.io", "FluxInstance")
}

/// The folder that a file's values for the flux-instance chart have Flux apply. The chart is often installed by a
/// helmfile or by Terraform, so that no render shows the FluxInstance.
pub fn synced_by_values(source: &Source, path: &str) -> Option<String> {
    let documents = documents_mentioning(source, path, &["instance:"]);
    let values = documents.iter().map(|root| root.at(&["spec", "values"]).unwrap_or(root));
    let sync = values.filter_map(|values| values.at(&["instance", "sync"])).find(|sync| sync.get("url").is_some())?;
    let synced = paths::join("", &super::within_artifact(sync.get("path")?.text())).filter(|it| !it.is_empty())?;
    // Only an artifact can be made from a folder.
    let homes = if sync.text_at(&["url"]).starts_with("oci://") { paths::parent(path) } else { "" };
    let folders = Vec::from_iter(paths::ancestors(homes).map(|home| paths::child(home, &synced)));
    folders.into_iter().rev().find(|folder| source.is_folder(folder))
}

/// The log of each FluxInstance's patches. Of what it installs, only the names of the Deployments are known.
pub fn instance_patches(renderer: &Renderer, rendered: &Rendered) -> Vec<Arc<Layer>> {
    let mut layers = Vec::new();
    for instance in rendered.resources.iter().filter(|it| it.id.kind == "FluxInstance" && is_instance(&it.node)) {
        let Some(settings) = instance.node.at(&["spec", "kustomize"]) else { continue };
        let names = deployments(&instance.node);
        let is_whole = !instance.is_unsure && names.iter().all(|name| markup(name).is_none());
        let roster = Roster { api_version: "apps/v1", kind: "Deployment", names, is_whole };
        layers.push(renderer.sketch(place_of(&instance.node), settings, &roster));
    }
    layers
}

fn deployments(instance: &Node) -> Vec<String> {
    let words = |keys: &[&str]| -> Vec<&str> { instance.items_at(keys).iter().map(Node::text).collect() };
    let mut components = words(&["spec", "components"]);
    if components.is_empty() {
        components.extend(DEFAULT_COMPONENTS);
    }
    let mut names: Vec<String> = components.iter().map(|name| (*name).to_owned()).collect();
    for shard in words(&["spec", "sharding", "shards"]) {
        names.extend(DEFAULT_COMPONENTS[..3].iter().map(|name| format!("{name}-{shard}")));
    }
    names
}
