//! What the comment and the terminal say first.

use crate::fixtures::{BASE, add_overlay};
use crate::gitops::{add_cluster, fleet, flux};
use crate::support::Repo;

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: api}\nspec:\n  replicas: 3\n  \
    selector: {matchLabels: {a: b}}\n  template:\n    metadata: {labels: {a: b}}\n    \
    spec: {containers: [{name: api, image: 'example.com/shop:1.4.2'}]}\n";

fn comment(repo: &Repo) -> String {
    repo.run("check --base-ref HEAD --format markdown").stdout
}

fn rows(comment: &str) -> Vec<&str> {
    comment.lines().filter(|line| line.starts_with("| ")).skip(1).collect()
}

#[test]
fn a_row_says_what_happens_to_an_app_in_all_its_clusters() {
    let repo = fleet();
    repo.write("apps/store/api.yaml", DEPLOYMENT).commit();
    repo.edit("apps/store/api.yaml", "replicas: 3", "replicas: 2");
    assert_eq!(
        rows(&comment(&repo)),
        ["| `store` | `prod`, `staging` | Deployment `api`: replicas `3` → `2`<br>No pods restart |"]
    );

    repo.edit("apps/store/api.yaml", "1.4.2", "1.5.0").edit("clusters/prod/kustomization.yaml", " jobs.yaml,", "");
    let comment = comment(repo.remove("clusters/prod/jobs.yaml"));
    assert!(
        comment.starts_with("### ✅ patchlint: no problems · 3 apps change in 2 clusters · needs a look\n"),
        "{comment}"
    );
    assert_eq!(
        rows(&comment),
        [
            "| `flux-system` | `prod` | ⚠️ **Deletes** Kustomization `jobs` |",
            "| `jobs` | `prod` | **Removed**<br>⚠️ **Deletes** Job `migrate` |",
            "| `store` | `prod`, `staging` | Deployment `api`: image `shop` `1.4.2` → `1.5.0`, replicas `3` → `2`<br>Pods restart |",
        ]
    );
    assert_eq!(comment.matches("```diff").count(), 1);
}

#[test]
fn a_run_that_leaves_out_an_app_which_the_change_reaches_is_not_routine() {
    let repo = fleet();
    repo.write("apps/store/api.yaml", DEPLOYMENT).commit().edit("apps/store/api.yaml", "1.4.2", "1.4.3");
    let is_routine = |arguments: &str| repo.check(&format!("--base-ref HEAD {arguments}")).json()["routine"] == true;
    assert!(is_routine("") && !is_routine("--only-cluster prod"));

    let repo = Repo::new(BASE);
    ["east", "west"].iter().for_each(|name| add_overlay(&repo, name, &[5]));
    repo.commit()
        .write("base/kustomization.yaml", repo.read("base/kustomization.yaml") + "commonAnnotations: {a: b}\n");
    let is_routine = |paths: &str| repo.check(&format!("--base-ref HEAD {paths}")).json()["routine"] == true;
    assert!(is_routine("base east west") && !is_routine("east"));
}

