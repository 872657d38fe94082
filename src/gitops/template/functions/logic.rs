//! Comparisons, defaults and other choices.

use std::cmp::Ordering;

use super::Arity::{From, Is};
use super::{Call, Function, Refusal, Result, boolean, misuse, string, wrong};
use crate::gitops::template::value::{Data, Value};

pub const ALL: &[Function] = &[
    ("and or", From(1), |call| Ok(call[call.arguments.len() - 1].clone())),
    ("not empty", Is(1), |call| choose(&call[0], Data::Bool(false).into(), Data::Bool(true).into())),
    ("eq", From(2), |call| {
        for other in &call.arguments[1..] {
            if equal(&call[0], other)? {
                return boolean(true);
            }
        }
        boolean(false)
    }),
    ("ne", Is(2), |call| boolean(!equal(&call[0], &call[1])?)),
    ("lt", Is(2), |call| boolean(order(call)?.is_lt())),
    ("le", Is(2), |call| boolean(order(call)?.is_le())),
    ("gt", Is(2), |call| boolean(order(call)?.is_gt())),
    ("ge", Is(2), |call| boolean(order(call)?.is_ge())),
    ("bool", Is(1), |call| match (&call[0].data, call[0].as_str()) {
        (Data::Bool(flag), _) => boolean(*flag),
        (_, Some(text @ ("true" | "false"))) => boolean(text == "true"),
        _ => Err(Refusal::NotFollowed),
    }),
    ("deepEqual", Is(2), |call| boolean(call[0] == call[1])),
    ("default", From(1), |call| match call.arguments.get(1) {
        Some(given) => choose(given, given.clone(), call[0].clone()),
        None => Ok(call[0].clone()),
    }),
    ("coalesce", From(0), |call| {
        Ok(call.arguments.iter().find(|it| it.truth() != Some(false)).cloned().unwrap_or(Data::Nil.into()))
    }),
    ("ternary", Is(3), |call| match call[2].data {
        Data::Bool(_) | Data::Unknown(_) => choose(&call[2], call[0].clone(), call[1].clone()),
        _ => wrong("a boolean", &call[2]),
    }),
    ("all", From(0), |call| boolean(call.arguments.iter().all(|it| it.truth() == Some(true)))),
    ("any", From(0), |call| boolean(call.arguments.iter().any(|it| it.truth() == Some(true)))),
    ("fail", Is(1), |_| misuse("is reached")),
    ("kindOf", Is(1), |call| string(kind(&call[0]))),
    ("kindIs", Is(2), |call| match call[1].data {
        // Go tells `int` from `int64`, by which function made the number.
        Data::Int(_) if call.text(0)?.starts_with("int") => Err(Refusal::NotFollowed),
        _ => boolean(call.text(0)? == kind(&call[1])),
    }),
];

fn choose(test: &Value, if_true: Value, if_false: Value) -> Result {
    Ok(test.truth().map_or_else(|| Value::unknown("unknown"), |truth| if truth { if_true } else { if_false }))
}

fn kind(value: &Value) -> &'static str {
    match value.data {
        Data::Missing | Data::Nil | Data::Unknown(_) => "invalid",
        Data::Bool(_) => "bool",
        Data::Int(_) => "int",
        Data::Float(_) => "float64",
        Data::String(_) => "string",
        Data::List(_) => "slice",
        Data::Map(_) => "map",
    }
}

fn incomparable<T>(a: &Value, b: &Value) -> Result<T> {
    misuse(format!("cannot compare {} with {}", a.shape(), b.shape()))
}

fn equal(a: &Value, b: &Value) -> Result<bool> {
    let is_comparable = kind(a) == kind(b) && !matches!(a.data, Data::List(_) | Data::Map(_));
    if is_comparable || a.is_nil() || b.is_nil() { Ok(a == b) } else { incomparable(a, b) }
}

fn order(call: &Call<'_>) -> Result<Ordering> {
    match (&call[0].data, &call[1].data) {
        (Data::Int(a), Data::Int(b)) => Ok(a.cmp(b)),
        (Data::Float(a), Data::Float(b)) => a.partial_cmp(b).ok_or(Refusal::NotFollowed),
        (Data::String(a), Data::String(b)) => Ok(a.cmp(b)),
        _ => incomparable(&call[0], &call[1]),
    }
}
