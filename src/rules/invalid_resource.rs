//! The server would refuse a resource.

use super::{Check, Diagnostic, Rule, Severity, refusal};
use crate::plan::{Action, Planned};

pub const RULE: Rule = Rule {
    name: "invalid-resource",
    default: Some(Severity::Error),
    documentation: include_str!("invalid_resource.md"),
    check: Check::Change(check),
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Invalid) {
        return Vec::new();
    }
    refusal::diagnostics(
        &RULE,
        planned,
        "the server refuses this",
        "Correct the manifest; `kubectl explain` describes each field.",
    )
}
