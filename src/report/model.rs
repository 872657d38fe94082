//! What a run found. Every format is made from this alone, so a saved report can be published later.
//! It holds no secret value: masking is done before it is built.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::analysis::Status;
pub use crate::analysis::account::FileOutcome;
pub use crate::discover::Standing;
pub use crate::gitops::DeployerId;
pub use crate::review::{AttentionKind, DefinitionChange, DefinitionEffect};
pub use crate::rules::Severity;
pub use crate::validate::Action;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub version: u32,
    pub targets: Vec<Target>,
    /// New before existing, errors before warnings, then by place.
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
    /// It may be merged without a person.
    #[serde(default)]
    pub routine: bool,
    /// What a person should see first, the most pressing first.
    #[serde(default)]
    pub attention: Vec<Attention>,
    /// What would be in `attention`, if the configuration did not accept it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Attention>,
    #[serde(default)]
    pub images: Images,
    /// What people are told in place of a cluster's name, where that says little. Empty for the only cluster.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cluster_titles: BTreeMap<String, String>,
    /// What the repository asks for, and the controller will not do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unapplied: Vec<Unapplied>,
    /// The targets that the pull request edits, and that no cluster gets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undeployed: Vec<Undeployed>,
    /// The Helm charts whose version or output changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<Release>,
    /// The version of the helm that rendered charts, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helm_version: Option<String>,
    /// What the changes are measured against, in words; absent if nothing was compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// The full hash of the base commit, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// Why the run ends with status 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How many findings `# patchlint: allow` comments silenced.
    #[serde(default)]
    pub allowed: usize,
    /// What else a reader should know of the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// With a base, the notes on what the pull request does not touch. A comment leaves them to the job summary.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repository_notes: Vec<String>,
    /// That of the notes which says how the pull request loosens the configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loosening: Option<String>,
    /// With a base, each file that differs from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<ChangedFile>>,
    /// What the pull request edits and the run could not check. Without a base, what the baseline cannot speak for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Unchecked>,
    /// Whether the run fails.
    #[serde(default)]
    pub failed: bool,
    /// It fails only because something was not checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_for_unchecked: bool,
    /// With a base ref, whether any file that a target reads differs from the base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs_changed: Option<bool>,
    /// A rule has proposed an edit that was not tried.
    #[serde(skip)]
    pub may_have_fixes: bool,
}

/// A target has a row for each cluster and deployer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub path: String,
    /// A short name; absent if the cluster is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<DeployerId>,
    /// Absent in the reports of earlier releases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub resources: usize,
    /// With a base, whether the pull request touches what it reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attention {
    pub kind: AttentionKind,
    /// As in `Deployment/api` or `Chart/shop`; for a looser configuration, its file.
    pub resource: String,
    /// The resource is a Helm chart, and no object.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub of_chart: bool,
    /// Names stand between backticks.
    pub message: String,
    /// What the message says after the resource, as in "scales to zero", if other resources may share that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predicate: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<DeployerId>,
    /// The old version or image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The line that causes it, whose file the configuration's `accept` goes by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Images {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub outcome: FileOutcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unchecked {
    pub path: String,
    pub reason: String,
    pub remedy: String,
    /// The switch that the remedy asks for, without its dashes. It is an input of the Action too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// Only the base commit has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    /// The targets that it may change, if they are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// The base commit has it too.
    pub existing: bool,
    pub message: String,
    pub help: String,
    /// As in `Deployment/api`. The message starts with the first few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    pub targets: Vec<String>,
    /// The first is the primary one.
    pub locations: Vec<Location>,
    /// Stays the same when the finding's lines move.
    #[serde(default)]
    pub fingerprint: String,
    /// The same for the fields that one patch loses to another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// With a `cause`, what is lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overwritten: Option<Overwritten>,
    /// Each is enough by itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overwritten {
    /// As in `spec.replicas`.
    pub field: String,
    /// The message without its resources, as in "spec.replicas is set to 5, then to 2".
    pub problem: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    /// Which field it mends, where a comment tells several fields as one finding.
    #[serde(skip)]
    pub field: Option<String>,
    /// `check --fix` applies it, since it leaves every render the same.
    pub safe: bool,
    pub edits: Vec<Edit>,
    /// A unified diff of its files.
    #[serde(default)]
    pub diff: String,
}

