//! Chooses a scalar's quoting and folds long lines, to the byte as kustomize prints them.

use std::fmt::Write;

use super::{Kind, Number, Scalar, Style};

/// A line is folded at the first space past this column.
const WIDTH: usize = 80;

/// YAML 1.1 takes these for line breaks, and YAML 1.2 for text.
const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];

/// How [`SEPARATORS`] are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separators {
    /// Every parser reads the same.
    Escaped,
    /// As kustomize does, with the next line's indentation after them.
    AsLineBreaks,
}

pub(super) struct Output {
    text: String,
    column: usize,
    separators: Separators,
}

pub(super) fn is_simple_key(key: &str) -> bool {
    key.len() <= 128 && (is_word(key) || !key.contains(is_break))
}

/// Nearly all keys and most values are letters alone, which saves the other scans.
fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}') || SEPARATORS.contains(&c)
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

impl Style {
    /// The spelling that kustomize prints a string in.
    pub fn for_string(text: &str) -> Self {
        // `false` is the longest word that reads as no string.
        if text.len() > 5 && is_word(text) {
            return Self::Plain;
        }
        // No early exit, so that the compiler can vectorise this scan of every string.
        let ordinary = text.bytes().fold(true, |all, b| all & (matches!(b, b' '..=b'~') | (b == b'\n')));
        if !ordinary && !text.chars().all(is_printable) {
            return Self::DoubleQuoted;
        }
        if memchr::memchr(b'\n', text.as_bytes()).is_some() {
            let trailing_space = text.ends_with(' ') || text.contains(" \n");
            return if trailing_space { Self::DoubleQuoted } else { Self::Literal };
        }
        if Scalar::is_ambiguous(text) {
            return Self::DoubleQuoted;
        }
        if !ordinary && text.contains(is_break) {
            let is_padded =
                |(at, found): (usize, &str)| text[..at].ends_with(' ') || text[at + found.len()..].starts_with(' ');
            return if text.match_indices(is_break).any(is_padded) { Self::DoubleQuoted } else { Self::SingleQuoted };
        }
        let bytes = text.as_bytes();
        let opens_with_syntax = match bytes {
            [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
            [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
            [] => false,
        };
        let holds_syntax = memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
            b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
            _ => at > 0 && bytes[at - 1] == b' ',
        });
        if opens_with_syntax || holds_syntax || text.ends_with(' ') { Self::SingleQuoted } else { Self::Plain }
    }
}

impl Number {
    /// Go's shortest form of a float, which has an exponent from a million up.
    pub fn go_float(float: f64) -> String {
        let scientific = format!("{float:e}");
        match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
            Some(_) => float.to_string(),
            None if float.is_nan() => ".nan".to_owned(),
            None => if float < 0.0 { "-.inf" } else { ".inf" }.to_owned(),
        }
    }
}

impl Output {
    pub fn after(text: String, separators: Separators) -> Self {
        Self { text, column: 0, separators }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += if text.is_ascii() { text.len() } else { text.chars().count() };
    }

