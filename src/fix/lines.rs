//! The line around an offset, however the file ends its lines.

const BREAKS: [char; 2] = ['\n', '\r'];

pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind(BREAKS).map_or(0, |found| found + 1)
}

/// Where its line break begins.
pub fn end(text: &str, at: usize) -> usize {
    text[at..].find(BREAKS).map_or(text.len(), |found| at + found)
}

pub fn next_start(text: &str, at: usize) -> usize {
    let end = end(text, at);
    if text[end..].starts_with("\r\n") { end + 2 } else { text.len().min(end + 1) }
}

/// The break that ends the line, or for an unended last line the file's first.
pub fn ending(text: &str, at: usize) -> &str {
    let own = [at, 0].map(|at| &text[end(text, at)..next_start(text, at)]);
    own.into_iter().find(|ending| !ending.is_empty()).unwrap_or("\n")
}

/// Whether only blanks stand before `at` in its line.
pub fn opens_line(text: &str, at: usize) -> bool {
    text[start(text, at)..at].trim().is_empty()
}

/// The spaces that lead to the column of `at`.
pub fn indent(text: &str, at: usize) -> String {
    " ".repeat(text[start(text, at)..at].chars().count())
}
