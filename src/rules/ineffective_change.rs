//! An edit that the apply would not carry out.

use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::{Planned, Unapplied};
use crate::yaml::Step;

pub const RULE: Rule = Rule {
    name: "ineffective-change",
    default: Some(Severity::Warning),
    documentation: include_str!("ineffective_change.md"),
    check: Check::Change(check),
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for edit in &planned.ineffective {
        let path = &edit.path;
        let help = match path.0.last() {
            _ if planned.id.kind == "Secret" => "Write the Secret's values under `data`, with this key set to null.",
            Some(Step::Key(key)) if key == "serviceAccountName" => "Write `serviceAccountName: default`.",
            Some(Step::Key(key)) if key == "clusterIP" => "A Service stays headless for life; give it a new name.",
            Some(Step::Item(_)) => {
                "Client-side apply takes elements with one merge key for the same. Apply server-side."
            }
            _ => "Write the value that you want in place of leaving it out.",
        };
        let outcome = if edit.is_removal {
            "is removed, but the object will keep it"
        } else {
            "is changed, but the object will not be"
        };
        let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), format!("{path} {outcome}"))
            .at(planned.origin(path), if edit.is_removal { "removed from here" } else { "this has no effect" })
            .help(help);
        diagnostics.push(diagnostic);
    }
    if let Some(Unapplied { reason, surprise: Some(path), .. }) = &planned.unapplied {
        let message = format!("{path} is changed, but that is not applied, since {reason}");
        let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), message.trim_start())
            .at(planned.origin(path), "this has no effect")
            .help("If the cluster is to get this edit, lift that setting, or make the edit there by hand.");
        diagnostics.push(diagnostic);
    }
    diagnostics
}
