//! helm-controller passes every release through kustomize to add its labels. kustomize refuses some output that Helm
//! takes, such as a repeated key.

use rustc_hash::FxHashSet;

use super::unknowns::has_placeholder;
use crate::render::build::Build;
use crate::render::error::{Cause, RenderError};
use crate::render::finish::{merge_repeated_annotations, rewrite_annotations};
use crate::render::manifests::{reprinted, resources_in};
use crate::render::resource::KustomizeId;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{Document, Node, Origin};

/// How a release's hooks go through kustomize, and so through its post-renderers. Its `crds/` never do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookPass {
    Spared,
    /// In one stream with the other objects.
    Combined,
    /// In a stream of their own.
    Separate,
    /// It depends on a version of Flux that is not known. They are post-rendered, and nothing in them is refused.
    Unknown,
}

/// What kustomize refuses, and where helm printed it.
pub(super) struct Refusal {
    pub fault: String,
    pub printed_at: Origin,
}

impl From<RenderError> for Refusal {
    fn from(error: RenderError) -> Self {
        Self { fault: error.to_string(), printed_at: error.at }
    }
}

pub(super) fn is_hook(object: &Node) -> bool {
    object.at(&["metadata", "annotations", "helm.sh/hook"]).is_some()
}

impl HookPass {
    fn surely_passes(self, object: &Node) -> bool {
        matches!(self, Self::Combined | Self::Separate) || !is_hook(object)
    }

    /// What stops kustomize as it loads the output: an object with no name, or two with one identity.
    pub(super) fn refusal_of_input(self, documents: &[Document]) -> Option<Refusal> {
        let passed = Vec::from_iter(documents.iter().filter(|it| self.surely_passes(&it.root)).cloned());
        let resources = match resources_in(&passed) {
            Ok(resources) => resources,
            Err(error) => return Some(error.into()),
        };
        let mut seen = FxHashSet::default();
        for Document { root, .. } in &resources {
            let id = KustomizeId::of(root, PatchSchema::builtin());
            // One placeholder may stand for two values.
            if has_placeholder(&id.name) || has_placeholder(&id.namespace) {
                continue;
            }
            let is_in_own_stream = self == Self::Separate && is_hook(root);
            let namespace = id.effective_namespace().to_owned();
            if !seen.insert((is_in_own_stream, id.api_version.clone(), id.kind.clone(), namespace, id.name.clone())) {
                return Some(Cause::Duplicate(id.to_string()).at(root.origin).into());
            }
        }
        None
    }

    /// What stops kustomize as it prints the objects again. A post-renderer may have mended or deleted one by then.
    pub(super) fn refusal_of_result(self, build: &Build<'_>) -> Option<Refusal> {
        for (_, resource) in build.resources.iter() {
            if !resource.irregular || !self.surely_passes(&resource.node) {
                continue;
            }
            let Err(error) = reprinted(&resource.node) else { continue };
            if !matches!(&*error.cause, Cause::RepeatedKey(key) if has_placeholder(key)) {
                return Some(Refusal { fault: format!("in {}, {error}", resource.id), printed_at: error.at });
            }
        }
        None
    }
}

/// A post-renderer is a whole kustomize build, and that writes each object's own annotations anew, each key once.
pub(super) fn rewrite_own_annotations(build: &mut Build<'_>) {
    for slot in build.resources.slots() {
        if build.resources.get(slot).is_some_and(|resource| resource.irregular)
            && let Some(resource) = build.resources.memory_of(slot)
        {
            merge_repeated_annotations(&mut resource.node);
            rewrite_annotations(resource);
        }
    }
}
