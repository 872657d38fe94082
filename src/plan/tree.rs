//! Ways to read and edit trees that only predictions need.

use rustc_hash::FxHashMap;

use crate::schema::Schema;
use crate::text::{Markup, markup};
use crate::yaml::{Node, Origin, Path, Step};

/// A map's values by key, in constant time where the map is large.
pub struct Lookup<'a> {
    map: &'a Node,
    index: Option<FxHashMap<&'a str, &'a Node>>,
}

impl<'a> Lookup<'a> {
    pub fn of(map: &'a Node) -> Self {
        let index = || map.entries().iter().rev().map(|entry| (entry.key.as_str(), &entry.value)).collect();
        Self { map, index: (map.entries().len() > 24).then(index) }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.index.as_ref().map_or_else(|| self.map.get(key), |index| index.get(key).copied())
    }
}

pub fn items<'a>(node: &'a Node, keys: &[&str]) -> &'a [Node] {
    node.at(keys).map_or(&[], Node::items)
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
pub fn origin_at(manifest: &Node, path: &Path) -> Origin {
    if let [Step::Key(section), Step::Key(key)] = &path.0[..]
        && let Some(value) = manifest.at(&["stringData", key]).filter(|_| section == "data")
    {
        return value.origin;
    }
    let (mut node, mut origin) = (manifest, manifest.origin);
    for step in &path.0 {
        let inner = match step {
            Step::Key(key) => node.get(key),
            Step::Item(item) if item.keys.is_empty() => node.items().get(item.index),
            Step::Item(item) => item.find(node),
        };
        let Some(inner) = inner else { break };
        (node, origin) = (inner, inner.origin.or(origin));
    }
    origin
}
