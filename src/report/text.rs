//! Makes text from a repository safe to show.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use crate::text::{count, list};

/// Whether a character moves the cursor, breaks the line, reorders its neighbours or hides between them.
fn is_unprintable(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// One line, with each unprintable character spelled out as an escape.
pub fn line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unprintable(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    Cow::Owned(shown)
}

/// As [`line`], but line breaks stay.
pub fn lines(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// At most `limit` characters, and an ellipsis if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// A path as part of a URL.
pub fn url_path(path: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ENCODED).to_string()
}

/// Whether a report's `file` is a path in the repository, unlike standard input or a file of a remote base.
pub fn is_repository_path(file: &str) -> bool {
    file != "-" && !file.starts_with('<') && file.split('/').all(|name| !matches!(name, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_spelled_out() {
        assert_eq!(line("a\u{1b}[2J\r\n\u{202e}é\tb"), "a\\u{1b}[2J\\r\\n\\u{202e}é\tb");
        assert_eq!(lines("a\r\nb\rc"), "a\nb\\rc");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("ééé", 2), "éé…");
        assert_eq!(clip("ééé", 3), "ééé");
    }

    #[test]
    fn only_plain_relative_paths_are_in_the_repository() {
        assert!(is_repository_path("overlays/my app/patch.yaml"));
        for file in ["", "-", "<stdin>", "/etc/hosts", "../../other/repo", "https://example.com/a.yaml"] {
            assert!(!is_repository_path(file), "{file}");
        }
    }
}
