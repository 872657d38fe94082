//! A cursor into an object, and the checks that many kinds share.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::names::Format;
use crate::plan::ApplyProblem;
use crate::plan::tree::is_templated;
use crate::schema::Schema;
use crate::yaml::{Node, Origin, Path, Step};

static ABSENT: LazyLock<Node> = LazyLock::new(|| Node::null(Origin::NONE));

/// A field that may be absent, in which case its node is null.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub node: &'a Node,
    pub schema: &'a Schema,
    pub path: Path,
}

impl<'a> Field<'a> {
    pub fn root(node: &'a Node, schema: &'a Schema) -> Self {
        Self { node, schema, path: Path::default() }
    }

    pub fn key(&self, key: &str) -> Self {
        self.with(key, self.node.get(key).unwrap_or(&ABSENT))
    }

    fn with(&self, key: &str, node: &'a Node) -> Self {
        Self { node, schema: self.schema.child(key), path: self.path.join(Step::key(key)) }
    }

    /// `keys` are joined by dots.
    pub fn at(&self, keys: &str) -> Self {
        keys.split('.').fold(self.clone(), |place, key| place.key(key))
    }

    /// A map's values or a list's elements.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let values = self.node.entries().iter().map(|entry| self.with(&entry.key, &entry.value));
        let element = |(index, node)| Self {
            node,
            schema: self.schema.item(),
            path: self.path.join(self.schema.step_to(node, index)),
        };
        values.chain(self.node.items().iter().enumerate().map(element)).collect::<Vec<_>>().into_iter()
    }

    /// The key that leads here.
    pub fn name(&self) -> &str {
        self.path.0.last().and_then(Step::as_key).unwrap_or_default()
    }

    pub fn text(&self) -> &'a str {
        self.node.text()
    }

    pub fn is_set(&self) -> bool {
        !self.node.is_null() && self.node.as_str() != Some("")
    }
}

#[derive(Default)]
pub(super) struct Problems(pub Vec<ApplyProblem>);

impl Problems {
    /// A templated value may well be right once it is filled in.
    pub fn refuse_if(&mut self, is_wrong: bool, place: &Field, message: impl Into<String>) {
        if is_wrong && !is_templated(place.text()) {
            self.0.push(ApplyProblem::invalid(place.path.clone(), message));
        }
    }

    fn refuse_for_now(&mut self, may_be_new: bool, place: &Field, message: String) {
        if !is_templated(place.text()) {
            self.0.push(ApplyProblem { may_be_new, ..ApplyProblem::invalid(place.path.clone(), message) });
        }
    }

    /// The field is wrong by being there, whatever its value.
    pub fn forbid_if(&mut self, is_forbidden: bool, place: &Field, condition: &str) {
        if is_forbidden && place.is_set() {
            self.0.push(ApplyProblem::invalid(place.path.clone(), format!("may not be set {condition}")));
        }
    }

    pub fn require(&mut self, place: &Field, fields: &[&str]) {
        for field in fields.iter().map(|field| place.at(field)) {
            self.refuse_if(!field.is_set(), &field, "is required");
        }
    }

    pub fn format(&mut self, place: &Field, format: Format) {
        if place.is_set() && place.node.as_str().is_some_and(|text| !format.accepts(text)) {
            self.refuse_if(true, place, format!("must be {}", format.description()));
        }
    }

    pub fn key_format(&mut self, place: &Field, format: Format) {
        if !format.accepts(place.name()) && !is_templated(place.name()) {
            self.0.push(ApplyProblem::invalid(
                place.path.clone(),
                format!("is no valid key: a key is {}", format.description()),
            ));
        }
    }

    pub fn range(&mut self, place: &Field, range: RangeInclusive<i64>) {
        if place.node.as_i64().is_some_and(|number| !range.contains(&number)) {
            let message = match range.into_inner() {
                (least, i64::MAX) => format!("must be {least} or more"),
                (least, most) => format!("must be between {least} and {most}"),
            };
            self.refuse_if(true, place, message);
        }
    }

    pub fn not_negative(&mut self, place: &Field, fields: &[&str]) {
        fields.iter().for_each(|field| self.range(&place.at(field), 0..=i64::MAX));
    }

    /// A port's number, or where a string is allowed, its name.
    pub fn port(&mut self, place: &Field) {
        self.range(place, 1..=65535);
        self.format(place, Format::PortName);
    }

    pub fn one_of(&mut self, place: &Field, allowed: &[&str]) {
        if place.is_set() && !allowed.contains(&place.text()) {
            self.refuse_if(true, place, format!("must be {}", alternatives(allowed)));
        }
    }

    /// Checks the values that the schema lists.
    pub fn allowed_value(&mut self, place: &Field) {
        let allowed = &place.schema.allowed;
        if !allowed.is_empty() && place.node.is_scalar() && !place.node.is_null() && !allowed.contains(place.node) {
            let names: Vec<&str> = allowed.iter().map(Node::text).filter(|text| !text.is_empty()).collect();
            let may_be_new = place.schema.constraints.is_none() && !is_slip(place.text(), &names);
            self.refuse_for_now(may_be_new, place, format!("must be {}", alternatives(&names)));
        }
    }

    /// Each of the rivals is named, since any of them may be the one left over from an earlier apply.
    pub fn at_most_one(&mut self, place: &Field, fields: &[&str]) {
        let set: Vec<Field> = fields.iter().map(|field| place.key(field)).filter(Field::is_set).collect();
        for field in &set {
            let rivals: Vec<&str> = set.iter().map(Field::name).filter(|name| *name != field.name()).collect();
            if !rivals.is_empty() {
                let message = format!("may not be set together with {}", rivals.join(" and "));
                self.0.push(ApplyProblem { has_rival: true, ..ApplyProblem::invalid(field.path.clone(), message) });
            }
        }
    }

    pub fn exactly_one(&mut self, place: &Field, fields: &[&str]) {
        self.at_most_one(place, fields);
        if !fields.iter().any(|field| place.key(field).is_set()) {
            // A field that patchlint does not know may be a new alternative.
            let may_be_new = place.children().any(|child| place.schema.field(child.name()).is_none());
            self.refuse_for_now(may_be_new, place, format!("needs {}", alternatives(fields)));
        }
    }

    pub fn unique<'a>(&mut self, places: impl Iterator<Item = Field<'a>>) {
        let mut seen = FxHashSet::default();
        for place in places.filter(Field::is_set) {
            self.refuse_if(!seen.insert(place.text()), &place, "is used twice");
        }
    }
}

/// Whether `value` is empty, or one of `known` with other capitals or a letter astray.
fn is_slip(value: &str, known: &[&str]) -> bool {
    let distance = |known: &str| strsim::osa_distance(&known.to_lowercase(), &value.to_lowercase());
    value.is_empty() || known.iter().any(|known| distance(known) <= 1 + value.len() / 8)
}

fn alternatives(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}
