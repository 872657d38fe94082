//! What relies on text in ways that no trial can show: comments, and files that patchlint does not render.

use std::collections::BTreeSet;

use super::mentions::{Mention, Mentions, words};
use super::{Editor, Edits, comments};
use crate::render::KUSTOMIZATION_FILES;
use crate::rules::Operation;
use crate::source::{File, Source, paths};

fn is_kustomization(path: &str) -> bool {
    KUSTOMIZATION_FILES.contains(&paths::file_name(path))
}

fn is_component(file: &File) -> bool {
    let documents = file.documents().unwrap_or_default();
    documents.first().is_some_and(|document| document.root.text_at(&["kind"]) == "Component")
}

/// Whether a trial renders it, as it does every kustomization that git does not ignore.
fn is_tried(source: &Source, path: &str) -> bool {
    is_kustomization(path) && source.list("", true).is_ok_and(|files| files.iter().any(|file| file == path))
}

/// A saved report names the very files that are to be fixed, and applies none. A `package.json` holds commands.
fn is_data(path: &str) -> bool {
    (path.ends_with(".json") || path.ends_with(".sarif")) && paths::file_name(path) != "package.json"
}

impl Editor<'_> {
    fn mentions(&self, source: &Source) -> &Mentions {
        self.mentions.get_or_init(|| {
            let files = self.files.all();
            Mentions::search(source.root(), files.iter().map(|file| file.path.as_str()))
        })
    }

    /// Whether anyone may need what `operations` remove, though every render that is known stays the same.
    pub fn removes_what_is_relied_on(&self, source: &Source, operations: &[Operation], edits: &Edits) -> bool {
        let mut removed_from = BTreeSet::new();
        for operation in operations {
            match operation {
                Operation::Remove { at, entry, .. } => drop(removed_from.insert((at.file, entry.file))),
                Operation::Disallow { .. } if edits.files.iter().any(comments::is_cut) => return true,
                _ => {}
            }
        }
        if removed_from.is_empty() {
            return false;
        }
        // The marker in a patch that is no longer listed does nothing, even if its file stays.
        let mut unlisted = edits.unlisted.iter().filter_map(|origin| self.files.get(origin.file));
        if edits.files.iter().any(comments::is_commented) || unlisted.any(|file| comments::has_comment(file.text())) {
            return true;
        }
        removed_from.into_iter().any(|(patch, lister)| {
            let (Some(patch), Some(lister)) = (self.files.get(patch), self.files.get(lister)) else { return true };
            let is_edited = patch.id != lister.id && edits.files.iter().any(|edit| edit.file.id == patch.id);
            is_edited && self.has_untried_reader(source, &patch, &lister)
                || is_component(&lister) && self.has_untried_user(source, paths::parent(&lister.path))
        })
    }

    /// What does nothing for `lister` may do something for a script that applies the same file.
    fn has_untried_reader(&self, source: &Source, patch: &File, lister: &File) -> bool {
        let mut mentions = self.mentions(source).of(&patch.path, source);
        mentions
            .any(|Mention { by, .. }| *by != patch.path && *by != lister.path && !is_data(by) && !is_tried(source, by))
    }

    fn has_untried_user(&self, source: &Source, component: &str) -> bool {
        let mut mentions = self.mentions(source).of(component, source);
        mentions.any(|Mention { by, .. }| is_kustomization(by) && !is_tried(source, by))
    }

    /// Whether anything still names a file that loses its entry by `edits`.
    pub fn leaves_unlisted_file_named(&self, source: &Source, edits: &Edits) -> bool {
        let is_left = |mention: &Mention| {
            let has_word = |text: &str| words(text).any(|word| word == mention.word);
            if let Some(edit) = edits.files.iter().find(|edit| edit.file.path == mention.by) {
                return edit.text().is_some_and(|text| has_word(&text));
            }
            // An earlier fix may have taken the entry out, which is not yet on disk.
            !is_kustomization(&mention.by) || source.read(&mention.by).is_ok_and(|file| has_word(file.text()))
        };
        edits.unlisted.iter().any(|origin| {
            let path = self.files.path_of(*origin);
            self.mentions(source).of(&path, source).any(|mention| mention.by != path && is_left(mention))
        })
    }
}
