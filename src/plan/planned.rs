//! The outcome of planning.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Trace;
use crate::baseline::ObjectId;
use crate::discover::Placement;
use crate::gitops::{ApplyOptions, DeployerId};
use crate::patch::{Write, WriteKind};
use crate::render::Edit;
use crate::schema::Schema;
use crate::text::note;
use crate::validate::tree::{Finder, origin_at};
use crate::validate::{Action, ApplyProblem, ProblemKind};
use crate::yaml::{Node, Origin, Path, Text};

pub const NO_SCHEMA: &str = "Not validated, since no schema or CRD describes the kind";

#[derive(Default)]
pub struct Plan {
    /// By target, in the order of the render, with deletions last.
    pub resources: Vec<Planned>,
    /// What could not be compared or judged.
    pub notes: Vec<String>,
    /// Which kinds have only a built-in schema. That is the same in most runs of a repository.
    pub catalogue_note: Option<String>,
}

/// A resource about which there is something to say.
pub struct Planned {
    pub target: String,
    pub placement: Option<Arc<Placement>>,
    pub id: ObjectId,
    /// `None` if nothing changes.
    pub action: Option<Action>,
    /// As rendered; for a deleted resource, as the baseline has it.
    pub manifest: Node,
    /// Why the action is `Invalid`, `Recreate` or `Conflict`.
    pub problems: Vec<ApplyProblem>,
    /// What the server takes, though it is likely a mistake, and the baseline does not have.
    pub advice: Vec<ApplyProblem>,
    /// The edits that the apply would not carry out.
    pub ineffective: Vec<Ineffective>,
    /// For a generated object whose hash changed, the resources that follow it to its new name.
    pub referrers: Vec<ObjectId>,
    /// Its whole change is to follow a generated object, so it is reported with that object.
    pub is_folded: bool,
    /// It is deleted here, and created in what may be the same cluster.
    pub has_moved: bool,
    /// The base commit has the same change from the baseline.
    pub is_pending: bool,
    /// The controller deletes and creates it where it must, so a `Recreate` is no refusal.
    pub is_forced: bool,
    /// The line that has its release uninstalled, if that is why.
    pub reinstalled_at: Option<Origin>,
    /// What must happen before the controller carries the action out.
    pub waits_for: Option<String>,
    /// What it waits for if its deployer has no other change to carry out. [`Plan::of`] settles that.
    pub(super) alone_waits_for: Option<&'static str>,
    pub unapplied: Option<Unapplied>,
    /// The deployer that takes it over, though its old one deletes it or may prune it first.
    pub contested_by: Option<DeployerId>,
    /// Its pods are replaced, which a chart may ask for with nothing else to show.
    pub restarts: bool,
    /// The releases that take their chart or values from it, and so change with it.
    pub upgrades: Vec<String>,
    /// The name of the chart that prints it.
    pub chart: Option<String>,
    /// For an object of a release.
    pub trace: Option<Arc<Trace>>,
    /// `None` for a deleted resource.
    pub options: Option<ApplyOptions>,
    pub(super) is_decoded_by_flux: bool,
    pub(super) former_name: Option<Text>,
    pub(super) history: Vec<Arc<Edit>>,
    pub(super) before: Option<Node>,
    pub(super) after: Option<Node>,
    /// What client-side apply sends, apart from its annotation.
    pub(super) patch: Option<Node>,
    /// The namespace that the object ends up in; empty if it is cluster-scoped.
    pub namespace: Text,
    /// That namespace, if it is the deployer's choice.
    pub deployer_namespace: Option<Text>,
    pub(super) schema: Arc<Schema>,
    pub(super) caveats: Vec<Caveat>,
}

/// What the repository asks for, and the controller will not do.
pub struct Unapplied {
    pub action: Action,
    /// It follows "since".
    pub reason: &'static str,
    /// The edited field, if the object was already treated so and the author may not know.
    pub surprise: Option<Path>,
}

#[derive(Clone)]
pub struct Ineffective {
    pub path: Path,
    pub is_removal: bool,
}

/// A limit of one prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Caveat {
    NoSchema,
    Catalogued,
    SkippedRules,
    Templated,
    UncomparedSecret,
    UnknownOwners,
    UnknownOriginal,
}

impl Caveat {
    pub fn words(self) -> &'static str {
        match self {
            Self::NoSchema => NO_SCHEMA,
            Self::Catalogued => {
                "Only the structure was validated, by a built-in schema, since no CRD describes the kind"
            }
            Self::SkippedRules => "Some CEL rules of the CRD were not evaluated",
            Self::Templated => "Templated or encrypted values were not validated",
            Self::UncomparedSecret => {
                "Secret values were not compared, since PATCHLINT_SECRET_KEY was not the same for recording and comparing"
            }
            Self::UnknownOwners => "Conflicts are unknown, since the dump was made without --show-managed-fields",
            Self::UnknownOriginal => {
                "Fields dropped from the manifest will stay, since there is no last-applied annotation"
            }
        }
    }
}

impl Plan {
    /// With a note for each caveat.
    pub fn of(mut resources: Vec<Planned>) -> Self {
        super::lone_edits::settle(&mut resources);
        let mut caveats: BTreeMap<Caveat, Vec<String>> = BTreeMap::new();
        for planned in &resources {
            for caveat in &planned.caveats {
                let is_about_kind = matches!(caveat, Caveat::NoSchema | Caveat::Catalogued);
                let subject = if is_about_kind { planned.id.kind.to_string() } else { planned.id.to_string() };
                caveats.entry(*caveat).or_default().push(subject);
            }
        }
        let catalogued = caveats.remove(&Caveat::Catalogued);
        let catalogue_note = catalogued.and_then(|kinds| note(Caveat::Catalogued.words(), kinds));
        let notes = caveats.into_iter().filter_map(|(caveat, subjects)| note(caveat.words(), subjects)).collect();
        Self { resources, notes, catalogue_note }
    }
}

