//! The overlays in testdata/lint, each with the findings that it must give and no others.

mod deliberate;
mod help;
mod writers;

use serde_json::Value;

use crate::support::{Repo, cases, text};

fn points_at(finding: &Value, place: &str) -> bool {
    let locations = finding["locations"].as_array().unwrap();
    locations.iter().any(|at| at["file"] == place || format!("{}:{}", text(&at["file"]), at["line"]) == place)
}

#[test]
fn every_case_gives_exactly_its_findings() {
    let mut wording = String::new();
    for (name, case) in cases("testdata/lint") {
        let repo = Repo::copy_of(&case);
        let expected: Value = serde_json::from_str(&repo.read("expect.json")).unwrap();
        let outcome = repo.check("overlay --fail-on warning");
        let report = outcome.json();
        let (wanted, found) = (expected["findings"].as_array().unwrap(), report["findings"].as_array().unwrap());
        assert_eq!(found.len(), wanted.len(), "{name}: {:?}", outcome.findings());
        for want in wanted {
            let is_it = |finding: &Value| {
                finding["rule"] == want["rule"]
                    && want["at"].as_array().unwrap().iter().all(|place| points_at(finding, text(place)))
                    && want.get("severity").is_none_or(|severity| finding["severity"] == *severity)
            };
            assert!(found.iter().any(is_it), "{name}: wanted {want}, found {:?}", outcome.findings());
        }
        assert_eq!(outcome.status, i32::from(!wanted.is_empty()), "{name}");
        assert_eq!(report["targets"][0]["status"] == "rendered", expected["kustomize"] == "builds", "{name}");
        wording += &outcome.wording(&name);
    }
    // Code scanning knows a finding by its fingerprint, so those in the snapshot must never change.
    insta::assert_snapshot!(wording);
}

#[test]
fn a_repeated_element_is_found_in_a_long_list_whatever_wrote_the_first() {
    let operation = |text: String| format!("- target: {{kind: Pod}}\n  patch: '- {{{text}}}'\n");
    let append = |name: &str, value: &str| {
        operation(format!("op: add, path: /spec/containers/0/env/-, value: {{name: {name}, value: {value}}}"))
    };
    let many: String = (0..100).map(|number| append(&format!("V{number}"), "a")).collect();
    let merge = "- patch: '{apiVersion: v1, kind: Pod, metadata: {name: a}, \
        spec: {containers: [{name: a, env: [{name: MERGED, value: a}]}]}}'\n";
    let repo = crate::support::Repo::new(
        "=== pod.yaml\n{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, env: []}]}}",
    );
    for (name, clashes) in [("V3", 1), ("V90", 1), ("MERGED", 1), ("NEW", 0)] {
        repo.write(
            "kustomization.yaml",
            format!("resources: [pod.yaml]\npatches:\n{many}{merge}{}", append(name, "b")),
        );
        let rules = repo.check("").each("findings", |finding| finding["rule"].to_string());
        assert_eq!(rules.iter().filter(|rule| rule.contains("conflicting-patches")).count(), clashes, "{name}");
    }
}
