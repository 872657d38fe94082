//! The manifest is valid, but a policy of its own cluster refuses it or its pods.

mod admission;
mod limits;
mod pod_security;
mod projects;

use super::cluster::{ClusterView, PODS, Placed};
use super::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "refused-by-policy",
    default: Some(Severity::Error),
    documentation: include_str!("refused_by_policy.md"),
    checks: &[
        Check::Cluster(pod_security::check),
        Check::Cluster(limits::ranges),
        Check::Cluster(limits::quotas),
        Check::Cluster(projects::applications),
        Check::Cluster(projects::kinds),
        Check::Cluster(admission::check),
    ],
};

/// The kinds with which a cluster completes objects before it judges them.
const MUTATORS: [&str; 6] =
    ["ClusterPolicy", "Policy", "MutatingPolicy", "MutatingAdmissionPolicy", "Assign", "VerticalPodAutoscaler"];

/// For what something that patchlint does not run may yet put right.
fn severity_unless_mutated(view: &ClusterView<'_>) -> Severity {
    if view.has_any(&MUTATORS) { Severity::Warning } else { Severity::Error }
}

fn running_pods<'a>(view: &ClusterView<'a>) -> impl Iterator<Item = Placed<'a>> {
    view.applied(PODS).filter(|pods| pods.thing.replicas() != Some(0))
}
