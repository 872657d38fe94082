//! The tree. Cloning a node is cheap: collections are shared, and copied when first written to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Kind, Number, Origin, Scalar, Style};

pub type Text = smol_str::SmolStr;

/// A value and its origin. A collection or an omitted value under a key has the origin of that key.
///
/// Equality compares data: origins, spelling and the order of keys make no difference.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    List(Arc<Vec<Node>>),
    Map(Arc<Vec<Entry>>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    /// The key reads as a number, boolean or null, which kustomize cannot print.
    pub typed_key: bool,
    pub key_style: Style,
    pub value: Node,
}

impl Entry {
    pub fn new(key: impl Into<Text>, value: Node) -> Self {
        Self { key: key.into(), typed_key: false, key_style: Style::DoubleQuoted, value }
    }

    /// Many keys are equally long, as `kind`, `name` and `spec` are, and their first letters spare a call to compare.
    #[inline(always)]
    pub(super) fn has_key(&self, key: &str) -> bool {
        let own = self.key.as_str();
        own.len() == key.len() && own.as_bytes().first() == key.as_bytes().first() && own == key
    }

    /// An entry as kustomize adds it, with no quotes around its key.
    pub fn unquoted(key: impl Into<Text>, value: Node) -> Self {
        let key = key.into();
        Self { typed_key: Kind::of_plain(&key) != Kind::String, key, key_style: Style::Plain, value }
    }
}

impl Node {
    pub fn scalar(scalar: Scalar, origin: Origin) -> Self {
        Self { value: Value::Scalar(scalar), origin }
    }

    pub fn string(text: impl Into<Text>, origin: Origin) -> Self {
        Self::scalar(Scalar::string(text), origin)
    }

    /// A number, boolean, null or string, by how `text` reads without quotes.
    pub fn plain(text: impl Into<Text>, origin: Origin) -> Self {
        Self::scalar(Scalar::plain(text), origin)
    }

    pub fn null(origin: Origin) -> Self {
        Self::plain("null", origin)
    }

    pub fn list(items: Vec<Node>, origin: Origin) -> Self {
        Self { value: Value::List(Arc::new(items)), origin }
    }

    pub fn map(entries: Vec<Entry>, origin: Origin) -> Self {
        Self { value: Value::Map(Arc::new(entries)), origin }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match &self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar().filter(|s| matches!(s.kind, Kind::String | Kind::Timestamp)).map(|s| s.text.as_str())
    }

