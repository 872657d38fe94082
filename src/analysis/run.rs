//! Renders and lints the targets of a request, on the work tree and on the base commit.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::side::TargetResult;
use super::{AnalysisError, Side, Status, Workspace};
use crate::discover::{Discovery, Output, Target, Visit, Visited, discover, has_same_targets};
use crate::mask::SecretCollector;
use crate::render::{PathSet, Recipe, Rendered, Renderer};
use crate::rules::Linter;
use crate::source::Source;

/// Is told how far the rendering has come.
pub trait Progress: Sync {
    /// More targets have been found.
    fn expect(&self, count: usize);
    fn advance(&self);
    fn finish(&self);
}

/// For which targets the resources are kept after they have been linted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    None,
    /// Those whose inputs differ from the base commit's; of the others, only their CRDs.
    Changed,
    All,
}

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// The commit on the other side of a pull request.
    pub base: Option<&'a Arc<Source>>,
    pub changed_only: bool,
    pub keep: Keep,
    pub lint: bool,
    pub progress: &'a dyn Progress,
}

pub struct Run {
    pub head: Side,
    /// Every target of the base commit is listed, but only those whose inputs changed are result.
    pub base: Option<Side>,
    pub changes: PathSet,
}

struct TargetChecker<'a> {
    linter: Option<Linter<'a>>,
    secrets: SecretCollector<'a>,
    options: RunOptions<'a>,
}

impl<'a> TargetChecker<'a> {
    fn new(workspace: &'a Workspace, options: RunOptions<'a>) -> Self {
        Self {
            linter: options
                .lint
                .then(|| Linter::new(&workspace.mask, workspace.files(), !workspace.allows_foreign_files)),
            secrets: SecretCollector::new(&workspace.mask),
            options,
        }
    }
}

impl Visit for TargetChecker<'_> {
    type Outcome = TargetResult;

    fn expect(&self, count: usize) {
        self.options.progress.expect(count);
    }

    fn wants(&self, changed: bool) -> bool {
        changed || !self.options.changed_only
    }

    fn visit(&self, target: &Target, rendered: Rendered, changed: bool) -> TargetResult {
        self.options.progress.advance();
        self.secrets.conceal(&rendered);
        let status = match &rendered.failure {
            Some(_) => Status::Failed,
            None if rendered.is_complete() => Status::Rendered,
            None => Status::Skipped,
        };
        let keeps = self.options.keep == Keep::All || self.options.keep == Keep::Changed && changed;
        let definitions = rendered
            .resources
            .iter()
            .filter(|it| self.options.keep == Keep::Changed && !keeps && it.id.kind == "CustomResourceDefinition");
        TargetResult {
            status,
            problem: rendered.problem(),
            resources: rendered.resources.len(),
            output: (keeps && rendered.is_complete()).then(|| Output {
                target: target.name.clone(),
                delivery: target.delivery(),
                objects: rendered.objects(),
            }),
            definitions: definitions.map(|resource| resource.node.clone()).collect(),
            lint: self.linter.as_ref().map(|linter| linter.check(target, &rendered)).unwrap_or_default(),
            notes: rendered.notes,
        }
    }
}

impl Side {
    fn new(Discovery { targets, notes }: Discovery<TargetResult>) -> Self {
        Self { targets, notes }
    }

    /// A folder can become a target, or stop being one, with no change to its own inputs: when the last
    /// overlay on a base is removed, say. A target counts as changed unless the other side has it unchanged.
    fn mark_unpaired_changed(
        &mut self,
        unchanged_there: &FxHashSet<String>,
        renderer: &Renderer,
        checker: &TargetChecker<'_>,
    ) {
        self.targets
            .par_iter_mut()
            .filter(|visited| !visited.changed && !unchanged_there.contains(&visited.target.name))
            .for_each(|visited| {
                visited.changed = true;
                visited.outcome = Some(checker.visit(&visited.target, renderer.render(&visited.target.recipe), true));
            });
    }

    /// The same targets on another commit.
    fn render_on_base(&self, renderer: &Renderer, checker: &TargetChecker<'_>) -> Self {
        let visit = |Visited { target, changed, .. }: &Visited<TargetResult>| {
            let outcome = changed.then(|| checker.visit(target, renderer.render(&target.recipe), true));
            Visited { target: target.clone(), changed: *changed, outcome }
        };
        Self { targets: self.targets.par_iter().map(visit).collect(), notes: Vec::new() }
    }

    fn unchanged(&self) -> FxHashSet<String> {
        self.targets.iter().filter(|visited| !visited.changed).map(|visited| visited.target.name.clone()).collect()
    }

    /// A Flux or Argo CD target gets its final name only when all are known.
    fn name_outputs(&mut self) {
        for Visited { target, outcome, .. } in &mut self.targets {
            outcome
                .iter_mut()
                .flat_map(|result| &mut result.output)
                .for_each(|output| output.target.clone_from(&target.name));
        }
    }
}

impl Workspace {
    pub(super) fn run(&self, options: RunOptions<'_>) -> Result<Run, AnalysisError> {
        let changes = PathSet::new(options.base.iter().flat_map(|base| base.changed_paths()));
        let checker = TargetChecker::new(self, options);
        let mut head = Side::new(discover(&self.renderer, &self.request(&self.source)?, &changes, &checker)?);
        let mut base = None;
        if let Some(source) = options.base {
            let (renderer, earlier) = (
                self.renderer.at_commit(source.clone()),
                TargetChecker::new(self, RunOptions { changed_only: true, ..options }),
            );
            let mut side;
            if has_same_targets(&renderer, &self.renderer, &head.targets) {
                side = head.render_on_base(&renderer, &earlier);
            } else {
                side = Side::new(discover(&renderer, &self.request(source)?, &changes, &earlier)?);
                side.mark_unpaired_changed(&head.unchanged(), &renderer, &earlier);
                head.mark_unpaired_changed(&side.unchanged(), &self.renderer, &checker);
            }
            side.name_outputs();
            base = Some(side);
        }
        options.progress.finish();
        head.name_outputs();
        // An empty pipe most often means that the program before it failed.
        let is_empty_input = |visited: &Visited<TargetResult>| {
            matches!(visited.target.recipe, Recipe::StandardInput(_) | Recipe::Manifests { .. })
                && visited
                    .outcome
                    .as_ref()
                    .is_some_and(|it| it.status == Status::Rendered && it.resources == 0 && it.notes.is_empty())
        };
        if head.targets.iter().all(is_empty_input) && base.as_ref().is_none_or(|base| base.targets.is_empty()) {
            return Err(AnalysisError::NothingToCheck(self.description()));
        }
        Ok(Run { head, base, changes })
    }
}
