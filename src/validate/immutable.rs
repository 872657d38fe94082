//! What an update may not change.

use super::difference::Difference;
use super::quantity::Quantity;
use super::releases::Condition;
use super::tree::{holds_template, is_true};
use super::{Action, ApplyProblem};
use crate::schema::{Schema, Shape, Version};
use crate::yaml::{Node, Path};

const CLAIM_SIZE: &str = "spec.resources.requests.storage";

/// A change to an object, with both sides in their stored form.
pub struct Update<'a> {
    pub old: &'a Node,
    pub new: &'a Node,
    pub schema: &'a Schema,
    pub differences: &'a [Difference],
    /// The cluster's, if it is stated.
    pub version: Option<Version>,
    /// The object as the cluster has it, status and all; `None` against a manifest.
    pub live: Option<&'a Node>,
    /// Whether the StorageClass of this name is known to forbid growing a volume.
    pub forbids_expansion: &'a dyn Fn(&str) -> bool,
}

/// `fields` are keys joined by dots, where `*` is any element of a list.
fn is_under(path: &Path, fields: &[&str]) -> bool {
    fields.iter().any(|field| {
        let mut steps = path.0.iter();
        field.split('.').all(|key| steps.next().is_some_and(|step| step.as_key().unwrap_or("*") == key))
    })
}

