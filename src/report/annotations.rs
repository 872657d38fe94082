//! Workflow commands that put findings on the lines of a pull request.

use super::markdown::Links;
use super::{Finding, Location, Report, Severity, Tally, concise, text};

/// The runner keeps this many annotations of each level from a step.
const PER_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 characters.
const MESSAGE_LIMIT: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Error,
    Warning,
    Notice,
}

pub fn render(report: &Report, links: Option<&Links>) -> String {
    // Old findings would mark every pull request, so they appear only when nothing else explains a failure.
    let with_existing = report.failed && Tally::of(report).new_findings() == 0;
    let mut findings: Vec<&Finding> = report.findings.iter().filter(|it| with_existing || !it.existing).collect();
    findings.sort_by_key(|finding| finding.severity);

    // One warning is kept for a failure to comment, and one notice for the count of those left out.
    let mut room = [PER_LEVEL, PER_LEVEL - 1, PER_LEVEL - 1];
    let mut take = |level: Level| {
        let left = room[level as usize].checked_sub(1)?;
        room[level as usize] = left;
        Some(level)
    };
    let mut commands = String::new();
    if let Some(cause) = &report.error
        && let Some(level) = take(Level::Error)
    {
        commands += &command(level, &[("title", "patchlint could not finish".to_owned())], cause);
    }
    let level_of = |finding: &Finding| match finding.severity {
        Severity::Error => Level::Error,
        Severity::Warning => Level::Warning,
    };
    // Every finding gets its first line before any gets a second.
    let shown: Vec<_> = findings.iter().filter_map(|&it| Some((it, take(level_of(it))?))).collect();
    for &(finding, level) in &shown {
        // A line of the base commit is gone, and its number may now be another object's.
        let mut places = finding.locations.iter().filter(|place| !place.in_base);
        commands += &annotation(level, finding, places.next(), links);
        for place in places {
            if let Some(level) = take(level).or_else(|| take(Level::Notice)) {
                commands += &annotation(level, finding, Some(place), links);
            }
        }
    }
    for edit in &report.unchecked {
        let Some(level) = take(Level::Warning).or_else(|| take(Level::Notice)) else { break };
        let title = ("title", "patchlint did not check this".to_owned());
        commands += &if edit.deleted {
            command(level, &[title], &format!("{}{}: {}", edit.path, in_base(links, &edit.path, 1), edit.why()))
        } else {
            command(level, &[("file", edit.path.clone()), title], &edit.why())
        };
    }
    if shown.len() < findings.len() {
        let rest = text::count(findings.len() - shown.len(), "more finding");
        commands += &command(Level::Notice, &[], &format!("patchlint: {rest} in the job summary and the log"));
    }
    commands
}

fn in_base(links: Option<&Links>, file: &str, line: usize) -> String {
    match links.and_then(|links| links.to_line_in_base(file, line)) {
        Some(url) => format!(" (in the base commit, {url} )"),
        None => concise::IN_BASE.to_owned(),
    }
}

fn annotation(level: Level, finding: &Finding, place: Option<&Location>, links: Option<&Links>) -> String {
    let mut properties = Vec::new();
    if let Some(place) = place.filter(|place| text::is_repository_path(&place.file)) {
        properties.extend([("file", place.file.clone()), ("line", place.line.to_string())]);
        properties.push(("col", place.column.to_string()));
        if place.end_column > place.column {
            properties.push(("endColumn", (place.end_column - 1).to_string()));
        }
    }
    properties.push(("title", format!("patchlint {}", finding.rule)));
    let mut lines = vec![finding.message.clone()];
    lines.extend(finding.locations.iter().map(|other| {
        let here = if place.is_some_and(|place| std::ptr::eq(place, other)) { " (here)" } else { "" };
        let side = if other.in_base { in_base(links, &other.file, other.line) } else { String::new() };
        format!("{}:{}{here}{side}: {}", other.file, other.line, other.label)
    }));
    lines.push(finding.help.clone());
    command(level, &properties, lines.join("\n").trim_end())
}

/// One workflow command, with its line break.
pub fn command(level: Level, properties: &[(&str, String)], message: &str) -> String {
    let name = match level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Notice => "notice",
    };
    let encode = |value: &str| defuse(&text::lines(value)).replace('%', "%25").replace('\n', "%0A");
    let properties: Vec<String> = (properties.iter())
        .map(|(key, value)| format!("{key}={}", encode(value).replace(':', "%3A").replace(',', "%2C")))
        .collect();
    let space = if properties.is_empty() { "" } else { " " };
    format!("::{name}{space}{}::{}\n", properties.join(","), encode(&text::clip(message, MESSAGE_LIMIT)))
}

/// Puts a backslash into whatever the runner would read as a command: `::` after a line's indent, `##[` anywhere.
pub fn defuse(log: &str) -> String {
    let mut safe = String::with_capacity(log.len());
    for line in log.split_inclusive(['\n', '\r']) {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        safe.extend([indent, if rest.starts_with("::") { "\\" } else { "" }, &rest.replace("##[", "##\\[")]);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    fn starting(commands: &str, prefix: &str) -> usize {
        commands.lines().filter(|line| line.starts_with(prefix)).count()
    }

    #[test]
    fn both_patches_are_marked_and_existing_findings_are_not() {
        let commands = render(&Report { unchecked: Vec::new(), ..samples::full() }, None);
        assert_eq!(commands.lines().count(), 2);
        assert_eq!(starting(&commands, "::error file=overlays/prod/save-0.yaml,line=6,col=13,endColumn=13,title="), 1);
        assert_eq!(starting(&commands, "::error file=overlays/prod/scale.yaml,line=6,"), 1);
    }

    #[test]
    fn the_worst_findings_fill_the_limits_and_the_rest_are_counted() {
        let severity = |index| if index < 30 { Severity::Warning } else { Severity::Error };
        let findings = (0..45).map(|index| Finding { severity: severity(index), ..samples::conflict(index) });
        let commands = render(&Report { findings: findings.collect(), ..Report::default() }, None);
        assert!(commands.starts_with("::error file=overlays/prod/save-30.yaml"));
        assert_eq!(starting(&commands, "::error file=overlays/prod/save-"), 10);
        assert_eq!(["::error", "::warning", "::notice"].map(|level| starting(&commands, level)), [10, 9, 10]);
        assert!(commands.ends_with("26 more findings in the job summary and the log\n"));
    }

    #[test]
    fn text_cannot_end_a_property_or_a_command() {
        let written = command(Level::Error, &[("file", "a,b::c%0A".into())], "x\n::add-mask::y\r##[error]");
        assert_eq!(written, "::error file=a%2Cb%3A%3Ac%250A::x%0A\\::add-mask::y\\r##\\[error]\n");
    }

    #[test]
    fn only_command_syntax_is_defused() {
        assert_eq!(defuse("a::b\n \t::c\r::d ###[e]"), "a::b\n \t\\::c\r\\::d ###\\[e]");
    }
}
