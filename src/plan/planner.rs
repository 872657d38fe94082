//! Plans whole targets: pairs their objects with a baseline's, and finds what has left.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::generated::fold_references;
use super::index::{DEFAULT_NAMESPACE, Index};
use super::store::{decode, without_server_fields};
use super::{Catalog, DiffConfig, Plan, Planned, PruneSelector, Site};
use crate::baseline::{ObjectId, Sealer, State, Stored};
use crate::discover::Output;
use crate::render::Object;
use crate::text::note;
use crate::validate::Action;
use crate::yaml::{Node, Text};

pub struct Planner<'a> {
    pub config: &'a DiffConfig,
    pub catalog: &'a Catalog,
    pub sealer: &'a Sealer,
}

/// One target's resources, and the positions in the baseline that they account for.
struct Paired {
    resources: Vec<Planned>,
    seen: FxHashSet<usize>,
}

impl Planner<'_> {
    /// A target against its own earlier objects. One that is gone has an output without objects.
    pub fn against_own(&self, output: &Output, earlier: &[Stored]) -> Vec<Planned> {
        let index = Index::new(earlier, self.catalog);
        let Paired { mut resources, seen } = self.pair(output, &index);
        resources.extend(unseen(&index, &seen).map(|(id, stored)| self.deletion_from(output, id, stored)));
        resources
    }

    pub fn deletion_from(&self, output: &Output, id: &ObjectId, stored: &Stored) -> Planned {
        Planned { placement: output.placement.clone(), ..self.deletion(output.into(), id, stored) }
    }

    /// All targets against one set of objects. Deletions are reported under `deletions_in`, if it is given.
    pub fn against_pool(&self, outputs: &[Output], pool: &[Stored], deletions_in: Option<&str>) -> Plan {
        let index = Index::new(pool, self.catalog);
        let (mut resources, mut seen) = (Vec::new(), FxHashSet::default());
        for paired in outputs.par_iter().map(|output| self.pair(output, &index)).collect::<Vec<_>>() {
            resources.extend(paired.resources);
            seen.extend(paired.seen);
        }
        let Some(target) = deletions_in else { return Plan::of(resources) };

        // kubectl prunes only in the namespaces that it applies to.
        let matched = seen.iter().map(|position| ObjectId::of(&pool[*position].node).namespace);
        let visited: FxHashSet<Text> =
            matched.chain(resources.iter().map(|planned| planned.namespace.clone())).collect();
        let managers =
            outputs.iter().filter_map(|output| Some(self.config.apply_options(output, &output.objects.first()?.node)));
        let managers: FxHashSet<String> =
            managers.filter(|options| options.server_side).map(|options| options.field_manager).collect();
        let kinds = self.config.prunable_kinds();
        let mut spared = Vec::new();
        for (id, stored) in unseen(&index, &seen) {
            let is_prunable = || {
                kinds.iter().any(|kind| kind.kind == id.kind && (kind.group.is_empty() || kind.group == id.group))
                    && (id.namespace.is_empty() || visited.contains(&id.namespace))
                    && was_applied(stored, &managers)
            };
            let is_selected =
                |selector: &PruneSelector| selector.labels.matches(stored.node.at(&["metadata", "labels"]));
            let selector = self.config.prune_selector.as_ref();
            if stored.state == State::Manifest || selector.is_some_and(is_selected) && is_prunable() {
                resources.push(self.deletion(Site { target, placement: None }, id, stored));
            } else if selector.is_none() && is_prunable() {
                spared.push(id.to_string());
            }
        }
        let mut plan = Plan::of(resources);
        plan.notes.extend(note(
            "In the cluster and in no target, but not pruned without --prune-selector or `diff.pruneSelector`",
            spared,
        ));
        plan
    }

    fn pair(&self, output: &Output, index: &Index) -> Paired {
        let namespace = self.config.namespace(output);
        let ids: Vec<ObjectId> = output.objects.iter().map(|object| self.id(&object.node)).collect();
        // Of two manifests of one object, the later is applied last.
        let last: FxHashMap<&ObjectId, usize> = ids.iter().zip(0..).collect();
        let mut pairs = Vec::new();
        for (position, (id, object)) in ids.iter().zip(output.objects.iter()).enumerate() {
            if last[id] == position {
                pairs.push((id, object, index.find(id, namespace)));
            }
        }
        let mut seen: FxHashSet<usize> = pairs.iter().filter_map(|(_, _, prior)| *prior).collect();
        for (id, _, prior) in pairs.iter_mut().filter(|(_, _, prior)| prior.is_none()) {
            *prior = index.find_predecessor(id, namespace).filter(|position| seen.insert(*position));
        }
        let predict = |(id, object, prior): (&ObjectId, &Object, Option<usize>)| {
            self.predict(output, id.clone(), object, prior.map(|position| &index.objects[position]))
        };
        let mut resources: Vec<Planned> = pairs.into_par_iter().filter_map(predict).collect();
        fold_references(&mut resources);
        Paired { resources, seen }
    }

    pub(super) fn id(&self, resource: &Node) -> ObjectId {
        let id = ObjectId::of(resource);
        if self.catalog.is_cluster_scoped(&id) { id.in_namespace("") } else { id }
    }

    /// The id with the namespace that the object ends up in. `namespace` is the one stated for objects that name none.
    pub fn placed_id(&self, resource: &Node, namespace: Option<&str>) -> ObjectId {
        let id = self.id(resource);
        if id.namespace.is_empty() && !self.catalog.is_cluster_scoped(&id) {
            return id.in_namespace(namespace.unwrap_or(DEFAULT_NAMESPACE));
        }
        id
    }

    pub(super) fn namespace(&self, output: &Output, id: &ObjectId, prior: Option<&Stored>) -> Text {
        match prior.filter(|prior| prior.state == State::Live) {
            Some(live) => ObjectId::of(&live.node).namespace,
            None if !id.namespace.is_empty() || self.catalog.is_cluster_scoped(id) => id.namespace.clone(),
            None => self.config.namespace(output).unwrap_or(DEFAULT_NAMESPACE).into(),
        }
    }

    fn deletion(&self, site: Site<'_>, id: &ObjectId, stored: &Stored) -> Planned {
        let mut planned = Planned::new(site.target, id.clone(), &stored.node, self.catalog.schema(site, &stored.node));
        planned.before = Some(decode(&without_server_fields(&stored.node), &planned.schema));
        planned.action = Some(Action::Delete);
        planned
    }
}

fn unseen<'a>(index: &'a Index, seen: &FxHashSet<usize>) -> impl Iterator<Item = (&'a ObjectId, &'a Stored)> {
    let mut unseen: Vec<(&ObjectId, &usize)> =
        index.by_id.iter().filter(|(_, position)| !seen.contains(position)).collect();
    unseen.sort_unstable();
    unseen.into_iter().map(|(id, position)| (id, &index.objects[*position]))
}

/// Client-side, or server-side by one of `managers`.
fn was_applied(stored: &Stored, managers: &FxHashSet<String>) -> bool {
    let is_own =
        |entry: &Node| entry.text_at(&["operation"]) == "Apply" && managers.contains(entry.text_at(&["manager"]));
    stored.applied.is_some() || stored.node.items_at(&["metadata", "managedFields"]).iter().any(is_own)
}
