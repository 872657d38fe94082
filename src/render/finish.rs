//! What kustomize does once, to the result of the outermost kustomization.

use std::sync::Arc;

use super::build::Build;
use super::error::{RenderError, Result};
use super::kustomization::Kustomization;
use super::log::{Author, Scope};
use super::manifests::ensure_printable;
use super::provenance::BuildMetadata;
use super::resource::Resource;
use super::resources::route;
use super::transform::{hash, name_references, vars};
use crate::yaml::{Entry, Node, Origin};

const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

pub fn finish(build: &mut Build<'_>, kustomization: &Kustomization, folder: &str) -> Result<()> {
    let at = kustomization.origin;
    let scope = Arc::new(Scope { origin: at, lister: None, component: None, is_deployer: false });
    hash::add_suffixes(&mut build.resources, &scope)?;
    name_references::follow_renames(&mut build.resources, &build.tables, &scope)?;
    vars::expand_all(build, &scope)?;
    build.resources.ensure_distinct(Origin::NONE)?;
    kustomization.order.clone().transpose()?;

    let metadata = kustomization.build_metadata;
    build.resources.begin(Author::transformer("buildMetadata", at), &scope);
    for slot in build.resources.slots() {
        let Some(resource) = build.resources.get(slot) else { continue };
        let id = &resource.id;
        if id.kind.is_empty() || id.name.is_empty() && !id.kind.ends_with("List") {
            return Err(RenderError::invalid(
                resource.declared_at(),
                "a patch left this resource without a kind or a name",
            ));
        }
        let local = resource.node.at(&["metadata", "annotations", "config.kubernetes.io/local-config"]);
        if local.is_some_and(|value| value.text() != "false") {
            build.resources.remove(slot);
            continue;
        }
        let annotations = final_annotations(resource, metadata, folder, at);
        if metadata.managed_by {
            let label = route(&["metadata", "labels", "app.kubernetes.io/managed-by"]);
            build.resources.put_all(slot, vec![(label, Node::string("kustomize-v5.8.1", at))])?;
        }
        if let Some((annotations, resource)) = annotations.and_then(|new| Some((new, build.resources.memory_of(slot)?)))
        {
            set_or_drop(&mut resource.node, "annotations", annotations);
        }
        build
            .resources
            .get(slot)
            .filter(|resource| resource.irregular)
            .map(|resource| ensure_printable(&resource.node))
            .transpose()?;
    }
    Ok(())
}

/// Annotations or labels as kustomize rewrites them: each value the string that it was spelt as.
pub fn as_strings(map: &Node) -> Node {
    let mut strings = Node::map(Vec::with_capacity(map.entries().len()), map.origin);
    for Entry { key, value, .. } in map.entries() {
        let is_string = value.as_scalar().is_some_and(|scalar| scalar.kind == crate::yaml::Kind::String);
        let text = || value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default();
        strings.set(key, if is_string { value.clone() } else { Node::string(text(), value.origin) });
    }
    strings
}

/// Sets a map in the metadata, or removes it if it is empty.
pub fn set_or_drop(resource: &mut Node, field: &str, map: Node) {
    if let Some(metadata) = resource.get_mut("metadata") {
        if map.is_blank() {
            metadata.remove(field)
        } else {
            metadata.set(field, map)
        };
    }
}

/// Those that kustomize uses for its own bookkeeping, and strips.
fn is_bookkeeping(key: &str) -> bool {
    const INTERNAL: &str = "path index id seqindent annotations-migration-resource-id previousKinds previousNames \
        previousNamespaces prefixes suffixes refBy generatorBehavior needsHashSuffix allowNameChange allowKindChange helm-generated";
    key.strip_prefix("internal.config.kubernetes.io/")
        .is_some_and(|name| INTERNAL.split(' ').any(|known| known == name))
        || matches!(
            key,
            "config.kubernetes.io/path" | "config.kubernetes.io/index" | "config.k8s.io/id" | ORIGIN | TRANSFORMATIONS
        )
}

/// `None` if they stay as they are.
fn final_annotations(resource: &Resource, metadata: BuildMetadata, folder: &str, at: Origin) -> Option<Node> {
    let written = resource.node.at(&["metadata", "annotations"]);
    let is_final = |entry: &Entry| {
        entry.value.as_scalar().is_some_and(|s| s.kind == crate::yaml::Kind::String) && !is_bookkeeping(&entry.key)
    };
    if !metadata.any
        && written
            .is_none_or(|map| !resource.irregular && !map.entries().is_empty() && map.entries().iter().all(is_final))
    {
        return None;
    }
    let mut annotations = as_strings(written.unwrap_or(&Node::null(at)));
    annotations.entries_mut()?.retain(|entry| !is_bookkeeping(&entry.key));
    if let Some(provenance) = resource.memory.provenance.as_ref().filter(|_| metadata.origins) {
        annotations.set(ORIGIN, Node::string(provenance.describe(folder), at));
    }
    if metadata.transformers && !resource.memory.transformations.is_empty() {
        let items = resource
            .memory
            .transformations
            .iter()
            .map(|step| format!("- {}\n", step.describe(folder).trim_end().replace('\n', "\n  ")));
        annotations.set(TRANSFORMATIONS, Node::string(items.collect::<String>(), at));
    }
    Some(annotations)
}
