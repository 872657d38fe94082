//! The two sides are compared by cluster and object, whichever target or folder has it.

use crate::application_sets::set;
use crate::diff::SHOP;
use crate::fixtures::{config_map, conflict};
use crate::gitops::{CLAIM, JOB, add_cluster, apps, argo, fleet, flux};
use crate::support::{Outcome, Repo};

const NONE: [&str; 0] = [];

/// Makes the change, and checks it against a commit, with and without `--changed-only`, and against a recording.
#[track_caller]
pub fn expect(start: impl Fn() -> Repo, change: impl Fn(&Repo), changes: &[&str], rules: &[&str]) -> Outcome {
    let (committed, recorded) = (start(), start());
    change(committed.commit());
    assert_eq!(recorded.run("record").status, 0);
    change(&recorded);
    let outcomes = [
        ("a recording", recorded.check("")),
        ("--changed-only", committed.check("--base-ref HEAD --changed-only")),
        ("a commit", committed.check("--base-ref HEAD")),
    ];
    for (against, outcome) in &outcomes {
        assert_eq!(outcome.placed_changes(), changes, "against {against}");
        assert_eq!(outcome.new_rules(), rules, "against {against}");
    }
    let [.., (_, outcome)] = outcomes;
    outcome
}

fn shop() -> Repo {
    Repo::new(SHOP)
}

fn new_image(repo: &Repo, path: &str) {
    repo.edit(path, "migrate:1", "migrate:2");
}

#[test]
fn a_renamed_overlay_keeps_its_objects() {
    let outcome = expect(shop, |repo| _ = repo.rename("prod", "production"), &NONE, &NONE);
    assert!(outcome.json()["notes"].to_string().contains("prod is now production"));
    let change = |repo: &Repo| _ = repo.rename("prod", "live").edit("live/claim.yaml", "WriteOnce", "WriteMany");
    expect(shop, change, &["- - recreate PersistentVolumeClaim"], &["immutable-change"]);
}

#[test]
fn overlays_with_the_same_objects_are_told_apart_by_folder_or_content() {
    let start = || {
        let repo = Repo::new("");
        for (name, image) in [("a", "migrate:1"), ("b", "migrate:2")] {
            repo.write(&format!("old/{name}/job.yaml"), JOB.replace("migrate:1", image));
        }
        repo
    };
    expect(start, |repo| _ = repo.rename("old", "new"), &NONE, &NONE);
    expect(start, |repo| _ = repo.rename("old/a", "new/x").rename("old/b", "new/y"), &NONE, &NONE);
}

#[test]
fn a_renamed_cluster_folder_keeps_what_it_deploys() {
    let change = |repo: &Repo| {
        repo.rename("clusters/prod", "clusters/live").edit("clusters/live/sync.yaml", "/prod", "/live");
        new_image(repo, "apps/jobs/job.yaml");
    };
    expect(fleet, change, &["live jobs recreate Job", "staging jobs recreate Job"], &["immutable-change"]);
}

#[test]
fn two_clusters_can_be_renamed_at_once() {
    let change = |repo: &Repo| {
        for (old, new) in [("prod", "production"), ("staging", "stage")] {
            repo.rename(&format!("clusters/{old}"), &format!("clusters/{new}"));
            repo.edit(&format!("clusters/{new}/sync.yaml"), &format!("/{old}"), &format!("/{new}"));
        }
        new_image(repo, "apps/jobs/job.yaml");
    };
    expect(fleet, change, &["production jobs recreate Job", "stage jobs recreate Job"], &["immutable-change"]);
}

#[test]
fn a_new_app_of_apps_takes_over_the_applications_below_it() {
    let change = |repo: &Repo| {
        repo.write("bootstrap/root.yaml", argo("root", "argocd", "name: in-cluster"));
        repo.edit("apps/store/claim.yaml", "WriteOnce", "WriteMany");
    };
    let (repo, refused) = (with_application("name: eu")(), "eu store recreate PersistentVolumeClaim".to_owned());
    change(repo.commit());
    assert!(repo.check("--base-ref HEAD").placed_changes().contains(&refused));
}

