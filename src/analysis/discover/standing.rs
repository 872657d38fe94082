//! Makes the sides agree on what is not deployed.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::discover::{Discovery, Standing};

/// A root that only one side passes over is presumed on both. Otherwise a pull request could hide what it does to a
/// folder, merely by tipping the evidence.
pub(super) fn reconcile(base: &mut Discovery, head: &mut Discovery) {
    let mut in_use = FxHashSet::default();
    for row in base.targets.iter().chain(&head.targets).flat_map(|found| found.checked_rows()) {
        if !row.placement.is_undeployed() && !in_use.contains(&row.placement.root.path) {
            in_use.insert(row.placement.root.path.clone());
        }
    }
    for row in base.targets.iter_mut().chain(&mut head.targets).flat_map(|found| &mut found.rows) {
        if row.placement.is_undeployed() && in_use.contains(&row.placement.root.path) {
            Arc::make_mut(&mut row.placement).standing = Standing::Presumed;
        }
    }
}
