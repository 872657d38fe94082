//! Runs the rules across objects on each cluster, and on the base commit's to tell which findings are old.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Evidence;
use super::occurrence::{Occurrence, Precedent};
use super::standing::WholeTargets;
use crate::analysis::evaluate::{Evaluated, Outcome, Run, Side};
use crate::analysis::pair::PairedRow;
use crate::analysis::renders::{Renders, Status};
use crate::analysis::select::Workspace;
use crate::discover::{ClusterKey, Clusters, Standing};
use crate::gitops::Deployer;
use crate::plan::{Plan, Planned, Planner};
use crate::render::{Inputs, Recipe};
use crate::rules::cluster::{
    ARGO_CLUSTER, ClusterView, Index, Inventory, Member, Reference, Thing, Turnover, UnreadRelease,
};
use crate::rules::{self, Diagnostic};
use crate::source::{OnceMap, file_mentioning, paths};
use crate::validate::Action;
use crate::yaml::{Path, Text};

const POLICY_BINDING: &str = "ValidatingAdmissionPolicyBinding";

type ByCluster<T> = BTreeMap<ClusterKey, T>;

struct Survey<'a> {
    workspace: &'a Workspace,
    renders: &'a Renders<'a>,
    head: &'a Side,
    planner: &'a Planner<'a>,
    clusters: &'a Clusters,
    /// For each of the head's targets. One that `--changed-only` left out is rendered if it is asked for.
    inventories: Vec<OnceLock<Arc<Inventory>>>,
    nothing: Inventory,
    whole: &'a WholeTargets<'a>,
}

/// What the rules find in the head, and in the base commit where that is needed to tell whether the first are new.
pub fn check(
    evidence: Evidence<'_>,
    planner: &Planner<'_>,
    whole: &WholeTargets<'_>,
) -> (Vec<Occurrence<'static>>, Vec<Occurrence<'static>>) {
    let Evidence { workspace, trees, run, compared, .. } = evidence;
    let (clusters, inventories) = (&run.clusters, run.head.targets.iter().map(|_| OnceLock::new()).collect());
    let nothing = Inventory::default();
    let survey =
        Survey { workspace, renders: trees.head, head: &run.head, planner, clusters, inventories, nothing, whole };
    let is_partial = run.head.checked().any(|evaluated| evaluated.outcome.is_none());
    let touched = run.base.as_ref().map(|base| survey.touched(base));
    let is_touched = |key: &ClusterKey| touched.as_ref().is_none_or(|touched| touched.contains(key));
    let now = survey.members(|key| !is_partial || is_touched(key));
    let found = survey.judge(&now, &turnovers(&compared.head.plan, run));
    let occurrence = |(cluster, member, diagnostic): (&ClusterKey, Member<'_>, Diagnostic)| {
        let (namespace, is_untouched) = (member.namespace.unwrap_or_default().into(), !is_touched(cluster));
        let precedent = if diagnostic.is_as_old_as_its_files {
            Precedent::InClusterOrFiles { namespace, is_untouched }
        } else {
            Precedent::InCluster { namespace, is_untouched }
        };
        Occurrence::new(diagnostic, &member.target.name, precedent)
    };

    let mut known = Vec::new();
    if let Some(base) = &run.base
        && found.iter().any(|(cluster, ..)| is_touched(cluster))
    {
        let mut before: ByCluster<Vec<Member<'_>>> = ByCluster::new();
        for (key, members) in now.iter().filter(|(key, _)| is_touched(key)) {
            before.insert(key.clone(), members.iter().filter(|member| !member.is_changed).copied().collect());
        }
        let inventories = Vec::from_iter(base.results().map(|(evaluated, outcome)| (evaluated, outcome.inventory())));
        for (evaluated, inventory) in &inventories {
            for member in survey.rows(evaluated, inventory).into_iter().filter(|member| member.is_changed) {
                before.entry(clusters.key(member.placement)).or_default().push(Member { is_applied: true, ..member });
            }
        }
        known.extend(survey.judge(&before, &ByCluster::new()).into_iter().map(occurrence));
    }
    (found.into_iter().map(occurrence).collect(), known)
}

