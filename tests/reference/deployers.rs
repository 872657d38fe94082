//! Flux and Argo CD objects as targets.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::Repo;

const APP: &str = r#"
=== apps/web/kustomization.yaml
namePrefix: own-
resources: [web.yaml]
=== apps/web/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "shop:1"}]}}
=== apps/paused/kustomization.yaml
kind: Component
patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]
"#;

const REPLICAS: &str =
    r#"{target: {kind: Deployment}, patch: '[{"op": "replace", "path": "/spec/replicas", "value": 3}]'}"#;

fn flux(source: &str, spec: &str) -> String {
    format!(
        "=== cluster/web.yaml\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: web, namespace: flux-system}}\nspec:\n  sourceRef: {source}\n  {}\n  \
         interval: 5m\n  prune: true\n",
        spec.replace('\n', "\n  ")
    )
}

fn local_flux(spec: &str) -> String {
    flux("{kind: GitRepository, name: flux-system}", spec)
}

fn argo(url: &str, source: &str) -> String {
    format!(
        "=== cluster/web.yaml\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\n\
         spec:\n  source:\n    repoURL: {url}\n    {}\n  project: default\n  destination: {{name: in-cluster}}\n",
        source.replace('\n', "\n    ")
    )
}

/// The remote is only compared with, never contacted.
fn hosted(files: &str) -> Repo {
    let repo = Repo::new(files);
    repo.commit().git(&["remote", "add", "origin", "git@git.example:team/infra.git"]);
    repo
}

fn objects_below(path: &Path) -> Vec<Value> {
    if path.is_dir() {
        return std::fs::read_dir(path).unwrap().flat_map(|entry| objects_below(&entry.unwrap().path())).collect();
    }
    let record = serde_yaml::from_str::<Value>(&std::fs::read_to_string(path).unwrap()).unwrap_or_default();
    record.get("object").cloned().into_iter().collect()
}

/// The objects of one kind that the repository deploys, by name.
fn deployed(repo: &Repo, kind: &str) -> Vec<Value> {
    let recorded = repo.run("record");
    assert_eq!(recorded.status, 0, "{recorded:?}");
    let mut objects = objects_below(&repo.root().join(".patchlint/baseline"));
    objects.retain(|object| object["kind"] == kind);
    objects.sort_by_key(|object| object["metadata"]["name"].to_string());
    objects
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

fn customised_deployment() -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "eu-web-v2", "namespace": "prod", "labels": {"team": "shop"}},
        "spec": {"replicas": 3, "paused": true, "selector": {"matchLabels": {"app": "web"}}, "template": {
            "metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "mirror/shop:2"}]},
        }},
    })
}

#[test]
fn flux_adds_its_settings_to_the_folder() {
    let spec = format!(
        "path: ./apps/web\ntargetNamespace: prod\nnamePrefix: eu-\nnameSuffix: -v2\ncomponents: [../paused]\n\
         images: [{{name: shop, newName: mirror/shop, newTag: '2'}}]\ncommonMetadata: {{labels: {{team: shop}}}}\npatches: [{REPLICAS}]"
    );
    let repo = Repo::new(&(local_flux(&spec) + APP));
    assert_eq!(repo.check("").targets(), ["apps/web rendered", "cluster rendered"]);
    assert_eq!(deployed(&repo, "Deployment"), [customised_deployment()]);
}

#[test]
fn argo_adds_its_settings_to_the_folder() {
    let source = format!(
        "path: apps/web\nkustomize:\n  namespace: prod\n  namePrefix: eu-\n  nameSuffix: -v2\n  components: [../paused]\n  \
         images: [shop=mirror/shop:2]\n  commonLabels: {{team: shop}}\n  labelWithoutSelector: true\n  patches: [{REPLICAS}]"
    );
    let repo = hosted(&(argo("https://git.example/team/infra", &source) + APP));
    assert_eq!(deployed(&repo, "Deployment"), [customised_deployment()]);
}

