//! Files that have been read, and the table that turns an origin back into a line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use encoding_rs::Encoding;

use super::encryption::is_ciphertext;
use crate::yaml::{self, Document, FileId, Node, Origin, ParseError};

pub struct File {
    pub id: FileId,
    /// As reports show it.
    pub path: String,
    content: Content,
    line_starts: OnceLock<Vec<u32>>,
    documents: OnceLock<Result<Vec<Document>, ParseError>>,
    /// The spans of the documents that are no CRDs.
    outside_definitions: Vec<Range<usize>>,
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
        self.content.text()
    }

    /// Other text as this file would store it: in its encoding, and after its byte order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let bytes = self.bytes();
        let mark = &bytes[..Encoding::for_bom(bytes).map_or(0, |(_, length)| length)];
        let unit = if mark == [0xfe, 0xff] { u16::to_be_bytes } else { u16::to_le_bytes };
        match self.is_utf16() {
            true => mark.iter().copied().chain(text.encode_utf16().flat_map(unit)).collect(),
            false => [mark, text.as_bytes()].concat(),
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

    /// Each run of documents that are no CRDs, after its offset. CRDs are most of a repository's bytes, and few searches
    /// are for them.
    pub fn outside_definitions(&self) -> impl Iterator<Item = (usize, &str)> {
        self.outside_definitions.iter().map(|span| (span.start, &self.text()[span.clone()]))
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
    pub fn line_span(&self, line: usize) -> Option<Range<usize>> {
        let start = *self.line_starts().get(line.checked_sub(1)?)? as usize;
        let next = self.line_starts().get(line).map_or(self.text().len(), |next| *next as usize);
        (start < self.text().len())
            .then(|| start..start + self.text()[start..next].trim_end_matches(['\n', '\r']).len())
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

impl Content {
    fn text(&self) -> &str {
        match self {
            Self::Utf8(text) => text.strip_prefix('\u{feff}').unwrap_or(text),
            Self::Utf16 { text, .. } => text,
            Self::Binary { valid_start, .. } => valid_start,
        }
    }

    fn decode(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map(Self::Utf8).unwrap_or_else(|error| {
            let valid = error.utf8_error().valid_up_to();
            let bytes = error.into_bytes();
            let decoded = Encoding::for_bom(&bytes).and_then(|(encoding, mark)| {
                encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).map(String::from)
            });
            match decoded {
                Some(text) => Self::Utf16 { bytes, text },
                None => Self::Binary { valid_start: String::from_utf8_lossy(&bytes[..valid]).into_owned(), bytes },
            }
        })
    }
}

/// A CRD ends at any line that starts with `---`, as it does for kustomize. What lies between two CRDs is one span.
fn spans_outside_definitions(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::<Range<usize>>::new(), 0);
    for end in memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1).chain([text.len()]) {
        if !is_definition(&text[start..end]) {
            match spans.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => spans.push(start..end),
            }
        }
        start = end;
    }
    spans
}

/// By its first lines, since it may be a megabyte long.
fn is_definition(document: &str) -> bool {
    const DEFINITION: &str = "kind: CustomResourceDefinition";
    let start = &document[..document.floor_char_boundary(2048)];
    start.contains(DEFINITION) && start.lines().any(|line| line.trim_end() == DEFINITION)
}

/// Whether it is large, and lacks the words that any manifest has. UTF-16 spells those otherwise.
pub(super) fn is_bulk_data(bytes: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(bytes, word.as_bytes()).is_some();
    bytes.len() > 256 << 10
        && Encoding::for_bom(bytes).is_none()
        && !has("apiVersion")
        && !(has("kind") && has("metadata"))
}

/// Every file of a run, from whichever source.
#[derive(Default)]
pub struct Files {
    slots: RwLock<Vec<Slot>>,
    /// Those that git keeps encrypted.
    encrypted: RwLock<BTreeMap<FileId, Arc<File>>>,
}

#[derive(Clone)]
enum Slot {
    Stored(Arc<File>),
    /// What a program printed. The text is not kept, and all of it is shown at the entry that asked for it.
    Generated(Origin),
}

