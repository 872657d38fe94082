//! Services and their endpoints.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::ApplyProblem;
use super::address::{Cidr, parse_ip};
use super::field::{Field, Problems};
use super::names::Format;
use super::releases::Condition;
use super::tree::is_default;

const USUAL_NODE_PORTS: RangeInclusive<i64> = 30000..=32767;
const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const STRICT_ADDRESSES: Condition = Condition::On("StrictIPCIDRValidation");
const NO_BALANCER: &str = "unless the type is LoadBalancer";

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Service" => {
            let spec = place.key("spec");
            fields_of_type(&spec, problems);
            addresses(&spec, problems);
            ports(&spec, problems);
            source_ranges(place, problems);
        }
        "EndpointSubset" => {
            let is_empty = !place.has("addresses") && !place.has("notReadyAddresses");
            problems.refuse_if(is_empty, place, "needs addresses or notReadyAddresses");
            named_if_several(place, problems);
        }
        "EndpointSlice" => endpoint_slice(place, problems),
        _ => {}
    }
}

fn named_if_several(owner: &Field, problems: &mut Problems) {
    if owner.get("ports").items().len() > 1 {
        owner.each("ports").for_each(|port| problems.require(&port, &["name"]));
    }
}

fn fields_of_type(spec: &Field, problems: &mut Problems) {
    let kind = spec.get("type").text();
    match kind {
        "ExternalName" => {
            let name = spec.get("externalName").text();
            let is_name = Format::DnsSubdomain.accepts(name.strip_suffix('.').unwrap_or(name));
            problems.require(spec, &["externalName"]);
            problems.refuse_at(!is_name, spec, "externalName", "must be a DNS name in lower case");
            let fields = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "externalTrafficPolicy"];
            problems.forbid(spec, &fields, "when the type is ExternalName");
        }
        "NodePort" | "LoadBalancer" if spec.is("clusterIP", "None") => {
            problems.refuse_at(true, spec, "clusterIP", &format!("may not be None when the type is {kind}"));
        }
        "ClusterIP" if !spec.has("externalIPs") => {
            problems.forbid(spec, &["externalTrafficPolicy"], "when the type is ClusterIP");
        }
        _ => {}
    }
    if spec.is_not("type", "LoadBalancer") {
        let fields = ["loadBalancerClass", "loadBalancerSourceRanges", "allocateLoadBalancerNodePorts"];
        problems.forbid(spec, &fields, NO_BALANCER);
    }
    if spec.is_not("type", "LoadBalancer") || spec.is_not("externalTrafficPolicy", "Local") {
        let condition = "unless the type is LoadBalancer and the externalTrafficPolicy is Local";
        problems.forbid(spec, &["healthCheckNodePort"], condition);
    } else {
        node_port(&spec.key("healthCheckNodePort"), problems);
    }
}

fn addresses(spec: &Field, problems: &mut Problems) {
    let is_address = |text: &str| text == "None" || parse_ip(text).is_some();
    let (first, message) = (spec.get("clusterIP").text(), "must be an IP address or None");
    problems.refuse_at(spec.has("clusterIP") && !is_address(first), spec, "clusterIP", message);
    let is_written = |key| spec.has(key) && !is_default(spec.get(key));
    if is_written("clusterIPs") {
        spec.each("clusterIPs").for_each(|address| problems.refuse_if(!is_address(address.text()), &address, message));
        if let Some(own) = spec.each("clusterIPs").next() {
            problems.refuse_if(spec.is_not("clusterIP", own.text()), &own, "must equal clusterIP");
        }
    }
    if is_written("ipFamilies") {
        for (family, address) in spec.each("ipFamilies").zip(spec.get("clusterIPs").items()) {
            let differs = parse_ip(address.text()).is_some_and(|it| it.is_ipv4() != (family.text() == "IPv4"));
            problems.refuse_if(differs, &family, "is not the family of the cluster IP");
        }
    }
    let is_dual = ["ipFamilies", "clusterIPs"].iter().any(|key| spec.get(key).items().len() > 1);
    let message = "must be PreferDualStack or RequireDualStack for two families";
    problems.refuse_at(is_dual && spec.is("ipFamilyPolicy", "SingleStack"), spec, "ipFamilyPolicy", message);
}

