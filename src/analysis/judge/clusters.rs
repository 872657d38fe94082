//! Runs the rules across objects on each cluster, and on the base commit's to tell which findings are old.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::evaluate::Run;
use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::judge::findings::Occurrence;
use crate::analysis::{Side, Status, Workspace};
use crate::discover::{ClusterKey, Clusters, Visited};
use crate::gitops::Deployer;
use crate::mask::SecretCollector;
use crate::plan::{Action, Plan, Planned, Planner};
use crate::render::Recipe;
use crate::rules::cluster::{
    ARGO_CLUSTER, ClusterView, Index, Inventory, Member, Reference, Thing, Turnover, UnreadRelease,
};
use crate::rules::{self, Diagnostic};
use crate::yaml::{Path, Text};

type ByCluster<T> = BTreeMap<ClusterKey, T>;

struct Survey<'a> {
    workspace: &'a Workspace,
    head: &'a Side,
    planner: &'a Planner<'a>,
    clusters: &'a Clusters,
    /// For each of the head's targets. One that `--changed-only` left out is rendered if it is asked for.
    inventories: Vec<OnceLock<Arc<Inventory>>>,
}

pub fn check(
    workspace: &Workspace,
    run: &Run,
    plan: &Plan,
    planner: &Planner<'_>,
    clusters: &Clusters,
) -> Vec<Occurrence> {
    let inventories = run.head.targets.iter().map(|_| OnceLock::new()).collect();
    let survey = Survey { workspace, head: &run.head, planner, clusters, inventories };
    let is_partial = run.head.visible().any(|visited| visited.outcome.is_none());
    let touched = run.base.as_ref().map(|base| survey.touched(base));
    let is_touched = |key: &ClusterKey| touched.as_ref().is_none_or(|touched| touched.contains(key));
    let now = survey.members(|key| !is_partial || is_touched(key));
    let found = survey.judge(&now, &turnovers(plan, run, clusters));

    let mut known = FxHashSet::default();
    let key = |it: &Diagnostic| (it.rule.name, it.subject.clone(), it.identity.clone());
    if let Some(base) = run.base.as_ref().filter(|_| found.iter().any(|(cluster, ..)| is_touched(cluster))) {
        let mut before: ByCluster<Vec<Member<'_>>> = ByCluster::new();
        for (key, members) in now.iter().filter(|(key, _)| is_touched(key)) {
            before.insert(key.clone(), members.iter().filter(|member| !member.row.changed).copied().collect());
        }
        for (visited, result) in base.results() {
            for member in survey.rows(visited, &result.inventory).filter(|member| member.row.changed) {
                before.entry(clusters.key(&member.row.placement)).or_default().push(member);
            }
        }
        known.extend(survey.judge(&before, &ByCluster::new()).iter().map(|(.., diagnostic)| key(diagnostic)));
    }
    let occurrence = |(cluster, target, diagnostic): (&ClusterKey, String, Diagnostic)| {
        let existing = !is_touched(cluster) || known.contains(&key(&diagnostic));
        Occurrence { diagnostic, target, existing }
    };
    found.into_iter().map(occurrence).collect()
}

