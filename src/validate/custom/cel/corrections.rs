//! The functions that kube-cel lacks, or has otherwise than the server.

use std::hash::BuildHasher;
use std::sync::Arc;

use chrono::DateTime;
use kube_cel::cel::common::ast::{CallExpr, Expr, operators};
use kube_cel::cel::objects::{Key, Opaque, OptionalValue};
use kube_cel::cel::parser::Expression;
use kube_cel::cel::{Context, ExecutionError, FunctionContext, ResolveResult, Value};
use rustc_hash::FxBuildHasher;

use super::meter::{self, unknown};
use super::value::{Object, opaque, optional};
use crate::validate::custom::go::{self, Url};
use crate::validate::custom::pattern;
use crate::validate::quantity::Quantity;
use crate::yaml::{Node, Origin};

pub const SELECT: &str = "@select";
pub const SELECT_OPTIONAL: &str = "@select_optional";
pub const HAS: &str = "@has";
pub const ALL: &str = "@all";
pub const EXISTS: &str = "@exists";
pub const ELEMENTS: &str = "@elements";
pub const OPTIONAL_MAP: &str = "@optional_map";

pub const TYPES: [&str; 7] = ["string", "int", "uint", "double", "bool", "bytes", "null_type"];

const MAX_URL_BYTES: usize = 2 << 10;

type Function = fn(&FunctionContext) -> ResolveResult;

/// Each takes its receiver as its first operand.
const CORRECTIONS: [(&str, Function); 26] = [
    (operators::EQUALS, |call| Ok(is_equal(call)?.into())),
    (operators::NOT_EQUALS, |call| Ok((!is_equal(call)?).into())),
    ("size", size),
    ("type", type_of),
    ("dyn", |call| operand(call, 0)),
    ("string", string),
    ("contains", |call| Ok(text(call, 0)?.contains(&**text(call, 1)?).into())),
    ("split", split),
    ("or", |call| inner(call)?.map_or_else(|| operand(call, 1), |value| Ok(optional(Some(value))))),
    ("orValue", |call| inner(call)?.map_or_else(|| operand(call, 1), Ok)),
    ("matches", |call| Ok((!found(call, 1)?.is_empty()).into())),
    ("find", |call| Ok(found(call, 1)?.pop().unwrap_or_else(|| "".into()))),
    ("findAll", |call| Ok(Value::List(Arc::new(found(call, usize::MAX)?)))),
    ("duration", duration),
    ("quantity", quantity),
    ("isQuantity", |call| Ok(parsed_quantity(&text(call, 0)?)?.is_some().into())),
    ("url", |call| Ok(Value::Opaque(Arc::new(parsed_url(call)?.ok_or_else(|| malformed("url"))?)))),
    ("isURL", |call| Ok(Url::parse(&text(call, 0)?).is_some().into())),
    ("getScheme", |call| part_of_url(call, |url| Some(&url.scheme))),
    ("getHost", |call| part_of_url(call, |url| Some(&url.host))),
    ("getHostname", |call| part_of_url(call, |url| Some(url.name_and_port().0))),
    ("getPort", |call| part_of_url(call, |url| Some(url.name_and_port().1))),
    ("getEscapedPath", |call| {
        part_of_url(call, |url| {
            url.path.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~".contains(c)).then_some(&url.path)
        })
    }),
    ("timestamp", timestamp),
    ("semver", semver),
    ("validate", validate),
];

/// What selections and macros are rewritten to.
const CONSTRUCTS: [(&str, Function); 7] = [
    (SELECT, |call| select(call, false)),
    (SELECT_OPTIONAL, |call| select(call, true)),
    (HAS, |call| Ok(field(&operand(call, 0)?, &text(call, 1)?)?.is_some().into())),
    (ALL, |call| quantify(call, false)),
    (EXISTS, |call| quantify(call, true)),
    (ELEMENTS, |call| Ok(Value::List(elements(&operand(call, 0)?)?))),
    (OPTIONAL_MAP, optional_map),
];

