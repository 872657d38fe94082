//! JSON merge patches (RFC 7386), on trees that keep their origins.

use crate::validate::tree::Lookup;
use crate::yaml::{Entry, Node, Origin};

pub(super) fn three_way(original: &Node, live: &Node, desired: &Node) -> Node {
    let (was, is, wanted) = (Lookup::of(original), Lookup::of(live), Lookup::of(desired));
    let mut patch = Vec::new();
    for Entry { key, value, .. } in desired.entries() {
        let part = match (was.get(key), is.get(key)) {
            (Some(before), _) if value.is_null() && before.is_null() => continue,
            (before, Some(current)) if value.is_map() && current.is_map() => {
                let inner = three_way(before.unwrap_or(&super::empty_map()), current, value);
                if inner.is_blank() {
                    continue;
                }
                inner
            }
            (_, current) if current == Some(value) && !value.is_null() => continue,
            _ => value.clone(),
        };
        patch.push(Entry::new(key.clone(), part));
    }
    let dropped = original.entries().iter().filter(|entry| wanted.get(&entry.key).is_none());
    patch.extend(dropped.map(|entry| Entry::new(entry.key.clone(), Node::null(Origin::NONE))));
    Node::map(patch, desired.origin)
}

pub(super) fn apply(target: Option<&Node>, patch: &Node) -> Node {
    if !patch.is_map() {
        return patch.clone();
    }
    let mut result =
        target.filter(|target| target.is_map()).cloned().unwrap_or_else(|| Node::map(Vec::new(), patch.origin));
    for Entry { key, value, .. } in patch.entries() {
        if value.is_null() {
            result.remove(key);
        } else {
            result.set(key, apply(result.get(key), value));
        }
    }
    result
}
