//! What the operators of an expression do to a variable's value.

use regex::Regex;

use super::{MAX_LENGTH, Problem};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    None,
    Length,
    Default,
    Substring,
    Case { upper: bool, whole: bool },
    Trim { suffix: bool, longest: bool },
    Replace(Place),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    First,
    Every,
    Start,
    End,
}

/// A mark stands before those that it starts with. Unlike in a shell, `:?` and `:+` give a default too.
pub const WRITTEN: [(&str, Operator); 20] = [
    (":=", Operator::Default),
    (":-", Operator::Default),
    (":?", Operator::Default),
    (":+", Operator::Default),
    ("=", Operator::Default),
    (":", Operator::Substring),
    ("^,", Operator::None),
    (",^", Operator::None),
    ("^^", Operator::Case { upper: true, whole: true }),
    ("^", Operator::Case { upper: true, whole: false }),
    (",,", Operator::Case { upper: false, whole: true }),
    (",", Operator::Case { upper: false, whole: false }),
    ("##", Operator::Trim { suffix: false, longest: true }),
    ("#", Operator::Trim { suffix: false, longest: false }),
    ("%%", Operator::Trim { suffix: true, longest: true }),
    ("%", Operator::Trim { suffix: true, longest: false }),
    ("//", Operator::Replace(Place::Every)),
    ("/#", Operator::Replace(Place::Start)),
    ("/%", Operator::Replace(Place::End)),
    ("/", Operator::Replace(Place::First)),
];

impl Operator {
    pub fn apply(self, value: &str, arguments: &[String]) -> Result<String, Problem> {
        let reversed = |text: &str| text.chars().rev().collect::<String>();
        Ok(match (self, arguments) {
            (Self::Length, _) => value.len().to_string(),
            (Self::Substring, [start, length @ ..]) => substring(value, start, length.first())?.to_owned(),
            (Self::Case { upper, whole }, _) => {
                let changes = |index: usize| whole || index == 0;
                value.chars().enumerate().map(|(index, c)| if changes(index) { in_case(c, upper) } else { c }).collect()
            }
            (Self::Trim { suffix: false, longest }, [glob]) => without_prefix(value, glob, longest).to_owned(),
            // Flux reads the glob backwards too, so `[0-9]` is no class there.
            (Self::Trim { suffix: true, longest }, [glob]) => {
                reversed(without_prefix(&reversed(value), &reversed(glob), longest))
            }
            (Self::Replace(place), [old, new @ ..]) => replaced(value, place, old, new.first())?,
            _ => value.to_owned(),
        })
    }
}

/// A letter that would become two, such as `ß`, stays.
fn in_case(letter: char, upper: bool) -> char {
    let changed: Vec<char> = if upper { letter.to_uppercase().collect() } else { letter.to_lowercase().collect() };
    if let [one] = changed[..] { one } else { letter }
}

/// Counts bytes. With an argument that is no number, the value stays whole.
fn substring<'a>(value: &'a str, start: &str, length: Option<&String>) -> Result<&'a str, Problem> {
    let (Ok(start), Ok(length)) = (start.parse::<isize>(), length.map(|it| it.parse::<isize>()).transpose()) else {
        return Ok(value);
    };
    let start = usize::try_from(start).unwrap_or(value.len().saturating_add_signed(start));
    let end = length.map_or(Some(value.len()), |length| start.checked_add_signed(length));
    let end = end.ok_or(Problem::BadSubstring)?.min(value.len());
    value.get(start.min(value.len())..end).ok_or(Problem::BadSubstring)
}

/// `old` is plain text, and no glob.
fn replaced(value: &str, place: Place, old: &str, new: Option<&String>) -> Result<String, Problem> {
    let new_or_nothing = new.map_or("", String::as_str);
    let changed = match place {
        Place::First => Some(value.replacen(old, new_or_nothing, 1)),
        Place::Every if value.matches(old).count().saturating_mul(new_or_nothing.len()) > MAX_LENGTH => {
            return Err(Problem::TooLarge);
        }
        Place::Every => Some(value.replace(old, new_or_nothing)),
        Place::Start => new.zip(value.strip_prefix(old)).map(|(new, rest)| format!("{new}{rest}")),
        Place::End => new.zip(value.strip_suffix(old)).map(|(new, rest)| format!("{rest}{new}")),
    };
    Ok(changed.unwrap_or_else(|| value.to_owned()))
}

/// A malformed glob matches nothing, and a match is never empty.
fn without_prefix<'a>(value: &'a str, glob: &str, longest: bool) -> &'a str {
    let is_only_stars = !glob.is_empty() && glob.chars().all(|c| c == '*');
    let pattern = pattern_of(if is_only_stars { "?*" } else { glob }, if longest { ".*" } else { ".*?" });
    let found = pattern.and_then(|pattern| Regex::new(&pattern).ok()?.find(value));
    found.map_or(value, |prefix| &value[prefix.end()..])
}

/// The regular expression for a glob at the start of a text.
fn pattern_of(glob: &str, star: &str) -> Option<String> {
    let literal = |c: char| format!("\\x{{{:x}}}", u32::from(c));
    let mut pattern = String::from("(?s)^");
    let mut in_class = false;
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => pattern += &literal(characters.next()?),
            '*' if !in_class => pattern += star,
            '?' if !in_class => pattern.push('.'),
            '[' if !in_class => {
                in_class = true;
                pattern.push('[');
            }
            '^' if pattern.ends_with('[') => pattern.push('^'),
            // Neither may stand where a member of the class is due.
            '-' | ']' if in_class && pattern.ends_with(['[', '^', '-']) => return None,
            '-' | ']' if in_class => {
                in_class = character == '-';
                pattern.push(character);
            }
            _ => pattern += &literal(character),
        }
    }
    Some(pattern)
}
