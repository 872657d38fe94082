//! The kinds of deploying object. Every `match` on them is exhaustive, so the compiler lists what a new kind must answer.

use crate::schema::group_of;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeployerKind {
    FluxKustomization,
    HelmRelease,
    ResourceSet,
    Application,
    ApplicationSet,
}

/// The project whose controller acts on a deployer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Flux,
    ArgoCd,
}

impl DeployerKind {
    const ALL: [Self; 5] =
        [Self::FluxKustomization, Self::HelmRelease, Self::ResourceSet, Self::Application, Self::ApplicationSet];

    pub fn of(object: &Node) -> Option<Self> {
        let kind = Self::named(object.text_at(&["kind"]))?;
        if group_of(object.text_at(&["apiVersion"])) == kind.group() { Some(kind) } else { None }
    }

    /// By an object's `kind` alone, which is all that a baseline records.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::FluxKustomization => "Kustomization",
            Self::HelmRelease => "HelmRelease",
            Self::ResourceSet => "ResourceSet",
            Self::Application => "Application",
            Self::ApplicationSet => "ApplicationSet",
        }
    }

    fn group(self) -> &'static str {
        match self {
            Self::FluxKustomization => "kustomize.toolkit.fluxcd.io",
            Self::HelmRelease => "helm.toolkit.fluxcd.io",
            Self::ResourceSet => "fluxcd.controlplane.io",
            Self::Application | Self::ApplicationSet => "argoproj.io",
        }
    }

    /// Whether its output is made from the object itself, and not from a folder or a chart.
    pub fn generates(self) -> bool {
        match self {
            Self::ResourceSet | Self::ApplicationSet => true,
            Self::FluxKustomization | Self::HelmRelease | Self::Application => false,
        }
    }

    pub fn tool(self) -> Tool {
        match self {
            Self::FluxKustomization | Self::HelmRelease | Self::ResourceSet => Tool::Flux,
            Self::Application | Self::ApplicationSet => Tool::ArgoCd,
        }
    }
}

/// Whether it is of one of Flux's or Argo CD's own kinds.
pub fn is_of_controller(object: &Node) -> bool {
    match group_of(object.text_at(&["apiVersion"])) {
        "argoproj.io" => matches!(object.text_at(&["kind"]), "Application" | "ApplicationSet" | "AppProject"),
        group => group.ends_with(".fluxcd.io") || group == "fluxcd.controlplane.io",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn a_kind_counts_only_in_its_own_group() {
        let of = |api_version: &str, kind: &str| {
            DeployerKind::of(&node(&format!("{{apiVersion: {api_version}, kind: {kind}}}")))
        };
        assert_eq!(of("kustomize.toolkit.fluxcd.io/v1", "Kustomization"), Some(DeployerKind::FluxKustomization));
        assert_eq!(of("argoproj.io/v1alpha1", "ApplicationSet"), Some(DeployerKind::ApplicationSet));
        assert_eq!(of("kustomize.config.k8s.io/v1beta1", "Kustomization"), None);
        assert_eq!(of("app.k8s.io/v1beta1", "Application"), None);
    }
}
