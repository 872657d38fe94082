//! Writes the baseline.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline_location::BaselineLocation;
use super::identity::{Current, adopt_recorded, old_copies};
use super::live::LiveOptions;
use super::run::{Keep, RunOptions};
use super::scope::{Absence, RunScope};
use super::{AnalysisError, Progress, Side, Workspace};
use crate::baseline::{Baseline, Edit, KUBECTL_ANNOTATION, ObjectId, RecordedCopy, Recording, Sealer, Stored};
use crate::discover::{NameParts, Output};
use crate::gitops::Delivery;
use crate::plan::DiffConfig;
use crate::text::{count, note};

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

/// What is to be recorded for each target, by its name.
type Contents<'a> = FxHashMap<&'a str, Arc<[Stored]>>;

pub fn record(workspace: &mut Workspace, options: &RecordOptions<'_>) -> Result<Recorded, AnalysisError> {
    let location = BaselineLocation::find(workspace, options.baseline.as_deref())?;
    let folder = location.folder_to_write()?;
    let (workspace, progress) = (&*workspace, options.progress);
    let run_options =
        RunOptions { base: None, changed_only: false, keep: Keep::All, lint: false, recorded: &[], progress };
    let head = workspace.run(run_options)?.head;
    let mut notes = head.require_rendered(workspace.files())?;
    notes.extend(head.all_notes(workspace.files()));
    let outputs = head.outputs();
    let contents = options.contents(&outputs, workspace, &mut notes)?;

    let scope = RunScope::of(workspace, &head)?;
    // A whole recording starts afresh. So does any other if the baseline is damaged, since it is the way to repair it.
    let existing = match (options.check || scope.is_partial).then(|| location.load(KUBECTL_ANNOTATION)) {
        Some(Ok(Baseline::Recorded { copies, .. })) => copies,
        _ => Vec::new(),
    };
    let mut rows = Current::all_of(&head);
    let lacking_settings = adopt_recorded(&mut rows, &existing, &scope);
    notes.extend(note("Not recorded, since their deployers' settings are outside these paths", lacking_settings));
    let copies = options.copies(&rows, &contents, &existing, &scope);

    let replaces = replaced_by(&copies, &rows, &head, &scope, options.check);
    let replaces = |owner: RecordedCopy| replaces(&location.resolve(owner));
    let recording = Recording::new(copies.iter().map(|copy| location.anchor(copy.clone())).collect());
    let edits = if options.check { recording.edits(&folder, &replaces) } else { recording.write(&folder, &replaces) }?;
    Ok(Recorded { location: location.display(), targets: copies.len(), resources: recording.resources(), edits, notes })
}

/// Whether the other files of a recorded copy go, once `copies` are written.
fn replaced_by<'a>(
    copies: &[RecordedCopy],
    rows: &[Current<'_>],
    head: &'a Side,
    scope: &'a RunScope<'a>,
    only_checks: bool,
) -> impl Fn(&RecordedCopy) -> bool + Sync + use<'a> {
    let written: FxHashSet<String> = copies.iter().map(RecordedCopy::folder_name).collect();
    let skipped = rows.iter().filter(|row| row.objects().is_none());
    let skipped: FxHashSet<String> = skipped.filter_map(|row| Some(row.deployment.as_ref()?.folder_name())).collect();
    // For each name, whether a copy of format 1 that has it and is not written again is obsolete.
    let mut is_obsolete: FxHashMap<&str, bool> = FxHashMap::default();
    for visited in &head.targets {
        let is_rendered = visited.outcome.as_ref().is_some_and(|result| result.objects.is_some());
        // Other clusters may share the copy, and a twin's copy does no harm.
        let stays = scope.is_partial && visited.target.deployer.is_some() || only_checks && visited.rows.is_empty();
        *is_obsolete.entry(&visited.target.name).or_insert(true) &= !stays && (is_rendered || visited.rows.is_empty());
    }
    move |copy: &RecordedCopy| match &copy.deployment {
        _ if written.contains(&copy.folder_name()) => true,
        Some(deployment) if skipped.contains(&deployment.folder_name()) => false,
        None if is_obsolete.contains_key(&*copy.target) => is_obsolete[&*copy.target],
        _ => scope.absence(copy) != Absence::Unseen,
    }
}

