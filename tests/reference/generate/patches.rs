//! Patches, derived from the resource that they are for so that most of them apply.

use serde_json::{Value, json};

use super::dice::Dice;
use super::resources::{element, name, namespace};
use super::spell::children;

const MERGE_KEYS: [&str; 5] = ["mountPath", "containerPort", "port", "topologyKey", "name"];

/// A place in a tree: each step's key or index with the value there.
pub type Walk<'a> = Vec<(String, &'a Value)>;

/// Goes down at random, but not into what identifies the resource.
pub fn walk<'a>(dice: &mut Dice, resource: &'a Value, stop_percent: usize) -> Walk<'a> {
    let (mut steps, mut node) = (Walk::new(), resource);
    loop {
        let is_identity = |key: &str| match steps.as_slice() {
            [] => {
                matches!(key, "apiVersion" | "kind")
                    || key == "metadata" && children(&node[key]).len() < 3 && children(node).len() > 3
            }
            [(first, _)] => first == "metadata" && matches!(key, "name" | "namespace") && children(node).len() > 2,
            _ => false,
        };
        let named = children(node).into_iter().enumerate().map(|(index, (key, value))| {
            (key.map_or(index.to_string(), |key| key.trim_matches(['"', '\'']).to_owned()), value)
        });
        let choices: Walk<'_> = named.filter(|(key, _)| !is_identity(key)).collect();
        if choices.is_empty() || steps.len() > 1 && dice.chance(stop_percent) {
            return steps;
        }
        steps.push(dice.pick(&choices));
        node = steps[steps.len() - 1].1;
    }
}

fn changed_list(dice: &mut Dice, key: &str, items: &[Value], kind: &str) -> Value {
    let mut patch = dice.several(3, |dice| {
        let fresh = element(dice, key, kind).unwrap_or_else(|| dice.pick(items));
        let mut item = if dice.chance(65) { dice.pick(items) } else { fresh.clone() };
        let Some(merge_key) = MERGE_KEYS.into_iter().find(|key| item.get(key).is_some()) else { return item };
        if dice.chance(75) {
            let mut edit = changed(dice, key, &item, kind);
            if edit.is_object() {
                edit[merge_key] = item[merge_key].clone();
                for second in ["protocol", "whenUnsatisfiable"].into_iter().filter(|key| item.get(key).is_some()) {
                    dice.maybe(70, &mut edit, second, |_| item[second].clone());
                }
                item = edit;
            }
        }
        dice.maybe(12, &mut item, "$patch", |dice| {
            dice.pick(&["delete", "delete", "delete", "replace", "merge"]).into()
        });
        if dice.chance(3) {
            item.as_object_mut().unwrap().shift_remove(merge_key);
        }
        item
    });
    if dice.chance(8) {
        patch.insert(
            dice.below(patch.len() + 1),
            json!({"$patch": dice.pick(&["replace", "replace", "delete", "merge"])}),
        );
    }
    patch.into()
}

fn changed(dice: &mut Dice, key: &str, old: &Value, kind: &str) -> Value {
    match old {
        _ if dice.chance(4) => dice.null(),
        Value::Array(items) if items.is_empty() || dice.chance(4) => json!([]),
        Value::Array(items) => changed_list(dice, key, items, kind),
        Value::Object(map) => {
            let mut patch = json!({});
            for (key, value) in map.iter().filter(|(key, _)| !MERGE_KEYS.contains(&key.as_str())) {
                let percent =
                    if matches!(key.as_str(), "spec" | "template" | "containers" | "jobTemplate") { 85 } else { 40 };
                dice.maybe(percent, &mut patch, key, |dice| changed(dice, key, value, kind));
            }
            let is_strings = matches!(key, "labels" | "annotations" | "matchLabels" | "data");
            dice.maybe(20, &mut patch, "extra", |dice| dice.tree(if is_strings { 0 } else { 2 }));
            let list = if key == "containers" { dice.pick(&["env", "ports", "volumeMounts"]) } else { "volumes" };
            if key == "containers" || map.contains_key("containers") {
                dice.maybe(25, &mut patch, list, |dice| {
                    let items = dice.several(2, |dice| element(dice, list, kind).unwrap());
                    changed_list(dice, list, &items, kind)
                });
            }
            dice.maybe(4, &mut patch, "$patch", |dice| dice.pick(&["replace", "replace", "delete", "merge"]).into());
            dice.maybe(usize::from(!is_strings), &mut patch, "$retainKeys", |_| json!(["name"]));
            patch
        }
        _ if key.ends_with("Name") => name(dice),
        _ => dice.scalar(),
    }
}

