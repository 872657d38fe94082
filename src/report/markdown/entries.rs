//! The findings and rows of a comment. Each comes as a list of its forms, shortest first.

use super::Links;
use super::escape::{self, code, prose};
use super::links::link_to_place;
use crate::report::grouping::cluster_remark;
use crate::report::overview::{Overview, Row, Wording};
use crate::report::{Finding, Fix, Location, Severity, Status, Target, Unchecked, text};

/// How many apps, names or source lines a short form lists.
pub const FEW: usize = 5;
const QUOTED_PLACES: usize = 6;
const SHOWN_FIXES: usize = 12;
/// A clash has two ways out. More fixes than that are folded.
const UNFOLDED_FIXES: usize = 2;
const FIX_LINES: usize = 12;

pub const IN_TABLE: Wording = Wording {
    code: escape::cell,
    prose: |words| prose(&words.replace('|', "¦")),
    remedy: for_the_action,
    alert: |icon, words| format!("{icon} **{words}**").trim_start().to_owned(),
    marked: |icon, sentence| format!("{icon} {sentence}"),
    limit: 3,
};

/// Whoever reads a comment sets inputs, and not flags.
fn for_the_action(edit: &Unchecked) -> String {
    edit.flag.as_ref().map_or_else(|| edit.remedy.clone(), |flag| format!("set `{flag}: true` (--{flag})"))
}

pub fn codes(items: &[impl AsRef<str>], limit: usize) -> String {
    text::list(items.iter().map(|item| code(item.as_ref())), limit)
}

fn icon(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "❌",
        Severity::Warning => "⚠️",
    }
}

/// The finding and its places on one line.
pub fn brief_finding(finding: &Finding, overview: &Overview<'_>, links: Option<&Links>) -> String {
    let places = text::list(finding.locations.iter().map(|place| link_to_place(links, place)), FEW);
    format!("{} {} · {} {places}", icon(finding), prose(&overview.names.plain(&finding.message)), code(&finding.rule))
}

pub fn finding(finding: &Finding, overview: &Overview<'_>, links: Option<&Links>) -> Vec<String> {
    let mut full = format!("{} <b>{}</b>", icon(finding), prose(&overview.names.plain(&finding.message)));
    let [apps, clusters] = overview.names.apps_and_clusters(&finding.targets);
    if !apps.is_empty() {
        full += &format!(" in {}{}", codes(&apps, FEW), cluster_remark(clusters, FEW, code));
    }
    full += &format!(" · {}\n\n", code(&finding.rule));
    let mut evidence = String::from_iter(finding.locations.iter().take(QUOTED_PLACES).map(|it| quotation(it, links)));
    if finding.locations.len() > QUOTED_PLACES {
        evidence += &format!("- and {}\n", text::count(finding.locations.len() - QUOTED_PLACES, "more place"));
    }
    if !finding.help.is_empty() {
        evidence += &format!("\n**Help:** {}\n", prose(&overview.names.plain(&finding.help)));
    }
    evidence += &fixes(&finding.fixes);
    full.extend(evidence.trim().lines().flat_map(|line| [if line.is_empty() { ">" } else { "> " }, line, "\n"]));
    vec![brief_finding(finding, overview, links) + "\n\n", full + "\n"]
}

/// The place, its line and its label.
fn quotation(place: &Location, links: Option<&Links>) -> String {
    let line = place.excerpt.as_ref().and_then(|excerpt| excerpt.line(place.line)).map(str::trim);
    let line = line.filter(|line| !line.is_empty()).map(|line| format!(" {}", code(line))).unwrap_or_default();
    let label = if place.label.is_empty() { String::new() } else { format!(": {}", prose(&place.label)) };
    // A line that started with the link's bracket could be read as a link definition.
    format!("- **{}**{line}{label}\n", link_to_place(links, place))
}

fn fixes(fixes: &[Fix]) -> String {
    let mut page = String::new();
    for (number, fix) in fixes.iter().enumerate().take(SHOWN_FIXES) {
        let is_alternative = number > 0 && fixes[number - 1].field == fix.field;
        let how = if fix.safe { ", as `patchlint check --fix` does" } else { "" };
        page += &format!("\n**{}:** {}{how}\n\n", if is_alternative { "Or" } else { "Fix" }, prose(&fix.title));
        page += fix_diff(fix).trim_end_matches('\n');
        page += "\n";
    }
    if fixes.len() <= UNFOLDED_FIXES {
        return page;
    }
    format!("\n<details><summary>Fixes</summary>\n{page}</details>\n")
}

/// Each hunk starts with its file's name. A deleted file is left to the title.
pub fn fix_diff(fix: &Fix) -> String {
    let (mut lines, mut file, mut all) = (Vec::new(), None, fix.diff.lines().peekable());
    while let Some(line) = all.next() {
        if line.starts_with("--- ")
            && let Some(header) = all.next_if(|next| next.starts_with("+++ "))
        {
            file = header.strip_prefix("+++ b/");
        } else if let Some(file) = file
            && !line.starts_with('\\')
        {
            lines.push(if line.starts_with("@@") { format!("@@ {file} @@") } else { line.to_owned() });
        }
    }
    if lines.len() > FIX_LINES {
        let rest = lines.split_off(FIX_LINES).len();
        lines.push(format!("@@ {} @@", text::count(rest, "more line")));
    }
    escape::block("diff", lines.iter().map(String::as_str))
}

pub fn table_head(has_clusters: bool) -> &'static str {
    if has_clusters {
        "| App | Cluster | After the merge |\n|:--|:--|:--|\n"
    } else {
        "| App | After the merge |\n|:--|:--|\n"
    }
}

pub fn row(row: &Row<'_>, overview: &Overview<'_>, has_clusters: bool) -> Vec<String> {
    let names = |names: &[&str]| text::list(names.iter().map(|name| escape::cell(name)), FEW);
    let unknown = if row.has_unknown_cluster && !row.clusters.is_empty() { ", and one that is not known" } else { "" };
    let clusters = if has_clusters { format!(" {}{unknown} |", names(&row.clusters)) } else { String::new() };
    vec![format!("| {} |{clusters} {} |\n", names(&row.apps), overview.effects(row, &IN_TABLE).join("<br>"))]
}

pub fn unchecked(edit: &Unchecked, overview: &Overview<'_>) -> Vec<String> {
    let plain = |words: &str| overview.names.plain(words);
    let why = format!("{}; {}", plain(&edit.reason), for_the_action(edit));
    vec![format!("- {}, since {}\n", code(&plain(&edit.path)), prose(&why))]
}

pub fn unrendered(target: &Target, overview: &Overview<'_>) -> Vec<String> {
    let fate = if target.status == Status::Failed { "failed to render" } else { "was skipped" };
    let reason = target.reason.as_deref().map(|reason| format!(": {}", prose(reason))).unwrap_or_default();
    vec![format!("- {} {fate}{reason}\n", code(&overview.names.plain(&target.path)))]
}
