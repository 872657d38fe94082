//! A deletion takes data or other objects with it.

use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::{Planned, loss_with};
use crate::validate::Action;
use crate::yaml::Path;

pub const RULE: Rule = Rule {
    name: "destructive-delete",
    default: Some(Severity::Warning),
    documentation: include_str!("destructive_delete.md"),
    checks: &[Check::Change(check)],
};

fn is_contested_by_set(planned: &Planned) -> bool {
    planned.contested_by.as_ref().is_some_and(|taker| taker.kind == "ApplicationSet")
        && planned.manifest.at(&["metadata", "finalizers"]).is_some_and(|finalizers| !finalizers.is_blank())
}

fn check(planned: &Planned) -> Vec<Diagnostic> {
    let loss = match loss_with(&planned.id) {
        Some(loss) => loss,
        // Kubernetes itself deletes the Applications of a set that is gone, whatever another set is about to do.
        None if planned.id.is("argoproj.io", "Application") && is_contested_by_set(planned) => {
            "its finalizer deletes its objects too"
        }
        None => return Vec::new(),
    };
    let (fate, path, label, help) = match (planned.action, &planned.contested_by) {
        (Some(Action::Delete), Some(taker)) => (
            format!("Helm deletes it although {}/{} applies it now", taker.kind, taker.name),
            None,
            "the release has it here",
            "First give it the annotation `helm.sh/resource-policy: keep`, in a change of its own. Then move it.",
        ),
        (Some(Action::Recreate), _) if planned.reinstalled_at.is_some() => (
            "it is deleted when Flux uninstalls its release to install it anew".to_owned(),
            None,
            "this makes it another release",
            "Undo this, or first give the object the annotation `helm.sh/resource-policy: keep` in a change of its own.",
        ),
        (Some(Action::Delete), _) if !planned.has_moved => (
            "it is deleted".to_owned(),
            None,
            if planned.chart.is_some() { "this release loses it" } else { "it was declared here" },
            "If that is not meant, put the resource back. A new name or namespace also deletes the old object.",
        ),
        (Some(Action::Recreate), _) if planned.is_forced => (
            "its controller deletes it by force and creates it again".to_owned(),
            planned.problems.first().map(|problem| &problem.path),
            "this change needs a new object",
            "If that is not meant, undo the change, or stop the controller from forcing it.",
        ),
        (None, Some(taker)) => (
            format!("it may be pruned before {}/{} takes it over", taker.kind, taker.name),
            None,
            "its old deployer has it here",
            "First stop its old deployer from deleting it, in a change of its own. Then move it.",
        ),
        _ => return Vec::new(),
    };
    let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), format!("{fate}, and {loss}"))
        .at(planned.origin(path.unwrap_or(&Path::default())), label)
        .help(help);
    vec![diagnostic.identified_by(planned.id.to_string())]
}
