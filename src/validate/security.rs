//! Security contexts, and what a pod shares with its host.

use super::field::{Field, Problems, is_missing, names};
use super::names::Format;
use super::pod::containers;
use super::releases::Condition;
use super::tree::is_templated;
use crate::schema::Version;

const NOT_ON_WINDOWS: [&str; 15] = [
    "appArmorProfile",
    "seLinuxOptions",
    "seLinuxChangePolicy",
    "seccompProfile",
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "runAsUser",
    "runAsGroup",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "PodSpec" => {
            namespaces(place, problems);
            operating_system(place, problems);
            host_process(place, problems);
        }
        "SecurityContext" if place.get("allowPrivilegeEscalation").as_bool() == Some(false) => {
            let is_admin = place.get("capabilities.add").items().iter().any(|name| name.text() == "CAP_SYS_ADMIN");
            let field = "allowPrivilegeEscalation";
            problems.refuse_at(place.is_on("privileged"), place, field, "cannot be false in a privileged container");
            problems.refuse_at(is_admin, place, field, "cannot be false in a container that adds CAP_SYS_ADMIN");
        }
        "PodSecurityContext" if place.is("seLinuxChangePolicy", "MountOption") => {
            let policy = place.key("seLinuxChangePolicy");
            problems.without_feature("SELinuxMount", |problems| problems.one_of(&policy, &["Recursive"]));
        }
        "SeccompProfile" | "AppArmorProfile" => {
            let has_profile = !place.get("localhostProfile").is_null();
            if place.is("type", "Localhost") {
                problems.refuse_at(!has_profile, place, "localhostProfile", "is required when the type is Localhost");
            } else if place.is_not("type", "Localhost") && place.has("type") {
                problems.refuse_at(
                    has_profile,
                    place,
                    "localhostProfile",
                    "may not be set unless the type is Localhost",
                );
            }
        }
        _ => {}
    }
}

fn namespaces(spec: &Field, problems: &mut Problems) {
    let is_shared_twice = spec.is_on("shareProcessNamespace") && spec.is_on("hostPID");
    problems.refuse_at(is_shared_twice, spec, "shareProcessNamespace", "cannot be true when hostPID is");
    if spec.get("hostUsers").as_bool() == Some(false) {
        let refuse = |field, problems: &mut Problems| {
            problems.refuse_at(spec.is_on(field), spec, field, "cannot be true when hostUsers is false");
        };
        problems.without_feature("UserNamespacesHostNetworkSupport", |problems| refuse("hostNetwork", problems));
        refuse("hostPID", problems);
        refuse("hostIPC", problems);
        problems.when(Condition::Since(Version::new(34)), |problems| {
            containers(spec).for_each(|it| problems.forbid(&it, &["volumeDevices"], "when hostUsers is false"));
        });
    } else if !is_templated(spec.get("hostUsers").text()) {
        for container in containers(spec).filter(|it| it.is("securityContext.procMount", "Unmasked")) {
            let message = "may be Unmasked only when hostUsers is false";
            problems.refuse_at(true, &container, "securityContext.procMount", message);
        }
    }
    for sysctl in spec.each("securityContext.sysctls") {
        let name = sysctl.get("name").text().replace('/', ".");
        let is_of_ipc = name.starts_with("fs.mqueue.")
            || name.strip_prefix("kernel.").is_some_and(|name| {
                ["sem", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msgmax", "msgmnb", "msgmni"].contains(&name)
            });
        let is_of_host =
            (name.starts_with("net.") && spec.is_on("hostNetwork")) || (is_of_ipc && spec.is_on("hostIPC"));
        problems.refuse_at(is_of_host, &sysctl, "name", "belongs to a namespace that the pod shares with its host");
    }
}

fn contexts<'a>(spec: &Field<'a>) -> impl Iterator<Item = Field<'a>> {
    std::iter::once(spec.clone()).chain(containers(spec)).map(|owner| owner.key("securityContext"))
}

fn operating_system(spec: &Field, problems: &mut Problems) {
    if spec.is("os.name", "linux") {
        contexts(spec).for_each(|context| problems.forbid(&context, &["windowsOptions"], "in a Linux pod"));
    } else if spec.is("os.name", "windows") {
        let condition = "in a Windows pod";
        problems.forbid(spec, &["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace", "resources"], condition);
        for context in contexts(spec) {
            problems.forbid(&context, &NOT_ON_WINDOWS, condition);
            problems.forbid(&context, &["procMount"], condition);
        }
    }
}

fn host_process(spec: &Field, problems: &mut Problems) {
    const FIELD: &str = "securityContext.windowsOptions.hostProcess";
    let setting = |container: &Field| if container.has(FIELD) { container.is_on(FIELD) } else { spec.is_on(FIELD) };
    let is_any = containers(spec).any(|container| setting(&container));
    if !is_any && !spec.has(FIELD) {
        return;
    }
    for container in containers(spec) {
        let own = container.get(FIELD).as_bool();
        let differs = own.zip(spec.get(FIELD).as_bool()).is_some_and(|(own, pod)| own != pod);
        problems.refuse_at(differs, &container, FIELD, "must equal that of the pod");
        let is_left_out = is_any && container.is_off(FIELD) && spec.is_off(FIELD);
        problems.refuse_at(is_left_out, &container, FIELD, "must be true, since it is in another container");
    }
    problems.refuse_at(is_any && spec.is_off("hostNetwork"), spec, "hostNetwork", "must be true in a hostProcess pod");
}

/// The annotations that came before the fields for seccomp and AppArmor.
pub(super) fn annotation(annotation: &Field, pod: &Field, problems: &mut Problems) {
    let (key, profile) = (annotation.name(), annotation.text());
    let is_common = matches!(profile, "runtime/default" | "unconfined");
    let message = "must be runtime/default, unconfined or localhost/PROFILE";
    if key == "seccomp.security.alpha.kubernetes.io/pod"
        || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
    {
        let is_inside = |path| Format::RelativePath.accepts(path) && Format::NoParent.accepts(path);
        let is_local = profile.strip_prefix("localhost/").is_some_and(is_inside);
        problems.refuse_if(!is_common && !is_local && profile != "docker/default", annotation, message);
    }
    if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
        let known = names(pod.get("spec.containers")).chain(names(pod.get("spec.initContainers")));
        problems.refuse_if(is_missing(name, known), annotation, "names no container of the pod");
        problems.refuse_if(
            annotation.is_set() && !is_common && !profile.starts_with("localhost/"),
            annotation,
            message,
        );
    }
}
