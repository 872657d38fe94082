//! The rules: a file for each, with its documentation beside it.

mod allows;
pub mod cluster;
mod diagnostic;
mod digest;
mod evidence;
mod linter;
mod overridden_edit;
mod patch_edit;
mod proposal;
pub mod reference;
mod release;
mod repository;
mod rule;
mod support;
mod usage;

mod apply_order;
mod broken_reference;
mod conflicting_patches;
mod delete_clash;
mod dependency_cycle;
mod destructive_delete;
mod double_delete;
mod dropped_documents;
mod duplicate_resource;
mod env_order;
mod exclusive_fields;
mod ignored_directive;
mod immutable_change;
mod implicit_null;
mod incomplete_element;
mod index_shift;
mod ineffective_change;
mod invalid_resource;
mod list_replaced;
mod load_restriction;
mod lost_traffic;
mod malformed_data;
mod masked_patch;
mod missing_merge_key;
mod missing_namespace;
mod multiple_deletes;
mod no_effect;
mod null_as_string;
mod ownership_conflict;
mod refused_by_policy;
mod render_error;
mod replace_clash;
mod skipped_target;
mod stuck_workload;
mod undefined_variable;
mod unknown_value;
mod unmatched_target;
mod unscoped_delete;
mod unstartable_pod;
mod unused_allow;
mod unused_file;

pub use allows::Allows;
pub use diagnostic::{Condition, Diagnostic, Identity, Label, Reach};
pub use digest::Digest;
pub use evidence::Evidence;
pub use invalid_resource::fragments_to_validate;
pub use linter::{LintResult, Linter};
pub use overridden_edit::OverrideView;
pub use patch_edit::{PatchEdit, Sharing};
pub use proposal::{Applicability, Extent, Operation, Proposal};
pub use release::ReleaseView;
pub use render_error::RULE as RENDER_ERROR;
pub use repository::RepositoryView;
pub use rule::{Check, Rule, Severity};
pub use skipped_target::RULE as SKIPPED_TARGET;
pub use unused_file::RULE as UNUSED_FILE;
use usage::Usage;

use crate::plan::Planned;
use crate::render::nearest;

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
    &implicit_null::RULE,
    &env_order::RULE,
    &unscoped_delete::RULE,
    &unknown_value::RULE,
    &malformed_data::RULE,
    &render_error::RULE,
    &skipped_target::RULE,
    &load_restriction::RULE,
    &dropped_documents::RULE,
    &multiple_deletes::RULE,
    &unused_file::RULE,
    &unused_allow::RULE,
    &immutable_change::RULE,
    &invalid_resource::RULE,
    &broken_reference::RULE,
    &duplicate_resource::RULE,
    &missing_namespace::RULE,
    &undefined_variable::RULE,
    &dependency_cycle::RULE,
    &apply_order::RULE,
    &refused_by_policy::RULE,
    &unstartable_pod::RULE,
    &stuck_workload::RULE,
    &lost_traffic::RULE,
    &ownership_conflict::RULE,
    &destructive_delete::RULE,
    &ineffective_change::RULE,
];

/// The rules whose findings break a deployment, the most harmful first. The rest follow in the order of the reference.
const BY_HARM: [&str; 13] = [
    render_error::RULE.name,
    destructive_delete::RULE.name,
    immutable_change::RULE.name,
    invalid_resource::RULE.name,
    broken_reference::RULE.name,
    duplicate_resource::RULE.name,
    dependency_cycle::RULE.name,
    apply_order::RULE.name,
    refused_by_policy::RULE.name,
    unstartable_pod::RULE.name,
    lost_traffic::RULE.name,
    stuck_workload::RULE.name,
    ownership_conflict::RULE.name,
];

/// Lower for a rule that is more harmful to ignore.
pub fn rank(name: &str) -> usize {
    BY_HARM.into_iter().chain(ALL.iter().map(|rule| rule.name)).position(|own| own == name).unwrap_or(usize::MAX)
}

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

/// Says that there is no such rule, and which one may be meant.
pub fn unknown_rule(name: &str) -> String {
    let suggestion = nearest(name, ALL.iter().map(|rule| rule.name)).map(|rule| format!("did you mean `{rule}`?"));
    format!("there is no rule `{name}`; {}", suggestion.as_deref().unwrap_or("`patchlint explain` lists them"))
}

/// What every rule does, in the order of the reference.
fn checks() -> impl Iterator<Item = &'static Check> {
    ALL.iter().flat_map(|rule| rule.checks)
}

/// The findings of the rules that need a baseline.
pub fn check_change(planned: &Planned) -> Vec<Diagnostic> {
    checks().flat_map(|check| if let Check::Change(run) = check { run(planned) } else { Vec::new() }).collect()
}

pub fn check_release(view: &ReleaseView<'_>) -> Vec<Diagnostic> {
    checks().flat_map(|check| if let Check::Release(run) = check { run(view) } else { Vec::new() }).collect()
}

pub fn check_overrides(view: &OverrideView<'_>) -> Vec<Diagnostic> {
    checks().flat_map(|check| if let Check::Overrides(run) = check { run(view) } else { Vec::new() }).collect()
}

pub fn check_cluster(view: &cluster::ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    checks().flat_map(|check| if let Check::Cluster(run) = check { run(view) } else { Vec::new() }).collect()
}
