//! What was a target or a root in the base commit stays one while its files are there. Otherwise a kustomization with
//! a mistyped name would look deleted, and a root that unlists its own object would look like a new cluster.

use rustc_hash::FxHashMap;

use crate::analysis::renders::Renders;
use crate::discover::{Discovered, Discovery, Former, Outlines, RootKind, deployers_in, is_malformed};
use crate::gitops::{Deployer, DeployerId};
use crate::render::{PathSet, Recipe};

/// What the head still has, but does not take for what it was. `None` if there is nothing.
pub(super) fn lost_in(head: &Discovery, base: &Discovery, renders: &Renders<'_>) -> Option<Former> {
    let source = renders.source();
    let recipes: FxHashMap<&String, &Recipe> =
        head.targets.iter().map(|it| (&it.target.name, &it.target.recipe)).collect();
    let (roots, mut former) = (head.roots(), Former::default());
    for Discovered { target, rows, .. } in base.checked() {
        for row in rows.iter().filter(|row| row.is_root && row.placement.root.kind == RootKind::SelfDeploying) {
            let Some(deployer) = row.deployer() else { continue };
            if !source.is_folder(&deployer.recipe.folder.path) {
                continue;
            }
            let is_unreadable = is_unreadable(deployer, head, renders);
            if is_unreadable {
                former.unreadable_roots.push((deployer.file.clone(), deployer.object().clone()));
            }
            if is_unreadable || !roots.contains(&*row.placement.root.path) {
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

/// Whether a root's object is lost to a mistake and not removed, as when `gotk-sync.yaml` has invalid YAML, or is
/// deleted and still listed.
fn is_unreadable(root: &Deployer, head: &Discovery, renders: &Renders<'_>) -> bool {
    let source = renders.source();
    if is_malformed(source, &root.file) {
        return true;
    }
    if deployers_in(source, &root.file).iter().any(|object| DeployerId::of(object) == root.id) {
        return false;
    }
    let file = PathSet::new(std::iter::once(root.file.as_str()));
    head.targets.iter().filter(|found| found.is_edited).any(|Discovered { target, .. }| {
        target.deployer.is_none()
            && renders.renderer.is_affected(&target.recipe, &file)
            && renders.outline(target).fails
    })
}
