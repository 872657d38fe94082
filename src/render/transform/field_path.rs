//! The dotted paths of `replacements` and `vars`, as in `spec.containers.[name=app].args.0`.

use crate::patch::{Hop, Route};
use crate::render::error::{RenderError, Result};
use crate::render::field_spec::split_escaped;
use crate::render::selector::{after_simple, is_simple, regex};
use crate::yaml::{self, Node, Origin, Style, Text};

#[derive(Clone, Debug)]
pub enum Part {
    Key(Text),
    Index(i64),
    /// `[field=value]`, or `[=value]` for a scalar element.
    Element {
        field: Text,
        value: Text,
    },
    Every,
    Malformed,
}

#[derive(Clone)]
pub struct FieldPath {
    pub parts: Vec<Part>,
    pub text: Text,
    pub origin: Origin,
}

impl Part {
    pub fn new(text: &str) -> Self {
        match (text.parse(), text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))) {
            (Ok(index), _) => Self::Index(index),
            (_, Some(test)) => test
                .split_once('=')
                .map_or(Self::Malformed, |(field, value)| Self::Element { field: field.into(), value: value.into() }),
            _ if text == "*" => Self::Every,
            _ => Self::Key(text.into()),
        }
    }
}

/// Splits at dots, except inside brackets. Brackets around a name with dots in it are only quotes.
pub fn split(path: &str) -> Vec<Text> {
    let mut parts = Vec::new();
    let mut pieces = split_escaped(path, '.').into_iter();
    while let Some(first) = pieces.next() {
        if !first.starts_with('[') || first.ends_with(']') {
            parts.push(first);
            continue;
        }
        let mut part = first.to_string();
        while let Some(next) = (!part.ends_with(']')).then(|| pieces.next()).flatten() {
            part.extend([".", &next]);
        }
        parts.push(if part.contains('=') { &part } else { part.trim_matches(['[', ']']) }.into());
    }
    parts
}

/// A place that a path leads to.
pub struct Match {
    pub route: Route,
    pub found: Option<Node>,
    /// It is inside a string or a null, so what is written there is lost.
    pub is_lost: bool,
}

/// What a search found, and the elements to add first where a path that creates matched none.
#[derive(Default)]
pub struct Matches {
    pub additions: Vec<(Route, Node)>,
    pub places: Vec<Match>,
}

impl FieldPath {
    pub fn new(text: &str, origin: Origin) -> Self {
        Self { parts: split(text).iter().map(|part| Part::new(part)).collect(), text: text.into(), origin }
    }

    pub fn error(&self, problem: &str) -> RenderError {
        RenderError::invalid(self.origin, format!("the field path {} {problem}", self.text))
    }

    /// Whether the path ends at the very text that it searches for, as `args.[=HOST]` and `[name=HOST].name` do.
    pub fn names_value(&self, text: &str) -> bool {
        let pattern = match &self.parts[..] {
            [.., Part::Element { field, value }] if field.is_empty() => value,
            [.., Part::Element { field, value }, Part::Key(key)] if field == key => value,
            _ => return false,
        };
        pattern == text || pattern.trim_start_matches('^').trim_end_matches('$').replace('\\', "") == text
    }

    /// The one value that the path names when it is read from: `[field=value]` is then an exact test.
    pub fn lookup<'a>(&self, root: &'a Node) -> Result<Option<(Route, &'a Node)>> {
        let (mut route, mut node) = (Route::new(), root);
        for part in self.parts.iter().filter(|part| !matches!(part, Part::Key(key) if key.trim().is_empty())) {
            let Some((hop, next)) = self.child(node, part)? else { return Ok(None) };
            route.push(hop);
            node = next;
        }
        Ok(Some((route, node)))
    }

    /// One step of a lookup.
    pub fn child<'a>(&self, node: &'a Node, part: &Part) -> Result<Option<(Hop, &'a Node)>> {
        let index = match part {
            _ if node.is_null() => None,
            Part::Key(key) if key == "-" && node.is_list() => node.items().len().checked_sub(1),
            Part::Key(key) if node.is_map() => {
                return Ok(node.get(key.trim()).map(|child| (Hop::Key(key.trim().into()), child)));
            }
            Part::Index(index @ 0..) if node.is_list() => Some(*index as usize),
            Part::Element { field, value } if node.is_list() => node.items().iter().position(|item| {
                if field.is_empty() { Some(item) } else { item.get(field) }.is_some_and(|found| found.text() == value)
            }),
            _ => return Err(self.error(&format!("does not fit {} on its way", node.shape()))),
        };
        Ok(index.and_then(|index| Some((Hop::Index(index), node.items().get(index)?))))
    }

    /// Every place that `parts` name when they are written to: `[field=value]` is then a search for a pattern.
    pub fn find(&self, root: &Node, parts: &[Part], create: bool) -> Result<Matches> {
        let mut search = Search { path: self, create, route: Vec::new(), matches: Matches::default() };
        search.descend(Some(root), parts)?;
        Ok(search.matches)
    }
}

