//! Pods and pod templates.

use super::field::{Field, Problems};
use super::metadata::labels;
use super::names::Format;
use crate::plan::quantity::Quantity;
use crate::plan::tree::is_templated;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Pod" => mounts(&place.key("spec"), &[], problems),
        "PodSpec" => spec(place, problems),
        "Container" => container(place, problems),
        "ContainerPort" => {
            problems.require(place, &["containerPort"]);
            ["containerPort", "hostPort", "name"].iter().for_each(|field| problems.port(&place.key(field)));
        }
        "EnvVar" => {
            let name = place.key("name");
            problems.require(place, &["name"]);
            problems.refuse_if(name.text().contains('='), &name, "may not contain `=`");
            problems.at_most_one(place, &["value", "valueFrom"]);
        }
        "EnvVarSource" => {
            problems
                .exactly_one(place, &["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"]);
        }
        "ObjectFieldSelector" => {
            let field = place.key("fieldPath");
            let is_known = ["metadata.", "spec.", "status."].iter().any(|start| field.text().starts_with(start));
            problems.refuse_if(!is_known, &field, "must name a field of the pod, such as metadata.name");
        }
        "EnvFromSource" => problems.exactly_one(place, &["configMapRef", "secretRef"]),
        "ConfigMapKeySelector" | "SecretKeySelector" => {
            problems.require(place, &["name", "key"]);
            problems.format(&place.key("name"), Format::DnsSubdomain);
            problems.format(&place.key("key"), Format::DataKey);
        }
        "ConfigMapEnvSource" | "SecretEnvSource" | "ConfigMapVolumeSource" => problems.require(place, &["name"]),
        "SecretVolumeSource" => problems.require(place, &["secretName"]),
        "PersistentVolumeClaimVolumeSource" => problems.require(place, &["claimName"]),
        "HostPathVolumeSource" => problems.require(place, &["path"]),
        "KeyToPath" => {
            problems.require(place, &["key", "path"]);
            problems.range(&place.key("mode"), 0..=0o777);
        }
        "Volume" => volume(place, problems),
        "VolumeMount" => {
            let sub_path = place.key("subPath");
            problems.require(place, &["name", "mountPath"]);
            problems.at_most_one(place, &["subPath", "subPathExpr"]);
            problems.refuse_if(sub_path.text().starts_with('/'), &sub_path, "must be a relative path");
        }
        "Probe" => {
            problems.exactly_one(place, &["exec", "httpGet", "tcpSocket", "grpc"]);
            problems
                .not_negative(place, &["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"]);
            let threshold = place.key("successThreshold");
            problems.refuse_if(place.name() != "readinessProbe" && threshold.text() != "1", &threshold, "must be 1");
        }
        "LifecycleHandler" => problems.exactly_one(place, &["exec", "httpGet", "tcpSocket", "sleep"]),
        "HTTPGetAction" | "TCPSocketAction" | "GRPCAction" => {
            problems.require(place, &["port"]);
            problems.port(&place.key("port"));
        }
        "ResourceRequirements" => resources(place, problems),
        "SecurityContext" => {
            let escalation = place.key("allowPrivilegeEscalation");
            let is_contradiction =
                escalation.node.as_bool() == Some(false) && place.key("privileged").node.as_bool() == Some(true);
            problems.refuse_if(is_contradiction, &escalation, "cannot be false in a privileged container");
            problems.not_negative(place, &["runAsUser", "runAsGroup"]);
        }
        "Toleration" => {
            let (exists, effect) = (place.key("operator").text() == "Exists", place.key("effect"));
            problems.format(&place.key("key"), Format::QualifiedName);
            problems.format(&place.key("value"), Format::LabelValue);
            problems.forbid_if(exists, &place.key("value"), "when the operator is Exists");
            problems.refuse_if(
                !exists && !place.key("key").is_set(),
                &place.key("operator"),
                "must be Exists when there is no key",
            );
            problems.refuse_if(
                place.key("tolerationSeconds").is_set() && effect.text() != "NoExecute",
                &effect,
                "must be NoExecute when tolerationSeconds is set",
            );
        }
        "TopologySpreadConstraint" => {
            problems.require(place, &["maxSkew", "topologyKey", "whenUnsatisfiable"]);
            problems.range(&place.key("maxSkew"), 1..=i64::MAX);
        }
        "PodAffinityTerm" => problems.require(place, &["topologyKey"]),
        "WeightedPodAffinityTerm" | "PreferredSchedulingTerm" => problems.range(&place.key("weight"), 1..=100),
        _ => {}
    }
}

