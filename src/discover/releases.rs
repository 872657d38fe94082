//! Makes a target of each Flux HelmRelease that the other targets put in a cluster. None of them is rendered here.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::suppliers::suppliers;
use super::{DeployedBy, Discovered, Outlines, Placement, Request, Row, Supply, Target};
use crate::gitops::{self, Deployer, RELEASE_GROUPS, Remote, Surroundings};
use crate::render::{Inputs, PathSet, Renderer};
use crate::yaml::Node;

/// A root's path, and the cluster that is named below it.
type Cluster<'a> = (&'a str, Option<&'a Remote>);

/// The objects that releases may name, by cluster and name.
#[derive(Default)]
struct Stock<'a>(FxHashMap<Cluster<'a>, FxHashMap<String, Vec<Node>>>);

fn cluster_of(row: &Row) -> Cluster<'_> {
    (&row.placement.root.path, row.placement.remote.as_ref())
}

impl<'a> Stock<'a> {
    fn add(&mut self, holder: &'a Discovered, supplies: &[Supply]) {
        for row in holder.checked_rows() {
            let objects = self.0.entry(cluster_of(row)).or_default();
            for Supply { node, .. } in supplies.iter().filter(|supply| !supply.is_release()) {
                // These make a Secret of their own name, and have none of its values.
                if !matches!(node.text_at(&["kind"]), "SealedSecret" | "ExternalSecret") {
                    objects.entry(node.text_at(&["metadata", "name"]).to_owned()).or_default().push(node.clone());
                }
            }
        }
    }

    fn named(&self, row: &'a Row, name: &str) -> &[Node] {
        self.0.get(&cluster_of(row)).and_then(|objects| objects.get(name)).map_or(&[], Vec::as_slice)
    }
}

pub fn releases(
    renderer: &Renderer,
    request: &Request,
    targets: &[Discovered],
    changes: &PathSet,
    outlines: &dyn Outlines,
) -> Vec<Discovered> {
    let mut open: Vec<_> = targets.iter().map(|found| &found.target).enumerate().collect();
    open.retain(|(number, _)| targets[*number].is_checked());
    let holders = suppliers(renderer, outlines, open.clone(), &RELEASE_GROUPS.map(String::from).into());
    let (mut stock, mut found) = (Stock::default(), Vec::new());
    for (number, supplies) in &holders {
        let holder = &targets[*number];
        stock.add(holder, supplies);
        for release in supplies.iter().filter(|supply| supply.is_release()) {
            found.extend(holder.checked_rows().map(|row| (row, release, holder.is_outside)));
        }
    }
    let mut missing = BTreeSet::new();
    for (row, release, _) in &found {
        let names = gitops::values_sources(&release.node);
        missing.extend(names.filter(|name| stock.named(row, name).is_empty()).map(str::to_owned));
    }
    open.retain(|(number, _)| holders.binary_search_by_key(number, |(holder, _)| *holder).is_err());
    for (number, supplies) in suppliers(renderer, outlines, open, &missing) {
        let with_values: Vec<Supply> = supplies.iter().filter(|supply| supply.has_values()).cloned().collect();
        stock.add(&targets[number], &with_values);
    }

    let sources = request.sources(renderer);
    let mut releases = Releases { changes, targets: Vec::new(), by_name: FxHashMap::default() };
    for (row, release, is_outside) in found {
        let named = &|name: &str| stock.named(row, name).to_vec();
        let around =
            Surroundings { sources: &sources, named, parent: row.deployer.as_deref(), is_unsure: release.is_unsure };
        let deployer = Arc::new(gitops::release_deployer(&release.node, &around));
        if !request.excludes(&deployer.file) {
            releases.add(deployer, &row.placement, is_outside);
        }
    }
    releases.targets
}

struct Releases<'a> {
    changes: &'a PathSet,
    targets: Vec<Discovered>,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Releases<'_> {
    /// Clusters that give helm the same share a target.
    fn add(&mut self, deployer: Arc<Deployer>, holder: &Placement, is_outside: bool) {
        let placement = Placement {
            root: holder.root.clone(),
            remote: deployer.remote.clone().or(holder.remote.clone()),
            deployed_by: Some(DeployedBy { id: deployer.id.clone(), file: deployer.file.clone(), ordinal: 0 }),
            standing: holder.standing,
        };
        let row = Row::new(placement, Some(deployer.clone()), false);
        let target = Target::deployed_by(deployer.clone());
        let known = self.by_name.entry(target.name.clone()).or_default();
        // Where two targets of a cluster have one HelmRelease, the first counts.
        if known.iter().flat_map(|number| &self.targets[*number].rows).any(|it| it.placement == row.placement) {
            return;
        }
        let is_alike = |other: &Arc<Deployer>| other.is_like(&deployer) && other.renders_as(&deployer);
        match known.iter().find(|number| self.targets[**number].target.deployer.as_ref().is_some_and(is_alike)) {
            Some(number) => self.targets[*number].rows.push(row),
            None => {
                let mut inputs = Inputs::default();
                deployer.recipe.add_inputs(&mut inputs);
                let changed = Vec::from_iter(self.changes.among(&inputs));
                let is_edited = deployer.recipe.release().map_or(!changed.is_empty(), |it| it.may_read_any(&changed));
                known.push(self.targets.len());
                let (rows, is_named, has_deployers) = (vec![row], false, false);
                self.targets.push(Discovered { target, rows, is_edited, is_named, has_deployers, is_outside });
            }
        }
    }
}
