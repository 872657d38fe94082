//! Gets a summary for each target that the run looks at, and decides which failures count. It compares nothing.

mod definitions;
mod excuses;
mod made_files;
mod side;
#[cfg(test)]
mod tests;
mod unedited;

use std::sync::Arc;

pub use definitions::redefined;
pub use excuses::Excuse;
pub use side::{Evaluated, Outcome, Side, sure_ones};
pub use unedited::Unedited;

use super::pair::{Pair, Paired, PairedRow, PairedSide, PairedTarget, Renames};
use super::renders::{Depth, Keep, Renders, Summary, Trees};
use crate::discover::{Clusters, Role, Unused};
use crate::render::PathSet;

/// For each target of a side, its summary if the run looks at it.
type Summaries = Vec<Option<Arc<Summary>>>;

pub struct Run {
    pub head: Side,
    /// Every target of the base commit is listed, but only those that changed are rendered.
    pub base: Option<Side>,
    pub pairs: Vec<Pair>,
    pub changes: Arc<PathSet>,
    pub renames: Renames,
    pub clusters: Clusters,
    /// What the pull request adds without listing it, or stops listing.
    pub unused: Vec<Unused>,
}

pub fn evaluate(paired: Paired, trees: &Trees<'_>) -> Run {
    let Paired { head, base, pairs, renames, mut clusters, unused } = paired;
    let (depth, earlier) = (&trees.depth, base.as_ref().zip(trees.base));
    let (mut after, mut before) = rayon::join(
        || summarise(&head, trees.head, depth),
        || earlier.map(|(base, renders)| summarise(base, renders, &depth.only_changed())),
    );
    if let (Some((base, _)), Some(before)) = (earlier, &before)
        && depth.is_changed_only
        && trees.head.lints()
    {
        let related = definitions::related_files((base, before), (&head, &after), trees.head.source());
        let is_related = |paired: &PairedTarget| {
            !paired.target.is_release() && trees.head.renderer.is_affected(&paired.target.recipe, &related)
        };
        if !related.is_empty() {
            summarise_more(&head, &mut after, trees.head, depth.keep, |it| it.is_checked() && is_related(it));
        }
    }
    hide_late_secrets(&head, &mut after, trees.head);
    if let (Some((base, renders)), Some(before)) = (earlier, &mut before) {
        hide_late_secrets(base, before, renders);
    }

    let head = Side::new(trees.head.renderer.clone(), head, after, depth.keep);
    let base = base
        .zip(before)
        .zip(trees.base)
        .map(|((base, before), renders)| Side::new(renders.renderer.clone(), base, before, depth.keep));
    let (head, base) = excuses::excused(head, base);
    let unedited = head.targets.iter().flat_map(|it| it.unedited_rows()).map(|row| &*row.placement);
    clusters.name_all(head.placements().chain(unedited));
    let mut run = Run { head, base, pairs, changes: depth.changes.clone(), renames, clusters, unused };
    for (number, unedited) in unedited::read(&run, trees.head) {
        run.head.targets[number].unedited = Some(unedited);
    }
    trees.head.finish();
    run
}

fn summarise(side: &PairedSide, renders: &Renders<'_>, depth: &Depth) -> Summaries {
    let mut summaries = vec![None; side.targets.len()];
    summarise_more(side, &mut summaries, renders, depth.keep, |paired| {
        // A folder that only the other side deploys had its findings on this one too.
        let is_covered = paired.rows.iter().any(|row| row.role == Role::Covered);
        paired.is_checked() && depth.includes(paired.is_changed()) || is_covered && paired.is_edited
    });
    summaries
}

fn summarise_more(
    side: &PairedSide,
    summaries: &mut Summaries,
    renders: &Renders<'_>,
    keep: Keep,
    is_due: impl Fn(&PairedTarget) -> bool,
) {
    let (mut numbers, mut targets) = (Vec::new(), Vec::new());
    for (number, paired) in side.targets.iter().enumerate() {
        if summaries[number].is_none() && is_due(paired) {
            numbers.push(number);
            targets.push((&paired.target, keep.covers(paired.is_changed())));
        }
    }
    for (number, summary) in numbers.into_iter().zip(renders.summaries(&targets)) {
        summaries[number] = Some(summary);
    }
}

fn hide_late_secrets(side: &PairedSide, summaries: &mut Summaries, renders: &Renders<'_>) {
    let rendered = side.targets.iter().zip(summaries).filter_map(|(it, summary)| Some((&it.target, summary.as_mut()?)));
    renders.hide_late_secrets(&mut Vec::from_iter(rendered));
}

impl Run {
    /// The row of the base commit that a row of the head continues.
    pub fn earlier(&self, row: &PairedRow) -> Option<(&Evaluated, &PairedRow)> {
        self.base.as_ref()?.checked_row(row.counterpart?)
    }

    /// The row of the head that continues a row of the base commit.
    pub fn later(&self, row: &PairedRow) -> Option<(&Evaluated, &PairedRow)> {
        self.head.checked_row(row.counterpart?)
    }

    /// What became of a target of the head in the base commit, if it was rendered there.
    pub fn earlier_outcome(&self, evaluated: &Evaluated) -> Option<&Outcome> {
        self.base.as_ref()?.outcome_beside(evaluated)
    }
}
