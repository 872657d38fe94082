//! Builds trees from the parser's events: expands aliases and merge keys, and enforces the limits.

use std::ops::Range;

use base64::Engine;
use granit_parser::{Event, Options, Parser, ScalarStyle, Span, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::{Document, MAX_ALIAS_MIB, MAX_NESTING, ParseError, ParseErrorKind};
use super::{Entry, Kind, Node, Origin, Scalar, Style, Text, Value, tabs};

/// What a node counts for, beside its text, when aliases are weighed.
pub(super) const NODE_WEIGHT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    AllDocuments,
    FirstDocument,
}

struct Open {
    is_map: bool,
    is_flow: bool,
    column: usize,
    first_child: usize,
    origin: Origin,
    anchor: usize,
    weight_before: usize,
    key: Option<(Scalar, Origin)>,
    merges: Vec<Node>,
}

struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

pub(super) struct Builder<F> {
    locate: F,
    open: Vec<Open>,
    entries: Vec<Entry>,
    items: Vec<Node>,
    anchors: FxHashMap<usize, Anchored>,
    weight: usize,
    alias_weight: usize,
    irregular: bool,
    follows_plain: bool,
    documents: Vec<Document>,
}

/// Where kustomize's parser departs from the standard.
pub fn parser_options() -> Options {
    let mut options = Options::default();
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    options.bom_inside_document_as_content = true;
    options
}

impl<F: Fn(usize, usize) -> Origin> Builder<F> {
    pub fn new(locate: F) -> Self {
        Self {
            locate,
            open: Vec::new(),
            entries: Vec::new(),
            items: Vec::new(),
            anchors: FxHashMap::default(),
            weight: 0,
            alias_weight: 0,
            irregular: false,
            follows_plain: false,
            documents: Vec::new(),
        }
    }

    /// Gives the offset in `text` at which it stopped, also with an error.
    pub fn run(mut self, text: &str, extent: Extent) -> Result<(Vec<Document>, usize), (ParseError, usize)> {
        let mut parser = Parser::new_from_str_with_options(text, parser_options());
        let mut read_until = 0;
        while let Some(next) = parser.next_event() {
            let (event, span) = next.map_err(|error| {
                let offset = error.marker().byte_offset().unwrap_or(0).min(text.trim_end().len());
                (ParseError { at: (self.locate)(offset, offset), problem: syntax_problem(&error.info()) }, offset)
            })?;
            if extent == Extent::FirstDocument && matches!(event, Event::DocumentEnd { .. }) {
                return Ok((self.documents, read_until));
            }
            let at = self.origin(&span);
            let range = span.byte_range().unwrap_or(0..0);
            if self.is_missing_key(&event, text, &range) {
                return Err((ParseError { at, problem: ParseErrorKind::MissingKey }, range.start));
            }
            let gap = read_until..range.start;
            if let Some(tab) = self.refused_tab(&event, text, gap.clone()) {
                return Err((ParseError { at: (self.locate)(tab, tab), problem: ParseErrorKind::LeadingTab }, tab));
            }
            if !range.is_empty() {
                self.follows_plain = matches!(event, Event::Scalar { style: ScalarStyle::Plain { .. }, .. });
            }
            // A list that is not indented is met only after its first dash.
            let has_passed_dash = || text.get(gap.clone()).is_some_and(|between| between.contains('-'));
            let column = match (&event, self.open.last()) {
                (Event::SequenceStart { .. }, Some(outer)) if outer.is_map && has_passed_dash() => outer.column,
                _ => span.start.col(),
            };
            read_until = read_until.max(range.end);
            self.accept(event, at, column, text.get(range).unwrap_or_default())
                .map_err(|problem| (ParseError { at, problem }, 0))?;
        }
        Ok((self.documents, text.len()))
    }

