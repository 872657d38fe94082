//! Scalars, and the types that Go's YAML libraries give to unquoted text.

use std::sync::LazyLock;

use regex::Regex;

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Null,
    Bool,
    Int,
    Float,
    /// An unquoted date: kustomize rewrites it, kubectl leaves it as a string.
    Timestamp,
    String,
}

/// How a scalar was spelt. It matters because kustomize keeps the spelling when it overwrites the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: Text,
    pub kind: Kind,
    pub style: Style,
    /// The type that kustomize holds it to, which outlasts inherited quotes and new text. Some transformers give none.
    pub tag: Option<Kind>,
    /// It stands between `[]` or `{}`, where kustomize quotes more than it needs to.
    pub in_flow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Scalar {
    /// Text typed as if it had been written without quotes.
    pub fn plain(text: impl Into<Text>) -> Self {
        let text = text.into();
        let kind = Kind::of_plain(&text);
        Self { kind, text, style: Style::Plain, tag: Some(kind), in_flow: false }
    }

    pub fn untagged(text: impl Into<Text>) -> Self {
        Self { tag: None, ..Self::plain(text) }
    }

    /// A string as kustomize adds it to a map.
    pub fn added(text: impl Into<Text>) -> Self {
        let string = Self::string(text);
        let text = string.text.as_str();
        let is_structure = text.contains(": ")
            || text.ends_with(':')
            || text.starts_with("- ")
            || text.starts_with('#')
            || text.starts_with('{') && text.ends_with('}')
            || text.starts_with('[') && text.ends_with(']');
        let quoted = Self::reads_as_typed(text.trim()) || is_structure && !text.contains('\n');
        string.in_style(if quoted { Style::DoubleQuoted } else { Style::Plain })
    }

    /// Whether YAML 1.1 reads `text` as a number, a boolean or a spelt-out null.
    pub fn reads_as_typed(text: &str) -> bool {
        match Kind::of_plain(text) {
            Kind::String | Kind::Timestamp => old_boolean(text).is_some(),
            _ => !text.is_empty(),
        }
    }

    /// This value in the place of `old`, whose quoting it takes.
    pub fn replacing(self, old: &Self) -> Self {
        Self { in_flow: old.in_flow, ..self.in_style(old.style) }
    }

    /// Other text under the same tag and quotes.
    pub fn with_text(&self, text: impl Into<Text>) -> Self {
        let retyped = if self.tag == Some(Kind::String) { Self::string(text) } else { Self::plain(text) };
        let new = Self { tag: self.tag, ..retyped.replacing(self) };
        if self.kind == Kind::Null { Self { kind: Kind::Null, ..new } } else { new }
    }

    /// Whether its text can be read as the type that it is held to.
    pub fn fits_its_tag(&self) -> bool {
        self.tag.is_none_or(|tag| {
            tag == Kind::String || matches!((tag, Kind::of_plain(&self.text)), (tag, kind) if tag == kind || (tag, kind) == (Kind::Float, Kind::Int))
        })
    }

    pub fn string(text: impl Into<Text>) -> Self {
        Self { text: text.into(), kind: Kind::String, style: Style::Plain, tag: Some(Kind::String), in_flow: false }
    }

    /// This value spelt in `style`; any quoting makes a string of it.
    pub fn in_style(mut self, style: Style) -> Self {
        self.style = style;
        if style != Style::Plain {
            self.kind = Kind::String;
        }
        self
    }

    /// Whole floats count as integers, as they do once they have passed through JSON.
    pub fn number(&self) -> Option<Number> {
        match self.kind {
            Kind::Int => parse_int(&self.text).map(Number::Int),
            Kind::Float => parse_float(&self.text).map(|float| {
                let whole = float.fract() == 0.0 && float.abs() < 1e20;
                let digits = whole.then(|| parse_int(&float.to_string())).flatten();
                digits.map_or(Number::Float(float), Number::Int)
            }),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        (self.kind == Kind::Bool).then(|| self.text.starts_with(['t', 'T']))
    }

    /// The text of a string, or of a date as kustomize prints it.
    pub fn printed(&self) -> Text {
        match self.kind {
            Kind::Timestamp => rfc3339(&self.text).map_or_else(|| self.text.clone(), Text::from),
            _ => self.text.clone(),
        }
    }

    pub fn same_value(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Null, Kind::Null) => true,
            (Kind::Bool, Kind::Bool) => self.boolean() == other.boolean(),
            (Kind::Int | Kind::Float, Kind::Int | Kind::Float) => {
                self.text == other.text || self.number() == other.number()
            }
            (Kind::String, Kind::String) => self.text == other.text,
            (Kind::String | Kind::Timestamp, Kind::String | Kind::Timestamp) => self.printed() == other.printed(),
            _ => false,
        }
    }

    /// What kubectl, which reads YAML 1.1, makes of this scalar, if that is something else.
    pub fn as_yaml_1_1(&self) -> Option<Self> {
        match self.kind {
            Kind::Timestamp => Some(Self::string(self.text.clone())),
            Kind::String if self.style == Style::Plain => {
                old_boolean(&self.text).map(|value| Self::plain(if value { "true" } else { "false" }))
            }
            _ => None,
        }
    }

    /// Whether some YAML version would read `text`, unquoted, as no string.
    pub fn is_ambiguous(text: &str) -> bool {
        Kind::of_plain(text) != Kind::String || old_boolean(text).is_some() || is_sexagesimal(text)
    }
}

