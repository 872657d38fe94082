//! Reads a baseline of format 1 as if it were of format 2. Nothing else in a comparison knows of the old format.

mod search;

use rustc_hash::{FxHashMap, FxHashSet};

pub use search::old_copies;

use super::{Current, renamed_note};
use crate::analysis::compare::scope::RunScope;
use crate::baseline::{Deployment, ObjectId, RecordedCopy, Stored};
use crate::discover::NameParts;
use crate::gitops::{self, Deployer, DeployerId};
use crate::render::{Explanation, Object};
use crate::yaml::Node;

const RECORD_AGAIN: &str = "run `patchlint record`, or pass --base-ref";

pub(super) struct Migration {
    pub copies: Vec<RecordedCopy>,
    pub notes: Vec<String>,
    /// For each row, why the copies may lack objects of it that are not new.
    pub unrecordable: Vec<Option<Explanation>>,
}

/// What a recording of format 1 has of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    Whole,
    /// It followed no `substituteFrom`, so the objects with a variable are not as they are deployed.
    WithoutVariables,
    /// It followed no ApplicationSet, so at best it has the folder as it is written.
    AsWritten,
}

pub(super) fn migrate(rows: &[Current<'_>], copies: &[RecordedCopy], scope: &RunScope<'_>) -> Migration {
    let (old, is_old) = (old_copies(rows, copies, scope), is_whole_baseline(copies));
    let (mut migrated, mut unrecordable) = (Vec::new(), Vec::new());
    for ((row, position), fidelity) in rows.iter().zip(&old.positions).zip(fidelities(rows, copies)) {
        let reason = match fidelity {
            Fidelity::Whole if is_old && row.evaluated.is_outside && position.is_none() => {
                Some("what named folders deploy")
            }
            Fidelity::Whole => None,
            Fidelity::WithoutVariables => Some("variables from `substituteFrom`"),
            Fidelity::AsWritten => Some("ApplicationSets"),
        };
        unrecordable.push(reason.map(|what| Explanation::new(format!("the baseline predates {what}"), RECORD_AGAIN)));
        let Some(position) = position else { continue };
        let objects = &copies[*position].objects;
        let objects = match fidelity {
            Fidelity::Whole => objects.clone(),
            Fidelity::AsWritten if row.row.deployer().is_some_and(Deployer::has_settings) => continue,
            Fidelity::AsWritten | Fidelity::WithoutVariables => without_variables(objects, row).into(),
        };
        let target = if row.deployment.is_some() { NameParts::of(row.name()).folder } else { row.name() };
        migrated.push(RecordedCopy { target: target.to_owned(), deployment: row.deployment.clone(), objects });
    }
    let mut claimed: FxHashSet<usize> = old.positions.iter().flatten().copied().collect();
    for (position, placement) in old.gone {
        claimed.insert(position);
        let deployment = placement.deployed_by.map(|deployed_by| Deployment {
            root: placement.root.path,
            remote: placement.remote,
            deployed_by,
            has_settings: false,
            has_values: false,
            namespace: None,
        });
        migrated.push(RecordedCopy { deployment, ..copies[position].clone() });
    }
    migrated.extend((0..copies.len()).filter(|position| !claimed.contains(position)).map(|at| copies[at].clone()));
    let notes = Vec::from_iter(renamed_note(old.renamed.iter().map(|(old, new)| (old, new))));
    Migration { copies: migrated, notes, unrecordable }
}

/// Plain targets are stored alike in both formats, so a baseline of nothing else is taken for the old one.
pub fn is_whole_baseline(copies: &[RecordedCopy]) -> bool {
    !copies.is_empty() && copies.iter().all(|copy| copy.deployment.is_none())
}

/// For each row.
pub fn fidelities(rows: &[Current<'_>], copies: &[RecordedCopy]) -> Vec<Fidelity> {
    let mut fidelities = vec![Fidelity::Whole; rows.len()];
    let mut objects = copies.iter().flat_map(|copy| copy.objects.iter());
    if !is_whole_baseline(copies) || !objects.any(|stored| gitops::generates_or_reads(&stored.node)) {
        return fidelities;
    }
    let (mut pending, mut by_deployer) = (Vec::new(), FxHashMap::<_, Vec<usize>>::default());
    for (position, row) in rows.iter().enumerate() {
        let Some(deployer) = row.row.deployer() else { continue };
        by_deployer.entry((&row.placement.root.path, deployer.id.clone())).or_default().push(position);
        if deployer.kind.generates() {
            pending.push((position, Fidelity::AsWritten));
        } else if !deployer.deploys_chart() && !deployer.given.is_empty() {
            pending.push((position, Fidelity::WithoutVariables));
        }
    }
    while let Some((position, fidelity)) = pending.pop() {
        if fidelities[position] != Fidelity::Whole {
            continue;
        }
        fidelities[position] = fidelity;
        let row = &rows[position];
        for object in row.evaluated.kept_objects() {
            if gitops::is_deployer(&object.node) && (fidelity == Fidelity::AsWritten || has_variable(object)) {
                let below = by_deployer.get(&(&row.placement.root.path, DeployerId::of(&object.node)));
                pending.extend(below.into_iter().flatten().map(|below| (*below, Fidelity::AsWritten)));
            }
        }
    }
    fidelities
}

fn has_variable(object: &Object) -> bool {
    object.history.iter().any(|edit| edit.author.role == gitops::SUBSTITUTION)
}

/// Those of a copy's objects that no variable of the row's cluster bears on.
fn without_variables(objects: &[Stored], row: &Current<'_>) -> Vec<Stored> {
    let current = row.evaluated.kept_objects().iter();
    let filled: FxHashSet<ObjectId> = current.filter(|it| has_variable(it)).map(|it| ObjectId::of(&it.node)).collect();
    let has_braces = |object: &Node| {
        let mut found = false;
        object.walk(&mut |node| found |= node.text().contains("${"));
        found
    };
    let is_plain = |stored: &&Stored| !filled.contains(&ObjectId::of(&stored.node)) && !has_braces(&stored.node);
    objects.iter().filter(is_plain).cloned().collect()
}
