//! The hidden first line by which a later run knows its comment, and a job knows those of other jobs.

use sha2::{Digest, Sha256};

use super::Run;
use crate::report::text;

/// Room for a marker's fields.
const STATE_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub writer: Writer,
    /// Whether this or any earlier version of the comment had new findings.
    pub had_findings: bool,
    /// A digest of the visible text as it was sent, which a forge may tidy.
    pub text: String,
}

/// The job that wrote a comment. The texts are digests, and are empty in the comments of earlier releases.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writer {
    /// The workflow run or pipeline; 0 if unknown.
    pub run: u64,
    attempt: u64,
    /// Its names. Two calls of one reusable workflow share them.
    job: String,
    /// What it was asked to check. That changes from push to push where a step lists the changed folders.
    scope: String,
    commit: String,
}

pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

impl Writer {
    pub fn new(run: &Run, scope: &str, commit: Option<&str>) -> Self {
        Self {
            run: run.id.unwrap_or(0),
            attempt: run.attempt,
            job: digest(&run.job.join("\0")),
            scope: digest(scope),
            commit: digest(commit.unwrap_or_default()),
        }
    }

    /// Whether `other` did the same work as this one.
    pub fn continues(&self, other: &Self) -> bool {
        other.job.is_empty() || (self.job == other.job && self.scope == other.scope)
    }

    /// The position of the writer whose comment this one may replace: its own earlier self, or else the same job
    /// when it had other paths. What another job says of this commit is never replaced.
    pub fn choose<'a>(&self, others: impl Iterator<Item = &'a Self>) -> Option<usize> {
        let (mut own, mut outdated) = (Vec::new(), None);
        for (position, other) in others.enumerate() {
            let is_same_run = self.run != 0 && self.run == other.run;
            let is_same_commit = self.commit == other.commit;
            if self.continues(other) {
                own.push((position, is_same_run && is_same_commit, other.attempt));
            } else if self.job == other.job && !is_same_run && !is_same_commit {
                outdated = outdated.or(Some(position));
            }
        }
        // Jobs that differ only in what is piped to them look alike. One cannot have run twice in one attempt, and
        // in a later attempt it cannot tell which of several comments was its own.
        let of_this_run = own.iter().filter(|(_, is_of_this_run, _)| *is_of_this_run).count();
        own.retain(|(_, is_of_this_run, attempt)| !is_of_this_run || (*attempt != self.attempt && of_this_run == 1));
        own.first().map(|(position, ..)| *position).or(outdated)
    }
}

pub struct Marker {
    prefix: String,
}

impl Marker {
    pub fn new(key: Option<&str>) -> Self {
        // Two hyphens could end the HTML comment.
        let key = text::url_path(key.unwrap_or_default()).replace("--", "-%2D");
        Self { prefix: format!("<!-- patchlint key={key} ") }
    }

    pub fn max_bytes(&self) -> usize {
        self.prefix.len() + STATE_BYTES
    }

    pub fn line(&self, State { writer, had_findings, text }: &State) -> String {
        let Writer { run, attempt, job, scope, commit } = writer;
        let writer = format!("run={run} attempt={attempt} job={job} scope={scope} commit={commit}");
        format!("{}{writer} text={text} had-findings={had_findings} -->\n", self.prefix)
    }

    /// The state and the visible text of a comment that starts with this marker.
    pub fn read<'a>(&self, body: &'a str) -> Option<(State, &'a str)> {
        let (fields, visible) = body.strip_prefix(&self.prefix)?.split_once("-->")?;
        let field = |name: &str| fields.split(' ').find_map(|it| it.strip_prefix(name)).unwrap_or_default().to_owned();
        let writer = Writer {
            run: field("run=").parse().unwrap_or(0),
            attempt: field("attempt=").parse().unwrap_or(0),
            job: field("job="),
            scope: field("scope="),
            commit: field("commit="),
        };
        Some((State { writer, had_findings: field("had-findings=") == "true", text: field("text=") }, visible.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writer(run: u64, attempt: u64, job: &str, scope: &str, commit: &str) -> Writer {
        Writer { run, attempt, job: digest(job), scope: digest(scope), commit: digest(commit) }
    }

    #[test]
    fn a_marker_matches_its_own_key_at_the_start_only() {
        let state = State { writer: writer(u64::MAX, u64::MAX, "a", "b", "c"), had_findings: false, text: digest("") };
        let marker = Marker::new(Some("eu --> west"));
        let body = format!("{}text", marker.line(&state));
        assert!(marker.line(&state).len() <= marker.max_bytes());
        assert_eq!(marker.read(&body), Some((state, "text")));
        assert_eq!(marker.read(&format!("> {body}")), None);
        assert_eq!(Marker::new(Some("eu")).read(&body), None);
        assert_eq!(Marker::new(None).read(&body), None);
    }

    #[test]
    fn the_comment_of_an_earlier_release_is_continued() {
        let (state, _) = Marker::new(None).read("<!-- patchlint key= run=3 had-findings=true -->\ntext").unwrap();
        assert!(state.had_findings);
        assert_eq!(writer(4, 1, "job", "eu", "new").choose([state.writer].iter()), Some(0));
    }

    #[test]
    fn a_job_replaces_only_what_is_its_own_or_outdated() {
        let own = writer(2, 2, "job", "eu", "new");
        let choice = |others: &[Writer]| own.choose(others.iter());
        assert_eq!(choice(&[writer(1, 1, "job", "us", "old"), writer(1, 1, "job", "eu", "old")]), Some(1));
        assert_eq!(choice(&[writer(1, 1, "job", "us", "old")]), Some(0), "its paths have changed");
        assert_eq!(choice(&[writer(2, 1, "job", "eu", "new")]), Some(0), "it is run again");
        for other in [
            writer(1, 1, "other job", "eu", "old"),
            writer(2, 1, "job", "us", "new"),
            writer(1, 1, "job", "us", "new"),
            own.clone(),
        ] {
            assert_eq!(choice(std::slice::from_ref(&other)), None, "{other:?}");
        }
        assert_eq!(choice(&[writer(2, 1, "job", "eu", "new"), writer(2, 1, "job", "eu", "new")]), None);
    }
}
