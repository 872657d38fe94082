//! The report for a terminal: the verdict, the findings, what happens to each app, and then the diffs.

mod findings;
mod snippets;

use std::fmt::{self, Display, Write};

use anstyle::{AnsiColor, Style};

use super::grouping::{self, Group, cluster_remark};
use super::overview::{Outcome, Overview, Wording, with_cluster_titles};
use super::{Action, DefinitionEffect, Finding, Report, Status, releases, text};

const LISTED: usize = 8;
/// More findings than this are grouped by rule.
const MAX_IN_FULL: usize = 25;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

pub(super) const WORDING: Wording = Wording {
    remedy: |edit| edit.remedy.clone(),
    code: one_line,
    prose: one_line,
    alert: |_, words| words.to_owned(),
    marked: |_, sentence| format!("! {}", sentence.replace('`', "")),
    limit: LISTED,
};

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub colour: bool,
    /// Every finding and target is shown in full, as a job's log must.
    pub is_whole: bool,
}

pub fn render(report: &Report, options: Options) -> String {
    Page { overview: Overview::of(&with_cluster_titles(report)), options }.to_string()
}

struct Page<'a> {
    overview: Overview<'a>,
    options: Options,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (overview, is_whole) = (&self.overview, self.options.is_whole);
        let style = match overview.outcome() {
            Outcome::Failed => RED.bold(),
            Outcome::Doubtful => YELLOW.bold(),
            Outcome::Clean => GREEN.bold(),
        };
        writeln!(out, "{}\n", self.paint(style, &format!("patchlint: {}", overview.verdict(false, &WORDING))))?;
        let existing = if is_whole || overview.fails_for_existing() { &overview.existing[..] } else { &[] };
        let shown: Vec<&Finding> = overview.new.iter().chain(existing).map(AsRef::as_ref).collect();
        let rules = if shown.len() > MAX_IN_FULL && !is_whole { findings::by_rule(&shown) } else { Vec::new() };
        if rules.is_empty() {
            self.findings(out, &shown)?;
        }
        rules.iter().try_for_each(|members| self.rule(out, members))?;
        for (words, at) in overview.new_allows() {
            writeln!(out, "{}\n", one_line(&format!("! {words} at {}:{}", at.file, at.line)))?;
        }
        self.apps(out)?;
        self.changes(out)?;
        self.caveats(out, if rules.is_empty() { usize::MAX } else { LISTED })?;
        if shown.len() < overview.new.len() + overview.existing.len() {
            writeln!(out, "{} --format concise lists the existing findings.", self.paint(CYAN, "note:"))?;
        }
        if overview.report.may_have_fixes {
            writeln!(out, "{} --fix-diff --unsafe-fixes shows what can be fixed for you.", self.paint(CYAN, "note:"))?;
        }
        writeln!(out, "{}", self.paint(style, &overview.tally.summary()))?;
        rules.first().map_or(Ok(()), |worst| self.next_step(out, worst[0]))
    }
}

