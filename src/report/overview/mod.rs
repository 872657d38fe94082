//! What a reader is told first, in a comment or a terminal: the verdict, each new finding once, and a row for each app.

mod attention;
mod charts;
mod effects;
mod fields;
mod findings;
mod names;
mod rows;
mod wording;

use std::borrow::Cow;

pub use names::{Names, Place, place, with_cluster_titles};
pub use rows::{Row, has_many_unchecked};
pub use wording::Wording;

use super::children::Children;
use super::grouping::distinct;
use super::text::count;
use super::{AttentionKind, Finding, Report, Severity, SourceLine, Standing, Status, Tally, Target};

pub struct Overview<'a> {
    pub report: &'a Report,
    pub names: Names<'a>,
    pub children: Children<'a>,
    pub new: Vec<Cow<'a, Finding>>,
    pub existing: Vec<Cow<'a, Finding>>,
    /// The riskiest first.
    pub rows: Vec<Row<'a>>,
    pub tally: Tally,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Failed,
    Doubtful,
    Clean,
}

impl<'a> Overview<'a> {
    pub fn of(report: &'a Report) -> Self {
        let (names, children, mut tally) = (Names::of(report), Children::of(report), Tally::of(report));
        let (existing, new): (Vec<_>, Vec<_>) =
            findings::joined(&report.findings).into_iter().partition(|it| it.existing);
        tally.errors = new.iter().filter(|finding| finding.severity == Severity::Error).count();
        (tally.warnings, tally.existing) = (new.len() - tally.errors, existing.len());
        Self { report, rows: rows::of(report, &names, &children), names, children, new, existing, tally }
    }

    /// The targets that failed or were skipped. With a base, a finding or a row speaks for those that matter.
    pub fn unrendered(&self) -> impl Iterator<Item = &'a Target> + use<'a> {
        let matters = |target: &&Target| target.standing != Some(Standing::NotDeployed);
        self.report.distinct_targets().filter(|target| target.status != Status::Rendered).filter(matters)
    }

    /// Those of them that count in the verdict, since no base says whether they matter.
    fn unjudged(&self) -> usize {
        self.unrendered().filter(|target| target.edited.is_none()).count()
    }

    /// Whether nothing else would explain why the run fails.
    pub fn fails_for_existing(&self) -> bool {
        self.report.failed && !self.report.fails_for_unchecked && self.tally.errors == 0
    }

    /// The allow comments that silence a new finding. They belong to no row.
    pub fn new_allows(&self) -> impl Iterator<Item = (&'a str, &'a SourceLine)> + use<'a> {
        let own = self.report.attention.iter().filter(|it| it.kind == AttentionKind::LooserConfiguration);
        own.filter_map(|it| Some((it.message.as_str(), it.source.as_ref()?)))
    }

    pub fn has_unchecked(&self) -> bool {
        self.tally.unchecked + self.unjudged() > 0
    }

    pub fn outcome(&self) -> Outcome {
        let Tally { errors, warnings, .. } = self.tally;
        if self.report.failed || errors > 0 {
            Outcome::Failed
        } else if warnings > 0
            || self.unjudged() > 0
            || !self.knows_all_changes()
            || self.report.loosening.is_some()
            || self.rows.iter().any(Row::has_refusal)
        {
            Outcome::Doubtful
        } else {
            Outcome::Clean
        }
    }

    /// As in "1 error · 4 apps change in 3 clusters · 1 edited file not checked".
    pub fn verdict(&self, had_findings: bool, wording: &Wording) -> String {
        let tally = &self.tally;
        let counts =
            [(tally.errors, "error"), (tally.warnings, "warning")].into_iter().filter(|(number, _)| *number > 0);
        let mut problems = Vec::from_iter(counts.map(|(number, noun)| count(number, noun)));
        if problems.is_empty() {
            let resolved = if had_findings { "resolved, " } else { "" };
            problems.push(format!("{resolved}no {}problems", if tally.existing > 0 { "new " } else { "" }));
        }
        if self.fails_for_existing() && tally.existing > 0 {
            problems.push(format!("{} existing", tally.existing));
        }
        let mut parts = vec![problems.join(", ")];
        parts.extend(self.about_changes(wording));
        if self.tally.new_findings() == 0 && self.rows.iter().any(Row::has_refusal) {
            parts.push("the apply may fail".to_owned());
        }
        let failing = self.count_apps(|row| row.fails);
        if failing > 0 {
            parts.push(format!("{} cannot be built", count(failing, "app")));
        }
        if tally.unapplied > 0 {
            parts.push(format!("{} unapplied", tally.unapplied));
        }
        let undeployed = self.count_apps(|row| row.is_undeployed);
        if undeployed > 0 {
            parts.push(format!("{} not deployed", count(undeployed, "edited app")));
        }
        if let Some(words) = tally.about_unchecked() {
            parts.push(words);
        } else if self.unjudged() > 0 {
            parts.push(format!("{} not checked", count(self.unjudged(), "target")));
        }
        if self.report.routine {
            parts.push("routine".to_owned());
        } else if !self.report.attention.is_empty() && tally.errors == 0 {
            parts.push("needs a look".to_owned());
        }
        parts.join(" · ")
    }

    /// The cluster of every row, if that is one. The verdict then names it, and no row does.
    pub fn lone_cluster(&self) -> Option<&'a str> {
        let cluster = *self.rows.iter().find_map(|row| row.clusters.first())?;
        let is_there = |row: &Row<'_>| row.apps.is_empty() || row.clusters == [cluster] && !row.has_unknown_cluster;
        if self.changing_apps() > 0 && self.rows.iter().all(is_there) { Some(cluster) } else { None }
    }

    pub fn changing_apps(&self) -> usize {
        self.count_apps(|row| row.has_changes())
    }

    fn count_apps(&self, counts: impl Fn(&Row<'a>) -> bool) -> usize {
        distinct(self.rows.iter().filter(|row| counts(row)).flat_map(|row| &row.apps)).len()
    }

    pub fn knows_all_changes(&self) -> bool {
        self.tally.unchecked == 0 && self.rows.iter().all(|row| !row.fails)
    }

    fn about_changes(&self, wording: &Wording) -> Option<String> {
        let rows = || self.rows.iter().filter(|row| row.has_changes());
        let apps = self.changing_apps();
        let clusters = distinct(rows().flat_map(|row| &row.clusters)).len();
        let subject = match apps {
            0 if !self.tally.is_compared || !self.knows_all_changes() => return None,
            0 if self.tally.pending > 0 => {
                return Some(format!("{} pending from earlier", count(self.tally.pending, "change")));
            }
            0 => return Some("no changes".to_owned()),
            1 => "1 app changes".to_owned(),
            _ => format!("{apps} apps change"),
        };
        Some(match self.lone_cluster() {
            Some(cluster) => format!("{subject} in {}", (wording.code)(cluster)),
            None if clusters == 0 => subject,
            None if rows().any(|row| row.has_unknown_cluster) => {
                format!("{subject} in {} or more", count(clusters, "cluster"))
            }
            None => format!("{subject} in {}", count(clusters, "cluster")),
        })
    }
}
