//! A ServiceMonitor finds its Services by their labels, and their ports by name.

use super::RULE;
use crate::rules::Diagnostic;
use crate::rules::cluster::lookup::selects;
use crate::rules::cluster::{ClusterView, Placed, Thing};
use crate::yaml::Node;

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    let edited = Vec::from_iter(
        view.all("Service").filter_map(|now| Some((now, view.before(&now).filter(|old| *old != now.thing)?))),
    );
    if edited.is_empty() {
        return found;
    }
    for monitor in view.applied("ServiceMonitor") {
        let facts = &monitor.thing.facts;
        let Some(selector) = facts.get("selector") else { continue };
        let is_watched = |service: &Placed<'_>| match facts.items_at(&["namespaceSelector", "matchNames"]) {
            _ if facts.text_at(&["namespaceSelector", "any"]) == "true" => true,
            [] => service.namespace == monitor.namespace,
            names => names.iter().any(|name| name.text() == service.namespace),
        };
        let ports = facts.list("endpoints").iter().filter_map(|endpoint| endpoint.get("port"));
        for port in ports.clone() {
            let serves = |thing: &Thing| selects(selector, &thing.labels) && thing.has_part(port.text());
            let lost = edited.iter().find(|(now, old)| is_watched(now) && serves(old) && !serves(now.thing));
            let Some((service, old)) = lost else { continue };
            // A monitor may name a port's old and new name side by side.
            let is_gained = |name: &Node| service.thing.has_part(name.text()) && !old.has_part(name.text());
            if ports.clone().any(is_gained) || view.all("Service").any(|it| is_watched(&it) && serves(it.thing)) {
                continue;
            }
            let message =
                format!("it scrapes the port `{}` of {}, which this change takes away", port.text(), service.thing.id);
            let diagnostic = monitor
                .diagnostic(&RULE, message)
                .identified_by(port.text())
                .at(port.origin, "named here")
                .at(service.thing.origin, "this had that port and those labels")
                .help("Change the monitor in the same pull request. Otherwise its metrics stop, with no error.");
            found.push((monitor.owner, diagnostic));
        }
    }
    found
}
