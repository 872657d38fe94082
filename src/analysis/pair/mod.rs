//! Says which row of the base commit each row of the head continues, and whether the two may differ.
//! Every later stage asks this, and none matches the sides by name.

mod matching;
pub mod overlap;
mod releases;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use matching::{Content, Matching, Renames, RowView};

use super::discover::Sides;
use super::renders::{Renders, Status, Summary, Trees};
use super::select::Workspace;
use crate::discover::{Clusters, Discovered, Discovery, Placement, Role, Row, Target, Unfollowed, Unused};
use crate::gitops::{Delivery, Deployer, DeployerKind};
use crate::render::{GapKind, PathSet, Recipe};
use crate::source::paths;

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

pub struct PairedSide {
    pub targets: Vec<PairedTarget>,
    pub surroundings: Surroundings,
}

/// What a search found besides its targets. [`Discovery`] explains each.
pub struct Surroundings {
    pub unfollowed: Unfollowed,
    pub passed_over: Vec<(String, GapKind)>,
    pub doubtful: Vec<String>,
    pub value_files: FxHashSet<String>,
}

pub struct PairedTarget {
    pub target: Target,
    pub rows: Vec<PairedRow>,
    pub is_edited: bool,
    pub is_named: bool,
    pub has_deployers: bool,
    pub is_outside: bool,
}

#[derive(Clone)]
pub struct PairedRow {
    pub placement: Arc<Placement>,
    pub deployer: Option<Arc<Deployer>>,
    pub is_root: bool,
    pub role: Role,
    /// These two repeat its pair.
    pub is_changed: bool,
    pub counterpart: Option<RowId>,
}

impl PairedRow {
    pub fn deployer(&self) -> Option<&Deployer> {
        self.deployer.as_deref()
    }

    /// Deployers that share a target may still differ in how they apply and prune.
    pub fn delivery(&self, target: &Target) -> Delivery {
        self.deployer().map_or_else(|| target.delivery(), |deployer| deployer.delivery.clone())
    }
}

/// The rows of one side that are to be paired.
struct Rows<'a> {
    found: &'a Discovery,
    ids: Vec<RowId>,
}

impl<'a> Rows<'a> {
    fn of(found: &'a Discovery) -> Self {
        let mut ids = Vec::new();
        for (target, Discovered { rows, .. }) in found.targets.iter().enumerate() {
            ids.extend((0..rows.len()).filter(|row| rows[*row].role.is_checked()).map(|row| RowId { target, row }));
        }
        Self { found, ids }
    }

    fn get(&self, id: RowId) -> (&'a Discovered, &'a Row) {
        let found = &self.found.targets[id.target];
        (found, &found.rows[id.row])
    }

    fn views(&self) -> Vec<RowView<'a>> {
        let rows = self.ids.iter().map(|id| self.get(*id));
        rows.map(|(found, row)| RowView::new(&found.target.name, &row.placement, row.deployer())).collect()
    }

    /// For each target, its summary if one of the `due` rows is its. Releases wait, since most need no run of helm.
    fn render(&self, due: impl Iterator<Item = RowId>, renders: &Renders<'_>) -> Vec<Option<Arc<Summary>>> {
        let mut numbers = Vec::from_iter(due.map(|id| id.target).collect::<FxHashSet<_>>());
        numbers.retain(|number| !self.found.targets[*number].target.is_release());
        numbers.sort_unstable();
        let targets = Vec::from_iter(numbers.iter().map(|number| (&self.found.targets[*number].target, true)));
        let mut summaries = vec![None; self.found.targets.len()];
        for (number, summary) in numbers.into_iter().zip(renders.summaries(&targets)) {
            summaries[number] = Some(summary);
        }
        summaries
    }

    fn contents<'s>(&self, summaries: &'s [Option<Arc<Summary>>]) -> Vec<Content<'s>> {
        let content = |id: &RowId| {
            let summary = summaries[id.target].as_deref();
            let objects = summary.and_then(|summary| summary.objects.as_deref()).unwrap_or_default();
            Content {
                fails: summary.is_some_and(|summary| summary.status == Status::Failed),
                may_be_renamed: self.found.targets[id.target].is_edited,
                objects: objects.iter().map(|object| &object.node).collect(),
            }
        };
        self.ids.iter().map(content).collect()
    }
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

#[derive(Default)]
struct Pairing {
    pairs: Vec<Pair>,
    /// Those of them whose one row nothing applies.
    not_applied: Vec<Pair>,
    renames: Renames,
}