    /// Of those between the last event and this one.
    fn refused_tab(&self, event: &Event<'_>, text: &str, gap: Range<usize>) -> Option<usize> {
        let block = self.open.last().filter(|open| !open.is_flow)?;
        if let Event::Scalar { value, style: ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }, .. } = event
            && tabs::starts_block_with_tab(text.get(gap.clone()).unwrap_or_default(), value)
        {
            return Some(gap.end);
        }
        tabs::refused_tab(text, gap, if self.follows_plain { Some(block.column) } else { None })
    }

    /// YAML 1.2 reads `: a` as an entry with an empty key. Go's parsers want a `?` before that.
    fn is_missing_key(&self, event: &Event<'_>, text: &str, range: &Range<usize>) -> bool {
        let Event::Scalar { value, style: ScalarStyle::Plain { .. }, anchor_id: 0, tag: None, .. } = event else {
            return false;
        };
        let awaits_key = self.open.last().is_some_and(|open| open.is_map && open.key.is_none());
        let is_omitted = value.is_empty() || value == "~" && text.get(range.clone()) != Some("~");
        if !awaits_key || !is_omitted || !text.get(range.start..).is_some_and(|rest| rest.starts_with(':')) {
            return false;
        }
        let mut lines_before = text[..range.start].lines().rev().map(|line| line.split('#').next().unwrap_or(line));
        !lines_before.find(|line| !line.trim().is_empty()).is_some_and(|line| {
            line.trim_end()
                .strip_suffix('?')
                .is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '{', '[', ',']))
        })
    }

    fn origin(&self, span: &Span) -> Origin {
        let range = span.byte_range().unwrap_or(0..0);
        (self.locate)(range.start, range.end)
    }

    fn accept(&mut self, event: Event<'_>, at: Origin, column: usize, spelt: &str) -> Result<(), ParseErrorKind> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let omitted = spelt.is_empty()
                    && matches!(style, ScalarStyle::Plain { .. })
                    && (value == "~" || value.is_empty());
                self.add_scalar(
                    scalar(if omitted { "" } else { &value }, style, tag.as_deref())?,
                    tag.is_some(),
                    anchor_id,
                    at,
                )
            }
            Event::MappingStart { anchor_id, .. } => self.start(true, spelt.starts_with('{'), anchor_id, at, column),
            Event::SequenceStart { anchor_id, .. } => self.start(false, spelt.starts_with('['), anchor_id, at, column),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at),
            Event::DocumentStart { .. } => {
                self.anchors.clear();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_scalar(
        &mut self,
        mut scalar: Scalar,
        is_tagged: bool,
        anchor_id: usize,
        at: Origin,
    ) -> Result<(), ParseErrorKind> {
        scalar.in_flow = self.open.last().is_some_and(|open| open.is_flow);
        let is_ordinary = scalar.kind == Kind::String && matches!(scalar.style, Style::Plain | Style::Literal);
        self.irregular |= (!is_ordinary || is_tagged) && scalar.is_fragile();
        // The parser's span for an empty block scalar depends on what follows it.
        let is_empty_block = matches!(scalar.style, Style::Literal | Style::Folded) && scalar.text.trim().is_empty();
        let at = if is_empty_block { Origin { start: at.end, ..at } } else { at };
        let weight = NODE_WEIGHT + scalar.text.len();
        self.weight += weight;
        let node = Node::scalar(scalar, at);
        self.remember(anchor_id, &node, weight);
        self.add(node)
    }

    fn start(
        &mut self,
        is_map: bool,
        opens_flow: bool,
        anchor: usize,
        origin: Origin,
        column: usize,
    ) -> Result<(), ParseErrorKind> {
        if self.open.len() >= MAX_NESTING {
            return Err(ParseErrorKind::TooDeep);
        }
        let first_child = if is_map { self.entries.len() } else { self.items.len() };
        let weight_before = self.weight;
        self.weight += NODE_WEIGHT;
        let is_flow = opens_flow || self.open.last().is_some_and(|outer| outer.is_flow);
        self.open.push(Open {
            is_map,
            is_flow,
            column,
            first_child,
            origin,
            anchor,
            weight_before,
            key: None,
            merges: Vec::new(),
        });
        Ok(())
    }

    fn end(&mut self) -> Result<(), ParseErrorKind> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let node = if open.is_map {
            let mut entries = self.entries.split_off(open.first_child);
            self.irregular |= has_repeated_key(&entries);
            merge_into(&mut entries, &open.merges)?;
            Node::map(entries, open.origin)
        } else {
            Node::list(self.items.split_off(open.first_child), open.origin)
        };
        self.remember(open.anchor, &node, self.weight - open.weight_before);
        self.add(node)
    }

    fn remember(&mut self, anchor: usize, node: &Node, weight: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height: height(node) });
        }
    }

    fn alias(&mut self, anchor: usize, at: Origin) -> Result<(), ParseErrorKind> {
        let anchored = self.anchors.get(&anchor).ok_or(ParseErrorKind::UnusableAlias)?;
        self.weight += anchored.weight;
        self.alias_weight += anchored.weight;
        if self.alias_weight > MAX_ALIAS_MIB << 20 {
            return Err(ParseErrorKind::TooManyAliases);
        }
        if self.open.len() + anchored.height > MAX_NESTING {
            return Err(ParseErrorKind::TooDeep);
        }
        let mut node = anchored.node.clone();
        // A scalar is edited at its anchor; a collection needs an identity of its own.
        if !node.is_scalar() {
            node.origin = at;
        }
        self.add(node)
    }

    fn add(&mut self, mut node: Node) -> Result<(), ParseErrorKind> {
        let Some(open) = self.open.last_mut() else {
            let (irregular, size) = (std::mem::take(&mut self.irregular), std::mem::take(&mut self.weight));
            if !node.is_null() {
                self.documents.push(Document { root: node, irregular, size });
            }
            return Ok(());
        };
        if !open.is_map {
            self.items.push(node);
            return Ok(());
        }
        let Some((key, key_origin)) = open.key.take() else {
            let Value::Scalar(key) = node.value else { return Err(ParseErrorKind::ComplexKey) };
            if open.origin.start == open.origin.end {
                open.origin = node.origin;
            }
            open.key = Some((key, node.origin));
            return Ok(());
        };
        if key.text == "<<" && key.style == Style::Plain {
            open.merges.push(node);
            return Ok(());
        }
        if node.as_scalar().is_none_or(|scalar| scalar.kind == Kind::Null && scalar.text.is_empty()) {
            node.origin = key_origin;
        }
        let typed_key = key.kind != Kind::String;
        self.irregular |= typed_key;
        self.entries.push(Entry { key: key.text, typed_key, key_style: key.style, value: node });
        Ok(())
    }
}

