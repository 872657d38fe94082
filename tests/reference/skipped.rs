//! Targets that need something which was not allowed. Nothing here is fetched or run.

use crate::support::{Repo, text};

const PLUGIN: &str = "=== plugin.yaml\n{apiVersion: example.com/v1, kind: Decryptor, metadata: {name: keys}}";

const HASHED_WIDGET: &str = "configMapGenerator: [{name: a}]\n\
    patches: [{target: {name: a}, patch: '[{\"op\": \"add\", \"path\": \"/kind\", \"value\": \"Widget\"}]'}]";

#[test]
fn a_skipped_target_says_why_and_what_to_do() {
    for (entry, reason, remedy) in [
        ("helmCharts: [{name: shop}]", "the chart shop needs Helm", "--enable-helm"),
        ("resources: ['file:///absent//base']", "is a remote base", "--allow-remote"),
        ("generators: [plugin.yaml]", "Decryptor/keys is an exec or container plugin", "--baseline old.yaml"),
        (HASHED_WIDGET, "only kustomize can compute the name hash of Widget/a", "--baseline old.yaml"),
        ("transformers: [plugin.yaml]", "never runs", "--baseline old.yaml"),
    ] {
        let repo = Repo::new(&format!("=== kustomization.yaml\n{entry}\n{PLUGIN}"));
        let checked = repo.check("");
        assert_eq!((checked.status, checked.targets()), (0, vec![". skipped".to_owned()]));
        assert!(text(&checked.json()["targets"][0]["reason"]).contains(reason), "{checked:?}");
        assert!(checked.stdout.contains(remedy), "{checked:?}");
        let built = repo.run("build");
        assert!(built.status == 2 && built.stdout.is_empty() && built.stderr.contains(remedy), "{built:?}");
    }
}

fn patching_a_chart(second_name: &str) -> Vec<String> {
    let patch = |name: &str, replicas: u8| {
        format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec: {{replicas: {replicas}}}\n")
    };
    let repo =
        Repo::new("=== kustomization.yaml\nhelmCharts: [{name: shop}]\npatches: [{path: a.yaml}, {path: b.yaml}]");
    repo.write("a.yaml", patch("api", 5)).write("b.yaml", patch(second_name, 2));
    let mut findings = repo.check("").findings();
    findings.retain(|finding| !finding.starts_with("skipped-target"));
    findings
}

#[test]
fn its_own_patches_can_still_clash() {
    assert_eq!(patching_a_chart("api"), ["conflicting-patches b.yaml:4"]);
    assert_eq!(patching_a_chart("worker"), [""; 0]);
}
