//! Files as editors save them give the result, and the lines, of the clean file.

use crate::fixtures::{CONFLICT, config_map, conflict};
use crate::support::Repo;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn encodings_and_endings_make_no_difference() {
    type Variant = (&'static str, fn(&str) -> Vec<u8>);
    let variants: [Variant; 9] = [
        ("CR", |text| text.replace('\n', "\r").into()),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("BOM", |text| format!("\u{feff}{text}").into()),
        ("UTF-16 LE", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16 BE", |text| utf16(text, u16::to_be_bytes)),
        ("no final newline", |text| text.trim_end().into()),
        ("empty documents", |text| format!("{text}---\n---\n").into()),
        ("comment-only document", |text| format!("{text}---\n# nothing here\n").into()),
        ("trailing spaces", |text| text.replace('\n', "  \n").into()),
    ];
    let clean = conflict().run("build prod").stdout;
    for (name, save) in variants {
        for file in ["base/api.yaml", "prod/1.yaml", "prod/kustomization.yaml"] {
            let repo = conflict();
            repo.write(file, save(&repo.read(file)));
            let outcome = repo.check("");
            assert_eq!(outcome.findings(), CONFLICT, "{name} in {file}");
            assert_eq!(outcome.json()["findings"][0]["locations"][0]["column"], 13, "{name} in {file}");
            assert_eq!(repo.run("build prod").stdout, clean, "{name} in {file}");
        }
    }
}

#[test]
fn an_inline_patch_keeps_its_lines_in_a_crlf_file() {
    let repo = conflict();
    let kustomization = "resources: [../base]\npatches:\n  - path: 0.yaml\n  - target: {name: api}\n    patch: |-\n      - op: replace\n\n        path: /spec/replicas\n        value: 2\n";
    repo.write("prod/kustomization.yaml", kustomization.replace('\n', "\r\n"));
    assert_eq!(repo.check("").findings(), ["conflicting-patches prod/kustomization.yaml:9"]);
}

#[test]
fn a_value_from_an_anchor_is_reported_at_the_anchor() {
    let repo = conflict();
    repo.write("prod/1.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: api\nstatus: &size\n  replicas: 2\nspec:\n  <<: *size\n");
    assert_eq!(repo.check("").findings(), CONFLICT);
}

#[test]
fn paths_may_have_spaces_other_scripts_and_the_short_extension() {
    let repo = conflict();
    let rename = |from: &str, to: &str| std::fs::rename(repo.root().join(from), repo.root().join(to)).unwrap();
    repo.edit("prod/kustomization.yaml", "1.yaml", "größe 2.yml");
    rename("prod/1.yaml", "prod/größe 2.yml");
    rename("prod/kustomization.yaml", "prod/kustomization.yml");
    rename("prod", "本番 eu");
    assert_eq!(repo.check("").findings(), ["conflicting-patches 本番 eu/größe 2.yml:6"]);
    repo.commit().edit("本番 eu/größe 2.yml", "2", "3");
    assert_eq!(repo.check("--base-ref HEAD").json()["changes"][0]["fields"][0]["before"], 2);
}

#[test]
fn what_kustomize_drops_from_a_utf16_file_is_reported() {
    let repo = Repo::new("=== app/kustomization.yaml\nresources: [maps.yaml]");
    let two = utf16(&format!("{}---\n{}", config_map("a"), config_map("b")), u16::to_le_bytes);
    repo.write("app/maps.yaml", &two).write("plain/maps.yaml", &two);
    let built = repo.run("build app");
    assert!(
        built.stdout.contains("name: a")
            && !built.stdout.contains("name: b")
            && built.stderr.contains("app/maps.yaml:8"),
        "{built:?}"
    );
    let outcome = repo.check("");
    assert_eq!(outcome.findings(), ["dropped-documents app/maps.yaml:8"]);
    assert_eq!(outcome.json()["targets"][1]["resources"], 2);
}

#[test]
fn text_after_the_end_of_a_document_is_reported() {
    let manifests = format!("{}...\n{}", config_map("a"), config_map("b"));
    let operation = "- {op: add, path: /metadata/labels, value: {lost: x}}";
    for (kustomization, file, lost, status) in [
        ("resources: [a.yaml]\n---\nnamePrefix: lost-", "", "app/kustomization.yaml:3", 0),
        ("  resources: [a.yaml]\nnamePrefix: lost-", "", "app/kustomization.yaml:2", 0),
        (
            "resources: [a.yaml]\npatches: [{path: b.yaml, target: {name: a}}]",
            &format!("---\n---\n{operation}"),
            "app/b.yaml:3",
            0,
        ),
        ("resources: [a.yaml]\nconfigurations: [b.yaml]", "---\n# none\n---\nnamePrefix: [", "app/b.yaml:4", 0),
        ("resources: [b.yaml]", &manifests, &format!("app/b.yaml:{}", config_map("a").lines().count() + 2), 1),
    ] {
        let repo = Repo::new("");
        repo.write("app/kustomization.yaml", kustomization)
            .write("app/a.yaml", config_map("a"))
            .write("app/b.yaml", file);
        let outcome = repo.check("app");
        assert_eq!((outcome.findings(), outcome.status), (vec![format!("dropped-documents {lost}")], status));
        let built = repo.run("build app").stdout;
        assert!(built.contains("name: a") && !built.contains("lost") && !built.contains("name: b"), "{built}");
    }
}

#[test]
fn a_kustomization_behind_an_empty_document_is_refused_at_its_line() {
    let repo = conflict();
    repo.write("prod/kustomization.yaml", "---\n# a comment\n---\nresources: [../base]\n");
    assert_eq!(repo.check("prod").findings(), ["render-error prod/kustomization.yaml:4"]);
}

#[test]
fn another_encoding_is_refused_at_its_line() {
    let repo = conflict();
    repo.write("prod/1.yaml", b"apiVersion: apps/v1\n# gr\xf6\xdfe\nkind: Deployment\n");
    let outcome = repo.check("");
    assert_eq!(outcome.findings(), ["render-error prod/1.yaml:2"]);
    assert!(outcome.stdout.contains("not UTF-8"));
}
