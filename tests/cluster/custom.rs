//! CRDs and their resources get the server's verdict.
//!
//! `CLUSTER_MANIFESTS` names a file with other CRDs and resources to edit than Flux's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};

use super::cases::{Dice, named};
use super::{json_of, kubectl, list, namespace, patchlint, resources};

const GROUP: &str = "samples.patchlint.example";

fn definition(kind: &str, field: &Value) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": field}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// An apply of `desired` over `before`, with the names of the objects that are refused.
#[derive(Default)]
struct Table {
    before: Vec<Value>,
    desired: Vec<Value>,
    refused: BTreeSet<String>,
    unjudged: BTreeSet<String>,
}

/// One CRD with a field for each sample, and a resource for each value.
fn values(namespace: &str) -> Table {
    let samples: Vec<Value> = serde_yaml::from_str(include_str!("../../testdata/cluster/custom.yaml")).unwrap();
    let (mut table, mut former, mut fields) = (Table::default(), json!({}), json!({}));
    for (number, sample) in samples.iter().enumerate() {
        let field = format!("f{number}");
        fields[&field] = sample.get("schema").cloned().unwrap_or(json!({"type": "string", "maxLength": 99}));
        if let Some(rule) = sample.get("rule") {
            fields[&field]["x-kubernetes-validations"] = json!([{"rule": rule}]);
        }
        former[&field] = sample.get("former").unwrap_or(&fields[&field]).clone();
        for verdict in ["accepted", "refused", "unjudged", "accepted changes", "refused changes"] {
            for value in elements(&sample[verdict]) {
                let name = format!("value-{:03}", table.desired.len());
                let resource = |value: &Value| {
                    let object =
                        json!({"apiVersion": format!("{GROUP}/v1"), "kind": "Sample", "spec": {&field: value}});
                    named(object, &name, namespace)
                };
                let is_change = verdict.ends_with("changes");
                table.before.extend(is_change.then(|| resource(&value[0])));
                table.desired.push(resource(if is_change { &value[1] } else { value }));
                table.refused.extend(verdict.starts_with("refused").then(|| name.clone()));
                table.unjudged.extend((verdict == "unjudged").then_some(name));
            }
        }
    }
    for (objects, fields) in [(&mut table.before, former), (&mut table.desired, fields)] {
        objects.insert(0, definition("Sample", &json!({"type": "object", "properties": fields})));
    }
    table
}

fn definitions() -> Table {
    let samples: Value = serde_yaml::from_str(include_str!("../../testdata/cluster/definitions.yaml")).unwrap();
    let mut table = Table::default();
    for verdict in ["accepted", "refused"] {
        for sample in elements(&samples[verdict]) {
            let field = sample.get("field").cloned().unwrap_or(json!({"type": "object"}));
            let mut object = definition(&format!("Kind{}", table.desired.len()), &field);
            let places = [
                ("root", "/spec/versions/0/schema/openAPIV3Schema"),
                ("version", "/spec/versions/0"),
                ("spec", "/spec"),
            ];
            for (patch, place) in places.into_iter().filter_map(|(key, place)| Some((sample.get(key)?, place))) {
                json_patch::merge(object.pointer_mut(place).unwrap(), patch);
            }
            let [plural, group] =
                ["/spec/names/plural", "/spec/group"].map(|at| object.pointer(at).unwrap().as_str().unwrap());
            object["metadata"]["name"] = format!("{plural}.{group}").into();
            table.refused.extend((verdict == "refused").then(|| name(&object).to_owned()));
            table.desired.push(object);
        }
    }
    table
}

/// The reason for each refusal, by name, and the notes.
fn predict(baseline: &str, desired: &[Value], mode: &[&str]) -> (BTreeMap<String, String>, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("baseline.json"), baseline).unwrap();
    fs::write(folder.path().join("desired.json"), list(desired)).unwrap();
    let arguments = [&["diff", "desired.json", "--baseline", "baseline.json", "--format", "json"], mode].concat();
    let report = json_of(&patchlint(folder.path(), &arguments));
    let refusals =
        elements(&report["changes"]).iter().filter(|it| it["action"] == "invalid" || it["action"] == "recreate");
    let reasons = refusals.map(|it| (it["name"].as_str().unwrap().to_owned(), it["reason"].to_string()));
    (reasons.collect(), report["notes"].to_string())
}

/// What a dry run says of each object that it refuses, by name.
fn ask_server(objects: &[Value], mode: &[&str]) -> BTreeMap<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    // kubectl would validate a `List` itself, and stop at the first fault.
    fs::write(&file, objects.iter().map(|object| format!("{object}\n")).collect::<String>()).unwrap();
    let output =
        Command::new("kubectl").args(["apply", "--dry-run=server", "-f"]).arg(file.path()).args(mode).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let accepted: BTreeSet<&str> = stdout.lines().filter_map(|line| line.split(['/', ' ']).nth(1)).collect();
    let complaint =
        |name: &str| stderr.split(&format!("\"{name}\"")).nth(1).unwrap_or_default().chars().take(300).collect();
    objects
        .iter()
        .map(name)
        .filter(|name| !accepted.contains(name))
        .map(|name| (name.to_owned(), complaint(name)))
        .collect()
}

