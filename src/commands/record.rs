//! Writes the baseline.

mod kept;
mod tracked;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::compare::format_one::{self, Fidelity, old_copies};
use crate::analysis::compare::{Absence, Current, LiveOptions, RunScope, adopt_recorded, is_partial};
use crate::analysis::evaluate::Side;
use crate::analysis::renders::{Depth, Keep};
use crate::analysis::select::{BaselineLocation, Extent};
use crate::analysis::{AnalysisError, Progress, Status, Workspace, has_nothing_to_check, notes, run_alone};
use crate::baseline::{Baseline, Edit, KUBECTL_ANNOTATION, ObjectId, RecordedCopy, Recording, Sealer, Stored};
use crate::discover::{NameParts, Output};
use crate::mask::Mask;
use crate::plan::DiffConfig;
use crate::render::Object;
use crate::text::{count, note};
use crate::yaml::Node;
use kept::Kept;
use tracked::Tracked;

const OUTDATED: &str =
    "Left as they are, since the baseline predates ApplicationSets and `substituteFrom`; a whole `record` renews them";

pub struct RecordOptions<'a> {
    pub baseline: Option<PathBuf>,
    /// Work out the edits, and make none.
    pub check: bool,
    /// A target that fails keeps its stored files, and does not stop the others.
    pub keep_going: bool,
    pub live: LiveOptions,
    pub sealer: Sealer,
    pub progress: &'a dyn Progress,
}

pub struct Recorded {
    /// The baseline's folder, as reports show it.
    pub location: String,
    pub targets: usize,
    pub resources: usize,
    /// How many targets were left out because they do not render.
    pub failed: usize,
    pub edits: BTreeMap<PathBuf, Edit>,
    pub notes: Vec<String>,
}

/// What is to be recorded for a target.
struct Content {
    plain: Vec<Stored>,
    /// In the same order.
    sealed: Arc<[Stored]>,
}

/// By the address of the target's objects, since targets may share a name.
type Contents = FxHashMap<usize, Content>;

fn address(objects: &Arc<[Object]>) -> usize {
    Arc::as_ptr(objects).addr()
}

pub fn record(workspace: &mut Workspace, options: &RecordOptions<'_>) -> Result<Recorded, AnalysisError> {
    let location = BaselineLocation::find(workspace, options.baseline.as_deref())?;
    let folder = location.folder_to_write()?;
    let (workspace, progress) = (&*workspace, options.progress);
    let load = || match location.load(KUBECTL_ANNOTATION) {
        Ok(Baseline::Recorded { copies, .. }) => Some(copies),
        _ => None,
    };
    // A whole recording starts afresh. So does any other if the baseline is damaged, since it is the way to repair it.
    let reads_existing = options.check || is_partial(workspace, &workspace.source)?;
    let stored = if reads_existing { load() } else { None };
    let run = run_alone(workspace, Extent::Selection, Depth::whole(Keep::All), progress)?;
    if has_nothing_to_check(&run) {
        return Err(AnalysisError::NothingToCheck(workspace.description()));
    }
    let head = run.head;
    workspace.mask.survey(&workspace.source);
    let mut notes =
        if options.keep_going { left_out(&head, workspace) } else { head.require_rendered(workspace.files())? };
    notes.extend(notes::on_repository(&head, 0));
    notes.extend(notes::on_targets(&head, Keep::All).concat());
    let outputs = head.whole_outputs();
    let objects = outputs.iter().flat_map(|output| output.objects.iter()).map(|object| &object.node);
    head.conceal_open_variables(objects.clone(), &workspace.mask);
    if options.live.enabled {
        objects.for_each(|object| workspace.mask.keep_names_readable(object));
    }
    let contents = options.contents(&outputs, &head, workspace, &mut notes)?;

    let scope = RunScope::of(workspace, &head)?;
    let is_incomplete = head.results().any(|(_, result)| result.status() != Status::Rendered);
    let stored = if is_incomplete && !reads_existing { load() } else { stored };
    let existing = if reads_existing { stored.as_deref().unwrap_or_default() } else { &[] };
    let mut rows = Current::all_of(&head);
    let outdated = set_aside_outdated(&mut rows, existing, &scope);
    notes.extend(note(OUTDATED, &outdated.targets));
    let lacking_settings = adopt_recorded(&mut rows, existing, &scope);
    notes.extend(note("Not recorded, since their deployers' settings are outside these paths", lacking_settings));
    let failed = head.results().filter(|(_, result)| result.status() == Status::Failed).count();
    let kept = Kept::of(&rows, stored.as_deref().unwrap_or_default());
    rows.retain(|row| !kept.is_orphan(row));
    let mut copies = options.copies(&rows, &contents, existing, &scope);
    if options.check {
        let weaker = options.accept_recorded(&mut copies, existing, &workspace.mask);
        notes.extend(note("Current, but `patchlint record` would protect their secret values better", weaker));
    }
    let copies: Vec<RecordedCopy> = copies.into_iter().map(|(.., copy)| copy).collect();

    let written: FxHashSet<String> = copies.iter().map(RecordedCopy::folder_name).collect();
    let is_obsolete = is_obsolete(&rows, &head, &scope, options.check);
    // Of a damaged baseline it is not known what the failed targets deployed.
    let may_remove = failed == 0 || stored.is_some();
    let replaces = |owner: RecordedCopy| {
        let copy = location.resolve(owner);
        written.contains(&copy.folder_name())
            || may_remove
                && !kept.contains(&copy)
                && !outdated.copies.contains(&copy.folder_name())
                && is_obsolete(&copy)
    };
    let recording = Recording::new(copies.iter().map(|copy| location.anchor(copy.clone())).collect());
    let edits = if options.check { recording.edits(&folder, &replaces) } else { recording.write(&folder, &replaces) }?;
    notes.extend(location.in_repository().and_then(|path| scanned_by_flux(&head, path)));
    let (targets, resources) = (copies.len(), recording.resources());
    Ok(Recorded { location: location.display(), targets, resources, failed, edits, notes })
}

