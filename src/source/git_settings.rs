//! The part of git's own configuration that decides how a commit is read. No tracked file can set it.

use super::{Git, GitError};

const KEYS: &str = r"^(core\.(autocrlf|eol|sparsecheckout)|filter\..*\.(smudge|process)|remote\..*\.promisor)$";

/// Keys and values, in the order in which git reads them.
pub(super) struct GitSettings(Vec<(String, String)>);

impl GitSettings {
    pub fn read(git: &Git) -> Result<Self, GitError> {
        let listed = match git.run(&["config", "-z", "--type=bool-or-str", "--get-regexp", KEYS]) {
            // None of them is set.
            Err(GitError::Failed { message, .. }) if message.is_empty() => Vec::new(),
            other => other?,
        };
        let mut settings = Vec::new();
        for entry in String::from_utf8_lossy(&listed).split_terminator('\0') {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            settings.push((key.to_owned(), value.to_owned()));
        }
        Ok(Self(settings))
    }

    pub fn get(&self, key: &str) -> &str {
        self.0.iter().rfind(|(other, _)| other == key).map_or("", |(_, value)| value)
    }

    pub fn is_sparse(&self) -> bool {
        self.get("core.sparsecheckout") == "true"
    }

    pub fn has_filter(&self, name: &str) -> bool {
        ["smudge", "process"].iter().any(|kind| !self.get(&format!("filter.{name}.{kind}")).is_empty())
    }

    /// The remote from which a partial clone gets what it lacks.
    pub fn promisor(&self) -> Option<&str> {
        let mut enabled = self.0.iter().filter(|(_, value)| value == "true");
        enabled.find_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".promisor"))
    }
}