impl Page<'_> {
    fn paint(&self, style: Style, words: &str) -> String {
        let words = text::line(words);
        if self.options.colour { format!("{style}{words}{style:#}") } else { words.into_owned() }
    }

    fn next_step(&self, out: &mut impl Write, worst: &Finding) -> fmt::Result {
        let adoption = match self.overview.report.inputs_changed {
            None => " With `--base-ref origin/main`, only what your branch adds fails the run.",
            Some(_) => "",
        };
        let first = format!("start with {0}: `patchlint explain {0}`", text::line(&worst.rule));
        writeln!(out, "\n{} {first}. `--format concise` lists every finding.{adoption}", self.paint(BOLD, "Next:"))
    }

    fn apps(&self, out: &mut impl Write) -> fmt::Result {
        for row in &self.overview.rows {
            let apps = if row.apps.is_empty() { "Other edits".to_owned() } else { listed(&row.apps, LISTED) };
            writeln!(out, "{}{}", self.paint(BOLD, &apps), cluster_remark(row.clusters.clone(), LISTED, one_line))?;
            self.overview.effects(row, &WORDING).iter().try_for_each(|sentence| writeln!(out, "  {sentence}"))?;
        }
        if self.overview.rows.is_empty() { Ok(()) } else { writeln!(out) }
    }

    fn changes(&self, out: &mut impl Write) -> fmt::Result {
        let report = self.overview.report;
        if let Some(baseline) = &report.baseline {
            let heading =
                match (report.changes.is_empty() && report.releases.is_empty(), self.overview.knows_all_changes()) {
                    (true, true) => "No changes",
                    (true, false) => "Changes are not fully known",
                    (false, _) => "Changes",
                };
            writeln!(out, "{}\n", self.paint(BOLD, &format!("{heading} against {baseline}")))?;
        }
        for chapter in releases::chapters(report, true) {
            if let Some(heading) = chapter.heading(LISTED, str::to_owned) {
                let restarts = chapter.restarts(LISTED, one_line);
                writeln!(out, "{} {}{restarts}\n", self.paint(CYAN.bold(), "release"), self.paint(BOLD, &heading))?;
            }
            chapter.groups.iter().try_for_each(|group| self.change(out, group))?;
        }
        Ok(())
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
        let clusters = group.remark(usize::MAX, one_line);
        writeln!(out, "{verb} {subject}{others}{namespace} in {}{clusters}", listed(&group.apps(), usize::MAX))?;
        if !others.is_empty() {
            writeln!(out, "  names: {}", listed(&group.names(), usize::MAX))?;
        }
        // Any other has a row, or a finding, that says why.
        if let Some(reason) = &change.reason
            && (change.pending || change.told_action() == Action::Update)
        {
            writeln!(out, "  {}", self.paint(style, reason))?;
        }
        // `patchlint diff` prints a CRD's thousands of lines.
        if let Some(definition) = &change.definition
            && !self.options.is_whole
        {
            for phrase in definition.losses.iter().chain(&definition.others) {
                writeln!(out, "  {}", one_line(phrase))?;
            }
            if definition.effect == DefinitionEffect::Wording {
                writeln!(out, "  is only reworded")?;
            }
            return writeln!(out);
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

    /// What was not checked or not compared. The targets that a pull request leaves alone are only counted.
    fn caveats(&self, out: &mut impl Write, limit: usize) -> fmt::Result {
        let names = &self.overview.names;
        let mut targets = self.overview.unrendered().filter(|it| self.options.is_whole || it.edited != Some(false));
        for target in targets.by_ref().take(limit) {
            let word =
                if target.status == Status::Failed { self.paint(RED, "failed") } else { self.paint(YELLOW, "skipped") };
            let reason = target.reason.as_deref().unwrap_or("no reason given");
            writeln!(out, "{word} {}: {}", text::line(&names.plain(&target.path)), text::line(reason))?;
        }
        match targets.count() {
            0 => {}
            rest => writeln!(out, "and {} that failed or were skipped", text::count(rest, "more target"))?,
        }
        let at_large = if self.options.is_whole { &self.overview.report.repository_notes[..] } else { &[] };
        for note in self.overview.report.notes.iter().chain(at_large) {
            writeln!(out, "{} {}", self.paint(CYAN, "note:"), text::line(&names.plain(note)))?;
        }
        Ok(())
    }
}

fn one_line(words: &str) -> String {
    text::line(words).into_owned()
}

fn listed(items: &[impl AsRef<str>], limit: usize) -> String {
    text::list(items.iter().map(|item| one_line(item.as_ref())), limit)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::{Excerpt, Location, samples};

    #[test]
    fn every_part_of_a_report_is_shown() {
        insta::assert_snapshot!(render(&samples::full(), Options::default()));
    }

    #[test]
    fn neighbouring_labels_share_a_snippet() {
        let mut finding = samples::conflict(0);
        finding.locations = vec![samples::place("a.yaml", 7, "second"), samples::place("a.yaml", 6, "first")];
        let page = render(&Report { findings: vec![finding], ..Report::default() }, Options::default());
        assert_eq!(page.matches("[a.yaml:").count(), 1, "{page}");
        assert!(page.contains("first") && page.contains("second"), "{page}");
    }

    #[test]
    fn escapes_come_from_colour_alone() {
        let report = samples::saying("\u{1b}[2J\u{7}\r");
        assert!(!render(&report, Options::default()).contains(['\u{1b}', '\u{7}', '\r']));
        let coloured = render(&report, Options { colour: true, is_whole: true });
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
            let page = render(&Report { findings: vec![finding], ..Report::default() }, Options::default());
            prop_assert_eq!(page.matches("LABEL").count(), places.len(), "{}", page);
        }
    }
}
