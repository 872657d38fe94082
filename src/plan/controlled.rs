//! Has the controller's say on an apply: what it skips, ignores, forces and objects to.

use super::{Planned, Planner, Unapplied, chart_noise};
use crate::baseline::{ObjectId, State, Stored};
use crate::discover::{Output, RootKind};
use crate::gitops::{Delivery, Existing, Recreation};
use crate::render::Object;
use crate::validate::difference::differences;
use crate::validate::{Action, ApplyProblem, ProblemKind};
use crate::yaml::{Node, Path};

impl Planner<'_> {
    /// `prior` is the same object in the baseline, or for a generated one perhaps its predecessor.
    pub(super) fn predict(
        &self,
        output: &Output,
        id: ObjectId,
        object: &Object,
        prior: Option<&Stored>,
    ) -> Option<Planned> {
        let objection = self.new_objection(output, &id, object, prior);
        let is_settled = |prior: &Stored| {
            prior.is_manifest(&object.node)
                && objection.is_none()
                && !self.catalog.withdraws(output.into(), &id, &object.node)
        };
        if prior.is_some_and(is_settled) {
            return None;
        }
        let controller = output.delivery.controller();
        let unsealed = prior.filter(|prior| prior.sealed).map(|prior| self.sealer.unseal(prior, &object.node));
        let is_uncompared = unsealed.as_ref().is_some_and(|(_, is_uncompared)| *is_uncompared);
        let prior = unsealed.as_ref().map(|(prior, _)| prior).or(prior);
        if !is_uncompared && prior.is_some_and(is_settled) {
            return None;
        }
        let own = prior.filter(|prior| ObjectId::of(&prior.node).name == id.name);
        // Only a deployer's own earlier output says which objects were hooks, or from `crds/`.
        if let Some(own) = own.filter(|own| own.delivery.is_some() && controller.gives_up(&own.node, &object.node)) {
            return Some(self.deletion_from(output, &id, own));
        }
        let live = own.filter(|prior| prior.state == State::Live).map(|prior| &prior.node);
        let ignored = own.and_then(|own| Some((own, controller.ignored_fields(&object.node)?)));

        let mut sent = object.clone();
        if let Some(live) = live {
            sent.node = output.delivery.with_marks(&sent.node, live);
        }
        if let Some((own, fields)) = ignored.as_ref().filter(|(_, fields)| !fields.are_sent) {
            sent.node = fields.restore(&sent.node, &own.node);
        }
        let mut planned = self.play(output, id, &sent, prior, is_uncompared);
        planned.waits_for = controller.apply_waits_for(&object.node);
        planned.alone_waits_for = controller.lone_edit_waits_for(&object.node);
        force(&mut planned, &output.delivery, own);
        if own.is_some_and(|own| expires(&own.node)) && !planned.is_forced && !controller.restores_missing_objects() {
            doubt_immutable_changes(&mut planned);
        }
        if object.is_from_chart {
            chart_noise::fold(&mut planned);
        }
        if let Some((own, fields)) = ignored {
            let original = own.original().unwrap_or(&object.node);
            let rest = fields.restore(&object.node, original);
            if fields.are_sent && rest == *original {
                planned.alone_waits_for.get_or_insert("a sync, which ignored fields do not start");
            } else if !fields.are_sent && rest != object.node {
                let surprise = if object.is_unsure { None } else { Some(first_edit(&rest, &object.node, &planned)) };
                planned.unapplied = Some(Unapplied { action: Action::Update, reason: fields.reason, surprise });
                planned.manifest = object.node.clone();
            }
            if fields.may_be_more && !fields.are_sent {
                planned.doubt_problems("a jq expression may have it ignored");
            }
        }
        let existing = live.map(Existing::Live).or(own.map(|_| Existing::Something)).unwrap_or(Existing::Nothing);
        if let Some(reason) = controller.skips(&object.node, existing) {
            // Nobody edited what a chart prints.
            let original = if object.is_from_chart { None } else { own.and_then(Stored::original) };
            skip(&mut planned, reason, &output.delivery, original);
        } else if let Some(objection) = objection {
            (planned.action, planned.problems) = (Some(Action::Invalid), vec![objection]);
        }
        let has_news = !planned.ineffective.is_empty() || !planned.caveats.is_empty() || planned.unapplied.is_some();
        if planned.action.is_some() || planned.restarts || has_news { Some(planned) } else { None }
    }

    /// One that the object's earlier manifest and deployer did not give cause for.
    fn new_objection(
        &self,
        output: &Output,
        id: &ObjectId,
        object: &Object,
        prior: Option<&Stored>,
    ) -> Option<ApplyProblem> {
        if object.is_unsure {
            return None;
        }
        let is_namespaced = self.catalog.scope(id) == Some(false);
        let objection = output.delivery.controller().objection(&object.node, is_namespaced)?;
        let former = prior.and_then(|prior| prior.delivery.as_ref()).unwrap_or(&output.delivery).controller();
        let before = prior.and_then(Stored::original).and_then(|original| former.objection(original, is_namespaced));
        if before.is_some_and(|before| before.kind == objection.kind) {
            return None;
        }
        let is_rooted = output.placement.as_ref().is_some_and(|at| at.root.kind == RootKind::SelfDeploying);
        let problem = ApplyProblem::invalid(objection.path, objection.message)
            .help(objection.help)
            .doubted((!is_rooted).then_some("a parent that was not found may patch its deployer"));
        Some(problem.of_kind(ProblemKind::Objection))
    }
}