fn assert_refuses(table: &Table, refusals: &BTreeMap<String, String>) {
    let is_wrong = |object: &&Value| table.refused.contains(name(object)) != refusals.contains_key(name(object));
    let describe = |object: &Value| format!("{}: {:?}", object["spec"], refusals.get(name(object)));
    let wrong: Vec<String> = table.desired.iter().filter(is_wrong).map(describe).collect();
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), table.desired.len(), wrong.join("\n"));
}

fn install(definitions: &[Value]) {
    kubectl(&["apply", "--server-side", "-f", "-"], &list(definitions));
    kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "-f", "-"], &list(definitions));
}

#[test]
fn sample_values_get_their_recorded_verdicts() {
    let table = values("default");
    assert_refuses(&table, &predict(&list(&table.before), &table.desired, &[]).0);
}

#[test]
fn only_what_cannot_be_judged_is_noted() {
    let table = values("default");
    let (unjudged, judged): (Vec<_>, Vec<_>) =
        table.desired.iter().cloned().partition(|it| table.unjudged.contains(name(it)));
    let notes = predict(&list(&table.before), &judged, &[]).1;
    assert!(!notes.contains("not evaluated"), "{notes}");
    for object in unjudged {
        let notes = predict(&list(&table.desired[..1]), &[table.desired[0].clone(), object.clone()], &[]).1;
        assert!(notes.contains("not evaluated"), "{object}: {notes}");
    }
}

#[test]
fn sample_definitions_get_their_recorded_verdicts() {
    let table = definitions();
    assert_refuses(&table, &predict(&list(&[definition("Other", &json!({}))]), &table.desired, &[]).0);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn the_server_gives_sample_values_their_recorded_verdicts() {
    let table = values(&namespace("values"));
    install(&table.before[..1]);
    kubectl(&["apply", "-f", "-"], &list(&table.before[1..]));
    install(&table.desired[..1]);
    // The server takes up a new schema a moment after it has stored it.
    let refused_change = table.desired.last().cloned().unwrap();
    assert!((0..100).any(|_| !ask_server(std::slice::from_ref(&refused_change), &[]).is_empty()));

    let live = kubectl(&["get", "-f", "-", "-o", "json"], &list(&table.before));
    assert_refuses(&table, &ask_server(&table.desired, &[]));
    assert_refuses(&table, &predict(&live, &table.desired, &[]).0);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn the_server_gives_sample_definitions_their_recorded_verdicts() {
    namespace("definitions");
    let table = definitions();
    assert_refuses(&table, &ask_server(&table.desired, &[]));
}

fn real_manifests() -> Vec<Value> {
    let text = match std::env::var("CLUSTER_MANIFESTS") {
        Ok(path) => fs::read(path).unwrap(),
        Err(_) => Command::new("flux").args(["install", "--export"]).output().unwrap().stdout,
    };
    serde_yaml::Deserializer::from_slice(&text).map(|document| Value::deserialize(document).unwrap()).collect()
}

/// patchlint may miss what it does not check, but may refuse nothing that the server takes.
fn assert_agreement(subject: &str, installed: &[Value], objects: &[Value], mode: &[&str]) {
    let (ours, servers) =
        (predict(&list(installed), &[installed, objects].concat(), mode).0, ask_server(objects, mode));
    let false_alarms: Vec<_> = ours.iter().filter(|(name, _)| !servers.contains_key(*name)).collect();
    let misses: Vec<_> = servers.iter().filter(|(name, _)| !ours.contains_key(*name)).collect();
    println!("{subject}: {} tried, {} refused, {} missed: {misses:#?}", objects.len(), servers.len(), misses.len());
    assert!(false_alarms.is_empty(), "{false_alarms:#?}");
    assert!((1..objects.len()).contains(&servers.len()) && misses.len() * 10 <= servers.len());
}

#[test]
#[ignore = "needs flux, kubectl and an API server"]
fn edits_to_real_definitions_and_their_resources_are_predicted() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (namespace, mut dice) = (namespace("real"), Dice(setting("CLUSTER_SEED", 1) as u64));
    let count: usize = setting("CLUSTER_CASES", 70);
    let (definitions, others): (Vec<_>, Vec<_>) =
        real_manifests().into_iter().partition(|it| it["kind"] == "CustomResourceDefinition");
    install(&definitions);

    let objects = resources::generate(&definitions, &others, count * 5, &mut dice).into_iter().enumerate();
    let objects: Vec<Value> = objects.map(|(number, it)| named(it, &format!("case-{number}"), &namespace)).collect();
    assert_agreement("resources", &definitions, &objects, &[]);

    let small: Vec<&Value> = definitions.iter().filter(|it| it.to_string().len() < 60_000).collect();
    let edited = (0..count).map(|number| resources::edited_definition(dice.pick::<&Value>(&small), number, &mut dice));
    assert_agreement("definitions", &definitions[..1], &edited.collect::<Vec<_>>(), &[]);
}
