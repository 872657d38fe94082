//! What the changed pairs read, and which of those files their gaps bear on.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::signs::is_prose;
use super::{Entries, Entry};
use crate::analysis::compare::{RowGap, SidePlan};
use crate::analysis::evaluate::{Evaluated, Outcome, Run, Side};
use crate::analysis::pair::{Pair, PairedRow, RowId};
use crate::analysis::select::Workspace;
use crate::discover::Role;
use crate::gitops::Tool;
use crate::render::{Gap, GapKind, Inputs, KUSTOMIZATION_FILES, Release};
use crate::source::paths;
use crate::yaml::Node;

/// A row with its target and its side.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub side: &'a Side,
    pub evaluated: &'a Evaluated,
    pub row: &'a PairedRow,
}

/// A changed pair, as far as the run checks it.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pair: Pair,
    pub before: Option<Placed<'a>>,
    pub after: Option<Placed<'a>>,
}

pub(super) struct Readings<'a> {
    run: &'a Run,
    pub changes: Vec<Change<'a>>,
    pub entries: Entries<'a>,
    /// The changed files that some changed pair reads.
    read: FxHashSet<&'a str>,
    /// Those of them that a pair names, and does not only have in a chart's folder.
    named: FxHashSet<&'a str>,
    /// The changed files of the targets that the pull request breaks. The error speaks for them.
    breaking: FxHashSet<String>,
    /// The files in which those builds fail.
    faulty: BTreeSet<String>,
    /// The positions of the changes whose render has a gap or an error that accounts for the lack of a comparison.
    explained: FxHashSet<usize>,
}

impl<'a> Change<'a> {
    pub fn rows(self) -> impl Iterator<Item = Placed<'a>> {
        self.after.into_iter().chain(self.before)
    }

    pub fn target(self) -> Option<&'a Evaluated> {
        self.rows().next().map(|placed| placed.evaluated)
    }
}

impl<'a> Placed<'a> {
    fn outcome(self) -> Option<&'a Outcome> {
        self.evaluated.outcome.as_ref()
    }

    fn add_inputs(self, inputs: &mut Inputs) {
        self.side.renderer.add_inputs(&self.evaluated.target.recipe, inputs);
    }

    /// Whether a chart's template or value may read this file, as `.Files.Get "README.md"` does.
    fn may_ask_for(self, path: &str) -> bool {
        let Some(release) = self.evaluated.target.recipe.release() else { return false };
        release.chart_folders().iter().any(|folder| paths::is_within(path, folder)) && release.may_read_any(&[path])
    }

    /// Helm reads all that is in a chart. A deployer that scans a folder passes over much, such as a values file.
    fn reads_whole_folders(self) -> bool {
        self.evaluated.target.recipe.release().is_some()
            || self.outcome().is_some_and(|it| !it.summary.charts.is_empty())
    }
}

