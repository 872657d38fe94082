//! What Flux and Argo CD apply, delete and leave alone. `testdata/change` has the plain cases.

use crate::fixtures::{NONE, config_map};
use crate::gitops::{CLAIM, JOB, add_cluster, apps, argo};
use crate::identity::expect;
use crate::support::{Outcome, Repo};

const STORE: &str = "clusters/prod/store.yaml";
const DELETED: [&str; 2] = ["prod store delete ConfigMap", "prod store delete PersistentVolumeClaim"];

fn with_store(spec: &str) -> impl Fn() -> Repo {
    move || {
        let repo = apps();
        add_cluster(&repo, "prod");
        let prune = if spec.contains("prune:") { "" } else { "prune: false\n  " };
        repo.edit(STORE, "prune: true", &format!("{prune}{spec}"));
        if spec.contains("targetNamespace") {
            repo.edit(STORE, "5m\n  targetNamespace: shop", "5m");
        }
        repo
    }
}

fn remove_store(repo: &Repo) {
    repo.remove(STORE).edit("clusters/prod/kustomization.yaml", ", store.yaml", "");
}

fn with_application(spec: &str) -> impl Fn() -> Repo {
    move || {
        let repo = apps();
        repo.write("argocd/store.yaml", argo("store", "apps/store", "name: prod, namespace: shop") + "  " + spec);
        repo
    }
}

fn waits(outcome: &Outcome) -> Vec<String> {
    let mut all = outcome.each("changes", |it| it["waitsFor"].as_str().unwrap_or("-").to_owned());
    all.sort();
    all.dedup();
    all
}

#[test]
fn the_deletion_policy_decides_what_goes_with_a_kustomization() {
    for spec in ["prune: true", "prune: false\n  deletionPolicy: Delete"] {
        expect(with_store(spec), remove_store, &DELETED, &["destructive-delete"]);
    }
    for spec in ["prune: false", "prune: true\n  deletionPolicy: Orphan", "prune: true\n  suspend: true"] {
        assert_eq!(expect(with_store(spec), remove_store, &NONE, &NONE).unapplied().len(), 2, "{spec}");
    }
}

#[test]
fn a_kustomization_that_is_not_pruned_keeps_its_objects() {
    let start = || {
        let repo = with_store("prune: true")();
        repo.edit("clusters/prod/sync.yaml", "prune: true", "prune: false");
        repo
    };
    assert_eq!(
        expect(start, remove_store, &NONE, &NONE).unapplied(),
        [
            "delete Kustomization: its Kustomization has `prune: false`",
            "delete ConfigMap: the object that deploys it stays too",
            "delete PersistentVolumeClaim: the object that deploys it stays too"
        ]
    );
}

#[test]
fn clusters_that_share_a_target_prune_each_in_its_own_way() {
    let start = || {
        let repo = with_store("prune: false")();
        add_cluster(&repo, "staging");
        repo
    };
    let outcome =
        expect(start, |repo| _ = repo.remove("apps/store/map.yaml"), &["staging store delete ConfigMap"], &NONE);
    assert_eq!(outcome.json()["unapplied"][0]["cluster"], "prod");
}

#[test]
fn every_format_tells_what_is_left_running() {
    let repo = with_store("prune: false")();
    repo.commit().remove("apps/store/map.yaml");
    for (command, object) in [
        ("check", "store (cluster prod)\n  Left running: ConfigMap store"),
        ("check --format markdown", "| store | prod | **Left running**: ConfigMap store"),
        ("diff", "ConfigMap/store in apps/store (cluster prod): left running"),
    ] {
        let Outcome { stdout, stderr, status } = repo.run(&format!("{command} --base-ref HEAD"));
        let words = (stdout + &stderr).replace('`', "");
        assert!(
            status == 0 && words.contains(&format!("{object}, since its Kustomization has prune: false")),
            "{words}"
        );
    }
    assert!(repo.run("check --base-ref HEAD --format markdown").stdout.contains("no changes · 1 unapplied"));
}

#[test]
fn a_claim_changes_hands_safely_if_its_old_deployer_waits_for_the_new() {
    let hand_over = |repo: &Repo| {
        repo.rename("apps/store/claim.yaml", "apps/jobs/claim.yaml");
        repo.edit("apps/jobs/kustomization.yaml", "job.yaml", "job.yaml, claim.yaml");
    };
    expect(with_store("prune: true"), hand_over, &NONE, &["destructive-delete"]);
    expect(with_store("prune: true\n  dependsOn: [{name: jobs}]"), hand_over, &NONE, &NONE);
}

#[test]
fn a_suspended_kustomization_makes_its_changes_wait() {
    let change = |repo: &Repo| _ = repo.edit("apps/store/map.yaml", "value", "other");
    let outcome = expect(with_store("suspend: true"), change, &["prod store update ConfigMap"], &NONE);
    assert_eq!(waits(&outcome), ["the Kustomization to be resumed"]);
}

