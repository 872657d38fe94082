//! What a baseline holds of one target.

use std::sync::Arc;

use super::{Stored, layout};
use crate::discover::{DeployedBy, Placement, Root, RootKind, Standing};
use crate::gitops::{Deployer, Remote, Tool};
use crate::source::paths;
use crate::yaml::Text;

/// The objects of a plain target, or of a deployed one in one cluster.
#[derive(Clone, Debug)]
pub struct RecordedCopy {
    /// In format 1 the target's name; in format 2 its folder, which no rival changes.
    pub target: String,
    /// `None` in format 1.
    pub deployment: Option<Deployment>,
    pub objects: Arc<[Stored]>,
}

/// What format 2 adds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deployment {
    pub root: String,
    pub remote: Option<Remote>,
    pub deployed_by: DeployedBy,
    /// The deployer changes what the folder renders.
    pub has_settings: bool,
    /// It has read objects of its cluster, which a run on a part of the repository may not find.
    pub has_values: bool,
    /// Where the objects go that name no namespace.
    pub namespace: Option<Text>,
}

impl RecordedCopy {
    /// Changes each of its repository paths.
    pub fn map_paths(mut self, change: impl Fn(&str) -> String) -> Self {
        self.target = change(&self.target);
        if let Some(Deployment { root, deployed_by, .. }) = &mut self.deployment {
            (*root, deployed_by.file) = (change(root), change(&deployed_by.file));
        }
        self
    }

    /// The folder of the baseline that holds it.
    pub fn folder_name(&self) -> String {
        self.deployment.as_ref().map_or_else(|| layout::folder(&self.target), Deployment::folder_name)
    }
}

impl Deployment {
    /// `None` for a plain target.
    pub fn new(placement: &Placement, deployer: &Deployer) -> Option<Self> {
        Some(Self {
            root: placement.root.path.clone(),
            remote: placement.remote.clone(),
            deployed_by: placement.deployed_by.clone()?,
            has_settings: deployer.has_settings(),
            has_values: !deployer.given.is_empty(),
            namespace: deployer.delivery.namespace().cloned(),
        })
    }

    /// It differs for each cluster and deployer.
    pub fn folder_name(&self) -> String {
        layout::deployed_folder(self)
    }

    /// The kind of root is not recorded, since other clusters can change it. This is the likeliest.
    pub fn placement(&self) -> Placement {
        let kind = match self.deployed_by.id.tool() {
            _ if paths::has_manifest_extension(&self.root) => RootKind::Unlisted,
            Some(Tool::Flux) => RootKind::SelfDeploying,
            Some(Tool::ArgoCd) | None => RootKind::Plain,
        };
        let root = Root { path: self.root.clone(), kind };
        Placement {
            root,
            remote: self.remote.clone(),
            deployed_by: Some(self.deployed_by.clone()),
            standing: Standing::Deployed,
        }
    }
}
