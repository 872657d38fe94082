//! Keeps one comment on a pull request up to date.

use std::fmt;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{ApiError, Client};
use super::context::{Context, PullRequest};
use super::marker::{Marker, State};
use super::runner;
use crate::report::markdown::{self, Links};
use crate::report::{Report, Tally};

/// GitHub states its limit as 65,536 characters.
const MAX_BYTES: usize = 65_000;
/// The author of whatever a workflow's own token writes.
const WORKFLOW_LOGIN: &str = "github-actions[bot]";

#[derive(Debug, thiserror::Error)]
pub enum CommentError {
    #[error(transparent)]
    Api(ApiError),
    #[error(
        "{0}. The token needs `pull-requests: write`, which a fork's pull request never has; \
         `patchlint publish` can post the report from a workflow_run job"
    )]
    Forbidden(ApiError),
    #[error("the report names pull request {0}, which is not the one that its run was for")]
    OtherPullRequest(u64),
}

impl From<ApiError> for CommentError {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::Refused { status: StatusCode::FORBIDDEN, .. } => Self::Forbidden(error),
            _ => Self::Api(error),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Created,
    Updated,
    UpToDate,
    NothingToSay,
    Superseded,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Created => "Commented on the pull request.",
            Self::Updated => "Updated the comment on the pull request.",
            Self::UpToDate => "The comment on the pull request is up to date.",
            Self::NothingToSay => "No comment: the pull request touches no manifest.",
            Self::Superseded => "No comment: the pull request has moved on to another commit.",
        })
    }
}

/// A report on its way to a pull request.
pub struct Comment<'a> {
    pub client: &'a Client,
    pub context: &'a Context,
    pub report: &'a Report,
    pub key: Option<&'a str>,
    /// The login that the token writes as, if the user gave it.
    pub author: Option<&'a str>,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    /// Null for a deleted account.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

