use rustc_hash::FxHashMap;

use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule};
use crate::patch::DIRECTIVE;
use crate::render::{Act, Role};
use crate::yaml::Origin;

pub const RULE: Rule = Rule {
    name: "multiple-deletes",
    default: None,
    documentation: include_str!("multiple_deletes.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    let mut first_for: FxHashMap<(usize, usize), (&Act, Origin)> = FxHashMap::default();
    for (act, selection) in view.patches().filter(|(act, _)| act.author.role == Role::MergePatch) {
        let mut directive = None;
        for patch in &selection.values {
            patch.walk(&mut |node| {
                directive = directive.or(node.get(DIRECTIVE).filter(|value| value.text() == "delete"))
            });
        }
        let Some(directive) = directive else { continue };
        for touch in &act.touches {
            let (first, first_at) = *first_for
                .entry((touch.slot, std::sync::Arc::as_ptr(&act.scope).addr()))
                .or_insert((act, directive.origin));
            if !std::ptr::eq(first, act) {
                let diagnostic =
                    Diagnostic::new(&RULE, touch.id.to_string(), "two patches each hold a `$patch: delete`")
                        .at(directive.origin, "the second")
                        .at(first_at, "the first")
                        .help("put both deletes in one patch: `patchlint merge` writes it");
                context.add(diagnostic.symptom_of(&act.author).by(&first.author));
            }
        }
    }
}
