//! How a manifest is merged into a live object. These are Kubernetes' merges; kustomize's differ.

mod json;
mod ownership;
mod server_side;
mod strategic_apply;
mod strategic_diff;

pub use server_side::{ServerSide, check_mergeable, is_ownership_known};
pub use strategic_apply::check_order;

use crate::schema::Schema;
use crate::yaml::{Node, Origin};

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const ELEMENT_ORDER: &str = "$setElementOrder/";
const DELETE_VALUES: &str = "$deleteFromPrimitiveList/";

/// The patch that client-side apply sends: strategic for a built-in kind, else a JSON merge patch.
/// It sets what differs from `live`, and deletes what `original` had and `desired` lacks.
pub fn three_way(original: Option<&Node>, live: &Node, desired: &Node, schema: &Schema) -> Node {
    let [original, live, desired] = [original.unwrap_or(&empty_map()), live, desired].map(patchable);
    if schema.is_builtin() {
        strategic_diff::three_way(&original, &live, &desired, schema)
    } else {
        json::three_way(&original, &live, &desired)
    }
}

pub fn apply_patch(live: &Node, patch: &Node, schema: &Schema) -> Node {
    if schema.is_builtin() { strategic_apply::apply(live, patch, schema) } else { json::apply(Some(live), patch) }
}

fn empty_map() -> Node {
    Node::map(Vec::new(), Origin::NONE)
}

/// Without what identifies the object, which no patch changes. The annotations are always there, as they are
/// for kubectl, which keeps its own among them: dropping the last one deletes that key and not the whole map.
fn patchable(resource: &Node) -> Node {
    let mut resource = resource.clone();
    resource.remove("apiVersion");
    resource.remove("kind");
    let mut metadata = resource.get("metadata").filter(|metadata| metadata.is_map()).cloned().unwrap_or_else(empty_map);
    metadata.remove("name");
    metadata.remove("namespace");
    if metadata.get("annotations").is_none_or(Node::is_null) {
        metadata.set("annotations", empty_map());
    }
    resource.set("metadata", metadata);
    resource
}

/// What identifies an element of a merged list: its merge key's value, or itself.
fn key_of<'a>(element: &'a Node, list: &Schema) -> &'a str {
    list.merge_key.as_ref().map_or_else(|| element.text(), |key| element.text_at(&[key]))
}

/// Sorts `elements` by where their keys first stand in `order`; those that it lacks come last.
fn sort_like(elements: &mut [Node], order: &[Node], list: &Schema) {
    let positions = first_positions(order, list);
    elements.sort_by_key(|element| positions.get(key_of(element, list)).copied().unwrap_or(usize::MAX));
}

fn first_positions<'a>(elements: &'a [Node], list: &Schema) -> rustc_hash::FxHashMap<&'a str, usize> {
    elements.iter().enumerate().rev().map(|(position, element)| (key_of(element, list), position)).collect()
}

/// Drops the keys whose value is null, at every depth.
pub fn without_nulls(node: &Node) -> Node {
    let mut copy = node.clone();
    if node.has_null() {
        if let Some(entries) = copy.entries_mut() {
            entries.retain(|entry| !entry.value.is_null());
            entries.iter_mut().for_each(|entry| entry.value = without_nulls(&entry.value));
        }
        copy.items_mut().into_iter().flatten().for_each(|item| *item = without_nulls(item));
    }
    copy
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::builtin;
    use crate::yaml::node;

    fn merged(schema: &Schema, [original, live, desired]: [&str; 3]) -> (Node, Node) {
        let patch = three_way(Some(&node(original)), &node(live), &node(desired), schema);
        (apply_patch(&node(live), &patch, schema), patch)
    }

    #[test]
    fn a_strategic_patch_keeps_what_others_added() {
        let (result, patch) = merged(
            &builtin("v1", "Pod").unwrap(),
            [
                "spec: {containers: [{name: a, image: x}, {name: b}]}",
                "spec: {containers: [{name: proxy}, {name: a, image: x}, {name: b}]}",
                "spec: {containers: [{name: a, image: z}]}",
            ],
        );
        let containers = "containers: [{name: a, image: z}, {name: b, $patch: delete}]";
        assert_eq!(patch, node(&format!("spec: {{$setElementOrder/containers: [{{name: a}}], {containers}}}")));
        assert_eq!(result, node("spec: {containers: [{name: proxy}, {name: a, image: z}]}"));
    }

    #[test]
    fn a_merge_patch_replaces_lists_and_never_renames() {
        let (result, patch) = merged(
            &Schema::of_unknown_kind(),
            ["{kind: A, m: {a: 1}, l: [1]}", "{kind: A, m: {a: 1, b: 2}, l: [1, 2]}", "{kind: B, m: {}, l: [1]}"],
        );
        assert_eq!(patch, node("{m: {a: null}, l: [1]}"));
        assert_eq!(result, node("{kind: A, m: {b: 2}, l: [1]}"));
    }
}
