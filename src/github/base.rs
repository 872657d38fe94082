//! Finds the commit that a run should be compared with, and fetches it into a shallow checkout.

use std::time::Duration;

use base64::Engine;

use super::context::{self, Context, ContextError};
use super::runner;
use crate::source::{Git, GitError, process};

const FETCH_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error(transparent)]
    Context(#[from] ContextError),
    #[error("cannot find the base commit: {0}")]
    Git(#[from] GitError),
    #[error("cannot fetch the base {wanted}; check out with `fetch-depth: 0`, or give --base-ref. git said: {cause}")]
    Fetch { wanted: String, cause: String },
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
    /// Outside Actions, and for other events.
    None,
}

pub fn base_commit(git: &Git) -> Result<EventBase, BaseError> {
    if !runner::is_running() {
        return Ok(EventBase::None);
    }
    let context = Context::from_environment()?;
    let (queued, is_pull_request) =
        (context.commit_at("/merge_group/base_sha"), context.get("/pull_request").is_object());
    let is_push = context::variable("GITHUB_EVENT_NAME").is_some_and(|name| name == "push");
    if queued.is_none() && !is_pull_request && !is_push {
        return Ok(EventBase::None);
    }
    let lacking = |why: &str| EventBase::Lacking(format!("Nothing was compared with a base commit, as {why}."));
    if !git.is_work_tree() {
        return Ok(lacking("this is no git checkout. In a container, install git before actions/checkout runs"));
    }
    let checkout = Checkout { git, head: git.commit("HEAD")? };
    if let Some(base) = queued {
        return checkout.obtain(base).map(EventBase::Commit);
    }
    if is_pull_request {
        let unrelated = || lacking("the checkout shares no history with the pull request's base. Give --base-ref");
        return Ok(checkout.pull_request_base(&context)?.map_or_else(unrelated, EventBase::Commit));
    }
    Ok(checkout.push_base(&context)?.map_or(EventBase::None, EventBase::Commit))
}

struct Checkout<'a> {
    git: &'a Git,
    head: String,
}

impl Checkout<'_> {
    fn pull_request_base(&self, context: &Context) -> Result<Option<String>, BaseError> {
        let branch_head = context.commit_at("/pull_request/head/sha");
        let is_default_checkout = context::variable("GITHUB_SHA").is_some_and(|commit| commit == self.head);
        if is_default_checkout && context::variable("GITHUB_EVENT_NAME").is_some_and(|it| it == "pull_request_target") {
            return Err(BaseError::WrongTree);
        }
        let parents = self.git.parents(&self.head)?;
        // The payload's base can be older than the test merge's, and would show other people's changes.
        if let [base, merged] = &parents[..]
            && (branch_head == Some(merged) || (is_default_checkout && branch_head != Some(&self.head)))
        {
            return self.obtain(base).map(Some);
        }
        match context.commit_at("/pull_request/base/sha") {
            Some(base) => self.fork_point(branch_head.unwrap_or(&self.head), base, base),
            None => Ok(None),
        }
    }

    fn push_base(&self, context: &Context) -> Result<Option<String>, BaseError> {
        let default_branch = context.get("/repository/default_branch").as_str();
        let other_branch = default_branch.filter(|name| *context.get("/ref") != format!("refs/heads/{name}"));
        match (context.commit_at("/before"), other_branch) {
            (Some(before), _) if *context.get("/forced") != true => self.obtain(before).map(Some),
            // A new or rewritten branch is compared with the point where it leaves the default branch.
            (_, Some(name)) => {
                let tracking = format!("refs/remotes/origin/{name}");
                let pushed = context.commit_at("/after").unwrap_or(&self.head);
                self.fork_point(pushed, &tracking, &format!("+refs/heads/{name}:{tracking}"))
            }
            (Some(rewritten), None) => self.obtain(rewritten).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn obtain(&self, commit: &str) -> Result<String, BaseError> {
        if self.git.commit(commit).is_err() {
            self.fetch("--depth=1", &[commit])?;
        }
        Ok(self.git.commit(commit)?)
    }

    /// The merge base of the checkout and `other`, fetching ever more history until there is one or no more.
    fn fork_point(&self, pushed: &str, other: &str, refspec: &str) -> Result<Option<String>, BaseError> {
        let merge_base = || self.git.text(&["merge-base", "--end-of-options", &self.head, other]).ok();
        for depth in ["--depth=100", "--depth=2000", "--unshallow"] {
            if let Some(found) = merge_base() {
                return Ok(Some(found));
            }
            self.fetch(depth, &[refspec, pushed])?;
        }
        Ok(merge_base())
    }

    fn fetch(&self, depth: &str, wanted: &[&str]) -> Result<(), BaseError> {
        let mut command = self.git.command();
        command.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
        // A depth would cut the history of a full clone, which later steps may need.
        command.args(self.git.is_shallow()?.then_some(depth)).args(["--end-of-options", "origin"]).args(wanted);
        let mut output = process::run(&mut command, b"", FETCH_TIMEOUT).map_err(GitError::from)?;
        if !output.status.success()
            && let Some(token) = context::variable("GITHUB_TOKEN")
        {
            command.envs(credentials(&token));
            output = process::run(&mut command, b"", FETCH_TIMEOUT).map_err(GitError::from)?;
        }
        if output.status.success() {
            return Ok(());
        }
        let cause = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        Err(BaseError::Fetch { wanted: wanted.join(" "), cause })
    }
}

/// Settings that give the token to this GitHub server alone, for a checkout with `persist-credentials: false`.
/// They go through the environment because other processes can read a command line.
fn credentials(token: &str) -> [(String, String); 5] {
    let first: usize = context::variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
    let key = format!("http.{}/.extraheader", context::server_url());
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
