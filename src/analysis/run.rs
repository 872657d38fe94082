//! Renders and lints the targets of a request, on the work tree and on the base commit.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::error::CliError;
use super::workspace::Workspace;
use crate::mask::SecretCollector;
use crate::render::discover::{PathSet, Survey, Visit, Visited, survey};
use crate::render::{Output, Recipe, Rendered, Renderer, Target};
use crate::report::{self, Status};
use crate::rules::{LintResult, Linter};
use crate::source::Source;
use crate::yaml::Origin;

/// A run shorter than this shows no progress bar, which would only flicker.
const QUIET_START: Duration = Duration::from_millis(400);

/// For which targets the resources are kept after they have been linted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    None,
    /// Those whose inputs differ from the base commit's; of the others, only their CRDs.
    Changed,
    All,
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// The commit on the other side of a pull request.
    pub base: Option<&'a Arc<Source>>,
    pub changed_only: bool,
    pub keep: Keep,
    pub lint: bool,
}

pub struct Examined {
    pub status: Status,
    /// Why it failed or was skipped, and where.
    pub problem: Option<(Origin, String)>,
    pub resources: usize,
    /// Present if the target rendered whole and its resources were to be kept.
    pub output: Option<Output>,
    /// The CRDs of a target that is unchanged, and so has no `output`.
    pub definitions: Vec<crate::yaml::Node>,
    pub verdicts: LintResult,
    pub notes: Vec<(Origin, String)>,
}

/// One commit's targets.
pub struct Side {
    pub targets: Vec<Visited<Examined>>,
    pub notes: Vec<String>,
}

pub struct Run {
    pub head: Side,
    /// Every target of the base commit is listed, but only those whose inputs changed are examined.
    pub base: Option<Side>,
    pub changes: PathSet,
}

struct Examiner<'a> {
    linter: Option<Linter<'a>>,
    secrets: SecretCollector<'a>,
    plan: Plan<'a>,
    progress: ProgressBar,
    started: Instant,
    on_terminal: bool,
}

impl<'a> Examiner<'a> {
    fn new(workspace: &'a Workspace, plan: Plan<'a>) -> Self {
        let style = ProgressStyle::with_template("Rendering {bar:30} {pos}/{len} targets")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            linter: plan.lint.then(|| Linter::new(&workspace.mask, workspace.files(), !workspace.allows_foreign_files)),
            secrets: SecretCollector::new(&workspace.mask),
            plan,
            progress: ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden()).with_style(style),
            started: Instant::now(),
            on_terminal: std::io::stderr().is_terminal() && std::env::var_os("CI").is_none(),
        }
    }
}

impl Visit for Examiner<'_> {
    type Outcome = Examined;

    fn expect(&self, count: usize) {
        self.progress.inc_length(count as u64);
    }

    fn wants(&self, changed: bool) -> bool {
        changed || !self.plan.changed_only
    }

    fn visit(&self, target: &Target, rendered: Rendered, changed: bool) -> Examined {
        if self.on_terminal && self.progress.is_hidden() && self.started.elapsed() > QUIET_START {
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.progress.inc(1);
        self.secrets.conceal(&rendered);
        let skip = rendered.skips().next().map(|skip| (skip.at, format!("{}; {}", skip.reason, skip.remedy)));
        let (status, problem) = match &rendered.failure {
            Some(failure) => (Status::Failed, Some((failure.at, failure.to_string()))),
            None if skip.is_some() => (Status::Skipped, skip),
            None => (Status::Rendered, None),
        };
        let keeps = self.plan.keep == Keep::All || self.plan.keep == Keep::Changed && changed;
        let definitions = rendered
            .resources
            .iter()
            .filter(|it| self.plan.keep == Keep::Changed && !keeps && it.id.kind == "CustomResourceDefinition");
        Examined {
            status,
            problem,
            resources: rendered.resources.len(),
            output: (keeps && rendered.is_complete()).then(|| rendered.output(target)),
            definitions: definitions.map(|resource| resource.node.clone()).collect(),
            verdicts: self.linter.as_ref().map(|linter| linter.check(target, &rendered)).unwrap_or_default(),
            notes: rendered.notes,
        }
    }
}

impl Side {
    fn new(Survey { targets, notes }: Survey<Examined>) -> Self {
        Self { targets, notes }
    }

