//! Which build failures count, and which YAML a search passes over.

use crate::fixtures::{BASE, CONFLICT, NONE, add_overlay, config_map, conflict, replicas};
use crate::gitops::{JOB, argo, fleet, flux};
use crate::support::{Outcome, Repo, text};

fn verdicts(outcome: &Outcome) -> Vec<String> {
    outcome.each("findings", |it| format!("{} {}", text(&it["severity"]), text(&it["locations"][0]["file"])))
}

fn with_overlay(kustomization: &str) -> Repo {
    let repo = Repo::new(BASE);
    repo.write(".gitignore", "*.env\n!kept.env\n").write("good/kustomization.yaml", "resources: [../base]\n");
    repo.write("odd/kustomization.yaml", kustomization);
    repo
}

const EXCUSED: [&str; 6] = [
    "resources: [../base]\nsecretGenerator: [{name: a, envs: [local.env]}]\n",
    "resources:\n  - ../${STAGE}\n",
    "resources: [../base]\n{% if a %}\n",
    "resources: [../base]\nreplicas: [{name: api, count: '${COUNT}'}]\nnamespace: {{ name }}\n",
    "resources: [../base]\npatches: [patch.yaml]\n",
    "kind: Kustomization\n",
];

#[test]
fn evidence_makes_a_failure_a_warning() {
    for kustomization in EXCUSED {
        let outcome = with_overlay(kustomization).check("");
        assert_eq!(verdicts(&outcome), ["warning odd/kustomization.yaml"], "{kustomization}");
        assert_eq!(outcome.targets(), ["good rendered", "odd skipped"]);
    }
}

#[test]
fn a_target_that_is_named_deployed_or_built_at_the_base_has_no_excuse() {
    for kustomization in EXCUSED {
        assert_eq!(with_overlay(kustomization).check("odd").status, 1, "named: {kustomization}");
        let deployed = with_overlay(kustomization);
        assert_eq!(deployed.write("argocd/odd.yaml", argo("odd", "odd", "")).check("").status, 1, "{kustomization}");
        let broken = with_overlay("resources: [../base]\n");
        broken.commit().write("odd/kustomization.yaml", kustomization);
        assert_eq!(broken.check("--base-ref HEAD").status, 1, "broken: {kustomization}");
    }
}

#[test]
fn a_missing_file_that_a_script_writes_is_a_warning() {
    for (script, command, status) in [
        ("hack/get.sh", "curl -L $URL > odd/release.yaml", 0),
        ("Makefile", "\t@cp $(RELEASE) $(ROOT)/odd/release.yaml && echo done", 0),
        (".github/workflows/cd.yaml", "- run: helm template . | tee \"${{ github.workspace }}/odd/release.yaml\"", 0),
        ("odd/get.sh", "wget -O ./release.yaml $URL", 0),
        ("hack/get.sh", "curl -L $URL >release.yaml", 1),
        ("hack/get.sh", "curl -L $URL > other/odd/release.yaml", 1),
        ("hack/get.sh", "# curl -L $URL > odd/release.yaml", 1),
        ("hack/get.sh", "cp odd/release.yaml /tmp", 1),
    ] {
        let repo = with_overlay("resources: [release.yaml]\n");
        let outcome = repo.write(script, format!("{command}\n")).check("");
        assert_eq!(outcome.status, status, "{command}");
        let helps = outcome.each("findings", |it| text(&it["help"]).to_owned());
        assert_eq!(helps[0].starts_with(&format!("{script}:1 makes")), status == 0, "{command}");
        assert_eq!(repo.check("odd").status, 1, "named: {command}");
    }
}

#[test]
fn only_a_configuration_may_have_unknown_fields() {
    let repo = with_overlay("resources: [../base]\nconfigurations: [params.yaml]\n");
    repo.write("odd/params.yaml", "varReference: [{path: spec/a, apiGroup: b}]\n");
    assert_eq!(verdicts(&repo.check("")), ["warning odd/params.yaml"]);
    assert_eq!(verdicts(&with_overlay("resource: [../base]\n").check("")), ["error odd/kustomization.yaml"]);
}

