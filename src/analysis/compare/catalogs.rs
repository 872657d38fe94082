//! Gathers the CRDs that a run has seen, each with the clusters that have it.

use std::sync::Arc;

use crate::analysis::evaluate::{Evaluated, Run, Side, redefined};
use crate::analysis::pair::PairedRow;
use crate::baseline::Baseline;
use crate::gitops::{Delivery, Operation};
use crate::plan::{Catalog, Holding};
use crate::schema::SuppliedSchemas;
use crate::yaml::Node;

/// As it is after the merge.
pub fn of_head(run: &Run, baseline: Option<&Baseline>, supplied: SuppliedSchemas) -> Catalog {
    let mut former = baseline.map(|baseline| of_baseline(run, baseline)).unwrap_or_default();
    if let (Some(base), false) = (&run.base, matches!(baseline, Some(Baseline::Pool(_)))) {
        // What a target had says nothing of what it has now, if that was not read.
        let is_known = |row: &PairedRow| run.later(row).is_none_or(|(later, _)| later.is_rendered());
        former.extend(holdings(base, is_known, |_, _| Operation::Either));
    }
    let operation = |evaluated: &Evaluated, row: &PairedRow| match run.earlier(row) {
        Some((earlier, _)) if evaluated.reinstalled_at(earlier).is_some() => Operation::Install,
        Some((earlier, _)) if earlier.is_rendered() && row.is_changed => Operation::Upgrade,
        None if run.base.is_some() && row.counterpart.is_none() => Operation::Install,
        _ => Operation::Either,
    };
    let mut catalog = Catalog::new(&holdings(&run.head, |_| true, operation), &former, supplied, run.clusters.clone());
    let mut unread = run.head.surroundings.unfollowed.objects.iter().map(|unfollowed| &unfollowed.object);
    catalog.has_unread_definitions = unread.any(|deployer| {
        [&["metadata", "name"], &["spec", "path"]].iter().any(|keys| deployer.text_at(*keys).contains("crd"))
    });
    catalog
}

fn of_baseline<'a>(run: &Run, baseline: &'a Baseline) -> Vec<Holding<'a>> {
    let Baseline::Recorded { copies, .. } = baseline else {
        return vec![Holding::unplaced("", baseline.objects().map(|(_, stored)| &stored.node).collect())];
    };
    let mut all = Vec::new();
    for copy in copies {
        let placement = copy.deployment.as_ref().map(|deployment| Arc::new(deployment.placement()));
        let is_release = placement.iter().flat_map(|at| &at.deployed_by).any(|by| by.id.kind == "HelmRelease");
        // The base commit knows a release better, and without helm nothing tells whether its CRDs still hold.
        if !is_release || run.base.is_none() && run.head.renderer.runs_helm() {
            let rows = Vec::from_iter(placement.map(|placement| (placement, Delivery::default())));
            all.push(Holding { target: &copy.target, rows, objects: copy.objects.iter().map(|it| &it.node).collect() });
        }
    }
    all
}

/// That of the base commit, if the pull request adds or edits a CRD.
pub fn of_base(run: &Run, supplied: SuppliedSchemas) -> Option<Catalog> {
    let base = run.base.as_ref().filter(|base| !redefined(base, &run.head).is_empty())?;
    let mut all = holdings(base, |row| row.is_changed, |_, _| Operation::Either);
    all.extend(holdings(&run.head, |row| !row.is_changed, |_, _| Operation::Either));
    Some(Catalog::new(&all, &[], supplied, run.clusters.clone()))
}

fn holdings<'a>(
    side: &'a Side,
    counts: impl Fn(&PairedRow) -> bool,
    operation: impl Fn(&Evaluated, &PairedRow) -> Operation,
) -> Vec<Holding<'a>> {
    let mut all = Vec::new();
    for evaluated in &side.targets {
        let mut add = |rows: Vec<&PairedRow>, objects: Vec<&'a Node>| {
            let way = |row: &&PairedRow| {
                (row.placement.clone(), row.delivery(&evaluated.target).doing(operation(evaluated, row)))
            };
            if !rows.is_empty() && !objects.is_empty() {
                all.push(Holding { target: &evaluated.target.name, rows: rows.iter().map(way).collect(), objects });
            }
        };
        if let Some(outcome) = &evaluated.outcome {
            add(evaluated.checked_rows().filter(|row| counts(row)).collect(), outcome.kept_nodes().collect());
        }
        if let Some(summary) = evaluated.unedited.as_ref().and_then(|unedited| unedited.summary.as_ref()) {
            add(evaluated.unedited_rows().collect(), summary.definitions.iter().collect());
        }
    }
    all
}
