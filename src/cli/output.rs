//! Sends a report where the flags say: standard output, files, the job's page and the pull request.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::github::{self, ApiError, Client, Comment, CommentError, Context, job};
use crate::report::markdown::{self, Links};
use crate::report::{Report, concise, human, json, sarif, text};
use crate::source::Source;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Labelled source lines and diffs, for a terminal
    #[default]
    Human,
    /// A `file:line:column` line for each finding, for an editor
    Concise,
    /// The whole report as data
    Json,
    /// The pull request comment, at any length
    Markdown,
    /// For GitHub Actions: annotations, the job summary and step outputs
    Github,
    /// The findings as SARIF 2.1.0
    Sarif,
}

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
    /// Post the fixes for lines of that pull request's diff as a review of suggestions
    #[arg(long)]
    suggestions: bool,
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
    #[error(transparent)]
    Job(#[from] job::JobError),
}

impl OutputArgs {
    /// To standard output alone.
    pub fn only(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    /// Whether anything that it writes has a place for fixes, which take time to prove.
    pub fn shows_fixes(&self) -> bool {
        matches!(self.format, Format::Json | Format::Markdown | Format::Github)
            || self.json_file.is_some()
            || self.comment
            || self.suggestions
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
pub fn deliver(report: &Report, args: &OutputArgs, source: &Source) -> Result<(), OutputError> {
    let links = Context::links_to_checkout(source.root());
    let as_json = || {
        let number = Context::from_environment().ok().and_then(|context| Some(context.pull_request()?.number));
        let origin =
            number.zip(links.as_ref()).map(|(number, it)| json::PullRequest { number, commit: it.commit.clone() });
        json::render(report, origin.as_ref())
    };
    let options = markdown::Options { links: links.as_ref(), key: args.commenting.key(), ..Default::default() };
    print(&match args.format {
        Format::Human => {
            github::log_safe(human::render(report, human::Options { colour: wants_colour(), is_whole: false }))
        }
        Format::Concise => github::log_safe(concise::render(report)),
        Format::Json => as_json()?,
        Format::Markdown => github::log_safe(markdown::render(report, &options)),
        Format::Github => job::log(report),
        Format::Sarif => sarif::render(report)?,
    })?;
    if let Some(path) = &args.json_file {
        fs::write(path, as_json()?).map_err(unwritable(path))?;
    }
    if let Some(path) = &args.sarif_file {
        fs::write(path, sarif::render(report)?).map_err(unwritable(path))?;
    }
    if args.format == Format::Github {
        job::set_outputs(report, &[("report", args.json_file.as_deref()), ("sarif", args.sarif_file.as_deref())])?;
        job::add_summary(report, options)?;
    }
    if args.comment
        && let Err(error) = comment(report, &args.commenting, links.as_ref())
    {
        github::warn(&format!("cannot comment on the pull request: {error}"));
    }
    if args.suggestions
        && let Err(error) = suggest(report, &args.commenting, source)
    {
        github::warn(&format!("cannot suggest fixes on the pull request: {error}"));
    }
    Ok(())
}

fn suggest(report: &Report, args: &CommentArgs, source: &Source) -> Result<(), ApiError> {
    if let Some(pull_request) = Context::from_environment()?.pull_request() {
        let posted = github::suggest(&args.client()?, &pull_request, report, source)?;
        github::say(&format!("Posted {}.", text::count(posted, "new suggestion")));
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

fn unwritable(path: &Path) -> impl Fn(io::Error) -> OutputError {
    |cause| OutputError::Write { place: path.display().to_string(), cause }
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
