//! Leaves out the rows of every cluster but one.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Paired, PairedRow, PairedSide, RowId};
use crate::analysis::renders::{Renders, Trees};
use crate::analysis::select::{AnalysisError, Workspace};
use crate::discover::{Clusters, Role, plain_name};
use crate::render::PathSet;
use crate::source::paths;
use crate::text::list;

const LISTED_CLUSTERS: usize = 20;

/// The paired rows of one side, with the names that a run on that side alone gives their clusters.
struct NamedRows<'a> {
    side: &'a PairedSide,
    ids: Vec<RowId>,
    clusters: Clusters,
}

impl Paired {
    pub fn narrowed_to(mut self, name: &str, trees: &Trees<'_>, workspace: &Workspace) -> Result<Self, AnalysisError> {
        let head = NamedRows::new(&self.head, self.pairs.iter().filter_map(|pair| pair.after), &self.clusters);
        let (after, mut before, mut names) = (head.needed_for(name, trees.head), FxHashSet::default(), head.names());
        if let Some((base, renders)) = self.base.as_ref().zip(trees.base) {
            let base = NamedRows::new(base, self.pairs.iter().filter_map(|pair| pair.before), &self.clusters);
            before = base.needed_for(name, renders);
            names.extend(base.names());
        }
        if after.is_empty() && before.is_empty() {
            if !workspace.given.is_empty() || !workspace.here.is_empty() {
                return Err(AnalysisError::ClusterNotInPaths { name: name.to_owned(), paths: workspace.description() });
            }
            let choices = match names.is_empty() {
                true => "none of these targets is in a cluster that has a name".to_owned(),
                false => format!("choose from {}", list(names, LISTED_CLUSTERS)),
            };
            return Err(AnalysisError::NoSuchCluster { name: name.to_owned(), choices });
        }
        for pair in &self.pairs {
            if pair.after.is_some_and(|id| after.contains(&id)) || pair.before.is_some_and(|id| before.contains(&id)) {
                continue;
            }
            self.head.give_role(pair.after, Role::NotAskedFor);
            if let Some(base) = &mut self.base {
                base.give_role(pair.before, Role::NotAskedFor);
            }
        }
        Ok(self)
    }
}

impl<'a> NamedRows<'a> {
    fn new(side: &'a PairedSide, ids: impl Iterator<Item = RowId>, clusters: &Clusters) -> Self {
        let (ids, mut clusters) = (Vec::from_iter(ids), clusters.clone());
        clusters.name_all(ids.iter().map(|id| &*side.targets[id.target].rows[id.row].placement));
        Self { side, ids, clusters }
    }

    fn row(&self, id: RowId) -> &'a PairedRow {
        &self.side.targets[id.target].rows[id.row]
    }

    fn cluster(&self, id: RowId) -> Option<&str> {
        self.clusters.name(&self.row(id).placement)
    }

    fn names(&self) -> BTreeSet<String> {
        self.ids.iter().filter_map(|id| self.cluster(*id)).map(|name| plain_name(name).to_owned()).collect()
    }

    /// The rows in the cluster, and those elsewhere that may decide what it gets. If the folder that holds its
    /// Applications does not build, say, then nothing reaches it.
    fn needed_for(&self, name: &str, renders: &Renders<'_>) -> FxHashSet<RowId> {
        let is_inside = |id: &RowId| self.cluster(*id).is_some_and(|own| own == name || plain_name(own) == name);
        let mut needed: FxHashSet<RowId> = self.ids.iter().copied().filter(is_inside).collect();
        let placements = Vec::from_iter(needed.iter().map(|id| &*self.row(*id).placement));
        let roots = FxHashSet::from_iter(placements.iter().map(|placement| &placement.root.path));
        let deployers = PathSet::new(placements.iter().filter_map(|it| Some(it.deployed_by.as_ref()?.file.as_str())));
        for id in self.ids.iter().copied() {
            let paired = &self.side.targets[id.target];
            let own_root = &self.row(id).placement.root.path;
            let is_needed = if roots.contains(own_root) {
                paired.has_deployers || self.cluster(id).is_none()
            } else if self.cluster(id).is_none() && roots.iter().any(|root| paths::is_within(own_root, root)) {
                // While `flux-system` does not build, nothing says that it belongs to the cluster around it.
                true
            } else {
                // A folder that fails deploys nothing, so the Applications in it are roots of their own.
                !paired.has_deployers && renders.renderer.is_affected(&paired.target.recipe, &deployers)
            };
            if is_needed {
                needed.insert(id);
            }
        }
        needed
    }
}
