//! Applies that were recorded from a real API server, in `testdata/apply`.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::support::{Repo, cases, text};

fn id(kind: &Value, namespace: &Value, name: &Value) -> String {
    format!("{}/{}/{}", text(kind), namespace.as_str().unwrap_or_default(), text(name))
}

fn listed_id(entry: &Value) -> String {
    id(&entry["kind"], &entry["namespace"], &entry["name"])
}

fn ids_in(manifests: &str) -> Vec<String> {
    let documents = serde_yaml::Deserializer::from_str(manifests).map(|it| Value::deserialize(it).unwrap());
    documents.map(|it| id(&it["kind"], &it["metadata"]["namespace"], &it["metadata"]["name"])).collect()
}

/// The keys of a field's path, without its list elements: the server numbers those, and patchlint names them.
fn keys(path: &str) -> Vec<String> {
    Regex::new(r"\[.*?\]").unwrap().replace_all(path, "").split('.').map(str::to_owned).collect()
}

/// Whether `reason` starts with the field that the server's `error` names, one beside, around or inside it.
fn names_the_field(reason: &str, error: &str) -> bool {
    let own = keys(reason.split(' ').next().unwrap());
    // In a schema, and in what a oneOf asks for, the two count the levels otherwise.
    if own
        .iter()
        .rev()
        .find(|key| !key.is_empty())
        .is_some_and(|key| key != "spec" && error.to_lowercase().contains(&key.to_lowercase()))
    {
        return true;
    }
    let field = Regex::new(r#"(?:unknown field "|" is invalid: |\): \.|v1: \.)((?:[\w.]|\[.*?\])+)"#);
    let Some(found) = field.unwrap().captures(error) else {
        // The server names no field for an unknown version or a value of the wrong type.
        return if error.contains("no matches for kind") {
            own == ["apiVersion"]
        } else if error.contains("the object has been modified") {
            own == ["metadata", "resourceVersion"]
        } else {
            reason.contains(" must be a ")
        };
    };
    let servers = keys(&found[1]);
    match servers.last().unwrap().as_str() {
        // The server blames the copy that it keeps of the field, or the second of two rivals.
        "clusterIPs" => own == ["spec", "clusterIP"],
        "annotations" => reason.contains("annotations"),
        "valueFrom" => own.starts_with(&servers[..servers.len() - 1]) && reason.contains("valueFrom"),
        _ => own.starts_with(&servers) || servers.len() > 2 && servers.starts_with(&own[..own.len() - 1]),
    }
}

#[test]
fn each_apply_gets_the_servers_verdict() {
    let mut wrong = Vec::new();
    let mut wording = String::new();
    for (name, case) in cases("testdata/apply") {
        let repo = Repo::copy_of(&case);
        let expected: Value = serde_json::from_str(&repo.read("expect.json")).unwrap();
        let mode = if expected["mode"] == "server" { "--server-side" } else { "" };
        let needs_live = expected["drift"] == true || expected["needs_live"] == true;
        for baseline in &["live.yaml", "before.yaml"][..if needs_live { 1 } else { 2 }] {
            let outcome = repo.run(&format!("diff desired.yaml --format json --baseline {baseline} {mode}"));
            let report = outcome.json();
            let mut changes: BTreeMap<String, &Value> =
                report["changes"].as_array().unwrap().iter().map(|it| (listed_id(it), it)).collect();
            for want in expected["resources"].as_array().unwrap() {
                let change = changes.remove(&listed_id(want));
                let action = change.map_or("unchanged", |it| text(&it["action"]));
                let reason = change.and_then(|it| it["reason"].as_str()).unwrap_or_default();
                if want["action"] != action && want["or"] != action {
                    wrong.push(format!("{name} against {baseline}: {} is {action}", listed_id(want)));
                } else if want["error"].as_str().is_some_and(|error| !names_the_field(reason, error)) {
                    wrong.push(format!("{name} against {baseline}: the reason is `{reason}`"));
                }
            }
            // Only manifests tell what has left; a dump is not pruned without a selector.
            let mut left = if *baseline == "before.yaml" { ids_in(&repo.read(baseline)) } else { Vec::new() };
            left.retain(|id| !ids_in(&repo.read("desired.yaml")).contains(id));
            left.sort();
            let others: Vec<_> = changes.iter().map(|(id, it)| (id, text(&it["action"]))).collect();
            assert_eq!(others, left.iter().map(|id| (id, "delete")).collect::<Vec<_>>(), "{name} against {baseline}");
            if *baseline == "live.yaml" {
                wording += &outcome.wording(&name);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    // Code scanning knows a finding by its fingerprint, so those in the snapshot must never change.
    insta::assert_snapshot!(wording);
}