    /// The targets that were rendered, or tried.
    pub fn examined(&self) -> impl Iterator<Item = (&Visited<Examined>, &Examined)> {
        self.targets.iter().filter_map(|visited| Some((visited, visited.outcome.as_ref()?)))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.examined().filter_map(|(_, examined)| examined.output.as_ref())
    }

    pub fn statuses(&self, workspace: &Workspace) -> Vec<report::Target> {
        let status = |(visited, examined): (&Visited<Examined>, &Examined)| report::Target {
            path: visited.target.name.clone(),
            status: examined.status,
            reason: examined
                .problem
                .as_ref()
                .map(|(at, problem)| CliError::located(workspace.files(), *at, problem).to_string()),
            resources: examined.resources,
        };
        self.examined().map(status).collect()
    }

    pub fn all_notes(&self, workspace: &Workspace) -> Vec<String> {
        let located = self
            .examined()
            .flat_map(|(_, examined)| &examined.notes)
            .map(|(at, note)| CliError::located(workspace.files(), *at, note).to_string());
        self.notes.iter().cloned().chain(located).collect()
    }

    /// A folder can become a target, or stop being one, with no change to its own inputs: when the last
    /// overlay on a base is removed, say. A target counts as changed unless the other side has it unchanged.
    fn settle(&mut self, unchanged_there: &FxHashSet<String>, renderer: &Renderer, examiner: &Examiner<'_>) {
        self.targets
            .par_iter_mut()
            .filter(|visited| !visited.changed && !unchanged_there.contains(&visited.target.name))
            .for_each(|visited| {
                visited.changed = true;
                visited.outcome = Some(examiner.visit(&visited.target, renderer.render(&visited.target.recipe), true));
            });
    }

    /// The same targets on another commit.
    fn again(&self, renderer: &Renderer, examiner: &Examiner<'_>) -> Self {
        let visit = |Visited { target, changed, .. }: &Visited<Examined>| {
            let outcome = changed.then(|| examiner.visit(target, renderer.render(&target.recipe), true));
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
                .flat_map(|examined| &mut examined.output)
                .for_each(|output| output.target.clone_from(&target.name));
        }
    }
}

impl Workspace {
    /// The commit that `--base-ref` names, or else the one that GitHub Actions implies.
    pub fn base_commit(&self, base_ref: Option<&str>) -> Result<Option<(String, Arc<Source>)>, CliError> {
        let git = crate::source::Git::new(self.source.root());
        let Some(revision) =
            base_ref.map_or_else(|| crate::github::base_commit(&git), |given| Ok(Some(given.to_owned())))?
        else {
            return Ok(None);
        };
        let commit = git.commit(&revision)?;
        let source = Arc::new(Source::at_commit(&self.source, &commit)?);
        Ok(Some((commit, source)))
    }

    pub fn run(&self, plan: Plan<'_>) -> Result<Run, CliError> {
        let changes = PathSet::new(plan.base.iter().flat_map(|base| base.changed_paths()));
        let examiner = Examiner::new(self, plan);
        let mut head = Side::new(survey(&self.renderer, &self.request(&self.source)?, &changes, &examiner)?);
        let mut base = None;
        if let Some(source) = plan.base {
            let (renderer, earlier) =
                (self.renderer.at_commit(source.clone()), Examiner::new(self, Plan { changed_only: true, ..plan }));
            let mut side;
            if renderer.has_same_targets(&self.renderer, &head.targets) {
                side = head.again(&renderer, &earlier);
            } else {
                side = Side::new(survey(&renderer, &self.request(source)?, &changes, &earlier)?);
                side.settle(&head.unchanged(), &renderer, &earlier);
                head.settle(&side.unchanged(), &self.renderer, &examiner);
            }
            side.name_outputs();
            base = Some(side);
        }
        examiner.progress.finish_and_clear();
        head.name_outputs();
        // An empty pipe most often means that the program before it failed.
        let is_empty_input = |visited: &Visited<Examined>| {
            matches!(visited.target.recipe, Recipe::StandardInput(_) | Recipe::Manifests { .. })
                && visited
                    .outcome
                    .as_ref()
                    .is_some_and(|it| it.status == Status::Rendered && it.resources == 0 && it.notes.is_empty())
        };
        if head.targets.iter().all(is_empty_input) && base.as_ref().is_none_or(|base| base.targets.is_empty()) {
            return Err(CliError::NothingToCheck(self.description()));
        }
        Ok(Run { head, base, changes })
    }
}
