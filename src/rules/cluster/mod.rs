//! What the rules across objects see: the small inventory that each target leaves behind, by cluster.

mod index;
mod inventory;
mod makers;
mod references;
mod things;

use rustc_hash::FxHashSet;

use crate::baseline::ObjectId;
use crate::discover::{Placement, Target};
use crate::gitops::Deployer;
use crate::plan::Catalog;
use crate::render::Release;
use crate::yaml::Text;

pub use index::{Index, Placed};
pub use inventory::Inventory;
pub use makers::makes_only_what_is_known;
pub use references::{ARGO_CLUSTER, FLUX_SOURCES, PODS, PRIVATE_KINDS, Reference};
pub use things::Thing;

/// One row of a target.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub target: &'a Target,
    pub placement: &'a Placement,
    pub deployer: Option<&'a Deployer>,
    /// The other side of the pull request lacks it, or may render it otherwise.
    pub is_changed: bool,
    pub inventory: &'a Inventory,
    /// A release whose objects were not rendered, or may differ in the cluster.
    pub unread_release: Option<&'a Release>,
    /// Plain files that only a search found, which need not be applied together.
    pub is_loose: bool,
    /// For objects that name none, if anything says.
    pub namespace: Option<&'a str>,
}

/// What an apply does to a cluster.
#[derive(Default)]
pub struct Turnover {
    /// What the objects that it deletes or changes were before.
    pub former: Vec<Thing>,
    /// What the controller leaves running.
    pub spared: Vec<Thing>,
    pub created: Vec<Thing>,
    /// The references that it adds, as the referrer and the name.
    pub new_references: FxHashSet<(Text, Text)>,
    /// It also changes something that was not read, which may make anything that has gone.
    pub is_partly_unknown: bool,
    pub unread_releases: Vec<UnreadRelease>,
}

/// A Helm release that is added or edited, and not rendered.
pub struct UnreadRelease {
    pub name: String,
    /// Of a new one, which may make anything there. Empty if it is not known.
    pub namespace: Option<Text>,
    /// The scalars among its values.
    pub values: Vec<Text>,
}

pub struct ClusterView<'a> {
    pub members: &'a [Member<'a>],
    pub index: Index<'a>,
    pub turnover: &'a Turnover,
    pub catalog: &'a Catalog,
    /// Whether something that may be in this cluster satisfies a member's reference.
    pub is_met_elsewhere: &'a dyn Fn(&Member<'_>, &Reference) -> bool,
    /// Whether these objects are written alike. It renders their targets again.
    pub are_equal: &'a dyn Fn(&[(Member<'_>, &ObjectId)]) -> bool,
}

impl<'a> Member<'a> {
    /// Empty if it is not known.
    pub fn namespace_of(&self, written: &'a str) -> &'a str {
        if written.is_empty() { self.namespace.unwrap_or_default() } else { written }
    }

    pub fn has(&self, id: &ObjectId) -> bool {
        self.inventory.things.iter().any(|thing| thing.id == *id)
    }
}
