//! A Flux `Kustomization` or Argo CD `Application`: a folder, what the object adds to it, and how it is applied.

use std::sync::Arc;

use super::{Delivery, argo, flux};
use crate::render::{Customized, Fields, Folder, Repository, Result, Word};
use crate::schema::group_of;
use crate::source::paths;
use crate::yaml::{Node, Origin};

/// A file that mentions none of these holds no deploying object.
pub const DEPLOYER_GROUPS: [&str; 2] = ["kustomize.toolkit.fluxcd.io/", "argoproj.io/"];

/// Finds the files that an object's source stands for. `None` means that they are in another repository.
pub trait Sources {
    fn flux_source(&self, object: &Node, path: &str) -> Option<Tree>;
    fn argo_source(&self, object: &Node, url: &str, path: &str) -> Option<Arc<Repository>>;
}

#[derive(Clone)]
pub struct Tree {
    pub repository: Arc<Repository>,
    /// What an artifact is made from.
    pub watched: Vec<String>,
}

/// One source of a deploying object.
pub struct Deployer {
    pub recipe: Arc<Customized>,
    pub delivery: Delivery,
    /// Its file and name, to tell it from others that deploy the same folder.
    pub label: String,
    /// Those of its settings that change what is rendered.
    settings: Node,
}

pub fn is_deployer(object: &Node) -> bool {
    flux::is_kustomization(object) || argo::is_application(object)
}

pub fn place_of(object: &Node) -> Origin {
    object.get("kind").unwrap_or(object).origin
}

impl Deployer {
    /// One for each source of the object that is in this repository.
    pub fn all_of(object: &Node, sources: &dyn Sources) -> Vec<Self> {
        if argo::is_application(object) {
            argo::deployers(object, sources)
        } else {
            flux::deployer(object, sources).into_iter().collect()
        }
    }

    pub(super) fn new(object: &Node, recipe: Customized, delivery: Delivery, settings: Node) -> Self {
        let file = recipe.folder.source().files().path_of(recipe.origin);
        let label = format!("{file}:{}", object.text_at(&["metadata", "name"]));
        Self { recipe: Arc::new(recipe), delivery, label, settings }
    }

    /// The folder that it deploys, as reports show it.
    pub fn folder(&self) -> String {
        self.recipe.folder.source().display(&self.recipe.folder.path)
    }

    pub fn has_settings(&self) -> bool {
        !self.settings.entries().is_empty()
    }

    /// Whether two that deploy one folder share a target. Names depend on it, so it must not get stricter.
    pub fn is_like(&self, other: &Self) -> bool {
        self.delivery == other.delivery && self.settings == other.settings && self.gathered().eq(other.gathered())
    }

    fn gathered(&self) -> impl Iterator<Item = &String> {
        self.recipe.watched.iter().filter(|path| !paths::has_manifest_extension(path))
    }
}

/// `spec` with only these fields.
pub(super) fn settings(spec: &Node, fields: &[&str]) -> Node {
    let entries = spec.entries().iter().filter(|entry| fields.contains(&entry.key.as_str()));
    Node::map(entries.cloned().collect(), spec.origin)
}

pub(super) fn is_kind(object: &Node, group: &str, kind: &str) -> bool {
    object.text_at(&["kind"]) == kind && group_of(object.text_at(&["apiVersion"])) == group
}

/// Flux and Argo CD have the same two fields.
pub(super) fn components(fields: Fields<'_>, folder: &Folder) -> Result<Vec<Word>> {
    let mut components = fields.words("components")?;
    if fields.flag("ignoreMissingComponents")? {
        components.retain(|entry| {
            folder.source().join(&folder.path, entry).is_ok_and(|path| folder.source().is_folder(&path))
        });
    }
    Ok(components)
}
