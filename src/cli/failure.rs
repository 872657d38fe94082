//! Takes the cause of exit status 2 to the pull request, where the last run's ✅ would otherwise stay.

use clap::Parser;
use clap::error::ContextKind;

use super::output::{OutputArgs, deliver_stopped};
use super::target_args::working_folder;
use crate::report::Report;
use crate::{forge, source};

/// The flags that say where a report goes, each with whether it takes a value.
const DESTINATIONS: [(&str, bool); 7] = [
    ("--comment", false),
    ("--comment-author", true),
    ("--comment-key", true),
    ("--comment-timeout", true),
    ("--format", true),
    ("--json-file", true),
    ("--junit-file", true),
];

#[derive(Parser)]
struct Destinations {
    #[command(flatten)]
    output: OutputArgs,
}

/// `scope` is `None` if the command line could not be read.
pub fn tell(cause: String, output: &OutputArgs, scope: Option<&str>) {
    let folder = working_folder().unwrap_or_default();
    let root = source::repository_root(&folder).unwrap_or(&folder);
    if let Err(error) = deliver_stopped(&Report::stopped(cause), output, root, scope) {
        forge::warn(&error.to_string());
    }
}

/// A job's command line comes from its workflow, which the pull request may have broken.
pub fn tell_bad_usage(error: &clap::Error) {
    if !error.use_stderr() || !forge::is_job() {
        return;
    }
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let Ok(Destinations { output }) = Destinations::try_parse_from(destinations(arguments)) else { return };
    // clap's own words quote the value, which may be a secret that only the job's log hides.
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).filter(|flag| flag.starts_with("--"));
    let problem = error.kind().as_str().unwrap_or("bad usage");
    let cause = flag.map_or_else(|| problem.to_owned(), |flag| format!("{problem}: {flag}"));
    tell(super::credentials::hide(&cause), &output, None);
}

/// The program's name, and those of its arguments that are among [`DESTINATIONS`].
fn destinations(mut arguments: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::from_iter(arguments.next());
    while let Some(argument) = arguments.next().filter(|argument| argument != "--") {
        let name = argument.split('=').next().unwrap_or_default();
        let Some((_, takes_value)) = DESTINATIONS.iter().find(|(known, _)| *known == name) else { continue };
        let is_value_next = *takes_value && name == argument;
        kept.push(argument);
        if is_value_next {
            kept.extend(arguments.next());
        }
    }
    kept
}
