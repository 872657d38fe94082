//! The targets of one commit, and what became of each.

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Excuse, Summaries, Unedited};
use crate::analysis::pair::{PairedRow, PairedSide, PairedTarget, RowId, Surroundings};
use crate::analysis::renders::{Keep, Status, Summary};
use crate::analysis::select::AnalysisError;
use crate::baseline::{Deployment, RecordedCopy};
use crate::discover::{Output, Placement, Role};
use crate::render::{Object, Renderer};
use crate::rules::cluster::Inventory;
use crate::source::Files;
use crate::yaml::{Node, Origin};

/// One commit's targets.
pub struct Side {
    pub renderer: Arc<Renderer>,
    pub targets: Vec<Evaluated>,
    pub surroundings: Surroundings,
}

/// A paired target, with what became of it.
pub struct Evaluated {
    pub(super) paired: PairedTarget,
    /// `None` if the run does not look at it.
    pub outcome: Option<Outcome>,
    /// For a release that the change does not edit, and can reach.
    pub unedited: Option<Unedited>,
}

pub struct Outcome {
    pub summary: Arc<Summary>,
    pub excuse: Option<Excuse>,
    /// It fails in the same way on both sides, so what it does render can still be compared.
    pub fails_alike: bool,
    /// This run has a use for its objects. An earlier one may have had them kept for a reason of its own.
    keeps_objects: bool,
}

impl Outcome {
    pub fn status(&self) -> Status {
        match &self.excuse {
            Some(excuse) if excuse.is_whole() => Status::Skipped,
            _ => self.summary.status,
        }
    }

    pub fn fails(&self) -> bool {
        self.status() == Status::Failed
    }

    /// What a template prints before it is filled in is nobody's object.
    fn is_template(&self) -> bool {
        matches!(self.excuse, Some(Excuse::Failures { is_template: true, .. }))
    }

    /// Those that are known, if they were to be kept.
    pub fn objects(&self) -> Option<&Arc<[Object]>> {
        if self.keeps_objects && !self.is_template() { self.summary.objects.as_ref() } else { None }
    }

    pub fn suspects(&self) -> &[Object] {
        if self.is_template() { &[] } else { &self.summary.suspects }
    }

    pub fn inventory(&self) -> Arc<Inventory> {
        if self.is_template() { Arc::default() } else { self.summary.inventory.clone() }
    }

    /// Its objects, or else its CRDs.
    pub fn kept_nodes(&self) -> impl Iterator<Item = &Node> {
        let definitions = if self.keeps_objects { &[][..] } else { &self.summary.definitions };
        self.objects().into_iter().flat_map(|objects| objects.iter()).map(|object| &object.node).chain(definitions)
    }
}

impl Deref for Evaluated {
    type Target = PairedTarget;

    fn deref(&self) -> &PairedTarget {
        &self.paired
    }
}

impl Evaluated {
    pub fn objects(&self) -> Option<&Arc<[Object]>> {
        self.outcome.as_ref()?.objects()
    }

    /// Empty if they are not known, or were not kept.
    pub fn kept_objects(&self) -> &[Object] {
        self.objects().map_or(&[], |objects| objects)
    }

    /// Each checked row with the objects that await their CRD, and so for an unedited release that was rendered.
    pub fn suspects_by_row(&self) -> Vec<(&PairedRow, &[Object])> {
        let own = self.outcome.as_ref().map_or(&[][..], Outcome::suspects);
        let mut rows = Vec::from_iter(self.checked_rows().map(|row| (row, own)));
        if let Some(summary) = self.unedited.as_ref().and_then(|unedited| unedited.summary.as_ref()) {
            rows.extend(self.unedited_rows().map(|row| (row, &summary.suspects[..])));
        }
        rows
    }

    pub fn fails(&self) -> bool {
        self.outcome.as_ref().is_some_and(Outcome::fails)
    }

    /// For a release, the line that makes it another than `earlier`.
    pub fn reinstalled_at(&self, earlier: &Self) -> Option<Origin> {
        let [before, after] = [earlier, self].map(|it| it.outcome.as_ref()?.summary.charts.first());
        after?.reinstalled_at(before?)
    }

    pub fn is_rendered(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.status() == Status::Rendered)
    }
}

pub fn sure_ones(objects: &[Object]) -> Arc<[Object]> {
    objects.iter().filter(|object| !object.is_unsure).cloned().collect()
}

impl Side {
    pub(super) fn new(renderer: Arc<Renderer>, side: PairedSide, summaries: Summaries, keep: Keep) -> Self {
        let mut targets = Vec::with_capacity(summaries.len());
        for (paired, summary) in side.targets.into_iter().zip(summaries) {
            let keeps_objects = keep.covers(paired.is_changed());
            let outcome = summary.map(|summary| Outcome { summary, excuse: None, fails_alike: false, keeps_objects });
            targets.push(Evaluated { paired, outcome, unedited: None });
        }
        Self { renderer, targets, surroundings: side.surroundings }
    }

