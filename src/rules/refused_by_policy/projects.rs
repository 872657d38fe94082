//! What an AppProject lets its Applications do.

use globset::GlobBuilder;
use rustc_hash::FxHashSet;

use super::RULE;
use crate::gitops::{DeployerKind, OWN_NAME, OWN_SERVER};
use crate::rules::cluster::ClusterView;
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

/// Whether `*` stops at a `/`.
#[derive(Clone, Copy, PartialEq)]
enum Wildcard {
    AnyText,
    OneSegment,
}

/// `None` if either is not known in full.
fn matches(pattern: &str, text: &str, wildcard: Wildcard) -> Option<bool> {
    if [text, "*"].contains(&pattern) {
        return Some(true);
    }
    if pattern.contains(['$', '<']) || text.contains(['$', '{', '<']) {
        return None;
    }
    if !pattern.contains(['*', '?', '[', '{']) {
        return Some(false);
    }
    // For Argo CD `**` is any text wherever it stands, which globset allows only between slashes.
    let is_segment = wildcard == Wildcard::OneSegment && !pattern.contains("**");
    let glob = GlobBuilder::new(&pattern.replace("**", "*")).literal_separator(is_segment).build().ok()?;
    Some(glob.compile_matcher().is_match(text))
}

/// A pattern after `!` allows all that it does not match.
fn admits(pattern: &str, text: &str, wildcard: Wildcard) -> Option<bool> {
    match pattern.strip_prefix('!') {
        Some(denied) => matches(denied, text, wildcard).map(|is_denied| !is_denied),
        None => matches(pattern, text, wildcard),
    }
}

/// What a pattern after `!` matches is refused, whatever other entries allow.
fn denies(pattern: &str, text: &str, wildcard: Wildcard) -> bool {
    pattern.starts_with('!') && admits(pattern, text, wildcard) == Some(false)
}

/// A global project adds to what the others allow.
fn certainty(view: &ClusterView<'_>) -> Severity {
    const SETTING: &str = "globalProjects";
    let mut settings = view.index.objects("ConfigMap", "argocd-cm").flat_map(|it| it.parts.iter().flatten());
    let has_global = settings.any(|key| key == SETTING)
        || view.members.iter().any(|member| member.unread_release.is_some_and(|it| it.values_mention(SETTING)))
        || view.all("AppProject").any(|project| project.thing.id.name.contains("global"));
    if has_global { Severity::Warning } else { Severity::Error }
}

fn server_of(destination: &Node) -> &str {
    match destination.text_at(&["server"]) {
        "" if destination.text_at(&["name"]) == OWN_NAME => OWN_SERVER,
        server => server,
    }
}

fn has_cluster(entry: &Node, destination: &Node) -> bool {
    // Only Argo CD knows which name a server has.
    let may_be = |key: &str, own: &str| {
        let pattern = entry.text_at(&[key]);
        !pattern.is_empty() && (own.is_empty() || admits(pattern, own, Wildcard::AnyText) != Some(false))
    };
    may_be("server", server_of(destination)) || may_be("name", destination.text_at(&["name"]))
}

fn refuses_destination(entries: &[Node], destination: &Node) -> bool {
    let (server, namespace) = (server_of(destination), destination.text_at(&["namespace"]));
    let mut may_be_allowed = false;
    for entry in entries {
        let (servers, namespaces) = (entry.text_at(&["server"]), entry.text_at(&["namespace"]));
        let has_namespace = if namespace.is_empty() { None } else { admits(namespaces, namespace, Wildcard::AnyText) };
        if has_cluster(entry, destination) && has_namespace != Some(false) {
            may_be_allowed = true;
        } else if !server.is_empty() && !namespace.is_empty() {
            let has_server = admits(servers, server, Wildcard::AnyText) == Some(true);
            if has_server && denies(namespaces, namespace, Wildcard::AnyText)
                || has_namespace == Some(true) && denies(servers, server, Wildcard::AnyText)
            {
                return true;
            }
        }
    }
    !may_be_allowed
}

fn refuses_source(patterns: &[Node], url: &str) -> bool {
    let normal =
        |url: &str| url.trim().trim_end_matches('/').trim_end_matches(".git").replace("oci://", "").to_lowercase();
    let (url, mut may_be_allowed) = (normal(url), false);
    for pattern in patterns.iter().map(|pattern| normal(pattern.text())) {
        if denies(&pattern, &url, Wildcard::OneSegment) {
            return true;
        }
        may_be_allowed |= admits(&pattern, &url, Wildcard::OneSegment) != Some(false);
    }
    !may_be_allowed
}

pub(super) fn applications(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for application in view.applied("Application") {
        let facts = &application.thing.facts;
        let Some(project) = view.only("AppProject", facts.text_at(&["project"]), None) else { continue };
        let (terms, name) = (&project.thing.facts, &project.thing.id);
        let place = |key: &str| terms.get(key).map_or(project.thing.origin, |list| list.origin);
        if let Some(destination) = facts.get("destination")
            && refuses_destination(terms.list("destinations"), destination)
        {
            // A cluster that is registered for the project needs no entry.
            let is_local = destination.text_at(&["server"]) == OWN_SERVER || destination.text_at(&["name"]) == OWN_NAME;
            let is_listed = terms.list("destinations").iter().any(|entry| has_cluster(entry, destination));
            let severity = if is_local || is_listed { certainty(view) } else { Severity::Warning };
            let diagnostic = application
                .diagnostic(&RULE, format!("{name} does not allow its destination, so it is never synced"))
                .identified_by("destination")
                .severity(severity)
                .at(destination.get("namespace").unwrap_or(destination).origin, "it deploys here")
                .at(place("destinations"), "the project allows only these")
                .help("Add the destination to the project, or choose one that it has.");
            found.push((application.owner, diagnostic));
        }
        let is_refused = |url: &&Node| refuses_source(terms.list("sourceRepos"), url.text());
        if let Some(url) = facts.list("sources").iter().filter_map(|source| source.get("repoURL")).find(is_refused) {
            let diagnostic = application
                .diagnostic(&RULE, format!("{name} does not allow its source, so it is never synced"))
                .identified_by("source")
                .severity(Severity::Warning)
                .at(url.origin, "it reads this")
                .at(place("sourceRepos"), "the project allows only these")
                .help("Add the repository to the project's `sourceRepos`.");
            found.push((application.owner, diagnostic));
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
            // An entry that is not known in full neither denies nor fails to allow.
            let names = |entry: &Node| {
                let name = entry.get("name").map_or("*", Node::text);
                [(entry.text_at(&["group"]), &*id.group), (entry.text_at(&["kind"]), &*id.kind), (name, &*id.name)]
                    .map(|(pattern, text)| matches(pattern, text, Wildcard::AnyText))
            };
            let is_it = |entry: &&Node| names(entry) == [Some(true); 3];
            let may_be_it = |entry: &Node| !names(entry).contains(&Some(false));
            let at = match (denied.and_then(|list| list.items().iter().find(is_it)), allowed) {
                (Some(entry), _) => entry.origin,
                (None, Some(list))
                    if !list.items().iter().any(may_be_it) && (is_cluster_scoped || !list.is_blank()) =>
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
                let help = format!(
                    "Allow the kind in the project's `{scope}ResourceWhitelist`, or deploy it from another project."
                );
                found.push((owner, diagnostic.at(thing.origin, "this is refused").at(at, "by this").help(help)));
            }
        }
    }
    found
}
