//! Functions on strings and paths.

use super::Arity::{From, Is};
use super::{Call, Function, Refusal, Result, boolean, misuse, string, wrong};
use crate::gitops::template::budget::Limit;
use crate::gitops::template::format::{print, printf, quote};
use crate::gitops::template::value::{Data, Holds, Mark, OVERHEAD, Value};

pub const ALL: &[Function] = &[
    ("print", From(0), |call| {
        let mut text = String::new();
        for (position, value) in call.arguments.iter().enumerate() {
            if position > 0 && value.as_str().is_none() && call[position - 1].as_str().is_none() {
                text.push(' ');
            }
            text.push_str(&print(value));
        }
        string(text)
    }),
    ("println", From(0), |call| string(call.arguments.iter().map(print).collect::<Vec<_>>().join(" ") + "\n")),
    ("printf", From(1), |call| string(printf(call.text(0)?, &call.arguments[1..])?)),
    ("toString", Is(1), |call| string(print(&call[0]))),
    ("cat", From(0), |call| spaced(call, str::to_owned)),
    ("quote", From(0), |call| spaced(call, quote)),
    ("squote", From(0), |call| spaced(call, |text| format!("'{text}'"))),
    ("lower", Is(1), |call| string(lower(call.text(0)?))),
    ("upper", Is(1), |call| string(call.text(0)?.chars().map(upper).collect::<String>())),
    ("title", Is(1), |call| {
        let parts_words = |c: char| if c.is_ascii() { !c.is_alphanumeric() && c != '_' } else { c.is_whitespace() };
        let after = std::iter::once(' ').chain(call.text(0)?.chars()).zip(call.text(0)?.chars());
        string(after.map(|(before, c)| if parts_words(before) { upper(c) } else { c }).collect::<String>())
    }),
    ("kebabcase", Is(1), |call| words(call.text(0)?, '-')),
    ("snakecase", Is(1), |call| words(call.text(0)?, '_')),
    ("trim", Is(1), |call| string(call.text(0)?.trim())),
    ("trimAll trimall", Is(2), |call| {
        let set: std::collections::BTreeSet<char> = call.text(0)?.chars().collect();
        string(call.text(1)?.trim_matches(|c| set.contains(&c)))
    }),
    ("trimPrefix", Is(2), |call| string(call.text(1)?.strip_prefix(call.text(0)?).unwrap_or(call.text(1)?))),
    ("trimSuffix", Is(2), |call| string(call.text(1)?.strip_suffix(call.text(0)?).unwrap_or(call.text(1)?))),
    ("nospace", Is(1), |call| string(call.text(0)?.replace(char::is_whitespace, ""))),
    ("contains", Is(2), |call| boolean(call.text(1)?.contains(call.text(0)?))),
    ("hasPrefix", Is(2), |call| boolean(call.text(1)?.starts_with(call.text(0)?))),
    ("hasSuffix", Is(2), |call| boolean(call.text(1)?.ends_with(call.text(0)?))),
    ("replace", Is(3), |call| string(replace(call.text(2)?, call.text(0)?, call.text(1)?)?)),
    ("repeat", Is(2), |call| string(repeat(call.text(1)?, call.count(0)?)?)),
    ("indent", Is(2), |call| string(&indented(call)?[1..])),
    ("nindent", Is(2), |call| string(indented(call)?)),
    ("plural", Is(3), |call| string(call.text(usize::from(call.int(2)? != 1))?)),
    ("trunc", Is(2), |call| {
        let (count, length) = (call.int(0)?, call.text(1)?.len() as i64);
        let (start, end) = if count < 0 { ((length + count).max(0), length) } else { (0, count.min(length)) };
        bytes(call.text(1)?, start, end)
    }),
    ("substr", Is(3), |call| {
        let (start, end, length) = (call.int(0)?, call.int(1)?, call.text(2)?.len() as i64);
        bytes(call.text(2)?, start.max(0), if start >= 0 && !(0..=length).contains(&end) { length } else { end })
    }),
    ("splitList", Is(2), |call| Ok(Value::strings(split(call, usize::MAX)?, call[1].mark))),
    ("split", Is(2), |call| numbered(split(call, usize::MAX)?, call[1].mark)),
    ("splitn", Is(3), |call| numbered(split(call, call.count(1).unwrap_or(usize::MAX))?, call[2].mark)),
    ("join", Is(2), |call| {
        let (separator, parts) = (call.text(0)?, printed_items(&call[1]));
        Limit::admit(separator.len().saturating_mul(parts.len()))?;
        string(parts.join(separator))
    }),
    ("toStrings", Is(1), |call| Ok(Value::strings(printed_items(&call[0]).iter().map(String::as_str), call[0].mark))),
    ("sortAlpha", Is(1), |call| {
        let mut texts = if call[0].is_nil() { vec![print(&call[0])] } else { printed_items(&call[0]) };
        texts.sort();
        Ok(Value::strings(texts.iter().map(String::as_str), call[0].mark))
    }),
    ("base", Is(1), |call| match call.text(0)? {
        "" => string("."),
        path => string(path.rsplit('/').find(|name| !name.is_empty()).unwrap_or("/")),
    }),
    ("dir", Is(1), |call| string(clean(call.text(0)?.trim_end_matches(|c| c != '/')))),
    ("clean", Is(1), |call| string(clean(call.text(0)?))),
    ("ext", Is(1), |call| {
        let name = crate::source::paths::file_name(call.text(0)?);
        string(name.rfind('.').map_or("", |dot| &name[dot..]))
    }),
    ("isAbs", Is(1), |call| boolean(call.text(0)?.starts_with('/'))),
    ("normalize", Is(1), |call| string(normalize(call.text(0)?))),
    ("slugify", From(1), slugify),
];

