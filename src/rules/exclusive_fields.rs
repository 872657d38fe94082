use super::linter::RuleContext;
use super::{Applicability, Check, Diagnostic, Operation, PatchEdit, Proposal, Rule, Severity};
use crate::render::{Resource, Role};
use crate::schema;
use crate::yaml::{Entry, Node, Path, Step};

pub const RULE: Rule = Rule {
    name: "exclusive-fields",
    default: Some(Severity::Error),
    documentation: include_str!("exclusive_fields.md"),
    checks: &[Check::Resource(check)],
};

fn is_set(value: &Node) -> bool {
    !value.is_null() && value.as_str() != Some("")
}

/// The entry of `map`, which stands at `path`, that cannot be set together with `key`.
pub fn rival<'a>(path: &[Step], map: &'a Node, key: &str) -> Option<&'a Entry> {
    let others = || map.entries().iter().filter(|entry| entry.key != key && is_set(&entry.value));
    let holder = path.iter().rev().find_map(Step::as_key)?;
    let group: &[&str] = match (holder, path.last()) {
        ("volumes", Some(Step::Item(_))) => return others().find(|entry| key != "name" && entry.key != "name"),
        ("env", Some(Step::Item(_))) => &["value", "valueFrom"],
        ("volumeMounts", Some(Step::Item(_))) => &["subPath", "subPathExpr"],
        ("valueFrom", _) => &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"],
        ("livenessProbe" | "readinessProbe" | "startupProbe" | "postStart" | "preStop", _) => {
            &["exec", "httpGet", "tcpSocket", "grpc", "sleep"]
        }
        ("spec", _) if path.len() == 1 => &["minAvailable", "maxUnavailable"],
        ("clientConfig", _) => &["url", "service"],
        ("strategy", _) if map.text_at(&["type"]) == "Recreate" => &["type", "rollingUpdate"],
        _ => return None,
    };
    others().find(|entry| group.contains(&key) && group.contains(&entry.key.as_str()))
}

fn check(resource: &Resource, context: &mut RuleContext<'_>) {
    // In a custom resource the same names may mean anything.
    if schema::is_cluster_scoped(resource.id.group(), &resource.id.kind).is_none() {
        return;
    }
    for edit in resource.history.iter().filter(|edit| edit.author.role.is_patch()) {
        for write in &edit.journal.writes {
            let Some(((Step::Key(key), parent), after)) = write.path.0.split_last().zip(write.after.as_ref()) else {
                continue;
            };
            if key != "type" && write.before.as_ref().is_some_and(is_set) {
                continue;
            }
            let Some(map) = resource.node.follow(parent).filter(|map| map.get(key).is_some_and(is_set)) else {
                continue;
            };
            // Of two patches, the later one is at fault.
            let came_later = |other: &Entry| {
                let later = resource.history.iter().skip_while(|other| !std::ptr::eq(&***other, &**edit)).skip(1);
                later
                    .flat_map(|edit| &edit.journal.writes)
                    .any(|write| write.before.is_none() && write.origin == other.value.origin)
            };
            let Some(other) = rival(parent, map, key).filter(|other| after.origin.is_known() && !came_later(other))
            else {
                continue;
            };
            let cure = match edit.author.role {
                Role::JsonPatch => format!("add an `op: remove` for `{}`", other.key),
                _ if other.key == "type" => {
                    "remove `rollingUpdate` from the patch, or write `type: RollingUpdate`".to_owned()
                }
                _ => format!("write `{}: null` beside `{key}`", other.key),
            };
            let path = Path(parent.to_vec());
            let message = format!("{path} ends up with both `{key}` and `{}`, which the API server refuses", other.key);
            let mut diagnostic = Diagnostic::new(&RULE, resource.id.to_string(), message)
                .identified_by(format!("{path} {key} {}", other.key))
                .with_values([after, &other.value])
                .advises(PatchEdit::by_author(&edit.author, cure.as_str()))
                .at(write.origin, "the patch adds this")
                .at(other.value.origin, "this is still there");
            if other.key != "type" {
                let operation = Operation::DeleteBeside { at: write.origin, key: other.key.clone() };
                let title = format!("Delete `{}` in the patch", other.key);
                diagnostic.proposals.push(Proposal::new(Applicability::Unsafe, title, [operation]));
            }
            diagnostic.refused = map.get(key).into_iter().chain([&other.value]).map(|value| value.origin).collect();
            let help = format!("a patch keeps the fields that it does not name: {cure}");
            context.add(diagnostic.symptom_of(&edit.author).help(help));
        }
    }
}
