//! Names, labels, annotations and selectors.

use super::field::{Field, Problems};
use super::names::Format;
use crate::plan::ApplyProblem;
use crate::plan::tree::is_templated;
use crate::schema::Shape;

pub(super) fn check_resource(resource: &Field, problems: &mut Problems) {
    let name = resource.at("metadata.name");
    let (format, longest) = match resource.schema.name() {
        "Service" => (Format::ServiceName, 63),
        "Namespace" | "StatefulSet" => (Format::DnsLabel, 63),
        "CronJob" => (Format::DnsSubdomain, 52),
        "Job" => (Format::DnsSubdomain, 63),
        "ConfigMap"
        | "Secret"
        | "ServiceAccount"
        | "Pod"
        | "Deployment"
        | "DaemonSet"
        | "ReplicaSet"
        | "Ingress"
        | "NetworkPolicy"
        | "PersistentVolume"
        | "PersistentVolumeClaim"
        | "StorageClass"
        | "PriorityClass" => (Format::DnsSubdomain, 253),
        _ if resource.schema.constraints.is_some() && matches!(resource.schema.shape, Shape::Custom { .. }) => {
            (Format::DnsSubdomain, 253)
        }
        _ => (Format::PathSegment, usize::MAX),
    };
    problems.refuse_if(!name.is_set() && !resource.at("metadata.generateName").is_set(), &name, "is required");
    problems.format(&name, format);
    problems.refuse_if(
        format.accepts(name.text()) && name.text().len() > longest,
        &name,
        format!("must be at most {longest} characters long"),
    );
    problems.format(&resource.at("metadata.namespace"), Format::DnsLabel);
}

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "ObjectMeta" => {
            labels(&place.key("labels"), problems);
            for annotation in place.key("annotations").children() {
                if !Format::QualifiedName.accepts(&annotation.name().to_lowercase()) && !is_templated(annotation.name())
                {
                    let message = format!("is no valid key: a key is {}", Format::QualifiedName.description());
                    problems.0.push(ApplyProblem::invalid(annotation.path, message));
                }
            }
        }
        "LabelSelector" => labels(&place.key("matchLabels"), problems),
        "LabelSelectorRequirement" => {
            let operator = place.key("operator");
            problems.require(place, &["key", "operator"]);
            problems.one_of(&operator, &["In", "NotIn", "Exists", "DoesNotExist"]);
            problems.forbid_if(operator.text().contains("Exist"), &place.key("values"), "with this operator");
            if matches!(operator.text(), "In" | "NotIn") {
                problems.require(place, &["values"]);
            }
        }
        _ => {}
    }
}

pub(super) fn labels(labels: &Field, problems: &mut Problems) {
    for label in labels.children() {
        problems.key_format(&label, Format::QualifiedName);
        problems.format(&label, Format::LabelValue);
    }
}