/// Go changes case one character for one.
fn upper(c: char) -> char {
    if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c }
}

fn lower(text: &str) -> String {
    text.chars().filter_map(|c| c.to_lowercase().next()).collect()
}

/// As a DNS name.
pub fn normalize(text: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    lower(text).chars().map(allowed).take(253).collect::<String>().trim_matches(['-', '.']).to_owned()
}

/// Its arguments are a length and whether to cut between words, both optional, and then the name.
fn slugify(call: &mut Call<'_>) -> Result {
    let last = call.arguments.len() - 1;
    let most = if last > 0 { call.count(0).or(call.int(0).map(|_| 0))? } else { 50 };
    let keeps_words = match call[last.min(1)].data {
        _ if last < 2 => true,
        Data::Bool(flag) => flag,
        _ => return wrong("a boolean", &call[1]),
    };
    let name = normalize(call.text(last)?);
    let slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if slug.len() <= most || most == 0 && keeps_words {
        return string(slug);
    }
    let end = if keeps_words { slug[..=most].rfind('-').unwrap_or(most) } else { most };
    string(slug[..end].trim_end_matches('-'))
}

/// Sprig has rules of its own for digits, runs of capitals and other signs.
fn words(text: &str, connector: char) -> Result {
    let (mut joined, mut before) = (String::new(), ' ');
    for c in text.chars() {
        match c {
            'a'..='z' => joined.push(c),
            'A'..='Z' if before.is_ascii_lowercase() => joined.extend([connector, c.to_ascii_lowercase()]),
            'A'..='Z' if !before.is_ascii_uppercase() => joined.push(c.to_ascii_lowercase()),
            ' ' | '-' | '_' => joined.push(connector),
            _ => return Err(Refusal::NotFollowed),
        }
        before = c;
    }
    string(joined)
}

fn spaced(call: &Call<'_>, wrap: fn(&str) -> String) -> Result {
    string(call.arguments.iter().filter(|it| !it.is_nil()).map(|it| wrap(&print(it))).collect::<Vec<_>>().join(" "))
}

fn printed_items(value: &Value) -> Vec<String> {
    let items = if let Data::List(list) = &value.data { &list.content[..] } else { std::slice::from_ref(value) };
    items.iter().filter(|item| !item.is_nil()).map(print).collect()
}

fn replace(text: &str, old: &str, new: &str) -> Result<String> {
    Limit::admit(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn repeat(text: &str, count: usize) -> Result<String> {
    Limit::admit(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

/// With a line break before it.
fn indented(call: &Call<'_>) -> Result<String> {
    let line_start = format!("\n{}", repeat(" ", call.count(0)?)?);
    Ok(format!("{line_start}{}", replace(call.text(1)?, "\n", &line_start)?))
}

fn bytes(text: &str, start: i64, end: i64) -> Result {
    if start < 0 || start > end || end > text.len() as i64 {
        return misuse("is given a position out of range");
    }
    string(text.get(start as usize..end as usize).ok_or(Refusal::NotFollowed)?)
}

/// The last argument, in at most `most` parts.
fn split<'a>(call: &'a Call<'_>, most: usize) -> Result<Vec<&'a str>> {
    let (separator, text) = (call.text(0)?, call.text(call.arguments.len() - 1)?);
    Limit::admit(text.matches(separator).count().saturating_mul(OVERHEAD))?;
    match separator {
        "" if most == usize::MAX => Ok(text.split_inclusive(|_| true).collect()),
        "" => Err(Refusal::NotFollowed),
        _ => Ok(text.splitn(most, separator).collect()),
    }
}

fn numbered(parts: Vec<&str>, mark: Mark) -> Result {
    let entries =
        parts.into_iter().enumerate().map(|(at, part)| (format!("_{at}").into(), Value::string(part).marked(mark)));
    Ok(Value::map(entries.collect(), Holds::OneType))
}

fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") || !root.is_empty() => drop(names.pop()),
            _ => names.push(name),
        }
    }
    if names.is_empty() && root.is_empty() { ".".to_owned() } else { format!("{root}{}", names.join("/")) }
}
