//! A value that is part of a name or path, such as `postgres`, cannot be kept back. To remove it from other text would
//! only point it out, so the door lets it pass. Its own place stays masked.

use rustc_hash::FxHashSet;

use super::Mask;
use super::values::MIN_BYTES;
use crate::yaml::{Node, Path};

impl Mask {
    /// Says that the output holds these names.
    pub fn keep_readable<'n>(&self, names: impl Iterator<Item = &'n str>) {
        let mut known = self.write();
        for name in names {
            for at in known.values.find(name) {
                known.values.forget(&name[at]);
            }
        }
    }

    /// Says that the output may show a document: the names in it, and the keys that its fields' paths are made of.
    pub fn keep_names_readable(&self, root: &Node) {
        let mut found = self.telling_keys(root);
        if !self.telling_names(root).is_empty() {
            // A name that is itself secret does not count.
            let hide = &mut |_: &Path, secret: &Node| Node::null(secret.origin);
            found.extend(self.telling_names(&self.replace_secrets(
                root.text_at(&["kind"]),
                &Path::default(),
                root,
                hide,
            )));
        }
        if !found.is_empty() {
            self.keep_readable(found.iter().map(String::as_str));
        }
    }

    /// The names of resources and list elements that hold a known value.
    fn telling_names(&self, root: &Node) -> Vec<String> {
        let (known, mut found) = (self.read(), Vec::new());
        if known.values.is_empty() {
            return found;
        }
        root.walk(&mut |node| {
            let own = ["name", "namespace"].map(|field| node.text_at(&["metadata", field]));
            let all = own.into_iter().chain(node.items().iter().map(|item| item.text_at(&["name"])));
            found.extend(all.filter(|name| !known.values.find(name).is_empty()).map(str::to_owned));
        });
        found
    }

    /// The keys that hold a known value, unless a typo may have made them from it.
    fn telling_keys(&self, root: &Node) -> Vec<String> {
        let (known, mut found) = (self.read(), Vec::new());
        if known.values.is_empty() {
            return found;
        }
        // A schema has the same few keys a hundred thousand times.
        let mut keys = FxHashSet::default();
        root.walk(&mut |node| {
            let entries = node.entries().iter().filter(|entry| entry.key.len() >= MIN_BYTES && !entry.value.is_blank());
            keys.extend(entries.map(|entry| entry.key.as_str()));
        });
        for key in keys {
            if key.chars().all(char::is_alphabetic) && !known.values.find(key).is_empty() {
                found.push(key.to_owned());
            }
        }
        found.sort();
        found
    }
}
