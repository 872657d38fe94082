//! Seeded custom resources for any CRD, and seeded edits to a CRD.

use serde_json::{Value, json};

use super::cases::Dice;

const WORDS: [&str; 14] = [
    "web",
    "web",
    "web",
    "5m",
    "5m",
    "1Gi",
    "/",
    "/a//b",
    "a.example",
    "*.example",
    "https://a.example/b",
    "oci://a/b",
    "Not OK",
    "",
];

/// The real resources as they are, and then `count` more: edits of those, or of one that has what its CRD requires.
pub fn generate(definitions: &[Value], others: &[Value], count: usize, dice: &mut Dice) -> Vec<Value> {
    let mut kinds = Vec::new();
    for spec in definitions.iter().map(|definition| &definition["spec"]) {
        for version in spec["versions"].as_array().unwrap().iter().filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", spec["group"].as_str().unwrap(), version["name"].as_str().unwrap());
            let schema = &version["schema"]["openAPIV3Schema"]["properties"]["spec"];
            kinds.push((json!({"apiVersion": api_version, "kind": spec["names"]["kind"]}), schema));
        }
    }
    let kind_of =
        |it: &Value| kinds.iter().find(|(head, _)| ["apiVersion", "kind"].iter().all(|key| head[key] == it[key]));
    let real: Vec<_> = others.iter().filter_map(|object| Some((object.clone(), kind_of(object)?.1))).collect();
    let mut objects: Vec<Value> = real.iter().map(|(object, _)| object.clone()).collect();
    for _ in 0..count {
        let seeds = if real.is_empty() || dice.below(4) == 0 { &kinds } else { &real };
        let (mut object, schema) = dice.pick(seeds).clone();
        if object.get("spec").is_none() {
            object["spec"] = value(schema, dice);
        }
        (0..=dice.below(2)).for_each(|_| edit(&mut object["spec"], schema, dice));
        objects.push(object);
    }
    objects
}

fn value(schema: &Value, dice: &mut Dice) -> Value {
    if let Some(choices) = schema["enum"].as_array().filter(|_| dice.below(12) > 0) {
        return dice.pick(choices).clone();
    }
    match schema["type"].as_str().unwrap_or_default() {
        "object" => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            Value::Object(required.map(|key| (key.to_owned(), value(&schema["properties"][key], dice))).collect())
        }
        "array" => (0..=dice.below(2)).map(|_| value(&schema["items"], dice)).collect(),
        "integer" | "number" => json!(dice.pick(&[1i64, 1, 80, 80, 0, -1, 70_000, 1 << 32])),
        "boolean" => json!(dice.below(2) == 0),
        _ => {
            let pattern = schema["pattern"].as_str().and_then(|pattern| regex::Regex::new(pattern).ok());
            let mut words = (0..9).map(|_| *dice.pick(&WORDS));
            json!(words.find(|word| pattern.as_ref().is_none_or(|it| it.is_match(word))).unwrap_or("Not OK"))
        }
    }
}

/// Adds, removes, repeats or replaces something, mostly as the schema's types allow.
fn edit(node: &mut Value, schema: &Value, dice: &mut Dice) {
    let declared: Vec<&String> = schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key).collect();
    match node {
        Value::Object(fields) if !declared.is_empty() => {
            let present: Vec<String> = fields.keys().cloned().collect();
            let key =
                if present.is_empty() || dice.below(3) == 0 { *dice.pick(&declared) } else { dice.pick(&present) };
            match fields.get_mut(key) {
                None => drop(fields.insert(key.clone(), value(&schema["properties"][key], dice))),
                Some(inner) if dice.below(8) > 0 => edit(inner, &schema["properties"][key], dice),
                Some(_) => drop(fields.remove(key)),
            }
        }
        Value::Array(items) if !items.is_empty() => match (dice.below(items.len()), dice.below(16)) {
            (_, 0) => items.push(Value::Null),
            (index, 1 | 2) => items.push(items[index].clone()),
            (index, _) => edit(&mut items[index], &schema["items"], dice),
        },
        _ => *node = value(schema, dice),
    }
}

/// A copy under another name, in which one schema has gained or lost a keyword.
pub fn edited_definition(definition: &Value, number: usize, dice: &mut Dice) -> Value {
    let mut copy = definition.clone();
    copy["metadata"] = json!({"name": format!("copy{number}s.patchlint.example")});
    json_patch::merge(
        &mut copy["spec"],
        &json!({"group": "patchlint.example", "names": {"plural": format!("copy{number}s")}}),
    );
    let mut schema = &mut copy["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    while dice.below(6) > 0 {
        if schema.get("items").is_some() {
            schema = &mut schema["items"];
        } else if let Some(count) =
            schema.get("properties").and_then(Value::as_object).map(|fields| fields.len()).filter(|count| *count > 0)
        {
            schema = schema["properties"].as_object_mut().unwrap().values_mut().nth(dice.below(count)).unwrap();
        }
    }
    let patches = json!([
        {"type": null}, {"type": "string"}, {"type": "object"}, {"items": null}, {"required": null}, {"required": ["name"]},
        {"default": "web"}, {"default": {}}, {"default": []}, {"default": 0}, {"nullable": true}, {"description": "a"},
        {"additionalProperties": true}, {"additionalProperties": {"type": "string"}}, {"maxLength": 1}, {"enum": ["web"]},
        {"anyOf": [{"required": ["name"]}]}, {"not": {"properties": {"name": {"minLength": 1}}}}, {"format": "date"},
        {"x-kubernetes-list-type": "set"}, {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
        {"x-kubernetes-map-type": "atomic"}, {"x-kubernetes-int-or-string": true},
        {"x-kubernetes-preserve-unknown-fields": true}, {"x-kubernetes-embedded-resource": true},
    ]);
    json_patch::merge(schema, dice.pick(patches.as_array().unwrap()));
    copy
}
