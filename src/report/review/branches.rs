//! A target that starts to follow a branch of another repository. Later commits then come without a pull request.

use super::Attention;
use crate::analysis::evaluate::{Evaluated, Run};
use crate::baseline::ObjectId;
use crate::render::Revision;
use crate::review::{AttentionKind, Concern};

fn revisions(evaluated: &Evaluated) -> &[Revision] {
    evaluated.outcome.as_ref().map_or(&[], |outcome| &outcome.summary.revisions)
}

/// Those of `own` that `other` lacks. A build can read one several times, and each counts.
fn only_in<'a>(own: &'a [Revision], other: &[Revision]) -> Vec<&'a Revision> {
    let mut left = Vec::from_iter(own);
    for twin in other {
        if let Some(at) = left.iter().position(|it| it.repository == twin.repository && it.name == twin.name) {
            left.remove(at);
        }
    }
    left
}

pub(super) fn attention(run: &Run) -> Vec<Attention<'_>> {
    let mut found = Vec::new();
    for (_, evaluated, row) in run.head.rows() {
        if !row.is_changed || row.placement.is_undeployed() {
            continue;
        }
        let Some((earlier, _)) = run.earlier(row) else { continue };
        let (before, after) = (revisions(earlier), revisions(evaluated));
        let gone = only_in(before, after);
        for new in only_in(after, before) {
            let Some(old) = gone.iter().find(|old| old.repository == new.repository).or(gone.first()) else { continue };
            if !new.may_be_new_branch(old) {
                continue;
            }
            let id =
                ObjectId { kind: "Repository".into(), name: new.repository.as_str().into(), ..ObjectId::default() };
            let words = format!("`{}` → `{}`", old.name, new.name);
            let concern = Concern::about(&id, AttentionKind::UnknownVersion, &words, new.at);
            found.push(Attention::new(concern, id.to_string(), Some((&evaluated.target.name, Some(&row.placement)))));
        }
    }
    found
}
