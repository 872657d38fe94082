//! Decides whether the server would refuse an apply, and why.

use rustc_hash::FxHashSet;

use super::definitions::Upkeep;
use super::planned::Caveat;
use super::predict::Apply;
use super::store::without_server_fields;
use super::{Planned, merge};
use crate::baseline::{ObjectId, State, Stored, means_none};
use crate::schema::Version;
use crate::validate::difference::differences;
use crate::validate::{
    Action, ApplyProblem, Doubt, Outcome, ProblemKind, Update, check_object, check_structure, stale_version,
};
use crate::yaml::{self, Node, Path, Step};

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// All but `desired` and `prior` are in their stored form.
pub(super) struct Evidence<'a> {
    pub desired: &'a Node,
    /// The manifest, created from nothing.
    pub fresh: &'a Node,
    pub new: &'a Node,
    pub old: Option<&'a Node>,
    pub prior: Option<&'a Stored>,
    pub merge_problems: Vec<ApplyProblem>,
}

impl Evidence<'_> {
    fn live(&self) -> Option<&Node> {
        self.prior.filter(|prior| prior.state == State::Live).map(|prior| &prior.node)
    }
}

fn texts(problems: &[ApplyProblem]) -> FxHashSet<String> {
    problems.iter().map(ApplyProblem::to_string).collect()
}

/// `known` is called only if there is something to look up.
fn doubt_known(problems: Vec<ApplyProblem>, known: impl FnOnce() -> Vec<ApplyProblem>) -> Vec<ApplyProblem> {
    let known = if problems.is_empty() { FxHashSet::default() } else { texts(&known()) };
    let doubt = |problem: ApplyProblem| {
        let is_known = known.contains(&problem.to_string());
        ApplyProblem { is_old: is_known, ..problem.doubted(is_known.then_some(Doubt::AlreadyThere)) }
    };
    problems.into_iter().map(doubt).collect()
}

