//! What a pull request does to each release, and which of its lines does it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::evaluate::{Evaluated, Run, Side};
use crate::analysis::pair::RowId;
use crate::baseline::ObjectId;
use crate::discover::{Clusters, Placement};
use crate::gitops::{is_deployer, is_release, place_of};
use crate::plan::{Plan, Trace};
use crate::render::{Inflation, Inputs};
use crate::yaml::{Node, Origin};

/// One chart in one cluster.
pub struct Upgrade {
    pub target: String,
    pub placement: Arc<Placement>,
    /// `None` for a new release, and where there is no base commit.
    pub before: Option<Arc<Inflation>>,
    /// `None` for one that is removed.
    pub after: Option<Arc<Inflation>>,
    /// The chart is all of its target, and not one entry of a kustomization.
    pub is_release: bool,
    /// `None` for one that is removed.
    pub row: Option<RowId>,
    pub trace: Option<Arc<Trace>>,
    pub is_same_output: bool,
    /// It changes Flux or Argo CD objects that are not followed.
    pub changes_deployers: bool,
}

impl Upgrade {
    /// The old and the new. Where a dependency is bumped, each has that one's too.
    pub fn versions(&self) -> [Option<String>; 2] {
        [(&self.before, &self.after), (&self.after, &self.before)].map(|(own, other)| {
            let own = own.as_ref()?;
            Some(match other.as_ref().and_then(|other| own.bumped_dependency(other)) {
                Some((name, version)) => format!("{} with {name} {}", own.chart.version, version.text),
                None => own.chart.version.clone(),
            })
        })
    }

    pub fn chart(&self) -> &str {
        self.after.iter().chain(&self.before).next().map_or("", |inflation| &inflation.chart.name)
    }
}

fn charts(evaluated: &Evaluated) -> &[Arc<Inflation>] {
    evaluated.outcome.as_ref().map_or(&[], |outcome| &outcome.summary.charts)
}

fn is_same_output(sides: [&Evaluated; 2]) -> bool {
    let [before, after] = sides.map(Evaluated::objects);
    before.zip(after).is_some_and(|(old, new)| old.iter().map(|it| &it.node).eq(new.iter().map(|it| &it.node)))
}

/// The specs of the deploying objects in a release, which lead to no target.
fn unfollowed(evaluated: &Evaluated) -> impl Iterator<Item = &Node> {
    let is_unfollowed = |node: &&Node| is_release(node) || is_deployer(node) && !evaluated.has_deployers;
    evaluated.kept_objects().iter().map(|object| &object.node).filter(is_unfollowed).filter_map(|node| node.get("spec"))
}

/// The one template of a local chart that the pull request edits.
fn edited_template(run: &Run, evaluated: &Evaluated) -> Option<Origin> {
    let inputs = Inputs {
        watched: evaluated.target.recipe.release()?.chart_folders().into_iter().collect(),
        ..Inputs::default()
    };
    let edited = Vec::from_iter(run.changes.among(&inputs).into_iter().filter(|path| path.contains("templates/")));
    let [only] = edited[..] else { return None };
    Some(run.head.renderer.source().read(only).ok()?.origin())
}

pub fn find(run: &Run) -> Vec<Upgrade> {
    let mut upgrades = Vec::new();
    if !run.head.renderer.runs_helm() {
        return upgrades;
    }
    for (id, evaluated, row) in
        run.head.rows().filter(|(.., row)| (row.is_changed || run.base.is_none()) && !row.placement.is_undeployed())
    {
        let is_release = evaluated.target.recipe.release().is_some();
        let earlier = run.earlier(row).map(|(earlier, _)| earlier).filter(|earlier| !charts(earlier).is_empty());
        let mut old = earlier.map_or(Vec::new(), |earlier| charts(earlier).to_vec());
        for after in charts(evaluated) {
            let position = old.iter().position(|it| is_release || it.chart.name == after.chart.name);
            // Failing that, it takes the place of one that has gone.
            let is_gone = |it: &Arc<Inflation>| charts(evaluated).iter().all(|own| own.chart.name != it.chart.name);
            let position = position.or_else(|| old.iter().position(is_gone));
            let before = position.map(|position| old.remove(position));
            let trace = || Arc::new(Trace::new(before.as_deref(), after, edited_template(run, evaluated)));
            upgrades.push(Upgrade {
                target: evaluated.target.name.clone(),
                placement: row.placement.clone(),
                row: Some(id),
                trace: if is_release { Some(trace()) } else { None },
                before,
                after: Some(after.clone()),
                is_release,
                changes_deployers: is_release && earlier.is_some_and(|it| !unfollowed(it).eq(unfollowed(evaluated))),
                is_same_output: earlier.is_some_and(|earlier| is_same_output([earlier, evaluated])),
            });
        }
    }
    for (_, evaluated, row) in run.base.iter().flat_map(Side::rows) {
        if evaluated.target.is_release() && row.is_changed && !row.placement.is_undeployed() && run.later(row).is_none()
        {
            upgrades.extend(charts(evaluated).iter().map(|before| Upgrade {
                target: evaluated.target.name.clone(),
                placement: row.placement.clone(),
                row: None,
                before: Some(before.clone()),
                after: None,
                is_release: true,
                trace: None,
                is_same_output: false,
                changes_deployers: false,
            }));
        }
    }
    upgrades
}

/// Points each release's changes at their causes, and has each source and each holder of values name its releases.
pub fn explain(plan: &mut Plan, upgrades: &[Upgrade], head: &Side, clusters: &Clusters) {
    let mut by_row: FxHashMap<_, Vec<&Upgrade>> = FxHashMap::default();
    for upgrade in upgrades {
        by_row.entry((&upgrade.target, clusters.key(&upgrade.placement))).or_default().push(upgrade);
    }
    let mut readers: FxHashMap<_, Vec<String>> = FxHashMap::default();
    for (.., row) in head.rows().filter(|(.., row)| row.is_changed) {
        let Some(deployer) = row.deployer().filter(|deployer| deployer.deploys_chart()) else { continue };
        for object in &deployer.given {
            readers.entry((&row.placement.root.path, ObjectId::of(object))).or_default().push(deployer.id.name.clone());
        }
    }
    if by_row.is_empty() && readers.is_empty() {
        return;
    }
    for planned in &mut plan.resources {
        let Some(placement) = planned.placement.clone() else { continue };
        let file = place_of(&planned.manifest).file;
        let prints_it = |it: &&&Upgrade| it.is_release || it.before.iter().chain(&it.after).any(|it| it.output == file);
        if let Some(upgrade) =
            by_row.get(&(&planned.target, clusters.key(&placement))).and_then(|all| all.iter().find(prints_it))
        {
            (planned.chart, planned.trace) = (Some(upgrade.chart().to_owned()), upgrade.trace.clone());
        }
        planned.upgrades =
            readers.get(&(&placement.root.path, ObjectId::of(&planned.manifest))).cloned().unwrap_or_default();
    }
}