impl Files {
    pub fn add(&self, path: String, bytes: Vec<u8>) -> Arc<File> {
        self.insert(path, bytes, |file| Slot::Stored(file.clone()))
    }

    /// Gives generated text spans of its own, so that its values can be told apart.
    pub fn add_generated(&self, name: String, bytes: Vec<u8>, entry: Origin) -> Arc<File> {
        let entry = self.shown(entry);
        self.insert(name, bytes, |_| Slot::Generated(entry))
    }

    fn insert(&self, path: String, bytes: Vec<u8>, slot: impl FnOnce(&Arc<File>) -> Slot) -> Arc<File> {
        let content = Content::decode(bytes);
        let outside_definitions = spans_outside_definitions(content.text());
        let mut files = self.slots.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file = Arc::new(File {
            id,
            path,
            content,
            outside_definitions,
            line_starts: OnceLock::new(),
            documents: OnceLock::new(),
        });
        files.push(slot(&file));
        file
    }

    fn slot(&self, id: FileId) -> Option<Slot> {
        self.slots.read().unwrap_or_else(PoisonError::into_inner).get(id.0 as usize).cloned()
    }

    /// `None` for generated text.
    pub fn get(&self, id: FileId) -> Option<Arc<File>> {
        match self.slot(id)? {
            Slot::Stored(file) => Some(file),
            Slot::Generated(_) => None,
        }
    }

    pub fn all(&self) -> Vec<Arc<File>> {
        let count = self.slots.read().unwrap_or_else(PoisonError::into_inner).len();
        (0..count).filter_map(|number| self.get(FileId(number as u32))).collect()
    }

    pub(super) fn mark_encrypted(&self, file: &Arc<File>) {
        self.encrypted.write().unwrap_or_else(PoisonError::into_inner).insert(file.id, file.clone());
    }

    /// The files that git keeps encrypted, whether or not this checkout has decrypted them.
    pub fn encrypted(&self) -> Vec<Arc<File>> {
        self.encrypted.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    pub fn has_encrypted(&self) -> bool {
        !self.encrypted.read().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn is_encrypted(&self, id: FileId) -> bool {
        self.encrypted.read().unwrap_or_else(PoisonError::into_inner).contains_key(&id)
    }

    /// Whether it is still the ciphertext.
    pub fn is_locked(&self, id: FileId) -> bool {
        self.is_encrypted(id) && self.get(id).is_some_and(|file| is_ciphertext(file.bytes()))
    }

    /// The place that a report gives for an origin.
    pub fn shown(&self, origin: Origin) -> Origin {
        match self.slot(origin.file) {
            Some(Slot::Generated(entry)) => entry,
            _ => origin,
        }
    }

    /// The file in which an origin is shown; empty if there is none.
    pub fn path_of(&self, origin: Origin) -> String {
        self.get(self.shown(origin).file).map(|file| file.path.clone()).unwrap_or_default()
    }

    /// The files in which any value of these trees is shown.
    pub fn paths_in<'a>(&self, trees: impl IntoIterator<Item = &'a Node>) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        for tree in trees {
            tree.walk(&mut |node| ids.extend([node.origin.file]));
        }
        let paths = ids.into_iter().map(|id| self.path_of(Origin::whole_file(id)));
        paths.filter(|path| !path.is_empty()).collect()
    }

    /// The file and position at which an origin is shown.
    pub fn locate(&self, origin: Origin) -> Option<(Arc<File>, Position)> {
        let origin = self.shown(origin);
        let file = self.get(origin.file)?;
        let position = file.position(origin.start);
        Some((file, position))
    }

    /// `words`, after the `path:line` of an origin that has one.
    pub fn with_place(&self, origin: Origin, words: &dyn std::fmt::Display) -> String {
        match self.describe(origin) {
            Some(place) => format!("{place}: {words}"),
            None => words.to_string(),
        }
    }

    /// `path:line`, for messages.
    pub fn describe(&self, origin: Origin) -> Option<String> {
        self.locate(origin).map(|(file, position)| format!("{}:{}", file.path, position.line))
    }
}
