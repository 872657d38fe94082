//! A network policy that goes, or that no longer holds back what it did.

use super::{AttentionKind, Concern, Sides};
use crate::yaml::Node;

pub(super) fn concern(Sides { id, before, after }: Sides<'_>) -> Option<Concern> {
    // Cilium's and Calico's kinds end so too.
    if !id.kind.ends_with("NetworkPolicy") {
        return None;
    }
    // Policies add up, so a new one that allows everything undoes the others.
    let opens = |direction, peers| {
        let now = after.and_then(|after| passage(after, direction, peers));
        match before.and_then(|before| passage(before, direction, peers)) {
            Some(Passage::Limited) => now != Some(Passage::Limited),
            Some(Passage::Open) => false,
            None => now == Some(Passage::Open),
        }
    };
    let loss = match (before, after) {
        (_, None) => "is removed",
        (Some(before), Some(after)) if selection(before) != selection(after) => "covers other pods",
        _ if opens("ingress", "from") => "lets all traffic in",
        _ if opens("egress", "to") => "lets all traffic out",
        _ => return None,
    };
    Some(Concern::about(id, AttentionKind::RemovedNetworkPolicy, loss, after.or(before)?.origin))
}

#[derive(PartialEq)]
enum Passage {
    Limited,
    Open,
}

fn selection(policy: &Node) -> [Option<&Node>; 3] {
    ["podSelector", "endpointSelector", "selector"].map(|key| policy.at(&["spec", key]).filter(|it| !it.is_blank()))
}

/// `None` if the policy says nothing of this direction. `peers` is the key of a rule's other ends.
fn passage(policy: &Node, direction: &str, peers: &str) -> Option<Passage> {
    let (types, rules) = (policy.items_at(&["spec", "policyTypes"]), policy.items_at(&["spec", direction]));
    let is_covered = match types {
        [] => !rules.is_empty() || direction == "ingress" && policy.at(&["spec", "podSelector"]).is_some(),
        _ => types.iter().any(|it| it.text().eq_ignore_ascii_case(direction)),
    };
    let is_everyone = |peer: &Node| {
        matches!(peer.text_at(&["ipBlock", "cidr"]), "0.0.0.0/0" | "::/0")
            && peer.items_at(&["ipBlock", "except"]).is_empty()
    };
    let allows_all = |rule: &Node| {
        rule.entries().iter().all(|it| match it.key.as_str() {
            "ports" => it.value.is_blank(),
            key => key == peers && (it.value.is_blank() || it.value.items().iter().any(is_everyone)),
        })
    };
    match (is_covered, rules.iter().any(allows_all)) {
        (false, _) => None,
        (true, true) => Some(Passage::Open),
        (true, false) => Some(Passage::Limited),
    }
}