/// What a baseline of format 1 cannot hold as it is deployed.
#[derive(Default)]
struct Outdated {
    targets: Vec<String>,
    /// What the baseline has for them, by its folders.
    copies: FxHashSet<String>,
}

/// A check and a partial recording keep the format, and so can neither judge nor renew such rows.
fn set_aside_outdated(rows: &mut Vec<Current<'_>>, existing: &[RecordedCopy], scope: &RunScope<'_>) -> Outdated {
    let (fidelities, mut outdated) = (format_one::fidelities(rows, existing), Outdated::default());
    let positions = old_copies(rows, existing, scope).positions;
    for ((row, fidelity), position) in std::mem::take(rows).into_iter().zip(fidelities).zip(positions) {
        if fidelity == Fidelity::Whole {
            rows.push(row);
            continue;
        }
        outdated.targets.push(row.name().to_owned());
        outdated.copies.extend(position.map(|position| existing[position].folder_name()));
    }
    outdated
}

/// Says so if Flux would take the baseline's files for manifests.
fn scanned_by_flux(head: &Side, baseline: &str) -> Option<String> {
    head.rows().find_map(|(.., row)| {
        let deployer = row.deployer.as_ref()?;
        let remedy = deployer.scan.as_ref()?.remedy_for(baseline)?;
        let folder = deployer.folder();
        Some(format!("Flux reads all YAML below {folder}, so once committed, {baseline} stops it: {remedy}."))
    })
}

/// A note for each target that is not recorded.
fn left_out(head: &Side, workspace: &Workspace) -> Vec<String> {
    let mut notes = Vec::new();
    for (evaluated, result) in head.results().filter(|(_, result)| result.status() != Status::Rendered) {
        let what = if result.status() == Status::Failed { "does not render" } else { "is skipped" };
        let reason = result.summary.reason(workspace.files()).unwrap_or_default();
        notes.push(format!("{} {what}, so its stored files stay: {reason}", evaluated.target.name));
    }
    notes
}

/// Whether a recorded copy that is not written again goes.
fn is_obsolete<'a>(
    rows: &[Current<'_>],
    head: &'a Side,
    scope: &'a RunScope<'a>,
    only_checks: bool,
) -> impl Fn(&RecordedCopy) -> bool + Sync + use<'a> {
    let skipped = rows.iter().filter(|row| !row.evaluated.is_rendered());
    let skipped: FxHashSet<String> = skipped.filter_map(|row| Some(row.deployment.as_ref()?.folder_name())).collect();
    // For each name, whether a copy of format 1 that has it and is not written again is obsolete.
    let mut is_obsolete: FxHashMap<&str, bool> = FxHashMap::default();
    for evaluated in &head.targets {
        // Other clusters may share the copy, and the copy of a folder that another target covers does no harm.
        let stays = scope.is_partial && evaluated.target.deployer.is_some() || only_checks && !evaluated.is_checked();
        *is_obsolete.entry(&evaluated.target.name).or_insert(true) &=
            !stays && (evaluated.is_rendered() || !evaluated.is_checked());
    }
    move |copy: &RecordedCopy| match &copy.deployment {
        Some(deployment) if skipped.contains(&deployment.folder_name()) => false,
        None if is_obsolete.contains_key(&*copy.target) => is_obsolete[&*copy.target],
        _ => scope.absence(copy) != Absence::Unseen,
    }
}

