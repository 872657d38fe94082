//! The values files that the helm-secrets plugin decrypts. SOPS leaves their keys readable, and no plugin is run.

use crate::render::{Release, RenderError, Result, Values};
use crate::source::File;
use crate::text::Markup;
use crate::yaml::{Entry, Node};

/// The file of `secrets://prod.yaml`, or of `secrets+age-import:///keys/key.txt?prod.yaml`.
pub(super) fn path(written: &str) -> Option<&str> {
    match written.split_once("://")? {
        ("secrets", path) => Some(path),
        (scheme, rest) if scheme.starts_with("secrets+") => rest.split_once('?').map(|(_, path)| path),
        _ => None,
    }
}

/// Gives the release the file's values, with a variable for each one that is encrypted.
pub fn add(file: &File, release: &mut Release) -> Result<()> {
    for document in file.documents().map_err(|error| RenderError::from(error.clone()))? {
        let mut values = document.root.as_yaml_1_1();
        values.remove("sops");
        if values.is_map() {
            release.values.push(Values::Inline(with_variables(&values, &mut release.ciphertexts)));
        }
    }
    Ok(())
}

fn with_variables(node: &Node, ciphertexts: &mut Vec<Node>) -> Node {
    if node.is_map() {
        let entries =
            node.entries().iter().map(|it| Entry { value: with_variables(&it.value, ciphertexts), ..it.clone() });
        Node::map(entries.collect(), node.origin)
    } else if node.is_list() {
        Node::list(node.items().iter().map(|item| with_variables(item, ciphertexts)).collect(), node.origin)
    } else if Markup::spanning(node.text()) == Some(Markup::Encrypted) {
        ciphertexts.push(node.clone());
        Node::string("${encrypted}", node.origin)
    } else {
        node.clone()
    }
}
