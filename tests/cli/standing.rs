//! What is deployed, presumed and not deployed, and how much a refusal counts for each.

use crate::fixtures::{NONE, config_map};
use crate::gitops::{CLAIM, JOB, argo, fleet, flux};
use crate::support::{Outcome, Repo, text};

/// The server refuses it, though a later step could give it an image.
const INCOMPLETE: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: tool, namespace: shop}\nspec: {containers: [{name: app}]}\n";
const HERE: &str = "name: prod, namespace: shop";

fn standing(outcome: &Outcome, path: &str) -> String {
    let report = outcome.json();
    let target = report["targets"].as_array().unwrap().iter().find(|it| it["path"] == path);
    text(&target.unwrap_or_else(|| panic!("no target {path} in {report}"))["standing"]).to_owned()
}

fn severities(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["rule"])))
}

fn actions(outcome: &Outcome) -> Vec<String> {
    outcome.each("changes", |it| format!("{} {}/{}", text(&it["action"]), text(&it["kind"]), text(&it["name"])))
}

/// `root` deploys the Applications `store` and `web`, to a server that means the same under any root.
fn app_of_apps() -> Repo {
    let (repo, server) = (Repo::new(""), "server: 'https://prod.example', namespace: shop");
    let automated = "  syncPolicy: {automated: {prune: true}}\n";
    repo.write("bootstrap/root.yaml", argo("root", "argocd", "name: in-cluster, namespace: argocd") + automated);
    for name in ["store", "web"] {
        let finalizer = "namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}";
        let application = argo(name, &format!("apps/{name}"), server).replacen("namespace: argocd}", finalizer, 1);
        repo.write(&format!("argocd/{name}.yaml"), application + automated);
    }
    repo.write("apps/store/claim.yaml", CLAIM).write("apps/web/map.yaml", config_map("web"));
    repo
}

#[test]
fn a_presumed_target_fails_only_for_a_slip() {
    let repo = Repo::new("");
    assert_eq!(severities(&repo.write("tools/pod.yaml", INCOMPLETE).check("")), ["warning invalid-resource"]);
    for named in ["tools", "tools/pod.yaml"] {
        assert_eq!(severities(&repo.check(named)), ["error invalid-resource"], "{named}");
    }
    for (field, severity) in [
        ("imagePullPolcy: Always", "error"),
        ("stdin: 3", "error"),
        ("stdin: CHANGE_ME", "warning"),
        ("imagePullPolicy: Sometimes", "warning"),
    ] {
        repo.write("tools/pod.yaml", INCOMPLETE.replace("name: app", &format!("name: app, image: a, {field}")));
        assert_eq!(severities(&repo.check("")), [format!("{severity} invalid-resource")], "{field}");
    }
}

#[test]
fn a_presumed_target_that_was_whole_must_stay_so() {
    for (neighbour, severity) in [(config_map("a"), "error"), (INCOMPLETE.to_owned(), "warning")] {
        let repo = Repo::new("");
        repo.write("tools/job.yaml", JOB).write("tools/other.yaml", neighbour).commit();
        let outcome = repo.edit("tools/job.yaml", "migrate:1", "migrate:2").check("--base-ref HEAD");
        assert_eq!(severities(&outcome)[0], format!("{severity} immutable-change"));
    }
}

#[test]
fn what_no_root_reaches_is_counted_until_it_is_touched() {
    let repo = fleet();
    repo.write("old/pod.yaml", INCOMPLETE).write("old/claim.yaml", CLAIM);
    repo.write("broken/kustomization.yaml", "resources: [gone.yaml]\n").commit();
    let first = repo.check("");
    assert_eq!((first.status, first.findings()), (0, vec![]));
    assert!(first.stdout.contains("with 2 findings left out: broken, old"), "{}", first.stdout);

    repo.edit("old/pod.yaml", "name: app", "name: other").git(&["rm", "--quiet", "old/claim.yaml"]);
    let edited = repo.check("--base-ref HEAD");
    assert_eq!((severities(&edited), actions(&edited)), (vec!["warning invalid-resource".to_owned()], vec![]));
    assert_eq!(edited.each("undeployed", |it| text(&it["target"]).to_owned()), ["old"]);
    assert!(repo.run("check --base-ref HEAD --format markdown").stdout.contains("**Not deployed**"));
}

