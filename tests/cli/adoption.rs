//! Bringing patchlint to a repository that already has findings: comments, configuration and a base commit.

use serde_json::json;

use crate::fixtures::{BASE, CONFLICT, NONE, add_overlay, config_map, conflict, replicas};
use crate::support::{Outcome, Repo, text};

const ALLOW: &str = "# patchlint: allow conflicting-patches -- agreed for the sale";

#[test]
fn an_allow_works_on_or_above_either_place_or_entry() {
    for (file, old, new) in [
        ("prod/0.yaml", "  replicas: 5", format!("  replicas: 5 {ALLOW}")),
        ("prod/1.yaml", "  replicas: 2", format!("  {ALLOW}\n  # and more\n  replicas: 2")),
        ("prod/kustomization.yaml", "  - path: 0", format!("  {ALLOW}\n  - path: 0")),
        ("prod/kustomization.yaml", "1.yaml", format!("1.yaml {ALLOW}")),
    ] {
        let outcome = conflict().edit(file, old, &new).check("--fail-on warning");
        assert_eq!((outcome.status, &outcome.json()["allowed"]), (0, &json!(1)), "{new}");
    }
}

#[test]
fn an_allow_that_silences_nothing_is_reported_by_a_whole_run() {
    let repo = conflict();
    add_overlay(&repo, "staging", &[3]);
    repo.edit("base/api.yaml", "kind:", &format!("{ALLOW}\nkind:"));
    assert_eq!(repo.check("").findings(), [CONFLICT[0], "unused-allow base/api.yaml:2"]);
    assert_eq!(repo.check("prod").findings(), CONFLICT);
    repo.edit("base/api.yaml", "conflicting-patches", "conflicting-patch");
    assert!(repo.check("").stdout.contains("did you mean `conflicting-patches`?"));
}

#[test]
fn severities_are_set_by_rule_and_path() {
    let repo = conflict();
    add_overlay(&repo, "legacy", &[5, 2]);
    add_overlay(&repo, "attic", &[5, 2]);
    add_overlay(&repo, "lab", &[5, 2]);
    repo.write("prod/forgotten.yaml", config_map("forgotten"));
    repo.write(
        ".patchlint.yaml",
        "exclude: [attic]\nrules:\n  conflicting-patches: warning\n  unused-file: warning\noverrides:\n  - paths: ['leg*']\n    rules: {conflicting-patches: off}\n  - paths: [lab/**]\n    rules: {conflicting-patches: error}\n",
    );
    let found = repo
        .check("")
        .each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["locations"][0]["file"])));
    assert_eq!(found, ["error lab/1.yaml", "warning prod/1.yaml", "warning prod/forgotten.yaml"]);
    repo.write(".patchlint.yaml", "targets: [legacy]\n");
    assert_eq!(repo.check("").targets(), ["legacy rendered"]);
}

#[test]
fn a_mistyped_setting_gets_its_line_and_a_suggestion() {
    for (config, expected) in [
        ("targets: [prod]\nexcludes: [a]\n", ".patchlint.yaml:2: `excludes` is unknown; did you mean `exclude`?"),
        ("rules:\n  no-efect: off\n", "did you mean `no-effect`?"),
        ("rules:\n  no-effect: warnin\n", "did you mean `warning`?"),
    ] {
        let outcome = conflict().write(".patchlint.yaml", config).run("check");
        assert!(outcome.status == 2 && outcome.stderr.contains(expected), "{outcome:?}");
    }
}

fn existing(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |it| format!("{} {}", text(&it["locations"][0]["file"]), it["existing"]))
}

#[test]
fn only_new_findings_fail_even_when_old_lines_move() {
    let repo = conflict();
    repo.commit().edit("prod/1.yaml", "spec:", "# moved\n\nspec:");
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!((existing(&outcome), outcome.status), (vec!["prod/1.yaml true".to_owned()], 0));
    assert_eq!(repo.check("--base-ref HEAD --fail-on-existing").status, 1);
    add_overlay(&repo, "staging", &[3, 4]);
    let outcome = repo.check("--base-ref HEAD");
    assert_eq!(
        (existing(&outcome), outcome.status),
        (vec!["staging/1.yaml false".to_owned(), "prod/1.yaml true".to_owned()], 1)
    );
}

