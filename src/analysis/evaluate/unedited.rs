//! The releases that a pull request does not edit are still part of their clusters. They are read only where the change
//! can reach them: it adds, removes or renames something, or edits a CRD or a custom resource.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Evaluated, Run};
use crate::analysis::pair::PairedRow;
use crate::analysis::renders::{Footprint, Renders, Summary};
use crate::baseline::ObjectId;
use crate::discover::{ClusterKey, Placement, Standing};
use crate::gitops::is_of_controller;
use crate::plan::{VERSION_LABELS, stem};
use crate::rules::cluster::Inventory;
use crate::schema;
use crate::yaml::{self, Node};

const POLICIES: [&str; 5] = ["AppProject", "LimitRange", "NetworkPolicy", "PodDisruptionBudget", "ResourceQuota"];

/// What is known of a release that the change can reach.
pub struct Unedited {
    /// `None` if it does not render.
    pub footprint: Option<Arc<Footprint>>,
    /// Present if it defines a kind that the change uses, or uses one that the change defines.
    pub summary: Option<Arc<Summary>>,
}

/// What the changed rows of one cluster have, on one side.
#[derive(Default)]
struct Contents<'a> {
    /// Each name that they offer or refer to, with the deployer that has it.
    names: BTreeSet<String>,
    /// CRDs and custom resources.
    custom: FxHashMap<ObjectId, Vec<&'a Node>>,
}

/// What the change does to one cluster.
struct Reach<'a> {
    key: ClusterKey,
    placement: &'a Placement,
    used: BTreeSet<&'a str>,
    redefined: BTreeSet<&'a str>,
}

impl<'a> Contents<'a> {
    fn add(&mut self, evaluated: &'a Evaluated, row: &PairedRow) {
        let Some(outcome) = &evaluated.outcome else { return };
        let delivery = row.delivery(&evaluated.target);
        let holder = format!("{:?}", (row.deployer().map(|deployer| &deployer.id), delivery.namespace()));
        self.names.extend(names(&outcome.inventory()).into_iter().map(|name| format!("{holder} {name}")));
        let is_custom = |node: &&Node| {
            schema::builtin(node.text_at(&["apiVersion"]), node.text_at(&["kind"])).is_none() && !is_of_controller(node)
        };
        let resources = outcome.suspects().iter().map(|object| &object.node).filter(is_custom);
        for node in resources.chain(outcome.summary.definitions.iter().filter(|node| is_definition(node))) {
            self.custom.entry(ObjectId::of(node)).or_default().push(node);
        }
    }

    /// Whether it has the object as it is, apart from its labels and annotations.
    fn has(&self, id: &ObjectId, node: &Node) -> bool {
        fn body(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
            node.entries().iter().filter(|it| it.key != "metadata").map(|it| (&*it.key, &it.value))
        }
        self.custom.get(id).is_some_and(|own| own.iter().any(|own| body(own).eq(body(node))))
    }
}

fn is_definition(node: &Node) -> bool {
    node.text_at(&["kind"]) == "CustomResourceDefinition"
}

fn names(inventory: &Inventory) -> Vec<String> {
    let mut names = Vec::new();
    for thing in &inventory.things {
        // Nothing selects by a chart's version.
        let is_lasting = |label: &&str| label.split_once('=').is_none_or(|(key, _)| !VERSION_LABELS.contains(&key));
        let labels = Vec::from_iter(thing.labels.iter().map(|label| label.as_str()).filter(is_lasting));
        // These set the terms for others' objects.
        let terms = if POLICIES.contains(&&*thing.id.kind) { yaml::emit(&thing.facts) } else { String::new() };
        names.push(format!("{:?}", (stem(&thing.id).as_ref().unwrap_or(&thing.id), &thing.parts, labels, terms)));
    }
    for it in &inventory.references {
        let part = it.part.as_ref().map(|part| &part.name);
        names.push(format!("{:?}", (&it.from, &it.kind, &it.namespace, &it.name, &it.selector, part)));
    }
    names
}

fn reaches(run: &Run) -> Vec<Reach<'_>> {
    let mut clusters: BTreeMap<ClusterKey, (&Placement, [Contents<'_>; 2])> = BTreeMap::new();
    for (number, side) in run.base.iter().chain([&run.head]).enumerate() {
        for (_, evaluated, row) in side.rows().filter(|(.., row)| row.is_changed && !row.placement.is_undeployed()) {
            // A release that does not render on one side only seems to lose or gain all its names.
            let other = if number == 0 { run.later(row) } else { run.earlier(row) };
            if evaluated.target.is_release()
                && !(evaluated.is_rendered() && other.is_none_or(|(it, _)| it.is_rendered()))
            {
                continue;
            }
            let cluster = clusters.entry(run.clusters.key(&row.placement));
            cluster.or_insert_with(|| (&row.placement, Default::default())).1[number].add(evaluated, row);
        }
    }
    let mut reaches = Vec::new();
    for (key, (placement, [before, after])) in clusters {
        let mut reach = Reach { key, placement, used: BTreeSet::new(), redefined: BTreeSet::new() };
        for (id, nodes) in &after.custom {
            for node in nodes.iter().filter(|node| !before.has(id, node)) {
                if is_definition(node) {
                    reach.redefined.insert(node.text_at(&["spec", "names", "kind"]));
                } else {
                    reach.used.insert(node.text_at(&["kind"]));
                }
            }
        }
        if before.names != after.names || !reach.used.is_empty() || !reach.redefined.is_empty() {
            reaches.push(reach);
        }
    }
    reaches
}

impl Reach<'_> {
    fn includes(&self, run: &Run, other: &Placement) -> bool {
        self.key == run.clusters.key(other)
            || other.standing == Standing::Deployed && run.clusters.may_coincide(self.placement, other)
    }

    fn needs_objects(&self, footprint: &Footprint) -> bool {
        let is_redefined = |kind: &str| self.redefined.contains(kind);
        footprint.defined.iter().any(|kind| self.used.contains(kind.as_str()) || is_redefined(kind))
            || footprint.inventory.things.iter().any(|thing| is_redefined(&thing.id.kind))
    }
}

/// By the number of its target, each unedited release that the change can reach.
pub(super) fn read(run: &Run, renders: &Renders<'_>) -> Vec<(usize, Unedited)> {
    let has_any = run.head.targets.iter().any(|evaluated| evaluated.unedited_rows().next().is_some());
    if !has_any || run.base.is_none() || !renders.lints() || !renders.renderer.runs_helm() {
        return Vec::new();
    }
    let (reaches, mut reached) = (reaches(run), Vec::new());
    for (number, evaluated) in run.head.targets.iter().enumerate() {
        let is_reached = |reach: &&Reach<'_>| evaluated.unedited_rows().any(|row| reach.includes(run, &row.placement));
        let own = Vec::from_iter(reaches.iter().filter(is_reached));
        if !own.is_empty() {
            reached.push((number, &evaluated.target, own));
        }
    }
    let footprints = renders.footprints(&Vec::from_iter(reached.iter().map(|(_, target, _)| *target)));
    let mut all = Vec::new();
    for ((number, target, reaches), footprint) in reached.into_iter().zip(footprints) {
        let is_needed = footprint.as_ref().is_some_and(|own| reaches.iter().any(|reach| reach.needs_objects(own)));
        let summary = if is_needed { Some(renders.summary(target, false)) } else { None };
        all.push((number, Unedited { footprint, summary }));
    }
    all
}
