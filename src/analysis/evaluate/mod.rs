//! Renders and lints the targets of a request, on the work tree and on the base commit.

pub mod definitions;
pub mod excuses;
pub mod made_files;
pub mod side;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::discover::unused;
use crate::analysis::evaluate::side::TargetResult;
use crate::analysis::judge::validation;
use crate::analysis::pair::{releases, roots as reconcile};
use crate::analysis::{AnalysisError, Side, Status, Workspace};
use crate::discover::{Former, Request, Target, Unused, Visit, Visited, discover, has_same_targets};
use crate::gitops::instance_patches;
use crate::mask::SecretCollector;
use crate::plan::Planner;
use crate::render::{PathSet, Recipe, Rendered, Renderer};
use crate::rules::Linter;
use crate::rules::cluster::Inventory;
use crate::source::Source;
use crate::text::note;

/// Is told how far the rendering has come.
pub trait Progress: Sync {
    /// More targets have been found.
    fn expect(&self, count: usize);
    fn advance(&self);
    fn finish(&self);
}

pub struct Silent;

impl Progress for Silent {
    fn expect(&self, _: usize) {}
    fn advance(&self) {}
    fn finish(&self) {}
}

/// For which targets the resources are kept after they have been linted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    None,
    /// Those that differ from the base commit's; of the others, only their CRDs.
    Changed,
    All,
}

impl Keep {
    pub fn covers(self, changed: bool) -> bool {
        self == Self::All || self == Self::Changed && changed
    }
}

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// The commit on the other side of a pull request.
    pub base: Option<&'a Arc<Source>>,
    pub changed_only: bool,
    pub keep: Keep,
    /// With a planner that knows no CRD yet, if the targets are to be linted.
    pub lint: Option<&'a Planner<'a>>,
    /// What a recorded baseline has.
    pub recorded: &'a Former,
    pub progress: &'a dyn Progress,
}

pub struct Run {
    pub head: Side,
    /// Every target of the base commit is listed, but only those that changed are rendered.
    pub base: Option<Side>,
    pub changes: PathSet,
    /// What the pull request adds without listing it, or stops listing.
    pub unused: Vec<Unused>,
}

impl Run {
    pub fn failed_before(&self, name: &str) -> bool {
        let mut results = self.base.iter().flat_map(Side::results);
        results.any(|(visited, result)| visited.target.name == name && result.fails())
    }

    /// The changed targets that fail in the same way on both sides.
    pub fn failing_alike(&self) -> FxHashSet<&str> {
        let before = self.base.iter().flat_map(Side::results).filter(|(_, result)| result.fails());
        let before: FxHashMap<&String, _> = before.map(|(it, result)| (&it.target.name, result.gaps())).collect();
        let is_alike = |name: &String, now: &TargetResult| now.fails() && before.get(name) == Some(&now.gaps());
        let alike = self.head.results().filter(|(visited, result)| is_alike(&visited.target.name, result));
        alike.map(|(visited, _)| visited.target.name.as_str()).collect()
    }
}

struct TargetChecker<'a> {
    linter: Option<Linter<'a>>,
    secrets: SecretCollector<'a>,
    renderer: Arc<Renderer>,
    options: RunOptions<'a>,
}

impl<'a> TargetChecker<'a> {
    fn new(workspace: &'a Workspace, renderer: &Arc<Renderer>, options: RunOptions<'a>) -> Self {
        let linter = || Linter::new(&workspace.mask, workspace.files(), !workspace.allows_foreign_files);
        let secrets = SecretCollector::new(&workspace.mask);
        Self { linter: options.lint.is_some().then(linter), secrets, renderer: renderer.clone(), options }
    }

