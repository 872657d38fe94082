//! A new object is applied before something that it needs, and so keeps that from ever being applied.

use rustc_hash::FxHashSet;

use super::cluster::{ClusterView, Member, Placed};
use super::{Check, Diagnostic, Rule, Severity};
use crate::gitops::{DeployerId, DeployerKind};

pub const RULE: Rule = Rule {
    name: "apply-order",
    default: Some(Severity::Error),
    documentation: include_str!("apply_order.md"),
    checks: &[Check::Cluster(kinds), Check::Cluster(phases)],
};

const SPLIT: &str =
    "Move the object to a Kustomization of its own, with `dependsOn` and `wait: true` for the release's.";

fn deployer<'a>(member: &Member<'a>, kind: DeployerKind) -> Option<&'a DeployerId> {
    member.deployer.filter(|deployer| deployer.kind == kind && member.is_applied).map(|deployer| &deployer.id)
}

fn kinds(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let releases = Vec::from_iter(view.all("HelmRelease"));
    if releases.is_empty() {
        return found;
    }
    for (owner, member) in view.members.iter().enumerate().filter(|(_, it)| it.is_changed) {
        let Some(own) = deployer(member, DeployerKind::FluxKustomization) else { continue };
        // The release cannot come before the object.
        let is_blocked = |release: &&Placed<'_>| {
            let holder = deployer(&view.members[release.owner], DeployerKind::FluxKustomization);
            holder.is_some_and(|holder| waits_for(view, &holder.name, &own.name))
        };
        for object in member.things(owner).filter(|it| it.thing.maker.is_none() && it.thing.id.group.contains('.')) {
            let thing = object.thing;
            if !view.is_created(&object) || !seen.insert((owner, &thing.id.group, &thing.id.kind)) {
                continue;
            }
            let defines = |it: &Placed<'_>| {
                (it.thing.facts.text_at(&["group"]), it.thing.facts.text_at(&["names", "kind"]))
                    == (&thing.id.group, &thing.id.kind)
            };
            let definitions = Vec::from_iter(view.all("CustomResourceDefinition").filter(defines));
            if view.all(&thing.id.kind).any(|other| !view.is_created(&other))
                || view.turnover.former.iter().any(|it| it.id.group == thing.id.group)
            {
                continue;
            }
            let (release, severity) = match definitions[..] {
                [only] if view.is_created(&only) => {
                    let Some(by) = deployer(&view.members[only.owner], DeployerKind::HelmRelease) else { continue };
                    (releases.iter().filter(|it| it.thing.id.name == by.name).find(is_blocked), Severity::Error)
                }
                [] => {
                    let project = thing.id.group.split('.').next().unwrap_or_default();
                    if !view.turnover.unread_releases.iter().any(|it| it.name == project && it.namespace.is_some()) {
                        continue;
                    }
                    (releases.iter().filter(|it| it.thing.id.name == project).find(is_blocked), Severity::Warning)
                }
                _ => continue,
            };
            let Some(release) = release else { continue };
            let comes = if severity == Severity::Error { "comes" } else { "seems to come" };
            let message = format!(
                "its CRD {comes} from {}, which Flux does not apply while this kind is unknown",
                release.thing.id
            );
            let diagnostic = object
                .diagnostic(&RULE, message)
                .severity(severity)
                .at(thing.origin, "the dry run of this fails")
                .at(release.thing.origin, "so this is never applied");
            found.push((owner, diagnostic.help(SPLIT)));
        }
    }
    found
}

/// Whether a Kustomization is `goal`, or depends on that by any way.
fn waits_for(view: &ClusterView<'_>, start: &str, goal: &str) -> bool {
    let (mut pending, mut seen) = (vec![start], FxHashSet::default());
    while let Some(name) = pending.pop() {
        if name == goal {
            return true;
        }
        if seen.insert(name) {
            let references = view.members.iter().flat_map(|member| &member.inventory.references);
            let own = references.filter(|it| it.is_dependency() && it.kind == "Kustomization" && it.from.name == name);
            pending.extend(own.map(|dependency| dependency.name.as_str()));
        }
    }
    false
}

fn phases(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    for (owner, member) in
        view.members.iter().enumerate().filter(|(_, it)| deployer(it, DeployerKind::Application).is_some())
    {
        for reference in &member.inventory.premature {
            let namespace = member.namespace_of(&reference.namespace);
            let makers = Vec::from_iter(view.index.find(reference, namespace));
            // What pods have used before is there already, whoever makes it from now on.
            let is_old = view.former.find(reference, namespace).next().is_some()
                || !view.turnover.new_references.contains(&(reference.from.name.clone(), reference.name.clone()));
            if is_old || makers.is_empty() || !makers.iter().all(|it| it.owner == owner && view.is_created(it)) {
                continue;
            }
            let needed = &makers[0].thing;
            let message =
                format!("its pods need {}, which only a later phase or wave creates, so the sync hangs", needed.id);
            let diagnostic = Diagnostic::new(&RULE, reference.from.to_string(), message)
                .identified_by(&needed.id)
                .at(reference.origin, "needed here")
                .at(needed.origin, "this is new, and comes later")
                .help("Give it the same hook or an earlier wave, or merge it in a change of its own first.");
            found.push((owner, diagnostic));
        }
    }
    found
}
