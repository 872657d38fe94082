//! GitLab, as the `CI_*` variables of a merge request's pipeline describe it.

use http::Method;

use super::base::{BaseError, Checkout, EventBase};
use super::client::Api;
use super::comment::Thread;
use super::{ContextError, Forge, PullRequest, Run, is_commit, number, required, variable};
use crate::source::Git;

pub(super) struct GitLab;

pub(super) fn is_running() -> bool {
    variable("GITLAB_CI").is_some()
}

fn commit_in(name: &str) -> Option<String> {
    variable(name).filter(|text| is_commit(text))
}

/// A fork's pipeline runs in another project than the one that has the merge request.
fn of_project(field: &str) -> Option<String> {
    variable(&format!("CI_MERGE_REQUEST_PROJECT_{field}")).or_else(|| variable(&format!("CI_PROJECT_{field}")))
}

fn merge_request_base(checkout: &Checkout) -> Result<Option<String>, BaseError> {
    // These two are set only where the pipeline runs on a merge: for merged results, and in a merge train.
    let source = commit_in("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA");
    let target = commit_in("CI_MERGE_REQUEST_TARGET_BRANCH_SHA");
    if let [base, merged] = &checkout.parents()?[..]
        && source.as_ref() == Some(merged)
    {
        return checkout.obtain(base).map(Some);
    }
    // The diff's base is older than what was merged, and would show other people's changes.
    if let Some(target) = target {
        return checkout.fork_point(&checkout.head, &target, &target);
    }
    if let Some(base) = commit_in("CI_MERGE_REQUEST_DIFF_BASE_SHA") {
        return checkout.obtain(&base).map(Some);
    }
    match variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") {
        Some(branch) => checkout.fork_point_with_branch(&checkout.head, &branch),
        None => Ok(None),
    }
}

impl Forge for GitLab {
    fn pull_request(&self) -> Option<PullRequest> {
        let head = commit_in("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| commit_in("CI_COMMIT_SHA"));
        Some(PullRequest { number: number("CI_MERGE_REQUEST_IID")?, head })
    }

    fn run(&self) -> Run {
        // As in `patchlint: [eu, prod]`, the name holds the values of a matrix.
        let name = variable("CI_JOB_NAME").unwrap_or_default();
        let (job, matrix) = name.split_once(": [").unwrap_or((&name, ""));
        Run {
            id: number("CI_PIPELINE_ID"),
            // A job that is tried again gets a new id.
            attempt: number("CI_JOB_ID"),
            job: vec![job.to_owned()],
            matrix: matrix.to_owned(),
            step: String::new(),
            commit: commit_in("CI_COMMIT_SHA"),
            page: variable("CI_JOB_URL"),
            has_summary: false,
        }
    }

    fn base_commit(&self, git: &Git) -> Result<EventBase, BaseError> {
        if self.pull_request().is_none() {
            return Ok(EventBase::None);
        }
        if !git.is_work_tree() {
            return Ok(EventBase::lacking("this is no git checkout"));
        }
        Ok(merge_request_base(&Checkout::open(git)?)?.map_or_else(EventBase::unrelated, EventBase::Commit))
    }

    fn files_url(&self) -> Option<String> {
        Some(format!("{}/-/blob", of_project("URL")?))
    }

    fn api(&self) -> Result<Api, ContextError> {
        let project = of_project("ID").ok_or(ContextError::Unset("CI_PROJECT_ID"))?;
        Ok(Api {
            name: "GitLab",
            url: required("CI_API_V4_URL")?,
            // CI_JOB_TOKEN may not write notes.
            token: required("GITLAB_TOKEN")?,
            repository: format!("/projects/{project}"),
            media_type: "application/json",
            page_size: "per_page=100",
        })
    }

    fn thread(&self, number: u64) -> Thread {
        let notes = format!("merge_requests/{number}/notes");
        Thread {
            pull_request: format!("merge_requests/{number}"),
            head_field: "/sha",
            update: (Method::PUT, notes.clone()),
            comments: notes,
            max_bytes: 1_000_000,
            job_logins: &[],
            permission: "GITLAB_TOKEN needs the scope `api`, and the role Reporter",
        }
    }
}
