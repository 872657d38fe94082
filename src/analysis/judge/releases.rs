//! Runs the rules about a release's values and chart.

use rustc_hash::FxHashSet;

use super::occurrence::{Occurrence, Precedent};
use crate::analysis::compare::{SidePlan, Upgrade};
use crate::analysis::evaluate::Run;
use crate::analysis::pair::RowId;
use crate::plan::Plan;
use crate::render::{Gap, GapKind};
use crate::rules::{self, ReleaseView};
use crate::source::paths;
use crate::yaml::Origin;

/// The findings, and each edit whose effect is not known.
pub fn check<'a>(upgrades: &'a [Upgrade], planned: &SidePlan) -> (Vec<Occurrence<'a>>, Vec<(RowId, Gap)>) {
    let traces = || upgrades.iter().filter_map(|upgrade| Some((upgrade, upgrade.trace.as_ref()?)));
    let with_effect = traces().filter(|(upgrade, _)| !upgrade.is_same_output).flat_map(|(_, trace)| &trace.edits);
    let effective: FxHashSet<Origin> = with_effect.map(|edit| edit.origin).collect();
    let (mut occurrences, mut unknown) = (Vec::new(), Vec::new());
    for (upgrade, trace) in traces() {
        let (Some(before), Some(after), Some(row)) = (&upgrade.before, &upgrade.after, upgrade.row) else { continue };
        let mut is_unknown = |place: Origin, why: String| unknown.push((row, GapKind::UnknownEffect(why).at(place)));
        let is_idle = upgrade.is_same_output && before.has_same_templates(after);
        let idle = trace.edits.iter().filter(|edit| is_idle && edit.is_written && !effective.contains(&edit.origin));
        let view = ReleaseView { before, after, idle_edits: idle.collect() };
        for diagnostic in rules::check_release(&view) {
            occurrences.push(Occurrence::new(diagnostic, &upgrade.target, Precedent::None));
        }
        let chart = &after.chart.name;
        if is_idle && let Some(why) = view.doubt() {
            let edits = trace.edits.iter().filter(|edit| !effective.contains(&edit.origin) && !view.is_unread(edit));
            for place in edits.map(|edit| edit.origin) {
                is_unknown(place, format!("the chart {chart} prints the same as before, but {why}"));
            }
        }
        for ciphertext in after.ciphertexts.iter().filter(|it| !before.ciphertexts.contains(it)) {
            is_unknown(ciphertext.origin, format!("the chart {chart} gets other values, which are encrypted"));
        }
        if let Some(cause) = after.reinstalled_at(before)
            && !planned.reinstalled.contains(&row)
        {
            let why = format!("the release of {chart} gets another name or home, so Flux first uninstalls it");
            is_unknown(cause, why);
        }
        if upgrade.changes_deployers {
            let place = trace.edits.first().map_or(after.version_at, |edit| edit.origin);
            is_unknown(place, format!("the chart {chart} changes Flux or Argo CD objects, which are not followed"));
        }
    }
    (occurrences, unknown)
}

/// A chart's defaults leave much of it off, so an edit that they do not show may still change a cluster.
pub fn unseen_edits(run: &Run, upgrades: &[Upgrade], plan: &Plan) -> Vec<(RowId, Gap)> {
    let mut gaps = Vec::new();
    for upgrade in upgrades {
        let (Some(before), Some(after), Some(row)) = (&upgrade.before, &upgrade.after, upgrade.row) else { continue };
        let target = &run.head.row(row).0.target;
        let (true, Some(chart)) = (target.is_chart_with_defaults(), target.folder()) else { continue };
        let has_changes = plan.resources.iter().any(|it| it.target == target.name && it.action.is_some());
        for path in run.changes.within(&paths::child(chart, "templates")) {
            let inner = paths::relative(path, chart);
            let is_helper = paths::file_name(path).starts_with('_');
            let is_printed = is_helper || before.templates.contains(&inner) || after.templates.contains(&inner);
            let is_deployed = !inner.starts_with("templates/tests/") && !inner.ends_with("NOTES.txt");
            if is_deployed && !(has_changes && is_printed) {
                let at = run.head.renderer.source().read(path).map_or(Origin::NONE, |file| file.origin());
                gaps.push((row, GapKind::OnlyDefaults(target.name.clone()).at(at)));
            }
        }
    }
    gaps
}
