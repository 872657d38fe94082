use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "dropped-documents",
    default: Some(Severity::Error),
    documentation: include_str!("dropped_documents.md"),
    check: Check::Layer(check),
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for lost in view.layer.dropped_documents.chunk_by(|a, b| a.file == b.file) {
        let message = format!(
            "kustomize reads only the first document of a file saved this way, so {} more {} lost",
            lost.len(),
            if lost.len() == 1 { "is" } else { "are" }
        );
        let diagnostic = Diagnostic::new(&RULE, "", message)
            .identified_by("")
            .help("save the file as UTF-8, with LF or CRLF line endings");
        context.add(
            lost.iter()
                .take(5)
                .fold(diagnostic, |diagnostic, document| diagnostic.at(*document, "this document is lost")),
        );
    }
}