#[test]
fn the_rules_on_patches_hold_whatever_the_standing() {
    let repo = fleet();
    crate::fixtures::add_overlay(repo.add(crate::fixtures::BASE), "prod", &[5, 2]);
    let outcome = repo.check("");
    assert_eq!((standing(&outcome, "prod"), outcome.status), ("not-deployed".to_owned(), 1));
}

#[test]
fn one_sample_does_not_silence_a_repository() {
    for sample in [argo("demo", "demo", HERE), flux("demo", "demo", "")] {
        let repo = Repo::new("");
        repo.write("examples/app.yaml", sample).write("demo/map.yaml", config_map("demo"));
        assert_eq!(standing(&repo.write("prod/map.yaml", config_map("prod")).check(""), "prod"), "presumed");
    }
}

#[test]
fn an_unfollowed_deployer_puts_only_its_own_path_in_doubt() {
    let repo = fleet();
    repo.write("clusters/prod/store.yaml", flux("store", "sites/${SITE}/app", ""));
    let outcome = repo.write("sites/a/app/map.yaml", config_map("a")).write("old/map.yaml", config_map("b")).check("");
    assert_eq!([standing(&outcome, "sites/a/app"), standing(&outcome, "old")], ["presumed", "not-deployed"]);
}

#[test]
fn nothing_is_passed_over_while_deployers_are_out_of_sight() {
    let repo = fleet();
    repo.write("apps/old/map.yaml", config_map("old"));
    assert_eq!(standing(&repo.check("clusters/prod apps"), "apps/old"), "presumed");
    assert_eq!(standing(&repo.check(""), "apps/old"), "not-deployed");
    repo.add("=== chart/Chart.yaml\nname: apps\n=== chart/templates/app.yaml\nrepoURL: {{ .Values.url }}");
    assert_eq!(standing(&repo.check(""), "apps/old"), "presumed");
}

#[test]
fn a_cluster_whose_root_does_not_parse_still_fails() {
    let repo = fleet();
    assert_eq!(repo.write("clusters/staging/sync.yaml", "kind: [").check("").status, 1);
}

#[test]
fn to_archive_an_application_is_to_delete_it() {
    let repo = app_of_apps();
    repo.commit().write("attic/store.yaml", repo.read("argocd/store.yaml")).git(&[
        "rm",
        "--quiet",
        "argocd/store.yaml",
    ]);
    let mut deleted = actions(&repo.check("--base-ref HEAD"));
    deleted.sort();
    assert_eq!(deleted, ["delete Application/store", "delete PersistentVolumeClaim/data"]);

    repo.commit().git(&["mv", "attic/store.yaml", "argocd/store.yaml"]);
    let mut created = actions(&repo.check("--base-ref HEAD"));
    created.sort();
    assert_eq!(created, ["create Application/store", "create PersistentVolumeClaim/data"]);
}

#[test]
fn a_pull_request_cannot_hide_an_edit_by_adding_a_root() {
    let repo = Repo::new("");
    repo.write("tools/job.yaml", JOB).commit().edit("tools/job.yaml", "migrate:1", "migrate:2");
    repo.write("clusters/new/sync.yaml", flux("flux-system", "clusters/new", ""));
    assert_eq!(severities(&repo.check("--base-ref HEAD")), ["error immutable-change"]);
}

#[test]
fn the_values_of_the_flux_instance_chart_name_a_root() {
    let repo = Repo::new("=== setup/values.yaml\ninstance:\n  sync: {url: 'https://git.example/infra', path: cluster}");
    repo.write("cluster/web.yaml", flux("web", "web", "")).write("web/map.yaml", config_map("web"));
    let outcome = repo.write("attic/web.yaml", flux("old", "gone", "")).check("");
    assert_eq!((outcome.findings(), standing(&outcome, "attic")), (vec![], "not-deployed".to_owned()));
}

