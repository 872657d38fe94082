//! The few fields of an object that the rules across objects read.
//!
//! They stay the trees that they were, so each value knows its line, and any edit to one shows as a changed inventory.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::references::ROUTES;
use crate::baseline::ObjectId;
use crate::text::is_among;
use crate::yaml::{self, Entry, Node, Origin};

/// By the end of the group and the kinds, the fields of `spec`.
const FIELDS: &[(&str, &str, &[&str])] = &[
    ("", "Service", &["selector", "ports", "clusterIP"]),
    ("", "PersistentVolumeClaim", &["accessModes", "storageClassName", "volumeName"]),
    ("", "LimitRange", &["limits"]),
    ("", "ResourceQuota", &["hard", "scopes", "scopeSelector"]),
    ("policy", "PodDisruptionBudget", &["selector", "minAvailable", "maxUnavailable"]),
    ("autoscaling", "HorizontalPodAutoscaler", &["scaleTargetRef", "metrics", "minReplicas", "maxReplicas"]),
    ("keda.sh", "ScaledObject", &["scaleTargetRef"]),
    ("networking.k8s.io", "NetworkPolicy", &["podSelector", "policyTypes", "ingress", "egress"]),
    ("networking.k8s.io", "Ingress", &["ingressClassName", "rules"]),
    ("gateway.networking.k8s.io", "Gateway", &["listeners"]),
    ("gateway.networking.k8s.io", "ReferenceGrant", &["from", "to"]),
    ("gateway.networking.k8s.io", ROUTES, &["parentRefs"]),
    ("monitoring.coreos.com", "ServiceMonitor", &["selector", "namespaceSelector", "endpoints"]),
    ("bitnami.com", "SealedSecret", &["encryptedData", "template"]),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &["group", "names"]),
    ("argoproj.io", "Application", &["project", "destination"]),
    (
        "argoproj.io",
        "AppProject",
        &[
            "destinations",
            "sourceRepos",
            "clusterResourceWhitelist",
            "clusterResourceBlacklist",
            "namespaceResourceWhitelist",
            "namespaceResourceBlacklist",
        ],
    ),
    (
        "admissionregistration.k8s.io",
        "ValidatingAdmissionPolicy",
        &["matchConstraints", "matchConditions", "paramKind", "variables", "validations"],
    ),
    (
        "admissionregistration.k8s.io",
        "ValidatingAdmissionPolicyBinding",
        &["policyName", "matchResources", "validationActions"],
    ),
];

const ANNOTATIONS: [&str; 5] = [
    "kubernetes.io/ingress.class",
    "nginx.ingress.kubernetes.io/canary",
    "nginx.org/mergeable-ingress-type",
    "sealedsecrets.bitnami.com/cluster-wide",
    "sealedsecrets.bitnami.com/namespace-wide",
];

const OF_POD: [&str; 11] = [
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "hostUsers",
    "os",
    "securityContext",
    "volumes",
    "resources",
    "nodeName",
    "nodeSelector",
    "affinity",
];
const OF_CONTAINER: [&str; 6] = ["name", "ports", "resources", "securityContext", "volumeMounts", "restartPolicy"];

/// A map, or null for an object that has none or is not known in full.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts(Node);

fn pick(node: Option<&Node>, keys: &[&str]) -> Vec<Entry> {
    let entries = node.map_or(&[][..], Node::entries).iter();
    entries.filter(|entry| keys.contains(&&*entry.key) && !entry.value.is_null()).cloned().collect()
}

fn picks<'a>(key: &str, nodes: impl IntoIterator<Item = &'a Node>, keys: &[&str]) -> Entry {
    let items = nodes.into_iter().map(|node| Node::map(pick(Some(node), keys), node.origin));
    Entry::new(key, Node::list(items.collect(), Origin::NONE))
}

impl Facts {
    pub(super) fn of(id: &ObjectId, object: &Node) -> Self {
        let is_it = |(group, kinds, _): &&(&str, &str, _)| {
            id.group.is_empty() == group.is_empty() && id.group.ends_with(group) && is_among(&id.kind, kinds)
        };
        let Some((.., keys)) = FIELDS.iter().find(is_it) else { return Self::default() };
        let mut entries = pick(object.get("spec"), keys);
        entries.extend(pick(object.at(&["metadata", "annotations"]), &ANNOTATIONS));
        if id.kind == "Application" {
            let several = object.items_at(&["spec", "sources"]);
            entries.push(picks("sources", several.iter().chain(object.at(&["spec", "source"])), &["repoURL"]));
        } else if is_among(&id.kind, ROUTES) {
            let backends = super::references::nodes_at(object, "spec.rules[].backendRefs[]");
            entries.push(picks("backendRefs", backends, &["kind", "name", "namespace"]));
        }
        Self(Node::map(entries, object.origin))
    }

    /// Those of the pods that `workload` makes from `spec`, with its own `kind`, `replicas` and `strategy`.
    pub(super) fn of_pods(workload: &Node, spec: &Node) -> Self {
        let mut entries = pick(Some(spec), &OF_POD);
        entries.extend(pick(Some(workload), &["kind"]));
        entries.extend(pick(workload.get("spec"), &["replicas", "strategy"]));
        for key in ["containers", "initContainers"] {
            entries.extend(spec.get(key).map(|list| picks(key, list.items(), &OF_CONTAINER)));
        }
        Self(Node::map(entries, spec.origin))
    }

    pub fn are_known(&self) -> bool {
        !self.0.is_null()
    }

    pub fn list(&self, key: &str) -> &[Node] {
        self.0.items_at(&[key])
    }

    /// Of pods, with those that run first.
    pub fn containers(&self) -> impl Iterator<Item = &Node> + Clone {
        self.list("containers").iter().chain(self.list("initContainers"))
    }

    pub fn attribute_to(&mut self, origin: Origin) {
        self.0 = self.0.attributed_to(origin);
    }
}

impl Default for Facts {
    fn default() -> Self {
        Self(Node::null(Origin::NONE))
    }
}

impl Deref for Facts {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Serialize for Facts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.are_known().then(|| yaml::emit(&self.0)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(Self::default()) };
        let documents = yaml::parse(&text, Origin::NONE.file).map_err(serde::de::Error::custom)?;
        Ok(documents.into_iter().next().map_or_else(Self::default, |document| Self(document.root)))
    }
}
