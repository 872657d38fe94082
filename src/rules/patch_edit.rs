//! Help for a patch that has other users, whom an edit to it would harm.

use super::{Diagnostic, Label};
use crate::render::{Act, Author};
use crate::source::{Files, paths};
use crate::yaml::Origin;

/// An edit to a patch that a diagnostic's help advises.
#[derive(Clone, Debug)]
pub struct PatchEdit {
    pub patch: Origin,
    pub entry: Origin,
    /// The component that lists the patch, unless the fault lies within that component.
    pub component: Option<String>,
    /// As in "remove the delete". It names no file.
    action: String,
}

/// Who else needs a patch as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    None,
    Entries,
    /// Targets that list its component and do not have the finding.
    Targets,
}

impl PatchEdit {
    pub fn new(act: &Act, action: impl Into<String>) -> Self {
        Self { component: act.scope.component.clone(), ..Self::by_author(&act.author, action) }
    }

    pub fn by_author(author: &Author, action: impl Into<String>) -> Self {
        Self { patch: author.body, entry: author.entry, component: None, action: action.into() }
    }

    fn advice(&self, sharing: Sharing, files: &Files) -> String {
        let (path, action) = (files.path_of(self.patch), &self.action);
        let file = paths::file_name(&path);
        match (sharing, &self.component) {
            (Sharing::Entries, _) => {
                format!("since other entries share {file}, drop this entry, or give it a copy and there {action}")
            }
            (Sharing::Targets, Some(component)) => {
                format!("since other targets use {component}, leave it out here, or use a copy and there {action}")
            }
            _ => format!("in {path}, {action}"),
        }
    }
}

impl Diagnostic {
    /// If the help would edit a shared patch, words it anew and points at that patch's entry.
    pub fn protect_shared_patches(&mut self, files: &Files, sharing_of: impl Fn(&PatchEdit) -> Sharing) {
        let sharings: Vec<Sharing> = self.patch_edits.iter().map(sharing_of).collect();
        if sharings.iter().all(|sharing| *sharing == Sharing::None) {
            return;
        }
        let primary = self.labels.first().map(|label| label.origin.file);
        let mut options = Vec::new();
        for (edit, sharing) in self.patch_edits.iter().zip(sharings) {
            options.push(edit.advice(sharing, files));
            if sharing == Sharing::Entries && self.labels.iter().all(|label| label.origin != edit.entry) {
                let label = Label { origin: edit.entry, text: "this entry applies a shared patch".to_owned() };
                let leads = primary == Some(edit.patch.file) && options.len() == 1;
                self.labels.insert(if leads { 0 } else { self.labels.len() }, label);
            }
        }
        options.dedup();
        self.help = options.join("; or, ");
    }
}
