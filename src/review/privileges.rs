//! What a pod newly may do on its node. Custom kinds spell these as pods do.

use super::{AttentionKind, Concern, NAMED, Trait, gained, subject, walk_entries};
use crate::baseline::ObjectId;
use crate::text::list;
use crate::validate::tree::items;
use crate::yaml::Node;

const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";

pub(super) fn concern(id: &ObjectId, before: Option<&Node>, after: &Node) -> Option<Concern> {
    if id.is("", "Namespace") {
        return of_namespace(id, before, after);
    }
    let mut gains = gained(&before.map(privileges).unwrap_or_default(), privileges(after));
    if before.is_some_and(forbids_root) && !forbids_root(after) {
        gains.push(("leave to run as root".to_owned(), after.origin));
    }
    let origin = gains.first()?.1;
    let message = format!("{} gets {}", subject(id), list(gains.iter().map(|(words, _)| words), NAMED));
    Some(Concern::new(AttentionKind::PrivilegedPod, message, origin))
}

fn forbids_root(object: &Node) -> bool {
    let mut is_forbidden = false;
    walk_entries(object, &mut |_, key, value| is_forbidden |= key == "runAsNonRoot" && value.text() == "true");
    is_forbidden
}

fn privileges(object: &Node) -> Vec<Trait> {
    let mut found = Vec::new();
    walk_entries(object, &mut |holder, key, value| {
        let mut add = |words: String, at: &Node| found.push((words, at.origin));
        match (key, value.text()) {
            ("hostNetwork", "true") => add("the node's network".to_owned(), value),
            ("hostPID", "true") => add("the node's processes".to_owned(), value),
            ("hostIPC", "true") => add("the node's shared memory".to_owned(), value),
            ("hostPort", port) if !matches!(port, "" | "0") => add(format!("the node's port {port}"), value),
            ("hostPath", _) if !value.is_blank() => {
                add(format!("the node's `{}`", value.get("path").unwrap_or(value).text()), value);
            }
            _ if key.ends_with("ecurityContext") => {
                let owner = holder.get("name").map(|name| format!(" in `{}`", name.text())).unwrap_or_default();
                for (words, at) in of_security_context(value) {
                    add(format!("{words}{owner}"), at);
                }
            }
            _ => {}
        }
    });
    found
}

fn of_security_context(context: &Node) -> Vec<(String, &Node)> {
    const SETTINGS: [(&[&str], &str, &str); 7] = [
        (&["privileged"], "true", "privileged mode"),
        (&["windowsOptions", "hostProcess"], "true", "a host process"),
        (&["allowPrivilegeEscalation"], "true", "privilege escalation"),
        (&["runAsUser"], "0", "the user root"),
        (&["procMount"], "Unmasked", "an unmasked `/proc`"),
        (&["seccompProfile", "type"], "Unconfined", "no seccomp profile"),
        (&["appArmorProfile", "type"], "Unconfined", "no AppArmor profile"),
    ];
    let mut found = Vec::new();
    for (path, value, words) in SETTINGS {
        found.extend(context.at(path).filter(|own| own.text() == value).map(|own| (words.to_owned(), own)));
    }
    // Even the restricted level allows that one.
    for added in items(context, &["capabilities", "add"]).iter().filter(|it| it.text() != "NET_BIND_SERVICE") {
        found.push((format!("the capability `{}`", added.text()), added));
    }
    found
}

fn of_namespace(id: &ObjectId, before: Option<&Node>, after: &Node) -> Option<Concern> {
    let level = after.at(&["metadata", "labels", POD_SECURITY]);
    let strictness = |level: &str| ["privileged", "", "baseline", "restricted"].iter().position(|it| *it == level);
    let old = before.map_or("", |before| before.text_at(&["metadata", "labels", POD_SECURITY]));
    if strictness(level.map_or("", Node::text)) >= strictness(old) {
        return None;
    }
    let message = match level {
        Some(level) => format!("{} admits `{}` pods", subject(id), level.text()),
        None => format!("{} loses its Pod Security level", subject(id)),
    };
    Some(Concern::new(AttentionKind::PrivilegedPod, message, level.unwrap_or(after).origin))
}
