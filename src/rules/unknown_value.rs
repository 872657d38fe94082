//! A Helm value that the chart does not read.

use super::linter::{LayerView, RuleContext};
use super::support::chart_reads::Reads;
use super::{Check, Diagnostic, Proposal, ReleaseView, Rule, Severity};
use crate::render::{Inflation, nearest};
use crate::yaml::{Node, Path, Step};

pub const RULE: Rule = Rule {
    name: "unknown-value",
    default: Some(Severity::Warning),
    documentation: include_str!("unknown_value.md"),
    checks: &[Check::Layer(slips), Check::Release(dropped)],
};

/// What was meant by a key that nothing reads.
pub(super) enum Meant<'a> {
    Key(&'a str),
    /// Nested keys, which are written as one, such as `image.tag`.
    Nested(&'a str),
}

/// Whether the chart's own values have the key. For one in a list, any element will do.
fn has_key(defaults: &Node, steps: &[Step]) -> bool {
    match steps {
        [] => true,
        [Step::Key(key), rest @ ..] => defaults.get(key).is_some_and(|inner| has_key(inner, rest)),
        [Step::Item(_), rest @ ..] => defaults.items().iter().any(|item| has_key(item, rest)),
    }
}

/// For a `path` that nothing reads. One that the chart's own values have is no slip.
pub(super) fn meant<'a>(reads: &'a Reads, inflation: &Inflation, path: &'a Path) -> Option<Meant<'a>> {
    let written = path.0.last()?.as_key()?;
    if has_key(&inflation.defaults, &path.0) {
        return None;
    }
    match written.split_once('.') {
        Some((first, _)) if reads.keys_beside(path).any(|key| key == first) => Some(Meant::Nested(written)),
        _ => nearest(written, reads.keys_beside(path)).map(Meant::Key),
    }
}

fn slips(view: &LayerView<'_>, context: &mut RuleContext<'_>) {
    for inflation in view.layer.charts.iter().filter(|inflation| !inflation.values.is_blank()) {
        let reads = Reads::of(inflation);
        for (path, value) in reads.unread(&inflation.values) {
            let Some(meant) = meant(&reads, inflation, &path) else { continue };
            let message = format!("the chart {} does not read {path}", inflation.chart.name);
            let diagnostic = Diagnostic::new(&RULE, "", message)
                .identified_by(format!("{} {path}", inflation.chart.name))
                .at(value.origin, "this is ignored");
            context.add(match meant {
                Meant::Key(key) => diagnostic.help(format!("Did you mean `{key}`?")).proposes(
                    path.0.last().and_then(Step::as_key).map(|old| Proposal::renaming(value.origin, old, key)),
                ),
                Meant::Nested(written) => {
                    let nested = written.rsplit('.').fold("…".to_owned(), |inner, key| format!("{{{key}: {inner}}}"));
                    diagnostic.help(format!("Helm takes `{written}` as one key. Nest its parts: `{nested}`."))
                }
            });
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