#[test]
fn flux_leaves_ignored_fields_as_they_are() {
    let spec = "ignore: [{paths: [/spec/accessModes], target: {kind: PersistentVolumeClaim}}, {paths: [/data], target: {kind: Secret}}]";
    let change = |repo: &Repo| {
        repo.edit("apps/store/claim.yaml", "WriteOnce", "WriteMany").edit("apps/store/map.yaml", "value", "other");
    };
    expect(with_store(spec), change, &["prod store update ConfigMap"], &["ineffective-change"]);
}

#[test]
fn dropping_decryption_stops_flux_at_a_secret_that_has_not_changed() {
    let repo = with_store("decryption: {provider: sops}")();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\nsops: {mac: 'ENC[AES256_GCM,data:x]'}\n";
    repo.write("apps/store/secret.yaml", secret).commit();
    assert_eq!(repo.run("record --baseline .patchlint/own").status, 0);
    repo.edit(STORE, "decryption: {provider: sops}", "");
    for against in ["--base-ref HEAD", "--baseline .patchlint/own"] {
        let (outcome, expected) = (repo.check(against), vec!["invalid-resource apps/store/secret.yaml:2".to_owned()]);
        assert_eq!((outcome.status, outcome.findings()), (1, expected));
    }
}

#[test]
fn a_file_that_flux_comes_to_ignore_is_pruned() {
    let ignore = |repo: &Repo| _ = repo.write(".sourceignore", "claim.yaml\n");
    expect(with_store("prune: true"), ignore, &DELETED[1..], &["destructive-delete"]);
}

#[test]
fn argo_cd_says_what_a_change_waits_for() {
    for (spec, edit, removal) in [
        ("", "a manual sync", "a manual sync with pruning"),
        ("syncPolicy: {automated: {enabled: false, prune: true}}", "a manual sync", "a manual sync with pruning"),
        ("syncPolicy: {automated: {}}", "-", "a manual sync with pruning"),
        ("syncPolicy: {automated: {prune: true}, syncOptions: [Prune=confirm]}", "-", "a confirmation"),
        ("syncPolicy: {automated: {prune: true}}", "-", "-"),
    ] {
        let change = |repo: &Repo| _ = repo.edit("apps/store/map.yaml", "value", "other");
        assert_eq!(waits(&expect(with_application(spec), change, &["prod store update ConfigMap"], &NONE)), [edit]);
        let change = |repo: &Repo| _ = repo.remove("apps/store/map.yaml");
        assert_eq!(waits(&expect(with_application(spec), change, &["prod store delete ConfigMap"], &NONE)), [removal]);
    }
}

#[test]
fn a_row_tells_one_manual_sync_once() {
    let repo = with_application("")();
    repo.commit().edit("apps/store/map.yaml", "value", "other").remove("apps/store/claim.yaml");
    let page = repo.run("check --base-ref HEAD").stdout;
    assert!(page.contains("Waits for a manual sync with pruning") && page.matches("Waits for").count() == 1, "{page}");
}

#[test]
fn a_pinned_application_waits_and_a_new_pin_is_not_checked() {
    let repo = with_application("syncPolicy: {automated: {}}")();
    repo.edit("argocd/store.yaml", "path: apps/store", "path: apps/store, targetRevision: v1").commit();
    repo.edit("apps/store/map.yaml", "value", "other");
    let page = repo.run("check --base-ref HEAD").stdout;
    assert!(page.contains("Waits for this to reach `v1`, which the Application follows"), "{page}");
    repo.commit().edit("argocd/store.yaml", "v1}", "v2}");
    assert_eq!(repo.check("--base-ref HEAD").json()["unchecked"][0]["path"], "argocd/store.yaml");
}

#[test]
fn an_object_is_deleted_only_when_no_source_has_it() {
    let start = || {
        let repo = Repo::new("");
        let source = |path| format!("{{repoURL: 'https://git.example/infra.git', path: {path}}}");
        let sources = format!("  sources: [{}, {}]\n", source("first"), source("last"));
        repo.write("argocd/app.yaml", argo("app", "first", "name: prod") + &sources);
        repo.write("first/job.yaml", JOB).write("last/job.yaml", JOB.replace("migrate:1", "migrate:2"));
        repo.write("first/claim.yaml", CLAIM).write("last/map.yaml", config_map("last"));
        repo
    };
    expect(start, |repo| _ = repo.remove("first/job.yaml"), &NONE, &NONE);
    expect(start, |repo| _ = repo.remove("last/job.yaml"), &["prod app recreate Job"], &["immutable-change"]);
    let outcome = expect(start, |repo| _ = repo.edit("first/job.yaml", "migrate:1", "migrate:3"), &NONE, &NONE);
    assert_eq!(outcome.unapplied(), ["update Job: a later source of its deployer has the same object"]);
}

