//! GitHub, Gitea and Forgejo, which share the `GITHUB_*` variables, the event's payload and most of an API.

use http::Method;
use serde_json::Value;

use super::base::{BaseError, Checkout, EventBase};
use super::client::Api;
use super::comment::Thread;
use super::{ContextError, Forge, PullRequest, Run, is_commit, number, required, runner, variable};
use crate::source::Git;

pub struct Actions {
    /// The payload; null if there is none.
    event: Value,
    pub(super) server: Server,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Server {
    GitHub,
    /// Or Forgejo.
    Gitea,
}

pub(super) fn server_url() -> String {
    variable("GITHUB_SERVER_URL").as_deref().unwrap_or("https://github.com").trim_end_matches('/').to_owned()
}

impl Actions {
    pub fn from_environment() -> Result<Self, ContextError> {
        let is_gitea = variable("GITHUB_API_URL").is_some_and(|url| url.trim_end_matches('/').ends_with("/api/v1"));
        let server = if is_gitea { Server::Gitea } else { Server::GitHub };
        let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(Self { event: Value::Null, server }) };
        let failed = |cause: String| ContextError::Event { path: path.clone(), cause };
        let bytes = std::fs::read(&path).map_err(|cause| failed(cause.to_string()))?;
        Ok(Self { event: serde_json::from_slice(&bytes).map_err(|cause| failed(cause.to_string()))?, server })
    }

    /// The payload's value at a JSON pointer; null if there is none.
    fn get(&self, pointer: &str) -> &Value {
        self.event.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn commit_at(&self, pointer: &str) -> Option<&str> {
        self.get(pointer).as_str().filter(|text| is_commit(text))
    }

    /// The commit that the run which started this `workflow_run` job was for.
    pub fn triggering_commit(&self) -> Option<&str> {
        self.commit_at("/workflow_run/head_sha")
    }

    /// Whether that run was for this pull request's branch. Anyone can push another's commit to their own fork, so
    /// the commit alone proves nothing.
    pub fn was_triggered_by(&self, pull_request: &Value) -> bool {
        pull_request["head"]["repo"]["id"] == *self.get("/workflow_run/head_repository/id")
            && pull_request["head"]["ref"] == *self.get("/workflow_run/head_branch")
    }

    fn repository_url(&self) -> Option<String> {
        Some(format!("{}/{}", server_url(), variable("GITHUB_REPOSITORY")?))
    }

    fn pull_request_base(&self, checkout: &Checkout) -> Result<Option<String>, BaseError> {
        let (head, branch_head) = (checkout.head.as_str(), self.commit_at("/pull_request/head/sha"));
        let is_default_checkout = variable("GITHUB_SHA").is_some_and(|commit| commit == head);
        if is_default_checkout && variable("GITHUB_EVENT_NAME").is_some_and(|it| it == "pull_request_target") {
            return Err(BaseError::WrongTree);
        }
        // The payload's base can be older than the test merge's, and would show other people's changes.
        if let [base, merged] = &checkout.parents()?[..]
            && (branch_head == Some(merged) || (is_default_checkout && branch_head != Some(head)))
        {
            return checkout.obtain(base).map(Some);
        }
        match self.commit_at("/pull_request/base/sha") {
            Some(base) => checkout.fork_point(branch_head.unwrap_or(head), base, base),
            None => Ok(None),
        }
    }

    fn push_base(&self, checkout: &Checkout) -> Result<Option<String>, BaseError> {
        let before = self.commit_at("/before");
        let pushed = self.commit_at("/after").unwrap_or(&checkout.head);
        let default_branch = self.get("/repository/default_branch").as_str();
        let Some(default_branch) = default_branch.filter(|name| *self.get("/ref") != format!("refs/heads/{name}"))
        else {
            return before.map(|before| checkout.obtain(before)).transpose();
        };
        if let Some(before) = before {
            let is_forced = match self.get("/forced").as_bool() {
                Some(is_forced) => is_forced,
                // Gitea does not say, so the history must. It may refuse to hand out a commit that was pushed away.
                None => !checkout.fork_point(pushed, before, before).is_ok_and(|it| it.as_deref() == Some(before)),
            };
            if !is_forced {
                return checkout.obtain(before).map(Some);
            }
        }
        // A new or rewritten branch is compared with the point where it leaves the default branch.
        checkout.fork_point_with_branch(pushed, default_branch)
    }
}

impl Forge for Actions {
    fn pull_request(&self) -> Option<PullRequest> {
        let from_ref = || variable("GITHUB_REF")?.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
        let number = self.get("/pull_request/number").as_u64().or_else(from_ref)?;
        Some(PullRequest { number, head: self.commit_at("/pull_request/head/sha").map(str::to_owned) })
    }

