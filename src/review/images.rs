//! The images that an object runs, and the versions that it asks an operator for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;

use super::{AttentionKind, Concern, leap, subject};
use crate::baseline::ObjectId;
use crate::render::split_image;
use crate::schema;
use crate::source::paths;
use crate::yaml::{Node, Origin};

const DIGEST_CHARS: usize = 7;

/// An image or a version that an object asks for.
struct Pin {
    /// Its keys, and the names of its elements that have one.
    path: String,
    text: String,
    origin: Origin,
}

#[derive(Default)]
struct Pins {
    images: Vec<Pin>,
    versions: Vec<Pin>,
}

/// The image in a setting or in a flag such as `--solver=r.example/solver:v1`, which an operator goes on to run.
pub fn image_in(text: &str) -> Option<&str> {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:-[\w-]+=)?([a-z0-9][a-z0-9.-]*(?::\d+)?(?:/[a-z0-9._-]+)+:v?\d[\w.-]*(?:@sha256:\w+)?)$")
            .expect("a constant")
    });
    Some(IMAGE.captures(text)?.get(1)?.as_str())
}

impl Pins {
    fn of(object: &Node) -> Self {
        let mut pins = Self::default();
        pins.gather(object, "", &mut String::new());
        pins
    }

    fn gather(&mut self, node: &Node, key: &str, path: &mut String) {
        let pin = |text: &str| Pin { path: path.clone(), text: text.to_owned(), origin: node.origin };
        if key.to_ascii_lowercase().ends_with("image") && !node.text_at(&["repository"]).is_empty() {
            let parts = ["registry", "repository"].into_iter().filter_map(|key| node.get(key)).map(Node::text);
            let tag = node.get("tag").map(|tag| format!(":{}", tag.text())).unwrap_or_default();
            let image = pin(&(Vec::from_iter(parts).join("/") + &tag));
            return self.images.push(Pin { origin: node.get("tag").unwrap_or(node).origin, ..image });
        }
        match (key, node.text()) {
            (_, "") => {}
            // These are the keys of a pod, and of most operators' kinds.
            ("image" | "imageName", text) if node.as_str().is_some() => self.images.push(pin(text)),
            ("version" | "tag", text) => self.versions.push(pin(text)),
            (_, text) if key.ends_with("Version") && key != "apiVersion" => self.versions.push(pin(text)),
            (_, text) => self.images.extend(image_in(text).map(pin)),
        }
        let length = path.len();
        // Labels and annotations may have any key.
        for entry in node.entries().iter().filter(|entry| entry.key != "metadata") {
            path.extend([".", &entry.key]);
            self.gather(&entry.value, &entry.key, path);
            path.truncate(length);
        }
        for item in node.items() {
            path.extend(["/", item.text_at(&["name"])]);
            self.gather(item, "", path);
            path.truncate(length);
        }
    }
}

pub fn images_of(object: &Node) -> Vec<String> {
    Pins::of(object).images.into_iter().map(|pin| pin.text).collect()
}

/// Without the parts that Docker Hub's images may leave out.
fn repository_of(image: &str) -> &str {
    let name = split_image(image).0;
    name.trim_start_matches("index.").trim_start_matches("docker.io/").trim_start_matches("library/")
}

/// Each new value with the old one that it replaces. The likeliest pairs are taken first, and each value once.
fn replacements<'a>(before: &'a [Pin], after: &'a [Pin], name_of: fn(&str) -> &str) -> Vec<[&'a Pin; 2]> {
    let likenesses: [&dyn Fn(&'a Pin) -> (&'a str, &'a str); 6] = [
        &|pin| (&pin.path, &pin.text),
        &|pin| (&pin.path, name_of(&pin.text)),
        &|pin| ("", &pin.text),
        &|pin| ("", name_of(&pin.text)),
        &|pin| (&pin.path, ""),
        &|_| ("", ""),
    ];
    let (mut old, mut new, mut pairs) = (Vec::from_iter(before), Vec::from_iter(after), Vec::new());
    for likeness in likenesses {
        let mut alike: BTreeMap<_, VecDeque<&Pin>> = BTreeMap::new();
        for pin in old {
            alike.entry(likeness(pin)).or_default().push_back(pin);
        }
        new.retain(|pin| {
            let earlier = alike.get_mut(&likeness(pin)).and_then(VecDeque::pop_front);
            pairs.extend(earlier.map(|earlier| [earlier, *pin]));
            earlier.is_none()
        });
        old = alike.into_values().flatten().collect();
    }
    pairs.retain(|[old, new]| old.text != new.text);
    pairs
}

pub(super) fn concerns(id: &ObjectId, before: &Node, after: &Node) -> Vec<Concern> {
    let mut found = Vec::new();
    let mut add = |kind: AttentionKind, message: String, [old, new]: [&Pin; 2]| {
        let values = Some([old.text.clone(), new.text.clone()]);
        found.push(Concern { values, ..Concern::new(kind, message, new.origin) });
    };
    let (old_pins, new_pins) = (Pins::of(before), Pins::of(after));
    for pair in replacements(&old_pins.images, &new_pins.images, repository_of) {
        let [old, new] = pair.map(|pin| pin.text.as_str());
        let kind = if repository_of(old) == repository_of(new) {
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
        for pair in replacements(&old_pins.versions, &new_pins.versions, |_| "") {
            let [old, new] = pair.map(|pin| pin.text.split('@').next().unwrap_or_default());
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
