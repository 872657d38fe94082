//! Arithmetic. It takes any value for a number, and zero for one that is none.

use super::Arity::{From, Is};
use super::{Call, Function, Refusal, Result, int, misuse};
use crate::gitops::template::budget::Limit;
use crate::gitops::template::tokens::integer;
use crate::gitops::template::value::{Data, Holds, OVERHEAD, Value};

pub const ALL: &[Function] = &[
    ("int int64", Is(1), |call| int(whole(&call[0]))),
    ("atoi", Is(1), |call| int(call.text(0)?.parse().unwrap_or(0))),
    ("float64", Is(1), |call| float(call, |number| number)),
    ("floor", Is(1), |call| float(call, f64::floor)),
    ("ceil", Is(1), |call| float(call, f64::ceil)),
    ("add", From(0), |call| fold(call, i64::wrapping_add)),
    ("add1", Is(1), |call| int(whole(&call[0]).wrapping_add(1))),
    ("sub", Is(2), |call| fold(call, i64::wrapping_sub)),
    ("mul", From(1), |call| fold(call, i64::wrapping_mul)),
    ("div", Is(2), |call| divide(call, i64::wrapping_div)),
    ("mod", Is(2), |call| divide(call, i64::wrapping_rem)),
    ("max biggest", From(1), |call| fold(call, i64::max)),
    ("min", From(1), |call| fold(call, i64::min)),
    ("until", Is(1), |call| {
        let end = call.int(0)?;
        Limit::admit(usize::try_from(end.unsigned_abs()).unwrap_or(usize::MAX).saturating_mul(OVERHEAD))?;
        Ok(Value::list((0..end.abs()).map(|step| Data::Int(step * end.signum()).into()).collect(), Holds::OneType))
    }),
];

fn whole(value: &Value) -> i64 {
    match &value.data {
        Data::Int(int) => *int,
        Data::Float(float) => *float as i64,
        Data::Bool(flag) => (*flag).into(),
        Data::String(text) => {
            let zero_fraction =
                text.split_once('.').filter(|(_, rest)| !rest.is_empty() && rest.bytes().all(|it| it == b'0'));
            integer(zero_fraction.map_or(text, |(whole, _)| whole)).unwrap_or(0)
        }
        _ => 0,
    }
}

fn float(call: &Call<'_>, change: fn(f64) -> f64) -> Result {
    let number = match &call[0].data {
        Data::Float(float) => *float,
        Data::String(text) => text.parse().unwrap_or(0.0),
        _ => whole(&call[0]) as f64,
    };
    if number.is_finite() { Ok(Data::Float(change(number)).into()) } else { Err(Refusal::NotFollowed) }
}

fn fold(call: &Call<'_>, operation: fn(i64, i64) -> i64) -> Result {
    int(call.arguments.iter().map(whole).reduce(operation).unwrap_or(0))
}

fn divide(call: &Call<'_>, operation: fn(i64, i64) -> i64) -> Result {
    if whole(&call[1]) == 0 { misuse("divides by zero") } else { fold(call, operation) }
}
