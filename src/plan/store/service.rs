//! A Service's addresses and ports: filled in, carried over and released by its type.

use super::defaults::{default, default_to};
use crate::validate::tree::items_mut;
use crate::yaml::{Node, Origin};

fn has_address(spec: &Node) -> bool {
    spec.text_at(&["type"]) != "ExternalName"
}

fn is_load_balancer(spec: &Node) -> bool {
    spec.text_at(&["type"]) == "LoadBalancer"
}

fn has_node_ports(spec: &Node) -> bool {
    is_load_balancer(spec) || spec.text_at(&["type"]) == "NodePort"
}

fn is_external(spec: &Node) -> bool {
    has_node_ports(spec) || (has_address(spec) && spec.get("externalIPs").is_some())
}

fn has_health_check(spec: &Node) -> bool {
    is_load_balancer(spec) && spec.text_at(&["externalTrafficPolicy"]) == "Local"
}

type Need = fn(&Node) -> bool;

/// Each field, when a Service has use for it, and whether an update that omits it keeps the old value.
const FIELDS: [(&str, Need, bool); 9] = [
    ("clusterIP", has_address, true),
    ("clusterIPs", has_address, true),
    ("ipFamilies", has_address, true),
    ("ipFamilyPolicy", has_address, true),
    ("internalTrafficPolicy", has_address, false),
    ("healthCheckNodePort", has_health_check, true),
    ("externalTrafficPolicy", is_external, false),
    ("allocateLoadBalancerNodePorts", is_load_balancer, false),
    ("loadBalancerClass", is_load_balancer, false),
];

pub(super) fn allocate(service: &mut Node, old: Option<&Node>) {
    let Some(spec) = service.get_mut("spec") else { return };
    if let Some(old) = old.and_then(|old| old.get("spec")) {
        carry_over(spec, old);
    }
    if spec.text_at(&["sessionAffinity"]) == "ClientIP" {
        default_to(spec, &["sessionAffinityConfig", "clientIP", "timeoutSeconds"], "10800");
    } else {
        spec.remove("sessionAffinityConfig");
    }
    if has_address(spec) {
        if let Some(address) = spec.get("clusterIP").cloned() {
            default(spec, &["clusterIPs"], &Node::list(vec![address], Origin::SERVER_DEFAULT));
        }
        let is_bare = spec.text_at(&["clusterIP"]) == "None" && spec.get("selector").is_none();
        default_to(spec, &["ipFamilyPolicy"], if is_bare { "RequireDualStack" } else { "SingleStack" });
        default_to(spec, &["internalTrafficPolicy"], "Cluster");
        // The cluster decides the families. IPv4 is the likely one, and a dump says what it really is.
        let families = &["IPv4", "IPv6"][..if spec.text_at(&["ipFamilyPolicy"]) == "RequireDualStack" { 2 } else { 1 }];
        let families = families.iter().map(|family| Node::string(*family, Origin::SERVER_DEFAULT)).collect();
        default(spec, &["ipFamilies"], &Node::list(families, Origin::SERVER_DEFAULT));
    }
    if is_external(spec) {
        default_to(spec, &["externalTrafficPolicy"], "Cluster");
    }
    if is_load_balancer(spec) {
        default_to(spec, &["allocateLoadBalancerNodePorts"], "true");
    }
}

fn carry_over(spec: &mut Node, old: &Node) {
    for (key, is_needed, is_sticky) in FIELDS {
        let Some(value) = old.get(key).filter(|_| is_needed(old)) else { continue };
        match spec.get(key) {
            None if is_sticky && is_needed(spec) => drop(spec.set(key, value.clone())),
            Some(own) if own == value && !is_needed(spec) => drop(spec.remove(key)),
            _ => {}
        }
    }
    if spec.get("clusterIP") != old.get("clusterIP") && spec.get("clusterIPs") == old.get("clusterIPs") {
        spec.remove("clusterIPs");
    }
    if !has_node_ports(old) {
        return;
    }
    let numbers = |spec: &Node| {
        spec.items_at(&["ports"]).iter().filter_map(|port| port.get("nodePort").cloned()).collect::<Vec<_>>()
    };
    let (held, wanted) = (numbers(old), numbers(spec));
    if has_node_ports(spec) {
        for port in items_mut(spec, &["ports"]).filter(|port| port.get("nodePort").is_none()) {
            let namesake = old.items_at(&["ports"]).iter().find(|old| old.get("name") == port.get("name"));
            if let Some(number) = namesake.and_then(|old| old.get("nodePort")).filter(|number| !wanted.contains(number))
            {
                port.set("nodePort", number.clone());
            }
        }
    } else if wanted.iter().all(|number| held.contains(number)) {
        items_mut(spec, &["ports"]).for_each(|port| drop(port.remove("nodePort")));
    }
}
