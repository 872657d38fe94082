//! The functions that a template may call.

mod collections;
mod data;
mod logic;
mod numbers;
mod patterns;
mod strings;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::budget::{Budget, Limit};
use super::value::{Data, Holds, Mark, Value};

pub use strings::normalize;

/// Argo CD has these too. Some use the clock or chance; the others are rare.
const NOT_FOLLOWED: &str = "abbrev abbrevboth add1f addf adler32sum ago b32dec b32enc bcrypt buildCustomCert call \
    camelcase chunk date dateInZone dateModify date_in_zone date_modify decryptAES derivePassword divf duration \
    durationRound encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert \
    genSignedCertWithKey hello html htmlDate htmlDateInZone htpasswd initials js maxf minf mulf mustChunk \
    mustDateModify mustToDate must_date_modify now osBase osClean osDir osExt osIsAbs randAlpha randAlphaNum randAscii \
    randBytes randInt randNumeric round semver semverCompare seq sha1sum shuffle subf swapcase toDate toDecimal typeIs \
    typeIsLike typeOf unixEpoch untilStep untitle urlJoin urlParse urlquery uuidv4 values wrap wrapWith";

/// They read only a little of their arguments, or pass one on, so they see to unknown values and marks themselves.
const SELECTORS: &str =
    "and or not index get hasKey dig default coalesce empty ternary len first last mustFirst mustLast";

pub enum Refusal {
    /// Go would refuse too. The words follow the function's name.
    Misuse(String),
    /// Go would give a result, which is not known.
    NotFollowed,
    Limit(Limit),
}

impl From<Limit> for Refusal {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

type Result<T = Value> = std::result::Result<T, Refusal>;

#[derive(Clone, Copy)]
enum Arity {
    Is(usize),
    From(usize),
}

/// Its names, separated by spaces; how many arguments it takes; and itself.
type Function = (&'static str, Arity, fn(&mut Call<'_>) -> Result);

static BY_NAME: LazyLock<FxHashMap<&str, (&Function, bool)>> = LazyLock::new(|| {
    const REST: &[Function] = &[(NOT_FOLLOWED, Arity::From(0), |_| Err(Refusal::NotFollowed))];
    let tables = [collections::ALL, data::ALL, logic::ALL, numbers::ALL, patterns::ALL, strings::ALL, REST];
    let named = tables.into_iter().flatten().flat_map(|it| it.0.split(' ').map(move |name| (name, it)));
    named.map(|(name, it)| (name, (it, crate::text::is_among(name, SELECTORS)))).collect()
});

pub fn exists(name: &str) -> bool {
    BY_NAME.contains_key(name)
}

/// Whether it writes to its first argument.
pub fn changes_its_map(name: &str) -> bool {
    matches!(name, "set" | "unset" | "merge" | "mustMerge" | "mergeOverwrite" | "mustMergeOverwrite")
}

/// What a map gives for a key that it lacks.
pub fn zero_of(map: &Value) -> Value {
    if map.holds() == Holds::OneType { Value::string("") } else { Data::Nil.into() }
}

pub fn call(name: &str, mut call: Call<'_>) -> Result {
    let ((_, arity, function), selects) = *BY_NAME.get(name).ok_or(Refusal::NotFollowed)?;
    let given = call.arguments.len();
    match *arity {
        Arity::Is(wanted) if given != wanted => {
            return misuse(format!("takes {}, but is given {given}", arguments(wanted)));
        }
        Arity::From(least) if given < least => return misuse(format!("takes at least {}", arguments(least))),
        _ => {}
    }
    if selects {
        call.budget.bytes(call.arguments.iter().filter_map(Value::as_str).map(str::len).sum())?;
        return function(&mut call);
    }
    let mark = call.arguments.iter().fold(Mark::default(), |mark, argument| mark.then(argument.mark));
    if call.arguments.iter().any(Value::has_unknown) {
        return Ok(Value::unknown(name).marked(mark));
    }
    call.budget.bytes(call.weight())?;
    let result = function(&mut call)?;
    Limit::admit_value(&result)?;
    call.budget.bytes(result.weight())?;
    Ok(result.marked(mark))
}

fn arguments(count: usize) -> String {
    crate::text::count(count, "argument")
}

fn misuse<T>(problem: impl Into<String>) -> Result<T> {
    Err(Refusal::Misuse(problem.into()))
}

fn wrong<T>(wanted: &str, given: &Value) -> Result<T> {
    misuse(format!("wants {wanted}, but is given {}", given.shape()))
}

fn string(text: impl Into<crate::yaml::Text>) -> Result {
    Ok(Value::string(text))
}

fn boolean(flag: bool) -> Result {
    Ok(Data::Bool(flag).into())
}

fn int(number: i64) -> Result {
    Ok(Data::Int(number).into())
}

/// The arguments are as many as the function's arity says.
pub struct Call<'a> {
    pub arguments: Vec<Value>,
    pub budget: &'a mut Budget,
}

impl std::ops::Index<usize> for Call<'_> {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.arguments[position]
    }
}

impl Call<'_> {
    fn weight(&self) -> usize {
        self.arguments.iter().map(Value::weight).fold(0, usize::saturating_add)
    }

    fn text(&self, position: usize) -> Result<&str> {
        self[position].as_str().map_or_else(|| wrong("a string", &self[position]), Ok)
    }

    fn int(&self, position: usize) -> Result<i64> {
        if let Data::Int(int) = self[position].data { Ok(int) } else { wrong("an integer", &self[position]) }
    }

    fn count(&self, position: usize) -> Result<usize> {
        self.int(position)?.try_into().or_else(|_| misuse("is given a negative number"))
    }

    fn list(&self, position: usize) -> Result<&[Value]> {
        if let Data::List(list) = &self[position].data { Ok(&list.content) } else { wrong("a list", &self[position]) }
    }

    /// A missing value counts as an empty map.
    fn map(&self, position: usize) -> Result<&Value> {
        match &self[position].data {
            Data::Map(map) if map.holds != Holds::OneType => Ok(&self[position]),
            Data::Missing | Data::Unknown(_) => Ok(&self[position]),
            _ => wrong("a map", &self[position]),
        }
    }
}