fn containers<'a>(spec: &Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    spec.key("containers").children().chain(spec.key("initContainers").children())
}

fn spec(spec: &Field, problems: &mut Problems) {
    problems.require(spec, &["containers"]);
    problems.unique(containers(spec).map(|container| container.key("name")));
    problems.unique(spec.key("volumes").children().map(|volume| volume.key("name")));
    problems.format(&spec.key("serviceAccountName"), Format::DnsSubdomain);
    labels(&spec.key("nodeSelector"), problems);
    if spec.key("dnsPolicy").text() == "None" {
        problems.require(spec, &["dnsConfig.nameservers"]);
    }
    for container in spec.key("initContainers").children().filter(|init| !init.key("restartPolicy").is_set()) {
        for field in ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"] {
            problems.forbid_if(true, &container.key(field), "in an init container without `restartPolicy: Always`");
        }
    }
}

/// `claims` are the volumes that a StatefulSet adds.
pub(super) fn mounts(spec: &Field, claims: &[&str], problems: &mut Problems) {
    let volumes: Vec<&str> =
        spec.key("volumes").children().map(|volume| volume.key("name").text()).chain(claims.iter().copied()).collect();
    if volumes.iter().any(|name| is_templated(name)) {
        return;
    }
    for name in
        containers(spec).flat_map(|container| container.key("volumeMounts").children()).map(|mount| mount.key("name"))
    {
        problems.refuse_if(name.is_set() && !volumes.contains(&name.text()), &name, "names no volume of the pod");
    }
}

fn container(container: &Field, problems: &mut Problems) {
    problems.require(container, &["name", "image"]);
    problems.format(&container.key("name"), Format::DnsLabel);
    problems.unique(container.key("ports").children().map(|port| port.key("name")));
    problems.unique(container.key("volumeMounts").children().map(|mount| mount.key("mountPath")));
}

fn volume(volume: &Field, problems: &mut Problems) {
    problems.require(volume, &["name"]);
    problems.format(&volume.key("name"), Format::DnsLabel);
    let keys = volume.node.entries().iter().map(|entry| entry.key.as_str());
    let sources: Vec<&str> = keys.filter(|key| *key != "name" && volume.schema.field(key).is_some()).collect();
    problems.at_most_one(volume, &sources);
    sources.iter().for_each(|source| problems.range(&volume.key(source).key("defaultMode"), 0..=0o777));
}

fn resources(resources: &Field, problems: &mut Problems) {
    for amount in resources.key("limits").children().chain(resources.key("requests").children()) {
        let name = amount.name();
        let is_known = matches!(name, "cpu" | "memory" | "ephemeral-storage")
            || name.starts_with("hugepages-")
            || name.contains('/');
        problems.refuse_if(!is_known && !is_templated(name), &amount, "is no resource that a container can ask for");
        problems.refuse_if(
            Quantity::of(amount.node).is_some_and(|amount| amount.sign().is_lt()),
            &amount,
            "must be 0 or more",
        );
    }
    for request in resources.key("requests").children() {
        let amounts = Quantity::of(request.node).zip(Quantity::of(resources.key("limits").key(request.name()).node));
        problems.refuse_if(
            amounts.is_some_and(|(request, limit)| request > limit),
            &request,
            "must not be above its limit",
        );
    }
}