#[test]
fn a_controllers_own_marks_on_a_live_object_are_no_change() {
    let live = |marks: &str, rest: &str| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, data: {{key: value}}, metadata: {{name: store, namespace: shop, {marks}{rest}}}}}"
        )
    };
    let labels =
        "labels: {kustomize.toolkit.fluxcd.io/name: store, kustomize.toolkit.fluxcd.io/namespace: flux-system}";
    let owner = ", managedFields: [{manager: kustomize-controller, operation: Apply, fieldsV1: {f:data: {f:key: {}}, \
        f:metadata: {f:labels: {f:kustomize.toolkit.fluxcd.io/name: {}, f:kustomize.toolkit.fluxcd.io/namespace: {}}}}}]";
    let applied = r#"{"apiVersion":"v1","kind":"ConfigMap","data":{"key":"value"},"metadata":{"name":"store","namespace":"shop",
        "labels":{"app.kubernetes.io/instance":"store"},"annotations":{"argocd.argoproj.io/tracking-id":"x"}}}"#;
    let tracking = format!(
        "labels: {{app.kubernetes.io/instance: store}}, annotations: {{argocd.argoproj.io/tracking-id: x, \
         kubectl.kubernetes.io/last-applied-configuration: '{applied}'}}"
    );
    for (repo, dump) in
        [(with_store("targetNamespace: shop")(), live(labels, owner)), (with_application("")(), live(&tracking, ""))]
    {
        let about_map = |value: &str| {
            repo.write("dump.yaml", dump.replace("data: {key: value}", &format!("data: {{key: {value}}}")));
            let report = repo.check("--baseline dump.yaml").json();
            let changes = report["changes"].as_array().unwrap().iter().filter(|it| it["kind"] == "ConfigMap");
            changes.flat_map(|it| it["fields"].as_array().unwrap()).map(|it| it["path"].to_string()).collect::<Vec<_>>()
        };
        assert_eq!(about_map("value"), NONE);
        assert_eq!(about_map("drifted"), ["\"data.key\""]);
    }
}

#[test]
fn a_hook_waits_unless_another_change_of_its_application_starts_a_sync() {
    const ALONE: &str = "a sync, which a hook alone does not start";
    let waits_after = |policy: &str, change: &dyn Fn(&Repo)| {
        let repo = with_application(&format!("syncPolicy: {{automated: {{{policy}}}}}"))();
        let hook = JOB.replace("{name: migrate}", "{name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}");
        repo.write("apps/store/hook.yaml", hook).commit().edit("apps/store/hook.yaml", "migrate:1", "migrate:2");
        change(&repo);
        waits(&repo.check("--base-ref HEAD"))
    };
    let remove_map = |repo: &Repo| {
        repo.remove("apps/store/map.yaml");
    };
    let add_to = |folder: &'static str| {
        move |repo: &Repo| {
            repo.write(&format!("{folder}/more.yaml"), config_map("more"));
        }
    };
    assert_eq!(waits_after("", &|_| {}), [ALONE]);
    assert_eq!(waits_after("", &add_to("apps/store")), ["-"]);
    assert_eq!(waits_after("", &add_to("elsewhere")), ["-", ALONE]);
    assert_eq!(waits_after("prune: true", &remove_map), ["-"]);
    assert_eq!(waits_after("", &remove_map), ["a manual sync with pruning", ALONE]);
}

#[test]
fn a_job_that_expires_may_change_unless_its_controller_brings_it_back() {
    let application = |policy: &str| argo("jobs", "apps/jobs", "name: prod, namespace: shop") + "  " + policy;
    let expiring = "ttlSecondsAfterFinished: 60, ";
    for (deployer, before, after, status) in [
        (String::new(), expiring, expiring, 0),
        (String::new(), expiring, "", 0),
        (String::new(), "", expiring, 1),
        (String::new(), "suspend: true, ttlSecondsAfterFinished: 60, ", expiring, 1),
        (application("syncPolicy: {automated: {}}"), expiring, expiring, 0),
        (application("syncPolicy: {automated: {selfHeal: true}}"), expiring, expiring, 1),
        (crate::gitops::flux("jobs", "apps/jobs", ""), expiring, expiring, 1),
    ] {
        let job = |fields: &str| JOB.replace("{template", &format!("{{{fields}template"));
        let repo = apps();
        repo.write("deployers/jobs.yaml", &deployer).write("apps/jobs/job.yaml", job(before)).commit();
        let outcome = repo.write("apps/jobs/job.yaml", job(after).replace(":1", ":2")).check("--base-ref HEAD");
        assert_eq!(outcome.new_rules(), ["immutable-change"], "{deployer} {before}");
        assert_eq!(outcome.status, status, "{deployer} {before}");
    }
}