impl Kind {
    pub fn of_plain(text: &str) -> Self {
        match text.as_bytes().first() {
            Some(b'0'..=b'9' | b'+' | b'-' | b'.') => Self::of_numeric(text),
            _ if text.len() > 5 => Self::String,
            _ => match text {
                "" | "~" | "null" | "Null" | "NULL" => Self::Null,
                "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Bool,
                _ => Self::String,
            },
        }
    }

    fn of_numeric(text: &str) -> Self {
        if parse_int(text).is_some() {
            Self::Int
        } else if parse_float(text).is_some() {
            Self::Float
        } else if rfc3339(text).is_some() {
            Self::Timestamp
        } else {
            Self::String
        }
    }
}

fn old_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// YAML 1.1's base 60, as in `1:30`.
fn is_sexagesimal(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        let below_sixty = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        digits(first) && digits(fraction) && rest.split(':').all(below_sixty)
    })
}

fn without_underscores(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text.into() }
}

fn parse_int(text: &str) -> Option<i128> {
    let text = without_underscores(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let size = i128::from(u64::from_str_radix(digits, radix).ok()?);
    if text.starts_with('-') { (-size >= i128::from(i64::MIN)).then_some(-size) } else { Some(size) }
}

fn parse_float(text: &str) -> Option<f64> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        _ => without_underscores(text).parse().ok().filter(|float: &f64| float.is_finite()),
    }
}

fn rfc3339(text: &str) -> Option<String> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"^([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:([Tt]| +)([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})",
            r"(?:[.,]([0-9]+))?(Z|[+-][0-9]{2}:[0-9]{2})?)?$"
        ))
        .expect("a constant")
    });
    if text.as_bytes().get(4) != Some(&b'-') || !text.bytes().take(4).all(|b| b.is_ascii_digit()) {
        return None;
    }
    let parts = FORM.captures(text)?;
    let part = |index: usize| parts.get(index).map_or("", |found| found.as_str());
    let [year, month, day, hour, minute, second] = [1, 2, 3, 5, 6, 7].map(|i| part(i).parse::<u32>().unwrap_or(0));
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days =
        *[31, 28 + u32::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].get(month.checked_sub(1)? as usize)?;
    let zone_fits = matches!(part(4), "T" | "t") != part(9).is_empty();
    if !(1..=days).contains(&day) || hour > 23 || minute > 59 || second > 59 || !zone_fits {
        return None;
    }
    let fraction = part(8)[..part(8).len().min(9)].trim_end_matches('0');
    let dot = if fraction.is_empty() { "" } else { "." };
    let zone = if matches!(part(9), "" | "+00:00" | "-00:00") { "Z" } else { part(9) };
    Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{dot}{fraction}{zone}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_unquoted_text_as_go_does() {
        for (text, kind) in [
            ("0644", Kind::Int),
            ("1_000", Kind::Int),
            ("089", Kind::Float),
            ("1e3", Kind::Float),
            ("1.2.3", Kind::String),
            ("-inf", Kind::String),
            ("yes", Kind::String),
            ("2024-02-29", Kind::Timestamp),
            ("2023-02-29", Kind::String),
            ("~", Kind::Null),
        ] {
            assert_eq!(Kind::of_plain(text), kind, "{text}");
        }
        assert_eq!(Scalar::plain("0644").number(), Some(Number::Int(420)));
        assert_eq!(Scalar::plain("2024-1-2").printed(), "2024-01-02T00:00:00Z");
    }
}
