//! What becomes of each changed file, where a case of `testdata/change` cannot show it.

use crate::fixtures::{BASE, CONFLICT, NONE, add_overlay, config_map, conflict};
use crate::gitops::{CLAIM, JOB, apps, argo, fleet};
use crate::support::{Outcome, Repo, text};

const AGAINST_HEAD: &str = "--base-ref HEAD";
const HELMFILE: &str = "releases: [{name: db, chart: acme/db, version: 1.0.0, values: [db.yaml]}]\n";

fn outcomes(outcome: &Outcome) -> Vec<String> {
    outcome.each("files", |it| format!("{} {}", text(&it["outcome"]), text(&it["path"])))
}

fn verdict(repo: &Repo, flags: &str) -> String {
    repo.run(&format!("check --format markdown {flags}")).stdout.lines().next().unwrap_or_default().to_owned()
}

fn helmfile_bump() -> Repo {
    let repo = Repo::new("");
    repo.write("helmfile.yaml", HELMFILE).write("db.yaml", "size: 1\n").commit().edit("db.yaml", "1", "2");
    repo
}

#[test]
fn a_repository_of_helmfiles_alone_gets_a_report() {
    let outcome = helmfile_bump().check(AGAINST_HEAD);
    assert_eq!((outcome.status, outcomes(&outcome)), (0, vec!["unchecked db.yaml".to_owned()]));
    assert!(text(&outcome.json()["unchecked"][0]["remedy"]).contains("--baseline old.yaml"));
}

#[test]
fn what_is_not_checked_fails_the_run_on_request() {
    let repo = conflict();
    repo.commit().write("README.md", "The shop.");
    assert_eq!(repo.check("--base-ref HEAD --fail-on-unchecked").status, 0);
    repo.write("helmfile.yaml", HELMFILE);
    assert_eq!((repo.check(AGAINST_HEAD).status, repo.check("--base-ref HEAD --fail-on-unchecked").status), (0, 1));
    // The old clash is not why it fails.
    let line = verdict(&repo, "--base-ref HEAD --fail-on-unchecked");
    assert!(line.contains('❌') && line.contains("not checked") && !line.contains("existing"), "{line}");
}

#[test]
fn a_missing_helm_ends_with_status_2_after_the_report_only_if_a_chart_is_edited() {
    let repo = apps();
    repo.write("argocd/web.yaml", argo("web", "web", "name: in-cluster, namespace: shop"))
        .write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
        .write("web/templates/map.yaml", config_map("web"))
        .commit()
        .git(&["remote", "add", "origin", "https://git.example/infra.git"]);
    let flags = "--base-ref HEAD --enable-helm --helm-command ./absent";
    assert_eq!(repo.edit("apps/store/map.yaml", "value", "other").check(flags).status, 0);
    let outcome = repo.edit("web/templates/map.yaml", "value", "other").check(flags);
    assert_eq!((outcome.status, outcome.unchecked()), (2, vec!["web/templates/map.yaml".to_owned()]));
    assert_eq!(outcome.each("changes", |it| text(&it["name"]).to_owned()), ["store"]);
}

#[test]
fn a_submodule_that_moves_and_is_not_checked_out_is_not_checked() {
    let repo = apps();
    repo.write(".gitmodules", "[submodule \"vendor\"]\n\tpath = vendor\n\turl = ../vendor.git\n").commit();
    std::fs::create_dir(repo.root().join("vendor")).unwrap();
    for digit in ["1", "2"] {
        repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor", digit.repeat(40))]);
        repo.git(&["commit", "--quiet", "--message=move"]);
    }
    let outcome = repo.check("--base-ref HEAD~1");
    assert_eq!((outcomes(&outcome), &outcome.json()["inputsChanged"]), (vec!["unchecked vendor".into()], &true.into()));
}

#[test]
fn an_edit_to_a_deployer_that_is_not_followed_is_not_checked() {
    let repo = fleet();
    let object =
        "apiVersion: fleet.cattle.io/v1alpha1\nkind: GitRepo\nmetadata: {name: apps}\nspec: {paths: [apps/jobs]}\n";
    repo.write("apps/store/fleet-apps.yaml", object).commit().edit("apps/store/fleet-apps.yaml", "jobs", "jbos");
    assert_eq!(outcomes(&repo.check(AGAINST_HEAD)), ["unchecked apps/store/fleet-apps.yaml"]);
}

#[test]
fn a_path_that_the_pull_request_deletes_is_compared() {
    let repo = Repo::new("");
    repo.write("old/claim.yaml", CLAIM).write("web/map.yaml", config_map("web")).commit().remove("old");
    let outcome = repo.check("web old --base-ref HEAD");
    assert_eq!(outcome.each("changes", |it| format!("{} {}", text(&it["action"]), text(&it["name"]))), ["delete data"]);
    assert_eq!(repo.check("web old").status, 2);
}

