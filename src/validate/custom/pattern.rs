//! Regular expressions as Go reads them. Its classes are ASCII, and it takes as text much that Rust's refuses.

use std::fmt::Write;
use std::sync::Arc;

use regex_automata::meta::Regex;

use super::budget::{BYTES_OF_STEP, Budget};
use super::cache::Cache;

const MAX_SOURCE_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 1 << 20;
const MAX_REPEATS: u32 = 1_000;
const STEPS_TO_COMPILE: usize = 20_000;

/// The pattern, paid for one search of `text`. `None` if it cannot be read or would cost too much.
pub fn compiled(source: &str, text: &str, budget: &mut Budget) -> Option<Arc<Regex>> {
    static PATTERNS: Cache<Regex> = Cache::new();
    if source.len() > MAX_SOURCE_BYTES {
        return None;
    }
    budget.spend_once(source, STEPS_TO_COMPILE)?;
    let pattern = PATTERNS.get(source, |source| {
        let config = Regex::config().nfa_size_limit(Some(MAX_COMPILED_BYTES)).dfa(false).onepass(false);
        Regex::builder().configure(config.hybrid_cache_capacity(1 << 18)).build(&translate(source).ok()?).ok()
    })?;
    // At worst, every state of the pattern meets every byte.
    budget.spend((1 + pattern.memory_usage() / 128).saturating_mul(1 + text.len() / BYTES_OF_STEP))?;
    Some(pattern)
}

/// It only scans the pattern, so it misses a few faults, such as an unknown Unicode class.
pub fn is_refused_by_go(source: &str) -> bool {
    translate(source).is_err()
}

struct Refused;

fn translate(source: &str) -> Result<String, Refused> {
    let mut translator = Translator { rest: source, output: String::with_capacity(2 * source.len()) };
    translator.pattern()?;
    Ok(translator.output)
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
}

/// What an escape or a member of a class stands for.
enum Atom {
    Character(char),
    Class(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Operand,
    Repetition,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Result<char, Refused> {
        let next = self.rest.chars().next().ok_or(Refused)?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Result<&'a str, Refused> {
        let (inner, rest) = self.rest.split_once(end).ok_or(Refused)?;
        self.rest = rest;
        Ok(inner)
    }

    fn write(&mut self, atom: &Atom) {
        match atom {
            Atom::Character(letter) if letter.is_alphanumeric() => self.output.push(*letter),
            Atom::Character(sign) if r"\.+*?()|[]{}^$#&-~".contains(*sign) => self.output.extend(['\\', *sign]),
            Atom::Character(other) => _ = write!(self.output, r"\x{{{:x}}}", u32::from(*other)),
            Atom::Class(class) => self.output += class,
        }
    }

    fn pattern(&mut self) -> Result<(), Refused> {
        let (mut depth, mut last) = (0usize, Last::Nothing);
        while let Ok(next) = self.next() {
            let before = std::mem::replace(&mut last, Last::Operand);
            match next {
                '(' => {
                    let is_group = self.opening()?;
                    depth += usize::from(is_group);
                    last = if is_group { Last::Nothing } else { Last::Operand };
                }
                ')' => {
                    depth = depth.checked_sub(1).ok_or(Refused)?;
                    self.output.push(')');
                }
                '|' => {
                    self.output.push('|');
                    last = Last::Nothing;
                }
                '*' | '+' | '?' | '{' if next != '{' || self.is_at_count()? => {
                    if before != Last::Operand {
                        return Err(Refused);
                    }
                    self.output.push(next);
                    if next == '{' {
                        let count = self.until("}")?;
                        self.output.extend([count, "}"]);
                    }
                    if self.take("?") {
                        self.output.push('?');
                    }
                    last = Last::Repetition;
                }
                '[' => self.class()?,
                '.' | '^' | '$' => self.output.push(next),
                '\\' => self.escape_outside_class()?,
                _ => self.write(&Atom::Character(next)),
            }
        }
        if depth == 0 { Ok(()) } else { Err(Refused) }
    }

    /// After `(`. Returns whether it opens a group, rather than only setting flags.
    fn opening(&mut self) -> Result<bool, Refused> {
        if self.take("?P<") || self.take("?<") {
            let name = self.until(">")?;
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(Refused);
            }
        } else if self.take("?") {
            self.output += "(?";
            loop {
                let next = self.next()?;
                self.output.push(next);
                match next {
                    'i' | 'm' | 's' | 'U' | '-' => {}
                    ':' | ')' => return Ok(next == ':'),
                    _ => return Err(Refused),
                }
            }
        }
        self.output += "(?:";
        Ok(true)
    }

