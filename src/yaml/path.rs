//! Places in a resource, named so that they survive changes to the order of lists.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Node, Origin, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Text),
    Item(Arc<Item>),
}

/// A list element. Two are the same if their keys are, or lacking keys, if they were written at one place.
#[derive(Debug)]
pub struct Item {
    /// Its position when it was seen.
    pub index: usize,
    /// The fields that identify it. A scalar is its own key, under an empty field name.
    pub keys: Vec<(Text, Text)>,
    pub origin: Origin,
}

impl Item {
    /// Identifies `element` by those of `merge_keys` that it has, else by its name, else by its origin.
    pub fn of(element: &Node, index: usize, merge_keys: &[&str]) -> Self {
        let field = |key: &str| Some((Text::from(key), element.get(key)?.as_scalar()?.text.clone()));
        let keys = match (element.as_scalar(), merge_keys) {
            (Some(scalar), _) => vec![(Text::default(), scalar.text.clone())],
            (None, []) => field("name").into_iter().collect(),
            // TCP is the default, so a port is the same port whether or not it says so.
            (None, keys) => {
                keys.iter().filter_map(|key| field(key)).filter(|(k, v)| k != "protocol" || v != "TCP").collect()
            }
        };
        Self { index, keys, origin: element.origin }
    }

    pub fn names(&self, element: &Node) -> bool {
        let holds = |(field, value): &(Text, Text)| {
            (if field.is_empty() { element.text() } else { element.text_at(&[field]) }) == value
        };
        if self.keys.is_empty() { element.origin == self.origin } else { self.keys.iter().all(holds) }
    }

    pub fn find<'a>(&self, list: &'a Node) -> Option<&'a Node> {
        let items = list.items();
        items.get(self.index).filter(|item| self.names(item)).or_else(|| items.iter().find(|item| self.names(item)))
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.keys == other.keys && (!self.keys.is_empty() || self.origin == other.origin)
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.keys.is_empty() { self.origin.hash(state) } else { self.keys.hash(state) }
    }
}

impl Step {
    pub fn key(key: impl Into<Text>) -> Self {
        Self::Key(key.into())
    }

    pub fn item(element: &Node, index: usize, merge_keys: &[&str]) -> Self {
        Self::Item(Arc::new(Item::of(element, index, merge_keys)))
    }

    pub fn as_key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Item(_) => None,
        }
    }
}

impl Node {
    /// Whether `other` is this list element at another time: it has its place in a file, its value or its name.
    pub fn is_same_element(&self, other: &Node) -> bool {
        self.origin == other.origin || self == other || self.is_map() && Item::of(self, 0, &[]).names(other)
    }

    pub fn follow(&self, steps: &[Step]) -> Option<&Node> {
        steps.iter().try_fold(self, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Item(item) => item.find(node),
        })
    }
}

impl Path {
    pub fn of_keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::key(*key)).collect())
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn starts_with_keys(&self, keys: &[&str]) -> bool {
        self.0.len() >= keys.len() && self.0.iter().zip(keys).all(|(step, key)| step.as_key() == Some(key))
    }
}

/// `spec.containers[name=app].args[0]`, with odd keys as in `metadata.labels["a.io/b"]`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_$".contains(c));
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if !is_word(key) => write!(f, "[{:?}]", key.as_str())?,
                Step::Key(key) => write!(f, "{}{key}", if position == 0 { "" } else { "." })?,
                Step::Item(item) if item.keys.first().is_none_or(|(field, _)| field.is_empty()) => {
                    write!(f, "[{}]", item.index)?;
                }
                Step::Item(item) => {
                    let keys: Vec<String> = item.keys.iter().map(|(field, value)| format!("{field}={value}")).collect();
                    write!(f, "[{}]", keys.join(","))?;
                }
            }
        }
        Ok(())
    }
}
