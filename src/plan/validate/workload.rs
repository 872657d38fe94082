//! The kinds that run pods.

use super::field::{Field, Problems};
use super::names::Format;
use super::pod::mounts;
use crate::plan::ApplyProblem;
use crate::plan::tree::{holds_template, is_templated, items};
use crate::yaml::Node;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet" => controller(&place.key("spec"), problems),
        "DeploymentSpec" => {
            let (deadline, ready) = (place.key("progressDeadlineSeconds"), place.key("minReadySeconds").node.as_i64());
            let is_too_soon = deadline.node.as_i64().is_some_and(|deadline| deadline <= ready.unwrap_or(0));
            problems.refuse_if(is_too_soon, &deadline, "must be above minReadySeconds");
        }
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" => {
            let kind = place.key("type").text();
            problems.forbid_if(
                matches!(kind, "Recreate" | "OnDelete"),
                &place.key("rollingUpdate"),
                &format!("when the type is {kind}"),
            );
        }
        "RollingUpdateDeployment" | "RollingUpdateDaemonSet" => {
            let (surge, unavailable) = (place.key("maxSurge"), place.key("maxUnavailable"));
            let is_zero = |amount: &Field| matches!(amount.text(), "0" | "0%");
            [&surge, &unavailable].into_iter().for_each(|amount| count_or_percentage(amount, problems));
            problems.refuse_if(
                is_zero(&surge) && is_zero(&unavailable),
                &unavailable,
                "may not be 0 when maxSurge is 0",
            );
            let both = place.schema.name() == "RollingUpdateDaemonSet" && !is_zero(&surge) && !is_zero(&unavailable);
            problems.refuse_if(
                both && !is_templated(unavailable.text()),
                &surge,
                "must be 0 unless maxUnavailable is 0",
            );
        }
        "Job" => job(&place.key("spec"), problems),
        "CronJob" => {
            let schedule = place.at("spec.schedule");
            problems.require(place, &["spec.schedule"]);
            problems.refuse_if(
                schedule.is_set() && !is_schedule(schedule.text()),
                &schedule,
                "is no cron schedule of five fields",
            );
            problems.not_negative(
                place,
                &["spec.successfulJobsHistoryLimit", "spec.failedJobsHistoryLimit", "spec.startingDeadlineSeconds"],
            );
            job(&place.at("spec.jobTemplate.spec"), problems);
        }
        "autoscaling.v1.HorizontalPodAutoscaler" | "autoscaling.v2.HorizontalPodAutoscaler" => {
            autoscaler(&place.key("spec"), problems)
        }
        "PodDisruptionBudgetSpec" => {
            problems.at_most_one(place, &["minAvailable", "maxUnavailable"]);
            ["minAvailable", "maxUnavailable"]
                .iter()
                .for_each(|field| count_or_percentage(&place.key(field), problems));
        }
        _ => {}
    }
}

fn autoscaler(spec: &Field, problems: &mut Problems) {
    problems.require(spec, &["maxReplicas", "scaleTargetRef.kind", "scaleTargetRef.name"]);
    problems.range(&spec.key("maxReplicas"), spec.key("minReplicas").node.as_i64().unwrap_or(1).max(1)..=i64::MAX);
    problems.not_negative(spec, &["minReplicas"]);
    let (version, kind) = (spec.at("scaleTargetRef.apiVersion"), spec.at("scaleTargetRef.kind"));
    if kind.is_set()
        && kind.text() != "ReplicationController"
        && !version.text().contains('/')
        && !is_templated(version.text())
    {
        let problem = ApplyProblem::invalid(version.path, "must name an API group, as apps/v1 does");
        problems.0.push(problem.doubted(Some("older releases do not check it")));
    }
}

fn count_or_percentage(amount: &Field, problems: &mut Problems) {
    let is_percentage = |text: &str| text.strip_suffix('%').is_some_and(|number| number.parse::<u32>().is_ok());
    problems.range(amount, 0..=i64::MAX);
    problems.refuse_if(
        amount.node.as_str().is_some_and(|text| !is_percentage(text)),
        amount,
        "must be an unquoted number or a percentage",
    );
}

fn controller(spec: &Field, problems: &mut Problems) {
    let (selector, labels) = (spec.key("selector"), spec.at("template.metadata.labels"));
    problems.refuse_if(selector.node.is_blank(), &selector, "is required");
    let is_known = !holds_template(selector.node) && !holds_template(labels.node);
    problems.refuse_if(is_known && !selects(selector.node, labels.node), &labels, "do not match spec.selector");
    problems.not_negative(spec, &["replicas", "minReadySeconds"]);
    problems.format(&spec.key("serviceName"), Format::DnsLabel);
    template(spec, &["Always"], problems);
    problems.forbid_if(true, &spec.at("template.spec.activeDeadlineSeconds"), "in a pod that is restarted for ever");
}

fn job(spec: &Field, problems: &mut Problems) {
    problems.not_negative(
        spec,
        &["parallelism", "completions", "backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished"],
    );
    template(spec, &["OnFailure", "Never"], problems);
}

fn template(spec: &Field, restart_policies: &[&str], problems: &mut Problems) {
    let pod = spec.at("template.spec");
    let claims: Vec<&str> =
        items(spec.node, &["volumeClaimTemplates"]).iter().map(|claim| claim.text_at(&["metadata", "name"])).collect();
    problems.require(spec, &["template.spec"]);
    problems.one_of(&pod.key("restartPolicy"), restart_policies);
    mounts(&pod, &claims, problems);
}

fn selects(selector: &Node, labels: &Node) -> bool {
    let holds = |requirement: &Node| {
        let value = labels.get(requirement.text_at(&["key"]));
        let is_listed = value.is_some_and(|value| items(requirement, &["values"]).contains(value));
        match requirement.text_at(&["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => true,
        }
    };
    selector
        .get("matchLabels")
        .iter()
        .flat_map(|wanted| wanted.entries())
        .all(|wanted| labels.get(&wanted.key) == Some(&wanted.value))
        && items(selector, &["matchExpressions"]).iter().all(holds)
}

/// Names of months and days pass unread.
fn is_schedule(text: &str) -> bool {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let fits = |(field, range): (&&str, std::ops::RangeInclusive<u32>)| {
        field.split(',').all(|part| {
            let (span, step) = part.split_once('/').unwrap_or((part, "1"));
            let is_bound = |bound: &str| {
                bound.parse().map_or(matches!(bound, "*" | "?") || bound.len() == 3, |number| range.contains(&number))
            };
            part.is_empty() || (span.split('-').all(is_bound) && step.parse::<u32>().is_ok_and(|step| step > 0))
        })
    };
    text.starts_with('@') || (fields.len() == 5 && fields.iter().zip([0..=59, 0..=23, 1..=31, 1..=12, 0..=6]).all(fits))
}
