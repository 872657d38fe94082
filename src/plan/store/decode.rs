//! One spelling for each value, as decoding into the kind's types gives.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::schema::{Schema, Shape};
use crate::text::decode_base64;
use crate::validate::quantity::Quantity;
use crate::validate::tree::{is_templated, put, set_all};
use crate::yaml::{Entry, Node};

/// Values of the wrong type and unknown fields are left as they are, for validation to name.
pub fn decode(resource: &Node, schema: &Schema) -> Node {
    if schema.name() == "Secret" { value(&with_string_data_encoded(resource), schema) } else { value(resource, schema) }
}

pub fn with_string_data_encoded(secret: &Node) -> Node {
    let mut secret = secret.clone();
    if is_templated(secret.text_at(&["stringData"])) {
        // Its keys are unknown, and so are those of `data`.
        let template = secret.remove("stringData");
        template.into_iter().for_each(|template| put(&mut secret, &["data"], template));
    }
    if let Some(plain) = secret.remove("stringData").filter(|plain| !plain.entries().is_empty()) {
        let empty = || Node::map(Vec::new(), plain.entries()[0].value.origin);
        let mut data = secret.get("data").filter(|data| data.is_map()).cloned().unwrap_or_else(empty);
        let encoded = |value: &Node| Node::string(BASE64_STANDARD.encode(value.text()), value.origin);
        set_all(&mut data, plain.entries().iter().map(|entry| (&entry.key, Some(encoded(&entry.value)))).collect());
        secret.set("data", data);
    }
    secret
}

fn value(node: &Node, schema: &Schema) -> Node {
    let is_typed = schema.constraints.is_none();
    match &schema.shape {
        Shape::String | Shape::Bytes if node.is_null() && is_typed => Node::string("", node.origin),
        Shape::Builtin(_) if node.is_null() => Node::map(Vec::new(), node.origin),
        Shape::Bytes => match node.as_str().and_then(decode_base64) {
            Some(bytes) => Node::string(BASE64_STANDARD.encode(bytes), node.origin),
            None => node.clone(),
        },
        Shape::Quantity => match Quantity::of(node) {
            Some(quantity) => Node::string(quantity.rounded_up_to_thousandths().to_string(), node.origin),
            None => node.clone(),
        },
        Shape::List(items) if node.is_list() => {
            Node::list(node.items().iter().map(|item| value(item, items)).collect(), node.origin)
        }
        Shape::Map(_) | Shape::Builtin(_) | Shape::Custom { .. } if node.is_map() => {
            let mut entries = Vec::with_capacity(node.entries().len());
            entries.extend(node.entries().iter().filter_map(|entry| field(entry, schema.child(&entry.key), schema)));
            Node::map(entries, node.origin)
        }
        _ => node.clone(),
    }
}

fn field(Entry { key, value: written, .. }: &Entry, schema: &Schema, parent: &Schema) -> Option<Entry> {
    let is_absent = match (&parent.shape, &schema.constraints) {
        (Shape::Builtin(_), _) => {
            let is_status = key == "status" && matches!(schema.shape, Shape::Any);
            written.is_null() || is_status && parent.name() != "CustomResourceSubresources"
        }
        (_, Some(constraints)) => written.is_null() && !constraints.is_set("nullable"),
        _ => false,
    };
    if is_absent {
        return None;
    }
    let decoded = value(written, schema);
    let is_empty = decoded.is_blank() && matches!(schema.shape, Shape::List(_) | Shape::Map(_)) && parent.is_builtin();
    // An autoscaler's empty list of policies gets no default, and is refused.
    let vanishes = is_empty && parent.name() != "HPAScalingRules" || (schema.omits_zero && is_zero(&decoded));
    (!vanishes).then(|| Entry::new(key.clone(), decoded))
}

fn is_zero(node: &Node) -> bool {
    node.is_blank() || node.as_str() == Some("") || node.as_bool() == Some(false) || node.as_i64() == Some(0)
}
