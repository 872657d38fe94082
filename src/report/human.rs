//! The report for a terminal: changes, then findings, so that what needs action is nearest the prompt.

use std::fmt::{self, Display, Write};

use anstyle::{AnsiColor, Style};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

use super::grouping::{self, Group};
use super::snippets::Snippets;
use super::{Action, Finding, Report, Severity, Status, Tally, Unchecked, releases, text};

const LISTED: usize = 8;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

pub fn render(report: &Report, colour: bool) -> String {
    Page { report, colour }.to_string()
}

struct Page<'a> {
    report: &'a Report,
    colour: bool,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(baseline) = &self.report.baseline {
            let heading = match (
                self.report.changes.is_empty() && self.report.releases.is_empty(),
                self.report.unchecked.is_empty(),
            ) {
                (true, true) => "No changes",
                (true, false) => "Changes are not fully known",
                (false, _) => "Changes",
            };
            writeln!(out, "{}\n", self.paint(BOLD, &format!("{heading} against {baseline}")))?;
        }
        for chapter in releases::chapters(self.report) {
            if let Some(heading) = chapter.heading(LISTED, str::to_owned) {
                let summary = chapter.summary(LISTED, str::to_owned);
                writeln!(
                    out,
                    "{} {}{}\n",
                    self.paint(CYAN.bold(), "release"),
                    self.paint(BOLD, &heading),
                    text::line(&summary)
                )?;
            }
            chapter.groups.iter().try_for_each(|group| self.change(out, group))?;
        }
        for sentence in grouping::unapplied(&self.report.unapplied, usize::MAX, |name| text::line(name).into_owned()) {
            writeln!(out, "{} {sentence}\n", self.paint(YELLOW.bold(), "unapplied"))?;
        }
        let theme = if self.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        // Unwrapped, a message can be searched for and a path copied whole.
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        for finding in &self.report.findings {
            self.finding(out, &handler, finding)?;
        }
        self.caveats(out)?;
        let tally = Tally::of(self.report);
        let style = if self.report.failed || tally.errors > 0 {
            RED
        } else if tally.warnings > 0 || tally.unchecked > 0 {
            YELLOW
        } else {
            GREEN
        };
        writeln!(out, "{}", self.paint(style.bold(), &tally.summary()))
    }
}

impl Page<'_> {
    fn paint(&self, style: Style, words: &str) -> String {
        let words = text::line(words);
        if self.colour { format!("{style}{words}{style:#}") } else { words.into_owned() }
    }

    fn change(&self, out: &mut impl Write, group: &Group) -> fmt::Result {
        let change = group.first;
        let style = match change.action {
            Action::Create => GREEN,
            Action::Update => YELLOW,
            Action::Delete | Action::Recreate | Action::Invalid | Action::Conflict => RED,
        };
        let (subject, others) = group.subject();
        let namespace = match &change.namespace {
            Some(name) if group.members.iter().all(|it| it.namespace == change.namespace) => {
                format!(" (namespace {})", text::line(name))
            }
            _ => String::new(),
        };
        let (verb, subject) = (self.paint(style.bold(), grouping::verb(change.action)), self.paint(BOLD, &subject));
        let clusters = group.remark(usize::MAX, |name| text::line(name).into_owned());
        writeln!(out, "{verb} {subject}{others}{namespace} in {}{clusters}", listed(&group.targets(), usize::MAX))?;
        if !others.is_empty() {
            writeln!(out, "  names: {}", listed(&group.names(), usize::MAX))?;
        }
        if let Some(reason) = &change.reason {
            writeln!(out, "  {}", self.paint(style, reason))?;
        }
        for line in change.diff.lines() {
            let style = match line.as_bytes().first() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                Some(b'@') => DIM,
                _ => Style::new(),
            };
            writeln!(out, "  {}", self.paint(style, line))?;
        }
        for (source, fields) in group.sources() {
            let place = self.paint(CYAN, &format!("{}:{}", source.file, source.line));
            writeln!(out, "  from {place}{}{}", if fields.is_empty() { "" } else { "  " }, listed(&fields, LISTED))?;
        }
        writeln!(out)
    }

    fn finding(&self, out: &mut impl Write, handler: &GraphicalReportHandler, finding: &Finding) -> fmt::Result {
        let (word, style) = match finding.severity {
            Severity::Error => ("error", RED),
            Severity::Warning => ("warning", YELLOW),
        };
        let age = if finding.existing { "existing " } else { "" };
        write!(out, "{}", self.paint(style.bold(), &format!("{age}{word}[{}]", finding.rule)))?;
        if !finding.targets.is_empty() {
            write!(out, " in {}", listed(&finding.targets, LISTED))?;
        }
        writeln!(out)?;
        let (snippets, unquoted) = Snippets::of(&finding.locations);
        let mut message = text::lines(&finding.message);
        for place in unquoted {
            let line = format!("at {}:{}:{}  {}", place.file, place.line, place.column, place.label);
            write!(message, "\n{}", text::line(line.trim_end()))?;
        }
        handler.render_report(out, &Labelled { finding, message, snippets })?;
        writeln!(out)
    }

    /// What was not checked or not compared.
    fn caveats(&self, out: &mut impl Write) -> fmt::Result {
        for target in self.report.distinct_targets() {
            let word = match target.status {
                Status::Rendered => continue,
                Status::Failed => self.paint(RED, "failed"),
                Status::Skipped => self.paint(YELLOW, "skipped"),
            };
            let reason = target.reason.as_deref().unwrap_or("no reason given");
            writeln!(out, "{word} {}: {}", text::line(&target.path), text::line(reason))?;
        }
        for note in &self.report.notes {
            writeln!(out, "{} {}", self.paint(CYAN, "note:"), text::line(note))?;
        }
        for Unchecked { path, reason, remedy } in &self.report.unchecked {
            let words = format!("{path}: {reason}; {remedy}");
            writeln!(out, "{} {}", self.paint(YELLOW, "not checked"), text::line(&words))?;
        }
        Ok(())
    }
}

