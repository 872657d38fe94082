//! The names, reports and baselines of earlier releases, in `testdata/released`, keep working.

use serde_json::Value;

use crate::record::files;
use crate::support::{Repo, project_path};

const DEPLOYERS: [&str; 2] = ["flux", "argo"];

/// The repository with the baseline that the release recorded for it.
pub fn released(deployer: &str) -> Repo {
    let folder = project_path("testdata/released").join(deployer);
    let repo = Repo::copy_of(&folder.join("repository"));
    for (path, text) in files(&folder.join("baseline")) {
        repo.write(&format!(".patchlint/baseline/{path}"), text);
    }
    repo
}

/// Whether `now` says all that `then` did. It may have more fields, and a row for each cluster where there was one.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(key, value)| now.get(key).is_some_and(|own| keeps(own, value)))
        }
        (Value::Array(now), Value::Array(then)) => {
            then.iter().all(|old| now.iter().any(|new| keeps(new, old)))
                && now.iter().all(|new| then.iter().any(|old| keeps(new, old)))
        }
        _ => now == then,
    }
}

#[test]
fn a_released_baseline_shows_no_change_and_is_current() {
    for deployer in DEPLOYERS {
        let repo = released(deployer);
        let diff = repo.run("diff");
        assert_eq!((diff.status, diff.stdout.as_str(), diff.stderr.as_str()), (0, "", ""), "{deployer}");
        assert_eq!(repo.run("record --check").status, 0, "{deployer}");
        repo.edit("apps/shop/login.yaml", "first-password", "second-password");
        assert_eq!(repo.run("record --check").status, 1, "{deployer}");
    }
}

#[test]
fn the_report_keeps_its_names_and_fields() {
    for deployer in DEPLOYERS {
        let repo = released(deployer);
        repo.edit("apps/jobs/migrate.yaml", "migrate:1", "migrate:2");
        repo.edit("apps/shop/login.yaml", "first-password", "second-password");
        let then = std::fs::read(project_path(&format!("testdata/released/{deployer}/report.json"))).unwrap();
        let (now, mut then) = (repo.check("").json(), serde_json::from_slice::<Value>(&then).unwrap());
        // That release hashed a refusal's words. CHANGELOG.md says which fingerprints differ from its own.
        for finding in then["findings"].as_array_mut().unwrap().iter_mut().filter(|it| it["rule"] == "immutable-change")
        {
            finding.as_object_mut().unwrap().remove("fingerprint");
        }
        assert!(keeps(&now, &then), "{deployer}: {now:#}");
    }
}

#[test]
fn what_a_released_baseline_could_not_hold_is_compared_with_the_base_commit() {
    let repo = released("generated");
    let outcome = repo.commit().edit("clusters/prod/apps.yaml", "zone: eu", "zone: us").check("--base-ref HEAD");
    let changes = outcome.each("changes", |it| format!("{} {}", it["action"], it["name"]).replace('"', ""));
    assert_eq!((changes, outcome.unchecked().len()), (vec!["update zone".to_owned(), "update settings".to_owned()], 0));
}

#[test]
fn a_released_baseline_knows_nothing_of_sets_and_cluster_variables() {
    let repo = released("generated");
    let report = repo.check("").json();
    assert_eq!((&report["changes"], &report["failed"]), (&Value::Array(Vec::new()), &Value::Bool(false)));
    assert_eq!(repo.check("").unchecked(), ["apps/shop", "argocd/teams.yaml#teams"]);
    assert_eq!(repo.run("record --check").status, 0);

    repo.edit("apps/quota/quota.yaml", "10", "20");
    assert_eq!(repo.check("").json()["changes"].as_array().unwrap().len(), 2);
    assert_eq!(repo.run("record").status, 0);
    repo.edit("apps/quota/quota.yaml", "20", "30").edit("clusters/prod/apps.yaml", "zone: eu", "zone: us");
    let changes = repo.check("").json()["changes"].as_array().unwrap().clone();
    let names: Vec<_> =
        changes.iter().map(|it| format!("{}/{}", it["namespace"], it["name"]).replace('"', "")).collect();
    assert_eq!(names, ["blue/pods", "red/pods", "shop/zone", "flux-system/settings"]);
}
