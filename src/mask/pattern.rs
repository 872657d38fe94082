//! Patterns of field paths, as the configuration writes them.

use regex::Regex;
use serde::Deserialize;

use crate::yaml::{Node, Path, Segment, Step, parse_path};

/// A field of one kind, or of every kind.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FieldRule {
    pub kind: Option<String>,
    pub field: FieldPattern,
}

impl FieldRule {
    pub fn applies_to(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|own| own == kind)
    }

    /// A mask that hid nothing for the case of a letter would go unnoticed.
    pub(super) fn masks(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|own| own.eq_ignore_ascii_case(kind))
    }
}

/// A path as reports print it, where `*` stands for any text in a key and `[*]` for any element.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String", inline))]
#[serde(try_from = "String")]
pub struct FieldPattern(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Key(Wildcard),
    AnyItem,
    Index(usize),
    Item(Vec<(String, Wildcard)>),
}

/// Text in which `*` stands for any text, and nothing else is special.
#[derive(Clone, Debug)]
struct Wildcard {
    text: String,
    regex: Regex,
}

impl Wildcard {
    fn new(text: &str) -> Option<Self> {
        let literals: Vec<String> = text.split('*').map(regex::escape).collect();
        Some(Self { text: text.to_owned(), regex: Regex::new(&format!("(?s)^{}$", literals.join(".*"))).ok()? })
    }
}

#[derive(Debug, thiserror::Error)]
#[error(r#"`{0}` is no field path; write one like spec.containers[name=app].env[*] or metadata.labels["a.io/*"]"#)]
pub struct PatternError(String);

impl TryFrom<String> for FieldPattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        parts(&text).filter(|parts| !parts.is_empty()).map(Self).ok_or(PatternError(text))
    }
}

fn parts(text: &str) -> Option<Vec<Part>> {
    let part = |segment| match segment {
        Segment::Key(key) => Wildcard::new(key).map(Part::Key),
        Segment::Element(inside) => element(inside),
    };
    parse_path(text)?.into_iter().map(part).collect()
}

fn element(inside: &str) -> Option<Part> {
    if inside == "*" {
        return Some(Part::AnyItem);
    }
    if let Ok(index) = inside.parse() {
        return Some(Part::Index(index));
    }
    let mut fields = Vec::new();
    for pair in inside.split(',') {
        let (field, value) = pair.split_once('=')?;
        fields.push((field.to_owned(), Wildcard::new(value)?));
    }
    Some(Part::Item(fields))
}

impl Part {
    /// `element` tells what a step cannot: the fields that are not its keys.
    fn matches(&self, step: &Step, element: Option<&Node>) -> bool {
        match (self, step) {
            (Self::Key(glob), Step::Key(key)) => glob.regex.is_match(key),
            (Self::AnyItem, Step::Item(_)) => true,
            (Self::Index(index), Step::Item(item)) => *index == item.index,
            (Self::Item(wanted), Step::Item(item)) => wanted.iter().all(|(field, glob)| {
                let key = || item.keys.iter().find(|(key, _)| key == field).map(|(_, value)| value.as_str());
                // A field that nobody can see counts as a match, so that a mask errs on the side of hiding.
                element
                    .map(|element| element.text_at(&[field]))
                    .or_else(key)
                    .is_none_or(|text| glob.regex.is_match(text))
            }),
            _ => false,
        }
    }
}

impl FieldPattern {
    /// Whether `steps` lead to a field that the pattern names, or below one.
    pub fn covers(&self, steps: &[Step]) -> bool {
        steps.len() >= self.0.len() && self.overlaps(steps)
    }

    /// Whether `steps` lead to, above or below a field that the pattern names.
    pub(super) fn overlaps(&self, steps: &[Step]) -> bool {
        self.0.iter().zip(steps).all(|(part, step)| part.matches(step, None))
    }

    /// Every place in `root` that the pattern names.
    pub fn find<'a>(&self, root: &'a Node) -> Vec<(Path, &'a Node)> {
        self.0.iter().fold(vec![(Path::default(), root)], |places, part| {
            let below = |(path, node): (Path, &'a Node)| {
                let matching = steps(node).filter(|(step, child)| part.matches(step, Some(child)));
                matching.map(move |(step, child)| (path.join(step), child))
            };
            places.into_iter().flat_map(below).collect()
        })
    }

    /// Removes the fields that the pattern names, and the collections that held nothing else.
    pub fn remove(&self, root: &mut Node) {
        remove(&self.0, root);
    }

    /// The last key that the pattern spells out, without wildcards.
    pub(super) fn last_word(&self) -> &str {
        let keys = self.0.iter().rev().filter_map(|part| match part {
            Part::Key(glob) => glob.text.split('*').find(|word| !word.is_empty()),
            _ => None,
        });
        keys.into_iter().next().unwrap_or_default()
    }
}

/// Returns whether `node` is to go.
fn remove(parts: &[Part], node: &mut Node) -> bool {
    let Some((part, rest)) = parts.split_first() else { return true };
    let matching = steps(node).enumerate().filter(|(_, (step, child))| part.matches(step, Some(child)));
    let positions: Vec<usize> = matching.map(|(position, _)| position).collect();
    for &position in positions.iter().rev() {
        if node.child_mut(position).is_some_and(|child| remove(rest, child)) {
            if let Some(entries) = node.entries_mut() {
                entries.remove(position);
            } else if let Some(items) = node.items_mut() {
                items.remove(position);
            }
        }
    }
    !positions.is_empty() && node.is_blank()
}

/// The children of a collection, each with the step that leads to it.
pub(super) fn steps(node: &Node) -> impl Iterator<Item = (Step, &Node)> {
    let keys = node.entries().iter().map(|entry| (Step::Key(entry.key.clone()), &entry.value));
    keys.chain(node.items().iter().enumerate().map(|(index, item)| (Step::item(item, index, &[]), item)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn finds_fields_by_key_element_and_wildcard() {
        let tree = node("{m: {a.io/x: 1, b.io/x: 2}, env: [{name: DB_PASS, value: p}, {name: HOST, value: h}]}");
        let found = |text: &str| {
            let pattern = FieldPattern::try_from(text.to_owned()).unwrap();
            pattern.find(&tree).iter().map(|(_, node)| node.text()).collect::<String>()
        };
        assert_eq!(found(r#"m["a.io/*"]"#), "1");
        assert_eq!(found("env[name=*PASS].value"), "p");
        assert_eq!(found("env[*].value"), "ph");
        assert_eq!(found("env[1].value"), "h");
        for bad in ["", "a..b", "a[", "a[b]"] {
            assert!(FieldPattern::try_from(bad.to_owned()).is_err(), "{bad}");
        }
    }
}
