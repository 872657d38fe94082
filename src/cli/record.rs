//! `patchlint record`: writes the baseline.

use std::path::PathBuf;

use super::compare_args::{ClusterArgs, sealer};
use super::error::CliError;
use super::output::print;
use super::progress::Bar;
use super::target_args::TargetArgs;
use crate::analysis::{RecordOptions, record};
use crate::github::say;
use crate::report::recording;

#[derive(Debug, clap::Args)]
pub struct RecordArgs {
    /// The folder to write [default: .patchlint/baseline]
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Write nothing, and exit with status 1 if the baseline is stale
    #[arg(long)]
    check: bool,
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
        live: args.cluster.options(),
        sealer: sealer(),
        progress: &Bar::new(),
    };
    let recorded = record(&mut args.targets.open()?, &options)?;
    for note in &recorded.notes {
        say(&format!("note: {note}"));
    }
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
