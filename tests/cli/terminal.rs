//! Working at a terminal: paths that open, one cluster, a slow download, and the hook before a commit.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use crate::fixtures::{CONFLICT, NONE, add_overlay, config_map, conflict};
use crate::gitops::{CLAIM, apps, argo, fleet, flux};
use crate::support::{Outcome, Repo, text};

fn run_in(repo: &Repo, folder: &str, arguments: &str) -> String {
    Outcome::of(repo.command(arguments).current_dir(repo.root().join(folder))).stdout
}

#[test]
fn paths_open_from_the_working_folder() {
    let repo = conflict();
    repo.commit().edit("base/api.yaml", "api:1", "api:2");
    assert!(run_in(&repo, "prod", "check --format concise").starts_with("1.yaml:6:"));
    assert!(run_in(&repo, "base", "check ../prod --format concise").starts_with("../prod/1.yaml:6:"));
    let page = run_in(&repo, "prod", "check --base-ref HEAD --fail-on-existing");
    assert!(page.contains("[1.yaml:6:") && page.contains("from ../base/api.yaml:17"), "{page}");
    assert!(run_in(&repo, "prod", "blame . Deployment/api spec.replicas").contains("  ../base/api.yaml:6 "));
    assert!(run_in(&repo, "prod", "check --format json").contains("\"file\": \"prod/1.yaml\""));
}

#[test]
fn paths_in_another_repository_are_absolute() {
    let repo = conflict();
    let prod = repo.commit().root().canonicalize().unwrap().join("prod");
    let line = Outcome::of(Repo::new("").command("check --format concise").arg(&prod)).stdout;
    assert!(line.starts_with(&format!("{}:6:", prod.join("1.yaml").display())), "{line}");
}

#[test]
fn a_line_that_is_gone_is_said_to_be_the_bases() {
    let repo = fleet();
    repo.commit().remove("apps/store/claim.yaml");
    for format in ["human", "concise", "gitlab", "junit"] {
        let page = repo.run(&format!("check --base-ref HEAD --format {format}")).stdout;
        assert!(page.contains("(in the base commit)"), "{page}");
    }
    assert_eq!(repo.check("--base-ref HEAD").json()["findings"][0]["locations"][0]["inBase"], true);
}

fn changes(outcome: &Outcome) -> Vec<String> {
    outcome.each("changes", |it| ["action", "name", "cluster"].map(|field| text(&it[field])).join(" "))
}

#[test]
fn one_cluster_is_checked_by_its_name() {
    let repo = fleet();
    repo.write("apps/trial/map.yaml", config_map("trial"))
        .write("clusters/staging/trial.yaml", flux("trial", "apps/trial", ""))
        .edit("clusters/staging/kustomization.yaml", "store.yaml", "store.yaml, trial.yaml")
        .commit();
    repo.edit("apps/store/map.yaml", "value", "other").edit("apps/trial/map.yaml", "data:", "dta:");
    let prod = repo.check("--base-ref HEAD --only-cluster prod");
    assert_eq!((prod.status, changes(&prod)), (0, vec!["update store prod".to_owned()]));
    assert_eq!(prod.unchecked(), NONE);
    assert!(prod.rows().iter().all(|row| row.contains(" prod ")), "{:?}", prod.rows());
    assert_eq!(repo.check("--base-ref HEAD --only-cluster staging").status, 1);

    let diff = repo.run("diff --base-ref HEAD --only-cluster prod");
    assert!(diff.stdout.contains("(cluster prod)") && !diff.stdout.contains("staging"), "{diff:?}");
    let unknown = repo.run("check --only-cluster prd");
    assert_eq!((unknown.status, &*unknown.stderr), (2, "error: no cluster is named prd; choose from prod, staging\n"));
}

#[test]
fn the_other_clusters_of_a_recorded_baseline_are_not_deleted() {
    let repo = fleet();
    assert_eq!(repo.run("record").status, 0);
    repo.edit("apps/store/map.yaml", "value", "other");
    assert_eq!(changes(&repo.check("--only-cluster prod")), ["update store prod"]);
}

