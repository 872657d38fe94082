//! Targets of which only a part is known. Nothing here is fetched or run.

use crate::fixtures::{NONE, config_map};
use crate::gitops::{CLAIM, JOB, argo, flux};
use crate::support::{Outcome, Repo};

const REMOTE: &str = "https://git.example/team/base.git?ref=v1";
const PLUGIN: &str = "{apiVersion: acme.example/v1, kind: Vault, metadata: {name: keys}, files: [keys.enc]}";

fn app(more: &str) -> Repo {
    let repo = Repo::new("");
    repo.write("app/kustomization.yaml", format!("resources: [job.yaml, claim.yaml]\n{more}\n"));
    repo.write("app/job.yaml", JOB)
        .write("app/claim.yaml", CLAIM)
        .write("app/plugin.yaml", PLUGIN)
        .write("app/keys.enc", "1");
    repo
}

fn new_image(repo: &Repo) -> Outcome {
    repo.edit("app/job.yaml", "migrate:1", "migrate:2").check("--base-ref HEAD")
}

#[test]
fn what_was_not_read_fails_no_target() {
    let json = |path: &str| format!(r#"'[{{"op": "replace", "path": "{path}", "value": "a"}}]'"#);
    for more in [
        format!("patches: [{{target: {{kind: Deployment}}, patch: {}}}]", json("/spec/x")),
        format!("patches: [{{target: {{labelSelector: a=b}}, patch: {}}}]", json("/spec/x")),
        format!(
            "namespace: a\npatches: [{{target: {{kind: RoleBinding, name: a}}, patch: {}}}]",
            json("/subjects/0/name")
        ),
        "vars: [{name: A, objref: {apiVersion: v1, kind: Service, name: a}}]".to_owned(),
        format!(
            "configMapGenerator: [{{name: a, behavior: merge}}]\npatches: [{{target: {{name: a}}, patch: {}}}]",
            json("/data/theirs")
        ),
    ] {
        let repo = app(&format!("bases: ['{REMOTE}']\n{more}"));
        assert_eq!(repo.commit().check("").targets(), ["app skipped"], "{more}");
        assert_eq!(new_image(&repo).changes(), ["app recreate Job"], "{more}");
    }
}

#[test]
fn a_patch_that_fails_on_a_known_resource_fails_the_target() {
    let patch =
        r#"patches: [{target: {kind: Job, name: migrate}, patch: '[{"op": "remove", "path": "/spec/absent"}]'}]"#;
    assert_eq!(app(&format!("generators: [plugin.yaml]\n{patch}")).check("").targets(), ["app failed"]);
}

#[test]
fn the_known_part_is_compared_and_validated() {
    for more in ["generators: [plugin.yaml]", "helmCharts: [{name: shop}]"] {
        let repo = app(more);
        let outcome = new_image(repo.commit());
        assert_eq!((outcome.new_rules(), outcome.status), (vec!["immutable-change".to_owned()], 1));
        assert_eq!((outcome.unchecked(), &outcome.json()["targets"][0]["edited"]), (vec![], &true.into()));
        let outcome = repo.edit("app/kustomization.yaml", ", claim.yaml", "").check("--base-ref HEAD");
        assert_eq!(outcome.changes(), ["app recreate Job", "app delete PersistentVolumeClaim"]);
    }
}

#[test]
fn a_refusal_is_a_warning_where_an_unread_step_may_change_the_object() {
    let outcome = new_image(app("transformers: [plugin.yaml]").commit());
    assert!(outcome.status == 0 && outcome.stdout.contains("not certain: something that was not read"), "{outcome:?}");
}

#[test]
fn an_object_that_may_have_moved_into_the_unknown_is_not_deleted() {
    let repo = app("");
    let outcome =
        repo.commit().edit("app/kustomization.yaml", "claim.yaml", &format!("'{REMOTE}'")).check("--base-ref HEAD");
    assert_eq!((outcome.changes(), outcome.unchecked()), (vec![], vec!["app/kustomization.yaml".to_owned()]));
}

#[test]
fn a_removed_input_of_a_plugin_is_an_edit() {
    let outcome = app("generators: [plugin.yaml]").commit().remove("app/keys.enc").check("--base-ref HEAD");
    assert_eq!(outcome.unchecked(), ["app/keys.enc"]);
}

#[test]
fn the_program_of_a_plugin_is_its_input() {
    let repo = app("transformers: [run.yaml]");
    let function = r#"{config.kubernetes.io/function: "exec:\n  path: ./run.sh\n"}"#;
    repo.write(
        "app/run.yaml",
        format!("{{apiVersion: a/v1, kind: A, metadata: {{name: a, annotations: {function}}}}}"),
    );
    repo.write("app/run.sh", "1").commit().write("app/run.sh", "2");
    assert_eq!(repo.check("--base-ref HEAD").unchecked(), ["app/run.sh"]);
}

#[test]
fn dropping_what_was_not_read_is_not_checked() {
    for more in ["generators: [plugin.yaml]", "helmCharts: [{name: shop}]", &format!("bases: ['{REMOTE}']")] {
        let repo = app(more);
        repo.write("other/map.yaml", config_map("a")).commit().edit("app/kustomization.yaml", more, "");
        assert_eq!(repo.check("--base-ref HEAD").unchecked(), ["app/kustomization.yaml"], "{more}");
        let outcome = repo.remove("app").check("--base-ref HEAD");
        assert!(outcome.unchecked().contains(&"app/kustomization.yaml".to_owned()), "{more}");
    }
}

#[test]
fn an_old_failure_hides_nothing_from_a_recording() {
    let repo = app("");
    assert_eq!(repo.commit().run("record").status, 0);
    let outcome = new_image(repo.edit("app/kustomization.yaml", "claim.yaml", "absent.yaml").commit());
    assert_eq!((outcome.new_rules(), outcome.status), (vec!["immutable-change".to_owned()], 1));
    assert_eq!(outcome.changes(), ["app recreate Job"]);
}

#[test]
fn an_edit_to_a_failing_target_that_is_not_compared_is_not_checked() {
    let repo = app("bases: [absent, missing]");
    repo.write("dump.txt", JOB).commit().edit("app/job.yaml", "migrate:1", "migrate:2");
    assert_eq!(repo.check("--base-ref HEAD --baseline dump.txt").unchecked(), ["app/job.yaml"]);
    repo.edit("app/kustomization.yaml", ", missing", "");
    assert_eq!(repo.check("--base-ref HEAD").unchecked(), ["app/job.yaml", "app/kustomization.yaml"]);
}

#[test]
fn an_edit_to_a_chart_or_its_values_is_not_checked() {
    let repo = app("");
    let helm = "path: chart, helm: {valueFiles: [../env/a.yaml, $values/env/b.yaml]}";
    repo.write("argocd/web.yaml", argo("web", "chart", "").replace("path: chart", helm));
    let inputs = [
        "chart/values.yaml",
        "env/a.yaml",
        "env/b.yaml",
        "other/templates/README.md",
        "other/templates/a.tpl",
        "other/values.yaml",
    ];
    let others = ["env/c.yaml", "other/README.md", "other/main.go"];
    repo.write("chart/Chart.yaml", "name: a").write("other/Chart.yaml", "name: b").commit();
    for file in inputs.iter().chain(&others) {
        repo.write(file, "a: b");
    }
    assert_eq!(repo.check("--base-ref HEAD").unchecked(), inputs);
}

#[test]
fn an_edit_to_sourceignore_changes_what_flux_lists() {
    let repo = Repo::new("");
    repo.write("cluster/app.yaml", flux("app", "app", "prune: true"));
    repo.write("app/job.yaml", JOB).write("app/claim.yaml", CLAIM).commit().write(".sourceignore", "claim.yaml\n");
    assert_eq!(repo.check("--base-ref HEAD").changes(), ["app#cluster/app.yaml:app delete PersistentVolumeClaim"]);
}

#[test]
fn every_format_tells_of_an_edit_that_was_not_checked() {
    let bumped = app(&format!("bases: ['{REMOTE}']"));
    bumped.commit().edit("app/kustomization.yaml", "v1", "v2");
    let encrypted = app("generators: [plugin.yaml]");
    encrypted.commit().write("app/keys.enc", "2");
    for (repo, file, flag) in
        [(bumped, "app/kustomization.yaml", "--allow-remote"), (encrypted, "app/keys.enc", "--baseline old.yaml")]
    {
        for format in ["human", "markdown", "json", "sarif", "github"] {
            let page = repo.run(&format!("check --base-ref HEAD --format {format}")).stdout;
            assert!(page.contains(file) && page.contains(flag), "{page}");
            assert!(!page.to_lowercase().contains("no changes") && !page.contains("0 changes"), "{page}");
        }
        let comment = repo.run("check --base-ref HEAD --format markdown").stdout;
        assert!(comment.lines().next().unwrap().contains("1 edited file not checked"), "{comment}");
        assert!(repo.run("diff --base-ref HEAD").stderr.contains(&format!("{file} is not checked")));
    }
}

#[test]
fn an_old_failure_hides_no_new_fault() {
    let start = || {
        let repo = app("");
        repo.write("old/kustomization.yaml", "resources: [gone.yaml]\n")
            .write("kustomization.yaml", "resources: [old, app]\n");
        repo.commit();
        repo
    };
    assert_eq!(new_image(&start()).new_rules(), ["immutable-change"]);
    for (old, new) in [("claim.yaml", "claim.yaml, typo.yaml"), ("]\n", "]\npatches: [{path: typo.yaml}]\n")] {
        let repo = start();
        let outcome = repo.edit("app/kustomization.yaml", old, new).check("--base-ref HEAD");
        assert_eq!((outcome.new_rules(), outcome.changes()), (vec!["render-error".to_owned()], vec![]));
    }
}

#[test]
fn what_the_base_had_already_changed_is_pending_and_hides_nothing_new() {
    let repo = app("");
    repo.run("record");
    repo.edit("app/job.yaml", "migrate:1", "migrate:2").commit().write("other/map.yaml", config_map("a"));
    let outcome = repo.check("--base-ref HEAD");
    let pending = outcome.each("changes", |it| format!("{} {}", it["kind"], it["pending"]));
    assert_eq!((outcome.status, pending), (0, vec![r#""Job" true"#.to_owned(), r#""ConfigMap" null"#.to_owned()]));
    assert!(repo.run("check --base-ref HEAD").stdout.contains("2 changes (1 pending from earlier)"));
    assert_eq!(repo.edit("app/job.yaml", "migrate:2", "migrate:3").check("--base-ref HEAD").status, 1);
}

#[test]
fn a_target_that_the_baseline_lacks_is_compared_with_the_base() {
    for more in ["", "generators: [plugin.yaml]"] {
        let repo = app(more);
        repo.write("other/map.yaml", config_map("a")).run("record other");
        assert_eq!(repo.commit().check("--base-ref HEAD").changes(), NONE);
        assert_eq!(new_image(&repo).changes(), ["app recreate Job"]);
        assert_eq!(repo.remove("app").check("--base-ref HEAD").changes().len(), 2);
    }
}