impl Planned {
    pub(super) fn new(target: &str, id: ObjectId, manifest: &Node, schema: Arc<Schema>) -> Self {
        Self {
            target: target.to_owned(),
            placement: None,
            deployer_namespace: None,
            namespace: id.namespace.clone(),
            id,
            action: None,
            manifest: manifest.clone(),
            problems: Vec::new(),
            advice: Vec::new(),
            ineffective: Vec::new(),
            referrers: Vec::new(),
            is_folded: false,
            has_moved: false,
            is_pending: false,
            is_forced: false,
            reinstalled_at: None,
            waits_for: None,
            alone_waits_for: None,
            unapplied: None,
            contested_by: None,
            restarts: false,
            upgrades: Vec::new(),
            chart: None,
            trace: None,
            options: None,
            is_decoded_by_flux: false,
            former_name: None,
            history: Vec::new(),
            before: None,
            after: None,
            patch: None,
            schema,
            caveats: Vec::new(),
        }
    }

    /// Where the field is written or removed, or else the nearest thing around it. The empty path gives the kind.
    pub fn origin(&self, path: &Path) -> Origin {
        self.find_origin(path, &Finder::default())
    }

    pub(super) fn find_origin<'a>(&'a self, path: &Path, finder: &Finder<'a>) -> Origin {
        if let (Some(cause), []) = (self.reinstalled_at, &path.0[..]) {
            return cause;
        }
        let value = finder.follow(&self.manifest, &path.0);
        let kind = Path::of_keys(&["kind"]);
        let removes = |write: &&Write| {
            matches!(write.kind, WriteKind::Delete | WriteKind::Replace | WriteKind::Move)
                && path
                    .0
                    .strip_prefix(&write.path.0[..])
                    .is_some_and(|rest| write.before.as_ref().and_then(|before| before.follow(rest)).is_some())
        };
        let writes = self.history.iter().flat_map(|edit| &edit.journal.writes);
        let removal = if value.is_none() { writes.rev().find(removes) } else { None };
        let written = origin_at(&self.manifest, if path.0.is_empty() { &kind } else { path }, finder);
        let value = if path.0.is_empty() { None } else { value };
        self.traced(removal.map_or(Origin::NONE, |write| write.origin).or(written), path, value)
    }

    pub(super) fn traced(&self, origin: Origin, path: &Path, value: Option<&Node>) -> Origin {
        // A value that is as it was has no cause in this pull request.
        let is_old = || value.is_some() && self.before.as_ref().and_then(|before| before.follow(&path.0)) == value;
        match &self.trace {
            Some(trace) if !is_old() => trace.place(origin, path, value),
            _ => origin,
        }
    }

    /// What the cluster had, as far as it is compared.
    pub fn before(&self) -> Option<&Node> {
        self.before.as_ref()
    }

    /// What the cluster will have.
    pub fn after(&self) -> Option<&Node> {
        self.after.as_ref()
    }

    pub fn is_hook(&self) -> bool {
        let has = |key| self.manifest.at(&["metadata", "annotations", key]).is_some();
        has("helm.sh/hook") || has("argocd.argoproj.io/hook")
    }

    /// A hook is made anew for each run, so that is no risk unless it holds data.
    pub fn is_rerun_hook(&self) -> bool {
        self.is_forced && self.is_hook() && super::loss_with(&self.id).is_none()
    }

    /// Whether all that the server would refuse of it is in the baseline too.
    pub fn has_only_old_faults(&self) -> bool {
        self.action == Some(Action::Invalid) && !self.problems.is_empty() && self.problems.iter().all(|it| it.is_old)
    }

    pub fn lacks_schema(&self) -> bool {
        self.caveats.contains(&Caveat::NoSchema)
    }

    pub(super) fn doubt_problems(&mut self, reason: &'static str) {
        self.problems = self.problems.drain(..).map(|problem| problem.doubted(Some(reason))).collect();
    }

    /// Takes the action back, with all that it would have run into.
    pub fn withhold(&mut self, reason: &'static str) {
        self.unapplied = self.action.take().map(|action| {
            let action = match action {
                Action::Delete => action,
                _ if self.before.is_none() => Action::Create,
                _ => Action::Update,
            };
            Unapplied { action, reason, surprise: None }
        });
        self.alone_waits_for = None;
        (self.problems, self.advice, self.ineffective, self.caveats, self.waits_for, self.restarts) =
            Default::default();
    }

    /// Puts the server's own verdict in place of the predicted one, as far as a dry run can judge.
    pub fn overrule(&mut self, refusal: Option<ApplyProblem>) {
        if self.problems.iter().any(|problem| problem.kind == ProblemKind::Objection) {
            return;
        }
        if refusal.is_none() && self.problems.iter().any(|problem| problem.escapes_dry_run) {
            return self.problems.retain(|problem| problem.escapes_dry_run);
        }
        let accepted = if self.before.is_none() { Action::Create } else { Action::Update };
        let action = refusal.as_ref().map_or(accepted, |refusal| refusal.action);
        self.problems.retain(|problem| problem.action == action);
        for problem in self.problems.iter_mut().filter(|problem| !problem.escapes_dry_run) {
            problem.doubt = None;
        }
        if self.problems.iter().all(|problem| problem.escapes_dry_run) {
            self.problems.extend(refusal);
        }
        self.is_folded &= action == Action::Update;
        let is_idle = action == Action::Update && !self.is_folded && self.before == self.after;
        self.action = if is_idle { None } else { Some(action) };
    }
}
