//! The command line: flags to options, and printing. A file for each command.

mod blame;
mod build;
mod check;
mod compare_args;
mod credentials;
mod diff;
mod door;
mod error;
mod explain;
mod failure;
mod fix;
mod init;
mod merge;
mod output;
mod progress;
mod publish;
mod record;
mod render_args;
mod target_args;
mod verbose;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use error::CliError;

/// Room for the deepest trees and includes that the limits let through, even in a debug build.
const STACK_BYTES: usize = 16 << 20;

const EXAMPLES: &str = "\
Examples:
  patchlint init                          Show what is deployed where, and write the workflow
  patchlint check                         Check every target below this folder
  patchlint check --base-ref origin/main  Show what this branch changes; fail only on new findings
  patchlint check --fix                   Remove dead patches, and what else leaves every render the same
  helm template chart | patchlint check - Check manifests from another tool
  patchlint record                        Store the rendered resources as the baseline
  patchlint blame overlays/prod Deployment/api spec.replicas

Exit status: 0 clean, 1 findings or differences, 2 could not do the job.";

/// Finds kustomize patches that overwrite each other, and predicts what an apply will change.
#[derive(Debug, Parser)]
#[command(name = "patchlint", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Tell each stage, its time, and why each target and file got its outcome, on standard error
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show the clusters and apps of this repository, and write a configuration and a workflow
    #[command(after_help = "Examples:\n  patchlint init\n  patchlint init --enable-helm --dry-run")]
    Init(init::InitArgs),
    /// Render, lint, compare with the baseline if there is one, and report
    #[command(
        after_help = "Examples:\n  patchlint check overlays/prod\n  patchlint check deploy.yaml --patch scale.yaml limits.yaml\n  patchlint check --base-ref origin/main --format markdown"
    )]
    Check(check::CheckArgs),
    /// Show what an apply would change, as `kubectl diff` does but without a cluster
    #[command(
        after_help = "Examples:\n  patchlint diff --base-ref origin/main\n  patchlint diff overlays/prod --baseline live.yaml --server-side\n  patchlint diff overlays/prod --cluster --validate"
    )]
    Diff(diff::DiffArgs),
    /// Write the baseline
    #[command(
        after_help = "Examples:\n  patchlint record\n  patchlint record --check\n  patchlint record overlays/prod --cluster --context prod"
    )]
    Record(record::RecordArgs),
    /// Print what `kustomize build` prints
    #[command(after_help = "Example:\n  diff <(patchlint build overlays/prod) <(kustomize build overlays/prod)")]
    Build(build::BuildArgs),
    /// Show a rendered resource with the line behind each field, or who overrode whom in one field
    #[command(after_help = "Example:\n  patchlint blame overlays/prod Deployment/api spec.replicas")]
    Blame(blame::BlameArgs),
    /// Combine merge patches into one for each resource, unless they clash
    #[command(after_help = "Example:\n  patchlint merge scale.yaml limits.yaml > combined.yaml")]
    Merge(merge::MergeArgs),
    /// Print a rule's documentation, or list the rules
    #[command(after_help = "Example:\n  patchlint explain index-shift")]
    Explain(explain::ExplainArgs),
    /// Post a saved JSON report to its pull request
    Publish(publish::PublishArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(patchlint completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Returns whether the command found something to fail on.
fn dispatch(command: &Command) -> Result<bool, CliError> {
    match command {
        Command::Check(args) => return check::run(args),
        Command::Merge(args) => return merge::run(args),
        Command::Init(args) => init::run(args)?,
        Command::Blame(args) => blame::run(args)?,
        Command::Diff(args) => return diff::run(args),
        Command::Record(args) => return record::run(args),
        Command::Build(args) => build::run(args)?,
        Command::Explain(args) => explain::run(args)?,
        Command::Publish(args) => publish::run(args)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "patchlint", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(false)
}

/// Runs the command on threads with room for it.
fn run(command: &Command) -> Result<bool, CliError> {
    crate::source::termination::on_signal(crate::helm::remove_scratch);
    // `build` uses one thread and is run by the thousand, so it does not pay for another where the first has room.
    if matches!(command, Command::Build(_)) && cfg!(unix) {
        return dispatch(command);
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    pool.map_err(|cause| CliError::System { action: "start a thread", cause: std::io::Error::other(cause) })?;
    // In the pool, the steps between the parallel ones reuse a worker's memory and cache.
    catch_unwind(AssertUnwindSafe(|| rayon::scope(|_| dispatch(command)))).unwrap_or(Err(CliError::Panic))
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let Cli { command, verbose } = Cli::try_parse().unwrap_or_else(|error| {
        failure::tell_bad_usage(&error);
        error.exit()
    });
    verbose::start(verbose);
    let outcome = run(&command);
    crate::helm::remove_scratch();
    let error = match outcome {
        Ok(failed) => return ExitCode::from(u8::from(failed)),
        Err(error) => error,
    };
    let cause = credentials::hide(&error.to_string());
    for (number, line) in cause.lines().enumerate() {
        crate::forge::say(&format!("{}{line}", if number == 0 { "error: " } else { "" }));
    }
    match (&command, &error) {
        (_, CliError::Outage(_)) => {}
        (Command::Check(args), _) => failure::tell(cause, &args.output, Some(&args.scope())),
        (Command::Diff(args), _) => failure::tell(cause, &args.output().unwrap_or_default(), Some("")),
        (Command::Merge(args), _) => failure::tell(cause, &args.output, Some("")),
        _ => {}
    }
    ExitCode::from(2)
}
