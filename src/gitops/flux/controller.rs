//! Which Flux a repository installs, by its kustomize-controller, as far as that changes what it does.

use super::instance::is_instance;
use crate::helm::Range;
use crate::render::split_image;
use crate::yaml::Node;

pub(super) const STRICT_GATE: &str = "StrictPostBuildSubstitutions";
pub(super) const HELM_3_GATE: &str = "UseHelm3Defaults";
pub(super) const NO_DIGEST_GATE: &str = "DisableChartDigestTracking";
/// Of Flux 2. It stands for the latest release, whichever that is by now.
const LATEST_MINOR: u32 = 10;

/// The default is an unknown one, which is taken to behave as those before 1.9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Controller {
    version: Option<[u32; 3]>,
    /// What its arguments say of the feature gate for undefined variables.
    pub(super) strict_gate: Option<bool>,
    /// Its helm-controller has the gate for that.
    pub(super) has_helm_3_defaults: bool,
    /// Its helm-controller has the gate that keeps an artifact's digest out of a chart's version.
    pub(super) ignores_chart_digests: bool,
}

impl Controller {
    /// A file that mentions none of these says nothing of it.
    pub const WORDS: [&str; 5] =
        ["kustomize-controller:", "fluxcd.controlplane.io/", STRICT_GATE, HELM_3_GATE, NO_DIGEST_GATE];

    /// The one that a Deployment or a FluxInstance installs.
    pub fn installed_by(object: &Node) -> Option<Self> {
        let version = if is_instance(object) {
            object.at(&["spec", "distribution"]).and_then(resolve).and_then(shipped_with)
        } else {
            let containers = object.at(&["spec", "template", "spec", "containers"])?.items();
            let mut images = containers.iter().map(|container| split_image(container.text_at(&["image"])));
            parse(images.find(|(name, ..)| name.ends_with("kustomize-controller"))?.1)
        };
        Some(Self { version, ..Self::default() })
    }

    /// What a manifest or a patch, inline or not, sets a feature gate to.
    pub fn gate_in(document: &Node, name: &str) -> Option<bool> {
        let mut gate = None;
        document.walk(&mut |node| {
            for line in node.text().lines().filter(|line| !line.trim_start().starts_with('#')) {
                if let Some(value) = line.split_once(name).and_then(|(_, rest)| rest.strip_prefix('=')) {
                    gate = Some(value.starts_with("true"));
                }
            }
        });
        gate
    }

    /// Flux has had Helm 4 since 2.8.
    pub fn helm_major(self) -> Option<u64> {
        Some(if self.is_at_least([1, 8, 0])? { 4 } else { 3 })
    }

    /// `None` if the version is not known.
    fn is_at_least(self, version: [u32; 3]) -> Option<bool> {
        self.version.map(|own| own >= version)
    }

    /// The minor number of the Flux 2 that it comes with.
    pub(super) fn flux_minor(self) -> Option<u32> {
        match self.version? {
            [1, minor, _] => Some(minor),
            _ => None,
        }
    }

    /// Whether its helm-controller has Helm 4's defaults of Flux 2.`minor`. `None` if the version is not known.
    pub(super) fn has_helm_4_defaults_of(self, minor: u32) -> Option<bool> {
        if self.has_helm_3_defaults { Some(false) } else { self.is_at_least([1, minor, 0]) }
    }

    pub(super) fn merges_images(self) -> bool {
        self.is_at_least([1, 9, 4]) == Some(true)
    }

    pub(super) fn refuses_undefined_variables(self) -> bool {
        self.strict_gate.unwrap_or(self.is_at_least([1, 9, 0]) == Some(true))
    }

    /// Whether it reads the fields that came with 1.9. One who writes them is taken to have that version.
    pub(super) fn may_have_new_fields(self) -> bool {
        self.is_at_least([1, 9, 0]) != Some(false)
    }
}

/// `v1.9.4`, or `2.9.x` for the latest patch. `None` for a wider range.
fn parse(text: &str) -> Option<[u32; 3]> {
    let is_latest_patch = text.starts_with('~');
    let mut parts = text.trim_start_matches(['~', '=', 'v']).split(['.', '-', '+']);
    let [major, minor] = [parts.next()?.parse().ok()?, parts.next()?.parse().ok()?];
    let patch = match parts.next() {
        Some(patch) if !is_latest_patch && !matches!(patch, "x" | "X" | "*") => patch.parse().ok()?,
        _ => u32::MAX,
    };
    Some([major, minor, patch])
}

/// The release that the Flux Operator chooses for a distribution: the latest in its range.
fn resolve(distribution: &Node) -> Option<[u32; 3]> {
    let wanted = distribution.text_at(&["version"]);
    if let Some(version) = parse(wanted) {
        return Some(version);
    }
    // The operator chooses among the releases in its artifact, so a pinned one holds it back.
    let artifact = distribution.text_at(&["artifact"]);
    let (_, tag, digest) = split_image(artifact.trim_start_matches("oci://"));
    if wanted.is_empty() || !matches!(tag, "" | "latest") || !digest.is_empty() {
        return None;
    }
    let range = Range::parse(wanted).ok()?;
    let minor = (0..=LATEST_MINOR).rev().find(|minor| range.contains(&format!("2.{minor}.0")))?;
    Some([2, minor, u32::MAX])
}

/// Flux 2.N has kustomize-controller 1.N. Their patch numbers differ: 1.9.4 came with 2.9.3.
fn shipped_with(flux: [u32; 3]) -> Option<[u32; 3]> {
    match flux {
        [2, 9, patch] => Some([1, 9, patch.saturating_add(1)]),
        [2, minor, patch] => Some([1, minor, patch]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn a_range_is_its_latest_release_unless_the_artifact_is_pinned() {
        let minor = |distribution: &str| resolve(&node(distribution)).map(|[_, minor, _]| minor);
        assert_eq!(minor("version: 2.7.x"), Some(7));
        assert_eq!(minor("version: '>=2.3.0 <2.8.0'"), Some(7));
        assert_eq!(minor("version: 2.x"), Some(LATEST_MINOR));
        assert_eq!(minor("{version: ^2.3, artifact: 'oci://example.com/manifests:latest'}"), Some(LATEST_MINOR));
        assert_eq!(minor("{version: 2.x, artifact: 'oci://example.com/manifests:v0.20.0'}"), None);
        assert_eq!(minor("version: ${FLUX}"), None);
    }
}
