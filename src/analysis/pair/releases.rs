//! Chooses the Helm releases to render. Beside a base commit those are the ones whose inputs differ.

use std::sync::Arc;

use super::{PairedSide, PairedTarget};
use crate::analysis::renders::Trees;
use crate::discover::Role;
use crate::render::{ChartSource, Folder, PathSet, Recipe, Release};
use crate::source::paths;

/// Sets aside the releases that need no run of helm, and gives each other one the inputs that make a fair comparison.
pub(super) fn settle(head: &mut PairedSide, base: Option<&mut PairedSide>, trees: &Trees<'_>) {
    let runs_helm = trees.head.renderer.runs_helm();
    let Some(base) = base else {
        if !runs_helm {
            set_aside_unchanged(head, runs_helm);
        }
        return;
    };
    let replacements = [replacements(base, head, None), replacements(head, base, Some(&trees.depth.changes))];
    for (side, replacements) in [base, head].into_iter().zip(replacements) {
        for (number, release) in replacements {
            if let Recipe::Customized(own) = &mut side.targets[number].target.recipe {
                *own = Arc::new(own.with_release(release));
            }
        }
        set_aside_unchanged(side, runs_helm);
    }
}

/// By the number of its target, each release that is to be rendered in place of that target's own.
/// `changes` are given for the head.
fn replacements(side: &PairedSide, other: &PairedSide, changes: Option<&PathSet>) -> Vec<(usize, Release)> {
    let replacement = |paired: &PairedTarget| {
        if !paired.target.is_release() {
            return None;
        }
        let own = paired.target.recipe.release()?;
        let theirs =
            paired.rows.iter().find_map(|row| other.targets[row.counterpart?.target].target.recipe.release())?;
        with_fewer_values(own, theirs).or_else(|| with_old_package(own, theirs, changes?))
    };
    side.targets.iter().enumerate().filter_map(|(number, paired)| Some((number, replacement(paired)?))).collect()
}

/// If only one side lacks a source of values, the difference in the output says nothing.
fn with_fewer_values(own: &Release, other: &Release) -> Option<Release> {
    let source = own.unknown_values.iter().find(|source| !other.unknown_values.contains(source))?;
    let reason = format!("the values of {source} are not known");
    let chart = ChartSource::Unknown { reason, remedy: "compare the two renders by hand, with those values" };
    Some(Release { chart, ..own.clone() })
}

/// An edited chart that keeps its version may never be packaged again, so the old one is what gets the values.
fn with_old_package(own: &Release, old: &Release, changes: &PathSet) -> Option<Release> {
    let (ChartSource::Local(folder), ChartSource::Local(old_folder)) = (&own.chart, &old.chart) else { return None };
    let version = |folder: &Folder| {
        let file = folder.source().read(&paths::child(&folder.path, "Chart.yaml")).ok()?;
        Some(file.documents().ok()?.first()?.root.get("version")?.clone())
    };
    let now = version(folder).filter(|now| Some(now) == version(old_folder).as_ref())?;
    let folders = own.chart_folders();
    let changed = Vec::from_iter(folders.iter().flat_map(|folder| changes.within(folder)));
    if own.packaging.is_none() || own.packaging != old.packaging {
        return None;
    }
    let is_edited = own.may_read_any(&changed) || own.filtered_inputs() != old.filtered_inputs();
    if !is_edited || !own.can_be_packaged() || !old.can_be_packaged() {
        return None;
    }
    let (chart, source_filter) = (old.chart.clone(), old.source_filter.clone());
    Some(Release { chart, source_filter, stale_version: Some(now.origin), ..own.clone() })
}

fn set_aside_unchanged(side: &mut PairedSide, runs_helm: bool) {
    for paired in side.targets.iter_mut().filter(|paired| paired.target.is_release()) {
        let has_folder = paired.target.deployer.as_ref().is_none_or(|deployer| !deployer.deploys_chart());
        // A release with no folder has no files of its own, so it is edited whenever it changes.
        paired.is_edited |= paired.is_changed() && !has_folder;
        // Without --enable-helm, a chart's folder is a skipped target whatever changes.
        if paired.has_deployers || has_folder && !runs_helm {
            continue;
        }
        for row in paired.rows.iter_mut().filter(|row| row.role.is_checked() && !row.is_changed) {
            row.role = Role::UnchangedRelease;
        }
    }
}
