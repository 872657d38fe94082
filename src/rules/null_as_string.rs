use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::patch::WriteKind;
use crate::render::{Act, Role, Touch};
use crate::yaml::{Node, Origin, Path};

pub const RULE: Rule = Rule {
    name: "null-as-string",
    default: Some(Severity::Error),
    documentation: include_str!("null_as_string.md"),
    checks: &[Check::Layer(check)],
};

/// The labels and annotations that a null of the patch gave a value instead of deleting.
pub fn stringified(act: &Act, touch: &Touch) -> Vec<(Path, Origin)> {
    let writes = &touch.edit.journal.writes;
    if act.author.role == Role::JsonPatch {
        let nulls = writes
            .iter()
            .filter(|write| write.path.0.len() == 3 && write.path.starts_with_keys(&["metadata", "annotations"]));
        return nulls
            .filter(|write| write.after.as_ref().is_some_and(Node::is_null))
            .map(|write| (write.path.clone(), write.origin))
            .collect();
    }
    let Some(metadata) = act.patch().and_then(|patch| patch.get("metadata")) else { return Vec::new() };
    let mut found = Vec::new();
    for field in ["labels", "annotations"] {
        for entry in metadata.entries_at(&[field]).iter().filter(|entry| entry.value.is_null()) {
            let path = Path::of_keys(&["metadata", field, &entry.key]);
            let write =
                writes.iter().find(|write| path.0.starts_with(&write.path.0) && write.kind != WriteKind::Delete);
            let written =
                write.and_then(|write| Some((write, write.after.as_ref()?.follow(&path.0[write.path.0.len()..])?)));
            // A new key with nothing after its colon is a way to write an empty label.
            if written
                .is_some_and(|(write, value)| !value.text().is_empty() || write.path == path && write.before.is_some())
            {
                found.push((path, entry.value.origin));
            }
        }
    }
    found
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches() {
        for (path, origin) in stringified(act, touch) {
            let pointer: Vec<String> =
                path.0.iter().filter_map(|step| Some(step.as_key()?.replace('~', "~0").replace('/', "~1"))).collect();
            let pointer = pointer.join("/");
            let alternative = if act.author.role == Role::JsonPatch {
                ""
            } else {
                "; or list the patch under `patches` with no `target`"
            };
            let message = format!("{path} is not deleted: the null is written as a string");
            let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), message)
                .identified_by(&path)
                .at(origin, "this becomes text")
                .refusing([&Node::null(origin)])
                .help(format!("delete it with a JSON patch, `{{op: remove, path: /{pointer}}}`{alternative}"));
            context.add(diagnostic.by(&act.author));
            context.explain(act);
        }
    }
}
