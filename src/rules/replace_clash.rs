use super::linter::{LayerView, RuleContext};
use super::support::clashes::{Kind, place};
use super::{Applicability, Check, Extent, Operation, Proposal, Rule, Severity};
use crate::render::Role;

pub const RULE: Rule = Rule {
    name: "replace-clash",
    default: Some(Severity::Error),
    documentation: include_str!("replace_clash.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for clash in view.clashes.iter().filter(|clash| clash.kind == Kind::Replace) {
        let (first, second) = (&clash.first, &clash.second);
        let value = first
            .value
            .as_ref()
            .map(|value| context.show(&clash.resource.kind, &first.path, value))
            .unwrap_or_default();
        let message =
            format!("{} is set to {value}, then {} is replaced whole without it", first.path, place(&second.path));
        let gentler = match second.act.author.role {
            Role::JsonPatch => "write only the entries that change (to append to a list, end the `path` in `/-`)",
            Role::Generator { .. } => "write `behavior: merge`",
            _ => "drop `$patch: replace` so that the patches merge",
        };
        let is_patch = second.act.author.role.is_patch();
        let writer = if is_patch { "patch" } else { "generator" };
        let help = format!(
            "in {}, {gentler}, or restate the lost value there; or list that {writer} first",
            context.file_of(second.origin)
        );
        let [lost, replacing] = [first, second].map(|party| context.file_of(party.origin));
        let mut ways = Vec::from_iter(clash.without(first, format!("Remove the lost value from {lost}")));
        if is_patch {
            let undo = Operation::Remove { at: second.origin, extent: Extent::Field, entry: second.entry };
            ways.push(Proposal::new(Applicability::Manual, format!("Remove the replacement from {replacing}"), [undo]));
        }
        context.add(
            clash
                .diagnostic(&RULE, message)
                .at(second.origin, "this replacement wins")
                .at(first.origin, "this is lost")
                .help(help)
                .proposes(ways)
                .advises(clash.edit_to(second, gentler)),
        );
    }
}
