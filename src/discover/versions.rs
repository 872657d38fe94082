//! The version of Kubernetes that the configuration states for a cluster, and the releases that must see it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Discovered, Placement, Row};
use crate::gitops::{ListedCluster, Tool};
use crate::render::Recipe;
use crate::schema::Version;

impl Placement {
    /// The version that its cluster's entry states.
    pub fn kubernetes_version(&self, listed: &[ListedCluster]) -> Option<Version> {
        if listed.iter().all(|cluster| cluster.kubernetes_version.is_none()) {
            return None;
        }
        let named = ListedCluster::find(listed, &self.root.path, self.remote.as_ref());
        if let Some(version) = named.and_then(|cluster| cluster.kubernetes_version) {
            return Some(version);
        }
        let is_by_argo_cd = self.deployed_by.as_ref().is_some_and(|it| it.id.tool() == Some(Tool::ArgoCd));
        if !is_by_argo_cd || self.remote.is_some() {
            return None;
        }
        listed.iter().find(|cluster| cluster.is_argo_cds_own())?.kubernetes_version
    }
}

/// Gives each release the version of its cluster. One that goes to clusters of several versions becomes a target for each.
pub fn with_cluster_versions(targets: Vec<Discovered>, listed: &[ListedCluster]) -> Vec<Discovered> {
    let mut versioned = Vec::with_capacity(targets.len());
    for found in targets {
        let has_version = |row: &Row| row.placement.kubernetes_version(listed).is_some();
        if found.target.recipe.release().is_none() || !found.rows.iter().any(has_version) {
            versioned.push(found);
            continue;
        }
        let mut by_version: BTreeMap<Option<Version>, Vec<Row>> = BTreeMap::new();
        for row in &found.rows {
            by_version.entry(row.placement.kubernetes_version(listed)).or_default().push(row.clone());
        }
        for (version, rows) in by_version {
            let mut target = found.target.clone();
            if let Recipe::Customized(recipe) = &mut target.recipe
                && let Some(mut release) = recipe.release().cloned()
            {
                release.helm.cluster_version = version;
                let mut own = recipe.with_release(release);
                own.obstacle.clone_from(&recipe.obstacle);
                *recipe = Arc::new(own);
            }
            versioned.push(Discovered { target, rows, ..found });
        }
    }
    versioned
}
