//! Turns a rule's operations into edits of source text. Each changes only its own bytes.

mod insertion;
mod lines;
mod outline;
mod pointers;
mod removal;
mod spelling;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use write::{WriteError, write};

use crate::rules::Operation;
use crate::source::{File, Files, OnceMap};
use crate::yaml::{FileId, Origin};
use outline::Outline;

/// New text for a span of a file's text.
type Splice = (Range<usize>, String);

#[derive(Clone)]
pub struct FileEdit {
    pub file: Arc<File>,
    /// In order, and apart from each other. `None` deletes the file.
    pub splices: Option<Vec<Splice>>,
}

#[derive(Clone, Default)]
pub struct Edits {
    /// By path.
    pub files: Vec<FileEdit>,
    /// The patch files whose entry goes.
    pub unlisted: Vec<Origin>,
}

pub struct Editor<'a> {
    files: &'a Files,
    outlines: OnceMap<FileId, Option<Arc<Outline>>>,
}

impl FileEdit {
    /// `None` for a deleted file.
    pub fn text(&self) -> Option<String> {
        let (old, mut new, mut cursor) = (self.file.text(), String::new(), 0);
        for (span, text) in self.splices.as_ref()? {
            new.extend([&old[cursor..span.start], text]);
            cursor = span.end;
        }
        Some(new + &old[cursor..])
    }
}

impl<'a> Editor<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, outlines: OnceMap::default() }
    }

    fn outline(&self, file: FileId) -> Option<Arc<Outline>> {
        self.outlines.get_or_init(&file, || Outline::of(self.files.get(file)?).map(Arc::new))
    }

    /// `None` if the text is not written in a way that allows them all.
    pub fn edits(&self, operations: &[Operation]) -> Option<Edits> {
        let removal = removal::plan(self, operations)?;
        let (mut splices, mut deleted) = (removal.splices, Vec::new());
        for operation in operations {
            let (at, found) = match operation {
                Operation::Remove { .. } | Operation::RemoveKey(_) => continue,
                Operation::Reindex { at, depth, by, test } => {
                    let moved = pointers::reindex(&*self.outline(at.file)?, *at, *depth, *by, test.as_ref())?;
                    splices.entry(at.file).or_default().extend(moved);
                    continue;
                }
                Operation::DeleteFile(at) => {
                    deleted.push(at.file);
                    continue;
                }
                Operation::Respell { at, old, new } => {
                    (at, spelling::respell(&*self.files.get(at.file)?, *at, old, new)?)
                }
                Operation::Rename { at, old, new } => (at, spelling::rename(&*self.outline(at.file)?, *at, old, new)?),
                Operation::Quote(at) => (at, spelling::quote(&*self.files.get(at.file)?, *at)?),
                Operation::Unquote(at) => (at, spelling::unquote(&*self.files.get(at.file)?, *at)?),
                Operation::Disallow { comment, rule } => {
                    (comment, spelling::disallow(&*self.files.get(comment.file)?, *comment, rule)?)
                }
                Operation::DeleteBeside { at, key } => {
                    (at, insertion::delete_beside(&*self.outline(at.file)?, *at, key)?)
                }
                Operation::List { kustomization: at, field, path } => {
                    (at, insertion::list(&*self.outline(at.file)?, field, path)?)
                }
            };
            splices.entry(at.file).or_default().push(found);
        }
        let mut files: BTreeMap<FileId, FileEdit> = BTreeMap::new();
        for (id, splices) in splices {
            files.insert(id, FileEdit { file: self.files.get(id)?, splices: Some(ordered(splices)?) });
        }
        for id in deleted {
            files.insert(id, FileEdit { file: self.files.get(id)?, splices: None });
        }
        let mut files = Vec::from_iter(files.into_values());
        files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        (!files.is_empty()).then_some(Edits { files, unlisted: removal.unlisted })
    }
}

/// Deletions may overlap each other, and nothing else may.
fn ordered(mut splices: Vec<Splice>) -> Option<Vec<Splice>> {
    splices.sort_by_key(|(span, _)| (span.start, span.end));
    splices.dedup();
    let mut apart: Vec<Splice> = Vec::new();
    for (span, text) in splices {
        match apart.last_mut().filter(|(last, _)| span.start < last.end) {
            Some((last, last_text)) if text.is_empty() && last_text.is_empty() => last.end = last.end.max(span.end),
            Some(_) => return None,
            None => apart.push((span, text)),
        }
    }
    Some(apart)
}
