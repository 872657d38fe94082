//! Which kustomize-controller a repository installs, as far as that changes what it does.

use super::instance::is_instance;
use crate::render::split_image;
use crate::yaml::Node;

const STRICT_GATE: &str = "StrictPostBuildSubstitutions";

/// The default is an unknown one, which is taken to behave as those before 1.9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Controller {
    version: Option<[u32; 3]>,
    /// What its arguments say of the feature gate for undefined variables.
    strict_gate: Option<bool>,
}

impl Controller {
    /// A file that mentions none of these says nothing of it.
    pub const WORDS: [&str; 3] = ["kustomize-controller:", "fluxcd.controlplane.io/", STRICT_GATE];

    /// The one that a Deployment or a FluxInstance installs.
    pub fn installed_by(object: &Node) -> Option<Self> {
        let version = if is_instance(object) {
            shipped_with(object.text_at(&["spec", "distribution", "version"]))
        } else {
            let containers = object.at(&["spec", "template", "spec", "containers"])?.items();
            let mut images = containers.iter().map(|container| split_image(container.text_at(&["image"])));
            parse(images.find(|(name, ..)| name.ends_with("kustomize-controller"))?.1)
        };
        Some(Self { version, strict_gate: None })
    }

    /// What a manifest or a patch, inline or not, sets the gate to.
    pub fn strict_gate_in(document: &Node) -> Option<bool> {
        let mut gate = None;
        document.walk(&mut |node| {
            for line in node.text().lines().filter(|line| !line.trim_start().starts_with('#')) {
                if let Some(value) = line.split_once(STRICT_GATE).and_then(|(_, rest)| rest.strip_prefix('=')) {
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

    pub fn with_strict_gate(self, strict_gate: Option<bool>) -> Self {
        Self { strict_gate, ..self }
    }

    /// `None` if the version is not known.
    pub fn is_at_least(self, version: [u32; 3]) -> Option<bool> {
        self.version.map(|own| own >= version)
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

/// Flux 2.N has kustomize-controller 1.N. Their patch numbers differ: 1.9.4 came with 2.9.3.
fn shipped_with(flux: &str) -> Option<[u32; 3]> {
    match parse(flux)? {
        [2, 9, patch] => Some([1, 9, patch.saturating_add(1)]),
        [2, minor, patch] => Some([1, minor, patch]),
        _ => None,
    }
}
