//! Whether an edit takes a comment away, or the text that a comment is about.
//!
//! No render shows what a comment does. Flux rewrites the line that ends in `# {"$imagepolicy": "apps:web"}`, Renovate
//! the one below `# renovate: datasource=docker`, and people read the rest.

use std::ops::Range;

use super::{FileEdit, lines};

/// A `#` in a string counts too, since that may be an embedded file with markers of its own. An allow does not count:
/// it goes with the finding that it was for.
pub fn has_comment(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| {
        let opens_comment = |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
        let mut comments = line.match_indices('#').map(|(at, _)| at).filter(opens_comment).map(|at| &line[at + 1..]);
        match comments.next() {
            // Its reason may cite `#12`.
            Some(first) if first.trim_start().starts_with("patchlint:") => {
                comments.any(|later| !later.starts_with(|c: char| c.is_ascii_digit()))
            }
            Some(_) => true,
            None => false,
        }
    })
}

/// The lines that a span touches, and the comment lines just above them.
fn surroundings(text: &str, span: &Range<usize>) -> Range<usize> {
    let mut start = lines::start(text, span.start);
    while start > 0 {
        let line_break = if text[..start].ends_with("\r\n") { 2 } else { 1 };
        let previous = lines::start(text, start - line_break);
        if !text[previous..start].trim_start().starts_with('#') {
            break;
        }
        start = previous;
    }
    let ends_a_line = lines::start(text, span.end) == span.end;
    start..if ends_a_line { span.end } else { lines::end(text, span.end) }
}

/// Whether a comment stands on, among or just above the lines that `edit` removes from.
pub fn is_commented(edit: &FileEdit) -> bool {
    let text = edit.file.text();
    match &edit.splices {
        Some(splices) => splices.iter().any(|(span, _)| has_comment(&text[surroundings(text, span)])),
        None => has_comment(text),
    }
}

/// Whether `edit` cuts a comment out, whatever stands around it.
pub fn is_cut(edit: &FileEdit) -> bool {
    edit.splices.iter().flatten().any(|(span, _)| has_comment(&edit.file.text()[span.clone()]))
}
