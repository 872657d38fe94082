//! `patchlint record`: writes the baseline.

use std::path::PathBuf;

use super::compare_args::{ClusterArgs, sealer};
use super::door::{guard, say_notes};
use super::error::CliError;
use super::output::print;
use super::progress::Bar;
use super::target_args::TargetArgs;
use crate::commands::{RecordOptions, record};
use crate::report::recording;

#[derive(Debug, clap::Args)]
pub struct RecordArgs {
    /// The folder to write [default: .patchlint/baseline]
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Write nothing, and exit with status 1 if the baseline is stale
    #[arg(long)]
    check: bool,
    /// Record the targets that render, and keep the stored files of those that fail
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

/// Returns whether `--check` found the baseline stale.
pub fn run(args: &RecordArgs) -> Result<bool, CliError> {
    let options = RecordOptions {
        baseline: args.baseline.clone(),
        check: args.check,
        keep_going: args.keep_going,
        live: args.cluster.options(),
        sealer: sealer(),
        progress: &Bar::new(),
    };
    let recorded = guard(args.targets.open()?, |workspace| {
        let recorded = record(workspace, &options)?;
        say_notes(&recorded.notes, workspace);
        Ok(recorded)
    })?;
    print(&if args.check { recording::checked(&recorded, &refresh_command()) } else { recording::written(&recorded) })?;
    Ok(args.check && !recorded.edits.is_empty())
}

fn refresh_command() -> String {
    let mut command = "patchlint".to_owned();
    for argument in std::env::args_os().skip(1).filter(|argument| argument != "--check") {
        command += &format!(" {}", argument.display());
    }
    command
}
