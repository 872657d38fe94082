//! How a target reaches its cluster. The planner asks this, and so needs no controller's name.

use std::sync::Arc;

use super::controller::{Controller, Unknown};
use super::flux::release::Operation;
use super::{DeployerId, DeployerKind, Tool, argo, flux};
use crate::yaml::{Node, Origin, Text};

pub const KUBECTL_MANAGER: &str = "kubectl";
const HELM_MANAGER: &str = "helm-controller";

/// What only a controller writes, by the section of `metadata`.
const MARKS: [(&str, &str); 5] = [
    ("labels", "kustomize.toolkit.fluxcd.io/name"),
    ("labels", "kustomize.toolkit.fluxcd.io/namespace"),
    ("labels", "argocd.argoproj.io/instance"),
    ("annotations", "argocd.argoproj.io/tracking-id"),
    ("annotations", "argocd.argoproj.io/installation-id"),
];

#[derive(Clone, Debug)]
pub enum Delivery {
    /// With its `--namespace`, if that is known.
    Kubectl(Option<Text>),
    /// Piped in, so its values are in no file of the repository.
    StandardInput,
    Flux(Arc<flux::Applying>),
    ArgoCd(Arc<argo::Syncing>),
    HelmRelease(Arc<flux::release::Installing>),
    ResourceSet(Arc<flux::resource_set::Keeping>),
    /// The Applications of an ApplicationSet.
    Generated(Arc<argo::Generating>),
}

/// How a resource is applied. Client-side, the manager and forcing play no part.
#[derive(Clone, Debug)]
pub struct ApplyOptions {
    pub server_side: bool,
    pub field_manager: String,
    pub force_conflicts: bool,
}

impl ApplyOptions {
    pub fn is_server_side_helm(&self) -> bool {
        self.server_side && self.field_manager == HELM_MANAGER
    }

    /// Whether this applier makes the fields of `manager` its own before it applies.
    pub fn takes_over(&self, manager: &str) -> bool {
        self.field_manager == flux::MANAGER && manager.starts_with(KUBECTL_MANAGER)
    }
}

impl Default for Delivery {
    fn default() -> Self {
        Self::Kubectl(None)
    }
}

impl Delivery {
    /// That of a deploying object.
    pub fn of(object: &Node) -> Self {
        match DeployerKind::of(object) {
            Some(DeployerKind::FluxKustomization) => Self::Flux(Arc::new(flux::Applying::read(object))),
            Some(DeployerKind::HelmRelease) => Self::HelmRelease(Arc::new(flux::release::Installing::read(object))),
            Some(DeployerKind::ResourceSet) => Self::ResourceSet(Arc::new(flux::resource_set::Keeping::read(object))),
            Some(DeployerKind::Application) => Self::ArgoCd(Arc::new(argo::Syncing::read(object))),
            Some(DeployerKind::ApplicationSet) => Self::Generated(Arc::new(argo::Generating::read(object))),
            None => Self::default(),
        }
    }

    /// As far as a baseline tells it. The defaults prune, and object to nothing.
    pub fn recorded(deployer: &DeployerId, namespace: Option<Text>) -> Self {
        match deployer.tool() {
            Some(Tool::Flux) => Self::Flux(Arc::default()),
            Some(Tool::ArgoCd) => Self::ArgoCd(Arc::new(argo::Syncing::into_namespace(namespace))),
            None => Self::default(),
        }
    }

    /// Helm installs otherwise than it upgrades.
    pub fn doing(&self, operation: Operation) -> Self {
        match self {
            Self::HelmRelease(installing) => Self::HelmRelease(Arc::new(installing.doing(operation))),
            _ => self.clone(),
        }
    }

    /// The line that has the release of `before` uninstalled.
    pub fn reinstalled_at(&self, before: &Self) -> Option<Origin> {
        match (self, before) {
            (Self::HelmRelease(now), Self::HelmRelease(before)) => now.reinstalled_at(before),
            _ => None,
        }
    }

    pub fn controller(&self) -> &dyn Controller {
        match self {
            Self::Kubectl(_) | Self::StandardInput => &Unknown,
            Self::Flux(applying) => &**applying,
            Self::ArgoCd(syncing) => &**syncing,
            Self::HelmRelease(installing) => &**installing,
            Self::ResourceSet(keeping) => &**keeping,
            Self::Generated(generating) => &**generating,
        }
    }

