use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::render::DropCause;

pub const RULE: Rule = Rule {
    name: "dropped-documents",
    default: Some(Severity::Error),
    documentation: include_str!("dropped_documents.md"),
    checks: &[Check::Layer(check)],
};

const MAX_LABELS: usize = 5;
const ONE_DOCUMENT: &str =
    "make it one document: remove the `---` or `...` above this line, or indent both parts alike";

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for lost in view.layer.dropped_documents.chunk_by(|a, b| a.at.file == b.at.file && a.cause == b.cause) {
        let cause = lost[0].cause;
        let verb = if lost.len() == 1 { "document is" } else { "documents are" };
        let message = format!("{}, so {} more {verb} lost", cause.explanation(), lost.len());
        let (identity, help) = match cause {
            DropCause::Encoding => ("", "save the file as UTF-8, with LF or CRLF line endings"),
            DropCause::NoSeparator => ("no separator", "put `---` before it, or indent it like the text above it"),
            DropCause::NotFirst => ("not first", ONE_DOCUMENT),
            DropCause::AfterEmptyKustomization => ("empty kustomization", ONE_DOCUMENT),
        };
        let mut diagnostic = Diagnostic::new(&RULE, "", message).identified_by(identity).help(help);
        for document in lost.iter().take(MAX_LABELS) {
            diagnostic = diagnostic.at(document.at, "this document is lost");
        }
        // Only settings are lost, and the comparison shows what comes of that.
        if cause == DropCause::NotFirst {
            diagnostic = diagnostic.severity(Severity::Warning);
        }
        context.add(diagnostic);
    }
}
