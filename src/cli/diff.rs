//! `patchlint diff`: the changes alone, as `kubectl diff` shows them.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::json;

use super::changes::{self, listed};
use super::compare::{CompareArgs, Compared};
use super::deliver::{OutputArgs, deliver, print};
use super::error::CliError;
use super::workspace::{TargetArgs, Workspace};
use super::{findings, run};
use crate::baseline::flat_name;
use crate::github;
use crate::plan::{Action, DiffConfig, Plan, Planned};
use crate::report::{self, Format, Report, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum DiffFormat {
    /// Unified diffs
    Human,
    /// The request that the apply sends for each resource, as JSON
    Patch,
    /// The whole report as data
    Json,
    /// The pull request comment, at any length
    Markdown,
    /// For GitHub Actions: annotations, the job summary and step outputs
    Github,
    /// The findings as SARIF 2.1.0
    Sarif,
}

#[derive(Debug, clap::Args)]
pub struct DiffArgs {
    /// How to write the changes to standard output
    #[arg(long, value_enum, default_value = "human")]
    format: DiffFormat,
    /// Show the changes with this program, which gets a folder for each side
    #[arg(long, value_name = "PROGRAM", env = "KUBECTL_EXTERNAL_DIFF")]
    external_diff: Option<String>,
    /// The other side of a pull request [default: found by itself in GitHub Actions]
    #[arg(long, value_name = "REF")]
    base_ref: Option<String>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    compare: CompareArgs,
}

/// Returns whether there are differences.
pub fn run(args: &DiffArgs) -> Result<bool, CliError> {
    let mut workspace = Workspace::open(&args.targets)?;
    let base = workspace.base_commit(args.base_ref.as_deref())?;
    let Some(comparison) = args.compare.prepare(&mut workspace, &args.targets, base.as_ref())? else {
        let message = "nothing to compare with: run `patchlint record`, or pass --baseline, --base-ref or --cluster";
        return Err(CliError::Usage(message.to_owned()));
    };
    let base = base.as_ref().map(|(_, source)| source).filter(|_| comparison.keep() == run::Keep::Changed);
    let steps = run::Plan { base, changed_only: false, keep: comparison.keep(), lint: false };
    let run = workspace.run(steps)?;
    let mut notes = super::record::require_rendered(&run.head, &workspace)?;
    let Compared { plan, diagnostics } = comparison.compare(&workspace, &args.targets, &run)?;
    notes.extend(plan.notes.iter().cloned());
    let differs = listed(&plan).any(|_| true);

    let format = match args.format {
        DiffFormat::Json => Format::Json,
        DiffFormat::Markdown => Format::Markdown,
        DiffFormat::Github => Format::Github,
        DiffFormat::Sarif => Format::Sarif,
        DiffFormat::Human | DiffFormat::Patch => {
            notes.iter().for_each(|note| github::say(&format!("note: {note}")));
            for (found, target, _) in &diagnostics {
                github::say(&format!("{}: {target}: {}: {}", found.rule.name, found.subject, found.message));
            }
            match args.external_diff.as_deref().filter(|program| !program.trim().is_empty()) {
                _ if args.format == DiffFormat::Patch => print(&requests(&plan, &comparison.config, &workspace))?,
                Some(program) if differs => external(program, &plan, &workspace)?,
                _ => print(&github::log_safe(unified(&plan, &workspace)))?,
            }
            return Ok(differs);
        }
    };
    let (findings, allowed) = findings::gather(&workspace, &run, steps, &diagnostics)?;
    let report = Report {
        version: report::VERSION,
        targets: run.head.statuses(&workspace),
        findings,
        changes: changes::changes(&plan, &workspace),
        baseline: Some(comparison.description),
        allowed,
        notes,
        failed: differs,
        inputs_changed: None,
    };
    deliver(&report, &OutputArgs::only(format), workspace.source.root())?;
    Ok(differs)
}

fn unified(plan: &Plan, workspace: &Workspace) -> String {
    let one = |(planned, action): (&Planned, Action)| {
        let id = &planned.id;
        let parts = [&*planned.target, &id.kind, &id.namespace, &id.name];
        let name = parts.into_iter().filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        let verdict = json!(action);
        let reason = changes::reason(planned).map(|reason| format!(": {reason}")).unwrap_or_default();
        let heading = [
            format!("# {} {id}{reason}", verdict.as_str().unwrap_or_default()),
            format!("diff -u -N live/{name} merged/{name}"),
            format!("--- live/{name}"),
            format!("+++ merged/{name}"),
        ];
        heading.map(|line| text::line(&line).into_owned() + "\n").concat()
            + &text::lines(&planned.view(&workspace.mask).hunks())
    };
    listed(plan).map(one).collect()
}

/// Folded references are listed too: each needs its own patch.
fn requests(plan: &Plan, config: &DiffConfig, workspace: &Workspace) -> String {
    let one = |planned: &Planned| {
        let request = planned.request(config, &workspace.mask);
        let mut entry = json!({
            "target": planned.target,
            "apiVersion": planned.manifest.text_at(&["apiVersion"]),
            "kind": planned.id.kind,
            "namespace": Some(&planned.namespace).filter(|namespace| !namespace.is_empty()),
            "name": planned.id.name,
            "action": planned.action,
            "type": request.kind,
            "masked": request.masked,
            "patch": request.patch,
        });
        entry.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        entry
    };
    format!(
        "{:#}\n",
        plan.resources.iter().filter(|planned| planned.action.is_some()).map(one).collect::<serde_json::Value>()
    )
}

/// The program keeps the terminal, so a pager or an interactive tool works.
fn external(program: &str, plan: &Plan, workspace: &Workspace) -> Result<(), CliError> {
    let scratch = tempfile::tempdir().map_err(CliError::unwritable(&std::env::temp_dir()))?;
    let folders = ["live", "merged"].map(|side| scratch.path().join(side));
    folders.iter().try_for_each(|folder| std::fs::create_dir(folder).map_err(CliError::unwritable(folder)))?;
    listed(plan).try_for_each(|(planned, _)| {
        let (view, name) = (planned.view(&workspace.mask), flat_name(&planned.target, &planned.id));
        let write = |(folder, text): (&std::path::PathBuf, String)| {
            std::fs::write(folder.join(&name), text).map_err(CliError::unwritable(folder))
        };
        folders.iter().zip([view.before, view.after]).try_for_each(write)
    })?;
    let words: Vec<&str> =
        if Path::new(program).is_file() { vec![program] } else { program.split_whitespace().collect() };
    let status = Command::new(words[0])
        .args(&words[1..])
        .args(&folders)
        .status()
        .map_err(CliError::unwritable(words[0].as_ref()))?;
    match status.code() {
        Some(0 | 1) => Ok(()),
        _ => Err(CliError::Usage(format!("{} failed ({status})", words[0]))),
    }
}
