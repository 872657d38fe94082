//! Baseline format 2, and living with format 1.

use std::collections::BTreeMap;

use crate::gitops::{fleet, flux};
use crate::record::files;
use crate::released::released;
use crate::support::Repo;

const NONE: [&str; 0] = [];

fn baseline(repo: &Repo) -> BTreeMap<String, String> {
    files(&repo.root().join(".patchlint/baseline"))
}

fn in_format(repo: &Repo, version: u32) -> usize {
    baseline(repo).values().filter(|text| text.starts_with(&format!("patchlintBaseline: {version}\n"))).count()
}

fn recorded_fleet() -> Repo {
    let repo = fleet();
    assert_eq!(repo.run("record").status, 0);
    repo
}

#[test]
fn format_two_is_fixed() {
    let mut headers = String::new();
    for deployer in ["flux", "argo"] {
        let repo = released(deployer);
        repo.run("record");
        for (path, text) in baseline(&repo) {
            headers += &format!("=== {path}\n{}", text.split("object:").next().unwrap());
        }
    }
    insta::assert_snapshot!(headers);
}

#[test]
fn a_whole_recording_migrates_and_loses_nothing() {
    for (deployer, plain) in [("flux", 0), ("argo", 4)] {
        let repo = released(deployer);
        let objects = |repo: &Repo| -> std::collections::BTreeSet<String> {
            baseline(repo).values().map(|text| text.split_once("\nstate:").unwrap().1.to_owned()).collect()
        };
        let before = objects(&repo);
        repo.run("record");
        assert_eq!((objects(&repo), in_format(&repo, 1)), (before, plain));
        assert_eq!((repo.run("diff").status, repo.run("record --check").status), (0, 0));
    }
}

#[test]
fn a_partial_recording_keeps_an_old_baseline_in_format_one() {
    let repo = released("flux");
    let count = in_format(&repo, 1);
    repo.edit("apps/jobs/migrate.yaml", "migrate:1", "migrate:2");
    assert_eq!(repo.run("record --check clusters/prod").status, 1);
    repo.run("record clusters/prod");
    assert_eq!((in_format(&repo, 1), in_format(&repo, 2)), (count, 0));
    assert_eq!((repo.run("diff").status, repo.run("record --check").status), (0, 0));
}

#[test]
fn any_part_of_the_repository_finds_its_copies() {
    let (old, new) = (released("flux"), released("flux"));
    new.run("record");
    for repo in [old, new] {
        for paths in ["clusters/prod", "clusters", "apps/jobs", "apps/jobs/migrate.yaml"] {
            let outcome = repo.run(&format!("diff {paths}"));
            assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{paths}: {outcome:?}");
        }
        repo.edit("apps/jobs/migrate.yaml", "migrate:1", "migrate:2");
        for paths in ["clusters/prod", "clusters", "apps/jobs", "apps/jobs/migrate.yaml"] {
            assert_eq!(repo.check(paths).new_rules()[0], "immutable-change", "{paths}");
        }
    }
}

#[test]
fn recording_a_deployed_folder_alone_updates_each_cluster() {
    let repo = fleet();
    for cluster in ["prod", "staging"] {
        repo.edit(&format!("clusters/{cluster}/jobs.yaml"), "  targetNamespace: shop\n", "");
    }
    repo.edit("apps/jobs/job.yaml", "{name: migrate}", "{name: migrate, namespace: shop}").run("record");
    let names = Vec::from_iter(baseline(&repo).into_keys());
    repo.edit("apps/jobs/job.yaml", "migrate:1", "migrate:2").run("record apps/jobs");
    assert_eq!((Vec::from_iter(baseline(&repo).into_keys()), repo.run("record --check").status), (names, 0));
}

#[test]
fn recording_one_cluster_leaves_the_others() {
    let repo = recorded_fleet();
    repo.edit("apps/jobs/job.yaml", "migrate:1", "migrate:2").run("record clusters/prod");
    assert_eq!(repo.check("").placed_changes(), ["staging jobs recreate Job"]);
}

#[test]
fn a_folder_is_not_compared_without_the_settings_of_its_deployers() {
    let repo = released("flux");
    repo.run("record");
    let before = baseline(&repo);
    let outcome = repo.run("diff apps/shop");
    assert!(outcome.status == 0 && outcome.stderr.contains("settings from outside these paths"), "{outcome:?}");
    assert!(repo.run("check apps/shop").stdout.contains("1 target not compared"));
    assert!(repo.run("record apps/shop").stderr.contains("Not recorded"));
    assert_eq!(baseline(&repo), before);
}

