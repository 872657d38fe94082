//! A thing to render and apply.

use std::sync::Arc;

use super::{Placement, Root, RootKind, Standing, long_name};
use crate::gitops::{Delivery, Deployer, Remote};
use crate::render::{Object, Recipe};
use crate::source::paths;

#[derive(Clone)]
pub struct Target {
    /// As reports name it: a repository path, `.`, `-`, or `FOLDER#FILE:NAME` for a Flux or Argo CD object.
    pub name: String,
    pub recipe: Recipe,
    /// The first of the objects that deploy the folder in this way.
    pub deployer: Option<Arc<Deployer>>,
    pub destination: Option<Arc<Destination>>,
}

/// Where and how something outside the repository applies a target, as that is declared or presumed.
pub struct Destination {
    pub root: Root,
    pub cluster: Option<String>,
    pub delivery: Delivery,
}

/// A target with all the ways by which it reaches a cluster.
#[derive(Clone)]
pub struct Discovered {
    pub target: Target,
    /// Empty for a folder that a deployed target reads whole. It is kept for its name.
    pub rows: Vec<Row>,
    /// It reads one of the changed files.
    pub is_edited: bool,
    pub is_named: bool,
    pub has_deployers: bool,
    /// Its deploying object is in a file outside the search.
    pub is_outside: bool,
}

/// A target in one cluster, by one deployer.
#[derive(Clone)]
pub struct Row {
    pub placement: Arc<Placement>,
    pub deployer: Option<Arc<Deployer>>,
    /// No other row deploys it.
    pub is_root: bool,
    pub role: Role,
}

/// What a run does with a row. A search gives every row the first, and the other commit may show better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Target,
    /// It is checked and not compared, since only the other commit lists its deploying object.
    NotApplied,
    /// It looks like a target only because what reads it is broken or gone on this side.
    Covered,
    /// The pull request adds its folder and does not list it.
    Unlisted,
    /// A release with the same inputs on both sides, which is not worth a run of helm.
    UnchangedRelease,
    /// The run is for some named files, and it reads none of them.
    NotAskedFor,
    /// Its path is missing, and its deployer seems not to be at work on this tree, for this reason.
    Elsewhere(&'static str),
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

impl Role {
    pub fn is_checked(self) -> bool {
        matches!(self, Self::Target | Self::NotApplied)
    }
}

impl Discovered {
    /// A target that leads to no other.
    pub fn alone(target: Target, standing: Standing, is_edited: bool) -> Self {
        let row = Row::new(Placement { standing, ..target.own_placement() }, None, true);
        Self { target, rows: vec![row], is_edited, is_named: false, has_deployers: false, is_outside: false }
    }

    /// Those that the run checks.
    pub fn checked_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.role.is_checked())
    }

    pub fn is_checked(&self) -> bool {
        self.checked_rows().next().is_some()
    }
}

impl Row {
    pub(super) fn new(placement: Placement, deployer: Option<Arc<Deployer>>, is_root: bool) -> Self {
        Self { placement: Arc::new(placement), deployer, is_root, role: Role::Target }
    }

    pub fn deployer(&self) -> Option<&Deployer> {
        self.deployer.as_deref()
    }
}

impl Target {
    /// One that nothing in the repository deploys.
    pub fn plain(name: String, recipe: Recipe) -> Self {
        Self { name, recipe, deployer: None, destination: None }
    }

    pub(super) fn deployed_by(deployer: Arc<Deployer>) -> Self {
        let name = if deployer.deploys_chart() { long_name(&deployer) } else { deployer.folder() };
        Self { name, recipe: Recipe::Customized(deployer.recipe.clone()), deployer: Some(deployer), destination: None }
    }

    /// Whether it is a chart that is installed, and not one that the user has merely named.
    pub fn is_release(&self) -> bool {
        self.deployer.as_ref().is_some_and(|deployer| deployer.deploys_chart())
            || self.recipe.release().is_some() && (self.deployer.is_some() || self.destination.is_some())
    }

    pub fn is_presumed_chart(&self) -> bool {
        self.destination.as_ref().is_some_and(|destination| destination.root.kind == RootKind::Chart)
    }

    /// Whether all its values are the chart's own, which no cluster need have.
    pub fn is_chart_with_defaults(&self) -> bool {
        self.is_presumed_chart() && self.destination.as_ref().is_some_and(|it| it.cluster.is_none())
    }

    /// The folder of this repository that it is made from.
    pub fn folder(&self) -> Option<&str> {
        match &self.recipe {
            Recipe::Kustomization(folder) => Some(folder),
            Recipe::Manifests { files, searched: true } => Some(paths::parent(files.first()?)),
            Recipe::Customized(recipe) if recipe.folder.is_own() => Some(&recipe.folder.path),
            _ => None,
        }
    }

    /// Where it goes if nothing in the repository deploys it.
    pub(super) fn own_placement(&self) -> Placement {
        match self.destination.as_deref() {
            Some(Destination { root, cluster, .. }) => {
                Placement::of_root(root.clone(), cluster.clone().map(Remote::Name))
            }
            None => Placement::plain(&self.name),
        }
    }

    pub fn delivery(&self) -> Delivery {
        match (&self.deployer, &self.destination) {
            (Some(deployer), _) => deployer.delivery.clone(),
            (None, Some(destination)) => destination.delivery.clone(),
            (None, None) if is_piped(&self.recipe) => Delivery::StandardInput,
            (None, None) => Delivery::default(),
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