#[test]
fn inline_patches_are_linted_where_they_stand() {
    let patches = format!("patches:\n- {REPLICAS}\n- {}", REPLICAS.replace('3', "4"));
    let in_argo = format!("path: apps/web\nkustomize:\n  {}", patches.replace('\n', "\n  "));
    for (object, line) in [(local_flux(&format!("path: apps/web\n{patches}")), 9), (argo("any", &in_argo), 11)] {
        let findings = Repo::new(&(object + APP)).check("").findings();
        assert_eq!(findings, [format!("conflicting-patches cluster/web.yaml:{line}")]);
    }
}

#[test]
fn flux_substitutes_the_variables_that_are_known() {
    let settings = "=== plain/settings.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  \
        known: ${zone}-${zone^^}\n  count: ${count}\n  other: x${other:=fallback}\n  escaped: $${zone} $zone\n  \
        cut: ${zone:1:2} ${zone/west/east} ${zone%-*} ${zone#eu-} ${zone^} ${#zone}\n---\n\
        apiVersion: v1\nkind: ConfigMap\ndata: {known: '${zone}'}\n\
        metadata: {name: b, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}\n";
    for (sources, other) in [("[]", "xfallback"), ("[{kind: Secret, name: cluster}]", "x${other:=fallback}")] {
        let spec =
            format!("path: plain\npostBuild: {{substitute: {{zone: eu-west, count: '3'}}, substituteFrom: {sources}}}");
        let maps = deployed(&Repo::new(&(local_flux(&spec) + settings)), "ConfigMap");
        let cut = "u- eu-east eu west Eu-west 7";
        assert_eq!(
            maps[0]["data"],
            json!({"known": "eu-west-EU-WEST", "count": 3, "other": other, "escaped": "${zone} $zone", "cut": cut})
        );
        assert_eq!(maps[1]["data"]["known"], "${zone}");
    }
}

#[test]
fn flux_takes_everything_below_a_folder_without_a_kustomization() {
    let loose = "=== apps/loose/job.yaml\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: loose}}\n";
    let repo = Repo::new(&(local_flux("path: apps\nnamePrefix: eu-") + loose + APP));
    std::fs::remove_dir_all(repo.root().join("apps/paused")).unwrap();
    assert_eq!(names(&deployed(&repo, "Deployment")), ["eu-loose", "eu-own-web"]);
}

#[test]
fn only_a_source_that_is_this_repository_is_followed() {
    for (url, name) in [("ssh://git@git.example/team/infra", "eu-web"), ("https://git.example/other/infra", "own-web")]
    {
        let source = format!(
            "=== cluster/source.yaml\napiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
             metadata: {{name: apps, namespace: flux-system}}\nspec: {{url: '{url}'}}\n"
        );
        let by_flux = flux("{kind: GitRepository, name: apps}", "path: apps/web\nnamePrefix: eu-") + &source;
        for objects in [by_flux, argo(url, "path: apps/web\nkustomize: {namePrefix: eu-}")] {
            assert_eq!(names(&deployed(&hosted(&(objects + APP)), "Deployment")), [name], "{url}");
        }
    }
}

#[test]
fn an_artifact_generator_is_followed_to_its_files() {
    let generator = "=== cluster/artifacts.yaml\napiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\n\
        metadata: {name: all, namespace: flux-system}\nspec:\n  sources: [{alias: repo, kind: GitRepository, name: flux-system}]\n  \
        artifacts: [{name: site, copy: [{from: '@repo/apps/web/**', to: '@artifact/live/'}]}]\n";
    let object = flux("{kind: ExternalArtifact, name: site}", "path: ./live\nnamePrefix: eu-");
    assert_eq!(names(&deployed(&Repo::new(&(object + generator + APP)), "Deployment")), ["eu-web"]);
}

#[test]
fn a_path_that_is_missing_fails_at_its_line() {
    let proof = local_flux("path: cluster").replace("web", "self");
    let repo = Repo::new(&(local_flux("path: absent") + &proof));
    assert_eq!(repo.check("").findings(), ["render-error cluster/web.yaml:6"]);
}

#[test]
fn a_chart_that_argo_renders_is_skipped() {
    let repo = Repo::new(&(argo("any", "path: chart") + "=== chart/Chart.yaml\nname: shop"));
    assert_eq!(repo.check("").targets(), ["chart skipped", "cluster rendered"]);
}

