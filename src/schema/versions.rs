//! Which APIs a version of Kubernetes serves.

use std::fmt;

use serde::Deserialize;

use super::builtin::{SERVED, of_kind};
use super::group_of;

/// The minor number of a Kubernetes 1.x release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Version(u16);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no Kubernetes version; write one like 1.34")]
pub struct VersionError(String);

impl Version {
    pub const OF_SCHEMA: Self = Self(34);
}

impl std::str::FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let minor = text.trim_start_matches('v').strip_prefix("1.").and_then(|rest| rest.split(['.', '+', '-']).next());
        minor.and_then(|minor| minor.parse().ok()).map(Self).ok_or_else(|| VersionError(text.to_owned()))
    }
}

impl TryFrom<String> for Version {
    type Error = VersionError;

    fn try_from(text: String) -> Result<Self, VersionError> {
        text.parse()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Availability {
    /// Served, or not Kubernetes' own, or behind a feature gate.
    Possible,
    /// It is in beta in the release that patchlint knows, and has this version in a later one.
    Promoted,
    Removed {
        since: Version,
        successor: Option<&'static str>,
    },
    Later {
        since: Version,
    },
    /// Its group is Kubernetes' own, and the schema has no such kind or version there.
    Unknown {
        nearest: Option<(&'static str, &'static str)>,
    },
}

/// An API version, its kinds (all, if empty), and the first release without it.
const REMOVED: &[(&str, &[&str], u16)] = &[
    ("extensions/v1beta1", &["Ingress"], 22),
    ("extensions/v1beta1", &[], 16),
    ("apps/v1beta1", &[], 16),
    ("apps/v1beta2", &[], 16),
    ("admissionregistration.k8s.io/v1beta1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"], 22),
    ("apiextensions.k8s.io/v1beta1", &[], 22),
    ("apiregistration.k8s.io/v1beta1", &[], 22),
    ("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], 22),
    ("coordination.k8s.io/v1beta1", &["Lease"], 22),
    ("networking.k8s.io/v1beta1", &["Ingress", "IngressClass"], 22),
    ("rbac.authorization.k8s.io/v1beta1", &[], 22),
    ("scheduling.k8s.io/v1beta1", &["PriorityClass"], 22),
    ("storage.k8s.io/v1beta1", &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"], 22),
    ("batch/v1beta1", &[], 25),
    ("discovery.k8s.io/v1beta1", &[], 25),
    ("events.k8s.io/v1beta1", &[], 25),
    ("autoscaling/v2beta1", &[], 25),
    ("policy/v1beta1", &[], 25),
    ("node.k8s.io/v1beta1", &[], 25),
    ("autoscaling/v2beta2", &[], 26),
    ("flowcontrol.apiserver.k8s.io/v1beta1", &[], 26),
    ("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], 27),
    ("flowcontrol.apiserver.k8s.io/v1beta2", &[], 29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", &[], 32),
];

/// The same, with the first release that has it.
const ADDED: &[(&str, &[&str], u16)] = &[
    ("admissionregistration.k8s.io/v1", &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"], 30),
    ("admissionregistration.k8s.io/v1", &[], 16),
    ("apiextensions.k8s.io/v1", &[], 16),
    ("networking.k8s.io/v1", &["Ingress", "IngressClass"], 19),
    ("certificates.k8s.io/v1", &[], 19),
    ("node.k8s.io/v1", &[], 20),
    ("batch/v1", &["CronJob"], 21),
    ("discovery.k8s.io/v1", &[], 21),
    ("policy/v1", &[], 21),
    ("autoscaling/v2", &[], 23),
    ("storage.k8s.io/v1", &["CSIStorageCapacity"], 24),
    ("flowcontrol.apiserver.k8s.io/v1", &[], 29),
    ("networking.k8s.io/v1", &["IPAddress", "ServiceCIDR"], 33),
    ("resource.k8s.io/v1", &[], 34),
    ("storage.k8s.io/v1", &["VolumeAttributesClass"], 34),
];

const PROMOTED: &[(&str, &[&str])] =
    &[("admissionregistration.k8s.io/v1", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"])];

pub fn availability(api_version: &str, kind: &str, version: Version) -> Availability {
    let release = |table: &[(&str, &[&str], u16)]| {
        let row =
            table.iter().find(|(api, kinds, _)| *api == api_version && (kinds.is_empty() || kinds.contains(&kind)));
        row.map(|row| Version(row.2))
    };
    let same_kind = of_kind(kind).next_back();
    if let Some(since) = release(REMOVED) {
        let successor = same_kind.map(|served| served.api_version);
        return if version >= since { Availability::Removed { since, successor } } else { Availability::Possible };
    }
    if of_kind(kind).any(|served| served.api_version == api_version) {
        let later = release(ADDED).filter(|since| version < *since);
        return later.map_or(Availability::Possible, |since| Availability::Later { since });
    }
    // A CRD's group has a dot, and none is a letter away from Kubernetes' own for the same kind.
    let group = group_of(api_version);
    let is_slip = |own: &str| own != group && (!group.contains('.') || strsim::osa_distance(own, group) == 1);
    if let Some(served) = same_kind.filter(|served| is_slip(group_of(served.api_version))) {
        return Availability::Unknown { nearest: Some((served.api_version, served.kind)) };
    }
    let is_own_group = || SERVED.iter().any(|served| group_of(served.api_version) == group_of(api_version));
    if api_version.contains("alpha") || api_version.contains("beta") || !is_own_group() {
        return Availability::Possible;
    }
    if PROMOTED.iter().any(|(api, kinds)| *api == api_version && kinds.contains(&kind)) {
        return Availability::Promoted;
    }
    let misspelt = || SERVED.iter().find(|served| strsim::osa_distance(served.kind, kind) <= 2);
    Availability::Unknown { nearest: same_kind.or_else(misspelt).map(|served| (served.api_version, served.kind)) }
}

/// For `GROUP/VERSION` or `GROUP/VERSION/Kind`; `None` if the group is not Kubernetes' own.
pub fn is_served(api: &str) -> Option<bool> {
    let has_kind = |(_, last): &(&str, &str)| last.starts_with(|c: char| c.is_ascii_uppercase());
    let (api_version, kind) = api.rsplit_once('/').filter(has_kind).unwrap_or((api, ""));
    let mut own = SERVED.iter().filter(|served| group_of(served.api_version) == group_of(api_version)).peekable();
    let is_own = own.peek().is_some() && (api_version.contains('/') || api_version == "v1")
        || api_version.starts_with("extensions/");
    is_own.then(|| own.any(|served| served.api_version == api_version && ["", served.kind].contains(&kind)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apis_come_and_go() {
        let at = |api_version, kind, version: &str| availability(api_version, kind, version.parse().unwrap());
        assert_eq!(at("batch/v1beta1", "CronJob", "v1.24.3"), Availability::Possible);
        let removed = Availability::Removed { since: Version(25), successor: Some("batch/v1") };
        assert_eq!(at("batch/v1beta1", "CronJob", "1.25"), removed);
        assert_eq!(at("batch/v1", "CronJob", "1.20"), Availability::Later { since: Version(21) });
        assert_eq!(at("v1", "Deployment", "1.34"), Availability::Unknown { nearest: Some(("apps/v1", "Deployment")) });
        for slip in ["app/v1", "Apps/v1"] {
            assert_eq!(at(slip, "Deployment", "1.34"), at("v1", "Deployment", "1.34"));
        }
        assert_ne!(at("networking.k8.io/v1", "Ingress", "1.34"), Availability::Possible);
        assert_eq!(at("a.io/v1", "Deployment", "1.34"), Availability::Possible);
    }
}
