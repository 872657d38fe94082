//! Configuration, namespaces, devices and API extensions.

use super::field::{Field, Problems};
use super::metadata::finalizer;
use super::names::Format;
use super::tree::is_templated;
use crate::gitops::is_filled_by_operator;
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
        "Secret" => secret(place, problems),
        "Namespace" => namespace(place, problems),
        "APIService" if place.has("spec") => api_service(place, problems),
        "DeviceRequest" => problems.exactly_one(place, &["exactly", "firstAvailable"]),
        "ExactDeviceRequest" | "DeviceSubRequest" if place.is("allocationMode", "All") => {
            problems.forbid(place, &["count"], "when the allocationMode is All");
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

fn secret(secret: &Field, problems: &mut Problems) {
    data(secret, &["data"], problems);
    let (kind, data) = (secret.get("type").text(), secret.key("data"));
    if data.node.entries().iter().any(|entry| is_templated(&entry.key)) || is_filled_by_operator(secret.node) {
        return;
    }
    let needed: &[&str] = match kind {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    };
    for value in needed.iter().map(|key| data.key(key)) {
        let is_absent = value.node.is_null() || (kind == "kubernetes.io/ssh-auth" && !value.is_set());
        problems.refuse_if(is_absent, &value, "is required in a Secret of this type");
        if kind.starts_with("kubernetes.io/docker") {
            problems.refuse_if(is_no_json_object(value.text()), &value, "must be a JSON object");
        }
    }
    if kind == "kubernetes.io/basic-auth" {
        let is_empty = data.node.get("username").is_none() && data.node.get("password").is_none();
        problems.refuse_if(is_empty, &data, "needs username or password in a Secret of this type");
    }
    if kind == "kubernetes.io/service-account-token" {
        let account = secret.at("metadata.annotations").key("kubernetes.io/service-account.name");
        problems.refuse_if(!account.is_set(), &account, "is required in a Secret of this type");
    }
}

fn is_no_json_object(encoded: &str) -> bool {
    let Some(bytes) = decode_base64(encoded) else { return false };
    let text = String::from_utf8_lossy(&bytes);
    let object = serde_json::from_str::<Option<serde_json::Map<_, _>>>(&text);
    object.is_err() && !is_templated(&text)
}

/// Pod Security admission reads these labels, and is on in every cluster unless it was turned off.
fn namespace(namespace: &Field, problems: &mut Problems) {
    namespace.each("spec.finalizers").for_each(|name| finalizer(&name, problems));
    for label in namespace.each("metadata.labels").filter(|label| !is_templated(label.name())) {
        match label.name().strip_prefix("pod-security.kubernetes.io/") {
            Some("enforce" | "audit" | "warn") => {
                problems.refuse_if(!label.is_set(), &label, "may not be empty");
                problems.one_of(&label, &["privileged", "baseline", "restricted"]);
            }
            Some("enforce-version" | "audit-version" | "warn-version") => {
                let is_release = label.text().strip_prefix("v1.").is_some_and(|minor| minor.parse::<u32>().is_ok());
                let is_version = is_release || label.text() == "latest";
                problems.refuse_if(!is_version, &label, "must be latest, or a release such as v1.34");
            }
            _ => {}
        }
    }
}

fn api_service(service: &Field, problems: &mut Problems) {
    let spec = service.key("spec");
    let expected = format!("{}.{}", spec.get("version").text(), spec.get("group").text());
    let is_misnamed = !is_templated(&expected) && service.is_not("metadata.name", &expected);
    problems.refuse_at(is_misnamed, service, "metadata.name", "must be spec.version, a dot and spec.group");
    if spec.is_not("version", "v1") {
        problems.require(&spec, &["group"]);
    }
    if !spec.has("service") {
        problems.forbid(&spec, &["caBundle", "insecureSkipTLSVerify"], "without a service");
    } else if spec.is_on("insecureSkipTLSVerify") {
        problems.at_most_one(&spec, &["caBundle", "insecureSkipTLSVerify"]);
    }
}
