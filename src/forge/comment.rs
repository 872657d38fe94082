//! Keeps one comment on a pull request up to date.

use std::fmt;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{ApiError, Client};
use super::marker::{self, Marker, State, Writer};
use super::{Forge, PullRequest, Run, runner};
use crate::report::markdown::{self, Links};
use crate::report::{Report, Tally};

/// Where a forge keeps the comments of one pull request. Routes start at the repository.
pub struct Thread {
    pub pull_request: String,
    /// The JSON pointer to the branch's newest commit, in the pull request.
    pub head_field: &'static str,
    pub comments: String,
    /// How a comment is edited, and the route before its id.
    pub update: (Method, String),
    pub max_bytes: usize,
    /// The authors of what a job's own token writes.
    pub job_logins: &'static [&'static str],
    /// What to do about a token that may not write.
    pub permission: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub enum CommentError {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("{refusal}. {remedy}")]
    Forbidden { refusal: ApiError, remedy: &'static str },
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
    pub forge: &'a dyn Forge,
    pub report: &'a Report,
    pub key: Option<&'a str>,
    /// What the job was asked to check, in any words that are the same in its next run.
    pub scope: &'a str,
    /// The login that the token writes as, if the user gave it.
    pub author: Option<&'a str>,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    /// Null for a deleted account.
    user: Option<User>,
    /// GitLab's word for the user.
    author: Option<User>,
}

/// GitLab has only the second name, and Gitea has both.
#[derive(Deserialize)]
struct User {
    login: Option<String>,
    username: Option<String>,
}

/// A comment with this job's key.
struct Marked {
    id: u64,
    login: Option<String>,
    state: State,
    visible: String,
}

impl User {
    fn name(self) -> Option<String> {
        self.login.or(self.username)
    }
}

impl Comment<'_> {
    pub fn post(&self, pull_request: &PullRequest, links: Option<&Links>) -> Result<Outcome, CommentError> {
        let (thread, run) = (self.forge.thread(pull_request.number), self.forge.run());
        let writer = Writer::new(&run, self.scope, links.map(|links| links.commit.as_str()));
        let posting =
            Posting { comment: self, marker: Marker::new(self.key), pull_request, links, thread, run, writer };
        posting.post().map_err(|error| match error {
            ApiError::Refused { status: StatusCode::FORBIDDEN, .. } => {
                CommentError::Forbidden { refusal: error, remedy: posting.thread.permission }
            }
            _ => CommentError::Api(error),
        })
    }

    fn is_worth_making(&self) -> bool {
        let report = self.report;
        report.error.is_some()
            || Tally::of(report).new_findings() > 0
            || report.inputs_changed.unwrap_or(!report.changes.is_empty())
    }
}

struct Posting<'a> {
    comment: &'a Comment<'a>,
    pull_request: &'a PullRequest,
    links: Option<&'a Links>,
    marker: Marker,
    thread: Thread,
    run: Run,
    writer: Writer,
}

