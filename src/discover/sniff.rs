//! Tells manifests from the other YAML and JSON in a repository.

use crate::gitops::{GROUPS, is_deployer};
use crate::render::is_manifest;
use crate::source::{File, Source};
use crate::text::{Markup, markup};
use crate::yaml::Node;

#[derive(PartialEq, Eq)]
pub enum Sniffed {
    Manifests,
    /// It would hold manifests, once some tool has filled it in.
    Template,
    Other,
}

/// The documents of a file, which is parsed only if it mentions one of `words`.
pub fn documents_mentioning(source: &Source, path: &str, words: &[&str]) -> Vec<Node> {
    let Ok(file) = source.read(path) else { return Vec::new() };
    if !words.iter().any(|word| mentions(&file, word)) {
        return Vec::new();
    }
    file.documents().unwrap_or_default().iter().map(|document| document.root.clone()).collect()
}

/// The Flux and Argo CD objects in a file, as they are written.
pub fn deployers_in(source: &Source, path: &str) -> Vec<Node> {
    let mut objects = documents_mentioning(source, path, &GROUPS);
    objects.retain(is_deployer);
    objects
}

/// A file in another encoding has text only up to its first odd byte.
fn mentions(file: &File, word: &str) -> bool {
    memchr::memmem::find(file.text().as_bytes(), word.as_bytes()).is_some()
}

pub fn sniff(file: &File) -> Sniffed {
    let text = file.text();
    if !mentions(file, "apiVersion") {
        return Sniffed::Other;
    }
    match file.documents() {
        Ok(documents) if documents.iter().any(|document| is_manifest(&document.root)) => Sniffed::Manifests,
        Ok(_) => Sniffed::Other,
        Err(_) => {
            let has_key = |key: &str| {
                text.lines().any(|line| {
                    line.starts_with(key)
                        || line.trim_start_matches([' ', '\t', '{']).starts_with(&format!("\"{key}\""))
                })
            };
            let has_markup = markup(text) == Some(Markup::Template)
                || text.lines().any(|line| line.trim_start().starts_with(['$', '%']));
            match (has_key("apiVersion") && (has_key("kind") || text.len() < file.bytes().len() / 2), has_markup) {
                (false, _) => Sniffed::Other,
                (true, true) => Sniffed::Template,
                (true, false) => Sniffed::Manifests,
            }
        }
    }
}
