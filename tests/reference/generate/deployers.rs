//! Makes a folder and the settings of an object that deploys it, from a seed.

use serde_json::{Value, json};

use super::Dice;

const BASE: &str = "=== base/kustomization.yaml\nresources: [all.yaml]\n\
    configMapGenerator: [{name: settings, literals: ['zone=${zone}', 'tier=x${tier:=low}']}]\n\
    === base/all.yaml\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  \
    selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    spec:\n      \
    containers:\n      - {name: web, image: 'web:1', envFrom: [{configMapRef: {name: settings}}]}\n      \
    - {name: db, image: 'host:5000/db@sha256:abc'}\n---\n\
    apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}}\n\
    === one/kustomization.yaml\nkind: Component\nnamePrefix: one-\n\
    === two/kustomization.yaml\nkind: Component\nimages: [{name: web, newTag: two}]\n";

const IMAGES: [&str; 3] = ["web", "host:5000/db", "api"];

fn pairs(dice: &mut Dice) -> Value {
    let values = ["a", "b", "1", "true", "$ARGOCD_APP_NAME", "${zone}"];
    dice.subset(&["team", "tier", "example.com/role"], 2).into_iter().map(|key| (key, dice.pick(&values))).collect()
}

fn image_entries(dice: &mut Dice) -> Value {
    let entry = |dice: &mut Dice| {
        let mut entry = json!({"name": dice.pick(&IMAGES)});
        dice.maybe(50, &mut entry, "newName", |dice| dice.pick(&IMAGES).into());
        dice.maybe(50, &mut entry, "newTag", |dice| dice.pick(&["2", "v3"]).into());
        dice.maybe(20, &mut entry, "digest", |_| "sha256:def".into());
        entry
    };
    dice.several(3, entry).into()
}

fn patches(dice: &mut Dice) -> Value {
    let patch = |dice: &mut Dice| {
        let (count, name) = (dice.below(5), dice.pick(&["web", "w.*", "api"]));
        let text = match dice.below(3) {
            0 => json!([{"op": "add", "path": "/spec/replicas", "value": count}]),
            1 => json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "api:0"}]),
            _ => {
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any", "labels": pairs(dice)}})
            }
        };
        json!({"target": {"kind": "Deployment", "name": name}, "patch": text.to_string()})
    };
    dice.several(2, patch).into()
}

fn components(dice: &mut Dice) -> Value {
    dice.subset(&["../one", "../two"], 2).into()
}

fn replicas(dice: &mut Dice) -> Value {
    dice.several(2, |dice| json!({"name": "web", "count": dice.below(9)})).into()
}

/// The fields that a kustomization and both deployers have, given the name of that for the namespace.
fn common(dice: &mut Dice, namespace: &str) -> Value {
    let mut fields = json!({});
    for field in [namespace, "namePrefix", "nameSuffix"] {
        dice.maybe(25, &mut fields, field, |dice| dice.pick(&["a", "b", "c"]).into());
    }
    dice.maybe(35, &mut fields, "patches", patches);
    dice.maybe(25, &mut fields, "components", components);
    fields
}

fn kustomized(dice: &mut Dice) -> String {
    let mut fields = common(dice, "namespace");
    fields[if dice.chance(90) { "resources" } else { "bases" }] = json!(["../base"]);
    dice.maybe(60, &mut fields, "images", image_entries);
    dice.maybe(25, &mut fields, "replicas", replicas);
    dice.maybe(30, &mut fields, "commonLabels", pairs);
    dice.maybe(30, &mut fields, "commonAnnotations", pairs);
    let labels = |dice: &mut Dice| json!({"pairs": pairs(dice), "includeSelectors": dice.chance(25), "includeTemplates": dice.chance(40)});
    dice.maybe(40, &mut fields, "labels", |dice| dice.several(3, labels).into());
    format!("{BASE}=== top/kustomization.yaml\n{fields}\n")
}

fn loose_files(dice: &mut Dice) -> String {
    let paths =
        ["a.yaml", "b.yml", "c.json", ".d.yaml", "e.txt", "sub/a.yaml", "sub/b.json", "sub/deep/a.yml", "x/y.yaml"];
    let mut files = BASE.to_owned();
    for (number, path) in dice.subset(&paths, 9).into_iter().enumerate() {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("m{number}")}});
        let content = match dice.below(14) {
            0 => json!({"size": 1}),
            1 => json!({"apiVersion": "v1", "kind": "List", "items": [object]}),
            2 => json!({"note": "+argocd:skip-file-rendering"}),
            _ => object,
        };
        let text = if path.ends_with("json") { content.to_string() } else { serde_yaml::to_string(&content).unwrap() };
        files += &format!("=== top/{path}\n{text}\n");
    }
    files
}

fn argo_kustomize(dice: &mut Dice) -> Value {
    let mut fields = common(dice, "namespace");
    let image = |dice: &mut Dice| {
        let new_name = dice.pick(&["", "", "=*", "=api", "=host:5000/web"]);
        let version = dice.pick(&[":4", ":*", ":$ARGOCD_APP_NAME", "@sha256:123", "@*", ":5@sha256:456"]);
        [dice.pick(&IMAGES), new_name, version].concat()
    };
    dice.maybe(60, &mut fields, "images", |dice| dice.several(3, image).into());
    dice.maybe(25, &mut fields, "replicas", replicas);
    dice.maybe(50, &mut fields, "commonLabels", pairs);
    dice.maybe(40, &mut fields, "commonAnnotations", pairs);
    for flag in ["forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst", "labelWithoutSelector"] {
        dice.maybe(60, &mut fields, flag, |_| true.into());
    }
    let percent = if fields.get("labelWithoutSelector").is_some() { 50 } else { 5 };
    dice.maybe(percent, &mut fields, "labelIncludeTemplates", |_| true.into());
    json!({"kustomize": fields})
}

/// The settings of an Application's source, and the files.
pub fn argo(seed: u64) -> (Value, String) {
    let dice = &mut Dice::new(seed);
    if dice.chance(30) {
        let globs =
            ["*.yaml", "**/*.y*ml", "sub/*", "sub/**/*", "{a,b}.*", "{*.json,sub/a.yaml}", "?.yml", "[!a]*", "a"];
        let mut directory = json!({"recurse": dice.chance(80)});
        dice.maybe(50, &mut directory, "include", |dice| dice.pick(&globs).into());
        dice.maybe(40, &mut directory, "exclude", |dice| dice.pick(&globs).into());
        return (json!({"directory": directory}), loose_files(dice));
    }
    let mut files = kustomized(dice);
    for name in [".argocd-source.yaml", ".argocd-source-shop.yaml", ".argocd-source-other.yaml"] {
        if dice.chance(20) {
            files += &format!("=== top/{name}\n{}\n", argo_kustomize(dice));
        }
    }
    (argo_kustomize(dice), files)
}

/// The spec of a Flux Kustomization, and the files.
pub fn flux(seed: u64) -> (Value, String) {
    let dice = &mut Dice::new(seed);
    let mut spec = common(dice, "targetNamespace");
    dice.maybe(50, &mut spec, "images", image_entries);
    dice.maybe(30, &mut spec, "commonMetadata", |dice| json!({"labels": pairs(dice), "annotations": pairs(dice)}));
    dice.maybe(40, &mut spec, "postBuild", |dice| json!({"substitute": {"zone": dice.pick(&["eu", "us-1"])}}));
    (spec, if dice.chance(25) { loose_files(dice) } else { kustomized(dice) })
}
