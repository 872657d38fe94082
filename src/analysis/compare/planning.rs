//! Plans the apply of one side, against each kind of baseline.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::{Fate, Matched, Matcher, RowComparison, RowGap, Rows};
use super::scope::RunScope;
use crate::analysis::evaluate::{Run, Side};
use crate::analysis::pair::RowId;
use crate::analysis::renders::{Renders, Trees};
use crate::analysis::select::{AnalysisError, Workspace};
use crate::baseline::{ObjectId, RecordedCopy, Stored};
use crate::discover::Placement;
use crate::plan::{Plan, Planned, Planner};
use crate::validate::Action;

pub struct Comparer<'a> {
    pub workspace: &'a Workspace,
    pub planner: &'a Planner<'a>,
    pub run: &'a Run,
    pub trees: &'a Trees<'a>,
}

#[derive(Default)]
pub struct SidePlan {
    pub plan: Plan,
    /// What would happen to the objects of the changed rows that are not deployed.
    pub undeployed: Vec<Planned>,
    /// The rows of the side that were compared, and those of the base commit that are gone and were.
    /// What is in neither was not checked, whether or not a gap says why.
    pub compared: FxHashSet<RowId>,
    pub compared_gone: FxHashSet<RowId>,
    pub gaps: Vec<RowGap>,
    /// The rows that were planned as releases which are uninstalled first.
    pub reinstalled: FxHashSet<RowId>,
    rows: FxHashMap<OutputId, RowFacts>,
}

/// What a planned resource keeps of its row: the target's name, and the address of its placement.
type OutputId = (String, Option<usize>);

pub struct RowFacts {
    /// The same for the rows of both sides that meet the same part of the baseline.
    pub copy: String,
    pub is_changed: bool,
    /// The baseline has some of its objects.
    pub has_copy: bool,
}

fn output_id(target: &str, placement: Option<&Arc<Placement>>) -> OutputId {
    (target.to_owned(), placement.map(|placement| Arc::as_ptr(placement).addr()))
}