#[test]
fn a_removed_cluster_can_be_named() {
    let repo = fleet();
    repo.commit().remove("clusters/staging");
    let prod = repo.check("--base-ref HEAD --only-cluster prod");
    assert_eq!((prod.status, changes(&prod).len(), prod.unchecked().len()), (0, 0, 0));
    assert_ne!(repo.check("--base-ref HEAD --only-cluster staging").status, 2);
}

#[test]
fn a_broken_folder_of_a_clusters_applications_fails_that_cluster() {
    let repo = Repo::new("=== argo/kustomization.yaml\nresources: [eu.yaml, us.yaml]");
    for name in ["eu", "us"] {
        repo.write(&format!("argo/{name}.yaml"), argo(name, &format!("apps/{name}"), &format!("name: {name}")));
        repo.write(&format!("apps/{name}/claim.yaml"), CLAIM);
    }
    repo.commit().edit("argo/kustomization.yaml", "us.yaml", "us.yaml, missing.yaml");
    for arguments in ["--only-cluster eu", "--only-cluster eu --base-ref HEAD"] {
        assert_eq!(repo.check(arguments).findings(), ["render-error argo/kustomization.yaml:1"]);
    }
}

#[test]
fn a_slow_download_shows_a_sign_of_life() {
    // It accepts a connection, and never answers.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let repo =
        Repo::new(&format!("=== kustomization.yaml\nresources: ['http://{}/a.yaml']", server.local_addr().unwrap()));
    let mut command = repo.command("check --allow-remote");
    let mut child = command.env("NO_PROXY", "127.0.0.1").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(first_line.unwrap().unwrap().starts_with("Waiting for a download"));
}

fn blocking(repo: &Repo) -> (i32, Vec<String>) {
    let outcome = repo.check("--pre-commit");
    let ages = outcome.each("findings", |it| it["existing"].to_string());
    let new = outcome.findings().into_iter().zip(ages).filter(|(_, is_existing)| is_existing == "false");
    (outcome.status, new.map(|(finding, _)| finding).collect())
}

#[test]
fn a_commit_is_blocked_only_by_what_it_adds() {
    let repo = conflict();
    repo.git(&["init", "--quiet"]);
    repo.git(&["add", "--all"]);
    assert_eq!(blocking(&repo), (1, vec![CONFLICT[0].to_owned()]), "the first commit adds everything");

    repo.commit().edit("base/api.yaml", "api:1", "api:2").git(&["add", "--all"]);
    add_overlay(&repo, "draft", &[7, 8]);
    assert_eq!(blocking(&repo), (0, vec![]));
    repo.git(&["add", "draft"]);
    assert_eq!(blocking(&repo), (1, vec!["conflicting-patches draft/1.yaml:6".to_owned()]));

    repo.commit();
    assert_eq!(Outcome::of(repo.command("check --pre-commit").env("PRE_COMMIT_FROM_REF", "HEAD~1")).status, 1);
}

#[test]
fn a_commit_that_forgets_a_file_is_blocked() {
    let repo = conflict();
    repo.commit().write("base/map.yaml", config_map("map"));
    repo.edit("base/kustomization.yaml", "  - api.yaml", "  - api.yaml\n  - map.yaml").git(&["add", "--update"]);
    assert_eq!(blocking(&repo), (1, vec!["render-error base/kustomization.yaml:3".to_owned()]));
}

