//! A thing to render and apply.

use std::sync::Arc;

use super::{Placement, long_name};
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

/// A target in one cluster, by one deployer.
#[derive(Clone)]
pub struct Row {
    pub placement: Arc<Placement>,
    pub deployer: Option<Arc<Deployer>>,
    /// No other row deploys it.
    pub is_root: bool,
    /// The other side of the pull request lacks it, or may render it otherwise.
    pub changed: bool,
}

/// What a target deploys.
#[derive(Clone, Debug)]
pub struct Output {
    pub target: String,
    /// `None` where it stands for all the target's rows.
    pub placement: Option<Arc<Placement>>,
    pub delivery: Delivery,
    pub objects: Arc<[Object]>,
}

impl Row {
    pub(super) fn new(placement: Placement, deployer: Option<Arc<Deployer>>, is_root: bool) -> Self {
        Self { placement: Arc::new(placement), deployer, is_root, changed: false }
    }

    pub fn deployer(&self) -> Option<&Deployer> {
        self.deployer.as_deref()
    }

    /// Deployers that share a target may still differ in how they apply and prune.
    pub fn delivery(&self, target: &Target) -> Delivery {
        self.deployer.as_ref().map_or_else(|| target.delivery(), |deployer| deployer.delivery.clone())
    }
}

impl Target {
    /// One that nothing in the repository deploys.
    pub fn plain(name: String, recipe: Recipe) -> Self {
        Self { name, recipe, deployer: None }
    }

    pub(super) fn deployed_by(deployer: Arc<Deployer>) -> Self {
        let name = if deployer.is_release { long_name(&deployer) } else { deployer.folder() };
        Self { name, recipe: Recipe::Customized(deployer.recipe.clone()), deployer: Some(deployer) }
    }

    /// Whether Flux or Argo CD deploys it as a Helm chart.
    pub fn is_release(&self) -> bool {
        self.deployer.as_ref().is_some_and(|deployer| deployer.is_release || deployer.recipe.release().is_some())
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
