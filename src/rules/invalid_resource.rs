//! The server would refuse a resource.

use super::support::refusal;
use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::Planned;
use crate::validate::{Action, ApplyProblem};

pub const RULE: Rule = Rule {
    name: "invalid-resource",
    default: Some(Severity::Error),
    documentation: include_str!("invalid_resource.md"),
    check: Check::Change(check),
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Invalid) {
        return planned.advice.iter().map(|advice| warning(planned, advice)).collect();
    }
    refusal::diagnostics(
        &RULE,
        planned,
        "the server refuses this",
        "Correct the manifest; `kubectl explain` describes each field.",
    )
}

fn warning(planned: &Planned, advice: &ApplyProblem) -> Diagnostic {
    Diagnostic::new(&RULE, planned.id.to_string(), advice.to_string())
        .identified_by(&advice.path)
        .complaining(&advice.message)
        .severity(Severity::Warning)
        .at(planned.origin(&advice.path), "the server takes this, but it is likely a mistake")
        .help(advice.help.clone().unwrap_or_default())
}
