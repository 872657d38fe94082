//! Reads an Argo CD `Application`.

pub(super) mod application_set;
mod clusters;
mod directory;
pub(super) mod encrypted_values;
mod generating;
mod helm;
pub(super) mod installed;
mod kustomize;
mod nulls;
mod overridden;
mod overrides;
pub(super) mod sets;
mod source;
mod syncing;
mod variables;

use std::sync::Arc;

use super::Delivery;
use super::deployer::{Deployer, settings};
use super::source_tree::{SourceDoubt, Sources};
use crate::gitops::DeployerKind;
use crate::render::{Customized, Word};
use crate::source::paths;
use crate::yaml::Node;

pub use clusters::{ListedCluster, OWN_NAME, OWN_SERVER, Registration, destination, registration};
pub use generating::Generating;
pub(super) use helm::resolver;
pub use nulls::{as_stored, note_on_nulls};
pub use overridden::{Overridden, Place as OverriddenPlace, values_in_effect};
pub use overrides::is_override_file;
pub use syncing::{Syncing, sync_option};

pub(super) const MANAGER: &str = "argocd-controller";

pub(super) const SETTINGS: [&str; 4] = ["kustomize", "directory", "helm", "plugin"];

/// The hydrator renders its `drySource` into the branch that is synced, so that stands for the others.
pub(super) fn sources(object: &Node) -> &[Node] {
    if let Some(dry) = object.at(&["spec", "sourceHydrator", "drySource"]) {
        return std::slice::from_ref(dry);
    }
    let several = object.at(&["spec", "sources"]).map(Node::items).filter(|sources| !sources.is_empty());
    several.or(object.at(&["spec", "source"]).map(std::slice::from_ref)).unwrap_or_default()
}

/// The paths of an Application's Helm values files, each in the repository of its source.
pub fn value_files_of(object: &Node) -> Vec<String> {
    let mut files = Vec::new();
    for source in sources(object) {
        for written in source.items_at(&["helm", "valueFiles"]).iter().map(Node::text) {
            let written = encrypted_values::path(written).unwrap_or(written);
            // `$name/` is the root of another source, and `/` that of this one.
            files.extend(match written.split_once('/') {
                Some((first, from_root)) if first.is_empty() || first.starts_with('$') => paths::join("", from_root),
                _ => source.get("path").and_then(|path| paths::join(&paths::join("", path.text())?, written)),
            });
        }
    }
    files
}

/// What Argo CD makes of a folder of this repository, for an Application that has no settings.
pub(super) fn recipe_of_folder(object: &Node, resolver: &dyn Sources, path: &Word) -> Customized {
    source::recipe(object, &Node::map(Vec::new(), path.origin), resolver, resolver.own_repository(), path).0
}

pub(super) fn deployers(object: &Node, resolver: &dyn Sources) -> Vec<Deployer> {
    let mut deployers = Vec::new();
    for source in sources(object) {
        if helm::is_in_registry(object, source, resolver) {
            deployers.push(source::of_registry_chart(object, source, resolver));
            continue;
        }
        let Some(path) = source.get("path").map(|path| Word::new(path.text(), path.origin)) else { continue };
        let (url, revision) = (source.text_at(&["repoURL"]), source.text_at(&["targetRevision"]));
        let Some(tree) = resolver.argo_source(object, url, &path, revision) else { continue };
        let (recipe, rendering) = source::recipe(object, source, resolver, tree.repository.clone(), &tree.path(&path));
        let mut syncing = Syncing::read(object);
        syncing.pinned_to = (tree.doubt == Some(SourceDoubt::OtherBranch)).then(|| revision.into());
        let delivery = Delivery::ArgoCd(Arc::new(syncing));
        let deployer =
            Deployer::new(DeployerKind::Application, object, recipe, delivery, tree.doubt, settings(source, &SETTINGS));
        deployers.push(deployer.rendered_with(&tree, rendering));
    }
    deployers
}
