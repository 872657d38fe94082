//! Names, labels, annotations, owners and selectors.

use super::ApplyProblem;
use super::field::{Field, Problems};
use super::names::Format;
use super::releases::Condition;
use super::tree::{holds_template, is_templated};
use crate::schema::Shape;
use crate::yaml::{Node, Path};

/// The form of a kind's names, and their greatest length.
fn name_format(resource: &Field) -> (Format, usize) {
    match resource.schema.name() {
        "Namespace" | "Service" | "StatefulSet" => (Format::DnsLabel, 63),
        "CronJob" => (Format::DnsSubdomain, 52),
        // The name becomes a label of its pods.
        "Job" if resource.is_off("spec.manualSelector") => (Format::DnsSubdomain, 63),
        "CSIDriver" => (Format::DriverName, 63),
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "CustomResourceDefinition"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "IPAddress"
        | "core.v1.Event" => (Format::PathSegment, usize::MAX),
        _ if resource.schema.is_builtin() => (Format::DnsSubdomain, 253),
        _ if resource.schema.constraints.is_some() && matches!(resource.schema.shape, Shape::Custom { .. }) => {
            (Format::DnsSubdomain, 253)
        }
        _ => (Format::PathSegment, usize::MAX),
    }
}

pub(super) fn check_resource(resource: &Field, problems: &mut Problems) {
    let metadata = resource.key("metadata");
    let (name, (format, longest)) = (metadata.key("name"), name_format(resource));
    problems.refuse_if(!name.is_set() && !metadata.has("generateName"), &name, "is required");
    problems.format(&name, format);
    if resource.schema.name() == "Service" {
        let condition = Condition::Off("RelaxedServiceNameValidation");
        problems.when(condition, |problems| problems.format(&name, Format::ServiceName));
    }
    if name.text().len() > longest {
        problems.refuse_if(true, &name, format!("must be at most {longest} characters long"));
    }
    problems.format(&metadata.key("namespace"), Format::DnsLabel);

    for name in metadata.each("finalizers") {
        problems.format_even_if_empty(&name, Format::QualifiedName);
        if needs_qualified_finalizers(resource) {
            finalizer(&name, problems);
        }
    }
    let has = |name| metadata.get("finalizers").items().iter().any(|item| item.text() == name);
    let is_torn = has("orphan") && has("foregroundDeletion");
    problems.refuse_at(is_torn, &metadata, "finalizers", "may not hold both orphan and foregroundDeletion");

    for owner in metadata.each("ownerReferences") {
        problems.require(&owner, &["apiVersion", "kind", "name", "uid"]);
        problems.format(&owner.key("apiVersion"), Format::ApiVersion);
    }
    let mut controllers = metadata.each("ownerReferences").filter(|owner| owner.is_on("controller"));
    if let Some(first) = controllers.next() {
        // The server drops an exact copy.
        for rival in controllers {
            problems.refuse_at(rival.node != first.node, &rival, "controller", "may be true for only one owner");
        }
    }
}

/// Of other kinds, the server only warns.
fn needs_qualified_finalizers(resource: &Field) -> bool {
    let group = resource.get("apiVersion").text().split('/').next().unwrap_or_default();
    let lenient = [
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "coordination.k8s.io",
        "node.k8s.io",
        "policy",
    ];
    resource.schema.is_builtin() && !lenient.contains(&group)
}

pub(super) fn finalizer(name: &Field, problems: &mut Problems) {
    let is_known = name.text().contains('/') || matches!(name.text(), "kubernetes" | "orphan" | "foregroundDeletion");
    problems.refuse_if(!is_known, name, "must start with a domain, as example.com/cleanup does");
    problems.format(name, Format::QualifiedName);
}

/// The server takes a `resourceVersion` for the demand that nobody has changed the object since.
pub fn stale_version(manifest: &Node, live: &Node) -> Option<ApplyProblem> {
    let keys = ["metadata", "resourceVersion"];
    let (written, current) = (manifest.text_at(&keys), live.text_at(&keys));
    let is_stale = !matches!(written, "" | "0") && !current.is_empty() && written != current && !is_templated(written);
    is_stale.then(|| {
        ApplyProblem::invalid(Path::of_keys(&keys), "is not that of the live object")
            .help("Remove it from the manifest; it is left from an export.")
    })
}

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "ObjectMeta" => {
            labels(&place.key("labels"), problems);
            place.each("annotations").for_each(|annotation| problems.key_format(&annotation, Format::AnyCaseName));
        }
        "LabelSelectorRequirement" => values_fit_operator(place, problems),
        _ => {}
    }
}

pub(super) fn values_fit_operator(requirement: &Field, problems: &mut Problems) {
    match requirement.get("operator").text() {
        "In" | "NotIn" => problems.require(requirement, &["values"]),
        "Exists" | "DoesNotExist" => problems.forbid(requirement, &["values"], "with this operator"),
        _ => {}
    }
}

pub(super) fn labels(labels: &Field, problems: &mut Problems) {
    for entry in labels.node.entries() {
        if !Format::QualifiedName.accepts(&entry.key) || !Format::LabelValue.accepts(entry.value.text()) {
            let label = labels.with(&entry.key, &entry.value);
            problems.key_format(&label, Format::QualifiedName);
            problems.format(&label, Format::LabelValue);
        }
    }
}

/// Whether the selector surely does not select these labels.
pub(super) fn passes_over(selector: &Node, labels: &Node) -> bool {
    let holds = |requirement: &Node| {
        let value = labels.get(requirement.text_at(&["key"]));
        let is_listed = value.is_some_and(|value| requirement.items_at(&["values"]).contains(value));
        match requirement.text_at(&["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => true,
        }
    };
    selector.get("matchLabels").is_some_and(|wanted| lacks_labels(wanted, labels))
        || (!selector.items_at(&["matchExpressions"]).iter().all(holds)
            && !holds_template(selector)
            && !holds_template(labels))
}

pub(super) fn lacks_labels(wanted: &Node, labels: &Node) -> bool {
    wanted.entries().iter().any(|wanted| labels.get(&wanted.key) != Some(&wanted.value))
        && !holds_template(wanted)
        && !holds_template(labels)
}
