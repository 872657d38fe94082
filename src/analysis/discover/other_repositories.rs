//! The deployers of the repositories that `--repo` gives, as their own roots render them.

use rustc_hash::FxHashSet;

use crate::analysis::renders::Renders;
use crate::analysis::select::{AnalysisError, Workspace};
use crate::discover::{self, Discovery, Placement, Request, Root, RootKind};
use crate::gitops::{DeployerId, place_of};
use crate::render::PathSet;
use crate::yaml::Node;

/// Each with where it is applied. They are the same for both sides, and so are found once.
pub(super) fn deployers<'w>(
    workspace: &'w Workspace,
    renders: &Renders<'_>,
) -> Result<&'w [(Placement, Node)], AnalysisError> {
    if let Some(known) = workspace.foreign_deployers.get() {
        return Ok(known);
    }
    let mut all = Vec::new();
    for checkout in workspace.checkouts.iter() {
        let renders = renders.of_other_repository(checkout.repository.source.clone());
        let presumes_charts = renders.renderer.runs_helm();
        let request = Request { folders: vec![String::new()], presumes_charts, ..Request::default() };
        all.extend(objects_of(&discover::discover(&renders.renderer, &request, &PathSet::default(), &renders)?));
    }
    Ok(workspace.foreign_deployers.get_or_init(|| all))
}

fn objects_of(found: &Discovery) -> Vec<(Placement, Node)> {
    let mut held = Vec::new();
    for unfollowed in &found.unfollowed.objects {
        held.extend(unfollowed.placements.iter().map(|placement| (placement, &unfollowed.object)));
    }
    for row in found.targets.iter().flat_map(|target| &target.rows) {
        let Some(deployer) = row.deployer() else { continue };
        // A set stands for its Applications only if it needs this repository's files to make them.
        if deployer.generation().is_none_or(|generation| generation.has_gaps) {
            held.push((&row.placement, deployer.object()));
        }
    }
    let (mut seen, mut objects) = (FxHashSet::default(), Vec::new());
    for (placement, object) in held.into_iter().filter(|(placement, _)| !placement.is_undeployed()) {
        if seen.insert((&placement.root.path, place_of(object), DeployerId::of(object))) {
            let root = Root { path: placement.root.path.clone(), kind: RootKind::OtherRepository };
            objects.push((Placement::of_root(root, placement.remote.clone()), object.clone()));
        }
    }
    objects
}
