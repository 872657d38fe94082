//! The findings as a GitLab Code Quality report.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Report, Severity, concise, json, text};

/// Existing findings are included, since GitLab takes one that is missing for mended.
pub fn render(report: &Report) -> serde_json::Result<String> {
    let mut issues = Issues::default();
    for finding in &report.findings {
        let severity = match finding.severity {
            Severity::Error => "major",
            Severity::Warning => "minor",
        };
        let (file, line, side) = match finding.locations.first() {
            // GitLab shows the new commit, where the base's line may be another object's.
            Some(place) if place.in_base => (place.file.as_str(), 1, concise::IN_BASE),
            Some(place) => (place.file.as_str(), place.line.max(1), ""),
            None => (finding.targets.first().map_or(".", String::as_str), 1, ""),
        };
        let description = format!("{}{side}", finding.message);
        issues.add(Issue { name: &finding.rule, identity: &finding.fingerprint, severity, description, file, line });
    }
    for edit in &report.unchecked {
        let description = format!("Not checked, since {}", edit.why());
        let (identity, file) = (&edit.path, &edit.path);
        issues.add(Issue { name: "not-checked", identity, severity: "info", description, file, line: 1 });
    }
    json::pretty(&issues.all)
}

struct Issue<'a> {
    name: &'a str,
    /// The same in each commit that has the issue.
    identity: &'a str,
    severity: &'a str,
    description: String,
    file: &'a str,
    line: usize,
}

#[derive(Default)]
struct Issues {
    all: Vec<Value>,
    /// How often each identity has been used.
    uses: BTreeMap<String, usize>,
}

impl Issues {
    fn add(&mut self, Issue { name, identity, severity, description, file, line }: Issue<'_>) {
        // GitLab shows only one of the issues that share a fingerprint.
        let uses = self.uses.entry(format!("{name} {identity}")).or_default();
        *uses += 1;
        self.all.push(json!({
            "description": text::line(&description),
            "check_name": name,
            "fingerprint": hex::encode(&Sha256::digest(format!("{name} {identity} {uses}"))[..16]),
            "severity": severity,
            "location": {"path": file, "lines": {"begin": line}},
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    fn issues(report: &Report) -> Vec<Value> {
        serde_json::from_str(&render(report).unwrap()).unwrap()
    }

    #[test]
    fn findings_and_unchecked_edits_are_issues() {
        let mut issues = issues(&samples::full());
        assert_eq!(Vec::from_iter(issues.iter().map(|it| &it["severity"])), ["major", "minor", "info"]);
        assert_eq!(issues[0]["fingerprint"].take().as_str().map(str::len), Some(32));
        let expected = json!({
            "description": "Deployment/api-0: spec.replicas is set to 5, then to 2",
            "check_name": "conflicting-patches",
            "fingerprint": null,
            "severity": "major",
            "location": {"path": "overlays/prod/save-0.yaml", "lines": {"begin": 6}},
        });
        assert_eq!(issues[0], expected);
    }

    #[test]
    fn a_fingerprint_is_unique_and_survives_a_moved_line() {
        let mut moved = samples::conflict(0);
        moved.locations[0].line += 1;
        let both = issues(&Report { findings: vec![samples::conflict(0), moved.clone()], ..Report::default() });
        let alone = issues(&Report { findings: vec![moved], ..Report::default() });
        assert_ne!(both[0]["fingerprint"], both[1]["fingerprint"]);
        assert_eq!(both[0]["fingerprint"], alone[0]["fingerprint"]);
    }
}
