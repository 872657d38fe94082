//! Tells a whole manifest from a part of one, such as a loose patch or a test's assertion.

use crate::patch::DIRECTIVE;
use crate::render::{is_manifest, is_near_manifest};
use crate::schema::group_of;
use crate::yaml::Node;

/// One missing field is a mistake in a manifest. It is a fragment if it lacks its identity or the core of its kind.
pub fn is_fragment(document: &Node) -> bool {
    if !is_manifest(document) {
        return is_near_manifest(document);
    }
    let has = |keys: &[&str]| document.at(keys).is_some_and(|value| !value.is_null());
    let kind = document.text_at(&["kind"]);
    if kind.ends_with("List") && has(&["items"]) {
        return document.get("items").is_some_and(|items| items.items().iter().any(is_fragment));
    }
    let is_nameless = ["name", "generateName"].iter().all(|key| document.text_at(&["metadata", key]).is_empty());
    let is_known = |key: &str| matches!(key, "apiVersion" | "kind" | "metadata" | "status");
    let only_asserts = document.get("status").is_some_and(|status| !status.is_blank())
        && kind != "Namespace"
        && document.entries().iter().all(|entry| is_known(&entry.key));
    is_nameless || has(&[DIRECTIVE]) || only_asserts || lacks_core(document, kind)
}

/// A misspelt `spec` is no evidence, so the fields are looked for only where that is there or nothing else is.
fn lacks_core(document: &Node, kind: &str) -> bool {
    let is_usual = |key: &str| matches!(key, "apiVersion" | "kind" | "metadata" | "spec" | "status" | "subjects");
    if !document.entries().iter().all(|entry| is_usual(&entry.key)) {
        return false;
    }
    let spec = |keys: &[&str]| document.get("spec").and_then(|spec| spec.at(keys));
    let lacks = |all: &[&[&str]]| all.iter().all(|keys| spec(keys).is_none());
    let has_no_image = |keys: &[&str]| {
        let containers = spec(keys).map_or(&[][..], Node::items);
        containers.iter().all(|container| container.get("image").is_none())
    };
    match (group_of(document.text_at(&["apiVersion"])), kind) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => {
            lacks(&[&["selector"], &["template", "metadata", "labels"]])
        }
        ("batch", "Job") => {
            lacks(&[&["template", "spec", "restartPolicy"]]) && has_no_image(&["template", "spec", "containers"])
        }
        ("batch", "CronJob") => {
            lacks(&[&["jobTemplate"]])
                || lacks(&[&["schedule"], &["jobTemplate", "spec", "template", "spec", "restartPolicy"]])
        }
        ("", "Pod") => document.get("status").is_some() && has_no_image(&["containers"]),
        ("", "Service") => lacks(&[&["ports"], &["selector"], &["externalName"], &["clusterIP"]]),
        ("", "PersistentVolumeClaim") => {
            lacks(&[&["accessModes"]]) && spec(&[]).is_none_or(|it| it.entries().len() < 2)
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => lacks(&[&["group"], &["names"]]),
        ("argoproj.io", "ApplicationSet") => lacks(&[&["generators"]]) || lacks(&[&["template"]]),
        _ => false,
    }
}
