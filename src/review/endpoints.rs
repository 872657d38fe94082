//! The ways into a cluster that an object opens. Whether one reaches the internet is not written in a manifest.

use super::{AttentionKind, Concern, Trait, gained, quoted};
use crate::baseline::ObjectId;
use crate::yaml::Node;

pub(super) fn concern(id: &ObjectId, before: Option<&Node>, after: &Node) -> Option<Concern> {
    let gains = gained(before, after, |object| endpoints(id, object));
    Concern::of_gains(id, AttentionKind::PublicEndpoint, "exposes", &gains)
}

fn endpoints(id: &ObjectId, object: &Node) -> Vec<Trait> {
    let Some(spec) = object.get("spec") else { return Vec::new() };
    let each =
        |list: &str, key: &str| Vec::from_iter(spec.items_at(&[list]).iter().map(|it| it.get(key).unwrap_or(it)));
    let all = |list: &str| Vec::from_iter(spec.items_at(&[list]));
    // What is served, and the classes or gateways that it is served through.
    let (hosts, ways) = match (&*id.group, &*id.kind) {
        ("", "Service") => return of_service(object, spec),
        ("networking.k8s.io", "Ingress") => {
            let class = object.at(&["metadata", "annotations", "kubernetes.io/ingress.class"]);
            let mut hosts = each("rules", "host");
            hosts.extend(spec.get("defaultBackend"));
            (hosts, Vec::from_iter(spec.get("ingressClassName").or(class)))
        }
        ("gateway.networking.k8s.io", "Gateway") => return of_listeners(spec, "listeners", &["hostname"], &["port"]),
        ("networking.istio.io", "Gateway") => return of_listeners(spec, "servers", &["hosts"], &["port", "number"]),
        ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => {
            let hosts = all("hostnames");
            (if hosts.is_empty() { vec![spec] } else { hosts }, all("parentRefs"))
        }
        ("networking.istio.io", "VirtualService") if spec.get("gateways").is_some() => (all("hosts"), all("gateways")),
        ("traefik.io" | "traefik.containo.us", kind) if kind.starts_with("IngressRoute") => {
            (each("routes", "match"), all("entryPoints"))
        }
        ("route.openshift.io", "Route") => (vec![spec.get("host").unwrap_or(spec)], Vec::new()),
        ("projectcontour.io", "HTTPProxy") => (Vec::from_iter(spec.at(&["virtualhost", "fqdn"])), Vec::new()),
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    for host in hosts {
        let name = if host.text().is_empty() { "any host".to_owned() } else { format!("`{}`", host.text()) };
        found.extend(ways.iter().map(|way| (format!("{name} through `{}`", name_of_way(way)), host.origin)));
        if ways.is_empty() {
            found.push((name, host.origin));
        }
    }
    found
}

/// A route's parent is a map, and two gateways may differ only in their namespace or listener.
fn name_of_way(way: &Node) -> String {
    let parts = ["namespace", "name", "sectionName"].into_iter().filter_map(|key| way.get(key));
    if way.is_map() { Vec::from_iter(parts.map(Node::text)).join("/") } else { way.text().to_owned() }
}

fn of_listeners(spec: &Node, list: &str, hosts: &[&str], port: &[&str]) -> Vec<Trait> {
    let mut found = Vec::new();
    for listener in spec.items_at(&[list]) {
        let names = match listener.at(hosts) {
            Some(names) if names.is_list() => quoted(names.items().iter().map(Node::text)),
            Some(name) => format!("`{}`", name.text()),
            None => "any host".to_owned(),
        };
        found.push((format!("{names} on port {}", listener.text_at(port)), listener.origin));
    }
    found
}

fn of_service(service: &Node, spec: &Node) -> Vec<Trait> {
    let annotations = service.entries_at(&["metadata", "annotations"]);
    // Each cloud has its own annotation, with this word in its key or its value.
    let is_internal = annotations.iter().any(|it| {
        let value = it.value.text().to_ascii_lowercase();
        value == "internal" || it.key.contains("internal") && value == "true"
    });
    let way = match spec.text_at(&["type"]) {
        "LoadBalancer" if is_internal => "an internal load balancer",
        "LoadBalancer" => "a load balancer",
        "NodePort" => "every node",
        _ if !spec.items_at(&["externalIPs"]).is_empty() => "external addresses",
        _ => return Vec::new(),
    };
    let origin = spec.get("type").unwrap_or(spec).origin;
    let (ranges, mut found) = (spec.items_at(&["loadBalancerSourceRanges"]), Vec::new());
    for port in spec.items_at(&["ports"]) {
        let words = format!("port {} on {way}", port.text_at(&["port"]));
        found.extend(ranges.iter().map(|range| (format!("{words} to `{}`", range.text()), range.origin)));
        if ranges.is_empty() {
            found.push((words, origin));
        }
    }
    found
}