impl Update<'_> {
    pub fn refusals(&self) -> Vec<ApplyProblem> {
        let mut problems: Vec<ApplyProblem> = Vec::new();
        for difference in self.differences.iter().filter(|difference| !self.is_respelt_quantity(difference)) {
            if let Some(reason) = self.refusal(difference) {
                let is_templated = difference
                    .before
                    .iter()
                    .chain(&difference.after)
                    .any(|side| side.is_scalar() && holds_template(side));
                let problem = ApplyProblem::new(Action::Recreate, difference.path.clone(), reason);
                problems.push(
                    problem.doubted(self.doubt(difference)).doubted(is_templated.then_some("the value is templated")),
                );
            }
        }
        problems.extend(self.dropped_version());
        problems
    }

    fn is_respelt_quantity(&self, Difference { path, before, after }: &Difference) -> bool {
        let value = |side: &Option<Node>| side.as_ref().and_then(Quantity::of);
        matches!(self.schema.follow(&path.0).shape, Shape::Quantity) && value(before) == value(after)
    }

    fn refusal(&self, difference: &Difference) -> Option<&'static str> {
        let under = |fields: &[&str]| is_under(&difference.path, fields);
        let is_fixed = match self.schema.name() {
            "Deployment" | "DaemonSet" | "ReplicaSet" => under(&["spec.selector"]),
            "StatefulSet" => {
                under(&["spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"])
            }
            "Job" => self.is_fixed_in_job(difference),
            "Pod" => under(&["spec"]) && !is_pod_change_allowed(difference),
            "Service" => return self.service_refusal(difference),
            "PersistentVolumeClaim" if under(&[CLAIM_SIZE]) => return self.resize_refusal(difference),
            "PersistentVolumeClaim" => {
                let is_first_set = difference.before.is_none() && under(&["spec.storageClassName", "spec.volumeName"]);
                under(&["spec"]) && !is_first_set && !under(&["spec.volumeAttributesClassName"])
            }
            "PersistentVolume" => {
                let is_source = self.schema.follow(difference.path.0.get(..2)?).name().ends_with("Source");
                let had_affinity = self.old.at(&["spec", "nodeAffinity"]).is_some();
                (is_source && !under(&["spec.csi.controllerExpandSecretRef"]))
                    || under(&["spec.volumeMode"])
                    || (had_affinity && under(&["spec.nodeAffinity"]))
            }
            "ConfigMap" | "Secret"
                if is_true(self.old, &["immutable"]) && under(&["data", "binaryData", "immutable"]) =>
            {
                return Some("cannot change, since the object has `immutable: true`");
            }
            "Secret" => under(&["type"]),
            "RoleBinding" | "ClusterRoleBinding" => under(&["roleRef"]),
            "StorageClass" => under(&["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
            "VolumeAttributesClass" => under(&["driverName", "parameters"]),
            "CSIDriver" => under(&["spec.attachRequired", "spec.volumeLifecycleModes"]),
            "PriorityClass" => under(&["value", "preemptionPolicy"]),
            "IngressClass" => under(&["spec.controller"]),
            "RuntimeClass" => under(&["handler"]),
            "ResourceQuota" => under(&["spec.scopes"]),
            "EndpointSlice" => under(&["addressType"]),
            "ResourceClaimTemplate" | "resource.v1.ResourceClaim" => under(&["spec"]),
            "CustomResourceDefinition" => under(&["spec.scope", "spec.group", "spec.names.kind", "spec.names.plural"]),
            _ => false,
        };
        is_fixed.then_some("cannot change")
    }

    fn doubt(&self, difference: &Difference) -> Option<&'static str> {
        if self.version.is_none()
            && self.schema.name() == "Job"
            && self.may_change_while_suspended(difference, Version::NEWEST)
        {
            return Some("later releases of Kubernetes allow it, and no version is stated");
        }
        let pins_address =
            difference.before.is_none() && difference.after.as_ref().is_some_and(|after| after.text() != "None");
        (pins_address && is_under(&difference.path, &["spec.clusterIP"]))
            .then_some("the Service may have been given this very address")
    }

    fn may_change_while_suspended(&self, difference: &Difference, version: Version) -> bool {
        if !is_true(self.old, &["spec", "suspend"]) {
            return false;
        }
        let under = |fields: &[&str]| is_under(&difference.path, fields);
        let status = |field| self.live.and_then(|live| live.at(&["status", field]));
        let is_running = status("active").is_some_and(|pods| pods.as_i64() != Some(0));
        let scheduling = [
            "spec.template.metadata",
            "spec.template.spec.nodeSelector",
            "spec.template.spec.tolerations",
            "spec.template.spec.affinity",
            "spec.template.spec.schedulingGates",
        ];
        let resources = ["spec.template.spec.containers.*.resources", "spec.template.spec.initContainers.*.resources"];
        if under(&scheduling) {
            let may_have_run = Condition::On("MutableSchedulingDirectivesForSuspendedJobs").holds_in(version);
            return status("startTime").is_none() || may_have_run && !is_running;
        }
        under(&resources) && !is_running && Condition::On("MutablePodResourcesForSuspendedJobs").holds_in(version)
    }

    fn is_fixed_in_job(&self, difference: &Difference) -> bool {
        let under = |fields: &[&str]| is_under(&difference.path, fields);
        if self.may_change_while_suspended(difference, self.version.unwrap_or(Version::OLDEST)) {
            return false;
        }
        let is_elastic = self.new.text_at(&["spec", "completionMode"]) == "Indexed"
            && self.new.at(&["spec", "completions"]) == self.new.at(&["spec", "parallelism"]);
        (under(&["spec.completions"]) && !is_elastic)
            || under(&["spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy"])
            || under(&["spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy"])
    }

    fn service_refusal(&self, difference: &Difference) -> Option<&'static str> {
        let under = |field| is_under(&difference.path, &[field]);
        let types = [self.old, self.new].map(|service| service.text_at(&["spec", "type"]));
        let stays_headless =
            [self.old, self.new].iter().all(|service| service.text_at(&["spec", "clusterIP"]) == "None");
        match types {
            ["ExternalName", _] | [_, "ExternalName"] => None,
            _ if under("spec.clusterIP") => Some("cannot change"),
            [_, "NodePort" | "LoadBalancer"] if stays_headless && under("spec.type") => {
                Some("cannot change, since the Service is headless")
            }
            ["LoadBalancer", "LoadBalancer"] if under("spec.loadBalancerClass") => Some("cannot change"),
            _ => None,
        }
    }

    /// A claim in a manifest is taken to be bound, at the size that it asks for.
    fn resize_refusal(&self, Difference { before, after, .. }: &Difference) -> Option<&'static str> {
        let (old, new) = (Quantity::of(before.as_ref()?)?, Quantity::of(after.as_ref()?)?);
        let capacity = self.live.and_then(|live| live.at(&["status", "capacity", "storage"])).and_then(Quantity::of);
        if self.live.is_some_and(|live| !matches!(live.text_at(&["status", "phase"]), "Bound" | "")) {
            Some("cannot change while the claim is not bound")
        } else if new < old {
            (new <= capacity.unwrap_or(old)).then_some("cannot shrink")
        } else {
            let class = self.old.at(&["spec", "storageClassName"])?.text();
            (class.is_empty() || (self.forbids_expansion)(class))
                .then_some("cannot grow without a StorageClass that has `allowVolumeExpansion: true`")
        }
    }

    fn dropped_version(&self) -> Option<ApplyProblem> {
        let versions = |definition| Node::items_at(definition, &["spec", "versions"]).iter();
        let stored: Vec<&Node> = match self.live {
            _ if self.schema.name() != "CustomResourceDefinition" => return None,
            Some(live) => live.items_at(&["status", "storedVersions"]).iter().collect(),
            None => versions(self.old)
                .filter(|version| is_true(version, &["storage"]))
                .filter_map(|version| version.get("name"))
                .collect(),
        };
        let dropped =
            stored.into_iter().find(|name| versions(self.new).all(|version| version.get("name") != Some(name)))?;
        let message = format!("cannot drop {}, in which objects are stored", dropped.text());
        let help = "Keep the version with `served: false` until its objects are migrated and it has left status.storedVersions.";
        Some(ApplyProblem::new(Action::Recreate, Path::of_keys(&["spec", "versions"]), message).help(help))
    }
}

fn is_pod_change_allowed(Difference { path, before, after }: &Difference) -> bool {
    let includes = |all: &Option<Node>, some: &Option<Node>| {
        some.iter().flat_map(Node::items).all(|item| all.as_ref().is_some_and(|all| all.items().contains(item)))
    };
    let key = |node: &Option<Node>| node.as_ref().and_then(Node::as_i64).unwrap_or(i64::MAX);
    is_under(path, &["spec.containers.*.image", "spec.initContainers.*.image", "spec.tolerations.*.tolerationSeconds"])
        || (is_under(path, &["spec.activeDeadlineSeconds"]) && key(after) < key(before))
        || (is_under(path, &["spec.tolerations"]) && path.0.len() == 2 && includes(after, before))
        || (is_under(path, &["spec.schedulingGates"]) && after.is_none())
}
