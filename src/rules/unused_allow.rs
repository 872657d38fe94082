use super::{Check, Diagnostic, Rule, Severity};
use crate::yaml::Origin;

pub const RULE: Rule = Rule {
    name: "unused-allow",
    default: Some(Severity::Warning),
    documentation: include_str!("unused_allow.md"),
    check: Check::Run,
};

/// `problem` says why the comment can never work, if that is so.
pub fn diagnostic(rule: &str, comment: Origin, problem: Option<String>) -> Diagnostic {
    Diagnostic::new(&RULE, "", format!("this comment allows `{rule}`, but silences nothing"))
        .at(comment, "unused")
        .help(
            problem.unwrap_or_else(|| {
                "remove it, or move it on or just above a line that the finding points at".to_owned()
            }),
        )
}
