//! Gathers the CRDs that a run has seen, each with the clusters that have it.

use crate::analysis::evaluate::{Evaluated, Run, Side, redefined};
use crate::analysis::pair::PairedRow;
use crate::baseline::Baseline;
use crate::plan::{Catalog, Holding};
use crate::schema::SuppliedSchemas;
use crate::yaml::Node;

/// As it is after the merge.
pub fn of_head(run: &Run, baseline: Option<&Baseline>, supplied: SuppliedSchemas) -> Catalog {
    let former = match baseline {
        Some(baseline) => baseline.objects().map(|(name, it)| Holding::unplaced(name, vec![&it.node])).collect(),
        None => Vec::from_iter(run.base.iter().flat_map(|base| holdings(base, |_| true))),
    };
    Catalog::new(&holdings(&run.head, |_| true), &former, supplied, run.clusters.clone())
}

/// That of the base commit, if the pull request adds or edits a CRD.
pub fn of_base(run: &Run, supplied: SuppliedSchemas) -> Option<Catalog> {
    let base = run.base.as_ref().filter(|base| !redefined(base, &run.head).is_empty())?;
    let mut all = holdings(base, |row| row.is_changed);
    all.extend(holdings(&run.head, |row| !row.is_changed));
    Some(Catalog::new(&all, &[], supplied, run.clusters.clone()))
}

fn holdings(side: &Side, counts: fn(&PairedRow) -> bool) -> Vec<Holding<'_>> {
    let mut all = Vec::new();
    for evaluated in &side.targets {
        if let Some(outcome) = &evaluated.outcome {
            all.extend(holding(evaluated, evaluated.checked_rows().filter(|row| counts(row)), outcome.kept_nodes()));
        }
        if let Some(summary) = evaluated.unedited.as_ref().and_then(|unedited| unedited.summary.as_ref()) {
            all.extend(holding(evaluated, evaluated.unedited_rows(), summary.definitions.iter()));
        }
    }
    all
}

fn holding<'a>(
    evaluated: &'a Evaluated,
    rows: impl Iterator<Item = &'a PairedRow>,
    objects: impl Iterator<Item = &'a Node>,
) -> Option<Holding<'a>> {
    let rows = Vec::from_iter(rows.map(|row| (&row.placement, row.delivery(&evaluated.target))));
    if rows.is_empty() {
        None
    } else {
        Some(Holding { target: &evaluated.target.name, rows, objects: objects.collect() })
    }
}
