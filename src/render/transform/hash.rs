//! The content hash in the name of a generated ConfigMap or Secret.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::patch::as_after_json;
use crate::render::GapKind;
use crate::render::build::Build;
use crate::render::error::Result;
use crate::render::log::{Author, Scope};
use crate::render::resources::route;
use crate::yaml::{Node, Origin, go_json};

/// On the way to the hash, every number becomes a 64-bit float.
fn as_hashed(data: &Node) -> Node {
    let data = data.after_printing();
    let rounded = data.with_scalars(&mut |scalar, origin| {
        scalar.number().map(|_| as_after_json(&Node::scalar(scalar.clone(), origin)))
    });
    rounded.unwrap_or(data)
}

fn suffix(resource: &Node) -> String {
    let kind = resource.text_at(&["kind"]);
    let (always, if_a_map): (&[&str], _) =
        if kind == "Secret" { (&["data", "type"], "stringData") } else { (&["data"], "binaryData") };
    let mut content = Node::map(Vec::new(), Origin::NONE);
    content.set("kind", Node::string(kind, Origin::NONE));
    content.set("name", Node::string("", Origin::NONE));
    for field in always {
        let spelling = resource.get(field).and_then(Node::as_scalar).map_or("", |scalar| &scalar.text);
        let other = if resource.get(field).is_some_and(Node::is_list) {
            Node::null(Origin::NONE)
        } else {
            Node::string(spelling, Origin::NONE)
        };
        content.set(field, resource.get(field).filter(|value| value.is_map()).map(as_hashed).unwrap_or(other));
    }
    if let Some(map) = resource.get(if_a_map).filter(|value| value.is_map()) {
        content.set(if_a_map, as_hashed(map));
    }
    // Hexadecimal, without the vowels and the digits that look like them, so that it spells no word.
    const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";
    let digest = Sha256::digest(go_json(&content, false));
    digest[..5]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(DIGITS[usize::from(digit)]))
        .collect()
}

pub fn add_suffixes(build: &mut Build<'_>, scope: &Arc<Scope>) -> Result<()> {
    // For any other kind, kustomize hashes the inner state of its parser, down to lines and columns.
    let unpredictable =
        build.resources.iter().map(|(_, resource)| resource).find(|resource| {
            resource.memory.needs_hash && !matches!(resource.id.kind.as_str(), "ConfigMap" | "Secret")
        });
    if let Some((at, id)) = unpredictable.map(|resource| (resource.declared_at(), resource.id.clone())) {
        build.skip(at, GapKind::NameHash(id.to_string()));
    }
    let resources = &mut build.resources;
    let slots: Vec<usize> =
        resources.iter().filter(|(_, resource)| resource.memory.needs_hash).map(|(slot, _)| slot).collect();
    resources.begin(Author::transformer("name hash", scope.origin), scope);
    resources.expect_renames();
    for slot in slots {
        resources.edit(slot, |editor| {
            let resource = &mut *editor.resource;
            let suffix = suffix(&resource.node);
            resource.remember_id();
            let name = Node::string(format!("{}-{suffix}", resource.id.name), resource.declared_at());
            editor.put(&route(&["metadata", "name"]), name)
        })?;
    }
    Ok(())
}
