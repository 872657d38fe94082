//! Secret values reach no report and no baseline.

mod by_name;
mod chart_values;
mod encrypted;
mod planted;

use super::gitops::flux;
use super::record::files;
use super::support::{Outcome, Repo, project_path};

/// Every secret here starts with `hunter`, which is also how its base64 starts.
fn assert_hidden(text: &str) {
    assert!(!text.contains("hunter") && !text.contains("aHVudGVy"), "{text}");
}

/// What every format prints, which must hide every secret.
fn reports(repo: &Repo, arguments: &str) -> String {
    let checks = ["human", "json", "markdown", "github", "sarif", "gitlab", "junit"]
        .map(|format| format!("check --format {format}"));
    let mut printed = String::new();
    for command in checks.iter().map(String::as_str).chain(["diff", "diff --format patch"]) {
        let outcome = repo.run(&format!("{command} {arguments}"));
        printed.extend([outcome.stdout, outcome.stderr]);
    }
    assert_hidden(&printed);
    printed
}

/// Records a baseline, which must hide every secret and be current, and returns its text.
fn recorded(repo: &Repo) -> String {
    assert_eq!([repo.run("record").status, repo.run("record --check").status, repo.run("diff").status], [0; 3]);
    let text: String = files(&repo.root().join(".patchlint")).into_values().collect();
    assert_hidden(&text);
    text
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
        let commands = ["human", "json", "markdown", "github", "sarif", "gitlab", "junit"]
            .map(|format| format!("check --format {format}"));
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

fn with_secret(value: &str, others: &str) -> Repo {
    let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{a: '{value}'}}}}");
    Repo::new(&format!("=== app/secret.yaml\n{secret}\n{others}"))
}

#[test]
fn a_value_goes_before_it_is_escaped_or_clipped_whichever_target_shows_it_to_be_secret() {
    let value = "hunter \"quoted\" <and> long enough to be cut off in a message";
    let patch =
        |text: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m}}, data: {{a: '{text}'}}}}");
    let padded = format!("{}{value}", "x".repeat(45));
    let others = format!(
        "=== all/kustomization.yaml\nresources: [m.yaml]\npatches: [{{path: 1.yaml}}, {{path: 2.yaml}}]\n\
         === all/m.yaml\n{}\n=== all/1.yaml\n{}\n=== all/2.yaml\n{}{}",
        patch("a"),
        patch("b"),
        " ".repeat(70),
        patch(&padded)
    );
    let repo = with_secret(value, &others);
    let outputs =
        ["1", "2", "4"].map(|threads| Outcome::of(repo.command("check").env("RAYON_NUM_THREADS", threads)).stdout);
    assert!(outputs[0].contains("x***") && outputs.iter().all(|output| *output == outputs[0]), "{outputs:?}");
    assert_hidden(&outputs[0]);
    assert_hidden(&repo.run("blame all ConfigMap/m").stdout);
}

#[test]
fn a_value_that_is_also_a_name_or_key_leaves_those_readable() {
    for word in ["postgres", "database"] {
        let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: postgres}, data: {database: 'postgres:15'}}";
        let repo = with_secret(word, &format!("=== app/map.yaml\n{map}"));
        repo.commit().edit("app/map.yaml", ":15", ":16");
        let diff = repo.run("diff --base-ref HEAD").stdout;
        assert!(diff.contains("+  database: postgres:16\n") && diff.ends_with('\n'), "{diff}");
    }
}

#[test]
fn a_change_inside_a_string_shows_as_one() {
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: 'run --as hunter-one --fast'}}";
    let repo = with_secret("hunter-one", &format!("=== app/map.yaml\n{map}"));
    repo.commit().edit("app/map.yaml", "-one", "-two").edit("app/secret.yaml", "-one", "-two");
    let diff = repo.run("diff --base-ref HEAD").stdout;
    assert!(diff.contains("-  a: run --as *** (before) --fast\n+  a: run --as *** (after) --fast\n"), "{diff}");
    assert!(diff.contains("\n# update Secret/s\n"), "{diff}");
}

#[test]
fn a_missing_file_is_named_and_a_literal_in_its_place_is_not() {
    let generator = |field: &str| Repo::new(&format!("=== kustomization.yaml\nsecretGenerator:\n- name: s\n  {field}"));
    assert!(generator("files: [tls.crt=certs/web.crt]").run("check").stdout.contains("certs/web.crt does not exist"));
    for field in ["files: [a=hunter]", "envs: [A=hunter]"] {
        let (check, record) = (generator(field).run("check"), generator(field).run("record"));
        assert!(record.stderr.contains("*** does not exist"), "{record:?}");
        assert_hidden(&(check.stdout + &record.stderr));
    }
}

#[test]
fn a_value_from_an_untracked_file_is_compared_only_under_a_key() {
    let repo = Repo::new(
        "=== .gitignore\n*.env\n=== app/db.env\nA=hunter1\n=== app/kustomization.yaml\n\
         secretGenerator: [{name: s, envs: [db.env], literals: [B=hunter2], options: {disableNameSuffixHash: true}}]",
    );
    assert!(repo.commit().run("record").stderr.contains("app/db.env"));
    let recorded = repo.read(".patchlint/baseline/app/secret_s.yaml");
    assert!(recorded.contains("A: patchlint:omitted") && recorded.contains("B: patchlint:sha256:"), "{recorded}");
    let keyed = |command: &str| Outcome::of(repo.command(command).env("PATCHLINT_SECRET_KEY", "key")).status;
    assert_eq!([keyed("record"), keyed("diff"), keyed("record --check")], [0, 0, 0]);
    repo.edit("app/db.env", "1", "3");
    assert_eq!(keyed("diff"), 1);
}

#[test]
fn a_baseline_with_weaker_digests_is_current_but_one_that_ignores_a_mask_is_not() {
    let repo = with_secret(
        "hunter1",
        "=== app/map.yaml\n{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: b}}",
    );
    repo.run("record");
    repo.write(".gitignore", "secret.yaml")
        .write("app/kustomization.yaml", "resources: [secret.yaml, map.yaml]")
        .commit();
    let outcome = repo.run("record --check");
    assert!(outcome.status == 0 && outcome.stderr.contains("protect their secret values better"), "{outcome:?}");
    assert_eq!(
        repo.write(".patchlint.yaml", "mask: [{kind: configmap, field: data.a}]").run("record --check").status,
        1
    );
}