#[test]
fn a_deployer_that_goes_out_of_sight_deletes_nothing() {
    let changes: [&dyn Fn(&Repo); 2] =
        [&|repo| _ = repo.edit("argocd/store.yaml", "apps/store", "'apps/${APP}'"), &|repo| {
            _ = repo.write("argocd/store.yaml", set("clusters: {}", "path: apps/store", "name: '{{name}}'"))
        }];
    for change in changes {
        let repo = with_application("name: eu, namespace: shop")();
        change(repo.commit().edit("apps/store/claim.yaml", "WriteOnce", "WriteMany"));
        let outcome = repo.check("--base-ref HEAD");
        let mut changes = outcome.placed_changes();
        changes.retain(|change| !change.ends_with("ApplicationSet"));
        assert_eq!((outcome.status, changes), (1, vec!["- - recreate PersistentVolumeClaim".to_owned()]));
    }
}

#[test]
fn a_repointed_path_is_applied_over_the_old_one() {
    let start = || {
        let repo = fleet();
        repo.write("apps/next/job.yaml", JOB.replace("migrate:1", "migrate:2"));
        repo
    };
    let change = |repo: &Repo| _ = repo.edit("clusters/prod/jobs.yaml", "apps/jobs", "apps/next");
    expect(start, change, &["prod jobs recreate Job"], &["immutable-change"]);
}

#[test]
fn a_new_cluster_creates_and_changes_no_other() {
    let change = |repo: &Repo| {
        add_cluster(repo, "dev");
        let settings = "targetNamespace: shop\n  images: [{name: migrate, newTag: '2'}]";
        repo.write("clusters/dev/jobs.yaml", flux("jobs", "apps/jobs", settings));
        repo.write("clusters/dev/store.yaml", flux("store", "apps/store", "targetNamespace: shop"));
    };
    let created = ["dev jobs create Job", "dev store create ConfigMap", "dev store create PersistentVolumeClaim"];
    expect(fleet, change, &created, &NONE);
}

#[test]
fn a_removed_cluster_loses_everything() {
    let deleted =
        ["staging jobs delete Job", "staging store delete ConfigMap", "staging store delete PersistentVolumeClaim"];
    expect(fleet, |repo| _ = repo.remove("clusters/staging"), &deleted, &["destructive-delete"]);
}

#[test]
fn an_object_handed_to_another_deployer_is_the_same_object() {
    let hand_over = |repo: &Repo| {
        repo.rename("apps/store/claim.yaml", "apps/jobs/claim.yaml");
        repo.edit("apps/jobs/kustomization.yaml", "job.yaml", "job.yaml, claim.yaml");
    };
    let fleet = || {
        let repo = fleet();
        for cluster in ["prod", "staging"] {
            repo.edit(&format!("clusters/{cluster}/store.yaml"), "prune: true", "prune: false");
        }
        repo
    };
    expect(fleet, hand_over, &NONE, &NONE);
    let change = |repo: &Repo| {
        hand_over(repo);
        repo.edit("apps/jobs/claim.yaml", "WriteOnce", "WriteMany");
    };
    let refused = ["prod jobs recreate PersistentVolumeClaim", "staging jobs recreate PersistentVolumeClaim"];
    expect(fleet, change, &refused, &["immutable-change"]);
}

#[test]
fn a_renamed_deployer_keeps_its_objects() {
    let rename = |repo: &Repo| _ = repo.edit("clusters/prod/store.yaml", "name: store", "name: shop");
    let outcome = expect(fleet, rename, &NONE, &["destructive-delete"]);
    assert!(outcome.stdout.contains("may be pruned before Kustomization/shop takes it over"));
}

