//! Chooses the Helm releases to render. Beside a base commit those are the ones whose inputs differ.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Side;
use super::side::TargetResult;
use crate::baseline::Deployment;
use crate::discover::{Row, Visited};
use crate::gitops::{DeployerId, Remote};
use crate::render::{ChartSource, Folder, PathSet, Recipe, Release};
use crate::source::paths;

/// Equal for the rows that stand for one release, or one plain target, on the two sides.
#[derive(PartialEq, Eq, Hash)]
pub struct RowKey<'a> {
    /// `None` for a root that only one side has, and that may have been renamed.
    root: Option<&'a str>,
    remote: Option<&'a Remote>,
    deployer: Option<(&'a DeployerId, usize)>,
}

/// The rows of one side, to be found from those of the other.
pub struct Counterparts<'a> {
    shared_roots: FxHashSet<String>,
    rows: FxHashMap<RowKey<'a>, Vec<(&'a Visited<TargetResult>, &'a Row)>>,
}

impl<'a> Counterparts<'a> {
    pub fn new(side: &'a Side, other: &Side, counts: impl Fn(&Visited<TargetResult>) -> bool) -> Self {
        let shared_roots = side.roots().intersection(&other.roots()).map(|root| (*root).to_owned()).collect();
        let mut all = Self { shared_roots, rows: FxHashMap::default() };
        for visited in side.targets.iter().filter(|visited| counts(visited)) {
            for row in &visited.rows {
                let key = all.key(row);
                all.rows.entry(key).or_default().push((visited, row));
            }
        }
        all
    }

    pub fn key<'r>(&self, row: &'r Row) -> RowKey<'r> {
        let at = &row.placement;
        let root = Some(&*at.root.path).filter(|root| self.shared_roots.contains(*root));
        RowKey { root, remote: at.remote.as_ref(), deployer: at.deployed_by.as_ref().map(|by| (&by.id, by.ordinal)) }
    }

    pub fn of(&self, row: &'a Row) -> &[(&'a Visited<TargetResult>, &'a Row)] {
        self.rows.get(&self.key(row)).map_or(&[], Vec::as_slice)
    }
}

/// What the other side shows of one target.
struct Verdict {
    /// For each row.
    changed: Vec<bool>,
    /// To be rendered in place of its own.
    release: Option<Release>,
}

/// Tells which releases changed.
pub fn compare(base: &mut Side, head: &mut Side, changes: &PathSet) {
    let verdicts = [verdicts(base, head, None), verdicts(head, base, Some(changes))];
    for (side, verdicts) in [base, head].into_iter().zip(verdicts) {
        let releases = side.targets.iter_mut().filter(|visited| visited.target.is_release());
        for (visited, Verdict { changed, release }) in releases.zip(verdicts) {
            visited.rows.iter_mut().zip(changed).for_each(|(row, changed)| row.changed = changed);
            visited.edited |= visited.changed() && visited.target.deployer.as_ref().is_some_and(|it| it.is_release);
            if let (Recipe::Customized(own), Some(release)) = (&mut visited.target.recipe, release) {
                *own = Arc::new(own.with_release(release));
            }
        }
    }
}

/// `changes` are given for the head.
fn verdicts(side: &Side, other: &Side, changes: Option<&PathSet>) -> Vec<Verdict> {
    let theirs = Counterparts::new(other, side, |visited| visited.target.is_release());
    // A release that one side seems to lack may be in a target that does not build there, which is told already.
    let failed = other.results().filter(|(visited, result)| result.fails() && !visited.target.is_release());
    let failed = failed.flat_map(|(visited, _)| &visited.rows).filter(|row| row.changed);
    let broken: FxHashSet<&String> = failed.map(|row| &row.placement.root.path).collect();
    let mut verdicts = Vec::new();
    for visited in side.targets.iter().filter(|visited| visited.target.is_release()) {
        let is_changed = |row| {
            let is_same = |(twin, other): &(&Visited<TargetResult>, &Row)| {
                let deployers = Option::zip(Row::deployer(row), other.deployer());
                !visited.edited && !twin.edited && deployers.is_some_and(|(own, other)| own.is_unchanged_from(other))
            };
            match theirs.of(row) {
                [] => !(broken.contains(&row.placement.root.path) && row.deployer().is_some_and(|it| it.id.is_flux())),
                twins => !twins.iter().any(is_same),
            }
        };
        let twin = visited.rows.iter().find_map(|row| theirs.of(row).first()?.0.target.recipe.release());
        let release = visited
            .target
            .recipe
            .release()
            .zip(twin)
            .and_then(|(own, twin)| with_fewer_values(own, twin).or_else(|| with_old_package(own, twin, changes?)));
        verdicts.push(Verdict { changed: visited.rows.iter().map(is_changed).collect(), release });
    }
    verdicts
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
    let changed = Vec::from_iter(changes.iter().filter(|path| folders.iter().any(|it| paths::is_within(path, it))));
    (own.packaging.is_some() && own.packaging == old.packaging && own.may_read_any(&changed)).then(|| Release {
        chart: old.chart.clone(),
        stale_version: Some(now.origin),
        ..own.clone()
    })
}

/// Takes out the rows that need no render, and notes them so that a recording's copies of them are left alone.
pub fn set_aside(side: &mut Side, has_base: bool) {
    let runs_helm = side.renderer.runs_helm();
    for visited in side.targets.iter_mut().filter(|visited| visited.target.is_release()) {
        // Without --enable-helm, a chart's folder is a skipped target whatever changes.
        let is_always_listed = !runs_helm && visited.target.deployer.as_ref().is_some_and(|it| !it.is_release);
        if is_always_listed || visited.has_deployers || runs_helm && !has_base {
            continue;
        }
        for row in visited.rows.extract_if(.., |row| !row.changed) {
            let deployment = row.deployer().and_then(|deployer| Deployment::new(&row.placement, deployer));
            side.dormant.extend(deployment.map(|it| it.folder_name()));
        }
    }
    side.targets.retain(|visited| !visited.target.is_release() || !visited.rows.is_empty());
}
