//! Makes the two sides of a pull request agree on what is a target, and finds the rows that differ.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Side;
use crate::analysis::evaluate::side::TargetResult;
use crate::discover::{Former, RootKind, Row, Visited};
use crate::gitops::{DeployerId, Remote};
use crate::render::{Inputs, Recipe};
use crate::source::paths;

/// The base's plain targets and manifests that the head still has, but does not take for such. `None` if there are none.
pub fn former_targets(base: &Side, head: &Side) -> Option<Former> {
    let recipes: FxHashMap<&String, &Recipe> =
        head.targets.iter().map(|it| (&it.target.name, &it.target.recipe)).collect();
    let (source, mut former) = (head.renderer.source(), Former::default());
    for Visited { target, .. } in base.visible() {
        match (&target.recipe, recipes.get(&target.name)) {
            (Recipe::Kustomization(folder), None | Some(Recipe::Manifests { .. })) if source.is_folder(folder) => {
                former.folders.push(folder.clone());
            }
            (Recipe::Manifests { files, searched: true }, now) => {
                let listed = match now {
                    Some(Recipe::Manifests { files, .. }) => &files[..],
                    Some(_) => continue,
                    None => &[],
                };
                let missing = files.iter().filter(|file| listed.binary_search(file).is_err() && source.is_file(file));
                former.files.extend(missing.cloned());
            }
            _ => {}
        }
    }
    (!former.folders.is_empty() || !former.files.is_empty()).then_some(former)
}

pub fn reconcile(base: &mut Side, head: &mut Side) {
    let (in_base, in_head) = (false_roots(base, head, true), false_roots(head, base, false));
    remove_roots(base, &in_base);
    remove_roots(head, &in_head);
    mark_unpaired_changed(base, head);
    mark_unpaired_changed(head, base);
    mark_fellow_sources_changed([base, head]);
}

/// One source of a deployer may override another's objects, so they are compared together.
fn mark_fellow_sources_changed(mut sides: [&mut Side; 2]) {
    let key = |row: &Row| Some((row.placement.root.path.clone(), row.placement.deployed_by.as_ref()?.id.clone()));
    let rows = || sides.iter().flat_map(|side| &side.targets).flat_map(|visited| &visited.rows);
    let is_later = |row: &&Row| row.placement.deployed_by.as_ref().is_some_and(|by| by.ordinal > 0);
    let several: FxHashSet<_> = rows().filter(is_later).filter_map(key).collect();
    let changed: FxHashSet<_> =
        rows().filter(|row| row.changed).filter_map(key).filter(|it| several.contains(it)).collect();
    for visited in sides.iter_mut().flat_map(|side| &mut side.targets).filter(|_| !changed.is_empty()) {
        for row in &mut visited.rows {
            row.changed |= key(row).is_some_and(|key| changed.contains(&key));
        }
    }
}

/// The plain targets of `side` that the other side shows to be none: it deploys them, or includes them in a target
/// that is broken here.
fn false_roots(side: &Side, other: &Side, is_base: bool) -> FxHashSet<String> {
    let fails = |visited: &&Visited<TargetResult>| visited.outcome.as_ref().is_some_and(TargetResult::fails);
    let broken: FxHashSet<&String> = side.visible().filter(fails).map(|visited| &visited.target.name).collect();
    let roots_here = side.roots();
    let roots_there = other.roots();
    let mut suspects: Vec<&Visited<TargetResult>> = side.visible().collect();
    suspects.retain(|visited| {
        let name = visited.target.name.as_str();
        // It is the same cluster if the other side has only added or removed the bootstrap.
        let is_in_new_root = |above: &str| roots_there.contains(above) && !roots_here.contains(above);
        let is_root_there =
            roots_there.contains(name) || visited.has_deployers && paths::ancestors(name).any(is_in_new_root);
        visited.target.deployer.is_none() && !visited.is_named && !is_root_there
    });
    // What an old root reaches, and what only a new one does.
    let (mut inputs, mut adopted) = (Inputs::default(), Inputs::default());
    for Visited { target, rows, .. } in other.visible().filter(|_| !suspects.is_empty()) {
        if broken.contains(&target.name) {
            other.renderer.add_inputs(&target.recipe, &mut inputs);
        }
        let deploys = |row: &&Row| row.deployer.as_ref().is_some_and(|it| !side.unfollowed.may_hide(&it.id));
        for row in rows.iter().filter(deploys) {
            let is_new_root = is_base && !roots_here.contains(&*row.placement.root.path);
            other.renderer.add_inputs(&target.recipe, if is_new_root { &mut adopted } else { &mut inputs });
        }
    }
    // A new root above a folder of deploying objects takes over what was applied by hand.
    suspects.retain(|Visited { target, has_deployers, .. }| {
        inputs.overlap(&target.recipe) || !has_deployers && adopted.overlap(&target.recipe)
    });
    suspects.into_iter().map(|visited| visited.target.name.clone()).collect()
}

pub fn remove_roots(side: &mut Side, roots: &FxHashSet<String>) {
    for visited in side.targets.iter_mut().filter(|_| !roots.is_empty()) {
        if visited.target.deployer.is_none() && roots.contains(&visited.target.name) {
            visited.rows.clear();
        }
        visited.rows.retain(|row| {
            row.placement.root.kind == RootKind::SelfDeploying || !roots.contains(&row.placement.root.path)
        });
    }
}

#[derive(PartialEq, Eq, Hash)]
struct RowKey<'a> {
    root: &'a str,
    remote: Option<&'a Remote>,
    deployer: Option<(&'a DeployerId, usize)>,
    /// Of a plain target.
    name: Option<&'a str>,
}

fn key<'a>(name: &'a str, row: &'a Row) -> RowKey<'a> {
    let placement = &row.placement;
    let deployer = placement.deployed_by.as_ref().map(|by| (&by.id, by.ordinal));
    let name = deployer.is_none().then_some(name);
    RowKey { root: &placement.root.path, remote: placement.remote.as_ref(), deployer, name }
}

/// A row can come, go or render otherwise with no edit to what it reads: when its deployer changes, say.
/// It counts as changed unless the other side has it, unedited and with the same recipe.
fn mark_unpaired_changed(side: &mut Side, other: &Side) {
    let mut unedited: FxHashMap<RowKey<'_>, (&Recipe, &Row)> = FxHashMap::default();
    for Visited { target, rows, .. } in other.targets.iter().filter(|visited| !visited.edited) {
        unedited.extend(rows.iter().map(|row| (key(&target.name, row), (&target.recipe, row))));
    }
    for Visited { target, rows, edited, .. } in &mut side.targets {
        for row in rows {
            let is_same = |(recipe, twin): &(&Recipe, &Row)| match (&row.deployer, &twin.deployer) {
                (Some(own), Some(theirs)) => own.is_unchanged_from(theirs),
                _ => has_same_location(&target.recipe, recipe),
            };
            let is_paired = unedited.get(&key(&target.name, row)).is_some_and(is_same);
            row.changed = *edited || !is_paired;
        }
    }
}

/// A named link may lead elsewhere on the other side.
fn has_same_location(one: &Recipe, other: &Recipe) -> bool {
    match (one, other) {
        (Recipe::Kustomization(one), Recipe::Kustomization(other)) => one == other,
        (Recipe::Manifests { files: one, .. }, Recipe::Manifests { files: other, .. }) => one == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}
