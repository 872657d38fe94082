//! Tells Helm values, which have no `kind`, from other YAML.

use crate::source::{File, paths};
use crate::yaml::Node;

/// Keys that charts have by convention, and little else has.
const VALUES_KEYS: [&str; 13] = [
    "extraEnvVars",
    "extraVolumeMounts",
    "extraVolumes",
    "fullnameOverride",
    "imagePullSecrets",
    "nameOverride",
    "nodeSelector",
    "podAnnotations",
    "podLabels",
    "podSecurityContext",
    "replicaCount",
    "serviceMonitor",
    "tolerations",
];

/// The same for a key together with one of its own keys.
const VALUES_PAIRS: [(&str, &[&str]); 6] = [
    ("autoscaling", &["enabled", "minReplicas"]),
    ("image", &["repository", "tag"]),
    ("ingress", &["enabled", "hosts", "className", "ingressClassName"]),
    ("persistence", &["enabled", "size", "storageClass", "existingClaim"]),
    ("resources", &["limits", "requests"]),
    ("serviceAccount", &["create"]),
];

/// Whether most of what a file sets is among a chart's defaults.
pub fn overrides(file: &File, defaults: &File) -> bool {
    let (Ok([own, ..]), Ok([defaults, ..])) = (file.documents(), defaults.documents()) else { return false };
    let known = own.root.entries().iter().filter(|entry| defaults.root.get(&entry.key).is_some());
    own.root.get("apiVersion").is_none() && 2 * known.count() > own.root.entries().len()
}

pub fn has_values(path: &str, file: &File) -> bool {
    if path.ends_with(".json") {
        return paths::file_name(path) == "values.json";
    }
    let is_called_so = path.split(['/', '.', '-', '_']).any(|word| word.eq_ignore_ascii_case("values"));
    match file.documents() {
        Ok(documents) => documents.iter().any(|it| it.root.is_map() && (is_called_so || has_values_keys(&it.root, 0))),
        Err(_) => is_called_so,
    }
}

/// Values nest below a subchart and a component. Deeper than that, a Compose file has `deploy.resources.limits`.
fn has_values_keys(map: &Node, depth: usize) -> bool {
    map.entries().iter().any(|entry| {
        let is_pair =
            |(key, own): &(&str, &[&str])| entry.key == *key && own.iter().any(|it| entry.value.get(it).is_some());
        VALUES_KEYS.contains(&entry.key.as_str())
            || VALUES_PAIRS.iter().any(is_pair)
            || depth < 2 && has_values_keys(&entry.value, depth + 1)
    })
}
