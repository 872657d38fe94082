//! Where pods may run, and which come first.

use rustc_hash::FxHashSet;

use super::field::{Field, Problems};
use super::metadata::values_fit_operator;
use super::names::Format;
use super::releases::Condition;
use super::tree::is_templated;
use crate::schema::Version;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "PodSpec" => {
            let mut seen = FxHashSet::default();
            for constraint in place.each("topologySpreadConstraints") {
                let is_repeated =
                    !seen.insert(["topologyKey", "whenUnsatisfiable"].map(|key| constraint.get(key).text()));
                problems.refuse_at(
                    is_repeated,
                    &constraint,
                    "topologyKey",
                    "is used twice with this whenUnsatisfiable",
                );
            }
        }
        "Scheduling" => {
            let mut seen = FxHashSet::default();
            for toleration in place.each("tolerations") {
                let is_new = seen.insert(["key", "operator", "value", "effect"].map(|key| toleration.get(key).text()));
                problems.refuse_if(!is_new, &toleration, "is listed twice");
            }
        }
        "Toleration" => {
            if place.is("operator", "Exists") {
                problems.forbid(place, &["value"], "when the operator is Exists");
            }
            let needs_key = place.is_not("operator", "Exists") && !place.has("key");
            problems.refuse_at(needs_key, place, "operator", "must be Exists when there is no key");
            let never_ends = place.has("tolerationSeconds") && place.is_not("effect", "NoExecute");
            problems.refuse_at(never_ends, place, "effect", "must be NoExecute when tolerationSeconds is set");
        }
        "TopologySpreadConstraint" => {
            if place.is("whenUnsatisfiable", "ScheduleAnyway") {
                problems.forbid(place, &["minDomains"], "unless whenUnsatisfiable is DoNotSchedule");
            }
            label_keys(place, problems);
            problems.when(Condition::Before(Version::new(34)), |problems| keys_in_selector(place, problems));
        }
        "PodAffinityTerm" => label_keys(place, problems),
        // Only a term that is required must have values that a label can have.
        "NodeSelector" => {
            let requirements = place.each("nodeSelectorTerms").flat_map(|term| term.each("matchExpressions"));
            for value in requirements.flat_map(|it| it.each("values")) {
                problems.when(Condition::Since(Version::new(33)), |it| it.format(&value, Format::LabelValue));
            }
        }
        "NodeSelectorTerm" => node_term(place, problems),
        "PriorityClass" => priority_class(place, problems),
        _ => {}
    }
}

fn label_keys(term: &Field, problems: &mut Problems) {
    if !term.has("labelSelector") {
        problems.forbid(term, &["matchLabelKeys", "mismatchLabelKeys"], "without a labelSelector");
    }
    for key in term.each("matchLabelKeys") {
        problems.refuse_if(
            term.get("mismatchLabelKeys").items().contains(key.node),
            &key,
            "is also in mismatchLabelKeys",
        );
    }
}

fn keys_in_selector(constraint: &Field, problems: &mut Problems) {
    let selector = constraint.get("labelSelector");
    for key in constraint.each("matchLabelKeys") {
        let is_selected = selector.at(&["matchLabels", key.text()]).is_some()
            || selector.items_at(&["matchExpressions"]).iter().any(|it| it.text_at(&["key"]) == key.text());
        problems.refuse_if(is_selected, &key, "is also in labelSelector");
    }
}

fn node_term(term: &Field, problems: &mut Problems) {
    let one_value = |requirement: &Field, problems: &mut Problems| {
        let is_single = requirement.get("values").items().len() == 1;
        problems.refuse_at(!is_single, requirement, "values", "must hold exactly one value");
    };
    for requirement in term.each("matchExpressions") {
        values_fit_operator(&requirement, problems);
        if matches!(requirement.get("operator").text(), "Gt" | "Lt") {
            one_value(&requirement, problems);
        }
    }
    for requirement in term.each("matchFields") {
        problems.one_of(&requirement.key("key"), &["metadata.name"]);
        problems.one_of(&requirement.key("operator"), &["In", "NotIn"]);
        one_value(&requirement, problems);
        requirement.each("values").for_each(|name| problems.format_even_if_empty(&name, Format::DnsSubdomain));
    }
}

fn priority_class(class: &Field, problems: &mut Problems) {
    match class.get("metadata.name").text() {
        "system-node-critical" => problems.one_of(&class.key("value"), &["2000001000"]),
        "system-cluster-critical" => problems.one_of(&class.key("value"), &["2000000000"]),
        name if is_templated(name) => {}
        name => {
            problems.refuse_at(name.starts_with("system-"), class, "metadata.name", "may not start with `system-`");
            problems.range(&class.key("value"), i64::MIN..=1_000_000_000);
        }
    }
}
