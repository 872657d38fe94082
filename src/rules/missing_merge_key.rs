use super::linter::{LayerView, RuleContext};
use super::{Check, Diagnostic, Rule, Severity};
use crate::patch::Remark;
use crate::render::Touch;
use crate::yaml::Path;

pub const RULE: Rule = Rule {
    name: "missing-merge-key",
    default: Some(Severity::Error),
    documentation: include_str!("missing_merge_key.md"),
    checks: &[Check::Layer(check)],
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
            let Remark::MissingKey { list, key, origin, lost, is_as_meant } = remark else { continue };
            let names: Vec<&str> =
                lost.iter().map(|element| element.text_at(&[key])).filter(|name| !name.is_empty()).collect();
            let outcome = if *is_as_meant {
                "kustomize also drops any other element that the list gets".to_owned()
            } else if names.is_empty() {
                "kustomize cannot merge it".to_owned()
            } else {
                format!("kustomize drops {}", names.join(", "))
            };
            let message = format!("an element of {list} has no `{key}`, so {outcome}");
            let help =
                format!("the list is merged by `{key}`: add it, as in `{key}: {}`", names.first().unwrap_or(&"..."));
            let mut diagnostic = Diagnostic::new(&RULE, touch.id.to_string(), message)
                .identified_by(list.to_string())
                .with_values(lost)
                .at(*origin, format!("this has no `{key}`"))
                .help(help);
            if *is_as_meant {
                diagnostic = diagnostic.severity(Severity::Warning);
            } else {
                diagnostic =
                    diagnostic.refusing(touch.edit.journal.writes.iter().filter_map(|write| write.after.as_ref()));
            }
            if let Some(first) = lost.first() {
                let label = if *is_as_meant { "this is deleted, as meant" } else { "this is lost" };
                diagnostic = diagnostic.at(first.origin, label);
            }
            context.add(diagnostic.by(&act.author));
            context.explain(act);
        }
    }
}