#[test]
fn a_copy_of_format_one_is_found_when_names_change() {
    type Case<'a> = (&'a dyn Fn(&Repo), &'a [&'a str]);
    let cases: [Case<'_>; 4] = [
        (&|repo| _ = repo.rename("clusters/prod/apps.yaml", "clusters/prod/all.yaml"), &NONE),
        (&|repo| _ = repo.rename("clusters/prod", "clusters/live").edit(SYNC, "/prod", "/live"), &NONE),
        (&|repo| _ = repo.edit("clusters/prod/apps.yaml", "path: ./apps/jobs", NEW_TAG), &["prod jobs recreate Job"]),
        (
            &|repo| {
                repo.write("apps/next/job.yaml", repo.read("apps/jobs/migrate.yaml").replace("migrate:1", "migrate:2"));
                repo.edit("clusters/prod/apps.yaml", "apps/jobs", "apps/next");
            },
            &["prod jobs recreate Job"],
        ),
    ];
    const SYNC: &str = "clusters/live/flux-system/gotk-sync.yaml";
    const NEW_TAG: &str = "path: ./apps/jobs\n  images: [{name: migrate, newTag: '2'}]";
    for (number, (change, expected)) in cases.into_iter().enumerate() {
        let repo = released("flux");
        change(&repo);
        assert_eq!(repo.check("").placed_changes(), expected, "case {number}");
    }
}

#[test]
fn the_objects_of_a_deployer_that_format_one_has_are_followed_when_it_goes() {
    let repo = released("flux");
    let apps = repo.read("clusters/prod/apps.yaml");
    repo.write("clusters/prod/apps.yaml", apps.split("---").next().unwrap());
    assert_eq!(repo.check("").placed_changes(), ["prod jobs delete Job"]);
    repo.write("apps/tasks/job.yaml", repo.read("apps/jobs/migrate.yaml").replace("migrate:1", "migrate:2"));
    repo.write("clusters/prod/tasks.yaml", flux("tasks", "apps/tasks", "").replace("  targetNamespace: shop\n", ""));
    assert_eq!(repo.check("").placed_changes(), ["prod tasks recreate Job"]);
}

#[test]
fn a_folder_that_is_deployed_with_its_subfolders_is_not_recorded_in_parts() {
    let repo = fleet();
    repo.rename("apps/store/claim.yaml", "apps/store/data/claim.yaml").run("record");
    let before = baseline(&repo);
    assert_eq!(repo.check("apps").changes(), NONE);
    repo.run("record apps");
    assert_eq!(baseline(&repo), before);
    repo.commit().edit("apps/store/data/claim.yaml", "WriteOnce", "WriteMany");
    assert_eq!(repo.check("apps --base-ref HEAD").new_rules(), ["immutable-change"]);
}

#[test]
fn a_cluster_that_format_one_lacks_is_refused_nothing() {
    let repo = released("flux");
    repo.write("clusters/dev/sync.yaml", flux("flux-system", "clusters/dev", ""))
        .write("clusters/dev/jobs.yaml", flux("jobs", "apps/jobs", "images: [{name: migrate, newTag: '2'}]"));
    assert_eq!(repo.check("").placed_changes(), ["dev jobs create Job"]);
}

/// As the release recorded `record clusters/prod`: the folder's own objects, and nothing that it deploys.
#[test]
fn what_an_old_release_could_not_record_is_no_create() {
    let repo = fleet();
    let scratch = Repo::new("");
    scratch.write("all.yaml", repo.run("build clusters/prod").stdout).run("record all.yaml");
    for (path, text) in baseline(&scratch) {
        let path = format!(".patchlint/baseline/{}", path.replace("all.yaml/", "clusters+prod/"));
        repo.write(&path, text.replace("all.yaml", "clusters/prod"));
    }
    assert_eq!(repo.commit().run("record --check clusters/prod").status, 0);
    repo.edit("apps/jobs/job.yaml", "migrate:1", "migrate:2");
    let alone = repo.check("clusters/prod");
    assert!(
        alone.changes().is_empty() && alone.json()["unchecked"].to_string().contains("predates what named"),
        "{alone:?}"
    );
    assert_eq!(repo.check("clusters/prod --base-ref HEAD").placed_changes(), ["prod jobs recreate Job"]);
}

#[test]
fn a_digest_of_a_value_that_is_not_secret_is_current() {
    let repo = crate::diff::recorded_shop();
    repo.write("mask.yaml", "mask: [{field: spec.replicas}]\n");
    assert_eq!(repo.run("record --check --config mask.yaml").status, 1);
    repo.run("record --config mask.yaml");
    assert_eq!(repo.run("record --check").status, 0);
    assert_eq!(repo.edit("base/api.yaml", "replicas: 2", "replicas: 3").run("record --check").status, 1);
}

#[test]
fn a_formatter_does_format_two_no_harm() {
    let repo = recorded_fleet();
    let formatted = |text: &str| text.replace("{\"", "{\n    \"").replace('\n', "\r\n");
    for (path, text) in baseline(&repo) {
        repo.write(&format!(".patchlint/baseline/{path}"), formatted(&text));
    }
    let outcome = repo.run("diff");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
}