fn turnovers(plan: &Plan, run: &Run, clusters: &Clusters) -> ByCluster<Turnover> {
    let mut all: ByCluster<Turnover> = ByCluster::new();
    let is_refused =
        |it: &Planned| it.action == Some(Action::Invalid) && it.problems.iter().any(|it| it.doubt.is_none());
    let key = |it: &Planned| (it.target.clone(), it.id.name.clone());
    let is_unserved =
        |it: &&Planned| is_refused(it) && it.problems.iter().any(|it| it.path.starts_with_keys(&["apiVersion"]));
    let refused: FxHashSet<_> = plan.resources.iter().filter(is_unserved).map(key).collect();
    for planned in plan.resources.iter().filter(|planned| !planned.is_pending && !planned.has_moved) {
        let Some(placement) = &planned.placement else { continue };
        let turnover = all.entry(clusters.key(placement)).or_default();
        let things = |object| {
            let mut things = Thing::all_of(object, false);
            for thing in things.iter_mut() {
                thing.origin = planned.origin(&Path::default());
                if thing.id.namespace.is_empty() {
                    thing.id.namespace = planned.namespace.clone();
                }
            }
            things
        };
        let before = planned.before();
        match planned.action {
            // A refused object does not take the place of the old one, even one of the kind that it misspells.
            Some(_)
                if is_refused(planned) || planned.action == Some(Action::Delete) && refused.contains(&key(planned)) =>
            {
                turnover.spared.extend(before.into_iter().flat_map(things));
            }
            None if planned.unapplied.is_some() => turnover.spared.extend(before.into_iter().flat_map(things)),
            None => continue,
            Some(_) if before.is_none() => turnover.created.extend(things(&planned.manifest)),
            Some(_) => turnover.former.extend(before.into_iter().flat_map(things)),
        }
        if planned.action.is_some_and(|action| action != Action::Delete) {
            let old: FxHashSet<_> = before.into_iter().flat_map(Reference::all_of).map(|it| it.name).collect();
            let new = Reference::all_of(&planned.manifest).into_iter().filter(|it| !old.contains(&it.name));
            turnover.new_references.extend(new.map(|it| (it.from.name, it.name)));
        }
    }
    let earlier = run.base.iter().flat_map(Side::results);
    let earlier: FxHashMap<&String, _> =
        earlier.map(|(visited, result)| (&visited.target.name, result.gaps())).collect();
    for (visited, result) in run.head.results().filter(|(_, result)| result.status != Status::Rendered) {
        let gaps = earlier.get(&visited.target.name);
        for row in visited.rows.iter().filter(|row| row.changed || run.base.is_none()) {
            let turnover = all.entry(clusters.key(&row.placement)).or_default();
            match row.deployer().filter(|_| visited.target.is_release() && run.base.is_some()) {
                Some(release) => turnover.unread_releases.push(unread_release(release, gaps.is_none(), plan)),
                None => {
                    turnover.is_partly_unknown |=
                        result.fails() || reads_an_edit(result, run) || gaps != Some(&result.gaps())
                }
            }
        }
    }
    all
}

/// Whether the pull request edits what a chart or plugin of the target may read.
fn reads_an_edit(result: &TargetResult, run: &Run) -> bool {
    result
        .unread
        .as_ref()
        .is_some_and(|unread| unread.inputs.watched.iter().any(|folder| run.changes.any_within(folder)))
}

fn unread_release(release: &Deployer, is_new: bool, plan: &Plan) -> UnreadRelease {
    let mut values = Vec::new();
    for planned in plan.resources.iter().filter(|it| it.id.name == release.id.name && it.id.kind == release.id.kind) {
        let written = ["values", "source", "sources"].into_iter().filter_map(|key| planned.manifest.at(&["spec", key]));
        written.for_each(|tree| tree.walk(&mut |node| values.extend(node.as_str().map(Text::from))));
    }
    let namespace = is_new.then(|| release.delivery.namespace().cloned().unwrap_or_default());
    UnreadRelease { name: release.id.name.clone(), namespace, values }
}

impl<'a> Survey<'a> {
    /// The clusters in which the change adds, removes or renames anything that the rules see.
    fn touched(&self, base: &Side) -> FxHashSet<ClusterKey> {
        let mut changed: FxHashMap<ClusterKey, [Vec<(&String, &Inventory)>; 2]> = FxHashMap::default();
        for (number, side) in [base, self.head].into_iter().enumerate() {
            for (visited, result) in side.results() {
                for row in visited.rows.iter().filter(|row| row.changed) {
                    let sides = changed.entry(self.clusters.key(&row.placement)).or_default();
                    sides[number].push((&visited.target.name, &result.inventory));
                }
            }
        }
        let differs = |[before, now]: &[Vec<_>; 2]| before != now;
        let moved = self.head.results().filter(|(visited, _)| !visited.edited).flat_map(|(visited, _)| &visited.rows);
        let moved = moved.filter(|row| row.changed).map(|row| self.clusters.key(&row.placement));
        changed.into_iter().filter(|(_, sides)| differs(sides)).map(|(key, _)| key).chain(moved).collect()
    }

