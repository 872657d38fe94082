//! The findings as SARIF 2.1.0, in the subset that GitHub's code scanning reads.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Finding, Location, Report, Status, json, text};
use crate::rules;

pub fn render(report: &Report) -> serde_json::Result<String> {
    let used: BTreeMap<&str, &Finding> = report.findings.iter().map(|it| (it.rule.as_str(), it)).collect();
    let mut remarks =
        Vec::from_iter(report.unchecked.iter().map(|it| format!("{} was not checked: {}", it.path, it.why())));
    for target in report.distinct_targets().filter(|target| target.status != Status::Rendered) {
        remarks.push(format!("{} was not checked: {}", target.path, target.reason.as_deref().unwrap_or_default()));
    }
    let remarks = remarks.iter().chain(&report.notes).chain(&report.repository_notes);
    let notifications = Vec::from_iter(remarks.map(|words| json!({"level": "warning", "message": message(words)})));
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "patchlint",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": used.into_values().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{"executionSuccessful": report.error.is_none(), "toolExecutionNotifications": notifications}],
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    }))
}

/// In a SARIF message, brackets make a link.
fn message(words: &str) -> Value {
    json!({"text": escaped(words)})
}

fn escaped(words: &str) -> String {
    text::lines(words).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}

fn rule(example: &Finding) -> Value {
    let known = rules::named(&example.rule);
    let summary = known.map_or(example.rule.as_str(), |rule| rule.summary());
    let documentation = known.map_or(summary, |rule| rule.documentation);
    json!({
        "id": example.rule,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": documentation, "markdown": documentation},
        "defaultConfiguration": {"level": known.and_then(|rule| rule.default).unwrap_or(example.severity)},
    })
}

fn result(finding: &Finding) -> Value {
    let mut words = escaped(&finding.message);
    let mut related = Vec::new();
    for (id, place) in finding.locations.iter().enumerate().skip(1) {
        // Code scanning shows a related location only where the message links to it.
        words += &format!("\n[{}:{}]({id}): {}", escaped(&place.file), place.line, escaped(&place.label));
        let mut entry = location(place);
        entry["id"] = id.into();
        related.push(entry);
    }
    if !finding.help.is_empty() {
        words += &format!("\n{}", escaped(&finding.help));
    }
    // Code scanning refuses a whole file for one result without a location.
    let primary = finding.locations.first().map(location).unwrap_or_else(|| {
        let target = finding.targets.first().map_or(".", String::as_str);
        json!({"physicalLocation": {"artifactLocation": {"uri": text::url_path(target)}, "region": {"startLine": 1}}})
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": words},
        "locations": [primary],
        "relatedLocations": related,
        // GitHub's uploader fills in `primaryLocationLineHash`, and warns about any other value there.
        "partialFingerprints": {"patchlint/v1": finding.fingerprint},
        "properties": {"targets": finding.targets, "existing": finding.existing},
    })
}

fn location(place: &Location) -> Value {
    // A result needs a place in the new commit, where the base's line may be another object's.
    if place.in_base {
        return json!({
            "physicalLocation": {"artifactLocation": {"uri": text::url_path(&place.file)}, "region": {"startLine": 1}},
            "message": message(&format!("line {} in the base commit: {}", place.line, place.label)),
        });
    }
    let mut region = json!({"startLine": place.line.max(1), "startColumn": place.column.max(1)});
    if place.end_column > place.column {
        region["endColumn"] = place.end_column.into();
    }
    json!({
        "physicalLocation": {"artifactLocation": {"uri": text::url_path(&place.file)}, "region": region},
        "message": message(&place.label),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples;

    fn first_result(finding: Finding) -> Value {
        let report = Report { findings: vec![finding], ..Report::default() };
        serde_json::from_str::<Value>(&render(&report).unwrap()).unwrap()["runs"][0]["results"][0].take()
    }

    #[test]
    fn the_other_patch_is_a_linked_related_location() {
        let mut finding = samples::conflict(0);
        finding.message = "[not a link](1)".into();
        finding.locations[1].file = "my app/é.yaml".into();
        let result = first_result(finding);
        assert_eq!(
            result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "my%20app/%C3%A9.yaml"
        );
        let words = result["message"]["text"].as_str().unwrap();
        assert!(words.starts_with("\\[not a link\\](1)\n[my app/é.yaml:6](1): this is lost"), "{words}");
    }

    #[test]
    fn a_finding_without_a_place_points_at_its_target() {
        let result = first_result(Finding { locations: Vec::new(), ..samples::conflict(0) });
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "overlays/prod");
    }
}
