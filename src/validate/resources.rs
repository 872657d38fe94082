//! Requests and limits, and the quotas and ranges that bound them.

use super::field::{Field, Problems};
use super::metadata::values_fit_operator;
use super::names::Format;
use super::pod::containers;
use super::quantity::Quantity;
use super::tree::{holds_template, is_default, is_templated};

/// What a quota can count without a `count/` prefix.
const COUNTED: [&str; 9] = [
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];
/// Each amount of a LimitRange, and those that it must not exceed.
const ORDER_OF_LIMITS: [(&str, &[&str]); 3] =
    [("default", &["max"]), ("defaultRequest", &["max", "default"]), ("min", &["max", "default", "defaultRequest"])];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "ResourceRequirements" => requirements(place, problems),
        "PodSpec" => {
            place.each("overhead").for_each(|amount| of_container(&amount, problems));
            if place.has("resources") {
                of_whole_pod(place, problems);
            }
        }
        "Overhead" => place.each("podFixed").for_each(|amount| of_container(&amount, problems)),
        "ContainerResourceMetricSource" if place.has("name") => {
            let name = place.key("name");
            let is_known = is_compute(name.text()) || name.text().contains('/');
            problems.refuse_if(!is_known, &name, "is no resource that a container can ask for");
            problems.format(&name, Format::QualifiedName);
        }
        "ResourceQuotaSpec" => quota(place, problems),
        "LimitRangeItem" => limit_range(place, problems),
        _ => {}
    }
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_compute(name: &str) -> bool {
    matches!(name, "cpu" | "memory" | "ephemeral-storage") || is_huge_pages(name)
}

/// A device or the like, which comes in whole units and is never overcommitted.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

/// Whether Kubernetes knows the name without a domain.
fn is_standard(name: &str) -> bool {
    match name.split_once('.') {
        Some(("requests", name)) if is_compute(name) || name == "storage" => true,
        Some(("limits", name)) => is_compute(name) && !is_huge_pages(name),
        _ => is_compute(name) || name == "storage" || COUNTED.contains(&name),
    }
}

fn is_above(amount: &Field, bound: &Field) -> bool {
    Quantity::of(amount.node).zip(Quantity::of(bound.node)).is_some_and(|(amount, bound)| amount > bound)
}

fn name(amount: &Field, is_known: bool, user: &str, problems: &mut Problems) {
    let name = amount.name();
    if !is_known && !name.contains('/') && !is_templated(name) {
        problems.refuse_if(true, amount, format!("is no resource that {user}"));
    }
    problems.key_format(amount, Format::QualifiedName);
}

fn size(amount: &Field, problems: &mut Problems) {
    let Some(size) = Quantity::of(amount.node) else { return };
    let is_counted = is_extended(amount.name()) || COUNTED.contains(&amount.name());
    problems.refuse_if(size.sign().is_lt(), amount, "must be 0 or more");
    problems.refuse_if(is_counted && !size.is_whole(), amount, "must be a whole number");
}

fn of_container(amount: &Field, problems: &mut Problems) {
    name(amount, is_compute(amount.name()), "a container can ask for", problems);
    size(amount, problems);
    if let Some(page) = amount.name().strip_prefix("hugepages-").filter(|page| !is_templated(page)) {
        let fits = |size: Quantity| Quantity::parse(page).is_some_and(|page| size.is_multiple_of(page));
        problems.refuse_if(!Quantity::of(amount.node).is_none_or(fits), amount, "must be a whole number of pages");
    }
}

fn requirements(resources: &Field, problems: &mut Problems) {
    let amounts: Vec<Field> = resources.each("limits").chain(resources.each("requests")).collect();
    amounts.iter().for_each(|amount| of_container(amount, problems));
    for request in resources.each("requests") {
        let (name, limit) = (request.name(), resources.key("limits").key(request.name()));
        problems.refuse_if(is_above(&request, &limit), &request, "must not be above its limit");
        if (is_extended(name) || is_huge_pages(name)) && !holds_template(resources.node) {
            let differs = !limit.is_set() || is_above(&limit, &request);
            problems.refuse_if(differs, &request, "needs an equal limit, since it cannot be overcommitted");
        }
    }
    if !amounts.iter().any(|amount| matches!(amount.name(), "cpu" | "memory") || is_templated(amount.name()))
        && let Some(pages) = amounts.iter().find(|amount| is_huge_pages(amount.name()))
    {
        problems.refuse_if(true, pages, "needs cpu or memory beside it");
    }
    let claims = Vec::from_iter(resources.each("claims"));
    for (index, claim) in claims.iter().enumerate() {
        // Without a request, an entry stands for the whole claim.
        let overlaps = |other: &Field| {
            other.get("name") == claim.get("name")
                && (!other.has("request") || !claim.has("request") || other.get("request") == claim.get("request"))
        };
        problems.refuse_at(claims[..index].iter().any(overlaps), claim, "name", "is used twice");
    }
}

