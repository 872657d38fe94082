//! Plans the apply of one side, against each kind of baseline.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Occurrence;
use super::identity::{Current, Earlier, Matched, Matcher, RecordedRows};
use super::scope::RunScope;
use super::{AnalysisError, Side, Workspace};
use crate::baseline::{RecordedCopy, Stored};
use crate::discover::{Clusters, Placement};
use crate::plan::{Action, Plan, Planned, Planner};
use crate::rules::{self, Diagnostic};

pub struct Comparer<'a> {
    pub workspace: &'a Workspace,
    pub planner: &'a Planner<'a>,
    pub clusters: &'a Clusters,
}

pub struct SidePlan {
    pub plan: Plan,
    rows: FxHashMap<RowId, RowFacts>,
}

/// A target's name, and the address of its placement.
type RowId = (String, Option<usize>);

struct RowFacts {
    /// The same for the rows of both sides that meet the same part of the baseline.
    lineage: String,
    changed: bool,
}

fn row_id(target: &str, placement: Option<&Arc<Placement>>) -> RowId {
    (target.to_owned(), placement.map(|placement| Arc::as_ptr(placement).addr()))
}

impl Comparer<'_> {
    pub fn with_commit(&self, head: &Side, base: Option<&Side>) -> Result<SidePlan, AnalysisError> {
        let scope = RunScope::of(self.workspace, head)?;
        let mut earlier: Vec<Earlier> = base.iter().flat_map(|base| &base.targets).flat_map(Earlier::rows_of).collect();
        for row in &mut earlier {
            row.lingers = scope.lingers(&row.placement.root);
        }
        Ok(self.plan(self.matcher(head, true).pairs(Current::all_of(head), earlier)))
    }

    pub fn with_recording(
        &self,
        side: &Side,
        base: Option<&Side>,
        copies: &[RecordedCopy],
    ) -> Result<SidePlan, AnalysisError> {
        let scope = RunScope::of(self.workspace, side)?;
        let RecordedRows { current, earlier, notes } = RecordedRows::new(side, base, copies, &scope);
        let mut planned = self.plan(self.matcher(side, false).pairs(current, earlier));
        planned.plan.notes.extend(notes);
        Ok(planned)
    }

    /// A pool is one cluster, so each target meets it once. With several targets, deletions go under `description`.
    pub fn with_pool(&self, side: &Side, pool: &[Stored], description: Option<&str>) -> SidePlan {
        let outputs = side.outputs();
        let is_whole = outputs.len() == side.visible().count();
        let owner = if let [only] = &outputs[..] { description.and(Some(&*only.target)) } else { description };
        let mut plan = self.planner.against_pool(&outputs, pool, owner.filter(|_| is_whole));
        if !is_whole {
            plan.notes.push("Deletions are not shown, since not every target was rendered.".to_owned());
        }
        let changed: FxHashSet<&String> = side.visible().filter(|it| it.changed()).map(|it| &it.target.name).collect();
        let mut rows = FxHashMap::default();
        for output in &outputs {
            let facts = RowFacts { lineage: String::new(), changed: changed.contains(&output.target) };
            rows.insert(row_id(&output.target, output.placement.as_ref()), facts);
        }
        SidePlan { plan, rows }
    }

    fn matcher<'a>(&'a self, side: &'a Side, is_against_commit: bool) -> Matcher<'a> {
        Matcher { side, planner: self.planner, clusters: self.clusters, mask: &self.workspace.mask, is_against_commit }
    }

    fn plan(&self, Matched { pairs, notes }: Matched) -> SidePlan {
        let targets: Vec<_> = pairs.iter().map(|pair| (&pair.output, &pair.earlier[..])).collect();
        let mut plan = self.planner.by_target(&targets);
        let (mut rows, mut withheld) = (FxHashMap::default(), FxHashSet::default());
        for pair in pairs {
            let id = row_id(&pair.output.target, pair.output.placement.as_ref());
            if pair.withholds_deletions {
                withheld.insert(id.clone());
            }
            rows.insert(id, RowFacts { lineage: pair.lineage, changed: pair.changed });
        }
        plan.resources.retain(|planned| {
            planned.action != Some(Action::Delete)
                || !withheld.contains(&row_id(&planned.target, planned.placement.as_ref()))
        });
        plan.notes.extend(notes);
        SidePlan { plan, rows }
    }
}

impl SidePlan {
    fn facts(&self, planned: &Planned) -> Option<&RowFacts> {
        self.rows.get(&row_id(&planned.target, planned.placement.as_ref()))
    }

    fn diagnostics(&self) -> impl Iterator<Item = (Diagnostic, &Planned)> {
        let all = self.plan.resources.iter();
        all.flat_map(|planned| rules::check_change(planned).into_iter().map(move |found| (found, planned)))
    }

    fn key(&self, found: &Diagnostic, planned: &Planned) -> String {
        let lineage = self.facts(planned).map_or("", |facts| &facts.lineage);
        [found.rule.name, &found.subject, &planned.namespace, &found.identity, lineage].join("\0")
    }

    /// `base` is the base commit's plan against the same baseline.
    pub fn occurrences(&self, base: Option<&Self>, has_base: bool) -> Vec<Occurrence> {
        let mut known = FxHashSet::default();
        if let Some(base) = base {
            known.extend(base.diagnostics().map(|(found, planned)| base.key(&found, planned)));
        }
        let mut occurrences = Vec::new();
        for (diagnostic, planned) in self.diagnostics() {
            let is_unchanged = has_base && self.facts(planned).is_some_and(|facts| !facts.changed);
            let existing = is_unchanged || known.contains(&self.key(&diagnostic, planned));
            occurrences.push(Occurrence { diagnostic, target: planned.target.clone(), existing });
        }
        occurrences
    }
}
