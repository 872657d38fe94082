//! Compares a render with its baseline: the step that `check` and `diff` share.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline_location::BaselineLocation;
use super::findings::Occurrence;
use super::live::{LiveCluster, LiveOptions};
use super::run::{Keep, Run};
use super::scope::{Absence, RunScope};
use super::workspace::BaseCommit;
use super::{AnalysisError, Side, Workspace};
use crate::baseline::{Baseline, ObjectId, Sealer, Stored};
use crate::discover::Output;
use crate::gitops::Delivery;
use crate::plan::{ApplyRule, Catalog, DiffConfig, Plan, Planner, PruneSelector};
use crate::rules::{self, Diagnostic};
use crate::schema::Version;
use crate::source::paths;
use crate::text::note;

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
    place: BaselineLocation,
    cluster: Option<LiveCluster<'a>>,
    options: &'a CompareOptions,
}

#[derive(Default)]
pub struct Compared {
    pub plan: Plan,
    pub occurrences: Vec<Occurrence>,
}

impl CompareOptions {
    fn config(&self, workspace: &Workspace) -> DiffConfig {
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
        Ok(Some(Comparison { config, description, against, place, cluster, options }))
    }

    pub fn keep(&self) -> Keep {
        if matches!(self.against, Against::Commit) { Keep::Changed } else { Keep::All }
    }

    pub fn compare(&self, workspace: &Workspace, run: &Run) -> Result<Compared, AnalysisError> {
        let outputs: Vec<&Output> = run.head.outputs().collect();
        let made;
        let baseline = match (&self.against, &self.cluster) {
            (Against::Baseline(baseline), _) => baseline,
            (Against::Cluster, Some(cluster)) => {
                made = Baseline::Pool(cluster.read(&outputs, &self.config)?);
                &made
            }
            _ => {
                made = as_baseline(run.base.iter().flat_map(Side::outputs));
                &made
            }
        };
        let rendered = run.head.results().flat_map(|(visited, result)| {
            let objects = result.output.iter().flat_map(|output| output.objects.iter()).map(|object| &object.node);
            objects.chain(&result.definitions).map(|node| (visited.target.name.as_str(), node))
        });
        let catalog = Catalog::new(rendered, baseline.objects().map(|(target, stored)| (target, &stored.node)));
        let planner = Planner { config: &self.config, catalog: &catalog, sealer: &self.options.sealer };
        // Against anything but itself, the base commit may have findings of its own.
        let base: Vec<&Output> = run.base.iter().filter(|_| self.keep() == Keep::All).flat_map(Side::outputs).collect();
        let (mut plan, earlier) = match baseline {
            Baseline::Pool(pool) => {
                (self.against_pool(&planner, &outputs, pool, &run.head), planner.against_pool(&base, pool, None))
            }
            Baseline::Recorded { targets: recorded, edited } => {
                let name = |target: &String| {
                    if self.keep() == Keep::All { self.place.target_name(target) } else { target.clone() }
                };
                let recorded = recorded.iter().map(|(target, objects)| (name(target), &objects[..])).collect();
                let mut plan = self.by_target(&planner, &recorded, &RunScope::of(workspace, &run.head)?, run);
                plan.notes.extend(note("Edited since they were recorded", edited.clone()));
                let pairs =
                    base.iter().map(|output| (*output, recorded.get(&output.target).copied().unwrap_or_default()));
                (plan, planner.by_target(&pairs.collect::<Vec<_>>()))
            }
        };
        if let Some(cluster) = self.cluster.as_ref().filter(|_| self.options.validate) {
            cluster.validate(&mut plan, &workspace.mask)?;
        }
        Ok(Compared { occurrences: diagnostics(&plan, &earlier, run), plan })
    }

    fn against_pool(&self, planner: &Planner, outputs: &[&Output], pool: &[Stored], head: &Side) -> Plan {
        let is_whole = outputs.len() == head.targets.len();
        let owner = if let [only] = outputs { &only.target } else { &self.description };
        let mut plan = planner.against_pool(outputs, pool, is_whole.then_some(owner));
        plan.notes
            .extend((!is_whole).then(|| "Deletions are not shown, since not every target was rendered.".to_owned()));
        plan
    }

