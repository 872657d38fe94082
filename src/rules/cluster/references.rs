//! Which field refers to what.

use serde::{Deserialize, Serialize};

use super::things::pairs;
use crate::baseline::ObjectId;
use crate::text::{Markup, is_among, markup};
use crate::yaml::{Node, Origin, Text};

/// Stand for the kinds of what is no object.
pub const PODS: &str = "pods";
pub const ARGO_CLUSTER: &str = "Argo CD cluster";
/// An Ingress names one by its namespace and name together.
pub const QUALIFIED_MIDDLEWARE: &str = "Traefik middleware";

const WITHOUT_NAMESPACE: &str = "Namespace ClusterRole AppProject PriorityClass RuntimeClass ClusterIssuer ClusterSecretStore ClusterTriggerBinding";

const WORKLOADS: &str =
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job Rollout DeploymentConfig";
pub const ROUTES: &str = "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute";
/// Only one user would make sense of these, so one that is in use is meant for that.
pub const PRIVATE_KINDS: [&str; 4] = ["ConfigMap", "Secret", "PersistentVolumeClaim", "ServiceAccount"];
pub const FLUX_SOURCES: &str = "GitRepository OCIRepository HelmRepository Bucket";
const WEBHOOKS: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/// The path to a name, or to a map that has one, and the kind that it names unless that map has a `kind`.
type Link = (&'static str, &'static str);

const OF_CONTAINER: &[Link] = &[
    ("env[].valueFrom.configMapKeyRef", "ConfigMap"),
    ("env[].valueFrom.secretKeyRef", "Secret"),
    ("envFrom[].configMapRef", "ConfigMap"),
    ("envFrom[].secretRef", "Secret"),
];

const OF_POD: &[Link] = &[
    ("volumes[].configMap", "ConfigMap"),
    ("volumes[].secret", "Secret"),
    ("volumes[].projected.sources[].configMap", "ConfigMap"),
    ("volumes[].projected.sources[].secret", "Secret"),
    ("volumes[].persistentVolumeClaim.claimName", "PersistentVolumeClaim"),
    ("imagePullSecrets[]", "Secret"),
    ("serviceAccountName", "ServiceAccount"),
    ("priorityClassName", "PriorityClass"),
    ("runtimeClassName", "RuntimeClass"),
];

/// By annotation, for an Ingress or a Gateway.
const OF_ANNOTATIONS: &[Link] =
    &[("cert-manager.io/cluster-issuer", "ClusterIssuer"), ("cert-manager.io/issuer", "Issuer")];

/// By the end of the group, and the kinds.
const OF_OBJECT: &[(&str, &str, &[Link])] = &[
    (
        "networking.k8s.io",
        "Ingress",
        &[
            ("spec.rules[].http.paths[].backend.service", "Service"),
            ("spec.defaultBackend.service", "Service"),
            ("spec.tls[].secretName", "Secret"),
        ],
    ),
    (
        "gateway.networking.k8s.io",
        ROUTES,
        &[("spec.rules[].backendRefs[]", "Service"), ("spec.parentRefs[]", "Gateway")],
    ),
    ("gateway.networking.k8s.io", "Gateway", &[("spec.listeners[].tls.certificateRefs[]", "Secret")]),
    ("route.openshift.io", "Route", &[("spec.to", "Service")]),
    (
        "traefik.io",
        "IngressRoute",
        &[
            ("spec.routes[].services[]", "Service"),
            ("spec.routes[].middlewares[]", "Middleware"),
            ("spec.tls.secretName", "Secret"),
        ],
    ),
    (
        "rbac.authorization.k8s.io",
        "RoleBinding ClusterRoleBinding",
        &[("roleRef", "ClusterRole"), ("subjects[]", "ServiceAccount")],
    ),
    ("cert-manager.io", "Certificate", &[("spec.issuerRef", "Issuer")]),
    ("external-secrets.io", "ExternalSecret", &[("spec.secretStoreRef", "SecretStore")]),
    ("triggers.tekton.dev", "Trigger", &[("spec.template", "TriggerTemplate"), ("spec.bindings[]", "TriggerBinding")]),
    (
        "triggers.tekton.dev",
        "EventListener",
        &[
            ("spec.triggers[].triggerRef", "Trigger"),
            ("spec.triggers[].template", "TriggerTemplate"),
            ("spec.triggers[].bindings[]", "TriggerBinding"),
        ],
    ),
    ("tekton.dev", "Pipeline", &[("spec.tasks[].taskRef", "Task"), ("spec.finally[].taskRef", "Task")]),
    ("toolkit.fluxcd.io", "ImagePolicy", &[("spec.imageRepositoryRef", "ImageRepository")]),
    ("autoscaling", "HorizontalPodAutoscaler", &[("spec.scaleTargetRef", "Deployment")]),
    ("keda.sh", "ScaledObject", &[("spec.scaleTargetRef", "Deployment")]),
    ("admissionregistration.k8s.io", WEBHOOKS, &[("webhooks[].clientConfig.service", "Service")]),
    ("apiregistration.k8s.io", "APIService", &[("spec.service", "Service")]),
    (
        "toolkit.fluxcd.io",
        "Kustomization",
        &[
            ("spec.sourceRef", "GitRepository"),
            ("spec.dependsOn[]", "Kustomization"),
            ("spec.postBuild.substituteFrom[]", "ConfigMap"),
            ("spec.decryption.secretRef", "Secret"),
            ("spec.healthChecks[]", "Deployment"),
        ],
    ),
    (
        "toolkit.fluxcd.io",
        "HelmRelease",
        &[
            ("spec.chart.spec.sourceRef", "HelmRepository"),
            ("spec.chartRef", "OCIRepository"),
            ("spec.dependsOn[]", "HelmRelease"),
            ("spec.valuesFrom[]", "ConfigMap"),
        ],
    ),
    ("toolkit.fluxcd.io", "Kustomization HelmRelease", &[("spec.serviceAccountName", "ServiceAccount")]),
    ("toolkit.fluxcd.io", "HelmChart ImageUpdateAutomation", &[("spec.sourceRef", "GitRepository")]),
    ("toolkit.fluxcd.io", FLUX_SOURCES, &[("spec.secretRef", "Secret")]),
    ("argoproj.io", "Application", &[("spec.project", "AppProject"), ("spec.destination.name", ARGO_CLUSTER)]),
];

