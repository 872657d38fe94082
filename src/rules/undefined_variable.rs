//! A Flux variable that has no value and no default.

use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Proposal, Rule, Severity};
use crate::render::UndefinedVariable;

pub const RULE: Rule = Rule {
    name: "undefined-variable",
    default: Some(Severity::Warning),
    documentation: include_str!("undefined_variable.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for UndefinedVariable { name, at, nearest } in &view.layer.undefined_variables {
        let help = match nearest {
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None => format!(
                "Set it under `postBuild`, give it a default as in `${{{name}:=value}}`, or write `$${{{name}}}` if it is not for Flux."
            ),
        };
        let message =
            format!("the variable `{name}` has no value, so Flux leaves an empty string, and from 2.9 on fails");
        let correction = |meant| Proposal::respelling(*at, &format!("${{{name}}}"), &format!("${{{meant}}}"));
        let diagnostic = Diagnostic::new(&RULE, "", message).identified_by(name.as_str()).at(*at, "used here");
        let diagnostic = Diagnostic { refused: vec![*at], ..diagnostic };
        context.add(diagnostic.help(help).proposes(nearest.as_ref().map(correction)));
    }
}
