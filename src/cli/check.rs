//! `patchlint check`: renders, lints, compares and reports.

use super::compare_args::CompareArgs;
use super::door::guard;
use super::error::CliError;
use super::fix::FixArgs;
use super::output::{OutputArgs, deliver, print};
use super::progress::Bar;
use super::target_args::TargetArgs;
use crate::analysis::{AnalysisError, BaseOptions, MergeBase, Options, Untracked, Workspace, analyse};
use crate::commands::fixing;
use crate::report::overview::Overview;
use crate::report::{Report, Severity, door};
use crate::source::Git;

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
    /// Also fail if an edit, or without a base commit a target, was not checked
    #[arg(long)]
    fail_on_unchecked: bool,
    /// Check only the targets whose inputs differ from the base commit
    #[arg(long)]
    changed_only: bool,
    /// Fail only on what the next commit adds: compare with HEAD, and pass over the files that git does not track
    #[arg(long)]
    pre_commit: bool,
    /// Check nothing, and end with status 2 for this cause. The Action's earlier steps report their failures so
    #[arg(long, value_name = "MESSAGE", hide = true)]
    failed_with: Option<String>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compare: CompareArgs,
    #[command(flatten)]
    fixes: FixArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// Returns whether the run fails.
pub fn run(args: &CheckArgs) -> Result<bool, CliError> {
    if let Some(cause) = &args.failed_with {
        return Err(CliError::Handed(cause.clone()));
    }
    let mut selection = args.compare.selection(&args.targets)?;
    if args.pre_commit {
        let mut named = [&selection.schemas[..], &selection.values, &selection.patches].concat();
        named.extend(selection.config.iter().chain(&args.compare.baseline).cloned());
        selection.untracked = Untracked::HiddenExcept(named);
    }
    guard(Workspace::open(selection)?, |workspace| check(args, workspace))
}

fn check(args: &CheckArgs, workspace: &mut Workspace) -> Result<bool, CliError> {
    let options = Options {
        base: &args.base(workspace)?,
        changed_only: args.changed_only,
        lint: true,
        compare: &args.compare.options(),
        progress: &Bar::new(),
    };
    let mut analysis = match analyse(workspace, options) {
        // A repository's first commit has no base, and often only a README.
        Err(error @ AnalysisError::NothingToCheck(_)) if args.pre_commit => {
            crate::forge::say(&error.to_string());
            return Ok(false);
        }
        analysed => analysed?,
    };
    if args.fixes.fix_diff {
        let diff = args.fixes.diff(&analysis)?;
        print(&diff)?;
        return Ok(!diff.is_empty());
    }
    let mut notes = Vec::new();
    if args.fixes.fix {
        (analysis, notes) = args.fixes.write(analysis)?;
    }
    let offers = if args.output.shows_fixes() { fixing::offer(&analysis) } else { Default::default() };
    if args.fail_on_diff && analysis.baseline().is_none() {
        notes.push("--fail-on-diff cannot fail: there is no baseline and no base commit to compare with.".into());
    }
    let mut report = door::report(&analysis, &offers)?;
    report.notes.append(&mut notes);
    report.may_have_fixes = !args.fixes.fix && !args.output.shows_fixes() && fixing::may_apply_any(&analysis);
    let outage = analysis.outage();
    let has_fault = args.fails(&report);
    report.fails_for_unchecked =
        !has_fault && (outage.is_some() || args.fail_on_unchecked && Overview::of(&report).has_unchecked());
    report.failed = has_fault || report.fails_for_unchecked;
    report.routine = report.is_routine() && !analysis.leaves_out_a_reader();
    deliver(&report, &args.output, analysis.source(), &args.scope())?;
    let failed = report.failed;
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget((analysis, report));
    outage.map_or(Ok(failed), |cause| Err(CliError::Outage(cause)))
}

impl CheckArgs {
    /// What tells this job from others of a matrix, or this command from others of its step.
    pub fn scope(&self) -> String {
        let TargetArgs { paths, patch, values, config, repo, .. } = &self.targets;
        let CompareArgs { baseline, kubernetes_version, only_cluster, .. } = &self.compare;
        let strictness = (self.fail_on, self.fail_on_diff, self.fail_on_existing, self.fail_on_unchecked);
        let targets = (paths, patch, values, config, repo, only_cluster, self.changed_only);
        format!("{:?}", (targets, baseline, kubernetes_version, strictness))
    }

    fn base(&self, workspace: &Workspace) -> Result<BaseOptions, CliError> {
        let base = self.compare.base(workspace)?;
        if !self.pre_commit || base.reference.is_some() {
            return Ok(base);
        }
        // pre-commit sets this before a push, and for `run --from-ref`.
        if let Ok(from) = std::env::var("PRE_COMMIT_FROM_REF") {
            return Ok(BaseOptions { reference: Some(from), merge_base: MergeBase::IfAny, absence: None });
        }
        // A repository's first commit adds everything.
        let git = Git::new(workspace.source.root());
        Ok(BaseOptions { reference: if git.is_work_tree() { git.commit("HEAD").ok() } else { None }, ..base })
    }

    fn fails(&self, report: &Report) -> bool {
        let reaches =
            |severity| self.fail_on == FailOn::Warning || self.fail_on == FailOn::Error && severity == Severity::Error;
        report.findings.iter().any(|finding| reaches(finding.severity) && (self.fail_on_existing || !finding.existing))
            || self.fail_on_diff && !report.changes.is_empty()
    }
}
