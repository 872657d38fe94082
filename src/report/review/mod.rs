//! What a reviewer needs besides the findings: what asks for a person, and what the changes mean.

mod branches;
mod charts;
mod neighbours;
mod ranges;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use charts::chart_notes;

use crate::analysis::Analysis;
use crate::baseline::ObjectId;
use crate::discover::{ClusterKey, Clusters, Placement};
use crate::mask::{HIDDEN, Mask};
use crate::plan::Planned;
use crate::review::{self, AttentionKind, Concern, DefinitionChange, Redefinition, Sides};
use crate::source::OnceMap;
use crate::validate::Action;
use crate::yaml::{Node, Origin, Path};
use neighbours::Neighbours;

/// A concern in one target and cluster.
pub struct Attention<'a> {
    pub concern: Concern,
    /// As in `Deployment/api`.
    pub resource: String,
    pub of_chart: bool,
    /// `None` for what is about the whole change.
    pub target: Option<(&'a str, Option<&'a Arc<Placement>>)>,
    pub is_accepted: bool,
}

impl<'a> Attention<'a> {
    fn new(concern: Concern, resource: String, target: Option<(&'a str, Option<&'a Arc<Placement>>)>) -> Self {
        Self { concern, resource, of_chart: false, target, is_accepted: false }
    }
}

/// What one change means, beyond its fields.
#[derive(Default)]
pub struct Meaning {
    pub definition: Option<DefinitionChange>,
    /// The workloads whose running pods keep its old values, as in `Deployment/api`.
    pub stale_pods: Vec<String>,
}

#[derive(Default)]
pub struct Review<'a> {
    pub attention: Vec<Attention<'a>>,
    /// For each resource of the plan.
    pub meanings: Vec<Meaning>,
    pub added_images: BTreeSet<String>,
    pub removed_images: BTreeSet<String>,
}

/// Its texts are taken from masked objects, so the mask must be complete.
pub fn review<'a>(analysis: &'a Analysis<'_>) -> Review<'a> {
    let (workspace, resources) = (analysis.workspace, &analysis.plan().resources);
    let neighbours = Neighbours::new(analysis);
    let earlier = Earlier::new(analysis);
    let redefinitions = Redefinitions::default();
    let of_planned =
        |planned: &'a Planned| meaning_of(planned, earlier.of(planned), &neighbours, &redefinitions, &workspace.mask);
    let (meanings, concerns): (Vec<_>, Vec<Vec<_>>) = resources.par_iter().map(of_planned).unzip();
    let mut review = Review { meanings, ..Review::default() };
    let new_roles = new_roles(resources);
    for (planned, concerns) in resources.iter().zip(concerns).filter(|(planned, _)| !planned.is_pending) {
        let role = ["kind", "name"].map(|key| planned.manifest.text_at(&["roleRef", key]));
        // What a new role grants is told of the role, and not again of the binding that comes with it.
        if earlier.of(planned).is_none() && new_roles.contains(&(planned.target.as_str(), role)) {
            continue;
        }
        for mut concern in concerns {
            if planned.trace.is_some() || !concern.origin.is_known() {
                concern.origin = planned.origin(&Path::default());
            }
            let target = Some((planned.target.as_str(), planned.placement.as_ref()));
            review.attention.push(Attention::new(concern, planned.id.to_string(), target));
        }
    }
    review.attention.extend(analysis.compared.upgrades.iter().flat_map(charts::attention));
    review.attention.extend(branches::attention(&analysis.run));
    let (changes, mut accepts_all) = (&analysis.run.changes, FxHashMap::default());
    for attention in &mut review.attention {
        let (kind, file) = (attention.concern.kind, workspace.files().path_of(attention.concern.origin));
        // An object may go by an edit to another file than its own, and then any edit may be the cause.
        attention.is_accepted = if changes.contains(&file) {
            workspace.config.accepts(kind, &file)
        } else {
            let is_accepted = |path: &str| workspace.config.accepts(kind, path);
            *accepts_all
                .entry(kind)
                .or_insert_with(|| changes.iter().next().is_some() && changes.iter().all(is_accepted))
        };
    }
    let mut add_loosening = |message: String, file: String, origin: Origin| {
        let concern = Concern::new(AttentionKind::LooserConfiguration, message, origin);
        review.attention.push(Attention::new(concern, file, None));
    };
    if let Some(words) = &workspace.loosening {
        add_loosening(words.trim_end_matches('.').to_owned(), workspace.config.file.clone(), Origin::NONE);
    }
    for (rule, at) in &analysis.judged.newly_allowed {
        add_loosening(format!("A comment allows a new finding of `{rule}`"), workspace.files().path_of(*at), *at);
    }
    review.attention.sort_by_key(|attention| attention.concern.kind);
    (review.added_images, review.removed_images) = images(analysis, &earlier);
    review
}

/// What each object was before the change. The base commit was applied too, so it wins over an older baseline.
struct Earlier<'a> {
    clusters: &'a Clusters,
    in_base: FxHashMap<(Option<ClusterKey>, &'a str, &'a ObjectId), &'a Planned>,
}

impl<'a> Earlier<'a> {
    fn new(analysis: &'a Analysis<'_>) -> Self {
        let mut earlier = Self { clusters: &analysis.compared.clusters, in_base: FxHashMap::default() };
        for planned in analysis.compared.base.iter().flat_map(|base| &base.plan.resources) {
            if planned.action.is_some() {
                earlier.in_base.insert(earlier.key(planned), planned);
            }
        }
        earlier
    }

