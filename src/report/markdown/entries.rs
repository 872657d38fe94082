//! The entries of a comment. Each comes as a list of its forms, shortest first.

use rustc_hash::FxHashMap;

use super::Links;
use super::escape::{self, code, html_code, prose};
use crate::report::grouping::{self, Group};
use crate::report::releases::Chapter;
use crate::report::{Action, Finding, Location, Report, Severity, Status, Target, Unchecked, text};

/// How many targets, names or source lines a short form lists.
const FEW: usize = 5;
const SHORT_DIFF_LINES: usize = 20;

pub const TABLE_HEAD: &str =
    "| Target | Errors | Warnings | Create | Update | Delete | Will not apply |\n|:--|--:|--:|--:|--:|--:|--:|\n";

fn codes(items: &[impl AsRef<str>], limit: usize) -> String {
    text::list(items.iter().map(|item| code(item.as_ref())), limit)
}

fn link(links: Option<&Links>, file: &str, line: usize) -> String {
    let name = code(&format!("{file}:{line}"));
    match links.and_then(|links| links.to_line(file, line)) {
        Some(url) => format!("[{name}]({url})"),
        None => name,
    }
}

fn headline(finding: &Finding) -> String {
    let icon = match finding.severity {
        Severity::Error => "❌",
        Severity::Warning => "⚠️",
    };
    format!("{icon} {}: {}", code(&finding.rule), prose(&finding.message))
}

/// The finding and its places on one line.
pub fn brief_finding(finding: &Finding, links: Option<&Links>) -> String {
    let places = text::list(finding.locations.iter().map(|place| link(links, &place.file, place.line)), FEW);
    if places.is_empty() { headline(finding) } else { format!("{} · {places}", headline(finding)) }
}

pub fn new_finding(finding: &Finding, links: Option<&Links>) -> Vec<String> {
    let mut full = headline(finding);
    if !finding.targets.is_empty() {
        full += &format!(" · in {}", codes(&finding.targets, 2 * FEW));
    }
    full += "\n\n";
    let mut evidence: String = finding.locations.iter().map(|place| quotation(place, links)).collect();
    if !finding.help.is_empty() {
        evidence += &format!("**Fix:** {}\n", prose(&finding.help));
    }
    full.extend(evidence.trim_end().lines().flat_map(|line| [if line.is_empty() { ">" } else { "> " }, line, "\n"]));
    vec![brief_finding(finding, links) + "\n\n", full + "\n"]
}

/// The place, its label, and its line under the one above it.
fn quotation(place: &Location, links: Option<&Links>) -> String {
    let separator = if place.label.is_empty() { "" } else { ": " };
    // A line that started with the link's bracket could be read as a link definition.
    let mut quotation = format!("**{}**{separator}{}\n\n", link(links, &place.file, place.line), prose(&place.label));
    if let Some(excerpt) = &place.excerpt
        && let Some(line) = excerpt.line(place.line)
    {
        let above = excerpt.line(place.line.saturating_sub(1)).filter(|above| place.line > 1 && !above.is_empty());
        quotation += &escape::block("yaml", above.into_iter().chain([line]));
    }
    quotation
}

/// A change that loses a resource or that the server will refuse.
pub fn risk(group: &Group, links: Option<&Links>) -> Option<Vec<String>> {
    let fate = match group.first.action {
        Action::Create | Action::Update => return None,
        Action::Delete => "is **deleted**",
        Action::Recreate => "must be **deleted and created again**",
        Action::Invalid => "will be **refused**",
        Action::Conflict => "has a field that **another manager owns**",
    };
    let (subject, others) = group.subject();
    let mut line = format!("- {}{others} {fate} in {}", code(&subject), codes(&group.targets(), FEW));
    line += &group.remark(FEW, code);
    if let Some(reason) = &group.first.reason {
        line += &format!(": {}", prose(reason));
    }
    if let Some((source, _)) = group.sources().first() {
        line += &format!(" · {}", link(links, &source.file, source.line));
    }
    Some(vec![line + "\n"])
}

pub fn unapplied(report: &Report) -> Vec<Vec<String>> {
    let sentences = grouping::unapplied(&report.unapplied, FEW, code);
    sentences.into_iter().map(|sentence| vec![format!("- {sentence}\n")]).collect()
}

