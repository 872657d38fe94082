//! What a controller does with an object, where that is more or less than `kubectl apply` would.

use super::ignored::IgnoredFields;
use super::{DeployerId, argo, flux};
use crate::yaml::{Node, Path};

/// Why an object leaves a cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    /// Its deployer stays, and has it no more.
    Pruning,
    /// Its deployer is deleted.
    Finalizer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recreation {
    Never,
    /// Where the server refuses the update.
    WhenRefused,
    Always,
}

/// What the cluster has of an object that is applied.
#[derive(Clone, Copy)]
pub enum Existing<'a> {
    Nothing,
    /// Only its earlier manifest is known.
    Something,
    Live(&'a Node),
}

/// A controller's own reason to stop at an object, before the server sees it.
pub struct Objection {
    pub kind: ObjectionKind,
    pub path: Path,
    pub message: &'static str,
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObjectionKind {
    Encrypted,
    NoNamespace,
}

/// The reasons complete "it is not applied, since", and the waits "it waits for".
pub trait Controller {
    /// Why it does not apply the object.
    fn skips(&self, _object: &Node, _existing: Existing<'_>) -> Option<&'static str> {
        None
    }

    /// Why it leaves the object in the cluster.
    fn spares(&self, object: &Node, removal: Removal) -> Option<&'static str>;

    /// What must happen before it applies the object.
    fn apply_waits_for(&self, _object: &Node) -> Option<String> {
        None
    }

    /// What an edit to the object waits for, unless another change of the same deployer takes it along.
    fn lone_edit_waits_for(&self, _object: &Node) -> Option<&'static str> {
        None
    }

    /// Whether it creates an object again that has left the cluster, with no new commit.
    fn restores_missing_objects(&self) -> bool {
        false
    }

    /// What must happen before it deletes the object. As a rule, pruning is part of an apply.
    fn removal_waits_for(&self, object: &Node, removal: Removal) -> Option<String> {
        if removal == Removal::Pruning { self.apply_waits_for(object) } else { None }
    }

    fn recreation(&self, _object: &Node) -> Recreation {
        Recreation::Never
    }

    fn ignored_fields(&self, _object: &Node) -> Option<IgnoredFields> {
        None
    }

    /// `is_namespaced` is false where the kind's scope is not known.
    fn objection(&self, _object: &Node, _is_namespaced: bool) -> Option<Objection> {
        None
    }

    /// Whether it prunes the moment that a commit arrives, perhaps before `taker` has made an object its own.
    fn may_outrun(&self, _taker: &DeployerId) -> bool {
        false
    }

    /// Whether an edit takes an object out of its care, so that it deletes the object as if that had gone.
    fn gives_up(&self, _before: &Node, _now: &Node) -> bool {
        false
    }

    /// Whether it deletes what it gives up, whoever has applied that since.
    fn deletes_from(&self, _taker: &DeployerId) -> bool {
        false
    }

    /// A label that it writes on every object, with the values that it may have.
    fn tracks_with(&self, _label: &str, _value: &str) -> bool {
        false
    }
}

/// Whether a manifest asks to be applied as both controllers advise for amending another's object.
pub fn is_partial_on_purpose(object: &Node) -> bool {
    object.text_at(&["metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa"]).eq_ignore_ascii_case("Merge")
        || argo::sync_option(object, "ServerSideApply") == Some("true")
            && argo::sync_option(object, "Validate") == Some("false")
}

/// For a plain target. It heeds what an object asks of either controller, since one may deploy it from elsewhere.
pub(super) struct Unknown;

impl Controller for Unknown {
    fn spares(&self, object: &Node, _: Removal) -> Option<&'static str> {
        flux::Applying::asks_to_be_spared(object).or_else(|| argo::Syncing::asks_not_to_be_pruned(object))
    }

    fn recreation(&self, object: &Node) -> Recreation {
        let is_forced = flux::Applying::default().recreation(object).max(argo::Syncing::default().recreation(object));
        is_forced.min(Recreation::WhenRefused)
    }
}