impl Comment<'_> {
    /// Posts a report whose claims about its pull request and commit may be forged, from a `workflow_run` job.
    pub fn post_untrusted(&self, number: u64, claimed_commit: &str, head: &str) -> Result<Outcome, CommentError> {
        let actual: Value = self.client.get(&self.client.route(&format!("pulls/{number}")))?.body;
        // Anyone can push another's commit to their own fork, so the commit alone proves nothing.
        if actual["head"]["repo"]["id"] != *self.context.get("/workflow_run/head_repository/id")
            || actual["head"]["ref"] != *self.context.get("/workflow_run/head_branch")
        {
            return Err(CommentError::OtherPullRequest(number));
        }
        if actual["head"]["sha"] != head {
            return Ok(Outcome::Superseded);
        }
        let links = Context::links_to(if actual["merge_commit_sha"] == claimed_commit { claimed_commit } else { head });
        self.post(&PullRequest { number, head: Some(head.to_owned()) }, links.as_ref())
    }

    pub fn post(&self, pull_request: &PullRequest, links: Option<&Links>) -> Result<Outcome, CommentError> {
        let marker = Marker::new(self.key);
        let mut unanswered = None;
        // After a failed write everything is read again: it may have been stored, or a newer run may have written.
        loop {
            let marked = self.marked_comments(pull_request.number, &marker)?;
            let bodies = || marked.iter().filter_map(|comment| comment.body.as_deref());
            if unanswered.as_deref().is_some_and(|sent: &str| bodies().any(|body| body.trim() == sent.trim())) {
                return Ok(Outcome::UpToDate);
            }
            let own = self.own(&marked)?;
            let earlier = own.and_then(|comment| marker.read(comment.body.as_deref()?));
            if own.is_none() && !self.is_worth_a_comment() {
                return Ok(Outcome::NothingToSay);
            }
            let state = earlier.map(|(state, _)| state).unwrap_or_default();
            let body = self.body(&marker, state, links);
            if earlier.map(|(_, visible)| visible) == marker.read(&body).map(|(_, visible)| visible) {
                return Ok(Outcome::UpToDate);
            }
            if self.is_superseded(pull_request, state)? {
                return Ok(Outcome::Superseded);
            }
            match self.write(pull_request.number, own, &body) {
                Ok(outcome) => return Ok(outcome),
                // Someone deleted the comment since it was listed.
                Err(ApiError::Refused { status: StatusCode::NOT_FOUND, message }) if own.is_some() => {
                    self.client.wait_out(ApiError::Unavailable(message))?;
                }
                Err(error) => self.client.wait_out(error)?,
            }
            unanswered = Some(body);
        }
    }

    fn is_worth_a_comment(&self) -> bool {
        let report = self.report;
        Tally::of(report).new_findings() > 0 || report.inputs_changed.unwrap_or(!report.changes.is_empty())
    }

    fn marked_comments(&self, number: u64, marker: &Marker) -> Result<Vec<Posted>, ApiError> {
        let mut comments: Vec<Posted> = self.client.list(&format!("issues/{number}/comments"))?;
        comments.retain(|comment| comment.body.as_deref().is_some_and(|body| marker.read(body).is_some()));
        Ok(comments)
    }

    /// Anyone can copy a marker, so the author must match too.
    fn own<'a>(&self, marked: &'a [Posted]) -> Result<Option<&'a Posted>, ApiError> {
        if marked.is_empty() {
            return Ok(None);
        }
        let login = match self.author {
            Some(author) => author.to_owned(),
            None => match self.client.get::<User>("/user") {
                Ok(answer) => answer.body.login,
                // The token of a workflow or an app may not ask who it is.
                Err(ApiError::Refused { .. }) => WORKFLOW_LOGIN.to_owned(),
                Err(error) => return Err(error),
            },
        };
        Ok(marked.iter().find(|it| it.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(&login))))
    }

    /// Whether the branch has moved on. If GitHub will not say, the order of the runs decides.
    fn is_superseded(&self, pull_request: &PullRequest, earlier: State) -> Result<bool, ApiError> {
        let current = match self.client.get::<Value>(&self.client.route(&format!("pulls/{}", pull_request.number))) {
            Ok(answer) => answer.body,
            Err(ApiError::Refused { .. }) => Value::Null,
            Err(error) => return Err(error),
        };
        Ok(match (current["head"]["sha"].as_str(), &pull_request.head) {
            (Some(current), Some(ours)) => current != ours,
            _ => self.context.run_id().is_some_and(|run| run < earlier.run),
        })
    }

    fn body(&self, marker: &Marker, earlier: State, links: Option<&Links>) -> String {
        let run = self.context.run_id();
        let had_findings = earlier.had_findings || Tally::of(self.report).new_findings() > 0;
        let first_line = marker.line(State { run: run.unwrap_or(0), had_findings });
        let overflow = match links.zip(run) {
            Some((links, run)) => format!("the [job summary]({}/actions/runs/{run})", links.repository_url),
            None => "the job summary".to_owned(),
        };
        let limit = Some(MAX_BYTES.saturating_sub(first_line.len()));
        let options =
            markdown::Options { links, limit, overflow: &overflow, key: self.key, had_findings, is_summary: false };
        first_line + &markdown::render(self.report, &options)
    }

    fn write(&self, number: u64, own: Option<&Posted>, body: &str) -> Result<Outcome, ApiError> {
        let (method, route, outcome) = match own {
            Some(comment) => (Method::PATCH, format!("issues/comments/{}", comment.id), Outcome::Updated),
            None => (Method::POST, format!("issues/{number}/comments"), Outcome::Created),
        };
        let stored: Value = self.client.send(method, &self.client.route(&route), Some(&json!({"body": body})))?.body;
        if let Some(login) = stored["user"]["login"].as_str()
            && login.ends_with("[bot]")
            && !login.eq_ignore_ascii_case(self.author.unwrap_or(WORKFLOW_LOGIN))
        {
            runner::warn(&format!("set comment-author to {login}, or the next run will not find this comment"));
        }
        Ok(outcome)
    }
}