#[test]
fn an_object_stays_while_an_untouched_deployer_has_it() {
    let start = || {
        let repo = fleet();
        repo.write("apps/store/job.yaml", JOB);
        repo
    };
    expect(start, |repo| _ = repo.remove("apps/store/job.yaml"), &NONE, &NONE);
    let second_copy = |repo: &Repo| _ = repo.write("apps/store/job.yaml", JOB.replace("migrate:1", "migrate:2"));
    let rules = ["duplicate-resource", "immutable-change"];
    expect(fleet, second_copy, &["prod store recreate Job", "staging store recreate Job"], &rules);
}

#[test]
fn a_deployer_that_is_no_longer_listed_deletes_though_its_files_stay() {
    let start = || {
        let repo = apps();
        add_cluster(&repo, "prod");
        repo.write(".patchlint.yaml", "rules: {unused-file: off}");
        repo
    };
    let deleted = ["prod store delete ConfigMap", "prod store delete PersistentVolumeClaim"];
    let unlist = |repo: &Repo| _ = repo.edit("clusters/prod/kustomization.yaml", ", store.yaml", "");
    expect(start, unlist, &deleted, &["destructive-delete"]);
    let remove = |repo: &Repo| unlist(repo.remove("clusters/prod/store.yaml"));
    expect(start, remove, &deleted, &["destructive-delete"]);
}

#[test]
fn a_broken_root_deletes_nothing() {
    for broken in ["resources: [sync.yaml, jobs.yaml, store.yaml, missing.yaml]\n", "resources: [\n"] {
        let change = |repo: &Repo| _ = repo.write("clusters/prod/kustomization.yaml", broken);
        expect(fleet, change, &NONE, &["render-error"]);
    }
}

#[test]
fn a_broken_root_is_not_hidden_by_its_bootstrap_folder() {
    let start = || {
        let repo = fleet();
        repo.rename("clusters/prod/sync.yaml", "clusters/prod/flux-system/sync.yaml")
            .write("clusters/prod/flux-system/kustomization.yaml", "resources: [sync.yaml]\n")
            .edit("clusters/prod/kustomization.yaml", "sync.yaml", "flux-system");
        repo
    };
    expect(
        start,
        |repo| _ = repo.write("clusters/prod/kustomization.yaml", "resources: [\n"),
        &NONE,
        &["render-error"],
    );
}

#[test]
fn a_repaired_root_creates_nothing_and_hides_no_refusal() {
    let repo = fleet();
    repo.edit("clusters/prod/kustomization.yaml", "sync.yaml", "missing.yaml, sync.yaml").commit();
    let outcome = repo.edit("clusters/prod/kustomization.yaml", "missing.yaml, ", "").check("--base-ref HEAD");
    assert_eq!(outcome.json()["changes"], serde_json::json!([]));
    assert_eq!(outcome.json()["unchecked"][0]["reason"], "the base commit does not render clusters/prod");
    new_image(&repo, "apps/jobs/job.yaml");
    assert_eq!(repo.check("--base-ref HEAD").placed_changes(), ["prod jobs recreate Job", "staging jobs recreate Job"]);
}

fn with_application(destination: &'static str) -> impl Fn() -> Repo {
    move || {
        let repo = apps();
        repo.write("argocd/store.yaml", argo("store", "apps/store", destination));
        repo.write("argocd/project.yaml", config_map("project")).write("more/map.yaml", config_map("more"));
        repo
    }
}

#[test]
fn another_destination_is_another_object() {
    let start = with_application("name: eu, namespace: shop");
    let edit = |old: &'static str, new: &'static str| move |repo: &Repo| _ = repo.edit("argocd/store.yaml", old, new);
    let created = ["us store create ConfigMap", "us store create PersistentVolumeClaim"];
    let outcome = expect(&start, edit("name: eu", "name: us"), &created, &NONE);
    assert_eq!(outcome.unapplied()[0], "delete ConfigMap: its deployer now applies to another cluster");
    let moved = ["create", "delete"]
        .map(|action| ["ConfigMap", "PersistentVolumeClaim"].map(|kind| format!("eu store {action} {kind}")));
    let moved: Vec<&str> = moved.iter().flatten().map(String::as_str).collect();
    expect(&start, edit("namespace: shop", "namespace: store"), &moved, &["destructive-delete"]);
}

