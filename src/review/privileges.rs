//! What a pod newly may do on its node. Custom kinds spell these as pods do.

use std::collections::BTreeSet;

use super::{AttentionKind, Concern, Trait, gained, is_off, is_on, walk_entries};
use crate::baseline::ObjectId;
use crate::yaml::Node;

const ROOT: &str = "leave to run as root";
const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";

pub(super) fn concern(id: &ObjectId, before: Option<&Node>, after: &Node) -> Option<Concern> {
    if id.is("", "Namespace") {
        return of_namespace(id, before, after);
    }
    let mut gains = gained(before, after, privileges);
    let kept = restraints(after);
    for lost in before.map(restraints).unwrap_or_default().difference(&kept) {
        gains.push(((*lost).to_owned(), after.origin));
    }
    Concern::of_gains(id, AttentionKind::PrivilegedPod, "gets", &gains)
}

/// What it gives up anywhere, each as what it would get back without that.
fn restraints(object: &Node) -> BTreeSet<&'static str> {
    let mut found = BTreeSet::new();
    walk_entries(object, &mut |_, key, value| {
        found.extend(match key {
            "runAsNonRoot" if is_on(value) => Some(ROOT),
            "runAsUser" if value.as_i64().is_some_and(|user| user > 0) => Some(ROOT),
            "allowPrivilegeEscalation" if is_off(value) => Some("leave to escalate its privileges"),
            "drop" if value.items().iter().any(|it| it.text().eq_ignore_ascii_case("all")) => {
                Some("the default capabilities")
            }
            _ => None,
        });
    });
    found
}

fn privileges(object: &Node) -> Vec<Trait> {
    let mut found = Vec::new();
    walk_entries(object, &mut |holder, key, value| {
        let mut add = |words: String, at: &Node| found.push((words, at.origin));
        match (key, value.text()) {
            ("hostNetwork", _) if is_on(value) => add("the node's network".to_owned(), value),
            ("hostPID", _) if is_on(value) => add("the node's processes".to_owned(), value),
            ("hostIPC", _) if is_on(value) => add("the node's shared memory".to_owned(), value),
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
    type Setting = (&'static [&'static str], fn(&Node) -> bool, &'static str);
    const SETTINGS: [Setting; 8] = [
        (&["privileged"], is_on, "privileged mode"),
        (&["windowsOptions", "hostProcess"], is_on, "a host process"),
        (&["allowPrivilegeEscalation"], is_on, "privilege escalation"),
        (&["runAsUser"], |user| user.as_i64() == Some(0), "the user root"),
        (&["runAsNonRoot"], is_off, ROOT),
        (&["procMount"], |it| it.text() == "Unmasked", "an unmasked `/proc`"),
        (&["seccompProfile", "type"], |it| it.text() == "Unconfined", "no seccomp profile"),
        (&["appArmorProfile", "type"], |it| it.text() == "Unconfined", "no AppArmor profile"),
    ];
    let mut found = Vec::new();
    for (path, is_loose, words) in SETTINGS {
        if let Some(own) = context.at(path)
            && is_loose(own)
        {
            found.push((words.to_owned(), own));
        }
    }
    // Even the restricted level allows that one.
    for added in context.items_at(&["capabilities", "add"]).iter().filter(|it| it.text() != "NET_BIND_SERVICE") {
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
    let loss = match level {
        Some(level) => format!("admits `{}` pods", level.text()),
        None => "loses its Pod Security level".to_owned(),
    };
    Some(Concern::about(id, AttentionKind::PrivilegedPod, &loss, level.unwrap_or(after).origin))
}
