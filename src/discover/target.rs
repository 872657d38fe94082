//! A thing to render and apply.

use std::sync::Arc;

use crate::gitops::{Delivery, Deployer};
use crate::render::{Object, Recipe};

#[derive(Clone)]
pub struct Target {
    /// As reports name it: a repository path, `.`, `-`, or `FOLDER#FILE:NAME` for a Flux or Argo CD object.
    pub name: String,
    pub recipe: Recipe,
    /// The first of the objects that deploy the folder in this way.
    pub deployer: Option<Arc<Deployer>>,
}

/// What a target deploys.
#[derive(Clone, Debug)]
pub struct Output {
    pub target: String,
    pub delivery: Delivery,
    pub objects: Arc<[Object]>,
}

impl Target {
    /// One that nothing in the repository deploys.
    pub fn plain(name: String, recipe: Recipe) -> Self {
        Self { name, recipe, deployer: None }
    }

    pub(super) fn deployed_by(deployer: Arc<Deployer>) -> Self {
        Self { name: deployer.folder(), recipe: Recipe::Customized(deployer.recipe.clone()), deployer: Some(deployer) }
    }

    pub fn delivery(&self) -> Delivery {
        match &self.deployer {
            Some(deployer) => deployer.delivery.clone(),
            None if is_piped(&self.recipe) => Delivery::StandardInput,
            None => Delivery::Kubectl,
        }
    }
}

fn is_piped(recipe: &Recipe) -> bool {
    match recipe {
        Recipe::StandardInput(_) => true,
        Recipe::PatchSet { bases, .. } => bases.iter().any(is_piped),
        _ => false,
    }
}
