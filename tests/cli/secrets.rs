//! Secret values reach no report and no baseline.

use super::record::files;
use super::support::{Outcome, Repo, project_path};

/// Every secret here starts with `hunter`, which is also how its base64 starts.
fn assert_hidden(text: &str) {
    assert!(!text.contains("hunter") && !text.contains("aHVudGVy"), "{text}");
}

const SECRETS: &str = "\
=== .patchlint.yaml
mask: [{kind: Database, field: spec.password}]
=== app/kustomization.yaml
resources: [all.yaml]
secretGenerator:
  - name: generated
    literals: [a=hunter1, b=hunter-same]
=== app/all.yaml
apiVersion: v1
kind: Secret
metadata: {name: plain}
immutable: true
stringData: {a: hunter1, b: hunter-same}
---
apiVersion: a.example/v1
kind: Database
metadata: {name: db}
spec: {password: hunter1}
";

#[test]
fn a_change_shows_and_its_value_does_not() {
    for against in ["", "--base-ref HEAD"] {
        let repo = Repo::new(SECRETS);
        if against.is_empty() {
            repo.run("record");
            files(&repo.root().join(".patchlint")).values().for_each(|text| assert_hidden(text));
        }
        assert_eq!(repo.commit().check(against).changes(), [""; 0]);
        repo.add(&SECRETS.replace("hunter1", "hunter2"));
        let outcome = repo.check(against);
        assert_eq!(outcome.changes(), ["app update Secret", "app recreate Secret", "app update Database"]);
        let fields = outcome.each("changes", |it| format!("{} {}", it["fields"][0]["path"], it["fields"][0]["after"]));
        assert_eq!(fields, ["data.a", "data.a", "spec.password"].map(|path| format!("\"{path}\" \"*** (after)\"")));
        assert!(!outcome.stdout.contains("data.b"));
        let commands =
            ["human", "json", "markdown", "github", "sarif"].map(|format| format!("check --format {format}"));
        for command in commands.iter().map(String::as_str).chain(["diff", "diff --format patch"]) {
            let outcome = repo.run(&format!("{command} {against}"));
            assert_eq!(outcome.status, 1, "{outcome:?}");
            assert_hidden(&(outcome.stdout + &outcome.stderr));
        }
    }
}

#[test]
fn a_piped_value_is_compared_only_under_a_key() {
    let secret =
        |value: &str| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{a: {value}}}}}");
    let repo = Repo::new("");
    assert!(repo.run_with_input("record -", &secret("hunter1")).stderr.contains("PATCHLINT_SECRET_KEY"));
    assert!(repo.read(".patchlint/baseline/@stdin/secret_s.yaml").contains("a: patchlint:omitted"));
    let unknown = repo.run_with_input("diff -", &secret("hunter2"));
    assert!(unknown.status == 0 && unknown.stderr.contains("not compared"), "{unknown:?}");

    let keyed = |command: &str, value: &str| {
        let input = std::fs::File::open(repo.write("input", secret(value)).root().join("input")).unwrap();
        Outcome::of(repo.command(command).env("PATCHLINT_SECRET_KEY", "key").stdin(input)).status
    };
    assert_eq!([keyed("record -", "hunter1"), keyed("diff -", "hunter1"), keyed("diff -", "hunter2")], [0, 0, 1]);
    assert_hidden(&repo.read(".patchlint/baseline/@stdin/secret_s.yaml"));
}

#[test]
fn a_dumps_last_applied_annotation_stays_hidden() {
    let repo = Repo::copy_of(&project_path("testdata/apply/secret-immutable-data"));
    let live: serde_json::Value = serde_yaml::from_str(&repo.read("live.yaml")).unwrap();
    let value = live.pointer("/items/0").unwrap_or(&live)["data"]
        .as_object()
        .unwrap()
        .values()
        .next()
        .unwrap()
        .as_str()
        .unwrap();
    repo.write("other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}");
    for command in [
        "diff desired.yaml",
        "diff desired.yaml --format patch",
        "check desired.yaml",
        "diff other.yaml --prune-selector=",
    ] {
        let outcome = repo.run(&format!("{command} --baseline live.yaml"));
        assert!(outcome.stdout.contains("Secret") && !outcome.stdout.contains(value), "{outcome:?}");
    }
}
