//! Runs the rules that need more than one render, and turns all diagnostics into findings, each with a severity and
//! an age. It changes no summary and no plan.

mod age;
mod causes;
mod clusters;
mod coverage;
mod findings;
mod occurrence;
mod overrides;
mod releases;
mod severity;
mod standing;
#[cfg(test)]
mod tests;
mod validation;

use rustc_hash::{FxHashMap, FxHashSet};

pub use findings::{FindingGroup, fingerprint, of_diagnostics};

use super::compare::{Compared, Comparison, SidePlan};
use super::evaluate::Run;
use super::pair::RowId;
use super::renders::Trees;
use super::select::{AnalysisError, Workspace};
use crate::discover::{RootKind, Standing};
use crate::plan::NO_SCHEMA;
use crate::render::Gap;
use crate::rules::{self, Diagnostic, Linter};
use crate::text::note;
use crate::validate::{Action, ProblemKind};
use crate::yaml::Origin;
use age::Ages;
use coverage::Coverage;
use findings::Findings;
use occurrence::{Occurrence, Precedent};
use standing::WholeTargets;

pub struct Judged {
    pub findings: Vec<FindingGroup>,
    /// How many findings comments silenced.
    pub allowed: usize,
    /// The rule and place of those among them that the base commit lacks.
    pub newly_allowed: Vec<(&'static str, Origin)>,
    /// How many are left out, since their targets are neither deployed nor touched.
    pub undeployed: usize,
    /// The edits to releases whose effect their output does not show.
    pub unknown_effects: Vec<(RowId, Gap)>,
    /// The kinds that were not validated, where no plan says so.
    pub note: Option<String>,
}

/// The results of the earlier stages.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub workspace: &'a Workspace,
    pub trees: &'a Trees<'a>,
    pub run: &'a Run,
    pub comparison: &'a Comparison<'a>,
    pub compared: &'a Compared,
}

pub fn judge(evidence: Evidence<'_>) -> Result<Judged, AnalysisError> {
    let Evidence { workspace, trees, run, comparison, compared } = evidence;
    let planner = comparison.planner(&compared.catalog);
    let former = compared.former_catalog.as_ref().map(|catalog| comparison.planner(catalog));
    let (mut refusals, mut unknown_kinds) = (Vec::new(), Default::default());
    let (mut of_base, none) = (Vec::new(), &WholeTargets::default());
    if let (Some(base), false) = (&run.base, compared.is_live) {
        (of_base, _) = validation::refusals(former.as_ref().unwrap_or(&planner), None, base, none);
    }
    let whole = &WholeTargets::new(run, &of_base);
    if !compared.is_live {
        (refusals, unknown_kinds) = validation::refusals(&planner, former.as_ref(), &run.head, whole);
    }
    let mut in_base = Vec::from_iter(of_base.into_iter().flatten());
    let mut across = of_changes(&compared.head, whole, run.base.is_some() && compared.base.is_none());
    if trees.head.lints() {
        let (now, before) = clusters::check(evidence, &planner, whole);
        across.extend(now);
        in_base.extend(before);
    }
    let (of_releases, mut unknown_effects) = releases::check(&compared.upgrades, &compared.head);
    unknown_effects.extend(releases::unseen_edits(run, &compared.upgrades, &compared.head.plan));
    across.extend(overrides::beside(of_releases, run));
    if let Some(base) = &run.base {
        in_base.extend(base.targets.iter().flat_map(occurrence::of_lint));
        in_base.extend(compared.base.iter().flat_map(|plan| of_changes(plan, none, false)));
    }

    let (ages, coverage) = (Ages::new(workspace, run, &in_base), Coverage::new(workspace, trees.head, &run.head));
    let mut findings = Findings::new(workspace, &coverage, &compared.printed);
    let (mut of_targets, mut refusals) = of_targets(evidence, &coverage, refusals, across);
    let mut left_out = standing::extract_untouched(&run.head, &mut of_targets);
    left_out.extend(standing::extract_untouched(&run.head, &mut refusals));
    let unrendered = if trees.depth.is_changed_only { Some(&coverage) } else { None };
    for occurrences in [&of_targets, &refusals] {
        findings.add_all(occurrences, |occurrence| ages.age(occurrence, unrendered));
    }
    let undeployed = findings.count_only(&left_out);
    if trees.head.lints() {
        findings.add_those_about_files(run, trees.depth.is_changed_only, &ages)?;
    }
    let note = if comparison.description.is_none() { note(NO_SCHEMA, unknown_kinds) } else { None };
    let newly_allowed = if run.base.is_some() { findings.newly_allowed } else { Vec::new() };
    Ok(Judged {
        findings: findings.groups,
        allowed: findings.allowed,
        newly_allowed,
        undeployed,
        unknown_effects,
        note,
    })
}

