//! Which comments a job may replace. A comment is one job's verdict on one commit. While that commit is the newest,
//! only that job replaces it. After a push it says nothing any more, so it is reused or marked as outdated.

use super::Run;
use super::marker::digest;
use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    /// Exit status 2.
    Stopped,
    /// A later job has removed the text.
    Outdated,
}

/// The job that wrote a comment. The texts are digests, and are empty in the comments of earlier releases.
#[derive(Clone, Debug, PartialEq)]
pub struct Writer {
    /// The workflow run or pipeline; 0 if unknown.
    pub run: u64,
    /// 0 if unknown.
    pub attempt: u64,
    /// Its names. The jobs of a matrix share them, and so do two calls of one reusable workflow.
    pub job: String,
    pub matrix: String,
    /// The step, and what it was asked to check. Empty if its command line could not be read.
    pub scope: String,
    /// The branch's newest commit.
    pub commit: String,
    pub verdict: Verdict,
}

/// A job's right to a comment, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It is about an earlier commit, and has this job's names or key.
    Vacant,
    /// This job wrote it with other arguments, and one of the two could not check.
    Interrupted,
    Own,
}

impl Verdict {
    pub fn of(report: &Report) -> Self {
        match (&report.error, report.failed) {
            (Some(_), _) => Self::Stopped,
            (None, true) => Self::Failed,
            (None, false) => Self::Passed,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Outdated => "outdated",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Passed, Self::Failed, Self::Stopped, Self::Outdated].into_iter().find(|it| it.name() == name)
    }
}

impl Writer {
    pub fn new(run: &Run, scope: Option<&str>, commit: Option<&str>, verdict: Verdict) -> Self {
        Self {
            run: run.id.unwrap_or(0),
            attempt: run.attempt.unwrap_or(0),
            job: digest(&run.job.join("\0")),
            matrix: digest(&run.matrix),
            scope: scope.map(|scope| digest(&format!("{}\0{scope}", run.step))).unwrap_or_default(),
            commit: digest(commit.unwrap_or_default()),
            verdict,
        }
    }

    pub fn has_same_work(&self, other: &Self) -> bool {
        other.job.is_empty() || (self.job == other.job && self.matrix == other.matrix && self.scope == other.scope)
    }

    /// Jobs that differ only in their files look alike, but one job cannot have run twice in one attempt.
    fn is_in_same_attempt(&self, other: &Self) -> bool {
        self.attempt != 0 && (self.run, self.attempt, &self.commit) == (other.run, other.attempt, &other.commit)
    }

    fn follows(&self, other: &Self) -> bool {
        (other.run, other.attempt) < (self.run, self.attempt)
    }

    /// Whether `other` is about a commit that this one's has replaced.
    fn has_newer_commit(&self, other: &Self) -> bool {
        self.commit != other.commit && (self.run == 0 || other.run < self.run)
    }

    /// `other` has the same key as this one, if `has_key`, and otherwise neither has any.
    pub fn claim(&self, other: &Self, has_key: bool) -> Option<Claim> {
        if self.has_same_work(other) && !self.is_in_same_attempt(other) {
            return Some(Claim::Own);
        }
        if self.job == other.job && self.matrix == other.matrix && self.follows(other) {
            // Within a run, what has other arguments may be another job's, which is not being run again.
            let is_mended = other.verdict == Verdict::Stopped && other.run != self.run;
            if is_mended || self.scope.is_empty() || other.scope.is_empty() {
                return Some(Claim::Interrupted);
            }
        }
        if self.has_newer_commit(other) && (has_key || self.job == other.job) {
            return Some(Claim::Vacant);
        }
        None
    }

    /// Whether a comment that this job did not replace would mislead if it stayed.
    pub fn outdates(&self, other: &Self, has_key: bool) -> bool {
        if other.verdict == Verdict::Outdated {
            return false;
        }
        let has_passed = other.verdict == Verdict::Passed;
        if self.has_newer_commit(other) {
            // An unknown job may be this one under its former name.
            return has_passed || self.claim(other, has_key).is_some();
        }
        let is_contradicted = has_passed && self.verdict != Verdict::Passed;
        self.has_same_work(other) && self.follows(other) && (other.run != self.run || is_contradicted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writer(run: u64, attempt: u64, job: &str, scope: &str, commit: &str) -> Writer {
        let [job, matrix, scope, commit] = [job, "", scope, commit].map(str::to_owned);
        Writer { run, attempt, job, matrix, scope, commit, verdict: Verdict::Failed }
    }

    #[test]
    fn a_job_replaces_only_what_is_its_own_or_about_an_earlier_commit() {
        let own = writer(2, 2, "job", "eu", "new");
        let stopped = |writer| Writer { verdict: Verdict::Stopped, ..writer };
        for (other, claim) in [
            (writer(1, 1, "job", "eu", "old"), Some(Claim::Own)),
            (writer(2, 1, "job", "eu", "new"), Some(Claim::Own)),
            (writer(1, 0, "", "", ""), Some(Claim::Own)),
            (stopped(writer(1, 1, "job", "us", "new")), Some(Claim::Interrupted)),
            (stopped(writer(2, 1, "job", "", "new")), Some(Claim::Interrupted)),
            (writer(1, 1, "job", "us", "old"), Some(Claim::Vacant)),
            (stopped(writer(2, 1, "job", "us", "new")), None),
            (stopped(writer(2, 2, "job", "", "new")), None),
            (writer(1, 1, "other job", "eu", "old"), None),
            (writer(1, 1, "job", "us", "new"), None),
            (writer(3, 1, "job", "us", "newer"), None),
            (own.clone(), None),
        ] {
            assert_eq!(own.claim(&other, false), claim, "{other:?}");
        }
    }

    #[test]
    fn a_failure_outdates_a_pass_of_the_same_work_in_an_earlier_attempt() {
        let own = writer(2, 2, "job", "eu", "new");
        let passed = |writer| Writer { verdict: Verdict::Passed, ..writer };
        assert!(own.outdates(&passed(writer(2, 1, "job", "eu", "new")), false));
        assert!(!own.outdates(&passed(writer(2, 2, "job", "eu", "new")), false));
        assert!(!own.outdates(&passed(writer(2, 1, "job", "us", "new")), false));
        assert!(!passed(own).outdates(&writer(2, 1, "job", "eu", "new"), false));
    }
}
