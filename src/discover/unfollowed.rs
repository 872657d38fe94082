//! The deploying objects that lead to no target, or not with all their sources.

use rustc_hash::FxHashSet;

use super::Placement;
use crate::gitops::{DeployerId, Obstacle, Tool};
use crate::render::GapKind;
use crate::yaml::Node;

#[derive(Clone)]
pub struct UnfollowedObject {
    pub object: Node,
    /// The parts of its `spec` that have a `path` which is not followed.
    pub sources: Vec<Node>,
    pub obstacle: Obstacle,
    /// Where the object itself is applied.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Default)]
pub struct Unfollowed {
    /// Those with a source in another repository, or with a path that a variable or template stands in.
    pub objects: Vec<UnfollowedObject>,
    /// Those that deploy no folder that is checked, though they may deploy one of this repository.
    pub(super) ids: FxHashSet<DeployerId>,
    /// An ApplicationSet that cannot be worked out in full may have taken Applications over from the other side.
    pub(super) has_new_unknown_sets: bool,
}

impl UnfollowedObject {
    /// What is not known of an edit to it.
    pub fn gap(&self) -> GapKind {
        let Obstacle { reason, remedy } = &self.obstacle;
        GapKind::Unfollowed { reason: format!("{} {reason}", DeployerId::of(&self.object)), remedy: remedy.clone() }
    }

    /// What is not known of an edit to a file that it names.
    pub fn gap_of_named_file(&self) -> GapKind {
        let Obstacle { reason, remedy } = &self.obstacle;
        let reason = format!("{} names it, but {reason}", DeployerId::of(&self.object));
        GapKind::Unfollowed { reason, remedy: remedy.clone() }
    }
}

impl Unfollowed {
    /// Whether the object that deploys a folder on the other side may be at work on this one too.
    pub fn may_hide(&self, id: &DeployerId) -> bool {
        self.ids.contains(id) || self.has_new_unknown_sets && id.tool() == Some(Tool::ArgoCd)
    }
}