    fn by_target(
        &self,
        planner: &Planner,
        earlier: &FxHashMap<String, &[Stored]>,
        extent: &RunScope,
        run: &Run,
    ) -> Plan {
        let base = run.base.iter().filter(|_| self.keep() == Keep::Changed).flat_map(Side::results);
        let broken: FxHashSet<&str> =
            base.filter(|(_, it)| it.output.is_none()).map(|(it, _)| it.target.name.as_str()).collect();
        let (unknown, outputs): (Vec<&Output>, Vec<&Output>) =
            run.head.outputs().partition(|output| broken.contains(&*output.target));

        let present: FxHashSet<&str> = run.head.targets.iter().map(|visited| visited.target.name.as_str()).collect();
        let mut absent: Vec<(&String, Absence)> = earlier
            .keys()
            .filter(|target| !present.contains(target.as_str()))
            .map(|target| (target, extent.absence(target)))
            .collect();
        absent.sort_by_key(|(target, _)| *target);
        let named = |wanted: Absence| {
            absent.iter().filter(move |(_, absence)| *absence == wanted).map(|(target, _)| (*target).clone())
        };
        let gone: Vec<Output> = named(Absence::Gone)
            .map(|target| Output { target, delivery: Delivery::default(), objects: Default::default() })
            .collect();

        let shares: Vec<Vec<Stored>> = outputs.iter().map(|output| share_of_folder(output, earlier)).collect();
        let own = outputs
            .iter()
            .zip(&shares)
            .map(|(output, share)| (*output, earlier.get(&output.target).copied().unwrap_or(share)));
        let left = gone.iter().filter_map(|output| Some((output, *earlier.get(&output.target)?)));
        let mut plan = planner.by_target(&own.chain(left).collect::<Vec<_>>());
        plan.notes.extend(note(
            "Not compared, since the base commit does not render them",
            unknown.iter().map(|it| &it.target),
        ));
        plan.notes.extend(note(
            "Not compared, since they still exist but are targets no more",
            named(Absence::NoLongerTarget),
        ));
        plan
    }
}

fn diagnostics(plan: &Plan, earlier: &Plan, run: &Run) -> Vec<Occurrence> {
    let all = |plan: &Plan| -> Vec<(Diagnostic, String)> {
        let found = plan
            .resources
            .iter()
            .flat_map(|planned| rules::check_change(planned).into_iter().map(move |found| (found, planned)));
        found.map(|(found, planned)| (found, planned.target.clone())).collect()
    };
    let key = |found: &Diagnostic, target: &str| [found.rule.name, &found.subject, &found.identity, target].join("\0");
    let known: FxHashSet<String> = all(earlier).iter().map(|(found, target)| key(found, target)).collect();
    let unchanged = run.head.targets.iter().filter(|visited| run.base.is_some() && !visited.changed);
    let unchanged: FxHashSet<&str> = unchanged.map(|visited| visited.target.name.as_str()).collect();
    let judge = |(found, target): (Diagnostic, String)| {
        let existing = unchanged.contains(target.as_str()) || known.contains(&key(&found, &target));
        Occurrence { diagnostic: found, target, existing }
    };
    all(plan).into_iter().map(judge).collect()
}

fn as_baseline<'a>(outputs: impl Iterator<Item = &'a Output>) -> Baseline {
    let objects = |output: &Output| output.objects.iter().map(|object| Stored::manifest(object.node.clone())).collect();
    Baseline::Recorded {
        targets: outputs.map(|output| (output.target.clone(), objects(output))).collect(),
        edited: Vec::new(),
    }
}

/// For a file that was recorded as part of its folder: the folder's objects that the file has.
fn share_of_folder(output: &Output, earlier: &FxHashMap<String, &[Stored]>) -> Vec<Stored> {
    let folder = Some(paths::parent(&output.target)).filter(|folder| !folder.is_empty()).unwrap_or(".");
    let is_unrecorded_file = paths::has_manifest_extension(&output.target) && !earlier.contains_key(&output.target);
    let Some(objects) = earlier.get(folder).filter(|_| is_unrecorded_file) else { return Vec::new() };
    let own: FxHashSet<ObjectId> = output.objects.iter().map(|object| ObjectId::of(&object.node)).collect();
    objects.iter().filter(|stored| own.contains(&ObjectId::of(&stored.node))).cloned().collect()
}
