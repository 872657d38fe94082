//! HorizontalPodAutoscalers.

use super::field::{Field, Problems};
use super::releases::Condition;
use super::tree::is_templated;
use crate::schema::Version;

const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "autoscaling.v1.HorizontalPodAutoscaler" | "autoscaling.v2.HorizontalPodAutoscaler" => {
            autoscaler(&place.key("spec"), problems);
        }
        "HPAScalingRules" => {
            let is_empty = place.get("policies").is_list() && place.get("policies").items().is_empty();
            problems.refuse_at(is_empty, place, "policies", "must hold a policy, or be left out");
        }
        "MetricSpec" => problems.variant(place, "type", &SOURCES),
        "ResourceMetricSource" | "ContainerResourceMetricSource" if place.has("target") => {
            problems.exactly_one(&place.key("target"), &["averageUtilization", "averageValue"]);
        }
        "ExternalMetricSource" if place.has("target") => {
            problems.exactly_one(&place.key("target"), &["value", "averageValue"]);
        }
        "PodsMetricSource" if place.has("target") => problems.require(place, &["target.averageValue"]),
        "ObjectMetricSource" => {
            let is_aimless = place.has("target") && !place.has("target.value") && !place.has("target.averageValue");
            problems.require(place, &["describedObject.kind", "describedObject.name"]);
            problems.refuse_at(is_aimless, place, "target", "needs value or averageValue");
        }
        _ => {}
    }
}

fn autoscaler(spec: &Field, problems: &mut Problems) {
    problems.require(spec, &["maxReplicas", "scaleTargetRef.kind", "scaleTargetRef.name"]);
    let least = spec.get("minReplicas").as_i64().unwrap_or(1);
    problems.range(&spec.key("maxReplicas"), least.max(1)..=i64::MAX);
    problems.range(&spec.key("minReplicas"), 0..=i64::MAX);
    if least == 0 {
        // With no pods, only a metric from outside them can start the first.
        let is_of_pods = |metric: Field| metric.is_not("type", "Object") && metric.is_not("type", "External");
        let refuse = |problems: &mut Problems| problems.range(&spec.key("minReplicas"), 1..=i64::MAX);
        if spec.each("metrics").all(is_of_pods) {
            refuse(problems);
        } else {
            problems.without_feature("HPAScaleToZero", refuse);
        }
    }
    let (version, kind) = (spec.at("scaleTargetRef.apiVersion"), spec.at("scaleTargetRef.kind"));
    if kind.is_set()
        && spec.is_not("scaleTargetRef.kind", "ReplicationController")
        && version.text().find('/').is_none_or(|slash| slash == 0)
        && !is_templated(version.text())
    {
        problems.when(Condition::Since(Version::new(34)), |problems| {
            problems.refuse_if(true, &version, "must name an API group, as apps/v1 does");
        });
    }
}
