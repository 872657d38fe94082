//! Keeps one comment on a pull request up to date.

use std::cmp::Reverse;
use std::fmt;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{ApiError, Client};
use super::marker::{self, Marker, State};
use super::writer::{Claim, Verdict, Writer};
use super::{Forge, PullRequest, Run, runner};
use crate::report::markdown::{self, Links};
use crate::report::{Report, Tally};

/// How often a job writes its comment while others overwrite it, or while the list lags behind.
const MAX_EDITS: usize = 4;
const OUTDATED: &str = "### patchlint: outdated\n\nThis report was for an earlier commit or run. \
    If its job still runs, the new report will take this place.\n";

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
    /// What the job was asked to check, in any words that are the same in its next run. `None` if unknown.
    pub scope: Option<&'a str>,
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
        // Two jobs for one push may have checked out different commits: the branch, and its test merge.
        let commit = pull_request.head.as_deref().or(links.map(|links| links.commit.as_str()));
        let writer = Writer::new(&run, self.scope, commit, Verdict::of(self.report));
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
        let mut comments = self.own_comments()?;
        let (outcome, kept) = self.place(&mut comments)?;
        if outcome != Outcome::Superseded {
            self.mark_outdated(comments, kept)?;
        }
        Ok(outcome)
    }

    /// Returns also the id of the comment that has the report. It leaves `comments` as they were last listed.
    fn place(&self, comments: &mut Vec<Marked>) -> Result<(Outcome, Option<u64>), ApiError> {
        let mut edits = 0;
        loop {
            let chosen = self.choose(comments);
            if let Some(comment) = self.saying_it_already(comments, chosen) {
                return Ok((Outcome::UpToDate, Some(comment.id)));
            }
            let (claim, earlier) = chosen.unzip();
            if claim <= Some(Claim::Vacant) && !self.comment.is_worth_making() {
                return Ok((Outcome::NothingToSay, None));
            }
            if self.is_superseded(comments)? {
                return Ok((Outcome::Superseded, None));
            }
            let (state, body) =
                self.body(claim > Some(Claim::Vacant) && earlier.is_some_and(|it| it.state.had_findings));
            let earlier = earlier.map(|comment| comment.id);
            let outcome = if earlier.is_some() { Outcome::Updated } else { Outcome::Created };
            match self.write(earlier, &body) {
                Ok(id) if earlier.is_none() || edits + 1 == MAX_EDITS => return Ok((outcome, Some(id))),
                Ok(_) => edits += 1,
                Err(error) => self.wait_out(error, earlier)?,
            }
            // A write that failed may have been stored. And since no forge edits a comment on a condition, one that
            // succeeded may have been overwritten. A list that merely lags leads to the same comment again.
            *comments = self.own_comments()?;
            if let Some(stored) = comments.iter().find(|comment| comment.state == state) {
                return Ok((outcome, Some(stored.id)));
            }
        }
    }

    fn mark_outdated(&self, comments: Vec<Marked>, kept: Option<u64>) -> Result<(), ApiError> {
        let is_outdated = |comment: &Marked| {
            Some(comment.id) != kept && self.writer.outdates(&comment.state.writer, self.comment.key.is_some())
        };
        if !comments.iter().any(is_outdated) || self.is_superseded(&comments)? {
            return Ok(());
        }
        let mut settled = Vec::new();
        loop {
            // The other jobs of a matrix are writing their reports just now, so each edit gets a fresh list.
            let comments = self.own_comments()?;
            let next = comments.into_iter().find(|comment| is_outdated(comment) && !settled.contains(&comment.id));
            let Some(Marked { id, mut state, .. }) = next else { return Ok(()) };
            state.writer.verdict = Verdict::Outdated;
            state.text = marker::digest(OUTDATED);
            match self.write(Some(id), &(self.marker.line(&state) + OUTDATED)) {
                Ok(_) => settled.push(id),
                Err(error) => self.wait_out(error, Some(id))?,
            }
        }
    }

    fn wait_out(&self, error: ApiError, edited: Option<u64>) -> Result<(), ApiError> {
        let client = self.comment.client;
        match error {
            // Someone deleted the comment since it was listed.
            ApiError::Refused { status: StatusCode::NOT_FOUND, message, .. } if edited.is_some() => {
                client.wait_out(client.unavailable(message))
            }
            _ => client.wait_out(error),
        }
    }

    /// Among the comments of jobs that look alike, it is the one with this text, or else one that failed, since such a
    /// job is the one that is run again.
    fn choose<'a>(&self, comments: &'a [Marked]) -> Option<(Claim, &'a Marked)> {
        let has_key = self.comment.key.is_some();
        let claimed = comments.iter().filter_map(|it| Some((self.writer.claim(&it.state.writer, has_key)?, it)));
        claimed.max_by_key(|(claim, comment)| {
            let Writer { run, commit, verdict, .. } = &comment.state.writer;
            let is_retried = *run == self.writer.run && *verdict != Verdict::Passed;
            let is_current = *commit == self.writer.commit;
            (*claim, is_current, is_current && self.has_this_text(comment), is_retried, Reverse(comment.id))
        })
    }

    /// A comment for an earlier commit is written anew even so, or another job would take it for vacant.
    fn saying_it_already<'a>(&self, comments: &'a [Marked], chosen: Option<(Claim, &Marked)>) -> Option<&'a Marked> {
        let of_this_work = comments.iter().filter(|it| self.writer.has_same_work(&it.state.writer)).count();
        comments.iter().find(|comment| {
            let writer = &comment.state.writer;
            let counts = match chosen {
                Some((claim, own)) => claim == Claim::Own && own.id == comment.id && of_this_work == 1,
                // Another run's comment counts, as when `publish` follows a job that could comment itself.
                None => self.writer.has_same_work(writer) || self.writer.run != writer.run,
            };
            counts && writer.commit == self.writer.commit && self.has_this_text(comment)
        })
    }

    fn has_this_text(&self, comment: &Marked) -> bool {
        self.text(comment.state.had_findings).trim() == comment.visible
    }

    /// Oldest first. Anyone can copy a marker, so the author must match too.
    fn own_comments(&self) -> Result<Vec<Marked>, ApiError> {
        let mut marked = Vec::new();
        for Posted { id, body, user, author } in self.comment.client.list(&self.thread.comments)? {
            if let Some((state, visible)) = self.marker.read(body.as_deref().unwrap_or_default()) {
                marked.push(Marked { id, login: user.or(author).and_then(User::name), state, visible: visible.into() });
            }
        }
        marked.sort_by_key(|comment| comment.id);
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

    /// Whether the branch has moved on. If the forge will not say, the order of the runs decides.
    fn is_superseded(&self, comments: &[Marked]) -> Result<bool, ApiError> {
        let client = self.comment.client;
        let current = match client.get::<Value>(&client.route(&self.thread.pull_request)) {
            Err(ApiError::Refused { .. }) => Value::Null,
            answer => answer?,
        };
        Ok(match (current.pointer(self.thread.head_field).and_then(Value::as_str), &self.pull_request.head) {
            (Some(current), Some(ours)) => current != ours,
            _ => comments.iter().map(|comment| &comment.state.writer).any(|other| {
                let is_later = self.run.id.is_some_and(|run| run < other.run);
                is_later && (other.commit != self.writer.commit || self.writer.has_same_work(other))
            }),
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

    /// Returns the comment's id.
    fn write(&self, earlier: Option<u64>, body: &str) -> Result<u64, ApiError> {
        let (client, Thread { comments, update, job_logins, .. }) = (self.comment.client, &self.thread);
        let (method, route) = match earlier {
            Some(id) => (update.0.clone(), format!("{}/{id}", update.1)),
            None => (Method::POST, comments.clone()),
        };
        let (id, stored) = client.send(method, &client.route(&route), &json!({"body": body}))?;
        if let Some(login) = stored["user"]["login"].as_str()
            && login.ends_with("[bot]")
            && !self.comment.author.map_or(job_logins.contains(&login), |author| author.eq_ignore_ascii_case(login))
        {
            runner::warn(&format!("set comment-author to {login}, or the next run will not find this comment"));
        }
        Ok(id)
    }
}
