//! What a comment says of a run that ends with status 2.

use super::{Options, escape, heading};
use crate::report::{Report, text};

/// An error has a line for each target that it is about.
const MAX_LINES: usize = 20;

/// The whole page of a run that has no results.
pub fn page(report: &Report, options: &Options) -> String {
    let mut page = heading("❌", "could not check this change", options);
    let lines = Vec::from_iter(report.error.iter().flat_map(|cause| cause.lines()));
    for line in lines.iter().take(MAX_LINES) {
        page += &format!("**Error:** {}\n\n", escape::prose(line));
    }
    if lines.len() > MAX_LINES {
        page += &format!("*{} not shown.*\n\n", text::count(lines.len() - MAX_LINES, "line"));
    }
    page += &pointer_to_run(options);
    if let Some(links) = options.links {
        page += &format!("<sub>tried at {}</sub>\n", links.short_commit());
    }
    page
}

/// A paragraph on why the results are incomplete, if they are.
pub fn shortfall(report: &Report, options: &Options) -> String {
    let Some(cause) = &report.error else { return String::new() };
    format!("**The check is incomplete**, since {}.\n\n{}", escape::prose(cause), pointer_to_run(options))
}

fn pointer_to_run(options: &Options) -> String {
    if options.overflow.is_empty() { String::new() } else { format!("See {}.\n\n", options.overflow) }
}
