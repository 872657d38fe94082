//! Writes one value to a place that was found by reading, so that untouched trees stay shared.

use super::{Journal, WriteKind};
use crate::schema::kustomize::Shape;
use crate::yaml::{Entry, Node, Origin, Path, Step, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hop {
    Key(Text),
    Index(usize),
}

pub type Route = Vec<Hop>;

impl Hop {
    /// A map's values or a list's items, each with the hop to it.
    pub fn below(node: &Node) -> impl Iterator<Item = (Hop, &Node)> {
        node.entries().iter().map(|entry| Hop::Key(entry.key.clone())).chain((0..).map(Hop::Index)).zip(node.children())
    }

    pub fn follow<'a>(root: &'a Node, route: &[Hop]) -> Option<&'a Node> {
        route.iter().try_fold(root, |node, hop| match hop {
            Hop::Key(key) => node.get(key),
            Hop::Index(index) => node.items().get(*index),
        })
    }
}

pub(super) fn element_step(element: &Node, index: usize, list: Shape<'_>) -> Step {
    let keys: smallvec::SmallVec<[&str; 2]> = list.merge_keys().unwrap_or_default().iter().map(Text::as_str).collect();
    Step::item(element, index, &keys)
}

/// Sets the value at `route`, making maps and lists where the way is missing or null. An index one past
/// the end appends. Returns the place, or `None` if something else is in the way.
pub fn put(root: &mut Node, route: &[Hop], value: Node, mut shape: Shape<'_>, journal: &mut Journal) -> Option<Path> {
    let origin = value.origin;
    let mut path = Path(Vec::with_capacity(route.len()));
    let mut node = root;
    let mut existed = true;
    for hop in route {
        let position = make_room(node, hop, origin, &mut existed)?;
        node = node.child_mut(position)?;
        match hop {
            Hop::Key(key) => {
                shape = shape.field(key);
                path.0.push(Step::Key(key.clone()));
            }
            Hop::Index(index) => {
                path.0.push(element_step(node, *index, shape));
                shape = shape.items();
            }
        }
    }
    let before = std::mem::replace(node, value);
    journal.record(&path, WriteKind::Set, origin, existed.then_some(before), Some(node));
    Some(path)
}

fn make_room(node: &mut Node, hop: &Hop, origin: Origin, existed: &mut bool) -> Option<usize> {
    match hop {
        Hop::Key(key) => {
            if node.is_null() {
                *node = Node::map(Vec::new(), origin);
            }
            if node.position(key).is_none() {
                *existed = false;
                node.entries_mut()?.push(Entry::unquoted(key.clone(), Node::null(origin)));
            }
            node.position(key)
        }
        Hop::Index(index) => {
            if node.is_null() {
                *node = Node::list(Vec::new(), origin);
            }
            if *index == node.items().len() {
                *existed = false;
                node.items_mut()?.push(Node::null(origin));
            }
            Some(*index)
        }
    }
}
