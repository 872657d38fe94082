//! Plays one apply through: merge, decode, default, compare.

use rustc_hash::FxHashMap;

use super::dropped_fields::is_decoded_by_flux;
use super::merge::{self, ServerSide, without_nulls};
use super::planned::{Caveat, Ineffective};
use super::store::{self, stored};
use super::verdict::Evidence;
use super::{Planned, Planner, platform};
use crate::baseline::{ObjectId, State, Stored, means_none};
use crate::discover::Output;
use crate::gitops::{ApplyOptions, is_partial_on_purpose};
use crate::mask::is_last_applied;
use crate::render::Object;
use crate::schema::{Schema, Version};
use crate::text::Markup;
use crate::validate::difference::{Difference, differences};
use crate::validate::tree::{self, is_default};
use crate::validate::{Action, ApplyProblem, Correction, ProblemKind};
use crate::yaml::{Node, Path, Step};

/// One manifest on its way to the server.
pub(super) struct Apply<'a> {
    pub planner: &'a Planner<'a>,
    pub output: &'a Output,
    pub manifest: &'a Node,
    pub schema: &'a Schema,
    pub options: &'a ApplyOptions,
    /// That of the cluster, if it is stated.
    pub version: Option<Version>,
}

struct Merged {
    new: Node,
    patch: Option<Node>,
    merge_problems: Vec<ApplyProblem>,
}

impl Planner<'_> {
    /// The apply of the manifest as it is. `prior` is unsealed, which may have left values uncompared.
    pub(super) fn play(
        &self,
        output: &Output,
        id: ObjectId,
        object: &Object,
        prior: Option<&Stored>,
        is_uncompared: bool,
    ) -> Planned {
        let manifest = &object.node;
        let (schema, options) =
            (self.catalog.schema(output.into(), manifest), self.config.apply_options(output, manifest));
        let mut planned = Planned::new(&output.target, id, manifest, schema.clone());
        if is_uncompared {
            planned.caveats.push(Caveat::UncomparedSecret);
        }
        planned.namespace = self.namespace(output, &planned.id, prior);
        planned.placement.clone_from(&output.placement);
        planned.is_decoded_by_flux = is_decoded_by_flux(&output.delivery, &planned.id, &schema);
        planned.deployer_namespace = output.delivery.namespace().filter(|own| **own == planned.namespace).cloned();

        let version = self.config.version_at(output.placement.as_deref());
        let apply = Apply { planner: self, output, manifest, schema: &schema, options: &options, version };
        match prior {
            Some(prior) if prior.is_manifest(manifest) => {}
            Some(prior) if ObjectId::of(&prior.node).name == planned.id.name => {
                self.catalog.memory.recall(&apply, Some(prior), &mut planned, |planned| apply.update(prior, planned));
            }
            Some(predecessor) => apply.create(Some(predecessor), &mut planned),
            None => self.catalog.memory.recall(&apply, None, &mut planned, |planned| apply.create(None, planned)),
        }
        if planned.action.is_none()
            && self.catalog.withdraws(output.into(), &planned.id, manifest)
            && let Some(problem) = apply.unserved(&planned.id, None)
        {
            (planned.action, planned.problems) = (Some(Action::Invalid), vec![problem]);
        }
        if is_partial_on_purpose(manifest) && prior.is_none_or(|prior| prior.state != State::Live) {
            let is_absent = |it: &&mut ApplyProblem| manifest.follow(&it.path.0).is_none_or(|value| !value.is_scalar());
            for problem in
                planned.problems.iter_mut().filter(|it| it.kind != ProblemKind::UnknownField).filter(is_absent)
            {
                problem.doubt.get_or_insert_with(|| "it may only amend an object that is there".into());
            }
        }
        if object.is_unsure {
            planned.doubt_problems("something that was not read may change it");
            planned.ineffective.clear();
        }
        if planned.action.is_some() {
            let is_unserved = planned.problems.iter().any(|it| it.kind == ProblemKind::Unserved && it.doubt.is_none());
            if !schema.is_known() && !is_unserved {
                planned.caveats.push(Caveat::NoSchema);
            }
            if schema.catalogued_from.is_some() {
                planned.caveats.push(Caveat::Catalogued);
            }
            if is_awaiting_values(manifest) {
                planned.caveats.push(Caveat::Templated);
            }
        }
        planned.history.clone_from(&object.history);
        planned.options = Some(options);
        explain_retyping(&mut planned, output);
        planned
    }
}