/// Returns what the rules on renders say, and what they leave of the objects' refusals and of the findings `across`
/// targets. A patch that explains a refusal hides it. `refusals` has a list for each target.
fn of_targets<'a>(
    evidence: Evidence<'a>,
    coverage: &Coverage<'_>,
    refusals: Vec<Vec<Occurrence<'a>>>,
    across: Vec<Occurrence<'a>>,
) -> (Vec<Occurrence<'a>>, Vec<Occurrence<'a>>) {
    let Evidence { workspace, run, compared, .. } = evidence;
    let mut applied: FxHashSet<(&str, String)> = FxHashSet::default();
    for planned in compared.head.plan.resources.iter().chain(&compared.head.undeployed) {
        if planned.action.is_some_and(|action| action != Action::Delete) || planned.unapplied.is_some() {
            applied.insert((&planned.target, planned.id.to_string()));
        }
    }
    let linter = Linter::new(&workspace.mask, workspace.files(), false);
    let (mut own, mut of_both_sides) = (Vec::new(), Vec::new());
    for (evaluated, outcome) in run.head.results() {
        own.extend(occurrence::of_lint(evaluated).filter(|occurrence| coverage.proves(&occurrence.diagnostic)));
        let Some(before) = run.earlier_outcome(evaluated) else { continue };
        for diagnostic in linter.check_sides(&before.summary.lint, &outcome.summary.lint) {
            of_both_sides.push(Occurrence::new(diagnostic, &evaluated.target.name, Precedent::None));
        }
    }
    let mut left = Vec::new();
    for (evaluated, refusals) in run.head.targets.iter().zip(refusals) {
        for refusal in refusals {
            // What a comparison says of an object counts instead, and an overlay may complete its base.
            let Diagnostic { subject, problem, .. } = &*refusal.diagnostic;
            if !applied.contains(&(&*refusal.target, subject.clone()))
                && (*problem == Some(ProblemKind::UnknownField) || !coverage.is_base(&evaluated.target))
            {
                left.push(refusal);
            }
        }
    }
    left.extend(across);
    causes::join_refusals_to_causes(workspace, &mut own, &mut left);
    causes::leave_out_generated_copies(workspace, &run.head, &mut left);
    own.extend(of_both_sides);
    leave_out_foreign(run, &mut own);
    leave_out_foreign(run, &mut left);
    (own, left)
}

/// Another repository is not linted. What lies in its files counts only where the change makes a build or an apply fail.
fn leave_out_foreign(run: &Run, occurrences: &mut Vec<Occurrence<'_>>) {
    let mut is_changed: FxHashMap<&str, bool> = FxHashMap::default();
    for (_, evaluated, row) in run.head.rows() {
        let has_foreign_files = row.deployer().is_some_and(|deployer| !deployer.recipe.folder.is_own());
        if has_foreign_files || row.placement.root.kind == RootKind::OtherRepository {
            *is_changed.entry(&evaluated.target.name).or_default() |= row.is_changed;
        }
    }
    let source = run.head.renderer.source();
    occurrences.retain(|Occurrence { diagnostic, target, .. }| {
        let Some(is_changed) = is_changed.get(&**target) else { return true };
        let is_failure = diagnostic.problem.is_some() || diagnostic.rule.name == rules::RENDER_ERROR.name;
        *is_changed && is_failure || diagnostic.places().any(|place| source.is_file(&source.files().path_of(place)))
    });
}

/// What the rules say of each resource that an apply would touch.
fn of_changes<'a>(planned: &'a SidePlan, whole: &WholeTargets<'_>, is_against_base: bool) -> Vec<Occurrence<'a>> {
    let mut occurrences = Vec::new();
    // What is not deployed deletes nothing.
    let undeployed = planned.undeployed.iter().filter(|resource| resource.action != Some(Action::Delete));
    for resource in planned.plan.resources.iter().chain(undeployed) {
        let facts = planned.facts(resource);
        let standing = resource.placement.as_ref().map_or(Standing::Deployed, |placement| placement.standing);
        // A baseline says that what it holds was applied.
        let was_whole = whole.contains(&resource.target) || !is_against_base && facts.is_some_and(|it| it.has_copy);
        for diagnostic in rules::check_change(resource) {
            if standing::is_moot(standing, &diagnostic) {
                continue;
            }
            let mitigation = standing::mitigation(standing, was_whole, &diagnostic);
            let is_old = facts.is_some_and(|facts| !facts.is_changed) || is_against_base && diagnostic.is_in_baseline;
            let copy = facts.map_or("", |facts| &facts.copy).into();
            let precedent = Precedent::InObject { copy, namespace: resource.namespace.clone(), is_untouched: is_old };
            occurrences.push(Occurrence { mitigation, ..Occurrence::new(diagnostic, &resource.target, precedent) });
        }
    }
    occurrences
}
