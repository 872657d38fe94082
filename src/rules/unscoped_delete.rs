use super::linter::{LayerView, RuleContext};
use super::support::clashes::deletes_resource;
use super::{Check, Diagnostic, Rule, Severity};
use crate::render::Act;

pub const RULE: Rule = Rule {
    name: "unscoped-delete",
    default: Some(Severity::Error),
    documentation: include_str!("unscoped_delete.md"),
    checks: &[Check::Layer(check)],
};

pub fn is_unscoped(act: &Act) -> bool {
    let selector = act.selection.as_ref().map(|selection| &selection.selector);
    selector.is_some_and(|selector| selector.is_target && !selector.has_patterns() && !selector.has_label_tests())
        && deletes_resource(act)
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    let mut emptied = false;
    for (act, selection) in view.patches() {
        if emptied && selection.slots.is_empty() {
            context.explain(act);
        }
        if is_unscoped(act) {
            emptied = true;
            let Some(patch) = act.patch() else { continue };
            let meant = format!("{}/{}", patch.text_at(&["kind"]), patch.text_at(&["metadata", "name"]));
            let message = format!("the empty target makes this patch delete every resource, not just {meant}");
            let diagnostic = Diagnostic::new(&RULE, "", message)
                .identified_by(&meant)
                .at(selection.selector.origin, "this selects everything")
                .at(act.author.body, "with a target, the name here is ignored")
                .help("remove `target`, so that the patch's own kind and name select the resource");
            context.add(diagnostic.by(&act.author));
        }
    }
}
