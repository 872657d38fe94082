use serde_json::json;

use crate::fixtures::conflict;
use crate::gitops::{argo, fleet};
use crate::support::{Outcome, Repo};

#[test]
fn a_field_shows_who_overrode_whom() {
    let repo = conflict();
    repo.edit("prod/kustomization.yaml", "patches:", "namePrefix: prod-\npatches:");
    let expected = "\
Deployment/prod-api spec.replicas
  base/api.yaml:6  manifest     1  (overridden)
  prod/0.yaml:6    merge patch  5  (overridden)
  prod/1.yaml:6    merge patch  2  (wins)
";
    assert_eq!(repo.run("blame prod Deployment/api spec.replicas").stdout, expected);
    let listing = repo.run("blame prod deployment/prod-api").stdout;
    assert!(listing.contains("prod/1.yaml:6                replicas: 2  # overrides prod/0.yaml:6\n"), "{listing}");
}

#[test]
fn an_element_is_followed_through_indices_and_transformers() {
    let repo = conflict();
    repo.add(
        "=== top/kustomization.yaml
resources: [../prod]
images: [{name: api, newTag: '3'}]
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: api:2
      - op: add
        path: /spec/template/spec/containers/0
        value: {name: proxy, image: proxy:1}",
    );
    for field in ["spec.template.spec.containers[name=app].image", "/spec/template/spec/containers/1/image"] {
        let report = repo.run(&format!("blame top Deployment/api {field} --format json")).json();
        let chain = report["fields"][0]["chain"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["by"], it["value"], it["source"]["line"]]));
        assert_eq!(
            chain.collect::<Vec<_>>(),
            [json!(["manifest", "api:1", 17]), json!(["JSON patch", "api:2", 8]), json!(["images", "api:3", 2])]
        );
    }
}

#[test]
fn a_wrong_name_or_field_is_a_usage_error() {
    for (arguments, cause) in
        [("Deployment/apii", "did you mean Deployment/api?"), ("Deployment/api spec.nope", "no field spec.nope")]
    {
        let outcome = conflict().run(&format!("blame prod {arguments}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn secret_values_show_nowhere() {
    let repo = Repo::new(
        "=== kustomization.yaml
resources: [pod.yaml]
secretGenerator:
  - name: db
    literals: [password=first-hunter]
patches:
  - target: {kind: Secret}
    path: a.yaml
  - target: {kind: Secret}
    path: b.yaml
replacements:
  - source: {kind: Secret, fieldPath: data.password}
    targets: [{select: {kind: Pod}, fieldPaths: [spec.hostname]}]
=== pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {hostname: x, containers: [{name: app, image: app}]}}
=== a.yaml
- {op: replace, path: /data/password, value: secondhunter}
=== b.yaml
- {op: replace, path: /data/password, value: thirdhunter0}",
    );
    assert_eq!(repo.check("").findings(), ["conflicting-patches b.yaml:1"]);
    for command in [
        "check",
        "check --format json",
        "check --format markdown",
        "blame . Secret/db",
        "blame . Secret/db data.password",
        "blame . Secret/db --format json",
        "blame . Pod/app",
    ] {
        let outcome = repo.run(command);
        assert!(
            !outcome.stdout.is_empty()
                && !["hunter", "Zmlyc3Q"].iter().any(|secret| format!("{outcome:?}").contains(secret)),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_deployed_target_is_named_as_check_names_it_and_has_its_deployers_patches() {
    let repo = fleet();
    let patches =
        r#"patches: [{target: {kind: Job}, patch: '[{"op": "add", "path": "/spec/parallelism", "value": 4}]'}]"#;
    repo.edit("clusters/prod/jobs.yaml", "prune: true", patches);
    repo.edit("clusters/staging/jobs.yaml", "prune: true", "namePrefix: staging-");
    let name = "apps/jobs#clusters/prod/jobs.yaml:jobs";
    let targets = repo.check("").targets();
    assert!(targets.contains(&format!("{name} rendered")), "{targets:?}");
    let blame = format!("blame {name} Job/migrate spec.parallelism");
    assert!(repo.run(&blame).stdout.contains("clusters/prod/jobs.yaml:5  JSON patch  4  (wins)"));
    assert_eq!(Outcome::of(repo.commit().command(&blame).current_dir(repo.root().join("clusters"))).status, 0);
    let unknown = repo.run("blame apps/jobs#other Job/migrate");
    assert!(unknown.status == 2 && unknown.stderr.contains(name), "{unknown:?}");

    repo.remove("clusters").write("argo/jobs.yaml", argo("jobs", "apps/jobs", "name: in-cluster"));
    repo.edit("argo/jobs.yaml", "path: apps/jobs", &format!("path: apps/jobs, kustomize: {{{patches}}}"));
    assert!(repo.run("blame apps/jobs Job/migrate spec.parallelism").stdout.contains("argo/jobs.yaml:5"));
}
