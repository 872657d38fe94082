//! How the Flux Operator applies and deletes the objects of a ResourceSet.

use super::setting;
use crate::gitops::controller::{Controller, Recreation, Removal};
use crate::yaml::Node;

#[derive(Debug)]
pub struct Keeping {
    is_paused: bool,
}

impl Keeping {
    pub fn read(set: &Node) -> Self {
        Self { is_paused: setting(set, "reconcile") == "disabled" }
    }
}

impl Controller for Keeping {
    fn spares(&self, object: &Node, _: Removal) -> Option<&'static str> {
        if setting(object, "prune") == "disabled" {
            Some("it has `fluxcd.controlplane.io/prune: disabled`")
        } else {
            None
        }
    }

    fn apply_waits_for(&self, _: &Node) -> Option<String> {
        if self.is_paused { Some("the ResourceSet to be resumed".to_owned()) } else { None }
    }

    fn restores_missing_objects(&self) -> bool {
        true
    }

    fn recreation(&self, object: &Node) -> Recreation {
        if setting(object, "force") == "enabled" { Recreation::WhenRefused } else { Recreation::Never }
    }
}