impl Posting<'_> {
    fn post(&self) -> Result<Outcome, ApiError> {
        let client = self.comment.client;
        let mut sent: Option<(State, Outcome)> = None;
        // All is read again after a write. One that failed may have been stored, and since no forge edits a comment
        // on a condition, one that succeeded may have been overwritten by a job that chose the same comment.
        loop {
            let marked = self.marked_comments()?;
            if let Some((state, outcome)) = &sent
                && marked.iter().any(|comment| comment.state == *state)
            {
                return Ok(*outcome);
            }
            let own = self.own(marked)?;
            if own.iter().any(|comment| self.says_it_already(comment)) {
                return Ok(Outcome::UpToDate);
            }
            let earlier = self.writer.choose(own.iter().map(|comment| &comment.state.writer)).map(|it| &own[it]);
            let continued = earlier.filter(|comment| self.writer.continues(&comment.state.writer));
            if continued.is_none() && !self.comment.is_worth_making() {
                return Ok(Outcome::NothingToSay);
            }
            if self.is_superseded(earlier)? {
                return Ok(Outcome::Superseded);
            }
            let (state, body) = self.body(continued.is_some_and(|comment| comment.state.had_findings));
            // After an edit was lost, a new comment is the one place that no other job can choose.
            let was_overwritten = matches!(sent, Some((_, Outcome::Updated)));
            let outcome = match self.write(if was_overwritten { None } else { earlier }, &body) {
                Ok(Outcome::Created) => return Ok(Outcome::Created),
                Ok(outcome) => outcome,
                // Someone deleted the comment since it was listed.
                Err(ApiError::Refused { status: StatusCode::NOT_FOUND, message, .. }) if earlier.is_some() => {
                    client.wait_out(client.unavailable(message))?;
                    Outcome::UpToDate
                }
                Err(error) => {
                    client.wait_out(error)?;
                    Outcome::UpToDate
                }
            };
            sent = Some((state, outcome));
        }
    }

    /// Oldest first.
    fn marked_comments(&self) -> Result<Vec<Marked>, ApiError> {
        let mut marked = Vec::new();
        for Posted { id, body, user, author } in self.comment.client.list(&self.thread.comments)? {
            if let Some((state, visible)) = self.marker.read(body.as_deref().unwrap_or_default()) {
                marked.push(Marked { id, login: user.or(author).and_then(User::name), state, visible: visible.into() });
            }
        }
        marked.sort_by_key(|comment| comment.id);
        Ok(marked)
    }

    /// Anyone can copy a marker, so the author must match too.
    fn own(&self, mut marked: Vec<Marked>) -> Result<Vec<Marked>, ApiError> {
        if marked.is_empty() {
            return Ok(marked);
        }
        let logins = match self.comment.author {
            Some(author) => vec![author.to_owned()],
            None => match self.comment.client.get::<User>("/user") {
                Ok(user) => Vec::from_iter(user.name()),
                // The token of a workflow or an app may not ask who it is.
                Err(ApiError::Refused { .. }) if !self.thread.job_logins.is_empty() => {
                    self.thread.job_logins.iter().map(ToString::to_string).collect()
                }
                Err(error) => return Err(error),
            },
        };
        let is_own = |login: &String| logins.iter().any(|own| own.eq_ignore_ascii_case(login));
        marked.retain(|comment| comment.login.as_ref().is_some_and(is_own));
        Ok(marked)
    }

    /// Another run's comment counts too, as when `publish` follows a job that could comment itself.
    fn says_it_already(&self, comment: &Marked) -> bool {
        let State { writer, had_findings, .. } = &comment.state;
        (self.writer.continues(writer) || self.writer.run != writer.run)
            && self.text(*had_findings).trim() == comment.visible
    }

    /// Whether the branch has moved on. If the forge will not say, the order of the runs decides.
    fn is_superseded(&self, earlier: Option<&Marked>) -> Result<bool, ApiError> {
        let client = self.comment.client;
        let current = match client.get::<Value>(&client.route(&self.thread.pull_request)) {
            Err(ApiError::Refused { .. }) => Value::Null,
            answer => answer?,
        };
        Ok(match (current.pointer(self.thread.head_field).and_then(Value::as_str), &self.pull_request.head) {
            (Some(current), Some(ours)) => current != ours,
            _ => self.run.id.zip(earlier).is_some_and(|(run, comment)| run < comment.state.writer.run),
        })
    }

    fn text(&self, had_findings: bool) -> String {
        let place = if self.run.has_summary { "job summary" } else { "job's log" };
        let overflow = match &self.run.page {
            Some(page) => format!("the [{place}]({page})"),
            None => format!("the {place}"),
        };
        let options = markdown::Options {
            links: self.links,
            limit: Some(self.thread.max_bytes.saturating_sub(self.marker.max_bytes())),
            overflow: &overflow,
            key: self.comment.key,
            had_findings,
            lacks_summary: !self.run.has_summary,
            ..Default::default()
        };
        markdown::render(self.comment.report, &options)
    }

    fn body(&self, had_findings: bool) -> (State, String) {
        let had_findings = had_findings || Tally::of(self.comment.report).new_findings() > 0;
        let text = self.text(had_findings);
        let state = State { writer: self.writer.clone(), had_findings, text: marker::digest(&text) };
        let body = self.marker.line(&state) + &text;
        (state, body)
    }

    fn write(&self, earlier: Option<&Marked>, body: &str) -> Result<Outcome, ApiError> {
        let (client, Thread { comments, update, job_logins, .. }) = (self.comment.client, &self.thread);
        let (method, route, outcome) = match earlier {
            Some(comment) => (update.0.clone(), format!("{}/{}", update.1, comment.id), Outcome::Updated),
            None => (Method::POST, comments.clone(), Outcome::Created),
        };
        let stored = client.send(method, &client.route(&route), &json!({"body": body}))?;
        if let Some(login) = stored["user"]["login"].as_str()
            && login.ends_with("[bot]")
            && !self.comment.author.map_or(job_logins.contains(&login), |author| author.eq_ignore_ascii_case(login))
        {
            runner::warn(&format!("set comment-author to {login}, or the next run will not find this comment"));
        }
        Ok(outcome)
    }
}
