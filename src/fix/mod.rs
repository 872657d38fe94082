//! Turns a rule's operations into edits of source text. Each changes only its own bytes.

mod comments;
mod insertion;
mod lines;
mod mentions;
mod outline;
mod pointers;
mod reliance;
mod removal;
mod spelling;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use write::{WriteError, write};

use crate::rules::Operation;
use crate::source::{File, Files, OnceMap};
use crate::yaml::{FileId, Origin};
use mentions::Mentions;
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
    mentions: OnceLock<Mentions>,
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
        Self { files, outlines: OnceMap::default(), mentions: OnceLock::new() }
    }

    fn outline(&self, file: FileId) -> Option<Arc<Outline>> {
        self.outlines.get_or_init(&file, || Outline::of(self.files.get(file)?).map(Arc::new))
    }

    /// Those of an operation that is no removal, which are planned together.
    fn splices(&self, operation: &Operation) -> Option<Vec<Splice>> {
        let id = operation.file();
        let (file, outline) = (self.files.get(id)?, || self.outline(id));
        Some(match operation {
            Operation::Remove { .. } | Operation::RemoveKey(_) | Operation::DeleteFile(_) => Vec::new(),
            Operation::Respell { at, old, new } => vec![spelling::respell(&file, *at, old, new)?],
            Operation::Rename { at, old, new } => vec![spelling::rename(&*outline()?, *at, old, new)?],
            Operation::Quote(at) => spelling::quote(&file, *at)?.into(),
            Operation::Unquote(at) => spelling::unquote(&file, *at)?.into(),
            Operation::Disallow { comment, rule } => vec![spelling::disallow(&file, *comment, rule)?],
            Operation::DeleteBeside { at, key } => vec![insertion::delete_beside(&*outline()?, *at, key)?],
            Operation::List { field, path, .. } => vec![insertion::list(&*outline()?, field, path)?],
            Operation::Reindex { at, depth, by, test } => {
                pointers::reindex(&*outline()?, *at, *depth, *by, test.as_ref())?
            }
        })
    }

    /// `None` if the text is not written in a way that allows them all.
    pub fn edits(&self, operations: &[Operation]) -> Option<Edits> {
        let removal = removal::plan(self, operations)?;
        let mut splices = removal.splices;
        for operation in operations {
            for splice in self.splices(operation)? {
                splices.entry(operation.file()).or_default().push(splice);
            }
        }
        let deleted = operations.iter().filter(|it| matches!(it, Operation::DeleteFile(_))).map(Operation::file);
        let mut files: BTreeMap<FileId, FileEdit> = BTreeMap::new();
        for (id, splices) in splices {
            files.insert(id, FileEdit { file: self.files.get(id)?, splices: Some(ordered(splices)?) });
        }
        for id in deleted {
            files.insert(id, FileEdit { file: self.files.get(id)?, splices: None });
        }
        let mut files = Vec::from_iter(files.into_values());
        files.sort_by(|a, b| a.file.path.cmp(&b.file.path));
        if files.is_empty() { None } else { Some(Edits { files, unlisted: removal.unlisted }) }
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
