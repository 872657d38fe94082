//! The `git` program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::process::{self, ProcessError};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, thiserror::Error)]
pub enum GitError {
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Source(#[from] super::SourceError),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("{0:?} is not a commit of this repository")]
    UnknownRevision(String),
    #[error(
        "git refuses {0} because another user owns it, as is usual in a container job; \
         if you trust it, first run `git config --global --add safe.directory '{0}'`"
    )]
    Refused(String),
    #[error("the object {0} is missing from the repository; fetch the commit again, or make a new clone")]
    MissingObject(String),
    #[error(
        "this partial clone cannot fetch what it lacks; give git access to the remote (`persist-credentials: true`), \
         or clone without a filter. {0}"
    )]
    PartialClone(Box<GitError>),
    #[error("git's filter fails on the earlier {path}; see that it is installed and has its key. {cause}")]
    Filter { path: String, cause: Box<GitError> },
}

pub struct Git {
    folder: PathBuf,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    /// Whether the folder is the top of a checkout. Elsewhere, git could take tracked files for a repository's own,
    /// and run the programs that they name.
    pub fn is_work_tree(&self) -> bool {
        self.folder.join(".git").exists()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        // A hook's environment names its own repository, which need not be the one in `folder`.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        command
    }

    /// Standard output. Put `--end-of-options` or `--` before any argument that a user supplies.
    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        self.finish(arguments.first().copied().unwrap_or_default(), self.command().args(arguments), b"")
    }

    /// The standard output of a [`Self::command`], which errors call `name`.
    pub(super) fn finish(&self, name: &str, command: &mut Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
        let output = process::run(command, input, TIMEOUT)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        // The setting's name is the same in every language.
        if message.contains("safe.directory") {
            return Err(GitError::Refused(self.folder.display().to_string()));
        }
        Err(GitError::Failed { command: name.to_owned(), message })
    }

    /// Standard output as one trimmed string.
    pub fn text(&self, arguments: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim().to_owned())
    }

    /// Whether HEAD has the file as it is, so that it can be had back.
    pub fn has_committed(&self, path: &str) -> bool {
        let path = format!(":(literal){path}");
        self.run(&["--no-optional-locks", "status", "--porcelain", "--ignored", "--", &path])
            .is_ok_and(|status| status.is_empty())
    }

    pub fn is_shallow(&self) -> Result<bool, GitError> {
        Ok(self.text(&["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// `commit` is a full hash.
    pub fn parents(&self, commit: &str) -> Result<Vec<String>, GitError> {
        // A shallow clone hides parents from every command but this one.
        let object = self.text(&["cat-file", "commit", commit])?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        Ok(headers.filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect())
    }

    /// The full hash of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String, GitError> {
        match self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]) {
            Err(GitError::Failed { message, .. }) if message.is_empty() => {
                Err(GitError::UnknownRevision(revision.to_owned()))
            }
            other => other,
        }
    }
}
