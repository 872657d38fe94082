//! The images that an object runs, and the versions that it asks an operator for.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::{AttentionKind, Concern, leap, subject, walk_entries};
use crate::baseline::ObjectId;
use crate::render::split_image;
use crate::schema;
use crate::source::paths;
use crate::yaml::{Node, Origin};

const DIGEST_CHARS: usize = 7;

/// An image or a version, and the key or container that it belongs to.
struct Pin<'a> {
    holder: &'a str,
    text: &'a str,
    origin: Origin,
}

/// The image in a setting or in a flag such as `--solver=r.example/solver:v1`, which an operator goes on to run.
pub fn image_in(text: &str) -> Option<&str> {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:-[\w-]+=)?([a-z0-9][a-z0-9.-]*(?::\d+)?(?:/[a-z0-9._-]+)+:v?\d[\w.-]*(?:@sha256:\w+)?)$")
            .expect("a constant")
    });
    Some(IMAGE.captures(text)?.get(1)?.as_str())
}

fn images(object: &Node) -> Vec<Pin<'_>> {
    let mut found = Vec::new();
    walk_entries(object, &mut |map, key, value| {
        let holder = map.get("name").map_or(key, Node::text);
        // These are the keys of a pod, and of most operators' kinds.
        if let (Some(text), "image" | "imageName") = (value.as_str().filter(|it| !it.is_empty()), key) {
            return found.push(Pin { holder, text, origin: value.origin });
        }
        for scalar in std::iter::once(value).chain(value.items()) {
            // A flag is no holder, so only the same name makes a pair of these.
            found.extend(image_in(scalar.text()).map(|text| Pin {
                holder: split_image(text).0,
                text,
                origin: scalar.origin,
            }));
        }
    });
    found
}

fn versions(object: &Node) -> Vec<Pin<'_>> {
    let mut found = Vec::new();
    walk_entries(object, &mut |map, key, value| {
        let is_version = matches!(key, "version" | "tag") || key.ends_with("Version") && key != "apiVersion";
        if is_version && !value.is_blank() && !value.text().is_empty() {
            found.push(Pin {
                holder: map.get("name").map_or(key, Node::text),
                text: value.text(),
                origin: value.origin,
            });
        }
    });
    found
}

pub fn images_of(object: &Node) -> Vec<&str> {
    images(object).into_iter().map(|pin| pin.text).collect()
}

/// Each new value with the old one that it replaces: one that `is_alike`, at best in the same holder.
fn replacements<'p, 'a>(
    before: &'p [Pin<'a>],
    after: &'p [Pin<'a>],
    is_alike: impl Fn(&str, &str) -> bool,
) -> Vec<[&'p Pin<'a>; 2]> {
    let [old_ones, new_ones] =
        [before, after].map(|all| FxHashSet::from_iter(all.iter().map(|it| (it.holder, it.text))));
    let gone = Vec::from_iter(before.iter().filter(|old| !new_ones.contains(&(old.holder, old.text))));
    let mut pairs = Vec::new();
    for new in after.iter().filter(|new| !old_ones.contains(&(new.holder, new.text))) {
        let likeness = |old: &&&Pin<'_>| (is_alike(old.text, new.text), old.holder == new.holder);
        let old = gone.iter().filter(|old| likeness(old) != (false, false)).rev().max_by_key(likeness);
        pairs.extend(old.filter(|old| old.text != new.text).map(|old| [*old, new]));
    }
    pairs
}

pub(super) fn concerns(id: &ObjectId, before: &Node, after: &Node) -> Vec<Concern> {
    let mut found = Vec::new();
    let mut add = |kind: AttentionKind, message: String, [old, new]: [&Pin<'_>; 2]| {
        let values = Some([old.text.to_owned(), new.text.to_owned()]);
        found.push(Concern { values, ..Concern::new(kind, message, new.origin) });
    };
    let has_one_name = |old: &str, new: &str| split_image(old).0 == split_image(new).0;
    for pair in replacements(&images(before), &images(after), has_one_name) {
        let [old, new] = pair.map(|pin| pin.text);
        let kind = if has_one_name(old, new) {
            leap(split_image(old).1, split_image(new).1)
        } else {
            Some(AttentionKind::UnknownVersion)
        };
        if let Some(kind) = kind {
            let (name, [old, new]) = told_apart(old, new);
            let name = name.map(|name| format!(" `{name}`")).unwrap_or_default();
            add(kind, format!("Image{name} `{old}` → `{new}`"), pair);
        }
    }
    if schema::builtin(after.text_at(&["apiVersion"]), &id.kind).is_none() {
        for pair in replacements(&versions(before), &versions(after), |_, _| false) {
            let [old, new] = pair.map(|pin| pin.text);
            if let Some(kind) = leap(old, new) {
                add(kind, format!("{}: version `{old}` → `{new}`", subject(id)), pair);
            }
        }
    }
    found
}

/// The short name that two images share, and what differs. A digest shows only if nothing else does.
pub fn told_apart<'a>(old: &'a str, new: &'a str) -> (Option<&'a str>, [String; 2]) {
    let [old, new] = [old, new].map(split_image);
    let has_one_name =
        old.0 == new.0 && [old, new].iter().all(|(_, tag, digest)| !(tag.is_empty() && digest.is_empty()));
    let shown = [old, new].map(|(name, tag, digest)| {
        let mut shown = match (has_one_name, tag) {
            (true, _) => tag.to_owned(),
            (false, "") => name.to_owned(),
            (false, _) => format!("{name}:{tag}"),
        };
        if !digest.is_empty() && (shown.is_empty() || (old.0, old.1) == (new.0, new.1)) {
            shown.push('@');
            shown.extend(digest.trim_start_matches("sha256:").chars().take(DIGEST_CHARS));
        }
        shown
    });
    (if old.0 == new.0 { Some(paths::file_name(new.0)) } else { None }, shown)
}

#[cfg(test)]
mod tests {
    use super::told_apart;

    #[test]
    fn an_image_shows_what_differs() {
        let shown = |old, new| told_apart(old, new).1;
        assert_eq!(shown("a.example:5000/b:1@sha256:aa", "a.example:5000/b:2@sha256:bb"), ["1", "2"]);
        assert_eq!(shown("b:1@sha256:0123456789", "b:1@sha256:9876543210"), ["1@0123456", "1@9876543"]);
        assert_eq!(shown("b:1", "c:1"), ["b:1", "c:1"]);
        assert_eq!(shown("b", "b:1"), ["b", "b:1"]);
    }
}
