use super::linter::{LayerView, RuleContext};
use super::{Applicability, Check, Diagnostic, Operation, PatchEdit, Proposal, Rule, Severity, exclusive_fields};
use crate::patch::{Write, WriteKind};
use crate::render::Role;
use crate::yaml::{Node, Step};

pub const RULE: Rule = Rule {
    name: "implicit-null",
    default: Some(Severity::Warning),
    documentation: include_str!("implicit_null.md"),
    checks: &[Check::Layer(check)],
};

/// Whether the delete comes from a key with nothing after it, and does not clear the way for a field beside it.
fn is_accidental(write: &Write, patch: &Node) -> bool {
    let Some((Step::Key(key), parent)) = write.path.0.split_last() else { return false };
    let mut holder = None;
    patch.walk(&mut |node| {
        let is_omitted = |value: &Node| value.is_null() && value.as_scalar().is_some_and(|null| null.text.is_empty());
        if node.get(key).is_some_and(|value| value.origin == write.origin && is_omitted(value)) {
            holder = Some(node);
        }
    });
    holder.is_some_and(|map| exclusive_fields::rival(parent, map, key).is_none())
        && !matches!(key.as_str(), "creationTimestamp" | "status")
}

/// Only keys get commented out or misindented. Nothing in place of a scalar, or a list of them, is a way to clear it.
fn has_fields(value: &Node) -> bool {
    !value.entries().is_empty() || value.items().iter().any(Node::is_map)
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches().filter(|(act, _)| act.author.role == Role::MergePatch) {
        let Some(patch) = act.patch() else { continue };
        for write in touch.edit.journal.writes.iter().filter(|write| write.kind == WriteKind::Delete) {
            let Some(lost) = write.before.as_ref().filter(|before| has_fields(before)) else { continue };
            let mut parties = view.clashes.iter().flat_map(|clash| [&clash.first, &clash.second]);
            if !is_accidental(write, patch) || parties.any(|party| party.origin == write.origin) {
                continue;
            }
            let message = format!("{} is deleted, since its key has nothing after it", write.path);
            let removal = Operation::remove_write(&act.author, write.origin, &write.path);
            let diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), message)
                .identified_by(&write.path)
                .with_values([lost])
                .advises(PatchEdit::new(act, "remove the key"))
                .proposes([Proposal::new(Applicability::Manual, "Remove the key", [removal])])
                .at(write.origin, "this is a null")
                .at(lost.origin, "this is lost")
                .help("to keep the value, remove the key or indent its children; to delete it, write `null`");
            context.add(diagnostic.symptom_of(&act.author));
        }
    }
}