pub fn register(context: &mut Context) {
    for (name, function) in CORRECTIONS {
        context.add_function(&format!("@{name}"), function);
    }
    for (name, function) in CONSTRUCTS {
        context.add_function(name, function);
    }
}

/// The name of the correction for a function, if it has one.
pub fn in_place_of(function: &str) -> Option<String> {
    CORRECTIONS.iter().any(|(name, _)| *name == function).then(|| format!("@{function}"))
}

/// The interpreter has no value for a type, so a string stands for it.
pub fn type_named(name: &str) -> String {
    format!("\0type {name}")
}

impl Opaque for Url {
    fn runtime_type_name(&self) -> &str {
        "URL"
    }
}

fn operand(call: &FunctionContext, position: usize) -> ResolveResult {
    call.ptx.resolve(call.args.get(position).ok_or_else(unknown)?)
}

fn text(call: &FunctionContext, position: usize) -> Result<Arc<String>, ExecutionError> {
    if let Value::String(text) = operand(call, position)? { Ok(text) } else { Err(unknown()) }
}

/// What the first operand holds, which is an optional value.
fn inner(call: &FunctionContext) -> Result<Option<Value>, ExecutionError> {
    Ok(opaque::<OptionalValue>(&operand(call, 0)?).ok_or_else(unknown)?.value().cloned())
}

fn malformed(function: &str) -> ExecutionError {
    ExecutionError::function_error(function, "malformed")
}

fn field(holder: &Value, name: &Arc<String>) -> Result<Option<Value>, ExecutionError> {
    if let Some(object) = opaque::<Object>(holder) {
        Ok(object.fields.get(&**name).cloned())
    } else if let Some(optional) = opaque::<OptionalValue>(holder) {
        optional.value().map_or(Ok(None), |holder| field(holder, name))
    } else if let Value::Map(map) = holder {
        Ok(map.map.get(&Key::String(name.clone())).cloned())
    } else {
        Err(unknown())
    }
}

fn select(call: &FunctionContext, is_optional: bool) -> ResolveResult {
    let (holder, name) = (operand(call, 0)?, text(call, 1)?);
    let value = field(&holder, &name)?;
    if is_optional || opaque::<OptionalValue>(&holder).is_some() {
        return Ok(optional(value));
    }
    value.ok_or(ExecutionError::NoSuchKey(name))
}

/// A list's elements, or a map's keys in an order that is the same in every run.
fn elements(range: &Value) -> Result<Arc<Vec<Value>>, ExecutionError> {
    match range {
        Value::List(items) => Ok(items.clone()),
        Value::Map(map) => {
            let mut keys: Vec<&Key> = map.map.keys().collect();
            keys.sort();
            Ok(Arc::new(keys.into_iter().map(Value::from).collect()))
        }
        _ => Err(unknown()),
    }
}

/// One element that gives `decisive` decides, even if the condition is an error for others.
fn quantify(call: &FunctionContext, decisive: bool) -> ResolveResult {
    let (range, condition) = (operand(call, 0)?, call.args.last().ok_or_else(unknown)?);
    let (first, second) = (text(call, 1)?, if call.args.len() == 4 { Some(text(call, 2)?) } else { None });
    let (mut scope, mut result) = (call.ptx.new_inner_scope(), Ok(Value::Bool(!decisive)));
    for (index, element) in (0i64..).zip(elements(&range)?.iter()) {
        meter::spend(1)?;
        let (key, value) = match (&range, element) {
            _ if second.is_none() => (element.clone(), None),
            (Value::Map(_), Value::String(key)) => (element.clone(), field(&range, key)?),
            (Value::List(_), _) => (Value::Int(index), Some(element.clone())),
            _ => return Err(unknown()),
        };
        scope.add_variable_from_value(&**first, key);
        if let Some((name, value)) = second.as_ref().zip(value) {
            scope.add_variable_from_value(&***name, value);
        }
        match scope.resolve(condition) {
            Ok(Value::Bool(holds)) if holds == decisive => return Ok(Value::Bool(decisive)),
            Ok(Value::Bool(_)) => {}
            Ok(_) => result = Err(unknown()),
            Err(error) => result = Err(error),
        }
    }
    result
}

