//! What a step leaves on its job: the log, the summary and the outputs.

use std::fs::OpenOptions;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::report::{Report, Tally, annotations, human, markdown, text};

/// The runner drops a step's whole summary if it passes 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct JobError {
    path: PathBuf,
    cause: io::Error,
}

/// The terminal's report, with the runner told to obey nothing in it, and then the annotations.
pub fn log(report: &Report, links: Option<&markdown::Links>) -> String {
    if report.is_stopped() {
        return annotations::render(report, links);
    }
    let unguessable = format!("patchlint-{:016x}", RandomState::new().hash_one(()));
    let page = annotations::defuse(&human::render(report, human::Options { colour: false, is_whole: true }));
    format!("::stop-commands::{unguessable}\n{page}::{unguessable}::\n{}", annotations::render(report, links))
}

/// `files` are the reports that the step saved, by the name of their output.
pub fn set_outputs(report: &Report, files: &[(&str, Option<&Path>)]) -> Result<(), JobError> {
    let mut outputs = String::new();
    // A later step must not take `errors=0` for a pass.
    if !report.is_stopped() {
        let Tally { errors, warnings, existing, changes, .. } = Tally::of(report);
        outputs += &format!("errors={errors}\nwarnings={warnings}\nexisting={existing}\nchanges={changes}\n");
    }
    outputs += &format!("routine={}\n", report.routine);
    for (name, path) in files {
        // Later steps may run in another folder.
        if let Some(path) = path.and_then(|path| std::path::absolute(path).ok()) {
            outputs += &format!("{name}={}\n", text::line(&path.to_string_lossy()));
        }
    }
    append_to("GITHUB_OUTPUT", |_| outputs)
}

pub fn add_summary(report: &Report, options: markdown::Options<'_>) -> Result<(), JobError> {
    append_to("GITHUB_STEP_SUMMARY", |used| {
        let limit = Some(MAX_SUMMARY_BYTES.saturating_sub(used));
        markdown::render(report, &markdown::Options { limit, overflow: "the step's log", is_summary: true, ..options })
            + "\n"
    })
}

/// Appends to the file that `variable` names, if it is set. `content` is told how many bytes the file has.
fn append_to(variable: &str, content: impl FnOnce(usize) -> String) -> Result<(), JobError> {
    let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(()) };
    let append = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        file.write_all(content(used).as_bytes())
    };
    append().map_err(|cause| JobError { path: path.clone().into(), cause })
}
