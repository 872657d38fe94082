//! A server-side apply changes a field of another manager.

use super::support::refusal;
use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::Planned;
use crate::validate::Action;

pub const RULE: Rule = Rule {
    name: "ownership-conflict",
    default: Some(Severity::Error),
    documentation: include_str!("ownership_conflict.md"),
    checks: &[Check::Change(check)],
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Conflict) {
        return Vec::new();
    }
    let help = "Leave the field to its owner by removing it from the manifest, or take it with --force-conflicts (`diff.apply` in .patchlint.yaml).";
    refusal::diagnostics(&RULE, planned, "this differs from the owner's value", help)
}
