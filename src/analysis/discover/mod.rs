//! Finds the targets of each side, and makes the sides agree on what is one. It judges nothing.

mod charts;
mod false_roots;
mod former;
mod other_repositories;
mod standing;
#[cfg(test)]
mod tests;
mod unused;

use std::collections::BTreeSet;

use super::renders::{Renders, Trees};
use super::select::{AnalysisError, Extent, Workspace};
use crate::discover::{self, Discovery, Former, Request, Unused, has_same_targets};
use crate::render::PathSet;

pub struct Sides {
    pub head: Discovery,
    pub base: Option<Discovery>,
    /// What the pull request adds without listing it, or stops listing.
    pub unused: Vec<Unused>,
}

/// What to look for.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub workspace: &'a Workspace,
    pub extent: Extent<'a>,
    /// What a recorded baseline has.
    pub recorded: &'a Former,
    pub releases: Releases,
}

/// Which releases to look for, besides those of Applications.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Releases {
    /// They are of no use to a run that has no helm and nothing to compare.
    None,
    /// Flux's HelmReleases.
    Deployed,
    /// Also the charts that nothing deploys, if there is helm. A baseline has no place for those.
    All,
}

pub fn sides(search: Search<'_>, trees: &Trees<'_>) -> Result<Sides, AnalysisError> {
    let changes = &*trees.depth.changes;
    let edited = &charts::with_edited_environments(search.workspace, trees);
    let targets = |renders, former: &Former| search.targets(renders, former, changes, edited);
    let mut head = targets(trees.head, search.recorded)?;
    let Some(earlier) = trees.base else {
        search.add_releases(&mut [(&mut head, trees.head)], changes)?;
        return Ok(Sides { head, base: None, unused: Vec::new() });
    };
    let mut base;
    if has_same_targets(&earlier.renderer, &trees.head.renderer, &head.targets, changes) {
        base = head.clone();
    } else {
        base = targets(earlier, search.recorded)?;
        if let Some(mut former) = former::lost_in(&head, &base, trees.head) {
            former.folders.extend_from_slice(&search.recorded.folders);
            head = targets(trees.head, &former)?;
        }
        (base, head) = false_roots::set_aside((base, earlier), (head, trees.head));
    }
    let unused = unused::find(search, &earlier.renderer, (&head, trees.head), changes)?;
    let mut head = unused::set_aside(&unused, search.recorded, &base, head, trees.head.source());
    search.add_releases(&mut [(&mut base, earlier), (&mut head, trees.head)], changes)?;
    standing::reconcile(&mut base, &mut head);
    Ok(Sides { head, base: Some(base), unused })
}

/// What a run from the repository's root with no paths would find, but for its releases.
pub fn whole_repository<'r>(workspace: &Workspace, renders: &'r Renders<'_>) -> Result<&'r Discovery, AnalysisError> {
    if let Some(known) = renders.repository.get() {
        return Ok(known);
    }
    let found = Search::of_repository(workspace, &Former::default()).tree(renders)?;
    Ok(renders.repository.get_or_init(|| found))
}

impl<'a> Search<'a> {
    /// As a run from the repository's root with no paths would search, for a run that covers less.
    pub fn of_repository(workspace: &'a Workspace, recorded: &'a Former) -> Self {
        Self { workspace, extent: Extent::Folder(""), recorded, releases: Releases::None }
    }

    /// The targets of one tree alone.
    pub fn tree(self, renders: &Renders<'_>) -> Result<Discovery, AnalysisError> {
        let none = &PathSet::default();
        let mut found = self.targets(renders, self.recorded, none, &BTreeSet::new())?;
        self.add_releases(&mut [(&mut found, renders)], none)?;
        Ok(found)
    }

    fn is_whole_repository(self) -> bool {
        match self.extent {
            Extent::Selection => self.workspace.is_whole_repository(),
            Extent::Folder(folder) => folder.is_empty(),
            Extent::Everything => true,
        }
    }

    fn presumes_charts(self) -> bool {
        self.releases == Releases::All && self.workspace.renderer.runs_helm()
    }

    fn targets(
        self,
        renders: &Renders<'_>,
        former: &Former,
        changes: &PathSet,
        edited_environments: &BTreeSet<String>,
    ) -> Result<Discovery, AnalysisError> {
        let request = Request {
            former: former.clone(),
            foreign_deployers: other_repositories::deployers(self.workspace, renders)?.to_vec(),
            presumes_charts: self.presumes_charts(),
            edited_environments: edited_environments.clone(),
            ..self.workspace.request(renders.source(), self.extent)?
        };
        Ok(discover::discover(&renders.renderer, &request, changes, renders)?)
    }

    fn add_releases(
        self,
        sides: &mut [(&mut Discovery, &Renders<'_>)],
        changes: &PathSet,
    ) -> Result<(), AnalysisError> {
        if self.releases == Releases::None {
            return Ok(());
        }
        for (side, renders) in sides.iter_mut() {
            let request = self.workspace.request(renders.source(), self.extent)?;
            let releases = discover::releases(&renders.renderer, &request, &side.targets, changes, *renders);
            side.targets.extend(releases);
            side.targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
        }
        if self.presumes_charts() {
            charts::add_presumed(sides, changes);
        }
        for (side, _) in sides {
            side.targets =
                discover::with_cluster_versions(std::mem::take(&mut side.targets), &self.workspace.config.clusters);
        }
        Ok(())
    }
}