fn optional_map(call: &FunctionContext) -> ResolveResult {
    let Some(value) = inner(call)? else { return Ok(optional(None)) };
    let mut scope = call.ptx.new_inner_scope();
    scope.add_variable_from_value(&**text(call, 1)?, value);
    Ok(optional(Some(scope.resolve(call.args.last().ok_or_else(unknown)?)?)))
}

/// The server ignores the order of some lists, and which those are is lost here.
fn is_equal(call: &FunctionContext) -> Result<bool, ExecutionError> {
    let (left, right) = (operand(call, 0)?, operand(call, 1)?);
    if left == right {
        return Ok(true);
    }
    let may_be_reordered = meter::with(|meter| meter.has_unordered_list)
        && matches!(left, Value::List(_) | Value::Map(_) | Value::Opaque(_))
        && hash_without_order(&left) == hash_without_order(&right);
    if may_be_reordered { Err(unknown()) } else { Ok(false) }
}

fn hash_without_order(value: &Value) -> u64 {
    let sum = |hashes: &mut dyn Iterator<Item = u64>| FxBuildHasher.hash_one(hashes.fold(1, u64::wrapping_add));
    if let Some(object) = opaque::<Object>(value) {
        return sum(&mut object
            .fields
            .iter()
            .map(|(key, value)| FxBuildHasher.hash_one((key, hash_without_order(value)))));
    }
    match opaque(value).and_then(OptionalValue::value).unwrap_or(value) {
        inner if !std::ptr::eq(inner, value) => hash_without_order(inner),
        Value::List(items) => sum(&mut items.iter().map(hash_without_order)),
        Value::Map(map) => {
            sum(&mut map.map.iter().map(|(key, it)| FxBuildHasher.hash_one((key, hash_without_order(it)))))
        }
        Value::Timestamp(time) => FxBuildHasher.hash_one(time),
        other => FxBuildHasher.hash_one(format!("{other:?}")),
    }
}

fn size(call: &FunctionContext) -> ResolveResult {
    let size = match operand(call, 0)? {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) => items.len(),
        Value::Map(map) => map.map.len(),
        _ => return Err(unknown()),
    };
    Ok(Value::Int(size as i64))
}

fn type_of(call: &FunctionContext) -> ResolveResult {
    let name = match operand(call, 0)? {
        Value::String(_) => "string",
        Value::Int(_) => "int",
        Value::UInt(_) => "uint",
        Value::Float(_) => "double",
        Value::Bool(_) => "bool",
        Value::Bytes(_) => "bytes",
        Value::Null => "null_type",
        _ => return Err(unknown()),
    };
    Ok(type_named(name).into())
}

/// kube-cel's own function, for operands that have been checked.
fn original(call: &FunctionContext, function: &str, operands: Vec<Value>) -> ResolveResult {
    let (mut scope, mut args) = (call.ptx.new_inner_scope(), Vec::new());
    for operand in operands {
        let name = format!("@operand{}", args.len());
        scope.add_variable_from_value(&name, operand);
        args.push(Expression { id: 0, expr: Expr::Ident(name) });
    }
    scope.resolve(&Expression {
        id: 0,
        expr: Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args }),
    })
}

fn string(call: &FunctionContext) -> ResolveResult {
    match operand(call, 0)? {
        Value::Bool(truth) => Ok(truth.to_string().into()),
        // Go prints these otherwise.
        Value::Float(_) | Value::Duration(_) | Value::Timestamp(_) => Err(unknown()),
        other => original(call, "string", vec![other]),
    }
}

fn split(call: &FunctionContext) -> ResolveResult {
    let (whole, separator) = (text(call, 0)?, text(call, 1)?);
    let most = match call.args.get(2).map(|_| operand(call, 2)).transpose()? {
        None => usize::MAX,
        Some(Value::Int(most)) => usize::try_from(most).unwrap_or(usize::MAX),
        Some(_) => return Err(unknown()),
    };
    meter::spend(whole.matches(&**separator).count())?;
    let parts: Vec<Value> = match separator.is_empty() {
        true if most == usize::MAX => whole.chars().map(|character| character.to_string().into()).collect(),
        true => return Err(unknown()),
        false => whole.splitn(most, &**separator).map(Value::from).collect(),
    };
    Ok(Value::List(Arc::new(parts)))
}

