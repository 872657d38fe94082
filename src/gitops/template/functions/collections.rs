//! Functions on lists and maps.

use super::Arity::{From, Is};
use super::{Call, Function, Refusal, Result, boolean, int, misuse, wrong, zero_of};
use crate::gitops::template::overlay::{Effects, Winner, is_sole_holder, overlay};
use crate::gitops::template::print;
use crate::gitops::template::value::{Data, Entries, Holds, Value};

pub const ALL: &[Function] = &[
    ("index", From(1), |call| call.arguments[1..].iter().try_fold(call[0].clone(), index)),
    ("len", Is(1), |call| match &call[0].data {
        _ if call[0].is_unknown() || call[0].holds() == Holds::More => Ok(Value::unknown("len")),
        Data::String(text) => int(text.len() as i64),
        Data::List(list) => int(list.content.len() as i64),
        Data::Map(map) => int(map.content.len() as i64),
        _ => wrong("a string, list or map", &call[0]),
    }),
    ("list tuple", From(0), |call| list(&call.arguments)),
    ("first mustFirst", Is(1), |call| end(call, <[Value]>::first)),
    ("last mustLast", Is(1), |call| end(call, <[Value]>::last)),
    ("rest mustRest", Is(1), |call| list(call.list(0)?.iter().skip(1))),
    ("initial mustInitial", Is(1), |call| list(call.list(0)?.split_last().map_or(&[][..], |(_, initial)| initial))),
    ("append push mustAppend mustPush", Is(2), |call| list(call.list(0)?.iter().chain([&call[1]]))),
    ("prepend mustPrepend", Is(2), |call| list([&call[1]].into_iter().chain(call.list(0)?))),
    ("concat", From(0), |call| {
        list((0..call.arguments.len()).map(|at| call.list(at)).collect::<Result<Vec<_>>>()?.into_iter().flatten())
    }),
    ("reverse mustReverse", Is(1), |call| list(call.list(0)?.iter().rev())),
    ("compact mustCompact", Is(1), |call| list(call.list(0)?.iter().filter(|item| item.truth() == Some(true)))),
    ("uniq mustUniq", Is(1), |call| {
        let count = call.list(0)?.len();
        call.budget.bytes(call[0].weight().saturating_mul(count) / 2)?;
        let items = call.list(0)?;
        list(items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|(_, item)| item))
    }),
    ("without mustWithout", From(1), |call| {
        call.budget.bytes(call[0].weight().saturating_mul(call.arguments.len()))?;
        list(call.list(0)?.iter().filter(|item| !call.arguments[1..].contains(item)))
    }),
    ("has mustHas", Is(2), |call| boolean(!call[1].is_nil() && call.list(1)?.contains(&call[0]))),
    ("slice mustSlice", From(1), slice),
    ("dict", From(0), |call| {
        let pair = |pair: &[Value]| (print(&pair[0]).into(), pair.get(1).cloned().unwrap_or(Value::string("")));
        Ok(Value::map(call.arguments.chunks(2).map(pair).collect(), Holds::Anything))
    }),
    ("get", Is(2), |call| Ok(look_up(call.map(0)?, &call[1])?.unwrap_or(Value::string("")))),
    ("hasKey", Is(2), |call| match look_up(call.map(0)?, &call[1])? {
        Some(found) if found.is_unknown() => Ok(found),
        found => boolean(found.is_some()),
    }),
    ("dig", From(3), dig),
    // Go gives them in any order, so a template that depends on it has no one result.
    ("keys", From(0), |call| {
        let maps = (0..call.arguments.len()).map(|at| call.map(at)).collect::<Result<Vec<_>>>()?;
        let secret = maps.iter().map(|map| map.mark).find(|mark| mark.is_secret).unwrap_or_default();
        Ok(Value::strings(maps.iter().flat_map(|map| map.entries().keys()).map(|key| key.as_str()), secret))
    }),
    ("pluck", From(1), |call| {
        let (key, maps) =
            (call.text(0)?, (1..call.arguments.len()).map(|at| call.map(at)).collect::<Result<Vec<_>>>()?);
        list(maps.iter().filter_map(|map| map.entries().get(key)))
    }),
    ("pick", From(1), |call| filter(call, true)),
    ("omit", From(1), |call| filter(call, false)),
    ("set", Is(3), |call| {
        let mut entries = own(call)?.entries().clone();
        entries.insert(call.text(1)?.into(), call[2].clone());
        Ok(Value::map(entries, Holds::Anything))
    }),
    ("unset", Is(2), |call| {
        let mut entries = own(call)?.entries().clone();
        entries.remove(call.text(1)?);
        Ok(Value::map(entries, Holds::Anything))
    }),
    ("merge mustMerge", From(1), |call| merge(call, Winner::Lower)),
    ("mergeOverwrite mustMergeOverwrite", From(1), |call| merge(call, Winner::Upper)),
];

