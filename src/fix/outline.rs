//! Where each key, value and element of a file is written, inline patches included. The tree keeps too little of that.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle};
use rustc_hash::FxHashMap;

use super::lines;
use crate::source::File;
use crate::yaml::{self, Origin};

/// The keys whose strings, or lists of strings, are YAML themselves.
const HOLDERS: [&str; 5] = ["patch", "jsonOp", "patches", "patchesStrategicMerge", "transformers"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// The documents of a file or an inline patch.
    Stream,
    Map,
    List,
    Scalar,
}

/// A value, with its key if it has one. A part's number is higher than its parent's.
pub struct Part {
    pub shape: Shape,
    pub parent: Option<usize>,
    pub key: Option<Range<usize>>,
    pub value: Range<usize>,
    /// It is a collection between brackets.
    pub is_flow: bool,
    pub children: Vec<usize>,
}

pub struct Outline {
    file: Arc<File>,
    pub parts: Vec<Part>,
    /// By the spans that origins have.
    spans: FxHashMap<Range<usize>, usize>,
    starts: FxHashMap<usize, usize>,
}

impl Outline {
    pub fn of(file: Arc<File>) -> Option<Self> {
        // That also holds it to the limits.
        file.documents().ok()?;
        let mut outline =
            Self { file: file.clone(), parts: Vec::new(), spans: Default::default(), starts: Default::default() };
        for (span, is_block) in outline.read(file.text(), 0)? {
            // A string that is no YAML has no parts that anything would ask for.
            outline.read_inline(span, is_block);
        }
        Some(outline)
    }

    /// An inline patch is read where it stands, so that its offsets are the file's.
    fn read_inline(&mut self, span: Range<usize>, is_block: bool) -> Option<()> {
        let start = if is_block { lines::start(self.text(), span.start) } else { span.start + 1 };
        let inner = self.text().get(start..span.end - usize::from(!is_block))?;
        let outdent =
            |line: &str| if line.trim() == "---" { format!("---{}", line.replace("---", "")) } else { line.into() };
        let inner: String = inner.split_inclusive('\n').map(outdent).collect();
        self.read(&inner, start).map(drop)
    }

