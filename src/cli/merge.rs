//! `patchlint merge`: combines merge patches into one for each resource.

use std::path::PathBuf;

use super::deliver::{self, OutputArgs};
use super::error::CliError;
use super::findings;
use super::workspace::{TargetArgs, Workspace};
use crate::mask::SecretCollector;
use crate::patch::{self, DIRECTIVE};
use crate::render::{KustomizeId, Recipe, Target, load_merge_patches};
use crate::report::{self, Format, Report, human};
use crate::rules::Linter;
use crate::schema::kustomize::PatchSchema;
use crate::yaml::{self, Node};

#[derive(Debug, clap::Args)]
pub struct MergeArgs {
    /// Merge patches, in the order that they are applied
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    delivery: OutputArgs,
}

/// Returns whether the patches clash.
pub fn run(args: &MergeArgs) -> Result<bool, CliError> {
    let workspace = Workspace::open(&TargetArgs { paths: args.files.clone(), ..TargetArgs::default() })?;
    let files = workspace.given_files()?;
    let located = |at, problem: &dyn std::fmt::Display| CliError::located(workspace.files(), at, problem);
    let mut patches = Vec::new();
    for file in &files {
        if let Some(list) =
            file.documents().ok().and_then(|documents| documents.first()).filter(|first| first.root.is_list())
        {
            return Err(located(list.root.origin, &"this is a JSON patch; only merge patches can be combined"));
        }
        patches.extend(load_merge_patches(file).map_err(|error| located(error.at, &error))?);
    }
    if patches.is_empty() {
        return Err(CliError::NothingToCheck(workspace.description()));
    }

    let target = Target { name: workspace.description(), recipe: Recipe::PatchesAlone(files) };
    let rendered = workspace.renderer.render(&target.recipe);
    SecretCollector::new(&workspace.mask).conceal(&rendered);
    let diagnostics = Linter::new(&workspace.mask, workspace.files(), false).check(&target, &rendered).diagnostics;
    let findings = findings::of_diagnostics(&workspace, &target.name, &diagnostics);
    if findings.iter().any(|finding| finding.severity == report::Severity::Error) {
        let report = Report { version: report::VERSION, findings, failed: true, ..Report::default() };
        match args.delivery.format {
            // Standard output is where the patch would have gone, and is often a file.
            Format::Human => human::render(&report, false).lines().for_each(crate::github::say),
            _ => deliver::deliver(&report, &args.delivery, workspace.source.root())?,
        }
        return Ok(true);
    }

    let schema = PatchSchema::builtin();
    let mut combined: Vec<(KustomizeId, Node)> = Vec::new();
    for patch in patches {
        let id = KustomizeId::of(&patch, schema);
        match combined.iter_mut().find(|(other, _)| other.is_same(&id)) {
            Some((_, earlier)) if earlier.get(DIRECTIVE).is_some_and(|directive| directive.text() == "delete") => {}
            Some((_, earlier)) => {
                *earlier = patch::combine(earlier, &patch, schema.shape_of(&patch))
                    .map_err(|error| located(error.at, &error))?
            }
            None => combined.push((id, patch)),
        }
    }
    deliver::print(&yaml::emit_documents(combined.iter().map(|(_, patch)| patch)))?;
    Ok(false)
}