fn first_edit(old: &Node, new: &Node, planned: &Planned) -> Path {
    differences(old, new, &planned.schema).into_iter().next().map(|edit| edit.path).unwrap_or_default()
}

/// Whether it is a Job that Kubernetes deletes some time after it ends. A suspended one never ends.
fn expires(object: &Node) -> bool {
    let id = ObjectId::of(object);
    let has_time_to_live = object.at(&["spec", "ttlSecondsAfterFinished"]).is_some_and(|it| !it.is_null());
    id.group == "batch" && id.kind == "Job" && has_time_to_live && object.text_at(&["spec", "suspend"]) != "true"
}

fn doubt_immutable_changes(planned: &mut Planned) {
    for problem in planned.problems.iter_mut().filter(|problem| problem.action == Action::Recreate) {
        problem.doubt.get_or_insert_with(|| "`ttlSecondsAfterFinished` may have deleted the Job by then".into());
    }
}

/// The controller looks at the live object's annotations as well as the manifest's.
fn force(planned: &mut Planned, delivery: &Delivery, prior: Option<&Stored>) {
    let objects = [&planned.manifest].into_iter().chain(prior.map(|prior| &prior.node));
    let recreation = objects.map(|object| delivery.controller().recreation(object)).max();
    planned.is_forced = recreation > Some(Recreation::Never);
    if recreation == Some(Recreation::Always) && planned.action == Some(Action::Update) && prior.is_some() {
        let message = "it is replaced by force, which deletes and creates it for any change";
        let problem = ApplyProblem::new(Action::Recreate, Path::default(), message);
        (planned.action, planned.problems) = (Some(Action::Recreate), vec![problem.of_kind(ProblemKind::Objection)]);
    }
}

/// The edit that first has an object skipped is no surprise to its author.
fn skip(planned: &mut Planned, reason: &'static str, delivery: &Delivery, original: Option<&Node>) {
    planned.withhold(reason);
    let was_skipped = |original: &&Node| {
        let controller = delivery.controller();
        // What is never applied at all is kept for another tool.
        controller.skips(original, Existing::Something).is_some()
            && controller.skips(original, Existing::Nothing).is_none()
    };
    let edited = original.filter(was_skipped).filter(|original| **original != planned.manifest);
    let surprise = edited.map(|original| first_edit(original, &planned.manifest, planned));
    if let Some(unapplied) = &mut planned.unapplied {
        unapplied.surprise = surprise;
    }
}
