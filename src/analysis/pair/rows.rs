//! Pairs the rows of two discoveries, and says which pairs may differ.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Content, Matching, Pair, Renames, RowId, RowView};
use crate::analysis::renders::{Renders, Status, Summary};
use crate::discover::{Clusters, Discovered, Discovery, Placement, Row};
use crate::gitops::DeployerKind;
use crate::render::Recipe;

/// The rows of one side that are to be paired.
pub(super) struct Rows<'a> {
    found: &'a Discovery,
    pub ids: Vec<RowId>,
}

impl<'a> Rows<'a> {
    pub fn of(found: &'a Discovery) -> Self {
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

#[derive(Default)]
pub(super) struct Pairing {
    pub pairs: Vec<Pair>,
    /// Those of them whose one row nothing applies.
    pub not_applied: Vec<Pair>,
    pub renames: Renames,
}

/// First by key. What that leaves over has changed, so it is rendered, and its objects may show a renamed root.
pub(super) fn match_sides(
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
