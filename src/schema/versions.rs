//! Which APIs a version of Kubernetes serves.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::builtin::{KINDS, OPTIONAL, SERVED, of_kind};
use super::group_of;

/// The minor number of a Kubernetes 1.x release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Version(u16);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no Kubernetes version; write one like 1.34")]
pub struct VersionError(String);

impl Version {
    /// The known releases, as the first line of the generated data names them: `# Kubernetes 1.31 to 1.37`.
    pub const OLDEST: Self = Self::in_header("# Kubernetes 1.".len());
    pub const NEWEST: Self = Self::in_header("# Kubernetes 1.31 to 1.".len());

    const fn in_header(position: usize) -> Self {
        let header = KINDS.as_bytes();
        Self((10 * (header[position] - b'0') + (header[position + 1] - b'0')) as u16)
    }

    pub const fn new(minor: u16) -> Self {
        Self(minor)
    }

    pub fn minor(self) -> u16 {
        self.0
    }

    pub fn of_minor(text: &str) -> Option<Self> {
        text.parse().ok().map(Self)
    }

    pub fn known() -> impl DoubleEndedIterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }

    pub fn nearest_known(self) -> Self {
        self.clamp(Self::OLDEST, Self::NEWEST)
    }

    /// Rising versions in words, as in `1.31 to 1.33`.
    pub fn list(versions: &[Self]) -> String {
        let mut runs = Vec::new();
        for run in versions.chunk_by(|earlier, later| earlier.0 + 1 == later.0) {
            match run {
                [first, _, .., last] => runs.push(format!("{first} to {last}")),
                _ => runs.extend(run.iter().map(Self::to_string)),
            }
        }
        runs.join(" and ")
    }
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
    Removed {
        since: Version,
        successor: Option<&'static str>,
    },
    Later {
        since: Version,
    },
    /// Its group is Kubernetes' own, and the schema has no such kind or version there.
    Unknown,
}

/// An API version, its kinds (all, if empty), and the first release without it. These are the APIs that were on by default.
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

/// The same, with the first release that has it, where that is before the known ones.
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
];

static OWN_GROUPS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| SERVED.iter().map(|served| group_of(served.api_version)).collect());

fn release_in(table: &[(&str, &[&str], u16)], api_version: &str, kind: &str) -> Option<Version> {
    let row = table.iter().find(|(api, kinds, _)| *api == api_version && (kinds.is_empty() || kinds.contains(&kind)));
    row.map(|row| Version(row.2))
}

pub fn availability(api_version: &str, kind: &str, version: Version) -> Availability {
    let same_kind = of_kind(kind).next_back();
    let removed = |since| {
        let optional = || OPTIONAL.iter().rfind(|it| it.kind == kind && it.history.is_none_or(|it| it.until.is_none()));
        Availability::Removed { since, successor: same_kind.or_else(optional).map(|served| served.api_version) }
    };
    if let Some(since) = release_in(REMOVED, api_version, kind) {
        return if version >= since { removed(since) } else { Availability::Possible };
    }
    let is_prerelease = api_version.contains("alpha") || api_version.contains("beta");
    let listed = if is_prerelease {
        OPTIONAL.iter().find(|served| served.api_version == api_version && served.kind == kind)
    } else {
        of_kind(kind).find(|served| served.api_version == api_version)
    };
    if let Some(served) = listed {
        let history = served.history.unwrap_or_default();
        return match (history.since.or_else(|| release_in(ADDED, api_version, kind)), history.until) {
            (Some(since), _) if version < since => Availability::Later { since },
            (_, Some(until)) if version > until => removed(Version(until.0 + 1)),
            _ => Availability::Possible,
        };
    }
    // A CRD's group has a dot, and none is a letter away from Kubernetes' own for the same kind.
    let group = group_of(api_version);
    let is_near = |own: &str| own.len().abs_diff(group.len()) <= 1 && strsim::osa_distance(own, group) == 1;
    let is_slip = |own: &str| own != group && (!group.contains('.') || is_near(own));
    if same_kind.is_some_and(|served| is_slip(group_of(served.api_version))) {
        return Availability::Unknown;
    }
    // Other tools' files have such versions too, as Talos' have `v1alpha1`. And older releases had more of them.
    let is_own_kind = of_kind(kind).any(|served| group_of(served.api_version) == group);
    if !OWN_GROUPS.contains(group) || is_prerelease && (!is_own_kind || version < Version::OLDEST) {
        return Availability::Possible;
    }
    Availability::Unknown
}

