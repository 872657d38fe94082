//! `patchlint record`: writes the baseline.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline_place::{Absence, BaselineLocation, RunScope};
use super::cluster::{ClusterArgs, wanted};
use super::compare::sealer;
use super::deliver::print;
use super::error::CliError;
use super::run::{Keep, Plan, Side};
use super::workspace::{TargetArgs, Workspace};
use crate::baseline::{Edit, ObjectId, Recording, Sealer, State, Stored};
use crate::github::say;
use crate::plan::DiffConfig;
use crate::render::{Delivery, Output};
use crate::report::{Status, text};

const MAX_LISTED: usize = 20;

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
    let mut workspace = Workspace::open(&args.targets)?;
    let place = BaselineLocation::find(&mut workspace, &args.targets, args.baseline.as_deref())?;
    let folder = place.folder_to_write()?;
    let run = workspace.run(Plan { base: None, changed_only: false, keep: Keep::All, lint: false })?;
    require_rendered(&run.head, &workspace)?.iter().for_each(|note| say(&format!("note: {note}")));

    let outputs: Vec<&Output> = run.head.outputs().collect();
    let mut objects = args.objects(&outputs, &workspace)?;
    let sealer = sealer();
    let seal = |(output, objects): (&&Output, &mut Vec<Stored>)| {
        let in_repository = !args.cluster.cluster && output.delivery != Delivery::StandardInput;
        objects.par_iter_mut().map(|stored| sealer.seal(stored, &workspace.mask, in_repository)).sum::<usize>()
    };
    let omitted: usize = outputs.par_iter().zip(&mut objects).map(seal).sum();
    if omitted > 0 {
        say(&format!(
            "note: {} left out, and will not be compared; set {} to record digests.",
            text::count(omitted, "secret value"),
            Sealer::KEY_VARIABLE
        ));
    }
    let recording =
        Recording::new(outputs.iter().map(|output| place.recorded_name(&output.target)).zip(objects).collect());

    let extent = RunScope::of(&workspace, &args.targets, &run.head)?;
    let rendered: FxHashMap<&str, bool> =
        run.head.examined().map(|(visited, it)| (visited.target.name.as_str(), it.output.is_some())).collect();
    let replaces = |recorded: &str| {
        let target = place.target_name(recorded);
        rendered.get(target.as_str()).copied().unwrap_or_else(|| extent.absence(&target) != Absence::Unseen)
    };
    let edits = if args.check { recording.edits(&folder, &replaces) } else { recording.write(&folder, &replaces) }?;
    let size =
        format!("{} of {}", text::count(recording.resources(), "resource"), text::count(outputs.len(), "target"));
    if !args.check {
        print(&format!("Recorded {size} in {}; {} changed.\n", place.display(), text::count(edits.len(), "file")))?;
    } else if edits.is_empty() {
        print(&format!("{} is up to date: {size}.\n", place.display()))?;
    } else {
        let line = |(path, edit): (&PathBuf, &Edit)| {
            let word = match edit {
                Edit::Add => "missing ",
                Edit::Change => "outdated",
                Edit::Remove => "left over",
            };
            format!("  {word:9} {}\n", text::line(&path.to_string_lossy()))
        };
        let (files, listed): (_, String) =
            (text::count(edits.len(), "file"), edits.iter().take(MAX_LISTED).map(line).collect());
        print(&format!(
            "{} is stale in {files}:\n{listed}To refresh it, run `{}` and commit the result.\n",
            place.display(),
            refresh_command()
        ))?;
    }
    Ok(args.check && !edits.is_empty())
}

impl RecordArgs {
    /// What to record for each of `outputs`.
    fn objects(&self, outputs: &[&Output], workspace: &Workspace) -> Result<Vec<Vec<Stored>>, CliError> {
        if !self.cluster.cluster {
            let manifests =
                |output: &&Output| output.objects.iter().map(|object| Stored::manifest(object.node.clone())).collect();
            return Ok(outputs.iter().map(manifests).collect());
        }
        let mut config = DiffConfig {
            prune_selector: None,
            folder: workspace.config.folder.clone(),
            ..workspace.config.diff.clone()
        };
        self.cluster.configure(&mut config);
        let live = self.cluster.connect(&mut config)?.read(outputs, &config)?;
        let by_id: FxHashMap<ObjectId, &Stored> =
            live.iter().filter(|it| it.state == State::Live).map(|it| (ObjectId::of(&it.node), it)).collect();
        let definitions: Vec<&Stored> = live.iter().filter(|stored| stored.state == State::Schema).collect();
        let own = |output: &&Output| {
            let ids: Vec<ObjectId> = wanted(output, &config).map(|(_, id)| id).collect();
            let kinds: FxHashSet<(&str, &str)> = ids.iter().map(|id| (&*id.group, &*id.kind)).collect();
            let is_used = |it: &&&Stored| {
                kinds.contains(&(it.node.text_at(&["spec", "group"]), it.node.text_at(&["spec", "names", "kind"])))
            };
            let objects = ids.iter().filter_map(|id| by_id.get(id).or_else(|| by_id.get(&id.in_namespace(""))));
            objects.chain(definitions.iter().filter(is_used)).map(|stored| (*stored).clone()).collect()
        };
        Ok(outputs.iter().map(own).collect())
    }
}

fn refresh_command() -> String {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    ["patchlint".to_owned()]
        .into_iter()
        .chain(arguments.filter(|argument| argument != "--check"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Fails if a target did, since its resources would look deleted. Returns the notes, skipped targets among them.
pub fn require_rendered(side: &Side, workspace: &Workspace) -> Result<Vec<String>, CliError> {
    let targets = side.statuses(workspace);
    let lines = |status, verb: &str| -> Vec<String> {
        let matching = targets.iter().filter(|target| target.status == status);
        matching
            .map(|target| format!("{} {verb}: {}", target.path, target.reason.as_deref().unwrap_or_default()))
            .collect()
    };
    match lines(Status::Failed, "does not render") {
        failures if failures.is_empty() => {
            Ok([lines(Status::Skipped, "is skipped"), side.all_notes(workspace)].concat())
        }
        failures => Err(CliError::Usage(failures.join("\n"))),
    }
}
