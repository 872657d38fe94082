//! The deploying objects that lead to no target, or not with all their sources.

use rustc_hash::FxHashSet;

use crate::gitops::{DeployerId, Tool};
use crate::yaml::Node;

#[derive(Clone)]
pub struct UnfollowedObject {
    pub object: Node,
    /// The parts of its `spec` that have a `path` which is not followed.
    pub sources: Vec<Node>,
    pub is_too_deep: bool,
}

#[derive(Clone, Default)]
pub struct Unfollowed {
    /// Those with a source in another repository, or with a path that a variable or template stands in.
    pub objects: Vec<UnfollowedObject>,
    /// Those that deploy no folder that is checked, though they may deploy one of this repository.
    pub(super) ids: FxHashSet<DeployerId>,
    /// Some ApplicationSet cannot be worked out in full.
    pub(super) has_unknown_sets: bool,
    /// One of those may have taken Applications over from the other side.
    pub(super) has_new_unknown_sets: bool,
}

impl Unfollowed {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && !self.has_unknown_sets
    }

    /// Whether the object that deploys a folder on the other side may be at work on this one too.
    pub fn may_hide(&self, id: &DeployerId) -> bool {
        self.ids.contains(id) || self.has_new_unknown_sets && id.tool() == Some(Tool::ArgoCd)
    }
}
