//! FlowSchemas and priority levels.

use super::field::{Field, Problems};
use super::names::Format;

const SUBJECTS: [(&str, &str); 3] = [("User", "user"), ("Group", "group"), ("ServiceAccount", "serviceAccount")];

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "FlowSchema" => {
            let is_first = place.is("spec.matchingPrecedence", "1") && place.is_not("metadata.name", "exempt");
            problems.refuse_at(is_first, place, "spec.matchingPrecedence", "may be 1 only in the schema named exempt");
        }
        "PolicyRulesWithSubjects" => {
            let is_empty = !place.has("resourceRules") && !place.has("nonResourceRules");
            problems.refuse_if(is_empty, place, "needs resourceRules or nonResourceRules");
        }
        "flowcontrol.v1.Subject" => problems.variant(place, "kind", &SUBJECTS),
        "ServiceAccountSubject" if !place.is("name", "*") => problems.format(&place.key("name"), Format::DnsSubdomain),
        "ResourcePolicyRule" => {
            if place.is_off("clusterScope") {
                problems.require(place, &["namespaces"]);
            }
            for namespace in place.each("namespaces").filter(|namespace| namespace.text() != "*") {
                problems.format_even_if_empty(&namespace, Format::DnsLabel);
            }
        }
        "PriorityLevelConfiguration" => {
            if place.is("spec.type", "Limited") {
                problems.variant(&place.key("spec"), "type", &[("Limited", "limited"), ("Exempt", "exempt")]);
            }
            let is_misnamed = place.is("spec.type", "Exempt") && place.is_not("metadata.name", "exempt");
            problems.refuse_at(is_misnamed, place, "spec.type", "may be Exempt only in the level named exempt");
        }
        "LimitResponse" => match place.get("type").text() {
            "Queue" => problems.require(place, &["queuing"]),
            "Reject" => problems.forbid(place, &["queuing"], "when the type is Reject"),
            _ => {}
        },
        "QueuingConfiguration" => {
            if let Some((hand, queues @ 1..)) = place.get("handSize").as_i64().zip(place.get("queues").as_i64()) {
                problems.refuse_at(hand > queues, place, "handSize", "must not be above queues");
                // A hand is dealt from 60 bits of a hash.
                let bits = (queues as f64).log2() * hand as f64;
                problems.refuse_at(bits > 60.0, place, "handSize", "is too large for this many queues");
            }
        }
        _ => {}
    }
}
