//! Sets of fields, as `managedFields` records them.

use std::collections::BTreeMap;

use crate::schema::{ListType, Schema, Shape};
use crate::yaml::{self, Entry, Node, Origin, Step, Text};

/// A tree of labels: `f:NAME` for a key, `k:JSON` for a keyed element, `v:JSON` for a member of a set.
#[derive(Clone, Debug, Default)]
pub(super) struct FieldSet {
    /// This place is in the set itself, and not only on the way to others.
    pub member: bool,
    children: BTreeMap<String, FieldSet>,
}

/// Something in a collection that can have an owner of its own.
pub(super) struct Part<'a> {
    pub label: String,
    pub step: Step,
    pub node: &'a Node,
    pub schema: &'a Schema,
}

impl FieldSet {
    pub fn parse(fields: &Node) -> Self {
        let child = |entry: &Entry| {
            let respelt =
                entry.key.split_at_checked(2).filter(|(prefix, _)| *prefix != "f:").and_then(|(prefix, json)| {
                    Some(label(prefix, &yaml::from_json(&serde_json::from_str(json).ok()?, Origin::NONE)))
                });
            (respelt.unwrap_or_else(|| entry.key.to_string()), Self::parse(&entry.value))
        };
        let children = fields.entries().iter().filter(|entry| entry.key != ".").map(child).collect();
        Self { member: fields.entries().is_empty() || fields.get(".").is_some(), children }
    }

    /// The fields that applying `node` claims.
    pub fn of(node: &Node, schema: &Schema, known: Option<&Self>) -> Self {
        let Some(parts) = parts(node, schema, known).filter(|parts| !parts.is_empty()) else {
            return Self { member: true, ..Self::default() };
        };
        let child = |part: Part| {
            let mut set = Self::of(part.node, part.schema, known.and_then(|known| known.child(&part.label)));
            set.member |= node.is_list() || matches!(schema.shape, Shape::Map(_));
            (part.label, set)
        };
        Self { member: false, children: parts.into_iter().map(child).collect() }
    }

    pub fn child(&self, label: &str) -> Option<&Self> {
        self.children.get(label)
    }

    pub fn add(&mut self, other: &Self) {
        self.member |= other.member;
        for (label, child) in &other.children {
            self.children.entry(label.clone()).or_default().add(child);
        }
    }

    /// How the list here is keyed, going by the elements that have owners.
    fn list_type(&self) -> ListType {
        match self.children.keys().next().and_then(|label| label.split_at_checked(2)) {
            Some(("v:", _)) => ListType::Set,
            Some(("k:", json)) => {
                let fields: serde_json::Map<String, serde_json::Value> = serde_json::from_str(json).unwrap_or_default();
                ListType::Map(fields.keys().map(Text::from).collect())
            }
            _ => ListType::Atomic,
        }
    }
}

fn label(prefix: &str, value: &Node) -> String {
    format!("{prefix}{}", yaml::go_json(value, false))
}

/// `None` for a value that is owned as a whole. Where there is no schema, the `known` owners' fields stand in.
pub(super) fn parts<'a>(node: &'a Node, schema: &'a Schema, known: Option<&FieldSet>) -> Option<Vec<Part<'a>>> {
    if node.is_map() && !schema.atomic {
        let part = |entry: &'a Entry| Part {
            label: format!("f:{}", entry.key),
            step: Step::Key(entry.key.clone()),
            node: &entry.value,
            schema: schema.child(&entry.key),
        };
        return Some(node.entries().iter().map(part).collect());
    }
    let inferred = if matches!(schema.shape, Shape::Any) { known.map(FieldSet::list_type) } else { None };
    let list_type = inferred.as_ref().unwrap_or(&schema.list_type);
    if !node.is_list() || matches!(list_type, ListType::Atomic) {
        return None;
    }
    let part = |(index, element): (usize, &'a Node)| {
        let label = if let ListType::Map(keys) = list_type {
            let value = |key: &Text| element.get(key).or(schema.item().child(key).default.as_ref()).cloned();
            let entries = keys.iter().filter_map(|key| Some(Entry::new(key.clone(), value(key)?)));
            label("k:", &Node::map(entries.collect(), Origin::NONE))
        } else {
            label("v:", element)
        };
        Part { label, step: schema.step_to(element, index), node: element, schema: schema.item() }
    };
    Some(node.items().iter().enumerate().map(part).collect())
}