/// The API version and kind that a kind of [`Availability::Unknown`] may be meant as.
pub fn nearest_served(kind: &str) -> Option<(&'static str, &'static str)> {
    let is_near = |own: &str| own.len().abs_diff(kind.len()) <= 2 && strsim::osa_distance(own, kind) <= 2;
    let served = of_kind(kind).next_back().or_else(|| SERVED.iter().find(|served| is_near(served.kind)))?;
    Some((served.api_version, served.kind))
}

/// Whether a release serves `GROUP/VERSION` or `GROUP/VERSION/Kind` by default; `None` if the group is not its own.
pub fn is_served(api: &str, version: Version) -> Option<bool> {
    let has_kind = |(_, last): &(&str, &str)| last.starts_with(|c: char| c.is_ascii_uppercase());
    let (api_version, kind) = api.rsplit_once('/').filter(has_kind).unwrap_or((api, ""));
    let mut own = SERVED.iter().filter(|served| group_of(served.api_version) == group_of(api_version)).peekable();
    let is_own = own.peek().is_some() && (api_version.contains('/') || api_version == "v1")
        || api_version.starts_with("extensions/");
    if !is_own {
        return None;
    }
    let is_still_served = REMOVED.iter().any(|(api, kinds, since)| {
        *api == api_version && version.0 < *since && (kind.is_empty() || kinds.is_empty() || kinds.contains(&kind))
    });
    let is_stable = own.any(|served| {
        served.api_version == api_version
            && ["", served.kind].contains(&kind)
            && availability(api_version, served.kind, version) == Availability::Possible
    });
    Some(is_still_served || is_stable)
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
        assert_eq!(at("v1", "Deployment", "1.34"), Availability::Unknown);
        assert_eq!(nearest_served("Deployment"), Some(("apps/v1", "Deployment")));
        for slip in ["app/v1", "Apps/v1"] {
            assert_eq!(at(slip, "Deployment", "1.34"), at("v1", "Deployment", "1.34"));
        }
        assert_ne!(at("networking.k8.io/v1", "Ingress", "1.34"), Availability::Possible);
        assert_eq!(at("a.io/v1", "Deployment", "1.34"), Availability::Possible);

        let policy = |version| at("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", version);
        assert_eq!(["1.35", "1.36"].map(policy), [Availability::Later { since: Version(36) }, Availability::Possible]);
        let class = |version| at("resource.k8s.io/v1alpha3", "DeviceClass", version);
        let removed = Availability::Removed { since: Version(34), successor: Some("resource.k8s.io/v1") };
        assert_eq!(["1.33", "1.34"].map(class), [Availability::Possible, removed]);
        assert_ne!(at("networking.k8s.io/v1beta2", "Ingress", "1.34"), Availability::Possible);
        assert_eq!(at("v1alpha1", "HostnameConfig", "1.34"), Availability::Possible);
    }

    #[test]
    fn a_chart_sees_the_apis_of_its_release() {
        let served = |api| [24, 33, 34].map(|minor| is_served(api, Version(minor)));
        assert_eq!(served("resource.k8s.io/v1"), [Some(false), Some(false), Some(true)]);
        assert_eq!(served("policy/v1beta1/PodSecurityPolicy"), [Some(true), Some(false), Some(false)]);
        assert_eq!(served("monitoring.coreos.com/v1"), [None; 3]);
    }

    #[test]
    fn versions_are_listed_in_runs() {
        assert_eq!(Version::list(&[31, 32, 33, 37].map(Version)), "1.31 to 1.33 and 1.37");
        assert_eq!(Version::list(&[36, 37].map(Version)), "1.36 and 1.37");
    }
}
