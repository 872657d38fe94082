//! `patchlint check`: renders, lints, compares and reports.

use super::compare_args::CompareArgs;
use super::door::guard;
use super::error::CliError;
use super::output::{OutputArgs, deliver};
use super::progress::Bar;
use super::target_args::TargetArgs;
use crate::analysis::{Options, Workspace, analyse};
use crate::report::{Report, Severity, door};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// The least severity that gives exit status 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
    /// Also fail on any change from the baseline
    #[arg(long)]
    fail_on_diff: bool,
    /// Also fail on findings that the base commit already has
    #[arg(long)]
    fail_on_existing: bool,
    /// Render only the targets whose inputs differ from the base commit
    #[arg(long)]
    changed_only: bool,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compare: CompareArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// Returns whether the run fails.
pub fn run(args: &CheckArgs) -> Result<bool, CliError> {
    guard(args.targets.open_with_schemas(&args.compare.schemas)?, |workspace| check(args, workspace))
}

fn check(args: &CheckArgs, workspace: &mut Workspace) -> Result<bool, CliError> {
    let options = Options {
        base: args.compare.base(workspace)?,
        changed_only: args.changed_only,
        lint: true,
        compare: args.compare.options(),
        progress: &Bar::new(),
    };
    let analysis = analyse(workspace, &options)?;
    let mut report = door::report(&analysis, workspace)?;
    report.failed = args.fails(&report);
    deliver(&report, &args.output, workspace.source.root())?;
    let failed = report.failed;
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget((analysis, report));
    Ok(failed)
}

impl CheckArgs {
    fn fails(&self, report: &Report) -> bool {
        let reaches =
            |severity| self.fail_on == FailOn::Warning || self.fail_on == FailOn::Error && severity == Severity::Error;
        report.findings.iter().any(|finding| reaches(finding.severity) && (self.fail_on_existing || !finding.existing))
            || self.fail_on_diff && !report.changes.is_empty()
    }
}