    /// Renders those targets of a side that `is_due` picks.
    fn check_again(&self, side: &mut Side, is_due: impl Fn(&Visited<TargetResult>) -> bool + Sync) {
        let renderer = &side.renderer;
        side.targets.par_iter_mut().filter(|visited| is_due(visited)).for_each(|visited| {
            let (rendered, changed) = (renderer.render(&visited.target.recipe), visited.edited || visited.changed());
            visited.outcome = Some(self.visit(&visited.target, rendered, changed));
        });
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

    fn glimpse(&self, rendered: &Rendered) {
        self.secrets.conceal(rendered);
    }

    fn visit(&self, target: &Target, rendered: Rendered, changed: bool) -> TargetResult {
        self.options.progress.advance();
        self.secrets.conceal(&rendered);
        let status = match &rendered.failure {
            Some(_) => Status::Failed,
            None if rendered.is_complete() => Status::Rendered,
            None => Status::Skipped,
        };
        let keeps = self.options.keep.covers(changed);
        let mut definitions = Vec::new();
        if !keeps && (self.options.keep == Keep::Changed || self.options.lint.is_some()) {
            let all = rendered.resources.iter().filter(|resource| resource.id.kind == "CustomResourceDefinition");
            definitions.extend(all.map(|resource| resource.node.clone()));
        }
        // A chart prints all or nothing.
        let is_known = rendered.is_finished && (rendered.is_complete() || target.recipe.release().is_none());
        TargetResult {
            status,
            problem: rendered.problem(),
            resources: rendered.resources.len(),
            charts: if self.renderer.runs_helm() { rendered.charts() } else { Vec::new() },
            objects: (keeps && is_known).then(|| rendered.objects()),
            unread: (!rendered.is_complete()).then(|| Box::new(self.renderer.unread(&target.recipe, &rendered))),
            suspects: self.options.lint.map(|planner| validation::sift(planner, target, &rendered)).unwrap_or_default(),
            inventory: self.options.lint.map(|_| Arc::new(Inventory::of(&rendered))).unwrap_or_default(),
            definitions,
            lint: self
                .linter
                .as_ref()
                .map(|linter| linter.check_beside(target, &rendered, &instance_patches(&self.renderer, &rendered)))
                .unwrap_or_default(),
            notes: rendered.notes,
        }
    }
}

impl Workspace {
    pub fn run(&self, options: RunOptions<'_>) -> Result<Run, AnalysisError> {
        let changes = PathSet::new(options.base.iter().flat_map(|base| base.changed_paths()));
        let checker = TargetChecker::new(self, &self.renderer, options);
        let former = Former { lacks_generated: false, ..options.recorded.clone() };
        let mut head = self.side(former.clone(), &changes, &checker)?;
        // A baseline lacks nothing if there is nothing more to record.
        let lacks_generated = options.recorded.lacks_generated && head.has_generated();
        let former = Former { lacks_generated, ..former };
        if lacks_generated {
            head = self.side(former.clone(), &changes, &checker)?;
        }
        let mut base = None;
        if let Some(source) = options.base {
            base = Some(self.base_side(source, &mut head, &former, &changes, &checker)?);
        }
        let mut unused = Vec::new();
        if let Some(base) = &base {
            unused = unused::find(self, base, &head)?;
            unused::set_aside(&unused, options.recorded, base, &mut head);
        }
        self.render_releases(&mut head, base.as_mut(), &changes, options)?;
        if let Some(base) = base.as_ref().filter(|_| options.changed_only && options.lint.is_some()) {
            let related = definitions::related_files(base, &head);
            let is_related = |it: &Visited<TargetResult>| {
                !it.target.is_release() && self.renderer.is_affected(&it.target.recipe, &related)
            };
            checker.check_again(&mut head, |visited| {
                visited.outcome.is_none() && !related.is_empty() && is_related(visited)
            });
        }
        // One target may have quoted a value before another showed it to be secret. Which came first is up to the
        // threads, so it is linted again with all that is now known.
        for side in [&mut head].into_iter().chain(&mut base) {
            let checker = TargetChecker::new(self, &side.renderer, options);
            let quotes_secret = |result: &TargetResult| result.lint.quoted.iter().any(|it| self.mask.is_concealed(it));
            checker.check_again(side, |visited| visited.outcome.as_ref().is_some_and(quotes_secret));
        }
        options.progress.finish();
        excuses::apply(&mut head, base.as_mut());
        if head.visible().all(is_empty_input) && base.as_ref().is_none_or(|base| base.visible().next().is_none()) {
            head.charts.sort();
            let charts = note(
                "Not checked, since nothing here deploys these charts; name them, with --enable-helm",
                &head.charts,
            );
            head.notes.push(charts.ok_or_else(|| AnalysisError::NothingToCheck(self.description()))?);
        }
        Ok(Run { head, base, changes, unused })
    }

