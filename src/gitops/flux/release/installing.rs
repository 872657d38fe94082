//! How helm-controller upgrades and uninstalls a release.

use super::{namespace_of, release_name};
use crate::gitops::DeployerId;
use crate::gitops::controller::{Controller, Existing, Recreation, Removal};
use crate::gitops::{flux, place_of};
use crate::render::{CRD_MARK, Word};
use crate::yaml::{Node, Origin, Text};

#[derive(Clone, Debug)]
pub struct Installing {
    spec: Node,
    pub namespace: Option<Text>,
    flux: flux::Controller,
    operation: Operation,
    /// Its name and namespaces, where they are written.
    pub(super) identity: Vec<Word>,
}

/// What the controller does next with a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Nothing tells whether the cluster has it.
    Either,
    Install,
    Upgrade,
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
        let spec = release.get("spec").unwrap_or(release).clone();
        let place = |field| spec.get(field).map_or(place_of(release), |value| value.origin);
        let storage = spec.get("storageNamespace").or(release.at(&["metadata", "namespace"])).map_or("", Node::text);
        let identity = vec![
            Word::new(namespace_of(release), place("targetNamespace")),
            Word::new(release_name(release), place("releaseName")),
            Word::new(storage, place("storageNamespace")),
        ];
        Self { spec, namespace, flux: flux::Controller::default(), operation: Operation::Either, identity }
    }

    pub(super) fn installed_by(self, flux: flux::Controller) -> Self {
        Self { flux, ..self }
    }

    pub fn doing(&self, operation: Operation) -> Self {
        Self { operation, ..self.clone() }
    }

    /// The line that makes it another release than `before`.
    pub fn reinstalled_at(&self, before: &Self) -> Option<Origin> {
        let mut pairs = self.identity.iter().zip(&before.identity);
        pairs.find(|(now, old)| now.text != old.text).map(|(now, _)| now.origin)
    }

    /// Whether it is sure to be. By default an upgrade keeps the way of the last revision, which only the cluster knows.
    pub fn is_server_side(&self) -> bool {
        let [install, upgrade] = ["install", "upgrade"].map(|action| self.spec.text_at(&[action, "serverSideApply"]));
        match (self.operation == Operation::Install, install) {
            (false, _) => upgrade == "enabled",
            // One who writes the field has the Flux that brought it.
            (true, "") => self.flux.has_helm_4_defaults_of(8).unwrap_or(!upgrade.is_empty()),
            (true, _) => install == "true",
        }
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
}

impl Controller for Installing {
    fn skips(&self, object: &Node, existing: Existing<'_>) -> Option<&'static str> {
        let is_new = matches!(existing, Existing::Nothing);
        if is_from_crds(object) {
            let is_applied = match (self.operation, is_new) {
                (Operation::Upgrade, true) => self.upgrade_policy().starts_with("Create"),
                (_, true) => true,
                (Operation::Install, false) => self.spec.text_at(&["install", "crds"]) == "CreateReplace",
                (_, false) => self.upgrade_policy() == "CreateReplace",
            };
            if !is_applied {
                return Some("Helm leaves the chart's `crds/` as they are without `upgrade.crds: CreateReplace`");
            }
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
        self.is_suspended().then(|| "the HelmRelease to be resumed".to_owned())
    }

    fn restores_missing_objects(&self) -> bool {
        self.spec.text_at(&["driftDetection", "mode"]) == "enabled"
    }

    fn gives_up(&self, before: &Node, now: &Node) -> bool {
        self.spares(before, Removal::Pruning).is_none() && (is_hook(now) || is_from_crds(now))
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
