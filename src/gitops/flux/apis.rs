//! Which of its own APIs a release of Flux 2 serves, and which release a cluster has.

use super::{Controller, synced_path};
use crate::source::paths;
use crate::yaml::Node;

/// One version of one kind. Its releases are minor numbers, such as 8 for Flux 2.8.
pub struct FluxApi {
    /// Before `.toolkit.fluxcd.io`.
    group: &'static str,
    kinds: &'static [&'static str],
    version: &'static str,
    since: u32,
    /// The first release without it.
    removed_in: Option<u32>,
}

const GROUP_ENDING: &str = ".toolkit.fluxcd.io";

const fn api(
    group: &'static str,
    kinds: &'static [&'static str],
    version: &'static str,
    since: u32,
    removed_in: Option<u32>,
) -> FluxApi {
    FluxApi { group, kinds, version, since, removed_in }
}

/// From the CRDs of each release up to 2.9, and the release notes of 2.10. The versions of a kind go from old to new.
const APIS: &[FluxApi] = &[
    api("helm", &["HelmRelease"], "v2beta1", 0, Some(7)),
    api("helm", &["HelmRelease"], "v2beta2", 2, Some(8)),
    api("helm", &["HelmRelease"], "v2", 3, None),
    api("image", &["ImagePolicy", "ImageRepository", "ImageUpdateAutomation"], "v1beta1", 0, Some(7)),
    api("image", &["ImagePolicy", "ImageRepository"], "v1beta2", 0, Some(9)),
    api("image", &["ImageUpdateAutomation"], "v1beta2", 3, Some(9)),
    api("image", &["ImagePolicy", "ImageRepository", "ImageUpdateAutomation"], "v1", 7, None),
    api("kustomize", &["Kustomization"], "v1beta1", 0, Some(7)),
    api("kustomize", &["Kustomization"], "v1beta2", 0, Some(8)),
    api("kustomize", &["Kustomization"], "v1", 0, None),
    api("notification", &["Alert", "Provider", "Receiver"], "v1beta1", 0, Some(7)),
    api("notification", &["Alert", "Provider", "Receiver"], "v1beta2", 0, Some(9)),
    api("notification", &["Alert", "Provider"], "v1beta3", 2, None),
    api("notification", &["Receiver"], "v1", 0, None),
    api("notification", &["Alert", "Provider"], "v1", 10, None),
    api("source", &["Bucket", "GitRepository", "HelmChart", "HelmRepository"], "v1beta1", 0, Some(7)),
    api("source", &["Bucket", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"], "v1beta2", 0, Some(8)),
    api("source", &["GitRepository"], "v1", 0, None),
    api("source", &["HelmChart", "HelmRepository"], "v1", 3, None),
    api("source", &["Bucket"], "v1", 4, None),
    api("source", &["OCIRepository"], "v1", 6, None),
    api("source", &["ExternalArtifact"], "v1", 7, None),
];

impl FluxApi {
    pub fn of(api_version: &str, kind: &str) -> Option<&'static Self> {
        let (group, version) = api_version.split_once('/')?;
        let group = group.strip_suffix(GROUP_ENDING)?;
        APIS.iter().find(|api| api.group == group && api.version == version && api.kinds.contains(&kind))
    }

    pub fn api_version(&self) -> String {
        format!("{}{GROUP_ENDING}/{}", self.group, self.version)
    }

    /// Why Flux 2.`minor` does not serve it, in words that follow the API version.
    pub fn absence_from(&self, kind: &str, minor: u32) -> Option<String> {
        match self.removed_in {
            Some(removed_in) if minor >= removed_in => Some(format!("has no {kind} since Flux 2.{removed_in}")),
            _ if minor < self.since => {
                Some(format!("has no {kind} before Flux 2.{}, and the repository installs 2.{minor}", self.since))
            }
            _ => None,
        }
    }

    /// The newest version of `kind` that Flux 2.`minor` serves.
    pub fn newest_of(kind: &str, minor: u32) -> Option<&'static Self> {
        APIS.iter().rfind(|api| api.kinds.contains(&kind) && api.absence_from(kind, minor).is_none())
    }
}

/// The objects that install Flux, as the targets render them.
#[derive(Default)]
pub struct Installations(Vec<Installation>);

struct Installation {
    target: String,
    /// The folder that a FluxInstance syncs.
    synced: Option<String>,
    minor: Option<u32>,
}

/// The Flux of one cluster.
#[derive(PartialEq, Eq)]
pub struct Installed {
    pub minor: u32,
    /// Otherwise it is only what the repository installs somewhere.
    pub is_sure: bool,
}

impl Installations {
    pub fn is_installer(object: &Node) -> bool {
        Self::controller(object).is_some()
    }

    fn controller(object: &Node) -> Option<Controller> {
        match object.text_at(&["kind"]) {
            "FluxInstance" | "Deployment" => Controller::installed_by(object),
            _ => None,
        }
    }

    pub fn add(&mut self, target: &str, object: &Node) {
        if let Some(controller) = Self::controller(object) {
            let (target, synced) = (target.to_owned(), synced_path(object));
            self.0.push(Installation { target, synced, minor: controller.flux_minor() });
        }
    }

    /// A cluster's own Flux is one that syncs its root, or else one that is installed from inside that.
    pub fn at_root(&self, root: &str) -> Option<Installed> {
        let root = if root == "." { "" } else { root };
        let is_own = |it: &&Installation| match &it.synced {
            Some(synced) if synced == root => true,
            _ => paths::is_within(it.target.split('#').next().unwrap_or_default(), root),
        };
        let mut candidates = Vec::from_iter(self.0.iter().filter(is_own));
        let is_sure = !candidates.is_empty();
        if !is_sure {
            candidates.extend(&self.0);
        }
        let minor = candidates.first()?.minor?;
        if candidates.iter().all(|it| it.minor == Some(minor)) { Some(Installed { minor, is_sure }) } else { None }
    }
}
