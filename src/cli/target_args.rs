//! The flags that choose targets.

use std::path::PathBuf;

use super::error::CliError;
use super::render_args::RenderArgs;
use crate::analysis::{AnalysisError, Input, Selection, Workspace};
use crate::render::Options;
use crate::source::read_limited;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct TargetArgs {
    /// Kustomizations, charts, manifest files, folders to search, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Apply these merge patches, in order, to the manifests at PATH
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub patch: Vec<PathBuf>,
    /// A values file for the charts at PATH; a later one wins
    #[arg(long, value_name = "FILE")]
    pub values: Vec<PathBuf>,
    /// A checkout of another repository, whose deployers and charts are followed; can be repeated
    #[arg(long, value_name = "DIR")]
    pub repo: Vec<PathBuf>,
    /// The configuration [default: the nearest .patchlint.yaml at or above PATH]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub render: RenderArgs,
    /// Leave a chart's output as it is.
    #[arg(skip)]
    pub is_verbatim: bool,
}

pub fn working_folder() -> Result<PathBuf, AnalysisError> {
    std::env::current_dir()
        .and_then(|folder| folder.canonicalize())
        .map_err(|cause| AnalysisError::Io { place: "the working folder".to_owned(), cause })
}

impl TargetArgs {
    pub fn open(&self) -> Result<Workspace, CliError> {
        let workspace = Workspace::open(self.selection()?)?;
        workspace.require_paths()?;
        Ok(workspace)
    }

    pub fn selection(&self) -> Result<Selection, CliError> {
        let mut inputs = Vec::new();
        for path in &self.paths {
            inputs.push(match path.to_str() {
                Some("-") => Input::Piped(read_limited(std::io::stdin().lock(), "standard input", 0)?),
                _ => Input::Path(path.clone()),
            });
        }
        Ok(Selection {
            working_folder: working_folder()?,
            inputs,
            patches: self.patch.clone(),
            values: self.values.clone(),
            repositories: self.repo.clone(),
            config: self.config.clone(),
            allows_foreign_files: self.render.allows_foreign_files(),
            render: Options { is_verbatim: self.is_verbatim, ..self.render.options() },
            ..Selection::default()
        })
    }
}
