//! A line for each finding, in the form that editors read.

use super::{Finding, Report, Severity, text};

/// Follows a place that the work tree no longer has.
pub(super) const IN_BASE: &str = " (in the base commit)";

/// As in "error[no-effect]".
pub(super) fn tag(finding: &Finding) -> String {
    let severity = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    format!("{severity}[{}]", finding.rule)
}

pub(super) fn place(finding: &Finding) -> String {
    finding.locations.first().map_or(".:1:1".to_owned(), |at| format!("{}:{}:{}", at.file, at.line, at.column))
}

pub fn render(report: &Report) -> String {
    let mut lines = Vec::new();
    for finding in &report.findings {
        let age = if finding.existing { " (existing)" } else { "" };
        let side = if finding.locations.first().is_some_and(|at| at.in_base) { IN_BASE } else { "" };
        lines.push(format!("{}: {}: {}{age}{side}", place(finding), tag(finding), finding.message));
    }
    lines.extend(report.unchecked.iter().map(|edit| format!("{}:1:1: note: not checked: {}", edit.path, edit.why())));
    lines.iter().map(|line| format!("{}\n", text::line(line))).collect()
}
