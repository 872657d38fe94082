//! A proposal that could be put into text, and waits for its trial.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::fix::{Editor, Edits};
use crate::rules::{Applicability, Extent, Operation, Proposal};
use crate::source::{File, Git};
use crate::validate::Action;

pub struct Candidate {
    /// Its number in the analysis.
    pub finding: usize,
    /// Its place among that finding's proposals.
    pub rank: usize,
    pub proposal: Proposal,
    pub edits: Edits,
    /// What to try if it fails.
    pub fallback: Option<Box<Candidate>>,
}

impl Candidate {
    pub fn all_of(finding: usize, analysis: &Analysis<'_>, editor: &Editor<'_>) -> Vec<Self> {
        let workspace = analysis.workspace;
        let is_in_work_tree = |edits: &Edits| {
            let is_own = |file: &File| analysis.source().read(&file.path).is_ok_and(|it| it.id == file.id);
            !workspace.has_piped_input() && edits.files.iter().all(|edit| is_own(&edit.file))
        };
        let proposals = &analysis.findings()[finding].diagnostic.proposals;
        let mut all = Vec::new();
        for (rank, ways) in proposals.chunk_by(|_, next| next.is_fallback).enumerate() {
            let mut chain = Vec::new();
            for proposal in ways {
                let Some(edits) = editor.edits(&proposal.operations).filter(is_in_work_tree) else { continue };
                let mut proposal = proposal.clone();
                if proposal.applicability == Applicability::Safe && may_follow_a_rename(finding, analysis)
                    || proposal.applicability < Applicability::Manual
                        && editor.removes_what_is_relied_on(&workspace.source, &proposal.operations, &edits)
                {
                    proposal.applicability = Applicability::Manual;
                }
                let is_whole = |it: &Operation| matches!(it, Operation::Remove { extent: Extent::Patch, .. });
                if !edits.unlisted.is_empty() && !proposal.operations.iter().all(is_whole) {
                    proposal.title += ", and so the whole patch";
                }
                // In a pull request, a patch file that loses its entry would be an `unused-file`.
                if workspace.base.is_some()
                    && !edits.unlisted.is_empty()
                    && !editor.leaves_unlisted_file_named(analysis.source(), &edits)
                {
                    let mut tidy = Proposal { title: format!("{} and its file", proposal.title), ..proposal.clone() };
                    let git = Git::new(workspace.source.root());
                    if !edits.unlisted.iter().all(|file| git.has_committed(&workspace.files().path_of(*file))) {
                        tidy.applicability = Applicability::Manual;
                    }
                    tidy.operations.extend(edits.unlisted.iter().copied().map(Operation::DeleteFile));
                    chain.extend(editor.edits(&tidy.operations).filter(is_in_work_tree).map(|edits| (tidy, edits)));
                }
                chain.push((proposal, edits));
            }
            let link = |next: Option<Self>, (proposal, edits)| {
                Some(Self { finding, rank, proposal, edits, fallback: next.map(Box::new) })
            };
            all.extend(chain.into_iter().rev().fold(None, link));
        }
        all
    }

    /// A fallback is never applied in place of a fix that was not allowed, which may be what the author meant.
    pub fn limited_to(mut self, limit: Applicability) -> Option<Self> {
        self.fallback = self.fallback.and_then(|next| next.limited_to(limit)).map(Box::new);
        if self.proposal.applicability <= limit { Some(self) } else { None }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.edits.files.iter().map(|edit| edit.file.path.as_str())
    }
}

/// A patch that the pull request leaves dead by renaming an object is meant for the new name.
fn may_follow_a_rename(finding: usize, analysis: &Analysis<'_>) -> bool {
    let finding = &analysis.findings()[finding];
    let kinds = |action| {
        let all = analysis.plan().resources.iter().filter(move |it| it.action == Some(action));
        all.filter(|it| finding.targets.contains(&it.target)).map(|it| &it.id.kind)
    };
    let deleted: FxHashSet<_> = kinds(Action::Delete).collect();
    !finding.existing && kinds(Action::Create).any(|kind| deleted.contains(kind))
}

/// What a fix may bear on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim<'a> {
    /// A target, and a resource in it.
    Resource(&'a str, &'a str),
    /// The finding of this number alone.
    Finding(usize),
}

impl Candidate {
    /// Whether it edits only the value or comment at fault, which mends no other finding.
    fn is_local(&self) -> bool {
        let is_local =
            |it: &Operation| matches!(it, Operation::Quote(_) | Operation::Unquote(_) | Operation::Disallow { .. });
        self.proposal.operations.iter().all(is_local)
    }

    fn claims<'a>(&self, analysis: &'a Analysis<'_>) -> Vec<Claim<'a>> {
        let (finding, mut claims) = (&analysis.findings()[self.finding], vec![Claim::Finding(self.finding)]);
        if self.is_local() {
            return claims;
        }
        for (name, fingerprint) in &finding.subjects {
            let subject = if name.is_empty() { fingerprint } else { name };
            claims.extend(finding.targets.iter().map(|target| Claim::Resource(target, subject)));
            if finding.targets.is_empty() {
                claims.push(Claim::Resource("", subject));
            }
        }
        claims
    }
}

/// Fixes that do not bear on each other share a trial.
pub fn batches(candidates: impl IntoIterator<Item = Candidate>, analysis: &Analysis<'_>) -> VecDeque<Vec<Candidate>> {
    let mut batches: Vec<(Vec<Candidate>, FxHashSet<Claim<'_>>)> = Vec::new();
    for candidate in candidates {
        let claims = candidate.claims(analysis);
        // A safe fix must show that its targets stay the same, so it shares with none that changes them.
        let sort = |it: &Candidate| (it.proposal.applicability == Applicability::Safe, it.is_local());
        let has_room = |(members, taken): &&mut (Vec<Candidate>, FxHashSet<Claim<'_>>)| {
            sort(&members[0]) == sort(&candidate) && claims.iter().all(|claim| !taken.contains(claim))
        };
        match batches.iter_mut().find(has_room) {
            Some((members, taken)) => {
                taken.extend(claims);
                members.push(candidate);
            }
            None => batches.push((vec![candidate], claims.into_iter().collect())),
        }
    }
    batches.sort_by_key(|(members, _)| members[0].proposal.applicability);
    batches.into_iter().map(|(members, _)| members).collect()
}
