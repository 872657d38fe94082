//! The objects of other controllers that deploy something in turn. patchlint shows them, and does not follow them.

use super::deployer::is_kind;
use crate::yaml::Node;

/// By group and kind.
const DEPLOYERS: [(&str, &str); 15] = [
    ("addons.cluster.x-k8s.io", "HelmChartProxy"),
    ("config.projectsveltos.io", "ClusterProfile"),
    ("config.projectsveltos.io", "Profile"),
    ("configsync.gke.io", "RepoSync"),
    ("configsync.gke.io", "RootSync"),
    ("fleet.cattle.io", "GitRepo"),
    ("fleet.cattle.io", "HelmOp"),
    ("fluxcd.controlplane.io", "ResourceSetInputProvider"),
    ("helm.cattle.io", "HelmChart"),
    ("helm.cattle.io", "HelmChartConfig"),
    ("helm.crossplane.io", "Release"),
    ("helm.fluxcd.io", "HelmRelease"),
    ("helm.k0sproject.io", "Chart"),
    ("kappctrl.k14s.io", "App"),
    ("packaging.carvel.dev", "PackageInstall"),
];

pub fn is_unsupported_deployer(object: &Node) -> bool {
    DEPLOYERS.iter().any(|(group, kind)| is_kind(object, group, kind))
}