impl<'a> Readings<'a> {
    /// With the gaps that the renders themselves have.
    pub fn of_renders(run: &'a Run) -> Self {
        let placed = |side: Option<&'a Side>, id: Option<RowId>| {
            let (side, id) = side.zip(id)?;
            let (evaluated, row) = side.row(id);
            match row.role {
                Role::Target | Role::Elsewhere(_) => Some(Placed { side, evaluated, row }),
                _ => None,
            }
        };
        let mut changes = Vec::new();
        for pair in run.pairs.iter().copied().filter(|pair| pair.is_changed) {
            let (before, after) = (placed(run.base.as_ref(), pair.before), placed(Some(&run.head), pair.after));
            if before.is_some() || after.is_some() {
                changes.push(Change { pair, before, after });
            }
        }
        let (entries, breaking, faulty, explained) = Default::default();
        let (read, named) = read_by(&changes, run);
        let mut readings = Self { run, read, named, changes, entries, breaking, faulty, explained };
        for position in 0..readings.changes.len() {
            if readings.add_render_gaps(readings.changes[position]) {
                readings.explained.insert(position);
            }
        }
        readings
    }

    pub fn why_checked(&self, path: &str) -> Option<&'static str> {
        // A kustomization that cannot be read does not get to claim the files beside it.
        let may_be_listed = |faulty: &String| {
            paths::has_manifest_extension(path)
                && KUSTOMIZATION_FILES.contains(&paths::file_name(faulty))
                && paths::parent(faulty) == paths::parent(path)
        };
        if self.breaking.contains(path) || self.faulty.iter().any(may_be_listed) {
            Some("it breaks a build, which is reported")
        } else if self.read.contains(path) {
            Some("every target that reads it was rendered and compared")
        } else {
            None
        }
    }

    /// Whether more than lying in a chart's folder ties the file to a pair.
    pub fn names(&self, path: &str) -> bool {
        self.named.contains(path) || self.breaking.contains(path)
    }

    pub fn add(
        &mut self,
        kind: Option<GapKind>,
        target: Option<&'a Evaluated>,
        files: impl IntoIterator<Item = impl Into<String>>,
    ) {
        // What is not deployed reaches no cluster, whether or not it was read.
        let (Some(kind), false) = (kind, target.is_some_and(|it| it.is_undeployed())) else { return };
        for file in files {
            self.entries.entry(file.into()).or_default().push(Entry { kind: kind.clone(), target });
        }
    }

    /// The changed files that make a pair differ.
    pub fn files(&self, change: Change<'_>) -> BTreeSet<String> {
        let mut inputs = [Inputs::default(), Inputs::default()];
        for (placed, inputs) in change.rows().zip(&mut inputs) {
            placed.add_inputs(inputs);
        }
        self.files_among(change, &[&inputs[0], &inputs[1]])
    }

    /// The changed files in which an object of a pair is written, or else all that make the pair differ.
    pub fn files_of(&self, object: &Node, change: Change<'_>) -> BTreeSet<String> {
        let mut files = self.run.head.renderer.files().paths_in([object]);
        files.retain(|path| self.run.changes.contains(path));
        if files.is_empty() { self.files(change) } else { files }
    }

    /// The changed ones among `inputs`, and those that change the pair's deployer.
    fn files_among(&self, change: Change<'_>, inputs: &[&Inputs]) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        for inputs in inputs {
            for path in self.run.changes.among(inputs) {
                if inputs.files.contains(path) || !is_prose(path) || change.rows().any(|it| it.may_ask_for(path)) {
                    files.insert(path.to_owned());
                }
            }
        }
        let deployers = Vec::from_iter(change.rows().filter_map(|placed| placed.row.deployer()));
        if matches!(deployers[..], [now, before] if now.is_unchanged_from(before)) {
            return files;
        }
        let written = deployers.iter().flat_map(|deployer| deployer.files());
        files.extend(written.filter(|path| self.run.changes.contains(path)));
        // Its file is as it was, and is newly listed, say.
        if files.is_empty() {
            files.extend(deployers.first().map(|deployer| deployer.file.clone()));
        }
        files
    }

    /// Returns whether something accounts for it if the pair was not compared.
    fn add_render_gaps(&mut self, change: Change<'a>) -> bool {
        let target = change.target();
        if let Some(Placed { row: row @ PairedRow { role: Role::Elsewhere(doubt), .. }, .. }) = change.after {
            let Some(deployer) = row.deployer() else { return false };
            let mut files = self.files(change);
            // If nothing lists an Application, nobody misses its folder. If it follows `trunk`, somebody may.
            if deployer.doubt.is_none() {
                files.retain(|file| *file == deployer.file && self.run.changes.contains(file));
            }
            self.add(Some(GapKind::Elsewhere { deployer: deployer.id.to_string(), doubt }), None, files);
            return true;
        }
        let deployers = [change.before, change.after].map(|placed| placed?.row.deployer());
        if let [Some(before), Some(now)] = deployers {
            if before.delivery.pinned_to() != now.delivery.pinned_to() {
                self.add(Some(GapKind::OtherRevision(now.id.to_string())), target, self.files_among(change, &[]));
            }
            // The paths fit any artifact or mirror, so they cannot show that a new one holds what the old source did.
            if now.presumed_source.is_some() && before.presumed_source != now.presumed_source {
                self.add(Some(GapKind::PresumedSource(now.id.to_string())), target, self.files_among(change, &[]));
            }
        }
        let before = change.before.filter(|placed| placed.row.role == Role::Target).and_then(Placed::outcome);
        let after = change.after.and_then(Placed::outcome);
        self.add_left_out(change, before, after);
        let is_explained = after.is_some_and(|after| self.add_unread(change, before, after));
        let Some(before) = before else { return is_explained || change.after.is_none() };
        let now = after.map(|after| after.summary.gaps()).unwrap_or_default();
        let dropped = before.summary.skips().iter().find(|skip| !now.contains(&skip.kind));
        if let (Some(Gap { kind, .. }), Some(unread)) = (dropped, &before.summary.unread) {
            let is_release = target.is_some_and(|it| it.target.is_release());
            let files = if is_release { self.files(change) } else { self.files_among(change, &[&unread.inputs]) };
            let is_outage = matches!(kind, GapKind::Outage(_));
            let kind = if is_release || is_outage { kind.clone() } else { GapKind::Dropped(Box::new(kind.clone())) };
            self.add(Some(kind), target, files);
            return true;
        }
        // A folder that nothing deploys and that did not build can have put nothing in a cluster.
        let is_harmless = after.is_none() && deployers[0].is_none() && !before.summary.failures().is_empty();
        is_explained || is_harmless
    }

    /// Returns whether the head's render lacks anything.
    fn add_unread(&mut self, change: Change<'a>, before: Option<&Outcome>, after: &Outcome) -> bool {
        let Some(unread) = &after.summary.unread else { return false };
        if after.fails() && !before.is_some_and(Outcome::fails) {
            self.breaking.extend(self.files(change));
            self.faulty
                .extend(unread.failures.iter().map(|failure| self.run.head.renderer.files().path_of(failure.at)));
            return true;
        }
        // What a build does print is compared, unless it fails: then the controller applies none of it.
        let is_partly_known = after.objects().is_some() && !after.fails();
        let files = if is_partly_known { self.files_among(change, &[&unread.inputs]) } else { self.files(change) };
        let outage = unread.skips.iter().find(|skip| matches!(skip.kind, GapKind::Outage(_)));
        let kind = match (outage, unread.failures.first()) {
            (None, Some(failure)) => Some(GapKind::BuildFails(failure.to_string())),
            _ => outage.or(unread.skips.first()).map(|skip| skip.kind.clone()),
        };
        self.add(kind, change.target(), files);
        true
    }

    /// The documents that no comparison follows, such as a Job with `generateName`, count if they differ.
    fn add_left_out(&mut self, change: Change<'a>, before: Option<&Outcome>, after: Option<&Outcome>) {
        let [before, after] = [before, after].map(|outcome| outcome.map_or(&[][..], |it| &it.summary.left_out));
        for (own, others) in [(after, before), (before, after)] {
            for left_out in own.iter().filter(|it| others.iter().all(|other| other.document != it.document)) {
                let files = self.files_of(&left_out.document, change);
                self.add(Some(left_out.gap.kind.clone()), change.target(), files);
            }
        }
    }

    /// Adds what the comparison left out. Returns its gaps in rows that the pull request does not change.
    pub fn add_comparison<'p>(&mut self, planned: &'p SidePlan, unknown_effects: &[(RowId, Gap)]) -> Vec<&'p RowGap> {
        let mut positions = [FxHashMap::default(), FxHashMap::default()];
        for (position, Change { pair, .. }) in self.changes.iter().enumerate() {
            positions[0].extend(pair.before.map(|id| (id, position)));
            positions[1].extend(pair.after.map(|id| (id, position)));
        }
        let mut untouched = Vec::new();
        for gap in &planned.gaps {
            let position = match gap.row {
                Some(row) => positions[1].get(&row),
                None => gap.base_row.and_then(|row| positions[0].get(&row)),
            };
            let Some(position) = position.copied() else {
                untouched.push(gap);
                continue;
            };
            let mut files = self.files(self.changes[position]);
            if gap.kind == GapKind::NeighbourFails {
                // Without an edit of its own, it seems to be gone only because what deploys it is broken.
                files.retain(|file| self.run.changes.contains(file) && !self.breaking.contains(file));
            }
            self.add(Some(gap.kind.clone()), self.changes[position].target(), files);
            self.explained.insert(position);
        }
        for (row, gap) in unknown_effects {
            let Some(change) = positions[1].get(row).map(|position| self.changes[*position]) else { continue };
            let file = self.run.head.renderer.files().path_of(gap.at);
            let files = if self.run.changes.contains(&file) { BTreeSet::from([file]) } else { self.files(change) };
            self.add(Some(gap.kind.clone()), change.target(), files);
        }
        for position in 0..self.changes.len() {
            let change = self.changes[position];
            let is_compared = match (change.after, change.pair) {
                (Some(_), Pair { after: Some(row), .. }) => planned.compared.contains(&row),
                (_, pair) => pair.before.is_some_and(|row| planned.compared_gone.contains(&row)),
            };
            if !is_compared && !self.explained.contains(&position) {
                let has_failed = change.before.is_some_and(|before| before.evaluated.fails());
                let kind = if has_failed { GapKind::BaseNotRendered } else { GapKind::NotCompared };
                self.add(Some(kind), change.target(), self.files(change));
            }
            let is_alone = change.before.is_none() || change.after.is_none();
            let unclear = &self.run.renames.unclear;
            if is_alone && change.rows().any(|it| it.row.is_root && unclear.contains(&it.row.placement.root.path)) {
                self.add(Some(GapKind::UnclearRename), change.target(), self.files(change));
            }
        }
        untouched
    }
}