#[test]
fn a_file_that_is_ignored_or_left_out_of_a_partial_commit_is_missing() {
    let repo = conflict();
    repo.write(".gitignore", "map.yaml\nlive.yaml\n").commit().write("base/map.yaml", config_map("map"));
    repo.write("live.yaml", config_map("live"));
    assert_eq!(repo.check("--pre-commit --baseline live.yaml").status, 0, "what a flag names is read");
    repo.edit("base/kustomization.yaml", "  - api.yaml", "  - api.yaml\n  - map.yaml").git(&["add", "--all"]);
    assert_eq!(blocking(&repo), (1, vec!["render-error base/kustomization.yaml:3".to_owned()]));

    // As `git commit base/kustomization.yaml` does, though the other file is staged too.
    std::fs::copy(repo.root().join(".git/index"), repo.root().join(".git/next-index.lock")).unwrap();
    repo.git(&["add", "--force", "base/map.yaml"]);
    assert_eq!(blocking(&repo).0, 0);
    let partial = Outcome::of(repo.command("check --pre-commit").env("GIT_INDEX_FILE", ".git/next-index.lock"));
    assert!(partial.status == 1 && partial.stdout.contains("map.yaml does not exist"), "{partial:?}");
}

#[test]
fn a_first_commit_needs_no_manifest() {
    let repo = Repo::new("=== README.md\nThe shop.");
    repo.git(&["init", "--quiet"]);
    repo.git(&["add", "--all"]);
    assert_eq!((repo.run("check --pre-commit").status, repo.run("check").status), (0, 2));
}

#[test]
fn paths_that_leave_out_a_clusters_folder_are_told_so() {
    let outcome = fleet().run("check apps/store --only-cluster prod");
    assert!(outcome.status == 2 && outcome.stderr.contains("nothing in apps/store says what the cluster prod gets"));
    assert_eq!(fleet().run("check clusters/prod --only-cluster prod").status, 0);
}

const SYNC: &str = "clusters/prod/flux-system/gotk-sync.yaml";

/// As `flux bootstrap` leaves them, with no kustomization in a cluster's own folder.
fn bootstrapped() -> Repo {
    let repo = apps();
    for folder in ["clusters/prod", "clusters/staging"] {
        repo.write(&format!("{folder}/flux-system/kustomization.yaml"), "resources: [gotk-sync.yaml]\n")
            .write(&format!("{folder}/flux-system/gotk-sync.yaml"), flux("flux-system", folder, ""))
            .write(&format!("{folder}/jobs.yaml"), flux("jobs", "apps/jobs", ""))
            .write(&format!("{folder}/store.yaml"), flux("store", "apps/store", ""));
    }
    repo.commit();
    repo
}

#[track_caller]
fn assert_does_not_build(repo: &Repo, arguments: &str) {
    let outcome = repo.check(arguments);
    assert_eq!((outcome.status, outcome.new_rules()), (1, vec!["render-error".to_owned()]), "{arguments}");
    assert_eq!(changes(&outcome), NONE, "{arguments}");
}

#[test]
fn a_root_whose_own_file_does_not_build_is_an_error_and_deletes_nothing() {
    let with_typo = flux("flux-system", "clusters/prod", "") + "  bad: [\n";
    for content in ["a: [", &with_typo] {
        let repo = bootstrapped();
        repo.write(SYNC, content);
        for arguments in ["--base-ref HEAD", "--base-ref HEAD --only-cluster prod", ""] {
            assert_does_not_build(&repo, arguments);
        }
        assert_eq!(repo.run("check --only-cluster prod").status, 2, "no file says that prod is a cluster");
        assert_does_not_build(repo.remove("clusters/staging"), "--only-cluster prod");
    }
    assert_does_not_build(bootstrapped().write(SYNC, "a: b\n"), "--base-ref HEAD");
    assert_does_not_build(bootstrapped().remove(SYNC), "--base-ref HEAD --only-cluster prod");

    let repo = apps();
    let own = "server: 'https://kubernetes.default.svc', namespace: shop";
    repo.write("argo/root.yaml", argo("root", "argo", own)).write("argo/jobs.yaml", argo("jobs", "apps/jobs", own));
    assert_does_not_build(
        repo.commit().write("argo/root.yaml", argo("root", "argo", own) + "  bad: [\n"),
        "--base-ref HEAD",
    );
}
