//! How helm-controller upgrades and uninstalls a release.

use super::namespace_of;
use crate::gitops::DeployerId;
use crate::gitops::controller::{Controller, Existing, Recreation, Removal};
use crate::render::CRD_MARK;
use crate::yaml::{Node, Text};

#[derive(Debug)]
pub struct Installing {
    spec: Node,
    pub namespace: Option<Text>,
}

fn annotation<'a>(object: &'a Node, key: &str) -> &'a str {
    object.text_at(&["metadata", "annotations", key])
}

fn is_hook(object: &Node) -> bool {
    !annotation(object, "helm.sh/hook").is_empty()
}

fn is_from_crds(object: &Node) -> bool {
    !annotation(object, CRD_MARK).is_empty()
}

impl Installing {
    pub fn read(release: &Node) -> Self {
        let namespace = Some(namespace_of(release)).filter(|namespace| !namespace.is_empty()).map(Into::into);
        Self { spec: release.get("spec").unwrap_or(release).clone(), namespace }
    }

    fn upgrade_policy(&self) -> &str {
        self.spec.text_at(&["upgrade", "crds"])
    }

    /// Whether it ever applies the chart's `crds/`.
    pub(super) fn applies_crds(&self) -> bool {
        let install = |field| self.spec.text_at(&["install", field]);
        install("crds") != "Skip" && install("skipCRDs") != "true" || self.upgrade_policy().starts_with("Create")
    }

    fn is_suspended(&self) -> bool {
        self.spec.text_at(&["suspend"]) == "true"
    }

    fn waits_for(&self) -> Option<String> {
        self.is_suspended().then(|| "the HelmRelease to be resumed".to_owned())
    }
}

impl Controller for Installing {
    fn skips(&self, object: &Node, existing: Existing<'_>) -> Option<&'static str> {
        let is_new = matches!(existing, Existing::Nothing);
        if is_from_crds(object) && !is_new && self.upgrade_policy() != "CreateReplace" {
            return Some("Helm leaves the chart's `crds/` as they are without `upgrade.crds: CreateReplace`");
        }
        let runs_on = |event: &str| annotation(object, "helm.sh/hook").contains(event);
        let is_run = runs_on("-upgrade") && self.spec.text_at(&["upgrade", "disableHooks"]) != "true"
            || runs_on("-install") && is_new;
        (is_hook(object) && !is_run).then_some("it is a hook that an upgrade does not run")
    }

    fn spares(&self, object: &Node, removal: Removal) -> Option<&'static str> {
        if removal == Removal::Finalizer && self.is_suspended() {
            Some("its HelmRelease is deleted while it is suspended")
        } else if annotation(object, "helm.sh/resource-policy").trim().eq_ignore_ascii_case("keep") {
            Some("it has `helm.sh/resource-policy: keep`")
        } else if is_from_crds(object) {
            Some("Helm deletes nothing from the chart's `crds/`")
        } else {
            is_hook(object).then_some("Helm deletes no hook with its release")
        }
    }

    fn apply_waits_for(&self, _: &Node) -> Option<String> {
        self.waits_for()
    }

    fn restores_missing_objects(&self) -> bool {
        self.spec.text_at(&["driftDetection", "mode"]) == "enabled"
    }

    fn removal_waits_for(&self, _: &Node, removal: Removal) -> Option<String> {
        self.waits_for().filter(|_| removal == Removal::Pruning)
    }

    /// Helm goes by what its last revision printed. Only another release marks an object in a way that Helm 4 heeds.
    fn deletes_from(&self, taker: &DeployerId) -> bool {
        taker.kind != "HelmRelease"
    }

    fn may_outrun(&self, _: &DeployerId) -> bool {
        true
    }

    /// `upgrade.force` replaces an object in place, which an immutable field still stops.
    fn recreation(&self, object: &Node) -> Recreation {
        if is_hook(object) { Recreation::WhenRefused } else { Recreation::Never }
    }
}