#[test]
fn many_renamed_overlays_hide_no_refused_change() {
    let repo = Repo::new("");
    repo.write("base/kustomization.yaml", "resources: [job.yaml]\n").write("base/job.yaml", JOB);
    for number in 0..120 {
        let overlay = format!("resources: [../../base]\ncommonAnnotations: {{site: s{number}}}\n");
        repo.write(&format!("sites/site-{number}/kustomization.yaml"), overlay);
    }
    repo.commit().edit("base/job.yaml", "migrate:1", "migrate:2");
    for number in 0..120 {
        repo.rename(&format!("sites/site-{number}"), &format!("shops/shop-{number}"));
    }
    let actions = repo.check(AGAINST_HEAD).each("changes", |it| text(&it["action"]).to_owned());
    assert_eq!(actions, vec!["recreate"; 120]);
}

#[test]
fn a_patch_as_a_path_is_checked_where_it_is_used() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "prod", &[5, 2]);
    add_overlay(&repo, "test", &[3]);
    let outcome = repo.check("test/0.yaml");
    assert_eq!(outcome.targets(), ["test rendered"]);
    assert_eq!(outcome.findings(), NONE);
    assert_eq!(repo.check("prod/0.yaml").findings(), CONFLICT);
}

#[test]
fn verbose_tells_each_stage_target_and_file_and_leaves_the_report_alone() {
    let repo = apps();
    repo.commit().edit("apps/store/map.yaml", "value", "other").write("README.md", "The shop.");
    let (quiet, verbose) =
        (repo.write("helmfile.yaml", HELMFILE).check(AGAINST_HEAD), repo.check("--base-ref HEAD -v"));
    assert_eq!((&verbose.stdout, quiet.stderr.as_str()), (&quiet.stdout, ""));
    let has_line = |words: [&str; 2]| verbose.stderr.lines().any(|line| words.iter().all(|word| line.contains(word)));
    for stage in ["select", "discover", "pair", "evaluate", "compare", "judge", "account"] {
        assert!(has_line([stage, "took"]), "{stage}: {}", verbose.stderr);
    }
    for words in [
        ["apps/jobs", "the same on both sides"],
        ["apps/store/map.yaml", "checked: every"],
        ["README.md", "unrelated:"],
        ["helmfile.yaml", "unchecked:"],
    ] {
        assert!(has_line(words), "{words:?}: {}", verbose.stderr);
    }
}

const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";

#[test]
fn a_helmfile_is_known_by_its_text_and_speaks_for_what_it_names() {
    let repo = Repo::new("");
    let helmfile = "releases:\n  - name: web\n    chart: ../web\n    values: [../config/jobs.yaml]\n";
    repo.write("clusters/prod.yaml", helmfile).write("config/jobs.yaml", "a: 1").write("web/Chart.yaml", CHART);
    repo.write(".taskfiles/helmfile.yaml", "tasks: {a: 1}").write("web/values.yaml", "a: 1").commit();
    for file in ["clusters/prod.yaml", "config/jobs.yaml", "web/values.yaml", ".taskfiles/helmfile.yaml"] {
        repo.write(file, repo.read(file) + "\n# Edited.\n");
    }
    let reasons = repo
        .check(AGAINST_HEAD)
        .each("unchecked", |it| format!("{} {}", text(&it["path"]), text(&it["reason"]).contains("helmfile")));
    assert_eq!(reasons, ["clusters/prod.yaml true", "config/jobs.yaml true", "web/values.yaml true"]);
}

#[test]
fn a_file_beside_a_chart_counts_if_it_overrides_its_defaults() {
    let repo = Repo::new("");
    repo.write("web/Chart.yaml", CHART).write("web/values.yaml", "{shop: {size: 1}, db: {}}").commit();
    repo.write("web/prod.yaml", "shop: {size: 2}").write("web/artifacthub-repo.yml", "owners: []");
    assert_eq!(outcomes(&repo.check(AGAINST_HEAD)), ["unrelated web/artifacthub-repo.yml", "unchecked web/prod.yaml"]);
}

#[test]
fn what_an_application_names_counts_outside_the_paths() {
    let repo = Repo::new("");
    let application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {sources: [\
        {repoURL: 'https://git.example/charts.git', path: web, helm: {valueFiles: [$own/env/prod.yaml]}}]}}";
    repo.write("apps/web.yaml", application).write("env/prod.yaml", "a: 1").commit().write("env/prod.yaml", "a: 2");
    assert_eq!(repo.check("apps --base-ref HEAD").unchecked(), ["env/prod.yaml"]);
}

#[test]
fn any_input_of_an_unlisted_component_is_not_checked() {
    let repo = apps();
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, configMapGenerator: [{name: a, envs: [a.env]}]}";
    repo.write("part/kustomization.yaml", component).write("part/a.env", "A=1").commit().write("part/a.env", "A=2");
    assert_eq!(repo.check(AGAINST_HEAD).unchecked(), ["part/a.env"]);
}

