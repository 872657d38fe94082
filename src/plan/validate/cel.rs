//! The part of CEL that most CRD rules use.
//!
//! Kubernetes types CEL's values by the schema and adds libraries of its own, so a general interpreter would
//! give wrong answers. This one gives none for what it does not know, and for whatever would be an error.

use std::cell::Cell;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

/// These bound the depth of recursion, and the work of nested macros.
const MAX_TOKENS: usize = 400;
const MAX_STEPS: usize = 100_000;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

/// Whether `rule` holds; `None` if that cannot be told.
pub(super) fn evaluate(rule: &str, own: &Json, old: Option<&Json>) -> Option<bool> {
    static TOKEN: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"]*"|[0-9]+\.[0-9]+|\w+|[=!<>]=|&&|\|\||\S"#).ok());
    let tokens: Vec<&str> = TOKEN.as_ref()?.find_iter(rule).map(|token| token.as_str()).collect();
    let mut parser = Parser(Some(&tokens[..]).filter(|tokens| tokens.len() <= MAX_TOKENS)?);
    let expression = parser.expression().filter(|_| parser.0.is_empty())?;
    let variables: Vec<(&str, &Json)> = [("self", own)].into_iter().chain(old.map(|old| ("oldSelf", old))).collect();
    Scope { variables, steps: &Cell::new(0) }.value(&expression)?.as_bool()
}

enum Expression<'a> {
    Literal(Json),
    Variable(&'a str),
    Field(Box<Expression<'a>>, &'a str),
    /// An operator, function, method or macro, with its operands. A method's receiver is the first.
    Call(&'a str, Vec<Expression<'a>>),
}

struct Parser<'t, 'a>(&'t [&'a str]);

impl<'a> Parser<'_, 'a> {
    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.0.first().filter(|token| wanted.contains(token))?;
        self.next()
    }

    fn next(&mut self) -> Option<&'a str> {
        self.0.split_off_first().copied()
    }

    fn expression(&mut self) -> Option<Expression<'a>> {
        let condition = self.binary(0)?;
        if self.take(&["?"]).is_none() {
            return Some(condition);
        }
        let then = self.binary(0)?;
        self.take(&[":"])?;
        Some(Expression::Call("?", vec![condition, then, self.expression()?]))
    }

    fn binary(&mut self, level: usize) -> Option<Expression<'a>> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            left = Expression::Call(operator, vec![left, self.binary(level + 1)?]);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression<'a>> {
        if let Some(operator) = self.take(&["!", "-"]) {
            return Some(Expression::Call(operator, vec![self.unary()?]));
        }
        let mut value = self.primary()?;
        while let Some(opening) = self.take(&[".", "["]) {
            let name = if opening == "." { self.next()? } else { "index" };
            value = match opening {
                "[" => Expression::Call(name, self.operands(vec![value], "]")?),
                _ if self.take(&["("]).is_some() => Expression::Call(name, self.operands(vec![value], ")")?),
                // Such a name may be the escaped form of another.
                _ if name.contains("__") => return None,
                _ => Expression::Field(Box::new(value), name),
            };
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Expression<'a>> {
        Some(match self.next()? {
            "(" => self.operands(Vec::new(), ")")?.pop()?,
            "[" => Expression::Call("list", self.operands(Vec::new(), "]")?),
            text if text.starts_with(['\'', '"']) => {
                Expression::Literal(text.get(1..text.len() - 1).filter(|text| !text.contains('\\'))?.into())
            }
            name if self.take(&["("]).is_some() => Expression::Call(name, self.operands(Vec::new(), ")")?),
            word => serde_json::from_str(word).map_or(Expression::Variable(word), Expression::Literal),
        })
    }

    fn operands(&mut self, mut operands: Vec<Expression<'a>>, closing: &str) -> Option<Vec<Expression<'a>>> {
        while self.take(&[closing]).is_none() {
            operands.push(self.expression()?);
            self.take(&[","]);
        }
        Some(operands)
    }
}

struct Scope<'a> {
    variables: Vec<(&'a str, &'a Json)>,
    steps: &'a Cell<usize>,
}

impl Scope<'_> {
    fn value(&self, expression: &Expression) -> Option<Json> {
        self.steps.set(Some(self.steps.get() + 1).filter(|steps| *steps < MAX_STEPS)?);
        let truth = |operand| self.value(operand)?.as_bool();
        let (name, operands) = match expression {
            Expression::Literal(value) => return Some(value.clone()),
            Expression::Variable(name) => {
                return self.variables.iter().rfind(|(own, _)| own == name).map(|(_, value)| (*value).clone());
            }
            Expression::Field(parent, name) => return self.value(parent)?.get_mut(name).map(Json::take),
            Expression::Call(name, operands) => (*name, &operands[..]),
        };
        Some(match (name, operands) {
            ("||" | "&&", _) => decide(operands.iter().map(truth), name == "||")?.into(),
            ("?", [condition, then, otherwise]) => self.value(if truth(condition)? { then } else { otherwise })?,
            ("has", [Expression::Field(parent, name)]) => {
                self.value(parent)?.as_object()?.get(*name).is_some_and(|value| !value.is_null()).into()
            }
            ("all" | "exists" | "exists_one", [range, Expression::Variable(variable), test]) => {
                let members = match self.value(range)? {
                    Json::Array(items) => items,
                    other => other.as_object()?.keys().map(|key| key.as_str().into()).collect(),
                };
                let results = members.iter().map(|member| {
                    let variables = self.variables.iter().copied().chain([(*variable, member)]).collect();
                    Scope { variables, steps: self.steps }.value(test)?.as_bool()
                });
                match name {
                    "exists_one" => (results.map(|holds| holds.map(usize::from)).sum::<Option<usize>>()? == 1).into(),
                    _ => decide(results, name == "exists")?.into(),
                }
            }
            _ => function(name, &operands.iter().map(|operand| self.value(operand)).collect::<Option<Vec<_>>>()?)?,
        })
    }
}

