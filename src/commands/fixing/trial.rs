//! Runs the pipeline on edited files, and tells which fixes did harm.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use super::renders::Renders;
use crate::analysis::evaluate::{Run, Silent};
use crate::analysis::select::base::BaseCommit;
use crate::analysis::{Analysis, AnalysisError, FindingGroup, Options, Purpose, Workspace, analyse_against};
use crate::fix::Editor;
use crate::render::PathSet;
use crate::rules::{Applicability, Check};
use crate::source::Source;

pub struct Prover<'a> {
    pub workspace: &'a Workspace,
    pub options: &'a Options<'a>,
    pub analysis: &'a Analysis,
    pub editor: &'a Editor<'a>,
}

#[derive(Default)]
pub struct Trial {
    pub passed: Vec<Candidate>,
    /// Smaller batches of those in doubt, and the fallbacks of those that failed.
    pub again: Vec<Vec<Candidate>>,
    /// The run on the edited files, if all passed.
    pub result: Option<Rerun>,
}

pub type Rerun = (Workspace, Analysis);

/// For each harm, the fixes that may have done it, by their places in the batch.
type Blame = BTreeSet<Vec<usize>>;

impl Prover<'_> {
    pub fn try_out(&self, batch: Vec<Candidate>) -> Trial {
        // What cannot even be edited or analysed is the fault of any of them.
        let (blame, result) = match self.run(&batch) {
            Ok(Some((blame, result))) => (blame, Some(result)),
            Ok(None) | Err(_) => (Blame::from([Vec::from_iter(0..batch.len())]), None),
        };
        let suspects: FxHashSet<&usize> = blame.iter().flatten().collect();
        let (mut trial, mut doubted, mut fallbacks) = (Trial::default(), Vec::new(), Vec::new());
        for (number, candidate) in batch.into_iter().enumerate() {
            if blame.contains(&vec![number]) {
                fallbacks.extend(candidate.fallback.map(|next| *next));
            } else if suspects.contains(&number) {
                doubted.push(candidate);
            } else {
                trial.passed.push(candidate);
            }
        }
        let half = doubted.split_off(doubted.len() / 2);
        trial.again = [doubted, half, fallbacks].into_iter().filter(|batch| !batch.is_empty()).collect();
        trial.result = result.filter(|_| blame.is_empty());
        trial
    }

    fn run(&self, batch: &[Candidate]) -> Result<Option<(Blame, Rerun)>, AnalysisError> {
        let operations = Vec::from_iter(batch.iter().flat_map(|it| &it.proposal.operations).cloned());
        let Some(edits) = self.editor.edits(&operations) else { return Ok(None) };
        let new_bytes = |edit: &crate::fix::FileEdit| edit.text().map(|text| edit.file.encode(&text));
        let files = BTreeMap::from_iter(edits.files.iter().map(|edit| (edit.file.path.clone(), new_bytes(edit))));
        let source = Arc::new(Source::edited(&self.workspace.source, files));
        let options = Options { progress: &Silent, ..*self.options };

        // The user's own run, again.
        let mut workspace = self.workspace.over(&source)?;
        let base = self.analysis.base.as_ref().map(|base| base.beside(&source));
        let analysis =
            analyse_against(&mut workspace, &options, base, self.analysis.base_notes.clone(), Purpose::Report)?;
        let (mut expected, found) = (fingerprints(&self.analysis.findings), fingerprints(&analysis.findings));
        let is_new = |finding: &FindingGroup| finding.subjects.values().any(|it| found.get(it) > expected.get(it));
        let mut blame = self.blame_findings(batch, &analysis, is_new);
        let own = |candidate: &Candidate| self.analysis.findings[candidate.finding].subjects.values();
        batch.iter().flat_map(own).for_each(|it| *expected.entry(it).or_default() -= 1);
        for (number, candidate) in batch.iter().enumerate() {
            blame.extend(own(candidate).any(|it| found.get(it) > expected.get(it)).then(|| vec![number]));
        }

        // The edit as a pull request, for what it does to renders, and to the targets that the run leaves out.
        let whole = self.workspace.is_narrowed().then(|| self.workspace.over(&source)).transpose()?;
        for mut scope in whole.map(Workspace::widened).into_iter().chain([self.workspace.over(&source)?]) {
            let unedited =
                Source::differing(&self.workspace.source, source.changed_paths().map(str::to_owned).collect());
            let unedited = BaseCommit { id: String::new(), source: Arc::new(unedited) };
            let options = Options { changed_only: true, ..options };
            match analyse_against(&mut scope, &options, Some(unedited), Vec::new(), Purpose::Renders) {
                Ok(effect) => {
                    // A rule on files as such judges by the real base, so only the run above speaks for it.
                    let counts = |it: &FindingGroup| {
                        !it.existing
                            && !matches!(it.diagnostic.rule.check, Check::Repository(_))
                            && it.subjects.values().any(|own| !expected.contains_key(own))
                    };
                    blame.extend(self.blame_findings(batch, &effect, counts));
                    blame.extend(self.blame_renders(batch, &effect));
                }
                Err(AnalysisError::NothingToCheck(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Some((blame, (workspace, analysis))))
    }

    fn blame_findings(&self, batch: &[Candidate], after: &Analysis, is_new: impl Fn(&FindingGroup) -> bool) -> Blame {
        let new = after.findings.iter().filter(|finding| is_new(finding));
        new.map(|finding| self.suspects(batch, &after.run, &Vec::from_iter(&finding.targets))).collect()
    }

    fn blame_renders(&self, batch: &[Candidate], effect: &Analysis) -> Blame {
        let (renders, mut blame) = (Renders::of(effect, self.workspace.files()), Blame::new());
        for name in renders.changed() {
            let is_harm = |number: &usize| {
                let Candidate { finding, proposal, .. } = &batch[*number];
                proposal.applicability == Applicability::Safe
                    || !renders.may_change(name, &self.analysis.findings[*finding])
            };
            let suspects = self.suspects(batch, &effect.run, &[name]);
            blame.extend(suspects.iter().any(is_harm).then_some(suspects));
        }
        blame
    }

    /// The fixes that are for these targets or edit what they read; failing any, all.
    fn suspects(&self, batch: &[Candidate], run: &Run, targets: &[&String]) -> Vec<usize> {
        let harmed = Vec::from_iter(run.head.visible().filter(|visited| targets.contains(&&visited.target.name)));
        let is_suspect = |number: &usize| {
            let (own, paths) =
                (&self.analysis.findings[batch[*number].finding].targets, PathSet::new(batch[*number].paths()));
            targets.iter().any(|target| own.contains(*target))
                || harmed.iter().any(|visited| run.head.renderer.is_affected(&visited.target.recipe, &paths))
        };
        let suspects = Vec::from_iter((0..batch.len()).filter(is_suspect));
        if suspects.is_empty() { Vec::from_iter(0..batch.len()) } else { suspects }
    }
}

/// How many findings have each. Two of a kind in one file share theirs.
fn fingerprints(findings: &[FindingGroup]) -> FxHashMap<&String, isize> {
    let mut counts = FxHashMap::default();
    findings.iter().flat_map(|finding| finding.subjects.values()).for_each(|it| *counts.entry(it).or_default() += 1);
    counts
}
