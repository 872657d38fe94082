//! What the releases of Kubernetes differ in is refused, dropped or taken by patchlint as it is by the server.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::cases::pointers;
use super::validation::{Proxy, is_left_to_its_pods, report};
use super::{kubectl, namespace, version};

/// The file has whole objects, and parts of a pod's spec, which are put in a Deployment.
fn probes() -> Vec<Value> {
    let mut file: serde_yaml::Value =
        serde_yaml::from_str(include_str!("../../testdata/cluster/releases.yaml")).unwrap();
    file.apply_merge().unwrap();
    let written: Vec<Value> = serde_yaml::from_value(file).unwrap();
    let mut probes = Vec::new();
    for (number, mut probe) in written.into_iter().enumerate() {
        if probe.get("kind").is_none() {
            let mut container = json!({"name": "app", "image": "app:1"});
            json_patch::merge(&mut container, &probe.as_object_mut().unwrap().remove("app").unwrap_or(json!({})));
            probe["containers"] = json!([container]);
            let template = json!({"metadata": {"labels": {"app": "a"}}, "spec": probe});
            let spec = json!({"selector": {"matchLabels": {"app": "a"}}, "template": template});
            probe = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec});
        }
        let name = probe["metadata"]["name"].as_str().unwrap_or("probe").to_owned();
        probe["metadata"]["name"] = json!(format!("{name}-{number}"));
        probes.push(probe);
    }
    probes
}

fn servers_verdict(probe: &Value, answer: &Result<Value, String>) -> &'static str {
    let Ok(created) = answer else { return "refused" };
    let mut places = Vec::new();
    pointers(probe, "", &mut places);
    let is_lost = |place: &String| match (probe.pointer(place).unwrap(), created.pointer(place)) {
        // A dropped `procMount` becomes its default.
        (written @ Value::String(_), Some(kept)) => written != kept,
        (_, kept) => kept.is_none(),
    };
    if places.iter().any(is_lost) { "dropped" } else { "taken" }
}

fn reason(report: &Value, probe: &Value) -> String {
    let change = report["changes"].as_array().unwrap().iter().find(|it| it["name"] == probe["metadata"]["name"]);
    change.unwrap()["reason"].as_str().unwrap().to_owned()
}

fn own_verdict(report: &Value, name: &str) -> &'static str {
    let all = |key: &str| report[key].as_array().unwrap().iter();
    if all("changes").any(|change| change["name"] == name && change["action"] == "invalid") {
        return "refused";
    }
    let drops = |finding: &Value| {
        let is_of_it = finding["resources"].to_string().contains(&format!("/{name}\""));
        is_of_it && finding["message"].as_str().unwrap().contains("is dropped")
    };
    if all("findings").any(drops) { "dropped" } else { "taken" }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn what_releases_differ_in_gets_the_servers_verdict() {
    let namespace = namespace("releases");
    kubectl(&["create", "serviceaccount", "default", "-n", &namespace], "");
    let (proxy, version, probes) = (Proxy::start(&namespace), version(), probes());
    let report = report(probes.iter(), &version);
    let (mut wrong, mut tally) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for probe in &probes {
        let answer = proxy.create(probe);
        let expected = servers_verdict(probe, &answer);
        let found = own_verdict(&report, probe["metadata"]["name"].as_str().unwrap());
        *tally.entry(expected).or_default() += 1;
        if found != expected && !(found == "refused" && is_left_to_its_pods(probe, &version, &reason(&report, probe))) {
            wrong.push(format!("{found}, not {expected}: {probe}\n  {}", answer.err().unwrap_or_default()));
        }
    }
    println!("releases on {version}: {tally:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(tally.len(), 3, "each verdict must occur");
}
