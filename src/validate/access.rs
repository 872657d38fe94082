//! Roles and their bindings.

use super::field::{Field, Problems};
use super::names::Format;

const RBAC: &str = "rbac.authorization.k8s.io";

pub(super) fn check(place: &Field, problems: &mut Problems) {
    match place.schema.name() {
        "Role" => {
            place
                .each("rules")
                .for_each(|rule| problems.forbid(&rule, &["nonResourceURLs"], "in a Role, only in a ClusterRole"));
        }
        "PolicyRule"
            if ["apiGroups", "resources", "resourceNames"].iter().any(|field| place.has(field))
                && place.has("nonResourceURLs") =>
        {
            problems.forbid(place, &["nonResourceURLs"], "in a rule about resources");
        }
        "PolicyRule" if !place.has("nonResourceURLs") => problems.require(place, &["apiGroups", "resources"]),
        "RoleBinding" | "ClusterRoleBinding" => binding(place, problems),
        _ => {}
    }
}

fn binding(binding: &Field, problems: &mut Problems) {
    let is_cluster_wide = binding.schema.name() == "ClusterRoleBinding";
    problems.require(binding, &["roleRef.kind", "roleRef.name"]);
    problems
        .one_of(&binding.at("roleRef.kind"), if is_cluster_wide { &["ClusterRole"] } else { &["Role", "ClusterRole"] });
    problems.one_of(&binding.at("roleRef.apiGroup"), &[RBAC]);
    for subject in binding.each("subjects") {
        problems.require(&subject, &["kind", "name"]);
        problems.one_of(&subject.key("kind"), &["ServiceAccount", "User", "Group"]);
        match subject.get("kind").text() {
            "ServiceAccount" => {
                problems.require(&subject, if is_cluster_wide { &["namespace"] } else { &[] });
                problems.format(&subject.key("name"), Format::DnsSubdomain);
                problems.forbid(&subject, &["apiGroup"], "for a ServiceAccount");
            }
            "User" | "Group" => problems.one_of(&subject.key("apiGroup"), &[RBAC]),
            _ => {}
        }
    }
}
