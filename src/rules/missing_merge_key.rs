use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::patch::Remark;
use crate::render::Touch;
use crate::yaml::Path;

pub const RULE: Rule = Rule {
    name: "missing-merge-key",
    default: Some(Severity::Error),
    documentation: include_str!("missing_merge_key.md"),
    check: Check::Layer(check),
};

/// The lists into which the patch put an element without its key.
pub fn lists(touch: &Touch) -> impl Iterator<Item = &Path> {
    touch.edit.journal.remarks.iter().filter_map(|remark| match remark {
        Remark::MissingKey { list, .. } => Some(list),
        _ => None,
    })
}

fn check(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for (act, touch) in view.touches() {
        for remark in &touch.edit.journal.remarks {
            let Remark::MissingKey { list, key, origin, lost } = remark else { continue };
            let names: Vec<&str> = lost.iter().map(|element| element.text_at(&[key])).collect();
            let outcome = if names.is_empty() {
                "kustomize cannot merge it".to_owned()
            } else {
                format!("kustomize drops {}", names.join(", "))
            };
            let mut diagnostic = Diagnostic::new(
                &RULE,
                touch.id.to_string(),
                format!("an element of {list} has no `{key}`, so {outcome}"),
            )
            .identified_by(list.to_string())
            .with_values(lost)
            .refusing(touch.edit.journal.writes.iter().filter_map(|write| write.after.as_ref()))
            .at(*origin, format!("this has no `{key}`"))
            .help(format!("the list is merged by `{key}`: add it, as in `{key}: {}`", names.first().unwrap_or(&"...")));
            if let Some(first) = lost.first() {
                diagnostic = diagnostic.at(first.origin, "this is lost");
            }
            context.add(diagnostic.by(&act.author));
            context.explain(act);
        }
    }
}
