//! Findings in a terminal: each with its lines, or where there are many, by rule.

use std::fmt::{self, Display, Write};

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, SourceCode};

use super::snippets::Snippets;
use super::{CYAN, LISTED, Page, RED, YELLOW, listed, one_line};
use crate::report::grouping::{cluster_remark, gather};
use crate::report::{Finding, Severity, concise, text};
use crate::rules;

/// How many findings of a rule an overview shows.
const EXAMPLES: usize = 3;

/// The most harmful first.
pub(super) fn by_rule<'a>(findings: &[&'a Finding]) -> Vec<Vec<&'a Finding>> {
    let mut groups =
        gather(findings.iter().map(|it| ((it.existing, it.severity, rules::rank(&it.rule), &it.rule), *it)));
    groups.sort_by_key(|(key, _)| *key);
    groups.into_iter().map(|(_, members)| members).collect()
}

impl Page<'_> {
    fn tag(&self, finding: &Finding) -> String {
        let style = if finding.severity == Severity::Error { RED } else { YELLOW };
        self.paint(
            style.bold(),
            &format!("{}{}", if finding.existing { "existing " } else { "" }, concise::tag(finding)),
        )
    }

    pub(super) fn findings(&self, out: &mut impl Write, findings: &[&Finding]) -> fmt::Result {
        let theme = if self.options.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        // Unwrapped, a message can be searched for and a path copied whole.
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        findings.iter().try_for_each(|finding| self.finding(out, &handler, finding))
    }

    pub(super) fn rule(&self, out: &mut impl Write, members: &[&Finding]) -> fmt::Result {
        let summary = rules::named(&members[0].rule).map_or("", |rule| rule.summary());
        writeln!(out, "{} {}: {summary}", self.tag(members[0]), text::count(members.len(), "finding"))?;
        for finding in members.iter().take(EXAMPLES) {
            let message = self.overview.names.plain(&finding.message);
            writeln!(out, "  {}: {}", self.paint(CYAN, &concise::place(finding)), text::line(&message))?;
        }
        if members.len() > EXAMPLES {
            writeln!(out, "  and {} more", members.len() - EXAMPLES)?;
        }
        writeln!(out)
    }

    fn finding(&self, out: &mut impl Write, handler: &GraphicalReportHandler, finding: &Finding) -> fmt::Result {
        write!(out, "{}", self.tag(finding))?;
        let [apps, clusters] = self.overview.names.apps_and_clusters(&finding.targets);
        if !apps.is_empty() {
            write!(out, " in {}{}", listed(&apps, LISTED), cluster_remark(clusters, LISTED, one_line))?;
        }
        writeln!(out)?;
        let (snippets, unquoted) = Snippets::of(&finding.locations);
        let mut message = text::lines(&self.overview.names.plain(&finding.message));
        for place in unquoted {
            let line = format!("at {}:{}:{}  {}", place.file, place.line, place.column, place.label);
            write!(message, "\n{}", text::line(line.trim_end()))?;
        }
        handler.render_report(out, &Labelled { finding, message, snippets })?;
        writeln!(out)
    }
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
        if self.finding.help.is_empty() { None } else { Some(Box::new(text::lines(&self.finding.help))) }
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.snippets)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippets.labels()))
    }
}
