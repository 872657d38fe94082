//! The one pipeline: options in, an analysis out. Each stage takes values and returns a value.
//!
//! ```text
//! select -> discover (each side) -> pair -> evaluate -> compare -> judge -> account
//!                  \________________ renders ______________/
//! ```

pub mod account;
pub mod compare;
pub mod discover;
pub mod evaluate;
#[cfg(test)]
mod fixture;
pub mod helm_notes;
pub mod judge;
mod log;
pub mod notes;
pub mod pair;
pub mod renders;
pub mod select;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use compare::{CompareOptions, LiveOptions};
pub use judge::FindingGroup;
pub use renders::{Progress, Status};
pub use select::{AnalysisError, BaseOptions, Input, MergeBase, Selection, Untracked, Workspace};

use crate::discover::{Discovery, Former, Role};
use crate::plan::{Plan, Planned};
use crate::render::{GapKind, PathSet, Recipe};
use crate::source::Source;
use crate::validate::Action;
use account::{Ledger, Unchecked};
use compare::{Compared, Comparison};
use discover::{Releases, Search};
use evaluate::{Evaluated, Run};
use judge::{Evidence, Judged};
use log::{log_targets, stage};
use renders::{Depth, Keep, Renders, Trees, Validator};
use select::{BaselineLocation, Extent};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub base: &'a BaseOptions,
    pub changed_only: bool,
    /// Without the rules on patches, the comparison is all there is: it needs a baseline, and every target to render.
    pub lint: bool,
    pub compare: &'a CompareOptions,
    pub progress: &'a dyn Progress,
}

/// What a run shares with the trials of its fixes.
struct Shared<'a> {
    options: Options<'a>,
    comparison: Comparison<'a>,
    base: Option<Renders<'a>>,
}

pub struct Analysis<'a> {
    pub workspace: &'a Workspace,
    shared: Arc<Shared<'a>>,
    renders: Renders<'a>,
    pub run: Run,
    pub compared: Compared,
    pub judged: Judged,
    pub ledger: Ledger,
}

/// What some edits do, as if they were a pull request to the tree that was analysed.
pub struct Effect {
    pub run: Run,
    /// The edits that reach a part which was not read.
    pub unchecked: Vec<Unchecked>,
    /// Empty unless it covers targets that the analysis left out.
    pub findings: Vec<FindingGroup>,
}

pub fn analyse<'a>(workspace: &'a mut Workspace, options: Options<'a>) -> Result<Analysis<'a>, AnalysisError> {
    let comparison = stage("select", || {
        workspace.select_base(options.base)?;
        if options.changed_only && workspace.base.is_none() {
            return Err(AnalysisError::NoBase);
        }
        // Before any search, since a baseline is never a target.
        let place = BaselineLocation::find(workspace, options.compare.baseline.as_deref())?;
        if options.lint {
            workspace.select_readers()?;
        }
        Comparison::prepare(workspace, options.compare, &place)
    })?;
    if comparison.description.is_none() && !options.lint {
        return Err(AnalysisError::NoBaseline);
    }
    let workspace = &*workspace;
    let changes = Arc::new(PathSet::new(workspace.base.iter().flat_map(|base| base.source.changed_paths())));
    let depth = Depth { changes, is_changed_only: options.changed_only, keep: comparison.keep() };
    let validator = || Arc::new(Validator::new(comparison.config.clone(), &options.compare.sealer));
    let validator = if options.lint { Some(validator()) } else { None };
    let renders = Renders::new(workspace, validator, depth.clone(), options.progress);
    let base = workspace.base.as_ref().map(|base| renders.at_commit(base.source.clone()));
    let analysis = Analysis::of(workspace, Arc::new(Shared { options, comparison, base }), renders, depth)?;
    log_targets(&analysis.run);
    Ok(analysis)
}

/// The stages from discovery to evaluation, which `record` and `blame` need too.
pub fn run(search: Search<'_>, trees: &Trees<'_>) -> Result<Run, AnalysisError> {
    let sides = stage("discover", || discover::sides(search, trees))?;
    let has_parts = matches!(search.extent, Extent::Selection) && !search.workspace.parts.is_empty();
    let mut paired = stage("pair", || pair::pair(sides, trees, if has_parts { Some(search.workspace) } else { None }));
    if let (Extent::Selection, Some(name)) = (search.extent, &search.workspace.only_cluster) {
        paired = paired.narrowed_to(name, trees, search.workspace)?;
    }
    Ok(stage("evaluate", || evaluate::evaluate(paired, trees)))
}

