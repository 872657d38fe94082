//! A line-by-line reader for the plain block style that nearly all manifests are written in.
//!
//! Parsing is most of a run's time, and this is several times faster than the general parser. It gives up on
//! whatever else it meets, faults included, and that document then goes to the general parser. So it decides
//! nothing by itself: the tests and the fuzzer hold it to the same trees and origins.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2};

use super::Style;

/// Takes what the reader finds. `None` makes it give up.
pub(super) trait Sink {
    fn open(&mut self, is_map: bool, span: Range<usize>) -> Option<()>;
    fn close(&mut self) -> Option<()>;
    fn scalar(&mut self, text: &str, style: Style, span: Range<usize>) -> Option<()>;
}

/// Splits before each line that starts with `---`, which ends a document wherever it stands.
pub(super) fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_marker = |at: &usize| matches!(text.as_bytes().get(at + 3), None | Some(b' ' | b'\n'));
    let ends =
        memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1).filter(is_marker).chain([text.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}

/// Whether it is free of control characters, and of those that some YAML version takes for a line break.
fn is_tame(text: &str) -> bool {
    // No early exit, so that the compiler can vectorise the scan.
    let has_control = text.bytes().fold(false, |any, b| any | ((b < b' ') & (b != b'\n') & (b != b'\t')) | (b == 0x7f));
    !has_control
        && (text.is_ascii()
            || !text.contains(|c| {
                matches!(c, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
            }))
}

/// Reads one of [`documents`].
pub(super) fn read(text: &str, sink: &mut impl Sink) -> Option<()> {
    let mut reader = Reader { text, bytes: text.as_bytes(), at: 0, column: 0, sink };
    is_tame(text).then_some(())?;
    if text.starts_with("---") {
        reader.at = 3;
        reader.finish_line()?;
    } else {
        reader.next_line(0)?;
    }
    if !reader.is_done() {
        let key = reader.key()?;
        reader.map(key)?;
    }
    reader.is_done().then_some(())
}

type Key<'a> = (Cow<'a, str>, Style, Range<usize>);

struct Reader<'a, S> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    /// The column of `at`, whenever that is at the start of a node.
    column: usize,
    sink: &'a mut S,
}

