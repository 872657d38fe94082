//! The folded diffs under a comment's table. Each comes as a list of its forms, shortest first.

use super::Options;
use super::entries::{FEW, codes};
use super::escape::{self, code, html_code};
use super::links::link;
use crate::report::grouping::{self, Group};
use crate::report::releases::Chapter;
use crate::report::{Action, text};

const SHORT_DIFF_LINES: usize = 20;

/// A release's heading comes with its first change.
pub fn of_chapter(chapter: &Chapter, options: &Options) -> Vec<Vec<String>> {
    let mut entries: Vec<_> = chapter.groups.iter().map(|group| forms(group, options)).collect();
    if let Some((heading, first)) = chapter.heading(FEW, code).zip(entries.first_mut()) {
        first.iter_mut().for_each(|form| form.insert_str(0, &format!("##### {heading}\n\n")));
    }
    entries
}

fn title(group: &Group, code: fn(&str) -> String) -> String {
    let ((subject, others), apps) = (group.subject(), group.apps());
    let place = if let [only] = apps[..] { code(only) } else { text::count(apps.len(), "app") };
    format!(
        "<b>{}</b> {}{others} in {place}{}",
        grouping::verb(group.first.action),
        code(&subject),
        group.remark(FEW, code)
    )
}

/// The title alone, then with the start of the diff, then with everything.
fn forms(group: &Group, options: &Options) -> Vec<String> {
    let mut forms = vec![format!("{}\n\n", title(group, code))];
    // Of an object that comes or goes whole, git's own diff has the rest.
    let is_new = group.first.action == Action::Create || group.first.diff.starts_with("@@ -0,0 ");
    match group.first.action {
        Action::Delete if !options.is_summary => {}
        _ if is_new && !options.is_summary => forms.push(fold(group, options, SHORT_DIFF_LINES, FEW)),
        _ => forms.extend([fold(group, options, SHORT_DIFF_LINES, FEW), fold(group, options, usize::MAX, usize::MAX)]),
    }
    forms
}

fn fold(group: &Group, options: &Options, diff_lines: usize, listed: usize) -> String {
    let (apps, names, sources) = (group.apps(), group.names(), group.sources());
    let mut entry = format!("<details><summary>{}</summary>\n\n", title(group, html_code));
    if apps.len() > 1 {
        entry += &format!("In {}.\n\n", codes(&apps, listed));
    }
    if names.len() > 1 {
        entry += &format!("Named {}.\n\n", codes(&names, listed));
    }
    // The numbers of a rendered object's lines lead nowhere.
    let all = || {
        group
            .first
            .diff
            .lines()
            .skip_while(|it| it.starts_with("@@"))
            .map(|it| if it.starts_with("@@") { "@@" } else { it })
    };
    let lines = || all().take(diff_lines);
    // An object may be made anew as it was.
    if !group.first.diff.is_empty() {
        entry += &escape::block("diff", lines());
    }
    match all().count().saturating_sub(diff_lines) {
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