#[test]
fn no_merge_is_judged_without_its_schema() {
    let patch = |name| {
        format!("- patch: '{{apiVersion: a.io/v1, kind: A, metadata: {{name: a}}, list: [{{name: {name}}}]}}'\n")
    };
    let repo = with_overlay(&format!("resources: [../schema, a.yaml]\npatches:\n{}{}", patch("b"), patch("c")));
    repo.write("odd/a.yaml", "apiVersion: a.io/v1\nkind: A\nmetadata: {name: a}\n");
    repo.write("schema/kustomization.yaml", "openapi: {path: absent.json}\n");
    assert_eq!(verdicts(&repo.check("odd")), ["error schema/kustomization.yaml"]);
}

#[test]
fn a_name_or_braces_in_a_string_are_no_evidence() {
    for kustomization in [
        "resources: [../base, absent.yaml]\ncommonAnnotations:\n  a: '{{ b }}'\n",
        "resources: [../base]\nsecretGenerator: [{name: a, envs: [kept.env]}]\n",
    ] {
        let repo = with_overlay(kustomization);
        assert_eq!(repo.rename("odd", "templates").check("").status, 1, "{kustomization}");
    }
}

#[test]
fn the_rest_of_a_target_with_an_ignored_input_is_checked() {
    let repo = conflict();
    repo.write(".gitignore", "local.yaml\n").edit("prod/kustomization.yaml", "../base", "../base\n  - local.yaml");
    assert_eq!(repo.check("").findings(), [CONFLICT[0], "render-error prod/kustomization.yaml:3"]);
    repo.edit("prod/kustomization.yaml", "local.yaml", "local.yaml\n  - typo.yaml");
    assert!(verdicts(&repo.check("")).contains(&"error prod/kustomization.yaml".to_owned()));
}

#[test]
fn a_failure_beside_a_template_counts_unless_most_neighbours_fail() {
    let repo = Repo::new(BASE);
    repo.write("tree/a/kustomization.yaml", "namespace: {{ a }}\n")
        .write("tree/b/kustomization.yaml", "resources: [../x]");
    assert_eq!(repo.check("").status, 0);
    repo.write("tree/c/kustomization.yaml", "resources: [../../base]");
    assert_eq!(repo.check("").status, 1);
}

#[test]
fn a_missing_path_counts_only_if_its_object_is_at_work_here() {
    let other_branch = argo("next", "absent", "").replace("path:", "targetRevision: next, path:");
    let unreached = fleet();
    unreached.write("attic/old.yaml", flux("old", "absent", ""));
    let assumed = Repo::new(BASE);
    assumed.write("guide/sync.yaml", flux("example", "absent", ""));
    let branch = Repo::new(BASE);
    branch.write("argocd/next.yaml", other_branch).commit().git(&[
        "remote",
        "add",
        "origin",
        "https://git.example/infra",
    ]);
    for (repo, why) in [(&unreached, "root reaches"), (&assumed, "another repository"), (&branch, "another branch")] {
        let outcome = repo.check("");
        assert!(outcome.findings().is_empty() && outcome.json()["notes"].to_string().contains(why), "{outcome:?}");
    }
    assert_eq!(assumed.write("guide/base.yaml", flux("base", "base", "")).check("").status, 1);
    assert_eq!(branch.edit("argocd/next.yaml", "targetRevision: next", "targetRevision: main").check("").status, 1);
}

#[test]
fn exclude_covers_a_deployed_folder() {
    let repo = fleet();
    repo.commit().write("apps/jobs/kustomization.yaml", "resources: [generated.yaml]\n");
    let outcome = repo.write(".patchlint.yaml", "exclude: [apps/jobs]\n").check("--base-ref HEAD");
    assert_eq!((outcome.findings(), outcome.changes()), (vec![], vec![]));
}

