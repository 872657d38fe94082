//! How the commit that a user names stands to HEAD.

use super::BaseCommitError;
use crate::source::{Git, GitError};

pub(super) fn named_commit(git: &Git, reference: &str) -> Result<String, BaseCommitError> {
    match git.commit(reference) {
        Err(GitError::UnknownRevision(name)) if git.is_shallow()? => Err(BaseCommitError::NotFetched(name)),
        other => Ok(other?),
    }
}

/// `commit` is what `reference` names.
pub(super) fn merge_base(git: &Git, reference: &str, commit: &str) -> Result<String, BaseCommitError> {
    match common_ancestor(git, &git.commit("HEAD")?, commit)? {
        Some(found) => Ok(found),
        None if git.is_shallow()? => Err(BaseCommitError::HistoryCut(reference.to_owned())),
        None => Err(BaseCommitError::Unrelated(reference.to_owned())),
    }
}

/// A note, if `commit` has work of its own, which the comparison shows as undone.
pub(super) fn divergence(git: &Git, reference: &str, commit: &str) -> Result<Option<String>, BaseCommitError> {
    // A branch without commits has no history to ask.
    let Ok(head) = git.commit("HEAD") else { return Ok(None) };
    let relation = match common_ancestor(git, &head, commit)? {
        Some(found) if found == commit => return Ok(None),
        None if git.is_shallow()? => "is no ancestor of HEAD as far as this shallow clone shows",
        _ => "is no ancestor of HEAD",
    };
    Ok(Some(format!(
        "{reference} {relation}, so its own changes appear reversed here. \
         Pass --merge-base to see only what this branch changes."
    )))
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
