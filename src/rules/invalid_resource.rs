//! The server would refuse a resource.

use super::support::refusal;
use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::Planned;
use crate::render::{Object, Rendered};
use crate::text::may_be_placeholder;
use crate::validate::{Action, ApplyProblem};
use crate::yaml::Node;

pub const RULE: Rule = Rule {
    name: "invalid-resource",
    default: Some(Severity::Error),
    documentation: include_str!("invalid_resource.md"),
    checks: &[Check::Change(check)],
};

/// What a target's patches write into resources that were not read. A pipeline may fill in a placeholder such as
/// `replicas: REPLICAS`, so each becomes a variable, which is never called invalid.
pub fn fragments_to_validate(rendered: &Rendered) -> Vec<Object> {
    if rendered.failure.is_some() {
        return Vec::new();
    }
    let mut fragments = rendered.fragments.objects();
    for fragment in &mut fragments {
        let fields = fragment.node.entries_mut().into_iter().flatten();
        for field in fields.filter(|field| !matches!(&*field.key, "apiVersion" | "kind" | "metadata")) {
            let filled = field.value.with_scalars(&mut |scalar, origin| {
                let is_capitals = scalar.text.chars().all(|letter| letter.is_ascii_uppercase());
                if is_capitals || may_be_placeholder(&scalar.text) {
                    Some(Node::string("${placeholder}", origin))
                } else {
                    None
                }
            });
            if let Some(filled) = filled {
                field.value = filled;
            }
        }
    }
    fragments
}

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Invalid) {
        return planned.advice.iter().map(|advice| warning(planned, advice)).collect();
    }
    let label =
        if planned.has_only_dropped_fields() { "Flux drops this without a word" } else { "the server refuses this" };
    refusal::diagnostics(&RULE, planned, label, "Correct the manifest; `kubectl explain` describes each field.")
}

fn warning(planned: &Planned, advice: &ApplyProblem) -> Diagnostic {
    let (doubt, label) = match &advice.doubt {
        Some(doubt) => (crate::text::doubt(doubt.reason()), "some servers refuse this"),
        None => (String::new(), "the server takes this, but it is likely a mistake"),
    };
    Diagnostic::new(&RULE, planned.id.to_string(), format!("{advice}{doubt}"))
        .identified_by(&advice.path)
        .complaining(&advice.message)
        .severity(Severity::Warning)
        .at(planned.origin(&advice.path), label)
        .help(advice.help.clone().unwrap_or_default())
}
