//! Runs the pipeline on edited files, and tells which fixes did harm.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use super::outputs::Outputs;
use crate::analysis::evaluate::Run;
use crate::analysis::{Analysis, AnalysisError, Effect, FindingGroup};
use crate::fix::Editor;
use crate::render::PathSet;
use crate::rules::{Applicability, Check};
use crate::source::Source;

pub struct Prover<'p, 'a> {
    pub analysis: &'p Analysis<'a>,
    pub editor: &'p Editor<'p>,
}

#[derive(Default)]
pub struct Trial<'a> {
    pub passed: Vec<Candidate>,
    /// Smaller batches of those in doubt, and the fallbacks of those that failed.
    pub again: Vec<Vec<Candidate>>,
    /// The run on the edited files, if all passed.
    pub result: Option<Analysis<'a>>,
}

/// For each harm, the fixes that may have done it, by their places in the batch.
type Blame = BTreeSet<Vec<usize>>;

impl<'a> Prover<'_, 'a> {
    pub fn try_out(&self, batch: Vec<Candidate>) -> Trial<'a> {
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
        if blame.is_empty() {
            trial.result = result;
        }
        trial
    }

    fn run(&self, batch: &[Candidate]) -> Result<Option<(Blame, Analysis<'a>)>, AnalysisError> {
        let operations = Vec::from_iter(batch.iter().flat_map(|it| &it.proposal.operations).cloned());
        let Some(edits) = self.editor.edits(&operations) else { return Ok(None) };
        let new_bytes = |edit: &crate::fix::FileEdit| edit.text().map(|text| edit.file.encode(&text));
        let files = BTreeMap::from_iter(edits.files.iter().map(|edit| (edit.file.path.clone(), new_bytes(edit))));

        // The user's own run, again.
        let edited = self.analysis.with_edits(Arc::new(Source::edited(self.analysis.source(), files)))?;
        let (mut expected, found) = (fingerprints(self.analysis.findings()), fingerprints(edited.findings()));
        let is_new = |finding: &&FindingGroup| finding.subjects.values().any(|it| found.get(it) > expected.get(it));
        let mut blame = self.blame_findings(batch, &edited.run, edited.findings().iter().filter(is_new));
        let own = |candidate: &Candidate| self.analysis.findings()[candidate.finding].subjects.values();
        for fingerprint in batch.iter().flat_map(own) {
            *expected.entry(fingerprint).or_default() -= 1;
        }
        // Findings of one file may share a fingerprint, and then any of their fixes may be the one that failed.
        let mut unmended: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (number, candidate) in batch.iter().enumerate() {
            for fingerprint in own(candidate).filter(|it| found.get(it) > expected.get(it)) {
                unmended.entry(fingerprint).or_default().push(number);
            }
        }
        blame.extend(unmended.into_values());

        // The edit as a pull request, for what it does to renders, and to the targets that the run leaves out.
        for effect in self.analysis.effects_of(&edited)? {
            // A rule on files as such judges by the real base, so only the run above speaks for it.
            let counts = |it: &&FindingGroup| {
                !it.existing
                    && !it.diagnostic.rule.checks.iter().any(|check| matches!(check, Check::Repository(_)))
                    && it.subjects.values().any(|own| !expected.contains_key(own))
            };
            blame.extend(self.blame_findings(batch, &effect.run, effect.findings.iter().filter(counts)));
            blame.extend(self.blame_renders(batch, &effect));
        }
        Ok(Some((blame, edited)))
    }

    fn blame_findings<'f>(&self, batch: &[Candidate], run: &Run, new: impl Iterator<Item = &'f FindingGroup>) -> Blame {
        new.map(|finding| self.suspects(batch, run, &Vec::from_iter(&finding.targets))).collect()
    }

    fn blame_renders(&self, batch: &[Candidate], effect: &Effect) -> Blame {
        let (outputs, mut blame) = (Outputs::of(effect), Blame::new());
        for target in outputs.changed() {
            let is_harm = |number: &usize| {
                let Candidate { finding, proposal, .. } = &batch[*number];
                proposal.applicability == Applicability::Safe
                    || !outputs.may_change(target, &self.analysis.findings()[*finding])
            };
            let suspects = self.suspects(batch, &effect.run, &[outputs.name(target)]);
            if suspects.iter().any(is_harm) {
                blame.insert(suspects);
            }
        }
        blame
    }

    /// The fixes that are for these targets or edit what they read; failing any, all.
    fn suspects(&self, batch: &[Candidate], run: &Run, targets: &[&String]) -> Vec<usize> {
        let harmed = Vec::from_iter(run.head.checked().filter(|evaluated| targets.contains(&&evaluated.target.name)));
        let is_suspect = |number: &usize| {
            let (own, paths) =
                (&self.analysis.findings()[batch[*number].finding].targets, PathSet::new(batch[*number].paths()));
            targets.iter().any(|target| own.contains(*target))
                || harmed.iter().any(|evaluated| run.head.renderer.is_affected(&evaluated.target.recipe, &paths))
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
