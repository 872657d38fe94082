use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::text;

pub const RULE: Rule = Rule {
    name: "skipped-target",
    default: Some(Severity::Warning),
    documentation: include_str!("skipped_target.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    // Three remote files in one kustomization have one remedy, and so are one finding.
    for skips in view.layer.skips.chunk_by(|a, b| a.kind.remedy() == b.kind.remedy() && a.at.file == b.at.file) {
        let (first, remedy) = (&skips[0], skips[0].kind.remedy().to_string());
        let reasons = text::list(skips.iter().map(|skip| skip.kind.reason()), 1);
        let diagnostic = Diagnostic::new(&RULE, "", format!("the target is only partly checked: {reasons}"));
        context.add(diagnostic.complaining(&remedy).at(first.at, "this is left out").help(remedy));
    }
}
