//! A Helm value that the chart does not read.

use super::linter::{LayerView, RuleContext};
use super::support::chart_reads::Reads;
use super::{Check, Diagnostic, Proposal, ReleaseView, Rule, Severity};
use crate::render::Inflation;
use crate::yaml::{Path, Step};

pub const RULE: Rule = Rule {
    name: "unknown-value",
    default: Some(Severity::Warning),
    documentation: include_str!("unknown_value.md"),
    check: Check::Each(&[Check::Layer(slips), Check::Release(dropped)]),
};

/// The key that is meant by a `path` which nothing reads. One that the chart's own values have is no slip.
pub(super) fn meant<'a>(reads: &'a Reads, inflation: &Inflation, path: &Path) -> Option<&'a str> {
    if inflation.defaults.follow(&path.0).is_some() { None } else { reads.nearest(path) }
}

fn slips(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for inflation in view.layer.charts.iter().filter(|inflation| !inflation.values.is_blank()) {
        let reads = Reads::of(inflation);
        for (path, value) in reads.unread(&inflation.values) {
            let Some(key) = meant(&reads, inflation, &path) else { continue };
            let message = format!("the chart {} does not read {path}", inflation.chart.name);
            context.add(
                Diagnostic::new(&RULE, "", message)
                    .identified_by(format!("{} {path}", inflation.chart.name))
                    .at(value.origin, "this is ignored")
                    .help(format!("Did you mean `{key}`?"))
                    .proposes(
                        path.0.last().and_then(Step::as_key).map(|old| Proposal::renaming(value.origin, old, key)),
                    ),
            );
        }
    }
}

fn dropped(ReleaseView { before, after, .. }: &ReleaseView<'_>) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if before.chart.digest == after.chart.digest || before.chart.name != after.chart.name {
        return diagnostics;
    }
    let (old, new) = (Reads::of(before), Reads::of(after));
    for (path, value) in new.unread(&after.values) {
        if old.names(&path) && meant(&new, after, &path).is_none() {
            let message = format!("the chart {} no longer reads {path}", after.chart.name);
            let diagnostic = Diagnostic::new(&RULE, "", message)
                .identified_by(format!("{} {path} dropped", after.chart.name))
                .at(value.origin, "this is now ignored")
                .at(after.version_at, format!("version {}", after.chart.version))
                .help("Look in the chart's upgrade notes for what takes its place, or remove it.");
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}
