//! Plain text: counts and lists for messages, and the markup that tools fill in.

mod bare_markup;
mod markup;
mod placeholder;

use base64::Engine;

pub use bare_markup::has_bare_markup;
pub use markup::{Markup, markup};
pub use placeholder::{is_placeholder, may_be_placeholder};

/// What a message ends with if the server may accept the object after all.
pub fn doubt(reason: &str) -> String {
    format!(" (not certain: {reason})")
}

/// Whether `word` is in a list with spaces between its words.
pub fn is_among(word: &str, list: &str) -> bool {
    // To split at a `char` starts a search for each word, which costs more than these short words do.
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}

/// As in "1 error" and "2 errors".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` items, and the number of the rest.
pub fn list(items: impl IntoIterator<Item = impl AsRef<str>, IntoIter: ExactSizeIterator>, limit: usize) -> String {
    list_with(items, limit, ", ", " and")
}

/// As [`list`], for items that hold commas themselves.
pub fn list_with(
    items: impl IntoIterator<Item = impl AsRef<str>, IntoIter: ExactSizeIterator>,
    limit: usize,
    separator: &str,
    and: &str,
) -> String {
    let items = items.into_iter();
    let rest = items.len().saturating_sub(limit);
    let shown = items.take(limit).map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(separator);
    if rest == 0 { shown } else { format!("{shown}{and} {rest} more") }
}

/// A report's note on some things, each named once; `None` if there are none.
pub fn note(words: &str, names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let names: std::collections::BTreeSet<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.is_empty() { None } else { Some(format!("{words}: {}.", list(names, 5))) }
}

/// The innermost error's words. Those around it only say that a request failed.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// A URL without its password or query, which may be a token.
pub fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let host_start = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

/// Base64 as the server reads it: line breaks are skipped, and stray bits at the end forgiven.
pub fn decode_base64(encoded: &str) -> Option<Vec<u8>> {
    let lenient = base64::engine::general_purpose::PAD.with_decode_allow_trailing_bits(true);
    base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, lenient)
        .decode(encoded.replace(['\r', '\n'], ""))
        .ok()
}

/// `None` too for bytes that are not UTF-8.
pub fn decode_base64_text(encoded: &str) -> Option<String> {
    String::from_utf8(decode_base64(encoded)?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn shows_no_credentials() {
        assert_eq!(super::without_credentials("https://me:hunter2@git.example/a@b?token=x"), "https://git.example/a@b");
    }
}