/// A row for each target that has a new finding or a change.
pub fn table_rows(report: &Report) -> Vec<Vec<String>> {
    let mut counts: FxHashMap<&str, [usize; 6]> = FxHashMap::default();
    for finding in report.findings.iter().filter(|finding| !finding.existing) {
        for target in &finding.targets {
            counts.entry(target).or_default()[usize::from(finding.severity == Severity::Warning)] += 1;
        }
    }
    for change in &report.changes {
        let column = match change.action {
            Action::Create => 2,
            Action::Update => 3,
            Action::Delete => 4,
            Action::Recreate | Action::Invalid | Action::Conflict => 5,
        };
        counts.entry(&change.target).or_default()[column] += 1;
    }
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_unstable();
    let shown = |count: usize| if count == 0 { String::new() } else { count.to_string() };
    (rows.into_iter())
        .map(|(target, counts)| vec![format!("| {} | {} |\n", escape::cell(target), counts.map(shown).join(" | "))])
        .collect()
}

pub fn release(chapter: &Chapter) -> Option<Vec<String>> {
    Some(vec![format!("- {}{}\n", chapter.heading(FEW, code)?, chapter.summary(FEW, code))])
}

/// A release's heading comes with its first change.
pub fn changes(chapter: &Chapter, links: Option<&Links>) -> Vec<Vec<String>> {
    let mut entries: Vec<_> = chapter.groups.iter().map(|group| change(group, links)).collect();
    if let Some((heading, first)) = chapter.heading(FEW, code).zip(entries.first_mut()) {
        first.iter_mut().for_each(|form| form.insert_str(0, &format!("##### {heading}\n\n")));
    }
    entries
}

/// The title alone, then with the start of the diff, then with everything.
fn change(group: &Group, links: Option<&Links>) -> Vec<String> {
    let (verb, (subject, others)) = (grouping::verb(group.first.action), group.subject());
    let (targets, names, sources) = (group.targets(), group.names(), group.sources());
    let place = |code: fn(&str) -> String| match targets[..] {
        [only] => code(only) + &group.remark(FEW, code),
        _ => text::count(targets.len(), "target") + &group.remark(FEW, code),
    };
    let detailed = |diff_lines: usize, listed: usize| {
        let summary = format!("<b>{verb}</b> {}{others} in {}", html_code(&subject), place(html_code));
        let mut entry = format!("<details><summary>{summary}</summary>\n\n");
        if targets.len() > 1 {
            entry += &format!("In {}.\n\n", codes(&targets, listed));
        }
        if names.len() > 1 {
            entry += &format!("Named {}.\n\n", codes(&names, listed));
        }
        let lines = || group.first.diff.lines().take(diff_lines);
        if !group.first.diff.is_empty() {
            entry += &escape::block("diff", lines());
        }
        match group.first.diff.lines().count().saturating_sub(diff_lines) {
            0 if lines().any(escape::is_clipped) => entry += "*Long lines are cut.*\n\n",
            0 => {}
            rest => entry += &format!("*{} not shown.*\n\n", text::count(rest, "line")),
        }
        for (source, fields) in sources.iter().take(listed) {
            let role = if fields.is_empty() { "declares it".into() } else { format!("sets {}", codes(fields, FEW)) };
            entry += &format!("- {} {role}\n", link(links, &source.file, source.line));
        }
        if sources.len() > listed {
            entry += &format!("- and {}\n", text::count(sources.len() - listed, "more line"));
        }
        entry + "\n</details>\n\n"
    };
    vec![
        format!("**{verb}** {}{others} in {}\n\n", code(&subject), place(code)),
        detailed(SHORT_DIFF_LINES, FEW),
        detailed(usize::MAX, usize::MAX),
    ]
}

pub fn unchecked_edit(Unchecked { path, reason, remedy }: &Unchecked) -> Vec<String> {
    vec![format!("- {}: {}; {}\n", code(path), prose(reason), prose(remedy))]
}

pub fn unchecked_target(target: &Target) -> Option<Vec<String>> {
    let fate = match target.status {
        Status::Rendered => return None,
        Status::Failed => "failed to render",
        Status::Skipped => "was skipped",
    };
    let reason = target.reason.as_deref().map(|reason| format!(": {}", prose(reason))).unwrap_or_default();
    Some(vec![format!("- {} {fate}{reason}\n", code(&target.path))])
}
