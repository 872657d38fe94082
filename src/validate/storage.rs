//! PersistentVolumes, their claims and their classes.

use super::ApplyProblem;
use super::field::{Field, Problems};
use super::names::Format;
use super::quantity::Quantity;
use super::tree::{holds_template, is_default};
use super::volume::sources;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "PersistentVolumeClaim" if place.is_root() && drops_source(&place.key("spec")) => {
            size_and_modes(&place.key("spec"), "resources.requests.storage", problems);
            let message = "is neither a claim nor a snapshot, so the server drops it and the volume starts empty";
            let help =
                "A snapshot needs `apiGroup: snapshot.storage.k8s.io`. Name any other source in `dataSourceRef`.";
            problems.0.push(ApplyProblem::advice(place.at("spec.dataSource").path(), message).help(help));
        }
        "PersistentVolumeClaim" | "PersistentVolumeClaimTemplate" => claim(&place.key("spec"), problems),
        "PersistentVolume" => volume(&place.key("spec"), problems),
        "StorageClass" | "VolumeAttributesClass" => {
            for parameter in place.each("parameters") {
                problems.refuse_if(parameter.name().is_empty(), &parameter, "needs a key");
                let needs_value = place.schema.name() == "VolumeAttributesClass" && !parameter.is_set();
                problems.refuse_if(needs_value, &parameter, "may not be empty");
            }
            let terms = place.get("allowedTopologies").items();
            for (index, term) in place.each("allowedTopologies").enumerate() {
                problems.refuse_if(terms[..index].contains(term.node), &term, "is listed twice");
            }
        }
        _ => {}
    }
}

fn size_and_modes(spec: &Field, size: &str, problems: &mut Problems) {
    problems.require(spec, &["accessModes", size]);
    let is_empty = Quantity::of(spec.get(size)).is_some_and(|size| size.sign().is_le());
    problems.refuse_at(is_empty, spec, size, "must be above 0");
    let modes = spec.get("accessModes");
    let is_for_one_pod: Vec<bool> = modes.items().iter().map(|mode| mode.text() == "ReadWriteOncePod").collect();
    let is_mixed = is_for_one_pod.contains(&true) && is_for_one_pod.contains(&false) && !holds_template(modes);
    problems.refuse_at(is_mixed, spec, "accessModes", "may hold nothing beside ReadWriteOncePod");
}

fn drops_source(spec: &Field) -> bool {
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    let is_known = matches!(
        (source.text_at(&["apiGroup"]), source.text_at(&["kind"])),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    source.is_map() && !is_default(source) && is_default(reference) && !is_known && !holds_template(source)
}

fn claim(spec: &Field, problems: &mut Problems) {
    size_and_modes(spec, "resources.requests.storage", problems);
    let (old, new) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    // The server copies each to the other, so one mistake would be reported twice.
    let is_copy = |key: &&str| is_default(spec.get(key));
    for source in ["dataSource", "dataSourceRef"].iter().filter(|key| spec.has(key) && !is_copy(key)) {
        let source = spec.key(source);
        problems.require(&source, &["kind", "name"]);
        problems.format(&source.key("apiGroup"), Format::DnsSubdomain);
        let needs_group =
            source.has("kind") && source.is_not("kind", "PersistentVolumeClaim") && !source.has("apiGroup");
        problems.refuse_at(needs_group, &source, "apiGroup", "is required unless the kind is PersistentVolumeClaim");
    }
    let differs = ["apiGroup", "kind", "name"].iter().any(|key| old.text_at(&[key]) != new.text_at(&[key]));
    if differs && old.is_map() && new.is_map() && !holds_template(old) && !holds_template(new) {
        problems.refuse_at(true, spec, "dataSource", "must equal dataSourceRef");
    }
}

fn volume(spec: &Field, problems: &mut Problems) {
    size_and_modes(spec, "capacity.storage", problems);
    for amount in spec.each("capacity").filter(|amount| amount.name() != "storage") {
        problems.forbid_if(spec.has("capacity.storage"), &amount, "beside storage");
    }
    match &sources(spec)[..] {
        [] => problems.refuse_if(true, spec, "needs a source, such as csi, nfs, local or hostPath"),
        sources => problems.at_most_one(spec, sources),
    }
    if spec.has("local") {
        problems.require(spec, &["nodeAffinity"]);
    }
    if !spec.has("csi") {
        problems.forbid(spec, &["volumeAttributesClassName"], "unless the source is csi");
    }
    let wipes_host = spec.is("hostPath.path", "/") && spec.is("persistentVolumeReclaimPolicy", "Recycle");
    problems.refuse_at(wipes_host, spec, "persistentVolumeReclaimPolicy", "may not be Recycle for the host's `/`");
}
