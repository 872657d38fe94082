//! Finds files by a word in their text, which costs far less than parsing them.

use std::sync::Arc;

use super::{File, Source};
use crate::yaml::Node;

pub fn mentions(file: &File, word: &str) -> bool {
    let bytes = if file.is_utf16() { file.text().as_bytes() } else { file.bytes() };
    memchr::memmem::find(bytes, word.as_bytes()).is_some()
}

/// The file, if it mentions one of `words`.
pub fn file_mentioning(source: &Source, path: &str, words: &[&str]) -> Option<Arc<File>> {
    source.read_unless_data(path).ok()?.filter(|file| words.iter().any(|word| mentions(file, word)))
}

/// The file, if it mentions one of `words` outside its CRDs.
pub fn manifests_mentioning(source: &Source, path: &str, words: &[&str]) -> Option<Arc<File>> {
    let file = source.read_unless_data(path).ok()??;
    let is_mentioned = file.outside_definitions().any(|(_, text)| words.iter().any(|word| text.contains(word)));
    if is_mentioned { Some(file) } else { None }
}

/// The documents of a file, which is parsed only if it mentions one of `words` outside its CRDs.
pub fn documents_mentioning(source: &Source, path: &str, words: &[&str]) -> Vec<Node> {
    let Some(file) = manifests_mentioning(source, path, words) else { return Vec::new() };
    file.documents().unwrap_or_default().iter().map(|document| document.root.clone()).collect()
}
