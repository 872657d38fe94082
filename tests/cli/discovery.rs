//! What counts as a target.

mod excuses;
mod partial;

use crate::fixtures::{BASE, CONFLICT, NONE, add_overlay, config_map, conflict, replicas};
use crate::support::{Outcome, Repo};

#[test]
fn targets_are_outermost_kustomizations_and_folders_that_none_reads() {
    let repo = conflict();
    repo.write("plain/a.yml", config_map("a"))
        .write("plain/b.json", r#"{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "b"}}]}"#)
        .write("base/leftover.yaml", config_map("leftover"))
        .write("extras/kustomization.yaml", "kind: Component\nnamePrefix: x-\n");
    let outcome = repo.check("");
    assert_eq!(outcome.targets(), ["plain rendered", "prod rendered"]);
    assert_eq!(outcome.json()["targets"][0]["resources"], 2);
    assert!(outcome.json()["notes"][0].as_str().unwrap().contains("extras"));
    assert_eq!((outcome.findings(), outcome.status), (CONFLICT.map(String::from).to_vec(), 1));
}

#[test]
fn a_search_passes_over_what_is_no_manifest() {
    let repo = Repo::new(
        "=== .github/workflows/ci.yml\non: push\njobs: {}\n\
         === compose.yaml\nservices:\n  web:\n    image: web\n\
         === chart/Chart.yaml\napiVersion: v2\nname: web\n\
         === chart/values.yaml\nkind: Deployment\n\
         === chart/templates/web.yaml\napiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n\
         === jinja/web.yaml\napiVersion: v1\nkind: Service\n{% if a %}\nmetadata: {}\n\
         === tools/kind.yaml\napiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n\
         === package.json\n{not json\n\
         === .gitignore\nbuilt/\n",
    );
    repo.write("built/out.yaml", "apiVersion: v1\nkind: [\n").write("plain/a.yaml", config_map("a"));
    for _ in ["outside git", "in git"] {
        let outcome = repo.check("");
        assert_eq!((outcome.targets(), outcome.status), (vec!["plain rendered".to_owned()], 0));
        assert!(outcome.json()["notes"][0].as_str().unwrap().contains("jinja/web.yaml"));
        repo.commit();
    }
}

#[test]
fn a_broken_manifest_is_reported_and_the_others_go_on() {
    let repo = conflict();
    repo.write("plain/bad.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n data: x\n");
    let outcome = repo.check("");
    assert_eq!(outcome.targets(), ["plain failed", "prod rendered"]);
    assert_eq!(outcome.findings(), ["render-error plain/bad.yaml:5", CONFLICT[0]]);
}

#[test]
fn a_broken_base_is_one_finding_for_all_its_overlays() {
    let repo = conflict();
    add_overlay(&repo, "staging", &[3]);
    repo.edit("base/kustomization.yaml", "resources", "resourcse");
    let outcome = repo.check("");
    assert_eq!(outcome.findings(), ["render-error base/kustomization.yaml:1", CONFLICT[0]]);
    assert_eq!(outcome.json()["findings"][0]["targets"], serde_json::json!(["prod", "staging"]));
    assert!(outcome.stdout.contains("did you mean `resources`?"));
}

#[test]
fn nothing_to_check_is_no_pass() {
    let repo = Repo::new("=== README.md\nhello\n");
    for (arguments, cause) in [("check", "nothing to check"), ("check missing", "missing does not exist")] {
        let outcome = repo.run(arguments);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
    assert_eq!(repo.run_with_input("check -", "").status, 2);
}

#[test]
fn paths_in_reports_start_at_the_repository_root() {
    let repo = conflict();
    repo.commit();
    assert_eq!(
        Outcome::of(repo.command("check --format json").current_dir(repo.root().join("prod"))).findings(),
        CONFLICT
    );
    assert_eq!(repo.check("prod/kustomization.yaml").findings(), CONFLICT);
}

#[test]
fn patch_sets_need_no_kustomization() {
    let repo = Repo::new(BASE);
    repo.write("patches/a.yaml", replicas(5)).write("patches/b.yaml", replicas(2));
    let expected = ["conflicting-patches patches/b.yaml:6"];
    assert_eq!(repo.check("base/api.yaml --patch patches/a.yaml patches/b.yaml").findings(), expected);
    assert_eq!(repo.check("base --patch patches/a.yaml").findings(), NONE);
    let piped =
        repo.run_with_input("check - --format json --patch patches/a.yaml patches/b.yaml", &repo.read("base/api.yaml"));
    assert_eq!(piped.findings(), expected);
    repo.write(
        ".patchlint.yaml",
        "patchSets:\n  - name: api\n    manifests: [base]\n    patches: [patches/a.yaml, patches/b.yaml]\n",
    );
    assert_eq!(
        (repo.check("").targets(), repo.check("").findings()),
        (vec!["api rendered".to_owned()], vec![expected[0].to_owned()])
    );
}
