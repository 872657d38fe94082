//! Writes the baseline.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline_location::BaselineLocation;
use super::live::{LiveOptions, wanted};
use super::run::{Keep, RunOptions};
use super::scope::{Absence, RunScope};
use super::{AnalysisError, Progress, Workspace};
use crate::baseline::{Edit, ObjectId, Recording, Sealer, State, Stored};
use crate::discover::Output;
use crate::gitops::Delivery;
use crate::plan::DiffConfig;
use crate::text;

pub struct RecordOptions<'a> {
    pub baseline: Option<PathBuf>,
    /// Work out the edits, and make none.
    pub check: bool,
    pub live: LiveOptions,
    pub sealer: Sealer,
    pub progress: &'a dyn Progress,
}

pub struct Recorded {
    /// The baseline's folder, as reports show it.
    pub location: String,
    pub targets: usize,
    pub resources: usize,
    pub edits: BTreeMap<PathBuf, Edit>,
    pub notes: Vec<String>,
}

pub fn record(workspace: &mut Workspace, args: &RecordOptions<'_>) -> Result<Recorded, AnalysisError> {
    let place = BaselineLocation::find(workspace, args.baseline.as_deref())?;
    let folder = place.folder_to_write()?;
    let progress = args.progress;
    let run = workspace.run(RunOptions { base: None, changed_only: false, keep: Keep::All, lint: false, progress })?;
    let mut notes = run.head.require_rendered(workspace.files())?;
    notes.extend(run.head.all_notes(workspace.files()));

    let outputs: Vec<&Output> = run.head.outputs().collect();
    let mut objects = args.objects(&outputs, workspace)?;
    let sealer = &args.sealer;
    let seal = |(output, objects): (&&Output, &mut Vec<Stored>)| {
        let in_repository = !args.live.enabled && output.delivery != Delivery::StandardInput;
        objects.par_iter_mut().map(|stored| sealer.seal(stored, &workspace.mask, in_repository)).sum::<usize>()
    };
    let omitted: usize = outputs.par_iter().zip(&mut objects).map(seal).sum();
    if omitted > 0 {
        notes.push(format!(
            "{} left out, and will not be compared; set {} to record digests.",
            text::count(omitted, "secret value"),
            Sealer::KEY_VARIABLE
        ));
    }
    let recording =
        Recording::new(outputs.iter().map(|output| place.recorded_name(&output.target)).zip(objects).collect());

    let extent = RunScope::of(workspace, &run.head)?;
    let rendered: FxHashMap<&str, bool> =
        run.head.results().map(|(visited, it)| (visited.target.name.as_str(), it.output.is_some())).collect();
    let replaces = |recorded: &str| {
        let target = place.target_name(recorded);
        rendered.get(target.as_str()).copied().unwrap_or_else(|| extent.absence(&target) != Absence::Unseen)
    };
    let edits = if args.check { recording.edits(&folder, &replaces) } else { recording.write(&folder, &replaces) }?;
    Ok(Recorded { location: place.display(), targets: outputs.len(), resources: recording.resources(), edits, notes })
}

impl RecordOptions<'_> {
    /// What to record for each of `outputs`.
    fn objects(&self, outputs: &[&Output], workspace: &Workspace) -> Result<Vec<Vec<Stored>>, AnalysisError> {
        if !self.live.enabled {
            let manifests =
                |output: &&Output| output.objects.iter().map(|object| Stored::manifest(object.node.clone())).collect();
            return Ok(outputs.iter().map(manifests).collect());
        }
        let mut config = DiffConfig {
            prune_selector: None,
            folder: workspace.config.folder.clone(),
            ..workspace.config.diff.clone()
        };
        self.live.configure(&mut config);
        let live = self.live.connect(&mut config)?.read(outputs, &config)?;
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
