//! `--cluster` and `--validate`.

use std::fs;

use serde_json::{Value, json};

use super::{cases, json_of, kubectl, list, namespace, patchlint};

fn actions(report: &Value) -> Vec<String> {
    let line = |change: &Value| format!("{} {}", change["action"].as_str().unwrap(), change["name"].as_str().unwrap());
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

fn config_map(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"app": "a"}}, "data": {"a": value}})
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_recorded_cluster_shows_no_change() {
    for (purpose, mode) in [("record-client", &[][..]), ("record-server", &["--server-side"])] {
        let (namespace, folder) = (namespace(purpose), tempfile::tempdir().unwrap());
        let subjects = cases::subjects().into_iter().enumerate();
        let mut objects: Vec<Value> =
            subjects.map(|(number, object)| cases::named(object, &format!("object-{number}"), &namespace)).collect();
        objects.push(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "hunter2"}}),
        );
        fs::write(folder.path().join("all.json"), list(&objects)).unwrap();
        kubectl(&[&["apply", "-n", &namespace, "-f", "-"], mode].concat(), &list(&objects));

        for check in [&[][..], &["--check"]] {
            let recorded = patchlint(folder.path(), &[&["record", "--cluster", "-n", &namespace], check].concat());
            assert!(recorded.status.success(), "{recorded:?}");
        }
        for against in [&[][..], &["--cluster", "-n", &namespace]] {
            let report = json_of(&patchlint(folder.path(), &[&["diff", "--format=json"], against, mode].concat()));
            assert_eq!((&report["changes"], &report["notes"]), (&json!([]), &Value::Null));
        }
        let files: Vec<_> = fs::read_dir(folder.path().join(".patchlint/baseline/@root")).unwrap().collect();
        assert_eq!(files.len(), objects.len() + 1, "each object, and the CRD");
        for text in files.into_iter().map(|file| fs::read_to_string(file.unwrap().path()).unwrap()) {
            assert!(!text.contains("hunter2") && !text.contains("aHVudGVyMg"), "{text}");
        }
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn the_cluster_is_read_and_asked_but_never_changed() {
    let (namespace, folder) = (namespace("validate"), tempfile::tempdir().unwrap());
    kubectl(&["apply", "-n", &namespace, "-f", "-"], &list(&[config_map("kept", "1"), config_map("left", "1")]));
    kubectl(&["create", "-n", &namespace, "-f", "-"], &config_map("by-hand", "1").to_string());
    let unknown_kind = json!({"apiVersion": "nowhere.example/v1", "kind": "Thing", "metadata": {"name": "thing"}});
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "registry"},
        "type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "hunter2"},
    });
    fs::write(folder.path().join("all.json"), list(&[config_map("kept", "2"), unknown_kind, secret])).unwrap();
    let state = || kubectl(&["get", "-n", &namespace, "configmaps,secrets", "-o", "json"], "");
    let diff = |more: &[&str]| {
        json_of(&patchlint(folder.path(), &[&["diff", "--cluster", "-n", &namespace, "--format=json"], more].concat()))
    };

    let before = state();
    assert_eq!(
        actions(&diff(&["--prune-selector=app=a"])),
        ["update kept", "create thing", "invalid registry", "delete left"]
    );
    let validated = diff(&["--validate"]);
    assert_eq!(actions(&validated), ["update kept", "invalid thing", "invalid registry"]);
    assert_eq!(validated["findings"].as_array().unwrap().len(), 2);
    assert!(!validated.to_string().contains("hunter2"));
    assert_eq!(state(), before);
}