    /// Starts a line, unless a block scalar has just ended one.
    pub fn new_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.text.push('\n');
        }
        const SPACES: &str = "                                                                ";
        (0..indent / SPACES.len()).for_each(|_| self.text.push_str(SPACES));
        self.text.push_str(&SPACES[..indent % SPACES.len()]);
        self.column = indent;
    }

    pub fn scalar(&mut self, scalar: &Scalar, indent: usize) {
        match (scalar.kind, scalar.number()) {
            (Kind::Null, _) => self.push("null"),
            (Kind::Bool, _) => self.push(if scalar.boolean() == Some(true) { "true" } else { "false" }),
            (_, Some(Number::Int(int))) => self.push(&int.to_string()),
            (_, Some(Number::Float(float))) => self.push(&Number::go_float(float)),
            (Kind::Timestamp, _) => self.string(&scalar.printed(), Some(indent)),
            _ => self.string(&scalar.text, Some(indent)),
        }
    }

    /// Without an `indent` for further lines, the string stays on one.
    pub fn string(&mut self, text: &str, indent: Option<usize>) {
        match (Style::for_string(text), indent) {
            (Style::Plain, _) => self.folded(text, indent),
            _ if self.separators == Separators::Escaped && !text.is_ascii() && text.contains(SEPARATORS) => {
                self.double_quoted(text, indent);
            }
            (Style::SingleQuoted, _) => {
                self.push("'");
                for line in text.replace('\'', "''").split_inclusive(is_break) {
                    if self.column == 0 && !line.starts_with(is_break) {
                        self.new_line(indent.unwrap_or(0));
                    }
                    self.folded(line, indent);
                    self.column *= usize::from(!line.ends_with(is_break));
                }
                self.push("'");
            }
            (Style::Literal, Some(indent)) => self.literal(text, indent),
            _ => self.double_quoted(text, indent),
        }
    }

    /// Folds only at a lone space between words, which is what a reader turns the break back into.
    fn folded(&mut self, text: &str, indent: Option<usize>) {
        let bytes = text.as_bytes();
        let mut written = 0;
        if let Some(indent) = indent.filter(|_| self.column + text.len() > WIDTH) {
            for at in memchr::memchr_iter(b' ', bytes) {
                let lone = at > 0 && bytes[at - 1] != b' ' && bytes.get(at + 1).is_some_and(|next| *next != b' ');
                if lone && self.column + (at - written) > WIDTH {
                    self.push(&text[written..at]);
                    written = at;
                    if self.column > WIDTH {
                        self.new_line(indent);
                        written += 1;
                    }
                }
            }
        }
        self.push(&text[written..]);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.push(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        if !text.ends_with('\n') {
            self.push("-");
        } else if text == "\n" || text.ends_with("\n\n") {
            self.push("+");
        }
        self.new_line(0);
        let mut write = |line: &str| {
            if !line.starts_with(is_break) {
                self.new_line(indent);
            }
            self.text.push_str(line);
            self.column = usize::from(!line.ends_with(is_break));
        };
        if !text.is_ascii() {
            return text.split_inclusive(is_break).for_each(write);
        }
        // Looking for one byte is much faster, and nearly always enough.
        let mut start = 0;
        for at in memchr::memchr_iter(b'\n', text.as_bytes()) {
            write(&text[start..=at]);
            start = at + 1;
        }
        if start < text.len() {
            write(&text[start..]);
        }
    }

    fn double_quoted(&mut self, text: &str, indent: Option<usize>) {
        self.push("\"");
        let bytes = text.as_bytes();
        let escape_all = text.starts_with('\u{feff}');
        for (at, c) in text.char_indices() {
            let may_fold = c == ' ' && self.column > WIDTH && at > 0 && at + 1 < bytes.len() && bytes[at - 1] != b' ';
            if escape_all || !is_printable(c) || is_break(c) || matches!(c, '"' | '\\') {
                self.escape(c);
            } else if let Some(indent) = indent.filter(|_| may_fold) {
                self.new_line(indent);
                if bytes[at + 1] == b' ' {
                    self.push("\\");
                }
            } else {
                self.text.push(c);
                self.column += 1;
            }
        }
        self.push("\"");
    }

    fn escape(&mut self, c: char) {
        const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
        const NAMES: &str = "0abtnvfre\"\\N_LP";
        let before = self.text.len();
        // Writing to a string cannot fail.
        let _ = match (NAMED.chars().zip(NAMES.chars()).find(|(named, _)| *named == c), c as u32) {
            (Some((_, name)), _) => write!(self.text, "\\{name}"),
            (None, code @ ..=0xff) => write!(self.text, "\\x{code:02X}"),
            (None, code @ ..=0xffff) => write!(self.text, "\\u{code:04X}"),
            (None, code) => write!(self.text, "\\U{code:08X}"),
        };
        self.column += self.text.len() - before;
    }
}
