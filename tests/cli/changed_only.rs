//! `--changed-only` reports what a whole run does.

use crate::fixtures::{BASE, add_overlay, config_map, replicas};
use crate::support::{Outcome, Repo};

fn news(outcome: &Outcome) -> (serde_json::Value, Vec<String>, i32) {
    let findings = outcome.each("findings", |it| {
        if it["existing"] == true { String::new() } else { format!("{} {}", it["message"], it["locations"]) }
    });
    (outcome.json()["changes"].clone(), findings.into_iter().filter(|line| !line.is_empty()).collect(), outcome.status)
}

#[test]
fn both_report_the_same_changes_and_new_findings() {
    let remove = |repo: &Repo, folder: &str| std::fs::remove_dir_all(repo.root().join(folder)).unwrap();
    type Case<'a> = (&'a dyn Fn(&Repo), &'a [&'a str]);
    let cases: [Case<'_>; 9] = [
        (&|repo| _ = repo.write("b/0.yaml", replicas(9)), &["b"]),
        (&|repo| add_overlay(repo, "b", &[3, 4]), &["b"]),
        (&|repo| _ = repo.edit("base/api.yaml", "api:1", "api:2"), &["b", "on-faulty"]),
        (&|repo| add_overlay(repo, "new", &[7, 8]), &["new"]),
        (&|repo| _ = repo.write("also/kustomization.yaml", "resources: [../faulty]\nnamePrefix: x-\n"), &["also"]),
        (&|repo| remove(repo, "b"), &[]),
        (&|repo| remove(repo, "on-faulty"), &["faulty"]),
        (&|repo| _ = repo.write("plain/b.yaml", config_map("b")), &["plain"]),
        (&|repo| _ = repo.write("generated/app.env", "MODE=fast\n"), &["generated"]),
    ];
    for (number, (change, rendered)) in cases.into_iter().enumerate() {
        let repo = Repo::new(BASE);
        add_overlay(&repo, "faulty", &[5, 2]);
        add_overlay(&repo, "b", &[3]);
        repo.write("on-faulty/kustomization.yaml", "resources: [../faulty]\nnamespace: old\n")
            .write("plain/a.yaml", config_map("a"));
        repo.add("=== generated/kustomization.yaml\nconfigMapGenerator:\n  - name: app\n    envs: [app.env]\n=== generated/app.env\nMODE=slow").commit();
        change(&repo);
        let (whole, part) = (repo.check("--base-ref HEAD"), repo.check("--base-ref HEAD --changed-only"));
        assert_eq!(news(&whole), news(&part), "case {number}");
        assert_ne!(whole.json()["changes"], serde_json::json!([]), "case {number}");
        assert_eq!(
            part.targets(),
            rendered.iter().map(|name| format!("{name} rendered")).collect::<Vec<_>>(),
            "case {number}"
        );
    }
}
