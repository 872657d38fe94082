use super::linter::{LayerView, RuleContext};
use super::support::clashes::{Kind, place};
use super::{Applicability, Check, Proposal, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "double-delete",
    default: Some(Severity::Error),
    documentation: include_str!("double_delete.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for clash in view.clashes.iter().filter(|clash| clash.kind == Kind::DoubleDelete) {
        let (first, second) = (&clash.first, &clash.second);
        context.explain(second.act);
        let outcome = if second.act.failure.is_some() { ", and the second delete fails the build" } else { "" };
        let diagnostic = clash.diagnostic(&RULE, format!("{} is deleted twice{outcome}", place(&first.path)));
        let help = format!(
            "remove the delete from {}, or correct it if it was meant for something else",
            context.file_of(second.origin)
        );
        let applicability = Applicability::of_dead(second.act);
        let removal = clash.without(second, "Remove the second delete".to_owned());
        context.add(
            diagnostic
                .at(second.origin, "this finds nothing left")
                .at(first.origin, "this deletes it first")
                .help(help)
                .proposes(removal.map(|removal| Proposal { applicability, ..removal }))
                .advises(clash.edit_to(second, "remove the delete")),
        );
    }
}
