//! A line-by-line reader for the plain block style that nearly all manifests are written in.
//!
//! Parsing is most of a run's time, and this is several times faster than the general parser. It gives up on
//! whatever else it meets, faults included, and that document then goes to the general parser. So it decides
//! nothing by itself: the tests and the fuzzer hold it to the same trees and origins.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr2, memchr3, memchr3_iter};

use super::builder::{NODE_WEIGHT, has_repeated_key, untagged};
use super::{Document, Entry, Kind, MAX_NESTING, Node, Origin, Scalar, Style, Text};

/// Splits before each line that starts with `---`, which ends a document wherever it stands.
pub(super) fn document_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_marker = |at: &usize| matches!(text.as_bytes().get(at + 3), None | Some(b' ' | b'\n'));
    static MARKER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\n---"));
    let ends = MARKER.find_iter(text.as_bytes()).map(|at| at + 1).filter(is_marker).chain([text.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// Whether it has tabs. `None` if it has a control character, or one that some YAML version takes for a line break.
fn tabs_if_tame(text: &str) -> Option<bool> {
    // One scan with no early exit, so that the compiler can vectorise it. It finds nothing in most documents.
    if !text.bytes().fold(false, |any, byte| any | ((byte.wrapping_sub(b' ') > b'~' - b' ') & (byte != b'\n'))) {
        return Some(false);
    }
    let has_control = text.bytes().fold(false, |any, b| any | ((b < b' ') & (b != b'\n') & (b != b'\t')) | (b == 0x7f));
    require(!has_control)?;
    // These bytes start U+0080 to U+00BF, the two separators, and U+F000 to U+FFFF.
    for at in memchr3_iter(0xc2, 0xe2, 0xef, text.as_bytes()) {
        let is_wild =
            |c| matches!(c, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        require(!text[at..].starts_with(is_wild))?;
    }
    Some(memchr(b'\t', text.as_bytes()).is_some())
}

/// Reads one of [`document_spans`], which may be empty. `None` if it gives up.
pub(super) fn read(text: &str, locate: &impl Fn(usize, usize) -> Origin) -> Option<Option<Document>> {
    let mut reader = Reader {
        text,
        bytes: text.as_bytes(),
        has_tabs: tabs_if_tame(text)?,
        locate,
        at: 0,
        column: 0,
        depth: 0,
        entries: Vec::with_capacity(32),
        items: Vec::new(),
        joined: String::new(),
        size: 0,
        irregular: false,
    };
    if text.starts_with("---") {
        reader.at = 3;
        reader.finish_line()?;
    } else {
        reader.next_line(0)?;
    }
    if reader.is_done() {
        return Some(None);
    }
    let root = if reader.is_at_dash() {
        reader.list()?
    } else {
        let key = reader.key()?;
        reader.map(key)?
    };
    require(reader.is_done())?;
    Some(Some(Document { root, irregular: reader.irregular, size: reader.size }))
}

/// Gives up unless `condition` holds.
fn require(condition: bool) -> Option<()> {
    if condition { Some(()) } else { None }
}

/// A 1 in each byte.
const EACH_BYTE: u128 = u128::MAX / 0xff;

struct Key<'a> {
    text: &'a str,
    style: Style,
    span: Range<usize>,
}

struct Reader<'a, F> {
    text: &'a str,
    bytes: &'a [u8],
    has_tabs: bool,
    locate: &'a F,
    at: usize,
    /// The column of `at`, whenever that is at the start of a node.
    column: usize,
    depth: usize,
    /// The children of the collections that are open, so that each gets no more memory than it needs.
    entries: Vec<Entry>,
    items: Vec<Node>,
    /// The text of a scalar that has several lines, or escapes.
    joined: String,
    size: usize,
    irregular: bool,
}

impl<'a, F: Fn(usize, usize) -> Origin> Reader<'a, F> {
    /// The end of the text reads as the end of a line.
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// The next 16 bytes, the first lowest. To take them as one number spares a loop whose end is hard to predict.
    #[inline(always)]
    fn chunk(&self, at: usize) -> Option<u128> {
        Some(u128::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?))
    }

    #[inline(always)]
    fn past_spaces(&self, mut at: usize) -> usize {
        while let Some(chunk) = self.chunk(at) {
            let others = chunk ^ (EACH_BYTE * u128::from(b' '));
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 16;
        }
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    /// The next space, tab or line break. Tame text has no other bytes that low.
    #[inline(always)]
    fn word_end(&self, mut at: usize) -> usize {
        while let Some(chunk) = self.chunk(at) {
            // The first byte that borrows from its top bit is the first one below `!`.
            let blanks = chunk.wrapping_sub(EACH_BYTE * u128::from(b'!')) & !chunk & (EACH_BYTE * 0x80);
            if blanks != 0 {
                return at + blanks.trailing_zeros() as usize / 8;
            }
            at += 16;
        }
        while self.byte(at) > b' ' {
            at += 1;
        }
        at
    }

    fn line_end(&self, from: usize) -> usize {
        self.bytes.get(from..).and_then(|rest| memchr(b'\n', rest)).map_or(self.bytes.len(), |length| from + length)
    }

    /// Goes to the first node at or after the line that begins at `start`.
    #[inline(always)]
    fn next_line(&mut self, mut start: usize) -> Option<()> {
        loop {
            self.at = self.past_spaces(start);
            self.column = self.at - start;
            match self.byte(self.at) {
                _ if self.is_done() => return Some(()),
                b'\n' => start = self.at + 1,
                b'#' => start = self.line_end(self.at) + 1,
                b'\t' => return None,
                _ => return Some(()),
            }
        }
    }

    /// Goes on to the next node, if no more than a comment is left of this line.
    fn finish_line(&mut self) -> Option<()> {
        let next = self.past_spaces(self.at);
        match self.byte(next) {
            b'\n' => self.next_line(next + 1),
            b'#' if next > self.at => self.next_line(self.line_end(next) + 1),
            _ => None,
        }
    }

    fn is_at_dash(&self) -> bool {
        self.byte(self.at) == b'-' && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    #[inline(always)]
    fn may_start_plain(&self) -> bool {
        match self.byte(self.at) {
            b'-' | b'.' if self.column == 0 => false,
            b'-' => !matches!(self.byte(self.at + 1), b' ' | b'\n' | b'\t'),
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'\'' | b'"'
            | b'%' | b'@' | b'`' | b'\t' => false,
            _ => true,
        }
    }

    /// Reads `key:` if that is what comes next, and otherwise stays where it is.
    #[inline(always)]
    fn key(&mut self) -> Option<Key<'a>> {
        const LONGEST: usize = 256;
        let start = self.at;
        let (text, style, end) = if matches!(self.byte(start), b'"' | b'\'') {
            self.simply_quoted(start)?
        } else {
            require(self.may_start_plain())?;
            let end = self.word_end(start);
            (self.text.get(start..end - 1)?, Style::Plain, end - 1)
        };
        require(self.byte(end) == b':' && matches!(self.byte(end + 1), b' ' | b'\n') && end - start < LONGEST)?;
        self.at = end + 1;
        Some(Key { text, style, span: start..end })
    }

    /// The text, style and end of a quoted scalar that has one line and no escapes.
    fn simply_quoted(&self, start: usize) -> Option<(&'a str, Style, usize)> {
        let quote = self.byte(start);
        let end = start + 1 + memchr2(quote, b'\n', self.bytes.get(start + 1..)?)?;
        let text = self.text.get(start + 1..end)?;
        require(self.byte(end) == quote && !text.contains('\\'))?;
        Some((text, quoted_style(quote), end + 1))
    }

    fn open(&mut self) -> Option<()> {
        self.size += NODE_WEIGHT;
        self.depth += 1;
        require(self.depth <= MAX_NESTING)
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Range<usize>) -> Node {
        // Tame text has no other scalars that printing changes.
        if matches!(scalar.kind, Kind::Float | Kind::Timestamp) || scalar.style == Style::Folded {
            self.irregular |= scalar.is_fragile();
        }
        self.size += NODE_WEIGHT + scalar.text.len();
        Node::scalar(scalar, (self.locate)(span.start, span.end))
    }

    fn map(&mut self, mut key: Key<'a>) -> Option<Node> {
        let (indent, first, origin) = (self.column, self.entries.len(), (self.locate)(key.span.start, key.span.end));
        self.open()?;
        loop {
            require(key.text != "<<")?;
            let mut value = self.value(indent)?;
            if value.as_scalar().is_none_or(|scalar| scalar.kind == Kind::Null && scalar.text.is_empty()) {
                value.origin = (self.locate)(key.span.start, key.span.end);
            }
            let typed_key = key.style == Style::Plain && Kind::of_plain(key.text) != Kind::String;
            self.irregular |= typed_key;
            self.size += NODE_WEIGHT + key.text.len();
            self.entries.push(Entry { key: text_of(key.text), typed_key, key_style: key.style, value });
            if self.is_done() || self.column < indent {
                break;
            }
            require(self.column == indent)?;
            key = self.key()?;
        }
        self.depth -= 1;
        self.irregular |= has_repeated_key(&self.entries[first..]);
        Some(Node::map(self.entries.split_off(first), origin))
    }

    /// What follows a key of a map that is indented by `indent`.
    fn value(&mut self, indent: usize) -> Option<Node> {
        let is_bare = self.byte(self.at) == b'\n';
        let start = if is_bare { self.at } else { self.past_spaces(self.at) };
        if !matches!(self.byte(start), b'\n' | b'#') {
            (self.at, self.column) = (start, indent + 1);
            return self.inline_value(indent);
        }
        if is_bare {
            self.next_line(start + 1)?
        } else {
            self.finish_line()?
        }
        match self.is_done() {
            false if self.column >= indent && self.is_at_dash() => self.list(),
            false if self.column > indent => self.node(indent),
            _ => Some(self.scalar(Scalar::plain(""), start..start)),
        }
    }

    fn list(&mut self) -> Option<Node> {
        let (indent, first, origin) = (self.column, self.items.len(), (self.locate)(self.at, self.at));
        self.open()?;
        while !self.is_done() && self.column == indent && self.is_at_dash() {
            let start = self.past_spaces(self.at + 1);
            if matches!(self.byte(start), b'\n' | b'#') {
                self.at += 1;
                self.finish_line()?;
                require(!self.is_done() && self.column > indent)?;
            } else {
                (self.at, self.column) = (start, indent + start - self.at);
            }
            let item = self.node(indent)?;
            self.items.push(item);
        }
        require(self.is_done() || self.column <= indent)?;
        self.depth -= 1;
        Some(Node::list(self.items.split_off(first), origin))
    }

    /// A map or a scalar inside a collection that is indented by `outer`.
    fn node(&mut self, outer: usize) -> Option<Node> {
        match self.key() {
            Some(key) => self.map(key),
            None => self.inline_value(outer),
        }
    }

    fn inline_value(&mut self, outer: usize) -> Option<Node> {
        match self.byte(self.at) {
            b'{' | b'[' => self.flow(),
            b'"' | b'\'' => self.quoted(outer),
            b'|' | b'>' => self.block(outer),
            _ if self.may_start_plain() => self.plain(outer),
            _ => None,
        }
    }

    /// `{}`, or a list on one line of words and simply quoted strings.
    fn flow(&mut self) -> Option<Node> {
        let (start, origin) = (self.at, (self.locate)(self.at, self.at + 1));
        self.open()?;
        self.depth -= 1;
        self.at = self.past_spaces(start + 1);
        let node = if self.byte(start) == b'{' {
            require(self.byte(self.at) == b'}')?;
            Node::map(Vec::new(), origin)
        } else {
            let first = self.items.len();
            while self.byte(self.at) != b']' {
                if self.items.len() > first {
                    require(self.byte(self.at) == b',')?;
                    self.at = self.past_spaces(self.at + 1);
                }
                let item = self.flow_item()?;
                self.items.push(item);
            }
            Node::list(self.items.split_off(first), origin)
        };
        self.at += 1;
        self.finish_line()?;
        Some(node)
    }

    fn flow_item(&mut self) -> Option<Node> {
        let start = self.at;
        let (text, style, end) = if matches!(self.byte(start), b'"' | b'\'') {
            self.simply_quoted(start)?
        } else {
            require(self.byte(start).is_ascii_alphanumeric())?;
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_./".contains(byte);
            let end = start + self.bytes[start..].iter().take_while(is_in_word).count();
            (self.text.get(start..end)?, Style::Plain, end)
        };
        self.at = self.past_spaces(end);
        Some(self.scalar(Scalar { in_flow: true, ..untagged(text, style) }, start..end))
    }

    /// A plain scalar's text on the line of `start`, where the line ends, and whether in a comment.
    #[inline(always)]
    fn plain_line(&self, start: usize) -> Option<(&'a str, usize, bool)> {
        let mut at = self.word_end(start);
        if self.byte(at) == b'\n' && self.byte(at - 1) != b':' {
            return Some((self.text.get(start..at)?, at, false));
        }
        at = at.saturating_sub(1).max(start);
        let is_commented = loop {
            at = memchr3(b'\n', b':', b'#', self.bytes.get(at..)?).map_or(self.bytes.len(), |length| at + length);
            match self.byte(at) {
                b'\n' => break false,
                b':' if matches!(self.byte(at + 1), b' ' | b'\n') => return None,
                b'#' if at > start && self.byte(at - 1) == b' ' => break true,
                _ => at += 1,
            }
        };
        let text = self.text.get(start..at)?;
        require(!(self.has_tabs && text.contains('\t')))?;
        Some((text.trim_ascii_end(), if is_commented { self.line_end(at) } else { at }, is_commented))
    }

    fn plain(&mut self, outer: usize) -> Option<Node> {
        let start = self.at;
        let (first, mut line_end, mut is_commented) = self.plain_line(start)?;
        self.next_line(line_end + 1)?;
        let mut end = start + first.len();
        if self.is_done() || self.column <= outer {
            return Some(self.scalar(Scalar::plain(text_of(first)), start..end));
        }
        self.joined.clear();
        self.joined.push_str(first);
        while !self.is_done() && self.column > outer {
            let blank_lines = &self.bytes[line_end + 1..self.at - self.column];
            require(!is_commented && !blank_lines.contains(&b'#'))?;
            fold(&mut self.joined, 1 + blank_lines.iter().filter(|byte| **byte == b'\n').count());
            let line;
            (line, line_end, is_commented) = self.plain_line(self.at)?;
            self.joined.push_str(line);
            end = self.at + line.len();
            self.next_line(line_end + 1)?;
        }
        Some(self.scalar(Scalar::plain(self.joined.as_str()), start..end))
    }

    /// Passes the line break at `at` and the blank lines after it. Gives the next text and the count of breaks.
    fn continuation(&self, mut at: usize, outer: usize) -> Option<(usize, usize)> {
        for breaks in 1.. {
            let next = self.past_spaces(at + 1);
            match self.bytes.get(next)? {
                b'\n' => at = next,
                b'\t' => break,
                _ => return (next - at - 1 > outer).then_some((next, breaks)),
            }
        }
        None
    }

    fn quoted(&mut self, outer: usize) -> Option<Node> {
        let (start, quote) = (self.at, self.byte(self.at));
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut from = start + 1;
        self.joined.clear();
        loop {
            let at = from + memchr3(quote, escape, b'\n', self.bytes.get(from..)?)?;
            let part = self.text.get(from..at)?;
            require(!(self.has_tabs && part.contains('\t')))?;
            let breaks;
            match (self.byte(at), self.byte(at + 1)) {
                (b'\n', _) => {
                    self.joined.push_str(part.trim_ascii_end());
                    (from, breaks) = self.continuation(at, outer)?;
                    fold(&mut self.joined, breaks);
                }
                (b'\\', b'\n') => {
                    self.joined.push_str(part);
                    (from, breaks) = self.continuation(at + 1, outer)?;
                    require(breaks == 1)?;
                }
                (b'\\', letter) | (b'\'', letter @ b'\'') => {
                    self.joined.push_str(part);
                    self.joined.push(match letter {
                        b'n' => '\n',
                        b't' => '\t',
                        _ if letter == quote || matches!(letter, b'\\' | b' ') => char::from(letter),
                        _ => return None,
                    });
                    from = at + 2;
                }
                _ => {
                    self.joined.push_str(part);
                    self.at = at + 1;
                    self.finish_line()?;
                    return Some(self.scalar(untagged(&self.joined, quoted_style(quote)), start..at + 1));
                }
            }
        }
    }

    fn block(&mut self, outer: usize) -> Option<Node> {
        let is_folded = self.byte(self.at) == b'>';
        // Go's encoder states the indentation, as in `|2-`, of a text that starts with a space or a blank line.
        let is_stated = !is_folded && self.byte(self.at + 1) == b'2';
        let chomping_at = self.at + 1 + usize::from(is_stated);
        let chomping = self.byte(chomping_at);
        let header_end = self.past_spaces(chomping_at + usize::from(matches!(chomping, b'-' | b'+')));
        require(self.byte(header_end) == b'\n')?;
        let mut first_line = header_end + 1;
        while is_stated && self.bytes.get(first_line) == Some(&b'\n') {
            first_line += 1;
        }
        let first = self.past_spaces(first_line);
        let indent = if is_stated { outer + 2 } else { first - first_line };
        let start = first_line + indent;
        require(indent > outer && start <= first && !matches!(self.byte(first), b'\n' | b'\t'))?;
        let (mut breaks, mut line) = (0, header_end + 1);
        self.joined.clear();
        let end = loop {
            if line >= self.bytes.len() {
                break self.bytes.len();
            }
            let first = self.past_spaces(line);
            let (spaces, is_blank) = (first - line, self.byte(first) == b'\n');
            if spaces < indent && !is_blank {
                break first;
            }
            let end = self.line_end(first);
            // What the last line means without its break differs between parsers.
            require(end < self.bytes.len())?;
            if is_blank && spaces <= indent {
                breaks += 1;
            } else {
                require(!is_folded || spaces == indent && self.byte(first) != b'\t')?;
                if is_folded && !self.joined.is_empty() {
                    fold(&mut self.joined, breaks);
                } else {
                    self.joined.extend(std::iter::repeat_n('\n', breaks));
                }
                self.joined.push_str(self.text.get(line + indent..end)?);
                breaks = 1;
            }
            line = end + 1;
        };
        // The general parser has another span for a text of blanks.
        require(!self.joined.trim_start().is_empty())?;
        let kept = match chomping {
            b'-' => 0,
            b'+' => breaks,
            _ => 1,
        };
        self.joined.extend(std::iter::repeat_n('\n', kept));
        self.next_line(line)?;
        Some(self.scalar(untagged(&self.joined, if is_folded { Style::Folded } else { Style::Literal }), start..end))
    }
}

/// Schemas are most of what is read, and these few words are most of a schema. They need no copy.
#[inline(always)]
fn text_of(text: &str) -> Text {
    const WORDS: [&str; 12] = [
        "type",
        "description",
        "properties",
        "items",
        "required",
        "name",
        "string",
        "object",
        "array",
        "integer",
        "x-kubernetes-list-type",
        "x-kubernetes-int-or-string",
    ];
    match WORDS.into_iter().find(|word| *word == text) {
        Some(word) => Text::new_static(word),
        None => text.into(),
    }
}

fn quoted_style(quote: u8) -> Style {
    if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted }
}

/// One line break reads as a space; of several, all but the first stay.
fn fold(text: &mut String, breaks: usize) {
    if breaks == 1 { text.push(' ') } else { text.extend(std::iter::repeat_n('\n', breaks.saturating_sub(1))) }
}
