//! CEL, through the crate kube-cel.
//!
//! That has no bound on a rule's cost, and differs from the server in places. So a rule is parsed, rewritten to count
//! its steps and to call `corrections` there, and only then run.

mod corrections;
mod meter;
mod rewrite;
mod value;

pub use value::Input;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use kube_cel::KubeCelExt;
use kube_cel::cel::parser::{Expression, Parser};
use kube_cel::cel::{Context, Value};

use super::budget::Budget;
use super::cache::Cache;
use crate::yaml::Node;

const MAX_SOURCE_BYTES: usize = 4 << 10;
const MAX_BRACKETS: u16 = 24;
const STEPS_TO_PARSE_A_BYTE: usize = 100;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Holds,
    Broken,
    /// It ends in an error on the server too. The words follow "The rule", and quote no value.
    Fails(&'static str),
    Unknown,
}

/// With `is_old_optional`, `oldSelf` is an optional value.
pub fn evaluate(rule: &str, own: &Input, old: Option<&Input>, is_old_optional: bool, budget: &mut Budget) -> Verdict {
    evaluate_as("self", rule, own, old, is_old_optional, budget)
}

/// The `object` of an admission policy.
pub struct PolicyInput(Input);

impl PolicyInput {
    pub fn of(object: &Node) -> Option<Self> {
        Input::of(object, &Node::null(object.origin), true, &mut Budget::of_resource()).map(Self)
    }

    /// `None` if it needs more than the object, or ends in an error.
    pub fn holds(&self, expression: &str) -> Option<bool> {
        match evaluate_as("object", expression, &self.0, None, false, &mut Budget::of_resource()) {
            Verdict::Holds => Some(true),
            Verdict::Broken => Some(false),
            Verdict::Fails(_) | Verdict::Unknown => None,
        }
    }
}

fn evaluate_as(
    name: &str,
    rule: &str,
    own: &Input,
    old: Option<&Input>,
    is_old_optional: bool,
    budget: &mut Budget,
) -> Verdict {
    static RULES: Cache<Expression> = Cache::new();
    static FUNCTIONS: LazyLock<Context> = LazyLock::new(|| {
        let mut context = Context::default().with_all();
        corrections::register(&mut context);
        meter::register(&mut context);
        context
    });
    let is_affordable =
        rule.len() <= MAX_SOURCE_BYTES && budget.spend_once(rule, rule.len() * STEPS_TO_PARSE_A_BYTE).is_some();
    let weight = own.weight + old.map_or(0, |old| old.weight);
    if !is_affordable || budget.spend(weight).is_none() {
        return Verdict::Unknown;
    }
    let Some(expression) = RULES.get(rule, compile) else { return Verdict::Unknown };

    let mut scope = FUNCTIONS.new_inner_scope();
    scope.add_variable_from_value(name, own.value.clone());
    let earlier = old.map(|old| old.value.clone());
    if let Some(earlier) = if is_old_optional { Some(value::optional(earlier)) } else { earlier } {
        scope.add_variable_from_value("oldSelf", earlier);
    }
    let has_unordered_list = own.has_unordered_list || old.is_some_and(|old| old.has_unordered_list);
    let run = || catch_unwind(AssertUnwindSafe(|| scope.resolve(&expression)));
    match meter::run(budget, has_unordered_list, run) {
        (Ok(Ok(Value::Bool(true))), _) => Verdict::Holds,
        (Ok(Ok(Value::Bool(false))), meter::Certainty::Sure) => Verdict::Broken,
        (Ok(Err(error)), meter::Certainty::Sure) => meter::cause(&error).map_or(Verdict::Unknown, Verdict::Fails),
        _ => Verdict::Unknown,
    }
}

fn compile(rule: &str) -> Option<Expression> {
    let parse = || Parser::new().enable_optional_syntax(true).max_recursion_depth(MAX_BRACKETS).parse(rule).ok();
    rewrite::rewrite(catch_unwind(parse).ok()??)
}
