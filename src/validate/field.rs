//! A cursor into an object, and the checks that many kinds share.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::ApplyProblem;
use super::names::Format;
use super::quantity::Quantity;
use super::releases::Server;
use super::tree::is_templated;
use crate::schema::{Presence, Schema, Shape};
use crate::yaml::{Node, Origin, Path, Step, Text};

static ABSENT: LazyLock<Node> = LazyLock::new(|| Node::null(Origin::NONE));

/// A field that may be absent, in which case its node is null.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub node: &'a Node,
    pub schema: &'a Schema,
    /// `None` at the root.
    way: Option<Rc<Way<'a>>>,
}

/// The last step to a field. Few fields have a problem, so a path is made only for those.
struct Way<'a> {
    before: Option<Rc<Way<'a>>>,
    turn: Turn<'a>,
}

enum Turn<'a> {
    Key(Text),
    /// With the schema of its list.
    Item(&'a Schema, &'a Node, usize),
}

impl<'a> Field<'a> {
    pub fn root(node: &'a Node, schema: &'a Schema) -> Self {
        Self { node, schema, way: None }
    }

    pub fn is_root(&self) -> bool {
        self.way.is_none()
    }

    pub fn path(&self) -> Path {
        let mut steps = Vec::new();
        for way in std::iter::successors(self.way.as_ref(), |way| way.before.as_ref()) {
            steps.push(match &way.turn {
                Turn::Key(key) => Step::Key(key.clone()),
                Turn::Item(list, element, index) => list.step_to(element, *index),
            });
        }
        steps.reverse();
        Path(steps)
    }

    fn enter(&self, turn: Turn<'a>, node: &'a Node, schema: &'a Schema) -> Self {
        Self { node, schema, way: Some(Rc::new(Way { before: self.way.clone(), turn })) }
    }

    pub fn key(&self, key: &str) -> Self {
        self.with(key, self.node.get(key).unwrap_or(&ABSENT))
    }

    pub fn with(&self, key: &str, node: &'a Node) -> Self {
        self.enter(Turn::Key(key.into()), node, self.schema.child(key))
    }

    /// For a caller that has looked the schema up already.
    pub fn with_schema(&self, key: &Text, node: &'a Node, schema: &'a Schema) -> Self {
        self.enter(Turn::Key(key.clone()), node, schema)
    }

    /// `keys` are joined by dots.
    pub fn at(&self, keys: &str) -> Self {
        keys.split(['.']).fold(self.clone(), |place, key| place.key(key))
    }

    /// A map's values or a list's elements.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (outer, node, schema) = (self.clone(), self.node, self.schema);
        node.children().enumerate().map(move |(index, child)| match node.entries().get(index) {
            Some(entry) => outer.with(&entry.key, child),
            None => outer.enter(Turn::Item(schema, child, index), child, schema.item()),
        })
    }

    /// The key that leads here.
    pub fn name(&self) -> &str {
        match self.way.as_deref() {
            Some(Way { turn: Turn::Key(key), .. }) => key,
            _ => "",
        }
    }

    pub fn text(&self) -> &'a str {
        self.node.text()
    }

    pub fn is_set(&self) -> bool {
        is_set(self.node)
    }

    /// The value under `keys`, which are joined by dots. Unlike `at`, it builds no path.
    pub fn get(&self, keys: &str) -> &'a Node {
        // Splitting at a lone `char` starts a search that costs more than these short keys do.
        keys.split(['.']).try_fold(self.node, Node::get).unwrap_or(&ABSENT)
    }

    pub fn has(&self, keys: &str) -> bool {
        is_set(self.get(keys))
    }

    pub fn is(&self, keys: &str, value: &str) -> bool {
        self.get(keys).text() == value
    }

    /// Whether it surely is something else, or absent. A template may become anything.
    pub fn is_not(&self, keys: &str, value: &str) -> bool {
        !self.is(keys, value) && !is_templated(self.get(keys).text())
    }

    pub fn is_on(&self, keys: &str) -> bool {
        self.get(keys).as_bool() == Some(true)
    }

    /// Whether it surely is false, or absent.
    pub fn is_off(&self, keys: &str) -> bool {
        self.get(keys).is_null() || self.get(keys).as_bool() == Some(false)
    }

    /// The children of the field under `keys`.
    pub fn each(&self, keys: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.has(keys).then(|| self.at(keys).children()).into_iter().flatten()
    }
}

fn is_set(node: &Node) -> bool {
    !node.is_null() && node.as_str() != Some("")
}

/// Whether `name` is surely none of `names`.
pub(super) fn is_missing<'a>(name: &str, mut names: impl Iterator<Item = &'a str>) -> bool {
    !is_templated(name) && names.all(|known| known != name && !is_templated(known))
}

/// The name of each element.
pub(super) fn names(list: &Node) -> impl Iterator<Item = &str> {
    list.items().iter().map(|item| item.text_at(&["name"]))
}

#[derive(Default)]
pub(super) struct Problems(pub Vec<ApplyProblem>, pub Server);

