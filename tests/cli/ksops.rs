//! KSOPS generators, which are read and never run.

use crate::fixtures::NONE;
use crate::gitops::flux;
use crate::support::{Outcome, Repo};

const FUNCTION: &str = r#", annotations: {config.kubernetes.io/function: "exec:\n  path: ksops\n"}"#;
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: shop}\nspec:\n  containers:\n  - name: app\n    image: shop\n    \
    env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: token}}}]\n";
const FILES: &str = "files: [keys.yaml]";

fn cipher(data: &str) -> String {
    format!("ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]")
}

fn encrypted(kind: &str, metadata: &str, body: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{{metadata}}}\n{body}\nsops:\n  mac: {}\n", cipher("bWFj"))
}

fn secret(metadata: &str) -> String {
    encrypted("Secret", metadata, &format!("stringData:\n  token: {}\n  user: {}", cipher("b3R0ZXI"), cipher("dXNlcg")))
}

fn app(settings: &str, more: &str) -> Repo {
    let repo = Repo::new("");
    repo.write("app/kustomization.yaml", format!("resources: [pod.yaml]\ngenerators: [ksops.yaml]\n{more}\n"))
        .write("app/pod.yaml", POD)
        .write("app/keys.yaml", secret("name: keys"))
        .write(
            "app/ksops.yaml",
            format!("apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {{name: all{FUNCTION}}}\n{settings}\n"),
        );
    repo
}

fn pull_request(repo: &Repo) -> Outcome {
    repo.check("--base-ref HEAD")
}

fn assert_no_ciphertext(repo: &Repo) {
    for command in ["check --format json", "check --format human", "check --format markdown", "diff"] {
        let Outcome { stdout, stderr, .. } = repo.run(&format!("{command} --base-ref HEAD"));
        for part in ["b3R0ZXI", "YmFkZ2Vy", "RU5DW", "ENC["] {
            assert!(!stdout.contains(part) && !stderr.contains(part), "{stdout}{stderr}");
        }
    }
}

#[test]
fn each_spelling_of_the_plugin_is_read() {
    for (kind, function, status) in [
        ("ksops", FUNCTION.to_owned(), "app rendered"),
        ("ksops", FUNCTION.replace("ksops", "/usr/local/bin/ksops"), "app rendered"),
        ("ksops", String::new(), "app rendered"),
        ("ksops-exec", String::new(), "app rendered"),
        ("ksops", FUNCTION.replace("ksops", "./wrapper.sh"), "app skipped"),
        ("ksops", FUNCTION.replace("ksops", "./ksops"), "app skipped"),
    ] {
        let repo = app(FILES, "");
        repo.write("app/ksops", "#!/bin/sh\n");
        repo.edit("app/ksops.yaml", FUNCTION, &function).edit(
            "app/ksops.yaml",
            "kind: ksops",
            &format!("kind: {kind}"),
        );
        assert_eq!(repo.check("").targets(), [status], "{kind}{function}");
    }
}

#[test]
fn an_edited_value_is_a_change_that_shows_no_ciphertext() {
    for (kind, section) in [("Secret", "stringData"), ("Secret", "data"), ("ConfigMap", "data")] {
        let repo = app(FILES, "");
        let body = format!("{section}:\n  token: {}", cipher("b3R0ZXI"));
        repo.write("app/keys.yaml", encrypted(kind, "name: keys", &body)).commit();
        let outcome = pull_request(repo.edit("app/keys.yaml", "b3R0ZXI", "YmFkZ2Vy"));
        assert_eq!(outcome.changes(), [format!("app update {kind}")]);
        assert_eq!((outcome.unchecked(), outcome.new_rules()), (vec![], vec![]));
        assert!(outcome.stdout.contains("*** (after)"), "{outcome:?}");
        assert_no_ciphertext(&repo);
    }
}