#[test]
fn parts_of_manifests_are_passed_over_unless_they_are_named() {
    let assertion = "{apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Running}}";
    let nameless = "{apiVersion: v1, kind: Service, metadata: {labels: {a: b}}, spec: {ports: [{port: 80}]}}";
    for fragment in [&replicas(3), assertion, nameless] {
        let repo = Repo::new(BASE);
        let outcome = repo.commit().write("loose/part.yaml", fragment).check("--base-ref HEAD");
        assert_eq!((outcome.targets(), outcome.findings()), (vec!["base rendered".to_owned()], vec![]), "{fragment}");
        assert_eq!(outcome.json()["unchecked"][0]["path"], "loose/part.yaml");
        assert!(repo.check("loose/part.yaml").targets()[0].starts_with("loose/part.yaml"), "{fragment}");
    }
}

#[test]
fn a_file_whose_entry_is_commented_out_is_no_target() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "prod", &[2]);
    repo.write("prod/later/map.yaml", config_map("later"));
    assert_eq!(repo.check("").targets(), ["prod rendered", "prod/later rendered"]);
    repo.edit("prod/kustomization.yaml", "patches:", "patches:\n#  - path: later/map.yaml");
    assert_eq!(repo.check("").targets(), ["prod rendered"]);
}

#[test]
fn a_damaged_manifest_is_broken_and_not_deleted() {
    let latin = [b"# caf\xe9\n", JOB.as_bytes()].concat();
    let braces = format!("{JOB}  a: '{{{{ b }}}}'\n");
    let damages = [
        JOB.replace("apiVersion", "apiversion"),
        JOB.replace("kind: Job\n", ""),
        JOB.replace("name: m", "nmae: m"),
        braces,
    ];
    for damaged in damages.map(String::into_bytes).into_iter().chain([latin]) {
        let repo = Repo::new("");
        repo.write("k8s/job.yaml", JOB).write("k8s/map.yaml", config_map("a")).commit().write("k8s/job.yaml", &damaged);
        let outcome = repo.check("--base-ref HEAD");
        assert_eq!((verdicts(&outcome), outcome.changes()), (vec!["error k8s/job.yaml".to_owned()], vec![]));
        repo.write("k8s/job.yaml", JOB).run("record");
        assert_eq!(repo.write("k8s/job.yaml", &damaged).check("").changes(), NONE);
    }
}

#[test]
fn a_misnamed_kustomization_is_broken_and_not_deleted() {
    for name in ["kustomisation.yaml", "kustomizaton.yml"] {
        let repo = with_overlay("resources: [../base]\nnamespace: odd\n");
        repo.commit().rename("odd/kustomization.yaml", &format!("odd/{name}"));
        let outcome = repo.check("--base-ref HEAD");
        assert_eq!((outcome.status, outcome.changes()), (1, vec![]));
    }
}

#[test]
fn a_refusal_of_plain_files_that_no_deployer_reaches_is_a_warning() {
    let repo = fleet();
    repo.write("docs/job.yaml", JOB).commit().edit("docs/job.yaml", "migrate:1", "migrate:2");
    assert_eq!(verdicts(&repo.check("--base-ref HEAD")), ["warning docs/job.yaml"]);
    assert_eq!(repo.check("docs/job.yaml --base-ref HEAD").status, 1);
}

#[test]
fn nothing_is_said_of_comparing_when_nothing_is_compared() {
    let repo = Repo::new("");
    repo.write("releases/1.yaml", JOB).write("releases/2.yaml", JOB).commit();
    assert!(!repo.run("check").stdout.contains("compared"));
    repo.edit("releases/2.yaml", "migrate:1", "migrate:2");
    assert!(repo.check("--base-ref HEAD").stdout.contains("only the last is compared"));
    assert_eq!(
        repo.edit("releases/1.yaml", "migrate:1", "migrate:3").check("--base-ref HEAD").unchecked(),
        ["releases/1.yaml"]
    );
}