    /// Whether one target can stand for both. Names depend on it, so it must not get stricter.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::ArgoCd(own), Self::ArgoCd(other)) => {
                own.is_server_side() == other.is_server_side() && own.namespace == other.namespace
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Where objects that name no namespace go, if the deployer says.
    pub fn namespace(&self) -> Option<&Text> {
        match self {
            Self::ArgoCd(syncing) => syncing.namespace.as_ref(),
            Self::HelmRelease(installing) => installing.namespace.as_ref(),
            Self::Kubectl(namespace) => namespace.as_ref(),
            Self::StandardInput | Self::Flux(_) | Self::ResourceSet(_) | Self::Generated(_) => None,
        }
    }

    /// The revision that the deployer follows, if that is not the usual branch.
    pub fn pinned_to(&self) -> Option<&Text> {
        match self {
            Self::ArgoCd(syncing) => syncing.pinned_to.as_ref(),
            Self::Flux(applying) => applying.pinned_to.as_ref(),
            Self::Kubectl(_)
            | Self::StandardInput
            | Self::HelmRelease(_)
            | Self::ResourceSet(_)
            | Self::Generated(_) => None,
        }
    }

    /// Whether it is known to be applied client-side or server-side.
    pub fn is_mode_known(&self) -> bool {
        !matches!(self, Self::Kubectl(_) | Self::StandardInput)
    }

    /// Helm keeps what it applied in a Secret of its own, and sends fields that the server does not know.
    pub fn is_helm(&self) -> bool {
        matches!(self, Self::HelmRelease(_))
    }

    /// Flux encodes a Secret's `stringData` itself, so that a key can be removed from it.
    pub fn encodes_string_data(&self) -> bool {
        matches!(self, Self::Flux(_))
    }

    /// Whether a kustomization may read files outside its folder whatever the flags say.
    pub fn allows_foreign_files(&self) -> bool {
        matches!(self, Self::Flux(_))
    }

    /// What to write where `written` is a string, and the deployer has made another type of it.
    pub fn help_with_quotes(&self, written: &str) -> Option<&'static str> {
        (matches!(self, Self::Flux(_)) && written.contains("${")).then_some(flux::QUOTING_HELP)
    }

    /// The manifest with the labels and annotations that its controller has added to the live object.
    pub fn with_marks(&self, manifest: &Node, live: &Node) -> Node {
        let mut marked = manifest.clone();
        for section in ["labels", "annotations"] {
            for entry in live.entries_at(&["metadata", section]) {
                let is_mark = MARKS.contains(&(section, &entry.key))
                    || section == "labels" && self.controller().tracks_with(&entry.key, entry.value.text());
                if !is_mark {
                    continue;
                }
                let Some(metadata) = marked.get_mut("metadata") else { continue };
                let own = metadata.get(section).filter(|own| own.is_map());
                let mut own = own.cloned().unwrap_or_else(|| Node::map(Vec::new(), metadata.origin));
                own.set(&entry.key, entry.value.clone());
                metadata.set(section, own);
            }
        }
        marked
    }

    pub fn apply_options(&self, object: &Node) -> ApplyOptions {
        let asks = argo::sync_option(object, "ServerSideApply");
        // Both controllers force their applies.
        let (server_side, manager, force_conflicts) = match self {
            Self::Flux(_) => (true, flux::MANAGER, true),
            Self::ArgoCd(syncing) => (asks.map_or(syncing.is_server_side(), |it| it == "true"), argo::MANAGER, true),
            Self::ResourceSet(_) => (true, flux::resource_set::MANAGER, true),
            Self::HelmRelease(installing) => (installing.is_server_side(), HELM_MANAGER, true),
            _ if asks == Some("true") => (true, argo::MANAGER, true),
            Self::Kubectl(_) | Self::StandardInput | Self::Generated(_) => (false, KUBECTL_MANAGER, false),
        };
        ApplyOptions { server_side, field_manager: manager.to_owned(), force_conflicts }
    }
}