fn listed(items: &[impl AsRef<str>], limit: usize) -> String {
    text::list(items.iter().map(|item| text::line(item.as_ref()).into_owned()), limit)
}

/// A finding as miette wants it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Labelled<'a> {
    finding: &'a Finding,
    message: String,
    snippets: Snippets,
}

impl miette::Diagnostic for Labelled<'_> {
    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.finding.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        (!self.finding.help.is_empty()).then(|| Box::new(text::lines(&self.finding.help)) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.snippets)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippets.labels()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::{Excerpt, Location, samples};

    #[test]
    fn every_part_of_a_report_is_shown() {
        insta::assert_snapshot!(render(&samples::full(), false));
    }

    #[test]
    fn neighbouring_labels_share_a_snippet() {
        let mut finding = samples::conflict(0);
        finding.locations = vec![samples::place("a.yaml", 7, "second"), samples::place("a.yaml", 6, "first")];
        let page = render(&Report { findings: vec![finding], ..Report::default() }, false);
        assert_eq!(page.matches("[a.yaml:").count(), 1, "{page}");
        assert!(page.contains("first") && page.contains("second"), "{page}");
    }

    #[test]
    fn escapes_come_from_colour_alone() {
        let report = samples::saying("\u{1b}[2J\u{7}\r");
        assert!(!render(&report, false).contains(['\u{1b}', '\u{7}', '\r']));
        let coloured = render(&report, true);
        assert!(coloured.contains("\u{1b}[31m") && !coloured.contains("\u{1b}[2J"));
    }

    proptest! {
        #[test]
        fn a_label_is_shown_whatever_its_columns(
            places in prop::collection::vec(("[ a\té漢\u{301}\u{1b}]{0,6}", 1..4usize, 0..9usize, 0..9usize), 1..4),
        ) {
            let locations = places.iter().map(|(text, line, column, end_column)| Location {
                column: *column,
                end_column: *end_column,
                excerpt: Some(Excerpt { first_line: *line, lines: vec![text.clone()] }),
                ..samples::place("a.yaml", *line, "LABEL")
            });
            let finding = Finding { locations: locations.collect(), ..samples::conflict(0) };
            let page = render(&Report { findings: vec![finding], ..Report::default() }, false);
            prop_assert_eq!(page.matches("LABEL").count(), places.len(), "{}", page);
        }
    }
}
