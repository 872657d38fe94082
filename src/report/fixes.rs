//! Fixes as reports and `--fix-diff` show them, with no secret value.

use std::fmt::Write;

use similar::{ChangeTag, TextDiff};

use super::{Edit, Fix};
use crate::commands::fixing;
use crate::mask::{Excerpts, HIDDEN, Mask};
use crate::rules::Applicability;
use crate::source::File;

/// `None` if what it writes is secret itself.
pub(super) fn of(fix: &fixing::Fix, mask: &Mask, excerpts: &Excerpts<'_>) -> Option<Fix> {
    let (mut edits, mut diff) = (Vec::new(), String::new());
    for edit in &fix.edits {
        let (file, whole) = (&edit.file, vec![(0..edit.file.text().len(), String::new())]);
        for (span, text) in edit.splices.as_ref().unwrap_or(&whole) {
            if mask.scrub(text) != *text {
                return None;
            }
            let [start, end] = [span.start, span.end].map(|offset| file.position(offset as u32));
            edits.push(Edit {
                file: file.path.clone(),
                line: start.line,
                column: start.column,
                end_line: end.line,
                end_column: end.column,
                text: text.clone(),
                deletes_file: edit.splices.is_none(),
            });
        }
        diff += &unified(file, edit.text().as_deref(), 1, excerpts);
    }
    Some(Fix { title: fix.title.clone(), field: None, safe: fix.applicability == Applicability::Safe, edits, diff })
}

/// The diff from a file to its `new` text, or to none. Unless it hides a value, `git apply` takes it.
pub fn unified(file: &File, new: Option<&str>, context: usize, excerpts: &Excerpts<'_>) -> String {
    let new_name = if new.is_some() { format!("b/{}", file.path) } else { "/dev/null".to_owned() };
    let mut page =
        format!("--- {}\n+++ {}\n", super::text::line(&format!("a/{}", file.path)), super::text::line(&new_name));
    let diff = TextDiff::from_lines(file.text(), new.unwrap_or_default());
    let shown = |index: usize| excerpts.whole_line(file, index + 1).unwrap_or_default();
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        let _ = writeln!(page, "{}", hunk.header());
        let removed = hunk.iter_changes().filter(|it| it.tag() == ChangeTag::Delete).filter_map(|it| it.old_index());
        let secrets = Vec::from_iter(removed.flat_map(|index| excerpts.secrets_of_line(file, index + 1)));
        let added =
            String::from_iter(hunk.iter_changes().filter(|it| it.tag() == ChangeTag::Insert).map(|it| it.value()));
        // If the edit is inside a secret, what is left of that cannot be found.
        let are_intact = secrets.iter().all(|secret| added.contains(secret));
        for change in hunk.iter_changes() {
            let line = change.value().trim_end_matches(['\n', '\r']);
            let safe = match change.old_index() {
                Some(index) => shown(index),
                None if are_intact => {
                    let found = secrets.iter().flat_map(|secret| line.match_indices(secret));
                    excerpts.without(line, found.map(|(at, secret)| at..at + secret.len()).collect())
                }
                None => line[..line.len() - line.trim_start().len()].to_owned() + HIDDEN,
            };
            let ending = if change.value().ends_with("\r\n") { "\r\n" } else { "\n" };
            let _ = write!(page, "{}{}{ending}", change.tag(), super::text::line(&safe));
            page += if change.missing_newline() { "\\ No newline at end of file\n" } else { "" };
        }
    }
    page
}
