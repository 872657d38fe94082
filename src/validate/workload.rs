//! The kinds that keep pods running, and their disruption budgets.

use super::field::{Field, Problems};
use super::metadata::{lacks_labels, passes_over};
use super::pod::mounts;
use super::tree::is_templated;
use crate::yaml::Path;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet" | "ReplicationController" => {
            controller(&place.key("spec"), problems);
        }
        "DeploymentSpec" => {
            let ready = place.get("minReadySeconds").as_i64().unwrap_or(0);
            let is_too_soon = place.get("progressDeadlineSeconds").as_i64().is_some_and(|deadline| deadline <= ready);
            problems.refuse_at(is_too_soon, place, "progressDeadlineSeconds", "must be above minReadySeconds");
        }
        "RollingUpdateStatefulSetStrategy" => {
            let unavailable = place.key("maxUnavailable");
            share_of_pods(&unavailable, problems);
            problems.refuse_if(is_zero(&unavailable), &unavailable, "may not be 0");
        }
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" => {
            if let kind @ ("Recreate" | "OnDelete") = place.get("type").text() {
                problems.forbid(place, &["rollingUpdate"], &format!("when the type is {kind}"));
            }
        }
        "RollingUpdateDeployment" => rolling_update(place, problems),
        "DaemonSetUpdateStrategy" if place.is("type", "RollingUpdate") => {
            let update = place.key("rollingUpdate");
            let (surge, unavailable) = (update.key("maxSurge"), update.key("maxUnavailable"));
            rolling_update(&update, problems);
            share_of_pods(&surge, problems);
            let both = !is_zero(&surge) && !is_zero(&unavailable) && !is_templated(unavailable.text());
            problems.refuse_if(both, &surge, "must be 0 unless maxUnavailable is 0");
        }
        "PodDisruptionBudgetSpec" => {
            problems.at_most_one(place, &["minAvailable", "maxUnavailable"]);
            ["minAvailable", "maxUnavailable"].iter().for_each(|field| share_of_pods(&place.key(field), problems));
        }
        _ => {}
    }
}

/// Whether `key` is the metadata of a StatefulSet's claim template, which the server does not look at.
pub(super) fn is_claim_metadata(place: &Field, key: &str) -> bool {
    key == "metadata" && place.schema.name() == "PersistentVolumeClaim" && !place.is_root()
}

/// Whether a StatefulSet's controller writes this field of its pods, so that the server does not look at it.
pub(super) fn is_network_identity(path: &Path) -> bool {
    ["hostname", "subdomain"].into_iter().any(|key| *path == Path::of_keys(&["spec", "template", "spec", key]))
}

fn is_zero(amount: &Field) -> bool {
    amount.node.as_i64() == Some(0) || percentage(amount) == Some(0)
}

fn percentage(amount: &Field) -> Option<u64> {
    amount.text().strip_suffix('%').filter(|number| !number.starts_with('+'))?.parse().ok()
}

fn rolling_update(update: &Field, problems: &mut Problems) {
    let (surge, unavailable) = (update.key("maxSurge"), update.key("maxUnavailable"));
    count_or_percentage(&surge, problems);
    share_of_pods(&unavailable, problems);
    problems.refuse_if(is_zero(&surge) && is_zero(&unavailable), &unavailable, "may not be 0 when maxSurge is 0");
}

fn count_or_percentage(amount: &Field, problems: &mut Problems) {
    problems.range(amount, 0..=i64::MAX);
    let is_other_text = amount.node.as_str().is_some() && percentage(amount).is_none();
    problems.refuse_if(is_other_text, amount, "must be an unquoted number or a percentage");
}

fn share_of_pods(amount: &Field, problems: &mut Problems) {
    count_or_percentage(amount, problems);
    problems.refuse_if(percentage(amount).is_some_and(|share| share > 100), amount, "must not be above 100%");
}

fn controller(spec: &Field, problems: &mut Problems) {
    let (selector, labels) = (spec.get("selector"), spec.get("template.metadata.labels"));
    let is_plain_map = spec.schema.name() == "ReplicationControllerSpec";
    let differs = if is_plain_map { lacks_labels(selector, labels) } else { passes_over(selector, labels) };
    problems.refuse_at(selector.is_blank(), spec, "selector", "is required");
    problems.refuse_at(differs, spec, "template.metadata.labels", "do not match spec.selector");
    template(spec, &["Always"], problems);
    problems.forbid(spec, &["template.spec.activeDeadlineSeconds"], "in a pod that is restarted for ever");
}

pub(super) fn template(spec: &Field, restart_policies: &[&str], problems: &mut Problems) {
    let pod = spec.at("template.spec");
    let claims: Vec<&str> = spec
        .node
        .items_at(&["volumeClaimTemplates"])
        .iter()
        .map(|claim| claim.text_at(&["metadata", "name"]))
        .collect();
    problems.require(spec, &["template.spec"]);
    problems.one_of(&pod.key("restartPolicy"), restart_policies);
    mounts(&pod, &claims, problems);
}
