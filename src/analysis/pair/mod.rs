//! Says which row of the base commit each row of the head continues, and whether the two may differ.
//! Every later stage asks this, and none matches the sides by name.

mod matching;
mod one_cluster;
pub mod overlap;
mod releases;
mod rows;
mod side;
#[cfg(test)]
mod tests;

pub use matching::{Content, Matching, Renames, RowView};
pub use side::{PairedRow, PairedSide, PairedTarget, Surroundings};

use super::discover::Sides;
use super::renders::{Renders, Trees};
use super::select::Workspace;
use crate::discover::{Clusters, Placement, Role, Unused};
use crate::render::PathSet;
use crate::source::paths;
use rows::{Pairing, Rows, match_sides};

/// A row of one side, by the number of its target and its number in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RowId {
    pub target: usize,
    pub row: usize,
}

/// One target in one cluster, on either side of the pull request or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub before: Option<RowId>,
    pub after: Option<RowId>,
    /// The sides may differ. Never true in a run that has no base.
    pub is_changed: bool,
}

pub struct Paired {
    pub head: PairedSide,
    pub base: Option<PairedSide>,
    pub pairs: Vec<Pair>,
    pub renames: Renames,
    pub clusters: Clusters,
    pub unused: Vec<Unused>,
}

/// `asked` is present if some of its PATHs are files that stand for the targets that read them.
pub fn pair(sides: Sides, trees: &Trees<'_>, asked: Option<&Workspace>) -> Paired {
    let Sides { head, base, unused } = sides;
    let clusters = Clusters::new([&head].into_iter().chain(&base).flat_map(|side| &side.registrations));
    let after = Rows::of(&head);
    let mut pairing = match base.as_ref().zip(trees.base) {
        Some((base, earlier)) => match_sides((&Rows::of(base), earlier), (&after, trees.head), &clusters),
        None => {
            let alone = after.ids.iter().map(|id| Pair { before: None, after: Some(*id), is_changed: false });
            Pairing { pairs: alone.collect(), ..Pairing::default() }
        }
    };
    let (mut head, mut base) = (PairedSide::of(head), base.map(PairedSide::of));
    for pair in &pairing.pairs {
        head.join(pair.after, pair.before, pair.is_changed);
        if let Some(base) = &mut base {
            base.join(pair.before, pair.after, pair.is_changed);
        }
    }
    for pair in pairing.not_applied.drain(..) {
        head.give_role(pair.after, Role::NotApplied);
        if let Some(base) = &mut base {
            base.give_role(pair.before, Role::NotApplied);
        }
    }
    releases::settle(&mut head, base.as_mut(), trees);
    if let Some(workspace) = asked {
        leave_out_other_readers(&pairing.pairs, &mut head, base.as_mut(), trees, workspace);
    }
    Paired { head, base, pairs: pairing.pairs, renames: pairing.renames, clusters, unused }
}

/// A file as a PATH had the whole repository searched. Only its readers, and what the other PATHs name, are checked.
fn leave_out_other_readers(
    pairs: &[Pair],
    head: &mut PairedSide,
    mut base: Option<&mut PairedSide>,
    trees: &Trees<'_>,
    workspace: &Workspace,
) {
    let parts = PathSet::new(workspace.parts.iter().map(String::as_str));
    let others = Vec::from_iter(workspace.given_paths().filter(|path| !workspace.parts.contains(path)));
    let is_asked_for = |side: Option<&PairedSide>, renders: Option<&Renders<'_>>, id: Option<RowId>| {
        let (Some(side), Some(renders), Some(id)) = (side, renders, id) else { return false };
        let PairedTarget { target, rows, is_named, .. } = &side.targets[id.target];
        let Placement { root, deployed_by, .. } = &*rows[id.row].placement;
        let mut places = [&target.name, &root.path].into_iter().chain(deployed_by.as_ref().map(|by| &by.file));
        *is_named
            || places.any(|place| others.iter().any(|given| paths::is_within(place, given)))
            || deployed_by.as_ref().is_some_and(|by| parts.contains(&by.file))
            || renders.renderer.is_affected(&target.recipe, &parts)
    };
    for pair in pairs {
        if !is_asked_for(Some(head), Some(trees.head), pair.after)
            && !is_asked_for(base.as_deref(), trees.base, pair.before)
        {
            head.give_role(pair.after, Role::NotAskedFor);
            if let Some(base) = &mut base {
                base.give_role(pair.before, Role::NotAskedFor);
            }
        }
    }
}
