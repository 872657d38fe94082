//! What kustomize does once, to the result of the outermost kustomization.

use std::sync::Arc;

use super::build::Build;
use super::error::{RenderError, Result};
use super::kustomization::Kustomization;
use super::log::{Author, Scope};
use super::manifests::reprinted;
use super::provenance::{BuildMetadata, ORIGIN, Provenance, TRANSFORMATIONS};
use super::resource::Resource;
use super::resources::route;
use super::transform::{hash, name_references, vars};
use crate::yaml::{Entry, Kind, Node, Origin, Scalar};

pub fn finish(build: &mut Build<'_>, kustomization: &Kustomization, folder: &str) -> Result<()> {
    let at = kustomization.origin;
    let scope = Arc::new(Scope { origin: at, lister: None, component: None, is_deployer: false });
    build.remove_stand_ins();
    hash::add_suffixes(build, &scope)?;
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
        if resource.memory.former_ids.iter().any(|former| former.name.contains(',')) {
            return Err(RenderError::invalid(
                resource.declared_at(),
                "kustomize cannot rename or move a name with a comma",
            ));
        }
        let local = resource.node.at(&["metadata", "annotations", "config.kubernetes.io/local-config"]);
        if local.is_some_and(|value| value.text() != "false") {
            build.resources.remove(slot);
            continue;
        }
        let annotations = final_annotations(resource, metadata, folder, at);
        if resource.node.get("metadata").is_none() {
            build.resources.put_all(slot, vec![(route(&["metadata"]), Node::map(Vec::new(), at))])?;
        }
        if metadata.managed_by {
            let label = route(&["metadata", "labels", "app.kubernetes.io/managed-by"]);
            build.resources.put_all(slot, vec![(label, Node::string("kustomize-v5.8.1", at))])?;
        }
        if let Some((annotations, resource)) = annotations.and_then(|new| Some((new, build.resources.memory_of(slot)?)))
        {
            resource.irregular |= annotations.entries().iter().any(|entry| entry.typed_key);
            set_or_drop(&mut resource.node, "annotations", annotations);
        }
        if build.resources.get(slot).is_some_and(|resource| resource.irregular)
            && let Some(resource) = build.resources.memory_of(slot)
        {
            resource.node = reprinted(&resource.node)?;
        }
    }
    Ok(())
}

/// Annotations or labels as kustomize rewrites them: each value the string that it was spelt as.
pub fn as_strings(map: &Node) -> Node {
    let mut strings = Node::map(Vec::with_capacity(map.entries().len()), map.origin);
    for Entry { key, value, .. } in map.entries() {
        let text = value.as_scalar().map(|scalar| scalar.text.clone()).unwrap_or_default();
        strings.set(key, Node::scalar(Scalar::added(text), value.origin));
    }
    for entry in strings.entries_mut().into_iter().flatten() {
        entry.typed_key = Kind::of_plain(&entry.key) != Kind::String;
    }
    strings
}

/// What becomes of a resource's annotations whenever kustomize notes something in them.
pub fn rewrite_annotations(resource: &mut Resource) {
    if let Some(strings) = resource.node.at(&["metadata", "annotations"]).map(as_strings) {
        resource.irregular |= strings.entries().iter().any(|entry| entry.typed_key);
        set_or_drop(&mut resource.node, "annotations", strings);
        let own = route(&["metadata", "annotations"]);
        for twins in &mut resource.twins {
            *twins = twins.iter().filter(|twin| !twin.starts_with(&own)).cloned().collect();
        }
    }
}

/// kustomize rewrites annotations by removing the first such key and filling the next, so a repeated one merges.
pub fn merge_repeated_annotations(resource: &mut Node) {
    const REWRITES: usize = 2;
    for _ in 0..REWRITES {
        let entries = resource.entries_at(&["metadata"]);
        let mut copies = entries.iter().enumerate().filter(|(_, entry)| entry.key == "annotations");
        let (Some((first, earlier)), Some((second, later))) = (copies.next(), copies.next()) else { return };
        let mut merged = as_strings(&later.value);
        for entry in earlier.value.entries() {
            merged.set(&entry.key, entry.value.clone());
        }
        let Some(entries) = resource.get_mut("metadata").and_then(Node::entries_mut) else { return };
        entries[second].value = merged;
        entries.remove(first);
    }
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
pub fn is_bookkeeping(key: &str) -> bool {
    const INTERNAL: &str = "path index id seqindent annotations-migration-resource-id previousKinds previousNames \
        previousNamespaces prefixes suffixes refBy generatorBehavior needsHashSuffix allowNameChange allowKindChange helm-generated";
    key.strip_prefix("internal.config.kubernetes.io/").is_some_and(|name| crate::text::is_among(name, INTERNAL))
        || matches!(
            key,
            "config.kubernetes.io/path" | "config.kubernetes.io/index" | "config.k8s.io/id" | ORIGIN | TRANSFORMATIONS
        )
}

/// `None` if they stay as they are.
fn final_annotations(resource: &Resource, metadata: BuildMetadata, folder: &str, at: Origin) -> Option<Node> {
    let written = resource.node.at(&["metadata", "annotations"]);
    let is_final = |entry: &Entry| {
        entry.value.as_scalar().is_some_and(|s| s.kind == Kind::String)
            && !is_bookkeeping(&entry.key)
            && Kind::of_plain(&entry.key) == Kind::String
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
        annotations
            .set(TRANSFORMATIONS, Node::string(Provenance::describe_all(&resource.memory.transformations, folder), at));
    }
    Some(annotations)
}
