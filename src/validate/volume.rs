//! The sources of volumes, in pods and in PersistentVolumes.

use super::field::{Field, Problems};
use super::names::Format;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Volume" | "VolumeProjection" => problems.at_most_one(place, &sources(place)),
        "ProjectedVolumeSource" => {
            let mut paths = Vec::new();
            for source in place.each("sources") {
                for items in ["configMap.items", "secret.items", "downwardAPI.items"] {
                    paths.extend(source.each(items).map(|item| item.key("path")));
                }
            }
            problems.unique(paths.into_iter());
        }
        "PersistentVolumeClaimTemplate" => {
            for field in place.each("metadata").filter(|field| !matches!(field.name(), "labels" | "annotations")) {
                problems.forbid_if(true, &field, "in the template of an ephemeral volume");
            }
        }
        "CSIVolumeSource" if place.has("nodePublishSecretRef") => {
            problems.require(place, &["nodePublishSecretRef.name"]);
            problems.format(&place.at("nodePublishSecretRef.name"), Format::DnsSubdomain);
        }
        "CSIPersistentVolumeSource" => {
            // The server does not look at nodeStageSecretRef.
            let secrets = [
                "controllerPublishSecretRef",
                "controllerExpandSecretRef",
                "nodePublishSecretRef",
                "nodeExpandSecretRef",
            ];
            for secret in secrets.iter().filter(|key| place.has(key)).map(|key| place.key(key)) {
                problems.require(&secret, &["name", "namespace"]);
                problems.format(&secret.key("name"), Format::DnsSubdomain);
                problems.format(&secret.key("namespace"), Format::DnsLabel);
            }
        }
        "ISCSIVolumeSource" | "ISCSIPersistentVolumeSource"
            if (place.is_on("chapAuthDiscovery") || place.is_on("chapAuthSession")) =>
        {
            problems.require(place, &["secretRef"]);
        }
        "FCVolumeSource" => {
            problems.exactly_one(place, &["targetWWNs", "wwids"]);
            if place.has("targetWWNs") {
                problems.require(place, &["lun"]);
                problems.range(&place.key("lun"), 0..=255);
            }
        }
        "FlockerVolumeSource" => problems.exactly_one(place, &["datasetName", "datasetUUID"]),
        _ => {}
    }
}

/// The fields of `volume` that say where its data is.
pub(super) fn sources<'a>(volume: &Field<'a>) -> Vec<&'a str> {
    let is_source = |key: &&str| {
        let name = volume.schema.child(key).name();
        name.ends_with("Source") || name.ends_with("Projection")
    };
    volume.node.entries().iter().map(|entry| entry.key.as_str()).filter(is_source).collect()
}
