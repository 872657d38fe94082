//! What a run did not render. A verdict about "every target" holds only for a file whose users it saw all of.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use crate::analysis::discover::{Releases, Search, whole_repository};
use crate::analysis::evaluate::Side;
use crate::analysis::renders::{Renders, Summary};
use crate::analysis::select::Workspace;
use crate::discover::{Former, Target};
use crate::render::{Inputs, PathSet, Recipe};
use crate::rules::{Condition, Diagnostic, Evidence, PatchEdit, Sharing};
use crate::source::OnceMap;
use crate::yaml::Origin;

/// How many other users of a file are rendered for a second opinion.
const MAX_OTHER_USERS: usize = 16;

pub struct Coverage<'a> {
    workspace: &'a Workspace,
    renders: &'a Renders<'a>,
    head: &'a Side,
    useful: FxHashSet<Origin>,
    /// The places that the run's diagnostics depend on, and what its targets say of them.
    questions: FxHashSet<Origin>,
    evidence: Evidence,
    /// What the other users of a file say of them.
    other_evidence: OnceMap<String, Arc<Evidence>>,
    /// For a value, whether every overlay pins it.
    pinned: OnceMap<Origin, bool>,
    /// The repository's targets that this run left out; `None` if it cannot be searched.
    others: OnceLock<Option<Vec<Target>>>,
    /// What the whole targets of this run read, and what all others do.
    inputs: OnceLock<Option<(Inputs, Inputs)>>,
    /// The folders that some target includes.
    bases: OnceLock<FxHashSet<String>>,
    users: OnceMap<String, Arc<[Arc<Summary>]>>,
    /// The files in which the releases are written that this run did not render; `None` if they cannot be searched for.
    of_unrendered_releases: OnceLock<Option<FxHashSet<String>>>,
}

impl<'a> Coverage<'a> {
    pub fn new(workspace: &'a Workspace, renders: &'a Renders<'a>, head: &'a Side) -> Self {
        let results = || head.results().map(|(_, outcome)| &outcome.summary.lint);
        let questions = Evidence::questions(results());
        Self {
            workspace,
            renders,
            head,
            useful: head.useful(),
            evidence: Evidence::new(results(), &questions),
            questions,
            other_evidence: OnceMap::default(),
            pinned: OnceMap::default(),
            others: OnceLock::new(),
            inputs: OnceLock::new(),
            bases: OnceLock::new(),
            users: OnceMap::default(),
            of_unrendered_releases: OnceLock::new(),
        }
    }

    /// Some diagnostics stand only if no other target, in this run or outside it, speaks against them.
    pub fn proves(&self, diagnostic: &Diagnostic) -> bool {
        let file_of = |place: Origin| self.workspace.files().path_of(place);
        let is_chosen = |value: &Origin| {
            let file = file_of(*value);
            let is_pinned = || self.evidence.is_pinned_by_all(&self.other_evidence(&file), *value);
            self.useful.contains(value)
                || self.other_users(&file).iter().any(|other| other.lint.useful.contains(value))
                || self.pinned.get_or_init(value, is_pinned)
        };
        diagnostic.conditions.iter().all(|condition| match condition {
            // The linter has settled this, within the target.
            Condition::Unexplained(_) => true,
            Condition::UselessEverywhere(place) => !self.useful.contains(place) && self.is_whole(&file_of(*place)),
            Condition::LostEverywhere(value) => {
                !self.evidence.survives(*value) && !self.may_survive_elsewhere(*value, &file_of(*value))
            }
            Condition::Constant(values) => !values.iter().all(is_chosen),
        })
    }

    fn may_survive_elsewhere(&self, value: Origin, file: &str) -> bool {
        self.other_users(file).len() == MAX_OTHER_USERS || self.other_evidence(file).survives(value)
    }

    fn other_evidence(&self, file: &str) -> Arc<Evidence> {
        let gather = || Evidence::new(self.other_users(file).iter().map(|summary| &summary.lint), &self.questions);
        self.other_evidence.get_or_init(file, || Arc::new(gather()))
    }

