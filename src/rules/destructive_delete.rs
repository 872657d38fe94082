//! A deletion takes data or other objects with it.

use super::{Check, Diagnostic, Rule, Severity};
use crate::gitops::asks_not_to_be_pruned;
use crate::plan::{Action, Planned};
use crate::yaml::Path;

pub const RULE: Rule = Rule {
    name: "destructive-delete",
    default: Some(Severity::Warning),
    documentation: include_str!("destructive_delete.md"),
    check: Check::Change(check),
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Delete) || planned.has_moved || asks_not_to_be_pruned(&planned.manifest) {
        return Vec::new();
    }
    let loss = match (planned.id.group.as_str(), planned.id.kind.as_str()) {
        ("", "Namespace") => "everything in it goes too",
        ("", "PersistentVolume" | "PersistentVolumeClaim") => "its data may go too",
        ("apiextensions.k8s.io", "CustomResourceDefinition") => "every object of its kind goes too",
        ("apps", "StatefulSet") => "its pods stop, and their claims may go too",
        _ => return Vec::new(),
    };
    let diagnostic = Diagnostic::new(&RULE, planned.id.to_string(), format!("it is deleted, and {loss}"))
        .at(planned.origin(&Path::default()), "the baseline has it here")
        .help("If that is not meant, put the resource back. A new name or namespace also deletes the old object.");
    vec![diagnostic.identified_by(planned.id.to_string())]
}