/// First by key. What that leaves over has changed, so it is rendered, and its objects may show a renamed root.
fn match_sides(
    (before, earlier): (&Rows<'_>, &Renders<'_>),
    (after, later): (&Rows<'_>, &Renders<'_>),
    clusters: &Clusters,
) -> Pairing {
    let matching = Matching::by_key(before.views(), after.views(), clusters);
    let mut unchanged: [FxHashSet<RowId>; 2] = Default::default();
    for (old, new) in matching.pairs() {
        let (old, new) = (before.ids[old], after.ids[new]);
        if is_same(before.get(old), after.get(new)) {
            unchanged[0].insert(old);
            unchanged[1].insert(new);
        }
    }
    let render = |rows: &Rows<'_>, unchanged: &FxHashSet<RowId>, renders: &Renders<'_>| {
        rows.render(rows.ids.iter().copied().filter(|id| !unchanged.contains(id)), renders)
    };
    let summaries = rayon::join(|| render(before, &unchanged[0], earlier), || render(after, &unchanged[1], later));
    let contents = [before.contents(&summaries.0), after.contents(&summaries.1)];
    let matched = matching.finish(&contents[0], &contents[1]);

    // A release that one side seems to lack may be in a target that does not build there, which is told already.
    let broken_roots = |rows: &Rows<'_>, contents: &[Content<'_>]| -> FxHashSet<String> {
        let failed = rows.ids.iter().zip(contents).filter(|(_, content)| content.fails);
        failed.map(|(id, _)| rows.get(*id).1.placement.root.path.clone()).collect()
    };
    let broken = [broken_roots(before, &contents[0]), broken_roots(after, &contents[1])];
    let may_be_hidden = |(_, row): (&Discovered, &Row), broken: &FxHashSet<String>| {
        row.deployer().is_some_and(|it| it.kind == DeployerKind::HelmRelease)
            && broken.contains(&row.placement.root.path)
    };
    let mut pairing = Pairing { renames: matched.renames, ..Pairing::default() };
    for (old, new) in matched.pairs {
        let is_applied =
            old.is_none_or(|old| matched.is_applied[0][old]) && new.is_none_or(|new| matched.is_applied[1][new]);
        let (old, new) = (old.map(|old| before.ids[old]), new.map(|new| after.ids[new]));
        let is_changed = match (old, new) {
            // A renamed root does not make each of its releases worth a run of helm.
            (Some(old), Some(new)) if after.get(new).0.target.is_release() => !is_same(before.get(old), after.get(new)),
            (Some(_), Some(new)) => !unchanged[1].contains(&new),
            (Some(old), None) => !may_be_hidden(before.get(old), &broken[1]),
            (None, Some(new)) => !may_be_hidden(after.get(new), &broken[0]),
            (None, None) => false,
        };
        let pair = Pair { before: old, after: new, is_changed };
        pairing.pairs.push(pair);
        if !is_applied {
            pairing.not_applied.push(pair);
        }
    }
    mark_fellow_sources_changed(&mut pairing.pairs, before, after);
    pairing
}

/// A row can render otherwise with no edit to what it reads: when its deployer changes, say.
fn is_same((old, old_row): (&Discovered, &Row), (new, new_row): (&Discovered, &Row)) -> bool {
    if old.is_edited || new.is_edited {
        return false;
    }
    if let (Some(old), Some(new)) = (old_row.deployer(), new_row.deployer()) {
        return new.is_unchanged_from(old);
    }
    // A named link may lead elsewhere on the other side.
    match (&old.target.recipe, &new.target.recipe) {
        (Recipe::Kustomization(one), Recipe::Kustomization(other)) => one == other,
        (Recipe::Manifests { files: one, .. }, Recipe::Manifests { files: other, .. }) => one == other,
        (one, other) => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}

/// One source of an Application may override another's objects, so they are compared together.
fn mark_fellow_sources_changed(pairs: &mut [Pair], before: &Rows<'_>, after: &Rows<'_>) {
    let rows = |pair: Pair| pair.before.map(|id| before.get(id)).into_iter().chain(pair.after.map(|id| after.get(id)));
    let (mut with_several, mut changed) = (FxHashSet::default(), FxHashSet::default());
    for pair in pairs.iter() {
        for (_, row) in rows(*pair) {
            let Some(by) = &row.placement.deployed_by else { continue };
            if by.ordinal > 0 {
                with_several.insert((&row.placement.root.path, &by.id));
            }
            if pair.is_changed {
                changed.insert((&row.placement.root.path, &by.id));
            }
        }
    }
    changed.retain(|deployer| with_several.contains(deployer));
    for pair in pairs {
        pair.is_changed |= rows(*pair).any(|(found, row)| {
            let Placement { root, deployed_by, .. } = &*row.placement;
            !found.target.is_release() && deployed_by.as_ref().is_some_and(|by| changed.contains(&(&root.path, &by.id)))
        });
    }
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

impl PairedSide {
    fn of(found: Discovery) -> Self {
        let Discovery { targets, unfollowed, passed_over, doubtful, value_files, registrations: _ } = found;
        let row = |Row { placement, deployer, is_root, role }| PairedRow {
            placement,
            deployer,
            is_root,
            role,
            is_changed: false,
            counterpart: None,
        };
        let target = |Discovered { target, rows, is_edited, is_named, has_deployers, is_outside }| {
            let rows = rows.into_iter().map(row).collect();
            PairedTarget { target, rows, is_edited, is_named, has_deployers, is_outside }
        };
        let surroundings = Surroundings { unfollowed, passed_over, doubtful, value_files };
        Self { targets: targets.into_iter().map(target).collect(), surroundings }
    }

    fn join(&mut self, id: Option<RowId>, counterpart: Option<RowId>, is_changed: bool) {
        if let Some(RowId { target, row }) = id {
            let row = &mut self.targets[target].rows[row];
            (row.counterpart, row.is_changed) = (counterpart, is_changed);
        }
    }

    fn give_role(&mut self, id: Option<RowId>, role: Role) {
        if let Some(RowId { target, row }) = id {
            self.targets[target].rows[row].role = role;
        }
    }
}

impl PairedTarget {
    /// Those that the run checks.
    pub fn checked_rows(&self) -> impl Iterator<Item = &PairedRow> + Clone {
        self.rows.iter().filter(|row| row.role.is_checked())
    }

    pub fn is_checked(&self) -> bool {
        self.checked_rows().next().is_some()
    }

    pub fn is_changed(&self) -> bool {
        self.checked_rows().any(|row| row.is_changed)
    }
}
