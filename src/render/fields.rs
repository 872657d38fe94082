//! Reads typed settings from a tree, keeping their origins, by the rules of kustomize's decoder.

use super::error::{Cause, Result};
use crate::yaml::{Entry, Kind, Node, Origin, Text};

/// A string setting. It is empty if it was not given.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: Text,
    pub origin: Origin,
}

impl Word {
    pub fn new(text: impl Into<Text>, origin: Origin) -> Self {
        Self { text: text.into(), origin }
    }

    pub fn given(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    pub fn node(&self) -> Node {
        Node::string(self.text.clone(), self.origin)
    }
}

impl std::ops::Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// A kustomization: unknown fields are errors, and so is a number where a string belongs.
    Strict,
    /// A plugin's configuration, where neither is.
    Lenient,
}

/// A map of settings. Names match in any case, null is as good as absent, and of a repeated name the last counts.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    entries: &'a [Entry],
    pub origin: Origin,
    strictness: Strictness,
}

fn wrong_type<T>(node: &Node, what: &str, wanted: &'static str) -> Result<T> {
    Err(Cause::WrongType { what: format!("`{what}`"), wanted, found: node.shape() }.at(node.origin))
}

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lowercase, furthest) = (name.to_lowercase(), 1 + name.len() / 4);
    let candidates = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= furthest);
    let scored = candidates.map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other));
    scored.filter(|(distance, _)| *distance <= furthest).min().map(|(_, other)| other)
}

impl<'a> Fields<'a> {
    pub fn of(node: &'a Node, what: &str, strictness: Strictness) -> Result<Self> {
        if !node.is_map() && !node.is_null() {
            return wrong_type(node, what, "a map");
        }
        Ok(Self { entries: node.entries(), origin: node.origin, strictness })
    }

    /// Refuses other names than these, which are separated by spaces.
    pub fn only(self, known: &'static str) -> Result<Self> {
        if self.strictness == Strictness::Lenient {
            return Ok(self);
        }
        let is_unknown = |entry: &&Entry| !known.split([' ']).any(|name| name.eq_ignore_ascii_case(&entry.key));
        match self.entries.iter().find(is_unknown) {
            Some(entry) => {
                let nearest = nearest(&entry.key, known.split(' '));
                Err(Cause::UnknownField { name: entry.key.clone(), nearest, is_in_configuration: false }
                    .at(entry.value.origin))
            }
            None => Ok(self),
        }
    }

    pub fn get(&self, name: &str) -> Option<&'a Node> {
        let entry = self.entries.iter().rev().find(|entry| entry.key.eq_ignore_ascii_case(name))?;
        (!entry.value.is_null()).then_some(&entry.value)
    }

    fn as_word(&self, node: &Node, what: &str) -> Result<Word> {
        match node.as_scalar().map(|scalar| scalar.kind) {
            Some(Kind::String | Kind::Timestamp | Kind::Null) => Ok(Word::new(node.text(), node.origin)),
            Some(_) if self.strictness == Strictness::Lenient => {
                Ok(Word::new(crate::yaml::to_json(node).to_string(), node.origin))
            }
            _ => wrong_type(node, what, "a string"),
        }
    }

    pub fn word(&self, name: &str) -> Result<Word> {
        self.get(name).map_or_else(|| Ok(Word::new("", self.origin)), |node| self.as_word(node, name))
    }

    pub fn text(&self, name: &str) -> Result<Text> {
        Ok(self.word(name)?.text)
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.get(name)
            .map_or(Ok(false), |node| node.as_bool().map_or_else(|| wrong_type(node, name, "true or false"), Ok))
    }

    pub fn integer(&self, name: &str) -> Result<i64> {
        self.get(name).map_or(Ok(0), |node| node.as_i64().map_or_else(|| wrong_type(node, name, "a whole number"), Ok))
    }

    pub fn items(&self, name: &str) -> Result<&'a [Node]> {
        self.get(name)
            .map_or(Ok(&[]), |node| if node.is_list() { Ok(node.items()) } else { wrong_type(node, name, "a list") })
    }

    pub fn words(&self, name: &str) -> Result<Vec<Word>> {
        self.items(name)?.iter().map(|item| self.as_word(item, name)).collect()
    }

    /// A map of strings, sorted by key.
    pub fn pairs(&self, name: &str) -> Result<Vec<(Text, Word)>> {
        let entries = self.section(name)?.map_or(&[][..], |section| section.entries);
        let pairs = entries.iter().map(|entry| Ok((entry.json_key(), self.as_word(&entry.value, &entry.key)?)));
        Ok(pairs.collect::<Result<std::collections::BTreeMap<_, _>>>()?.into_iter().collect())
    }

    pub fn section(&self, name: &str) -> Result<Option<Fields<'a>>> {
        self.get(name).map(|node| Self::of(node, name, self.strictness)).transpose()
    }

    /// A section in which nothing is set if it is absent.
    pub fn section_or_empty(&self, name: &str) -> Result<Fields<'a>> {
        Ok(self.section(name)?.unwrap_or(Self { entries: &[], ..*self }))
    }

    /// Reads each map of a list.
    pub fn each<T>(&self, name: &str, mut read: impl FnMut(Fields<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.items(name)?.iter().map(|item| read(Self::of(item, name, self.strictness)?)).collect()
    }
}
