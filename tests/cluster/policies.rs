//! Seeded pods are refused by Pod Security, a LimitRange and an admission policy just where the server refuses them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::cases::Dice;
use super::support::{Repo, text};
use super::validation::Proxy;
use super::{kubectl, list, namespace, setting};

const PODS: usize = 200;

/// One that `restricted` allows, with a few seeded edits.
fn pod(name: &str, namespace: &str, dice: &mut Dice) -> Value {
    let context = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let container =
        |name: &str| json!({"name": name, "image": "registry.example.com/app:1", "securityContext": context});
    let of_container = [
        json!({"securityContext": {"privileged": true, "allowPrivilegeEscalation": true}}),
        json!({"securityContext": {"allowPrivilegeEscalation": null}}),
        json!({"securityContext": {"capabilities": {"add": ["NET_BIND_SERVICE"]}}}),
        json!({"securityContext": {"capabilities": {"add": ["CHOWN"]}}}),
        json!({"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}),
        json!({"securityContext": {"capabilities": {"drop": ["NET_RAW"]}}}),
        json!({"securityContext": {"runAsNonRoot": false}}),
        json!({"securityContext": {"runAsNonRoot": true, "runAsUser": 1000}}),
        json!({"securityContext": {"seccompProfile": {"type": "Unconfined"}}}),
        json!({"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}),
        json!({"ports": [{"containerPort": 80, "hostPort": 80}]}),
        json!({"ports": [{"containerPort": 80, "hostPort": 0}]}),
        json!({"image": "elsewhere.example.org/app:1"}),
        json!({"image": "registry.example.com/app"}),
        json!({"resources": {"limits": {"memory": "3Gi"}}}),
        json!({"resources": {"limits": {"memory": "2048Mi", "cpu": 2}}}),
        json!({"resources": {"requests": {"memory": "1500Mi"}}}),
        json!({"resources": {"requests": {"cpu": "10m"}}}),
        json!({"resources": {"requests": {"cpu": "0.05"}}}),
    ];
    let of_pod = [
        json!({"hostPID": true}),
        json!({"hostIPC": false}),
        json!({"securityContext": {"runAsNonRoot": null}}),
        json!({"securityContext": {"seccompProfile": null}}),
        json!({"securityContext": {"runAsUser": 0}}),
        json!({"volumes": [{"name": "data", "hostPath": {"path": "/data"}}]}),
        json!({"volumes": [{"name": "data", "nfs": {"server": "files", "path": "/data"}}]}),
        json!({"volumes": [{"name": "data", "emptyDir": {}}]}),
    ];
    let mut spec = json!({
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        "initContainers": [container("first")],
        "containers": [container("app")],
    });
    for _ in 0..dice.below(4) {
        match *dice.pick(&["", "/containers/0", "/initContainers/0"]) {
            "" => json_patch::merge(&mut spec, dice.pick(&of_pod)),
            place => json_patch::merge(spec.pointer_mut(place).unwrap(), dice.pick(&of_container)),
        }
    }
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

/// `policies` gives the objects for a namespace, that itself first.
fn compare(purpose: &str, policies: impl Fn(&str) -> Vec<Value>) {
    let (namespace, mut dice) = (namespace(purpose), Dice(setting("CLUSTER_SEED", 1)));
    let policies = policies(&namespace);
    kubectl(&["create", "serviceaccount", "default", "-n", &namespace], "");
    kubectl(&["apply", "-f", "-"], &list(&policies));
    let pods = Vec::from_iter((0..PODS).map(|number| pod(&format!("pod-{number}"), &namespace, &mut dice)));

    let repo = Repo::new("");
    let report = repo.write("all.json", list(policies.iter().chain(&pods))).check("all.json").json();
    let refusals = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "refused-by-policy");
    let predicted =
        BTreeSet::from_iter(refusals.flat_map(|it| it["resources"].as_array().unwrap()).map(|it| text(it).to_owned()));
    assert!(predicted.len() > PODS / 40 && predicted.len() < PODS * 9 / 10, "{} are refused", predicted.len());

    let proxy = Proxy::start(&namespace);
    let is_wrong = |pod: &&Value| {
        proxy.create(pod).is_err() != predicted.contains(&format!("Pod/{}", text(&pod["metadata"]["name"])))
    };
    // The server takes a moment to load a policy.
    for _ in 0..20 {
        if !pods.iter().any(|pod| is_wrong(&pod)) {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(500));
    }
    let wrong =
        Vec::from_iter(pods.iter().filter(is_wrong).map(|pod| format!("{pod}\n  {:?}", proxy.create(pod).err())));
    panic!("{}", wrong.join("\n"));
}

fn labelled(namespace: &str, labels: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn pod_security_refuses_what_is_predicted() {
    for level in ["baseline", "restricted"] {
        compare(level, |namespace| vec![labelled(namespace, &json!({"pod-security.kubernetes.io/enforce": level}))]);
    }
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn a_limit_range_refuses_what_is_predicted() {
    compare("limits", |namespace| {
        let limit =
            json!({"type": "Container", "max": {"memory": "2Gi"}, "default": {"memory": "1Gi"}, "min": {"cpu": "50m"}});
        let metadata = json!({"name": "bounds", "namespace": namespace});
        let range =
            json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": [limit]}});
        vec![labelled(namespace, &json!({})), range]
    });
}

#[test]
#[ignore = "needs kubectl and an API server"]
fn an_admission_policy_refuses_what_is_predicted() {
    compare("admission", |namespace| {
        let object = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": namespace}, "spec": spec});
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["pods"]});
        let policy = json!({
            "matchConstraints": {"resourceRules": [rule]},
            "matchConditions": [{"name": "plain", "expression": "!has(object.spec.hostPID)"}],
            "variables": [{"name": "all", "expression": "object.spec.containers + object.spec.initContainers"}],
            "validations": [
                {"expression": "variables.all.all(c, c.image.startsWith('registry.example.com/'))"},
                {"expression": "variables.all.all(c, c.imagePullPolicy != 'Always')"},
            ],
        });
        let selector = json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}});
        let binding = json!({"policyName": namespace, "validationActions": ["Deny"], "matchResources": selector});
        vec![
            labelled(namespace, &json!({})),
            object("ValidatingAdmissionPolicy", policy),
            object("ValidatingAdmissionPolicyBinding", binding),
        ]
    });
}