/// One `decisive` result settles the matter, whatever is unknown beside it.
fn decide(results: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut outcome = Some(!decisive);
    for result in results {
        if result == Some(decisive) {
            return result;
        }
        outcome = outcome.and(result);
    }
    outcome
}

fn function(name: &str, operands: &[Json]) -> Option<Json> {
    use Json::{Array, Bool, Number, Object, String as Text};
    Some(match (name, operands) {
        ("list", _) => operands.into(),
        ("!", [Bool(value)]) => (!value).into(),
        ("-", [value]) => value.as_i64()?.checked_neg()?.into(),
        ("==" | "!=", [a, b]) => (equal(a, b)? == (name == "==")).into(),
        ("<", [Number(a), Number(b)]) | (">", [Number(b), Number(a)]) => (a.as_f64()? < b.as_f64()?).into(),
        ("<=", [Number(a), Number(b)]) | (">=", [Number(b), Number(a)]) => (a.as_f64()? <= b.as_f64()?).into(),
        ("+", [a, b]) => a.as_i64()?.checked_add(b.as_i64()?)?.into(),
        ("-", [a, b]) => a.as_i64()?.checked_sub(b.as_i64()?)?.into(),
        ("*", [a, b]) => a.as_i64()?.checked_mul(b.as_i64()?)?.into(),
        ("%", [a, b]) => a.as_i64()?.checked_rem(b.as_i64()?)?.into(),
        ("in", [value, Array(items)]) => decide(items.iter().map(|item| equal(item, value)), true)?.into(),
        ("in", [Text(key), Object(map)]) => map.contains_key(key).into(),
        ("index", [Object(map), Text(key)]) => map.get(key)?.clone(),
        ("index", [Array(items), index]) => items.get(usize::try_from(index.as_u64()?).ok()?)?.clone(),
        ("size", [Text(text)]) => text.chars().count().into(),
        ("size", [Array(items)]) => items.len().into(),
        ("size", [Object(map)]) => map.len().into(),
        ("startsWith", [Text(text), Text(part)]) => text.starts_with(part).into(),
        ("endsWith", [Text(text), Text(part)]) => text.ends_with(part).into(),
        ("contains", [Text(text), Text(part)]) => text.contains(part).into(),
        ("matches", [Text(text), Text(pattern)]) => Regex::new(pattern).ok()?.is_match(text).into(),
        _ => return None,
    })
}

/// Lists that differ only in order are equal if the schema calls them sets, so that is left open.
fn equal(a: &Json, b: &Json) -> Option<bool> {
    match (a, b) {
        (Json::Number(a), Json::Number(b)) => Some(a == b || (a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64())),
        (Json::Array(a), Json::Array(b)) if a != b && a.len() == b.len() && a.iter().all(|item| b.contains(item)) => {
            None
        }
        (Json::Object(a), Json::Object(b)) if a.len() == b.len() => {
            decide(a.iter().map(|(key, value)| b.get(key).map_or(Some(false), |other| equal(value, other))), false)
        }
        _ => Some(a == b),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn answers_only_what_it_is_sure_of() {
        let (own, old) = (json!({"min": 3, "max": 2, "tags": ["a", "b"]}), json!({"min": 1, "tags": ["b", "a"]}));
        for (rule, expected) in [
            ("self.min <= self.max", Some(false)),
            ("self == oldSelf", Some(false)),
            ("!has(oldSelf.max) || self.max == oldSelf.max", Some(true)),
            ("self.min - 1 == 2 ? 'a' in self.tags : false", Some(true)),
            ("self.tags.all(t, t.startsWith('a')) && size(self.tags) < 9", Some(false)),
            ("[has(self.min), has(self.max)].exists_one(x, x)", Some(false)),
            ("self.tags == oldSelf.tags", None),
            ("self.missing > 1", None),
            ("isURL(self.tags[0]) || self.min == 3", Some(true)),
            ("duration(self.min) > duration('1s')", None),
            ("self.min == (", None),
            ("'", None),
        ] {
            assert_eq!(evaluate(rule, &own, Some(&old)), expected, "{rule}");
        }
    }
}
