//! Follows the entries of `resources` and `components`, within the limits on includes.

use std::sync::Arc;

use super::{Build, Built, Site};
use crate::render::error::{Cause, RenderError, Result};
use crate::render::fields::Word;
use crate::render::folder::Folder;
use crate::render::log::Layer;
use crate::render::recovery::{Loss, ends_the_build};
use crate::render::remote;
use crate::source::paths;
use crate::yaml::Origin;

pub const MAX_INCLUDE_DEPTH: usize = 100;
const MAX_COMPONENTS: usize = 10_000;

impl Build<'_> {
    pub fn add_resources(&mut self, site: &Site, entries: &[Word]) -> Result<()> {
        for entry in entries {
            self.attempt(Loss::Resources, |build| {
                build.add_resource(site, entry).map_err(|it| it.or_at(entry.origin))
            })?;
        }
        Ok(())
    }

    fn add_resource(&mut self, site: &Site, entry: &Word) -> Result<()> {
        let source = site.folder.source();
        let local = source.join(&site.folder.path, entry).and_then(|path| source.resolve(&path));
        let is_file = match &local {
            _ if remote::is_http(entry) => remote::is_file(self, entry),
            Ok(found) => !found.is_folder,
            Err(_) => remote::GitUrl::parse(entry).is_none(),
        };
        if !is_file {
            return self.open_folder(site, entry)?.map_or(Ok(()), |folder| self.add_base(site, &folder, entry));
        }
        let Some(file) = self.read(site, entry)? else { return Ok(()) };
        let documents = self.resources_of(&file)?;
        self.add_documents(site, documents, entry)
    }

    /// `None` for a remote base that may not be fetched.
    fn open_folder(&mut self, site: &Site, entry: &Word) -> Result<Option<Folder>> {
        if self.depth >= MAX_INCLUDE_DEPTH {
            return Err(too_deep(entry.origin));
        }
        if let Some(url) = remote::GitUrl::parse(entry) {
            return remote::fetch_folder(self, &url, entry.origin);
        }
        if entry.is_empty() || entry.starts_with('/') {
            return Err(RenderError::invalid(
                entry.origin,
                "the path of a base or component must be relative, and not empty",
            ));
        }
        let source = site.folder.source();
        let found = source.resolve(&source.join(&site.folder.path, entry)?)?;
        if !found.is_folder {
            return Err(RenderError::invalid(entry.origin, "a component must be a folder"));
        }
        site.folder.repository.graph.ensure_finite(&found.path)?;
        Ok(Some(Folder { repository: site.folder.repository.clone(), path: found.path }))
    }

    fn add_base(&mut self, site: &Site, folder: &Folder, entry: &Word) -> Result<()> {
        let kustomization = folder.kustomization()?;
        if kustomization.is_component {
            return Err(RenderError::invalid(entry.origin, "this is a Component: list it under `components`"));
        }
        let render = || {
            let mut base = self.nested();
            let result = base.kustomize(folder, &kustomization, None);
            Arc::new(base.end(result))
        };
        // Remote bases can form cycles that the graph does not see, on which a shared cache would deadlock.
        let built = match folder.repository.remote {
            None => folder.repository.built.get_or_init(&(folder.path.clone(), self.inherited.clone()), render),
            Some(_) => render(),
        };
        self.absorb_log(&built)?;
        ensure_no_parent(site, built.layer.all().iter().flat_map(|layer| &layer.folders), entry)?;
        if let Some(custom) = built.schema.as_ref().filter(|_| self.schema.is_none()) {
            self.adopt_schema(custom);
        }
        for resource in &built.resources {
            self.resources.add(resource.clone(), entry.origin)?;
        }
        self.fragments.extend(&built.fragments);
        self.tables.merge(&built.tables, entry.origin)?;
        built.vars.iter().try_for_each(|var| var.declare(&mut self.vars))
    }

    /// Links another build's log into this one, and stops if that build did not get to its end.
    pub fn absorb_log(&mut self, built: &Built) -> Result<()> {
        self.layer.bases.push(built.layer.clone());
        self.layer.partial |= built.layer.partial || !built.is_finished;
        let Some(failure) = &built.failure else { return Ok(()) };
        self.failed_with(failure);
        // What a failed base would have given is unknown, so no patch is accused of missing it.
        self.layer.partial = true;
        if built.is_finished && !ends_the_build(failure) { Ok(()) } else { Err(failure.clone()) }
    }

    pub(super) fn add_component(&mut self, site: &Site, entry: &Word) -> Result<()> {
        let Some(folder) = self.open_folder(site, entry)? else { return Ok(()) };
        let component = folder.kustomization()?;
        if !component.is_component {
            return Err(RenderError::invalid(
                entry.origin,
                "this is no Component: list it under `resources`, or give it `kind: Component`",
            ));
        }
        self.components += 1;
        if self.components > MAX_COMPONENTS {
            let detail = format!("components are applied more than {MAX_COMPONENTS} times");
            return Err(Cause::Limit { name: "component", detail }.at(entry.origin));
        }
        let (folders, bases) = (self.layer.folders.len(), self.layer.bases.len());
        self.depth += 1;
        let result = self.kustomize(&folder, &component, Some(site.scope.clone()));
        self.depth -= 1;
        result?;
        let below = self.layer.bases[bases..].iter().flat_map(Layer::all).flat_map(|layer| &layer.folders);
        ensure_no_parent(site, self.layer.folders[folders..].iter().chain(below), entry)?;
        self.resources.ensure_distinct(entry.origin)
    }
}

pub fn too_deep(at: Origin) -> RenderError {
    Cause::Limit {
        name: "include depth",
        detail: format!("kustomizations include each other more than {MAX_INCLUDE_DEPTH} deep"),
    }
    .at(at)
}

/// kustomize takes any folder above the including one for a cycle.
fn ensure_no_parent<'a>(site: &Site, mut included: impl Iterator<Item = &'a String>, entry: &Word) -> Result<()> {
    let Folder { repository, path } = &site.folder;
    match included.find(|above| repository.remote.is_none() && paths::is_within(path, above)) {
        Some(above) => Err(Cause::IncludesParent {
            above: repository.source.display(above),
            below: repository.source.display(path),
        }
        .at(entry.origin)),
        None => Ok(()),
    }
}