    /// In a `workflow_run` job, the run that made the report.
    fn run(&self) -> Run {
        let of_run = |field: &str, name: &str| self.get("/workflow_run")[field].as_u64().or_else(|| number(name));
        let id = of_run("id", "GITHUB_RUN_ID");
        let in_address = match self.server {
            Server::GitHub => id,
            Server::Gitea => of_run("run_number", "GITHUB_RUN_NUMBER"),
        };
        let mut job = ["GITHUB_WORKFLOW", "GITHUB_JOB"].map(variable).to_vec();
        job.push(self.get("/workflow_run/name").as_str().map(str::to_owned));
        Run {
            id,
            attempt: number("GITHUB_RUN_ATTEMPT"),
            job: job.into_iter().map(Option::unwrap_or_default).collect(),
            // The runner tells a step nothing of its matrix, so the Action passes that on.
            matrix: variable("PATCHLINT_MATRIX").unwrap_or_default(),
            step: variable("GITHUB_ACTION").unwrap_or_default(),
            commit: variable("GITHUB_SHA"),
            page: self.repository_url().zip(in_address).map(|(url, run)| format!("{url}/actions/runs/{run}")),
            has_summary: self.server == Server::GitHub,
        }
    }

    fn base_commit(&self, git: &Git) -> Result<EventBase, BaseError> {
        let queued = self.commit_at("/merge_group/base_sha");
        let is_pull_request = self.get("/pull_request").is_object();
        let is_push = variable("GITHUB_EVENT_NAME").is_some_and(|name| name == "push");
        if !runner::is_running() || (queued.is_none() && !is_pull_request && !is_push) {
            return Ok(EventBase::None);
        }
        if !git.is_work_tree() {
            let why = "this is no git checkout. In a container, install git before actions/checkout runs";
            return Ok(EventBase::lacking(why));
        }
        let checkout = Checkout::open(git)?;
        if let Some(base) = queued {
            return checkout.obtain(base).map(EventBase::Commit);
        }
        if is_pull_request {
            return Ok(self.pull_request_base(&checkout)?.map_or_else(EventBase::unrelated, EventBase::Commit));
        }
        Ok(self.push_base(&checkout)?.map_or(EventBase::None, EventBase::Commit))
    }

    fn files_url(&self) -> Option<String> {
        let files = match self.server {
            Server::GitHub => "blob",
            Server::Gitea => "src/commit",
        };
        Some(format!("{}/{files}", self.repository_url()?))
    }

    fn api(&self) -> Result<Api, ContextError> {
        let (token, repository) = (required("GITHUB_TOKEN")?, required("GITHUB_REPOSITORY")?);
        let url = variable("GITHUB_API_URL").unwrap_or_else(|| match server_url().as_str() {
            "https://github.com" => "https://api.github.com".to_owned(),
            enterprise => format!("{enterprise}/api/v3"),
        });
        let (name, media_type, page_size) = match self.server {
            Server::GitHub => ("GitHub", "application/vnd.github+json", "per_page=100"),
            Server::Gitea => ("the forge", "application/json", "limit=50"),
        };
        Ok(Api { name, url, token, repository: format!("/repos/{repository}"), media_type, page_size })
    }

    fn thread(&self, number: u64) -> Thread {
        Thread {
            pull_request: format!("pulls/{number}"),
            head_field: "/head/sha",
            comments: format!("issues/{number}/comments"),
            update: (Method::PATCH, "issues/comments".to_owned()),
            // GitHub states its limit as 65,536 characters.
            max_bytes: 65_000,
            job_logins: match self.server {
                Server::GitHub => &["github-actions[bot]"],
                Server::Gitea => &["gitea-actions", "forgejo-actions"],
            },
            permission: "The token needs `pull-requests: write`, which a fork's pull request never has; \
                 `patchlint publish` can post the report from a workflow_run job",
        }
    }
}