/// The targets of the work tree alone, rendered and not linted.
pub fn run_alone(
    workspace: &Workspace,
    extent: Extent<'_>,
    depth: Depth,
    progress: &dyn Progress,
) -> Result<Run, AnalysisError> {
    let renders = Renders::new(workspace, None, depth.clone(), progress);
    let releases = match depth.keep {
        Keep::All if matches!(extent, Extent::Selection) => Releases::Deployed,
        Keep::None if !workspace.renderer.runs_helm() => Releases::None,
        _ => Releases::All,
    };
    let search = Search { workspace, extent, recorded: &Former::default(), releases };
    run(search, &Trees { head: &renders, base: None, depth })
}

/// The targets of the whole work tree. Only those are rendered that lead to others.
pub fn discovery(workspace: &Workspace) -> Result<Discovery, AnalysisError> {
    let depth = Depth { is_changed_only: true, ..Depth::whole(Keep::None) };
    let search =
        Search { workspace, extent: Extent::Folder(""), recorded: &Former::default(), releases: Releases::All };
    search.tree(&Renders::new(workspace, None, depth, &renders::Silent))
}

impl<'a> Analysis<'a> {
    fn of(
        workspace: &'a Workspace,
        shared: Arc<Shared<'a>>,
        renders: Renders<'a>,
        depth: Depth,
    ) -> Result<Self, AnalysisError> {
        let Shared { options, comparison, base } = &*shared;
        let releases = comparison.releases(workspace, options.lint);
        let trees = &Trees { head: &renders, base: base.as_ref(), depth };
        let search = Search { workspace, extent: Extent::Selection, recorded: &comparison.recorded(), releases };
        let run = run(search, trees)?;
        if !options.lint {
            run.head.require_rendered(workspace.files())?;
        }
        let compared = stage("compare", || comparison.compare(workspace, &run, trees))?;
        let evidence = Evidence { workspace, trees, run: &run, comparison, compared: &compared };
        let judged = stage("judge", || judge::judge(evidence))?;
        let ledger = stage("account", || account::account(workspace, &run, &compared.head, &judged))?;
        if has_nothing_to_check(&run) && ledger.unchecked.is_empty() {
            return Err(AnalysisError::NothingToCheck(workspace.description()));
        }
        Ok(Self { workspace, shared, renders, run, compared, judged, ledger })
    }

    /// The same run on `source`, which is this one's tree with some edits. Only what reads those is rendered again.
    pub fn with_edits(&self, source: Arc<Source>) -> Result<Self, AnalysisError> {
        let edits = PathSet::new(source.changed_paths());
        let changes = match self.run.base {
            Some(_) => Arc::new(PathSet::new(self.run.changes.iter().chain(edits.iter()))),
            None => Arc::default(),
        };
        let depth =
            Depth { changes, is_changed_only: self.shared.options.changed_only, keep: self.shared.comparison.keep() };
        let renders = self.renders.edited(source, &edits, depth.clone());
        Self::of(self.workspace, self.shared.clone(), renders, depth)
    }

    /// What the edits of [`Self::with_edits`] do to the run's targets, and then to those that it leaves out.
    pub fn effects_of(&self, edited: &Self) -> Result<Vec<Effect>, AnalysisError> {
        let (workspace, changes) = (self.workspace, Arc::new(PathSet::new(edited.source().changed_paths())));
        let depth = Depth { changes, is_changed_only: true, keep: Keep::Changed };
        let trees = &Trees { head: &edited.renders, base: Some(&self.renders), depth };
        let search =
            Search { workspace, extent: Extent::Selection, recorded: &Former::default(), releases: Releases::All };
        let own = run(search, trees)?;
        let mut effects = vec![Effect { unchecked: account::unread_edits(&own), run: own, findings: Vec::new() }];
        if workspace.is_narrowed() {
            let run = run(Search { extent: Extent::Everything, ..search }, trees)?;
            let comparison = &Comparison::with_nothing(self.config().clone(), self.shared.options.compare);
            let compared = &comparison.compare(workspace, &run, trees)?;
            let findings = judge::judge(Evidence { workspace, trees, run: &run, comparison, compared })?.findings;
            effects.push(Effect { unchecked: account::unread_edits(&run), run, findings });
        }
        Ok(effects)
    }

    /// The tree that was analysed.
    pub fn source(&self) -> &Arc<Source> {
        self.renders.source()
    }

    /// What the changes are measured against, in words; `None` if nothing was compared.
    pub fn baseline(&self) -> Option<&String> {
        self.shared.comparison.description.as_ref()
    }

    pub fn config(&self) -> &crate::plan::DiffConfig {
        &self.shared.comparison.config
    }

