//! Sends a report where the flags say: standard output, files, the job's page and the pull request.

use std::fs::{self, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::github::{self, ApiError, Client, Comment, CommentError, Context};
use crate::report::markdown::{self, Links};
use crate::report::{Format, Report, Tally, annotations, human, json, sarif, text};

/// The runner drops a step's whole summary if it passes 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct OutputArgs {
    /// How to write the report to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the JSON report to this file
    #[arg(long, value_name = "FILE")]
    json_file: Option<PathBuf>,
    /// Also write the findings to this file as SARIF
    #[arg(long, value_name = "FILE")]
    sarif_file: Option<PathBuf>,
    /// Keep one comment up to date on the pull request that the GITHUB_* variables name
    #[arg(long)]
    comment: bool,
    #[command(flatten)]
    commenting: CommentArgs,
}

#[derive(Debug, Default, clap::Args)]
pub struct CommentArgs {
    /// Keep a separate comment under this name, as each job of a matrix should
    #[arg(long, value_name = "KEY")]
    comment_key: Option<String>,
    /// The login that GITHUB_TOKEN writes as; needed for a GitHub App's token
    #[arg(long, value_name = "LOGIN")]
    comment_author: Option<String>,
    /// Give up on the comment after this long, waits for rate limits included
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u16).range(1..))]
    comment_timeout: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write {place}: {cause}")]
    Write { place: String, cause: io::Error },
    #[error("cannot write the report as JSON: {0}")]
    Json(#[from] serde_json::Error),
}

impl OutputArgs {
    /// To standard output alone.
    pub fn only(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}

impl CommentArgs {
    fn key(&self) -> Option<&str> {
        self.comment_key.as_deref().filter(|key| !key.is_empty())
    }

    pub(super) fn client(&self) -> Result<Client, ApiError> {
        Client::from_environment(Duration::from_secs(self.comment_timeout.into()))
    }

    pub(super) fn comment<'a>(&'a self, client: &'a Client, context: &'a Context, report: &'a Report) -> Comment<'a> {
        let author = self.comment_author.as_deref().filter(|author| !author.is_empty());
        Comment { client, context, report, key: self.key(), author }
    }
}

/// A comment that cannot be posted is a warning, so that the exit status stays the findings' own.
pub fn deliver(report: &Report, args: &OutputArgs, repository_root: &Path) -> Result<(), OutputError> {
    let links = Context::links_to_checkout(repository_root);
    let as_json = || {
        let number = Context::from_environment().ok().and_then(|context| Some(context.pull_request()?.number));
        let origin =
            number.zip(links.as_ref()).map(|(number, it)| json::PullRequest { number, commit: it.commit.clone() });
        json::render(report, origin.as_ref())
    };
    let options = markdown::Options { links: links.as_ref(), key: args.commenting.key(), ..Default::default() };
    print(&match args.format {
        Format::Human => github::log_safe(human::render(report, wants_colour())),
        Format::Json => as_json()?,
        Format::Markdown => github::log_safe(markdown::render(report, &options)),
        Format::Github => job_log(report),
        Format::Sarif => sarif::render(report)?,
    })?;
    if let Some(path) = &args.json_file {
        fs::write(path, as_json()?).map_err(unwritable(path))?;
    }
    if let Some(path) = &args.sarif_file {
        fs::write(path, sarif::render(report)?).map_err(unwritable(path))?;
    }
    if args.format == Format::Github {
        append_to("GITHUB_OUTPUT", |_| step_outputs(report, args))?;
        append_to("GITHUB_STEP_SUMMARY", |used| {
            let limit = Some(MAX_SUMMARY_BYTES.saturating_sub(used));
            markdown::render(report, &markdown::Options { limit, overflow: "the step's log", ..options }) + "\n"
        })?;
    }
    if args.comment
        && let Err(error) = comment(report, &args.commenting, links.as_ref())
    {
        github::warn(&format!("cannot comment on the pull request: {error}"));
    }
    Ok(())
}

fn comment(report: &Report, args: &CommentArgs, links: Option<&Links>) -> Result<(), CommentError> {
    let context = Context::from_environment().map_err(ApiError::from)?;
    match context.pull_request() {
        Some(pull_request) => {
            github::say(&args.comment(&args.client()?, &context, report).post(&pull_request, links)?.to_string());
        }
        None => github::say("No comment: this run is not for a pull request."),
    }
    Ok(())
}

fn wants_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// The terminal's report, with the runner told to obey nothing in it, and then the annotations.
fn job_log(report: &Report) -> String {
    let unguessable = format!("patchlint-{:016x}", RandomState::new().hash_one(()));
    let page = annotations::defuse(&human::render(report, false));
    format!("::stop-commands::{unguessable}\n{page}::{unguessable}::\n{}", annotations::render(report))
}

fn step_outputs(report: &Report, args: &OutputArgs) -> String {
    let Tally { errors, warnings, existing, .. } = Tally::of(report);
    let changes = report.changes.len();
    let mut outputs = format!("errors={errors}\nwarnings={warnings}\nexisting={existing}\nchanges={changes}\n");
    for (name, path) in [("report", &args.json_file), ("sarif", &args.sarif_file)] {
        // Later steps may run in another folder.
        if let Some(path) = path.as_deref().and_then(|path| std::path::absolute(path).ok()) {
            outputs += &format!("{name}={}\n", text::line(&path.to_string_lossy()));
        }
    }
    outputs
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> OutputError {
    |cause| OutputError::Write { place: path.display().to_string(), cause }
}

/// Appends to the file that `variable` names, if it is set. `content` is told how many bytes the file has.
fn append_to(variable: &str, content: impl FnOnce(usize) -> String) -> Result<(), OutputError> {
    let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(()) };
    let append = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        file.write_all(content(used).as_bytes())
    };
    append().map_err(unwritable(path.as_ref()))
}

/// Writes to standard output. A reader that has gone, as `head` does, is no error.
pub fn print(output: &str) -> Result<(), OutputError> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(OutputError::Write { place: "to standard output".to_owned(), cause })
        }
        _ => Ok(()),
    }
}
