//! What an AppProject lets its Applications do.

use globset::Glob;
use rustc_hash::FxHashSet;

use super::RULE;
use crate::gitops::DeployerKind;
use crate::rules::cluster::ClusterView;
use crate::rules::{Diagnostic, Severity};
use crate::yaml::Node;

const OWN_SERVER: &str = "https://kubernetes.default.svc";
const OWN_NAME: &str = "in-cluster";

/// What is not known in full may match.
fn matches(pattern: &str, text: &str) -> bool {
    [text, "*"].contains(&pattern)
        || pattern.contains(['$', '<'])
        || text.contains(['$', '{', '<'])
        || pattern.contains(['*', '?', '[', '{'])
            && Glob::new(pattern).map_or(true, |glob| glob.compile_matcher().is_match(text))
}

/// A pattern after `!` allows all that it does not match.
fn admits(pattern: &str, text: &str) -> bool {
    pattern.strip_prefix('!').map_or_else(|| matches(pattern, text), |denied| !matches(denied, text))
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

fn has_cluster(entry: &Node, destination: &Node) -> bool {
    let [mut server, name] = ["server", "name"].map(|key| destination.text_at(&[key]));
    if name == OWN_NAME && server.is_empty() {
        server = OWN_SERVER;
    }
    // Only Argo CD knows which name a server has.
    let may_be = |key: &str, own: &str| {
        !entry.text_at(&[key]).is_empty() && (own.is_empty() || admits(entry.text_at(&[key]), own))
    };
    may_be("server", server) || may_be("name", name)
}

fn may_allow(entry: &Node, destination: &Node) -> bool {
    let namespace = destination.text_at(&["namespace"]);
    has_cluster(entry, destination) && (namespace.is_empty() || admits(entry.text_at(&["namespace"]), namespace))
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
            let is_local = destination.text_at(&["server"]) == OWN_SERVER || destination.text_at(&["name"]) == OWN_NAME;
            let is_listed = terms.list("destinations").iter().any(|entry| has_cluster(entry, destination));
            let severity = if is_local || is_listed { certainty(view) } else { Severity::Warning };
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
