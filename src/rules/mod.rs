//! The rules: a file for each, with its documentation beside it.

mod clashes;
mod diagnostic;
mod linter;
mod losses;
mod rule;

mod conflicting_patches;
mod delete_clash;
mod double_delete;
mod dropped_documents;
mod env_order;
mod exclusive_fields;
mod ignored_directive;
mod incomplete_element;
mod index_shift;
mod list_replaced;
mod load_restriction;
mod masked_patch;
mod missing_merge_key;
mod multiple_deletes;
mod no_effect;
mod null_as_string;
mod render_error;
mod replace_clash;
mod skipped_target;
mod unmatched_target;
mod unscoped_delete;
pub mod unused_allow;
pub mod unused_file;

pub use diagnostic::{Diagnostic, Label};
pub use linter::{Linter, Verdicts};
pub use rule::{Check, Rule, Severity};

/// Every rule, in the order of the reference.
pub const ALL: &[&Rule] = &[
    &conflicting_patches::RULE,
    &delete_clash::RULE,
    &double_delete::RULE,
    &replace_clash::RULE,
    &unmatched_target::RULE,
    &index_shift::RULE,
    &no_effect::RULE,
    &masked_patch::RULE,
    &list_replaced::RULE,
    &ignored_directive::RULE,
    &missing_merge_key::RULE,
    &incomplete_element::RULE,
    &exclusive_fields::RULE,
    &null_as_string::RULE,
    &env_order::RULE,
    &unscoped_delete::RULE,
    &render_error::RULE,
    &skipped_target::RULE,
    &load_restriction::RULE,
    &dropped_documents::RULE,
    &multiple_deletes::RULE,
    &unused_file::RULE,
    &unused_allow::RULE,
];

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}
