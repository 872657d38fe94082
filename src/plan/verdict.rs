//! Decides whether the server would refuse an apply, and why.

use rustc_hash::FxHashSet;

use super::planned::Caveat;
use super::predict::Apply;
use super::store::without_server_fields;
use super::{Planned, merge};
use crate::baseline::{ObjectId, State, Stored, means_none};
use crate::schema::{Availability, Version, availability, nearest_catalogued};
use crate::validate::difference::differences;
use crate::validate::tree::is_templated;
use crate::validate::{
    Action, ApplyProblem, Doubt, ProblemKind, Update, check_object, check_structure, stale_version, unknown_version,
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
        if let Some(stated) = self.planner.config.kubernetes_version.filter(|stated| *stated > Version::OF_SCHEMA) {
            for problem in problems.iter_mut().filter(|problem| problem.may_be_new && problem.doubt.is_none()) {
                problem.doubt = Some(format!("patchlint knows Kubernetes {}, not {stated}", Version::OF_SCHEMA).into());
            }
        }
        for problem in problems.iter_mut().filter(|problem| problem.is_old && !problem.path.0.is_empty()) {
            let steps = &problem.path.0;
            problem.is_old = original.as_ref().is_some_and(|it| it.follow(steps) == evidence.desired.follow(steps));
        }
        let decisive = problems.iter().find(|problem| problem.doubt.is_none()).or(problems.first());
        if let Some(action) = decisive.map(|problem| problem.action) {
            problems.retain(|problem| problem.action == action);
            (planned.action, planned.problems) = (Some(action), problems);
        }
    }

    /// Whether [`Self::judge`] would find anything in a creation.
    pub fn has_fault(&self) -> bool {
        if self.unserved(&ObjectId::of(self.manifest), None).is_some() {
            true
        } else if self.schema.is_builtin() && !self.is_definition() {
            self.planner.catalog.memory.has_fault(self, || self.has_faulty_content())
        } else {
            self.has_faulty_content()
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
        let outcome = check_object(&self.created(&desired), None, self.schema);
        !outcome.problems.is_empty() || !outcome.advice.is_empty()
    }

    pub(super) fn unserved(&self, id: &ObjectId, live: Option<&Node>) -> Option<ApplyProblem> {
        let (api_version, stated) = (self.manifest.text_at(&["apiVersion"]), self.planner.config.kubernetes_version);
        if is_templated(api_version) || live.is_some_and(|live| live.text_at(&["apiVersion"]) == api_version) {
            return None;
        }
        if api_version.is_empty() {
            return Some(ApplyProblem::invalid(Path::of_keys(&["apiVersion"]), "is required"));
        }
        let problem =
            |message: String| ApplyProblem::invalid(Path::of_keys(&["apiVersion"]), format!("{api_version} {message}"));
        if let Some(definition) = self.planner.catalog.definition(&self.output.target, id) {
            let served: Vec<&str> = definition.served_versions().collect();
            let is_served =
                served.is_empty() || served.iter().any(|version| api_version.rsplit('/').next() == Some(version));
            return (!is_served).then(|| problem(format!("is not served by the CRD, which has {}", served.join(", "))));
        }
        if let Some(kind) = self.planner.catalog.catalogued_without(id, api_version) {
            return Some(unknown_version(kind, api_version));
        }
        let is_unknown = !self.schema.is_known() && !self.planner.catalog.defines(id);
        if let Some((group, kind)) = is_unknown.then(|| nearest_catalogued(&id.group, &id.kind)).flatten() {
            let slip = problem(format!("has no {} that patchlint knows", id.kind))
                .help(format!("Did you mean {kind} of {group}?"));
            return Some(slip.doubted(Some("a CRD that is not in the repository may define it")));
        }
        let unstated = stated.is_none().then_some("no --kubernetes-version is stated");
        Some(match availability(api_version, &id.kind, stated.unwrap_or(Version::OF_SCHEMA)) {
            Availability::Possible => return None,
            Availability::Later { since } => problem(format!("has no {} before Kubernetes {since}", id.kind)),
            Availability::Removed { since, successor } => {
                problem(format!("has no {} since Kubernetes {since}", id.kind))
                    .help(successor.map_or("The kind has no successor; remove the resource.".into(), |next| {
                        format!("Move it to {next}.")
                    }))
                    .doubted(unstated)
            }
            Availability::Promoted if stated.is_none_or(|stated| stated > Version::OF_SCHEMA) => return None,
            Availability::Promoted => problem(format!("has no {} in Kubernetes {}", id.kind, Version::OF_SCHEMA)),
            Availability::Unknown { nearest } => {
                // A release may add a kind or a version, but it does not move a known kind into an old one.
                let is_slip = nearest.is_some() && api_version.ends_with("v1");
                let is_newer = stated.is_some_and(|stated| stated > Version::OF_SCHEMA);
                let unknown = problem(format!("has no {} in Kubernetes {}", id.kind, Version::OF_SCHEMA));
                ApplyProblem {
                    help: nearest.map(|(api_version, kind)| format!("Did you mean {kind} of {api_version}?")),
                    ..unknown
                }
                .doubted(if is_slip { None } else { unstated })
                .doubted((is_newer && !is_slip).then_some("a later release may have it"))
            }
        })
    }

    fn as_written(&self, manifest: &Node, live: Option<&Node>) -> Vec<ApplyProblem> {
        let mut problems = check_structure(manifest, live, self.schema, self.planner.config.kubernetes_version);
        if self.output.delivery.is_helm() {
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
        let annotations = manifest.at(&["metadata", "annotations"]).map_or(&[][..], Node::entries);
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
        let outcome = check_object(evidence.new, evidence.old, self.schema);
        planned.caveats.extend(outcome.skipped_rules.then_some(Caveat::SkippedRules));
        planned.advice = outcome.advice;
        let Some(old) = evidence.old else { return once_per_exclusion(outcome.problems) };
        if !planned.advice.is_empty() {
            let known = texts(&check_object(old, None, self.schema).advice);
            planned.advice.retain(|advice| !known.contains(&advice.to_string()));
        }

        let mut problems = doubt_known(outcome.problems, || check_object(old, None, self.schema).problems);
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
        let (schema, forbids_expansion) = (self.schema, &|class: &str| self.planner.catalog.forbids_expansion(class));
        immutable.extend(
            Update {
                old,
                new: evidence.new,
                schema,
                differences: &differences,
                live: evidence.live(),
                forbids_expansion,
            }
            .refusals(),
        );
        if invalid.is_empty() && immutable.is_empty() {
            return Vec::new();
        }

        // Neither deleting the object nor clearing a field helps a manifest that is invalid by itself.
        let on_creation = check_object(evidence.fresh, None, self.schema).problems;
        let fresh_faults = texts(&on_creation);
        let (mut own, inherited): (Vec<_>, Vec<_>) =
            invalid.into_iter().partition(|problem| fresh_faults.contains(&problem.to_string()));
        if own.is_empty() {
            own = doubt_known(on_creation, || check_object(old, None, self.schema).problems);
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