fn of_whole_pod(spec: &Field, problems: &mut Problems) {
    problems.forbid(spec, &["resources.claims"], "for a whole pod");
    for amount in spec.each("resources.limits").chain(spec.each("resources.requests")) {
        let name = amount.name();
        let is_shared = matches!(name, "cpu" | "memory") || is_huge_pages(name) || is_templated(name);
        problems.refuse_if(!is_shared, &amount, "is no resource that a whole pod can ask for");
    }
    for limit in spec.each("resources.limits") {
        for own in spec.each("containers").map(|container| container.at("resources.limits").key(limit.name())) {
            problems.refuse_if(is_above(&own, &limit), &own, "must not be above the pod's limit");
        }
    }
    for request in spec.each("resources.requests") {
        let own = |container: Field| Quantity::of(container.get("resources.requests").get(request.name())?);
        let together =
            spec.each("containers").chain(spec.each("initContainers").filter(|it| it.is("restartPolicy", "Always")));
        let sum = together.filter_map(own).reduce(Quantity::plus);
        let mut needs = containers(spec).filter_map(own).chain(sum);
        let is_short = Quantity::of(request.node).is_some_and(|request| needs.any(|need| need > request));
        problems.refuse_if(is_short, &request, "must not be below what the containers request");
    }
}

fn quota(spec: &Field, problems: &mut Problems) {
    for amount in spec.each("hard") {
        name(&amount, is_standard(amount.name()) && amount.name() != "storage", "a quota can bound", problems);
        size(&amount, problems);
    }
    let expressions: Vec<Field> = spec.each("scopeSelector.matchExpressions").collect();
    for expression in &expressions {
        values_fit_operator(expression, problems);
        if ["PriorityClass", "VolumeAttributesClass"].iter().all(|scope| expression.is_not("scopeName", scope)) {
            problems.one_of(&expression.key("operator"), &["Exists"]);
        }
    }
    scopes(&Vec::from_iter(spec.each("scopes")), spec, problems);
    scopes(&Vec::from_iter(expressions.iter().map(|expression| expression.key("scopeName"))), spec, problems);
}

fn scopes(scopes: &[Field], quota: &Field, problems: &mut Problems) {
    for scope in scopes {
        let opposite = scope.text().strip_prefix("Not");
        let is_contradicted = scopes.iter().any(|other| Some(other.text()) == opposite);
        problems.refuse_if(is_contradicted, scope, "contradicts another scope");
        let covers = |name: &str| match scope.text() {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => matches!(name, "persistentvolumeclaims" | "requests.storage"),
            _ => name == "pods" || matches!(name.rsplit('.').next(), Some("cpu" | "memory")),
        };
        if let Some(amount) = quota.each("hard").find(|amount| is_standard(amount.name()) && !covers(amount.name())) {
            problems.refuse_if(true, scope, format!("does not apply to {}", amount.name()));
        }
    }
}

fn limit_range(item: &Field, problems: &mut Problems) {
    let kind = item.get("type").text();
    if !kind.contains('/') {
        problems.one_of(&item.key("type"), &["Container", "Pod", "PersistentVolumeClaim"]);
    }
    if kind == "Pod" {
        problems.forbid(item, &["default", "defaultRequest"], "when the type is Pod");
    }
    if kind == "PersistentVolumeClaim" {
        problems.refuse_if(
            !item.has("min.storage") && !item.has("max.storage"),
            item,
            "needs min.storage or max.storage",
        );
    }
    // The server fills in the defaults from the bounds, so they repeat their faults.
    let written = |section: &str| item.each(section).filter(|amount| !is_default(amount.node));
    for amount in ["min", "max", "default", "defaultRequest", "maxLimitRequestRatio"].into_iter().flat_map(written) {
        let is_known = if matches!(kind, "Container" | "Pod") { is_compute } else { is_standard };
        name(&amount, is_known(amount.name()), "this type of limit can bound", problems);
    }
    for (section, bounds) in ORDER_OF_LIMITS {
        for amount in written(section) {
            if let Some(bound) = bounds.iter().find(|bound| is_above(&amount, &item.key(bound).key(amount.name()))) {
                problems.refuse_if(true, &amount, format!("must not be above its {bound}"));
            }
        }
    }
    for request in written("defaultRequest").filter(|it| is_extended(it.name()) || is_huge_pages(it.name())) {
        let is_below = is_above(&item.key("default").key(request.name()), &request);
        problems.refuse_if(is_below, &request, "must equal its default, since it cannot be overcommitted");
    }
    for ratio in item.each("maxLimitRequestRatio") {
        problems.range(&ratio, 1..=i64::MAX);
        let [least, most, own] =
            ["min", "max", "maxLimitRequestRatio"].map(|key| Quantity::of(item.get(key).get(ratio.name())?));
        if let (Some(least), Some(most), Some(own)) = (least, most, own) {
            let is_too_wide = own.ratio_to(Quantity::from(1)) > most.ratio_to(least);
            problems.refuse_if(is_too_wide, &ratio, "must not be above max divided by min");
        }
    }
}