fn turnovers(plan: &Plan, run: &Run) -> ByCluster<Turnover> {
    let (clusters, mut all) = (&run.clusters, ByCluster::<Turnover>::new());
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
    for (evaluated, outcome) in run.head.results().filter(|(_, outcome)| outcome.status() != Status::Rendered) {
        for row in evaluated.checked_rows().filter(|row| row.is_changed || run.base.is_none()) {
            let earlier = run.earlier(row).and_then(|(earlier, _)| earlier.outcome.as_ref());
            let turnover = all.entry(clusters.key(&row.placement)).or_default();
            match row.deployer() {
                Some(release) if evaluated.target.is_release() && run.base.is_some() => {
                    turnover.unread_releases.push(unread_release(release, earlier.is_none(), plan));
                }
                _ => {
                    let lacks_the_same = earlier.is_some_and(|it| it.summary.gaps() == outcome.summary.gaps());
                    turnover.is_partly_unknown |= outcome.fails() || reads_an_edit(outcome, run) || !lacks_the_same;
                }
            }
        }
    }
    all
}

/// Whether the pull request edits what a chart or plugin of the target may read.
fn reads_an_edit(outcome: &Outcome, run: &Run) -> bool {
    let mut watched = outcome.summary.unread.iter().flat_map(|unread| &unread.inputs.watched);
    watched.any(|folder| run.changes.any_within(folder))
}

fn unread_release(release: &Deployer, is_new: bool, plan: &Plan) -> UnreadRelease {
    let mut values = Vec::new();
    for planned in plan.resources.iter().filter(|it| it.id.name == release.id.name && it.id.kind == release.id.kind) {
        let written = ["values", "source", "sources"].into_iter().filter_map(|key| planned.manifest.at(&["spec", key]));
        for tree in written {
            tree.walk(&mut |node| values.extend(node.as_str().map(Text::from)));
        }
    }
    let namespace = if is_new { Some(release.delivery.namespace().cloned().unwrap_or_default()) } else { None };
    UnreadRelease { name: release.id.name.clone(), namespace, values }
}

impl<'a> Survey<'a> {
    /// The clusters in which the change adds, removes or renames anything that the rules see.
    fn touched(&self, base: &Side) -> FxHashSet<ClusterKey> {
        let mut changed: FxHashMap<ClusterKey, [Vec<_>; 2]> = FxHashMap::default();
        for (number, side) in [base, self.head].into_iter().enumerate() {
            for (evaluated, outcome) in side.results() {
                for row in evaluated.checked_rows().filter(|row| row.is_changed) {
                    // A release that moves prints the same, into another namespace.
                    let namespace = row.deployer().and_then(|deployer| deployer.delivery.namespace());
                    let sides = changed.entry(self.clusters.key(&row.placement)).or_default();
                    sides[number].push((&evaluated.target.name, namespace, outcome.inventory()));
                }
            }
        }
        let (mut touched, mut alike) = (FxHashSet::default(), FxHashSet::default());
        for (key, [before, now]) in changed {
            if before == now { &mut alike } else { &mut touched }.insert(key);
        }
        // An admission policy may read any field.
        if !alike.is_empty() && self.may_have_policies(&alike) {
            touched.extend(alike);
        }
        let moved = self.head.rows().filter(|(_, evaluated, row)| row.is_changed && !evaluated.is_edited);
        touched.extend(moved.map(|(.., row)| self.clusters.key(&row.placement)));
        touched
    }

    /// Whether a rendered target binds one, or what these clusters read may.
    fn may_have_policies(&self, clusters: &FxHashSet<ClusterKey>) -> bool {
        let is_binding = |thing: &Thing| thing.id.kind == POLICY_BINDING;
        if self.head.results().any(|(_, outcome)| outcome.inventory().things.iter().any(is_binding)) {
            return true;
        }
        // With `--changed-only`, only a deployer can share its cluster with a target that was left out.
        let is_shared = self.head.rows().any(|(.., row)| row.is_changed && row.deployer.is_some());
        if !is_shared || self.head.checked().all(|evaluated| evaluated.outcome.is_some()) {
            return false;
        }
        let (source, mut inputs) = (self.head.renderer.source(), Inputs::default());
        for evaluated in &self.head.targets {
            if evaluated.rows.iter().any(|row| clusters.contains(&self.clusters.key(&row.placement))) {
                self.head.renderer.add_inputs(&evaluated.target.recipe, &mut inputs);
            }
        }
        let has_one = |path: &String| {
            paths::has_manifest_extension(path)
                && inputs.contains(path)
                && file_mentioning(source, path, &[POLICY_BINDING]).is_some()
        };
        source.list("", true).unwrap_or_default().par_iter().any(has_one)
    }

