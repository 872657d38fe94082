//! What depends on the release of Kubernetes: rules that start or end, fields that are dropped, and the verdict where
//! no release is stated.

use super::field::{Field, Problems};
use super::tree::is_templated;
use super::{ApplyProblem, Outcome, ProblemKind};
use crate::schema::{Gate, Presence, Schema, Version};
use crate::yaml::{Node, Path};

/// Fields whose value here says what a server without them does anyway.
const NEEDLESS: [(&str, &str); 3] =
    [("hostUsers", "true"), ("procMount", "Default"), ("supplementalGroupsPolicy", "Merge")];

/// The releases in which a rule holds.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Since(Version),
    Before(Version),
    /// A feature gate is on by default.
    On(&'static str),
    Off(&'static str),
}

impl Condition {
    /// `33..`, `..33`, `Gate` or `!Gate`.
    pub fn parse(text: &'static str) -> Option<Self> {
        if let Some(minor) = text.strip_suffix("..") {
            return Version::of_minor(minor).map(Self::Since);
        }
        if let Some(minor) = text.strip_prefix("..") {
            return Version::of_minor(minor).map(Self::Before);
        }
        let name = Gate::named(text.trim_start_matches('!'))?.name;
        Some(if text.starts_with('!') { Self::Off(name) } else { Self::On(name) })
    }

    pub fn holds_in(self, version: Version) -> bool {
        let is_on = |name| gate(name).is_some_and(|gate| gate.is_on_in(version));
        match self {
            Self::Since(first) => version.nearest_known() >= first,
            Self::Before(first) => version.nearest_known() < first,
            Self::On(name) => is_on(name),
            Self::Off(name) => !is_on(name),
        }
    }

    /// The first release without the rule.
    fn end(self) -> Option<Version> {
        match self {
            Self::Before(first) => Some(first),
            Self::Off(name) => gate(name)?.on_since,
            Self::Since(_) | Self::On(_) => None,
        }
    }
}

fn gate(name: &str) -> Option<&'static Gate> {
    let gate = Gate::named(name);
    debug_assert!(gate.is_some(), "gates.txt lacks {name}: generate the schema again");
    gate
}

/// The release that an object is checked for.
pub(super) struct Server {
    pub version: Version,
    /// The object has something that another release may judge otherwise.
    pub matters: bool,
}

impl Default for Server {
    fn default() -> Self {
        Self { version: Version::NEWEST, matters: false }
    }
}

fn gate_doubt(gate: &Gate) -> String {
    format!("a cluster with the feature gate {} takes it", gate.name)
}

fn gate_help(gate: &Gate) -> String {
    match gate.on_since {
        Some(since) => format!("The feature gate {} is on by default from Kubernetes {since}.", gate.name),
        None => format!("No known release has the feature gate {} on by default.", gate.name),
    }
}

fn dropped(path: Path, version: Version, gate: &Gate) -> ApplyProblem {
    let message = format!("is dropped by Kubernetes {version}, unless a feature gate is turned on");
    ApplyProblem::advice(path, message).help(gate_help(gate))
}

impl ApplyProblem {
    /// For what only the `refusing` releases refuse, where none is stated. The action is the one that most releases take.
    pub fn in_some_releases(self, refusing: &[Version]) -> Self {
        let doubt = format!("only Kubernetes {} would refuse it, and no version is stated", Version::list(refusing));
        let kind = if 2 * refusing.len() > Version::known().count() { self.kind } else { ProblemKind::Advice };
        let help = self.help.or_else(|| Some("`kubernetesVersion` tells patchlint which the cluster has.".to_owned()));
        Self { kind, help, doubt: Some(doubt.into()), ..self }
    }
}

impl Problems {
    /// For a new use of an old field. A release drops it while the feature is off, and refuses it before that.
    pub fn use_of_feature(&mut self, name: &'static str, place: &Field, refusal: &str) {
        let (Some(gate), version) = (gate(name), self.1.version) else { return };
        self.when(Condition::Off(name), |problems| {
            if gate.exists_in(version) && !is_templated(place.text()) {
                problems.0.push(dropped(place.path(), version, gate));
            } else {
                problems.refuse_if(true, place, refusal);
            }
        });
    }

    /// Keeps what `rule` finds only in the releases that have the rule.
    pub fn when(&mut self, condition: Condition, rule: impl FnOnce(&mut Self)) {
        let count = self.0.len();
        rule(self);
        if self.0.len() == count {
            return;
        }
        self.1.matters = true;
        if !condition.holds_in(self.1.version) {
            self.0.truncate(count);
        } else if let Some(end) = condition.end() {
            for problem in &mut self.0[count..] {
                problem.help.get_or_insert_with(|| format!("Kubernetes takes it from {end} on."));
            }
        }
    }

    /// For a rule against the use of a feature. Whoever uses one may have turned it on, if the release allows that.
    pub fn without_feature(&mut self, name: &'static str, rule: impl FnOnce(&mut Self)) {
        let count = self.0.len();
        self.when(Condition::Off(name), rule);
        if self.0.len() > count
            && let Some(gate) = gate(name)
            && gate.exists_in(self.1.version)
        {
            for problem in &mut self.0[count..] {
                problem.doubt.get_or_insert_with(|| gate_doubt(gate).into());
            }
        }
    }