    /// After `{`, which is text unless a count follows.
    fn is_at_count(&self) -> Result<bool, Refused> {
        let end = self.rest.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(self.rest.len());
        let (inner, rest) = self.rest.split_at(end);
        let (least, most) = inner.split_once(',').filter(|(_, most)| !most.is_empty()).unwrap_or_else(|| {
            let only = inner.strip_suffix(',').unwrap_or(inner);
            (only, only)
        });
        let count = |text: &str| text.parse::<u32>().ok().filter(|_| text == "0" || !text.starts_with('0'));
        match count(least).zip(count(most)).filter(|_| rest.starts_with('}')) {
            Some((least, most)) if least > most || most > MAX_REPEATS => Err(Refused),
            counts => Ok(counts.is_some()),
        }
    }

    fn escape_outside_class(&mut self) -> Result<(), Refused> {
        for (letter, assertion) in [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")] {
            if self.take(letter) {
                self.output += assertion;
                return Ok(());
            }
        }
        if self.take("Q") {
            let text = self.until(r"\E").unwrap_or_else(|Refused| std::mem::take(&mut self.rest));
            text.chars().for_each(|character| self.write(&Atom::Character(character)));
        } else {
            let atom = self.escape()?;
            self.write(&atom);
        }
        Ok(())
    }

    /// After `\`.
    fn escape(&mut self) -> Result<Atom, Refused> {
        let letter = self.next()?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let code =
            |digits: &str, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).ok_or(Refused);
        Ok(match letter {
            'd' | 'D' => Atom::Class(format!("[{negation}0-9]")),
            'w' | 'W' => Atom::Class(format!("[{negation}0-9A-Za-z_]")),
            's' | 'S' => Atom::Class(format!(r"[{negation}\t\n\f\r ]")),
            'p' | 'P' => {
                let name = if self.take("{") { self.until("}")?.to_owned() } else { self.next()?.to_string() };
                let is_negated = name.starts_with('^') != (letter == 'P');
                Atom::Class(format!(r"\{}{{{}}}", if is_negated { 'P' } else { 'p' }, name.trim_start_matches('^')))
            }
            'x' if self.take("{") => Atom::Character(code(self.until("}")?, 16).unwrap_or(char::REPLACEMENT_CHARACTER)),
            'x' => Atom::Character(code(&String::from_iter([self.next()?, self.next()?]), 16)?),
            '0'..='7' => {
                let mut digits = String::from(letter);
                while digits.len() < 3 && self.rest.starts_with(|c: char| c.is_digit(8)) {
                    digits.push(self.next()?);
                }
                // A single digit would be a back-reference.
                if digits.len() == 1 && letter != '0' {
                    return Err(Refused);
                }
                Atom::Character(code(&digits, 8)?)
            }
            'a' | 'f' | 'n' | 'r' | 't' | 'v' => Atom::Character(match letter {
                'a' => '\x07',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                _ => '\x0b',
            }),
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Atom::Character(letter),
            _ => return Err(Refused),
        })
    }

    fn member(&mut self) -> Result<Atom, Refused> {
        match self.next()? {
            '\\' => self.escape(),
            other => Ok(Atom::Character(other)),
        }
    }

    /// After `[`.
    fn class(&mut self) -> Result<(), Refused> {
        let opening = if self.take("^") { "[^" } else { "[" };
        self.output += opening;
        // The first member may be `]`.
        loop {
            let mut ahead = self.rest.as_bytes().windows(2).skip(2).take(8);
            if self.rest.starts_with("[:") && ahead.any(|pair| pair == b":]") {
                let name = self.until(":]")?;
                self.output.extend([name, ":]"]);
            } else {
                let first = self.member()?;
                self.write(&first);
                if let Atom::Character(first) = first
                    && !self.rest.starts_with("-]")
                    && self.take("-")
                {
                    let last = self.member()?;
                    if !matches!(last, Atom::Character(last) if last >= first) {
                        return Err(Refused);
                    }
                    self.output.push('-');
                    self.write(&last);
                }
            }
            if self.take("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }
}
