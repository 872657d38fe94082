//! Chooses the baseline, and compares the run with it.

pub mod comparer;
pub mod identity;
pub mod live;
pub mod scope;
pub mod upgrades;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::compare::comparer::Comparer;
use crate::analysis::compare::identity::lacks_generated;
use crate::analysis::compare::live::{LiveCluster, LiveOptions};
use crate::analysis::compare::upgrades::Upgrade;
use crate::analysis::evaluate::{Keep, Run};
use crate::analysis::judge::findings::Occurrence;
use crate::analysis::select::base::BaseCommit;
use crate::analysis::select::baseline_location::BaselineLocation;
use crate::analysis::{AnalysisError, Side, Unchecked, Workspace, evaluate::definitions};
use crate::baseline::{Baseline, ObjectId, Sealer, State};
use crate::discover::{Clusters, Former, Placement};
use crate::plan::{Action, ApplyRule, Catalog, DiffConfig, Plan, Planner, PruneSelector};
use crate::schema::{SuppliedSchemas, Version};
use crate::text::note;
use crate::yaml::Node;

/// What is set here wins over the configuration.
pub struct CompareOptions {
    pub baseline: Option<PathBuf>,
    pub kubernetes_version: Option<Version>,
    pub apply: ApplyRule,
    pub prune_selector: Option<PruneSelector>,
    pub prune_kinds: Option<Vec<String>>,
    /// Have the cluster judge each change.
    pub validate: bool,
    pub live: LiveOptions,
    pub sealer: Sealer,
}

enum Against {
    Baseline(Baseline),
    Commit,
    Cluster,
}

pub struct Comparison<'a> {
    pub config: DiffConfig,
    /// What the changes are measured against, in words.
    pub description: String,
    against: Against,
    cluster: Option<LiveCluster<'a>>,
    options: &'a CompareOptions,
}

#[derive(Default)]
pub struct Compared {
    pub plan: Plan,
    pub occurrences: Vec<Occurrence>,
    pub uncompared: Vec<Unchecked>,
    pub catalog: Catalog,
    /// The baseline is a cluster, which has accepted all that does not change.
    pub is_live: bool,
}

impl CompareOptions {
    pub fn config(&self, workspace: &Workspace) -> DiffConfig {
        let mut config = workspace.config.diff.clone();
        config.kubernetes_version = self.kubernetes_version.or(config.kubernetes_version);
        config.prune_selector = self.prune_selector.clone().or(config.prune_selector);
        config.prune_kinds = self.prune_kinds.clone().or(config.prune_kinds);
        config.folder.clone_from(&workspace.config.folder);
        config.apply.push(self.apply.clone());
        self.live.configure(&mut config);
        config
    }
}

impl<'a> Comparison<'a> {
    /// `None` if there is nothing to compare with. Call it before rendering: a baseline is never a target.
    pub fn prepare(
        workspace: &mut Workspace,
        options: &'a CompareOptions,
        base: Option<&BaseCommit>,
    ) -> Result<Option<Self>, AnalysisError> {
        let place = BaselineLocation::find(workspace, options.baseline.as_deref())?;
        let mut config = options.config(workspace);
        let short = |commit: &str| format!("commit {}", commit.get(..7).unwrap_or(commit));
        let (against, description) = match base {
            _ if options.live.enabled => (Against::Cluster, "the cluster".to_owned()),
            Some(BaseCommit { id: commit, source }) => match place.load_at(source, config.annotation())? {
                Some((baseline, true)) => {
                    (Against::Baseline(baseline), format!("{} at {}", place.display(), short(commit)))
                }
                Some((baseline, false)) => (Against::Baseline(baseline), place.display()),
                None if options.baseline.is_some() && !place.exists() => {
                    (Against::Baseline(place.load(config.annotation())?), place.display())
                }
                None => (Against::Commit, short(commit)),
            },
            None if options.baseline.is_some() || place.exists() => {
                (Against::Baseline(place.load(config.annotation())?), place.display())
            }
            None if options.validate => (Against::Cluster, "the cluster".to_owned()),
            None => return Ok(None),
        };
        let needs_cluster = options.validate || matches!(against, Against::Cluster);
        let cluster = needs_cluster.then(|| options.live.connect(&mut config)).transpose()?;
        Ok(Some(Comparison { config, description, against, cluster, options }))
    }

    pub fn keep(&self) -> Keep {
        if matches!(self.against, Against::Commit) { Keep::Changed } else { Keep::All }
    }

    pub fn recorded(&self) -> Former {
        let Against::Baseline(Baseline::Recorded { copies, .. }) = &self.against else { return Former::default() };
        let plain = copies.iter().filter(|copy| copy.deployment.is_none());
        let folders = plain.map(|copy| copy.target.clone()).collect();
        Former { folders, lacks_generated: lacks_generated(copies), ..Former::default() }
    }

