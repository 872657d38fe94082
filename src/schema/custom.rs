//! Schemas from CustomResourceDefinitions.

use std::sync::{Arc, OnceLock};

use super::model::{Fields, resource_fields};
use super::{ListType, Schema, Shape};
use crate::yaml::{Node, Origin};

/// One CRD. A version's schema is built when it is first needed.
pub struct Definition {
    pub node: Node,
    schemas: Vec<OnceLock<Option<Arc<Schema>>>>,
}

/// The validation keywords of one place in a CRD's schema.
#[derive(Debug)]
pub struct Constraints(Node);

/// The fields of an object in a CRD. They are built on first use, since objects use little of their schemas.
#[derive(Debug)]
pub struct CustomFields {
    properties: Option<Node>,
    is_resource: bool,
    built: OnceLock<Fields>,
}

impl CustomFields {
    pub(super) fn new(properties: Option<Node>, is_resource: bool) -> Box<Self> {
        Box::new(Self { properties, is_resource, built: OnceLock::new() })
    }

    pub(super) fn all(&self) -> &Fields {
        self.built.get_or_init(|| {
            let properties = self.properties.as_ref().map_or(&[][..], Node::entries);
            let mut fields: Fields =
                properties.iter().map(|entry| (entry.key.clone(), schema(&entry.value, false))).collect();
            if self.is_resource {
                fields.extend(resource_fields());
            }
            fields
        })
    }
}

impl Constraints {
    pub fn node(&self) -> &Node {
        &self.0
    }

    pub fn get(&self, keyword: &str) -> Option<&Node> {
        self.0.get(keyword)
    }

    pub fn is_set(&self, keyword: &str) -> bool {
        is_set(&self.0, keyword)
    }
}

fn is_set(node: &Node, keyword: &str) -> bool {
    node.get(keyword).and_then(Node::as_bool) == Some(true)
}

impl Definition {
    pub fn new(node: &Node) -> Self {
        Self {
            node: node.clone(),
            schemas: node.items_at(&["spec", "versions"]).iter().map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn is_cluster_scoped(&self) -> bool {
        self.node.text_at(&["spec", "scope"]) == "Cluster"
    }

    pub fn served_versions(&self) -> impl Iterator<Item = &str> {
        let versions = self.node.items_at(&["spec", "versions"]).iter();
        versions.filter(|version| is_set(version, "served")).map(|version| version.text_at(&["name"]))
    }

    pub fn schema(&self, version: &str) -> Option<Arc<Schema>> {
        let mut versions = self.node.items_at(&["spec", "versions"]).iter().zip(&self.schemas);
        let (entry, built) = versions.find(|(entry, _)| entry.text_at(&["name"]) == version)?;
        built.get_or_init(|| Some(Arc::new(schema(entry.at(&["schema", "openAPIV3Schema"])?, true)))).clone()
    }
}

/// The schema of a whole resource, from what a CRD would hold as `openAPIV3Schema`.
pub(super) fn resource_schema(node: &Node) -> Schema {
    schema(node, true)
}

fn schema(node: &Node, is_resource: bool) -> Schema {
    let list_type = match node.text_at(&["x-kubernetes-list-type"]) {
        "set" => ListType::Set,
        "map" => {
            ListType::Map(node.items_at(&["x-kubernetes-list-map-keys"]).iter().map(|key| key.text().into()).collect())
        }
        _ => ListType::Atomic,
    };
    Schema {
        list_type,
        atomic: node.text_at(&["x-kubernetes-map-type"]) == "atomic",
        default: node
            .get("default")
            .filter(|value| !value.is_null())
            .map(|value| value.attributed_to(Origin::SERVER_DEFAULT)),
        allowed: node.items_at(&["enum"]).to_vec(),
        constraints: Some(Box::new(Constraints(node.clone()))),
        ..Schema::of(shape(node, is_resource || is_set(node, "x-kubernetes-embedded-resource")))
    }
}

fn shape(node: &Node, is_resource: bool) -> Shape {
    let inner = |keyword| node.get(keyword).map_or_else(Schema::default, |inner| schema(inner, false));
    let has_free_keys = node.get("additionalProperties").is_some_and(|values| values.as_bool() != Some(false));
    match node.text_at(&["type"]) {
        _ if is_set(node, "x-kubernetes-int-or-string") => Shape::IntOrString,
        "string" => Shape::String,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "boolean" => Shape::Boolean,
        "array" => {
            let mut items = inner("items");
            if let Shape::Custom { open, .. } = &mut items.shape {
                *open |= is_set(node, "x-kubernetes-preserve-unknown-fields");
            }
            Shape::List(Box::new(items))
        }
        "object" if has_free_keys && !is_resource && node.get("properties").is_none_or(Node::is_blank) => {
            Shape::Map(Box::new(inner("additionalProperties")))
        }
        declared if declared == "object" || is_resource => {
            let fields = CustomFields::new(node.get("properties").cloned(), is_resource);
            Shape::Custom { fields, open: has_free_keys || is_set(node, "x-kubernetes-preserve-unknown-fields") }
        }
        _ => Shape::Any,
    }
}
