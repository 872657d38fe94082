//! How a target reaches its cluster. The planner asks this, and so needs no controller's name.

use super::{DeployerId, argo, flux};
use crate::yaml::{Node, Text};

pub const KUBECTL_MANAGER: &str = "kubectl";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Delivery {
    #[default]
    Kubectl,
    /// Piped in, so its values are in no file of the repository.
    StandardInput,
    Flux,
    ArgoCd {
        /// The Application has `ServerSideApply=true`.
        server_side: bool,
        /// Its destination namespace, for objects that name none.
        namespace: Option<Text>,
    },
}

/// How a resource is applied. Client-side, the manager and forcing play no part.
#[derive(Clone, Debug)]
pub struct ApplyOptions {
    pub server_side: bool,
    pub field_manager: String,
    pub force_conflicts: bool,
}

impl ApplyOptions {
    /// Whether this applier makes the fields of `manager` its own before it applies.
    pub fn takes_over(&self, manager: &str) -> bool {
        self.field_manager == flux::MANAGER && manager.starts_with(KUBECTL_MANAGER)
    }
}

impl Delivery {
    /// As far as a baseline tells it.
    pub fn recorded(deployer: &DeployerId, namespace: Option<Text>) -> Self {
        if deployer.is_flux() { Self::Flux } else { Self::ArgoCd { server_side: false, namespace } }
    }

    /// Where objects that name no namespace go, if the deployer says.
    pub fn namespace(&self) -> Option<&Text> {
        match self {
            Self::ArgoCd { namespace, .. } => namespace.as_ref(),
            _ => None,
        }
    }

    /// Whether it is known to be applied client-side or server-side.
    pub fn is_mode_known(&self) -> bool {
        matches!(self, Self::Flux | Self::ArgoCd { .. })
    }

    /// Flux encodes a Secret's `stringData` itself, so that a key can be removed from it.
    pub fn encodes_string_data(&self) -> bool {
        *self == Self::Flux
    }

    /// Whether a kustomization may read files outside its folder whatever the flags say.
    pub fn allows_foreign_files(&self) -> bool {
        *self == Self::Flux
    }

    pub fn apply_options(&self, object: &Node) -> ApplyOptions {
        let asks = argo::has_sync_option(object, "ServerSideApply=true");
        // Both controllers force their applies.
        let (server_side, manager, force_conflicts) = match self {
            Self::Flux => (true, flux::MANAGER, true),
            Self::ArgoCd { server_side, .. } => {
                let declines = argo::has_sync_option(object, "ServerSideApply=false");
                (asks || *server_side && !declines, argo::MANAGER, true)
            }
            _ if asks => (true, argo::MANAGER, true),
            _ => (false, KUBECTL_MANAGER, false),
        };
        ApplyOptions { server_side, field_manager: manager.to_owned(), force_conflicts }
    }
}

/// Whether an object tells its deployer to delete and create it where an update would fail.
/// A plain target obeys too, since its deployer may be in another repository.
pub fn asks_to_be_recreated(object: &Node) -> bool {
    flux::has_setting(object, "force", "enabled")
        || argo::has_sync_option(object, "Force=true")
        || argo::is_hook(object)
}

pub fn asks_not_to_be_pruned(object: &Node) -> bool {
    flux::has_setting(object, "prune", "disabled") || argo::has_sync_option(object, "Prune=false")
}
