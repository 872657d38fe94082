//! Flux variables from the ConfigMaps and Secrets that a cluster gets from the repository.

use crate::fixtures::NONE;
use crate::gitops::{add_cluster, apps, flux};
use crate::identity::expect;
use crate::support::Repo;

const FROM: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}";

fn source(kind: &str, rest: &str) -> String {
    format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: settings, namespace: flux-system}}\n{rest}\n")
}

/// Both clusters deploy `apps/store` with equal settings, and `${STAGE}` in its ConfigMap.
fn fleet() -> Repo {
    let repo = apps();
    repo.edit("apps/store/map.yaml", "value", "for-${STAGE}");
    for name in ["prod", "staging"] {
        add_cluster(&repo, name);
        let file = |own: &str| format!("clusters/{name}/{own}.yaml");
        repo.write(&file("store"), flux("store", "apps/store", FROM));
        repo.write(&file("settings"), source("ConfigMap", &format!("data: {{STAGE: {name}}}")));
        repo.edit(&file("kustomization"), "store.yaml", "store.yaml, settings.yaml");
    }
    repo
}

fn built(repo: &Repo) -> String {
    let outcome = repo.run("build apps/store --cluster prod");
    let line = outcome.stdout.lines().find_map(|line| line.strip_prefix("  key: "));
    line.unwrap_or_else(|| panic!("{outcome:?}")).to_owned()
}

#[test]
fn each_cluster_fills_in_its_own_values_under_one_name() {
    let change = |repo: &Repo| _ = repo.edit("clusters/prod/settings.yaml", "STAGE: prod", "STAGE: live");
    let outcome = expect(fleet, change, &["prod flux-system update ConfigMap", "prod store update ConfigMap"], &NONE);
    let field = &outcome.json()["changes"][0]["fields"][0];
    assert_eq!(
        (&field["after"], &field["source"]["file"]),
        (&"for-live".into(), &"clusters/prod/settings.yaml".into())
    );
    let rows: Vec<String> = outcome.rows().into_iter().filter(|row| row.starts_with("apps/store")).collect();
    assert_eq!(rows, ["apps/store prod store", "apps/store staging store"]);
}

#[test]
fn a_source_may_come_from_a_sibling_or_a_generator() {
    let start = || {
        let repo = fleet();
        repo.write("clusters/prod/settings.yaml", flux("settings", "config", "targetNamespace: flux-system"));
        let generator =
            "configMapGenerator: [{name: settings, envs: [prod.env], options: {disableNameSuffixHash: true}}]\n";
        repo.write("config/kustomization.yaml", generator).write("config/prod.env", "STAGE=generated\n");
        repo
    };
    assert_eq!(built(&start()), "for-generated");
    let change = |repo: &Repo| _ = repo.edit("config/prod.env", "generated", "edited");
    expect(start, change, &["prod settings update ConfigMap", "prod store update ConfigMap"], &NONE);
}

#[test]
fn later_sources_win_and_unknown_ones_leave_a_variable_open() {
    let repo = fleet();
    repo.edit("apps/store/map.yaml", "for-${STAGE}", "a-${STAGE}-${OTHER}-z");
    assert_eq!(built(&repo), "a-prod--z");
    repo.edit("clusters/prod/store.yaml", "settings}]", "settings}, {kind: Secret, name: settings}]");
    assert_eq!(built(&repo).trim_matches('"'), "a-prod-${OTHER}-z");
    repo.edit("clusters/prod/kustomization.yaml", "settings.yaml", "settings.yaml, secret.yaml");
    repo.write("clusters/prod/secret.yaml", source("Secret", "data: {STAGE: c2VjcmV0}"));
    assert_eq!(built(&repo), "a-secret--z");
    repo.write(
        "clusters/prod/secret.yaml",
        source("Secret", "stringData: {STAGE: 'ENC[AES256_GCM,data:x]'}\nsops: {mac: x}"),
    );
    assert_eq!(built(&repo).trim_matches('"'), "a-${STAGE}--z");
    repo.edit("clusters/prod/store.yaml", "{substituteFrom", "{substitute: {STAGE: inline}, substituteFrom");
    assert_eq!(built(&repo), "a-inline--z");
}

#[test]
fn a_variable_can_choose_a_childs_path() {
    let start = || {
        let repo = fleet();
        repo.write("children/child.yaml", flux("child", "stages/${STAGE}", ""));
        for cluster in ["prod", "staging"] {
            let settings = format!("{FROM}\n  targetNamespace: flux-system");
            repo.write(&format!("clusters/{cluster}/jobs.yaml"), flux("children", "children", &settings));
        }
        for stage in ["prod", "staging"] {
            repo.write(&format!("stages/{stage}/map.yaml"), crate::fixtures::config_map(stage));
        }
        repo
    };
    expect(
        start,
        |repo| _ = repo.edit("stages/prod/map.yaml", "value", "other"),
        &["prod child update ConfigMap"],
        &NONE,
    );
}

#[test]
fn a_secrets_value_stays_hidden_wherever_it_is_filled_in() {
    let repo = fleet();
    repo.edit("clusters/prod/store.yaml", "settings}]", "settings}, {kind: Secret, name: settings}]");
    repo.edit("clusters/prod/kustomization.yaml", "settings.yaml", "settings.yaml, secret.yaml");
    repo.write("clusters/prod/secret.yaml", source("Secret", "stringData: {PIN: kiwi}"));
    repo.edit("apps/store/map.yaml", "for-${STAGE}", "${PIN}-${STAGE}\n  upper: ${PIN^^}\n  ${PIN}: key");
    assert_eq!(repo.commit().run("record").status, 0);
    assert_eq!(repo.git(&["grep", "-i", "--untracked", "--files-with-matches", "kiwi"]), "clusters/prod/secret.yaml");
    repo.remove(".patchlint").edit("apps/store/map.yaml", "${PIN}-", "${PIN}+").edit(
        "apps/store/map.yaml",
        "upper",
        "loud",
    );
    for command in [
        "check --base-ref HEAD --changed-only",
        "diff --base-ref HEAD",
        "blame apps/store ConfigMap/store --cluster prod",
    ] {
        let outcome = repo.run(command);
        assert!(outcome.stdout.contains("***") && !outcome.stdout.to_lowercase().contains("kiwi"), "{outcome:?}");
    }
}

#[test]
fn a_run_that_misses_the_values_does_not_compare_with_a_recording_that_has_them() {
    let repo = fleet();
    repo.rename("clusters/prod/store.yaml", "tenants/store.yaml");
    repo.edit("clusters/prod/kustomization.yaml", "store.yaml", "../../tenants/store.yaml");
    assert_eq!(repo.run("record").status, 0);
    let outcome = repo.check("tenants");
    assert!(!outcome.stdout.contains("${STAGE}"), "{}", outcome.stdout);
    assert_eq!(outcome.json()["unchecked"][0]["path"], "apps/store");
}

#[test]
fn a_folder_that_is_deployed_in_several_ways_is_not_said_to_be_missing() {
    let repo = fleet();
    repo.edit("clusters/prod/store.yaml", FROM, "postBuild: {substitute: {STAGE: live}}");
    let outcome = repo.run("build apps/store --deployed");
    assert!(outcome.stderr.contains("apps/store is no single target"), "{outcome:?}");
    assert!(outcome.stderr.contains("apps/store#clusters/prod/store.yaml:store"), "{outcome:?}");
}
