//! Tells manifests from the other YAML and JSON in a repository.

use super::fragment::is_fragment;
use crate::gitops::{GROUPS, is_deployer};
use crate::render::is_manifest;
use crate::source::{File, Source, documents_mentioning, mentions, paths};
use crate::text::has_bare_markup;
use crate::yaml::Node;

#[derive(PartialEq, Eq)]
pub enum Sniffed {
    Manifests,
    /// It would hold manifests, once some tool has filled it in.
    Template,
    /// It holds parts of manifests.
    Fragments,
    Other,
}

/// The Flux and Argo CD objects in a file, as they are written.
pub fn deployers_in(source: &Source, path: &str) -> Vec<Node> {
    let mut objects = documents_mentioning(source, path, &GROUPS);
    objects.retain(is_deployer);
    objects
}

pub fn sniff(file: &File) -> Sniffed {
    let may_be_manifest = mentions(file, "apiVersion") || mentions(file, "kind") && mentions(file, "metadata");
    if !may_be_manifest {
        return Sniffed::Other;
    }
    let Ok(documents) = file.documents() else {
        // A file in another encoding has text only up to its first odd byte.
        let text = if file.is_utf16() { file.text().into() } else { String::from_utf8_lossy(file.bytes()) };
        let has_key = |key: &str| {
            let quoted = format!("\"{key}\"");
            text.lines()
                .any(|line| line.starts_with(key) || line.trim_start_matches([' ', '\t', '{']).starts_with(&quoted))
        };
        return match (has_key("apiVersion") && has_key("kind"), has_bare_markup(&text)) {
            (false, _) => Sniffed::Other,
            (true, true) => Sniffed::Template,
            (true, false) => Sniffed::Manifests,
        };
    };
    let mut roots = documents.iter().map(|document| &document.root);
    if roots.clone().any(is_fragment) {
        if has_bare_markup(file.text()) { Sniffed::Template } else { Sniffed::Fragments }
    } else if !roots.any(is_manifest) {
        Sniffed::Other
    } else if mentions(file, "{{") && has_bare_markup(file.text()) {
        Sniffed::Template
    } else {
        Sniffed::Manifests
    }
}

/// Whether there is a YAML or JSON file at `path` that does not parse.
pub fn is_malformed(source: &Source, path: &str) -> bool {
    paths::has_manifest_extension(path) && source.read(path).is_ok_and(|file| file.documents().is_err())
}