    /// Adds a stream. Returns the spans of its inline patches, and whether each is a block.
    fn read(&mut self, text: &str, offset: usize) -> Option<Vec<(Range<usize>, bool)>> {
        let mut open = self.add(Shape::Stream, None, None, offset..offset);
        let (mut parser, mut key, mut inline) =
            (Parser::new_from_str_with_options(text, yaml::parser_options()), None, Vec::new());
        while let Some(next) = parser.next_event() {
            let (event, span) = next.ok()?;
            let span = span.byte_range()?;
            let (spelt, span) = (text.get(span.clone())?, span.start + offset..span.end + offset);
            let (shape, style) = match event {
                Event::Scalar { style, .. } => (Shape::Scalar, Some(style)),
                Event::Alias { .. } => (Shape::Scalar, None),
                Event::MappingStart { .. } => (Shape::Map, None),
                Event::SequenceStart { .. } => (Shape::List, None),
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    self.close(open, span.end);
                    open = self.parts[open].parent?;
                    continue;
                }
                _ => continue,
            };
            if self.parts[open].shape == Shape::Map && key.is_none() {
                if shape != Shape::Scalar {
                    return None;
                }
                key = Some(span);
                continue;
            }
            let part = self.add(shape, Some(open), key.take(), span.clone());
            if shape != Shape::Scalar {
                self.parts[part].is_flow = spelt.starts_with(['{', '[']);
                open = part;
            } else if style.is_some_and(|it| !matches!(it, ScalarStyle::Plain { .. })) && self.is_holder(part) {
                inline.push((span, matches!(style, Some(ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }))));
            }
        }
        Some(inline)
    }

    fn is_holder(&self, part: usize) -> bool {
        let named = if self.parts[part].key.is_some() { Some(part) } else { self.parts[part].parent };
        named.is_some_and(|named| HOLDERS.contains(&self.name(named)))
    }

    fn add(&mut self, shape: Shape, parent: Option<usize>, key: Option<Range<usize>>, span: Range<usize>) -> usize {
        let number = self.parts.len();
        for known in [&span].into_iter().chain(&key).filter(|known| !known.is_empty()) {
            self.spans.insert(known.clone(), number);
            self.starts.insert(known.start, number);
        }
        // A block scalar's span takes in the blanks after it, and an omitted value's is anywhere.
        let written = self.text().get(span.clone()).unwrap_or_default().trim_end().len();
        let value = match &key {
            Some(key) if written == 0 && shape == Shape::Scalar => {
                let after = &self.text()[key.end..lines::end(self.text(), key.end)];
                let end =
                    key.end + if after.trim_start().starts_with(':') { after.find(':').unwrap_or(0) + 1 } else { 0 };
                end..end
            }
            _ => span.start..span.start + written,
        };
        self.parts.push(Part { shape, parent, key, value, is_flow: false, children: Vec::new() });
        if let Some(parent) = parent {
            self.parts[parent].children.push(number);
        }
        number
    }

    fn close(&mut self, part: usize, end: usize) {
        let Part { is_flow, children, value, .. } = &self.parts[part];
        self.parts[part].value = match children.first().zip(children.last()) {
            Some((first, last)) if !is_flow => self.start(*first).unwrap_or(value.start)..self.parts[*last].value.end,
            _ => value.start..end,
        };
    }

    pub fn text(&self) -> &str {
        self.file.text()
    }

    /// The part whose key or value is written at `origin`.
    pub fn find(&self, origin: Origin) -> Option<usize> {
        let span = origin.start as usize..origin.end as usize;
        self.spans.get(&span).or(self.starts.get(&span.start)).copied()
    }

    /// Its key without quotes; empty if it has none.
    pub fn name(&self, part: usize) -> &str {
        self.parts[part].key.clone().map_or("", |key| self.text()[key].trim_matches(['"', '\'']))
    }

    /// A scalar as it is written, without quotes.
    pub fn word(&self, part: usize) -> &str {
        self.text()[self.parts[part].value.clone()].trim_matches(['"', '\''])
    }

    pub fn child(&self, part: usize, name: &str) -> Option<usize> {
        self.parts[part].children.iter().copied().find(|child| self.name(*child) == name)
    }

    /// The part, and then each one around it up to its document.
    pub fn ancestors(&self, part: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(part), |part| self.parts[*part].parent);
        all.take_while(|part| self.parts[*part].shape != Shape::Stream)
    }

    pub fn is_in(&self, part: usize, shape: Shape) -> bool {
        self.parts[part].parent.is_some_and(|parent| self.parts[parent].shape == shape)
    }

    pub fn is_in_flow(&self, part: usize) -> bool {
        self.parts[part].parent.is_some_and(|parent| self.parts[parent].is_flow)
    }

    /// The operation of a JSON patch that holds the part.
    pub fn operation(&self, part: usize) -> Option<usize> {
        let document = self.ancestors(part).last().filter(|root| self.parts[*root].shape == Shape::List)?;
        self.ancestors(part).find(|it| self.parts[*it].parent == Some(document))
    }

    /// Where its key or dash is. `None` if an anchor, a tag or a comment hides the dash.
    pub fn start(&self, part: usize) -> Option<usize> {
        let Part { key, value, .. } = &self.parts[part];
        if !self.is_in(part, Shape::List) || self.is_in_flow(part) {
            return Some(key.as_ref().unwrap_or(value).start);
        }
        let before = self.text().get(..value.start)?.trim_end();
        let header = before.trim_end_matches(['-', '+']).strip_suffix(['|', '>']);
        header.map_or(before, str::trim_end).strip_suffix('-').map(str::len)
    }
}