impl Comparer<'_> {
    pub fn with_commit(&self) -> Result<SidePlan, AnalysisError> {
        let scope = RunScope::of(self.workspace, &self.run.head)?;
        Ok(self.plan(self.matcher(&self.run.head, self.trees.head).with_commit(&scope)))
    }

    /// The plans of the head and of the base commit.
    pub fn with_recording(&self, copies: &[RecordedCopy]) -> Result<(SidePlan, Option<SidePlan>), AnalysisError> {
        let (mut of_base, mut unrecorded) = (None, None);
        if let (Some(base), Some(renders)) = (&self.run.base, self.trees.base) {
            let rows = Rows::recorded(base, copies, &RunScope::of(self.workspace, base)?);
            let (matched, lacking) = self.matcher(base, renders).base_with_recording(rows);
            (of_base, unrecorded) = (Some(self.plan(matched)), Some(lacking));
        }
        let scope = RunScope::of(self.workspace, &self.run.head)?;
        let rows = Rows::recorded(&self.run.head, copies, &scope);
        let matched = self.matcher(&self.run.head, self.trees.head).head_with_recording(rows, unrecorded, &scope);
        let mut of_head = self.plan(matched);
        if let Some(of_base) = &of_base {
            self.add_reverts(&mut of_head, of_base)?;
        }
        Ok((of_head, of_base))
    }

    /// An object that returns to its recorded form differs from nothing but the base commit, which was applied too.
    /// Say a claim was recorded with 1Gi, has 10Gi in the base, and now gets 1Gi again.
    fn add_reverts(&self, of_head: &mut SidePlan, of_base: &SidePlan) -> Result<(), AnalysisError> {
        let key = |it: &Planned| {
            (it.placement.as_deref().map(|at| self.run.clusters.key(at)), it.id.clone(), it.namespace.clone())
        };
        let mut reverted = FxHashSet::default();
        for planned in &of_base.plan.resources {
            // What the server refused was not applied, so to take it back changes nothing.
            let was_applied = matches!(planned.action, Some(Action::Update | Action::Delete));
            if was_applied && of_base.facts(planned).is_some_and(|facts| facts.is_changed) {
                reverted.insert(key(planned));
            }
        }
        for planned in of_head.plan.resources.iter().filter(|planned| planned.action.is_some()) {
            reverted.remove(&key(planned));
        }
        if reverted.is_empty() {
            return Ok(());
        }
        let SidePlan { plan, rows, .. } = self.with_commit()?;
        of_head.plan.resources.retain(|planned| !reverted.contains(&key(planned)));
        of_head.plan.resources.extend(plan.resources.into_iter().filter(|planned| reverted.contains(&key(planned))));
        of_head.rows.extend(rows);
        Ok(())
    }

    /// A pool is one cluster, so each target meets it once. With several targets, deletions go under `description`.
    pub fn with_pool(&self, side: &Side, pool: &[Stored], description: Option<&str>) -> SidePlan {
        let outputs = side.outputs();
        let is_whole = side.checked().all(|evaluated| evaluated.is_rendered())
            && (!side.renderer.runs_helm() || side.passed_over_copies().is_empty())
            && self.workspace.parts.is_empty();
        let owner = match &outputs[..] {
            _ if !is_whole => None,
            [only] => description.and(Some(&*only.target)),
            _ => description,
        };
        let mut planned = SidePlan { plan: self.planner.against_pool(&outputs, pool, owner), ..SidePlan::default() };
        if !is_whole {
            planned.plan.notes.push("Deletions are not shown, since not every target was rendered.".to_owned());
        }
        for (id, evaluated, row) in side.rows().filter(|(_, it, _)| it.objects().is_some() && !it.fails()) {
            planned.compared.insert(id);
            for placement in [Some(&row.placement), None] {
                let facts = RowFacts { copy: String::new(), is_changed: evaluated.is_changed(), has_copy: true };
                planned.rows.insert(output_id(&evaluated.target.name, placement), facts);
            }
        }
        if is_whole {
            planned.compared_gone.extend(self.run.pairs.iter().filter_map(|pair| pair.before));
        }
        planned
    }

    fn matcher<'a>(&'a self, side: &'a Side, renders: &'a Renders<'a>) -> Matcher<'a> {
        Matcher { run: self.run, side, renders, planner: self.planner }
    }

    fn plan(&self, Matched { comparisons, notes, gaps }: Matched) -> SidePlan {
        let of_row = |row: &RowComparison| {
            let mut resources = match row.reinstalled_at {
                Some(cause) => self.planner.reinstall(&row.output, &row.earlier, cause),
                None => self.planner.against_own(&row.output, &row.earlier),
            };
            self.heed_deployer(&mut resources, row);
            resources
        };
        let is_deployed = |row: &&RowComparison| !row.output.placement.as_ref().is_some_and(|at| at.is_undeployed());
        let plan = Plan::of(comparisons.par_iter().filter(is_deployed).flat_map_iter(of_row).collect());
        let undeployed =
            comparisons.iter().filter(|row| !is_deployed(row) && row.is_changed).flat_map(of_row).collect();
        let mut planned = SidePlan { plan, undeployed, gaps, ..SidePlan::default() };
        planned.plan.notes.extend(notes);
        for RowComparison { output, copy, is_changed, row, base_row, earlier, reinstalled_at, .. } in comparisons {
            if reinstalled_at.is_some() {
                planned.reinstalled.extend(row);
            }
            let facts = RowFacts { copy, is_changed, has_copy: !earlier.is_empty() };
            planned.rows.insert(output_id(&output.target, output.placement.as_ref()), facts);
            match row {
                Some(row) => drop(planned.compared.insert(row)),
                None => planned.compared_gone.extend(base_row),
            }
        }
        planned
    }

    fn heed_deployer(&self, resources: &mut Vec<Planned>, RowComparison { output, outlook, .. }: &RowComparison) {
        resources.retain_mut(|planned| {
            if planned.action == Some(Action::Delete) {
                match outlook.fates.get(&ObjectId::of(&planned.manifest)) {
                    Some(Fate::Unknown) => return false,
                    Some(Fate::Spared(reason)) => planned.withhold(reason),
                    Some(Fate::Deleted(waits_for)) => planned.waits_for.clone_from(waits_for),
                    None => {}
                }
            } else if outlook.overridden.contains(&planned.id.in_namespace(&planned.namespace)) {
                planned.withhold("a later source of its deployer has the same object");
            }
            true
        });
        for (stored, taker) in &outlook.contested {
            let mut planned = self.planner.deletion_from(output, &ObjectId::of(&stored.node), stored);
            (planned.action, planned.contested_by) = (None, Some(taker.clone()));
            resources.push(planned);
        }
        for (stored, taker) in &outlook.snatched {
            let mut planned = self.planner.deletion_from(output, &ObjectId::of(&stored.node), stored);
            planned.contested_by = Some(taker.clone());
            resources.push(planned);
        }
    }
}

impl SidePlan {
    pub fn facts(&self, planned: &Planned) -> Option<&RowFacts> {
        self.rows.get(&output_id(&planned.target, planned.placement.as_ref()))
    }

    /// Marks the changes that `base`, the base commit's plan against the same baseline, already has as they are.
    pub(super) fn mark_pending(&mut self, base: &Self) {
        let key = |plan: &Self, it: &Planned| {
            (plan.facts(it).map(|facts| facts.copy.clone()), it.id.clone(), it.namespace.clone(), it.action)
        };
        let before: FxHashMap<_, _> = base.plan.resources.iter().map(|it| (key(base, it), &it.manifest)).collect();
        let is_pending = |it: &Planned| {
            self.facts(it).is_some_and(|facts| !facts.is_changed) || before.get(&key(self, it)) == Some(&&it.manifest)
        };
        let marks: Vec<bool> = self.plan.resources.iter().map(is_pending).collect();
        for (planned, is_pending) in self.plan.resources.iter_mut().zip(marks) {
            planned.is_pending = is_pending;
        }
    }
}
