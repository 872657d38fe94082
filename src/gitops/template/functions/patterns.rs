//! Regular expressions.

use regex::{Regex, RegexBuilder};

use super::Arity::Is;
use super::{Call, Function, Refusal, Result, boolean, string};
use crate::gitops::template::budget::Limit;
use crate::gitops::template::value::{OVERHEAD, Value};

/// Compiling costs far more than any other step.
const STEPS_TO_COMPILE: usize = 100;
const MAX_COMPILED_BYTES: usize = 1 << 16;

pub const ALL: &[Function] = &[
    ("regexMatch mustRegexMatch", Is(2), |call| boolean(compile(call)?.is_match(call.text(1)?))),
    ("regexFind mustRegexFind", Is(2), |call| string(compile(call)?.find(call.text(1)?).map_or("", |it| it.as_str()))),
    ("regexFindAll mustRegexFindAll", Is(3), |call| {
        let pattern = compile_to_repeat(call)?;
        let found = pattern.find_iter(call.text(1)?).take(most(call)?);
        Ok(Value::strings(found.map(|it| it.as_str()), call[1].mark))
    }),
    ("regexSplit mustRegexSplit", Is(3), |call| {
        let pattern = compile_to_repeat(call)?;
        if pattern.is_match("") {
            return Err(Refusal::NotFollowed);
        }
        Ok(Value::strings(pattern.splitn(call.text(1)?, most(call)?), call[1].mark))
    }),
    ("regexReplaceAll mustRegexReplaceAll", Is(3), |call| replace(call, true)),
    ("regexReplaceAllLiteral mustRegexReplaceAllLiteral", Is(3), |call| replace(call, false)),
    ("regexQuoteMeta", Is(1), |call| {
        let escaped = |c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
        string(call.text(0)?.chars().flat_map(escaped).collect::<String>())
    }),
];

fn most(call: &Call<'_>) -> Result<usize> {
    Ok(call.int(2)?.try_into().unwrap_or(usize::MAX))
}

/// A pattern that is refused here may be one that Go takes. Go's classes, such as `\w`, are ASCII.
fn compile(call: &mut Call<'_>) -> Result<Regex> {
    call.budget.steps(STEPS_TO_COMPILE + call[0].weight() + call[1].weight())?;
    let (mut pattern, mut chars) = (String::new(), call.text(0)?.chars());
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            (_, Some('d')) => pattern.push_str("[0-9]"),
            (_, Some('D')) => pattern.push_str("[^0-9]"),
            (_, Some('w')) => pattern.push_str("[0-9A-Za-z_]"),
            (_, Some('W')) => pattern.push_str("[^0-9A-Za-z_]"),
            (_, Some('s')) => pattern.push_str(r"[\t\n\f\r ]"),
            (_, Some('S')) => pattern.push_str(r"[^\t\n\f\r ]"),
            (_, Some('b')) => pattern.push_str(r"(?-u:\b)"),
            (_, Some(sign @ ('<' | '>'))) => pattern.push(sign),
            (_, escaped) => pattern.extend([c].into_iter().chain(escaped)),
        }
    }
    // Within a class, these are operations on sets here and plain characters in Go.
    if pattern.contains('[') && ["&&", "--", "~~"].iter().any(|operator| pattern.contains(operator)) {
        return Err(Refusal::NotFollowed);
    }
    RegexBuilder::new(&pattern).size_limit(MAX_COMPILED_BYTES).build().or(Err(Refusal::NotFollowed))
}

/// Each of many searches may read to the end of the text.
fn compile_to_repeat(call: &mut Call<'_>) -> Result<Regex> {
    let length = call.text(1)?.len();
    call.budget.bytes(length.saturating_mul(length / OVERHEAD))?;
    compile(call)
}

fn replace(call: &mut Call<'_>, expands: bool) -> Result {
    let pattern = compile_to_repeat(call)?;
    let (text, new) = (call.text(1)?, call.text(2)?);
    let copied = if expands { new.matches('$').count().saturating_mul(text.len()) } else { 0 };
    Limit::admit(pattern.find_iter(text).count().saturating_mul(new.len()).saturating_add(copied))?;
    string(if expands { pattern.replace_all(text, new) } else { pattern.replace_all(text, regex::NoExpand(new)) })
}
