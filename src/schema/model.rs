//! What is known of one field.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::custom::CustomFields;
use super::history::{Changes, Presence};
use super::{Constraints, Version, builtin};
use crate::yaml::{Node, Step, Text};

pub type Fields = FxHashMap<Text, Schema>;

#[derive(Debug, Default)]
pub struct Schema {
    pub shape: Shape,
    /// On the root of a schema from the built-in catalogue, the project that it describes.
    pub catalogued_from: Option<&'static str>,
    /// A strategic patch merges this list, by `merge_key` or else by value.
    pub merges: bool,
    pub merge_key: Option<Text>,
    /// A strategic patch clears the keys that the manifest lacks, here or in each element.
    pub retains_keys: bool,
    /// A strategic patch replaces this map as a whole.
    pub replaces: bool,
    pub list_type: ListType,
    /// Server-side apply treats this map as one value.
    pub atomic: bool,
    /// The server does not tell `0`, `false`, `""` or `{}` from absence here.
    pub omits_zero: bool,
    pub default: Option<Node>,
    /// The only values allowed, unless empty.
    pub allowed: Vec<Node>,
    /// What a CRD demands beyond the type.
    pub constraints: Option<Box<Constraints>>,
    /// Present if the known releases of Kubernetes differ in this kind or field.
    pub changes: Option<Box<Changes>>,
}

#[derive(Debug, Default)]
pub enum Shape {
    #[default]
    Any,
    String,
    Bytes,
    Int32,
    Integer,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    List(Box<Schema>),
    Map(Box<Schema>),
    Builtin(&'static builtin::Struct),
    /// An object in a CRD. An open one keeps the fields that it does not declare.
    Custom {
        fields: Box<CustomFields>,
        open: bool,
    },
}

/// How server-side apply tells a list's elements apart.
#[derive(Debug, Default)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    Map(Vec<Text>),
}

static ANY: LazyLock<Schema> = LazyLock::new(Schema::default);

impl Schema {
    pub fn of(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }

    /// A resource of which only the metadata is known.
    pub fn of_unknown_kind() -> Self {
        Self::of(Shape::Custom { fields: CustomFields::new(None, true), open: true })
    }

    /// The name of a built-in struct, such as `PodSpec`; empty for all else.
    pub fn name(&self) -> &'static str {
        if let Shape::Builtin(own) = self.shape { own.name } else { "" }
    }

    pub fn is_builtin(&self) -> bool {
        matches!(self.shape, Shape::Builtin(_))
    }

    /// For the root of a resource: whether it says more than the metadata.
    pub fn is_known(&self) -> bool {
        self.is_builtin() || self.constraints.is_some()
    }

    pub fn presence(&self, version: Version) -> Presence {
        self.changes.as_ref().map_or(Presence::Live, |changes| changes.own.presence(version))
    }

    pub fn is_in_every_release(&self) -> bool {
        self.changes.as_ref().is_none_or(|changes| changes.own.is_in_every_release())
    }

    pub fn fields(&self) -> Option<&Fields> {
        match &self.shape {
            Shape::Builtin(own) => Some(own.fields()),
            Shape::Custom { fields, .. } => Some(fields.all()),
            _ => None,
        }
    }

    /// `None` for a key that is not allowed here.
    pub fn field(&self, key: &str) -> Option<&Schema> {
        match &self.shape {
            Shape::Map(values) => Some(values),
            Shape::Builtin(_) | Shape::Custom { open: false, .. } => self.fields()?.get(key),
            _ => Some(self.fields().and_then(|fields| fields.get(key)).unwrap_or(&ANY)),
        }
    }

    pub fn child(&self, key: &str) -> &Schema {
        self.field(key).unwrap_or(&ANY)
    }

    pub fn item(&self) -> &Schema {
        if let Shape::List(items) = &self.shape { items } else { &ANY }
    }

    pub fn follow(&self, steps: &[Step]) -> &Schema {
        steps.iter().fold(self, |schema, step| step.as_key().map_or(schema.item(), |key| schema.child(key)))
    }

    /// The step to an element of this list.
    pub fn step_to(&self, element: &Node, index: usize) -> Step {
        let keys: Vec<&str> = match &self.list_type {
            ListType::Map(keys) => keys.iter().map(Text::as_str).collect(),
            _ => Vec::new(),
        };
        Step::item(element, index, &keys)
    }
}

/// The fields that every resource has, whatever its CRD says.
pub(super) fn resource_fields() -> impl Iterator<Item = (Text, Schema)> {
    [("apiVersion", Shape::String), ("kind", Shape::String), ("metadata", Shape::builtin("ObjectMeta"))]
        .into_iter()
        .map(|(key, shape)| (key.into(), Schema::of(shape)))
}
