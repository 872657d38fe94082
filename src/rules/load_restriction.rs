use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Reach, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "load-restriction",
    default: Some(Severity::Warning),
    documentation: include_str!("load_restriction.md"),
    checks: &[Check::Layer(check)],
};

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    if let Some(entry) = view.layer.foreign_reads.first() {
        let diagnostic = Diagnostic::new(&RULE, "", "a kustomization reads a file outside its folder, which plain `kustomize build` refuses")
            .at(*entry, "this is outside the folder")
            .help("if you build with `--load-restrictor LoadRestrictionsNone`, pass it here too or put `loadRestrictor: LoadRestrictionsNone` in .patchlint.yaml; if not, move the file into a base or component");
        context.add(diagnostic.reaching(Reach::Run));
    }
}