/// The parser looks ahead, and so can meet its own limit on nesting before ours.
fn syntax_problem(message: &str) -> ParseErrorKind {
    if message.contains("recursion limit") {
        ParseErrorKind::TooDeep
    } else {
        ParseErrorKind::Syntax(without_quotations(message))
    }
}

/// The parser quotes the character or name that it stumbled on, which may be part of a secret.
fn without_quotations(message: &str) -> String {
    let quotes_input = ["unexpected character", "unknown anchor", "unknown escape"];
    let cut = quotes_input.iter().find_map(|start| Some(message.find(start)? + start.len()));
    message[..cut.unwrap_or(message.len())].to_owned()
}

pub(super) fn untagged(text: &str, style: Style) -> Scalar {
    if style == Style::Plain { Scalar::plain(text) } else { Scalar::string(text).in_style(style) }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Scalar, ParseErrorKind> {
    let style = match style {
        ScalarStyle::Plain { .. } => Style::Plain,
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::DoubleQuoted,
    };
    let Some(tag) = tag else {
        return Ok(untagged(text, style));
    };
    let typed = Scalar::plain(text);
    let kind = match tag.to_string().trim_start_matches("tag:yaml.org,2002:").trim_start_matches("!!") {
        "int" => Kind::Int,
        "float" => Kind::Float,
        "bool" => Kind::Bool,
        "null" => Kind::Null,
        "timestamp" => Kind::Timestamp,
        "binary" => return binary(text),
        "!" if style == Style::Plain => return Ok(typed),
        _ => return Ok(Scalar::string(text).in_style(Style::DoubleQuoted)),
    };
    Ok(Scalar { tag: Some(kind), ..typed })
}

/// Go's JSON has a replacement character for each byte that is no UTF-8.
fn binary(text: &str) -> Result<Scalar, ParseErrorKind> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(text.replace(['\n', '\r'], ""));
    let bytes = bytes.map_err(|_| ParseErrorKind::NotBase64)?;
    let chunks = bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len()));
    Ok(Scalar::string(chunks.collect::<String>()).in_style(Style::DoubleQuoted))
}

fn height(node: &Node) -> usize {
    node.children().map(|child| 1 + height(child)).max().unwrap_or(0)
}

pub(super) fn has_repeated_key(entries: &[Entry]) -> bool {
    if entries.len() <= 12 {
        return entries.iter().enumerate().any(|(i, entry)| entries[..i].iter().any(|other| other.has_key(&entry.key)));
    }
    let mut seen = FxHashSet::default();
    !entries.iter().all(|entry| seen.insert(entry.key.as_str()))
}

/// A map's own keys win, then those of the maps merged in, in their order.
fn merge_into(entries: &mut Vec<Entry>, merges: &[Node]) -> Result<(), ParseErrorKind> {
    if merges.is_empty() {
        return Ok(());
    }
    let mut seen: FxHashSet<Text> = entries.iter().map(|entry| entry.key.clone()).collect();
    for source in merges.iter().flat_map(|m| if m.is_list() { m.items() } else { std::slice::from_ref(m) }) {
        if !source.is_map() {
            return Err(ParseErrorKind::BadMerge);
        }
        entries.extend(source.entries().iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
    }
    Ok(())
}