impl<'a, S: Sink> Reader<'a, S> {
    /// The end of the text reads as the end of a line.
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(b'\n')
    }

    fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    fn past_spaces(&self, mut at: usize) -> usize {
        while self.bytes.get(at..at + 8) == Some(b"        ") {
            at += 8;
        }
        while self.byte(at) == b' ' {
            at += 1;
        }
        at
    }

    fn line_end(&self, from: usize) -> usize {
        self.bytes.get(from..).and_then(|rest| memchr(b'\n', rest)).map_or(self.bytes.len(), |length| from + length)
    }

    /// Goes to the first node at or after the line that begins at `start`.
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
    fn key(&mut self) -> Option<Key<'a>> {
        const LONGEST: usize = 256;
        let start = self.at;
        let (text, style, end) = match self.byte(start) {
            quote @ (b'"' | b'\'') => {
                let end = start + 1 + memchr2(quote, b'\n', self.bytes.get(start + 1..)?)?;
                let text =
                    self.text.get(start + 1..end).filter(|text| self.byte(end) == quote && !text.contains('\\'))?;
                (text, if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted }, end + 1)
            }
            _ if self.may_start_plain() => {
                let mut end = start;
                while !matches!(self.byte(end), b' ' | b'\n' | b'\t') {
                    end += 1;
                }
                (self.text.get(start..end - 1)?, Style::Plain, end - 1)
            }
            _ => return None,
        };
        (self.byte(end) == b':' && matches!(self.byte(end + 1), b' ' | b'\n') && end - start < LONGEST).then(|| {
            self.at = end + 1;
            (text.into(), style, start..end)
        })
    }

    fn map(&mut self, first: Key<'a>) -> Option<()> {
        let indent = self.column;
        self.sink.open(true, first.2.start..first.2.start)?;
        let mut key = first;
        loop {
            self.sink.scalar(&key.0, key.1, key.2)?;
            let start = self.past_spaces(self.at);
            if matches!(self.byte(start), b'\n' | b'#') {
                self.finish_line()?;
                match self.is_done() {
                    false if self.column >= indent && self.is_at_dash() => self.list()?,
                    false if self.column > indent => self.node(indent)?,
                    _ => self.sink.scalar("", Style::Plain, start..start)?,
                }
            } else {
                (self.at, self.column) = (start, indent + 1);
                self.inline_value(indent)?;
            }
            if self.is_done() || self.column != indent {
                return (self.is_done() || self.column < indent).then(|| self.sink.close())?;
            }
            key = self.key()?;
        }
    }

    fn list(&mut self) -> Option<()> {
        let indent = self.column;
        self.sink.open(false, self.at..self.at)?;
        while !self.is_done() && self.column == indent && self.is_at_dash() {
            let start = self.past_spaces(self.at + 1);
            if matches!(self.byte(start), b'\n' | b'#') {
                self.at += 1;
                self.finish_line()?;
                (!self.is_done() && self.column > indent).then_some(())?;
            } else {
                (self.at, self.column) = (start, indent + start - self.at);
            }
            self.node(indent)?;
        }
        (self.is_done() || self.column <= indent).then(|| self.sink.close())?
    }

    /// A map or a scalar inside a collection that is indented by `outer`.
    fn node(&mut self, outer: usize) -> Option<()> {
        match self.key() {
            Some(key) => self.map(key),
            None => self.inline_value(outer),
        }
    }

    fn inline_value(&mut self, outer: usize) -> Option<()> {
        let start = self.at;
        match (self.byte(start), self.byte(start + 1)) {
            (b'{', b'}') | (b'[', b']') => {
                self.sink.open(self.byte(start) == b'{', start..start + 1)?;
                self.sink.close()?;
                self.at += 2;
                self.finish_line()
            }
            (b'"' | b'\'', _) => self.quoted(outer),
            (b'|' | b'>', _) => self.block(outer),
            _ if self.may_start_plain() => self.plain(outer),
            _ => None,
        }
    }

    /// Where a plain scalar's text on the line of `start` ends, where the line does, and whether in a comment.
    fn plain_line(&self, start: usize) -> Option<(usize, usize, bool)> {
        let end = self.line_end(start);
        let mut line = &self.bytes[start..end];
        let mut commented = false;
        for at in memchr::memchr3_iter(b':', b'#', b'\t', line) {
            match line[at] {
                b':' if matches!(self.byte(start + at + 1), b' ' | b'\n') => return None,
                b'\t' => return None,
                b'#' if at > 0 && line[at - 1] == b' ' => {
                    (line, commented) = (&line[..at], true);
                    break;
                }
                _ => {}
            }
        }
        Some((start + line.trim_ascii_end().len(), end, commented))
    }

    fn plain(&mut self, outer: usize) -> Option<()> {
        let start = self.at;
        let (mut end, mut line_end, mut commented) = self.plain_line(start)?;
        let mut text = Cow::Borrowed(self.text.get(start..end)?);
        loop {
            self.next_line(line_end + 1)?;
            if self.is_done() || self.column <= outer {
                return self.sink.scalar(&text, Style::Plain, start..end);
            }
            let between = &self.bytes[line_end..self.at];
            (!commented && !between.contains(&b'#')).then_some(())?;
            fold(text.to_mut(), between.iter().filter(|byte| **byte == b'\n').count());
            (end, line_end, commented) = self.plain_line(self.at)?;
            text.to_mut().push_str(self.text.get(self.at..end)?);
        }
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

    fn quoted(&mut self, outer: usize) -> Option<()> {
        let (start, quote) = (self.at, self.byte(self.at));
        let escape = if quote == b'"' { b'\\' } else { quote };
        let (mut text, mut from) = (String::new(), start + 1);
        loop {
            let at = from + memchr::memchr3(quote, escape, b'\n', self.bytes.get(from..)?)?;
            let part = self.text.get(from..at).filter(|part| !part.contains('\t'))?;
            match (self.byte(at), self.byte(at + 1)) {
                (b'\n', _) | (b'\\', b'\n') => {
                    let is_escaped = self.byte(at) == b'\\';
                    text.push_str(if is_escaped { part } else { part.trim_end_matches(' ') });
                    let breaks;
                    (from, breaks) = self.continuation(at + usize::from(is_escaped), outer)?;
                    if is_escaped { (breaks == 1).then_some(())? } else { fold(&mut text, breaks) }
                }
                (b'\\', letter) | (b'\'', letter @ b'\'') => {
                    let known = [
                        (b'n', '\n'),
                        (b't', '\t'),
                        (b'"', '"'),
                        (b'\\', '\\'),
                        (b' ', ' '),
                        (quote, char::from(quote)),
                    ];
                    text.push_str(part);
                    text.push(known.iter().find(|(name, _)| *name == letter)?.1);
                    from = at + 2;
                }
                _ => {
                    let whole = if text.is_empty() {
                        part
                    } else {
                        text.push_str(part);
                        &text
                    };
                    self.sink.scalar(
                        whole,
                        if quote == b'"' { Style::DoubleQuoted } else { Style::SingleQuoted },
                        start..at + 1,
                    )?;
                    self.at = at + 1;
                    return self.finish_line();
                }
            }
        }
    }

    fn block(&mut self, outer: usize) -> Option<()> {
        let (is_folded, strips) = (self.byte(self.at) == b'>', self.byte(self.at + 1) == b'-');
        let header_end = self.past_spaces(self.at + 1 + usize::from(strips));
        let start = self.past_spaces(header_end + 1);
        let indent = start - header_end - 1;
        (self.byte(header_end) == b'\n' && indent > outer && !matches!(self.byte(start), b'\n' | b'\t'))
            .then_some(())?;
        let (mut text, mut breaks, mut line) = (String::new(), 0, header_end + 1);
        let end = loop {
            let (first, end) = (self.past_spaces(line), self.line_end(line));
            match first - line {
                _ if line >= self.bytes.len() => break self.bytes.len(),
                // What the last line means without its break differs between parsers.
                _ if end == self.bytes.len() => return None,
                spaces if first == end && spaces <= indent => breaks += 1,
                spaces if spaces < indent => break first,
                spaces if is_folded && (spaces > indent || self.byte(first) == b'\t') => return None,
                _ => {
                    if is_folded && !text.is_empty() {
                        fold(&mut text, breaks)
                    } else {
                        text.extend(std::iter::repeat_n('\n', breaks))
                    }
                    text.push_str(self.text.get(line + indent..end)?);
                    breaks = 1;
                }
            }
            line = end + 1;
        };
        text.push_str(if strips { "" } else { "\n" });
        self.sink.scalar(&text, if is_folded { Style::Folded } else { Style::Literal }, start..end)?;
        self.next_line(line)
    }
}

/// One line break reads as a space; of several, all but the first stay.
fn fold(text: &mut String, breaks: usize) {
    if breaks == 1 { text.push(' ') } else { text.extend(std::iter::repeat_n('\n', breaks.saturating_sub(1))) }
}
