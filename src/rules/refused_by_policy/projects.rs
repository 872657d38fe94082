//! What an AppProject lets its Applications do.

use globset::Glob;
use rustc_hash::FxHashSet;

use super::RULE;
use crate::gitops::DeployerKind;
use crate::rules::cluster::{ClusterView, Placed};
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

const OWN_SERVER: &str = "https://kubernetes.default.svc";
const OWN_NAME: &str = "in-cluster";

/// What is not known in full may match.
fn matches(pattern: &str, text: &str) -> bool {
    [text, "*"].contains(&pattern)
        || pattern.contains('$')
        || text.contains(['$', '{'])
        || pattern.contains(['*', '?', '[', '{'])
            && Glob::new(pattern).map_or(true, |glob| glob.compile_matcher().is_match(text))
}

/// A pattern after `!` allows all that it does not match.
fn admits(pattern: &str, text: &str) -> bool {
    pattern.strip_prefix('!').map_or_else(|| matches(pattern, text), |denied| !matches(denied, text))
}

/// A project that no Application names may be a global one, which adds to the others.
fn certainty(view: &ClusterView<'_>) -> Severity {
    let used = FxHashSet::from_iter(view.all("Application").map(|it| it.thing.facts.text_at(&["project"])));
    let is_global = |it: Placed<'_>| it.thing.id.name.contains("global") && !used.contains(it.thing.id.name.as_str());
    if view.all("AppProject").any(is_global) { Severity::Warning } else { Severity::Error }
}

fn may_allow(entry: &Node, destination: &Node) -> bool {
    let [mut server, name, namespace] = ["server", "name", "namespace"].map(|key| destination.text_at(&[key]));
    if name == OWN_NAME && server.is_empty() {
        server = OWN_SERVER;
    }
    // Only Argo CD knows which name a server has.
    let is_cluster = |key: &str, own: &str| {
        !entry.text_at(&[key]).is_empty() && (own.is_empty() || admits(entry.text_at(&[key]), own))
    };
    (is_cluster("server", server) || is_cluster("name", name))
        && (namespace.is_empty() || admits(entry.text_at(&["namespace"]), namespace))
}

fn normal(url: &str) -> String {
    url.trim().trim_end_matches('/').trim_end_matches(".git").trim_start_matches("oci://").to_lowercase()
}

pub(super) fn applications(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for application in view.applied("Application") {
        let facts = &application.thing.facts;
        let Some(project) = view.only("AppProject", facts.text_at(&["project"]), None) else { continue };
        let (terms, name) = (&project.thing.facts, &project.thing.id);
        let place = |key: &str| terms.get(key).map_or(project.thing.origin, |list| list.origin);
        if let Some(destination) = facts.get("destination")
            && !terms.list("destinations").iter().any(|entry| may_allow(entry, destination))
        {
            // A cluster that is registered for the project needs no entry.
            let severity = if terms.list("destinations").is_empty() { Severity::Warning } else { certainty(view) };
            let diagnostic =
                application.diagnostic(&RULE, format!("{name} does not allow its destination, so it is never synced"));
            let diagnostic = diagnostic
                .identified_by("destination")
                .severity(severity)
                .help("Add the destination to the project, or choose one that it has.");
            let at = destination.get("namespace").unwrap_or(destination).origin;
            found.push((
                application.owner,
                diagnostic.at(at, "it deploys here").at(place("destinations"), "the project allows only these"),
            ));
        }
        let is_allowed =
            |url: &&Node| terms.list("sourceRepos").iter().any(|it| admits(&normal(it.text()), &normal(url.text())));
        if let Some(url) =
            facts.list("sources").iter().filter_map(|source| source.get("repoURL")).find(|url| !is_allowed(url))
        {
            let diagnostic =
                application.diagnostic(&RULE, format!("{name} does not allow its source, so it is never synced"));
            let diagnostic = diagnostic
                .identified_by("source")
                .severity(Severity::Warning)
                .help("Add the repository to the project's `sourceRepos`.");
            found.push((
                application.owner,
                diagnostic.at(url.origin, "it reads this").at(place("sourceRepos"), "the project allows only these"),
            ));
        }
    }
    found
}

pub(super) fn kinds(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for (owner, member) in view.members.iter().enumerate().filter(|(_, member)| member.is_applied) {
        let Some(application) = member.deployer.filter(|it| it.kind == DeployerKind::Application) else { continue };
        let Some(project) = view.only("AppProject", application.object().text_at(&["spec", "project"]), None) else {
            continue;
        };
        let (terms, mut told) = (&project.thing.facts, FxHashSet::default());
        for thing in member.inventory.things.iter().filter(|thing| thing.maker.is_none() && !thing.may_be_shared) {
            let id = &thing.id;
            let Some(is_cluster_scoped) = view.catalog.scope(id) else { continue };
            let scope = if is_cluster_scoped { "cluster" } else { "namespace" };
            let [allowed, denied] = ["Whitelist", "Blacklist"].map(|list| terms.get(&format!("{scope}Resource{list}")));
            let is_it = |entry: &&Node| {
                matches(entry.text_at(&["group"]), &id.group)
                    && matches(entry.text_at(&["kind"]), &id.kind)
                    && entry.get("name").is_none_or(|name| matches(name.text(), &id.name))
            };
            let at = match (denied.and_then(|list| list.items().iter().find(is_it)), allowed) {
                (Some(entry), _) => entry.origin,
                (None, Some(list))
                    if !list.items().iter().any(|entry| is_it(&entry)) && (is_cluster_scoped || !list.is_blank()) =>
                {
                    list.origin
                }
                (None, None) if is_cluster_scoped => project.thing.origin,
                _ => continue,
            };
            if told.insert(&id.kind) {
                let message = format!(
                    "{} allows no {}, so the whole sync of {} fails",
                    project.thing.id, id.kind, application.id.name
                );
                let diagnostic =
                    Diagnostic::new(&RULE, id.to_string(), message).identified_by("kind").severity(certainty(view));
                let diagnostic = diagnostic.at(thing.origin, "this is refused").at(at, "by this");
                found.push((
                    owner,
                    diagnostic.help(format!(
                        "Allow the kind in the project's `{scope}ResourceWhitelist`, or deploy it from another project."
                    )),
                ));
            }
        }
    }
    found
}
