//! A network policy that goes, or that no longer holds back what it did.

use super::{AttentionKind, Concern, Sides, subject};
use crate::validate::tree::items;
use crate::yaml::Node;

pub(super) fn concern(Sides { id, before, after }: Sides<'_>) -> Option<Concern> {
    // Cilium's and Calico's kinds end so too.
    let before = before.filter(|_| id.kind.ends_with("NetworkPolicy"))?;
    let loss = match after {
        None => "is removed",
        Some(after) if selection(before) != selection(after) => "covers other pods",
        Some(after) if limits(before, "ingress", "from") && !limits(after, "ingress", "from") => "lets all traffic in",
        Some(after) if limits(before, "egress", "to") && !limits(after, "egress", "to") => "lets all traffic out",
        Some(_) => return None,
    };
    let message = format!("{} {loss}", subject(id));
    Some(Concern::new(AttentionKind::RemovedNetworkPolicy, message, after.unwrap_or(before).origin))
}

fn selection(policy: &Node) -> [Option<&Node>; 3] {
    ["podSelector", "endpointSelector", "selector"].map(|key| policy.at(&["spec", key]).filter(|it| !it.is_blank()))
}

/// Whether the policy holds back any traffic in this direction. `peers` is the key of a rule's other ends.
fn limits(policy: &Node, direction: &str, peers: &str) -> bool {
    let (types, rules) = (items(policy, &["spec", "policyTypes"]), items(policy, &["spec", direction]));
    let is_covered = match types {
        [] => !rules.is_empty() || direction == "ingress" && policy.at(&["spec", "podSelector"]).is_some(),
        _ => types.iter().any(|it| it.text().eq_ignore_ascii_case(direction)),
    };
    let allows_all = |rule: &Node| {
        rule.entries().iter().all(|it| [peers, "ports"].contains(&it.key.as_str()) && it.value.is_blank())
    };
    is_covered && !rules.iter().any(allows_all)
}
