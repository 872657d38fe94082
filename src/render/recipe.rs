//! A thing to render.

use std::sync::Arc;

use super::{Customized, Release};
use crate::source::File;

#[derive(Clone)]
pub enum Recipe {
    /// A folder with a kustomization file.
    Kustomization(String),
    /// Plain manifests. If they were found by a search, documents that are no manifests are passed over.
    Manifests {
        files: Vec<String>,
        searched: bool,
    },
    StandardInput(Arc<File>),
    /// Patches that are applied in order to what the recipes give.
    PatchSet {
        bases: Vec<Recipe>,
        patches: Vec<String>,
    },
    /// Merge patches with no base, of which only the clashes can be judged.
    PatchesAlone(Vec<Arc<File>>),
    Customized(Arc<Customized>),
}

impl Recipe {
    pub fn release(&self) -> Option<&Release> {
        if let Self::Customized(customized) = self { customized.release() } else { None }
    }
}
