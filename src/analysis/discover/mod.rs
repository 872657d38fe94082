//! Finds the targets of each side, and makes the sides agree on what is one. It judges nothing.

mod false_roots;
mod former;
#[cfg(test)]
mod tests;
mod unused;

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
    /// Flux's HelmReleases are of no use to a run that has no helm and nothing to compare.
    pub wants_releases: bool,
}

pub fn sides(search: Search<'_>, trees: &Trees<'_>) -> Result<Sides, AnalysisError> {
    let changes = &*trees.depth.changes;
    let mut head = search.targets(trees.head, search.recorded, changes)?;
    let Some(earlier) = trees.base else {
        return Ok(Sides { head: search.with_releases(head, trees.head, changes)?, base: None, unused: Vec::new() });
    };
    let mut base;
    if has_same_targets(&earlier.renderer, &trees.head.renderer, &head.targets, changes) {
        base = head.clone();
    } else {
        base = search.targets(earlier, search.recorded, changes)?;
        if let Some(mut former) = former::lost_in(&head, &base, trees.head.source()) {
            former.folders.extend_from_slice(&search.recorded.folders);
            head = search.targets(trees.head, &former, changes)?;
        }
        (base, head) = false_roots::set_aside((base, earlier), (head, trees.head));
    }
    let unused = unused::find(search, &earlier.renderer, (&head, trees.head), changes)?;
    let head = unused::set_aside(&unused, search.recorded, &base, head, trees.head.source());
    let base = Some(search.with_releases(base, earlier, changes)?);
    Ok(Sides { head: search.with_releases(head, trees.head, changes)?, base, unused })
}

impl<'a> Search<'a> {
    /// As a run from the repository's root with no paths would search, for a run that covers less.
    pub fn of_repository(workspace: &'a Workspace, recorded: &'a Former) -> Self {
        Self { workspace, extent: Extent::Folder(""), recorded, wants_releases: false }
    }

    /// The targets of one tree alone.
    pub fn tree(self, renders: &Renders<'_>) -> Result<Discovery, AnalysisError> {
        let none = &PathSet::default();
        self.with_releases(self.targets(renders, self.recorded, none)?, renders, none)
    }

    fn is_whole_repository(self) -> bool {
        match self.extent {
            Extent::Selection => self.workspace.is_whole_repository(),
            Extent::Folder(folder) => folder.is_empty(),
            Extent::Everything => true,
        }
    }

    fn targets(self, renders: &Renders<'_>, former: &Former, changes: &PathSet) -> Result<Discovery, AnalysisError> {
        let request = Request { former: former.clone(), ..self.workspace.request(renders.source(), self.extent)? };
        Ok(discover::discover(&renders.renderer, &request, changes, renders)?)
    }

    fn with_releases(
        self,
        mut side: Discovery,
        renders: &Renders<'_>,
        changes: &PathSet,
    ) -> Result<Discovery, AnalysisError> {
        if self.wants_releases {
            let request = self.workspace.request(renders.source(), self.extent)?;
            let releases = discover::releases(&renders.renderer, &request, &side.targets, changes, renders);
            side.targets.extend(releases);
            side.targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
        }
        side.targets = discover::with_cluster_versions(side.targets, &self.workspace.config.clusters);
        Ok(side)
    }
}
