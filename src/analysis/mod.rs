//! The one pipeline: options in, an analysis out. `check`, `diff`, `record` and `blame` choose from it.

pub mod account;
pub mod compare;
pub mod discover;
pub mod evaluate;
pub mod judge;
pub mod pair;
pub mod select;

pub use account::Unchecked;
pub use compare::CompareOptions;
pub use compare::live::LiveOptions;
pub use compare::upgrades::Upgrade;
pub use evaluate::Progress;
pub use evaluate::side::{Side, Status};
pub use judge::findings::FindingGroup;
pub use select::base::{BaseOptions, MergeBase};
pub use select::config::LOOSENED;
pub use select::error::AnalysisError;
pub use select::workspace::{Input, Selection, Workspace};

use crate::discover::Clusters;
use crate::plan::{Catalog, DiffConfig, NO_SCHEMA, Plan, Planner};
use crate::text::note;
use compare::upgrades;
use compare::{Compared, Comparison};
use evaluate::{Keep, Run, RunOptions};
use judge::{clusters, findings, validation};
use select::base::BaseCommit;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub base: &'a BaseOptions,
    pub changed_only: bool,
    /// Without the rules on patches, the comparison is all there is: it needs a baseline, and every target to render.
    pub lint: bool,
    pub compare: &'a CompareOptions,
    pub progress: &'a dyn Progress,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Report,
    /// The changed targets' objects are kept, and no apply is predicted.
    Renders,
}

pub struct Analysis {
    pub run: Run,
    pub base: Option<BaseCommit>,
    /// Those of `notes` that are about the base and the configuration.
    pub base_notes: Vec<String>,
    /// What the changes are measured against, in words; `None` if nothing was compared.
    pub baseline: Option<String>,
    pub clusters: Clusters,
    pub config: DiffConfig,
    pub plan: Plan,
    pub upgrades: Vec<Upgrade>,
    pub findings: Vec<FindingGroup>,
    /// How many findings comments silenced.
    pub allowed: usize,
    /// What could not be compared or judged.
    pub notes: Vec<String>,
    pub unchecked: Vec<Unchecked>,
    /// With a base commit, whether the change touches a target, edits what is not checked, or loosens the configuration.
    pub inputs_changed: Option<bool>,
}

impl Analysis {
    pub fn head(&self) -> &Side {
        &self.run.head
    }
}

pub fn analyse(workspace: &mut Workspace, options: &Options<'_>) -> Result<Analysis, AnalysisError> {
    let (base, notes) = workspace.open_base(options.base)?;
    analyse_against(workspace, options, base, notes, Purpose::Report)
}

pub fn analyse_against(
    workspace: &mut Workspace,
    options: &Options<'_>,
    base: Option<BaseCommit>,
    base_notes: Vec<String>,
    purpose: Purpose,
) -> Result<Analysis, AnalysisError> {
    let mut notes = base_notes.clone();
    if options.changed_only && base.is_none() {
        return Err(AnalysisError::NoBase);
    }
    let (comparison, keep) = match purpose {
        Purpose::Report => (Comparison::prepare(workspace, options.compare, base.as_ref())?, Keep::None),
        Purpose::Renders => (None, Keep::Changed),
    };
    if comparison.is_none() && !options.lint {
        return Err(AnalysisError::NoBaseline);
    }
    let recorded = comparison.as_ref().map(Comparison::recorded).unwrap_or_default();
    let config = comparison.as_ref().map_or_else(|| options.compare.config(workspace), |it| it.config.clone());
    let first_planner = Planner { config: &config, catalog: &Catalog::default(), sealer: &options.compare.sealer };
    let run_options = RunOptions {
        base: base.as_ref().map(|base| &base.source),
        changed_only: options.changed_only,
        keep: comparison.as_ref().map_or(keep, Comparison::keep),
        lint: options.lint.then_some(&first_planner),
        recorded: &recorded,
        progress: options.progress,
    };
    let mut run = workspace.run(run_options)?;
    let files = workspace.files();
    if !options.lint {
        notes.extend(run.head.require_rendered(files)?);
    }
    notes.extend(run.head.all_notes(files, comparison.as_ref().map_or(Keep::None, Comparison::keep)));
    let sides = [&run.head].into_iter().chain(&run.base);
    let mut clusters = Clusters::new(sides.flat_map(|side| &side.registrations));
    let upgrades = upgrades::find(&run);
    let mut compared = match &comparison {
        Some(comparison) => comparison.compare(workspace, &run, &upgrades, &mut clusters)?,
        None => {
            clusters.name_all(run.head.placements());
            Compared { catalog: compare::catalog(&run, None, workspace.schemas.clone()), ..Compared::default() }
        }
    };
    notes.extend(compared.plan.notes.iter().cloned());
    if options.lint {
        let planner = Planner { catalog: &compared.catalog, ..first_planner };
        if !compared.is_live {
            let catalog = compare::former_catalog(&run, workspace.schemas.clone());
            let former = catalog.as_ref().map(|catalog| Planner { catalog, ..first_planner });
            let unknown = validation::finish(&planner, former.as_ref(), &mut run.head);
            notes.extend(note(NO_SCHEMA, unknown).filter(|_| comparison.is_none()));
            run.base
                .iter_mut()
                .for_each(|base| drop(validation::finish(former.as_ref().unwrap_or(&planner), None, base)));
        }
        compared.occurrences.extend(clusters::check(workspace, &run, &compared.plan, &planner, &clusters));
    }
    let (about_values, of_unknown_effect) = upgrades::judge(&upgrades);
    compared.occurrences.extend(about_values);
    let unchecked = account::edits(&run, &compared.uncompared, &of_unknown_effect);
    if !options.lint {
        notes
            .extend(unchecked.iter().map(|it| format!("{} is not checked, as {}; {}.", it.path, it.reason, it.remedy)));
    }
    let (findings, allowed) = findings::gather(workspace, &run, run_options, &compared.plan, compared.occurrences)?;
    let inputs_changed = run.base.as_ref().map(|base| {
        let mut targets = run.head.targets.iter().chain(&base.targets);
        workspace.is_loosened || !unchecked.is_empty() || targets.any(|visited| visited.changed())
    });
    let baseline = comparison.as_ref().map(|comparison| comparison.description.clone());
    Ok(Analysis {
        run,
        base,
        base_notes,
        baseline,
        clusters,
        config,
        plan: compared.plan,
        upgrades,
        findings,
        allowed,
        notes,
        unchecked,
        inputs_changed,
    })
}
