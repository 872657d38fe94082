//! The objects that well-known controllers make from others.

use super::Thing;
use super::references::{ARGO_CLUSTER, QUALIFIED_MIDDLEWARE, nodes_at};
use crate::gitops::registration;
use crate::yaml::{Node, Text};

/// The kind that is read, the kind that is made, and its name. That is the text at the first of the paths that has any;
/// a suffix that starts with `-` follows the object's own name.
const MAKERS: &[(&str, &str, &[&str])] = &[
    ("ExternalSecret", "Secret", &["spec.target.name", "metadata.name"]),
    (
        "ClusterExternalSecret",
        "*Secret",
        &["spec.externalSecretSpec.target.name", "spec.externalSecretName", "metadata.name"],
    ),
    ("SealedSecret", "Secret", &["metadata.name"]),
    ("Certificate", "Secret", &["spec.secretName"]),
    ("Bundle", "*ConfigMap", &["metadata.name"]),
    ("Bundle", "*Secret", &["metadata.name"]),
    ("OnePasswordItem", "Secret", &["metadata.name"]),
    ("SopsSecret", "Secret", &["spec.secretTemplates[].name"]),
    ("VaultSecret", "Secret", &["metadata.name"]),
    ("VaultStaticSecret", "Secret", &["spec.destination.name"]),
    ("VaultDynamicSecret", "Secret", &["spec.destination.name"]),
    ("VaultPKISecret", "Secret", &["spec.destination.name"]),
    ("SecretProviderClass", "Secret", &["spec.secretObjects[].secretName"]),
    (
        "InfisicalSecret",
        "*Secret",
        &["spec.managedSecretReference.secretName", "spec.managedKubeSecretReferences[].secretName"],
    ),
    ("DopplerSecret", "*Secret", &["spec.managedSecret.name"]),
    ("BitwardenSecret", "Secret", &["spec.secretName"]),
    ("AzureKeyVaultSecret", "Secret", &["spec.output.secret.name"]),
    ("ObjectBucketClaim", "Secret", &["metadata.name"]),
    ("ObjectBucketClaim", "ConfigMap", &["metadata.name"]),
    ("KafkaUser", "Secret", &["metadata.name"]),
    ("Cluster", "Secret", &["-app"]),
    ("Cluster", "Secret", &["-superuser"]),
    ("Cluster", "Secret", &["-ca"]),
    ("Cluster", "Secret", &["-kubeconfig"]),
    ("Cluster", "Service", &["-rw"]),
    ("Cluster", "Service", &["-ro"]),
    ("Cluster", "Service", &["-r"]),
    ("DataVolume", "PersistentVolumeClaim", &["metadata.name"]),
    ("Project", "Namespace", &["metadata.name"]),
    ("Profile", "Namespace", &["metadata.name"]),
];

/// The annotations with which an object asks for a Secret to be made or copied.
const ISSUERS: [&str; 3] = ["cert-manager.io/cluster-issuer", "cert-manager.io/issuer", "kubernetes.io/tls-acme"];
const COPIERS: [&str; 4] = [
    "reflector.v1.k8s.emberstack.com/reflection-allowed",
    "replicator.v1.mittwald.de/replicate-to",
    "replicator.v1.mittwald.de/replicate-to-matching",
    "kubed.appscode.com/sync",
];

/// Whether the kind is there to make one thing, whose name is known.
pub fn makes_only_what_is_known(kind: &str) -> bool {
    let mut own = MAKERS.iter().filter(|(maker, ..)| *maker == kind);
    matches!((own.next(), own.next()), (Some((_, "Secret" | "*Secret", _)), None))
}

