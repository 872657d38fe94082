//! The Pod Security Standards, as a Namespace's `enforce` label asks for them.

use super::{RULE, running_pods, severity_unless_mutated};
use crate::rules::cluster::lookup::label;
use crate::rules::cluster::{ClusterView, Thing};
use crate::rules::{Diagnostic, Severity};
use crate::yaml::{Node, Origin};

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
/// The last release that added one of the checks below.
const LATEST_CHECK: u32 = 23;

const BASELINE_CAPABILITIES: &str =
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUMES: &str =
    "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";

/// What a level forbids, and where the pod has or lacks it.
type Violation = (&'static str, Origin);

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, severity) = (Vec::new(), std::cell::OnceCell::new());
    for pods in running_pods(view) {
        let Some(namespace) = view.only("Namespace", pods.namespace, None) else { continue };
        let labels = &namespace.thing.labels;
        let pinned =
            label(labels, &format!("{ENFORCE}-version")).and_then(|it| it.strip_prefix("v1.")?.parse::<u32>().ok());
        let level = label(labels, ENFORCE);
        let was_exempt = || {
            view.former
                .objects("Namespace", pods.namespace)
                .any(|old| label(&old.labels, ENFORCE) == Some("privileged"))
        };
        let mut violations = match level {
            Some("baseline" | "restricted") => baseline(pods.thing),
            None if was_exempt() => baseline(pods.thing),
            _ => continue,
        };
        let is_written = !violations.is_empty();
        if level == Some("restricted") && pinned.is_none_or(|minor| minor >= LATEST_CHECK) {
            violations.extend(restricted(pods.thing));
        }
        let Some((_, at)) = violations.first().copied() else { continue };
        let mut words = Vec::from_iter(violations.into_iter().map(|(words, _)| words));
        words.sort_unstable();
        words.dedup();
        let what = crate::text::list(&words, 4);
        let diagnostic = match level {
            Some(level) => pods
                .diagnostic(&RULE, format!("its pods are refused, since {} enforces the Pod Security level `{level}`: {what}", pods.namespace))
                .severity(if is_written { Severity::Error } else { *severity.get_or_init(|| severity_unless_mutated(view)) })
                .at(at, "the level does not allow this")
                .at(namespace.thing.origin, "this enforces it")
                .help("Change the pod, or the Namespace's level. The workload itself is accepted, so only its events tell."),
            None => pods
                .diagnostic(&RULE, format!("{} is no longer exempt from Pod Security, and a default of `baseline` refuses its pods: {what}", pods.namespace))
                .severity(Severity::Warning)
                .at(namespace.thing.origin, "this loses its label")
                .at(at, "`baseline` does not allow this")
                .help(format!("Keep `{ENFORCE}: privileged`, unless the cluster's default allows these pods.")),
        };
        found.push((pods.owner, diagnostic.identified_by("pod-security")));
    }
    found
}

fn setting<'a>(holder: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    holder.get("securityContext")?.at(keys).filter(|value| !value.is_null())
}

fn is_among(words: &str, word: &str) -> bool {
    crate::text::is_among(word, words) || word.contains('$')
}

fn added(container: &Node) -> &[Node] {
    container.items_at(&["securityContext", "capabilities", "add"])
}

fn baseline(pods: &Thing) -> Vec<Violation> {
    let (pod, mut found) = (&*pods.facts, Vec::new());
    let mut add = |words, value: Option<&Node>| found.extend(value.map(|value| (words, value.origin)));
    let is_on = |value: &&Node| value.as_bool() == Some(true);
    for key in ["hostNetwork", "hostPID", "hostIPC"] {
        add("a namespace of the host", pod.get(key).filter(is_on));
    }
    for volume in pod.items_at(&["volumes"]) {
        add("a hostPath volume", volume.get("hostPath").filter(|it| !it.is_null()));
    }
    for container in pods.facts.containers() {
        add("a privileged container", setting(container, &["privileged"]).filter(is_on));
        add("an added capability", added(container).iter().find(|it| !is_among(BASELINE_CAPABILITIES, it.text())));
    }
    add(
        "a host port",
        pods.ports().filter_map(|port| port.get("hostPort")).find(|it| it.as_i64().is_some_and(|it| it != 0)),
    );
    for holder in pods.facts.containers().chain([pod]) {
        for profile in ["seccompProfile", "appArmorProfile"] {
            add("an unconfined profile", setting(holder, &[profile, "type"]).filter(|it| it.text() == "Unconfined"));
        }
    }
    found
}

fn restricted(pods: &Thing) -> Vec<Violation> {
    let (pod, mut found) = (&*pods.facts, Vec::new());
    for volume in pod.items_at(&["volumes"]) {
        let other = volume
            .entries()
            .iter()
            .find(|it| !is_among(RESTRICTED_VOLUMES, &it.key) && it.key != "hostPath" && !it.value.is_null());
        found.extend(other.map(|entry| ("a volume of a type that is not allowed", entry.value.origin)));
    }
    for container in pods.facts.containers() {
        let place = container.get("securityContext").or(container.get("name")).unwrap_or(container).origin;
        let mut require = |words, is_met: bool| {
            if !is_met {
                found.push((words, place));
            }
        };
        // Later releases let root through in a user namespace.
        if pod.text_at(&["hostUsers"]) != "false" {
            let [own, of_pod] = [container, pod].map(|it| setting(it, &["runAsNonRoot"]));
            let allows_root = [own, of_pod].into_iter().flatten().any(|it| it.as_bool() == Some(false));
            require("no `runAsNonRoot: true`", own.or(of_pod).is_some() && !allows_root);
            let users = [container, pod].map(|it| setting(it, &["runAsUser"]).and_then(Node::as_i64));
            require("user 0", !users.contains(&Some(0)));
        }
        if pod.text_at(&["os", "name"]) != "windows" {
            let escalation = setting(container, &["allowPrivilegeEscalation"]);
            require("no `allowPrivilegeEscalation: false`", escalation.is_some_and(|it| it.as_bool() != Some(true)));
            let has_profile = [container, pod].iter().any(|it| setting(it, &["seccompProfile", "type"]).is_some());
            require("no `seccompProfile`", has_profile);
            let dropped = container.items_at(&["securityContext", "capabilities", "drop"]);
            require("no `drop: [ALL]`", dropped.iter().any(|it| is_among("ALL", it.text())));
            require("an added capability", added(container).iter().all(|it| is_among("NET_BIND_SERVICE", it.text())));
        }
    }
    found
}
