//! One object has no namespace, where those around it do.

use std::collections::BTreeMap;

use super::cluster::{ClusterView, Member, Placed, Thing};
use super::support::slips::is_slip;
use super::{Check, Diagnostic, Reach, Rule, Severity};
use crate::gitops::Tool;

/// Nothing needs to create these. The first two stand for an unknown one and for all.
const GIVEN: [&str; 8] = ["", "*", "default", "kube-system", "kube-public", "kube-node-lease", "flux-system", "argocd"];

pub const RULE: Rule = Rule {
    name: "missing-namespace",
    default: Some(Severity::Warning),
    documentation: include_str!("missing_namespace.md"),
    checks: &[Check::Cluster(check), Check::Cluster(undeclared)],
};

fn check(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let mut found = Vec::new();
    // Flux has no default namespace, so there it is a refusal.
    let has_default = |it: &Member<'_>| it.deployer.map_or(!it.is_loose, |by| by.kind.tool() == Tool::ArgoCd);
    for (number, member) in view.members.iter().enumerate().filter(|(_, it)| it.namespace.is_none() && has_default(it))
    {
        let own = || member.inventory.things.iter().filter(|thing| thing.maker.is_none());
        let is_lacking =
            |it: &&Thing| it.id.namespace.is_empty() && !it.may_be_shared && view.catalog.scope(&it.id) == Some(false);
        // Samples and test data have none on purpose. Of a presumed target, only a new object of a built-in kind counts.
        let may_be_sample = |it: &&Thing| {
            let is_new = || view.is_created(&Placed { thing: it, namespace: "", owner: number });
            !member.is_applied && (crate::schema::is_cluster_scoped(&it.id.group, &it.id.kind).is_none() || !is_new())
        };
        let lacking: Vec<&Thing> = own().filter(is_lacking).filter(|it| !may_be_sample(it)).collect();
        let placed =
            || own().filter(|it| !it.id.namespace.is_empty() && !view.catalog.is_cluster_scoped(&it.id)).count();
        // Where `default` is in use, an object may well be meant for it.
        if lacking.is_empty() || placed() <= lacking.len() || own().any(|it| it.id.namespace == "default") {
            continue;
        }
        for thing in lacking {
            let diagnostic = Diagnostic::new(&RULE, thing.id.to_string(), "it has no namespace, though most objects beside it do")
                .reaching(Reach::Target)
                .at(thing.origin, "this goes to whichever namespace the apply defaults to")
                .help("Write its namespace here or in the kustomization, or state the default under `diff.apply` in .patchlint.yaml.");
            found.push((number, diagnostic));
        }
    }
    found
}

/// A new object's namespace is not declared, where its cluster declares all the others that it uses.
fn undeclared(view: &ClusterView<'_>) -> Vec<(usize, Diagnostic)> {
    let declared = Vec::from_iter(view.all("Namespace").map(|it| &it.thing.id.name));
    if view.turnover.created.is_empty() || declared.is_empty() || view.turnover.is_partly_unknown {
        return Vec::new();
    }
    let mut lacking = BTreeMap::new();
    for (owner, member) in view.members.iter().enumerate() {
        for placed in member.things(owner) {
            let Placed { thing, namespace, .. } = placed;
            if thing.maker.is_some()
                || view.catalog.is_cluster_scoped(&thing.id)
                || GIVEN.contains(&namespace)
                || namespace.contains('$')
                || !view.index.named("Namespace", namespace).is_empty()
            {
                continue;
            }
            if !view.is_created(&placed) {
                return Vec::new();
            }
            if member.is_applied && member.deployer.is_some() {
                lacking.entry(namespace).or_insert(placed);
            }
        }
    }
    // A slip, or a Namespace that the change removes, is for `broken-reference`.
    lacking.retain(|name, _| {
        !declared.iter().any(|own| is_slip(name, own)) && view.former.named("Namespace", name).is_empty()
    });
    // A chart that was not rendered may create those that its values list.
    let unread = Vec::from_iter(view.members.iter().filter_map(|member| member.unread_release));
    lacking.retain(|name, _| !unread.iter().any(|release| release.values_mention(name)));
    let diagnostic = |(name, placed): (&str, Placed<'_>)| {
        let message = format!("nothing creates its namespace {name}, though the cluster's others are declared");
        let diagnostic =
            placed.diagnostic(&RULE, message).identified_by(name).at(placed.thing.origin, "this is refused without it");
        (placed.owner, diagnostic.help("Add the Namespace, or have the deployer create it."))
    };
    lacking.into_iter().map(diagnostic).collect()
}
