//! What the three rules about a refused apply have in common.

use crate::gitops::ApplyOptions;
use crate::plan::Planned;
use crate::rules::{Applicability, Diagnostic, Operation, Proposal, Reach, Rule, Severity};
use crate::validate::{Action, ApplyProblem, Correction, ProblemKind};
use crate::yaml::{Node, Origin};

/// A finding for each problem. Immutable fields have one remedy between them, so they are one finding.
pub fn diagnostics(rule: &'static Rule, planned: &Planned, label: &str, help: &str) -> Vec<Diagnostic> {
    let diagnostic = |problems: &[ApplyProblem]| {
        let first = problems.iter().find(|problem| problem.doubt.is_none()).or(problems.first())?;
        let others = match problems.len() - 1 {
            0 => String::new(),
            1 => ", nor can 1 other changed field".to_owned(),
            count => format!(", nor can {count} other changed fields"),
        };
        let doubt = first.doubt.as_ref().map(|doubt| crate::text::doubt(doubt.reason())).unwrap_or_default();
        let mut diagnostic = Diagnostic::new(rule, planned.id.to_string(), format!("{first}{others}{doubt}"))
            .at(planned.origin(&first.path), label)
            .help(first.help.as_deref().unwrap_or(help))
            .with_values(problems.iter().filter_map(|problem| planned.manifest.follow(&problem.path.0)))
            .proposes(proposal(planned, first))
            .identified_by(&first.path)
            .complaining(&first.message);
        // A field that Helm has let through so far is news once it applies server-side.
        if planned.options.as_ref().is_some_and(ApplyOptions::is_server_side_helm) {
            diagnostic = diagnostic.with_values([&Node::string("server-side", Origin::NONE)]);
        }
        if first.kind == ProblemKind::Objection && first.path.starts_with_keys(&["metadata", "namespace"]) {
            diagnostic.reach = Reach::Target;
        }
        if first.doubt.is_some() {
            diagnostic.severity = Severity::Warning;
        }
        diagnostic.problem = Some(first.kind);
        diagnostic.is_in_baseline = problems.iter().all(|problem| problem.is_old);
        Some(diagnostic)
    };
    planned.problems.chunk_by(|problem, _| problem.action == Action::Recreate).filter_map(diagnostic).collect()
}

fn proposal(planned: &Planned, problem: &ApplyProblem) -> Option<Proposal> {
    let at = planned.origin(&problem.path);
    let proposal = match problem.correction.as_ref()? {
        Correction::Key(meant) => Proposal::renaming(at, problem.path.0.last()?.as_key()?, meant),
        Correction::Quoted => Proposal::new(Applicability::Unsafe, "Put the value in quotes", [Operation::Quote(at)]),
        Correction::Unquoted => Proposal::new(Applicability::Unsafe, "Remove the quotes", [Operation::Unquote(at)]),
    };
    Some(if problem.doubt.is_some() { Proposal { applicability: Applicability::Manual, ..proposal } } else { proposal })
}