#[test]
fn encrypted_values_are_never_invalid() {
    let repo = app(FILES, "");
    let body = format!("type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: {}", cipher("b3R0ZXI"));
    assert_eq!(repo.write("app/keys.yaml", encrypted("Secret", "name: pull", &body)).check("").findings(), NONE);
    let body = format!("type: {}\ndata:\n  token: {}", cipher("b3R0ZXI"), cipher("b3R0ZXI"));
    repo.write("app/keys.yaml", encrypted("Secret", "name: keys", &body)).commit();
    assert_eq!(pull_request(repo.edit("app/keys.yaml", "b3R0ZXI", "YmFkZ2Vy")).status, 0);
}

#[test]
fn what_refers_to_a_removed_key_or_object_breaks() {
    let repo = app(FILES, "");
    let outcome = pull_request(repo.commit().edit("app/keys.yaml", "token:", "other:"));
    assert_eq!((outcome.new_rules()[0].as_str(), outcome.status), ("broken-reference", 1));
    assert_no_ciphertext(&repo);
    let outcome = pull_request(repo.remove("app/keys.yaml").edit("app/ksops.yaml", "keys.yaml", ""));
    assert_eq!((outcome.changes(), outcome.status), (vec!["app delete Secret".to_owned()], 1));
}

#[test]
fn patches_meet_its_objects() {
    let patch = "patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: keys, labels: {a: b}}}'}]";
    assert_eq!(app(FILES, patch).check("").findings(), NONE);
    let findings = app(FILES, &patch.replace("keys", "kyes")).check("").findings();
    assert_eq!(findings, ["unmatched-target app/kustomization.yaml:3"]);
}

#[test]
fn what_stops_ksops_fails_the_target() {
    for settings in [
        "files: [absent.yaml]",
        "files: [pod.yaml]",
        "secretFrom: [{metadata: {name: a}, envs: [absent.env]}]",
        "secretFrom: [{metadata: {name: a}, binaryFiles: [a=absent]}]",
        "secretFrom: [{metadata: {name: a}, files: [a=b=keys.yaml]}]",
        "secretFrom: [{files: [keys.yaml]}]",
    ] {
        let outcome = app(settings, "").check("app");
        assert_eq!((outcome.findings(), outcome.status), (vec!["render-error app/ksops.yaml:4".to_owned()], 1));
    }
    assert_eq!(app("file: [keys.yaml]", "").check("app").targets(), ["app failed"]);
}

