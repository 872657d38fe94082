//! `patchlint build`: prints what `kustomize build` prints, or a target as it is deployed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::error::CliError;
use super::progress::Bar;
use super::render_args::RenderArgs;
use super::target_args::{TargetArgs, working_folder};
use crate::analysis::AnalysisError;
use crate::commands::TargetQuery;
use crate::render::{Recipe, Rendered, Renderer, Resource, has_kustomization};
use crate::source::{Files, Source};
use crate::yaml;

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// A folder with a kustomization, a git URL, or a target as `check` names it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Take a folder's name for the target's, and add what Flux or Argo CD adds to it
    #[arg(long)]
    deployed: bool,
    /// The target's cluster, where it differs between them; implies --deployed
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Write to this file, or a file for each resource if it is a folder
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
    #[command(flatten)]
    _plugins: PluginArgs,
}

/// kustomize's flags for plugins. They are accepted so that a command line carries over, but no plugin is run.
#[derive(Debug, clap::Args)]
struct PluginArgs {
    #[arg(long, hide = true)]
    enable_alpha_plugins: bool,
    #[arg(long, hide = true)]
    enable_exec: bool,
    #[arg(long, hide = true)]
    as_current_user: bool,
    #[arg(long, hide = true)]
    network: bool,
    #[arg(long, hide = true)]
    network_name: Option<String>,
    #[arg(long, hide = true)]
    mount: Vec<String>,
    #[arg(short, long, hide = true)]
    env: Vec<String>,
    #[arg(long, hide = true)]
    helm_debug: bool,
    #[arg(long, hide = true)]
    stack_trace: bool,
}

pub fn run(args: &BuildArgs) -> Result<(), CliError> {
    let source = Arc::new(Source::unconfined(working_folder()?, Arc::default()));
    let mut options = args.render.options();
    options.is_verbatim = true;
    options.restrict_loading = args.render.allows_foreign_files() != Some(true);
    let renderer = Renderer::new(source.clone(), options);
    let folder = || source.resolve(&source.locate(&args.dir)?).map(|found| found.path);
    let rendered = match args.dir.to_str().and_then(|url| renderer.render_url(url)) {
        Some(rendered) => rendered,
        None if args.deployed || args.cluster.is_some() => return write(args, target(args)?),
        None if folder().is_ok_and(|folder| has_kustomization(&source, &folder)) => {
            renderer.render(&Recipe::Kustomization(folder()?))
        }
        None => match target(args) {
            Ok(found) => return write(args, found),
            Err(ambiguous @ CliError::Analysis(AnalysisError::WhichCluster { .. })) => return Err(ambiguous),
            Err(error) if args.dir.to_string_lossy().contains('#') => return Err(error),
            // It is no target, so kustomize's own complaint is the one to make.
            Err(_) => renderer.render(&Recipe::Kustomization(folder()?)),
        },
    };
    let files = renderer.files().clone();
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget((renderer, source));
    write(args, (rendered, files))
}

fn target(args: &BuildArgs) -> Result<(Rendered, Arc<Files>), CliError> {
    let workspace = TargetArgs { render: args.render.clone(), is_verbatim: true, ..TargetArgs::default() }.open()?;
    let path = workspace.source.locate(&args.dir).ok().filter(|path| workspace.source.exists(path));
    let name = path.map_or_else(|| args.dir.to_string_lossy().into_owned(), |path| workspace.source.display(&path));
    let query =
        TargetQuery { name: &name, cluster: args.cluster.as_deref(), renders_all: false, progress: &Bar::new() };
    Ok((workspace.render_target(&query)?, workspace.source.files().clone()))
}

fn write(args: &BuildArgs, (rendered, files): (Rendered, Arc<Files>)) -> Result<(), CliError> {
    if let Some((at, problem)) = rendered.problem() {
        return Err(AnalysisError::located(&files, at, &problem).into());
    }
    for dropped in rendered.layer.all().iter().flat_map(|layer| &layer.dropped_documents) {
        let place = files.describe(dropped.at).unwrap_or_default();
        crate::forge::warn(&format!("{place}: this document is lost, since {}", dropped.cause.explanation()));
    }
    match &args.output {
        None => print_in_pieces(&rendered.resources)?,
        Some(folder) if folder.is_dir() => write_each(folder, &rendered.resources)?,
        Some(file) => {
            let text = yaml::emit_documents(rendered.resources.iter().map(|resource| &resource.node));
            std::fs::write(file, text).map_err(AnalysisError::unusable(file))?;
        }
    }
    std::mem::forget((rendered, files));
    Ok(())
}

/// Fresh memory for megabytes of output costs more than the writes that this adds.
fn print_in_pieces(resources: &[Arc<Resource>]) -> Result<(), CliError> {
    const PIECE_BYTES: usize = 32 << 10;
    let mut piece = String::new();
    for (position, resource) in resources.iter().enumerate() {
        piece.push_str(if position > 0 { "---\n" } else { "" });
        piece = yaml::emit_as_kustomize(piece, &resource.node);
        if piece.len() > PIECE_BYTES || position + 1 == resources.len() {
            super::output::print(&piece)?;
            piece.clear();
        }
    }
    Ok(())
}

/// The namespace is part of a file's name only where there are several.
fn write_each(folder: &Path, resources: &[Arc<Resource>]) -> Result<(), CliError> {
    let namespaced = resources.iter().filter(|resource| !resource.id.cluster_scoped);
    let several = FxHashSet::from_iter(namespaced.map(|resource| resource.id.effective_namespace())).len() > 1;
    for resource in resources {
        let id = &resource.id;
        let namespace = if several && !id.cluster_scoped { id.effective_namespace() } else { "" };
        let mut parts = vec![namespace, id.group(), id.version(), &id.kind, &id.name];
        parts.retain(|part| !part.is_empty());
        let path = folder.join(parts.join("_").to_lowercase().replace(['/', '\\'], "_") + ".yaml");
        std::fs::write(&path, yaml::emit_documents([&resource.node])).map_err(AnalysisError::unusable(&path))?;
    }
    Ok(())
}
