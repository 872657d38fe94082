//! What one Application or Flux Kustomization renders.

#[allow(dead_code)]
mod cases;

use serde_json::{Value, json};

use crate::fixtures::config_map;
use crate::support::{Outcome, Repo, text};
use cases::{Tool, built_by_patchlint, difference};

const WEB: &str = "=== top/kustomization.yaml\nresources: [web.yaml]\nimages: [{name: web, newName: mirror/web}]\n\
    === top/web.yaml\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: live}\nspec:\n  \
    selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    \
    spec: {containers: [{name: app, image: 'web:1'}]}\n";

fn map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, namespace: live}}\n")
}

fn image(repo: &Repo) -> String {
    text(&built_by_patchlint(repo).unwrap()[0]["spec"]["template"]["spec"]["containers"][0]["image"]).to_owned()
}

fn names(repo: &Repo) -> Vec<String> {
    built_by_patchlint(repo).unwrap().iter().map(|it| text(&it["metadata"]["name"]).to_owned()).collect()
}

fn changes(report: &Outcome) -> Vec<String> {
    report.each("changes", |it| format!("{} {}", text(&it["action"]), text(&it["name"])))
}

fn instance(spec: &Value) -> String {
    let metadata = json!({"name": "flux", "namespace": "flux-system"});
    let object =
        json!({"apiVersion": "fluxcd.controlplane.io/v1", "kind": "FluxInstance", "metadata": metadata, "spec": spec});
    serde_yaml::to_string(&object).unwrap()
}

fn controller(version: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: kustomize-controller, namespace: flux-system}}\n\
         spec:\n  selector: {{matchLabels: {{a: b}}}}\n  template:\n    metadata: {{labels: {{a: b}}}}\n    \
         spec: {{containers: [{{name: manager, image: 'mirror/kustomize-controller:{version}'}}]}}\n"
    )
}

fn git_source(ignore: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {{name: flux-system, namespace: flux-system}}\n\
         spec:\n  url: {}\n  ignore: {ignore:?}\n",
        cases::URL
    )
}