#[test]
fn a_version_is_compared_with_the_base_commit_where_the_baseline_is_older() {
    let repo = Repo::new("=== app/kustomization.yaml\nresources: [api.yaml]");
    repo.write("app/api.yaml", DEPLOYMENT).run("record");
    repo.edit("app/api.yaml", "1.4.2", "2.0.0").commit().edit("app/api.yaml", "2.0.0", "1.4.3");
    let outcome = repo.check("--base-ref HEAD");
    assert!(outcome.json()["baseline"].as_str().unwrap().contains(".patchlint"), "{outcome:?}");
    assert_eq!(
        outcome.each("attention", |it| format!("{} {}", it["kind"], it["from"])),
        [r#""downgrade" "example.com/shop:2.0.0""#]
    );
    assert_eq!(
        outcome.json()["images"],
        serde_json::json!({"added": ["example.com/shop:1.4.3"], "removed": ["example.com/shop:2.0.0"]})
    );
}

#[test]
fn what_is_left_running_is_in_its_apps_row() {
    let repo = fleet();
    repo.edit("clusters/prod/store.yaml", "prune: true", "prune: false").commit().remove("apps/store/map.yaml");
    let comment = comment(&repo);
    assert!(comment.contains("| `store` | `prod` | **Left running**: ConfigMap `store`, since "), "{comment}");
}

#[test]
fn a_refusal_gives_its_reason_once_and_no_targets_long_name() {
    let repo = fleet();
    add_cluster(&repo, "dev");
    repo.write("clusters/dev/jobs.yaml", flux("jobs", "apps/jobs", "namePrefix: dev-")).commit();
    repo.edit("apps/jobs/job.yaml", "migrate:1", "migrate:2");
    assert!(repo.check("--base-ref HEAD").stdout.contains("apps/jobs#clusters/dev/jobs.yaml:jobs"));
    for page in [comment(&repo), repo.run("check --base-ref HEAD").stdout] {
        assert!(page.matches("cannot change").count() == 1 && !page.contains(".yaml:jobs"), "{page}");
    }
}

#[test]
fn what_the_pull_request_does_not_touch_is_only_counted() {
    let repo = Repo::new(BASE);
    add_overlay(&repo, "old", &[5, 2]);
    repo.write("remote/kustomization.yaml", "resources: ['https://git.example.com/a//b?ref=v1']\n").commit();
    repo.write("extra/map.yaml", crate::fixtures::config_map("new"));
    let comment = comment(&repo);
    assert!(comment.starts_with("### ✅ patchlint: no new problems · 1 app changes · routine\n"), "{comment}");
    assert!(comment.contains("2 older findings, 1 unchecked target") && !comment.contains("remote"), "{comment}");
    for page in [comment, repo.run("check --base-ref HEAD").stdout] {
        assert!(!page.contains("conflicting-patches"), "{page}");
    }
    assert!(
        repo.run("check --base-ref HEAD --fail-on-existing").stdout.contains("existing error[conflicting-patches]")
    );
}

#[test]
fn one_lost_patch_is_one_finding_that_lists_its_fields() {
    let patch = |n: u8| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: api}}\nspec:\n  replicas: {n}\n  minReadySeconds: {n}\n"
        )
    };
    let repo = Repo::new("=== kustomization.yaml\nresources: [api.yaml]\npatches: [{path: a.yaml}, {path: b.yaml}]");
    repo.write("api.yaml", DEPLOYMENT).write("a.yaml", patch(5)).write("b.yaml", patch(7));
    for format in ["human", "markdown"] {
        let page = repo.run(&format!("check --format {format}")).stdout;
        assert!(page.contains("patchlint: 1 error") && page.matches("conflicting-patches").count() == 1, "{page}");
        assert!(
            page.contains("spec.replicas is set to 5") && page.contains("spec.minReadySeconds is set to 5"),
            "{page}"
        );
    }
    assert_eq!(repo.check("").findings().len(), 2);
}

#[test]
fn one_fault_that_each_overlay_has_a_copy_of_is_told_once() {
    let repo = Repo::new(BASE);
    ["east", "north", "west"].iter().for_each(|name| add_overlay(&repo, name, &[5, 2]));
    let comment = repo.run("check --format markdown").stdout;
    assert!(
        comment.starts_with("### ❌ patchlint: 1 error\n") && comment.contains("`east`, `north`, `west`"),
        "{comment}"
    );
    assert_eq!(repo.check("").findings().len(), 3);
}

#[test]
fn many_findings_are_grouped_by_rule_and_end_with_the_next_step() {
    let repo = Repo::new(BASE);
    (0..30).for_each(|number| add_overlay(&repo, &format!("overlay-{number:02}"), &[5 + number, 2]));
    repo.write("zero/kustomization.yaml", "resources: [gone.yaml]\n");
    let page = repo.run("check").stdout;
    let headings = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("error[")?.split(':').next()));
    assert_eq!(headings, ["render-error] 1 finding", "conflicting-patches] 30 findings"]);
    assert!(
        page.lines().count() < 25 && page.lines().last().unwrap().starts_with("Next: start with render-error"),
        "{page}"
    );

    let concise = repo.run("check --format concise").stdout;
    assert_eq!(concise.lines().count(), 31);
    assert!(
        concise.ends_with("zero/kustomization.yaml:1:13: error[render-error]: zero/gone.yaml does not exist\n"),
        "{concise}"
    );
}

#[test]
fn a_row_pairs_no_app_with_a_cluster_in_which_it_stays_the_same() {
    let repo = fleet();
    repo.write("apps/store/api.yaml", DEPLOYMENT)
        .write("apps/jobs/job.yaml", DEPLOYMENT.replace("api}", "worker}"))
        .commit();
    let patch = "patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/replicas, value: 0}'}]";
    repo.write("clusters/prod/store.yaml", flux("store", "apps/store", patch));
    repo.write("clusters/staging/jobs.yaml", flux("jobs", "apps/jobs", patch));
    let comment = comment(&repo);
    assert!(
        comment.contains("| `store` | `prod` | 👀 Deployment `api`") && comment.contains("| `jobs` | `staging` |"),
        "{comment}"
    );
}

#[test]
fn an_app_that_no_longer_builds_has_a_row_and_is_not_said_to_stay_the_same() {
    let repo = fleet();
    repo.commit().edit("apps/jobs/kustomization.yaml", "job.yaml", "job.yaml, gone.yaml");
    let comment = comment(&repo);
    assert!(comment.starts_with("### ❌ patchlint: 1 error · 1 app cannot be built\n"), "{comment}");
    assert_eq!(rows(&comment), ["| `jobs` | `prod`, `staging` | ❌ **Does not build**, so its changes are unknown |"]);
}

