//! An immutable field changes.

use super::support::refusal;
use super::{Check, Diagnostic, Rule, Severity};
use crate::plan::Planned;
use crate::validate::Action;

pub const RULE: Rule = Rule {
    name: "immutable-change",
    default: Some(Severity::Error),
    documentation: include_str!("immutable_change.md"),
    checks: &[Check::Change(check)],
};

fn check(planned: &Planned) -> Vec<Diagnostic> {
    if planned.action != Some(Action::Recreate) || planned.is_forced {
        return Vec::new();
    }
    let otherwise = match planned.id.kind.as_str() {
        "Job" | "Pod" | "ConfigMap" | "Secret" => "give the object a new name",
        "StatefulSet" => "delete it with `kubectl delete --cascade=orphan` before the apply, which keeps its pods",
        "PersistentVolumeClaim" | "PersistentVolume" => {
            "make a new one and copy the data, since deleting this one may lose it"
        }
        "CustomResourceDefinition" => "migrate to a new CRD, since deleting this one deletes all its objects",
        _ => "delete the object before the apply",
    };
    refusal::diagnostics(&RULE, planned, "this changes it", &format!("Keep the old value, or {otherwise}."))
}
