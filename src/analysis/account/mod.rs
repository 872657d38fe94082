//! The ledger: one outcome for each file that a pull request changes. A file is checked only on the word of the stages
//! before, so a case that they forget ends as "not checked", and never as a tick.

mod chart_remedies;
mod deployers;
mod imports;
mod pairs;
mod signs;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::compare::{RowGap, SidePlan};
use super::evaluate::{Evaluated, Run};
use super::judge::Judged;
use super::select::{AnalysisError, Workspace};
use crate::render::GapKind;
use crate::source::paths;
use pairs::Readings;
use signs::Signs;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileOutcome {
    /// All that reads it was rendered and compared, or a rule has judged it.
    Checked,
    /// It may reach a cluster by a way that was not followed.
    Unchecked,
    /// Nothing reads it, and it shows no sign of being a deployment's input.
    Unrelated,
}

pub struct Unchecked {
    /// The edited file; without a base commit, the target.
    pub path: String,
    /// The first of its gaps.
    pub gap: GapKind,
    /// That gap's reason, with the target that has it.
    pub reason: String,
    /// The targets that it may change, if they are known.
    pub targets: BTreeSet<String>,
}

#[derive(Default)]
pub struct Ledger {
    /// Empty without a base commit.
    pub files: Vec<(String, FileOutcome)>,
    pub unchecked: Vec<Unchecked>,
    /// What a recorded baseline cannot say of targets that the pull request does not touch.
    pub untouched: Vec<Unchecked>,
}

/// A gap that bears on a file, with the target that has it.
struct Entry<'a> {
    kind: GapKind,
    target: Option<&'a Evaluated>,
}

type Entries<'a> = BTreeMap<String, Vec<Entry<'a>>>;

pub fn account(workspace: &Workspace, run: &Run, planned: &SidePlan, judged: &Judged) -> Result<Ledger, AnalysisError> {
    let Some(base) = &run.base else { return without_base(workspace, run, planned) };
    let mut readings = readings(run);
    let untouched = readings.add_comparison(planned, &judged.unknown_effects);

    let (covers, signs) = (workspace.covers()?, Signs::new(workspace, &run.head, Some(base)));
    let (excludes, mut files) = (workspace.excludes_path(), Vec::new());
    let of_other_clusters = pairs::read_in_other_clusters(workspace, run);
    for path in run.changes.iter() {
        let (is_covered, is_excluded, why_checked) = (covers(path), excludes(path), readings.why_checked(path));
        if is_covered {
            readings.add(signs.of_checkout(path), None, [path]);
        }
        if why_checked.is_some() && !is_excluded {
            readings.add(signs.of_other_readers(path, readings.names(path)), None, [path]);
        }
        let outcome = if readings.entries.contains_key(path) {
            FileOutcome::Unchecked
        } else if let Some(why) = why_checked.or_else(|| why_judged(path, workspace, run)) {
            tracing::debug!(file = path, "checked: {why}");
            FileOutcome::Checked
        } else if of_other_clusters.contains(path) {
            tracing::debug!(file = path, "unrelated: only other clusters read it");
            FileOutcome::Unrelated
        } else if let Some(sign) = signs.of_unread(path, is_covered, is_excluded) {
            readings.add(Some(sign), None, [path]);
            FileOutcome::Unchecked
        } else {
            let why = if is_covered { "it shows no sign of being deployed" } else { "it is outside this run" };
            tracing::debug!(file = path, "unrelated: no target reads it, and {why}");
            FileOutcome::Unrelated
        };
        files.push((path.to_owned(), outcome));
    }
    Ok(Ledger { files, unchecked: wording::of_files(readings.entries), untouched: wording::of_targets(&untouched) })
}

/// The edits that reach a part of a render which is not known. For a run that compares nothing.
pub fn unread_edits(run: &Run) -> Vec<Unchecked> {
    wording::of_files(readings(run).entries)
}

fn readings(run: &Run) -> Readings<'_> {
    let mut readings = Readings::of_renders(run);
    deployers::add_gaps(run, &mut readings);
    readings
}

/// Why a file that no target reads has been looked at all the same.
fn why_judged(path: &str, workspace: &Workspace, run: &Run) -> Option<&'static str> {
    let is_unused = |unused: &crate::discover::Unused| match &unused.folder {
        Some(folder) => paths::is_within(path, folder),
        None => unused.file == path,
    };
    if run.unused.iter().any(is_unused) {
        Some("`unused-file` has judged it")
    } else if workspace.is_configuration(path) {
        Some("it is the configuration, which is compared with the base commit's")
    } else {
        None
    }
}

/// The compared rows that define an object twice. `helmfile template` prints no namespaces, so two releases of one
/// chart can seem to.
fn repeats(run: &Run, planned: &SidePlan) -> Vec<RowGap> {
    let mut gaps = Vec::new();
    for (id, evaluated, _) in run.head.rows().filter(|(id, ..)| planned.compared.contains(id)) {
        let mut left_out = evaluated.outcome.iter().flat_map(|outcome| &outcome.summary.left_out);
        if let Some(repeat) = left_out.find(|it| matches!(it.gap.kind, GapKind::DefinedAgain(_))) {
            let (kind, target) = (repeat.gap.kind.clone(), evaluated.target.name.clone());
            gaps.push(RowGap { kind, target, row: Some(id), base_row: None });
        }
    }
    gaps
}

/// What the baseline cannot speak for. A repository that has no target at all is told what it has instead.
fn without_base(workspace: &Workspace, run: &Run, planned: &SidePlan) -> Result<Ledger, AnalysisError> {
    if run.head.checked().next().is_some() {
        let repeats = repeats(run, planned);
        let gaps = Vec::from_iter(planned.gaps.iter().chain(&repeats));
        return Ok(Ledger { unchecked: wording::of_targets(&gaps), ..Ledger::default() });
    }
    let (source, covers, signs) =
        (run.head.renderer.source(), workspace.covers()?, Signs::new(workspace, &run.head, None));
    let mut entries = Entries::new();
    for folder in workspace.searched(source)? {
        for path in source.list(&folder, true)? {
            let Some(kind) = signs.of_unread(&path, covers(&path), !covers(&path)) else { continue };
            // A chart is named once, and not with each of its files.
            let path = signs.chart_of(&path).map_or(path.clone(), |chart| source.display(chart));
            entries.entry(path).or_default().push(Entry { kind, target: None });
        }
    }
    Ok(Ledger { unchecked: wording::of_files(entries), ..Ledger::default() })
}