fn list<'a>(items: impl IntoIterator<Item = &'a Value>) -> Result {
    Ok(Value::list(items.into_iter().cloned().collect(), Holds::Anything))
}

fn end(call: &Call<'_>, pick: fn(&[Value]) -> Option<&Value>) -> Result {
    if call[0].is_unknown() {
        Ok(call[0].clone())
    } else {
        Ok(pick(call.list(0)?).cloned().unwrap_or(Data::Nil.into()))
    }
}

fn look_up(map: &Value, key: &Value) -> Result<Option<Value>> {
    match &key.data {
        Data::String(key) => Ok(map.get(key)),
        Data::Unknown(_) => Ok(Some(key.clone())),
        _ => wrong("a string as the key", key),
    }
}

fn index(value: Value, key: &Value) -> Result {
    let position = |at: i64| usize::try_from(at).ok();
    let found = match (&value.data, &key.data) {
        (Data::Unknown(_), _) | (_, Data::Unknown(_)) => Some(Value::unknown("index")),
        (Data::Map(_), _) => Some(look_up(&value, key)?.unwrap_or_else(|| zero_of(&value))),
        (Data::List(list), Data::Int(at)) => position(*at).and_then(|at| list.content.get(at)).cloned(),
        (Data::String(text), Data::Int(at)) => {
            let byte = position(*at).and_then(|at| text.as_bytes().get(at));
            byte.map(|byte| Value::from(Data::Int((*byte).into())).marked(value.mark))
        }
        (Data::List(_) | Data::String(_), _) => return wrong("an integer", key),
        _ => return wrong("a list or a map", &value),
    };
    found.map_or_else(|| misuse("is given a position out of range"), Ok)
}

fn slice(call: &mut Call<'_>) -> Result {
    let items = call.list(0)?;
    if items.is_empty() {
        return Ok(Data::Nil.into());
    }
    let bound = |at: usize, default| {
        if at < call.arguments.len() { call.count(at).or(Err(Refusal::NotFollowed)) } else { Ok(default) }
    };
    match items.get(bound(1, 0)?..bound(2, items.len())?) {
        Some(part) => Ok(Value::list(part.to_vec(), call[0].holds())),
        None => misuse("is given a position out of range"),
    }
}

/// Its arguments are the keys, a default, and the map.
fn dig(call: &mut Call<'_>) -> Result {
    let default = call.arguments.len() - 2;
    let mut value = call[default + 1].clone();
    for key in &call.arguments[..default] {
        if !value.is_unknown() && (!matches!(value.data, Data::Map(_)) || value.holds() == Holds::OneType) {
            return wrong("a map", &value);
        }
        match look_up(&value, key)? {
            Some(found) => value = found,
            None => return Ok(call[default].clone()),
        }
    }
    Ok(value)
}

fn filter(call: &Call<'_>, keeps_named: bool) -> Result {
    let named = (1..call.arguments.len()).map(|at| call.text(at)).collect::<Result<std::collections::BTreeSet<_>>>()?;
    let kept = call.map(0)?.entries().iter().filter(|(key, _)| named.contains(key.as_str()) == keeps_named);
    Ok(Value::map(kept.map(|(key, value)| (key.clone(), value.clone())).collect(), Holds::Anything))
}

/// Takes the first argument to change it. What that does to its other holders is not followed.
fn own(call: &mut Call<'_>) -> Result {
    if !is_sole_holder(call.map(0)?) {
        return Err(Refusal::NotFollowed);
    }
    let map = std::mem::replace(&mut call.arguments[0], Data::Missing.into());
    Ok(if map.is_nil() { Value::map(Entries::new(), Holds::Anything) } else { map })
}

fn merge(call: &mut Call<'_>, winner: Winner) -> Result {
    call.budget.bytes(call.weight().saturating_mul(call.arguments.len()))?;
    let (mut merged, mut effects) = (own(call)?, Effects::default());
    for position in 1..call.arguments.len() {
        merged = overlay(merged, call.map(position)?, winner, &mut effects);
    }
    if effects.changes_shared_map || effects.mixes_types { Err(Refusal::NotFollowed) } else { Ok(merged) }
}
