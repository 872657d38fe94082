//! Ingresses, NetworkPolicies and address ranges.

use super::address::Cidr;
use super::field::{Field, Problems};
use super::names::Format;
use super::tree::is_templated;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Ingress" => {
            let is_empty = !place.has("spec.rules") && !place.has("spec.defaultBackend");
            problems.refuse_at(is_empty, place, "spec", "needs rules or defaultBackend");
        }
        "HTTPIngressPath" => ingress_path(place, problems),
        "IngressBackend" => {
            problems.exactly_one(place, &["service", "resource"]);
            if place.has("resource") {
                let resource = place.key("resource");
                problems.require(&resource, &["kind", "name"]);
                problems.format_even_if_empty(&resource.key("apiGroup"), Format::DnsSubdomain);
                ["kind", "name"].iter().for_each(|key| problems.format(&resource.key(key), Format::PathSegment));
            }
        }
        "IngressServiceBackend" => problems.exactly_one(&place.key("port"), &["name", "number"]),
        "IngressClassParametersReference" => match place.get("scope").text() {
            "Namespace" => problems.require(place, &["namespace"]),
            "Cluster" => problems.forbid(place, &["namespace"], "when the scope is Cluster"),
            _ => {}
        },
        "NetworkPolicyPort" if place.has("endPort") => match place.get("port").as_i64() {
            Some(first) => problems.range(&place.key("endPort"), first..=i64::MAX),
            None if is_templated(place.get("port").text()) => {}
            None => problems.forbid(place, &["endPort"], "unless the port is a number"),
        },
        "NetworkPolicyPeer" => {
            problems.refuse_if(place.node.is_blank(), place, "needs podSelector, namespaceSelector or ipBlock");
            if place.has("podSelector") || place.has("namespaceSelector") {
                problems.forbid(place, &["ipBlock"], "beside a selector");
            }
        }
        "IPBlock" => {
            let (cidr, block) = (place.key("cidr"), Cidr::parse(place.get("cidr").text()));
            problems.refuse_if(block.is_none(), &cidr, "must be a range such as 10.0.0.0/8");
            for exception in place.each("except") {
                let is_outside =
                    Cidr::parse(exception.text()).zip(block).is_some_and(|(it, block)| !it.is_inside(block));
                problems.refuse_if(is_outside, &exception, "must be a smaller range inside cidr");
            }
        }
        "ServiceCIDRSpec" => {
            let mut families = Vec::new();
            for (field, range) in place.each("cidrs").filter_map(|it| Some((it.clone(), Cidr::parse(it.text())?))) {
                problems.refuse_if(range.has_host_bits(), &field, "must start at the first address of its range");
                problems.refuse_if(families.contains(&range.is_ipv4()), &field, "must be of the other IP family");
                families.push(range.is_ipv4());
            }
        }
        _ => {}
    }
}

/// An Ingress that exists may name two classes.
pub(super) fn check_new(ingress: &Field, problems: &mut Problems) {
    if ingress.schema.name() == "Ingress" && ingress.has("spec.ingressClassName") {
        let class = ingress.at("metadata.annotations").key("kubernetes.io/ingress.class");
        let differs = !class.node.is_null() && ingress.is_not("spec.ingressClassName", class.text());
        problems.refuse_if(differs, &class, "must equal spec.ingressClassName in a new Ingress");
    }
}

fn ingress_path(rule: &Field, problems: &mut Problems) {
    let (path, is_literal) = (rule.get("path").text(), matches!(rule.get("pathType").text(), "Exact" | "Prefix"));
    problems.refuse_at((is_literal || !path.is_empty()) && !path.starts_with('/'), rule, "path", "must start with `/`");
    let is_ambiguous = ["//", "%2f", "%2F"].iter().any(|sign| path.contains(sign))
        || path.split('/').any(|part| matches!(part, "." | ".."));
    problems.refuse_at(
        is_literal && is_ambiguous,
        rule,
        "path",
        "may not hold `//`, `%2F`, or a part that is `.` or `..`",
    );
}