/// More quotes do not help where the deployer has made another type of a string.
fn explain_retyping(planned: &mut Planned, output: &Output) {
    for problem in &mut planned.problems {
        let mut writes = planned.history.iter().flat_map(|edit| &edit.journal.writes);
        let Some(write) = writes.rfind(|write| write.path == problem.path) else { continue };
        let is_retyped = write.after.as_ref().is_some_and(|after| after.is_scalar() && after.as_str().is_none());
        if is_retyped
            && let Some(written) = write.before.as_ref().and_then(Node::as_str)
            && let Some(help) = output.delivery.help_with_quotes(written)
            && matches!(problem.correction, Some(Correction::Quoted))
        {
            problem.help = Some(help.to_owned());
        }
    }
}

/// Scripts and configuration files are full of `${…}`, so only a value that is nothing else counts.
pub fn is_awaiting_values(manifest: &Node) -> bool {
    let mut found = false;
    manifest.walk(&mut |node| found |= Markup::spanning(node.text()).is_some_and(|kind| kind != Markup::Reference));
    found
}

impl Apply<'_> {
    /// Only what an apply can write, in the manifest's own namespace so that its spelling makes no difference.
    pub(super) fn writable(&self, object: &Node) -> Node {
        let mut object = store::without_server_fields(object);
        if let Some(metadata) = object.get_mut("metadata") {
            match self.manifest.at(&["metadata", "namespace"]) {
                Some(namespace) => metadata.set("namespace", namespace.clone()),
                None => metadata.remove("namespace"),
            };
            if let Some(annotations) = metadata.get_mut("annotations").and_then(Node::entries_mut) {
                annotations.retain(|entry| !is_last_applied(&entry.key) || means_none(entry.value.text()));
            }
        }
        let is_encoded = self.output.delivery.encodes_string_data() && self.schema.name() == "Secret";
        if is_encoded { store::with_string_data_encoded(&object) } else { object }
    }

    pub(super) fn created(&self, manifest: &Node) -> Node {
        stored(&if self.options.server_side { manifest.clone() } else { without_nulls(manifest) }, None, self.schema)
    }

    fn old(&self, prior: &Stored) -> Node {
        let view = store::as_version_of(&self.writable(&prior.node), self.manifest);
        if prior.state == State::Manifest { self.created(&view) } else { stored(&view, None, self.schema) }
    }

    fn merge(&self, old: &Node, managed_fields: &[Node], original: Option<&Node>, desired: &Node) -> Merged {
        let (merged, patch, merge_problems) = if self.options.server_side {
            let server_side = ServerSide::new(old, managed_fields, original, self.schema, self.options);
            let (first, merge_problems) = server_side.apply(desired);
            // If its second apply is refused, kubectl only warns.
            let is_valid = |merged: &Node| {
                let outcome = self.check(&stored(merged, Some(old), self.schema), Some(old));
                outcome.problems.iter().all(|problem| problem.doubt.is_some())
            };
            let second = server_side.apply_again(desired).filter(|second| is_valid(&first) && is_valid(second));
            (second.unwrap_or(first), None, merge_problems)
        } else {
            let patch = merge::three_way(original, old, desired, self.schema);
            let mut problems = Vec::new();
            merge::check_order(&patch, self.schema, &Path::default(), &mut problems);
            (merge::apply_patch(old, &patch, self.schema), Some(patch), problems)
        };
        Merged { new: stored(&merged, Some(old), self.schema), patch, merge_problems }
    }

    fn create(&self, predecessor: Option<&Stored>, planned: &mut Planned) {
        let desired = self.writable(self.manifest);
        let new = self.created(&desired);
        planned.former_name = predecessor.map(|prior| ObjectId::of(&prior.node).name);
        planned.before = predecessor.map(|prior| self.comparable(self.old(prior)));
        planned.action = Some(if predecessor.is_some() { Action::Update } else { Action::Create });
        self.judge(
            Evidence { desired: &desired, fresh: &new, new: &new, old: None, prior: None, merge_problems: Vec::new() },
            planned,
        );
        planned.after = Some(self.comparable(new));
    }

    fn update(&self, prior: &Stored, planned: &mut Planned) {
        let (desired, old) = (self.writable(self.manifest), self.old(prior));
        let original = prior.original().map(|original| self.writable(original));
        let live = if prior.state == State::Live { Some(&prior.node) } else { None };
        let managed_fields = live.map_or(&[][..], |live| live.items_at(&["metadata", "managedFields"]));
        let Merged { mut new, patch, merge_problems } = self.merge(&old, managed_fields, original.as_ref(), &desired);
        if live.is_some() {
            platform::inject_again(&mut new, &old, original.as_ref(), self.schema, self.planner.config);
            let knows_defaults = self.schema.is_known() && self.schema.catalogued_from.is_none();
            if !knows_defaults && let Some(original) = &original {
                platform::keep_unknown_defaults(&mut new, &old, original);
            }
        }
        let is_edited = original.as_ref() != Some(&desired);
        if !is_edited && new == old && merge_problems.is_empty() {
            return;
        }

        let (mut before, after) = (self.comparable(old.clone()), self.comparable(new.clone()));
        // Without a schema, nothing says that `acme.io/v2` is served, or means what `acme.io/v1` did.
        if !self.schema.is_known()
            && live.is_none()
            && let Some(version) = prior.node.get("apiVersion")
        {
            before.set("apiVersion", version.clone());
        }
        planned.action = if before == after { None } else { Some(Action::Update) };
        (planned.before, planned.after, planned.patch) = (Some(before), Some(after), patch);
        let fresh = self.created(&desired);
        let (old, prior) = (Some(&old), Some(prior));
        self.judge(Evidence { desired: &desired, fresh: &fresh, new: &new, old, prior, merge_problems }, planned);
        if is_edited
            && planned.problems.is_empty()
            && let Some(original) = &original
        {
            planned.ineffective = self.ineffective(original, &desired, &fresh);
        }
        let (Some(live), Some(_)) = (live, planned.action) else { return };
        if self.options.server_side && !merge::is_ownership_known(live) {
            planned.caveats.push(Caveat::UnknownOwners);
        } else if !self.options.server_side && original.is_none() {
            planned.caveats.push(Caveat::UnknownOriginal);
        }
    }

    /// Without the ignored fields, and without the copies that the server keeps of others.
    fn comparable(&self, mut object: Node) -> Node {
        let kind = self.manifest.text_at(&["kind"]);
        if self.schema.is_builtin() {
            tree::edit_structs(&mut object, self.schema, &mut |schema, node| match schema.name() {
                "PodSpec" => drop(node.remove("serviceAccount")),
                "ServiceSpec" if node.items_at(&["clusterIPs"]).len() == 1 => drop(node.remove("clusterIPs")),
                _ => {}
            });
        }
        for rule in self.planner.config.ignore.iter().filter(|rule| rule.applies_to(kind)) {
            rule.field.remove(&mut object);
        }
        object
    }

    /// The edits that a new object would show and an updated one would not. Drift is left out of it: a field that
    /// stays because somebody else owns it has been handed over, not lost.
    fn ineffective(&self, original: &Node, desired: &Node, fresh: &Node) -> Vec<Ineffective> {
        let old = self.created(&store::as_version_of(original, self.manifest));
        let updated = self.merge(&old, &[], Some(original), desired).new;
        let [old, updated, fresh] = [old, updated, fresh.clone()].map(|object| self.comparable(object));
        let missed: FxHashMap<String, Option<Node>> = differences(&updated, &fresh, self.schema)
            .into_iter()
            .map(|missed| (missed.path.to_string(), missed.before))
            .collect();
        let is_ineffective = |edit: &Difference| {
            missed.get(&edit.path.to_string()) == Some(&edit.before)
                && edit.before.iter().chain(&edit.after).any(|value| !is_default(value))
                && !self.leaves_choice_to_server(edit)
        };
        let edits = differences(&old, &fresh, self.schema).into_iter().filter(is_ineffective);
        edits
            .map(|edit| Ineffective { is_removal: edit.after.as_ref().is_none_or(is_default), path: edit.path })
            .collect()
    }

    /// To drop a Service's address or node port is to accept any, and so the old one too.
    fn leaves_choice_to_server(&self, edit: &Difference) -> bool {
        let key = edit.path.0.last().and_then(Step::as_key).unwrap_or_default();
        self.schema.name() == "Service"
            && matches!(key, "clusterIP" | "clusterIPs" | "nodePort" | "healthCheckNodePort" | "ipFamilies")
            && edit.before.as_ref().is_some_and(|before| before.text() != "None")
    }
}
