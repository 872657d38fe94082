//! `patchlint merge`: combines merge patches into one for each resource.

use std::path::PathBuf;

use super::door::guard;
use super::error::CliError;
use super::output::{Format, OutputArgs, deliver, print, viewpoint};
use super::target_args::TargetArgs;
use crate::analysis::Workspace;
use crate::commands::Merged;
use crate::report::{Report, door, human};
use crate::yaml;

#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// Merge patches, in the order that they are applied
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

/// Returns whether the patches clash.
pub fn run(args: &MergeArgs) -> Result<bool, CliError> {
    let workspace = TargetArgs { paths: args.files.clone(), ..TargetArgs::default() }.open()?;
    guard(workspace, |workspace| merge(args, workspace))
}

fn merge(args: &MergeArgs, workspace: &Workspace) -> Result<bool, CliError> {
    let report = match workspace.merge_patches()? {
        Merged::Clash(findings) => Report { failed: true, ..door::findings(&findings, workspace)? },
        Merged::Patches(patches) => {
            print(&yaml::emit_documents(patches.iter()))?;
            return Ok(false);
        }
    };
    if args.output.format == Format::Human {
        // Standard output is where the patch would have gone, and is often a file.
        let report = viewpoint(workspace.source.root()).report(&report);
        human::render(&report, human::Options { colour: false, is_whole: true }).lines().for_each(crate::forge::say);
    } else {
        deliver(&report, &args.output, &workspace.source, "")?;
    }
    Ok(true)
}
