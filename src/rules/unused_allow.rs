use super::{
    ALL, Applicability, Check, Diagnostic, Operation, Proposal, RepositoryView, Rule, Severity, named, unknown_rule,
};
use crate::render::nearest;
use crate::source::SourceError;

pub const RULE: Rule = Rule {
    name: "unused-allow",
    default: Some(Severity::Warning),
    documentation: include_str!("unused_allow.md"),
    checks: &[Check::Repository(check)],
};

/// Whether it fires depends on what a run compares or covers, so another run may need the comment.
fn depends_on_the_run(check: &Check) -> bool {
    match check {
        Check::Change(_) | Check::Release(_) | Check::Overrides(_) | Check::Repository(_) => true,
        Check::Layer(_) | Check::Resource(_) | Check::Object(_) | Check::Sides(_) | Check::Cluster(_) => false,
    }
}

fn check(view: &RepositoryView<'_>) -> Result<Vec<Diagnostic>, SourceError> {
    let mut diagnostics = Vec::new();
    for allow in view.allows.unused().filter(|allow| (view.is_fully_checked)(allow.comment)) {
        let help = match named(&allow.rule) {
            None => unknown_rule(&allow.rule),
            Some(rule) if rule.checks.iter().any(depends_on_the_run) => continue,
            Some(_) => "remove it, or move it on or just above a line that the finding points at".to_owned(),
        };
        let message = format!("this comment allows `{}`, but silences nothing", allow.rule);
        let meant = nearest(&allow.rule, ALL.iter().map(|rule| rule.name)).filter(|meant| *meant != allow.rule);
        let correction = meant.map(|meant| Proposal::respelling(allow.comment, &allow.rule, meant));
        let removal = Operation::Disallow { comment: allow.comment, rule: allow.rule.clone() };
        let applicability = if meant.is_some() { Applicability::Unsafe } else { Applicability::Safe };
        let removal = Proposal::new(applicability, "Remove the allow", [removal]).fallback();
        let diagnostic =
            Diagnostic::new(&RULE, "", message).identified_by(&allow.rule).at(allow.comment, "unused").help(help);
        diagnostics.push(diagnostic.proposes(correction).proposes([removal]));
    }
    Ok(diagnostics)
}