/// What every cluster or namespace has, and what a bootstrap makes.
const BUILT_IN: &[(&str, &str)] = &[
    ("Namespace", "default kube-system kube-public kube-node-lease"),
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt openshift-service-ca.crt"),
    ("ClusterRole", "view edit admin cluster-admin"),
    ("Role", "extension-apiserver-authentication-reader"),
    ("Service", "kubernetes"),
    ("PriorityClass", "system-cluster-critical system-node-critical"),
    ("AppProject", "default"),
    (ARGO_CLUSTER, "in-cluster"),
    ("GitRepository", "flux-system"),
    ("OCIRepository", "flux-system"),
    ("Kustomization", "flux-system"),
    ("Secret", "flux-system"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reference {
    pub from: ObjectId,
    pub kind: Text,
    /// Empty if the referrer names none; `*` for a kind that has none, or where any will do.
    pub namespace: Text,
    /// Empty for pods.
    pub name: Text,
    /// For pods, each as `key=value`.
    pub selector: Box<[Text]>,
    pub part: Option<Part>,
    #[serde(skip)]
    pub origin: Origin,
}

/// A key of the thing, or a port.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub noun: Text,
    pub name: Text,
    #[serde(skip)]
    pub origin: Origin,
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        let part = |it: &Self| it.part.as_ref().map(|part| part.name.clone());
        (&self.from, &self.kind, &self.namespace, &self.name, &self.selector, part(self))
            == (&other.from, &other.kind, &other.namespace, &other.name, &other.selector, part(other))
    }
}

fn visit<'a>(node: &'a Node, path: &str, found: &mut impl FnMut(&'a Node)) {
    if path.is_empty() {
        return found(node);
    }
    let (step, rest) = path.split_once(['.']).unwrap_or((path, ""));
    match step.strip_suffix("[]") {
        Some(key) => node.get(key).iter().flat_map(|list| list.items()).for_each(|item| visit(item, rest, found)),
        None => node.get(step).into_iter().for_each(|inner| visit(inner, rest, found)),
    }
}

/// `path` has keys between dots, with `[]` after that of a list.
pub(super) fn nodes_at<'a>(node: &'a Node, path: &str) -> Vec<&'a Node> {
    let mut found = Vec::new();
    visit(node, path, &mut |node| found.push(node));
    found.retain(|node| !node.is_blank());
    found
}

/// The map with the pods' `metadata` and `spec`.
pub fn pod_template(object: &Node) -> Option<&Node> {
    match object.text_at(&["kind"]) {
        "Pod" => Some(object),
        "CronJob" => object.at(&["spec", "jobTemplate", "spec", "template"]),
        kind if is_among(kind, WORKLOADS) => object.at(&["spec", "template"]),
        _ => None,
    }
}

/// A chart's test, or a hook that Argo CD skips.
pub fn is_never_applied(object: &Node) -> bool {
    let annotation = |key| object.text_at(&["metadata", "annotations", key]);
    annotation("argocd.argoproj.io/hook") == "Skip" || annotation("helm.sh/hook").starts_with("test")
}

fn is_literal(node: &Node) -> bool {
    !node.text().is_empty()
        && markup(node.text()).is_none_or(|kind| kind == Markup::Possible && !node.text().contains(['$', '<']))
}

