//! The hidden first line of a comment, which says who wrote it, for which commit, and with what result.

use sha2::{Digest, Sha256};

use super::writer::{Verdict, Writer};
use crate::report::text;

/// Room for a marker's fields.
const STATE_BYTES: usize = 240;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub writer: Writer,
    /// Whether this or any earlier version of the comment had new findings.
    pub had_findings: bool,
    /// A digest of the visible text as it was sent, which a forge may tidy.
    pub text: String,
}

pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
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
        let Writer { run, attempt, job, matrix, scope, commit, verdict } = writer;
        let writer = format!("run={run} attempt={attempt} job={job} matrix={matrix} scope={scope} commit={commit}");
        format!("{}{writer} verdict={} text={text} had-findings={had_findings} -->\n", self.prefix, verdict.name())
    }

    /// The state and the visible text of a comment that starts with this marker.
    pub fn read<'a>(&self, body: &'a str) -> Option<(State, &'a str)> {
        let (fields, visible) = body.strip_prefix(&self.prefix)?.split_once("-->")?;
        let field = |name: &str| fields.split(' ').find_map(|it| it.strip_prefix(name)).unwrap_or_default().to_owned();
        let writer = Writer {
            run: field("run=").parse().unwrap_or(0),
            attempt: field("attempt=").parse().unwrap_or(0),
            job: field("job="),
            matrix: field("matrix="),
            scope: field("scope="),
            commit: field("commit="),
            verdict: Verdict::named(&field("verdict=")).unwrap_or(Verdict::Failed),
        };
        Some((State { writer, had_findings: field("had-findings=") == "true", text: field("text=") }, visible.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_matches_its_own_key_at_the_start_only() {
        let [job, matrix, scope, commit, text] = ["a", "b", "c", "d", "e"].map(digest);
        let writer =
            Writer { run: u64::MAX, attempt: u64::MAX, job, matrix, scope, commit, verdict: Verdict::Outdated };
        let state = State { writer, had_findings: false, text };
        let marker = Marker::new(Some("eu --> west"));
        let body = format!("{}text", marker.line(&state));
        assert!(marker.line(&state).len() <= marker.max_bytes());
        assert_eq!(marker.read(&body), Some((state, "text")));
        assert_eq!(marker.read(&format!("> {body}")), None);
        assert_eq!(Marker::new(Some("eu")).read(&body), None);
        assert_eq!(Marker::new(None).read(&body), None);
    }
}