    /// Refuses a value that the schema lists for other releases only.
    pub fn value_of_release(&mut self, place: &Field) {
        let Some(changes) = &place.schema.changes else { return };
        let Some((value, history)) = changes.values.iter().find(|(value, _)| *value == place.text()) else { return };
        self.1.matters = true;
        let message = match (history.presence(self.1.version), history.since, history.until) {
            (Presence::Live, ..) => return,
            (Presence::Off(gate), ..) => {
                let problem = ApplyProblem::invalid(place.path(), format!("may not be {value} by default"));
                return self.0.push(problem.doubted(Some(gate_doubt(gate))));
            }
            (Presence::Absent, Some(since), _) if self.1.version < since => {
                format!("may not be {value} before Kubernetes {since}")
            }
            (Presence::Absent, _, until) => {
                format!("may not be {value} after Kubernetes {}", until.unwrap_or(Version::NEWEST))
            }
        };
        self.0.push(ApplyProblem::invalid(place.path(), message));
    }
}

/// The outcome in one release.
struct Trial {
    version: Version,
    outcome: Outcome,
    /// The fields that the release does not have, and so refuses whatever they hold.
    absent: Vec<Path>,
    dropped: Vec<ApplyProblem>,
}

/// `check` judges an object in one release. Without a `stated` one, only what all known releases refuse is certain.
pub(super) fn check_by_release(
    object: &Node,
    schema: &Schema,
    stated: Option<Version>,
    check: impl Fn(&Node, Version) -> Outcome,
) -> Outcome {
    if let Some(version) = stated {
        let Trial { mut outcome, dropped, .. } = Trial::run(object, schema, version, &check);
        outcome.advice.extend(dropped);
        return outcome;
    }
    let mut trials = Vec::new();
    for version in Version::known().rev().filter(|version| schema.presence(*version) != Presence::Absent) {
        trials.push(Trial::run(object, schema, version, &check));
    }
    let mut combined = Outcome::default();
    for problem in trials.iter().flat_map(|trial| &trial.outcome.problems) {
        if combined.problems.iter().all(|known| known.path != problem.path) {
            combined.problems.push(among(&trials, problem));
        }
    }
    if let Some(newest) = trials.first() {
        combined.advice = combined.problems.extract_if(.., |problem| problem.kind == ProblemKind::Advice).collect();
        combined.advice.extend_from_slice(&newest.outcome.advice);
        // What the newest release drops is behind a gate that no release has had on.
        combined.advice.extend_from_slice(&newest.dropped);
    }
    combined
}

/// The problem as sure as all releases together make it.
fn among(trials: &[Trial], found: &ApplyProblem) -> ApplyProblem {
    let (path, mut refusing, mut doubt) = (&found.path, Vec::new(), None);
    for trial in trials.iter().rev() {
        if let Some(problem) = trial.outcome.problems.iter().find(|problem| problem.path == *path) {
            refusing.push(trial.version);
            doubt = problem.doubt.clone().or(doubt);
        } else if trial.absent.iter().any(|field| path.0.starts_with(&field.0)) {
            refusing.push(trial.version);
        }
    }
    let problem = ApplyProblem { doubt, ..found.clone() };
    if refusing.len() == trials.len() { problem } else { problem.in_some_releases(&refusing) }
}

impl Trial {
    fn run(object: &Node, schema: &Schema, version: Version, check: impl Fn(&Node, Version) -> Outcome) -> Self {
        let mut unseen = Vec::new();
        let seen = as_seen(&Field::root(object, schema), version, &mut unseen);
        let mut trial = Self { version, outcome: check(&seen, version), absent: Vec::new(), dropped: Vec::new() };
        for (field, presence) in unseen {
            let path = field.path();
            // A `valueFrom` that has lost its only source is refused for that.
            let is_holder = |problem: &ApplyProblem| path.0.split_last().is_some_and(|it| it.1 == &problem.path.0[..]);
            let Presence::Off(gate) = presence else {
                trial.outcome.problems.retain(|problem| !is_holder(problem));
                trial.absent.push(path);
                continue;
            };
            for problem in trial.outcome.problems.iter_mut().filter(|problem| is_holder(problem)) {
                problem.doubt.get_or_insert_with(|| gate_doubt(gate).into());
                problem.help.get_or_insert_with(|| format!("The server drops `{}`. {}", field.name(), gate_help(gate)));
            }
            if !NEEDLESS.contains(&(field.name(), field.text())) && !is_templated(field.text()) {
                trial.dropped.push(dropped(path, version, gate));
            }
        }
        trial
    }
}

/// Without the fields that the release lacks or drops, which are added to `unseen`.
fn as_seen<'a>(place: &Field<'a>, version: Version, unseen: &mut Vec<(Field<'a>, Presence)>) -> Node {
    if place.node.is_list() {
        let items = place.children().map(|item| as_seen(&item, version, unseen));
        return Node::list(items.collect(), place.node.origin);
    }
    let mut seen = place.node.clone();
    for child in place.children().filter(|_| place.schema.is_builtin()) {
        match child.schema.presence(version) {
            Presence::Live if child.node.is_scalar() => {}
            Presence::Live => drop(seen.set(child.name(), as_seen(&child, version, unseen))),
            presence => {
                seen.remove(child.name());
                unseen.push((child, presence));
            }
        }
    }
    seen
}
