//! Splits a template into text and actions, and an action into tokens.

use super::TemplateError::Syntax;
use super::value::Data;
use super::{Dialect, Result};
use crate::yaml::Text;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Debug)]
pub enum Token {
    Word(Text),
    Variable(Text),
    Field(Text),
    Dot,
    Literal(Data),
    Space,
    /// One of `( ) | , =`, or `:` for `:=`.
    Sign(char),
}

pub enum Piece<'a> {
    Text(&'a str),
    Action(Vec<Token>),
}

/// The text that is still to be read.
pub struct Pieces<'a>(pub &'a str, pub Dialect);

impl<'a> Pieces<'a> {
    pub fn next(&mut self) -> Result<Option<Piece<'a>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let (open, _) = self.1.delimiters();
        let (text, rest) = self.0.split_at(self.0.find(open).unwrap_or(self.0.len()));
        let trimmed = rest
            .strip_prefix(open)
            .and_then(|inside| inside.strip_prefix('-'))
            .and_then(|inside| inside.strip_prefix(SPACE));
        if !text.is_empty() {
            self.0 = rest;
            return Ok(Some(Piece::Text(if trimmed.is_some() { text.trim_end_matches(SPACE) } else { text })));
        }
        self.0 = trimmed.unwrap_or(&rest[2..]);
        if let Some(comment) = self.0.strip_prefix("/*") {
            self.0 = comment.split_once("*/").ok_or(Syntax("a comment is not closed"))?.1;
            return if self.close() { Ok(Some(Piece::Text(""))) } else { Err(Syntax("`}}` must follow a comment")) };
        }
        let mut tokens = Vec::new();
        while !self.close() {
            let token = self.token()?;
            if !matches!((&token, tokens.last()), (Token::Space, Some(Token::Space))) {
                tokens.push(token);
            }
        }
        Ok(Some(Piece::Action(tokens)))
    }

    fn close(&mut self) -> bool {
        let (_, close) = self.1.delimiters();
        let trimming = self.0.strip_prefix(SPACE).and_then(|rest| rest.strip_prefix('-')?.strip_prefix(close));
        let rest = trimming.map(|rest| rest.trim_start_matches(SPACE)).or(self.0.strip_prefix(close));
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    /// A name, with its first `sign` bytes.
    fn name(&mut self, sign: usize) -> Result<&'a str> {
        let length = self.0[sign..].find(|c: char| c != '_' && !c.is_alphanumeric());
        let name = self.take(length.map_or(self.0.len(), |length| sign + length));
        if self.0.starts_with(|c| !SPACE.contains(&c) && !".,|:()".contains(c))
            && !self.0.starts_with(self.1.delimiters().1)
        {
            return Err(Syntax("a name holds only letters, digits and `_`: use `index` for any other key"));
        }
        Ok(name)
    }

    fn token(&mut self) -> Result<Token> {
        let first = self.0.chars().next().ok_or(Syntax("a `{{` is not closed"))?;
        Ok(match first {
            ' ' | '\t' | '\r' | '\n' => {
                self.take(1);
                Token::Space
            }
            '(' | ')' | '|' | ',' | '=' => {
                self.take(1);
                Token::Sign(first)
            }
            ':' if self.0.starts_with(":=") => {
                self.take(2);
                Token::Sign(first)
            }
            '"' => Token::Literal(Data::String(self.quoted('"')?.into())),
            '\'' => match self.quoted('\'')?.chars().collect::<Vec<_>>()[..] {
                [only] => Token::Literal(Data::Int(u32::from(only).into())),
                _ => return Err(Syntax("single quotes hold one character: use double quotes for a string")),
            },
            '`' => {
                let (raw, rest) = self.0[1..].split_once('`').ok_or(Syntax("a string is not closed"))?;
                self.0 = rest;
                Token::Literal(Data::String(raw.replace('\r', "").into()))
            }
            '$' => Token::Variable(self.name(1)?.into()),
            '.' if !self.0[1..].starts_with(|c: char| c.is_ascii_digit()) => match &self.name(1)?[1..] {
                "" => Token::Dot,
                name => Token::Field(name.into()),
            },
            '.' | '+' | '-' | '0'..='9' => {
                let length = self.0.find(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c));
                Token::Literal(
                    number(self.take(length.unwrap_or(self.0.len()))).ok_or(Syntax("a number is malformed"))?,
                )
            }
            _ if first == '_' || first.is_alphabetic() => match self.name(0)? {
                "true" => Token::Literal(Data::Bool(true)),
                "false" => Token::Literal(Data::Bool(false)),
                "nil" => Token::Literal(Data::Nil),
                "inputs" if self.1 == Dialect::ResourceSet => Token::Variable("$".into()),
                word => Token::Word(word.into()),
            },
            _ => return Err(Syntax("a character between `{{` and `}}` has no meaning there")),
        })
    }

    fn quoted(&mut self, quote: char) -> Result<String> {
        let mut chars = self.0[1..].chars();
        let mut bytes = Vec::new();
        loop {
            match chars.next() {
                None | Some('\n') => return Err(Syntax("a string is not closed")),
                Some('\\') => bytes.extend(escape(&mut chars, quote).ok_or(Syntax("a string has an unknown escape"))?),
                Some(c) if c == quote => break,
                Some(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        self.0 = chars.as_str();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// The bytes that the text after a backslash stands for.
fn escape(chars: &mut std::str::Chars<'_>, quote: char) -> Option<Vec<u8>> {
    let letter = chars.next()?;
    let mut digits =
        |start, count, radix| (0..count).try_fold(start, |n: u32, _| Some(n * radix + chars.next()?.to_digit(radix)?));
    let byte = match letter {
        'u' | 'U' => {
            return Some(char::from_u32(digits(0, if letter == 'u' { 4 } else { 8 }, 16)?)?.to_string().into());
        }
        'x' => digits(0, 2, 16)?,
        '0'..='7' => digits(letter.to_digit(8)?, 2, 8)?,
        _ if letter == quote || letter == '\\' => letter.into(),
        _ => 7 + "abtnvfr".find(letter)? as u32,
    };
    Some(vec![byte.try_into().ok()?])
}

/// An integer as Go writes it, where `0x`, `0b`, `0o` or `0` gives the base.
pub fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).replace('_', "").to_ascii_lowercase();
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', b'o', ..] => (&digits[2..], 8),
        [b'0', _, ..] => (&digits[1..], 8),
        _ => (&digits[..], 10),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    (if text.starts_with('-') { -size } else { size }).try_into().ok()
}

fn number(text: &str) -> Option<Data> {
    let float =
        || text.replace('_', "").parse().ok().filter(|float: &f64| float.is_finite() && text.contains(['.', 'e', 'E']));
    integer(text).map(Data::Int).or_else(|| float().map(Data::Float))
}