#[test]
fn spelling_out_the_destination_namespace_changes_nothing() {
    let change = |repo: &Repo| _ = repo.edit("apps/store/claim.yaml", "name: data", "name: data, namespace: shop");
    expect(with_application("name: eu, namespace: shop"), change, &NONE, &NONE);
}

#[test]
fn an_application_can_move_to_another_folder() {
    let change = |repo: &Repo| _ = repo.rename("argocd/store.yaml", "more/store.yaml");
    expect(with_application("name: in-cluster, namespace: shop"), change, &NONE, &NONE);
}

#[test]
fn an_object_can_move_between_folders_of_plain_files() {
    let start = || {
        let repo = Repo::new("");
        repo.write("a/map.yaml", config_map("a")).write("b/map.yaml", config_map("b")).write("a/claim.yaml", CLAIM);
        repo
    };
    let change = |repo: &Repo| _ = repo.rename("a/claim.yaml", "b/claim.yaml").edit("b/claim.yaml", "Once", "Many");
    expect(start, change, &["- - recreate PersistentVolumeClaim"], &["immutable-change"]);
}

#[test]
fn an_overlay_stays_compared_when_another_builds_on_it() {
    let change = |repo: &Repo| {
        repo.write("preview/kustomization.yaml", "namespace: preview\nresources: [../apps/jobs]\n");
        new_image(repo, "apps/jobs/job.yaml");
    };
    expect(apps, change, &["- - create Job", "- - recreate Job"], &["immutable-change"]);
}

#[test]
fn a_base_is_no_target_because_its_overlay_is_broken() {
    let repo = shop();
    repo.remove("staging").commit().write("prod/kustomization.yaml", "resources: [\n");
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!((outcome.targets(), outcome.changes()), (vec!["prod failed".to_owned()], vec![]));
}

#[cfg(unix)]
#[test]
fn a_named_link_is_followed_on_each_side() {
    let repo = apps();
    repo.write("apps/next/kustomization.yaml", "resources: [job.yaml]\n")
        .write("apps/next/job.yaml", JOB.replace("migrate:1", "migrate:2"));
    std::os::unix::fs::symlink("apps/jobs", repo.root().join("current")).unwrap();
    std::fs::remove_file(repo.commit().root().join("current")).unwrap();
    std::os::unix::fs::symlink("apps/next", repo.root().join("current")).unwrap();
    assert_eq!(repo.check("current --base-ref HEAD").changes(), ["apps/next recreate Job"]);
}

#[test]
fn a_finding_stays_existing_when_its_folder_is_renamed() {
    let repo = conflict();
    repo.write("prod/spare.yaml", config_map("spare")).write(".patchlint.yaml", "rules: {unused-file: warning}\n");
    repo.write("broken/kustomization.yaml", "resources: [missing.yaml]\n").commit();
    let outcome = repo.rename("prod", "live").rename("broken", "damaged").check("--base-ref HEAD");
    assert_eq!((outcome.findings().len(), outcome.new_rules(), outcome.status), (3, vec![], 0));
    crate::fixtures::add_overlay(&repo, "copy", &[7, 8]);
    assert_eq!(repo.rename("live", "prod").check("--base-ref HEAD").new_rules(), ["conflicting-patches"]);
}

#[test]
fn every_format_names_the_cluster_of_a_change() {
    let repo = fleet();
    new_image(repo.commit(), "apps/jobs/job.yaml");
    for (command, words) in [
        ("check", "in jobs (clusters prod, staging)"),
        ("check --format markdown", "(clusters `prod`, `staging`)"),
        ("diff", "# recreate Job/migrate (cluster staging)"),
        ("diff --format patch", r#""cluster": "staging""#),
    ] {
        let outcome = repo.run(&format!("{command} --base-ref HEAD"));
        assert!(outcome.stdout.contains(words), "{outcome:?}");
    }
}
