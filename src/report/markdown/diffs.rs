//! The folded diffs under a comment's table. Each comes as a list of its forms, shortest first.

use super::Options;
use super::entries::{FEW, codes};
use super::escape::{self, code, html_code, prose};
use super::links::link;
use crate::report::grouping::{self, Group, distinct};
use crate::report::overview::Overview;
use crate::report::{Action, DefinitionChange, DefinitionEffect, releases, text};

const SHORT_DIFF_LINES: usize = 20;
/// The most that a comment shows of what a chart prints, of one object and of one release. The job summary has the rest.
const CHART_DIFF_LINES: usize = 40;
const CHART_DIFFS: usize = 12;
const LISTED_OBJECTS: usize = 40;

pub fn all(overview: &Overview<'_>, options: &Options) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    let names_clusters = overview.lone_cluster().is_none();
    for chapter in releases::chapters(overview.report, options.is_summary) {
        let mut groups = Vec::from_iter(&chapter.groups);
        let mut listed = Vec::new();
        if !options.is_summary {
            groups.retain(|group| !group.first.existing || !group.first.diff.is_empty());
            groups.retain(|group| !group.members.iter().all(|change| overview.children.tell_all_of(change)));
            let mut chart_diffs = 0;
            listed.extend(groups.extract_if(.., |group| {
                let is_listed = is_only_listed(group);
                chart_diffs += usize::from(!is_listed && group.first.chart.is_some());
                is_listed || chart_diffs > CHART_DIFFS
            }));
        }
        let mut entries = Vec::from_iter(groups.iter().map(|group| forms(group, names_clusters, options)));
        entries.extend(listing(&listed).map(|entry| vec![entry]));
        if !entries.is_empty() {
            all.push((chapter.heading(FEW, code), entries));
        }
    }
    // The rows have said which release a lone chapter is about.
    if all.len() > 1 {
        for (heading, entries) in &mut all {
            let Some(heading) = heading else { continue };
            entries[0].iter_mut().for_each(|form| form.insert_str(0, &format!("##### {heading}\n\n")));
        }
    }
    all.into_iter().flat_map(|(_, entries)| entries).collect()
}

/// Whether its diff would tell a reviewer less than a line does.
fn is_only_listed(group: &Group) -> bool {
    let change = group.first;
    let is_new_definition = change.action == Action::Create && change.kind == "CustomResourceDefinition";
    change.action == Action::Delete || change.definition.is_some() || is_new_definition
}

/// A line for each object, in one fold.
fn listing(groups: &[&Group]) -> Option<String> {
    let mut lines = Vec::new();
    for change in groups.iter().flat_map(|group| &group.members) {
        lines.push(match &change.definition {
            Some(definition) if definition.effect == DefinitionEffect::Wording => continue,
            Some(DefinitionChange { kind, losses, others, .. }) => {
                format!("- CRD {} {}\n", code(kind), prose(&[&losses[..], others].concat().join("; ")))
            }
            None => {
                format!("- {} {}\n", grouping::verb(change.action), code(&format!("{}/{}", change.kind, change.name)))
            }
        });
    }
    let mut lines = distinct(lines.into_iter());
    let title = format!("{} without a diff here", text::count(lines.len(), "change"));
    if lines.len() > LISTED_OBJECTS {
        let rest = lines.split_off(LISTED_OBJECTS).len();
        lines.push(format!("- and {rest} more\n"));
    }
    let list = lines.concat();
    if lines.is_empty() { None } else { Some(format!("<details><summary>{title}</summary>\n\n{list}\n</details>\n\n")) }
}

fn title(group: &Group, names_clusters: bool, code: fn(&str) -> String) -> String {
    let ((subject, others), apps) = (group.subject(), group.apps());
    let place = if let [only] = apps[..] { code(only) } else { text::count(apps.len(), "app") };
    let remark = if names_clusters || group.first.pending { group.remark(FEW, code) } else { String::new() };
    format!("<b>{}</b> {}{others} in {place}{remark}", grouping::verb(group.first.told_action()), code(&subject))
}

/// The title alone, then with the start of the diff, then with everything.
fn forms(group: &Group, names_clusters: bool, options: &Options) -> Vec<String> {
    let fold = |diff_lines, listed| fold(group, &title(group, names_clusters, html_code), options, diff_lines, listed);
    let mut forms = vec![format!("{}\n\n", title(group, names_clusters, code)), fold(SHORT_DIFF_LINES, FEW)];
    // Of an object that comes whole, git's own diff has the rest.
    let is_new = group.first.action == Action::Create || group.first.diff.starts_with("@@ -0,0 ");
    if options.is_summary || !is_new && group.first.chart.is_none() {
        forms.push(fold(usize::MAX, usize::MAX));
    } else if !is_new {
        forms.push(fold(CHART_DIFF_LINES, usize::MAX));
    }
    forms
}

fn fold(group: &Group, title: &str, options: &Options, diff_lines: usize, listed: usize) -> String {
    let (apps, names, sources) = (group.apps(), group.names(), group.sources());
    let mut entry = format!("<details><summary>{title}</summary>\n\n");
    if apps.len() > 1 {
        entry += &format!("In {}.\n\n", codes(&apps, listed));
    }
    if names.len() > 1 {
        entry += &format!("Named {}.\n\n", codes(&names, listed));
    }
    // The numbers of a rendered object's lines lead nowhere.
    let all = group.first.diff.lines().skip_while(|it| it.starts_with("@@"));
    let all = all.map(|it| if it.starts_with("@@") { "@@" } else { it });
    let lines = || all.clone().take(diff_lines);
    // An object may be made anew as it was.
    if !group.first.diff.is_empty() {
        entry += &escape::block("diff", lines());
    }
    match all.clone().count().saturating_sub(diff_lines) {
        0 if lines().any(escape::is_clipped) => entry += "*Long lines are cut.*\n\n",
        0 => {}
        rest => entry += &format!("*{} not shown.*\n\n", text::count(rest, "line")),
    }
    if !sources.is_empty() {
        let places = sources.iter().map(|(source, _)| link(options.links, &source.file, source.line));
        entry += &format!("From {}.\n\n", text::list(places, if options.is_summary { listed } else { FEW }));
    }
    entry + "</details>\n\n"
}
