//! Reads a Flux `Kustomization`.

mod apis;
mod applying;
mod artifact;
mod build;
mod controller;
mod envsubst;
pub mod installed;
mod instance;
mod listed;
pub(super) mod release;
pub(super) mod resource_set;
mod scan;
mod substitute;
pub mod usage;
mod variables;

use std::sync::Arc;

use super::deployer::{Deployer, settings};
use super::source_tree::{SourceDoubt, Sources};
use super::{Delivery, Remote, SourceResolver};
use crate::gitops::DeployerKind;
use crate::render::{Customized, Word};
use crate::source::paths;
use crate::yaml::Node;

pub use apis::{FluxApi, Installations, Installed};
pub use applying::Applying;
pub use artifact::Artifact;
pub use controller::Controller;
#[cfg(fuzzing)]
pub use envsubst::expand;
pub use instance::{instance_patches, synced_by_values};
pub use scan::Scan;
pub(super) use substitute::QUOTING_HELP;
pub use substitute::SUBSTITUTION;
pub(super) use variables::{declared, lacks_source, needs, reads};

pub(super) const MANAGER: &str = "kustomize-controller";

pub(super) const SETTINGS: [&str; 8] =
    ["targetNamespace", "namePrefix", "nameSuffix", "patches", "images", "components", "commonMetadata", "postBuild"];

/// `given` are the ConfigMaps and Secrets of its `substituteFrom` that are known.
pub(super) fn deployer(object: &Node, sources: &dyn Sources, given: &[Node]) -> Option<Deployer> {
    let spec = object.get("spec")?;
    // Without a path it would deploy the whole repository. With a misspelt one it is refused.
    if spec.get("path").is_none() && spec.entries().iter().any(|entry| strsim::osa_distance(&entry.key, "path") == 1) {
        return None;
    }
    let path = Word::new(within_artifact(spec.text_at(&["path"])), spec.get("path").unwrap_or(spec).origin);
    let tree = sources.flux_source(object, spec.get("sourceRef")?, &path)?;
    let (recipe, rendering) = build::recipe(object, spec, &tree, &tree.path(&path), given);
    let mut applying = Applying::read(object);
    applying.follows_other_branch = tree.doubt == Some(SourceDoubt::OtherBranch);
    applying.pinned_to.clone_from(&tree.pinned_to);
    let delivery = Delivery::Flux(Arc::new(applying));
    let own = settings(spec, &SETTINGS);
    let deployer = Deployer::new(DeployerKind::FluxKustomization, object, recipe, delivery, tree.doubt, own);
    Some(deployer.rendered_with(&tree, rendering))
}

/// What Flux makes of a folder of this repository, for a Kustomization that is kept elsewhere.
pub(super) fn recipe_of_folder(object: &Node, sources: &SourceResolver<'_>, path: &Word) -> Customized {
    build::recipe(object, object.get("spec").unwrap_or(object), &sources.own_tree(object), path, &[]).0
}

/// Flux stops `..` at the root of a source, so `../apps` is `apps`.
pub(super) fn within_artifact(path: &str) -> String {
    if paths::join("", path).is_some() {
        return path.to_owned();
    }
    path.split('/').fold(String::new(), |folder, name| paths::join(&folder, name).unwrap_or_default())
}

/// The cluster of `kubeConfig`, known by the Secret or ConfigMap that describes it.
pub(super) fn remote(object: &Node) -> Option<Remote> {
    let config = object.at(&["spec", "kubeConfig"])?;
    let name = config.at(&["secretRef", "name"]).or(config.at(&["configMapRef", "name"]))?.text();
    Some(Remote::new(paths::child(object.text_at(&["metadata", "namespace"]), name), Remote::Name))
}

/// The folder that a FluxInstance has Flux apply.
pub fn synced_path(object: &Node) -> Option<String> {
    if !instance::is_instance(object) {
        return None;
    }
    paths::join("", &within_artifact(object.at(&["spec", "sync", "path"])?.text()))
}