    pub fn plan(&self) -> &Plan {
        &self.compared.head.plan
    }

    pub fn findings(&self) -> &[FindingGroup] {
        &self.judged.findings
    }

    /// With a base commit, whether the change touches a target, edits what is not checked, or loosens the configuration.
    pub fn inputs_changed(&self) -> Option<bool> {
        let mut targets = self.run.head.targets.iter().chain(&self.run.base.as_ref()?.targets);
        Some(
            self.workspace.loosening.is_some()
                || !self.ledger.unchecked.is_empty()
                || targets.any(|evaluated| evaluated.is_changed()),
        )
    }

    /// Whether the change reaches a target that the run's paths or cluster leave out. True if that cannot be told.
    pub fn leaves_out_a_reader(&self) -> bool {
        let (run, workspace) = (&self.run, self.workspace);
        let mut rows =
            run.head.targets.iter().chain(run.base.iter().flat_map(|base| &base.targets)).flat_map(|it| &it.rows);
        if rows.any(|row| row.role == Role::NotAskedFor && row.is_changed) {
            return true;
        }
        if workspace.is_whole_repository() {
            return false;
        }
        let Ok(all) = discover::whole_repository(workspace, &self.renders) else { return true };
        let own = FxHashSet::from_iter(run.head.checked().map(|evaluated| &evaluated.target.name));
        let mut others = all.checked().filter(|found| !own.contains(&found.target.name));
        others.any(|found| run.head.renderer.is_affected(&found.target.recipe, &run.changes))
    }

    /// Why something that the run had to render was not, though another try may do better.
    pub fn outage(&self) -> Option<String> {
        let mut gaps = Vec::from_iter(self.ledger.unchecked.iter().map(|edit| &edit.gap));
        if self.run.base.is_none() {
            gaps.extend(
                self.run.head.results().flat_map(|(_, outcome)| outcome.summary.skips()).map(|skip| &skip.kind),
            );
        }
        let outage = gaps.into_iter().find(|gap| matches!(gap, GapKind::Outage(_)))?;
        Some(format!("{}; {}", outage.reason(), outage.remedy()))
    }

    /// The notes on this run, and those on what a pull request does not touch. Without a base, all are of the first sort.
    pub fn notes(&self) -> (Vec<String>, Vec<String>) {
        let [of_changed, of_others] = notes::on_targets(&self.run.head, self.shared.comparison.keep());
        let mut at_large = [notes::on_repository(&self.run.head, self.judged.undeployed), of_others].concat();
        for Unchecked { path, reason, gap, .. } in &self.ledger.untouched {
            at_large.push(format!("{path} is not compared with the baseline, as {reason}; {}.", gap.remedy()));
        }
        at_large.extend(self.plan().catalogue_note.clone());
        let mut notes = Vec::from_iter(self.workspace.notes.iter().chain(&self.workspace.loosening).cloned());
        if let Some(name) = &self.workspace.only_cluster {
            notes.push(format!("Only the cluster {name} is checked."));
        }
        if !self.shared.options.lint {
            notes.extend(self.run.head.require_rendered(self.workspace.files()).unwrap_or_default());
        }
        if self.run.base.is_none() {
            notes.append(&mut at_large);
        }
        let is_missed = |planned: &Planned| planned.action == Some(Action::Delete) || planned.lacks_schema();
        if self.plan().resources.iter().any(is_missed) { &mut notes } else { &mut at_large }
            .extend(notes::on_unedited(&self.run.head));
        notes.extend(of_changed.into_iter().chain(self.plan().notes.iter().chain(&self.judged.note).cloned()));
        notes.extend(helm_notes::all(self.workspace, &self.run));
        (notes, at_large)
    }
}

/// With a base commit there is always a ledger to keep. But an empty pipe most often means that the program before it
/// failed.
pub fn has_nothing_to_check(run: &Run) -> bool {
    let is_empty = |evaluated: &Evaluated| {
        let is_blank = |it: &renders::Summary| it.resources == 0 && it.notes.is_empty() && it.left_out.is_empty();
        matches!(evaluated.target.recipe, Recipe::StandardInput(_) | Recipe::Manifests { .. })
            && evaluated.is_rendered()
            && evaluated.outcome.as_ref().is_some_and(|outcome| is_blank(&outcome.summary))
    };
    let is_piped = |evaluated: &Evaluated| matches!(evaluated.target.recipe, Recipe::StandardInput(_));
    run.head.checked().all(is_empty)
        && run.base.as_ref().is_none_or(|base| base.checked().next().is_none() && run.head.checked().any(is_piped))
}
