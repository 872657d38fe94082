//! The hidden first line by which a later run knows its comment.

use crate::report::text;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    /// The workflow run that wrote the comment; 0 if unknown.
    pub run: u64,
    /// Whether this or any earlier version of the comment had new findings.
    pub had_findings: bool,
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

    pub fn line(&self, State { run, had_findings }: State) -> String {
        format!("{}run={run} had-findings={had_findings} -->\n", self.prefix)
    }

    /// The state and the visible text of a comment that starts with this marker.
    pub fn read<'a>(&self, body: &'a str) -> Option<(State, &'a str)> {
        let (fields, visible) = body.strip_prefix(&self.prefix)?.split_once("-->")?;
        let field = |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name));
        let run = field("run=").and_then(|run| run.parse().ok()).unwrap_or(0);
        Some((State { run, had_findings: field("had-findings=") == Some("true") }, visible.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_matches_its_own_key_at_the_start_only() {
        let (key, state) = (Some("eu --> west"), State { run: 9, had_findings: true });
        let body = format!("{}text", Marker::new(key).line(state));
        assert_eq!(Marker::new(key).read(&body), Some((state, "text")));
        assert_eq!(Marker::new(key).read(&format!("> {body}")), None);
        assert_eq!(Marker::new(Some("eu")).read(&body), None);
        assert_eq!(Marker::new(None).read(&body), None);
    }
}