    /// Whether it is null, or holds a null at any depth.
    pub fn has_null(&self) -> bool {
        match &self.value {
            Value::Scalar(scalar) => scalar.kind == Kind::Null,
            Value::List(items) => items.iter().any(Self::has_null),
            Value::Map(entries) => entries.iter().any(|entry| entry.value.has_null()),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.as_scalar()?.boolean()
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self.as_scalar()?.number()? {
            Number::Int(int) => int.try_into().ok(),
            Number::Float(_) => None,
        }
    }

    /// A scalar's text whatever its type; empty for a null or a collection.
    #[inline]
    pub fn text(&self) -> &str {
        match &self.value {
            Value::Scalar(scalar) if scalar.kind != Kind::Null => &scalar.text,
            _ => "",
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(scalar) if scalar.kind == Kind::Null)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.value, Value::Scalar(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Null, `{}` or `[]`.
    pub fn is_blank(&self) -> bool {
        match &self.value {
            Value::Scalar(scalar) => scalar.kind == Kind::Null,
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
        }
    }

    /// "a map", "a number" and so on, for messages.
    pub fn shape(&self) -> &'static str {
        match &self.value {
            Value::Map(_) => "a map",
            Value::List(_) => "a list",
            Value::Scalar(scalar) => match scalar.kind {
                Kind::Null => "null",
                Kind::Bool => "a boolean",
                Kind::Int | Kind::Float => "a number",
                Kind::String | Kind::Timestamp => "a string",
            },
        }
    }

    /// Empty unless this is a list.
    #[inline]
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    #[inline]
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A map's values or a list's items.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.entries().iter().map(|entry| &entry.value).chain(self.items())
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.value {
            Value::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<Entry>> {
        match &mut self.value {
            Value::Map(entries) => Some(Arc::make_mut(entries)),
            _ => None,
        }
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.entries().iter().position(|entry| entry.has_key(key))
    }

    /// The value or item at a position.
    pub fn child_mut(&mut self, position: usize) -> Option<&mut Node> {
        match &mut self.value {
            Value::Map(entries) => Arc::make_mut(entries).get_mut(position).map(|entry| &mut entry.value),
            Value::List(items) => Arc::make_mut(items).get_mut(position),
            Value::Scalar(_) => None,
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.has_key(key)).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let position = self.position(key)?;
        self.child_mut(position)
    }

    #[inline]
    pub fn at(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn at_mut(&mut self, keys: &[&str]) -> Option<&mut Node> {
        self.at(keys)?;
        keys.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    /// The text at a path of keys; empty if there is none.
    #[inline]
    pub fn text_at(&self, keys: &[&str]) -> &str {
        self.at(keys).map_or("", Node::text)
    }

    /// The items at a path of keys; none if there is no list.
    pub fn items_at(&self, keys: &[&str]) -> &[Node] {
        self.at(keys).map_or(&[], Node::items)
    }

    /// The entries at a path of keys; none if there is no map.
    pub fn entries_at(&self, keys: &[&str]) -> &[Entry] {
        self.at(keys).map_or(&[], Node::entries)
    }

    /// Sets a key of a map and returns what it held. Anything but a map is left alone.
    pub fn set(&mut self, key: &str, value: Node) -> Option<Node> {
        if let Some(slot) = self.get_mut(key) {
            return Some(std::mem::replace(slot, value));
        }
        self.entries_mut()?.push(Entry::new(key, value));
        None
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let position = self.position(key)?;
        Some(self.entries_mut()?.remove(position).value)
    }

    /// Whether both are the very same collection, which proves them equal at no cost.
    pub fn shares(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Map(a), Value::Map(b)) => Arc::ptr_eq(a, b),
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The same for all that share a collection, for as long as one of them lives. 0 for a scalar.
    pub fn address(&self) -> usize {
        match &self.value {
            Value::Map(entries) => Arc::as_ptr(entries).addr(),
            Value::List(items) => Arc::as_ptr(items).addr(),
            Value::Scalar(_) => 0,
        }
    }

    /// Calls `visit` on this node and on everything below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        match &self.value {
            Value::Scalar(_) => {}
            Value::List(items) => items.iter().for_each(|item| item.walk(visit)),
            Value::Map(entries) => entries.iter().for_each(|entry| entry.value.walk(visit)),
        }
    }

    /// A copy in which `change` has replaced some scalars, sharing all else; `None` if it replaced none.
    pub fn with_scalars(&self, change: &mut impl FnMut(&Scalar, Origin) -> Option<Node>) -> Option<Node> {
        if let Value::Scalar(scalar) = &self.value {
            return change(scalar, self.origin);
        }
        let mut copy: Option<Node> = None;
        for (position, child) in self.children().enumerate() {
            if let Some(changed) = child.with_scalars(change)
                && let Some(slot) = copy.get_or_insert_with(|| self.clone()).child_mut(position)
            {
                *slot = changed;
            }
        }
        copy
    }

    /// The tree as kubectl reads it: `yes` and `off` are booleans, and dates are strings.
    pub fn as_yaml_1_1(&self) -> Node {
        self.with_scalars(&mut |scalar, origin| Some(Node::scalar(scalar.as_yaml_1_1()?, origin)))
            .unwrap_or_else(|| self.clone())
    }

    /// A copy in which every node has the given origin.
    pub fn attributed_to(&self, origin: Origin) -> Node {
        let mut copy = self.clone();
        copy.origin = origin;
        for (position, child) in self.children().enumerate() {
            if let Some(slot) = copy.child_mut(position) {
                *slot = child.attributed_to(origin);
            }
        }
        copy
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Scalar(a), Value::Scalar(b)) => a.same_value(b),
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Map(a), Value::Map(b)) => Arc::ptr_eq(a, b) || same_entries(a, b),
            _ => false,
        }
    }
}

fn same_entries(a: &[Entry], b: &[Entry]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let aligned = a.iter().zip(b).take_while(|(a, b)| a.key == b.key).count();
    let others: FxHashMap<&str, &Node> = b[aligned..].iter().map(|entry| (entry.key.as_str(), &entry.value)).collect();
    a[..aligned].iter().zip(b).all(|(a, b)| a.value == b.value)
        && a[aligned..].iter().all(|entry| others.get(entry.key.as_str()).is_some_and(|other| entry.value == **other))
}
