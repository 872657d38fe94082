//! The versions of a release's chart, and of the dependencies that the repository pins.

use super::{Attention, ranges};
use crate::analysis::compare::Upgrade;
use crate::baseline::ObjectId;
use crate::review::{AttentionKind, ChartRelease, Concern, leap, notes_between};
use crate::yaml::Origin;

/// A chart that is new or has another version, and the line that says which.
struct Bump<'a> {
    old: Option<ChartRelease<'a>>,
    new: ChartRelease<'a>,
    origin: Origin,
}

fn bumps(upgrade: &Upgrade) -> Vec<Bump<'_>> {
    let (Some(after), before) = (&upgrade.after, upgrade.before.as_deref()) else { return Vec::new() };
    let mut all = Vec::new();
    if before.is_some_and(|before| before.chart.digest == after.chart.digest) {
        return all;
    }
    if let Some(new) = ChartRelease::of(&after.chart) {
        all.push(Bump { old: before.and_then(|it| ChartRelease::of(&it.chart)), new, origin: after.version_at });
    }
    // A published chart answers for its own dependencies.
    if after.is_local || !after.dependencies.is_empty() {
        let mut earlier = before.map(|it| ChartRelease::of_dependencies(&it.chart)).unwrap_or_default();
        let mut now = ChartRelease::of_dependencies(&after.chart);
        // One chart may be there in two versions, of which one stays.
        now.retain(|new| {
            let same = earlier.iter().position(|old| (old.name(), old.version()) == (new.name(), new.version()));
            same.map(|position| earlier.remove(position)).is_none()
        });
        for new in now {
            let old = earlier.iter().position(|old| old.name() == new.name()).map(|position| earlier.remove(position));
            let listed = after.dependencies.iter().find(|(name, _)| name == new.name());
            all.push(Bump { old, new, origin: listed.map_or(after.version_at, |(_, version)| version.origin) });
        }
    }
    all.retain(|Bump { old, new, .. }| {
        old.as_ref().is_none_or(|old| {
            (old.name(), old.version(), old.is_deprecated()) != (new.name(), new.version(), new.is_deprecated())
        })
    });
    all
}

pub(super) fn attention(upgrade: &Upgrade) -> Vec<Attention<'_>> {
    let (target, mut found) = (Some((upgrade.target.as_str(), Some(&upgrade.placement))), Vec::new());
    let mut add = |chart: &ObjectId, concern| {
        found.push(Attention { of_chart: true, ..Attention::new(concern, chart.to_string(), target) });
    };
    for Bump { old, new, origin } in bumps(upgrade) {
        let (chart, to) = (chart_id(new.name()), new.version());
        if let Some(old) = &old {
            let from = old.version();
            let values = Some([from.to_owned(), to.to_owned()]);
            if old.name() != new.name() {
                let message = format!("Chart `{}` `{from}` → `{}` `{to}`", old.name(), new.name());
                add(&chart, Concern { values, ..Concern::new(AttentionKind::UnknownVersion, message, origin) });
            } else if from != to
                && let Some(kind) = leap(from, to)
            {
                add(&chart, Concern { values, ..Concern::about(&chart, kind, &format!("`{from}` → `{to}`"), origin) });
            }
        }
        if new.is_deprecated() {
            add(&chart, Concern::about(&chart, AttentionKind::DeprecatedChart, "is deprecated", origin));
        }
    }
    if let (Some(before), Some(after)) = (&upgrade.before, &upgrade.after) {
        for ranges::NewRange { chart, from, to, origin } in ranges::between(before, after) {
            let chart = chart_id(chart);
            add(&chart, Concern::about(&chart, AttentionKind::UnknownVersion, &format!("`{from}` → `{to}`"), origin));
        }
    }
    found
}

/// A report names a chart as it does an object.
fn chart_id(name: &str) -> ObjectId {
    ObjectId { kind: "Chart".into(), name: name.into(), ..ObjectId::default() }
}

/// What the charts' authors say of the versions that the upgrade crosses.
pub fn chart_notes(upgrade: &Upgrade) -> Vec<String> {
    let mut notes = Vec::new();
    for Bump { old, new, .. } in bumps(upgrade) {
        if let Some(old) = old
            && old.name() == new.name()
        {
            notes.extend(notes_between(&old, &new));
        }
    }
    notes
}
