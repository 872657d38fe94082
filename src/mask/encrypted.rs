//! The values of the files that git keeps encrypted. Their origin hides them; this follows them where they get another.

use std::ops::Range;
use std::sync::Arc;

use super::words::is_ordinary;
use super::{Known, Mask, copies};
use crate::render::{Inflation, Resource};
use crate::source::File;
use crate::yaml::{Node, Origin};

/// Where a text has a value that SOPS encrypted. It tells a reader nothing, and a report outlives a leaked key.
pub(super) fn ciphertexts(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if text.contains('[') {
        for (start, _) in text.match_indices("ENC[AES256_GCM,") {
            let length = text[start..].find([']', '\n']).map_or(text.len() - start, |end| end + 1);
            found.push(start..start + length);
        }
    }
    found
}

/// The scalars of YAML or JSON. Of any other file, its text and what each line assigns.
fn values_of(file: &File) -> Vec<&str> {
    let mut values = Vec::new();
    match file.documents() {
        Ok(documents) if documents.iter().all(|document| !document.root.is_scalar()) => {
            documents.iter().for_each(|document| add_values(&document.root, &mut values));
        }
        _ => {
            values.push(file.text());
            for (_, value) in file.text().lines().filter_map(|line| line.split_once(['=', ':'])) {
                values.push(value.trim().trim_matches(['"', '\'']));
            }
        }
    }
    values.retain(|value| value.len() >= copies::MIN_SPLICED_BYTES);
    values
}

/// Without what says which resource it is, since other manifests say the same.
fn add_values<'a>(root: &'a Node, values: &mut Vec<&'a str>) {
    let is_resource = root.get("kind").is_some();
    let identity = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    let identity = identity.map(|keys| if is_resource { root.text_at(keys) } else { "" });
    root.walk(&mut |node| {
        if node.as_bool().is_none() && !identity.contains(&node.text()) {
            values.push(node.text());
        }
    });
}

impl Known {
    pub(super) fn is_encrypted(&self, origin: Origin) -> bool {
        self.source.as_ref().is_some_and(|source| source.files().is_encrypted(origin.file))
    }
}

impl Mask {
    fn encrypted_files(&self) -> Vec<Arc<File>> {
        self.read().source.as_ref().map(|source| source.files().encrypted()).unwrap_or_default()
    }

    /// Whether the scalar is, or has in it, a value that only those who have git's key can read.
    pub fn is_from_encrypted_file(&self, scalar: &Node) -> bool {
        let known = self.read();
        known.is_encrypted(scalar.origin) || !known.encrypted.find(scalar.text()).is_empty()
    }

    pub(super) fn learn_encrypted_files(&self) {
        for file in self.encrypted_files() {
            let mut known = self.write();
            for value in values_of(&file) {
                known.values.learn(value);
                known.encrypted.learn(value);
                // A message may quote a short one too.
                if value.len() < super::values::MIN_BYTES && !is_ordinary(value) {
                    known.strays.insert(value.to_owned());
                }
            }
        }
    }

    /// The values that these resources have from encrypted files, or had before a patch.
    pub(super) fn encrypted_values<'r>(&self, resources: impl Iterator<Item = &'r Resource>) -> Vec<String> {
        let (known, mut found) = (self.read(), Vec::new());
        if !known.source.as_ref().is_some_and(|source| source.files().has_encrypted()) {
            return found;
        }
        for resource in resources {
            let writes = resource.history.iter().flat_map(|edit| &edit.journal.writes);
            for tree in writes.filter_map(|write| write.before.as_ref()).chain([&resource.node]) {
                tree.walk(&mut |node| {
                    if node.is_scalar() && known.is_encrypted(node.origin) {
                        found.push(node.text().to_owned());
                    }
                });
            }
        }
        found
    }

    /// A chart's own files may be encrypted too: its values.yaml, a template, or a file that a template reads.
    pub(super) fn conceal_encrypted_chart(&self, inflation: &Inflation, output: &[Arc<Resource>]) {
        for file in self.encrypted_files() {
            let own = inflation.chart.texts().iter().find(|(_, text)| text.as_bytes() == file.bytes());
            let Some((path, text)) = own else { continue };
            self.conceal_printed(&values_of(&file), output);
            if !path.contains("templates/") {
                continue;
            }
            for resource in output {
                resource.node.walk(&mut |node| {
                    let is_written_there =
                        node.text().lines().any(|line| !line.trim().is_empty() && text.contains(line));
                    if node.origin.file == inflation.output && is_written_there {
                        self.write().add_copy(node);
                    }
                });
            }
        }
    }
}