#[test]
fn each_case_renders_as_its_controller_did() {
    let mut differences = Vec::new();
    for case in [Tool::Argo, Tool::Flux].into_iter().flat_map(|tool| tool.cases().1) {
        let found = difference(&case.recorded.expect("a recording"), &built_by_patchlint(&case.repo));
        differences.extend(found.map(|found| format!("{}: {found}", case.title)));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_new_override_file_changes_its_target() {
    for name in [".argocd-source.yaml", ".argocd-source-shop.yaml", ".argocd-source-argocd_shop.yaml"] {
        let repo = Tool::Argo.repo(&json!({}), WEB);
        repo.commit().write(&format!("top/{name}"), "kustomize: {images: ['web:2']}\n");
        let report = repo.check("--base-ref HEAD");
        assert_eq!((changes(&report), report.findings()), (vec!["update web".to_owned()], vec![]), "{name}");
    }
}

#[test]
fn an_override_file_changes_only_its_own_application() {
    let mut other = Tool::Argo.object(&json!({}));
    (other["metadata"]["name"], other["spec"]["destination"]["name"]) = ("mall".into(), "far".into());
    for name in ["shop", "mall"] {
        let repo = Tool::Argo.repo(&json!({}), WEB);
        repo.write("cluster/mall.yaml", other.to_string()).commit();
        let report = repo
            .write(&format!("top/.argocd-source-{name}.yaml"), "kustomize: {images: ['web:2']}\n")
            .check("--base-ref HEAD");
        assert_eq!(
            report.each("changes", |it| format!("{} {}", text(&it["action"]), text(&it["deployedBy"]["name"]))),
            [format!("update {name}")]
        );
    }
}

#[test]
fn the_revision_is_no_invalid_value() {
    let labels = json!({"commit": "$ARGOCD_APP_REVISION_SHORT"});
    let settings =
        json!({"commonLabels": labels, "labelWithoutSelector": true, "images": ["web:$ARGOCD_APP_REVISION"]});
    let repo = Tool::Argo.repo(&json!({}), WEB);
    repo.commit().write("cluster/shop.yaml", Tool::Argo.object(&json!({"kustomize": settings})).to_string());
    let report = repo.check("--base-ref HEAD");
    assert!(report.findings().is_empty() && changes(&report).contains(&"update web".to_owned()), "{report:?}");
    assert_eq!(image(&repo), "web:${ARGOCD_APP_REVISION}");
}

#[test]
fn a_refused_label_is_shown_at_both_places() {
    let files = WEB.replace("images:", "commonLabels: {team: a}\nimages:");
    let report = Tool::Argo.repo(&json!({"kustomize": {"commonLabels": {"team": "b"}}}), &files).check("").json();
    let places = report["findings"][0]["locations"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(places.iter().map(|it| text(&it["file"]))),
        ["cluster/shop.yaml", "top/kustomization.yaml"]
    );
    assert!(text(&report["findings"][0]["message"]).contains("forceCommonLabels"));
}

#[test]
fn empty_settings_choose_no_tool() {
    for settings in [json!({"directory": {"recurse": false}}), json!({"helm": {}, "directory": {"jsonnet": {}}})] {
        assert_eq!(image(&Tool::Argo.repo(&settings, WEB)), "mirror/web:1");
    }
}

#[test]
fn the_edit_of_a_hook_without_a_name_is_shown() {
    let hook = "=== top/job.yaml\napiVersion: batch/v1\nkind: Job\n\
        metadata: {generateName: migrate-, annotations: {argocd.argoproj.io/hook: PreSync}}\n\
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'migrate:1'}]}}}\n";
    let repo = Tool::Argo.repo(&json!({}), hook);
    let report = repo.commit().edit("top/job.yaml", "migrate:1", "migrate:2").check("--base-ref HEAD");
    assert_eq!(report.status, 0, "{report:?}");
    assert_eq!(report.each("changes", |it| text(&it["name"]).to_owned()), ["migrate-"]);
    assert!(report.json()["changes"].to_string().contains("migrate:2"));
}

#[test]
fn a_directory_tells_of_what_is_no_manifest() {
    let repo = Tool::Argo.repo(&json!({"directory": {"recurse": true}}), WEB);
    repo.commit().edit("top/kustomization.yaml", "resources:", "kind: Kustomization\nresources:");
    let report = repo.check("--base-ref HEAD");
    assert!(report.status == 0 && report.stdout.contains("this Kustomization is no manifest"), "{report:?}");
}

#[test]
fn a_recorded_baseline_stops_a_directory() {
    let repo = Tool::Argo.repo(&json!({"path": ".", "directory": {"recurse": true}}), "");
    repo.write("a.yaml", map("a")).write(".patchlint.yaml", "exclude: [docs]\n").commit();
    repo.git(&["remote", "add", "origin", cases::URL]);
    assert!(repo.check("").findings().is_empty() && repo.run("record").status == 0);
    assert_eq!(repo.check("").new_rules(), ["render-error"]);
    repo.edit("cluster/shop.yaml", "recurse: true", "recurse: true\n      exclude: '*.patchlint/*'");
    assert!(repo.check("").findings().is_empty());
}

#[test]
fn a_folder_that_a_plugin_renders_is_still_compared() {
    let repo = Tool::Argo.repo(&json!({"plugin": {"name": "vault"}}), WEB);
    let report = repo.commit().edit("top/web.yaml", "web:1", "web:2").check("--base-ref HEAD");
    assert_eq!(changes(&report), ["update web"]);
    assert!(report.targets().contains(&"top#cluster/shop.yaml:shop skipped".to_owned()), "{report:?}");
}

#[test]
fn an_ignored_file_that_is_listed_fails_the_build() {
    let repo = Tool::Flux.repo(&json!({}), WEB);
    let report = repo.commit().write(".sourceignore", "# big\nweb.yaml\n").check("--base-ref HEAD");
    assert_eq!((report.status, report.findings()), (1, vec!["render-error top/kustomization.yaml:1".to_owned()]));
    let pattern = &report.json()["findings"][0]["locations"][1];
    assert_eq!((&pattern["file"], &pattern["line"]), (&json!(".sourceignore"), &json!(2)));
    // Unlike git, Flux lets a later pattern bring back what lies in an ignored folder.
    for patterns in ["/*\n!/top/\n", "*.yaml\n!/top/\n", "/top/\n!*.yaml\n"] {
        assert_eq!(names(repo.write(".sourceignore", patterns)), ["web"], "{patterns}");
    }
}

#[test]
fn any_pattern_ends_the_default_ones() {
    let files = "=== top/kustomization.yaml\nnamespace: live\nconfigMapGenerator: [{name: a, files: [icon=logo.png]}]\n\
        === top/logo.png\nx";
    let repo = Tool::Flux.repo(&json!({}), files);
    assert_eq!(repo.check("").findings(), ["render-error top/kustomization.yaml:2"]);
    assert!(repo.write("docs/.sourceignore", "*.md\n").check("").findings().is_empty());
}

#[test]
fn the_patterns_of_a_source_come_last() {
    let repo = Tool::Flux.repo(&json!({}), "=== top/.sourceignore\na.yaml\n");
    repo.write("top/a.yaml", map("a")).write("top/b.yaml", map("b")).write("cluster/source.yaml", git_source(""));
    assert_eq!(names(&repo), ["b"]);
    repo.commit().write("cluster/source.yaml", git_source("!a.yaml\nb.yaml\n"));
    let found = changes(&repo.check("--base-ref HEAD"));
    assert!(["create a", "delete b"].iter().all(|change| found.contains(&(*change).to_owned())), "{found:?}");
    repo.write("cluster/source.yaml", git_source("/*\n!/cluster\n"));
    assert!(built_by_patchlint(&repo).unwrap_err().contains("Flux does not get top, since the pattern `/*`"));
    // Another cluster's source of that name may be the one.
    assert_eq!(names(repo.write("cluster/other.yaml", git_source(""))), ["b"]);
}

#[test]
fn patchlints_own_files_stop_a_scan() {
    let repo = Tool::Flux.repo(&json!({"path": "./"}), "=== .sops.yaml\ncreation_rules: []\n");
    repo.write("a.yaml", map("a")).commit().write(".patchlint.yaml", "exclude: [docs]\n");
    let report = repo.write("b.yaml", map("b")).check("--base-ref HEAD");
    assert_eq!((report.status, changes(&report)), (1, vec!["create b".to_owned()]), "{report:?}");
    let help = text(&report.json()["findings"][0]["help"]).to_owned();
    assert!(help.starts_with("add `.patchlint.yaml` to .sourceignore") && help.contains("`.sops.yaml`"), "{help}");

    repo.write(".sourceignore", ".patchlint.yaml\n.sops.yaml\n");
    assert!(repo.check("").findings().is_empty());
    assert!(repo.run("record").stderr.contains("add `.patchlint/` to .sourceignore"));
    assert_eq!(repo.check("").new_rules(), ["render-error"]);
    repo.write(".sourceignore", ".patchlint.yaml\n.sops.yaml\n.patchlint/\n");
    assert!(!repo.run("record").stderr.contains(".sourceignore") && repo.check("").findings().is_empty());
}

#[test]
fn image_entries_merge_in_later_controllers() {
    let by_instance = |version| instance(&json!({"distribution": {"version": version}}));
    for (installed, expected) in [
        (config_map("none"), "web:2"),
        (controller("v1.9.3"), "web:2"),
        (controller("v1.9.4"), "mirror/web:2"),
        (controller("v1.10.0@sha256:abc"), "mirror/web:2"),
        (by_instance("2.x"), "mirror/web:2"),
        (by_instance("v2.9.2"), "web:2"),
        (by_instance("2.9.x"), "mirror/web:2"),
    ] {
        let repo = Tool::Flux.repo(&json!({"images": [{"name": "web", "newTag": "2"}]}), WEB);
        repo.write("cluster/flux/installed.yaml", &installed);
        if !installed.contains("none") {
            repo.write("other/flux/installed.yaml", controller("v1.0.0"));
        }
        assert_eq!(image(&repo), expected, "{installed}");
    }
}

#[test]
fn an_upgrade_fails_on_an_undefined_variable() {
    let files = format!("=== top/a.yaml\n{}data:\n  a: x${{a}}${{b:=c}}$${{d}}\n  b: x${{b}}\n", map("a"));
    let repo = Tool::Flux.repo(&json!({"postBuild": {"substitute": {"a": "b"}}}), &files);
    repo.write("cluster/flux/all.yaml", controller("v1.8.5")).commit();
    let warning = ["undefined-variable top/a.yaml:6"];
    assert_eq!(repo.check("").findings(), warning);
    let report = repo.write("cluster/flux/all.yaml", controller("v1.9.0")).check("--base-ref HEAD");
    assert_eq!((report.status, report.findings()), (1, vec!["render-error top/a.yaml:6".to_owned()]));
    let gate = "resources: [all.yaml]\npatches:\n- target: {kind: Deployment}\n  patch: |\n    - op: add\n      \
        path: /spec/template/spec/containers/0/args\n      value: [--feature-gates=StrictPostBuildSubstitutions=false]\n";
    assert_eq!(repo.write("cluster/flux/kustomization.yaml", gate).check("").findings(), warning);
}

#[test]
fn the_fields_of_later_controllers_are_read() {
    let spec = json!({"postBuild": {"substituteStrategy": "Always"}, "buildMetadata": ["originAnnotations"]});
    let repo = Tool::Flux.repo(&spec, &format!("=== top/a.yaml\n{}data: {{a: 'x${{a:=b}}'}}\n", map("a")));
    for (version, value, has_origin) in [("v1.9.0", "xb", true), ("v1.8.5", "x${a:=b}", false)] {
        let built = built_by_patchlint(repo.write("cluster/flux.yaml", controller(version))).unwrap();
        assert_eq!(
            (text(&built[0]["data"]["a"]), built[0]["metadata"].get("annotations").is_some()),
            (value, has_origin)
        );
    }
}

#[test]
fn the_patches_of_an_instance_are_judged() {
    let set = |target: Value, value: u32| json!({"target": target, "patch": format!("- op: add\n  path: /spec/replicas\n  value: {value}\n")});
    let named = |name: &str| json!({"kind": "Deployment", "name": name});
    for (patches, rules) in [
        (vec![set(named("kustomise-controller"), 1)], &["unmatched-target"][..]),
        (vec![set(named("image-reflector-controller"), 1)], &["unmatched-target"]),
        (vec![set(named("helm-controller"), 1), set(named("helm-controller"), 2)], &["conflicting-patches"]),
        (vec![set(named("helm-controller"), 1), set(json!({"kind": "Deployment"}), 2)], &["conflicting-patches"]),
        (vec![set(json!({"kind": "Bucket"}), 1), set(json!({"kind": "Bucket"}), 2)], &["conflicting-patches"]),
        (vec![set(named("(helm|source)-controller"), 1), set(named("helm-controller"), 2)], &[]),
        (vec![set(named("helm-controller-east"), 1), set(named("${NAME}"), 1)], &[]),
        (vec![set(json!({"kind": "Deployment", "labelSelector": "a=b"}), 1), set(named("helm-controller"), 2)], &[]),
        (vec![set(json!({"kind": "Deployment", "name": "helm-controller", "namespace": "flux-system"}), 1)], &[]),
        (vec![set(json!({"kind": "GitRepository", "name": "flux-system"}), 1), set(json!({"name": "any"}), 1)], &[]),
    ] {
        let spec = json!({"sharding": {"shards": ["east"]}, "kustomize": {"patches": patches}});
        let report = Repo::new("").write("cluster/flux.yaml", instance(&spec)).check("");
        assert_eq!(report.new_rules(), rules, "{spec}");
    }
}

#[test]
fn a_parent_that_replaces_its_childs_patches_is_told() {
    let entry = |value: u32| {
        let patch = json!([{"op": "add", "path": "/spec/replicas", "value": value}]).to_string();
        json!({"target": {"kind": "Deployment"}, "patch": patch})
    };
    let other =
        json!({"target": {"name": "web"}, "patch": r#"[{"op": "add", "path": "/spec/paused", "value": true}]"#});
    for (given, rules) in [(vec![entry(2)], &["list-replaced"][..]), (vec![entry(1), other], &[])] {
        let mut patch = Tool::Flux.object(&json!({}));
        patch["spec"] = json!({"patches": given});
        let patches = json!([{"target": {"kind": "Kustomization"}, "patch": patch.to_string()}]);
        let mut parent = Tool::Flux.object(&json!({"path": "./cluster", "patches": patches}));
        parent["metadata"]["name"] = "parent".into();
        let repo = Tool::Flux.repo(&json!({"patches": [entry(1)]}), WEB);
        assert_eq!(repo.write("root/parent.yaml", parent.to_string()).check("").new_rules(), rules);
    }
}
