//! `patchlint blame`: a rendered resource with the line behind each field, or one field's whole history.

use std::path::PathBuf;

use super::door::{guard, say_notes};
use super::error::CliError;
use super::progress::Bar;
use super::render_args::RenderArgs;
use super::target_args::TargetArgs;
use crate::analysis::Workspace;
use crate::commands::{BlameQuery, TargetQuery, route_to};
use crate::report::blame::Blame;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct BlameArgs {
    /// A target as `check` names it, a kustomization, or a manifest file or folder
    #[arg(value_name = "TARGET")]
    dir: PathBuf,
    /// The resource, by any name that it has had
    #[arg(value_name = "KIND/NAME")]
    resource: String,
    /// One field, as in spec.template.spec.containers[name=app].image
    field: Option<String>,
    /// The resource's namespace, where the name is not enough
    #[arg(short, long)]
    namespace: Option<String>,
    /// The target's cluster, where it differs between them
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Apply these merge patches first
    #[arg(long, value_name = "FILE", num_args = 1..)]
    patch: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: &BlameArgs) -> Result<(), CliError> {
    let mut targets = TargetArgs { patch: args.patch.clone(), render: args.render.clone(), ..TargetArgs::default() };
    if args.dir.as_os_str() == "-" || args.dir.symlink_metadata().is_ok() {
        targets.paths.push(args.dir.clone());
    }
    guard(targets.open()?, |workspace| blame(args, workspace))
}

fn blame(args: &BlameArgs, workspace: &Workspace) -> Result<(), CliError> {
    let render = args.render.options();
    let (resource, notes) = workspace.blame(&BlameQuery {
        target: TargetQuery {
            name: &args.dir.to_string_lossy(),
            cluster: args.cluster.as_deref(),
            // One question should not pull every chart and remote base of the repository.
            renders_all: render.helm.is_none() && !render.allow_remote,
            progress: &Bar::new(),
        },
        resource: &args.resource,
        namespace: args.namespace.as_deref(),
    })?;
    say_notes(&notes, workspace);
    let field = args.field.as_deref().map(|field| route_to(&resource, field)).transpose()?;
    let blame = Blame { workspace, resource: &resource, viewpoint: super::output::viewpoint(workspace.source.root()) };
    let output = match (args.format, &field) {
        (Format::Human, None) => blame.listing(),
        (Format::Human, Some(route)) => blame.chain(route),
        (Format::Json, _) => format!("{:#}\n", blame.json(field)),
    };
    Ok(super::output::print(&crate::forge::log_safe(output))?)
}
