//! The tree that a patch leaves in a resource whose content is not known, and what a later patch takes from it.

use crate::patch::DIRECTIVE;
use crate::schema::kustomize::Shape;
use crate::yaml::{Entry, Node, Origin, Text};

/// An element with a higher index is shown as the first.
const MAX_INDEX: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// Whatever the resource holds.
    Sure,
    /// Unless the resource is written in a certain way.
    Likely,
}

/// No check calls a variable invalid.
fn unknown_value(origin: Origin) -> Node {
    Node::string("${unknown}", origin)
}

/// A patch's own identity only serves to find the resource.
pub fn without_identity(patch: &Node) -> Node {
    let mut rest = patch.clone();
    rest.remove("apiVersion");
    rest.remove("kind");
    if let Some(metadata) = rest.get_mut("metadata") {
        metadata.remove("name");
        metadata.remove("namespace");
    }
    rest
}

/// A merge patch without its directives and without what it deletes. `None` if it leaves nothing.
pub fn left_by_merge(patch: &Node, shape: Shape<'_>, certainty: Certainty) -> Option<Node> {
    if patch.is_null() || patch.text_at(&[DIRECTIVE]) == "delete" {
        return None;
    }
    if patch.is_scalar() {
        // A value takes the quotes of the one that it overwrites, so 8080 over "80" is a string.
        let may_change_type = patch.as_str().is_none() && certainty == Certainty::Sure;
        return Some(if may_change_type { unknown_value(patch.origin) } else { patch.clone() });
    }
    if patch.is_list() {
        let Some(keys) = shape.merge_keys() else { return Some(without_directives(patch)) };
        if patch.items().iter().any(|item| item.entries().len() == 1 && item.text_at(&[DIRECTIVE]) == "delete") {
            return None;
        }
        let mut items = Vec::new();
        for item in patch.items() {
            // kustomize drops a port whose protocol only the patch or only the resource states.
            let may_be_dropped = keys.len() > 1 && certainty == Certainty::Sure;
            let lacks_key = item.is_map() && keys.first().is_some_and(|key| item.get(key).is_none());
            if !may_be_dropped && !lacks_key && item.text_at(&[DIRECTIVE]) != "replace" {
                items.extend(left_by_merge(item, shape.items(), certainty).map(|left| with_keys_of(item, left, keys)));
            }
        }
        return Some(Node::list(items, patch.origin));
    }
    let mut entries = Vec::new();
    for entry in patch.entries().iter().filter(|entry| !entry.key.starts_with('$')) {
        if let Some(value) = left_by_merge(&entry.value, shape.field(&entry.key), certainty) {
            entries.push(Entry { value, ..entry.clone() });
        }
    }
    Some(Node::map(entries, patch.origin))
}

/// An element keeps its merge keys, by which later patches find it.
fn with_keys_of(written: &Node, mut element: Node, keys: &[Text]) -> Node {
    for key in keys {
        if let Some(value) = written.get(key) {
            element.set(key, value.clone());
        }
    }
    element
}

/// Where a directive is copied into the output, `ignored-directive` tells of it.
fn without_directives(node: &Node) -> Node {
    let mut copy = node.clone();
    if let Some(entries) = copy.entries_mut() {
        entries.retain(|entry| !entry.key.starts_with('$'));
        for entry in entries {
            entry.value = without_directives(&entry.value);
        }
    }
    for item in copy.items_mut().into_iter().flatten() {
        *item = without_directives(item);
    }
    copy
}

/// The tree that has `value` at a JSON pointer. A number may be a key too, so the lists on the way have no origin.
pub fn around(value: &Node, tokens: &[Text], pointer: Origin) -> Node {
    let mut tree = value.clone();
    for token in tokens.iter().rev() {
        if token == "-" || token.parse::<i64>().is_ok() {
            let index = token.parse().ok().filter(|index| *index <= MAX_INDEX).unwrap_or(0);
            let mut items = vec![Node::null(Origin::NONE); index];
            items.push(tree);
            tree = Node::list(items, Origin::NONE);
        } else {
            tree = Node::map(vec![Entry::new(token.clone(), tree)], pointer);
        }
    }
    without_directives(&tree)
}

/// Takes from the map `tree` all that a merge patch may overwrite or delete.
pub fn remove_merged(tree: &mut Node, patch: &Node, shape: Shape<'_>) {
    for entry in patch.entries() {
        let Some(own) = tree.get_mut(&entry.key) else { continue };
        let (new, shape) = (&entry.value, shape.field(&entry.key));
        let key = shape.merge_keys().and_then(<[Text]>::first);
        if own.is_map() && new.is_map() && new.get(DIRECTIVE).is_none() {
            remove_merged(own, new, shape);
        } else if let Some(key) = key
            && own.is_list()
            && new.is_list()
            && new.items().iter().all(|item| item.get(key).is_some())
        {
            for element in new.items() {
                remove_merged_element(own, element, key, shape.items());
            }
        } else {
            tree.remove(&entry.key);
        }
    }
}

fn remove_merged_element(list: &mut Node, element: &Node, key: &str, shape: Shape<'_>) {
    let mut fields = element.clone();
    fields.remove(key);
    for own in list.items_mut().into_iter().flatten() {
        // An element that a JSON patch found by its index may have any key.
        if own.get(key).is_some_and(|name| name.text() != element.text_at(&[key])) {
            continue;
        }
        if element.get(DIRECTIVE).is_some() {
            *own = Node::null(Origin::NONE);
        } else {
            remove_merged(own, &fields, shape);
        }
    }
}

/// Takes from `tree` all that a JSON operation may overwrite or remove. An index may mean any element.
pub fn remove_pointed(tree: &mut Node, tokens: &[Text], inserts: bool) {
    let Some((token, rest)) = tokens.split_first() else { return };
    if let Some(items) = tree.items_mut() {
        if rest.is_empty() && !inserts {
            items.clear();
        }
        for item in items {
            remove_pointed(item, rest, inserts);
        }
    } else if rest.is_empty() {
        tree.remove(token);
    } else if let Some(inner) = tree.get_mut(token) {
        remove_pointed(inner, rest, inserts);
    }
}

/// Makes each scalar unknown that stands under a key which may be set. `key` is the one that `tree` stands under.
pub fn forget_values(tree: &mut Node, key: &str, may_set: &dyn Fn(&str) -> bool) {
    // Later patches find an element by its name.
    if tree.is_scalar() && !tree.is_null() && key != "name" && may_set(key) {
        *tree = unknown_value(tree.origin);
    }
    for entry in tree.entries_mut().into_iter().flatten() {
        forget_values(&mut entry.value, &entry.key, may_set);
    }
    for item in tree.items_mut().into_iter().flatten() {
        forget_values(item, key, may_set);
    }
}