struct Search<'a> {
    path: &'a FieldPath,
    create: bool,
    route: Route,
    matches: Matches,
}

impl Search<'_> {
    fn step(&mut self, hop: Hop, node: Option<&Node>, parts: &[Part]) -> Result<()> {
        self.route.push(hop);
        self.descend(node, parts)?;
        self.route.pop();
        Ok(())
    }

    /// `node` is `None` where it is still to be made.
    fn descend(&mut self, node: Option<&Node>, parts: &[Part]) -> Result<()> {
        let Some((part, rest)) = parts.split_first() else {
            self.matches.places.push(Match { route: self.route.clone(), found: node.cloned(), is_lost: false });
            return Ok(());
        };
        let items = node.map_or(&[][..], Node::items);
        let wants_map = matches!(part, Part::Key(_) | Part::Index(..0));
        match (part, node) {
            (Part::Every, Some(node)) if node.is_null() => Ok(()),
            (_, Some(node)) if node.is_null() && self.create => {
                // kustomize adds to the null, which still prints as one.
                self.matches.places.push(Match { route: self.route.clone(), found: None, is_lost: true });
                Ok(())
            }
            (_, Some(node)) if !node.is_null() && node.is_map() != wants_map => {
                Err(self.path.error(&format!("does not fit {} on its way", node.shape())))
            }
            (Part::Key(key), _) => match node.and_then(|node| node.get(key)) {
                None if !self.create => Ok(()),
                Some(holder) if holder.is_scalar() && !rest.is_empty() => self.inside(holder, rest),
                child => self.step(Hop::Key(key.clone()), child, rest),
            },
            (Part::Index(index @ 0..), _) if (*index as usize) < items.len() + usize::from(self.create) => {
                self.step(Hop::Index(*index as usize), items.get(*index as usize), rest)
            }
            (Part::Index(_), _) => Err(self.path.error(&format!("has an index that a list of {} lacks", items.len()))),
            (Part::Every, _) => {
                items.iter().enumerate().try_for_each(|(index, item)| self.step(Hop::Index(index), Some(item), rest))
            }
            (Part::Element { field, value }, _) => self.elements(items, field, value, rest),
            (Part::Malformed, _) => Err(self.path.error("needs `field=value` between its brackets")),
        }
    }

    fn inside(&mut self, holder: &Node, parts: &[Part]) -> Result<()> {
        let text = holder.as_scalar().map_or("", |scalar| &scalar.text);
        let unusable = || self.path.error("leads into a value that holds no JSON or YAML with such a field");
        let root = match yaml::parse(text, holder.origin.file).map_err(|_| unusable())?.into_iter().next() {
            Some(document) => document.root,
            None if text.trim().is_empty() => return Err(unusable()),
            None => Node::null(holder.origin),
        };
        let inner = self.path.find(&root, parts, self.create)?.places;
        self.matches.places.extend(inner.into_iter().map(|place| Match { is_lost: true, ..place }));
        Ok(())
    }

    fn elements(&mut self, items: &[Node], field: &str, pattern: &Text, rest: &[Part]) -> Result<()> {
        let rest = if field.is_empty() { &[] } else { rest };
        let known = self.matches.places.len();
        for (index, item) in items.iter().enumerate() {
            if let Some(value) = if field.is_empty() { Some(item) } else { item.get(field) }
                && self.occurs(pattern, &as_spelt(value))?
            {
                self.step(Hop::Index(index), Some(item), rest)?;
            }
        }
        if self.matches.places.len() > known || !self.create {
            return Ok(());
        }
        if !self.occurs(pattern, pattern)? {
            return Err(self.path.error("would create an element that its own pattern does not match"));
        }
        let mut element = Node::scalar(yaml::Scalar::untagged(pattern.clone()), self.path.origin);
        if !field.is_empty() {
            element = Node::map(vec![yaml::Entry::new(field, element)], self.path.origin);
        }
        self.matches.additions.push(([self.route.as_slice(), &[Hop::Index(items.len())]].concat(), element.clone()));
        self.step(Hop::Index(items.len()), Some(&element), rest)
    }

    fn occurs(&self, pattern: &str, text: &str) -> Result<bool> {
        if is_simple(pattern) {
            return Ok(
                pattern.is_empty() || text.char_indices().any(|(at, _)| after_simple(pattern, &text[at..]).is_some())
            );
        }
        Ok(regex(pattern, self.path.origin)?.is_match(text))
    }
}

/// The pattern is matched against YAML text, quotes included.
fn as_spelt(node: &Node) -> String {
    match node.as_scalar() {
        Some(scalar) if scalar.style == Style::DoubleQuoted => format!("\"{}\"", scalar.text),
        Some(scalar) if scalar.style == Style::SingleQuoted => format!("'{}'", scalar.text),
        Some(scalar) => scalar.text.to_string(),
        None => yaml::emit(node),
    }
}