/// The first `most` matches of the second operand in the first.
fn found(call: &FunctionContext, most: usize) -> Result<Vec<Value>, ExecutionError> {
    let (whole, source) = (text(call, 0)?, text(call, 1)?);
    let paid = || meter::with(|meter| pattern::compiled(&source, &whole, &mut meter.budget)).ok_or_else(unknown);
    let mut matches = Vec::new();
    for found in paid()?.find_iter(whole.as_str()).take(most) {
        matches.push(Value::from(whole.get(found.range()).ok_or_else(unknown)?));
        // Each further search may read all the text again.
        if most > 1 {
            paid()?;
        }
    }
    Ok(matches)
}

fn duration(call: &FunctionContext) -> ResolveResult {
    match operand(call, 0)? {
        Value::String(text) => go::duration(&text).map(Value::Duration).ok_or_else(|| malformed("duration")),
        duration @ Value::Duration(_) => Ok(duration),
        _ => Err(unknown()),
    }
}

/// In UTC, in which the server gives a time's hour or day.
fn timestamp(call: &FunctionContext) -> ResolveResult {
    let time = DateTime::parse_from_rfc3339(&text(call, 0)?).map_err(|_| unknown())?;
    Ok(Value::Timestamp(time.to_utc().into()))
}

/// What follows a `+` has no bearing on the order of versions.
fn semver(call: &FunctionContext) -> ResolveResult {
    let mut version = semver::Version::parse(&text(call, 0)?).map_err(|_| unknown())?;
    version.build = semver::BuildMetadata::EMPTY;
    original(call, "semver", vec![version.to_string().into()])
}

/// The server lets a subdomain have long labels, and a UUID go without dashes.
fn validate(call: &FunctionContext) -> ResolveResult {
    let written = text(call, 1)?;
    let is_bare_uuid = written.replace('-', "").len() == 32 && written.len() < 36;
    if is_bare_uuid || written.split('.').any(|label| label.len() > 63) {
        return Err(unknown());
    }
    original(call, "validate", vec![operand(call, 0)?, Value::String(written)])
}

fn parsed_quantity(text: &str) -> Result<Option<Quantity>, ExecutionError> {
    // Go takes a suffix without a number as zero.
    if !text.is_empty() && !text.contains(|c: char| c.is_ascii_digit()) && text.len() <= 4 {
        return Err(unknown());
    }
    Ok(Quantity::of(&Node::string(text, Origin::NONE)).filter(|_| text.trim() == text))
}

fn quantity(call: &FunctionContext) -> ResolveResult {
    let written = text(call, 0)?;
    let size = parsed_quantity(&written)?.ok_or_else(|| malformed("quantity"))?;
    // kube-cel overflows on the very large and the very exact.
    let is_modest = written.len() <= 24
        && size == size.rounded_up_to_thousandths()
        && parsed_quantity("-1E")? < Some(size)
        && Some(size) < parsed_quantity("1E")?;
    if !is_modest {
        return Err(unknown());
    }
    original(call, "quantity", vec![Value::String(written)]).map_err(|_| unknown())
}

fn parsed_url(call: &FunctionContext) -> Result<Option<Url>, ExecutionError> {
    let written = text(call, 0)?;
    // What a URL holds is not weighed again.
    if written.len() > MAX_URL_BYTES {
        return Err(unknown());
    }
    let without_fragment = written.split('#').next().unwrap_or_default();
    Ok(Url::parse(&written).and(Url::parse(without_fragment)))
}

fn part_of_url(call: &FunctionContext, part: fn(&Url) -> Option<&str>) -> ResolveResult {
    opaque::<Url>(&operand(call, 0)?).and_then(part).map(Value::from).ok_or_else(unknown)
}