#[test]
fn an_old_finding_is_new_once_its_values_change() {
    let ages = |repo: &Repo| existing(&repo.check("--base-ref HEAD"));
    for (file, old, new, age) in [
        ("prod/0.yaml", "replicas: 5", "replicas: 6", false),
        ("prod/1.yaml", "replicas: 2", "replicas: 4", false),
        ("prod/0.yaml", "replicas: 5", "paused: true\n  replicas: 0x5", true),
    ] {
        let repo = conflict();
        let fingerprints = |repo: &Repo| repo.check("").each("findings", |it| it["fingerprint"].to_string());
        let before = fingerprints(&repo);
        repo.commit().edit(file, old, new);
        assert_eq!((ages(&repo), fingerprints(&repo)), (vec![format!("prod/1.yaml {age}")], before), "{new}");
    }
    let repo = conflict();
    repo.commit().git(&["mv", "prod", "live"]);
    assert_eq!(ages(&repo), ["live/1.yaml true"]);
    assert_eq!(ages(repo.edit("live/0.yaml", "replicas: 5", "replicas: 6")), ["live/1.yaml false"]);
}

#[test]
fn an_edit_to_any_value_that_a_finding_loses_is_new_and_stays_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:";
    let repo = Repo::new(&format!(
        "=== app/kustomization.yaml\nresources: [db.yaml]\npatches: [{{path: login.yaml}}, {{path: reset.yaml}}]\n\
         === app/db.yaml\n{secret} {{host: db}}\n\
         === app/login.yaml\n{secret}\n  user: someone\n  word: first-passphrase\n\
         === app/reset.yaml\n{secret}\n  $patch: replace\n  host: other\n"
    ));
    repo.commit().edit("app/reset.yaml", "other", "third");
    assert_eq!(existing(&repo.check("--base-ref HEAD")), ["app/reset.yaml true"]);
    let outcome = repo.edit("app/login.yaml", "first-", "second-").check("--base-ref HEAD");
    assert_eq!(existing(&outcome), ["app/reset.yaml false"]);
    assert!(!outcome.stdout.contains("passphrase"));
}

#[test]
fn an_edit_to_a_patch_that_selects_nothing_is_new() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "prod", &[5]);
    repo.edit("prod/kustomization.yaml", "0.yaml", "0.yaml\n    target: {name: gone}").commit();
    repo.edit("prod/0.yaml", "replicas: 5", "replicas: 8");
    assert_eq!(existing(&repo.check("--base-ref HEAD")), ["prod/kustomization.yaml false"]);
}

#[test]
fn a_component_patch_is_dead_only_if_it_is_so_in_every_target() {
    let repo = Repo::new(BASE);
    repo.add(
        "=== tune/kustomization.yaml\nkind: Component\npatches:\n  - target: {name: extra}\n    patch: '[{\"op\": \"add\", \"path\": \"/data/a\", \"value\": \"b\"}]'\n\
         === a/kustomization.yaml\nresources: [../base]\ncomponents: [../tune]\n\
         === b/kustomization.yaml\nresources: [../base, extra.yaml]\ncomponents: [../tune]\n",
    );
    repo.write("b/extra.yaml", config_map("extra"));
    assert_eq!(repo.check("").findings(), NONE);
    repo.write("b/extra.yaml", config_map("other"));
    assert_eq!(repo.check("").findings(), ["unmatched-target tune/kustomization.yaml:3"]);
    assert_eq!(repo.check("a").findings(), NONE);
}

#[test]
fn restating_a_value_that_other_overlays_change_is_a_choice() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "dev", &[1]);
    assert_eq!(repo.check("").findings(), ["no-effect dev/0.yaml:1"]);
    add_overlay(&repo, "prod", &[5]);
    assert_eq!((repo.check("").findings(), repo.check("dev").findings()), (vec![], vec![]));
}

#[test]
fn files_from_outside_the_folder_are_one_warning_for_the_run() {
    let repo = Repo::new(BASE);
    repo.write("shared.yaml", replicas(3));
    for folder in ["a", "b"] {
        repo.write(
            &format!("{folder}/kustomization.yaml"),
            "resources: [../base]\npatches:\n  - path: ../shared.yaml\n",
        );
    }
    assert_eq!(repo.check("").findings(), ["load-restriction a/kustomization.yaml:3"]);
    assert_eq!(repo.check("--load-restrictor LoadRestrictionsNone").findings(), NONE);
    assert_eq!((repo.run("build a").status, repo.run("build a --load-restrictor LoadRestrictionsNone").status), (2, 0));
    assert_eq!(repo.write(".patchlint.yaml", "loadRestrictor: LoadRestrictionsNone\n").check("").findings(), NONE);
}

#[test]
fn multiple_deletes_is_off_until_it_is_turned_on() {
    let repo = Repo::copy_of(&crate::support::project_path("testdata/lint/clean-delete-different-env-vars"));
    repo.write(".patchlint.yaml", "rules: {multiple-deletes: error}\n");
    assert_eq!(repo.check("").each("findings", |it| text(&it["rule"]).to_owned()), ["multiple-deletes"]);
}
