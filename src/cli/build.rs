//! `patchlint build`: prints what `kustomize build` prints.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::CliError;
use super::render_args::RenderArgs;
use super::target_args::working_folder;
use crate::analysis::AnalysisError;
use crate::render::{Recipe, Renderer, Resource};
use crate::source::Source;
use crate::yaml;

#[derive(Debug, clap::Args)]
pub struct BuildArgs {
    /// A folder with a kustomization, or a git URL
    #[arg(default_value = ".")]
    dir: PathBuf,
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
    options.restrict_loading = args.render.allows_foreign_files() != Some(true);
    let renderer = Renderer::new(source.clone(), options);
    let rendered = match args.dir.to_str().and_then(|url| renderer.render_url(url)) {
        Some(rendered) => rendered,
        None => renderer.render(&Recipe::Kustomization(source.resolve(&source.locate(&args.dir)?)?.path)),
    };
    if let Some((at, problem)) = rendered.problem() {
        return Err(AnalysisError::located(renderer.files(), at, &problem).into());
    }
    for dropped in rendered.layer.all().iter().flat_map(|layer| &layer.dropped_documents) {
        let place = renderer.files().describe(*dropped).unwrap_or_default();
        crate::github::warn(&format!(
            "{place}: this document is lost, since kustomize reads only the first of a file in UTF-16 or with CR line endings"
        ));
    }
    match &args.output {
        None => print_in_pieces(&rendered.resources)?,
        Some(folder) if folder.is_dir() => write_each(folder, &rendered.resources)?,
        Some(file) => {
            let text = yaml::emit_documents(rendered.resources.iter().map(|resource| &resource.node));
            std::fs::write(file, text).map_err(AnalysisError::unusable(file))?;
        }
    }
    // The process is about to end, which frees the trees faster than dropping them does.
    std::mem::forget((rendered, renderer, source));
    Ok(())
}

/// Fresh memory for megabytes of output costs more than the writes that this adds.
fn print_in_pieces(resources: &[Arc<Resource>]) -> Result<(), CliError> {
    const PIECE_BYTES: usize = 32 << 10;
    let mut piece = String::new();
    for (position, resource) in resources.iter().enumerate() {
        piece.push_str(if position > 0 { "---\n" } else { "" });
        piece = yaml::emit_after(piece, &resource.node);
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
    let several =
        namespaced.map(|resource| resource.id.effective_namespace()).collect::<rustc_hash::FxHashSet<_>>().len() > 1;
    for resource in resources {
        let id = &resource.id;
        let namespace = if several && !id.cluster_scoped { id.effective_namespace() } else { "" };
        let parts: Vec<&str> = [namespace, id.group(), id.version(), &id.kind, &id.name]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect();
        let path = folder.join(parts.join("_").to_lowercase().replace(['/', '\\'], "_") + ".yaml");
        std::fs::write(&path, yaml::emit(&resource.node)).map_err(AnalysisError::unusable(&path))?;
    }
    Ok(())
}
