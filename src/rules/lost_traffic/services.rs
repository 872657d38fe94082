//! A Service against the pods that it selects.

use super::RULE;
use crate::rules::cluster::{ClusterView, Placed, Thing};
use crate::rules::support::slips::is_slip;
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

/// The port of the pods that one of a Service's leads to.
pub(super) fn target_of(port: &Node) -> Option<&Node> {
    port.get("targetPort").filter(|target| !target.is_null()).or(port.get("port"))
}

fn targets(service: &Thing) -> impl Iterator<Item = &Node> {
    service.facts.list("ports").iter().filter_map(target_of)
}

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for service in view.applied("Service") {
        let Some(selector) = service.thing.facts.get("selector") else { continue };
        let selected = view.pods_with(service.namespace, selector);
        if selected.is_empty() || selected.iter().any(|pods| !pods.thing.is_sure) {
            continue;
        }
        let mut own =
            Vec::from_iter(targets(service.thing).filter_map(|port| left_behind(view, &service, &selected, port)));
        own.extend(unnamed(view, &service, &selected).or_else(|| stray_job(&service, &selected)));
        found.extend(own.into_iter().map(|diagnostic| (service.owner, diagnostic.severity(Severity::Warning))));
    }
    found
}

/// A program may listen on a port that it does not declare, so only a change that parts the two counts.
fn left_behind<'a>(
    view: &ClusterView<'a>,
    service: &Placed<'a>,
    selected: &[Placed<'a>],
    port: &Node,
) -> Option<Diagnostic> {
    if port.as_i64().is_none() || selected.iter().any(|pods| pods.thing.port(port.text()).is_some()) {
        return None;
    }
    let is_served = |declared: &&Node| {
        targets(service.thing)
            .any(|it| ["name", "containerPort"].iter().any(|key| declared.text_at(&[key]) == it.text()))
    };
    for pods in selected {
        let Some(spare) = pods.thing.ports().find(|declared| !is_served(declared)) else { continue };
        let was_declared = view.before(pods).is_some_and(|old| old.port(port.text()).is_some());
        let was_served =
            view.before(service).is_some_and(|old| targets(old).any(|it| pods.thing.port(it.text()) == Some(spare)));
        if was_declared || was_served {
            let number = spare.get("containerPort")?;
            let message =
                format!("it sends to port {}, while {} now has {}", port.text(), pods.thing.subject(), number.text());
            let diagnostic = service.diagnostic(&RULE, message).identified_by(port.text());
            let diagnostic = diagnostic.at(port.origin, "traffic goes here").at(number.origin, "the pods listen here");
            return Some(diagnostic.help("Give both the same port, or have `targetPort` name the container's."));
        }
    }
    None
}

/// A name that was there before, or is near one that is, is for `broken-reference`.
fn unnamed<'a>(view: &ClusterView<'a>, service: &Placed<'a>, selected: &[Placed<'a>]) -> Option<Diagnostic> {
    let may_have = |pods: &Placed<'a>, name: &str| {
        let is_near = pods.thing.parts.iter().flatten().any(|own| is_slip(name, own));
        pods.thing.has_part(name) || is_near || view.before(pods).is_some_and(|old| old.has_part(name))
    };
    let is_unmet = |port: &Node| {
        port.text().starts_with(char::is_lowercase) && !selected.iter().any(|it| may_have(it, port.text()))
    };
    let port = targets(service.thing).next()?;
    if !targets(service.thing).all(is_unmet) {
        return None;
    }
    let message = format!("its pods have no port called `{}`, so it has no endpoints", port.text());
    let diagnostic = service.diagnostic(&RULE, message).identified_by(port.text()).at(port.origin, "named here");
    let help = "Name the container's port so, or give a number.";
    Some(diagnostic.at(selected[0].thing.origin, "its pods lack that name").help(help))
}

fn stray_job(service: &Placed<'_>, selected: &[Placed<'_>]) -> Option<Diagnostic> {
    let is_job = |pods: &&Placed<'_>| matches!(pods.thing.facts.text_at(&["kind"]), "Job" | "CronJob");
    let port = targets(service.thing).find(|port| port.as_i64().is_some())?;
    let job = selected.iter().filter(is_job).find(|pods| pods.thing.port(port.text()).is_none())?;
    if selected.iter().all(|pods| is_job(&pods)) || service.thing.facts.text_at(&["clusterIP"]) == "None" {
        return None;
    }
    let message = format!(
        "it also selects the pods of {}, which get a share of its requests while they run",
        job.thing.subject()
    );
    let diagnostic = service.diagnostic(&RULE, message).identified_by(job.thing.subject());
    let diagnostic = diagnostic
        .at(job.thing.origin, "its pods have those labels")
        .at(service.thing.facts.get("selector")?.origin, "selected here");
    Some(diagnostic.help("Give the Job's pods other labels, or have `targetPort` name a port that they lack."))
}
