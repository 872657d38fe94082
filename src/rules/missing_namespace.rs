//! One object has no namespace, where those around it do.

use super::cluster::{ClusterView, Member, Thing};
use super::{Check, Diagnostic, Rule, Severity};
use crate::gitops::Tool;

pub const RULE: Rule = Rule {
    name: "missing-namespace",
    default: Some(Severity::Warning),
    documentation: include_str!("missing_namespace.md"),
    check: Check::Cluster(check),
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
        let lacking: Vec<&Thing> = own().filter(is_lacking).collect();
        let placed =
            || own().filter(|it| !it.id.namespace.is_empty() && !view.catalog.is_cluster_scoped(&it.id)).count();
        // Where `default` is in use, an object may well be meant for it.
        if lacking.is_empty() || placed() <= lacking.len() || own().any(|it| it.id.namespace == "default") {
            continue;
        }
        for thing in lacking {
            let diagnostic = Diagnostic::new(&RULE, thing.id.to_string(), "it has no namespace, though most objects beside it do")
                .at(thing.origin, "this goes to whichever namespace the apply defaults to")
                .help("Write its namespace here or in the kustomization, or state the default under `diff.apply` in .patchlint.yaml.");
            found.push((number, diagnostic));
        }
    }
    found
}
