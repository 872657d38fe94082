//! The routes of the Gateway API, against their listeners and grants.

use super::RULE;
use crate::plan::is_awaiting_values;
use crate::rules::cluster::lookup::selects;
use crate::rules::cluster::{ClusterView, Placed, ROUTES};
use crate::rules::{Diagnostic, Severity};
use crate::text::list;
use crate::yaml::Node;

pub(super) fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for route in ROUTES.split(' ').flat_map(|kind| view.applied(kind)).filter(|it| is_plain(it.namespace)) {
        let facts = &route.thing.facts;
        let parents = facts.list("parentRefs");
        let mut of_parents = Vec::from_iter(parents.iter().filter_map(|parent| detached(view, &route, parent)));
        // Each parent attaches by itself, and a route that clusters share may name one for each.
        if of_parents.len() < parents.len() && view.turnover.former.iter().all(|it| it.id.kind != "Gateway") {
            of_parents.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Warning);
        }
        let of_backends = facts.list("backendRefs").iter().filter_map(|backend| ungranted(view, &route, backend));
        found.extend(of_parents.into_iter().chain(of_backends).map(|diagnostic| (route.owner, diagnostic)));
    }
    found
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains('$')
}

fn detached<'a>(view: &ClusterView<'a>, route: &Placed<'a>, parent: &'a Node) -> Option<Diagnostic> {
    let name = parent.get("name")?;
    if !matches!(parent.text_at(&["kind"]), "" | "Gateway") {
        return None;
    }
    let gateway =
        view.only("Gateway", name.text(), Some(parent.get("namespace").map_or(route.namespace, Node::text)))?;
    let listeners = gateway.thing.facts.list("listeners");
    let names = Vec::from_iter(listeners.iter().map(|listener| listener.text_at(&["name"])));
    let section = parent.get("sectionName");
    if names.is_empty() || !names.iter().copied().chain(section.map(Node::text)).all(is_plain) {
        return None;
    }
    let diagnostic = |message: String| {
        route.diagnostic(&RULE, message).identified_by(format!("{} {}", name.text(), parent.text_at(&["sectionName"])))
    };
    let chosen =
        Vec::from_iter(listeners.iter().filter(|it| section.is_none_or(|name| name.text() == it.text_at(&["name"]))));
    let Some(first) = chosen.first() else {
        let message =
            format!("{} has no listener `{}`, so the route gets no traffic from it", gateway.thing.id, section?.text());
        let diagnostic =
            diagnostic(message).at(section?.origin, "named here").at(gateway.thing.origin, "this lacks it");
        return Some(diagnostic.help(format!("Its listeners are {}.", list(&names, 6))));
    };
    let labels = view.labels_of_namespace(route.namespace);
    let may_allow = |listener: &&Node| match listener.text_at(&["allowedRoutes", "namespaces", "from"]) {
        "" | "Same" => route.namespace == gateway.namespace || !is_plain(gateway.namespace),
        "Selector" => labels
            .as_ref()
            .zip(listener.at(&["allowedRoutes", "namespaces", "selector"]))
            .is_none_or(|(labels, selector)| selects(selector, labels) || is_awaiting_values(selector)),
        _ => true,
    };
    if chosen.iter().any(may_allow) {
        return None;
    }
    let message = format!(
        "{} takes no route from the namespace {}, so this one gets no traffic from it",
        gateway.thing.id, route.namespace
    );
    let at = first.get("allowedRoutes").or(first.get("name")).unwrap_or(first).origin;
    let diagnostic = diagnostic(message).at(name.origin, "named here").at(at, "this listener does not allow it");
    Some(diagnostic.help("Allow the namespace under the listener's `allowedRoutes.namespaces`."))
}

fn ungranted(view: &ClusterView<'_>, route: &Placed<'_>, backend: &Node) -> Option<Diagnostic> {
    let namespace = backend.get("namespace").filter(|it| is_plain(it.text()) && it.text() != route.namespace)?;
    let (kind, name) = (backend.get("kind").map_or("Service", Node::text), backend.text_at(&["name"]));
    let may_grant = |grant: Placed<'_>| {
        let facts = &grant.thing.facts;
        let is_from =
            |it: &Node| it.text_at(&["kind"]) == route.thing.id.kind && it.text_at(&["namespace"]) == route.namespace;
        let is_to = |it: &Node| it.text_at(&["kind"]) == kind && ["", name].contains(&it.text_at(&["name"]));
        grant.may_be_in(namespace.text())
            && (!facts.are_known() || facts.list("from").iter().any(is_from) && facts.list("to").iter().any(is_to))
    };
    let may_print_it =
        view.members.iter().any(|it| it.unread_release.is_some_and(|it| it.values_mention("eferenceGrant")));
    if may_print_it || view.all("ReferenceGrant").any(may_grant) {
        return None;
    }
    let message = format!("no ReferenceGrant lets it send to {kind}/{name} in {}, so it answers 500", namespace.text());
    let diagnostic = route.diagnostic(&RULE, message).identified_by(format!("{} {name}", namespace.text()));
    let help =
        format!("Add a ReferenceGrant to {}, from {} in {}.", namespace.text(), route.thing.id.kind, route.namespace);
    Some(diagnostic.at(namespace.origin, "another namespace").help(help).severity(Severity::Warning))
}
