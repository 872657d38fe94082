//! How the commit that a user names stands to HEAD.

use super::{BaseCommitError, MergeBase};
use crate::source::{Git, GitError};

/// The commit to compare with, and a note if that may hold work which this branch has not seen.
pub(super) fn base_commit(
    git: &Git,
    reference: &str,
    merge_base: MergeBase,
) -> Result<(String, Option<String>), BaseCommitError> {
    let named = match git.commit(reference) {
        Err(GitError::UnknownRevision(name)) if git.is_shallow()? => return Err(BaseCommitError::NotFetched(name)),
        other => other?,
    };
    let head = match (merge_base, git.commit("HEAD")) {
        // A branch without commits has no history to ask.
        (MergeBase::Never, _) | (MergeBase::IfAny, Err(_)) => return Ok((named, None)),
        (MergeBase::IfAny | MergeBase::Required, head) => head?,
    };
    if let Some(found) = common_ancestor(git, &head, &named)? {
        return Ok((found, None));
    }
    let cause = match (merge_base, git.is_shallow()?) {
        (MergeBase::Required, true) => return Err(BaseCommitError::HistoryCut(reference.to_owned())),
        (MergeBase::Required, false) => return Err(BaseCommitError::Unrelated(reference.to_owned())),
        (_, true) => "as far as this shallow clone shows",
        (_, false) => "at all",
    };
    let note = format!(
        "{reference} and HEAD have no common ancestor {cause}, so the comparison is with {reference} itself, \
         and any later work there appears reversed."
    );
    Ok((named, Some(note)))
}

fn common_ancestor(git: &Git, head: &str, commit: &str) -> Result<Option<String>, GitError> {
    if head == commit || git.parents(head)?.iter().any(|parent| parent == commit) {
        return Ok(Some(commit.to_owned()));
    }
    match git.text(&["merge-base", head, commit]) {
        Err(GitError::Failed { message, .. }) if message.is_empty() => Ok(None),
        other => other.map(Some),
    }
}
