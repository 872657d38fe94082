//! NetworkPolicies add up, so each pod is judged by all that select it.

use std::collections::BTreeMap;

use super::RULE;
use super::services::target_of;
use crate::rules::cluster::{ClusterView, Placed};
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

/// These may allow what no NetworkPolicy does, or make more of those.
const OTHER_POLICIES: [&str; 5] = [
    "CiliumNetworkPolicy",
    "CiliumClusterwideNetworkPolicy",
    "GlobalNetworkPolicy",
    "AdminNetworkPolicy",
    "ClusterPolicy",
];

/// Pods, with the policies that select them and the ports of the Services that do.
struct Guarded<'a> {
    pods: Placed<'a>,
    policies: Vec<Placed<'a>>,
    service_ports: Vec<&'a Node>,
}

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let policies = Vec::from_iter(view.applied("NetworkPolicy"));
    if policies.is_empty() || policies.len() < view.all("NetworkPolicy").count() || view.has_any(&OTHER_POLICIES) {
        return Vec::new();
    }
    let mut all = BTreeMap::new();
    for policy in policies {
        for pods in
            view.pods_selected(policy.namespace, policy.thing.facts.get("podSelector").unwrap_or(&policy.thing.facts))
        {
            let guarded = || Guarded { pods, policies: Vec::new(), service_ports: Vec::new() };
            all.entry((pods.namespace, &pods.thing.maker)).or_insert_with(guarded).policies.push(policy);
        }
    }
    for service in view.applied("Service") {
        for pods in service.thing.facts.get("selector").iter().flat_map(|it| view.pods_with(service.namespace, it)) {
            if let Some(guarded) = all.get_mut(&(pods.namespace, &pods.thing.maker)) {
                guarded.service_ports.extend(service.thing.facts.list("ports"));
            }
        }
    }
    let sure =
        all.values().filter(|it| it.pods.thing.is_sure && it.pods.thing.facts.text_at(&["hostNetwork"]) != "true");
    let found = sure.flat_map(|guarded| [guarded.wrong_port(), guarded.without_names()]).flatten();
    found.map(|(owner, diagnostic)| (owner, diagnostic.severity(Severity::Warning))).collect()
}

/// Whether a rule covers one of these names or numbers of a port.
fn opens(rule: &Node, wanted: &[&str]) -> bool {
    let covers = |entry: &Node| {
        let Some(port) = entry.get("port") else { return true };
        let range = port.as_i64().zip(entry.get("endPort").and_then(Node::as_i64));
        let is_within =
            |it: &&str| range.zip(it.parse::<i64>().ok()).is_some_and(|((low, high), it)| (low..=high).contains(&it));
        wanted.contains(&port.text()) || port.text().contains('$') || wanted.iter().any(is_within)
    };
    rule.items_at(&["ports"]).is_empty() || rule.items_at(&["ports"]).iter().any(covers)
}

impl<'a> Guarded<'a> {
    /// `direction` is `Ingress` or `Egress`.
    fn rules(&self, direction: &'a str) -> impl Iterator<Item = (&Placed<'a>, &'a Node)> {
        let applies = move |policy: &&Placed<'a>| {
            let types = policy.thing.facts.list("policyTypes");
            types.is_empty() || types.iter().any(|it| it.text() == direction)
        };
        let rules = move |policy: &Placed<'a>| policy.thing.facts.list(&direction.to_lowercase());
        self.policies
            .iter()
            .filter(applies)
            .flat_map(move |policy| rules(policy).iter().map(move |rule| (policy, rule)))
    }

    fn wrong_port(&self) -> Option<(usize, Diagnostic)> {
        for service_port in &self.service_ports {
            let (outer, target) = (service_port.text_at(&["port"]), target_of(service_port)?);
            let declared = self.pods.thing.port(target.text());
            let mut inner = vec![target.text()];
            inner.extend(declared.into_iter().flat_map(|it| [it.text_at(&["name"]), it.text_at(&["containerPort"])]));
            if self.pods.thing.port(outer).is_some() || self.rules("Ingress").any(|(_, rule)| opens(rule, &inner)) {
                continue;
            }
            for (policy, rule) in self.rules("Ingress") {
                let Some(port) =
                    rule.items_at(&["ports"]).iter().filter_map(|it| it.get("port")).find(|it| it.text() == outer)
                else {
                    continue;
                };
                let message = format!(
                    "it opens the Service's port {outer}, while {} gets that traffic on {}",
                    self.pods.thing.subject(),
                    target.text()
                );
                let diagnostic = policy.diagnostic(&RULE, message).identified_by(outer);
                let diagnostic = diagnostic
                    .at(port.origin, "this is opened")
                    .at(target.origin, "traffic arrives here, and is dropped");
                return Some((policy.owner, diagnostic.help("A policy's ports are those of the pod. Open that one.")));
            }
        }
        None
    }

    /// A policy with no rule is meant to cut everything off, and one with addresses may need no names.
    fn without_names(&self) -> Option<(usize, Diagnostic)> {
        let is_local = |peer: &Node| peer.get("namespaceSelector").is_none() && peer.get("ipBlock").is_none();
        let may_reach_dns = |rule: &Node| {
            let peers = rule.items_at(&["to"]);
            opens(rule, &["53", "5353", "dns", "dns-tcp"]) && (peers.is_empty() || !peers.iter().all(is_local))
        };
        if self.pods.namespace == "kube-system" || self.rules("Egress").any(|(_, rule)| may_reach_dns(rule)) {
            return None;
        }
        let is_for_pods = |rule: &Node| rule.items_at(&["to"]).iter().any(|peer| peer.get("ipBlock").is_none());
        let (policy, rule) = self.rules("Egress").find(|(_, rule)| is_for_pods(rule))?;
        let diagnostic =
            policy.diagnostic(&RULE, "it lets its pods reach no DNS server, so they cannot look up any name");
        let diagnostic = diagnostic.identified_by("dns").at(rule.origin, "only such rules allow anything");
        Some((policy.owner, diagnostic.help("Add an egress rule for port 53, over UDP and TCP.")))
    }
}