    /// Who else needs the patch that a finding in so many targets advises editing.
    pub fn sharing(&self, edit: &PatchEdit, targets: usize) -> Sharing {
        let PatchEdit { patch, entry, component, .. } = edit;
        if patch.file == entry.file && component.is_none() {
            return Sharing::None;
        }
        let others = || self.other_evidence(&self.workspace.files().path_of(*patch));
        if self.evidence.has_other_entry(*patch, *entry) || others().has_other_entry(*patch, *entry) {
            Sharing::Entries
        } else if component.is_some() && self.evidence.targets_of(*patch) + others().targets_of(*patch) > targets {
            Sharing::Targets
        } else {
            Sharing::None
        }
    }

    fn others(&self) -> Option<&[Target]> {
        let find = || {
            let Self { workspace, renders, head, .. } = self;
            if workspace.is_whole_repository() {
                let left_out = head.checked().filter(|evaluated| evaluated.outcome.is_none());
                return Some(left_out.map(|evaluated| evaluated.target.clone()).collect());
            }
            let rendered: FxHashSet<&str> = head.results().map(|(it, _)| it.target.name.as_str()).collect();
            let all = whole_repository(workspace, renders).ok()?;
            let left_out = all.checked().filter(|found| !rendered.contains(found.target.name.as_str()));
            Some(left_out.map(|found| found.target.clone()).collect())
        };
        self.others.get_or_init(find).as_deref()
    }

    /// Whether a plain target is also the base of another, which may complete it.
    pub fn is_base(&self, target: &Target) -> bool {
        let Recipe::Kustomization(folder) = &target.recipe else { return false };
        let find = || {
            let (renderer, mut inputs) = (&self.head.renderer, Inputs::default());
            let all = self.head.checked().map(|evaluated| &evaluated.target).chain(self.others().unwrap_or_default());
            for target in all {
                renderer.add_inputs(&target.recipe, &mut inputs);
            }
            let included =
                |folder: &String| Vec::from_iter(renderer.graph().links(folder).includes.iter().map(|it| it.0.clone()));
            inputs.folders.iter().flat_map(included).collect()
        };
        self.bases.get_or_init(find).contains(folder)
    }

    /// Whether this run rendered a target that reads `file`, and every other one that does.
    pub fn is_whole(&self, file: &str) -> bool {
        let measure = || {
            let renderer = &self.head.renderer;
            let (mut seen, mut unseen) = (Inputs::default(), Inputs::default());
            for (evaluated, _) in self.head.results() {
                let inputs = if evaluated.is_rendered() { &mut seen } else { &mut unseen };
                renderer.add_inputs(&evaluated.target.recipe, inputs);
            }
            for other in self.others()? {
                renderer.add_inputs(&other.recipe, &mut unseen);
            }
            // A folder that is only watched, such as one that Flux lists, does not make its every file an input.
            seen.watched.clear();
            Some((seen, unseen))
        };
        let Some((seen, unseen)) = self.inputs.get_or_init(measure) else { return false };
        seen.contains(file) && !unseen.contains(file)
    }

    /// Whether a finding of a release that was not rendered could point at `file`, as at its values.
    pub fn bears_on_unrendered_release(&self, file: &str) -> bool {
        let find = || {
            let unrendered = self.head.targets.iter().filter(|it| !it.is_rendered());
            let unrendered: FxHashSet<&String> = unrendered.map(|evaluated| &evaluated.target.name).collect();
            let known: FxHashSet<&String> = self.head.targets.iter().map(|it| &it.target.name).collect();
            let recorded = &Former::default();
            let search = Search { releases: Releases::Deployed, ..Search::of_repository(self.workspace, recorded) };
            let mut files = FxHashSet::default();
            for found in search.tree(self.renders).ok()?.checked().filter(|found| found.target.is_release()) {
                if unrendered.contains(&found.target.name) || !known.contains(&found.target.name) {
                    files.extend(found.rows.iter().filter_map(|row| row.deployer()).flat_map(|it| it.files()));
                }
            }
            Some(files)
        };
        self.of_unrendered_releases.get_or_init(find).as_ref().is_none_or(|files| files.contains(file))
    }

    /// The summaries of some targets that read `file` and were left out of this run.
    pub fn other_users(&self, file: &str) -> Arc<[Arc<Summary>]> {
        self.users.get_or_init(file, || {
            let place = PathSet::new([file].into_iter());
            let others = self.others().unwrap_or_default().iter().filter(|other| !other.is_release());
            let users = others.filter(|other| self.head.renderer.is_affected(&other.recipe, &place));
            users.take(MAX_OTHER_USERS).map(|user| self.renders.summary(user, false)).collect()
        })
    }
}
