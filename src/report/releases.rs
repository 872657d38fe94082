//! The Helm releases of a report, and the changes under each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grouping::{self, Group, distinct, gather};
use super::overview::place;
use super::review;
use super::text::list;
use super::{Release, Report};
use crate::analysis::Analysis;

/// Those that have a change, a restart or another version.
pub(super) fn of(analysis: &Analysis<'_>) -> Vec<Release> {
    let cluster = |placement| analysis.compared.clusters.name(placement);
    let (mut restarts, mut changed): (FxHashMap<_, Vec<String>>, _) = (FxHashMap::default(), FxHashSet::default());
    for planned in &analysis.plan().resources {
        let Some(chart) = planned.chart.as_deref() else { continue };
        let key = (&planned.target, planned.placement.as_deref().and_then(cluster), chart);
        if planned.action.is_some() || planned.restarts {
            changed.insert(key);
        }
        if planned.restarts {
            restarts.entry(key).or_default().push(planned.id.to_string());
        }
    }
    let mut releases = Vec::new();
    for upgrade in &analysis.compared.upgrades {
        let key = (&upgrade.target, cluster(&upgrade.placement), upgrade.chart());
        let [from, to] = upgrade.versions();
        if changed.contains(&key) || from.is_some() && to.is_some() && from != to {
            let deployer = if upgrade.is_release { upgrade.placement.deployed_by.as_ref() } else { None };
            releases.push(Release {
                target: upgrade.target.clone(),
                cluster: key.1.map(str::to_owned),
                name: deployer.map_or(&upgrade.target, |by| &by.id.name).clone(),
                chart: upgrade.chart().to_owned(),
                from,
                to,
                restarts: restarts.remove(&key).unwrap_or_default(),
                notes: review::chart_notes(upgrade),
            });
        }
    }
    releases
}

/// The changes of one release, or of all that one bump upgrades.
pub struct Chapter<'a> {
    /// Empty for the changes that no chart prints.
    releases: Vec<&'a Release>,
    pub groups: Vec<Group<'a>>,
}

/// The first is that of the changes that no chart prints.
pub fn chapters(report: &Report, with_pending: bool) -> Vec<Chapter<'_>> {
    let is_bump = |it: &Release| it.from.is_some() && it.to.is_some() && it.from != it.to;
    let keyed = report
        .releases
        .iter()
        .map(|it| ((&it.chart, &it.from, &it.to, if is_bump(it) { None } else { Some(&it.name) }), it));
    let mut parts = vec![(Vec::new(), Vec::new())];
    let mut numbers = FxHashMap::default();
    for (_, releases) in gather(keyed) {
        numbers.extend(releases.iter().map(|it| ((&it.target, &it.cluster, Some(&it.chart)), parts.len())));
        parts.push((releases, Vec::new()));
    }
    for change in report.changes.iter().filter(|change| with_pending || !change.pending) {
        let number = numbers.get(&(&change.target, &change.cluster, change.chart.as_ref()));
        parts[number.copied().unwrap_or(0)].1.push(change);
    }
    parts.into_iter().map(|(releases, changes)| Chapter { releases, groups: grouping::groups(changes) }).collect()
}

impl Chapter<'_> {
    /// As in "web: chart shop 1.0.0 → 1.1.0". `show` writes a name.
    pub fn heading(&self, limit: usize, show: impl Fn(&str) -> String) -> Option<String> {
        let first = self.releases.first()?;
        let names = distinct(self.releases.iter().map(|it| place(&it.name, &None, &None).0));
        let names = list(names.into_iter().map(&show), limit);
        let versions = match (first.from.as_deref().map(&show), first.to.as_deref().map(&show)) {
            (Some(from), Some(to)) if from != to => format!("{from} → {to}"),
            (Some(from), None) => format!("{from}, removed"),
            (_, to) => to.unwrap_or_default(),
        };
        Some(format!("{names}: chart {} {versions}", show(&first.chart)))
    }

    /// Empty if no pods do.
    pub fn restarts(&self, limit: usize, show: impl Fn(&str) -> String) -> String {
        let restarts = distinct(self.releases.iter().flat_map(|it| &it.restarts));
        if restarts.is_empty() {
            return String::new();
        }
        format!("; pods restart in {}", list(restarts.into_iter().map(|it| show(it)), limit))
    }
}
