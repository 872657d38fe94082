//! Pods and pod templates: what concerns several containers, or a container and its pod.

use rustc_hash::FxHashSet;

use super::field::{Field, Problems, is_missing, names};
use super::names::Format;
use super::security;

const NO_SIDECAR: &str = "in an init container without `restartPolicy: Always`";

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Pod" => {
            let spec = place.key("spec");
            problems.require(place, &["spec"]);
            annotations(place, problems);
            mounts(&spec, &[], problems);
            containers(&spec).for_each(|container| problems.format(&container.key("image"), Format::Trimmed));
            if spec.has("schedulingGates") {
                problems.forbid(&spec, &["nodeName"], "while there are schedulingGates");
            }
        }
        "PodTemplate" => {
            problems.require(place, &["template.spec"]);
            mounts(&place.at("template.spec"), &[], problems);
        }
        "PodTemplateSpec" => annotations(place, problems),
        "PodSpec" => spec(place, problems),
        "PodResourceClaim" => problems.exactly_one(place, &["resourceClaimName", "resourceClaimTemplateName"]),
        "PodDNSConfig" => {
            let length: usize = place.get("searches").items().iter().map(|domain| domain.text().len() + 1).sum();
            problems.refuse_at(length > 2049, place, "searches", "must be at most 2048 characters long in all");
        }
        _ => {}
    }
}

pub(super) fn containers<'a>(spec: &Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    spec.each("containers").chain(spec.each("initContainers"))
}

fn annotations(pod: &Field, problems: &mut Problems) {
    for annotation in pod.each("metadata.annotations") {
        if annotation.name() == "controller.kubernetes.io/pod-deletion-cost" {
            let cost = annotation.text();
            let is_number = cost.parse::<i32>().is_ok() && (cost == "0" || !cost.starts_with(['+', '0']));
            problems.refuse_if(!is_number, &annotation, "must be a 32-bit integer");
        }
        security::annotation(&annotation, pod, problems);
    }
}

fn spec(spec: &Field, problems: &mut Problems) {
    problems.unique(containers(spec).map(|container| container.key("name")));
    problems.forbid(spec, &["ephemeralContainers"], "in a manifest; `kubectl debug` adds them");
    if spec.is("dnsPolicy", "None") {
        problems.require(spec, &["dnsConfig.nameservers"]);
    }
    if spec.has("hostnameOverride") {
        for field in ["hostNetwork", "setHostnameAsFQDN"] {
            problems.refuse_at(spec.is_on(field), spec, field, "cannot be true when there is a hostnameOverride");
        }
    }
    let mut host_ports = FxHashSet::default();
    for container in spec.each("containers") {
        ports(&container, &mut host_ports, problems);
        for port in container.each("ports").filter(|port| spec.is_on("hostNetwork") && port.has("hostPort")) {
            let differs = port.is_not("containerPort", port.get("hostPort").text());
            problems.refuse_at(differs, &port, "hostPort", "must equal containerPort when hostNetwork is true");
        }
        if container.has("restartPolicy") {
            own_restart_policy(&container, "may be set only in an init container", problems);
        }
    }
    for container in spec.each("initContainers") {
        // They run one after the other, so each has the host's ports to itself.
        ports(&container, &mut FxHashSet::default(), problems);
        if container.is_not("restartPolicy", "Always") {
            problems.forbid(&container, &["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"], NO_SIDECAR);
            if container.has("restartPolicy") {
                own_restart_policy(&container, "must be Always", problems);
            }
        }
    }
    containers(spec).for_each(|container| container_in_pod(&container, spec, problems));
}

/// Without the feature, the only restart policy is that of a sidecar.
fn own_restart_policy(container: &Field, message: &str, problems: &mut Problems) {
    problems.use_of_feature("ContainerRestartRules", &container.key("restartPolicy"), message);
}

fn ports<'a>(container: &Field<'a>, taken: &mut FxHashSet<[&'a str; 3]>, problems: &mut Problems) {
    for port in container.each("ports").filter(|port| port.has("hostPort")) {
        let is_taken = !taken.insert(["hostPort", "protocol", "hostIP"].map(|key| port.get(key).text()));
        problems.refuse_at(is_taken, &port, "hostPort", "is used twice");
    }
}

fn container_in_pod(container: &Field, spec: &Field, problems: &mut Problems) {
    for hook in ["lifecycle.preStop.sleep.seconds", "lifecycle.postStart.sleep.seconds"] {
        let seconds = container.get(hook).as_i64().zip(spec.get("terminationGracePeriodSeconds").as_i64());
        let is_too_long = seconds.is_some_and(|(sleep, grace)| sleep > grace);
        problems.refuse_at(is_too_long, container, hook, "must not be above the pod's terminationGracePeriodSeconds");
    }
    if container.has("restartPolicyRules") {
        problems.require(container, &["restartPolicy"]);
    }
    if container.has("lifecycle.stopSignal") {
        problems.require(spec, &["os.name"]);
    }
    for variable in container.each("env").filter(|variable| variable.has("valueFrom.fileKeyRef.volumeName")) {
        let name = variable.at("valueFrom.fileKeyRef.volumeName");
        let scratch = spec.each("volumes").filter(|volume| volume.has("emptyDir"));
        let is_unknown = is_missing(name.text(), scratch.map(|volume| volume.get("name").text()));
        problems.refuse_if(is_unknown, &name, "names no emptyDir volume of the pod");
    }
    for claim in container.each("resources.claims") {
        let is_unknown = is_missing(claim.get("name").text(), names(spec.get("resourceClaims")));
        problems.refuse_at(is_unknown, &claim, "name", "names none of the pod's resourceClaims");
    }
    for policy in container.each("resizePolicy") {
        let restarts = spec.is("restartPolicy", "Never") && policy.is("restartPolicy", "RestartContainer");
        problems.refuse_at(restarts, &policy, "restartPolicy", "must be NotRequired in a pod that is never restarted");
    }
}

/// `claims` are the volumes that a StatefulSet adds.
pub(super) fn mounts(spec: &Field, claims: &[&str], problems: &mut Problems) {
    let volumes = spec.get("volumes");
    for container in containers(spec) {
        for mount in container.each("volumeMounts").chain(container.each("volumeDevices")) {
            let is_unknown = is_missing(mount.get("name").text(), names(volumes).chain(claims.iter().copied()));
            problems.refuse_at(mount.has("name") && is_unknown, &mount, "name", "names no volume of the pod");
        }
        for device in container.each("volumeDevices").filter(|it| !claims.contains(&it.get("name").text())) {
            let volume = spec.each("volumes").find(|volume| volume.get("name") == device.get("name"));
            let is_other = volume.is_some_and(|it| !it.has("persistentVolumeClaim") && !it.has("ephemeral"));
            problems.refuse_at(is_other, &device, "name", "must name a persistentVolumeClaim or ephemeral volume");
        }
    }
}