#[test]
fn secret_from_has_a_key_for_each_file_and_variable() {
    let start = || {
        let sources = "envs: [keys.env], files: [../conf, b.txt=keys.yaml], binaryFiles: [store]";
        let repo = app(&format!("secretFrom: [{{metadata: {{name: keys}}, {sources}}}]"), "");
        let whole = format!(r#"{{"data": "{}", "sops": {{}}}}"#, cipher("b3R0ZXI"));
        repo.write("conf", &whole).write("app/store", &whole);
        repo.write("app/keys.env", format!("#{}\ntoken={}\nsops_version=3.9.0\n", cipher("YQ=="), cipher("b3R0ZXI")))
            .commit();
        repo
    };
    assert_eq!(start().check("").findings(), NONE);
    for (file, key) in [("conf", "conf"), ("app/store", "store"), ("app/keys.env", "token"), ("app/keys.yaml", "b.txt")]
    {
        let repo = start();
        let outcome = pull_request(repo.edit(file, "b3R0ZXI", "YmFkZ2Vy"));
        assert_eq!((outcome.changes(), outcome.unchecked()), (vec!["app update Secret".to_owned()], vec![]));
        assert!(outcome.stdout.contains(&format!("{key}: '*** (after)'")), "{outcome:?}");
        assert_no_ciphertext(&repo);
    }
    assert_eq!(pull_request(start().edit("app/keys.env", "3.9.0", "3.9.1")).changes(), NONE);
    assert_eq!(pull_request(start().edit("app/keys.env", "token", "other")).new_rules()[0], "broken-reference");
}

#[test]
fn annotations_give_the_generator_options() {
    let repo = app(FILES, "");
    let hashed = "name: keys, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}";
    repo.write("app/keys.yaml", secret(hashed));
    let outcome = pull_request(repo.commit().edit("app/keys.yaml", "b3R0ZXI", "YmFkZ2Vy"));
    assert!(outcome.stdout.contains("\"keys-") && outcome.stdout.contains("made from ciphertext"), "{outcome:?}");
    assert!(!outcome.json()["changes"].to_string().contains("needs-hash"), "{outcome:?}");
    assert_eq!(repo.edit("app/keys.yaml", "'true'", "'yes'").check("").findings(), ["render-error app/keys.yaml:3"]);

    for (behavior, status, keeps_data) in
        [("merge", "rendered", true), ("replace", "rendered", false), ("create", "failed", false)]
    {
        let repo = app(FILES, "");
        repo.commit()
            .write("app/base.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {theirs: YQ==}}");
        repo.edit("app/kustomization.yaml", "pod.yaml", "pod.yaml, base.yaml");
        repo.write(
            "app/keys.yaml",
            secret(&format!("name: keys, annotations: {{kustomize.config.k8s.io/behavior: {behavior}}}")),
        );
        let outcome = pull_request(&repo);
        assert_eq!(outcome.targets(), [format!("app {status}")]);
        assert_eq!(outcome.changes() == ["app update Secret"], keeps_data, "{behavior}");
    }
}

#[test]
fn what_cannot_be_known_is_not_checked() {
    let name = format!("name: '{}'", cipher("bmFtZQ"));
    let copy = "replacements: [{source: {kind: Secret, fieldPath: stringData.token, options: {delimiter: '@', index: 1}}, \
        targets: [{select: {kind: Pod}, fieldPaths: [spec.containers.0.image]}]}]";
    let splice =
        "replacements: [{source: {kind: Pod}, targets: [{select: {kind: Secret}, fieldPaths: [stringData.token.a]}]}]";
    for (settings, more, content) in [
        (FILES, "", secret(&name)),
        (FILES, "", secret("name: keys").replace("Secret", &cipher("a2luZA"))),
        (FILES, copy, secret("name: keys")),
        (FILES, splice, secret("name: keys")),
        ("secretFrom: [{metadata: {name: keys}, envs: [keys.yaml]}]", "", secret("name: keys")),
    ] {
        let repo = app(settings, more);
        let outcome =
            pull_request(repo.write("app/keys.yaml", content).commit().edit("app/keys.yaml", "b3R0ZXI", "YmFkZ2Vy"));
        assert_eq!((outcome.targets(), outcome.status), (vec!["app skipped".to_owned()], 0), "{outcome:?}");
        assert_eq!(outcome.unchecked(), ["app/keys.yaml"]);
        assert_no_ciphertext(&repo);
    }
}

#[test]
fn build_and_flux_do_not_pretend_to_decrypt() {
    let repo = app(FILES, "");
    let outcome = repo.run("build app");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
    repo.write("cluster/app.yaml", flux("app", "app", ""));
    assert!(repo.check("").targets().iter().any(|target| target.starts_with("app") && target.ends_with("skipped")));
}

#[test]
fn a_recording_holds_no_ciphertext_and_still_compares() {
    let repo = app(FILES, "");
    repo.write(
        "app/keys.yaml",
        encrypted("ConfigMap", "name: keys", &format!("data:\n  token: {}", cipher("b3R0ZXI"))),
    );
    assert_eq!(repo.commit().run("record").status, 0);
    let recorded = crate::record::files(&repo.root().join(".patchlint"));
    assert!(!recorded.is_empty() && recorded.iter().all(|(_, text)| !text.contains("b3R0ZXI")));
    assert_eq!(repo.check("").changes(), NONE);
    assert_eq!(repo.edit("app/keys.yaml", "b3R0ZXI", "YmFkZ2Vy").check("").changes(), ["app update ConfigMap"]);
}