/// The changed files that these pairs read, and those that they name. Their inputs are gathered in one go, since a
/// base may have 5,000 overlays.
fn read_by<'a>(changes: &[Change<'_>], run: &'a Run) -> (FxHashSet<&'a str>, FxHashSet<&'a str>) {
    let (mut read, mut named) = (FxHashSet::default(), FxHashSet::default());
    for is_head in [false, true] {
        let (mut whole, mut scanned) = (Inputs::default(), Inputs::default());
        for placed in changes.iter().filter_map(|change| if is_head { change.after } else { change.before }) {
            placed.add_inputs(if placed.reads_whole_folders() { &mut whole } else { &mut scanned });
            whole.files.extend(placed.evaluated.target.recipe.release().map(Release::values_files).unwrap_or_default());
            let Some(deployer) = placed.row.deployer() else { continue };
            scanned.files.extend(deployer.files());
            if deployer.kind.tool() == Tool::Flux {
                let above = paths::ancestors(&deployer.recipe.folder.path);
                scanned.files.extend(above.map(|folder| paths::child(folder, ".sourceignore")));
            }
        }
        // Among what is watched are single files, such as one that is missing.
        scanned.files.extend(std::mem::take(&mut scanned.watched));
        read.extend(run.changes.among(&whole));
        whole.files.extend(std::mem::take(&mut whole.watched));
        named.extend(run.changes.among(&whole).into_iter().chain(run.changes.among(&scanned)));
    }
    read.extend(&named);
    (read, named)
}

/// In a run for one cluster, the changed files that the rows of the others read.
pub(super) fn read_in_other_clusters(workspace: &Workspace, run: &Run) -> FxHashSet<String> {
    let mut files = FxHashSet::default();
    if workspace.only_cluster.is_none() {
        return files;
    }
    for side in run.base.iter().chain([&run.head]) {
        let mut inputs = Inputs::default();
        for evaluated in &side.targets {
            for row in evaluated.rows.iter().filter(|row| row.role == Role::NotAskedFor && row.is_changed) {
                Placed { side, evaluated, row }.add_inputs(&mut inputs);
                files.extend(row.deployer().into_iter().flat_map(|deployer| deployer.files()));
            }
        }
        files.extend(run.changes.among(&inputs).into_iter().map(str::to_owned));
    }
    files
}
