//! `patchlint diff`: the changes alone, as `kubectl diff` shows them.

use std::path::Path;
use std::process::Command;

use super::compare_args::CompareArgs;
use super::door::{guard, say_notes};
use super::error::CliError;
use super::output::{Format, OutputArgs, deliver, print};
use super::progress::Bar;
use super::target_args::TargetArgs;
use crate::analysis::{Analysis, AnalysisError, Options, Workspace, analyse};
use crate::commands::fixing::Offers;
use crate::forge;
use crate::report::{Report, diff, door};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum DiffFormat {
    /// Unified diffs
    Human,
    /// The request that the apply sends for each resource, as JSON
    Patch,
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

#[derive(Debug, clap::Args)]
pub struct DiffArgs {
    /// How to write the changes to standard output
    #[arg(long, value_enum, default_value = "human")]
    format: DiffFormat,
    /// Show the changes with this program, which gets a folder for each side
    #[arg(long, value_name = "PROGRAM", env = "KUBECTL_EXTERNAL_DIFF")]
    external_diff: Option<String>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compare: CompareArgs,
}

impl DiffArgs {
    /// `None` for the formats that `check` does not have.
    pub fn output(&self) -> Option<OutputArgs> {
        Some(OutputArgs::only(match self.format {
            DiffFormat::Json => Format::Json,
            DiffFormat::Markdown => Format::Markdown,
            DiffFormat::Github => Format::Github,
            DiffFormat::Sarif => Format::Sarif,
            DiffFormat::Gitlab => Format::Gitlab,
            DiffFormat::Junit => Format::Junit,
            DiffFormat::Human | DiffFormat::Patch => return None,
        }))
    }
}

/// Returns whether there are differences.
pub fn run(args: &DiffArgs) -> Result<bool, CliError> {
    guard(Workspace::open(args.compare.selection(&args.targets)?)?, |workspace| compare(args, workspace))
}

fn compare(args: &DiffArgs, workspace: &mut Workspace) -> Result<bool, CliError> {
    let options = Options {
        base: &args.compare.base(workspace)?,
        changed_only: false,
        lint: false,
        compare: &args.compare.options(),
        progress: &Bar::new(),
    };
    let analysis = analyse(workspace, options)?;
    let differs = diff::has_changes(analysis.plan());
    match args.output() {
        Some(output) => {
            let report = Report { failed: differs, ..door::report(&analysis, &Offers::default())? };
            deliver(&report, &output, analysis.source(), "")?;
        }
        None => show(args, &analysis)?,
    }
    analysis.outage().map_or(Ok(differs), |cause| Err(CliError::Outage(cause)))
}

/// The changes go to standard output, and all else to standard error.
fn show(args: &DiffArgs, analysis: &Analysis<'_>) -> Result<(), CliError> {
    door::prepare(analysis);
    let (workspace, (mut notes, at_large)) = (analysis.workspace, analysis.notes());
    notes.extend(at_large);
    for edit in &analysis.ledger.unchecked {
        notes.push(format!("{} is not checked, as {}; {}.", edit.path, edit.reason, edit.gap.remedy()));
    }
    say_notes(&notes, workspace);
    let findings = diff::finding_lines(analysis.findings(), &workspace.mask);
    for line in [diff::release_lines(analysis), diff::unapplied_lines(analysis), findings].concat() {
        forge::say(&line);
    }
    let (plan, mask) = (analysis.plan(), &workspace.mask);
    match args.external_diff.as_deref().filter(|program| !program.trim().is_empty()) {
        _ if args.format == DiffFormat::Patch => print(&diff::requests(analysis, mask))?,
        Some(program) if diff::has_changes(plan) => {
            let scratch = tempfile::tempdir().map_err(AnalysisError::unusable(&std::env::temp_dir()))?;
            let [live, merged] = ["live", "merged"].map(|side| scratch.path().join(side));
            diff::write_sides(plan, mask, &live, &merged).map_err(AnalysisError::unusable(scratch.path()))?;
            run_external(program, [&live, &merged])?;
        }
        _ => print(&forge::log_safe(diff::unified(analysis, mask)))?,
    }
    Ok(())
}

/// The program keeps the terminal, so a pager or an interactive tool works.
fn run_external(program: &str, folders: [&Path; 2]) -> Result<(), CliError> {
    let words: Vec<&str> =
        if Path::new(program).is_file() { vec![program] } else { program.split_whitespace().collect() };
    let status = Command::new(words[0]).args(&words[1..]).args(folders).status();
    let status = status.map_err(AnalysisError::unusable(words[0].as_ref()))?;
    match status.code() {
        Some(0 | 1) => Ok(()),
        _ => Err(CliError::ExternalDiff { program: words[0].to_owned(), status }),
    }
}
