//! Counts a running rule's steps, and notices when its result may not be the server's.

use std::cell::RefCell;

use kube_cel::cel::{Context, ExecutionError, FunctionContext, ResolveResult};

use super::value::{Use, weight};
use crate::validate::custom::budget::{Budget, STEPS_OF_RULE};

/// Each of these gives its one operand back, and charges for what is about to be done with it.
pub const COPY: &str = "@copy";
pub const COMPARE: &str = "@compare";
pub const COMPARE_PAIRS: &str = "@compare_pairs";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Certainty {
    #[default]
    Sure,
    /// `&&` and `||` can hide an error that the server would not have had.
    Unsure,
}

#[derive(Default)]
pub struct Meter {
    pub budget: Budget,
    pub certainty: Certainty,
    pub has_unordered_list: bool,
}

thread_local! {
    /// The interpreter hands its functions no state.
    static METER: RefCell<Meter> = RefCell::default();
}

pub fn with<T>(read: impl FnOnce(&mut Meter) -> T) -> T {
    METER.with_borrow_mut(read)
}

/// Runs one rule on its share of `budget`.
pub fn run<T>(budget: &mut Budget, has_unordered_list: bool, rule: impl FnOnce() -> T) -> (T, Certainty) {
    let withheld = budget.steps.saturating_sub(STEPS_OF_RULE);
    budget.steps -= withheld;
    METER.set(Meter { budget: std::mem::take(budget), certainty: Certainty::Sure, has_unordered_list });
    let result = rule();
    let meter = METER.take();
    *budget = meter.budget;
    budget.steps += withheld;
    (result, meter.certainty)
}

pub fn unknown() -> ExecutionError {
    with(|meter| meter.certainty = Certainty::Unsure);
    ExecutionError::NoSuchOverload
}

/// Why the server would fail too, if it would.
pub fn cause(error: &ExecutionError) -> Option<&'static str> {
    match error {
        ExecutionError::NoSuchKey(_) => Some("reads a field or key that is not set"),
        ExecutionError::IndexOutOfBounds(_) => Some("reads an element that is not there"),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => Some("divides by zero"),
        ExecutionError::FunctionError { function, .. } => match function.as_str() {
            "duration" | "quantity" | "url" | "int" | "ip" | "cidr" => Some("converts a value that has the wrong form"),
            "substring" | "charAt" => Some("reads past the end of a string"),
            _ => None,
        },
        _ => None,
    }
}

pub fn register(context: &mut Context) {
    context.add_function(COPY, |call: &FunctionContext| metered(call, Use::Copy, 1));
    context.add_function(COMPARE, |call: &FunctionContext| metered(call, Use::Compare, 1));
    context.add_function(COMPARE_PAIRS, |call: &FunctionContext| metered(call, Use::Compare, 2));
}

pub fn spend(steps: usize) -> Result<(), ExecutionError> {
    with(|meter| meter.budget.spend(steps)).ok_or_else(unknown)
}

fn metered(call: &FunctionContext, usage: Use, power: u32) -> ResolveResult {
    spend(1)?;
    let value = call.ptx.resolve(call.args.first().ok_or_else(unknown)?);
    let value = value.map_err(|error| if cause(&error).is_some() { error } else { unknown() })?;
    spend(weight(&value, usage).saturating_pow(power))?;
    Ok(value)
}
