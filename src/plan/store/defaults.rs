//! The values that the server fills in. Each has `Origin::SERVER_DEFAULT`, which tells it from a written one.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::schema::Schema;
use crate::validate::tree::{edit_structs, is_true, items_mut, put};
use crate::yaml::{self, Entry, Node, Origin, Text};

const RBAC: &str = "rbac.authorization.k8s.io";

static FIXED: LazyLock<FxHashMap<Text, Node>> = LazyLock::new(|| {
    let documents = yaml::parse(include_str!("defaults.yaml"), Origin::NONE.file).unwrap_or_default();
    let entries = documents.iter().flat_map(|document| document.root.entries());
    entries.map(|entry| (entry.key.clone(), entry.value.attributed_to(Origin::SERVER_DEFAULT))).collect()
});

pub(super) fn fill(resource: &mut Node, schema: &Schema) {
    edit_structs(resource, schema, &mut |schema, node| {
        dependent(schema.name(), node);
        if let Some(fixed) = FIXED.get(schema.name()) {
            underlay(node, fixed);
        }
        let declared =
            schema.fields().into_iter().flatten().filter_map(|(key, field)| Some((key, field.default.as_ref()?)));
        declared.for_each(|(key, value)| default(node, &[key], value));
    });
}

fn underlay(node: &mut Node, defaults: &Node) {
    for Entry { key, value, .. } in defaults.entries() {
        match node.get_mut(key) {
            Some(own) => underlay(own, value),
            None => drop(node.set(key, value.clone())),
        }
    }
}

pub(super) fn default(node: &mut Node, keys: &[&str], value: &Node) {
    if node.at(keys).is_none() {
        put(node, keys, value.attributed_to(Origin::SERVER_DEFAULT));
    }
}

/// `value` is typed as if it stood in YAML without quotes.
pub(super) fn default_to(node: &mut Node, keys: &[&str], value: &str) {
    default(node, keys, &Node::plain(value, Origin::SERVER_DEFAULT));
}

pub(super) fn default_from(node: &mut Node, keys: &[&str], source: &[&str]) {
    if let Some(value) = node.at(source).cloned() {
        default(node, keys, &value);
    }
}

fn default_each_from(node: &mut Node, keys: &[&str], source: &[&str]) {
    for Entry { key, value, .. } in node.at(source).cloned().iter().flat_map(Node::entries) {
        default(node, &[keys, &[key]].concat(), value);
    }
}

