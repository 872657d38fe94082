//! Keys that no Secret can have. kustomize takes a line of an env file that lacks its `=` for a key, value and all.

use super::HIDDEN;
use super::structure::is_secret_kind;
use crate::text::Markup;
use crate::yaml::{Entry, Node, Origin, Path, Step, Text};

const SECTIONS: [&str; 2] = ["data", "stringData"];

pub fn is_malformed(key: &str) -> bool {
    let is_template = key.contains("${") || Markup::spanning(key).is_some();
    !key.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) && !is_template && key != "$patch"
}

/// In the order of their text, so that each has the same number in every copy of the object.
pub fn malformed_keys(object: &Node) -> Vec<Text> {
    let mut keys = Vec::new();
    if is_secret_kind(object.text_at(&["kind"])) {
        let entries = SECTIONS.iter().filter_map(|section| object.get(section)).flat_map(Node::entries);
        keys.extend(entries.filter(|entry| is_malformed(&entry.key)).map(|entry| entry.key.clone()));
    }
    keys.sort();
    keys
}

fn stand_in(number: usize) -> Text {
    format!("{HIDDEN} ({})", number + 1).into()
}

/// Puts a numbered stand-in in place of each malformed key of a Secret.
pub fn hide_keys(object: &mut Node) {
    let keys = malformed_keys(object);
    if !keys.is_empty() {
        rename(object, |key| keys.binary_search(key).ok().map(stand_in));
    }
}

/// As [`hide_keys`], for the field of a Secret that stands at `path`.
pub fn hide_in_section(path: &Path, section: &mut Node) {
    let Some(name) = path.0.first().and_then(Step::as_key) else { return };
    let entries = vec![Entry::new("kind", Node::string("Secret", Origin::NONE)), Entry::new(name, section.clone())];
    let mut object = Node::map(entries, Origin::NONE);
    hide_keys(&mut object);
    if let Some(hidden) = object.entries().last() {
        *section = hidden.value.clone();
    }
}

/// Undoes [`hide_keys`], with the keys that `original` has.
pub fn restore_keys(object: &mut Node, original: &Node) {
    let keys = malformed_keys(original);
    if !keys.is_empty() {
        rename(object, |key| (0..keys.len()).find(|number| stand_in(*number) == *key).map(|it| keys[it].clone()));
    }
}

fn rename(object: &mut Node, new_key: impl Fn(&Text) -> Option<Text>) {
    for section in SECTIONS {
        for entry in object.get_mut(section).and_then(Node::entries_mut).into_iter().flatten() {
            if let Some(key) = new_key(&entry.key) {
                entry.key = key;
            }
        }
    }
}
