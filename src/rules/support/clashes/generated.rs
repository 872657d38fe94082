//! A generator's update is logged as one write of the whole resource. Siblings meet it key by key.

use crate::patch::{Write, WriteKind};
use crate::text::decode_base64;
use crate::text::is_placeholder;
use crate::yaml::{Node, Path};

/// A write for each key that the generator gives, and one for those that `behavior: replace` drops.
pub fn key_writes(update: &Write) -> Vec<Write> {
    let mut writes = Vec::new();
    for field in ["data", "binaryData"] {
        let [before, after] = [&update.before, &update.after].map(|resource| resource.as_ref()?.get(field));
        let mut dropped = before.map_or(&[][..], Node::entries).to_vec();
        dropped.retain(|entry| after.and_then(|data| data.get(&entry.key)).is_none());
        if !dropped.is_empty() {
            let (path, origin) = (Path::of_keys(&[field]), update.origin);
            let before = Some(Node::map(dropped, origin));
            writes.push(Write { path, kind: WriteKind::Replace, origin, before, after: None });
        }
        for entry in after.map_or(&[][..], Node::entries) {
            let old = before.and_then(|data| data.get(&entry.key));
            // A key that a merge only carries over keeps its origin.
            if old.is_none_or(|old| old.origin != entry.value.origin) {
                writes.push(Write {
                    path: Path::of_keys(&[field, &entry.key]),
                    kind: WriteKind::Set,
                    origin: entry.value.origin,
                    before: old.cloned(),
                    after: Some(entry.value.clone()),
                });
            }
        }
    }
    writes
}

/// Whether a value in base64 gives way without a loss: it is a placeholder, or the same bytes wrapped otherwise.
pub fn is_kept_when_decoded(was: &Node, now: &Node) -> bool {
    let (Some(was), Some(now)) = (decode_base64(was.text()), decode_base64(now.text())) else { return false };
    let is_blank = |bytes: &[u8]| std::str::from_utf8(bytes).is_ok_and(is_placeholder);
    was == now || is_blank(&was) && !is_blank(&now)
}
