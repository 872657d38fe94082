//! The text of a patch. kustomize reads it twice: its first document as a JSON patch, and all of it as merge patches.

use super::patches::Entry;
use crate::patch::JsonPatch;
use crate::render::build::{Build, Site};
use crate::render::documents::{DropCause, Manifests, first_document, manifests_in, manifests_in_file};
use crate::render::error::{RenderError, Result};
use crate::render::manifests::resources_in;
use crate::source::File;
use crate::yaml::{self, Document, FirstDocument, Origin};

pub(super) struct Body {
    first: Result<FirstDocument>,
    all: Result<Manifests<'static>>,
    /// `None` if its first document is no list.
    operations: Option<Result<JsonPatch>>,
    /// It is a file from outside the kustomization's folder.
    pub shared: bool,
}

impl Body {
    /// `None` if it is at a URL that may not be fetched.
    pub fn load(build: &mut Build<'_>, site: &Site, entry: &Entry) -> Result<Option<Self>> {
        if entry.path.is_empty() == entry.inline.trim().is_empty() {
            return Err(RenderError::invalid(entry.origin, "a patch needs either a `path` or its text"));
        }
        if entry.path.is_empty() {
            return Ok(Some(Self::inline(build, entry)));
        }
        let foreign_reads = build.layer.foreign_reads.len();
        let Some(file) = build.read(site, &entry.path)? else { return Ok(None) };
        Ok(Some(Self::of_file(&file, build.layer.foreign_reads.len() > foreign_reads)))
    }

    pub fn of_file(file: &File, shared: bool) -> Self {
        let all = manifests_in_file(file)
            .map(|Manifests { documents, dropped }| Manifests { documents: documents.into_owned().into(), dropped });
        Self::new(first_document(file), all, file.text(), shared)
    }

    fn inline(build: &Build<'_>, entry: &Entry) -> Self {
        let input = build.embedded(&entry.inline);
        let all = manifests_in(&input);
        let first = match &all {
            Ok(all) if all.dropped.is_empty() && yaml::is_one_plain_document(input.text) => {
                Ok(FirstDocument { document: all.documents.first().cloned(), unread: Vec::new() })
            }
            _ => yaml::parse_first(&input, 0..input.text.len()).map_err(RenderError::from),
        };
        // A text with a secret variable in it has that variable's origin, by which it is masked.
        let is_misplaced = !input.is_found() && entry.inline.origin.file != entry.origin.file;
        let all = all.map_err(|error| if is_misplaced { RenderError { at: entry.origin, ..error } } else { error });
        Self::new(first, all, entry.inline.trim(), false)
    }

    fn new(first: Result<FirstDocument>, all: Result<Manifests<'static>>, text: &str, shared: bool) -> Self {
        let operations = match &first {
            Ok(FirstDocument { document: Some(Document { root, .. }), .. }) if root.is_list() => {
                Some(JsonPatch::new(root, text).map_err(RenderError::from))
            }
            _ => None,
        };
        Self { first, all, operations, shared }
    }

    pub fn is_list(&self) -> bool {
        self.operations.is_some()
    }

    /// With the place of its first operation. `None` if it has no operations.
    pub fn json_patch(&self, build: &mut Build<'_>) -> Result<Option<(JsonPatch, Origin)>> {
        let first = self.first.as_ref().map_err(|error| self.all.as_ref().err().unwrap_or(error).clone())?;
        let operation = first.document.as_ref().and_then(|document| document.root.items().first());
        let (Some(operation), Some(patch)) = (operation, &self.operations) else { return Ok(None) };
        let patch = patch.clone()?;
        build.layer.dropped_documents.extend(DropCause::NotFirst.of(&first.unread));
        Ok(Some((patch, operation.origin)))
    }

    pub fn merge_patches(&self, build: &mut Build<'_>) -> Result<Vec<Document>> {
        let all = self.all.as_ref().map_err(Clone::clone)?;
        let patches = resources_in(&all.documents)?;
        build.layer.dropped_documents.extend(&all.dropped);
        Ok(patches)
    }

    /// Under `patches`, a text that holds no merge patches passes for a JSON patch if its first document is empty.
    pub fn merge_patches_or_nothing(&self, build: &mut Build<'_>, entry: &Entry) -> Result<Vec<Document>> {
        // `[]` is a JSON patch too, but one that needs a target.
        let is_idle_list = matches!(self.operations, Some(Ok(_))) && entry.target.is_some();
        match (self.merge_patches(build), &self.first) {
            (Err(_), Ok(first)) if first.document.is_none() || is_idle_list => {
                build.layer.dropped_documents.extend(DropCause::NotFirst.of(&first.unread));
                Ok(Vec::new())
            }
            (patches, _) => patches,
        }
    }
}
