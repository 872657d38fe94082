//! The rules: a file for each, with its documentation beside it.

mod diagnostic;
mod rule;

pub use diagnostic::{Diagnostic, Label};
pub use rule::{Rule, Severity};

/// Every rule, in the order of the reference.
pub const ALL: &[&Rule] = &[];

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}
