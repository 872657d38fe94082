//! Sends a report where the flags say: standard output, files, the job's page and the pull request.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::target_args::working_folder;
use crate::forge::{self, Actions, ApiError, Client, Comment, CommentError, Forge, job};
use crate::report::markdown::{self, Links};
use crate::report::viewpoint::Viewpoint;
use crate::report::{Report, concise, gitlab, human, json, junit, sarif, text};
use crate::source::{self, Source};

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
    /// The findings as a GitLab Code Quality report
    Gitlab,
    /// The targets and findings as JUnit XML
    Junit,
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
    /// Also write the findings to this file as a GitLab Code Quality report
    #[arg(long, value_name = "FILE")]
    gitlab_file: Option<PathBuf>,
    /// Also write the report to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit_file: Option<PathBuf>,
    /// Keep one comment up to date on the pull request or merge request that started this job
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
    /// Keep a separate comment under this name, which its heading shows
    #[arg(long, value_name = "KEY")]
    comment_key: Option<String>,
    /// The login that the token writes as; needed for a GitHub App's token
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
    #[error("cannot write the report as JUnit: {0}")]
    Junit(#[from] quick_junit::SerializeError),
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

    pub(super) fn client(&self, forge: &dyn Forge) -> Result<Client, ApiError> {
        Client::new(forge, Duration::from_secs(self.comment_timeout.into()))
    }

    pub(super) fn comment<'a>(
        &'a self,
        client: &'a Client,
        forge: &'a dyn Forge,
        report: &'a Report,
        scope: Option<&'a str>,
    ) -> Comment<'a> {
        let author = self.comment_author.as_deref().filter(|author| !author.is_empty());
        Comment { client, forge, report, key: self.key(), scope, author }
    }
}

/// A report, with what the forge adds to it.
struct Delivery<'a> {
    report: &'a Report,
    args: &'a OutputArgs,
    root: &'a Path,
    links: Option<Links>,
    pull_request: Option<json::PullRequest>,
}

/// A comment that cannot be posted is a warning, so that the exit status stays the findings' own. `scope` says what
/// the job was asked to check.
pub fn deliver(report: &Report, args: &OutputArgs, source: &Source, scope: &str) -> Result<(), OutputError> {
    let delivery = Delivery::new(report, args, source.root());
    print(&delivery.render(args.format)?)?;
    delivery.save(Format::Json, args.json_file.as_deref())?;
    delivery.save(Format::Sarif, args.sarif_file.as_deref())?;
    delivery.save(Format::Gitlab, args.gitlab_file.as_deref())?;
    delivery.save(Format::Junit, args.junit_file.as_deref())?;
    if args.format == Format::Github {
        job::set_outputs(report, &[("report", args.json_file.as_deref()), ("sarif", args.sarif_file.as_deref())])?;
        job::add_summary(report, delivery.markdown_options())?;
    }
    delivery.comment(Some(scope));
    if args.suggestions
        && let Err(error) = suggest(report, &args.commenting, source)
    {
        forge::warn(&format!("cannot suggest fixes on the pull request: {error}"));
    }
    Ok(())
}

/// Sends the report of a run that stopped to each place that could otherwise look like a pass. It writes no SARIF
/// or Code Quality report, since one without results says that every finding is mended.
pub fn deliver_stopped(
    report: &Report,
    args: &OutputArgs,
    root: &Path,
    scope: Option<&str>,
) -> Result<(), OutputError> {
    let delivery = Delivery::new(report, args, root);
    delivery.comment(scope);
    if matches!(args.format, Format::Github | Format::Junit) {
        print(&delivery.render(args.format)?)?;
    }
    if args.format == Format::Github {
        job::add_summary(report, delivery.markdown_options())?;
    }
    delivery.save(Format::Junit, args.junit_file.as_deref())?;
    // `publish` takes it to a fork's pull request.
    delivery.save(Format::Json, args.json_file.as_deref())?;
    if args.format == Format::Github {
        job::set_outputs(report, &[("report", args.json_file.as_deref())])?;
    }
    Ok(())
}

impl<'a> Delivery<'a> {
    fn new(report: &'a Report, args: &'a OutputArgs, root: &'a Path) -> Self {
        let mut delivery = Self { report, args, root, links: None, pull_request: None };
        if let Ok(forge) = forge::from_environment() {
            delivery.links = forge::links_to_checkout(&*forge, root, report.base_commit.as_deref());
            if let (Some(pull_request), Some(links)) = (forge.pull_request(), &delivery.links) {
                delivery.pull_request =
                    Some(json::PullRequest { number: pull_request.number, commit: links.commit.clone() });
            }
        }
        delivery
    }

    fn markdown_options(&self) -> markdown::Options<'_> {
        markdown::Options { links: self.links.as_ref(), key: self.args.commenting.key(), ..Default::default() }
    }

    fn render(&self, format: Format) -> Result<String, OutputError> {
        let report = self.report;
        Ok(match format {
            Format::Human => {
                let options = human::Options { colour: wants_colour(), is_whole: false };
                forge::log_safe(human::render(&viewpoint(self.root).report(report), options))
            }
            Format::Concise => forge::log_safe(concise::render(&viewpoint(self.root).report(report))),
            Format::Json => json::render(report, self.pull_request.as_ref())?,
            Format::Markdown => forge::log_safe(markdown::render(report, &self.markdown_options())),
            Format::Github => job::log(report, self.links.as_ref()),
            Format::Sarif => sarif::render(report)?,
            Format::Gitlab => gitlab::render(report)?,
            Format::Junit => junit::render(report)?,
        })
    }

    fn save(&self, format: Format, path: Option<&Path>) -> Result<(), OutputError> {
        let Some(path) = path else { return Ok(()) };
        fs::write(path, self.render(format)?)
            .map_err(|cause| OutputError::Write { place: path.display().to_string(), cause })
    }

    fn comment(&self, scope: Option<&str>) {
        if self.args.comment
            && let Err(error) = self.post(scope)
        {
            forge::warn(&format!("cannot comment on the pull request: {error}"));
        }
    }

    fn post(&self, scope: Option<&str>) -> Result<(), CommentError> {
        let forge = forge::from_environment().map_err(ApiError::from)?;
        let Some(pull_request) = forge.pull_request() else {
            forge::say("No comment: this run is not for a pull request.");
            return Ok(());
        };
        // The checkout itself lies elsewhere on each runner.
        let folder = working_folder().unwrap_or_default();
        let below_root = source::repository_root(&folder).and_then(|root| folder.strip_prefix(root).ok());
        let (scope, commenting) = (scope.map(|scope| format!("{below_root:?} {scope}")), &self.args.commenting);
        let client = commenting.client(&*forge)?;
        let comment = commenting.comment(&client, &*forge, self.report, scope.as_deref());
        forge::say(&comment.post(&pull_request, self.links.as_ref())?.to_string());
        Ok(())
    }
}

fn suggest(report: &Report, args: &CommentArgs, source: &Source) -> Result<(), ApiError> {
    let actions = Actions::from_environment()?;
    match actions.pull_request() {
        Some(pull_request) => {
            let posted = forge::suggest(&args.client(&actions)?, &actions, &pull_request, report, source)?;
            forge::say(&format!("Posted {}.", text::count(posted, "new suggestion")));
        }
        None => forge::say("No suggestions: this run is not for a pull request of GitHub, Gitea or Forgejo."),
    }
    Ok(())
}

/// For the paths of the repository at `root`.
pub fn viewpoint(root: &Path) -> Viewpoint<'_> {
    Viewpoint::new(root, &working_folder().unwrap_or_else(|_| root.to_owned()))
}

fn wants_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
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
