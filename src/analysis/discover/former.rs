//! What was a target or a root in the base commit stays one while its files are there. Otherwise a kustomization with
//! a mistyped name would look deleted, and a root that unlists its own object would look like a new cluster.

use rustc_hash::FxHashMap;

use crate::discover::{Discovered, Discovery, Former, RootKind};
use crate::render::Recipe;
use crate::source::Source;

/// What the head still has, in `source`, but does not take for what it was. `None` if there is nothing.
pub(super) fn lost_in(head: &Discovery, base: &Discovery, source: &Source) -> Option<Former> {
    let recipes: FxHashMap<&String, &Recipe> =
        head.targets.iter().map(|it| (&it.target.name, &it.target.recipe)).collect();
    let (roots, mut former) = (head.roots(), Former::default());
    for Discovered { target, rows, .. } in base.checked() {
        for row in rows.iter().filter(|row| row.is_root && row.placement.root.kind == RootKind::SelfDeploying) {
            let Some(deployer) = row.deployer() else { continue };
            if !roots.contains(&*row.placement.root.path) && source.is_folder(&deployer.recipe.folder.path) {
                former.roots.push((deployer.folder(), deployer.id.clone()));
            }
        }
        if target.destination.is_some() {
            continue;
        }
        let listed = match (&target.recipe, recipes.get(&target.name)) {
            (Recipe::Kustomization(folder), None | Some(Recipe::Manifests { .. })) if source.is_folder(folder) => {
                former.folders.push(folder.clone());
                continue;
            }
            (_, Some(Recipe::Manifests { files, .. })) => &files[..],
            (_, Some(_)) => continue,
            (_, None) => &[],
        };
        if let Recipe::Manifests { files, searched: true } = &target.recipe {
            let missing = files.iter().filter(|file| listed.binary_search(file).is_err() && source.is_file(file));
            former.files.extend(missing.cloned());
        }
    }
    if former.folders.is_empty() && former.files.is_empty() && former.roots.is_empty() { None } else { Some(former) }
}
