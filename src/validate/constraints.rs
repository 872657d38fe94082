//! The demands on single fields that `constraints.yaml` lists.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::field::{Field, Problems};
use super::metadata::labels;
use super::names::Format;
use super::quantity::Quantity;
use super::releases::Condition;
use crate::schema::Shape;
use crate::yaml::{self, Document, Node, Origin};

enum Constraint {
    Required,
    Filled,
    Range(RangeInclusive<i64>),
    Positive,
    OneOf(Vec<&'static str>),
    Most(usize),
    Unique,
    UniqueBy(&'static str),
    StarAlone,
    Labels,
    Port,
    Unchecked,
    Format(Format),
    InReleases(Condition, Box<Constraint>),
}

/// The fields of one struct.
type Constraints = Vec<(&'static str, Vec<Constraint>)>;

static DOCUMENTS: LazyLock<Vec<Document>> =
    LazyLock::new(|| yaml::parse(include_str!("constraints.yaml"), Origin::NONE.file).unwrap_or_default());

static TABLE: LazyLock<FxHashMap<&str, Constraints>> = LazyLock::new(|| {
    let words = |node: &'static Node| node.text().split(' ').filter_map(Constraint::parse).collect();
    let fields = |node: &'static Node| node.entries().iter().map(|it| (it.key.as_str(), words(&it.value))).collect();
    let structs = DOCUMENTS.iter().flat_map(|document| document.root.entries());
    structs.map(|entry| (entry.key.as_str(), fields(&entry.value))).collect()
});

pub(super) fn check(place: &Field, problems: &mut Problems) {
    for (key, constraints) in TABLE.get(place.schema.name()).into_iter().flatten() {
        if place.node.get(key).is_some() || matches!(constraints.first(), Some(Constraint::Required)) {
            let field = place.key(key);
            constraints.iter().for_each(|constraint| constraint.check(&field, problems));
        }
    }
}

/// Tells whether the server leaves a field of `place` unread.
pub(super) fn unchecked_fields(place: &Field) -> impl Fn(&str) -> bool + use<> {
    let fields = TABLE.get(place.schema.name()).map_or(&[][..], Vec::as_slice);
    |key| fields.iter().any(|(name, constraints)| matches!(constraints[..], [Constraint::Unchecked]) && *name == key)
}

impl Constraint {
    fn parse(word: &'static str) -> Option<Self> {
        if let Some((word, condition)) = word.split_once('@') {
            return Some(Self::InReleases(Condition::parse(condition)?, Box::new(Self::parse(word)?)));
        }
        if let Some((least, most)) = word.split_once("..") {
            let bound = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
            return Some(Self::Range(bound(least, i64::MIN)?..=bound(most, i64::MAX)?));
        }
        Some(match word.split_once('=').unwrap_or((word, "")) {
            ("required", "") => Self::Required,
            ("filled", "") => Self::Filled,
            ("positive", "") => Self::Positive,
            ("is", values) => Self::OneOf(values.split(',').collect()),
            ("most", count) => Self::Most(count.parse().ok()?),
            ("unique", "") => Self::Unique,
            ("unique", key) => Self::UniqueBy(key),
            ("star-alone", "") => Self::StarAlone,
            ("labels", "") => Self::Labels,
            ("port", "") => Self::Port,
            ("unchecked", "") => Self::Unchecked,
            _ => Self::Format(Format::named(word)?),
        })
    }

    fn check(&self, field: &Field, problems: &mut Problems) {
        let items = field.node.items();
        match self {
            Self::Required => problems.refuse_if(!field.is_set(), field, "is required"),
            Self::Most(most) if field.text().len() > *most && matches!(field.schema.shape, Shape::String) => {
                problems.refuse_if(true, field, format!("must be at most {most} characters long"));
            }
            Self::Most(most) if field.node.children().count() > *most => {
                problems.refuse_if(true, field, format!("may have at most {most} entries"));
            }
            Self::Unique if items.len() > 1 => problems.unique(field.children()),
            Self::UniqueBy(key) if items.len() > 1 => problems.unique(field.children().map(|item| item.key(key))),
            Self::StarAlone => {
                let is_accompanied = items.len() > 1 && items.iter().any(|item| item.text() == "*");
                problems.refuse_if(is_accompanied, field, "may hold nothing beside `*`");
            }
            Self::InReleases(condition, inner) => problems.when(*condition, |problems| inner.check(field, problems)),
            Self::Labels => labels(field, problems),
            Self::Most(_) | Self::Unique | Self::UniqueBy(_) | Self::Unchecked => {}
            Self::Format(format) if field.node.is_list() => {
                field.children().for_each(|item| problems.format_even_if_empty(&item, *format));
            }
            _ if field.node.is_list() => field.children().for_each(|item| self.check(&item, problems)),
            Self::Filled => problems.refuse_if(field.node.as_str() == Some(""), field, "may not be empty"),
            Self::Range(range) => problems.range(field, range.clone()),
            Self::Positive => {
                let is_too_small = Quantity::of(field.node).is_some_and(|amount| amount.sign().is_le());
                problems.refuse_if(is_too_small, field, "must be above 0");
            }
            Self::OneOf(values) => problems.one_of(field, values),
            Self::Port => problems.port(field),
            Self::Format(format) => problems.format(field, *format),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schema;

    #[test]
    fn every_word_is_known_and_is_about_a_field_of_a_struct() {
        assert!(TABLE.len() > 100);
        for entry in DOCUMENTS[0].root.entries() {
            let (name, schema) = (&entry.key, Schema::of(Shape::builtin(&entry.key)));
            for field in entry.value.entries() {
                assert!(schema.field(&field.key).is_some(), "{name}.{}", field.key);
                for (position, word) in field.value.text().split(' ').enumerate() {
                    match Constraint::parse(word) {
                        None => panic!("{name}: {word}"),
                        Some(Constraint::Required) => assert_eq!(position, 0, "{name}: `required` comes first"),
                        Some(Constraint::UniqueBy(key)) => {
                            assert!(schema.child(&field.key).item().field(key).is_some(), "{name}: {word}");
                        }
                        Some(_) => {}
                    }
                }
            }
        }
    }
}
