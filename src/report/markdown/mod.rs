//! The pull request comment and the job summary.

mod entries;
mod escape;
mod layout;
#[cfg(test)]
mod tests;

use super::text::{self, count};
use super::{Report, Tally, grouping, releases};
use layout::Section;

/// A list longer than this is folded.
const UNFOLDED_ENTRIES: usize = 12;
/// Parts what the pull request does from the small print.
const RULE: &str = "---\n\n";

/// Where the checked files can be seen.
#[derive(Clone, Debug)]
pub struct Links {
    pub repository_url: String,
    pub commit: String,
}

impl Links {
    fn to_line(&self, file: &str, line: usize) -> Option<String> {
        let Self { repository_url, commit } = self;
        text::is_repository_path(file)
            .then(|| format!("{repository_url}/blob/{commit}/{}#L{line}", text::url_path(file)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub links: Option<&'a Links>,
    /// The most bytes to write.
    pub limit: Option<usize>,
    /// Markdown that names the place to read what does not fit.
    pub overflow: &'a str,
    /// Tells this report from those of other jobs.
    pub key: Option<&'a str>,
    /// Whether an earlier report on this pull request had new findings.
    pub had_findings: bool,
}

pub fn render(report: &Report, options: &Options) -> String {
    let (links, tally, groups) = (options.links, Tally::of(report), grouping::groups(&report.changes));
    let findings = |existing| report.findings.iter().filter(move |finding| finding.existing == existing);
    let list = |title, entries: Vec<Vec<String>>| match entries.len() {
        0..=UNFOLDED_ENTRIES => Section::open(title, entries.into_iter()),
        _ => Section::folded(title, entries.into_iter()),
    };
    let mut new = Section::open("Findings", findings(false).map(|finding| entries::new_finding(finding, links)));
    let mut edits = list("Not checked", report.unchecked.iter().map(entries::unchecked_edit).collect());
    let mut risks = list("Risky changes", groups.iter().filter_map(|group| entries::risk(group, links)).collect());
    let mut unapplied = list("The controller will not do this", entries::unapplied(report));
    let mut table = list("Targets", entries::table_rows(report)).starting_with(entries::TABLE_HEAD);
    let chapters = releases::chapters(report);
    let mut releases = list("Helm releases", chapters.iter().filter_map(entries::release).collect());
    let mut diffs = list("Changes", chapters.iter().flat_map(|chapter| entries::changes(chapter, links)).collect());
    let mut existing = Section::folded(
        "Findings that the base already has",
        findings(true).map(|finding| vec![format!("- {}\n", entries::brief_finding(finding, links))]),
    );
    let mut unchecked = Section::folded(
        "Targets that were not checked",
        report.distinct_targets().filter_map(entries::unchecked_target),
    );
    let mut notes =
        Section::folded("Notes", report.notes.iter().map(|note| vec![format!("- Note: {}\n", escape::prose(note))]));

    let mut page = format!("### {}\n\n", verdict(report, &tally, options));
    let shortened = format!("**Shortened to fit.** See {} for the rest.\n\n", options.overflow);
    let footer = footer(report, &tally, links);
    let frames = [&edits, &new, &risks, &releases, &unapplied, &table, &diffs, &existing, &unchecked, &notes]
        .map(Section::frame_size);
    let fixed = page.len() + shortened.len() + RULE.len() + footer.len() + frames.iter().sum::<usize>();
    let room = &mut options.limit.unwrap_or(usize::MAX / 2).saturating_sub(fixed);

    // What matters most gets its room first, and nothing gets any after the first step that falls short.
    let is_whole = new.raise(0, room)
        && edits.raise(0, room)
        && new.raise(1, room)
        && risks.raise(0, room)
        && releases.raise(0, room)
        && unapplied.raise(0, room)
        && unchecked.raise(0, room)
        && notes.raise(0, room)
        && existing.raise(0, room)
        && table.raise(0, room)
        && (0..3).all(|level| diffs.raise(level, room));
    if !is_whole {
        page += &shortened;
    }
    for section in [edits, new, risks, releases, unapplied, table, diffs] {
        section.write_to(&mut page);
    }
    page += RULE;
    for section in [existing, unchecked, notes] {
        section.write_to(&mut page);
    }
    page + &footer
}

fn verdict(report: &Report, tally: &Tally, options: &Options) -> String {
    let unchecked = tally.failed_targets + tally.skipped_targets;
    let icon = if report.failed || tally.errors > 0 {
        "❌"
    } else if tally.warnings > 0 || unchecked > 0 || tally.unchecked > 0 {
        "⚠️"
    } else {
        "✅"
    };
    let mut parts: Vec<String> = [(tally.errors, "error"), (tally.warnings, "warning")]
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect();
    if parts.is_empty() {
        let resolved = if options.had_findings { "resolved, " } else { "" };
        parts.push(format!("{resolved}no {}problems", if tally.existing > 0 { "new " } else { "" }));
        if report.failed && tally.existing > 0 {
            parts.push(format!("{} existing", tally.existing));
        }
    }
    parts.extend(tally.about_changes("no changes"));
    if unchecked > 0 && tally.unchecked == 0 {
        parts.push(format!("{} not checked", count(unchecked, "target")));
    }
    let key = options.key.map(|key| format!(" {}", escape::code(key))).unwrap_or_default();
    format!("{icon} patchlint{key}: {}", parts.join(", "))
}

fn footer(report: &Report, tally: &Tally, links: Option<&Links>) -> String {
    let mut parts = vec![tally.summary()];
    parts.extend(links.map(|links| format!("checked at {}", links.commit.get(..7).unwrap_or(&links.commit))));
    parts.extend(report.baseline.as_deref().map(|baseline| format!("compared with {}", escape::prose(baseline))));
    format!("<sub>{}</sub>\n", parts.join(" · "))
}
