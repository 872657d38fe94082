//! Writes to a log that the Actions runner may be reading for commands.

use std::io::Write;

use crate::report::annotations::{self, Level};
use crate::report::text;

pub(super) fn is_running() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `words`, with nothing left in them that the runner would obey.
pub fn log_safe(words: String) -> String {
    if is_running() { annotations::defuse(&words) } else { words }
}

/// A line on standard error.
pub fn say(message: &str) {
    to_standard_error(&log_safe(format!("{}\n", text::line(message))));
}

/// A warning on standard error, which in Actions also shows on the run's page.
pub fn warn(message: &str) {
    if is_running() {
        to_standard_error(&annotations::command(Level::Warning, &[("title", "patchlint".into())], message));
    } else {
        say(&format!("warning: {message}"));
    }
}

fn to_standard_error(words: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = std::io::stderr().write_all(words.as_bytes());
}
