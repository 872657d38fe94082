//! Everything runs, but requests do not reach the pods that they are meant for.

mod network_policies;
mod routes;
mod services;

use super::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "lost-traffic",
    default: Some(Severity::Error),
    documentation: include_str!("lost_traffic.md"),
    checks: &[Check::Cluster(routes::check), Check::Cluster(services::check), Check::Cluster(network_policies::check)],
};
