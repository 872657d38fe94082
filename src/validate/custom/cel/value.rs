//! A resource's values, typed by their schema as the server types them for CEL.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::{DateTime, NaiveTime};
use kube_cel::cel::Value;
use kube_cel::cel::objects::{Key, Map, Opaque, OptionalValue};

use crate::text::decode_base64;
use crate::validate::custom::budget::{BYTES_OF_STEP, Budget};
use crate::validate::custom::{formats, go, is_embedded, keywords};
use crate::validate::tree::is_true;
use crate::yaml::{Node, Origin};

/// `self` or `oldSelf`.
pub struct Input {
    pub(super) value: Value,
    pub(super) weight: usize,
    /// It holds a set or a keyed list, whose order makes no difference to `==`.
    pub(super) has_unordered_list: bool,
}

/// A map with declared fields. The interpreter copies its own maps at each use, but not this.
#[derive(Debug, PartialEq)]
pub(super) struct Object {
    pub fields: BTreeMap<String, Value>,
    weight: usize,
}

impl Eq for Object {}

impl Opaque for Object {
    fn runtime_type_name(&self) -> &str {
        "object"
    }
}

impl Input {
    /// `None` if a value is not of its type, or too large.
    pub fn of(node: &Node, schema: &Node, is_resource: bool, budget: &mut Budget) -> Option<Self> {
        budget.spend(1)?;
        let mut typing = Typing { any: &Node::null(Origin::NONE), has_unordered_list: false };
        let value = typing.value(node, schema, is_resource)?;
        budget.spend(weight(&value, Use::Compare))?;
        Some(Self { weight: weight(&value, Use::Copy), value, has_unordered_list: typing.has_unordered_list })
    }
}

struct Typing<'a> {
    /// The schema of what has none.
    any: &'a Node,
    has_unordered_list: bool,
}

impl Typing<'_> {
    fn value(&mut self, node: &Node, schema: &Node, is_resource: bool) -> Option<Value> {
        if node.is_list() {
            self.has_unordered_list |= matches!(schema.text_at(&["x-kubernetes-list-type"]), "set" | "map");
            let items =
                node.items().iter().map(|item| self.value(item, schema.get("items").unwrap_or(self.any), false));
            return Some(Value::List(Arc::new(items.collect::<Option<_>>()?)));
        }
        if !node.is_map() {
            return scalar(node, schema);
        }
        let values = schema.get("additionalProperties").filter(|values| values.is_map());
        if values.is_none() && schema.text_at(&["type"]) == "object" {
            return self.object(node, schema, is_resource || is_embedded(schema));
        }
        let mut map = HashMap::new();
        for entry in node.entries() {
            map.insert(Key::from(entry.key.to_string()), self.value(&entry.value, values.unwrap_or(self.any), false)?);
        }
        Some(Value::Map(Map { map: Arc::new(map) }))
    }

    fn object(&mut self, node: &Node, schema: &Node, is_resource: bool) -> Option<Value> {
        let is_open =
            is_true(schema, &["x-kubernetes-preserve-unknown-fields"]) || is_true(schema, &["additionalProperties"]);
        let mut fields = BTreeMap::new();
        for entry in node.entries().iter().filter(|entry| !entry.value.is_null()) {
            let own = match schema.at(&["properties", &entry.key]) {
                _ if is_resource && matches!(&*entry.key, "apiVersion" | "kind" | "metadata") => self.any,
                Some(own) => own,
                None if is_open => self.any,
                None => continue,
            };
            fields.insert(entry.key.to_string(), self.value(&entry.value, own, false)?);
        }
        let weight = 1 + fields.values().map(|value| weight(value, Use::Compare)).sum::<usize>();
        Some(Value::Opaque(Arc::new(Object { fields, weight })))
    }
}

fn scalar(node: &Node, schema: &Node) -> Option<Value> {
    let (declared, text) = (schema.text_at(&["type"]), node.as_str());
    Some(match (declared, schema.text_at(&["format"])) {
        _ if node.is_null() => Value::Null,
        ("string", "duration") => Value::Duration(go::duration_in_words(text?)?),
        ("string", "date-time") => Value::Timestamp(DateTime::parse_from_rfc3339(text?).ok()?.to_utc().into()),
        ("string", "date") => Value::Timestamp(formats::date(text?)?.and_time(NaiveTime::MIN).and_utc().fixed_offset()),
        ("string", "byte") => Value::Bytes(Arc::new(decode_base64(text?)?)),
        ("string", _) => text?.into(),
        ("number", _) => Value::Float(keywords::number(node)?),
        ("integer", _) => Value::Int(node.as_i64()?),
        ("boolean", _) => Value::Bool(node.as_bool()?),
        ("", _) => (text.map(Value::from))
            .or(node.as_bool().map(Value::Bool))
            .or(node.as_i64().map(Value::Int))
            .or(keywords::number(node).map(Value::Float))?,
        _ => return None,
    })
}

pub(super) fn optional(value: Option<Value>) -> Value {
    Value::Opaque(Arc::new(value.map_or_else(OptionalValue::none, OptionalValue::of)))
}

pub(super) fn opaque<T: Opaque>(value: &Value) -> Option<&T> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Copy,
    Compare,
}

/// The steps that one use of a value takes.
pub(super) fn weight(value: &Value, usage: Use) -> usize {
    let key_weight = |key: &Key| if let Key::String(text) = key { text.len() / BYTES_OF_STEP } else { 0 };
    1 + match value {
        Value::String(text) => text.len() / BYTES_OF_STEP,
        Value::Bytes(bytes) => bytes.len() / BYTES_OF_STEP,
        Value::List(items) => items.iter().map(|item| weight(item, usage)).sum(),
        Value::Map(map) => map.map.iter().map(|(key, value)| 1 + key_weight(key) + weight(value, usage)).sum(),
        _ => match opaque::<Object>(value) {
            Some(object) if usage == Use::Compare => object.weight,
            _ => opaque(value).and_then(OptionalValue::value).map_or(0, |inner| weight(inner, usage)),
        },
    }
}