/// `things` starts with the object itself. A kind after `*` may be made in any namespace.
pub(super) fn add(object: &Node, things: &mut Vec<Thing>) {
    let own = things[0].clone();
    let mut add = |kind: &str, name: &str| {
        if name.is_empty() {
            return;
        }
        let mut made = own.made(kind.trim_start_matches('*'), name);
        if kind.starts_with('*') || kind == "Namespace" {
            made.id.namespace = "*".into();
        }
        // Neither Argo CD nor Helm tracks the namespace that it creates for its objects.
        made.outlives_maker = kind == "Namespace" && matches!(&*own.id.kind, "Application" | "HelmRelease");
        things.push(made);
    };
    for (_, kind, names) in MAKERS.iter().filter(|(maker, ..)| *maker == own.id.kind && !own.id.group.is_empty()) {
        match names.iter().map(|path| nodes_at(object, path)).find(|found| !found.is_empty()) {
            Some(found) => found.iter().for_each(|name| add(kind, name.text())),
            None if names[0].starts_with('-') => add(kind, &format!("{}{}", own.id.name, names[0])),
            None => {}
        }
    }
    let annotation = |key: &&str| object.at(&["metadata", "annotations", key]);
    match &*own.id.kind {
        "Ingress" | "Gateway" if ISSUERS.iter().any(|key| annotation(key).is_some()) => {
            let paths = ["spec.tls[].secretName", "spec.listeners[].tls.certificateRefs[].name"];
            paths.iter().flat_map(|path| nodes_at(object, path)).for_each(|name| add("Secret", name.text()));
        }
        "Service" => {
            let keys = [
                "service.beta.openshift.io/serving-cert-secret-name",
                "service.alpha.openshift.io/serving-cert-secret-name",
            ];
            keys.iter().filter_map(annotation).for_each(|name| add("Secret", name.text()));
        }
        "Secret" | "ConfigMap" if COPIERS.iter().any(|key| annotation(key).is_some()) => {
            add(&format!("*{}", own.id.kind), &own.id.name);
        }
        "Secret" => registration(object).iter().for_each(|cluster| add(&format!("*{ARGO_CLUSTER}"), &cluster.name)),
        "Application"
            if nodes_at(object, "spec.syncPolicy.syncOptions[]")
                .iter()
                .any(|it| it.text() == "CreateNamespace=true") =>
        {
            add("Namespace", object.text_at(&["spec", "destination", "namespace"]));
        }
        "Middleware" => add(&format!("*{QUALIFIED_MIDDLEWARE}"), &format!("{}-{}", own.id.namespace, own.id.name)),
        "Canary" => {
            let names =
                ["spec.service.name", "spec.targetRef.name"].into_iter().flat_map(|path| nodes_at(object, path));
            for name in names.take(1) {
                ["", "-primary", "-canary"]
                    .iter()
                    .for_each(|suffix| add("Service", &format!("{}{suffix}", name.text())));
            }
        }
        "HelmRelease" if object.text_at(&["spec", "install", "createNamespace"]) == "true" => {
            add("Namespace", object.text_at(&["spec", "targetNamespace"]));
        }
        _ => {}
    }
    // Crossplane's, of any kind.
    add("*Secret", object.text_at(&["spec", "writeConnectionSecretToRef", "name"]));
    if let ("ExternalSecret", [_, secret, ..]) = (&*own.id.kind, &mut things[..]) {
        secret.parts = if own.is_sure { object.get("spec").and_then(keys_of_external_secret) } else { None };
    }
    // Each maker has its own place for the annotations of what it makes.
    if things[1..].iter().any(|made| made.id.kind == "Secret") && asks_for_copies(object) {
        for secret in things[1..].iter_mut().filter(|made| made.id.kind == "Secret") {
            secret.id.namespace = "*".into();
        }
    }
}

fn asks_for_copies(object: &Node) -> bool {
    let mut is_asked = false;
    object.walk(&mut |node| is_asked |= COPIERS.iter().any(|key| node.get(key).is_some()));
    is_asked
}

/// `None` if the store or another writer may add some.
fn keys_of_external_secret(spec: &Node) -> Option<Box<[Text]>> {
    let has = |path: &str| !nodes_at(spec, path).is_empty();
    if has("target.template.templateFrom")
        || !matches!(spec.text_at(&["target", "creationPolicy"]), "" | "Owner" | "Orphan")
    {
        return None;
    }
    let templated = spec.entries_at(&["target", "template", "data"]);
    let mut keys = Vec::from_iter(templated.iter().map(|entry| entry.key.clone()));
    if keys.is_empty() || spec.text_at(&["target", "template", "mergePolicy"]) == "Merge" {
        if has("dataFrom") {
            return None;
        }
        keys.extend(nodes_at(spec, "data[].secretKey").iter().map(|key| key.text().into()));
    }
    if keys.is_empty() || keys.iter().any(|key| key.contains("{{")) { None } else { Some(keys.into()) }
}
