//! Two deployers put one object in one cluster.

mod claims;

use super::cluster::{ClusterView, Member, Placed};
use super::{Check, Diagnostic, Rule, Severity};
use crate::baseline::ObjectId;
use crate::discover::RootKind;
use crate::gitops::{DeployerId, DeployerKind, Remote, SourceDoubt};
use crate::render::{GapKind, LeftOut, Rendered};

pub const RULE: Rule = Rule {
    name: "duplicate-resource",
    default: Some(Severity::Error),
    documentation: include_str!("duplicate_resource.md"),
    checks: &[
        Check::Cluster(check),
        Check::Cluster(repeats),
        Check::Cluster(claims::node_ports),
        Check::Cluster(claims::routes),
    ],
};

const LEAVE_TO_ONE: &str =
    "Leave it to one of them. Each overwrites the other's version, and the first to drop it deletes it.";

/// `None` unless it is sure to be at work on this tree, in a known cluster.
fn deployer<'a>(member: &Member<'a>) -> Option<&'a DeployerId> {
    let at = member.placement;
    let is_sure = at.root.kind != RootKind::Unlisted && !matches!(at.remote, Some(Remote::Unknown(_)));
    member.deployer.filter(|it| is_sure && it.doubt != Some(SourceDoubt::OtherBranch)).map(|it| &it.id)
}

/// The objects that a later document of the same render replaces with another.
pub(super) fn repeats_in(rendered: &Rendered) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for LeftOut { gap, document } in
        rendered.left_out().iter().filter(|it| matches!(it.gap.kind, GapKind::DefinedAgain(_)))
    {
        let id = ObjectId::of(document);
        let Some(later) = rendered.resources.iter().find(|it| ObjectId::of(&it.node) == id && it.node != *document)
        else {
            continue;
        };
        let diagnostic = Diagnostic::new(&RULE, id.to_string(), "its folder has it twice, and Argo CD keeps only one");
        let diagnostic = diagnostic.at(later.declared_at(), "this is kept").at(gap.at, "this is dropped");
        found.push(diagnostic.severity(Severity::Warning).help("Give one of them another name, or remove it."));
    }
    found
}

fn repeats(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let is_read_by_argo =
        |it: &Member<'_>| it.deployer.is_some_and(|by| by.kind == DeployerKind::Application) && !it.target.is_release();
    let folders = view.members.iter().enumerate().filter(|(_, member)| is_read_by_argo(member));
    folders.flat_map(|(owner, it)| it.inventory.faults_of(&RULE).map(move |fault| (owner, fault))).collect()
}

/// Apart from their metadata, and from how they are encrypted.
fn are_equal(view: &ClusterView<'_>, copies: &[(Member<'_>, &ObjectId)]) -> bool {
    let body = |(member, id): &(Member<'_>, &ObjectId)| {
        let mut object = (view.objects)(member).iter().find(|it| ObjectId::of(&it.node) == **id)?.node.clone();
        object.remove("metadata");
        object.remove("sops");
        Some(object)
    };
    let bodies = Vec::from_iter(copies.iter().map(body));
    bodies.iter().all(|body| body.is_some() && *body == bodies[0])
}

fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for group in view.index.groups().filter(|group| group.len() > 1 && view.members.len() > 1) {
        let mut copies = Vec::new();
        for placed in group.iter().filter(|it| !it.thing.may_be_shared && !it.thing.id.name.contains("${")) {
            let (id, member) = (&placed.thing.id, &view.members[placed.owner]);
            let namespace = if view.catalog.is_cluster_scoped(id) { "" } else { placed.namespace };
            let place = (&member.placement.root.path, &id.group, namespace);
            if let Some(by) = deployer(member)
                && !namespace.contains("${")
            {
                copies.push((place, by, placed));
            }
        }
        copies.sort_by_key(|(place, by, _)| (*place, *by));
        copies.dedup_by_key(|(place, by, _)| (*place, *by));
        for same in copies.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            // The one that the pull request touches is the one to look at.
            let mut rivals: Vec<(&DeployerId, &Placed<'_>)> =
                same.iter().map(|(_, by, placed)| (*by, *placed)).collect();
            let names = crate::text::list(rivals.iter().map(|(by, _)| format!("{}/{}", by.kind, by.name)), 3);
            rivals.sort_by_key(|(_, placed)| !view.members[placed.owner].is_changed);
            let first = rivals[0].1;
            let message = format!("it is deployed by each of {names}");
            let mut diagnostic = Diagnostic::new(&RULE, first.thing.id.to_string(), message)
                .identified_by(Vec::from_iter(rivals.iter().map(|(by, _)| by.to_string())).join(" "))
                .help(LEAVE_TO_ONE);
            // Equal copies do no harm until one is dropped. That is worth stopping, but not worth failing a first run for.
            let copies =
                Vec::from_iter(rivals.iter().map(|(_, placed)| (view.members[placed.owner], &placed.thing.id)));
            if copies.iter().all(|(member, _)| !member.is_changed) && are_equal(view, &copies) {
                diagnostic = diagnostic.severity(Severity::Warning);
            }
            for (by, placed) in rivals.iter().take(3) {
                diagnostic = diagnostic.at(placed.thing.origin, format!("{}/{} has it here", by.kind, by.name));
            }
            found.push((first.owner, diagnostic));
        }
    }
    found.sort_by(|a, b| (a.0, &a.1.subject, &a.1.identity).cmp(&(b.0, &b.1.subject, &b.1.identity)));
    found
}
