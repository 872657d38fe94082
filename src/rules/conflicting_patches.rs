use super::linter::{LayerView, RuleContext};
use super::support::clashes::{Clash, Kind, Party};
use super::{Check, Condition, Diagnostic, Rule, Severity};
use crate::patch::Remark;
use crate::render::Role;
use crate::yaml::Node;

pub const RULE: Rule = Rule {
    name: "conflicting-patches",
    default: Some(Severity::Error),
    documentation: include_str!("conflicting_patches.md"),
    checks: &[Check::Layer(check)],
};

/// A local patch that restates a shared patch's comma-separated settings, and adds its own, loses none of them.
fn extends_shared_value(clash: &Clash<'_>) -> bool {
    let [shared, local] =
        [&clash.first, &clash.second].map(|party| party.value.as_ref().map_or("", Node::text).split([',', '"', '}']));
    let is_override = clash.first.act.author.shared && !clash.second.act.author.shared;
    is_override
        && shared.clone().any(|part| !part.is_empty())
        && shared.filter(|part| !part.is_empty()).all(|part| local.clone().any(|own| own == part))
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for clash in &view.clashes {
        let diagnostic = match clash.kind {
            Kind::Conflict if !extends_shared_value(clash) => overwritten(clash, context),
            Kind::Repeat => added_twice(clash, context),
            _ => continue,
        };
        let ways = [(&clash.first, "earlier"), (&clash.second, "later")].map(|(party, when)| {
            clash.without(party, format!("Remove the {when} value from {}", context.file_of(party.origin)))
        });
        let rivals = Some([clash.first.writer(), clash.second.writer()]);
        let field = Some(clash.first.path.to_string());
        context.add(Diagnostic { rivals, field, ..diagnostic.proposes(ways.into_iter().flatten()) });
    }
}

fn both_writes(clash: &Clash<'_>, context: &RuleContext<'_>) -> String {
    let (first, second) = (&clash.first, &clash.second);
    let [lost, winning] = context.show_both(clash);
    match first.path == second.path {
        true if lost == winning => format!("{} is set to two different values", first.path),
        true => format!("{} is set to {lost}, then to {winning}", first.path),
        false => format!("{} is set to {lost}, then {} is set to {winning}", first.path, second.path),
    }
}

fn help(clash: &Clash<'_>, context: &RuleContext<'_>) -> String {
    let (first, second) = (&clash.first, &clash.second);
    let (loser, winner) = (context.file_of(first.origin), context.file_of(second.origin));
    if second.value.as_ref().is_some_and(Node::is_list) {
        return format!(
            "this list has no merge key, so the one in {winner} replaces it whole: put all its elements in one patch, or append with a JSON patch (`op: add`, a `path` that ends in `/-`)"
        );
    }
    let is_own_generator =
        matches!(first.act.author.role, Role::Generator { .. }) && first.act.scope.encloses(&second.act.scope);
    let cause = match second.act.author.role {
        _ if is_own_generator && clash.is_between_components() => {
            return "a kustomization's generators run before its components: set the key with a patch, which runs after them".to_owned();
        }
        Role::Images => "the later `images` entry wins",
        Role::Replicas => "the later `replicas` entry wins",
        Role::Generator { .. } => "the later generator wins",
        _ if is_own_generator => "patches run after generators, whatever their order in the file",
        _ if loser == winner => "the later patch wins",
        _ => {
            return format!(
                "{winner} runs later and wins: remove the field from {loser}, or from {winner} if the first value is the right one"
            );
        }
    };
    format!("{cause}: keep the value that you mean and remove the other")
}

fn overwritten(clash: &Clash<'_>, context: &RuleContext<'_>) -> Diagnostic {
    let (first, second) = (&clash.first, &clash.second);
    let mut diagnostic = clash.diagnostic(&RULE, both_writes(clash, context));
    // The second must write the scalar by itself: a list around it may lose more.
    let is_scalar =
        |party: &Party<'_>| party.value.as_ref().is_some_and(|it| it.is_scalar() && it.origin == party.origin);
    if clash.is_between_components() && is_scalar(first) && is_scalar(second) && second.act.failure.is_none() {
        diagnostic.conditions.push(Condition::LostEverywhere(first.origin));
    }
    let actions = match second.value.as_ref().is_some_and(Node::is_list) {
        true => ["write the elements of both lists", "remove the list"],
        false => ["remove the field that wins", "remove the field that is lost"],
    };
    diagnostic
        .at(second.origin, "this wins")
        .at(first.origin, "this is lost")
        .help(help(clash, context))
        .advises(clash.edit_to(second, actions[0]))
        .advises(clash.edit_to(first, actions[1]))
}

fn added_twice(clash: &Clash<'_>, context: &RuleContext<'_>) -> Diagnostic {
    let message = format!("{}, in a second element with the same key", both_writes(clash, context));
    let mut diagnostic = clash.diagnostic(&RULE, message);
    for remark in clash.second.act.touches.iter().flat_map(|touch| &touch.edit.journal.remarks) {
        if let Remark::Repeat { origin, earlier, added } = remark
            && *origin == clash.second.origin
        {
            // The server points at either element, or at its key.
            diagnostic.refused.extend([earlier.origin, added.origin]);
            for entry in earlier.entries() {
                if let Some(same) = added.get(&entry.key).filter(|other| **other == entry.value) {
                    diagnostic.refused.extend([entry.value.origin, same.origin]);
                }
            }
        }
    }
    diagnostic
        .advises(clash.edit_to(&clash.second, "remove the element"))
        .advises(clash.edit_to(&clash.first, "remove the element"))
        .at(clash.second.origin, "this adds the element again")
        .at(clash.first.origin, "this is in the list already")
        .help("a JSON `add` does not merge, so the list holds both: keep the element in one patch")
}
