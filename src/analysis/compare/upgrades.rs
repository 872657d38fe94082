//! What a pull request does to each release, and which of its lines does it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Side;
use crate::analysis::evaluate::Run;
use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::judge::findings::Occurrence;
use crate::analysis::pair::releases::Counterparts;
use crate::baseline::ObjectId;
use crate::discover::{Clusters, Placement, Row, Visited};
use crate::gitops::{is_deployer, is_release, place_of};
use crate::plan::{Plan, Trace};
use crate::render::{Inflation, Inputs};
use crate::rules::{self, ReleaseView};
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
    trace: Option<Arc<Trace>>,
    is_same_output: bool,
    /// It changes Flux or Argo CD objects that are not followed.
    changes_deployers: bool,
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

fn charts(visited: &Visited<TargetResult>) -> &[Arc<Inflation>] {
    visited.outcome.as_ref().map_or(&[], |result| &result.charts)
}

fn is_same_output(sides: [&Visited<TargetResult>; 2]) -> bool {
    let [before, after] = sides.map(|visited| visited.outcome.as_ref().and_then(|result| result.objects.as_ref()));
    before.zip(after).is_some_and(|(old, new)| old.iter().map(|it| &it.node).eq(new.iter().map(|it| &it.node)))
}

/// The specs of the deploying objects in a release, which lead to no target.
fn unfollowed(visited: &Visited<TargetResult>) -> impl Iterator<Item = &Node> {
    let objects = visited.outcome.iter().flat_map(|result| result.objects.as_deref().unwrap_or_default());
    let is_unfollowed = |node: &&Node| is_release(node) || is_deployer(node) && !visited.has_deployers;
    objects.map(|object| &object.node).filter(is_unfollowed).filter_map(|node| node.get("spec"))
}

/// The one template of a local chart that the pull request edits.
fn edited_template(run: &Run, visited: &Visited<TargetResult>) -> Option<Origin> {
    let inputs =
        Inputs { watched: visited.target.recipe.release()?.chart_folders().into_iter().collect(), ..Inputs::default() };
    let mut edited = run.changes.iter().filter(|path| path.contains("templates/") && inputs.contains(path));
    let only = edited.next().filter(|_| edited.next().is_none())?;
    Some(run.head.renderer.source().read(only).ok()?.origin())
}

pub fn find(run: &Run) -> Vec<Upgrade> {
    let mut upgrades = Vec::new();
    if !run.head.renderer.runs_helm() {
        return upgrades;
    }
    let earlier = run.base.as_ref().map(|base| Counterparts::new(base, &run.head, |it| !charts(it).is_empty()));
    for visited in run.head.visible() {
        let is_release = visited.target.recipe.release().is_some();
        for row in visited.rows.iter().filter(|row| row.changed || run.base.is_none()) {
            let twin = earlier.as_ref().and_then(|earlier| earlier.of(row).first()).map(|(twin, _)| *twin);
            let mut old = twin.map_or(Vec::new(), |twin| charts(twin).to_vec());
            for after in charts(visited) {
                let position = old.iter().position(|it| is_release || it.chart.name == after.chart.name);
                let before = position.map(|position| old.remove(position));
                let trace = is_release.then(|| Trace::new(before.as_deref(), after, edited_template(run, visited)));
                upgrades.push(Upgrade {
                    target: visited.target.name.clone(),
                    placement: row.placement.clone(),
                    before,
                    after: Some(after.clone()),
                    is_release,
                    trace: trace.map(Arc::new),
                    changes_deployers: is_release && twin.is_some_and(|twin| !unfollowed(twin).eq(unfollowed(visited))),
                    is_same_output: twin.is_some_and(|twin| is_same_output([twin, visited])),
                });
            }
        }
    }
    upgrades.extend(run.base.iter().flat_map(|base| removed(base, &run.head)));
    upgrades
}

fn removed(base: &Side, head: &Side) -> Vec<Upgrade> {
    let later = Counterparts::new(head, base, |_| true);
    let mut upgrades = Vec::new();
    for visited in base.visible().filter(|visited| visited.target.is_release()) {
        for row in visited.rows.iter().filter(|row| row.changed && later.of(row).is_empty()) {
            upgrades.extend(charts(visited).iter().map(|before| Upgrade {
                target: visited.target.name.clone(),
                placement: row.placement.clone(),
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
    for row in head.visible().flat_map(|visited| &visited.rows).filter(|row: &&Row| row.changed) {
        let Some(deployer) = row.deployer().filter(|deployer| deployer.is_release) else { continue };
        for object in &deployer.given {
            readers.entry((&row.placement.root.path, ObjectId::of(object))).or_default().push(deployer.id.name.clone());
        }
    }
    for planned in plan.resources.iter_mut().filter(|_| !by_row.is_empty() || !readers.is_empty()) {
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

/// The findings about values and charts, and for each edit whose effect is not known, its place and the reason.
pub fn judge(upgrades: &[Upgrade]) -> (Vec<Occurrence>, Vec<(Origin, String)>) {
    let traces = || upgrades.iter().filter_map(|upgrade| Some((upgrade, upgrade.trace.as_ref()?)));
    let with_effect = traces().filter(|(upgrade, _)| !upgrade.is_same_output).flat_map(|(_, trace)| &trace.edits);
    let effective: FxHashSet<Origin> = with_effect.map(|edit| edit.origin).collect();
    let (mut occurrences, mut unknown) = (Vec::new(), Vec::new());
    for (upgrade, trace) in traces() {
        let (Some(before), Some(after)) = (&upgrade.before, &upgrade.after) else { continue };
        let is_idle = upgrade.is_same_output && before.has_same_templates(after);
        let idle = trace.edits.iter().filter(|edit| is_idle && edit.is_written && !effective.contains(&edit.origin));
        let view = ReleaseView { before, after, idle_edits: idle.collect() };
        for diagnostic in rules::check_release(&view) {
            occurrences.push(Occurrence { diagnostic, target: upgrade.target.clone(), existing: false });
        }
        let chart = &after.chart.name;
        if let Some(why) = view.doubt().filter(|_| is_idle) {
            let edits = trace.edits.iter().filter(|edit| !effective.contains(&edit.origin) && !view.is_unread(edit));
            let ciphertexts = after.ciphertexts.iter().filter(|it| !before.ciphertexts.contains(it));
            let places = edits.map(|edit| edit.origin).chain(ciphertexts.map(|it| it.origin));
            unknown
                .extend(places.map(|place| (place, format!("the chart {chart} prints the same as before, but {why}"))));
        }
        if let Some((_, now)) =
            before.installation.as_ref().zip(after.installation.as_ref()).filter(|(old, now)| old.text != now.text)
        {
            unknown.push((
                now.origin,
                format!("the release of {chart} gets another name or home, so Flux first uninstalls it"),
            ));
        }
        if upgrade.changes_deployers {
            let place = trace.edits.first().map_or(after.version_at, |edit| edit.origin);
            unknown.push((place, format!("the chart {chart} changes Flux or Argo CD objects, which are not followed")));
        }
    }
    (occurrences, unknown)
}
