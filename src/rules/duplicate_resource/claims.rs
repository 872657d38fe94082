//! Two objects claim what a cluster has only once.

use std::collections::BTreeMap;

use super::RULE;
use crate::discover::RootKind;
use crate::rules::cluster::{ClusterView, Placed};
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Origin;

/// By what they claim, in words.
type Claims<'a> = BTreeMap<String, Vec<(Placed<'a>, Origin)>>;

/// Each claim that two objects have, with the one that the change touches first.
fn contested<'a>(view: &ClusterView<'a>, claims: Claims<'a>, consequence: &str) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for (claim, mut all) in claims {
        all.sort_by_key(|(it, _)| (!view.is_created(it), view.before(it).is_none()));
        let (first, at) = all[0];
        let is_rival = |it: &Placed<'_>| {
            let (own, other) = (&view.members[first.owner], &view.members[it.owner]);
            let is_together =
                own.placement.root.kind != RootKind::Unlisted && (first.owner == it.owner || own.deployer.is_some());
            is_together
                && !other.is_loose
                && (it.namespace, &it.thing.id.name) != (first.namespace, &first.thing.id.name)
        };
        let Some((rival, there)) = all.iter().find(|(it, _)| is_rival(it)) else { continue };
        // The subject must not depend on which of them is edited.
        let (one, other) = if first.thing.id < rival.thing.id { (&first, rival) } else { (rival, &first) };
        let diagnostic = one.diagnostic(&RULE, format!("{} has {claim} too, so {consequence}", other.thing.id));
        let diagnostic = diagnostic.identified_by(&claim).at(at, "claimed here").at(*there, "and here");
        found.push((first.owner, diagnostic.help("Give one of them another.")));
    }
    found
}

pub(super) fn node_ports(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut claims = Claims::new();
    for service in view.applied("Service") {
        for port in service.thing.facts.list("ports").iter().filter_map(|port| port.get("nodePort")) {
            if port.as_i64().is_some_and(|number| number > 0) {
                claims.entry(format!("the node port {}", port.text())).or_default().push((service, port.origin));
            }
        }
    }
    contested(view, claims, "the server refuses the second")
}

pub(super) fn routes(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut claims = Claims::new();
    for ingress in view.applied("Ingress") {
        let facts = &ingress.thing.facts;
        if ["nginx.ingress.kubernetes.io/canary", "nginx.org/mergeable-ingress-type"]
            .iter()
            .any(|it| facts.get(it).is_some())
        {
            continue;
        }
        let class = facts.get("ingressClassName").or(facts.get("kubernetes.io/ingress.class"));
        let class = class.map(|class| format!(" of the class {}", class.text())).unwrap_or_default();
        for rule in facts.list("rules") {
            let Some(host) = rule.get("host") else { continue };
            for path in rule.items_at(&["http", "paths"]) {
                let exact = if path.text_at(&["pathType"]) == "Exact" { "exact " } else { "" };
                let claim = format!("the {exact}address {}{}{class}", host.text(), path.text_at(&["path"]));
                claims.entry(claim).or_default().push((ingress, host.origin));
            }
        }
    }
    let found = contested(view, claims, "only one gets its traffic").into_iter();
    found.map(|(owner, diagnostic)| (owner, diagnostic.severity(Severity::Warning))).collect()
}
