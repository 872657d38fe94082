//! Webhooks and admission policies. Their CEL expressions are not compiled.

use super::field::{Field, Problems, is_missing};
use super::names::Format;
use crate::yaml::Node;

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Mutation" => {
            let variants = [("ApplyConfiguration", "applyConfiguration"), ("JSONPatch", "jsonPatch")];
            problems.variant(place, "patchType", &variants);
        }
        "ParamKind" if place.has("apiVersion") => {
            let written = place.get("apiVersion").text();
            let (group, version) = written.split_once('/').unwrap_or(("", written));
            let is_valid =
                (group.is_empty() || Format::DnsSubdomain.accepts(group)) && Format::ServiceName.accepts(version);
            let message = "must be a version after an optional group, such as apps/v1";
            problems.refuse_at(!is_valid, place, "apiVersion", message);
        }
        "ValidatingWebhook" | "MutatingWebhook" => {
            problems.exactly_one(&place.key("clientConfig"), &["url", "service"]);
            let versions = place.get("admissionReviewVersions").items();
            let is_unknown = ["v1", "v1beta1"].iter().all(|known| is_missing(known, versions.iter().map(Node::text)));
            let message = "must hold v1 or v1beta1";
            problems.refuse_at(!versions.is_empty() && is_unknown, place, "admissionReviewVersions", message);
        }
        "RuleWithOperations" | "NamedRuleWithOperations" => resources(place, problems),
        "ValidatingAdmissionPolicySpec" => {
            if place.has("matchConstraints") {
                problems.require(place, &["matchConstraints.resourceRules"]);
            }
            let is_idle = !place.has("validations") && !place.has("auditAnnotations");
            problems.refuse_if(is_idle, place, "needs validations or auditAnnotations");
        }
        "Validation" => {
            let message = place.get("message").text().trim();
            let is_line = !message.is_empty() && !message.contains('\n');
            problems.refuse_at(place.has("message") && !is_line, place, "message", "must be one line of text");
        }
        "ValidatingAdmissionPolicyBindingSpec" => {
            let has = |action| place.get("validationActions").items().iter().any(|item| item.text() == action);
            problems.refuse_at(
                has("Deny") && has("Warn"),
                place,
                "validationActions",
                "may not hold both Deny and Warn",
            );
        }
        "ParamRef" => problems.exactly_one(place, &["name", "selector"]),
        _ => {}
    }
}

/// The server finds an overlap with a wildcard only in some orders.
fn resources(rule: &Field, problems: &mut Problems) {
    let all: Vec<&str> = rule.get("resources").items().iter().map(Node::text).collect();
    for (index, resource) in rule.each("resources").enumerate() {
        let is_covered = match resource.text().split_once('/') {
            Some((name, part)) => all[..index]
                .iter()
                .filter_map(|earlier| earlier.split_once('/'))
                .any(|earlier| earlier == (name, "*") || earlier == ("*", part)),
            None => resource.text() != "*" && all.contains(&"*") && all[index + 1..].iter().all(|it| it.contains('/')),
        };
        let is_beside_everything = resource.text() != "*/*" && all.contains(&"*/*");
        problems.refuse_if(is_covered || is_beside_everything, &resource, "is already covered by a wildcard");
    }
}
