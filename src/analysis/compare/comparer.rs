//! Plans the apply of one side, against each kind of baseline.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::compare::identity::{Current, Earlier, Fate, Matched, Matcher, Pair, Rows};
use crate::analysis::compare::scope::RunScope;
use crate::analysis::judge::findings::Occurrence;
use crate::analysis::{AnalysisError, Side, Status, Unchecked, Workspace};
use crate::baseline::{ObjectId, RecordedCopy, Stored};
use crate::discover::{Clusters, Placement, RootKind, Visited};
use crate::plan::{Action, Plan, Planned, Planner};
use crate::render::{PathSet, Recipe};
use crate::rules::{self, Diagnostic, Digest, Severity};
use crate::text::doubt;

pub struct Comparer<'a> {
    pub workspace: &'a Workspace,
    pub planner: &'a Planner<'a>,
    pub clusters: &'a Clusters,
    pub changes: &'a PathSet,
    /// The targets whose failure the base commit has too.
    pub failing_alike: &'a FxHashSet<&'a str>,
}

pub struct SidePlan {
    pub plan: Plan,
    pub uncompared: Vec<Unchecked>,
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
        Ok(self.plan(
            self.matcher(head, true).pairs(Rows { current: Current::all_of(head), earlier, notes: Vec::new() }, None),
        ))
    }

    pub fn with_recording(
        &self,
        side: &Side,
        base: Option<&Side>,
        copies: &[RecordedCopy],
    ) -> Result<SidePlan, AnalysisError> {
        let scope = RunScope::of(self.workspace, side)?;
        let mut spare = None;
        if let Some(base) = base {
            let rows = Rows::recorded(base, copies, &RunScope::of(self.workspace, base)?);
            let mut lacking = self.matcher(base, false).unrecorded(rows);
            lacking.iter_mut().for_each(|row| row.lingers = scope.lingers(&row.placement.root));
            spare = Some(lacking);
        }
        Ok(self.plan(self.matcher(side, false).pairs(Rows::recorded(side, copies, &scope), spare)))
    }

    /// A pool is one cluster, so each target meets it once. With several targets, deletions go under `description`.
    pub fn with_pool(&self, side: &Side, pool: &[Stored], description: Option<&str>) -> SidePlan {
        let outputs = side.outputs();
        let is_whole = side.visible().all(|it| it.outcome.as_ref().is_some_and(|it| it.status == Status::Rendered))
            && (side.dormant.is_empty() || !side.renderer.runs_helm());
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
        let unchecked = |name: &&str| Unchecked::of_target(name, format!("{name} does not build"), "make it build");
        SidePlan { plan, uncompared: self.failing_alike.iter().map(unchecked).collect(), rows }
    }

    fn matcher<'a>(&'a self, side: &'a Side, is_against_commit: bool) -> Matcher<'a> {
        Matcher {
            side,
            planner: self.planner,
            clusters: self.clusters,
            mask: &self.workspace.mask,
            changes: self.changes,
            failing_alike: self.failing_alike,
            is_against_commit,
        }
    }

    fn plan(&self, Matched { pairs, notes, uncompared }: Matched) -> SidePlan {
        let of_pair = |pair: &Pair| {
            let mut resources = self.planner.against_own(&pair.output, &pair.earlier);
            self.heed_deployer(&mut resources, pair);
            resources
        };
        let mut plan = Plan::of(pairs.par_iter().flat_map_iter(of_pair).collect());
        let mut rows = FxHashMap::default();
        for pair in pairs {
            let id = row_id(&pair.output.target, pair.output.placement.as_ref());
            rows.insert(id, RowFacts { lineage: pair.lineage, changed: pair.changed });
        }
        plan.notes.extend(notes);
        SidePlan { plan, uncompared, rows }
    }

    fn heed_deployer(&self, resources: &mut Vec<Planned>, Pair { output, outlook, .. }: &Pair) {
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
    }
}

/// The folders of plain files that nothing deploys, in a repository whose deployers are all known.
pub fn unreached(side: &Side) -> FxHashSet<&str> {
    let mut names = FxHashSet::default();
    if side.unfollowed.is_empty()
        && side.visible().any(|it| it.target.deployer.as_ref().is_some_and(|it| !it.is_release))
    {
        for Visited { target, rows, has_deployers, .. } in side.visible() {
            let is_alone = !has_deployers && rows.iter().all(|row| row.placement.root.kind == RootKind::Plain);
            if is_alone && matches!(target.recipe, Recipe::Manifests { searched: true, .. }) {
                names.insert(target.name.as_str());
            }
        }
    }
    names
}

pub fn doubt_unreached(diagnostic: &mut Diagnostic) {
    if diagnostic.severity == Severity::Error {
        diagnostic.severity = Severity::Warning;
        diagnostic.message += &doubt("no Flux or Argo CD object deploys these files");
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

    fn key(&self, found: &Diagnostic, planned: &Planned) -> (String, Digest) {
        let lineage = self.facts(planned).map_or("", |facts| &facts.lineage);
        ([found.rule.name, &found.subject, &planned.namespace, &found.identity, lineage].join("\0"), found.values)
    }

    /// Marks the changes that `base`, the base commit's plan against the same baseline, already has as they are.
    pub fn mark_pending(&mut self, base: &Self) {
        let key = |plan: &Self, it: &Planned| {
            (plan.facts(it).map(|facts| facts.lineage.clone()), it.id.clone(), it.namespace.clone(), it.action)
        };
        let before: FxHashMap<_, _> = base.plan.resources.iter().map(|it| (key(base, it), &it.manifest)).collect();
        let is_pending = |it: &Planned| {
            self.facts(it).is_some_and(|facts| !facts.changed) || before.get(&key(self, it)) == Some(&&it.manifest)
        };
        let marks: Vec<bool> = self.plan.resources.iter().map(is_pending).collect();
        for (planned, is_pending) in self.plan.resources.iter_mut().zip(marks) {
            planned.is_pending = is_pending;
        }
    }

    /// `base` is as for [`Self::mark_pending`].
    pub fn occurrences(&self, head: &Side, base: Option<&Self>, has_base: bool) -> Vec<Occurrence> {
        let unreached = unreached(head);
        let mut known = FxHashSet::default();
        if let Some(base) = base {
            known.extend(base.diagnostics().map(|(found, planned)| base.key(&found, planned)));
        }
        let mut occurrences = Vec::new();
        for (mut diagnostic, planned) in self.diagnostics() {
            if unreached.contains(&*planned.target) {
                doubt_unreached(&mut diagnostic);
            }
            let is_unchanged = has_base && self.facts(planned).is_some_and(|facts| !facts.changed);
            let is_in_base = has_base && base.is_none() && diagnostic.is_in_baseline;
            let existing = is_unchanged || is_in_base || known.contains(&self.key(&diagnostic, planned));
            occurrences.push(Occurrence { diagnostic, target: planned.target.clone(), existing });
        }
        occurrences
    }
}