#[test]
fn what_flux_cannot_substitute_fails_the_target() {
    let script = "=== plain/a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: shop}\ndata:\n  run: |\n    a\n    ${b[@]}\n";
    for (post_build, findings) in [
        ("{substitute: {a: b}}", &["render-error plain/a.yaml:6"][..]),
        ("{substituteFrom: [{kind: Secret, name: a}]}", &["render-error plain/a.yaml:6"]),
        ("{substituteFrom: [{kind: Secret, name: a, optional: true}]}", &[]),
        ("{substitute: {}}", &[]),
        ("{substitute: {a-b: c}}", &["render-error cluster/web.yaml:7"]),
    ] {
        let repo = Repo::new(&(local_flux(&format!("path: plain\npostBuild: {post_build}")) + script));
        assert_eq!(repo.check("").findings(), findings, "{post_build}");
    }
}

#[test]
fn flux_rewrites_the_kustomization_at_its_path() {
    let with = |kustomization: &str| {
        let repo = Repo::new(&(local_flux("path: apps/web") + APP));
        repo.commit().write("apps/web/kustomization.yaml", kustomization).check("--base-ref HEAD")
    };
    for empty in ["", "kind: Kustomization\nresources:\n# - web.yaml\n"] {
        assert_eq!(with(empty).targets(), ["apps/web rendered", "cluster rendered"]);
    }
    let dropped = with("resources: [web.yaml]\nowner: shop\n");
    assert_eq!(dropped.targets(), ["apps/web rendered", "cluster rendered"]);
    assert!(dropped.stdout.contains("Flux drops the unknown field `owner`"), "{dropped:?}");
    assert_eq!(with("resource: [web.yaml]\n").findings(), ["render-error apps/web/kustomization.yaml:1"]);
}

#[test]
fn flux_cannot_inflate_a_chart_in_a_base_that_kustomize_can() {
    let files = "=== apps/web/kustomization.yaml\nresources: [../base]\n=== apps/own/kustomization.yaml\nresources: [../base]\n\
        === apps/base/kustomization.yaml\nhelmCharts: [{name: web}]";
    let outcome = Repo::new(&(local_flux("path: apps/web") + files)).check("");
    assert_eq!(outcome.targets(), ["apps/own skipped", "apps/web failed", "cluster rendered"]);
}

#[test]
fn an_inline_patch_keeps_its_lines_when_a_parent_fills_in_a_variable() {
    let patch = "path: apps/web\npatches:\n- patch: |\n    kind: Deployment\n    host: ${domain}\n    spec: a: b";
    let secret = "=== cluster/secret.yaml\napiVersion: v1\nkind: Secret\n\
        metadata: {name: site, namespace: flux-system}\nstringData: {domain: otter.example}\n";
    for (variables, line) in
        [("substitute: {domain: a.example}", 11), ("substituteFrom: [{kind: Secret, name: site}]", 8)]
    {
        let parent = local_flux(&format!("path: cluster\npostBuild: {{{variables}}}")).replace("web", "self");
        let outcome = Repo::new(&(local_flux(patch) + &parent + secret + APP)).check("");
        assert_eq!(outcome.findings(), [format!("render-error cluster/web.yaml:{line}")]);
        assert!(!outcome.stdout.contains("otter"));
    }
}

#[test]
fn the_nearest_sourceignore_decides() {
    let repo = Repo::new(&local_flux("path: apps/web"));
    for name in ["a", "b", "c"] {
        repo.write(
            &format!("apps/web/{name}.yaml"),
            format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n"),
        );
    }
    repo.write(".sourceignore", "a.yaml\nb.yaml\n").write("apps/.sourceignore", "!b.yaml\n");
    repo.write("apps/web/.sourceignore", "/owners.yaml\n").write("apps/web/owners.yaml", "team: shop\n");
    let targets = repo.check("").json()["targets"].as_array().unwrap().clone();
    let deployed = targets.iter().find(|target| !target["deployedBy"].is_null()).unwrap();
    assert_eq!((&deployed["status"], &deployed["resources"]), (&json!("rendered"), &json!(2)));
}