impl Reference {
    pub fn all_of(object: &Node) -> Vec<Self> {
        let (from, mut all) = (ObjectId::of(object), Vec::new());
        let mut follow = |node: &Node, links: &[Link]| {
            for (path, kind) in links {
                visit(node, path, &mut |holder| Self::read(&from, holder, kind, &mut all));
            }
        };
        if let Some(spec) = pod_template(object).and_then(|template| template.get("spec")) {
            follow(spec, OF_POD);
            for list in ["containers[]", "initContainers[]"] {
                visit(spec, list, &mut |container| follow(container, OF_CONTAINER));
            }
        }
        let (group, kind) = (from.group.as_str(), from.kind.as_str());
        for (_, _, links) in OF_OBJECT.iter().filter(|(end, kinds, _)| group.ends_with(end) && is_among(kind, kinds)) {
            follow(object, links);
        }
        object
            .at(&["metadata", "namespace"])
            .into_iter()
            .for_each(|name| Self::read(&from, name, "Namespace", &mut all));
        Self::add_selector(&from, object, &mut all);
        if matches!(&*from.kind, "Ingress" | "Gateway") {
            Self::add_annotations(&from, object, &mut all);
        }
        all
    }

    fn read(from: &ObjectId, holder: &Node, usual_kind: &str, all: &mut Vec<Self>) {
        // Tekton's triggers keep `name` for what is written in place.
        let keys = if from.group == "triggers.tekton.dev" { &["ref"][..] } else { &["name", "secretName"] };
        let name = if holder.is_map() { keys.iter().find_map(|key| holder.get(key)) } else { Some(holder) };
        let kind = holder.get("kind").map_or(usual_kind, Node::text);
        let is_built_in = |name: &Node| {
            name.text().starts_with("system:")
                || matches!(kind, "User" | "Group")
                || name.text().contains('@')
                || BUILT_IN.iter().any(|(own, names)| *own == kind && is_among(name.text(), names))
        };
        let Some(name) = name.filter(|name| is_literal(name) && !is_built_in(name)) else { return };
        let namespace = match holder.get("namespace") {
            _ if is_among(kind, WITHOUT_NAMESPACE) || matches!(kind, ARGO_CLUSTER | QUALIFIED_MIDDLEWARE) => "*",
            Some(namespace) if !namespace.text().is_empty() => namespace.text(),
            _ => &from.namespace,
        };
        // A health check of a Kustomization is no entry of `dependsOn`, which alone has no `kind`.
        if kind == from.kind && holder.get("kind").is_some() {
            return;
        }
        // With this port, an Ingress names an action in its annotations, as for AWS's load balancers.
        let is_action = from.kind == "Ingress" && holder.text_at(&["port", "name"]) == "use-annotation";
        if is_action || holder.text_at(&["optional"]) == "true" || markup(namespace).is_some() {
            return;
        }
        let own = Self {
            from: from.clone(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.text().into(),
            selector: Box::default(),
            part: None,
            origin: name.origin,
        };
        let before = all.len();
        for (noun, path) in [
            ("key", "key"),
            ("key", "valuesKey"),
            ("key", "items[].key"),
            ("port", "port"),
            ("port", "port.name"),
            ("port", "port.number"),
        ] {
            visit(holder, path, &mut |part| all.extend(own.with_part(noun, part)));
        }
        if all.len() == before {
            all.push(own);
        }
    }

    fn add_annotations(from: &ObjectId, object: &Node, all: &mut Vec<Self>) {
        let annotation = |key: &str| object.at(&["metadata", "annotations", key]);
        for (key, kind) in OF_ANNOTATIONS {
            let kind = annotation("cert-manager.io/issuer-kind").map_or(*kind, Node::text);
            annotation(key).into_iter().for_each(|name| Self::read(from, name, kind, all));
        }
        let Some(listed) = annotation("traefik.ingress.kubernetes.io/router.middlewares") else { return };
        for name in listed.text().split(',').filter_map(|name| name.trim().strip_suffix("@kubernetescrd")) {
            Self::read(from, &Node::string(name, listed.origin), QUALIFIED_MIDDLEWARE, all);
        }
    }

    fn with_part(&self, noun: &str, part: &Node) -> Option<Self> {
        let part =
            is_literal(part).then(|| Part { noun: noun.into(), name: part.text().into(), origin: part.origin })?;
        Some(Self { part: Some(part), ..self.clone() })
    }

    fn add_selector(from: &ObjectId, object: &Node, all: &mut Vec<Self>) {
        let selector = match (&*from.group, &*from.kind) {
            ("", "Service") => object.at(&["spec", "selector"]),
            ("policy", "PodDisruptionBudget") => object.at(&["spec", "selector", "matchLabels"]),
            _ => None,
        };
        let Some(selector) = selector.filter(|it| !it.entries().is_empty() && it.children().all(is_literal)) else {
            return;
        };
        let (kind, namespace) = (PODS.into(), from.namespace.clone());
        let own = Self {
            from: from.clone(),
            kind,
            namespace,
            name: Text::default(),
            selector: pairs(selector),
            part: None,
            origin: selector.origin,
        };
        let before = all.len();
        visit(object, "spec.ports[].targetPort", &mut |port| {
            if port.text().parse::<u32>().is_err() {
                all.extend(own.with_part("port", port));
            }
        });
        if all.len() == before {
            all.push(own);
        }
    }

    /// Whether it is an entry of Flux's `dependsOn`.
    pub fn is_dependency(&self) -> bool {
        self.kind == self.from.kind && self.from.group.ends_with("toolkit.fluxcd.io")
    }
}