fn ports(spec: &Field, problems: &mut Problems) {
    if spec.is_not("clusterIP", "None") && spec.is_not("type", "ExternalName") {
        problems.require(spec, &["ports"]);
    }
    named_if_several(spec, problems);
    let mut seen = FxHashSet::default();
    for port in spec.each("ports") {
        if port.get("targetPort") != port.get("port") {
            problems.port(&port.key("targetPort"));
        }
        for field in ["port", "nodePort"].into_iter().filter(|field| port.has(field)) {
            let is_repeated = !seen.insert((field, port.get(field).text(), port.get("protocol").text()));
            problems.refuse_at(is_repeated, &port, field, "is used twice");
        }
        match spec.get("type").text() {
            "ClusterIP" => problems.forbid(&port, &["nodePort"], "when the type is ClusterIP"),
            "NodePort" | "LoadBalancer" => node_port(&port.key("nodePort"), problems),
            _ => {}
        }
    }
}

fn node_port(port: &Field, problems: &mut Problems) {
    if let Some(number) = port.node.as_i64().filter(|number| !USUAL_NODE_PORTS.contains(number)) {
        let problem = ApplyProblem::invalid(port.path(), "is outside the range of node ports, 30000 to 32767");
        let doubt = (1..=65535).contains(&number).then_some("a cluster can be given another range");
        problems.0.push(ApplyProblem { escapes_dry_run: true, ..problem.doubted(doubt) });
    }
}

fn source_ranges(service: &Field, problems: &mut Problems) {
    let is_range = |text: &str| Cidr::parse(text.trim()).is_some();
    for range in service.each("spec.loadBalancerSourceRanges") {
        problems.refuse_if(!is_range(range.text()), &range, "must be a range such as 10.0.0.0/8");
    }
    if service.get("metadata.annotations").get(SOURCE_RANGES).is_some() && !service.has("spec.loadBalancerSourceRanges")
    {
        let ranges = service.at("metadata.annotations").key(SOURCE_RANGES);
        let is_list = ranges.text().trim().is_empty() || ranges.text().split(',').all(is_range);
        problems.forbid_if(service.is_not("spec.type", "LoadBalancer"), &ranges, NO_BALANCER);
        problems.refuse_if(!is_list, &ranges, "must be ranges such as 10.0.0.0/8, with commas between them");
        let is_plain = ranges.text().split(',').all(|range| Format::PlainCidr.accepts(range));
        let message = "must be ranges that start at their first address, without leading zeros";
        problems.when(STRICT_ADDRESSES, |problems| problems.refuse_if(!is_plain, &ranges, message));
    }
}

fn endpoint_slice(slice: &Field, problems: &mut Problems) {
    let kind = slice.get("addressType").text();
    for address in slice.each("endpoints").flat_map(|endpoint| endpoint.each("addresses")) {
        let (text, ip) = (address.text(), parse_ip(address.text()));
        if kind == "FQDN" {
            let name = text.strip_suffix('.').unwrap_or(text);
            let is_name = Format::DnsSubdomain.accepts(name) && name.contains('.');
            problems.refuse_if(!is_name, &address, "must be a DNS name of at least two parts");
        } else if matches!(kind, "IPv4" | "IPv6") {
            let fits = ip.is_some_and(|ip| ip.is_ipv4() == (kind == "IPv4"));
            problems.refuse_if(!fits, &address, format!("must be an {kind} address"));
            problems.format(&address, Format::ReachableIp);
            problems.when(STRICT_ADDRESSES, |problems| problems.format(&address, Format::PlainIp));
        }
    }
    for port in slice.each("ports").filter(|port| !port.has("name")).skip(1) {
        problems.require(&port, &["name"]);
    }
}