    /// The targets that have a row to check.
    pub fn checked(&self) -> impl Iterator<Item = &Evaluated> {
        self.targets.iter().filter(|evaluated| evaluated.is_checked())
    }

    /// The targets that were rendered, or tried.
    pub fn results(&self) -> impl Iterator<Item = (&Evaluated, &Outcome)> {
        self.checked().filter_map(|evaluated| Some((evaluated, evaluated.outcome.as_ref()?)))
    }

    /// Each row that the run checks.
    pub fn rows(&self) -> impl Iterator<Item = (RowId, &Evaluated, &PairedRow)> {
        self.targets.iter().enumerate().flat_map(|(target, evaluated)| {
            let checked = evaluated.rows.iter().enumerate().filter(|(_, row)| row.role.is_checked());
            checked.map(move |(number, row)| (RowId { target, row: number }, evaluated, row))
        })
    }

    pub fn row(&self, id: RowId) -> (&Evaluated, &PairedRow) {
        let evaluated = &self.targets[id.target];
        (evaluated, &evaluated.rows[id.row])
    }

    pub fn checked_row(&self, id: RowId) -> Option<(&Evaluated, &PairedRow)> {
        Some(self.row(id)).filter(|(_, row)| row.role.is_checked())
    }

    /// What became on this side of a target of the other.
    pub(super) fn outcome_beside(&self, other: &Evaluated) -> Option<&Outcome> {
        other.checked_rows().find_map(|row| self.checked_row(row.counterpart?)?.0.outcome.as_ref())
    }

    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.rows().map(|(.., row)| &*row.placement)
    }

    pub fn roots(&self) -> FxHashSet<&str> {
        self.placements().map(|placement| placement.root.path.as_str()).collect()
    }

    /// The rows that it has and passes over, by their folders in a baseline.
    pub fn passed_over_copies(&self) -> FxHashSet<String> {
        let mut folders = FxHashSet::default();
        for evaluated in &self.targets {
            for row in
                evaluated.rows.iter().filter(|row| matches!(row.role, Role::UnchangedRelease | Role::NotAskedFor))
            {
                let deployment = row.deployer().and_then(|deployer| Deployment::new(&row.placement, deployer));
                let copy = RecordedCopy { target: evaluated.target.name.clone(), deployment, objects: Arc::default() };
                folders.insert(copy.folder_name());
            }
        }
        folders
    }

    /// One for each target whose objects were kept, in however many clusters it is. Of a skipped target, it has
    /// those that are known in full.
    pub fn outputs(&self) -> Vec<Output> {
        self.outputs_where(|_| true)
    }

    /// Only those of the targets that rendered in full.
    pub fn whole_outputs(&self) -> Vec<Output> {
        self.outputs_where(|status| status == Status::Rendered)
    }

    fn outputs_where(&self, counts: fn(Status) -> bool) -> Vec<Output> {
        let mut outputs = Vec::new();
        for (evaluated, outcome) in self.results().filter(|(_, outcome)| counts(outcome.status()) && !outcome.fails()) {
            let Some(objects) = outcome.objects() else { continue };
            let objects = if outcome.summary.unread.is_some() { sure_ones(objects) } else { objects.clone() };
            let (target, rows) = (&evaluated.target, Vec::from_iter(evaluated.checked_rows()));
            let placement = if let [only] = &rows[..] { Some(only.placement.clone()) } else { None };
            let delivery = rows.first().map_or_else(|| target.delivery(), |row| row.delivery(target));
            outputs.push(Output { target: target.name.clone(), placement, delivery, objects });
        }
        outputs
    }

    /// The reusable patches that did some work in any target, and the values that a patch changed.
    pub fn useful(&self) -> FxHashSet<Origin> {
        self.results().flat_map(|(_, outcome)| &outcome.summary.lint.useful).copied().collect()
    }

    /// Fails if a target did, since its resources would look deleted. Returns a note for each skipped one.
    pub fn require_rendered(&self, files: &Files) -> Result<Vec<String>, AnalysisError> {
        let (mut failed, mut skipped) = (Vec::new(), Vec::new());
        for (evaluated, outcome) in self.results() {
            let (name, reason) = (&evaluated.target.name, outcome.summary.reason(files).unwrap_or_default());
            match outcome.status() {
                Status::Rendered => {}
                Status::Failed => failed.push(format!("{name} does not render: {reason}")),
                Status::Skipped => skipped.push(format!("{name} is skipped: {reason}")),
            }
        }
        if failed.is_empty() { Ok(skipped) } else { Err(AnalysisError::NotRendered(failed)) }
    }
}
