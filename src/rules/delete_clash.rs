use super::linter::{LayerView, RuleContext};
use super::support::clashes::{Kind, place};
use super::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "delete-clash",
    default: Some(Severity::Error),
    documentation: include_str!("delete_clash.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for clash in &view.clashes {
        let (first, second) = (&clash.first, &clash.second);
        let (message, labels, edit, delete) = match clash.kind {
            Kind::EditThenDelete => {
                let value = first
                    .value
                    .as_ref()
                    .map(|value| context.show(&clash.resource.kind, &first.path, value))
                    .unwrap_or_default();
                let message = format!("{} is set to {value}, then {} is deleted", first.path, place(&second.path));
                (message, ["this delete wins", "this is lost"], first, second)
            }
            Kind::DeleteThenEdit => {
                context.explain(second.act);
                let (outcome, labels) = match &second.value {
                    Some(_) => ("brings it back", ["this wins, with only its own fields", "this delete is undone"]),
                    None if second.act.failure.is_some() => {
                        ("needs it, so the build fails", ["this finds nothing", "this deletes it first"])
                    }
                    None => ("is meant for it, and does nothing", ["this finds nothing", "this deletes it first"]),
                };
                let writer = if second.act.author.role.is_patch() { "patch" } else { "generator" };
                (format!("{} is deleted, then a later {writer} {outcome}", place(&first.path)), labels, second, first)
            }
            _ => continue,
        };
        let remedy = |party| {
            clash.edit_to(party, if std::ptr::eq(party, edit) { "remove the edit" } else { "remove the delete" })
        };
        let diagnostic = clash.diagnostic(&RULE, message).advises(remedy(second)).advises(remedy(first));
        let ways = [
            clash.without_all(edit, &delete.path, format!("Remove the edit from {}", context.file_of(edit.origin))),
            clash.without(delete, format!("Remove the delete from {}", context.file_of(delete.origin))),
        ];
        let diagnostic = diagnostic.proposes(ways.into_iter().flatten());
        let (edit, delete) = (context.file_of(edit.origin), context.file_of(delete.origin));
        let help =
            format!("if it should go, remove the edit from {edit}; if it should stay, remove the delete from {delete}");
        context.add(diagnostic.at(second.origin, labels[0]).at(first.origin, labels[1]).help(help));
    }
}
