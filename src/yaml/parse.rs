//! Builds trees from the parser's events: expands aliases and merge keys, and enforces the limits.

use base64::Engine;
use granit_parser::{Event, Options, Parser, ScalarStyle, Span, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::leniency::Repaired;
use super::shortcut;
use super::{Entry, FileId, Kind, Node, Origin, Scalar, Style, Text, Value};

pub const MAX_NESTING: usize = 200;
const MAX_ALIAS_MIB: usize = 32;
/// What a node counts for, beside its text, when aliases are weighed.
const NODE_WEIGHT: usize = 16;

#[derive(Clone, Debug)]
pub struct Document {
    pub root: Node,
    /// It holds a repeated key, a key that is no string, or a scalar that does not survive printing.
    pub irregular: bool,
    /// About how many bytes it prints as.
    pub size: usize,
}

impl Document {
    /// One of the `count` items that this document lists.
    pub fn part(&self, root: Node, count: usize) -> Self {
        Self { root, irregular: self.irregular, size: self.size / count.max(1) }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}")]
pub struct ParseError {
    pub at: Origin,
    pub problem: Problem,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Problem {
    #[error("invalid YAML: {0}")]
    Syntax(String),
    #[error("the file is not UTF-8 or UTF-16 text")]
    Encoding,
    #[error("a key must be a scalar (is this an unquoted {{{{ template }}}}?)")]
    ComplexKey,
    #[error("`<<` merges a map or a list of maps")]
    BadMerge,
    #[error("an alias refers to a value that contains it, or that is in another document")]
    UnusableAlias,
    #[error("a !!binary value must be base64")]
    NotBase64,
    #[error("nesting limit: the document is more than {MAX_NESTING} levels deep")]
    TooDeep,
    #[error("alias expansion limit: the aliases of this file stand for more than {MAX_ALIAS_MIB} MiB")]
    TooManyAliases,
}

impl ParseError {
    pub fn encoding(at: Origin) -> Self {
        Self { at, problem: Problem::Encoding }
    }
}

/// Every document of `text` that is not empty.
pub fn parse(text: &str, file: FileId) -> Result<Vec<Document>, ParseError> {
    read(text, &|start, end| Origin::new(file, start..end))
}

/// Parses YAML held in a string, such as an inline patch. `outer` is the text of the file that holds the
/// string, and origins point into it: exactly where the string's lines stand there as they are.
pub fn parse_embedded(holder: &Node, outer: &str) -> Result<Vec<Document>, ParseError> {
    let (text, whole) = (holder.text(), holder.origin);
    let mut cursor = whole.start as usize;
    let mut offset = 0;
    let mut lines: Vec<(usize, Option<usize>, usize)> = Vec::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        if !content.is_empty() {
            let found = outer.get(cursor..whole.end as usize).and_then(|rest| rest.find(content)).map(|at| cursor + at);
            lines.push((offset + line.len() - line.trim_start().len(), found, content.len()));
            // One miss ends the search, which keeps it linear.
            cursor = found.map_or(usize::MAX, |at| at + content.len());
        }
        offset += line.len();
    }
    let place = |offset: usize| {
        let (start, found, length) = *lines.get(lines.partition_point(|line| line.0 <= offset).saturating_sub(1))?;
        Some(found? + offset.saturating_sub(start).min(length))
    };
    read(text, &|start, end| match place(start) {
        Some(start) => Origin::new(whole.file, start..place(end).unwrap_or(start)),
        // Distinct origins keep values apart in the write log, even where their line is a guess.
        None => Origin { start: (whole.start + start as u32).min(whole.end), ..whole },
    })
}

/// Each document takes the shortcut if it can. Any fault is left to the general parser, on the whole text.
fn read(text: &str, locate: &impl Fn(usize, usize) -> Origin) -> Result<Vec<Document>, ParseError> {
    let mut documents = Vec::new();
    for part in shortcut::documents(text) {
        let locate_in_part = |start, end| locate(part.start + start, part.start + end);
        let mut builder = Builder::new(&locate_in_part);
        let quickly = shortcut::read(&text[part.clone()], &mut builder).map(|()| builder.documents);
        // The limit on aliases is for the whole file, and a directive belongs to the document after it.
        let stands_alone = |part: &&str| {
            part.len() < text.len() && !part.starts_with('%') && !part.contains("\n%") && !has_alias(part)
        };
        match quickly.or_else(|| read_generally(Some(&text[part.clone()]).filter(stands_alone)?, &locate_in_part).ok())
        {
            Some(found) => documents.extend(found),
            None => return read_generally(text, locate),
        }
    }
    Ok(documents)
}

fn has_alias(text: &str) -> bool {
    text.contains('&')
        && text.match_indices('*').any(|(at, _)| text[..at].ends_with([' ', '\t', '\n', '\r', '[', '{', ',', ':']))
}

/// Whether both ways of reading give the same, origins and spelling included.
#[cfg(any(test, fuzzing))]
pub fn shortcut_agrees(text: &str) -> bool {
    let locate = |start, end| Origin::new(FileId(0), start..end);
    format!("{:?}", read(text, &locate)) == format!("{:?}", read_generally(text, &locate))
}

impl<F: Fn(usize, usize) -> Origin> shortcut::Sink for Builder<F> {
    fn open(&mut self, is_map: bool, span: std::ops::Range<usize>) -> Option<()> {
        self.start(is_map, false, 0, (self.locate)(span.start, span.end)).ok()
    }

    fn close(&mut self) -> Option<()> {
        self.end().ok()
    }

    fn scalar(&mut self, text: &str, style: Style, span: std::ops::Range<usize>) -> Option<()> {
        self.add_scalar(untagged(text, style), false, 0, (self.locate)(span.start, span.end)).ok()
    }
}

/// Where the parser is stricter than kustomize's, the text is respelt and read again.
fn read_generally(text: &str, locate: &impl Fn(usize, usize) -> Origin) -> Result<Vec<Document>, ParseError> {
    let mut repaired = Repaired::new(text);
    loop {
        let builder = Builder::new(|start, end| locate(repaired.original(start), repaired.original(end)));
        match builder.run(repaired.text()) {
            Ok(documents) => return Ok(documents),
            Err((ParseError { problem: Problem::Syntax(message), .. }, offset)) if repaired.mend(&message, offset) => {}
            Err((error, _)) => return Err(error),
        }
    }
}

struct Open {
    is_map: bool,
    is_flow: bool,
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

struct Builder<F> {
    locate: F,
    open: Vec<Open>,
    entries: Vec<Entry>,
    items: Vec<Node>,
    anchors: FxHashMap<usize, Anchored>,
    weight: usize,
    alias_weight: usize,
    irregular: bool,
    documents: Vec<Document>,
}

impl<F: Fn(usize, usize) -> Origin> Builder<F> {
    fn new(locate: F) -> Self {
        Self {
            locate,
            open: Vec::new(),
            entries: Vec::new(),
            items: Vec::new(),
            anchors: FxHashMap::default(),
            weight: 0,
            alias_weight: 0,
            irregular: false,
            documents: Vec::new(),
        }
    }

    /// An error comes with its offset in `text`.
    fn run(mut self, text: &str) -> Result<Vec<Document>, (ParseError, usize)> {
        let mut options = Options::default();
        options.block_scalar_eof_without_line_feed = true;
        options.block_scalar_indent_at_least_one = true;
        options.bom_inside_document_as_content = true;
        let mut parser = Parser::new_from_str_with_options(text, options);
        while let Some(next) = parser.next_event() {
            let (event, span) = next.map_err(|error| {
                let offset = error.marker().byte_offset().unwrap_or(0).min(text.trim_end().len());
                (ParseError { at: (self.locate)(offset, offset), problem: syntax_problem(&error.info()) }, offset)
            })?;
            let at = self.origin(&span);
            let range = span.byte_range().unwrap_or(0..0);
            self.accept(event, at, text.get(range).unwrap_or_default())
                .map_err(|problem| (ParseError { at, problem }, 0))?;
        }
        Ok(self.documents)
    }

    fn origin(&self, span: &Span) -> Origin {
        let range = span.byte_range().unwrap_or(0..0);
        (self.locate)(range.start, range.end)
    }

    fn accept(&mut self, event: Event<'_>, at: Origin, spelt: &str) -> Result<(), Problem> {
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
            Event::MappingStart { anchor_id, .. } => self.start(true, spelt.starts_with('{'), anchor_id, at),
            Event::SequenceStart { anchor_id, .. } => self.start(false, spelt.starts_with('['), anchor_id, at),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, at),
            Event::DocumentStart { .. } => {
                self.anchors.clear();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_scalar(&mut self, mut scalar: Scalar, is_tagged: bool, anchor_id: usize, at: Origin) -> Result<(), Problem> {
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

    fn start(&mut self, is_map: bool, opens_flow: bool, anchor: usize, origin: Origin) -> Result<(), Problem> {
        if self.open.len() >= MAX_NESTING {
            return Err(Problem::TooDeep);
        }
        let first_child = if is_map { self.entries.len() } else { self.items.len() };
        let weight_before = self.weight;
        self.weight += NODE_WEIGHT;
        let is_flow = opens_flow || self.open.last().is_some_and(|outer| outer.is_flow);
        self.open.push(Open {
            is_map,
            is_flow,
            first_child,
            origin,
            anchor,
            weight_before,
            key: None,
            merges: Vec::new(),
        });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Problem> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let node = if open.is_map {
            let mut entries: Vec<Entry> = self.entries.drain(open.first_child..).collect();
            self.irregular |= has_repeated_key(&entries);
            merge_into(&mut entries, &open.merges)?;
            Node::map(entries, open.origin)
        } else {
            Node::list(self.items.drain(open.first_child..).collect(), open.origin)
        };
        self.remember(open.anchor, &node, self.weight - open.weight_before);
        self.add(node)
    }

    fn remember(&mut self, anchor: usize, node: &Node, weight: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height: height(node) });
        }
    }

    fn alias(&mut self, anchor: usize, at: Origin) -> Result<(), Problem> {
        let anchored = self.anchors.get(&anchor).ok_or(Problem::UnusableAlias)?;
        self.weight += anchored.weight;
        self.alias_weight += anchored.weight;
        if self.alias_weight > MAX_ALIAS_MIB << 20 {
            return Err(Problem::TooManyAliases);
        }
        if self.open.len() + anchored.height > MAX_NESTING {
            return Err(Problem::TooDeep);
        }
        let mut node = anchored.node.clone();
        // A scalar is edited at its anchor; a collection needs an identity of its own.
        if !node.is_scalar() {
            node.origin = at;
        }
        self.add(node)
    }

    fn add(&mut self, mut node: Node) -> Result<(), Problem> {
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
            let Value::Scalar(key) = node.value else { return Err(Problem::ComplexKey) };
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
fn syntax_problem(message: &str) -> Problem {
    if message.contains("recursion limit") { Problem::TooDeep } else { Problem::Syntax(without_quotations(message)) }
}

/// The parser quotes the character or name that it stumbled on, which may be part of a secret.
fn without_quotations(message: &str) -> String {
    let quotes_input = ["unexpected character", "unknown anchor", "unknown escape"];
    let cut = quotes_input.iter().find_map(|start| Some(message.find(start)? + start.len()));
    message[..cut.unwrap_or(message.len())].to_owned()
}

fn untagged(text: &str, style: Style) -> Scalar {
    if style == Style::Plain { Scalar::plain(text) } else { Scalar::string(text).in_style(style) }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Scalar, Problem> {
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
fn binary(text: &str) -> Result<Scalar, Problem> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(text.replace(['\n', '\r'], ""));
    let bytes = bytes.map_err(|_| Problem::NotBase64)?;
    let chunks = bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len()));
    Ok(Scalar::string(chunks.collect::<String>()).in_style(Style::DoubleQuoted))
}

fn height(node: &Node) -> usize {
    node.children().map(|child| 1 + height(child)).max().unwrap_or(0)
}

fn has_repeated_key(entries: &[Entry]) -> bool {
    if entries.len() <= 12 {
        return entries.iter().enumerate().any(|(i, entry)| entries[..i].iter().any(|other| other.key == entry.key));
    }
    let mut seen = FxHashSet::default();
    !entries.iter().all(|entry| seen.insert(entry.key.as_str()))
}

/// A map's own keys win, then those of the maps merged in, in their order.
fn merge_into(entries: &mut Vec<Entry>, merges: &[Node]) -> Result<(), Problem> {
    if merges.is_empty() {
        return Ok(());
    }
    let mut seen: FxHashSet<Text> = entries.iter().map(|entry| entry.key.clone()).collect();
    for source in merges.iter().flat_map(|m| if m.is_list() { m.items() } else { std::slice::from_ref(m) }) {
        if !source.is_map() {
            return Err(Problem::BadMerge);
        }
        entries.extend(source.entries().iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    fn source<'a>(text: &'a str, node: &Node) -> &'a str {
        &text[node.origin.start as usize..node.origin.end as usize]
    }

    #[test]
    fn values_keep_their_origin_through_merge_keys() {
        let text = "a: &x {p: 1, q: 2}\nb:\n  <<: *x\n  q: 3\n";
        let root = node(text);
        assert_eq!(root.get("b"), Some(&node("{p: 1, q: 3}")));
        assert_eq!(source(text, root.at(&["b", "p"]).unwrap()), "1");
        assert_eq!(source(text, root.get("b").unwrap()), "b");
    }

    #[test]
    fn embedded_documents_point_into_the_outer_file() {
        let text = "patch: |-\n  spec:\n\n    replicas: 25\nother: 1\n";
        let inner = parse_embedded(node(text).get("patch").unwrap(), text).unwrap();
        assert_eq!(source(text, inner[0].root.at(&["spec", "replicas"]).unwrap()), "25");
    }

    #[test]
    fn the_shortcut_reads_what_the_general_parser_reads() {
        use proptest::prelude::*;
        use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
        let pieces = [
            "a:",
            "b: ",
            "'c': ",
            "- ",
            "-",
            "x",
            "y z",
            "1",
            " ",
            "  ",
            "\n",
            "\n",
            "\n  ",
            "\n  ",
            "\n    ",
            "\n- ",
            "|",
            "|-",
            ">",
            " # c",
            "#",
            "\"",
            "'",
            "\\n",
            "\\",
            "{}",
            "[]",
            ":",
            "\n---\n",
            "\t",
            "é",
            "<<: ",
            "k: |\n  t\n",
            "k: \"q\n  r\"\n",
        ];
        let texts = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12)
            .prop_map(|parts| format!("k: {}\n", parts.concat()));
        let config = Config { cases: 20_000, failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        runner
            .run(&texts, |text| if shortcut_agrees(&text) { Ok(()) } else { Err(TestCaseError::fail(text)) })
            .unwrap();
    }

    #[test]
    fn an_omitted_value_differs_from_a_spelt_null() {
        let root = node("a:\nb: ~\n");
        let spelling = |key| root.get(key).unwrap().as_scalar().unwrap().text.clone();
        assert_eq!((spelling("a"), spelling("b")), ("".into(), "~".into()));
    }
}
