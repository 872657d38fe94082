//! The file that records one resource.

use sha2::{Digest, Sha256};

use super::{State, Stored};
use crate::yaml::{self, Entry, Node, Origin};

const VERSION: u32 = 1;
/// The key that every recorded file starts with.
pub(super) const MARK: &str = "patchlintBaseline";

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it has baseline format {0}, and this patchlint reads only format {VERSION}; upgrade patchlint")]
    Newer(u32),
    #[error("the recorded resource has no valid `{0}`; run `patchlint record` to write it anew")]
    Damaged(&'static str),
}

pub(super) struct Record {
    pub target: String,
    pub stored: Stored,
    /// Its content no longer has its hash.
    pub edited: bool,
}

fn content(stored: &Stored) -> Node {
    let applied = stored.applied.iter().map(|applied| Entry::new("applied", applied.clone()));
    Node::map(applied.chain([Entry::new("object", stored.node.clone())]).collect(), Origin::NONE)
}

/// Of the data and not its layout, so that line endings and formatters do no harm.
fn hash(content: &Node) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(yaml::go_json(content, false))))
}

pub(super) fn print(target: &str, stored: &Stored) -> String {
    let content = content(stored);
    let (target, state) = (serde_json::json!(target), serde_json::json!(stored.state));
    format!("{MARK}: {VERSION}\ntarget: {target}\nstate: {state}\nhash: {}\n{}", hash(&content), yaml::emit(&content))
}

fn check_version(text: &str) -> Result<(), FormatError> {
    match text.trim().parse() {
        Ok(VERSION) => Ok(()),
        Ok(newer) if newer > VERSION => Err(FormatError::Newer(newer)),
        _ => Err(FormatError::Damaged(MARK)),
    }
}

pub(super) fn read(root: &Node) -> Result<Record, FormatError> {
    check_version(root.text_at(&[MARK]))?;
    let target = root.get("target").and_then(Node::as_str).ok_or(FormatError::Damaged("target"))?;
    let state: State =
        serde_json::from_value(root.text_at(&["state"]).into()).map_err(|_| FormatError::Damaged("state"))?;
    let object = root.get("object").filter(|object| object.is_map()).ok_or(FormatError::Damaged("object"))?;
    let stored = Stored { state, node: object.clone(), applied: root.get("applied").cloned(), sealed: true };
    Ok(Record { target: target.to_owned(), edited: root.text_at(&["hash"]) != hash(&content(&stored)), stored })
}

/// The target of a file that `record` wrote, even if a merge has since left conflict markers in it.
pub(super) fn owner(text: &str) -> Result<Option<String>, FormatError> {
    let field = |key: &str| text.lines().take(8).find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    match field(MARK).map(check_version) {
        None => Ok(None),
        Some(Err(newer @ FormatError::Newer(_))) => Err(newer),
        Some(_) => Ok(Some(field("target").and_then(|target| serde_yaml::from_str(target).ok()).unwrap_or_default())),
    }
}
