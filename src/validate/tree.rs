//! Ways to read and edit trees that only predictions need.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::schema::{Schema, Shape};
use crate::text::{Markup, markup};
use crate::yaml::{Entry, Node, Origin, Path, Step, Text};

const SMALL_MAP: usize = 24;

/// A map's values by key, in constant time where the map is large.
pub struct Lookup<'a> {
    map: &'a Node,
    index: Option<FxHashMap<&'a str, &'a Node>>,
}

impl<'a> Lookup<'a> {
    pub fn of(map: &'a Node) -> Self {
        let index = || map.entries().iter().rev().map(|entry| (entry.key.as_str(), &entry.value)).collect();
        Self { map, index: (map.entries().len() > SMALL_MAP).then(index) }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.index.as_ref().map_or_else(|| self.map.get(key), |index| index.get(key).copied())
    }
}

/// Follows many paths into trees whose maps may be large.
#[derive(Default)]
pub struct Finder<'a> {
    /// By a map's address. It is indexed when it is met again.
    maps: RefCell<FxHashMap<usize, Option<Lookup<'a>>>>,
}

impl<'a> Finder<'a> {
    pub fn get(&self, map: &'a Node, key: &str) -> Option<&'a Node> {
        if map.entries().len() <= SMALL_MAP {
            return map.get(key);
        }
        let mut maps = self.maps.borrow_mut();
        let lookup = maps.entry(map.address()).and_modify(|it| _ = it.get_or_insert_with(|| Lookup::of(map)));
        lookup.or_default().as_ref().map_or_else(|| map.get(key), |lookup| lookup.get(key))
    }

    pub fn follow(&self, node: &'a Node, steps: &[Step]) -> Option<&'a Node> {
        steps.iter().try_fold(node, |node, step| match step {
            Step::Key(key) => self.get(node, key),
            Step::Item(item) => item.find(node),
        })
    }
}

/// As `set` for each key, or `remove` where it has no value, in one pass.
pub fn set_all(map: &mut Node, updates: Vec<(&Text, Option<Node>)>) {
    let Some(entries) = (!updates.is_empty()).then(|| map.entries_mut()).flatten() else { return };
    let mut pending: FxHashMap<&Text, Option<Node>> = updates.iter().cloned().collect();
    entries.retain_mut(|entry| match pending.remove(&entry.key) {
        Some(update) => update.map(|value| entry.value = value).is_some(),
        None => true,
    });
    for (key, _) in updates {
        entries.extend(pending.remove(key).flatten().map(|value| Entry::new(key.clone(), value)));
    }
}

pub fn items_mut<'a>(node: &'a mut Node, keys: &[&str]) -> impl Iterator<Item = &'a mut Node> {
    node.at_mut(keys).and_then(Node::items_mut).into_iter().flatten()
}

pub fn is_true(node: &Node, keys: &[&str]) -> bool {
    node.at(keys).and_then(Node::as_bool) == Some(true)
}

/// Sets a value, making the maps on the way.
pub fn put(node: &mut Node, keys: &[&str], value: Node) {
    match keys {
        [] => *node = value,
        [key, rest @ ..] => {
            let mut inner = node
                .get(key)
                .filter(|inner| inner.is_map())
                .cloned()
                .unwrap_or_else(|| Node::map(Vec::new(), value.origin));
            put(&mut inner, rest, value);
            node.set(key, inner);
        }
    }
}

/// Calls `edit` on each map that has declared fields, outer ones first.
pub fn edit_structs(node: &mut Node, schema: &Schema, edit: &mut impl FnMut(&Schema, &mut Node)) {
    if node.is_map() && schema.fields().is_some() {
        edit(schema, node);
    }
    if matches!(schema.shape, Shape::Any) {
        return;
    }
    for entry in node.entries_mut().into_iter().flatten().filter(|entry| !entry.value.is_scalar()) {
        edit_structs(&mut entry.value, schema.child(&entry.key), edit);
    }
    node.items_mut().into_iter().flatten().for_each(|item| edit_structs(item, schema.item(), edit));
}

/// Whether a value is filled in or decrypted on its way to the cluster, so that its text says nothing.
pub fn is_templated(text: &str) -> bool {
    let is_shell_name = |name: &str| {
        name.starts_with(|it: char| it.is_ascii_uppercase())
            && name.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_')
    };
    markup(text).is_some_and(|kind| kind != Markup::Possible || text.strip_prefix('$').is_some_and(is_shell_name))
}

pub fn holds_template(node: &Node) -> bool {
    let mut found = false;
    node.walk(&mut |inner| {
        found = found || is_templated(inner.text()) || inner.entries().iter().any(|entry| is_templated(&entry.key));
    });
    found
}

/// Whether the server filled this in. Values read from a file or a cluster have another origin.
pub fn is_default(node: &Node) -> bool {
    node.origin == Origin::SERVER_DEFAULT
}

/// Where `manifest` writes the field at `path`, or else the nearest thing around it.
pub fn origin_at<'a>(manifest: &'a Node, path: &Path, finder: &Finder<'a>) -> Origin {
    if let [Step::Key(section), Step::Key(key)] = &path.0[..]
        && let Some(value) = manifest.get("stringData").filter(|_| section == "data").and_then(|it| finder.get(it, key))
    {
        return value.origin;
    }
    let (mut node, mut origin) = (manifest, manifest.origin);
    for step in &path.0 {
        let inner = match step {
            Step::Key(key) => finder.get(node, key),
            Step::Item(item) if item.keys.is_empty() => node.items().get(item.index),
            Step::Item(item) => item.find(node),
        };
        let Some(inner) = inner else { break };
        (node, origin) = (inner, inner.origin.or(origin));
    }
    origin
}
