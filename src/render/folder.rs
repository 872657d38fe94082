//! A folder of a repository, as the place that a kustomization's paths start from.

use std::sync::Arc;

use super::build::Built;
use super::error::{Cause, RenderError, Result};
use super::graph::Graph;
use super::kustomization::{FILE_NAMES, Kustomization};
use crate::source::{File, OnceMap, Source, paths};
use crate::yaml::Text;

/// A tree of files, with what has been made of it so far.
pub struct Repository {
    pub source: Arc<Source>,
    /// The URL and ref of a remote base.
    pub remote: Option<(String, String)>,
    pub graph: Graph,
    /// By path, for every search of the run.
    pub mentions_flux: OnceMap<String, bool>,
    kustomizations: OnceMap<String, Result<Arc<Kustomization>>>,
    pub(super) built: OnceMap<(String, Inherited), Arc<Built>>,
}

/// What reaches a base from the kustomizations that include it, and so may change its result.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Inherited {
    /// The default namespace of Helm charts.
    pub helm_namespace: Text,
    pub builder: Builder,
    /// The address of a custom OpenAPI schema.
    pub schema: usize,
    /// With `buildMetadata`, the folder from which the paths in it are seen.
    pub provenance_root: Option<Text>,
}

/// The program that builds a kustomization.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Builder {
    #[default]
    Kustomize,
    /// It writes the outermost kustomization anew, so kustomize never sees that as it is, and it has no Helm.
    Flux,
}

impl Repository {
    pub fn new(source: Arc<Source>, remote: Option<(String, String)>) -> Arc<Self> {
        let graph = Graph::new(source.clone());
        let (mentions_flux, kustomizations, built) = Default::default();
        Arc::new(Self { source, remote, graph, mentions_flux, kustomizations, built })
    }
}

#[derive(Clone)]
pub struct Folder {
    pub repository: Arc<Repository>,
    /// Free of symbolic links.
    pub path: String,
}

pub fn has_kustomization(source: &Source, folder: &str) -> bool {
    FILE_NAMES.iter().any(|name| source.exists(&paths::child(folder, name)))
}

/// The kustomization file of a folder, with its name.
pub fn kustomization_file(source: &Source, folder: &str) -> Result<(Arc<File>, &'static str)> {
    let mut names = FILE_NAMES.into_iter().filter(|name| source.exists(&paths::child(folder, name)));
    let name = names.next().ok_or_else(|| Cause::NoKustomization(source.display(folder)).at(Default::default()))?;
    let file = source.read(&paths::child(folder, name))?;
    match names.next() {
        Some(_) => Err(Cause::SeveralKustomizations(source.display(folder)).at(file.origin())),
        None => Ok((file, name)),
    }
}

impl Folder {
    /// Whether it is in the repository that is checked, so that its paths mean something to a pull request.
    pub fn is_own(&self) -> bool {
        self.repository.remote.is_none()
    }

    pub fn has_kustomization(&self) -> bool {
        has_kustomization(self.source(), &self.path)
    }

    pub fn source(&self) -> &Source {
        &self.repository.source
    }

    pub fn kustomization(&self) -> Result<Arc<Kustomization>> {
        self.repository.kustomizations.get_or_init(&self.path, || self.read_kustomization().map(Arc::new))
    }

    /// For a target, which has no use for the cache.
    pub fn read_kustomization(&self) -> Result<Kustomization, RenderError> {
        let (file, name) = kustomization_file(self.source(), &self.path)?;
        Kustomization::read(&file, name)
    }
}
