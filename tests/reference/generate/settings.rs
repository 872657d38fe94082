//! The plain fields of a kustomization, and the same as configurations of built-in plugins.

use serde_json::{Value, json};

use super::dice::Dice;
use super::resources::{IMAGES, namespace};

pub fn image(dice: &mut Dice) -> Value {
    let mut image = json!({"name": if dice.chance(90) { dice.pick(IMAGES) } else { "ngin.*" }});
    dice.maybe(50, &mut image, "newName", |dice| dice.pick(&["redis", "mirror.example/nginx", "other"]).into());
    dice.maybe(55, &mut image, "newTag", |dice| dice.pick(&["v9", "\"2.0\"", "'7'"]).into());
    dice.maybe(20, &mut image, "digest", |_| "sha256:def2".into());
    dice.maybe(12, &mut image, "tagSuffix", |_| "-rc".into());
    image
}

pub fn labels(dice: &mut Dice) -> Value {
    let mut labels = json!({"pairs": dice.pairs(Dice::string)});
    dice.maybe(40, &mut labels, "includeSelectors", |dice| dice.chance(80).into());
    dice.maybe(40, &mut labels, "includeTemplates", |dice| dice.chance(80).into());
    dice.maybe(15, &mut labels, "fields", |dice| {
        field_specs(dice, &["spec/tags", "spec/peer", "spec/containers[]/tags"])
    });
    labels
}

pub fn generator_options(dice: &mut Dice) -> Value {
    let mut options = json!({});
    dice.maybe(40, &mut options, "labels", |dice| dice.pairs(Dice::string));
    dice.maybe(30, &mut options, "annotations", |dice| dice.pairs(Dice::string));
    dice.maybe(40, &mut options, "disableNameSuffixHash", |dice| dice.chance(70).into());
    dice.maybe(15, &mut options, "immutable", |dice| dice.chance(70).into());
    options
}

pub fn sort_options(dice: &mut Dice) -> Value {
    let kinds = dice.subset(&["Service", "Namespace", "Deployment", "Widget", "ConfigMap"], 5);
    let (first, last) = kinds.split_at(dice.below(kinds.len()));
    let lists = json!({"order": "legacy", "legacySortOptions": {"orderFirst": first, "orderLast": last}});
    dice.pick(&[json!({"order": "fifo"}), json!({"order": "legacy"}), lists])
}

fn field_specs(dice: &mut Dice, paths: &[&str]) -> Value {
    let specs = dice.subset(paths, 2).into_iter().map(|path| {
        let mut spec = json!({"path": path});
        dice.maybe(60, &mut spec, "create", |dice| dice.chance(85).into());
        dice.maybe(50, &mut spec, "kind", |dice| dice.pick(&["Widget", "Widget", "Deployment"]).into());
        spec
    });
    specs.collect()
}

/// A file for `configurations`.
pub fn configuration(dice: &mut Dice) -> Value {
    let mut tables = json!({"nameReference": [
        {"kind": dice.pick(&["Secret", "ConfigMap"]), "fieldSpecs": [{"kind": "Widget", "path": "spec/secretName"}]},
        {"kind": "Service", "version": "v1", "fieldSpecs": [{"kind": "Widget", "path": dice.pick(&["spec/peer", "spec/peer/name"])}]},
    ]});
    for (table, path) in [
        ("namePrefix", "spec/secretName"),
        ("nameSuffix", "spec/title"),
        ("namespace", "spec/peer/namespace"),
        ("commonLabels", "spec/tags"),
        ("templateLabels", "spec/inner/labels"),
        ("commonAnnotations", "spec/notes"),
        ("images", "spec/image"),
        ("replicas", "spec/count"),
        ("varReference", "spec/args"),
    ] {
        dice.maybe(30, &mut tables, table, |_| json!([{"kind": "Widget", "path": path, "create": true}]));
    }
    tables
}

pub fn plugin(kind: &str, name: &str, settings: Value) -> Value {
    let mut config = json!({"apiVersion": "builtin", "kind": kind, "metadata": {"name": name}});
    config.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    config
}

/// A transformer that needs to know nothing of the resources.
pub fn transformer(dice: &mut Dice, name: &str) -> Value {
    let maps = ["metadata/labels", "metadata/annotations", "spec/template/metadata/labels", "spec/tags"];
    let (maps, names) =
        (field_specs(dice, &maps), field_specs(dice, &["metadata/name", "metadata/name", "spec/secretName"]));
    match dice.below(8) {
        0 => plugin("LabelTransformer", name, json!({"labels": dice.pairs(Dice::string), "fieldSpecs": maps})),
        1 => {
            plugin("AnnotationsTransformer", name, json!({"annotations": dice.pairs(Dice::string), "fieldSpecs": maps}))
        }
        2 => plugin(
            "PrefixSuffixTransformer",
            name,
            json!({"prefix": "t-", "suffix": dice.pick(&["-t", "''"]), "fieldSpecs": names}),
        ),
        3 => plugin("PrefixTransformer", name, json!({"prefix": "u-", "fieldSpecs": names})),
        4 => plugin("SuffixTransformer", name, json!({"suffix": "-u", "fieldSpecs": names})),
        5 => plugin(
            "ImageTagTransformer",
            name,
            json!({"imageTag": image(dice), "fieldSpecs": field_specs(dice, &["spec/image"])}),
        ),
        6 => {
            let mut target =
                json!({"fieldPath": dice.pick(&["spec/title", "metadata/annotations/place", "spec/image"])});
            dice.maybe(50, &mut target, "filePathPosition", |dice| dice.below(4).into());
            dice.maybe(50, &mut target, "selector", |_| json!({"kind": "Widget"}));
            let mut settings = json!({"targets": [target]});
            dice.maybe(70, &mut settings, "value", Dice::word);
            plugin("ValueAddTransformer", name, settings)
        }
        _ => {
            let mut config = plugin("NamespaceTransformer", name, json!({"unsetOnly": dice.chance(50)}));
            config["metadata"]["namespace"] = namespace(dice);
            let modes = ["defaultOnly", "allServiceAccounts", "none"];
            dice.maybe(60, &mut config, "setRoleBindingSubjects", |dice| dice.pick(&modes).into());
            let paths = ["metadata/namespace", "spec/peer/namespace", "subjects/namespace"];
            dice.maybe(50, &mut config, "fieldSpecs", |dice| field_specs(dice, &paths));
            config
        }
    }
}
