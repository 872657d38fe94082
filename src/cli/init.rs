//! `patchlint init`: shows what patchlint makes of a repository, and writes its configuration and workflow.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::door::guard;
use super::error::CliError;
use super::output::print;
use super::render_args::RenderArgs;
use super::target_args::TargetArgs;
use crate::analysis::Workspace;
use crate::commands::init::{CONFIG_FILE, Survey, WORKFLOW_FILE, rival, write_new};
use crate::report::text;

/// How many names a line has.
const LISTED: usize = 8;

#[derive(Debug, clap::Args)]
pub struct InitArgs {
    /// Show what is found, and write no file
    #[arg(long)]
    dry_run: bool,
    /// A checkout of another repository, whose deployers and charts are followed; can be repeated
    #[arg(long, value_name = "DIR")]
    repo: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(args: &InitArgs) -> Result<(), CliError> {
    let targets = TargetArgs { repo: args.repo.clone(), render: args.render.clone(), ..TargetArgs::default() };
    guard(targets.open()?, |workspace| init(args, workspace))
}

fn init(args: &InitArgs, workspace: &Workspace) -> Result<(), CliError> {
    let survey = Survey::of(workspace)?;
    workspace.mask.survey(&workspace.source);
    let say = |line: &str| print(&crate::forge::log_safe(format!("{}\n", text::line(&workspace.mask.scrub(line)))));
    for line in lines(&survey) {
        say(&line)?;
    }
    for (path, content) in [(CONFIG_FILE, survey.configuration()), (WORKFLOW_FILE, survey.workflow())] {
        let todo = if path == WORKFLOW_FILE { " Put the owner of patchlint's repository for OWNER in it." } else { "" };
        match rival(workspace, path) {
            Some(rival) => say(&format!("Kept {rival} as it is."))?,
            None if args.dry_run => say(&format!("Would write {path}."))?,
            None => {
                write_new(workspace.source.root(), path, &workspace.mask.scrub(&content))?;
                say(&format!("Wrote {path}.{todo}"))?;
            }
        }
    }
    Ok(())
}

fn lines(survey: &Survey) -> Vec<String> {
    let mut lines = Vec::new();
    let mut section = |heading: &str, entries: Vec<String>| {
        if !entries.is_empty() {
            lines.push(heading.to_owned());
            lines.extend(entries.into_iter().map(|entry| format!("  {entry}")));
            lines.push(String::new());
        }
    };
    let listed = |names: &BTreeSet<String>| if names.is_empty() { None } else { Some(text::list(names, LISTED)) };
    let mut clusters = Vec::new();
    for (cluster, apps) in &survey.clusters {
        let cluster = if cluster.is_empty() { "In a cluster that is not named" } else { cluster };
        clusters.push(format!("{cluster}, {}: {}", text::count(apps.len(), "app"), text::list(apps, LISTED)));
    }
    section("Clusters and their apps", clusters);
    let mut presumed = Vec::from_iter(listed(&survey.presumed).map(|names| format!("Applied from outside: {names}")));
    presumed.extend(survey.presumed_sources.keys().map(|source| format!("{source} is this repository")));
    section("Presumed", presumed);
    section("Not deployed, since no cluster's root reaches them", Vec::from_iter(listed(&survey.undeployed)));
    let unseen = survey.unseen.iter().map(|(remedy, reasons)| format!("{}; {remedy}", text::list(reasons, 2)));
    section("Not seen", unseen.collect());
    if lines.is_empty() {
        lines.extend(["No manifests, kustomizations or charts were found.".to_owned(), String::new()]);
    }
    lines
}
