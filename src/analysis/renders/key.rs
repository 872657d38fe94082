//! Tells whether two targets render the same from the same files, down to the origin of each value.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use crate::discover::Target;
use crate::gitops::Deployer;
use crate::render::Recipe;
use crate::yaml::Origin;

pub(super) struct Key {
    recipe: Recipe,
    /// Present if the recipe is the deployer's own, and so follows from its object and what that has read.
    deployer: Option<Arc<Deployer>>,
}

impl Key {
    pub fn of(target: &Target) -> Self {
        let deployer = match (&target.recipe, &target.deployer) {
            (Recipe::Customized(recipe), Some(deployer)) if Arc::ptr_eq(recipe, &deployer.recipe) => Some(deployer),
            _ => None,
        };
        Self { recipe: target.recipe.clone(), deployer: deployer.cloned() }
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub fn hash(&self) -> u64 {
        let mut hasher = FxHasher::default();
        match (&self.recipe, &self.deployer) {
            // The Applications of one set have the same origins, and a thousand clusters may have the same object.
            (_, Some(deployer)) => {
                for tree in deployer.written() {
                    tree.walk(&mut |node| (node.origin, node.text()).hash(&mut hasher));
                }
            }
            (Recipe::Kustomization(folder), None) => folder.hash(&mut hasher),
            (Recipe::Manifests { files, .. }, None) => files.first().hash(&mut hasher),
            (Recipe::Customized(recipe), None) => recipe.origin.hash(&mut hasher),
            (Recipe::PatchSet { patches, .. }, None) => patches.hash(&mut hasher),
            (Recipe::StandardInput(_) | Recipe::PatchesAlone(_), None) => {}
        }
        hasher.finish()
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        match (&self.deployer, &other.deployer) {
            (Some(own), Some(other)) => Arc::ptr_eq(own, other) || is_same_deployer(own, other),
            _ => is_same_recipe(&self.recipe, &other.recipe),
        }
    }
}

fn is_same_deployer(one: &Deployer, other: &Deployer) -> bool {
    let origins = |deployer: &Deployer| {
        let mut origins: Vec<Origin> = Vec::new();
        for tree in deployer.written() {
            tree.walk(&mut |node| origins.push(node.origin));
        }
        origins
    };
    one.written().eq(other.written()) && one.is_unchanged_from(other) && origins(one) == origins(other)
}

fn is_same_recipe(one: &Recipe, other: &Recipe) -> bool {
    match (one, other) {
        (Recipe::Kustomization(one), Recipe::Kustomization(other)) => one == other,
        (Recipe::Manifests { files, searched }, Recipe::Manifests { files: others, searched: other_searched }) => {
            (files, searched) == (others, other_searched)
        }
        (Recipe::StandardInput(one), Recipe::StandardInput(other)) => Arc::ptr_eq(one, other),
        (Recipe::Customized(one), Recipe::Customized(other)) => Arc::ptr_eq(one, other),
        (Recipe::PatchSet { bases, patches }, Recipe::PatchSet { bases: others, patches: other_patches }) => {
            patches == other_patches
                && bases.len() == others.len()
                && bases.iter().zip(others).all(|(one, other)| is_same_recipe(one, other))
        }
        _ => false,
    }
}
