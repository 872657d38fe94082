//! Values as Go's `fmt` prints them.

use std::sync::LazyLock;

use regex::Regex;

use super::budget::Limit;
use super::functions::Refusal;
use super::value::{Data, Value};

/// The verb `%v`.
pub fn print(value: &Value) -> String {
    match &value.data {
        Data::Missing | Data::Nil => "<nil>".to_owned(),
        Data::Bool(flag) => flag.to_string(),
        Data::Int(int) => int.to_string(),
        Data::Float(number) => float(*number),
        Data::String(text) | Data::Unknown(text) => text.to_string(),
        Data::List(list) => format!("[{}]", list.content.iter().map(print).collect::<Vec<_>>().join(" ")),
        Data::Map(map) => {
            let pairs: Vec<_> = map.content.iter().map(|(key, value)| format!("{key}:{}", print(value))).collect();
            format!("map[{}]", pairs.join(" "))
        }
    }
}

/// A million is `1e+06`.
fn float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// The verb `%q`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\x07'..='\r' => quoted.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
            _ if c.is_ascii_control() => quoted.push_str(&format!("\\x{:02x}", c as u32)),
            _ if c != ' ' && (c.is_control() || c.is_whitespace()) => quoted.push_str(&format!("\\u{:04x}", c as u32)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// How Go complains, in its output, of an argument that does not suit a verb.
fn complaint(verb: &str, value: &Value) -> Result<String, Refusal> {
    let kind = match value.data {
        Data::Missing | Data::Nil => return Ok(format!("%!{verb}(<nil>)")),
        Data::Bool(_) => "bool",
        Data::Float(_) => "float64",
        Data::String(_) => "string",
        _ => return Err(Refusal::NotFollowed),
    };
    Ok(format!("%!{verb}({kind}={})", print(value)))
}

fn formatted(verb: &str, precision: Option<usize>, value: &Value) -> Result<String, Refusal> {
    Ok(match (verb, precision, &value.data) {
        ("v", None, _) | ("t", None, Data::Bool(_)) | ("d", None, Data::Int(_)) => print(value),
        ("s", _, Data::String(text)) => text.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        ("q", None, Data::String(text)) => quote(text),
        ("x", None, Data::String(text)) => hex::encode(text.as_bytes()),
        ("x", None, Data::Int(int @ 0..)) => format!("{int:x}"),
        ("f", _, Data::Float(number)) => format!("{number:.*}", precision.unwrap_or(6)),
        ("s" | "d" | "q" | "t" | "f", None, _) => complaint(verb, value)?,
        _ => return Err(Refusal::NotFollowed),
    })
}

pub fn printf(format: &str, arguments: &[Value]) -> Result<String, Refusal> {
    static DIRECTIVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)%([-0]?)([0-9]{0,4})(?:\.([0-9]{1,3}))?(.?)").expect("a constant"));
    let (mut text, mut done, mut arguments) = (String::new(), 0, arguments.iter());
    for found in DIRECTIVE.captures_iter(format) {
        let (whole, verb) = (found.get_match(), &found[4]);
        text.push_str(&format[done..whole.start()]);
        done = whole.end();
        if verb == "%" {
            text.push('%');
            continue;
        }
        let precision = found.get(3).and_then(|digits| digits.as_str().parse().ok());
        let part = formatted(verb, precision, arguments.next().ok_or(Refusal::NotFollowed)?)?;
        let width = found[2].parse().unwrap_or(0);
        text.push_str(&match &found[1] {
            _ if width > 0 && part.starts_with(['%', '[', '-']) => return Err(Refusal::NotFollowed),
            "-" => format!("{part:<width$}"),
            "0" => format!("{part:0>width$}"),
            _ => format!("{part:>width$}"),
        });
        Limit::admit(text.len())?;
    }
    if arguments.next().is_some() { Err(Refusal::NotFollowed) } else { Ok(text + &format[done..]) }
}
