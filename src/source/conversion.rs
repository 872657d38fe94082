//! What a checkout does to a file's stored bytes. The other side of a comparison must get the same.

use super::git_settings::GitSettings;
use super::{Git, GitError};

const ATTRIBUTES: [&str; 5] = ["filter", "ident", "working-tree-encoding", "text", "eol"];

pub(super) enum Conversion {
    None,
    /// Its lines may get CRLF endings.
    LineEndings,
    /// Another encoding, `$Id$`, or the named filter of the local configuration.
    Rewritten {
        filter: Option<String>,
    },
    /// The filter of Git LFS downloads from a host that a tracked file can name, so it is never run.
    LargeFile,
}

impl Conversion {
    /// One for each of `paths`, by the attributes that `commit` has.
    pub fn of(git: &Git, settings: &GitSettings, commit: &str, paths: &[&str]) -> Result<Vec<Self>, GitError> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = git.command();
        command.args(["check-attr", "-z", "--stdin"]).args(ATTRIBUTES).env("GIT_ATTR_SOURCE", commit);
        let answer = git.finish("check-attr", &mut command, (paths.join("\0") + "\0").as_bytes())?;
        let answer = String::from_utf8_lossy(&answer);
        // Each answer is a path, an attribute and its value.
        let values: Vec<&str> = answer.split_terminator('\0').skip(2).step_by(3).collect();
        Ok(values.as_chunks().0.iter().map(|values| Self::from_attributes(settings, *values)).collect())
    }

    fn from_attributes(settings: &GitSettings, [filter, ident, encoding, text, eol]: [&str; 5]) -> Self {
        let is_given = |value: &str| !matches!(value, "unspecified" | "unset");
        let filter = (is_given(filter) && settings.has_filter(filter)).then_some(filter);
        let prefers_crlf = cfg!(windows) || settings.get("core.eol") == "crlf";
        if filter == Some("lfs") {
            Self::LargeFile
        } else if filter.is_some() || is_given(ident) || is_given(encoding) {
            Self::Rewritten { filter: filter.map(str::to_owned) }
        } else if eol == "crlf" || settings.get("core.autocrlf") == "true" || is_given(text) && prefers_crlf {
            Self::LineEndings
        } else {
            Self::None
        }
    }
}

/// What a checkout of `commit` would write at `path`, where it stores `blob`.
pub(super) fn checked_out(
    git: &Git,
    commit: &str,
    path: &str,
    blob: &str,
    filter: Option<&str>,
) -> Result<Vec<u8>, GitError> {
    let mut command = git.command();
    if let Some(filter) = filter {
        // Otherwise git passes off the stored bytes as the output of a filter that failed.
        command.args(["-c", &format!("filter.{filter}.required=true")]);
    }
    command.args(["cat-file", "--filters", &format!("--path={path}"), blob]).env("GIT_ATTR_SOURCE", commit);
    git.finish("cat-file", &mut command, b"")
}
