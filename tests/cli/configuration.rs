//! Which `.patchlint.yaml` is in force, and what a pull request is told when it changes one.

use crate::fixtures::{CONFLICT, NONE, config_map, conflict};
use crate::support::{Repo, text};

const QUIET: &str = "rules: {conflicting-patches: off}\n";
const MASK: &str = "mask: [{kind: ConfigMap, field: data.key}]\n";

fn notes(repo: &Repo, arguments: &str) -> Vec<String> {
    repo.check(arguments).json()["notes"].as_array().into_iter().flatten().map(|it| text(it).to_owned()).collect()
}

fn notes_on(before: &str, after: &str) -> Vec<String> {
    let repo = conflict();
    notes(repo.write(".patchlint.yaml", before).commit().write(".patchlint.yaml", after), "--base-ref HEAD")
}

#[test]
fn each_loosening_is_named() {
    let off_in_old = "overrides: [{paths: [old], rules: {no-effect: off}}]";
    for (before, after, words) in [
        ("", "exclude: [./old/]", "excludes old"),
        ("exclude: [old/*]", "exclude: [old/**]", "excludes old/**"),
        ("", "targets: [prod]", "narrows `targets`, which covered every folder"),
        ("targets: [base, prod]", "targets: [prod]", "narrows `targets`, which covered base"),
        ("patchSets: [{manifests: [base], patches: [prod/0.yaml]}]", "", "takes out of `patchSets` base, prod/0.yaml"),
        ("", "rules: {conflicting-patches: warning}", "lowers conflicting-patches to warning"),
        ("rules: {unused-file: warning}", "", "lowers unused-file to its default"),
        ("", "rules: {unused-file: off}", "lowers unused-file to off"),
        ("", off_in_old, "lowers no-effect to off in old"),
        ("overrides: [{paths: [prod], rules: {unused-file: error}}]", "", "lowers unused-file to its default in prod"),
        ("clusters: [{name: eu, labels: {env: prod}}]", "clusters: [{name: eu}]", "changes or drops the cluster eu"),
        (MASK, "", "drops the mask of ConfigMap data.key"),
        ("", "diff: {ignore: [{field: spec.replicas}]}", "ignores spec.replicas"),
        ("", "diff: {apply: [{targets: prod, forceConflicts: true}]}", "forces conflicts in prod"),
        ("", "loadRestrictor: LoadRestrictionsNone", "lifts `loadRestrictor`"),
        (
            "clusters: [{name: prod, kubernetesVersion: '1.36'}]",
            "clusters: [{name: prod, kubernetesVersion: '1.33'}]",
            "changes or drops the cluster prod",
        ),
        (
            "diff: {kubernetesVersion: '1.36'}",
            "{diff: {kubernetesVersion: '1.36'}, clusters: [{name: prod, kubernetesVersion: '1.33'}]}",
            "moves `kubernetesVersion` of prod from 1.36 to 1.33",
        ),
        ("diff: {kubernetesVersion: '1.33'}", "", "drops `kubernetesVersion`"),
    ] {
        let expected = format!("This change loosens .patchlint.yaml: it {words}.");
        assert_eq!(notes_on(before, after).first(), Some(&expected));
    }
}

#[test]
fn fail_on_diff_says_when_it_has_nothing_to_compare() {
    let repo = Repo::new("");
    repo.write("map.yaml", config_map("a")).commit();
    assert!(notes(&repo, "--fail-on-diff")[0].starts_with("--fail-on-diff cannot fail"));
    assert_eq!(notes(&repo, "--fail-on-diff --base-ref HEAD"), NONE);
}

#[test]
fn a_configuration_that_is_as_strict_gets_no_note() {
    for (before, after) in [
        (QUIET, "# why\nrules:\n  conflicting-patches: off"),
        (QUIET, "overrides: [{paths: [prod], rules: {conflicting-patches: off}}]"),
        ("exclude: [old]", "exclude: [old/deep]"),
        ("targets: [prod]", MASK),
        ("clusters: [{name: eu}]", "clusters: [{name: us}, {name: eu}]"),
    ] {
        assert_eq!(notes_on(before, after), NONE, "{after}");
    }
}

#[test]
fn the_masks_of_the_base_apply_even_if_its_other_keys_are_wrong() {
    for earlier in [MASK.to_owned(), format!("{MASK}exclud: []")] {
        let repo = Repo::new("");
        repo.write(".patchlint.yaml", earlier).write("map.yaml", config_map("a").replace("value", "hunter2")).commit();
        std::fs::remove_file(repo.root().join(".patchlint.yaml")).unwrap();
        let outcome = repo.edit("map.yaml", "hunter2", "hunter3").check("--base-ref HEAD");
        assert!(outcome.stdout.contains("***") && !outcome.stdout.contains("hunter"), "{outcome:?}");
        assert!(outcome.stdout.contains(".patchlint.yaml"), "{outcome:?}");
    }
}

#[test]
fn a_path_brings_its_own_configuration() {
    let repo = conflict();
    repo.commit().write("prod/.patchlint.yaml", QUIET);
    assert_eq!(repo.check("prod").findings(), NONE);
    assert_eq!(repo.check("prod/kustomization.yaml").findings(), NONE);
    assert!(notes(&repo, "prod --base-ref HEAD")[0].contains("loosens prod/.patchlint.yaml"));
    assert_eq!(repo.check("prod base").findings(), CONFLICT);
    assert!(notes(&repo, "prod base")[0].contains("only the masks are taken from: prod/.patchlint.yaml"));
}

#[test]
fn a_nearer_configuration_unmasks_nothing() {
    let repo = Repo::new(&format!("=== .patchlint.yaml\n{MASK}=== app/.patchlint.yaml\n{QUIET}"));
    repo.write("app/map.yaml", config_map("a")).commit().edit("app/map.yaml", "value", "hunter2");
    let outcome = repo.check("app --base-ref HEAD");
    assert!(outcome.stdout.contains("***") && !outcome.stdout.contains("hunter2"), "{outcome:?}");
}

#[test]
fn empty_documents_are_passed_over_and_a_second_one_is_refused() {
    let repo = conflict();
    for written in [format!("{QUIET}---\n"), format!("---\n# none\n---\n{QUIET}...\n---\n")] {
        assert_eq!(repo.write(".patchlint.yaml", written).check("").findings(), NONE);
    }
    for (written, place) in [(format!("{QUIET}---\n{MASK}"), ":3: a second"), ("---\n---\nrule: {}".to_owned(), ":3:")]
    {
        let outcome = repo.write(".patchlint.yaml", written).check("");
        assert!(outcome.status == 2 && outcome.stderr.contains(place), "{outcome:?}");
    }
}

#[test]
fn an_apply_rule_may_name_its_folder_with_a_leading_dot() {
    let repo = Repo::new("=== .patchlint.yaml\ndiff: {apply: [{targets: ./app/, namespace: team}]}");
    repo.write("app/map.yaml", config_map("a")).commit().edit("app/map.yaml", "name: a", "name: a\n  namespace: team");
    assert_eq!(repo.check("--base-ref HEAD").json()["changes"], serde_json::json!([]));
}
