//! Configuration, storage, access control and API extensions.

use super::field::{Field, Problems};
use super::names::Format;
use crate::plan::quantity::Quantity;
use crate::text::decode_base64;

const MAX_DATA_BYTES: usize = 1 << 20;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "ConfigMap" => {
            data(place, &["data", "binaryData"], problems);
            for value in place.key("binaryData").children() {
                problems.forbid_if(
                    place.node.at(&["data", value.name()]).is_some(),
                    &value,
                    "when data has the same key",
                );
            }
        }
        "Secret" => {
            data(place, &["data"], problems);
            let needed: &[&str] = match place.key("type").text() {
                "kubernetes.io/tls" => &["tls.crt", "tls.key"],
                "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
                "kubernetes.io/dockercfg" => &[".dockercfg"],
                "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
                _ => &[],
            };
            for value in needed.iter().map(|key| place.key("data").key(key)) {
                problems.refuse_if(value.node.is_null(), &value, "is required in a Secret of this type");
            }
        }
        "PersistentVolumeClaim" => {
            let size = place.at("spec.resources.requests.storage");
            problems.format(&place.at("spec.storageClassName"), Format::DnsSubdomain);
            problems.require(place, &["spec.accessModes", "spec.resources.requests.storage"]);
            problems.refuse_if(
                Quantity::of(size.node).is_some_and(|size| size.sign().is_le()),
                &size,
                "must be above 0",
            );
        }
        "PersistentVolume" => {
            problems.require(place, &["spec.accessModes", "spec.capacity.storage"]);
            if place.at("spec.local").is_set() {
                problems.require(place, &["spec.nodeAffinity"]);
            }
        }
        "StorageClass" => problems.require(place, &["provisioner"]),
        "PolicyRule" if place.key("nonResourceURLs").is_set() => problems.require(place, &["verbs"]),
        "PolicyRule" => problems.require(place, &["verbs", "apiGroups", "resources"]),
        "RoleBinding" | "ClusterRoleBinding" => binding(place, problems),
        "ValidatingWebhook" | "MutatingWebhook" => {
            problems.require(place, &["name", "sideEffects", "admissionReviewVersions"]);
            problems.exactly_one(&place.key("clientConfig"), &["url", "service"]);
            problems.range(&place.key("timeoutSeconds"), 1..=30);
        }
        _ => {}
    }
}

fn data(resource: &Field, sections: &[&str], problems: &mut Problems) {
    let mut bytes = 0;
    for section in sections.iter().map(|section| resource.key(section)) {
        let is_encoded = resource.schema.name() == "Secret" || section.name() == "binaryData";
        for value in section.children() {
            problems.key_format(&value, Format::DataKey);
            bytes += if is_encoded {
                decode_base64(value.text()).map_or(0, |bytes| bytes.len())
            } else {
                value.text().len()
            };
        }
    }
    problems.refuse_if(bytes > MAX_DATA_BYTES, &resource.key("data"), "holds more than 1 MiB");
}

fn binding(binding: &Field, problems: &mut Problems) {
    let is_cluster_wide = binding.schema.name() == "ClusterRoleBinding";
    problems.require(binding, &["roleRef.kind", "roleRef.name"]);
    problems
        .one_of(&binding.at("roleRef.kind"), if is_cluster_wide { &["ClusterRole"] } else { &["Role", "ClusterRole"] });
    problems.one_of(&binding.at("roleRef.apiGroup"), &["rbac.authorization.k8s.io"]);
    for subject in binding.key("subjects").children() {
        let is_account = subject.key("kind").text() == "ServiceAccount";
        problems
            .require(&subject, if is_account && is_cluster_wide { &["name", "namespace"] } else { &["kind", "name"] });
        problems.one_of(&subject.key("kind"), &["ServiceAccount", "User", "Group"]);
        if is_account {
            problems.format(&subject.key("name"), Format::DnsSubdomain);
        }
        problems.forbid_if(is_account, &subject.key("apiGroup"), "for a ServiceAccount");
    }
}
