//! One container: its environment, mounts, probes and hooks.

use rustc_hash::FxHashSet;

use super::ApplyProblem;
use super::field::{Field, Problems};
use super::names::Format;
use super::quantity::Quantity;
use super::releases::Condition;
use super::tree::is_templated;

const FIELDS_FOR_VARIABLES: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
const FIELDS_FOR_FILES: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];
const DIVISORS_OF_BYTES: [&str; 13] =
    ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Container" => {
            repeated_variables(place, problems);
            mounts(place, problems);
        }
        "EnvVar" => {
            problems.refuse_at(place.get("name").text().contains('='), place, "name", "may not contain `=`");
            problems.at_most_one(place, &["value", "valueFrom"]);
        }
        "EnvVarSource" => {
            problems
                .exactly_one(place, &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]);
            // `spec.host` is the node's name under its first spelling.
            if place.has("fieldRef") && !place.is("fieldRef.fieldPath", "spec.host") {
                pod_field(&place.at("fieldRef.fieldPath"), &FIELDS_FOR_VARIABLES, problems);
            }
        }
        "DownwardAPIVolumeFile" => {
            problems.exactly_one(place, &["fieldRef", "resourceFieldRef"]);
            if place.has("fieldRef") {
                pod_field(&place.at("fieldRef.fieldPath"), &FIELDS_FOR_FILES, problems);
            } else if place.has("resourceFieldRef") {
                problems.require(place, &["resourceFieldRef.containerName"]);
            }
        }
        "ResourceFieldSelector" => resource_field(place, problems),
        "EnvFromSource" => problems.exactly_one(place, &["configMapRef", "secretRef"]),
        "VolumeMount" => {
            problems.at_most_one(place, &["subPath", "subPathExpr"]);
            if matches!(place.get("recursiveReadOnly").text(), "Enabled" | "IfPossible") {
                let propagates = place.has("mountPropagation") && place.is_not("mountPropagation", "None");
                let message = "needs `readOnly: true` and no mountPropagation";
                problems.refuse_at(place.is_off("readOnly") || propagates, place, "recursiveReadOnly", message);
            }
        }
        "Probe" => {
            problems.exactly_one(place, &["exec", "httpGet", "tcpSocket", "grpc"]);
            if place.name() == "readinessProbe" {
                problems.range(&place.key("successThreshold"), 0..=i64::MAX);
                problems.forbid(place, &["terminationGracePeriodSeconds"], "in a readinessProbe");
            } else {
                problems.refuse_at(place.is_not("successThreshold", "1"), place, "successThreshold", "must be 1");
            }
        }
        "SleepAction" if !place.has("seconds") || place.is("seconds", "0") => {
            let condition = Condition::Off("PodLifecycleSleepActionAllowZero");
            problems.when(condition, |problems| problems.refuse_at(true, place, "seconds", "must be 1 or more"));
        }
        "LifecycleHandler" => problems.exactly_one(place, &["exec", "httpGet", "tcpSocket", "sleep"]),
        _ => {}
    }
}

/// A later value that builds on the earlier one, as `$(PATH):/opt/bin` does, is meant.
fn repeated_variables(container: &Field, problems: &mut Problems) {
    let mut seen = FxHashSet::default();
    for (index, variable) in container.get("env").items().iter().enumerate() {
        let name = variable.text_at(&["name"]);
        if seen.insert(name) || name.is_empty() || is_templated(name) {
            continue;
        }
        let builds_on_it = variable.text_at(&["value"]).contains(&format!("$({name})"));
        if let Some(later) = container.each("env").nth(index).filter(|_| !builds_on_it) {
            let advice = ApplyProblem::advice(later.path(), "is listed twice, and hides the earlier one");
            problems.0.push(advice.help("Keep one of them. Server-side apply refuses the pair."));
        }
    }
}

fn mounts(container: &Field, problems: &mut Problems) {
    for mount in container.each("volumeMounts") {
        let needs_privilege =
            mount.is("mountPropagation", "Bidirectional") && container.is_off("securityContext.privileged");
        let message = "may be Bidirectional only in a privileged container";
        problems.refuse_at(needs_privilege, &mount, "mountPropagation", message);
        for device in container.each("volumeDevices") {
            problems.refuse_at(device.get("name") == mount.get("name"), &device, "name", "is also in volumeMounts");
            let is_taken = device.get("devicePath") == mount.get("mountPath");
            problems.refuse_at(is_taken, &device, "devicePath", "is also in volumeMounts");
        }
    }
}

fn pod_field(path: &Field, known: &[&str], problems: &mut Problems) {
    let text = path.text();
    let key_of = |map: &str| text.strip_prefix(map)?.strip_prefix("['")?.strip_suffix("']");
    if let Some(key) = key_of("metadata.labels") {
        problems.refuse_if(!Format::QualifiedName.accepts(key), path, "names no valid label");
    } else if let Some(key) = key_of("metadata.annotations") {
        problems.refuse_if(!Format::AnyCaseName.accepts(key), path, "names no valid annotation");
    } else if !["metadata.", "spec.", "status."].iter().any(|start| text.starts_with(start)) {
        problems.refuse_if(true, path, "must name a field of the pod, such as metadata.name");
    } else if !known.contains(&text) {
        problems.one_of(path, &[known, &["metadata.labels['KEY']", "metadata.annotations['KEY']"]].concat());
    }
}

fn resource_field(selector: &Field, problems: &mut Problems) {
    let resource = selector.get("resource").text();
    let name = resource.strip_prefix("limits.").or(resource.strip_prefix("requests.")).unwrap_or_default();
    let divisors: &[&str] = match name {
        "cpu" => &["1m", "1"],
        "memory" | "ephemeral-storage" => &DIVISORS_OF_BYTES,
        _ if name.starts_with("hugepages-") => &DIVISORS_OF_BYTES,
        _ => {
            let message = "must be `limits.` or `requests.`, then cpu, memory, ephemeral-storage or hugepages-SIZE";
            return problems.refuse_at(selector.has("resource"), selector, "resource", message);
        }
    };
    if Quantity::of(selector.get("divisor")).is_some_and(|divisor| divisor.sign().is_ne()) {
        problems.one_of(&selector.key("divisor"), divisors);
    }
}
