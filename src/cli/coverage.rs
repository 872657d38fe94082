//! Which files a run has seen every user of. A verdict about "every target" holds only for those.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::run::Side;
use super::workspace::Workspace;
use crate::render::discover::{Changes, Reach, Visit, survey};
use crate::render::{Rendered, Target};
use crate::report::Status;

pub struct Coverage<'a> {
    workspace: &'a Workspace,
    head: &'a Side,
    /// What the whole targets of this run read, and what all others do; `None` if that cannot be told.
    reaches: OnceLock<Option<(Reach, Reach)>>,
}

/// Finds targets and renders none.
struct Census;

impl Visit for Census {
    type Outcome = ();

    fn wants(&self, _: bool) -> bool {
        false
    }

    fn visit(&self, _: &Target, _: Rendered, _: bool) {}
}

impl<'a> Coverage<'a> {
    pub fn new(workspace: &'a Workspace, head: &'a Side) -> Self {
        Self { workspace, head, reaches: OnceLock::new() }
    }

    /// Whether this run rendered a target that reads `file`, and every other one that does.
    pub fn is_whole(&self, file: &str) -> bool {
        self.reaches
            .get_or_init(|| self.measure())
            .as_ref()
            .is_some_and(|(seen, unseen)| seen.contains(file) && !unseen.contains(file))
    }

    fn measure(&self) -> Option<(Reach, Reach)> {
        let renderer = &self.workspace.renderer;
        let (mut seen, mut unseen) = (Reach::default(), Reach::default());
        let mut names = FxHashSet::default();
        for visited in &self.head.targets {
            let is_whole = visited.outcome.as_ref().is_some_and(|examined| examined.status == Status::Rendered);
            renderer.extend_reach(&visited.target.recipe, if is_whole { &mut seen } else { &mut unseen });
            names.insert(visited.target.name.as_str());
        }
        if !self.workspace.is_whole_repository() {
            let all = survey(renderer, &self.workspace.whole_repository().ok()?, &Changes::default(), &Census).ok()?;
            for other in all.targets.iter().filter(|other| !names.contains(other.target.name.as_str())) {
                renderer.extend_reach(&other.target.recipe, &mut unseen);
            }
        }
        // A folder that is only watched, such as one that Flux lists, does not make its every file an input.
        seen.watched.clear();
        Some((seen, unseen))
    }
}
