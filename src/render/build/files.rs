//! Reads the files that a kustomization names, as settings or as resources.

use std::sync::Arc;

use super::{Build, Site};
use crate::render::documents::{DropCause, Manifests, manifests_in_file, settings_in};
use crate::render::error::{Cause, Result};
use crate::render::fields::Word;
use crate::render::finish::merge_repeated_annotations;
use crate::render::provenance::Provenance;
use crate::render::resource::Resource;
use crate::render::{manifests, remote};
use crate::source::{File, paths};
use crate::yaml::{Document, Input, Node};

impl Build<'_> {
    /// Reads a file that an entry names. `None` if it is a URL that may not be fetched.
    pub fn read(&mut self, site: &Site, written: &Word) -> Result<Option<Arc<File>>> {
        if remote::is_http(written) {
            return remote::fetch_file(self, written);
        }
        let source = site.folder.source();
        let found = source.join(&site.folder.path, written).and_then(|path| source.resolve(&path));
        let found = found.map_err(|error| Cause::Source(error).at(written.origin))?;
        if !paths::is_within(&found.path, &site.folder.path) {
            if self.renderer.options.restrict_loading || site.folder.repository.remote.is_some() {
                return Err(Cause::Restricted(source.display(&found.path)).at(written.origin));
            }
            self.layer.foreign_reads.push(written.origin);
        }
        let file = source.read_resolved(&found).map_err(|error| Cause::Source(error).at(written.origin))?;
        Ok(if self.skips_locked(file.id, written.origin) { None } else { Some(file) })
    }

    /// The first document of a file of settings, which kustomize reads as YAML 1.1.
    pub fn read_settings(&mut self, site: &Site, written: &Word) -> Result<Option<Node>> {
        let Some(file) = self.read(site, written)? else { return Ok(None) };
        let (settings, unread) = settings_in(&file)?;
        self.layer.dropped_documents.extend(DropCause::NotFirst.of(&unread));
        Ok(Some(settings))
    }

    pub fn resources_of(&mut self, file: &File) -> Result<Vec<Document>> {
        let Manifests { documents, dropped } = manifests_in_file(file)?;
        self.layer.dropped_documents.extend(dropped);
        let mut documents = manifests::resources_in_text(&documents, file.text())?;
        for document in documents.iter_mut().filter(|document| document.irregular) {
            merge_repeated_annotations(&mut document.root);
        }
        Ok(documents)
    }

    /// The YAML in a string, such as an inline patch.
    pub fn embedded<'a>(&self, text: &'a Word) -> Input<'a> {
        let file = self.renderer.files().get(text.origin.file);
        Input::embedded(text, text.origin, file.as_ref().map_or("", |file| file.text()))
    }

    pub fn new_resource(&self, document: Document, provenance: Option<Arc<Provenance>>) -> Resource {
        let mut resource = Resource::new(document.root, self.resources.schema());
        (resource.irregular, resource.size) = (document.irregular, document.size);
        resource.memory.provenance = provenance;
        resource.memory.needs_hash =
            resource.node.text_at(&["metadata", "annotations", "internal.config.kubernetes.io/needsHashSuffix"])
                == "enabled";
        resource
    }

    pub fn add_documents(&mut self, site: &Site, documents: Vec<Document>, file: &Word) -> Result<()> {
        let provenance =
            self.inherited.provenance_root.is_some().then(|| Arc::new(Provenance::file(&site.folder, file)));
        for document in documents {
            let resource = self.new_resource(document, provenance.clone());
            self.resources.add(Arc::new(resource), file.origin)?;
        }
        Ok(())
    }
}