#[test]
fn images_and_replicas_are_never_among_the_updates_that_a_row_leaves_out() {
    let repo = Repo::new("");
    let names = ["a", "b", "c", "d", "e"];
    names.iter().for_each(|name| {
        _ = repo.write(&format!("{name}.yaml"), DEPLOYMENT.replacen("name: api", &format!("name: {name}"), 1))
    });
    repo.commit().edit("e.yaml", "1.4.2", "1.5.0");
    for name in &names[..4] {
        repo.edit(&format!("{name}.yaml"), "image:", &format!("workingDir: /{name}, image:"));
    }
    assert!(rows(&comment(&repo))[0].starts_with("| `.` | Deployment `e`: image `shop` `1.4.2` → `1.5.0`<br>"));
}

#[test]
fn many_unchecked_edits_share_a_row_and_the_summary_names_each() {
    let repo = Repo::new(BASE);
    let remote = |version| format!("resources: ['https://git.example.com/a//b?ref={version}']\n");
    let write_all = |version| {
        for number in 0..12 {
            repo.write(&format!("app{number}/kustomization.yaml"), remote(version));
        }
    };
    write_all("v1");
    repo.commit();
    write_all("v2");
    let comment = comment(&repo);
    assert!(comment.contains("12 edited files not checked") && !comment.contains("app9/"), "{comment}");
    assert_eq!(rows(&comment).len(), 1, "{comment}");
    let summary = repo.root().join("summary.md");
    repo.command("check --base-ref HEAD --format github").env("GITHUB_STEP_SUMMARY", &summary).output().unwrap();
    let summary = std::fs::read_to_string(summary).unwrap();
    assert!((0..12).all(|it| summary.contains(&format!("- `app{it}/kustomization.yaml`, since "))), "{summary}");
}

#[test]
fn an_untouched_target_adds_no_note() {
    let repo = Repo::new(BASE);
    let job = "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: run-}\n";
    repo.write("jobs/run.yaml", job).commit();
    repo.write("extra/map.yaml", crate::fixtures::config_map("new"));
    assert!(!comment(&repo).contains("generateName"));
    repo.edit("jobs/run.yaml", "run-", "once-");
    assert!(comment(&repo).contains("`generateName` has no identity"));
}

#[test]
fn a_new_object_that_may_be_refused_is_told_so_with_only_its_start() {
    let repo = Repo::new(BASE);
    repo.write(".patchlint.yaml", "diff: {kubernetesVersion: '1.99'}").commit();
    let data = String::from_iter((0..50).map(|it| format!("  key{it}: a\n")));
    repo.write(
        "extra/map.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\nzzz: 1\ndata:\n{data}"),
    );
    let comment = comment(&repo);
    assert!(comment.contains("ConfigMap `a` **may be refused**") && comment.contains("lines not shown"), "{comment}");
}

#[test]
fn an_unknown_field_is_called_refused_only_if_flux_sends_it() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: api}\nrule: []\n";
    let misspelt = DEPLOYMENT.replace("replicas: 3", "replica: 3");
    let with_wrong_type = DEPLOYMENT.replace("replicas: 3", "replica: 3\n  paused: 7");
    for (manifest, is_dropped) in [(misspelt.as_str(), true), (with_wrong_type.as_str(), false), (role, false)] {
        let repo = fleet();
        let comment = comment(repo.commit().write("apps/store/api.yaml", manifest));
        assert_eq!(comment.contains("**has a field that Flux drops**"), is_dropped, "{comment}");
        assert_eq!(comment.contains("**is refused**"), !is_dropped, "{comment}");
        let outcome = repo.check("--base-ref HEAD");
        assert_eq!((outcome.status, outcome.stdout.contains("the server refuses this")), (1, !is_dropped));
    }
}

#[test]
fn a_certain_refusal_borrows_no_doubt_from_a_neighbour() {
    let service = |name: &str, port: &str| {
        format!(
            "apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec:\n  type: NodePort\n  ports:\n  - {port}\n---\n"
        )
    };
    let repo = Repo::new(BASE);
    repo.commit();
    let certain = service("api", "port: 99999 # patchlint: allow invalid-resource");
    repo.write("extra/services.yaml", certain + &service("api-ext", "{port: 80, nodePort: 8080}"));
    let comment = comment(&repo);
    assert!(comment.contains("Service `api` **is refused**: "), "{comment}");
    assert!(comment.contains("Service `api-ext` **may be refused**"), "{comment}");
    let uncertain = repo.check("--base-ref HEAD").each("changes", |it| format!("{} {}", it["name"], it["uncertain"]));
    assert_eq!(uncertain, [r#""api" null"#, r#""api-ext" true"#]);
}
