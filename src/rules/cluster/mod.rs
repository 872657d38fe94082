//! What the rules across objects see: the small inventory that each target leaves behind, by cluster.

mod facts;
mod index;
mod inventory;
pub mod lookup;
mod makers;
mod order;
mod references;
mod things;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::baseline::ObjectId;
use crate::discover::{Placement, Target};
use crate::gitops::Deployer;
use crate::plan::Catalog;
use crate::render::{Object, Release};
use crate::source::Files;
use crate::yaml::Text;

pub use index::{Index, Placed};
pub use inventory::Inventory;
pub use makers::makes_only_what_is_known;
pub use references::{ARGO_CLUSTER, FLUX_SOURCES, PODS, PRIVATE_KINDS, ROUTES, Reference, pod_template};
pub use things::Thing;

/// One row of a target.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub target: &'a Target,
    pub placement: &'a Placement,
    pub deployer: Option<&'a Deployer>,
    /// The other side of the pull request lacks it, or may render it otherwise.
    pub is_changed: bool,
    /// It is deployed, or is presumed to be and was whole in the base commit.
    pub is_applied: bool,
    pub inventory: &'a Inventory,
    /// Those that the run has kept.
    pub objects: Option<&'a Arc<[Object]>>,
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
    /// Those of the turnover.
    pub former: Index<'a>,
    pub created: Index<'a>,
    pub catalog: &'a Catalog,
    pub files: &'a Files,
    /// Whether something that may be in this cluster satisfies a member's reference.
    pub is_met_elsewhere: &'a dyn Fn(&Member<'_>, &Reference) -> bool,
    /// It renders the member's target again, unless its objects were kept.
    pub objects: &'a dyn Fn(&Member<'_>) -> Arc<[Object]>,
}

impl<'a> Member<'a> {
    /// Empty if it is not known.
    pub fn namespace_of(&self, written: &'a str) -> &'a str {
        if written.is_empty() { self.namespace.unwrap_or_default() } else { written }
    }

    /// `owner` is its own position among the members.
    pub fn things(&self, owner: usize) -> impl Iterator<Item = Placed<'a>> {
        let placed = move |thing: &'a Thing| Placed { thing, namespace: self.namespace_of(&thing.id.namespace), owner };
        self.inventory.things.iter().map(placed)
    }

    pub fn has(&self, id: &ObjectId) -> bool {
        self.inventory.things.iter().any(|thing| thing.id == *id)
    }
}