pub fn strategic(dice: &mut Dice, resource: &Value) -> Value {
    let kind = resource["kind"].as_str().unwrap();
    let mut metadata = json!({"name": resource["metadata"]["name"]});
    if let Some(namespace) = resource["metadata"].get("namespace") {
        metadata["namespace"] = namespace.clone();
    }
    for field in ["labels", "annotations"] {
        let old = resource["metadata"].get(field).filter(|old| old.is_object()).cloned();
        dice.maybe(25, &mut metadata, field, |dice| match old {
            Some(old) => changed(dice, field, &old, kind),
            None => dice.pairs(Dice::scalar),
        });
    }
    dice.maybe(8, &mut metadata, "finalizers", |dice| changed_list(dice, "finalizers", &["keep".into()], kind));
    let mut patch = json!({"apiVersion": resource["apiVersion"], "kind": kind, "metadata": metadata});
    for (key, value) in resource.as_object().unwrap().iter().skip(3) {
        dice.maybe(90, &mut patch, key, |dice| changed(dice, key, value, kind));
    }
    dice.maybe(3, &mut patch, "$patch", |dice| dice.pick(&["delete", "delete", "replace", "merge"]).into());
    patch
}

fn pointer(steps: &[(String, &Value)]) -> String {
    steps.iter().map(|(key, _)| format!("/{}", key.replace('/', "~1"))).collect()
}

pub fn operations(dice: &mut Dice, resource: &Value) -> Value {
    let kind = resource["kind"].as_str().unwrap();
    let operations = dice.several(2, |dice| {
        let steps = walk(dice, resource, 20);
        let (path, (key, old)) = (pointer(&steps), steps.last().unwrap());
        let is_identity = matches!(path.as_str(), "/metadata/name" | "/metadata/namespace");
        match dice.below(12) {
            0 if is_identity => json!({"op": "replace", "path": path, "value": "renamed"}),
            1 => json!({"op": "add", "path": "/metadata/annotations", "value": dice.pairs(Dice::scalar)}),
            _ if is_identity => json!({"op": "add", "path": "/extra", "value": dice.tree(2)}),
            0 | 2 => json!({"op": "remove", "path": path}),
            3 => json!({"op": dice.pick(&["copy", "move"]), "from": path, "path": "/extra"}),
            4 if dice.chance(40) => json!({"op": "test", "path": path, "value": old}),
            _ if old.is_array() => {
                let value = element(dice, key, kind).unwrap_or_else(|| old.get(0).cloned().unwrap_or(json!(1)));
                json!({"op": "add", "path": format!("{path}/{}", dice.pick(&["-", "-", "0", "1", "-1"])), "value": value})
            }
            _ if old.is_object() => json!({"op": dice.pick(&["add", "replace"]), "path": path + "/extra", "value": dice.tree(1)}),
            _ => json!({"op": dice.pick(&["add", "replace"]), "path": path, "value": dice.scalar()}),
        }
    });
    operations.into()
}

/// Selects the resource by its name and kind.
pub fn exact_target(dice: &mut Dice, resource: &Value) -> Value {
    let mut target = json!({"kind": resource["kind"], "name": resource["metadata"]["name"]});
    let api_version = resource["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("''", api_version));
    dice.maybe(30, &mut target, "group", |_| group.into());
    dice.maybe(30, &mut target, "version", |_| version.into());
    target
}

/// Selects the resource, others too, or nothing.
pub fn target(dice: &mut Dice, resource: &Value) -> Value {
    let mut target = exact_target(dice, resource);
    match dice.below(12) {
        0 | 1 => drop(target.as_object_mut().unwrap().shift_remove("name")),
        2 => target["name"] = dice.pick(&["'.*'", "api|web", "'.*b'", "'[a-d].+'", "p-.*", "a.i"]).into(),
        3 => target["namespace"] = namespace(dice),
        4 => {
            target["labelSelector"] =
                dice.pick(&["app", "'!app'", "tier=red", "team!=web", "'app in (red, blue),k2'"]).into()
        }
        5 => target["annotationSelector"] = dice.pick(&["app", "'!tier'", "team notin (red)"]).into(),
        6 => target["kind"] = dice.pick(&["Deployment|StatefulSet", "'.*Set'", "Config.*"]).into(),
        _ => {}
    }
    target
}