impl Apply<'_> {
    pub fn judge(&self, mut evidence: Evidence, planned: &mut Planned) {
        let mut problems = Vec::from_iter(self.unserved(&planned.id, evidence.live()));
        let original = evidence.prior.and_then(Stored::original).map(without_server_fields);
        let as_written = |manifest: &Node| self.as_written(manifest, evidence.live());
        problems.extend(doubt_known(as_written(evidence.desired), || original.iter().flat_map(as_written).collect()));
        planned.advice.extend(problems.extract_if(.., |problem| problem.kind == ProblemKind::Advice));
        planned.advice.retain(|advice| !advice.is_old);
        if evidence.prior.is_none() {
            // Whoever takes up such a CRD has a way to apply it. Only one that grows to that size is news.
            problems.retain(|problem| problem.doubt != Some(Doubt::ModeUnknown));
        }
        problems.append(&mut evidence.merge_problems);
        problems.extend(evidence.live().and_then(|live| stale_version(self.manifest, live)));
        // What the server cannot read, it does not validate.
        if problems.iter().all(|problem| problem.doubt.is_some()) && evidence.old != Some(evidence.new) {
            problems.extend(self.as_stored(&evidence, planned));
        }
        if let Some(stated) = self.version.filter(|stated| *stated > Version::NEWEST) {
            for problem in problems.iter_mut().filter(|problem| problem.may_be_new && problem.doubt.is_none()) {
                problem.doubt =
                    Some(format!("patchlint knows Kubernetes up to {}, not {stated}", Version::NEWEST).into());
            }
        }
        for problem in problems.iter_mut().filter(|problem| problem.is_old && !problem.path.0.is_empty()) {
            let steps = &problem.path.0;
            problem.is_old = original.as_ref().is_some_and(|it| it.follow(steps) == evidence.desired.follow(steps));
        }
        self.heed_upkeep(&planned.id, &mut problems);
        let decisive = problems.iter().find(|problem| problem.doubt.is_none()).or(problems.first());
        if let Some(action) = decisive.map(|problem| problem.action) {
            problems.retain(|problem| problem.action == action);
            (planned.action, planned.problems) = (Some(action), problems);
        }
    }

    /// Says where the CRD that refuses is one that Helm leaves as it is.
    fn heed_upkeep(&self, id: &ObjectId, problems: &mut [ApplyProblem]) {
        let catalog = self.planner.catalog;
        if problems.is_empty() {
            return;
        }
        let Some(upkeep @ (Upkeep::Left | Upkeep::Outdated | Upkeep::Absent)) = catalog.upkeep(self.output.into(), id)
        else {
            return;
        };
        for problem in problems {
            if upkeep != Upkeep::Left {
                let help = "The change has a newer CRD, but the cluster keeps what it has. For a chart's `crds/`, \
                    set `upgrade.crds: CreateReplace` in the HelmRelease.";
                problem.help = Some(help.to_owned());
            }
            if catalog.has_unread_definitions {
                problem.doubt.get_or_insert_with(|| "a deployer that was not followed may apply a newer CRD".into());
            }
        }
    }

    /// Whether [`Self::judge`] would find anything in a creation.
    pub fn has_fault(&self) -> bool {
        if self.unserved(&ObjectId::of(self.manifest), None).is_some() {
            true
        } else if self.is_definition() || self.schema.name() == "ConfigMap" {
            // These are mostly text, and cost more to recognise than to judge.
            self.has_faulty_content()
        } else {
            self.planner.catalog.memory.has_fault(self, || self.has_faulty_content())
        }
    }

    fn has_faulty_content(&self) -> bool {
        let mut desired = self.writable(self.manifest);
        if self.is_definition() {
            if self.planner.config.is_mode_known(self.output) && self.too_large(&desired).is_some() {
                return true;
            }
            self.planner.catalog.memory.drop_sound_schemas(&mut desired);
        }
        if !self.as_written(&desired, None).is_empty() {
            return true;
        }
        let outcome = self.check(&self.created(&desired), None);
        !outcome.problems.is_empty() || !outcome.advice.is_empty()
    }

    pub(super) fn check(&self, object: &Node, old: Option<&Node>) -> Outcome {
        check_object(object, old, self.schema, self.version)
    }

    fn as_written(&self, manifest: &Node, live: Option<&Node>) -> Vec<ApplyProblem> {
        let mut problems = check_structure(manifest, live, self.schema, self.version);
        if self.output.delivery.is_helm() && !self.options.server_side {
            for problem in problems.iter_mut().filter(|it| it.kind == ProblemKind::UnknownField) {
                problem.doubt.get_or_insert_with(|| "Helm lets it through unless it applies server-side".into());
            }
        }
        if self.options.server_side {
            merge::check_mergeable(manifest, self.schema, &mut Path::default(), &mut problems);
        }
        problems.extend(self.too_large(manifest));
        problems
    }

    fn is_definition(&self) -> bool {
        self.schema.name() == "CustomResourceDefinition"
    }

    fn too_large(&self, manifest: &Node) -> Option<ApplyProblem> {
        let annotations = manifest.entries_at(&["metadata", "annotations"]);
        let own: usize = annotations.iter().map(|entry| entry.key.len() + entry.value.text().len()).sum();
        let room = MAX_ANNOTATION_BYTES.saturating_sub(own + self.planner.config.annotation().len());
        if own > MAX_ANNOTATION_BYTES {
            Some(ApplyProblem::invalid(Path::of_keys(&["metadata", "annotations"]), "hold more than 256 KiB"))
        } else if !self.options.server_side
            && !self.output.delivery.is_helm()
            && keeps_last_applied(manifest, self.planner.config.annotation())
            && yaml::is_json_longer(manifest, room)
        {
            let message = "it is too large for client-side apply, which copies it into annotations of at most 256 KiB";
            let help =
                "Apply it server-side, and tell patchlint so with --server-side or `diff.apply` in .patchlint.yaml.";
            let doubt =
                (self.is_definition() && !self.planner.config.is_mode_known(self.output)).then_some(Doubt::ModeUnknown);
            Some(ApplyProblem::invalid(Path::default(), message).help(help).doubted(doubt))
        } else {
            None
        }
    }

    fn as_stored(&self, evidence: &Evidence, planned: &mut Planned) -> Vec<ApplyProblem> {
        let outcome = self.check(evidence.new, evidence.old);
        if outcome.skipped_rules {
            planned.caveats.push(Caveat::SkippedRules);
        }
        planned.advice.extend(outcome.advice);
        let Some(old) = evidence.old else { return once_per_exclusion(outcome.problems) };
        if !planned.advice.is_empty() {
            let known = texts(&self.check(old, None).advice);
            planned.advice.retain(|advice| !known.contains(&advice.to_string()));
        }

        let mut problems = doubt_known(outcome.problems, || self.check(old, None).problems);
        if evidence.live().is_some() {
            // A cluster that holds the fault has accepted it. A CRD excuses it only in a part that is unchanged.
            let is_same = |path: &Path| {
                let is_exact = self.schema.catalogued_from.is_none();
                let steps = if is_exact { ratcheted_part(path, evidence.new) } else { &path.0 };
                self.schema.is_builtin() || old.follow(steps) == evidence.new.follow(steps)
            };
            problems.retain_mut(|problem| {
                problem.doubt.take_if(|doubt| *doubt == Doubt::AlreadyThere).is_none() || !is_same(&problem.path)
            });
        }
        let (mut immutable, invalid): (Vec<_>, Vec<_>) =
            problems.into_iter().partition(|problem| problem.action == Action::Recreate);
        let differences = differences(old, evidence.new, self.schema);
        let forbids_expansion = &|class: &str| self.planner.catalog.forbids_expansion(class);
        let (new, live, schema, version) = (evidence.new, evidence.live(), self.schema, self.version);
        immutable.extend(
            Update { old, new, schema, version, differences: &differences, live, forbids_expansion }.refusals(),
        );
        if invalid.is_empty() && immutable.is_empty() {
            return Vec::new();
        }

        // Neither deleting the object nor clearing a field helps a manifest that is invalid by itself.
        let on_creation = self.check(evidence.fresh, None).problems;
        let fresh_faults = texts(&on_creation);
        let (mut own, inherited): (Vec<_>, Vec<_>) =
            invalid.into_iter().partition(|problem| fresh_faults.contains(&problem.to_string()));
        if own.is_empty() {
            own = doubt_known(on_creation, || self.check(old, None).problems);
        }
        [once_per_exclusion(own), immutable, self.leftovers(inherited, evidence)].concat()
    }

    /// Problems that a valid manifest meets only because of what the object already holds.
    fn leftovers(&self, problems: Vec<ApplyProblem>, evidence: &Evidence) -> Vec<ApplyProblem> {
        let is_leftover = |problem: &ApplyProblem| {
            evidence.new.follow(&problem.path.0).is_some() && evidence.fresh.follow(&problem.path.0).is_none()
        };
        let (leftovers, others): (Vec<_>, Vec<_>) = problems.into_iter().partition(is_leftover);
        if leftovers.is_empty() {
            let help = "The manifest is valid alone, but not merged with the live object. Edit the live object to agree with it.";
            return others.into_iter().map(|problem| problem.help(help)).collect();
        }
        let explain = |problem: ApplyProblem| {
            let key = problem.path.0.last().and_then(Step::as_key).unwrap_or_default();
            let how = if self.options.server_side { ", and apply it once client-side" } else { "" };
            let help =
                format!("The object keeps `{key}` from before. To clear it, write `{key}: null` in the manifest{how}.");
            problem.help(help)
        };
        leftovers.into_iter().map(explain).collect()
    }
}

/// What must be unchanged for a CRD to let a fault at `path` stay: the list that it is in, or the map that lacks it.
fn ratcheted_part<'a>(path: &'a Path, object: &Node) -> &'a [Step] {
    let present = path.0.len().saturating_sub(object.follow(&path.0).is_none().into());
    &path.0[..path.0.iter().position(|step| step.as_key().is_none()).unwrap_or(present)]
}

pub(super) fn keeps_last_applied(manifest: &Node, annotation: &str) -> bool {
    !means_none(annotation) && !means_none(manifest.text_at(&["metadata", "annotations", annotation]))
}

/// Fields that exclude each other each have a problem, but they are one cause.
fn once_per_exclusion(mut problems: Vec<ApplyProblem>) -> Vec<ApplyProblem> {
    problems.dedup_by(|later, earlier| {
        let parents = [&later.path, &earlier.path].map(|path| path.0.split_last().map(|(_, parent)| parent));
        later.kind == ProblemKind::Exclusive && earlier.kind == ProblemKind::Exclusive && parents[0] == parents[1]
    });
    problems
}
