//! An edit to a value that a setting of an Argo CD Application overrides. It is one kind of `ineffective-change`.

use rustc_hash::FxHashMap;

use super::Diagnostic;
use super::ineffective_change::RULE;
use crate::gitops::{Overridden, OverriddenPlace, is_override_file};
use crate::source::{Files, paths};
use crate::yaml::{Node, Origin};

/// What one Application overrides on each side of a pull request.
pub struct OverrideView<'a> {
    pub before: &'a [Overridden],
    pub after: &'a [Overridden],
    pub files: &'a Files,
    /// Whether the value written here reaches the output of any target.
    pub takes_effect: &'a dyn Fn(Origin) -> bool,
}

pub(super) fn check(view: &OverrideView<'_>) -> Vec<Diagnostic> {
    let earlier: FxHashMap<_, _> = view.before.iter().map(|before| (&before.place, before)).collect();
    let mut diagnostics = Vec::new();
    for after in view.after {
        let (Some(before), Some(lost)) = (earlier.get(&after.place), &after.lost) else { continue };
        // If the result changes too, the edit got through in part, or its author knows of the override.
        if before.winner != after.winner {
            continue;
        }
        let Some(edit) = lost_edit(lost, before.lost.as_ref(), Some(&after.winner)) else { continue };
        let file = view.files.path_of(after.winner.origin);
        let (winner, help) = if is_override_file(&file) {
            let help = "Make the change in that file, or remove its entry. If Argo CD Image Updater writes the file, \
                        change what that follows.";
            (paths::file_name(&file), help)
        } else if (view.takes_effect)(edit.origin) {
            // An Application that pins a value for one cluster is there to ignore what the others get.
            continue;
        } else {
            ("a setting of the Application", "Make the change in the Application, or remove its setting.")
        };
        let (subject, what) = match &after.place {
            OverriddenPlace::Field { object, path } => (object.to_string(), path.to_string()),
            OverriddenPlace::Kustomization(part) => (String::new(), format!("the kustomization's {part}")),
            OverriddenPlace::Value(name) => (String::new(), format!("the value {name}")),
            OverriddenPlace::Setting { path, .. } => (String::new(), format!("the source's {path}")),
        };
        let diagnostic = Diagnostic::new(&RULE, subject, format!("{what} is changed, but {winner} overrides it"))
            .identified_by(format!("{what} overridden"))
            .at(edit.origin, "this has no effect")
            .at(after.winner.origin, "Argo CD deploys this instead")
            .help(help);
        diagnostics.push(diagnostic);
    }
    diagnostics
}

/// The first scalar of `new` that is neither as it was, nor what wins anyway.
fn lost_edit<'a>(new: &'a Node, old: Option<&Node>, winner: Option<&Node>) -> Option<&'a Node> {
    // A parameter is always a string, so `2` and "2" are one value.
    let is_same = |other: &Node| other == new || new.is_scalar() && other.is_scalar() && other.text() == new.text();
    if old.is_some_and(is_same) || winner.is_some_and(is_same) {
        return None;
    }
    if new.is_scalar() {
        return Some(new);
    }
    for entry in new.entries() {
        let [old, winner] = [old, winner].map(|other| other?.get(&entry.key));
        if let Some(edit) = lost_edit(&entry.value, old, winner) {
            return Some(edit);
        }
    }
    new.items().iter().find_map(|item| {
        let [old, winner] = [old, winner].map(|list| list?.items().iter().find(|other| item.is_same_element(other)));
        lost_edit(item, old, winner)
    })
}
