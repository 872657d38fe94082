//! What a run did not render. A verdict about "every target" holds only for a file whose users it saw all of.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Side, Status, Workspace};
use crate::discover::{Target, Visit, discover};
use crate::render::{Inputs, PathSet, Rendered};
use crate::rules::{LintResult, Linter};
use crate::source::OnceMap;

/// How many other users of a file are rendered for a second opinion.
const MAX_OTHER_USERS: usize = 16;

pub struct Coverage<'a> {
    workspace: &'a Workspace,
    head: &'a Side,
    /// The repository's targets that this run left out; `None` if it cannot be searched.
    others: OnceLock<Option<Vec<Target>>>,
    /// What the whole targets of this run read, and what all others do.
    inputs: OnceLock<Option<(Inputs, Inputs)>>,
    users: OnceMap<String, Arc<[Arc<LintResult>]>>,
    results: OnceMap<String, Arc<LintResult>>,
}

/// Finds targets and renders none.
struct ListOnly;

impl Visit for ListOnly {
    type Outcome = ();

    fn wants(&self, _: bool) -> bool {
        false
    }

    fn visit(&self, _: &Target, _: Rendered, _: bool) {}
}

impl<'a> Coverage<'a> {
    pub fn new(workspace: &'a Workspace, head: &'a Side) -> Self {
        Self {
            workspace,
            head,
            others: OnceLock::new(),
            inputs: OnceLock::new(),
            users: OnceMap::default(),
            results: OnceMap::default(),
        }
    }

    fn others(&self) -> Option<&[Target]> {
        let find = || {
            let Self { workspace, head, .. } = self;
            if workspace.is_whole_repository() {
                let left_out = head.visible().filter(|visited| visited.outcome.is_none());
                return Some(left_out.map(|visited| visited.target.clone()).collect());
            }
            let rendered: FxHashSet<&str> = head.results().map(|(visited, _)| visited.target.name.as_str()).collect();
            let request = workspace.whole_repository().ok()?;
            let mut all = discover(&workspace.renderer, &request, &PathSet::default(), &ListOnly).ok()?.targets;
            all.retain(|visited| !visited.rows.is_empty() && !rendered.contains(visited.target.name.as_str()));
            Some(all.into_iter().map(|visited| visited.target).collect())
        };
        self.others.get_or_init(find).as_deref()
    }

    /// Whether this run rendered a target that reads `file`, and every other one that does.
    pub fn is_whole(&self, file: &str) -> bool {
        let measure = || {
            let renderer = &self.workspace.renderer;
            let (mut seen, mut unseen) = (Inputs::default(), Inputs::default());
            for (visited, result) in self.head.results() {
                renderer.add_inputs(
                    &visited.target.recipe,
                    if result.status == Status::Rendered { &mut seen } else { &mut unseen },
                );
            }
            self.others()?.iter().for_each(|other| renderer.add_inputs(&other.recipe, &mut unseen));
            // A folder that is only watched, such as one that Flux lists, does not make its every file an input.
            seen.watched.clear();
            Some((seen, unseen))
        };
        self.inputs
            .get_or_init(measure)
            .as_ref()
            .is_some_and(|(seen, unseen)| seen.contains(file) && !unseen.contains(file))
    }

    /// What the rules make of some targets that read `file` and were left out of this run.
    pub fn other_users(&self, file: &str) -> Arc<[Arc<LintResult>]> {
        self.users.get_or_init(file, || {
            let (renderer, place) = (&self.workspace.renderer, PathSet::new([file].into_iter()));
            let linter = Linter::new(&self.workspace.mask, self.workspace.files(), true);
            let users =
                self.others().unwrap_or_default().iter().filter(|other| renderer.is_affected(&other.recipe, &place));
            let judge = |user: &Target| {
                self.results.get_or_init(&user.name, || Arc::new(linter.check(user, &renderer.render(&user.recipe))))
            };
            users.take(MAX_OTHER_USERS).map(judge).collect()
        })
    }
}