impl RecordOptions<'_> {
    /// The objects of each target, sealed.
    fn contents(
        &self,
        outputs: &[Output],
        head: &Side,
        workspace: &Workspace,
        notes: &mut Vec<String>,
    ) -> Result<Contents, AnalysisError> {
        let objects: Vec<Vec<Stored>> = if self.live.enabled {
            let folder = workspace.config.folder.clone();
            let mut config = DiffConfig { prune_selector: None, folder, ..workspace.config.diff.clone() };
            self.live.configure(&mut config);
            self.live.connect(&mut config)?.read_each(outputs, &config)?
        } else {
            let manifests =
                |output: &Output| output.objects.iter().map(|it| Stored::manifest(it.node.clone())).collect();
            outputs.iter().map(manifests).collect()
        };
        let tracked = Tracked::ask(workspace, head);
        let seal = |(output, plain): (&Output, Vec<Stored>)| {
            let mut sealed = plain.clone();
            let seal_one = |(position, stored): (usize, &mut Stored)| {
                let in_repository = |value: &Node| !self.live.enabled && tracked.has(output, position, value);
                self.sealer.seal(stored, &workspace.mask, in_repository)
            };
            let omitted: usize = sealed.par_iter_mut().enumerate().map(seal_one).sum();
            ((address(&output.objects), Content { plain, sealed: sealed.into() }), omitted)
        };
        let (contents, omitted): (Contents, Vec<usize>) = outputs.par_iter().zip(objects).map(seal).unzip();
        let omitted: usize = omitted.into_iter().sum();
        if omitted > 0 {
            let (values, key) = (count(omitted, "secret value"), Sealer::KEY_VARIABLE);
            notes.push(format!("{values} left out, and will not be compared; set {key} to record digests."));
            notes.extend(tracked.note());
        }
        Ok(contents)
    }

    /// Deployed targets get format 2. But a check accepts format 1, and a partial recording keeps a baseline in it,
    /// since the copy may serve clusters that the run does not see. Each comes with its target's name and content.
    fn copies<'a>(
        &self,
        rows: &[Current<'a>],
        contents: &'a Contents,
        existing: &[RecordedCopy],
        scope: &RunScope<'_>,
    ) -> Vec<(&'a str, &'a Content, RecordedCopy)> {
        let is_old = format_one::is_whole_baseline(existing);
        let old = old_copies(rows, existing, scope).positions;
        let mut copies = Vec::new();
        // For each copy of format 1, the target that fills it.
        let mut fillers: FxHashMap<&str, &str> = FxHashMap::default();
        fillers.extend(rows.iter().filter(|row| row.deployment.is_none()).map(|row| (row.name(), row.name())));
        let mut written = FxHashSet::default();
        for (row, position) in rows.iter().zip(old) {
            let Some(content) = row.objects().and_then(|objects| contents.get(&address(objects))) else { continue };
            let old = if self.check || is_old { position.map(|position| &existing[position]) } else { None };
            let old = old.filter(|copy| *fillers.entry(&copy.target).or_insert(row.name()) == row.name());
            let (target, deployment) = match (old, &row.deployment) {
                (_, None) => (row.name(), None),
                (Some(old), _) => (old.target.as_str(), None),
                (None, _) if is_old && self.check && row.evaluated.is_outside => continue,
                (None, _) if is_old && !self.check && !fillers.contains_key(row.name()) => (row.name(), None),
                (None, deployment) => (NameParts::of(row.name()).folder, deployment.clone()),
            };
            let copy = RecordedCopy { target: target.to_owned(), deployment, objects: content.sealed.clone() };
            if written.insert(copy.folder_name()) {
                copies.push((row.name(), content, copy));
            }
        }
        copies
    }

    /// A recorded object is current if it has the same values, even where a recording would now seal others, or seal
    /// them otherwise. Returns the targets for which that is a gain.
    fn accept_recorded<'a>(
        &self,
        copies: &mut [(&'a str, &Content, RecordedCopy)],
        existing: &[RecordedCopy],
        mask: &Mask,
    ) -> Vec<&'a str> {
        let existing: FxHashMap<String, &RecordedCopy> = existing.iter().map(|it| (it.folder_name(), it)).collect();
        let mut weaker = Vec::new();
        for (name, content, copy) in copies {
            let Some(old) = existing.get(&copy.folder_name()) else { continue };
            let recorded: FxHashMap<ObjectId, &Stored> =
                old.objects.iter().map(|it| (ObjectId::of(&it.node), it)).collect();
            let mut objects = content.sealed.to_vec();
            for (new, plain) in objects.iter_mut().zip(&content.plain) {
                let Some(old) = recorded.get(&ObjectId::of(&new.node)) else { continue };
                if old.state != new.state || old.node == new.node || old.applied != new.applied {
                    continue;
                }
                let matches = |node: &Node| {
                    let (unsealed, uncompared) = self.sealer.unseal(old, node);
                    !uncompared && unsealed.node == *node
                };
                if matches(&new.node) {
                    *new = (*old).clone();
                } else if matches(&plain.node) && !Sealer::ignores_mask(old, mask) {
                    *new = (*old).clone();
                    weaker.push(*name);
                }
            }
            copy.objects = objects.into();
        }
        weaker
    }
}
