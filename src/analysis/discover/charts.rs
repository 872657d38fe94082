//! The charts that are presumed to be installed. Both sides must presume the same, or a chart would seem to come or go.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::analysis::renders::{Keep, Renders, Trees};
use crate::analysis::select::Workspace;
use crate::discover::{Discovered, Discovery, chart_of_environment, charts_of, presumed_targets};
use crate::render::PathSet;

/// Adds the charts that no target of either side renders.
pub(super) fn add_presumed(sides: &mut [(&mut Discovery, &Renders<'_>)], changes: &PathSet) {
    let mut rendered = FxHashSet::default();
    for (side, renders) in sides.iter().filter(|(side, _)| side.charts.folders().next().is_some()) {
        for found in side.targets.iter().filter(|found| !found.rows.is_empty()) {
            rendered.extend(charts_of(&renders.renderer, &found.target.recipe));
        }
    }
    let (mut presumed, mut with_environments) = (Vec::new(), FxHashSet::default());
    for (side, renders) in sides.iter() {
        let mut targets = Vec::new();
        for chart in side.charts.folders().filter(|chart| !rendered.contains(*chart)) {
            for target in presumed_targets(&renders.renderer, chart) {
                if !target.is_chart_with_defaults() {
                    with_environments.insert(chart.to_owned());
                }
                targets.push((chart.to_owned(), target));
            }
        }
        presumed.push(targets);
    }
    for ((side, renders), targets) in sides.iter_mut().zip(presumed) {
        let mut added = Vec::new();
        for (chart, target) in targets {
            // To add the first environment removes nothing, and to remove the last installs nothing.
            if !(target.is_chart_with_defaults() && with_environments.contains(&chart)) {
                let is_edited = renders.renderer.is_affected(&target.recipe, changes);
                added.push(Discovered::alone(target, side.remainder.standing_of(&chart), is_edited));
            }
        }
        side.targets.extend(added);
        side.targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
    }
}

/// The charts whose environments the pull request edits, if it edits nothing else. Their other environments then stay as
/// they are, whatever those deploy, and need no run of helm.
pub(super) fn with_edited_environments(workspace: &Workspace, trees: &Trees<'_>) -> BTreeSet<String> {
    let mut charts = BTreeSet::new();
    // A baseline must be told what each environment deploys.
    let Some(base) = trees.base.filter(|_| trees.depth.keep == Keep::Changed && trees.head.renderer.runs_helm()) else {
        return charts;
    };
    for path in trees.depth.changes.iter() {
        let presumed = [trees.head, base].into_iter().find_map(|side| chart_of_environment(side.source(), path));
        match presumed.map(str::to_owned).or_else(|| workspace.config.chart_of_environment(path)) {
            Some(chart) => charts.insert(chart),
            None => return BTreeSet::new(),
        };
    }
    charts
}