    /// Also names the clusters, those that only the baseline has included.
    pub fn compare(
        &self,
        workspace: &Workspace,
        run: &Run,
        upgrades: &[Upgrade],
        clusters: &mut Clusters,
    ) -> Result<Compared, AnalysisError> {
        let live;
        let baseline = match (&self.against, &self.cluster) {
            (Against::Baseline(baseline), _) => Some(baseline),
            (Against::Cluster, Some(cluster)) => {
                live = Baseline::Pool(cluster.read(&run.head.outputs(), &self.config)?);
                Some(&live)
            }
            _ => None,
        };
        let is_live = baseline.is_some_and(|baseline| baseline.objects().any(|(_, it)| it.state == State::Live));
        let catalog = catalog(run, baseline, workspace.schemas.clone());
        let planner = Planner { config: &self.config, catalog: &catalog, sealer: &self.options.sealer };
        let failing_alike = &run.failing_alike();
        let comparer = Comparer { workspace, planner: &planner, clusters, changes: &run.changes, failing_alike };
        // Against anything but itself, the base commit may have findings of its own.
        let (mut head, base) = match baseline {
            None => (comparer.with_commit(&run.head, run.base.as_ref())?, None),
            Some(Baseline::Pool(pool)) => {
                let base = run.base.as_ref().map(|base| comparer.with_pool(base, pool, None));
                (comparer.with_pool(&run.head, pool, Some(&self.description)), base)
            }
            Some(Baseline::Recorded { copies, edited }) => {
                let mut head = comparer.with_recording(&run.head, run.base.as_ref(), copies)?;
                head.plan.notes.extend(note("Edited since they were recorded", edited));
                (head, run.base.as_ref().map(|base| comparer.with_recording(base, None, copies)).transpose()?)
            }
        };
        if let Some(cluster) = self.cluster.as_ref().filter(|_| self.options.validate) {
            cluster.validate(&mut head.plan, &workspace.mask)?;
        }
        let gone = head.plan.resources.iter().filter_map(|planned| planned.placement.as_deref());
        clusters.name_all(run.head.placements().chain(gone));
        mark_moved(&mut head.plan, clusters);
        upgrades::explain(&mut head.plan, upgrades, &run.head, clusters);
        if let Some(base) = &base {
            head.mark_pending(base);
        }
        let occurrences = head.occurrences(&run.head, base.as_ref(), run.base.is_some());
        Ok(Compared { occurrences, uncompared: head.uncompared, plan: head.plan, catalog, is_live })
    }
}

/// What the rendered targets keep, each with its target's name: all of them, or only the unchanged ones.
fn nodes(side: &Side, with_changed: bool) -> impl Iterator<Item = (&str, &Node)> {
    let results = side.results().filter(move |(visited, _)| with_changed || !visited.changed());
    results.flat_map(|(visited, result)| result.kept_nodes().map(|node| (visited.target.name.as_str(), node)))
}

/// The base commit's own, if the pull request adds or edits a CRD.
pub fn former_catalog(run: &Run, supplied: SuppliedSchemas) -> Option<Catalog> {
    let base = run.base.as_ref().filter(|base| !definitions::redefined(base, &run.head).is_empty())?;
    Some(Catalog::new(nodes(base, true).chain(nodes(&run.head, false)), std::iter::empty(), supplied))
}

pub fn catalog(run: &Run, baseline: Option<&Baseline>, supplied: SuppliedSchemas) -> Catalog {
    let nodes = |side| nodes(side, true);
    match baseline {
        Some(baseline) => {
            Catalog::new(nodes(&run.head), baseline.objects().map(|(name, it)| (name, &it.node)), supplied)
        }
        None => Catalog::new(nodes(&run.head), run.base.iter().flat_map(nodes), supplied),
    }
}

/// An object that is deleted, and created where the cluster may be the same, perhaps only moves.
fn mark_moved(plan: &mut Plan, clusters: &Clusters) {
    let mut created: FxHashMap<ObjectId, Vec<Option<Arc<Placement>>>> = FxHashMap::default();
    for planned in plan.resources.iter().filter(|planned| planned.action == Some(Action::Create)) {
        created.entry(planned.id.clone()).or_default().push(planned.placement.clone());
    }
    for planned in plan.resources.iter_mut().filter(|planned| planned.action == Some(Action::Delete)) {
        let may_be_here = |there: &Option<Arc<Placement>>| match (&planned.placement, there) {
            (Some(here), Some(there)) => {
                clusters.key(here) != clusters.key(there) && clusters.may_coincide(here, there)
            }
            _ => true,
        };
        planned.has_moved = created.get(&planned.id).is_some_and(|places| places.iter().any(may_be_here));
    }
}