#[cfg(unix)]
#[test]
fn what_a_link_in_a_chart_or_a_directory_leads_to_is_an_input() {
    let repo = Repo::new("");
    repo.write("web/Chart.yaml", CHART)
        .write("web/templates/map.yaml", config_map("web"))
        .write("common/name.tpl", "a");
    repo.write("plain/map.yaml", config_map("plain")).write("common/more.txt", config_map("more"));
    for app in ["web", "plain"] {
        repo.write(&format!("argocd/{app}.yaml"), argo(app, app, "name: in-cluster, namespace: shop"));
    }
    std::os::unix::fs::symlink("../../common/name.tpl", repo.root().join("web/templates/_name.tpl")).unwrap();
    std::os::unix::fs::symlink("../common/more.txt", repo.root().join("plain/more.yaml")).unwrap();
    repo.commit().git(&["remote", "add", "origin", "https://git.example/infra.git"]);
    let outcome = repo.write("common/name.tpl", "b").edit("common/more.txt", "value", "other").check(AGAINST_HEAD);
    assert_eq!(outcomes(&outcome), ["checked common/more.txt", "unchecked common/name.tpl"]);
    assert_eq!(outcome.each("changes", |it| text(&it["name"]).to_owned()), ["more"]);
}

#[test]
fn a_return_to_the_recording_is_a_change_unless_the_base_was_refused() {
    for (file, recorded, in_base, expected) in [
        ("apps/store/claim.yaml", "1Gi", "10Gi", &["recreate"][..]),
        ("apps/jobs/job.yaml", "migrate:1", "migrate:2", &[]),
    ] {
        let repo = apps();
        repo.run("record");
        repo.edit(file, recorded, in_base).commit().edit(file, in_base, recorded);
        assert_eq!(repo.check(AGAINST_HEAD).each("changes", |it| text(&it["action"]).to_owned()), expected, "{file}");
    }
}

#[test]
fn a_deleted_folder_is_compared_with_a_recording_and_as_a_configured_target() {
    let deleted = |repo: &Repo, flags: &str| repo.check(flags).each("changes", |it| text(&it["name"]).to_owned());
    let repo = apps();
    repo.run("record apps/jobs apps/store");
    assert_eq!(deleted(repo.commit().remove("apps/jobs"), "apps/jobs apps/store --base-ref HEAD"), ["migrate"]);

    let repo = apps();
    repo.write(".patchlint.yaml", "targets: [apps/jobs, apps/store]").commit().remove("apps/jobs");
    assert_eq!(deleted(repo.write(".patchlint.yaml", "targets: [apps/store]"), AGAINST_HEAD), ["migrate"]);
}

#[test]
fn a_deleted_folders_fault_does_not_excuse_the_same_in_another() {
    let repo = Repo::new("");
    for app in ["prod", "staging"] {
        repo.write(&format!("argocd/{app}.yaml"), argo(app, app, &format!("name: in-cluster, namespace: {app}")));
        repo.write(&format!("{app}/map.yaml"), config_map(app));
    }
    let broken = "resources: [map.yaml, absent.yaml]";
    repo.write("staging/kustomization.yaml", broken).commit().git(&[
        "remote",
        "add",
        "origin",
        "https://git.example/infra.git",
    ]);
    repo.remove("staging").remove("argocd/staging.yaml").write("prod/kustomization.yaml", broken);
    assert_eq!(repo.check(AGAINST_HEAD).new_rules(), ["render-error"]);
}

#[test]
fn a_render_that_defines_an_object_twice_is_not_compared_in_silence() {
    let repo = Repo::new("");
    repo.write("old.yaml", format!("{CLAIM}---\n{CLAIM}"));
    repo.write("new.yaml", format!("{}---\n{CLAIM}", CLAIM.replace("1Gi", "2Gi")));
    assert_eq!(repo.check("new.yaml --baseline old.yaml").unchecked(), ["new.yaml"]);
}

#[test]
fn another_version_of_a_kind_with_no_schema_is_a_change() {
    let repo = Repo::new("=== shop.yaml\napiVersion: acme.io/v1\nkind: Shop\nmetadata: {name: web}\n");
    let outcome = repo.commit().edit("shop.yaml", "/v1", "/v2").check(AGAINST_HEAD);
    assert_eq!(outcome.each("changes", |it| text(&it["fields"][0]["path"]).to_owned()), ["apiVersion"]);
}

#[test]
fn a_new_overlay_is_not_blamed_for_its_bases_old_unknown_field() {
    let repo = Repo::new(&BASE.replace("replicas:", "replica:"));
    repo.write("dev/kustomization.yaml", "resources: [../base]")
        .commit()
        .write("prod/kustomization.yaml", "resources: [../base]");
    for flags in [AGAINST_HEAD, "--base-ref HEAD --changed-only"] {
        assert_eq!(repo.check(flags).each("findings", |it| it["existing"].to_string()), ["true"], "{flags}");
    }
}
