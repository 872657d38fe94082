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
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("cannot fetch the base {wanted}; check out with `fetch-depth: 0`, or give --base-ref. git said: {cause}")]
    Fetch { wanted: String, cause: String },
    #[error(
        "under pull_request_target the checkout is the base branch, so the pull request would go unchecked; \
         run on pull_request instead"
    )]
    WrongTree,
}

/// The other side of the pull request, merge queue entry or push. `None` outside Actions and for other events.
pub fn base_commit(git: &Git) -> Result<Option<String>, BaseError> {
    if !runner::is_running() {
        return Ok(None);
    }
    // Without git on the runner, a checkout is a plain folder.
    let Ok(head) = git.commit("HEAD") else { return Ok(None) };
    let (context, checkout) = (Context::from_environment()?, Checkout { git, head });
    if let Some(base) = context.commit_at("/merge_group/base_sha") {
        checkout.obtain(base).map(Some)
    } else if context.get("/pull_request").is_object() {
        checkout.pull_request_base(&context)
    } else if context::variable("GITHUB_EVENT_NAME").is_some_and(|name| name == "push") {
        checkout.push_base(&context)
    } else {
        Ok(None)
    }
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
        // A shallow clone hides parents from every command but this one.
        let object = self.git.text(&["cat-file", "commit", &self.head])?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        let parents: Vec<&str> = headers.filter_map(|line| line.strip_prefix("parent ")).collect();
        // The payload's base can be older than the test merge's, and would show other people's changes.
        if let [base, merged] = parents[..]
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

    fn is_shallow(&self) -> Result<bool, GitError> {
        Ok(self.git.text(&["rev-parse", "--is-shallow-repository"])? == "true")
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
        command.args(self.is_shallow()?.then_some(depth)).args(["--end-of-options", "origin"]).args(wanted);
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