    fn key(&self, planned: &'a Planned) -> (Option<ClusterKey>, &'a str, &'a ObjectId) {
        (planned.placement.as_ref().map(|placement| self.clusters.key(placement)), &planned.target, &planned.id)
    }

    fn of(&self, planned: &'a Planned) -> Option<&'a Node> {
        self.in_base.get(&self.key(planned)).map_or(planned.before(), |in_base| in_base.after())
    }
}

/// Each as its target, and its kind and name.
fn new_roles(resources: &[Planned]) -> FxHashSet<(&str, [&str; 2])> {
    let is_new_role = |it: &&Planned| {
        it.action == Some(Action::Create)
            && it.id.kind.ends_with("Role")
            && it.manifest.get("rules").is_some_and(|rules| !rules.is_blank())
    };
    resources.iter().filter(is_new_role).map(|it| (it.target.as_str(), [&*it.id.kind, &*it.id.name])).collect()
}

/// By the addresses of a CRD's two trees, which its clusters share.
type Redefinitions<'a> = OnceMap<[usize; 2], Arc<Redefinition<'a>>>;

fn meaning_of<'a>(
    planned: &'a Planned,
    before: Option<&'a Node>,
    neighbours: &Neighbours<'_>,
    redefinitions: &Redefinitions<'a>,
    mask: &Mask,
) -> (Meaning, Vec<Concern>) {
    let (mut meaning, mut concerns, id) = (Meaning::default(), Vec::new(), &planned.id);
    let mut add = |kind, words: &str| concerns.push(Concern::about(id, kind, words, Origin::NONE));
    match planned.action {
        None => return (meaning, concerns),
        Some(Action::Delete) => add(AttentionKind::Deletion, "is deleted"),
        Some(Action::Recreate) if !planned.is_rerun_hook() => {
            add(AttentionKind::Recreation, "is deleted and created again")
        }
        Some(_) => {}
    }
    if let Some((before, after)) = before.zip(planned.after()) {
        if id.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            let compare = || Arc::new(Redefinition::between(before, after));
            let redefinition = redefinitions.get_or_init(&[before, after].map(Node::address), compare);
            let change = redefinition.change(&neighbours.defined_by(planned));
            if !change.losses.is_empty() {
                let affected = review::whom_it_affects(&[&change]);
                let message = format!("CRD `{}` {}{affected}", change.kind, change.losses.join("; "));
                concerns.push(Concern::new(AttentionKind::CrdLoss, message, Origin::NONE));
            }
            meaning.definition = Some(change);
        } else if (id.is("", "ConfigMap") || id.is("", "Secret"))
            && before.at(&["metadata", "name"]) == after.at(&["metadata", "name"])
        {
            meaning.stale_pods = neighbours.stale_pods(planned, [before, after]);
        }
    }
    // The releases that it upgrades speak for it.
    if planned.upgrades.is_empty() {
        concerns.extend(masked_concerns(planned, before, mask));
    }
    (meaning, concerns)
}

/// They are found in the real objects, so that a mask hides none, and worded from the masked ones.
fn masked_concerns(planned: &Planned, before: Option<&Node>, mask: &Mask) -> Vec<Concern> {
    let id = &planned.id;
    let real = review::concerns(Sides { id, before, after: planned.after() });
    if real.is_empty() {
        return real;
    }
    let [before, after] = planned.masked_sides(before, mask);
    let mut shown = review::concerns(Sides { id, before: before.as_ref(), after: after.as_ref() });
    shown.retain(|concern| real.iter().any(|it| it.kind == concern.kind));
    for Concern { kind, origin, .. } in real {
        if shown.iter().all(|concern| concern.kind != kind) {
            shown.push(Concern::about(id, kind, "changes in a masked value", origin));
        }
    }
    shown
}

/// Those that the changed objects of some cluster newly run, and those that they stop running.
fn images<'a>(analysis: &'a Analysis<'_>, earlier: &Earlier<'a>) -> (BTreeSet<String>, BTreeSet<String>) {
    let mut by_cluster: BTreeMap<Option<ClusterKey>, [BTreeSet<String>; 2]> = BTreeMap::new();
    for planned in &analysis.plan().resources {
        if planned.action.is_none() || planned.is_pending || review::is_indirect(&planned.id, &planned.manifest) {
            continue;
        }
        let [old, new] = [earlier.of(planned), planned.after()].map(|it| it.map(review::images_of).unwrap_or_default());
        if old == new {
            continue;
        }
        let cluster = planned.placement.as_ref().map(|placement| analysis.compared.clusters.key(placement));
        let sides = planned.masked_sides(earlier.of(planned), &analysis.workspace.mask);
        for (images, side) in by_cluster.entry(cluster).or_default().iter_mut().zip(&sides) {
            let shown = side.iter().flat_map(review::images_of).filter(|image| !image.contains(HIDDEN));
            images.extend(shown);
        }
    }
    let (mut added, mut removed) = (BTreeSet::new(), BTreeSet::new());
    for [before, after] in by_cluster.values() {
        added.extend(after.difference(before).cloned());
        removed.extend(before.difference(after).cloned());
    }
    removed.retain(|image| !added.contains(image));
    (added, removed)
}