impl Problems {
    /// A templated value may well be right once it is filled in.
    pub fn refuse_if(&mut self, is_wrong: bool, place: &Field, message: impl Into<String>) {
        if is_wrong && !is_templated(place.text()) {
            self.0.push(ApplyProblem::invalid(place.path(), message));
        }
    }

    fn refuse_for_now(&mut self, may_be_new: bool, place: &Field, message: String) {
        if !is_templated(place.text()) {
            self.0.push(ApplyProblem { may_be_new, ..ApplyProblem::invalid(place.path(), message) });
        }
    }

    /// The field is wrong by being there, whatever its value.
    pub fn forbid_if(&mut self, is_forbidden: bool, place: &Field, condition: &str) {
        if is_forbidden && place.is_set() {
            self.0.push(ApplyProblem::invalid(place.path(), format!("may not be set {condition}")));
        }
    }

    /// As `refuse_if`, of the field under `keys`.
    pub fn refuse_at(&mut self, is_wrong: bool, place: &Field, keys: &str, message: &str) {
        if is_wrong {
            self.refuse_if(true, &place.at(keys), message);
        }
    }

    pub fn forbid(&mut self, place: &Field, fields: &[&str], condition: &str) {
        for field in fields.iter().filter(|field| place.has(field)) {
            self.forbid_if(true, &place.at(field), condition);
        }
    }

    pub fn require(&mut self, place: &Field, fields: &[&str]) {
        for field in fields {
            self.refuse_at(!place.has(field), place, field, "is required");
        }
    }

    /// A union: `selector` says which one of `variants`, each a value and its field, is set.
    pub fn variant(&mut self, place: &Field, selector: &str, variants: &[(&str, &str)]) {
        let Some((chosen, field)) = variants.iter().find(|(value, _)| place.is(selector, value)) else { return };
        if !place.has(field) {
            return self.refuse_if(true, &place.key(field), format!("is required when the {selector} is {chosen}"));
        }
        for (_, other) in variants.iter().filter(|(value, other)| value != chosen && place.has(other)) {
            self.forbid_if(true, &place.key(other), &format!("when the {selector} is {chosen}"));
        }
    }

    pub fn format(&mut self, place: &Field, format: Format) {
        if place.is_set() {
            self.format_even_if_empty(place, format);
        }
    }

    pub fn format_even_if_empty(&mut self, place: &Field, format: Format) {
        if place.node.as_str().is_some_and(|text| !format.accepts(text)) {
            self.refuse_if(true, place, format!("must be {}", format.description()));
        }
    }

    pub fn key_format(&mut self, place: &Field, format: Format) {
        if !format.accepts(place.name()) && !is_templated(place.name()) {
            self.0.push(ApplyProblem::invalid(
                place.path(),
                format!("is no valid key: a key is {}", format.description()),
            ));
        }
    }

    pub fn range(&mut self, place: &Field, range: RangeInclusive<i64>) {
        let is_outside = match place.schema.shape {
            Shape::Quantity => Quantity::of(place.node)
                .is_some_and(|amount| amount < Quantity::from(*range.start()) || amount > Quantity::from(*range.end())),
            _ => place.node.as_i64().is_some_and(|number| !range.contains(&number)),
        };
        if is_outside {
            let message = match range.into_inner() {
                (i64::MIN, most) => format!("must be {most} or less"),
                (least, i64::MAX) => format!("must be {least} or more"),
                (least, most) => format!("must be between {least} and {most}"),
            };
            self.refuse_if(true, place, message);
        }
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
            let mut names: Vec<&str> = allowed.iter().map(Node::text).filter(|text| !text.is_empty()).collect();
            for (value, history) in place.schema.changes.iter().flat_map(|changes| &changes.values) {
                if history.presence(self.1.version) != Presence::Live {
                    names.retain(|name| name != value);
                }
            }
            let may_be_new = place.schema.constraints.is_none() && !is_slip(place.text(), &names);
            self.refuse_for_now(may_be_new, place, format!("must be {}", alternatives(&names)));
        }
    }

    /// Each of the rivals is named, since any of them may be the one left over from an earlier apply.
    pub fn at_most_one(&mut self, place: &Field, fields: &[&str]) {
        if fields.iter().filter(|field| place.has(field)).count() < 2 {
            return;
        }
        let set: Vec<Field> = fields.iter().filter(|field| place.has(field)).map(|field| place.key(field)).collect();
        for field in &set {
            let rivals: Vec<&str> = set.iter().map(Field::name).filter(|name| *name != field.name()).collect();
            if !rivals.is_empty() {
                let message = format!("may not be set together with {}", rivals.join(" and "));
                self.0.push(ApplyProblem::invalid(field.path(), message).of_kind(super::ProblemKind::Exclusive));
            }
        }
    }

    pub fn exactly_one(&mut self, place: &Field, fields: &[&str]) {
        self.at_most_one(place, fields);
        if !fields.iter().any(|field| place.has(field)) {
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