    fn inventory(&self, position: usize) -> &Inventory {
        let visited = &self.head.targets[position];
        self.inventories[position].get_or_init(|| match &visited.outcome {
            Some(result) => result.inventory.clone(),
            None if visited.target.is_release() => Arc::default(),
            None => {
                let rendered = self.head.renderer.render(&visited.target.recipe);
                SecretCollector::new(&self.workspace.mask).conceal(&rendered);
                Arc::new(Inventory::of(&rendered))
            }
        })
    }

    fn rows<'s>(
        &'s self,
        visited: &'s Visited<TargetResult>,
        inventory: &'s Inventory,
    ) -> impl Iterator<Item = Member<'s>> {
        let target = visited.target.name.as_str();
        let is_loose = matches!(visited.target.recipe, Recipe::Manifests { searched: true, .. });
        visited.rows.iter().map(move |row| {
            let stated = row.deployer().and_then(|deployer| deployer.delivery.namespace());
            Member { target, row, inventory, is_loose, namespace: self.planner.config.namespace_of(target, stated) }
        })
    }

    fn members(&self, is_wanted: impl Fn(&ClusterKey) -> bool + Sync) -> ByCluster<Vec<Member<'_>>> {
        let of_target = |(position, visited): (usize, &'a Visited<TargetResult>)| {
            let is_needed = visited.rows.iter().any(|row| is_wanted(&self.clusters.key(&row.placement)));
            is_needed.then(|| (visited, self.inventory(position)))
        };
        let mut all: ByCluster<Vec<Member<'_>>> = ByCluster::new();
        for (visited, inventory) in self.head.targets.par_iter().enumerate().filter_map(of_target).collect::<Vec<_>>() {
            for member in self.rows(visited, inventory) {
                all.entry(self.clusters.key(&member.row.placement)).or_default().push(member);
            }
        }
        all.retain(|key, _| is_wanted(key));
        all
    }

    fn judge<'s>(
        &'s self,
        all: &'s ByCluster<Vec<Member<'s>>>,
        turnovers: &ByCluster<Turnover>,
    ) -> Vec<(&'s ClusterKey, String, Diagnostic)> {
        // Only a finding asks for these, since with `--changed-only` that renders every target.
        let (everyone, index) = (OnceLock::new(), OnceLock::new());
        let is_met_elsewhere = |member: &Member<'_>, reference: &Reference| {
            if reference.kind == ARGO_CLUSTER
                && self.workspace.config.clusters.iter().any(|it| it.is_named(&reference.name))
            {
                return true;
            }
            let everyone: &Vec<Member<'_>> =
                everyone.get_or_init(|| self.members(|_| true).into_values().flatten().collect());
            let namespace = member.namespace_of(&reference.namespace);
            index.get_or_init(|| Index::of_members(everyone)).meeting(reference, namespace).any(|placed| {
                let (here, other) = (&member.row.placement, &everyone[placed.owner]);
                // Two that have the same referrer are variants, and so not in one cluster.
                self.clusters.key(here) != self.clusters.key(&other.row.placement)
                    && self.clusters.may_coincide(here, &other.row.placement)
                    && !other.has(&reference.from)
            })
        };
        let (none, mut found) = (Turnover::default(), Vec::new());
        for (key, members) in all {
            let (turnover, catalog) = (turnovers.get(key).unwrap_or(&none), self.planner.catalog);
            let view = ClusterView {
                members,
                index: Index::of_members(members),
                turnover,
                catalog,
                is_met_elsewhere: &is_met_elsewhere,
            };
            found.extend(
                rules::check_cluster(&view)
                    .into_iter()
                    .map(|(target, diagnostic)| (key, target.to_owned(), diagnostic)),
            );
        }
        found
    }
}
