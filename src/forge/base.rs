//! Fetches the commit that a run should be compared with into a shallow checkout.

use std::time::Duration;

use base64::Engine;

use super::{ContextError, actions, is_commit, runner, variable};
use crate::source::{Git, GitError, process};

const FETCH_TIMEOUT: Duration = Duration::from_secs(300);
const DEPTHS: [&str; 3] = ["--depth=100", "--depth=2000", "--unshallow"];
/// Where a branch or tag is kept that was named without its remote.
const FETCHED_BASE: &str = "refs/patchlint/base";

#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error("cannot find the base commit: {0}")]
    Git(#[from] GitError),
    #[error("cannot fetch the base {wanted}; see that it exists, or check out with `{setting}`. git said: {cause}")]
    Fetch { wanted: String, setting: &'static str, cause: String },
    #[error(
        "under pull_request_target the checkout is the base branch, so the pull request would go unchecked; \
         run on pull_request instead"
    )]
    WrongTree,
}

/// The other side of a pull request, merge queue entry or push.
pub enum EventBase {
    Commit(String),
    /// The event should have one. This says why it has not.
    Lacking(String),
    /// Outside a job, and for other events.
    None,
}

impl EventBase {
    pub(super) fn lacking(why: &str) -> Self {
        Self::Lacking(format!("Nothing was compared with a base commit, as {why}."))
    }

    pub(super) fn unrelated() -> Self {
        Self::lacking("the checkout shares no history with the pull request's base. Give --base-ref")
    }
}

/// Fetches what a job's checkout lacks of a revision such as `origin/main`, `v1.2` or `HEAD~1`, and with
/// `needs_merge_base` the history that joins it to HEAD. Returns the name that it has here.
pub fn fetch_reference(git: &Git, reference: &str, needs_merge_base: bool) -> Result<String, BaseError> {
    if !git.is_work_tree() || git.commit("HEAD").is_err() {
        return Ok(reference.to_owned());
    }
    let checkout = Checkout::open(git)?;
    let (name, steps) = reference.split_at(reference.find(['~', '^']).unwrap_or(reference.len()));
    let (refspec, local) =
        if let Some(branch) = name.strip_prefix("refs/remotes/").unwrap_or(name).strip_prefix("origin/") {
            (format!("+refs/heads/{branch}:refs/remotes/origin/{branch}"), reference.to_owned())
        } else if let Ok(commit) = git.commit(name) {
            (commit, reference.to_owned())
        } else if is_commit(name) {
            (name.to_owned(), reference.to_owned())
        } else {
            // An earlier job on the same runner may have left another there.
            git.run(&["update-ref", "-d", FETCHED_BASE])?;
            (format!("+{name}:{FETCHED_BASE}"), format!("{FETCHED_BASE}{steps}"))
        };
    for depth in DEPTHS {
        let is_present = git.commit(&local).is_ok();
        if is_present && (!needs_merge_base || !git.is_shallow()? || checkout.merge_base(&local).is_some()) {
            break;
        }
        // `origin` lacks HEAD if an earlier step has made a commit.
        match checkout.fetch(depth, &[&refspec, &checkout.head]).or_else(|_| checkout.fetch(depth, &[&refspec])) {
            // The comparison says itself when history is missing.
            Err(_) if is_present => break,
            fetched => fetched?,
        }
    }
    Ok(local)
}

pub(super) struct Checkout<'a> {
    git: &'a Git,
    pub head: String,
}

impl<'a> Checkout<'a> {
    pub fn open(git: &'a Git) -> Result<Self, GitError> {
        Ok(Self { git, head: git.commit("HEAD")? })
    }

    pub fn parents(&self) -> Result<Vec<String>, GitError> {
        self.git.parents(&self.head)
    }

    pub fn obtain(&self, commit: &str) -> Result<String, BaseError> {
        if self.git.commit(commit).is_err() {
            self.fetch("--depth=1", &[commit])?;
        }
        Ok(self.git.commit(commit)?)
    }

    fn merge_base(&self, other: &str) -> Option<String> {
        self.git.text(&["merge-base", "--end-of-options", &self.head, other]).ok()
    }

    /// The merge base of the checkout and `other`, fetching ever more history until there is one or no more.
    pub fn fork_point(&self, pushed: &str, other: &str, refspec: &str) -> Result<Option<String>, BaseError> {
        for depth in DEPTHS {
            if let Some(found) = self.merge_base(other) {
                return Ok(Some(found));
            }
            self.fetch(depth, &[refspec, pushed])?;
        }
        Ok(self.merge_base(other))
    }

    pub fn fork_point_with_branch(&self, pushed: &str, branch: &str) -> Result<Option<String>, BaseError> {
        let tracking = format!("refs/remotes/origin/{branch}");
        self.fork_point(pushed, &tracking, &format!("+refs/heads/{branch}:{tracking}"))
    }

    fn fetch(&self, depth: &str, wanted: &[&str]) -> Result<(), BaseError> {
        let mut command = self.git.command();
        command.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
        // A depth would cut the history of a full clone, which later steps may need.
        if self.git.is_shallow()? {
            command.arg(depth);
        }
        command.args(["--end-of-options", "origin"]).args(wanted);
        let mut output = process::run(&mut command, b"", FETCH_TIMEOUT).map_err(GitError::from)?;
        if !output.status.success()
            && runner::is_running()
            && let Some(token) = variable("GITHUB_TOKEN")
        {
            command.envs(credentials(&token));
            output = process::run(&mut command, b"", FETCH_TIMEOUT).map_err(GitError::from)?;
        }
        if output.status.success() {
            return Ok(());
        }
        let cause = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        let setting = if runner::is_running() { "fetch-depth: 0" } else { "GIT_DEPTH: 0" };
        Err(BaseError::Fetch { wanted: wanted.join(" "), setting, cause })
    }
}

/// Settings that give the token to this server alone, for a checkout with `persist-credentials: false`.
/// They go through the environment because other processes can read a command line.
fn credentials(token: &str) -> [(String, String); 5] {
    let first: usize = variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
    let key = format!("http.{}/.extraheader", actions::server_url());
    let secret = base64::prelude::BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    [
        // An empty value drops any header that the checkout left.
        (format!("GIT_CONFIG_KEY_{first}"), key.clone()),
        (format!("GIT_CONFIG_VALUE_{first}"), String::new()),
        (format!("GIT_CONFIG_KEY_{}", first + 1), key),
        (format!("GIT_CONFIG_VALUE_{}", first + 1), format!("Authorization: Basic {secret}")),
        ("GIT_CONFIG_COUNT".to_owned(), (first + 2).to_string()),
    ]
}
