//! Parameters and what templates make of them, typed as Go holds them.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::yaml::{Entry, Node, Number, Origin, Text};

/// What any value weighs besides its text.
pub const OVERHEAD: usize = 32;

/// Where a value was written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    pub origin: Origin,
    /// It comes from a cluster Secret's data.
    pub is_secret: bool,
}

impl Mark {
    pub fn at(origin: Origin) -> Self {
        Self { origin, is_secret: false }
    }

    /// The mark of something made of both: a secret's, or else the later one.
    pub fn then(self, later: Self) -> Self {
        if later.origin.is_known() && (later.is_secret || !self.is_secret) { later } else { self }
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub mark: Mark,
}

#[derive(Clone, Debug)]
pub enum Data {
    /// What a key that is not there gives. Unlike `Nil`, it has fields, which are missing too.
    Missing,
    Nil,
    Bool(bool),
    Int(i64),
    /// Every number that was read from YAML or JSON.
    Float(f64),
    String(Text),
    List(Rc<Collection<Vec<Value>>>),
    Map(Rc<Collection<Entries>>),
    /// A value that cannot be worked out, with the markup that stands for it.
    Unknown(Text),
}

pub type Entries = BTreeMap<Text, Value>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Anything,
    /// As in Go's `map[string]string`, which many functions refuse and whose missing keys read as "".
    OneType,
    /// More keys than are known.
    More,
}

#[derive(Clone, Debug)]
pub struct Collection<T> {
    pub content: T,
    pub holds: Holds,
    summary: Summary,
}

#[derive(Clone, Copy, Debug, Default)]
struct Summary {
    weight: usize,
    height: usize,
    has_unknown: bool,
    mark: Mark,
}

impl Summary {
    fn of<'a>(values: impl Iterator<Item = &'a Value>, holds: Holds) -> Self {
        let mut summary = Self { has_unknown: holds == Holds::More, ..Self::default() };
        for value in values {
            summary.weight = summary.weight.saturating_add(value.weight());
            summary.height = summary.height.max(value.height() + 1);
            summary.has_unknown |= value.has_unknown();
            summary.mark = summary.mark.then(value.mark);
        }
        summary
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, mark: Mark::default() }
    }
}

impl Value {
    pub fn string(text: impl Into<Text>) -> Self {
        Data::String(text.into()).into()
    }

    pub fn unknown(name: &str) -> Self {
        Data::Unknown(format!("{{{{{name}}}}}").into()).into()
    }

    pub fn list(content: Vec<Value>, holds: Holds) -> Self {
        let summary = Summary::of(content.iter(), holds);
        Self { mark: summary.mark, data: Data::List(Rc::new(Collection { content, holds, summary })) }
    }