fn dependent(name: &str, node: &mut Node) {
    let empty = || Node::map(Vec::new(), Origin::SERVER_DEFAULT);
    match name {
        "Container" => default_to(node, &["imagePullPolicy"], pull_policy(node.text_at(&["image"]))),
        "ImageVolumeSource" => default_to(node, &["pullPolicy"], pull_policy(node.text_at(&["reference"]))),
        "Volume" if node.entries().iter().all(|entry| entry.key == "name") => default(node, &["emptyDir"], &empty()),
        // The deprecated spelling mirrors the current one, and stands in for it where that is missing.
        "PodSpec" => {
            default_from(node, &["serviceAccountName"], &["serviceAccount"]);
            node.remove("serviceAccount");
            default_from(node, &["serviceAccount"], &["serviceAccountName"]);
        }
        "Pod" => node.get_mut("spec").into_iter().for_each(pod),
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" if matches!(node.text_at(&["type"]), "" | "RollingUpdate") => {
            default(node, &["rollingUpdate"], &empty());
        }
        "StatefulSetUpdateStrategy" if node.text_at(&["type"]).is_empty() => {
            default(node, &["rollingUpdate"], &empty())
        }
        "Job" => job(node),
        "ReplicationController" => {
            default_from(node, &["spec", "selector"], &["spec", "template", "metadata", "labels"]);
            default_from(node, &["metadata", "labels"], &["spec", "template", "metadata", "labels"]);
        }
        "ServicePort" => {
            if matches!(node.text_at(&["targetPort"]), "" | "0") {
                node.remove("targetPort");
            }
            default_from(node, &["targetPort"], &["port"]);
        }
        "NetworkPolicySpec" => {
            let types = &["Ingress", "Egress"][..if node.items_at(&["egress"]).is_empty() { 1 } else { 2 }];
            let types = types.iter().map(|name| Node::string(*name, Origin::SERVER_DEFAULT)).collect();
            default(node, &["policyTypes"], &Node::list(types, Origin::SERVER_DEFAULT));
        }
        "RoleRef" if node.text_at(&["apiGroup"]).is_empty() => {
            drop(node.set("apiGroup", Node::string(RBAC, Origin::SERVER_DEFAULT)))
        }
        "rbac.v1.Subject" if node.text_at(&["kind"]) != "ServiceAccount" => default_to(node, &["apiGroup"], RBAC),
        "Namespace" => {
            default_from(node, &["metadata", "labels", "kubernetes.io/metadata.name"], &["metadata", "name"])
        }
        "LimitRangeItem" if node.text_at(&["type"]) == "Container" => {
            for (field, source) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
                default_each_from(node, &[field], &[source]);
            }
        }
        "CustomResourceDefinitionNames" => {
            let kind = node.text_at(&["kind"]).to_owned();
            default(node, &["singular"], &Node::string(kind.to_lowercase(), Origin::SERVER_DEFAULT));
            default_to(node, &["listKind"], &format!("{kind}List"));
        }
        "PersistentVolumeClaimSpec" if node.at(&["dataSourceRef", "namespace"]).is_none() => {
            default_from(node, &["dataSourceRef"], &["dataSource"]);
            default_from(node, &["dataSource"], &["dataSourceRef"]);
        }
        _ => {}
    }
}

fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    if tag == Some("latest") || (tag.is_none() && digest.is_empty() && !image.is_empty()) {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// What a Pod gets and a pod template does not.
fn pod(spec: &mut Node) {
    default_to(spec, &["enableServiceLinks"], "true");
    let is_on_host = is_true(spec, &["hostNetwork"]);
    for list in ["containers", "initContainers"] {
        for container in items_mut(spec, &[list]) {
            default_each_from(container, &["resources", "requests"], &["resources", "limits"]);
            if is_on_host {
                items_mut(container, &["ports"]).for_each(|port| default_from(port, &["hostPort"], &["containerPort"]));
            }
        }
    }
}

/// What a Job gets and a CronJob's template does not.
fn job(job: &mut Node) {
    default_from(job, &["metadata", "labels"], &["spec", "template", "metadata", "labels"]);
    let Some(spec) = job.get_mut("spec") else { return };
    if spec.get("parallelism").is_none() {
        default_to(spec, &["completions"], "1");
    }
    let backoff_limit = if spec.get("backoffLimitPerIndex").is_some() { "2147483647" } else { "6" };
    let replacement = if spec.get("podFailurePolicy").is_some() { "Failed" } else { "TerminatingOrFailed" };
    for (key, value) in [
        ("parallelism", "1"),
        ("backoffLimit", backoff_limit),
        ("completionMode", "NonIndexed"),
        ("suspend", "false"),
        ("manualSelector", "false"),
        ("podReplacementPolicy", replacement),
    ] {
        default_to(spec, &[key], value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Shape;

    #[test]
    fn every_fixed_default_is_a_field_of_a_struct() {
        assert!(FIXED.len() > 40);
        for (name, defaults) in FIXED.iter() {
            let schema = Schema::of(Shape::builtin(name));
            assert!(defaults.entries().iter().all(|entry| schema.field(&entry.key).is_some()), "{name}");
        }
    }

    #[test]
    fn only_a_floating_image_is_always_pulled() {
        let always = ["a", "a:latest", "host:5000/a", "a:latest@sha256:0", "a:1", "a@sha256:0"]
            .map(|image| pull_policy(image) == "Always");
        assert_eq!(always, [true, true, true, true, false, false]);
    }
}
