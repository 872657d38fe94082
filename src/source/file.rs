//! Files that have been read, and the table that turns an origin back into a line.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use encoding_rs::Encoding;

use crate::yaml::{self, Document, FileId, Origin, ParseError};

pub struct File {
    pub id: FileId,
    /// As reports show it.
    pub path: String,
    content: Content,
    line_starts: OnceLock<Vec<u32>>,
    documents: OnceLock<Result<Vec<Document>, ParseError>>,
}

enum Content {
    Utf8(String),
    Utf16 { bytes: Vec<u8>, text: String },
    Binary { bytes: Vec<u8>, valid_start: String },
}

/// Lines and columns start at 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl File {
    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Utf8(text) => text.as_bytes(),
            Content::Utf16 { bytes, .. } | Content::Binary { bytes, .. } => bytes,
        }
    }

    /// The text that origins point into, without a byte order mark.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Utf8(text) => text.strip_prefix('\u{feff}').unwrap_or(text),
            Content::Utf16 { text, .. } => text,
            Content::Binary { valid_start, .. } => valid_start,
        }
    }

    pub fn is_utf16(&self) -> bool {
        matches!(self.content, Content::Utf16 { .. })
    }

    pub fn origin(&self) -> Origin {
        Origin::whole_file(self.id)
    }

    /// Parsed on first use.
    pub fn documents(&self) -> Result<&[Document], ParseError> {
        let parsed = self.documents.get_or_init(|| match &self.content {
            Content::Binary { valid_start, .. } => {
                Err(ParseError::encoding(Origin::new(self.id, valid_start.len()..valid_start.len())))
            }
            _ => yaml::parse(self.text(), self.id),
        });
        parsed.as_deref().map_err(Clone::clone)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let text = self.text().as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|at| !text[*at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts().partition_point(|start| *start <= offset);
        let before = self.line_starts()[line - 1] as usize..self.text().floor_char_boundary(offset as usize);
        Position { line, column: 1 + self.text().get(before).map_or(0, |text| text.chars().count()) }
    }

    /// The bytes of a line in the text, without its ending.
    pub fn line_span(&self, line: usize) -> Option<std::ops::Range<usize>> {
        let start = *self.line_starts().get(line.checked_sub(1)?)? as usize;
        Some(start..start + self.text()[start..].split_terminator(['\n', '\r']).next()?.len())
    }

    pub fn line(&self, line: usize) -> Option<&str> {
        self.text().get(self.line_span(line)?)
    }
}

impl std::fmt::Debug for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)
    }
}

/// Every file of a run, from whichever source.
#[derive(Default)]
pub struct Files(RwLock<Vec<Arc<File>>>);

impl Files {
    pub fn add(&self, path: String, bytes: Vec<u8>) -> Arc<File> {
        let content = String::from_utf8(bytes).map(Content::Utf8).unwrap_or_else(|error| {
            let valid = error.utf8_error().valid_up_to();
            let bytes = error.into_bytes();
            let decoded = Encoding::for_bom(&bytes).and_then(|(encoding, mark)| {
                encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).map(String::from)
            });
            match decoded {
                Some(text) => Content::Utf16 { bytes, text },
                None => Content::Binary { valid_start: String::from_utf8_lossy(&bytes[..valid]).into_owned(), bytes },
            }
        });
        let mut files = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file = Arc::new(File { id, path, content, line_starts: OnceLock::new(), documents: OnceLock::new() });
        files.push(file.clone());
        file
    }

    pub fn get(&self, id: FileId) -> Option<Arc<File>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(id.0 as usize).cloned()
    }

    pub fn all(&self) -> Vec<Arc<File>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The file and position at which an origin starts.
    pub fn locate(&self, origin: Origin) -> Option<(Arc<File>, Position)> {
        let file = self.get(origin.file)?;
        let position = file.position(origin.start);
        Some((file, position))
    }

    /// `path:line`, for messages.
    pub fn describe(&self, origin: Origin) -> Option<String> {
        self.locate(origin).map(|(file, position)| format!("{}:{}", file.path, position.line))
    }
}
