//! The pull request comment and the job summary.

mod diffs;
mod entries;
mod escape;
mod layout;
mod links;
mod stopped;
#[cfg(test)]
mod tests;

use super::overview::{Outcome, Overview, has_many_unchecked, with_cluster_titles};
use super::text::count;
use super::{Finding, Fix, Report};
use layout::Section;
pub use links::Links;

/// A list longer than this is folded.
const UNFOLDED_ENTRIES: usize = 4;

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
    /// The job summary also lists what the pull request does not touch, which a comment only counts.
    pub is_summary: bool,
    /// The forge shows no job summary.
    pub lacks_summary: bool,
}

pub fn render(report: &Report, options: &Options) -> String {
    if report.is_stopped() {
        return stopped::page(report, options);
    }
    let report = &*with_cluster_titles(report);
    let (overview, links, is_summary) = (&Overview::of(report), options.links, options.is_summary);
    let mut new = Section::open(overview.new.iter().map(|finding| entries::finding(finding, overview, links)));
    let has_clusters = overview.lone_cluster().is_none() && overview.rows.iter().any(|row| !row.clusters.is_empty());
    let rows = overview.rows.iter().map(|row| entries::row(row, overview, has_clusters));
    let mut table = Section::open(rows).starting_with(entries::table_head(has_clusters));
    let diffs = diffs::all(overview, options);
    let mut diffs = match diffs.len() {
        0..=UNFOLDED_ENTRIES => Section::open(diffs.into_iter()),
        _ => Section::folded("Diffs", diffs.into_iter()),
    };
    let existing = if is_summary || overview.fails_for_existing() { &overview.existing[..] } else { &[] };
    let existing =
        existing.iter().map(|finding| vec![format!("- {}\n", entries::brief_finding(finding, overview, links))]);
    let mut existing = Section::folded("Findings that the base already has", existing);
    let unrendered = overview.unrendered().filter(|target| is_summary || target.edited.is_none());
    let unrendered = unrendered.map(|target| entries::unrendered(target, overview));
    let mut unrendered = Section::folded("Targets that were not checked", unrendered);
    let prose = |note: &String| escape::prose(&overview.names.plain(note));
    let edits = if is_summary && has_many_unchecked(report) { &report.unchecked[..] } else { &[] };
    let mut edits =
        Section::folded("Edits that were not checked", edits.iter().map(|edit| entries::unchecked(edit, overview)));
    let at_large = if is_summary { &report.repository_notes[..] } else { &[] };
    let notes = report.notes.iter().chain(at_large).filter(|note| Some(*note) != report.loosening.as_ref());
    let mut notes = Section::folded("Notes", notes.map(|note| vec![format!("- Note: {}\n", prose(note))]));

    let icon = match overview.outcome() {
        Outcome::Failed => "❌",
        Outcome::Doubtful => "⚠️",
        Outcome::Clean => "✅",
    };
    let mut page = heading(icon, &overview.verdict(options.had_findings, &entries::IN_TABLE), options);
    page += &stopped::shortfall(report, options);
    page.extend(report.loosening.as_ref().map(|note| format!("⚠️ {}\n\n", prose(note))));
    for (words, at) in overview.new_allows().take(entries::FEW) {
        page += &format!("👀 {} at {}\n\n", escape::prose(words), links::link(links, &at.file, at.line));
    }
    let shortened = format!("**Shortened to fit.** See {} for the rest.\n\n", options.overflow);
    let footer = footer(overview, options);
    let frames = [&new, &table, &diffs, &existing, &edits, &unrendered, &notes].map(Section::frame_size);
    let fixed = page.len() + shortened.len() + footer.len() + frames.iter().sum::<usize>();
    let room = &mut options.limit.unwrap_or(usize::MAX / 2).saturating_sub(fixed);

    // What matters most gets its room first, and nothing gets any after the first step that falls short.
    let is_whole = new.raise(0, room)
        && table.raise(0, room)
        && new.raise(1, room)
        && notes.raise(0, room)
        && edits.raise(0, room)
        && unrendered.raise(0, room)
        && existing.raise(0, room)
        && (0..3).all(|level| diffs.raise(level, room));
    if !is_whole {
        page += &shortened;
    }
    for section in [new, table, diffs, existing, edits, unrendered, notes] {
        section.write_to(&mut page);
    }
    page + &footer
}

/// A review comment that suggests `text` for its lines. `None` if a code block cannot hold that as it is.
pub fn suggestion(finding: &Finding, fix: &Fix, text: &str) -> Option<String> {
    let block = escape::block("suggestion", text.lines());
    let is_intact = block.lines().skip(1).zip(text.lines()).all(|(shown, line)| shown == line);
    if is_intact { Some(format!("{}\n\n{block}", suggestion_heading(finding, fix))) } else { None }
}

/// The same for a forge whose suggestions cannot span lines.
pub fn suggestion_as_diff(finding: &Finding, fix: &Fix) -> String {
    format!("{}\n\n{}", suggestion_heading(finding, fix), entries::fix_diff(fix))
}

fn suggestion_heading(finding: &Finding, fix: &Fix) -> String {
    let (title, message) = (escape::prose(&fix.title), escape::prose(&finding.message));
    format!("**Fix:** {title}\n\n{} · {message}", escape::code(&finding.rule))
}

fn heading(icon: &str, verdict: &str, options: &Options) -> String {
    let key = options.key.map(|key| format!(" {}", escape::code(key))).unwrap_or_default();
    format!("### {icon} patchlint{key}: {verdict}\n\n")
}

fn footer(overview: &Overview<'_>, options: &Options) -> String {
    let (report, tally, apps) = (overview.report, &overview.tally, overview.names.count_apps());
    let mut parts = vec![format!("{} in all", count(apps.max(overview.changing_apps()), "app"))];
    if tally.allowed > 0 {
        parts.push(format!("{} allowed", count(tally.allowed, "finding")));
    }
    parts.extend(options.links.map(|links| format!("checked at {}", links.short_commit())));
    parts.extend(report.baseline.as_deref().map(|baseline| format!("compared with {}", escape::prose(baseline))));
    parts.extend(report.helm_version.as_deref().map(|version| format!("helm {}", escape::prose(version))));
    let untouched = overview.unrendered().filter(|target| target.edited == Some(false)).count();
    let older = [(tally.existing, "older finding"), (untouched, "unchecked target"), (tally.pending, "pending change")];
    let older = Vec::from_iter(older.into_iter().filter(|(number, _)| *number > 0).map(|(it, noun)| count(it, noun)));
    if !older.is_empty() && !options.is_summary {
        let listing = if options.lacks_summary { "" } else { ", and listed in the job summary" };
        parts.push(format!("not from this pull request{listing}: {}", older.join(", ")));
    }
    format!("<sub>{}</sub>\n", parts.join(" · "))
}
