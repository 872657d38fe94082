//! The overlays in testdata/lint, each with the findings that it must give and no others.

use serde_json::Value;

use crate::support::{Repo, project_path, text};

fn points_at(finding: &Value, place: &str) -> bool {
    let locations = finding["locations"].as_array().unwrap();
    locations.iter().any(|at| at["file"] == place || format!("{}:{}", text(&at["file"]), at["line"]) == place)
}

#[test]
fn every_case_gives_exactly_its_findings() {
    let cases: Vec<_> =
        std::fs::read_dir(project_path("testdata/lint")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(cases.len() > 100);
    for case in cases.iter().filter(|case| case.is_dir()) {
        let repo = Repo::copy_of(case);
        let expected: Value = serde_json::from_str(&repo.read("expect.json")).unwrap();
        let outcome = repo.check("overlay --fail-on warning");
        let (report, name) = (outcome.json(), case.display());
        let (wanted, found) = (expected["findings"].as_array().unwrap(), report["findings"].as_array().unwrap());
        assert_eq!(found.len(), wanted.len(), "{name}: {:?}", outcome.findings());
        for want in wanted {
            let is_it = |finding: &Value| {
                finding["rule"] == want["rule"]
                    && want["at"].as_array().unwrap().iter().all(|place| points_at(finding, text(place)))
                    && want.get("severity").is_none_or(|severity| finding["severity"] == *severity)
                    && finding["help"] != ""
            };
            assert!(found.iter().any(is_it), "{name}: wanted {want}, found {:?}", outcome.findings());
        }
        assert_eq!(outcome.status, i32::from(!wanted.is_empty()), "{name}");
        assert_eq!(report["targets"][0]["status"] == "rendered", expected["kustomize"] == "builds", "{name}");
    }
}