/// New text for a range of a file, up to but not including its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub text: String,
    /// The range is all of the file, which is to be deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deletes_file: bool,
}

/// Lines and columns start at 1. Columns count characters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// Just past the labelled text, on the same line.
    #[serde(default)]
    pub end_column: usize,
    pub label: String,
    /// The line is one of the base commit's, as for an object that the pull request deletes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_base: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
}

/// The labelled line among its neighbours. Masking and clipping may leave a line shorter than the columns say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub target: String,
    /// A short name; absent if the cluster is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<DeployerId>,
    pub api_version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
    pub action: Action,
    /// The base commit already differs from the baseline in this way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pending: bool,
    /// Why the action is `recreate`, `invalid` or `conflict`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The server may accept it after all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// It is `invalid` only for unknown fields, which Flux drops before the server sees them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// All that refuses it is in the baseline too, which is taken to have been applied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub existing: bool,
    /// What must happen before the controller carries it out, such as a manual sync.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waits_for: Option<String>,
    /// Whether it replaces running pods; absent if it is about no workload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restarts: Option<bool>,
    /// The Helm chart that prints it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<String>,
    /// The releases that take their chart or values from it, and so change with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upgrades: Vec<String>,
    /// It is a hook, which is made anew for each run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hook: bool,
    /// For a CRD that is updated, what that means.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<DefinitionChange>,
    /// The workloads whose running pods keep its old values, as in `Deployment/api`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_pods: Vec<String>,
    pub fields: Vec<FieldChange>,
    /// Where the resource is declared; absent for a deleted one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
    /// The hunks of a unified diff, from the first `@@` on.
    #[serde(default)]
    pub diff: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unapplied {
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<DeployerId>,
    pub api_version: String,
    pub kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
    /// `create`, `update` or `delete`.
    pub asked: Action,
    /// Nobody misses it: a chart's hook that Helm runs at other times, or a CRD that is only reworded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trivial: bool,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Undeployed {
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployed_by: Option<DeployerId>,
    /// The objects that the edit would change, as in `Job/reindex`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
}

/// A chart in one target and cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    pub target: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// That of its HelmRelease or Application, or else the target's.
    pub name: String,
    pub chart: String,
    /// The version in the base commit; absent if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Absent for a release that is removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The workloads whose pods are replaced, as in `Deployment/api`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<String>,
    /// What the chart's authors say of the versions that are crossed. It is not to be trusted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    pub path: String,
    /// Absent for an added field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<serde_json::Value>,
    /// Absent for a removed field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<serde_json::Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: usize,
}

impl Report {
    /// Without those that every bump of their chart would list.
    pub fn told_unapplied(&self) -> impl Iterator<Item = &Unapplied> {
        self.unapplied.iter().filter(|unapplied| !unapplied.trivial)
    }

    /// That of a run which could not do its job.
    pub fn stopped(cause: String) -> Self {
        Self { version: VERSION, error: Some(cause), failed: true, ..Self::default() }
    }

    /// Whether its error is all that it has. After a registry's outage there are results too.
    pub fn is_stopped(&self) -> bool {
        self.error.is_some() && self.targets.is_empty() && self.unchecked.is_empty()
    }

    /// The worst row of each target. They differ only where a cluster's own values make them.
    pub fn distinct_targets(&self) -> impl Iterator<Item = &Target> {
        let is_undeployed = |row: &Target| row.standing == Some(Standing::NotDeployed);
        let rank =
            move |row: &&Target| (is_undeployed(row), row.status != Status::Failed, row.status != Status::Skipped);
        self.targets.chunk_by(|a, b| a.path == b.path).filter_map(move |rows| rows.iter().min_by_key(rank))
    }
}

impl Unchecked {
    /// Its reason, and then its remedy.
    pub fn why(&self) -> String {
        format!("{}; {}", self.reason, self.remedy)
    }
}

impl Change {
    /// Its action as a person is told it. A hook's next run is no news, and nor is a fault that has done no harm so far.
    pub fn told_action(&self) -> Action {
        match self.action {
            Action::Recreate if self.hook => Action::Update,
            Action::Invalid if self.existing => Action::Update,
            action => action,
        }
    }
}

impl Excerpt {
    /// The text of the file's line `number`, if it is among these.
    pub fn line(&self, number: usize) -> Option<&str> {
        self.lines.get(number.checked_sub(self.first_line)?).map(String::as_str)
    }
}
