//! The targets of one side, each row knowing its counterpart on the other.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::RowId;
use crate::discover::{Discovered, Discovery, LocalCharts, Placement, Role, Row, Target, Unfollowed};
use crate::gitops::{Delivery, Deployer, Guesses};
use crate::render::GapKind;

pub struct PairedSide {
    pub targets: Vec<PairedTarget>,
    pub surroundings: Surroundings,
}

/// What a search found besides its targets. [`Discovery`] explains each.
pub struct Surroundings {
    pub unfollowed: Unfollowed,
    pub passed_over: Vec<(String, GapKind)>,
    pub guesses: Guesses,
    pub value_files: FxHashSet<String>,
    pub test_files: FxHashSet<String>,
    pub charts: LocalCharts,
}

pub struct PairedTarget {
    pub target: Target,
    /// With those that the run does not check.
    pub rows: Vec<PairedRow>,
    /// It reads one of the changed files.
    pub is_edited: bool,
    pub is_named: bool,
    pub has_deployers: bool,
    /// Its deploying object is in a file outside the search.
    pub is_outside: bool,
}

#[derive(Clone)]
pub struct PairedRow {
    pub placement: Arc<Placement>,
    pub deployer: Option<Arc<Deployer>>,
    pub is_root: bool,
    pub role: Role,
    /// These two repeat its pair.
    pub is_changed: bool,
    pub counterpart: Option<RowId>,
}

impl PairedRow {
    pub fn deployer(&self) -> Option<&Deployer> {
        self.deployer.as_deref()
    }

    /// Deployers that share a target may still differ in how they apply and prune.
    pub fn delivery(&self, target: &Target) -> Delivery {
        self.deployer().map_or_else(|| target.delivery(), |deployer| deployer.delivery.clone())
    }
}

impl PairedSide {
    pub(super) fn of(found: Discovery) -> Self {
        let Discovery { targets, unfollowed, passed_over, guesses, value_files, test_files, charts, .. } = found;
        let row = |Row { placement, deployer, is_root, role }| PairedRow {
            placement,
            deployer,
            is_root,
            role,
            is_changed: false,
            counterpart: None,
        };
        let target = |Discovered { target, rows, is_edited, is_named, has_deployers, is_outside }| {
            let rows = rows.into_iter().map(row).collect();
            PairedTarget { target, rows, is_edited, is_named, has_deployers, is_outside }
        };
        let surroundings = Surroundings { unfollowed, passed_over, guesses, value_files, test_files, charts };
        Self { targets: targets.into_iter().map(target).collect(), surroundings }
    }

    pub(super) fn join(&mut self, id: Option<RowId>, counterpart: Option<RowId>, is_changed: bool) {
        if let Some(RowId { target, row }) = id {
            let row = &mut self.targets[target].rows[row];
            (row.counterpart, row.is_changed) = (counterpart, is_changed);
        }
    }

    pub(super) fn give_role(&mut self, id: Option<RowId>, role: Role) {
        if let Some(RowId { target, row }) = id {
            self.targets[target].rows[row].role = role;
        }
    }
}

impl PairedTarget {
    /// Those that the run checks.
    pub fn checked_rows(&self) -> impl Iterator<Item = &PairedRow> + Clone {
        self.rows.iter().filter(|row| row.role.is_checked())
    }

    /// Those of a release that runs in a cluster, and has the same inputs on both sides.
    pub fn unedited_rows(&self) -> impl Iterator<Item = &PairedRow> + Clone {
        self.rows.iter().filter(|row| row.role == Role::UnchangedRelease && !row.placement.is_undeployed())
    }

    pub fn is_checked(&self) -> bool {
        self.checked_rows().next().is_some()
    }

    pub fn is_undeployed(&self) -> bool {
        self.is_checked() && self.checked_rows().all(|row| row.placement.is_undeployed())
    }

    pub fn is_changed(&self) -> bool {
        self.checked_rows().any(|row| row.is_changed)
    }
}
