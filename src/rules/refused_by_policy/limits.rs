//! LimitRanges and ResourceQuotas.

use super::{RULE, running_pods, severity_unless_mutated};
use crate::rules::cluster::{ClusterView, Placed};
use crate::rules::{Diagnostic, Severity};
use crate::validate::quantity::Quantity;
use crate::yaml::Node;

const RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

fn exceeds(one: &Node, other: &Node) -> bool {
    Quantity::of(one).zip(Quantity::of(other)).is_some_and(|(one, other)| one > other)
}

fn written<'a>(container: &'a Node, side: &str, resource: &str) -> Option<&'a Node> {
    container.at(&["resources", side, resource]).filter(|value| !value.is_null())
}

pub(super) fn ranges(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, ranges) = (Vec::new(), view.by_namespace("LimitRange"));
    if ranges.is_empty() {
        return found;
    }
    let severity = severity_unless_mutated(view);
    for pods in running_pods(view) {
        let own = ranges.get(pods.namespace).map_or(&[][..], Vec::as_slice);
        for range in own {
            for entry in range.thing.facts.list("limits").iter().filter(|it| it.text_at(&["type"]) == "Container") {
                for (container, resource) in
                    pods.thing.facts.containers().flat_map(|it| RESOURCES.map(|resource| (it, resource)))
                {
                    let Some((value, bound, words)) = breach(container, entry, resource, own.len() == 1) else {
                        continue;
                    };
                    let name = container.text_at(&["name"]);
                    let message = format!(
                        "its pods are refused, since the {resource} of {name}, {}, is {words} of {}, {}",
                        value.text(),
                        range.thing.id,
                        bound.text()
                    );
                    let diagnostic = pods
                        .diagnostic(&RULE, message)
                        .identified_by(format!("{name} {resource}"))
                        .with_values([value]);
                    let diagnostic =
                        diagnostic.at(value.origin, "asked for here").at(bound.origin, "the bound").severity(severity);
                    found.push((pods.owner, diagnostic.help("Keep within the bound, or change the LimitRange.")));
                }
            }
        }
    }
    found
}

/// A container's value, and the bound that it breaks. Of several LimitRanges, any may give the defaults.
fn breach<'a>(
    container: &'a Node,
    entry: &'a Node,
    resource: &str,
    is_alone: bool,
) -> Option<(&'a Node, &'a Node, &'static str)> {
    let [request, limit] = ["requests", "limits"].map(|side| written(container, side, resource));
    let [most, least, default] = ["max", "min", "default"].map(|key| entry.at(&[key, resource]));
    for value in [limit, request].into_iter().flatten() {
        if let Some(most) = most.filter(|most| exceeds(value, most)) {
            return Some((value, most, "above the maximum"));
        }
        if let Some(least) = least.filter(|least| exceeds(least, value)) {
            return Some((value, least, "below the minimum"));
        }
    }
    let (request, default) = (request?, default?);
    (is_alone && limit.is_none() && exceeds(request, default)).then_some((request, default, "above the default limit"))
}

pub(super) fn quotas(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, quotas) = (Vec::new(), view.by_namespace("ResourceQuota"));
    if quotas.is_empty() {
        return found;
    }
    let ranges = view.by_namespace("LimitRange");
    for pods in
        running_pods(view).filter(|it| !ranges.contains_key(it.namespace) && it.thing.facts.get("resources").is_none())
    {
        let first = quotas.get(pods.namespace).into_iter().flatten().find_map(|quota| unstated(&pods, quota));
        found.extend(first.map(|diagnostic| (pods.owner, diagnostic)));
    }
    found
}

fn unstated(pods: &Placed<'_>, quota: &Placed<'_>) -> Option<Diagnostic> {
    if ["scopes", "scopeSelector"].iter().any(|key| quota.thing.facts.get(key).is_some()) {
        return None;
    }
    for entry in quota.thing.facts.get("hard")?.entries() {
        let (side, resource) = entry.key.split_once('.').unwrap_or(("requests", &entry.key));
        if !matches!((side, resource), ("requests" | "limits", "cpu" | "memory")) {
            continue;
        }
        // A request defaults to its limit.
        let lacks = |it: &&Node| written(it, side, resource).or(written(it, "limits", resource)).is_none();
        let Some(name) = pods.thing.facts.containers().find(lacks).and_then(|it| it.get("name")) else { continue };
        let message = format!(
            "its pods are refused, since {} has no {side}.{resource}, which {} counts",
            name.text(),
            quota.thing.id
        );
        let diagnostic =
            pods.diagnostic(&RULE, message).identified_by(format!("{} quota", name.text())).severity(Severity::Warning);
        let diagnostic = diagnostic.at(name.origin, "this lacks it").at(entry.value.origin, "counted here");
        return Some(diagnostic.help("Set it for every container, or add a LimitRange with defaults."));
    }
    None
}
