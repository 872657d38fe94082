//! Generated edits get the server's verdict, and the printed patch does what `kubectl apply` does.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::cases::{self, Case};
use super::{DEFINITION, json_of, kubectl, list, namespace, patchlint, setting, try_kubectl};

#[test]
#[ignore = "needs kubectl and an API server"]
fn client_side_applies_are_predicted() {
    compare("client", 0, &[], &[]);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn server_side_applies_are_predicted() {
    let mode = ["--server-side", "--field-manager=ci"];
    compare("server", 1 << 32, &mode, &mode);
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_move_to_server_side_is_predicted() {
    compare("move", 2 << 32, &[], &["--server-side"]);
}

fn by_name(items: &Value, pointer: &str) -> BTreeMap<String, Value> {
    let name = |item: &Value| item.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    items.as_array().unwrap().iter().map(|item| (name(item), item.clone())).collect()
}

/// Without what changes on every write, or is allocated anew by each.
fn content(object: &Value) -> Value {
    let mut object = object.clone();
    let volatile =
        json!({"status": null, "metadata": {"managedFields": null, "resourceVersion": null, "generation": null}});
    json_patch::merge(&mut object, &volatile);
    if object["kind"] == "Service" {
        object["spec"].as_object_mut().unwrap().remove("healthCheckNodePort");
        let ports = object.pointer_mut("/spec/ports").and_then(Value::as_array_mut);
        ports.into_iter().flatten().for_each(|port| _ = port.as_object_mut().unwrap().remove("nodePort"));
    }
    object
}

fn meaning(object: &Value) -> Value {
    let mut object = content(object);
    let bookkeeping = json!({"kubectl.kubernetes.io/last-applied-configuration": null, "deprecated.daemonset.template.generation": null});
    json_patch::merge(&mut object, &json!({"metadata": {"annotations": bookkeeping}}));
    object
}

fn can_be_created(case: &Case, apply: &[&str]) -> bool {
    let copy = cases::named(case.desired.clone(), "copy", case.desired["metadata"]["namespace"].as_str().unwrap());
    try_kubectl(&[apply, &["--dry-run=server"]].concat(), &copy.to_string()).is_ok()
}

fn verdict_on_refusal(case: &Case, error: &str, apply: &[&str]) -> &'static str {
    let signs = ["immutable", "may not change", "cannot change", "updates to", "may not be set to 'None'"];
    if error.contains("Apply failed with") {
        "conflict"
    } else if signs.iter().any(|sign| error.contains(sign)) && can_be_created(case, apply) {
        "recreate"
    } else {
        "invalid"
    }
}

fn compare(purpose: &str, stream: u64, earlier_mode: &[&str], mode: &[&str]) {
    let namespace = namespace(purpose);
    let cases = cases::generate(stream + setting("CLUSTER_SEED", 1), setting("CLUSTER_CASES", 70) as usize, &namespace);
    let (before, apply) = (list(cases.iter().map(|case| &case.before)), [&["apply", "-f", "-"], mode].concat());
    let dump = || kubectl(&["get", "-f", "-", "-o", "json", "--show-managed-fields"], &before);
    let patch = |case: &Case, arguments: &[&str]| {
        try_kubectl(&[&["patch", "-f", "-", "-o", "json"], arguments].concat(), &case.before.to_string())
    };
    kubectl(&[&["apply", "-f", "-"], earlier_mode].concat(), &before);
    for (case, drift) in cases.iter().filter_map(|case| Some((case, case.drift.as_ref()?))) {
        patch(case, &["--type=json", "--field-manager=other", "-p", &drift.to_string()]).unwrap();
    }

    let (folder, live) = (tempfile::tempdir().unwrap(), dump());
    for (name, objects) in [("live.yaml", &live), ("before.yaml", &before)] {
        fs::write(folder.path().join(name), format!("{DEFINITION}---\n{objects}")).unwrap();
    }
    fs::write(folder.path().join("desired.json"), list(cases.iter().map(|case| &case.desired))).unwrap();
    let diff = |baseline, format| {
        json_of(&patchlint(
            folder.path(),
            &[&["diff", "desired.json", "--baseline", baseline, "--format", format], mode].concat(),
        ))
    };
    let predictions =
        ["live.yaml", "before.yaml"].map(|baseline| (baseline, by_name(&diff(baseline, "json")["changes"], "/name")));
    let requests = by_name(&diff("live.yaml", "patch"), "/name");

    let patched = |case: &Case| {
        let request = requests
            .get(&case.name)
            .filter(|it| mode.is_empty() && it["action"] == "update" && it["masked"] == false)?;
        Some(patch(
            case,
            &["--dry-run=server", "--type", request["type"].as_str()?, "-p", &request["patch"].to_string()],
        ))
    };
    let outcomes: Vec<_> =
        cases.iter().map(|case| (patched(case), try_kubectl(&apply, &case.desired.to_string()))).collect();
    let [old, new] =
        [live, dump()].map(|text| by_name(&serde_json::from_str::<Value>(&text).unwrap()["items"], "/metadata/name"));

    let (mut misses, mut tally) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for (case, (patched, applied)) in cases.iter().zip(outcomes) {
        let verdict = match &applied {
            Err(error) => verdict_on_refusal(case, error, &apply),
            Ok(_) if meaning(&old[&case.name]) == meaning(&new[&case.name]) => "unchanged",
            Ok(_) => "update",
        };
        *tally.entry(verdict).or_default() += 1;
        let mut miss = |what: String| {
            let (kind, edit) = (&case.before["kind"], json_patch::diff(&case.before, &case.desired));
            let answer = applied.as_ref().unwrap_or_else(|error| error).rsplit("STDIN").next().unwrap_or_default();
            misses.push(format!(
                "{kind} {}: {what}\n  edit: {edit}\n  drift: {}\n  server: {}",
                case.name,
                json!(case.drift),
                answer.trim()
            ));
        };
        // Manifests say nothing of drift, of how they were applied, or of whether a claim is bound.
        let needs_live = case.drift.is_some() || earlier_mode != mode || case.before["kind"] == "PersistentVolumeClaim";
        for (baseline, changes) in &predictions[..if needs_live { 1 } else { 2 }] {
            let change = changes.get(&case.name).unwrap_or(&Value::Null);
            let predicted = change["action"].as_str().unwrap_or("unchanged");
            // A resource may be both invalid and in conflict, and the server names only one.
            let is_as_true = verdict == "conflict" && predicted == "invalid" && !can_be_created(case, &apply);
            if predicted != verdict && !is_as_true {
                miss(format!("{predicted} ({}) against {baseline}, but the server says {verdict}", change["reason"]));
            }
        }
        if let Some(patched) = patched.filter(|_| applied.is_ok()) {
            *tally.entry("patches").or_default() += 1;
            let difference = patched.map(|text| {
                json_patch::diff(&content(&serde_json::from_str(&text).unwrap()), &content(&new[&case.name]))
            });
            if !difference.as_ref().is_ok_and(|difference| difference.is_empty()) {
                miss(format!("the patch gives another object: {difference:?}"));
            }
        }
    }
    println!("{purpose}: {tally:?}");
    assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
    assert!(["unchanged", "update", "recreate", "invalid"].iter().all(|verdict| tally.contains_key(verdict)));
}
