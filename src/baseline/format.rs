//! The file that records one resource.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Deployment, RecordedCopy, State, Stored};
use crate::discover::DeployedBy;
use crate::gitops::{DeployerId, Remote};
use crate::yaml::{self, Entry, FileId, Node, Origin};

const NEWEST: u32 = 2;
/// The key that every recorded file starts with.
pub(super) const MARK: &str = "patchlintBaseline";
/// Room for the keys before `state`, twice, and a merge's conflict markers.
const HEADER_LINES: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it has baseline format {0}, and this patchlint reads only formats 1 to {NEWEST}; upgrade patchlint")]
    Newer(u32),
    #[error("the recorded resource has no valid `{0}`; run `patchlint record` to write it anew")]
    Damaged(&'static str),
}

pub(super) struct Record {
    pub target: String,
    pub deployment: Option<Deployment>,
    pub stored: Stored,
    /// Its content no longer has its hash.
    pub edited: bool,
}

#[derive(Serialize, Deserialize)]
struct ClusterField {
    root: String,
    #[serde(flatten)]
    remote: Option<Remote>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeployedByField {
    #[serde(flatten)]
    id: DeployerId,
    file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_settings: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_values: bool,
}

fn content(stored: &Stored) -> Node {
    let applied = stored.applied.iter().map(|applied| Entry::new("applied", applied.clone()));
    Node::map(applied.chain([Entry::new("object", stored.node.clone())]).collect(), Origin::NONE)
}

/// Of the data and not its layout, so that line endings and formatters do no harm.
fn hash(content: &Node) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(yaml::go_json(content, false))))
}

/// The lines that all files of a copy share.
pub(super) fn header(copy: &RecordedCopy) -> String {
    let target = json!(copy.target);
    let Some(Deployment { root, remote, deployed_by, has_settings, has_values, namespace }) = copy.deployment.clone()
    else {
        return format!("{MARK}: 1\ntarget: {target}\n");
    };
    let cluster = json!(ClusterField { root, remote });
    let DeployedBy { id, file, ordinal } = deployed_by;
    let source = if ordinal == 0 { None } else { Some(ordinal) };
    let deployed_by = json!(DeployedByField { id, file, source, has_settings, has_values });
    let namespace = namespace.map(|name| format!("namespace: {}\n", json!(name))).unwrap_or_default();
    format!("{MARK}: 2\ntarget: {target}\ncluster: {cluster}\ndeployedBy: {deployed_by}\n{namespace}")
}

pub(super) fn print(header: &str, stored: &Stored) -> String {
    let content = content(stored);
    format!("{header}state: {}\nhash: {}\n{}", json!(stored.state), hash(&content), yaml::emit(&content))
}

fn version(text: &str) -> Result<u32, FormatError> {
    match text.trim().parse() {
        Ok(known @ 1..=NEWEST) => Ok(known),
        Ok(newer) if newer > NEWEST => Err(FormatError::Newer(newer)),
        _ => Err(FormatError::Damaged(MARK)),
    }
}

fn field<T: serde::de::DeserializeOwned>(root: &Node, key: &'static str) -> Result<T, FormatError> {
    let value = root.get(key).map(yaml::to_json).unwrap_or_default();
    serde_json::from_value(value).map_err(|_| FormatError::Damaged(key))
}

fn deployment(root: &Node) -> Result<Deployment, FormatError> {
    let cluster: ClusterField = field(root, "cluster")?;
    let DeployedByField { id, file, source, has_settings, has_values } = field(root, "deployedBy")?;
    let deployed_by = DeployedBy { id, file, ordinal: source.unwrap_or(0) };
    let namespace = field(root, "namespace")?;
    Ok(Deployment { root: cluster.root, remote: cluster.remote, deployed_by, has_settings, has_values, namespace })
}

pub(super) fn read(root: &Node) -> Result<Record, FormatError> {
    let deployment = if version(root.text_at(&[MARK]))? == 1 { None } else { Some(deployment(root)?) };
    let (target, state): (String, State) = (field(root, "target")?, field(root, "state")?);
    let object = root.get("object").filter(|object| object.is_map()).ok_or(FormatError::Damaged("object"))?;
    let stored = Stored {
        delivery: None,
        state,
        node: object.clone(),
        applied: root.get("applied").cloned(),
        sealed: true,
        default_namespace: deployment.as_ref().and_then(|deployment| deployment.namespace.clone()),
    };
    Ok(Record { target, deployment, edited: root.text_at(&["hash"]) != hash(&content(&stored)), stored })
}

fn header_line<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().take(HEADER_LINES).find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))
}

/// Whether `record` wrote a file, even if a merge has since left conflict markers in it.
pub(super) fn is_record(text: &str) -> Result<bool, FormatError> {
    match header_line(text, MARK).map(version) {
        Some(Err(newer @ FormatError::Newer(_))) => Err(newer),
        found => Ok(found.is_some()),
    }
}

/// The copy that such a file belongs to, without objects.
pub(super) fn owner(text: &str) -> RecordedCopy {
    let target = header_line(text, "target").and_then(|target| serde_yaml::from_str(target).ok());
    let header = text.split_once("\nstate:").map_or(text, |(header, _)| header);
    let documents = yaml::parse(header, FileId(0)).unwrap_or_default();
    let deployment = documents.first().and_then(|document| deployment(&document.root).ok());
    RecordedCopy { target: target.unwrap_or_default(), deployment, objects: Default::default() }
}
