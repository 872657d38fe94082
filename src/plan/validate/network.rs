//! Services, Ingresses and NetworkPolicies.

use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::field::{Field, Problems};
use super::metadata::labels;
use super::names::Format;
use crate::plan::ApplyProblem;
use crate::plan::tree::is_templated;

const USUAL_NODE_PORTS: std::ops::RangeInclusive<i64> = 30000..=32767;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Service" => service(&place.key("spec"), problems),
        "Ingress" => {
            let spec = place.key("spec");
            problems.refuse_if(
                !spec.key("rules").is_set() && !spec.key("defaultBackend").is_set(),
                &spec,
                "needs rules or defaultBackend",
            );
        }
        "IngressRule" => problems.format(&place.key("host"), Format::Host),
        "IngressTLS" => place.key("hosts").children().for_each(|host| problems.format(&host, Format::Host)),
        "HTTPIngressRuleValue" => problems.require(place, &["paths"]),
        "HTTPIngressPath" => {
            let path = place.key("path");
            let needs_slash = path.is_set() || matches!(place.key("pathType").text(), "Exact" | "Prefix");
            problems.require(place, &["pathType", "backend"]);
            problems.refuse_if(needs_slash && !path.text().starts_with('/'), &path, "must start with `/`");
        }
        "IngressBackend" => problems.exactly_one(place, &["service", "resource"]),
        "IngressServiceBackend" => {
            problems.require(place, &["name"]);
            problems.format(&place.key("name"), Format::DnsLabel);
            problems.exactly_one(&place.key("port"), &["name", "number"]);
            place.key("port").children().for_each(|port| problems.port(&port));
        }
        "NetworkPolicyPort" => problems.port(&place.key("port")),
        "NetworkPolicyPeer" => {
            let has_selector = place.key("podSelector").is_set() || place.key("namespaceSelector").is_set();
            problems.refuse_if(place.node.is_blank(), place, "needs podSelector, namespaceSelector or ipBlock");
            problems.forbid_if(has_selector, &place.key("ipBlock"), "beside a selector");
        }
        "IPBlock" => {
            let cidr = place.key("cidr");
            let is_cidr = cidr
                .text()
                .split_once('/')
                .is_some_and(|(address, bits)| address.parse::<IpAddr>().is_ok() && bits.parse::<u8>().is_ok());
            problems.refuse_if(!is_cidr, &cidr, "must be a range such as 10.0.0.0/8");
        }
        _ => {}
    }
}

fn service(spec: &Field, problems: &mut Problems) {
    let (kind, address, ports) = (spec.key("type").text(), spec.key("clusterIP"), spec.key("ports"));
    let is_headless = address.text() == "None";
    match kind {
        "ExternalName" => {
            problems.require(spec, &["externalName"]);
            problems.forbid_if(true, &address, "when the type is ExternalName");
        }
        "NodePort" | "LoadBalancer" => {
            problems.refuse_if(is_headless, &address, format!("may not be None when the type is {kind}"))
        }
        _ => {}
    }
    if !is_headless && kind != "ExternalName" && !is_templated(kind) && !is_templated(address.text()) {
        problems.require(spec, &["ports"]);
    }
    problems.refuse_if(
        address.is_set() && !is_headless && address.text().parse::<IpAddr>().is_err(),
        &address,
        "must be an IP address or None",
    );
    let is_internal = kind == "ClusterIP" && !spec.key("externalIPs").is_set();
    problems.forbid_if(is_internal, &spec.key("externalTrafficPolicy"), "when the type is ClusterIP");
    for field in ["loadBalancerClass", "loadBalancerSourceRanges", "allocateLoadBalancerNodePorts"] {
        problems.forbid_if(
            kind != "LoadBalancer" && !is_templated(kind),
            &spec.key(field),
            "unless the type is LoadBalancer",
        );
    }
    labels(&spec.key("selector"), problems);
    problems.unique(ports.children().map(|port| port.key("name")));

    let mut seen = FxHashSet::default();
    for port in ports.children() {
        let (number, node_port) = (port.key("port"), port.key("nodePort"));
        problems.require(&port, if ports.node.items().len() > 1 { &["port", "name"] } else { &["port"] });
        problems.format(&port.key("name"), Format::DnsLabel);
        problems.port(&number);
        if port.key("targetPort").node != number.node {
            problems.port(&port.key("targetPort"));
        }
        problems.refuse_if(!seen.insert((number.text(), port.key("protocol").text())), &number, "is used twice");
        problems.forbid_if(kind == "ClusterIP", &node_port, "when the type is ClusterIP");
        if kind != "ClusterIP" && node_port.node.as_i64().is_some_and(|number| !USUAL_NODE_PORTS.contains(&number)) {
            let problem = ApplyProblem::invalid(node_port.path, "is outside the range of node ports, 30000 to 32767");
            problems.0.push(problem.doubted(Some("a cluster can be given another range")));
        }
    }
}
