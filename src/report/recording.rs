//! What `record` prints.

use super::text::{self, count};
use crate::baseline::Edit;
use crate::commands::Recorded;

const MAX_LISTED: usize = 20;

fn failures(recorded: &Recorded) -> String {
    match recorded.failed {
        0 => String::new(),
        failed => format!("Left out {} that did not render.\n", count(failed, "target")),
    }
}

fn size(recorded: &Recorded) -> String {
    format!("{} of {}", count(recorded.resources, "resource"), count(recorded.targets, "target"))
}

pub fn written(recorded: &Recorded) -> String {
    let changed = count(recorded.edits.len(), "file");
    format!("Recorded {} in {}; {changed} changed.\n{}", size(recorded), recorded.location, failures(recorded))
}

/// `command` is the one that refreshes the baseline.
pub fn checked(recorded: &Recorded, command: &str) -> String {
    let Recorded { location, edits, .. } = recorded;
    if edits.is_empty() {
        return format!("{location} is up to date: {}.\n{}", size(recorded), failures(recorded));
    }
    let mut page = format!("{location} is stale in {}:\n", count(edits.len(), "file"));
    for (path, edit) in edits.iter().take(MAX_LISTED) {
        let word = match edit {
            Edit::Add => "missing",
            Edit::Change => "outdated",
            Edit::Remove => "left over",
        };
        page += &format!("  {word:9} {}\n", text::line(&path.to_string_lossy()));
    }
    page + &format!("To refresh it, run `{command}` and commit the result.\n")
}