impl RecordOptions<'_> {
    /// The objects of each target, sealed.
    fn contents<'a>(
        &self,
        outputs: &'a [Output],
        workspace: &Workspace,
        notes: &mut Vec<String>,
    ) -> Result<Contents<'a>, AnalysisError> {
        let mut objects: Vec<Vec<Stored>> = if self.live.enabled {
            let folder = workspace.config.folder.clone();
            let mut config = DiffConfig { prune_selector: None, folder, ..workspace.config.diff.clone() };
            self.live.configure(&mut config);
            self.live.connect(&mut config)?.read_each(outputs, &config)?
        } else {
            let manifests =
                |output: &Output| output.objects.iter().map(|it| Stored::manifest(it.node.clone())).collect();
            outputs.iter().map(manifests).collect()
        };
        let (sealer, is_live) = (&self.sealer, self.live.enabled);
        let seal = |(output, objects): (&Output, &mut Vec<Stored>)| {
            let in_repository = !is_live && output.delivery != Delivery::StandardInput;
            objects.par_iter_mut().map(|stored| sealer.seal(stored, &workspace.mask, in_repository)).sum::<usize>()
        };
        let omitted: usize = outputs.par_iter().zip(&mut objects).map(seal).sum();
        if omitted > 0 {
            let (values, key) = (count(omitted, "secret value"), Sealer::KEY_VARIABLE);
            notes.push(format!("{values} left out, and will not be compared; set {key} to record digests."));
        }
        Ok(outputs.iter().map(|output| output.target.as_str()).zip(objects.into_iter().map(Arc::from)).collect())
    }

    /// Deployed targets get format 2. But a check accepts format 1, and a partial recording keeps a baseline in it,
    /// since the copy may serve clusters that the run does not see.
    fn copies(
        &self,
        rows: &[Current<'_>],
        contents: &Contents<'_>,
        existing: &[RecordedCopy],
        scope: &RunScope<'_>,
    ) -> Vec<RecordedCopy> {
        let is_old = !existing.is_empty() && existing.iter().all(|copy| copy.deployment.is_none());
        let old = old_copies(rows, existing, scope).positions;
        let mut copies = Vec::new();
        // For each copy of format 1, the target that fills it.
        let mut fillers: FxHashMap<&str, &str> = FxHashMap::default();
        fillers.extend(rows.iter().filter(|row| row.deployment.is_none()).map(|row| (row.name(), row.name())));
        let mut written = FxHashSet::default();
        for (row, position) in rows.iter().zip(old) {
            let Some(mut objects) = contents.get(row.name()).cloned() else { continue };
            let old = position.map(|position| &existing[position]).filter(|_| self.check || is_old);
            let old = old.filter(|copy| *fillers.entry(&copy.target).or_insert(row.name()) == row.name());
            if let Some(old) = old.filter(|_| self.check) {
                objects = self.as_recorded(&objects, old);
            }
            let (target, deployment) = match (old, &row.deployment) {
                (_, None) => (row.name(), None),
                (Some(old), _) => (old.target.as_str(), None),
                (None, _) if is_old && self.check && row.visited.is_outside => continue,
                (None, _) if is_old && !self.check && !fillers.contains_key(row.name()) => (row.name(), None),
                (None, deployment) => (NameParts::of(row.name()).folder, deployment.clone()),
            };
            let copy = RecordedCopy { target: target.to_owned(), deployment, objects };
            if written.insert(copy.folder_name()) {
                copies.push(copy);
            }
        }
        copies
    }

    /// A recorded object is current even if it holds a digest where the value is not secret, as it does for all of a
    /// chart with a Secret in baselines of format 1.
    fn as_recorded(&self, objects: &[Stored], old: &RecordedCopy) -> Arc<[Stored]> {
        let recorded: FxHashMap<ObjectId, &Stored> =
            old.objects.iter().map(|it| (ObjectId::of(&it.node), it)).collect();
        let choose = |new: &Stored| {
            let old =
                recorded.get(&ObjectId::of(&new.node)).filter(|old| old.state == new.state && old.node != new.node)?;
            let (unsealed, uncompared) = self.sealer.unseal(old, &new.node);
            (!uncompared && unsealed.node == new.node && old.applied == new.applied).then(|| (*old).clone())
        };
        objects.iter().map(|new| choose(new).unwrap_or_else(|| new.clone())).collect()
    }
}
