//! The plain targets of one side that the other side shows to be none. When a pull request removes the Kustomization
//! that deploys `apps/web`, that folder is left over, and is no new cluster of its own.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::renders::Renders;
use crate::discover::{Discovered, Discovery, Outlines, Role, Row};
use crate::render::Inputs;
use crate::source::paths;

/// Returns the base and the head.
pub(super) fn set_aside(base: (Discovery, &Renders<'_>), head: (Discovery, &Renders<'_>)) -> (Discovery, Discovery) {
    let in_base = false_roots((&base.0, base.1), (&head.0, head.1), true);
    let in_head = false_roots((&head.0, head.1), (&base.0, base.1), false);
    (base.0.with_role(&in_base, Role::Covered), head.0.with_role(&in_head, Role::Covered))
}

/// The other side deploys them, or includes them in a target that is broken on this one.
fn false_roots(
    (side, renders): (&Discovery, &Renders<'_>),
    (other, other_renders): (&Discovery, &Renders<'_>),
    is_base: bool,
) -> FxHashSet<String> {
    let (roots_here, roots_there) = (side.roots(), other.roots());
    let mut suspects: Vec<&Discovered> = side.checked().collect();
    suspects.retain(|found| {
        let name = found.target.name.as_str();
        // It is the same cluster if the other side has only added or removed the bootstrap.
        let is_new_root = |above: &str| roots_there.contains(above) && !roots_here.contains(above);
        let is_root_there =
            roots_there.contains(name) || found.has_deployers && paths::ancestors(name).any(is_new_root);
        found.target.deployer.is_none() && !found.is_named && !is_root_there
    });
    if suspects.is_empty() {
        return FxHashSet::default();
    }
    let is_broken = |found: &&Discovered| {
        found.is_checked() && found.is_edited && !found.target.is_release() && renders.outline(&found.target).fails
    };
    let broken: FxHashSet<&String> = side.targets.par_iter().filter(is_broken).map(|it| &it.target.name).collect();

    let (mut read, mut read_by_new_roots) = (Inputs::default(), Inputs::default());
    for Discovered { target, rows, .. } in other.checked() {
        if broken.contains(&target.name) {
            other_renders.renderer.add_inputs(&target.recipe, &mut read);
        }
        let deploys = |row: &&Row| row.deployer().is_some_and(|it| !side.unfollowed.may_hide(&it.id));
        for row in rows.iter().filter(deploys) {
            let is_new_root = is_base && !roots_here.contains(&*row.placement.root.path);
            let inputs = if is_new_root { &mut read_by_new_roots } else { &mut read };
            other_renders.renderer.add_inputs(&target.recipe, inputs);
        }
    }
    // A new root above a folder of deploying objects takes over what was applied by hand.
    suspects.retain(|Discovered { target, has_deployers, .. }| {
        read.overlap(&target.recipe) || !has_deployers && read_by_new_roots.overlap(&target.recipe)
    });
    suspects.into_iter().map(|found| found.target.name.clone()).collect()
}
