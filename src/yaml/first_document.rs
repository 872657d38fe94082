//! Reads a text as Go's YAML decoders do when they are asked once: up to the end of the first document, even an
//! empty one. What follows is never looked at, so it may be anything.

use std::ops::Range;

use super::builder::Extent;
use super::parse::{ParseErrorKind, read, read_generally};
use super::tabs::refused_tab;
use super::{Document, Input, Origin, ParseError};

#[derive(Clone)]
pub struct FirstDocument {
    /// `None` if it is empty.
    pub document: Option<Document>,
    /// The first line of each later document that is not empty.
    pub unread: Vec<Origin>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    /// It may be a comment or a directive.
    Blank,
    /// `---`
    Start,
    /// `...`
    End,
    Content,
}

/// Each line with its offset. What follows a marker counts as a line of its own.
fn lines(text: &str) -> Vec<(Line, Range<usize>)> {
    let mut lines = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive(['\n', '\r']) {
        let mut rest = line;
        for (marker, kind) in [("---", Line::Start), ("...", Line::End)] {
            if let Some(after) = line.strip_prefix(marker)
                && (after.is_empty() || after.starts_with([' ', '\t', '\n', '\r']))
            {
                lines.push((kind, offset..offset + marker.len()));
                rest = after;
            }
        }
        offset += line.len();
        let (start, content) = (offset - rest.trim_start().len(), rest.trim());
        let is_blank = content.is_empty() || content.starts_with('#') || line.starts_with('%');
        lines.push((if is_blank { Line::Blank } else { Line::Content }, start..start + content.len()));
    }
    lines
}

/// Whether [`parse_first`] is sure to find in `text` what parsing all of it does.
pub fn is_one_plain_document(text: &str) -> bool {
    let has_marker_at = |at: usize| text[at..].starts_with("...") || at > 0 && text[at..].starts_with("---");
    !memchr::memchr3_iter(b'\t', b'.', b'-', text.as_bytes())
        .any(|at| text[at..].starts_with('\t') || has_marker_at(at))
}

/// The first document of the `part` of an input.
pub fn parse_first(input: &Input<'_>, part: Range<usize>) -> Result<FirstDocument, ParseError> {
    let locate = |start, end| input.origin(part.start + start, part.start + end);
    let text = &input.text[part.clone()];
    let lines = lines(text);
    let mut significant = lines.iter().filter(|(kind, _)| *kind != Line::Blank);
    if let Some((Line::End, marker)) = significant.next() {
        let problem = ParseErrorKind::Syntax("`...` ends a document, but none has started".to_owned());
        return Err(ParseError { at: locate(marker.start, marker.end), problem });
    }
    let marked_end = significant.find(|(kind, _)| *kind != Line::Content).map_or(text.len(), |(_, it)| it.start);
    let content = lines.iter().find(|(kind, _)| *kind == Line::Content).map_or(text.len(), |(_, it)| it.start);
    if let Some(tab) = refused_tab(text, 0..content.min(marked_end), None) {
        return Err(ParseError { at: locate(tab, tab), problem: ParseErrorKind::LeadingTab });
    }
    let (documents, end) = match read(&text[..marked_end], &locate) {
        Ok(documents) => (documents, marked_end),
        // A document also ends at a line that is indented less than its first one.
        Err(error) => read_generally(&text[..marked_end], &locate, Extent::FirstDocument).map_err(|_| error)?,
    };
    let mut unread = Vec::new();
    let mut starts_document = true;
    for (kind, span) in lines.iter().filter(|(_, span)| span.end > end) {
        match kind {
            Line::Blank => {}
            Line::Start | Line::End => starts_document = true,
            Line::Content => {
                if starts_document {
                    unread.push(locate(span.start.max(end), span.end));
                }
                starts_document = false;
            }
        }
    }
    Ok(FirstDocument { document: documents.into_iter().next(), unread })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{FileId, node};

    #[test]
    fn reading_stops_where_the_first_document_ends() {
        for (text, first, unread) in [
            ("# a comment\n---\na: 1\n---\n", Some("a: 1"), &[][..]),
            ("---\n# a comment\n---\na: 1\nb: 2\n", None, &["a: 1"]),
            ("~\n--- a\n", None, &["a"]),
            ("a: 1\n...\nb: [\n---\n# c\n---\nd: 1", Some("a: 1"), &["b: [", "d: 1"]),
            (" a: 1\nb: 2\nc: 3\n", Some("a: 1"), &["b: 2"]),
            ("a: 1\r---\rb: 2\r", Some("a: 1"), &["b: 2"]),
        ] {
            let found = parse_first(&Input::of_file(text, FileId(0)), 0..text.len()).unwrap();
            assert_eq!(found.document.map(|document| document.root), first.map(node), "{text:?}");
            let lost = Vec::from_iter(found.unread.iter().map(|at| &text[at.start as usize..at.end as usize]));
            assert_eq!(lost, unread, "{text:?}");
        }
    }
}
