//! Chooses the baseline, and plans the apply of the head against it. It makes no finding.

mod catalogs;
mod identity;
mod live;
mod planning;
mod printed;
mod scope;
#[cfg(test)]
mod tests;
mod upgrades;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use identity::{Current, RowGap, adopt_recorded, format_one};
pub use live::LiveOptions;
pub use planning::SidePlan;
pub use printed::PrintedDeployers;
pub use scope::{Absence, RunScope, is_partial};
pub use upgrades::Upgrade;

use super::discover::Releases;
use super::evaluate::Run;
use super::renders::{Keep, Trees};
use super::select::{AnalysisError, BaselineLocation, Workspace};
use crate::baseline::{Baseline, ObjectId, Sealer, State};
use crate::discover::{Clusters, Former, Placement};
use crate::plan::{ApplyRule, Catalog, DiffConfig, Plan, Planner, PruneSelector};
use crate::schema::Version;
use crate::text::note;
use crate::validate::Action;
use live::LiveCluster;
use planning::Comparer;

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
    Nothing,
    Baseline(Baseline),
    Commit,
    Cluster,
}

pub struct Comparison<'a> {
    pub config: DiffConfig,
    /// What the changes are measured against, in words; `None` if there is nothing.
    pub description: Option<String>,
    against: Against,
    cluster: Option<LiveCluster<'a>>,
    options: &'a CompareOptions,
}

pub struct Compared {
    /// Empty if there is nothing to compare with.
    pub head: SidePlan,
    /// The base commit's plan against the same baseline, if that is not the base commit itself.
    pub base: Option<SidePlan>,
    pub upgrades: Vec<Upgrade>,
    pub printed: PrintedDeployers,
    /// With their names, those that only the baseline has included.
    pub clusters: Clusters,
    pub catalog: Catalog,
    /// The base commit's own, if the pull request adds or edits a CRD.
    pub former_catalog: Option<Catalog>,
    /// The baseline is a cluster, which has accepted all that does not change.
    pub is_live: bool,
}

impl CompareOptions {
    fn config(&self, workspace: &Workspace) -> DiffConfig {
        let mut config = workspace.config.diff.clone();
        config.kubernetes_version = self.kubernetes_version.or(config.kubernetes_version);
        config.clusters.clone_from(&workspace.config.clusters);
        config.prune_selector = self.prune_selector.clone().or(config.prune_selector);
        config.prune_kinds = self.prune_kinds.clone().or(config.prune_kinds);
        config.folder.clone_from(&workspace.config.folder);
        config.apply.push(self.apply.clone());
        self.live.configure(&mut config);
        config
    }
}

impl<'a> Comparison<'a> {
    pub fn prepare(
        workspace: &Workspace,
        options: &'a CompareOptions,
        place: &BaselineLocation,
    ) -> Result<Self, AnalysisError> {
        let mut config = options.config(workspace);
        let short = |commit: &str| format!("commit {}", commit.get(..7).unwrap_or(commit));
        let (against, description) = match &workspace.base {
            _ if options.live.enabled => (Against::Cluster, "the cluster".to_owned()),
            Some(base) => match place.load_at(&base.source, config.annotation())? {
                Some((baseline, true)) => {
                    (Against::Baseline(baseline), format!("{} at {}", place.display(), short(&base.id)))
                }
                Some((baseline, false)) => (Against::Baseline(baseline), place.display()),
                None if options.baseline.is_some() && !place.exists() => {
                    (Against::Baseline(place.load(config.annotation())?), place.display())
                }
                None => (Against::Commit, short(&base.id)),
            },
            None if options.baseline.is_some() || place.exists() => {
                (Against::Baseline(place.load(config.annotation())?), place.display())
            }
            None if options.validate => (Against::Cluster, "the cluster".to_owned()),
            None => return Ok(Self::with_nothing(config, options)),
        };
        let mut cluster = None;
        if options.validate || matches!(against, Against::Cluster) {
            cluster = Some(options.live.connect(&mut config)?);
        }
        Ok(Self { config, description: Some(description), against, cluster, options })
    }

    pub fn with_nothing(config: DiffConfig, options: &'a CompareOptions) -> Self {
        Self { config, description: None, against: Against::Nothing, cluster: None, options }
    }

    pub fn keep(&self) -> Keep {
        match self.against {
            Against::Nothing => Keep::None,
            Against::Commit => Keep::Changed,
            Against::Baseline(_) | Against::Cluster => Keep::All,
        }
    }

    pub fn releases(&self, workspace: &Workspace, lints: bool) -> Releases {
        match self.against {
            Against::Nothing if !workspace.renderer.runs_helm() => Releases::None,
            Against::Nothing | Against::Commit => Releases::All,
            // What a recording lacks is still linted, and is compared with the base commit.
            Against::Baseline(Baseline::Recorded { .. }) if workspace.base.is_some() || lints => Releases::All,
            Against::Baseline(_) | Against::Cluster => Releases::Deployed,
        }
    }

    pub fn recorded(&self) -> Former {
        let Against::Baseline(Baseline::Recorded { copies, .. }) = &self.against else { return Former::default() };
        let plain = copies.iter().filter(|copy| copy.deployment.is_none());
        Former { folders: plain.map(|copy| copy.target.clone()).collect(), ..Former::default() }
    }

    pub fn planner<'p>(&'p self, catalog: &'p Catalog) -> Planner<'p> {
        Planner { config: &self.config, catalog, sealer: &self.options.sealer }
    }

    pub fn compare(&self, workspace: &Workspace, run: &Run, trees: &Trees<'_>) -> Result<Compared, AnalysisError> {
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
        let catalog = catalogs::of_head(run, baseline, workspace.schemas.clone());
        let comparer = Comparer { workspace, planner: &self.planner(&catalog), run, trees };
        let (mut head, base) = match baseline {
            None if matches!(self.against, Against::Nothing) => (SidePlan::default(), None),
            None => (comparer.with_commit()?, None),
            Some(Baseline::Pool(pool)) => {
                let base = run.base.as_ref().map(|base| comparer.with_pool(base, pool, None));
                (comparer.with_pool(&run.head, pool, self.description.as_deref()), base)
            }
            Some(Baseline::Recorded { copies, edited }) => {
                let (mut head, base) = comparer.with_recording(copies)?;
                head.plan.notes.extend(note("Edited since they were recorded", edited));
                (head, base)
            }
        };
        if let (Some(cluster), true) = (&self.cluster, self.options.validate) {
            cluster.validate(&mut head.plan, &workspace.mask)?;
        }
        let gone = head.plan.resources.iter().filter_map(|planned| planned.placement.as_deref());
        let mut clusters = run.clusters.clone();
        clusters.name_all(run.head.placements().chain(gone));
        mark_moved(&mut head.plan, &clusters);
        let mut upgrades = upgrades::find(run);
        let printed = PrintedDeployers::new(run, &mut upgrades);
        upgrades::explain(&mut head.plan, &upgrades, &run.head, &clusters);
        printed.explain(&mut head.plan);
        if let Some(base) = &base {
            head.mark_pending(base);
        }
        let former_catalog = catalogs::of_base(run, workspace.schemas.clone());
        Ok(Compared { head, base, upgrades, printed, clusters, catalog, former_catalog, is_live })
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
