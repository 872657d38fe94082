//! Which documents of a text kustomize reads, and which it drops without a word.

use std::borrow::Cow;
use std::ops::Range;

use super::error::{Cause, RenderError, Result};
use crate::source::File;
use crate::yaml::{self, Document, FirstDocument, Input, Node, Origin};

/// The most that a byte of text adds to a document's size without aliases.
const MAX_SIZE_PER_BYTE: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct DroppedDocument {
    pub at: Origin,
    pub cause: DropCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropCause {
    /// In UTF-16, or with CR line endings, kustomize finds no `---` between manifests.
    Encoding,
    /// A manifest has ended, as at `...`, and no `---` starts the next.
    NoSeparator,
    /// It follows the first document of a kustomization, a JSON patch or another file of settings.
    NotFirst,
    /// It follows a first document that lists nothing, which Flux takes for the whole kustomization.
    AfterEmptyKustomization,
}

impl DropCause {
    pub fn of(self, places: &[Origin]) -> Vec<DroppedDocument> {
        places.iter().map(|at| DroppedDocument { at: *at, cause: self }).collect()
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Encoding => "kustomize reads only the first document of a file in UTF-16 or with CR line endings",
            Self::NoSeparator => "kustomize reads nothing between the end of a document and the next `---`",
            Self::NotFirst => "kustomize reads only the first document of this text, even if that is empty",
            Self::AfterEmptyKustomization => "Flux reads only the first document, which lists no resources",
        }
    }
}

/// The documents of a text that holds resources, merge patches or plugins.
pub struct Manifests<'a> {
    pub documents: Cow<'a, [Document]>,
    pub dropped: Vec<DroppedDocument>,
}

/// A file of settings, such as a kustomization, is one document.
pub fn first_document(file: &File) -> Result<FirstDocument> {
    match file.documents() {
        Ok(documents) if yaml::is_one_plain_document(file.text()) => {
            Ok(FirstDocument { document: documents.first().cloned(), unread: Vec::new() })
        }
        Err(error) if error.is_about_encoding() => Err(error.into()),
        _ => Ok(yaml::parse_first(&Input::of_file(file.text(), file.id), 0..file.text().len())?),
    }
}

/// A file's first document as YAML 1.1, which is null if it is empty, and the places of the others.
pub fn settings_in(file: &File) -> Result<(Node, Vec<Origin>)> {
    let FirstDocument { document, unread } = first_document(file)?;
    Ok((document.map_or(Node::null(file.origin()), |document| document.root.as_yaml_1_1()), unread))
}

pub fn manifests_in_file(file: &File) -> Result<Manifests<'_>> {
    let text = file.text();
    if file.is_utf16() || !text.contains('\n') && text.contains('\r') {
        // It looks for a line feed and `---` among the undecoded bytes, finds none, and decodes one document.
        let FirstDocument { document, unread } = first_document(file)?;
        return Ok(Manifests { documents: Vec::from_iter(document).into(), dropped: DropCause::Encoding.of(&unread) });
    }
    match file.documents() {
        Ok(documents) if is_plain(text) => Ok(Manifests { documents: documents.into(), dropped: Vec::new() }),
        Err(error) if error.is_about_encoding() || error.is_about_a_limit() => Err(error.into()),
        _ => manifests_in(&Input::of_file(text, file.id)),
    }
}

/// kustomize cuts the text at each line that starts with `---`, and reads one document from each part.
pub fn manifests_in(input: &Input<'_>) -> Result<Manifests<'static>> {
    let (mut documents, mut dropped) = (Vec::new(), Vec::new());
    let mut size = 0;
    for part in parts(input)? {
        let FirstDocument { document, unread } = yaml::parse_first(input, part)?;
        // The parser's limit holds for each part, and this one for their sum.
        size += document.as_ref().map_or(0, |document| document.size);
        if size > (yaml::MAX_ALIAS_MIB << 20) + MAX_SIZE_PER_BYTE * input.text.len() {
            let detail = format!("the aliases of this text stand for more than {} MiB", yaml::MAX_ALIAS_MIB);
            return Err(Cause::Limit { name: "alias expansion", detail }.at(input.origin(0, 0)));
        }
        documents.extend(document);
        dropped.extend(DropCause::NoSeparator.of(&unread));
    }
    Ok(Manifests { documents: documents.into(), dropped })
}

fn parts(input: &Input<'_>) -> Result<Vec<Range<usize>>> {
    let (text, mut parts, mut start) = (input.text, Vec::new(), 0);
    while let Some(found) = text[start..].find("\n---") {
        let marker = start + found + 1;
        let Some((rest_of_line, _)) = text[marker + 3..].split_once('\n') else { break };
        if !rest_of_line.trim().is_empty() && !rest_of_line.trim().starts_with('#') {
            let at = input.origin(marker, marker + 3);
            return Err(RenderError::invalid(at, "kustomize allows only a comment after `---`"));
        }
        parts.push(start..marker);
        start = marker + 3 + rest_of_line.len() + 1;
    }
    parts.push(start..text.len());
    Ok(parts)
}

/// kustomize refuses one before a document, where reading the whole file does not.
fn has_leading_tab(text: &str) -> bool {
    memchr::memchr_iter(b'\t', text.as_bytes()).any(|at| {
        let before = text[..at].trim_end_matches(' ');
        let is_idle = || text[at..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r', '#']);
        (before.is_empty() || before.ends_with(['\n', '\r'])) && (before.len() == at || is_idle())
    })
}

/// Whether kustomize is sure to read the text as YAML does, so that the file's parsed documents serve.
fn is_plain(text: &str) -> bool {
    let is_alone = |at: usize| matches!(text.as_bytes().get(at + 4), None | Some(b'\n' | b'\r'));
    memchr::memmem::find_iter(text.as_bytes(), "\n---").all(is_alone)
        && memchr::memmem::find(text.as_bytes(), b"\n...").is_none()
        && !text.starts_with("...")
        && !has_leading_tab(text)
}