#[test]
fn the_files_of_tests_are_no_targets() {
    let chainsaw =
        "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: a}\nspec:\n  steps:\n  - try:\n";
    for (files, data) in [
        (format!("=== t/chainsaw-test.yaml\n{chainsaw}    - apply: {{file: 'bad-*.yaml'}}"), "t/bad-pod.yaml"),
        (format!("=== t/test.yaml\n{chainsaw}    - script: {{content: kubectl apply -f pod.yaml}}"), "t/pod.yaml"),
        (format!("=== t/00-assert.yaml\n{}", config_map("a")), "t/00-install.yaml"),
        ("=== t/kyverno-test.yaml\nresources: [pod.yaml]\nresults: []".to_owned(), "t/pod.yaml"),
        ("=== a_test.go\nread(\"testdata/pod.yaml\")".to_owned(), "testdata/pod.yaml"),
    ] {
        let repo = Repo::new("");
        repo.write("prod/map.yaml", config_map("prod")).commit().add(&files).write(data, INCOMPLETE);
        let outcome = repo.check("--base-ref HEAD");
        assert_eq!((outcome.targets(), outcome.unchecked()), (vec!["prod rendered".to_owned()], vec![]), "{files}");
    }
    let repo = Repo::new(&format!("=== t/a/test.yaml\n{chainsaw}    - assert: {{file: ../shared/map.yaml}}"));
    repo.write("prod/map.yaml", config_map("prod")).write("t/shared/map.yaml", config_map("a") + "(length(data)): 1\n");
    assert_eq!(repo.check("").targets(), ["prod rendered"]);
    // What a test installs from another folder may be the real thing.
    let repo = Repo::new(&format!("=== t/test.yaml\n{chainsaw}    - apply: {{file: ../prod/map.yaml}}"));
    repo.write("prod/map.yaml", config_map("prod")).write("testdata/map.yaml", config_map("a"));
    assert_eq!(repo.check("").targets(), ["prod rendered", "testdata rendered"]);
}

#[test]
fn equal_copies_in_two_deployers_fail_only_a_change() {
    let repo = fleet();
    repo.commit().write("apps/jobs/map.yaml", config_map("store")).edit(
        "apps/jobs/kustomization.yaml",
        "]",
        ", map.yaml]",
    );
    assert_eq!(severities(&repo.check("--base-ref HEAD")), ["error duplicate-resource"]);
    assert_eq!(severities(&repo.check("")), ["warning duplicate-resource"]);
    assert_eq!(severities(&repo.edit("apps/jobs/map.yaml", "value", "other").check("")), ["error duplicate-resource"]);
}

#[test]
fn a_source_that_the_base_showed_to_be_this_repository_stays_so() {
    let repo = Repo::new("");
    repo.write("sync/web.yaml", flux("web", "web", "").replace("name: flux-system}\n  path", "name: team}\n  path"));
    repo.write("web/map.yaml", config_map("web")).commit();
    assert_eq!(repo.check("--base-ref HEAD").findings(), NONE);
    let outcome = repo.edit("sync/web.yaml", "./web", "./wbe").check("--base-ref HEAD");
    assert_eq!(outcome.findings(), ["render-error sync/web.yaml:7"]);
}

#[test]
fn a_sample_that_deploys_only_itself_passes_nothing_over() {
    let repo = Repo::new("");
    repo.write("examples/flux/sync.yaml", flux("flux-system", "examples/flux", ""));
    assert_eq!(standing(&repo.write("prod/map.yaml", config_map("prod")).check(""), "prod"), "presumed");
}

#[test]
fn a_folder_that_mirrors_a_clusters_is_another_cluster_and_no_archive() {
    let repo = Repo::new("");
    repo.write("bootstrap/root.yaml", argo("root", "clusters/prod", "name: in-cluster, namespace: argocd"));
    for (folder, names) in [("prod", &["a", "b", "c", "d"][..]), ("dev", &["a", "b"]), ("old", &["x"])] {
        for name in names {
            repo.write(&format!("clusters/{folder}/{name}.yaml"), argo(name, &format!("{folder}/{name}"), HERE));
            repo.write(&format!("{folder}/{name}/map.yaml"), config_map(name));
        }
    }
    let outcome = repo.check("");
    assert_eq!([standing(&outcome, "dev/a"), standing(&outcome, "old/x")], ["deployed", "not-deployed"]);

    repo.commit().git(&["remote", "add", "origin", "https://git.example/infra.git"]);
    let deleted = repo.remove("old/x").check("--base-ref HEAD");
    assert_eq!(severities(&deleted), NONE);
    assert_eq!(deleted.each("undeployed", |it| text(&it["target"]).to_owned()), ["old/x"]);
}

#[test]
fn a_manifest_outside_a_tests_folder_stays_a_target() {
    let repo = Repo::new("");
    repo.write("live/claim.yaml", CLAIM).write("tests/claim.yaml", CLAIM).commit();
    let test =
        "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\nresources: [../live/claim.yaml, claim.yaml]\nresults: []\n";
    let added = repo.write("tests/kyverno-test.yaml", test).check("--base-ref HEAD");
    assert_eq!(actions(&added), NONE);
    assert_eq!(repo.check("").targets(), ["live rendered"]);
}
