//! What every rule has.

use serde::{Deserialize, Serialize};

use super::cluster::ClusterView;
use super::linter::{LayerView, LintResult, RuleContext};
use super::{Diagnostic, OverrideView, ReleaseView, RepositoryView};
use crate::plan::Planned;
use crate::render::Resource;
use crate::source::SourceError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// `None` for a rule that is off until the configuration turns it on.
    pub default: Option<Severity>,
    /// Markdown without a title. Its first line is a summary.
    pub documentation: &'static str,
    pub checks: &'static [Check],
}

/// When a rule runs.
#[derive(Debug)]
pub enum Check {
    /// Once for each kustomization, on its write log.
    Layer(fn(&LayerView<'_>, &mut RuleContext<'_>)),
    /// On each patched resource of a finished target.
    Resource(fn(&Resource, &mut RuleContext<'_>)),
    /// On each resource of a finished target that is known in full, patched or not.
    Object(fn(&Resource, &mut RuleContext<'_>)),
    /// On each target that both sides of a pull request render: on what the base made of it, and what the head did.
    Sides(fn(&LintResult, &LintResult, &mut RuleContext<'_>)),
    /// On each resource that an apply would touch.
    Change(fn(&Planned) -> Vec<Diagnostic>),
    /// On the inventories of each cluster's targets. Each diagnostic comes with the number of its member.
    Cluster(fn(&ClusterView<'_>) -> Vec<(usize, Diagnostic)>),
    /// On each Helm release that both sides of a pull request render.
    Release(fn(&ReleaseView<'_>) -> Vec<Diagnostic>),
    /// On each source of an Application that a pull request changes.
    Overrides(fn(&OverrideView<'_>) -> Vec<Diagnostic>),
    /// Once for the run, when the findings of all rules before it have met the allow comments.
    Repository(fn(&RepositoryView<'_>) -> Result<Vec<Diagnostic>, SourceError>),
}

impl Rule {
    pub fn summary(&self) -> &'static str {
        self.documentation.lines().next().unwrap_or_default()
    }
}
