//! Turns documents into resources: checks their identity and opens lists.

use std::collections::VecDeque;

use super::error::{Cause, RenderError, Result};
use super::fields::nearest;
use crate::schema;
use crate::yaml::{Document, Kind, Node, Scalar, Style, to_json};

/// Groups of configuration files that look like resources but never reach a cluster.
const TOOL_GROUPS: [&str; 7] =
    ["kustomize.config.k8s.io", "skaffold", "kind.x-k8s.io", "k3d.io", "kubeadm.k8s.io", "backstage.io", "kpt.dev"];

pub fn is_manifest(document: &Node) -> bool {
    let (api_version, kind) = (document.text_at(&["apiVersion"]), document.text_at(&["kind"]));
    let group = schema::group_of(api_version);
    let is_identified = || {
        ["name", "generateName"].iter().any(|field| document.at(&["metadata", field]).is_some())
            || kind.ends_with("List") && document.get("items").is_some_and(Node::is_list)
            || document.get("metadata").is_some() && schema::is_cluster_scoped(group, kind).is_some()
    };
    !matches!(api_version, "" | "builtin") && !kind.is_empty() && !TOOL_GROUPS.contains(&group) && is_identified()
}

/// Whether a document that is no manifest would be one, but for a misspelt or missing part of its identity.
pub fn is_near_manifest(document: &Node) -> bool {
    let field = |name: &str| {
        let entry =
            document.entries().iter().find(|entry| nearest(&entry.key, [name]).is_some() && entry.key.len() > 3);
        entry.map(|entry| &entry.value)
    };
    let [api_version, kind] = ["apiVersion", "kind"].map(|name| field(name).map_or("", Node::text));
    let group = schema::group_of(api_version);
    let has_metadata = field("metadata").is_some_and(Node::is_map);
    let has_body = ["spec", "data", "stringData", "rules", "roleRef"].iter().any(|key| document.get(key).is_some());
    let is_near = match (api_version, kind) {
        ("", "") => false,
        ("", _) | (_, "") => has_body && field("metadata").is_some_and(|metadata| metadata.get("name").is_some()),
        _ => has_metadata || schema::is_cluster_scoped(group, kind).is_some(),
    };
    is_near && api_version != "builtin" && !TOOL_GROUPS.contains(&group) && !is_manifest(document)
}

fn check_identity(node: &Node) -> Result<()> {
    if !node.is_map() {
        return Err(
            Cause::WrongType { what: "a resource".to_owned(), wanted: "a map", found: node.shape() }.at(node.origin)
        );
    }
    match node.text_at(&["kind"]) {
        "" => Err(RenderError::invalid(node.origin, "this document has no `kind`")),
        kind if !kind.ends_with("List") && node.at(&["metadata", "name"]).is_none_or(Node::is_blank) => {
            Err(RenderError::invalid(node.origin, format!("this {kind} has no `metadata.name`")))
        }
        kind if !kind.ends_with("List") && node.text_at(&["metadata", "name"]).is_empty() => {
            Err(RenderError::invalid(node.origin, format!("the `metadata.name` of this {kind} is no name")))
        }
        _ => Ok(()),
    }
}

/// An item of a list as kustomize has it, after writing it as JSON and reading that as YAML.
fn as_json_text(item: &Node) -> Node {
    let respelt = item.with_scalars(&mut |scalar, origin| {
        let json = match scalar.kind {
            Kind::String | Kind::Timestamp => Scalar::string(scalar.printed()).in_style(Style::DoubleQuoted),
            _ if scalar.printing_fault().is_some() => scalar.clone(),
            _ => Scalar::plain(to_json(&Node::scalar(scalar.clone(), origin)).to_string()),
        };
        Some(Node::scalar(Scalar { in_flow: true, ..json }, origin))
    });
    respelt.unwrap_or_else(|| item.clone())
}

/// The resources in some documents. The items of a list follow the other documents, unless it is alone.
pub fn resources_in(documents: &[Document]) -> Result<Vec<Document>> {
    resources_in_text(documents, "")
}

/// A list is not alone if its `text` has a separator, even one with nothing behind it.
pub fn resources_in_text(documents: &[Document], text: &str) -> Result<Vec<Document>> {
    let items_of = |list: &Document, respell: fn(&Node) -> Node| -> Vec<Document> {
        let items = list.root.items_at(&["items"]);
        items.iter().map(|item| list.part(respell(item), items.len())).collect()
    };
    let mut queue: VecDeque<Document> = match documents {
        [only]
            if matches!(only.root.text_at(&["kind"]), "List" | "ResourceList")
                && !text.contains("\n---")
                && only.root.get("items").is_some() =>
        {
            items_of(only, Node::clone).into()
        }
        _ => documents.iter().cloned().collect(),
    };
    let mut resources = Vec::with_capacity(queue.len());
    while let Some(document) = queue.pop_front() {
        if document.root.is_blank() {
            continue;
        }
        check_identity(&document.root)?;
        match document.root.get("items").filter(|_| document.root.text_at(&["kind"]).ends_with("List")) {
            Some(items) if items.is_list() || items.is_null() => queue.extend(items_of(&document, as_json_text)),
            Some(items) => {
                return Err(Cause::WrongType { what: "`items`".to_owned(), wanted: "a list", found: items.shape() }
                    .at(items.origin));
            }
            None => resources.push(document),
        }
    }
    Ok(resources)
}

/// The tree as it is once kustomize has printed it and read it again. Fails on what it cannot turn into JSON.
pub fn reprinted(node: &Node) -> Result<Node> {
    fn check(node: &Node, is_root: bool) -> Result<()> {
        let mut seen = rustc_hash::FxHashMap::default();
        for entry in node.entries() {
            if let Some(first) = seen.insert(&entry.key, entry.value.origin) {
                return Err(Cause::RepeatedKey(entry.key.clone()).at(entry.value.origin).see(first, "first set here"));
            }
            if entry.typed_key && !is_root {
                return Err(Cause::TypedKey(entry.key.clone()).at(entry.value.origin));
            }
        }
        if let Some(fault) = node.as_scalar().and_then(Scalar::printing_fault) {
            return Err(RenderError::invalid(node.origin, fault));
        }
        node.children().try_for_each(|child| check(child, false))
    }
    check(node, true)?;
    Ok(node.after_printing())
}