    fn side(&self, former: Former, changes: &PathSet, checker: &TargetChecker<'_>) -> Result<Side, AnalysisError> {
        let renderer = &checker.renderer;
        let request = Request { former, ..self.request(renderer.source())? };
        Ok(Side::new(renderer.clone(), discover(renderer, &request, changes, checker)?))
    }

    fn render_releases(
        &self,
        head: &mut Side,
        mut base: Option<&mut Side>,
        changes: &PathSet,
        options: RunOptions<'_>,
    ) -> Result<(), AnalysisError> {
        let has_base = base.is_some();
        let are_of_use = has_base || options.keep != Keep::None || self.renderer.runs_helm();
        for side in [&mut *head].into_iter().chain(base.as_deref_mut()).filter(|_| are_of_use) {
            let (checker, request) =
                (TargetChecker::new(self, &side.renderer, options), self.request(side.renderer.source())?);
            let found = crate::discover::releases(&side.renderer, &request, &side.targets, changes, &checker);
            side.targets.extend(found);
            side.targets.sort_by(|a, b| a.target.name.cmp(&b.target.name));
        }
        if let Some(base) = &mut base {
            releases::compare(base, head, changes);
        }
        let render = |side: &mut Side, options: RunOptions<'_>| {
            releases::set_aside(side, has_base);
            let checker = TargetChecker::new(self, &side.renderer, options);
            let is_due = |it: &Visited<TargetResult>| {
                it.target.is_release() && it.outcome.is_none() && checker.wants(it.changed())
            };
            checker.expect(side.targets.iter().filter(|visited| is_due(visited)).count());
            checker.check_again(side, is_due);
        };
        let earlier = RunOptions { changed_only: true, ..options };
        rayon::join(|| render(head, options), || base.map(|base| render(base, earlier)));
        Ok(())
    }

    /// Also tells which rows of either side changed, and renders what that makes necessary.
    fn base_side(
        &self,
        source: &Arc<Source>,
        head: &mut Side,
        recorded: &Former,
        changes: &PathSet,
        head_checker: &TargetChecker<'_>,
    ) -> Result<Side, AnalysisError> {
        let (renderer, options) = (Arc::new(self.renderer.at_commit(source.clone())), head_checker.options);
        let checker = TargetChecker::new(self, &renderer, RunOptions { changed_only: true, ..options });
        if has_same_targets(&renderer, &self.renderer, &head.targets) {
            for visited in &mut head.targets {
                visited.rows.iter_mut().for_each(|row| row.changed = visited.edited);
            }
            let mut base = head.unrendered_copy(renderer);
            checker.check_again(&mut base, |visited| visited.edited);
            return Ok(base);
        }
        let mut base = self.side(recorded.clone(), changes, &checker)?;
        if let Some(mut former) = reconcile::former_targets(&base, head) {
            former.folders.extend_from_slice(&recorded.folders);
            former.lacks_generated = recorded.lacks_generated;
            *head = self.side(former, changes, head_checker)?;
        }
        reconcile::reconcile(&mut base, head);
        let was_passed_over =
            |visited: &Visited<TargetResult>| visited.changed() && !visited.edited && !visited.target.is_release();
        checker.check_again(&mut base, was_passed_over);
        head_checker.check_again(head, was_passed_over);
        Ok(base)
    }
}

/// An empty pipe most often means that the program before it failed.
fn is_empty_input(visited: &Visited<TargetResult>) -> bool {
    let is_empty = |it: &TargetResult| it.status == Status::Rendered && it.resources == 0 && it.notes.is_empty();
    matches!(visited.target.recipe, Recipe::StandardInput(_) | Recipe::Manifests { .. })
        && visited.outcome.as_ref().is_some_and(is_empty)
}