    pub fn strings<'a>(texts: impl IntoIterator<Item = &'a str>, mark: Mark) -> Self {
        Self::list(texts.into_iter().map(|text| Self::string(text).marked(mark)).collect(), Holds::OneType)
    }

    pub fn map(content: Entries, holds: Holds) -> Self {
        let mut summary = Summary::of(content.values(), holds);
        summary.weight = summary.weight.saturating_add(content.keys().map(|key| key.len()).sum());
        Self { mark: summary.mark, data: Data::Map(Rc::new(Collection { content, holds, summary })) }
    }

    /// A tree as Go reads it from JSON. `string` makes the value of each string.
    pub fn of(node: &Node, string: &impl Fn(&str, Origin) -> Value) -> Self {
        let Some(scalar) = node.as_scalar() else {
            if node.is_list() {
                return Self::list(node.items().iter().map(|item| Self::of(item, string)).collect(), Holds::Anything);
            }
            let entries = node.entries().iter().map(|entry| (entry.json_key(), Self::of(&entry.value, string)));
            return Self::map(entries.collect(), Holds::Anything);
        };
        let data = match (scalar.number(), scalar.boolean()) {
            (Some(Number::Int(int)), _) => Data::Float(int as f64),
            (Some(Number::Float(float)), _) => Data::Float(float),
            (_, Some(flag)) => Data::Bool(flag),
            _ if node.is_null() => Data::Nil,
            _ => return string(&scalar.text, node.origin),
        };
        Self { data, mark: Mark::at(node.origin) }
    }

    pub fn to_node(&self) -> Node {
        let at = self.mark.origin;
        match &self.data {
            Data::Missing | Data::Nil => Node::null(at),
            Data::Bool(flag) => Node::plain(flag.to_string(), at),
            Data::Int(int) => Node::plain(int.to_string(), at),
            Data::Float(float) => Node::plain(float.to_string(), at),
            Data::String(text) | Data::Unknown(text) => Node::string(text.clone(), at),
            Data::List(list) => Node::list(list.content.iter().map(Self::to_node).collect(), at),
            Data::Map(map) => {
                Node::map(map.content.iter().map(|(key, value)| Entry::new(key.clone(), value.to_node())).collect(), at)
            }
        }
    }

    pub fn marked(self, mark: Mark) -> Self {
        Self { mark, ..self }
    }

    fn summary(&self) -> Summary {
        match &self.data {
            Data::List(list) => list.summary,
            Data::Map(map) => map.summary,
            Data::String(text) => Summary { weight: text.len(), ..Summary::default() },
            Data::Unknown(text) => Summary { weight: text.len(), has_unknown: true, ..Summary::default() },
            _ => Summary::default(),
        }
    }

    /// About how many bytes it takes when written out.
    pub fn weight(&self) -> usize {
        self.summary().weight.saturating_add(OVERHEAD)
    }

    pub fn height(&self) -> usize {
        self.summary().height
    }

    pub fn has_unknown(&self) -> bool {
        self.summary().has_unknown
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(_))
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Missing | Data::Nil)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &Entries {
        const NONE: &Entries = &BTreeMap::new();
        if let Data::Map(map) = &self.data { &map.content } else { NONE }
    }

    pub fn holds(&self) -> Holds {
        match &self.data {
            Data::List(list) => list.holds,
            Data::Map(map) => map.holds,
            _ => Holds::Anything,
        }
    }

    /// A map's value, which is unknown if the key is one of those that are not known.
    pub fn get(&self, key: &str) -> Option<Value> {
        let is_open = self.holds() == Holds::More || self.is_unknown();
        self.entries().get(key).cloned().or_else(|| is_open.then(|| Self::unknown(key)))
    }

    /// What `if` takes it for. `None` if that is not known.
    pub fn truth(&self) -> Option<bool> {
        Some(match &self.data {
            Data::Missing | Data::Nil => false,
            Data::Bool(flag) => *flag,
            Data::Int(int) => *int != 0,
            Data::Float(float) => *float != 0.0,
            Data::String(text) => !text.is_empty(),
            Data::List(list) => !list.content.is_empty(),
            Data::Map(map) if map.content.is_empty() && map.holds == Holds::More => return None,
            Data::Map(map) => !map.content.is_empty(),
            Data::Unknown(_) => return None,
        })
    }

    pub fn shape(&self) -> &'static str {
        match &self.data {
            Data::Missing => "a missing value",
            Data::Nil => "null",
            Data::Bool(_) => "a boolean",
            Data::Int(_) => "an integer",
            Data::Float(_) => "a float (as is every number from YAML or JSON)",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(map) if map.holds == Holds::OneType => "a map of strings (use `index` on it)",
            Data::Map(_) => "a map",
            Data::Unknown(_) => "an unknown value",
        }
    }
}

/// Equal in type and content. An unknown value equals nothing.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a), Data::Int(b)) => a == b,
            (Data::Float(a), Data::Float(b)) => a == b,
            (Data::String(a), Data::String(b)) => a == b,
            (Data::List(a), Data::List(b)) => a.holds == b.holds && a.content == b.content,
            (Data::Map(a), Data::Map(b)) => a.holds == b.holds && a.content == b.content,
            _ => self.is_nil() && other.is_nil(),
        }
    }
}
