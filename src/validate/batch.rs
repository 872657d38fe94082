//! Jobs and CronJobs.

use super::cron::is_schedule;
use super::field::{Field, Problems, is_missing, names};
use super::metadata::passes_over;
use super::names::Format;
use super::workload::template;
use crate::yaml::Node;

const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Job" => {
            let spec = place.key("spec");
            job(&spec, problems);
            if spec.is_on("manualSelector") {
                problems.require(&spec, &["selector"]);
            }
            let differs =
                spec.is_on("manualSelector") && passes_over(spec.get("selector"), spec.get("template.metadata.labels"));
            problems.refuse_at(differs, &spec, "template.metadata.labels", "do not match spec.selector");
            if let Some(count @ 1..) = spec.get("completions").as_i64().filter(|_| spec.is("completionMode", "Indexed"))
            {
                let host = format!("{}-{}", place.get("metadata.name").text(), count - 1);
                let is_unfit = place.has("metadata.name") && !Format::DnsLabel.accepts(&host);
                problems.refuse_at(is_unfit, place, "metadata.name", "must make a host name with each pod's index");
            }
        }
        "CronJob" => {
            let (schedule, spec) = (place.at("spec.schedule"), place.at("spec.jobTemplate.spec"));
            problems.require(place, &["spec.schedule"]);
            problems.refuse_if(!is_schedule(schedule.text()), &schedule, "is no cron schedule of five fields");
            problems.forbid(&spec, &["selector"], "in a CronJob");
            problems.refuse_at(spec.is_on("manualSelector"), &spec, "manualSelector", "cannot be true in a CronJob");
            job(&spec, problems);
        }
        "PodFailurePolicyRule" => problems.exactly_one(place, &["onExitCodes", "onPodConditions"]),
        "PodFailurePolicyOnExitCodesRequirement" => {
            let codes: Vec<i64> = place.get("values").items().iter().filter_map(Node::as_i64).collect();
            problems.refuse_at(!codes.is_sorted(), place, "values", "must be in rising order");
            problems.refuse_at(
                place.is("operator", "In") && codes.contains(&0),
                place,
                "values",
                "may not hold 0 with In",
            );
        }
        _ => {}
    }
}

/// The server gives a new Job its selector and the labels for it, which an exported Job already has.
pub(super) fn check_new(job: &Field, problems: &mut Problems) {
    if job.schema.name() != "Job" || !job.is_off("spec.manualSelector") {
        return;
    }
    let is_own = |label: &Field| NAME_LABELS.contains(&label.name()) && !job.is_not("metadata.name", label.text());
    if job.each("spec.selector.matchLabels").any(|label| !is_own(&label)) {
        return problems.forbid(job, &["spec.selector"], "without `manualSelector: true`");
    }
    for label in job.each("spec.template.metadata.labels") {
        let is_generated = NAME_LABELS.contains(&label.name()) || UID_LABELS.contains(&label.name());
        problems.refuse_if(is_generated && !is_own(&label), &label, "is set by the server, to another value");
    }
}

fn job(spec: &Field, problems: &mut Problems) {
    template(spec, &["OnFailure", "Never"], problems);
    if spec.is("completionMode", "Indexed") {
        indexed(spec, problems);
    } else if spec.is_not("completionMode", "Indexed") {
        let fields = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"];
        problems.forbid(spec, &fields, "unless the completionMode is Indexed");
    }
    if !spec.has("backoffLimitPerIndex") {
        problems.forbid(spec, &["maxFailedIndexes"], "without backoffLimitPerIndex");
    }
    if spec.has("podFailurePolicy") {
        failure_policy(spec, problems);
    }
}

fn indexed(spec: &Field, problems: &mut Problems) {
    problems.require(spec, &["completions"]);
    problems.range(&spec.key("parallelism"), i64::MIN..=100_000);
    let completions = spec.get("completions").as_i64().unwrap_or(i64::MAX);
    let exceeds = |count: &Node| count.as_i64().is_some_and(|count| count > completions);
    problems.refuse_at(
        exceeds(spec.get("maxFailedIndexes")),
        spec,
        "maxFailedIndexes",
        "must not be above completions",
    );
    for rule in spec.each("successPolicy.rules") {
        let is_empty = !rule.has("succeededCount") && rule.get("succeededIndexes").is_null();
        problems.refuse_if(is_empty, &rule, "needs succeededCount or succeededIndexes");
        problems.refuse_at(
            exceeds(rule.get("succeededCount")),
            &rule,
            "succeededCount",
            "must not be above completions",
        );
        let Some(indexes) = rule.get("succeededIndexes").as_str() else { continue };
        match count_indexes(indexes, completions) {
            None => problems.refuse_at(
                true,
                &rule,
                "succeededIndexes",
                "must be rising indexes below completions, as in 0,2-4",
            ),
            Some(count) => {
                let is_too_many = rule.get("succeededCount").as_i64().is_some_and(|wanted| wanted > count);
                problems.refuse_at(
                    is_too_many,
                    &rule,
                    "succeededCount",
                    "must not be above the number of succeededIndexes",
                );
            }
        }
    }
}

/// `None` unless they rise, and stay below `completions`.
fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    let (mut count, mut previous) = (0, -1);
    for span in text.split(',').filter(|_| !text.is_empty()) {
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let (first, last): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
        if first <= previous || last >= completions || (span.contains('-') && last <= first) {
            return None;
        }
        (count, previous) = (count + last - first + 1, last);
    }
    Some(count)
}

fn failure_policy(spec: &Field, problems: &mut Problems) {
    let (pod, condition) = (spec.at("template.spec"), "when there is a podFailurePolicy");
    let restarts = pod.is("restartPolicy", "OnFailure");
    problems.refuse_at(restarts, &pod, "restartPolicy", &format!("must be Never {condition}"));
    let is_early = spec.is("podReplacementPolicy", "TerminatingOrFailed");
    problems.refuse_at(is_early, spec, "podReplacementPolicy", &format!("must be Failed {condition}"));
    for rule in spec.each("podFailurePolicy.rules") {
        let needs_limit = rule.is("action", "FailIndex") && !spec.has("backoffLimitPerIndex");
        problems.refuse_at(needs_limit, &rule, "action", "may be FailIndex only with backoffLimitPerIndex");
        let (field, known) =
            ("onExitCodes.containerName", names(pod.get("containers")).chain(names(pod.get("initContainers"))));
        let is_unknown = rule.has(field) && is_missing(rule.get(field).text(), known);
        problems.refuse_at(is_unknown, &rule, field, "names no container of the pod");
    }
}
