//! Tells whether values have changed, without keeping them.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::yaml::{Node, to_json};

/// Stands for some values, in any order. They may be secret, so it can be compared but never printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    pub fn add<'a>(&mut self, values: impl IntoIterator<Item = &'a Node>) {
        for value in values {
            self.0 = self.0.wrapping_add(hash(value));
        }
    }
}

impl std::fmt::Debug for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Digest")
    }
}

/// Quotes, comments and the order of keys make no difference.
fn hash(node: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    node.shape().hash(&mut hasher);
    if node.is_scalar() {
        to_json(node).to_string().hash(&mut hasher);
    }
    let mut entries: Vec<_> = node.entries().iter().map(|entry| (&entry.key, hash(&entry.value))).collect();
    entries.sort();
    entries.hash(&mut hasher);
    node.items().iter().for_each(|item| hasher.write_u64(hash(item)));
    hasher.finish()
}
