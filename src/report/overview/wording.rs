//! How a format writes names, lists and alerts.

use crate::report::Unchecked;
use crate::report::grouping::{distinct, gather};
use crate::report::text::{count, list};
use crate::review::short_kind;

/// A deletion names these first, since more than the object goes with them.
const WEIGHTY_KINDS: [&str; 6] =
    ["Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "StatefulSet", "Deployment"];

/// All that comes from a repository goes through `code` or `prose`.
pub struct Wording {
    pub code: fn(&str) -> String,
    pub prose: fn(&str) -> String,
    pub remedy: fn(&Unchecked) -> String,
    /// Takes an icon and some words.
    pub alert: fn(&str, &str) -> String,
    /// Takes an icon and a sentence that is already written.
    pub marked: fn(&str, &str) -> String,
    /// How many things of a sort a row names.
    pub limit: usize,
}

impl Wording {
    pub fn codes(&self, names: &[&str]) -> String {
        list(names.iter().map(|name| (self.code)(name)), self.limit)
    }

    pub(super) fn kind(&self, kind: &str) -> String {
        (self.prose)(short_kind(kind))
    }

    /// A few by name, and more by kind: "Namespace `shop`, 9 ServiceAccounts, 12 Roles".
    pub(super) fn objects<'a>(&self, objects: impl Iterator<Item = (&'a str, &'a str)>) -> String {
        let objects = distinct(objects);
        let weight = |kind: &str| WEIGHTY_KINDS.iter().position(|it| *it == kind);
        let mut kinds = gather(objects.iter().copied());
        kinds.sort_by_key(|(kind, names)| (weight(kind).unwrap_or(usize::MAX), std::cmp::Reverse(names.len())));
        let (mut parts, mut rest) = (Vec::new(), 0);
        for (kind, names) in kinds {
            let is_named = objects.len() <= self.limit || weight(kind).is_some() && names.len() <= 2;
            if parts.len() >= 2 * self.limit {
                rest += names.len();
            } else if is_named {
                parts.extend(names.iter().map(|name| format!("{} {}", self.kind(kind), (self.code)(name))));
            } else {
                parts.push(format!("{} {}", names.len(), (self.prose)(&in_number(short_kind(kind), names.len()))));
            }
        }
        if rest == 0 { parts.join(", ") } else { format!("{} and {}", parts.join(", "), count(rest, "more object")) }
    }
}

fn in_number(kind: &str, number: usize) -> String {
    match kind.strip_suffix('y') {
        _ if number == 1 => kind.to_owned(),
        Some(stem) if !stem.ends_with(['a', 'e']) => format!("{stem}ies"),
        _ if kind.ends_with("ss") => format!("{kind}es"),
        _ if kind.ends_with('s') => kind.to_owned(),
        _ => format!("{kind}s"),
    }
}

/// The first `limit` sentences, and a count of the rest.
pub(super) fn abridged(mut sentences: Vec<String>, limit: usize, noun: &str) -> Vec<String> {
    // A count is no shorter than one sentence.
    if sentences.len() > limit + 1 {
        let rest = sentences.split_off(limit).len();
        sentences.push(count(rest, &format!("more {noun}")));
    }
    sentences
}
