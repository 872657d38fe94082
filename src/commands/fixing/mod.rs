//! Proves the rules' proposals by trying them in memory, and applies those that hold.

mod candidate;
mod outputs;
mod trial;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use crate::analysis::{Analysis, AnalysisError};
use crate::fix::{Editor, FileEdit};
use crate::rules::Applicability;
use crate::source::File;
use candidate::{Candidate, batches};
use trial::{Prover, Trial};

/// A report's fixes are for the first so many findings, and get so many trials. `--fix` has no limit.
const MAX_FINDINGS: usize = 200;
const MAX_TRIALS: usize = 32;

/// An edit with which a finding is gone, none is new, and no other target is harmed.
pub struct Fix {
    pub title: String,
    pub applicability: Applicability,
    pub edits: Vec<FileEdit>,
}

#[derive(Default)]
pub struct Offers {
    /// By the number of their finding.
    pub fixes: BTreeMap<usize, Vec<Fix>>,
    /// How many findings had no trial.
    pub untried: usize,
}

#[derive(Default)]
pub struct Fixed {
    /// Each file as it was read, and as it is with the fixes unless they delete it.
    pub files: Vec<(Arc<File>, Option<Arc<File>>)>,
    /// The rule, place and title of each.
    pub fixes: Vec<String>,
    /// The files that were left alone, since a symbolic link leads to them.
    pub linked: BTreeSet<String>,
}

/// Whether a new finding has a proposal that `--fix` could apply, if its trial went well.
pub fn may_apply_any(analysis: &Analysis<'_>) -> bool {
    let new = analysis.findings().iter().filter(|finding| !finding.existing);
    new.flat_map(|finding| &finding.diagnostic.proposals).any(|it| it.applicability < Applicability::Manual)
}

/// The fixes for the new findings.
pub fn offer(analysis: &Analysis<'_>) -> Offers {
    let editor = Editor::new(analysis.workspace.files());
    let mut numbers = analysis.fixable().filter(|number| !analysis.findings()[*number].existing);
    let wanted = Vec::from_iter(numbers.by_ref().take(MAX_FINDINGS));
    let mut untried = numbers.count();
    let candidates = wanted.into_iter().flat_map(|number| Candidate::all_of(number, analysis, &editor));
    let mut queue = batches(candidates, analysis);
    let (prover, mut proved) = (Prover { analysis, editor: &editor }, Vec::new());
    for _ in 0..MAX_TRIALS {
        let Some(batch) = queue.pop_front() else { break };
        let Trial { passed, again, .. } = prover.try_out(batch);
        proved.extend(passed);
        queue.extend(again);
    }
    untried += BTreeSet::from_iter(queue.iter().flatten().map(|it| it.finding)).len();
    proved.sort_by_key(|candidate| candidate.rank);
    let mut offers = Offers { untried, ..Offers::default() };
    for Candidate { finding, proposal, edits, .. } in proved {
        let fix = Fix { title: proposal.title, applicability: proposal.applicability, edits: edits.files };
        offers.fixes.entry(finding).or_default().push(fix);
    }
    offers
}

/// Applies the fixes up to `limit` in memory, until none is left. Also returns the analysis of the result, if there
/// were any.
pub fn apply<'a>(first: &Analysis<'a>, limit: Applicability) -> Result<(Fixed, Option<Analysis<'a>>), AnalysisError> {
    let workspace = first.workspace;
    if workspace.has_piped_input() {
        return Err(AnalysisError::Usage("standard input cannot be fixed; name the files instead".to_owned()));
    }
    let (original, mut fixed, mut paths, mut last) = (first.source(), Fixed::default(), BTreeSet::new(), None);
    loop {
        let (analysis, editor) = (last.as_ref().unwrap_or(first), Editor::new(workspace.files()));
        let mut candidates = Vec::new();
        for number in analysis.fixable() {
            let all = Candidate::all_of(number, analysis, &editor);
            let Some(candidate) = all.into_iter().find_map(|it| it.limited_to(limit)) else { continue };
            let behind_link = candidate.paths().find(|path| original.is_behind_link(path)).map(str::to_owned);
            match behind_link {
                Some(path) => drop(fixed.linked.insert(path)),
                None => candidates.push(candidate),
            }
        }
        let prover = Prover { analysis, editor: &editor };
        let Some((applied, next)) = first_to_pass(&prover, batches(candidates, analysis)) else { break };
        // Each step ends a finding and adds none, so this ends.
        for Candidate { finding, proposal, .. } in applied {
            let diagnostic = &analysis.findings()[finding].diagnostic;
            let words = format!("{}: {}", diagnostic.rule.name, proposal.title);
            fixed.fixes.push(workspace.files().with_place(diagnostic.places().next().unwrap_or_default(), &words));
        }
        paths.extend(next.source().changed_paths().map(str::to_owned));
        last = Some(next);
    }
    let result = last.as_ref().unwrap_or(first).source();
    for path in paths {
        fixed.files.push((original.read(&path)?, result.read(&path).ok()));
    }
    Ok((fixed, last))
}

fn first_to_pass<'a>(
    prover: &Prover<'_, 'a>,
    mut queue: VecDeque<Vec<Candidate>>,
) -> Option<(Vec<Candidate>, Analysis<'a>)> {
    loop {
        let Trial { passed, again, result } = prover.try_out(queue.pop_front()?);
        match result {
            Some(result) => return Some((passed, result)),
            None if passed.is_empty() => {}
            None => queue.push_front(passed),
        }
        queue.extend(again);
    }
}

impl Analysis<'_> {
    /// The numbers of the findings for which a rule proposes an edit.
    fn fixable(&self) -> impl Iterator<Item = usize> {
        (0..self.findings().len()).filter(|number| !self.findings()[*number].diagnostic.proposals.is_empty())
    }
}
