//! The values of a kustomization's Secret generators, whether or not it renders.

use rustc_hash::FxHashMap;

use super::Mask;
use super::keys::is_malformed;
use super::structure::is_near;
use crate::source::{File, Source, paths};
use crate::yaml::Node;

pub fn is_secret_generator(key: &str) -> bool {
    is_near(key, "secretgenerator")
}

/// The files that the run has read, by their path. One that the pull request changes is there twice.
pub(super) type FilesByPath<'a> = FxHashMap<&'a str, Vec<&'a File>>;

pub(super) fn learn(mask: &Mask, root: &Node, file: &File, source: &Source, read: &FilesByPath<'_>) {
    let located = |path: &str| paths::join(paths::parent(&file.path), path);
    let exists = |path: &str| located(path).is_some_and(|path| read.contains_key(&*path) || source.exists(&path));
    let contents = |path: &str| located(path).and_then(|path| read.get(&*path)).into_iter().flatten();
    let listed = root.entries().iter().filter(|entry| is_secret_generator(&entry.key));
    let own = (root.text_at(&["kind"]) == "SecretGenerator").then_some(root);
    let fields = listed.flat_map(|entry| entry.value.items()).chain(own).flat_map(Node::entries);
    for field in fields {
        for entry in field.value.items().iter().chain([&field.value]) {
            let text = entry.text();
            let value = text.split_once('=').map(|(_, value)| value);
            match (field.key.as_str(), value) {
                ("literals", _) => mask.write().values.learn(value.unwrap_or(text).trim_matches(['"', '\''])),
                ("files", Some(value)) if !looks_like_path(value) && !exists(value) => {
                    learn_stray(mask, entry, value);
                }
                ("files", _) => contents(value.unwrap_or(text)).for_each(|it| mask.write().values.learn(it.text())),
                ("envs" | "env", Some(value)) if !exists(text) => learn_stray(mask, entry, value),
                ("envs" | "env", _) => contents(text).for_each(|it| learn_env_file(mask, it)),
                _ => {}
            }
        }
    }
}

fn learn_env_file(mask: &Mask, file: &File) {
    let mut known = mask.write();
    for line in file.text().lines().map(str::trim_start).filter(|line| !line.starts_with('#')) {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        known.values.learn(value);
        if is_malformed(key) {
            known.values.learn(key);
        }
    }
}

/// A missing file should still be named, where it plainly is one.
pub fn looks_like_path(text: &str) -> bool {
    let extension = paths::file_name(text).rsplit_once('.').map_or("", |(_, extension)| extension);
    let has_extension = !extension.is_empty() && extension.chars().all(|c| c.is_ascii_lowercase());
    text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
        && (has_extension || text.starts_with("./") || text.starts_with("../"))
}

/// A literal that stands where a path belongs comes back in the message that there is no such file.
fn learn_stray(mask: &Mask, entry: &Node, value: &str) {
    if looks_like_path(value) {
        // An excerpt would take it for a path.
        mask.conceal(entry.origin);
    }
    let mut known = mask.write();
    known.values.learn(value);
    let as_path = paths::join("", value).unwrap_or_default();
    known.strays.extend([value.to_owned(), as_path].into_iter().filter(|text| !text.is_empty()));
}
