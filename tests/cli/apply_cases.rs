//! Applies that were recorded from a real API server, in `testdata/apply`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::support::{Repo, project_path, text};

#[test]
fn each_apply_gets_the_servers_verdict() {
    let (mut wrong, mut checked) = (Vec::new(), 0);
    let cases = std::fs::read_dir(project_path("testdata/apply")).unwrap().map(|entry| entry.unwrap().path());
    for case in cases.filter(|case| case.is_dir()) {
        let repo = Repo::copy_of(&case);
        let expected: Value = serde_json::from_str(&repo.read("expect.json")).unwrap();
        let mode = if expected["mode"] == "server" { "--server-side" } else { "" };
        let needs_live = expected["drift"] == true || expected["needs_live"] == true;
        for baseline in &["live.yaml", "before.yaml"][..if needs_live { 1 } else { 2 }] {
            let report = repo.run(&format!("diff desired.yaml --format json --baseline {baseline} {mode}")).json();
            let key = |it: &Value| format!("{}/{}", text(&it["kind"]), text(&it["name"]));
            let changes = report["changes"].as_array().unwrap().iter();
            let mut actions: BTreeMap<String, &str> = changes.map(|it| (key(it), text(&it["action"]))).collect();
            for want in expected["resources"].as_array().unwrap() {
                let action = actions.remove(&key(want)).unwrap_or("unchanged");
                if want["action"] != action && want["or"] != action {
                    wrong.push(format!("{} against {baseline}: {} is {action}", case.display(), key(want)));
                }
            }
            assert!(actions.values().all(|action| *action == "delete"), "{}: {actions:?}", case.display());
            checked += 1;
        }
    }
    assert!(checked > 0 && wrong.is_empty(), "{wrong:#?}");
}