    fn inventory(&self, position: usize) -> &Inventory {
        let evaluated = &self.head.targets[position];
        self.inventories[position].get_or_init(|| match &evaluated.outcome {
            Some(outcome) => outcome.inventory(),
            // A release that prints deployers has been rendered for those.
            None if evaluated.target.is_release() && !(evaluated.has_deployers && evaluated.is_checked()) => {
                Arc::default()
            }
            None => self.renders.inventory(&evaluated.target),
        })
    }

    /// `inventory` is that of its checked rows.
    fn rows<'s>(&'s self, evaluated: &'s Evaluated, inventory: &'s Inventory) -> Vec<Member<'s>> {
        let target = &evaluated.target;
        let is_loose = matches!(evaluated.target.recipe, Recipe::Manifests { searched: true, .. });
        let of_destination = evaluated.target.destination.as_ref().map(|destination| &destination.delivery);
        let member = |row: &'s PairedRow, inventory: &'s Inventory, is_read: bool| {
            let (placement, deployer, is_changed) = (&*row.placement, row.deployer(), row.is_changed);
            let delivery = deployer.map(|deployer| &deployer.delivery).or(of_destination);
            let namespace = self.planner.config.namespace_of(&target.name, delivery.and_then(|it| it.namespace()));
            let unread_release = if is_read { None } else { target.recipe.release() };
            let is_applied = placement.standing == Standing::Deployed || self.whole.contains(&target.name);
            let objects = evaluated.objects();
            Member {
                target,
                placement,
                deployer,
                is_changed,
                is_applied,
                inventory,
                objects,
                unread_release,
                is_loose,
                namespace,
            }
        };
        let mut members = Vec::new();
        for row in evaluated.checked_rows().filter(|row| !row.placement.is_undeployed()) {
            members.push(member(row, inventory, !inventory.things.is_empty() || evaluated.is_rendered()));
        }
        let footprint = evaluated.unedited.as_ref().and_then(|unedited| unedited.footprint.as_ref());
        for row in evaluated.unedited_rows() {
            members.push(match footprint {
                Some(footprint) => member(row, &footprint.inventory, footprint.is_sure),
                None => member(row, &self.nothing, false),
            });
        }
        members
    }

    fn members(&self, is_wanted: impl Fn(&ClusterKey) -> bool + Sync) -> ByCluster<Vec<Member<'_>>> {
        let is_needed = |(_, evaluated): &(usize, &Evaluated)| {
            let mut rows = evaluated.checked_rows().chain(evaluated.unedited_rows());
            rows.any(|row| is_wanted(&self.clusters.key(&row.placement)))
        };
        let needed = self.head.targets.par_iter().enumerate().filter(is_needed);
        let needed: Vec<_> = needed.map(|(position, evaluated)| (evaluated, self.inventory(position))).collect();
        let mut all: ByCluster<Vec<Member<'_>>> = ByCluster::new();
        for (evaluated, inventory) in needed {
            for member in self.rows(evaluated, inventory) {
                all.entry(self.clusters.key(member.placement)).or_default().push(member);
            }
        }
        all.retain(|key, _| is_wanted(key));
        all
    }

    fn judge<'s>(
        &'s self,
        all: &'s ByCluster<Vec<Member<'s>>>,
        turnovers: &ByCluster<Turnover>,
    ) -> Vec<(&'s ClusterKey, Member<'s>, Diagnostic)> {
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
                let (here, other) = (member.placement, &everyone[placed.owner]);
                // Two that have the same referrer are variants, and so not in one cluster.
                self.clusters.key(here) != self.clusters.key(other.placement)
                    && self.clusters.may_coincide(here, other.placement)
                    && !other.has(&reference.from)
            })
        };
        let rendered = OnceMap::default();
        let objects = |Member { target, objects, .. }: &Member<'_>| match objects {
            Some(kept) => Arc::clone(kept),
            None => rendered.get_or_init(&std::ptr::from_ref(*target).addr(), || self.renders.objects(target)),
        };
        let (none, mut found) = (Turnover::default(), Vec::new());
        for (key, members) in all {
            let (turnover, catalog) = (turnovers.get(key).unwrap_or(&none), self.planner.catalog);
            let view = ClusterView {
                members,
                index: Index::of_members(members),
                turnover,
                catalog,
                files: self.workspace.files(),
                is_met_elsewhere: &is_met_elsewhere,
                objects: &objects,
                former: Index::of_things(&turnover.former),
                created: Index::of_things(&turnover.created),
            };
            for (member, diagnostic) in rules::check_cluster(&view) {
                found.push((key, members[member], diagnostic));
            }
        }
        found
    }
}
