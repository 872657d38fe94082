//! Merges one map of parameters into another, for the matrix and merge generators and for sprig's `merge`.

use std::rc::Rc;

use super::value::{Data, Holds, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Winner {
    /// What is there stays, unless it is empty.
    Lower,
    Upper,
}

/// What Go's merge does beyond making the result.
#[derive(Default)]
pub struct Effects {
    /// It writes in place, and so changes a nested map for its other holders too.
    pub changes_shared_map: bool,
    /// It panics at putting the entries of an untyped map into a map of strings.
    pub mixes_types: bool,
}

/// Whether nothing else holds this map.
pub fn is_sole_holder(value: &Value) -> bool {
    !matches!(&value.data, Data::Map(map) if Rc::strong_count(map) > 1)
}

pub fn overlay(lower: Value, upper: &Value, winner: Winner, effects: &mut Effects) -> Value {
    let Data::Map(lower) = lower.data else { return upper.clone() };
    let lower = Rc::unwrap_or_clone(lower);
    let mut entries = lower.content;
    for (key, above) in upper.entries() {
        let merged = match (entries.remove(key), &above.data) {
            (Some(below @ Value { data: Data::Map(_), .. }), Data::Map(_)) => {
                let before = (!is_sole_holder(&below)).then(|| below.clone());
                effects.mixes_types |=
                    below.holds() == Holds::OneType && above.holds() == Holds::Anything && above.truth() == Some(true);
                let merged = overlay(below, above, winner, effects);
                effects.changes_shared_map |= before.is_some_and(|before| before != merged);
                merged
            }
            (None, Data::Nil | Data::Missing) if winner == Winner::Lower => continue,
            (Some(below), _) if winner == Winner::Lower && (above.is_nil() || below.truth() != Some(false)) => below,
            _ => above.clone(),
        };
        entries.insert(key.clone(), merged);
    }
    Value::map(entries, if upper.holds() == Holds::More { Holds::More } else { lower.holds })
}
