//! A Flux Operator `ResourceSet` as a deployer, whose output is its resources for each of its inputs.

mod expansion;
mod keeping;

pub use keeping::Keeping;

use crate::gitops::deployer::{Deployer, own_file, place_of, settings};
use crate::gitops::source_tree::Sources;
use crate::gitops::{Delivery, DeployerKind, Deploys};
use crate::render::{Customized, Made};
use crate::yaml::Node;

pub const MANAGER: &str = "flux-operator";

pub fn deployer(set: &Node, sources: &dyn Sources) -> Deployer {
    let (objects, skips) = expansion::expand(set);
    let file = own_file(set, sources);
    let variation = Node::list(objects.clone(), set.origin);
    let made = Made { objects, skips, files: vec![file.path.clone()], ..Made::default() };
    let recipe = Customized::made(place_of(set), file, made);
    let own = settings(set, &["metadata", "spec"]);
    let mut deployer = Deployer::new(DeployerKind::ResourceSet, set, recipe, Delivery::of(set), None, own);
    (deployer.variation, deployer.deploys) = (variation, Deploys::Objects);
    deployer
}

/// The objects that it may make. One that cannot be filled in stays as it is written.
pub fn possible_objects(set: &Node) -> Vec<Node> {
    let (mut objects, gaps) = expansion::expand(set);
    if !gaps.is_empty() {
        objects.extend(set.items_at(&["spec", "resources"]).iter().cloned());
    }
    objects
}

/// Whether the operator gives a Secret or ConfigMap the data of another, which git does not show.
pub fn is_filled_by_operator(object: &Node) -> bool {
    ["copyFrom", "convertKubeConfigFrom"].iter().any(|name| !setting(object, name).is_empty())
}

fn setting<'a>(object: &'a Node, name: &str) -> &'a str {
    object.text_at(&["metadata", "annotations", &format!("fluxcd.controlplane.io/{name}")])
}
