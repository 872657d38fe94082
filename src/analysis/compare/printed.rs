//! What an Application says is written nowhere if a chart prints it. This finds the line of that chart's values instead.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Upgrade;
use crate::analysis::evaluate::Run;
use crate::discover::{DeployedBy, Placement};
use crate::gitops::{Deployer, place_of};
use crate::plan::{Plan, Trace};
use crate::yaml::{FileId, Node, Origin, Path, Step};

#[derive(Default)]
pub struct PrintedDeployers {
    /// By the output of a chart: its trace, and the deployers in it.
    charts: FxHashMap<FileId, (Arc<Trace>, Vec<Arc<Deployer>>)>,
    /// The output that holds each deployer, under the path of its root.
    outputs: FxHashMap<(String, DeployedBy), FileId>,
}

impl PrintedDeployers {
    /// Also gives the trace of each release that a chart prints the trace of that chart.
    pub(super) fn new(run: &Run, upgrades: &mut [Upgrade]) -> Self {
        let mut printed = Self::default();
        if upgrades.is_empty() {
            return printed;
        }
        let mut deployers: FxHashMap<FileId, Vec<Arc<Deployer>>> = FxHashMap::default();
        for (.., row) in run.head.rows() {
            let Some((deployer, key)) = row.deployer.as_ref().zip(key(&row.placement)) else { continue };
            let output = place_of(deployer.object()).file;
            if run.head.renderer.files().get(output).is_none() {
                printed.outputs.insert(key, output);
                deployers.entry(output).or_default().push(deployer.clone());
            }
        }
        // A chart's own trace is complete once its parent's is, and outputs are numbered as they are printed.
        let mut order = Vec::from_iter(upgrades.iter_mut());
        order.sort_by_key(|upgrade| upgrade.after.as_ref().map(|after| after.output));
        for upgrade in order {
            let Some(after) = &upgrade.after else { continue };
            if let (Some(trace), Some(parent)) = (&mut upgrade.trace, printed.trace_above(&upgrade.placement)) {
                *trace = Arc::new(trace.below(parent));
            }
            if let Some(deployers) = deployers.remove(&after.output) {
                let of_entry = || Arc::new(Trace::new(upgrade.before.as_deref(), after, None));
                printed.charts.insert(after.output, (upgrade.trace.clone().unwrap_or_else(of_entry), deployers));
            }
        }
        printed
    }

    fn trace_above(&self, placement: &Placement) -> Option<&Arc<Trace>> {
        Some(&self.charts.get(self.outputs.get(&key(placement)?)?)?.0)
    }

    /// For the objects of a folder, whose Application may set their images, say.
    pub(super) fn explain(&self, plan: &mut Plan) {
        for planned in plan.resources.iter_mut().filter(|planned| planned.trace.is_none()) {
            planned.trace = planned.placement.as_ref().and_then(|placement| self.trace_above(placement)).cloned();
        }
    }

    /// `origin` stays unless it is in a deployer that a chart prints.
    pub fn cause_of(&self, origin: Origin) -> Origin {
        let Some((trace, deployers)) = self.charts.get(&origin.file) else { return origin };
        let mut objects = deployers.iter().flat_map(|deployer| deployer.written());
        match objects.find_map(|object| find(object, origin, &Path::default())) {
            Some((path, value)) => trace.place(origin, &path, Some(value)),
            None => origin,
        }
    }
}

fn key(placement: &Placement) -> Option<(String, DeployedBy)> {
    Some((placement.root.path.clone(), placement.deployed_by.clone()?))
}

fn find<'a>(node: &'a Node, origin: Origin, path: &Path) -> Option<(Path, &'a Node)> {
    if node.origin == origin {
        return Some((path.clone(), node));
    }
    let in_entries =
        node.entries().iter().find_map(|it| find(&it.value, origin, &path.join(Step::key(it.key.clone()))));
    in_entries.or_else(|| node.items().iter().find_map(|item| find(item, origin, path)))
}
