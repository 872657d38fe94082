//! `patchlint check`: renders, lints, compares and reports.

use super::changes;
use super::compare::{CompareArgs, Comparison};
use super::deliver::{OutputArgs, deliver};
use super::error::CliError;
use super::findings;
use super::run::{Keep, Plan};
use super::workspace::{TargetArgs, Workspace};
use crate::report::{self, Report, Severity};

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
    /// The other side of a pull request [default: found by itself in GitHub Actions]
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
    /// Render only the targets whose inputs differ from the base commit
    #[arg(long)]
    changed_only: bool,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compare: CompareArgs,
    #[command(flatten)]
    delivery: OutputArgs,
}

/// Returns whether the run fails.
pub fn run(args: &CheckArgs) -> Result<bool, CliError> {
    let mut workspace = Workspace::open(&args.targets)?;
    let base = workspace.base_commit(args.base_ref.as_deref())?;
    if args.changed_only && base.is_none() {
        return Err(CliError::Usage("--changed-only needs a base commit: pass --base-ref".to_owned()));
    }
    let comparison = args.compare.prepare(&mut workspace, &args.targets, base.as_ref())?;
    let plan = Plan {
        base: base.as_ref().map(|(_, source)| source),
        changed_only: args.changed_only,
        keep: comparison.as_ref().map_or(Keep::None, Comparison::keep),
        lint: true,
    };
    let run = workspace.run(plan)?;
    let compared =
        comparison.as_ref().map(|it| it.compare(&workspace, &args.targets, &run)).transpose()?.unwrap_or_default();
    let (findings, allowed) = findings::gather(&workspace, &run, plan, &compared.diagnostics)?;
    let mut report = Report {
        version: report::VERSION,
        targets: run.head.statuses(&workspace),
        findings,
        allowed,
        changes: changes::changes(&compared.plan, &workspace),
        baseline: comparison.as_ref().map(|comparison| comparison.description.clone()),
        notes: [&run.head.all_notes(&workspace)[..], &compared.plan.notes].concat(),
        inputs_changed: run
            .base
            .as_ref()
            .map(|base| run.head.targets.iter().chain(&base.targets).any(|target| target.changed)),
        ..Report::default()
    };
    report.failed = args.fails(&report);
    deliver(&report, &args.delivery, workspace.source.root())?;
    let failed = report.failed;
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget((comparison, compared, run, workspace, report));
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
