//! Manifests that name each other, from a few names so that references often hit.

use serde_json::{Value, json};

use super::dice::Dice;

pub const NAMES: &[&str] = &["api", "web", "db", "cache"];
pub const NAMESPACES: &[&str] = &["shop", "ops", "default"];
pub const IMAGES: &[&str] = &["nginx", "redis", "registry.example:5000/team/app"];

const KINDS: &[(&str, &str)] = &[
    ("apps/v1", "Deployment"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("extensions/v1beta1", "Deployment"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("v1", "Pod"),
    ("v1", "ReplicationController"),
    ("v1", "Service"),
    ("v1", "Service"),
    ("v1", "ConfigMap"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("v1", "ServiceAccount"),
    ("v1", "ServiceAccount"),
    ("v1", "Namespace"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "PersistentVolume"),
    ("storage.k8s.io/v1", "StorageClass"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("rbac.authorization.k8s.io/v1", "Role"),
    ("rbac.authorization.k8s.io/v1", "ClusterRole"),
    ("rbac.authorization.k8s.io/v1", "RoleBinding"),
    ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
    ("networking.k8s.io/v1", "Ingress"),
    ("networking.k8s.io/v1", "NetworkPolicy"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("policy/v1", "PodDisruptionBudget"),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    ("apiregistration.k8s.io/v1", "APIService"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("example.com/v1", "Widget"),
    ("example.com/v1", "Widget"),
];

pub fn name(dice: &mut Dice) -> Value {
    dice.pick(NAMES).into()
}

pub fn namespace(dice: &mut Dice) -> Value {
    dice.pick(NAMESPACES).into()
}

fn image(dice: &mut Dice) -> Value {
    format!("{}{}", dice.pick(IMAGES), dice.pick(&["", ":1.2", ":1.2", "@sha256:abc1", ":v3@sha256:abc1", "-x:2"]))
        .into()
}

fn port(dice: &mut Dice, key: &str) -> Value {
    let mut port = json!({key: dice.pick(&[80, 53, 8080])});
    dice.maybe(50, &mut port, "protocol", |dice| dice.pick(&["TCP", "TCP", "UDP"]).into());
    dice.maybe(60, &mut port, "name", Dice::word);
    port
}

/// A new element for the list of this name, if it is one that is known.
pub fn element(dice: &mut Dice, list: &str, kind: &str) -> Option<Value> {
    Some(match list {
        "containers" | "initContainers" => container(dice),
        "ports" => port(dice, if kind == "Service" { "port" } else { "containerPort" }),
        "env" => {
            let variable = dice.pick(&["A", "B", "C", "D", "E", "MODE"]);
            let source = dice.pick(&["configMapKeyRef", "secretKeyRef"]);
            match dice.chance(75) {
                true => json!({"name": variable, "value": dice.scalar()}),
                false => json!({"name": variable, "valueFrom": {source: {"name": name(dice), "key": "k"}}}),
            }
        }
        "envFrom" => json!({dice.pick(&["configMapRef", "secretRef"]): {"name": name(dice)}}),
        "volumeMounts" => json!({"name": name(dice), "mountPath": dice.pick(&["/a", "/b", "/c", "/$(VAR_A)"])}),
        "volumes" => match dice.below(4) {
            0 => json!({"name": name(dice), "configMap": {"name": name(dice)}}),
            1 => json!({"name": name(dice), "secret": {"secretName": name(dice)}}),
            2 => json!({"name": name(dice), "persistentVolumeClaim": {"claimName": name(dice)}}),
            _ => json!({"name": name(dice), "emptyDir": {}}),
        },
        "imagePullSecrets" | "secrets" => json!({"name": name(dice)}),
        "tolerations" => json!({"key": dice.word(), "value": dice.scalar()}),
        "topologySpreadConstraints" => {
            let mut constraint =
                json!({"topologyKey": dice.pick(&["zone", "host"]), "labelSelector": {"matchLabels": {"app": "x"}}});
            dice.maybe(70, &mut constraint, "whenUnsatisfiable", |dice| {
                dice.pick(&["DoNotSchedule", "ScheduleAnyway"]).into()
            });
            constraint
        }
        "subjects" => {
            let kind = dice.pick(&["ServiceAccount", "ServiceAccount", "ServiceAccount", "User"]);
            let mut subject = json!({"kind": kind, "name": dice.pick(&["api", "web", "db", "default"])});
            dice.maybe(60, &mut subject, "namespace", namespace);
            subject
        }
        "finalizers" => dice.pick(&["a.example/x", "b.example/y", "keep"]).into(),
        "args" | "command" => dice.string(),
        _ => return None,
    })
}

fn add_lists(dice: &mut Dice, map: &mut Value, lists: &[(usize, &str)]) {
    for (percent, list) in lists {
        dice.maybe(*percent, map, list, |dice| dice.several(3, |dice| element(dice, list, "").unwrap()).into());
    }
}

fn container(dice: &mut Dice) -> Value {
    let mut container = json!({"name": dice.pick(&["app", "proxy", "log", "app2", "init"]), "image": image(dice)});
    add_lists(dice, &mut container, &[(50, "env"), (35, "ports"), (25, "args"), (20, "volumeMounts"), (15, "envFrom")]);
    dice.maybe(20, &mut container, "resources", |dice| json!({"limits": {"cpu": dice.scalar()}}));
    container
}

fn template(dice: &mut Dice) -> Value {
    let mut spec = json!({"containers": dice.several(2, container)});
    let lists = [
        (10, "initContainers"),
        (30, "volumes"),
        (10, "imagePullSecrets"),
        (10, "tolerations"),
        (10, "topologySpreadConstraints"),
    ];
    add_lists(dice, &mut spec, &lists);
    dice.maybe(30, &mut spec, "serviceAccountName", name);
    dice.maybe(10, &mut spec, "priorityClassName", name);
    dice.maybe(8, &mut spec, "nodeSelector", Dice::null);
    dice.maybe(8, &mut spec, "affinity", |_| {
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"labelSelector": {"matchLabels": {"app": "x"}}}]}})
    });
    let mut template = json!({"spec": spec});
    dice.maybe(70, &mut template, "metadata", |dice| json!({"labels": dice.pairs(Dice::string)}));
    template
}

fn service_reference(dice: &mut Dice) -> Value {
    let mut reference = json!({"name": name(dice)});
    dice.maybe(70, &mut reference, "namespace", namespace);
    reference
}

fn body(dice: &mut Dice, kind: &str) -> Value {
    let selector = json!({"matchLabels": dice.pairs(Dice::word)});
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Job" | "ReplicationController" => {
            let mut spec = json!({"template": template(dice)});
            dice.maybe(60, &mut spec, "replicas", |dice| dice.pick(&["1", "2", "3", "3", "\"2\"", "null"]).into());
            dice.maybe(70, &mut spec, "selector", |_| selector);
            if kind == "StatefulSet" {
                spec["serviceName"] = name(dice);
                let claims = json!([{"metadata": {"name": "data"}, "spec": {"storageClassName": name(dice)}}]);
                dice.maybe(50, &mut spec, "volumeClaimTemplates", |_| claims);
            }
            json!({"spec": spec})
        }
        "CronJob" => {
            json!({"spec": {"schedule": "'*/5 * * * *'", "jobTemplate": {"spec": {"template": template(dice)}}}})
        }
        "Pod" => json!({"spec": template(dice)["spec"]}),
        "Service" => {
            json!({"spec": {"ports": dice.several(3, |dice| port(dice, "port")), "selector": dice.pairs(Dice::word)}})
        }
        "ConfigMap" => {
            let mut data = dice.pairs(Dice::scalar);
            dice.maybe(50, &mut data, "settings", super::replacements::structured_text);
            json!({"data": data})
        }
        "Secret" => json!({"type": "Opaque", "stringData": dice.pairs(Dice::string)}),
        "ServiceAccount" => json!({dice.pick(&["imagePullSecrets", "secrets"]): [{"name": name(dice)}]}),
        "PersistentVolumeClaim" => json!({"spec": {"volumeName": name(dice), "storageClassName": name(dice)}}),
        "Role" | "ClusterRole" => {
            json!({"rules": [{"resources": [dice.pick(&["secrets", "configmaps"])], "resourceNames": dice.several(2, name)}]})
        }
        "RoleBinding" | "ClusterRoleBinding" => json!({
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": dice.pick(&["Role", "ClusterRole"]), "name": name(dice)},
            "subjects": dice.several(3, |dice| element(dice, "subjects", kind)),
        }),
        "Ingress" => json!({"spec": {
            "tls": [{"secretName": name(dice), "hosts": [dice.string()]}],
            "rules": [{"host": dice.string(), "http": {"paths": [{"backend": {"service": {"name": name(dice)}}}]}}],
        }}),
        "NetworkPolicy" => {
            json!({"spec": {"podSelector": selector, "ingress": [{"from": [{"podSelector": selector}]}]}})
        }
        "HorizontalPodAutoscaler" => {
            json!({"spec": {"scaleTargetRef": {"kind": dice.pick(&["Deployment", "StatefulSet"]), "name": name(dice)}}})
        }
        "PodDisruptionBudget" => json!({"spec": {"selector": selector}}),
        "ValidatingWebhookConfiguration" => {
            json!({"webhooks": [{"name": "check", "clientConfig": {"service": service_reference(dice)}}]})
        }
        "APIService" => json!({"spec": {"service": service_reference(dice)}}),
        "CustomResourceDefinition" => {
            json!({"spec": {"conversion": {"webhook": {"clientConfig": {"service": service_reference(dice)}}}}})
        }
        "Widget" => {
            let mut spec = json!({"free": dice.tree(3), "secretName": name(dice), "peer": service_reference(dice), "image": image(dice)});
            add_lists(dice, &mut spec, &[(40, "containers"), (30, "args")]);
            json!({"spec": spec})
        }
        _ => json!({}),
    }
}

pub fn resource(dice: &mut Dice) -> Value {
    let (api_version, kind) = dice.pick(KINDS);
    let mut metadata = json!({"name": name(dice)});
    dice.maybe(25, &mut metadata, "namespace", namespace);
    dice.maybe(45, &mut metadata, "labels", |dice| {
        if dice.chance(70) { dice.pairs(Dice::word) } else { dice.pairs(Dice::scalar) }
    });
    dice.maybe(30, &mut metadata, "annotations", |dice| dice.pairs(Dice::scalar));
    let empty = dice.pick(&["labels", "annotations"]);
    dice.maybe(5, &mut metadata, empty, |dice| dice.pick(&[json!({}), json!(null), json!("")]));
    dice.maybe(
        3,
        &mut metadata,
        "annotations",
        |dice| json!({"config.kubernetes.io/local-config": dice.pick(&["\"true\"", "true", "\"false\""])}),
    );
    add_lists(dice, &mut metadata, &[(10, "finalizers")]);
    let mut resource = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
    resource.as_object_mut().unwrap().extend(body(dice, kind).as_object().unwrap().clone());
    resource
}
