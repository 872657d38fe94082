//! Makes the strategic merge patch that kubectl sends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{DELETE_VALUES, ELEMENT_ORDER, PATCH, RETAIN_KEYS, key_of, sort_like};
use crate::schema::Schema;
use crate::validate::tree::{Lookup, set_all};
use crate::yaml::{Entry, Node, Origin};

/// The patch is the sum of two comparisons with the desired object.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    /// Against the live object.
    Writes,
    /// Against the last applied one.
    Deletions,
}

pub(super) fn three_way(original: &Node, live: &Node, desired: &Node, schema: &Schema) -> Node {
    let deletions = Half::Deletions.of_map(original, desired, schema, false);
    sum(deletions, &Half::Writes.of_map(live, desired, schema, false), schema)
}

fn sum(mut deletions: Node, writes: &Node, schema: &Schema) -> Node {
    let (deleted, mut sums) = (Lookup::of(&deletions), Vec::new());
    for Entry { key, value, .. } in writes.entries() {
        let field = schema.child(key);
        let both = match deleted.get(key).cloned() {
            Some(own) if own.is_map() && value.is_map() => sum(own, value, field),
            Some(own) if field.merges && own.is_list() => {
                let mut elements = own.items().to_vec();
                for written in value.items() {
                    match elements.iter_mut().find(|element| key_of(element, field) == key_of(written, field)) {
                        Some(element) => *element = sum(element.clone(), written, field.item()),
                        None => elements.push(written.clone()),
                    }
                }
                let order = writes.get(&format!("{ELEMENT_ORDER}{key}")).unwrap_or(value);
                sort_like(&mut elements, order.items(), field);
                Node::list(elements, value.origin)
            }
            _ => value.clone(),
        };
        sums.push((key, Some(both)));
    }
    set_all(&mut deletions, sums);
    deletions
}

impl Half {
    fn of_map(self, from: &Node, to: &Node, schema: &Schema, retains_keys: bool) -> Node {
        let (before, after) = (Lookup::of(from), Lookup::of(to));
        let mut patch = Vec::new();
        for entry @ Entry { key, value, .. } in to.entries() {
            let field = schema.child(key);
            match before.get(key) {
                Some(old) if old.is_map() && value.is_map() && !field.replaces => {
                    let inner = self.of_map(old, value, field, field.retains_keys);
                    if !inner.is_blank() {
                        patch.push(Entry::new(key.clone(), inner));
                    }
                }
                Some(old) if field.merges && !old.items().is_empty() && value.is_list() => {
                    patch.extend(self.of_list(key, old, value, field));
                }
                old if self == Self::Writes && (old != Some(value) || field.replaces) => patch.push(entry.clone()),
                _ => {}
            }
        }
        let dropped: Vec<&Entry> = from.entries().iter().filter(|entry| after.get(&entry.key).is_none()).collect();
        if self == Self::Deletions {
            patch.extend(dropped.iter().map(|entry| Entry::new(entry.key.clone(), Node::null(Origin::NONE))));
        }
        if retains_keys && (!patch.is_empty() || dropped.iter().any(|entry| !entry.value.is_null())) {
            let mut keys: Vec<&Entry> = to.entries().iter().filter(|entry| !entry.value.is_null()).collect();
            keys.sort_by_key(|entry| &entry.key);
            let keys: Vec<Node> = keys.iter().map(|entry| Node::string(entry.key.clone(), Origin::NONE)).collect();
            if !keys.is_empty() {
                patch.push(Entry::new(RETAIN_KEYS, Node::list(keys, Origin::NONE)));
            }
        }
        Node::map(patch, to.origin)
    }

    fn of_list(self, name: &str, from: &Node, to: &Node, list: &Schema) -> Vec<Entry> {
        let bare = |element: &Node| match &list.merge_key {
            Some(key) => {
                Node::map(element.entries().iter().filter(|entry| entry.key == *key).cloned().collect(), element.origin)
            }
            None => element.clone(),
        };
        let mut unpaired: FxHashMap<&str, Vec<&Node>> = FxHashMap::default();
        for element in from.items() {
            unpaired.entry(key_of(element, list)).or_default().push(element);
        }
        // Elements that share a key pair up from the last, which is why a second protocol on one port gets lost.
        let mut changed = Vec::new();
        for element in to.items().iter().rev() {
            match unpaired.get_mut(key_of(element, list)).and_then(Vec::pop) {
                Some(old) if element.is_map() => {
                    let inner = self.of_map(old, element, list.item(), list.retains_keys);
                    if !inner.is_blank() {
                        changed.push(sum(bare(element), &inner, list.item()));
                    }
                }
                None if self == Self::Writes => changed.push(element.clone()),
                _ => {}
            }
        }
        sort_like(&mut changed, to.items(), list);

        let mut gone: Vec<&Node> =
            if self == Self::Deletions { unpaired.into_values().flatten().collect() } else { Vec::new() };
        gone.sort_by_key(|element| key_of(element, list));
        let keys = |elements: &Node| {
            elements.items().iter().map(|element| key_of(element, list).to_owned()).collect::<Vec<_>>()
        };
        let is_reordered = self == Self::Writes && keys(from) != keys(to);
        let mut entries = Vec::new();
        let mut add = |key: String, items: Vec<Node>| {
            if !items.is_empty() {
                entries.push(Entry::new(key, Node::list(items, to.origin)));
            }
        };
        if is_reordered || !changed.is_empty() || !gone.is_empty() {
            add(format!("{ELEMENT_ORDER}{name}"), to.items().iter().map(bare).collect());
        }
        if list.merge_key.is_some() {
            for mut element in gone.into_iter().map(bare) {
                element.set(PATCH, Node::string("delete", Origin::NONE));
                changed.push(element);
            }
        } else {
            let kept: FxHashSet<&str> = to.items().iter().map(Node::text).collect();
            gone.retain(|value| !kept.contains(value.text()));
            add(format!("{DELETE_VALUES}{name}"), gone.into_iter().cloned().collect());
        }
        add(name.to_owned(), changed);
        entries
    }
}
