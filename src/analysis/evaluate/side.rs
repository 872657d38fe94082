//! The targets of one commit, and what became of each.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::analysis::AnalysisError;
use crate::analysis::evaluate::Keep;
use crate::discover::{Discovery, Output, Placement, Unfollowed, Visited};
use crate::gitops::Registration;
use crate::render::{Inflation, Object, RenderError, Renderer, Unread};
use crate::rules::LintResult;
use crate::rules::cluster::Inventory;
use crate::source::Files;
use crate::yaml::{Node, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rendered,
    Failed,
    Skipped,
}

pub struct TargetResult {
    pub status: Status,
    /// Why it failed or was skipped, and where.
    pub problem: Option<(Origin, String)>,
    pub resources: usize,
    /// Those that are known, if they were to be kept.
    pub objects: Option<Arc<[Object]>>,
    /// `None` if it rendered whole.
    pub unread: Option<Box<Unread>>,
    /// Those that wait to be validated.
    pub suspects: Vec<Object>,
    pub inventory: Arc<Inventory>,
    /// The CRDs of a target that has no `objects`.
    pub definitions: Vec<Node>,
    pub charts: Vec<Arc<Inflation>>,
    pub lint: LintResult,
    pub notes: Vec<(Origin, String)>,
}

/// One commit's targets.
pub struct Side {
    pub renderer: Arc<Renderer>,
    pub targets: Vec<Visited<TargetResult>>,
    pub registrations: Vec<Registration>,
    pub unfollowed: Unfollowed,
    pub notes: Vec<String>,
    pub passed_over: Vec<(String, &'static str)>,
    pub helm_edits: Vec<String>,
    pub charts: Vec<String>,
    /// The releases that it has and does not render, by their folders in a baseline.
    pub dormant: FxHashSet<String>,
}

impl TargetResult {
    pub fn fails(&self) -> bool {
        self.status == Status::Failed
    }

    /// Its objects, or else its CRDs.
    pub fn kept_nodes(&self) -> impl Iterator<Item = &Node> {
        self.objects.iter().flat_map(|objects| objects.iter()).map(|object| &object.node).chain(&self.definitions)
    }

    pub fn failures(&self) -> &[RenderError] {
        self.unread.as_ref().map_or(&[], |unread| &unread.failures)
    }

    /// What it lacks, in words that are the same wherever the same is lacking.
    pub fn gaps(&self) -> Vec<String> {
        let skips = self.unread.iter().flat_map(|unread| &unread.skips).map(|(_, reason, _)| reason.clone());
        skips.chain(self.failures().iter().map(ToString::to_string)).collect()
    }

    /// Why it failed or was skipped.
    pub fn reason(&self, files: &Files) -> Option<String> {
        self.problem.as_ref().map(|(at, problem)| files.with_place(*at, problem))
    }
}

pub fn sure_ones(objects: &[Object]) -> Arc<[Object]> {
    objects.iter().filter(|object| !object.is_unsure).cloned().collect()
}

impl Side {
    pub fn new(renderer: Arc<Renderer>, found: Discovery<TargetResult>) -> Self {
        let Discovery { targets, registrations, unfollowed, notes, passed_over, helm_edits, charts } = found;
        let dormant = FxHashSet::default();
        Self { renderer, targets, registrations, unfollowed, notes, passed_over, helm_edits, charts, dormant }
    }

    /// The same targets on another commit.
    pub fn unrendered_copy(&self, renderer: Arc<Renderer>) -> Self {
        let copy = |visited: &Visited<TargetResult>| Visited {
            target: visited.target.clone(),
            rows: visited.rows.clone(),
            outcome: None,
            ..*visited
        };
        Self {
            renderer,
            targets: self.targets.iter().map(copy).collect(),
            registrations: Vec::new(),
            unfollowed: self.unfollowed.clone(),
            notes: Vec::new(),
            passed_over: Vec::new(),
            helm_edits: Vec::new(),
            charts: Vec::new(),
            dormant: FxHashSet::default(),
        }
    }

    /// All but the twins of other targets.
    pub fn visible(&self) -> impl Iterator<Item = &Visited<TargetResult>> {
        self.targets.iter().filter(|visited| !visited.rows.is_empty())
    }

    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.targets.iter().flat_map(|visited| &visited.rows).map(|row| &*row.placement)
    }

    /// Whether a target has objects from an ApplicationSet, or values from its cluster.
    pub fn has_generated(&self) -> bool {
        let mut deployers = self.visible().flat_map(|visited| &visited.rows).filter_map(|row| row.deployer.as_ref());
        deployers.any(|it| !it.given.is_empty() || it.generation.as_ref().is_some_and(|set| set.has_applications))
    }

    pub fn roots(&self) -> FxHashSet<&str> {
        self.placements().map(|placement| placement.root.path.as_str()).collect()
    }

    /// The targets that were rendered, or tried.
    pub fn results(&self) -> impl Iterator<Item = (&Visited<TargetResult>, &TargetResult)> {
        self.visible().filter_map(|visited| Some((visited, visited.outcome.as_ref()?)))
    }

    /// One for each target whose objects were kept, in however many clusters it is. Of a skipped target, it has
    /// those that are known in full.
    pub fn outputs(&self) -> Vec<Output> {
        self.outputs_where(|_| true)
    }

    /// Only those of the targets that rendered in full.
    pub fn whole_outputs(&self) -> Vec<Output> {
        self.outputs_where(|status| status == Status::Rendered)
    }

    fn outputs_where(&self, counts: fn(Status) -> bool) -> Vec<Output> {
        let mut outputs = Vec::new();
        for (Visited { target, rows, .. }, result) in self.results().filter(|(_, result)| counts(result.status)) {
            let Some(objects) = result.objects.as_ref().filter(|_| !result.fails()) else { continue };
            let objects = if result.unread.is_some() { sure_ones(objects) } else { objects.clone() };
            let placement = if let [only] = &rows[..] { Some(only.placement.clone()) } else { None };
            let delivery = rows.first().map_or_else(|| target.delivery(), |row| row.delivery(target));
            outputs.push(Output { target: target.name.clone(), placement, delivery, objects });
        }
        outputs
    }

    /// The reusable patches that did some work in any target, and the values that a patch changed.
    pub fn useful(&self) -> FxHashSet<Origin> {
        self.results().flat_map(|(_, result)| &result.lint.useful).copied().collect()
    }

    /// With those of the targets that are compared. A target's own notes are all about comparing.
    pub fn all_notes(&self, files: &Files, compared: Keep) -> Vec<String> {
        let mut notes = self.notes.clone();
        for (_, result) in self.results().filter(|(visited, _)| compared.covers(visited.changed())) {
            notes.extend(result.notes.iter().map(|(at, note)| files.with_place(*at, note)));
        }
        notes
    }

    /// Fails if a target did, since its resources would look deleted. Returns a note for each skipped one.
    pub fn require_rendered(&self, files: &Files) -> Result<Vec<String>, AnalysisError> {
        let (mut failed, mut skipped) = (Vec::new(), Vec::new());
        for (visited, result) in self.results() {
            let (name, reason) = (&visited.target.name, result.reason(files).unwrap_or_default());
            match result.status {
                Status::Rendered => {}
                Status::Failed => failed.push(format!("{name} does not render: {reason}")),
                Status::Skipped => skipped.push(format!("{name} is skipped: {reason}")),
            }
        }
        if failed.is_empty() { Ok(skipped) } else { Err(AnalysisError::NotRendered(failed)) }
    }
}
