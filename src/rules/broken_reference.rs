//! Something names what its cluster lacks.

mod markers;
mod mentioned;
mod monitors;
mod near;

use super::cluster::{
    ARGO_CLUSTER, ClusterView, Index, Member, PODS, Placed, Reference, Thing, UnreadRelease, makes_only_what_is_known,
};
use super::{Check, Diagnostic, Rule, Severity};
use crate::baseline::ObjectId;
use near::NearMisses;

pub const RULE: Rule = Rule {
    name: "broken-reference",
    default: Some(Severity::Error),
    documentation: include_str!("broken_reference.md"),
    checks: &[Check::Cluster(check), Check::Cluster(monitors::check), Check::Cluster(markers::check)],
};

/// A reference that nothing meets.
struct Open<'a> {
    reference: &'a Reference,
    owner: usize,
    namespace: &'a str,
    /// What it names, if that only lacks the key or port.
    holder: Option<Placed<'a>>,
}

fn check<'a>(view: &ClusterView<'a>) -> Vec<(usize, Diagnostic)> {
    let (former, spared) = (&view.former, Index::of_things(&view.turnover.spared));
    let mut open = Vec::new();
    for (owner, member) in view.members.iter().enumerate() {
        for reference in &member.inventory.references {
            let namespace = member.namespace_of(&reference.namespace);
            if !is_met(view, &spared, reference, namespace) {
                let holder = view.index.find(reference, namespace).next().copied();
                open.push(Open { reference, owner, namespace, holder });
            }
        }
    }
    let (near, mut found) = (NearMisses::new(view, open.len()), Vec::new());
    for open in &open {
        let member: &Member<'a> = &view.members[open.owner];
        let met_before = || former.meeting(open.reference, open.namespace);
        let diagnostic = match met_before().find(|placed| !placed.thing.outlives_maker) {
            Some(_) if is_idle_subject(view, open.reference) || may_be_made_now(view, open) => None,
            Some(gone) => Some(removed(open, gone.thing)),
            None if met_before().next().is_some() => None,
            None => near.find(open),
        };
        if let Some(diagnostic) = diagnostic
            && !(view.is_met_elsewhere)(member, open.reference)
        {
            found.push((open.owner, diagnostic));
        }
    }
    found.extend(mentioned::check(view, &spared));
    found
}

/// A binding that outlives an account harms nothing, unless the account lives on under another name.
fn is_idle_subject(view: &ClusterView<'_>, reference: &Reference) -> bool {
    reference.kind == "ServiceAccount"
        && reference.from.group == "rbac.authorization.k8s.io"
        && !view.turnover.created.iter().any(|it| {
            it.id.kind == reference.kind && (it.id.name == reference.name || it.id.namespace == reference.namespace)
        })
}

fn is_custom(id: &ObjectId) -> bool {
    id.group.contains('.') && !id.group.ends_with(".k8s.io")
}

fn is_met(view: &ClusterView<'_>, spared: &Index<'_>, reference: &Reference, namespace: &str) -> bool {
    view.index.meeting(reference, namespace).next().is_some() || spared.meeting(reference, namespace).next().is_some()
}

/// A pull request that removes a thing may hand it to a chart, or to an operator that is not among the known makers.
fn may_be_made_now(view: &ClusterView<'_>, open: &Open<'_>) -> bool {
    let is_named_after = |maker: &str| {
        open.reference.name.starts_with(maker)
            || open.reference.selector.iter().any(|it| it.ends_with(&format!("={maker}")))
    };
    let may_print_it = |UnreadRelease { name, namespace, values }: &UnreadRelease| {
        is_named_after(name)
            || namespace
                .as_ref()
                .is_some_and(|own| own == open.namespace || own.is_empty() || matches!(open.namespace, "" | "*"))
            || !open.reference.name.is_empty() && values.iter().any(|value| value.contains(&*open.reference.name))
    };
    let may_make_it = |thing: &Thing| {
        is_named_after(&thing.id.name)
            && thing.id.kind != open.reference.kind
            && [open.namespace, ""].contains(&&*thing.id.namespace)
            && !makes_only_what_is_known(&thing.id.kind)
    };
    let is_flux = open.reference.from.group.ends_with("toolkit.fluxcd.io")
        && !matches!(&*open.reference.kind, "Secret" | "ConfigMap" | "Deployment" | "StatefulSet" | "DaemonSet");
    open.holder.is_none()
        && !is_flux
        && (view.turnover.is_partly_unknown
            || view.turnover.unread_releases.iter().any(may_print_it)
            || view.turnover.created.iter().filter(|it| is_custom(&it.id)).any(may_make_it))
}

impl Open<'_> {
    /// As in "the key `host` of ConfigMap/settings".
    fn named(&self) -> String {
        let Reference { kind, name, selector, part, .. } = self.reference;
        let whole = match &**kind {
            PODS => format!("the pods labelled {}", selector.join(",")),
            ARGO_CLUSTER => format!("the {ARGO_CLUSTER} {name}"),
            _ => format!("{kind}/{name}"),
        };
        match part {
            Some(part) if self.holder.is_some() => format!("the {} `{}` of {whole}", part.noun, part.name),
            _ => whole,
        }
    }

    fn diagnostic(&self, fate: &str) -> Diagnostic {
        let Reference { from, kind, name, selector, part, origin, .. } = self.reference;
        // Where the object itself is there, what is missing is its key or its port.
        let missing = if self.holder.is_some() { part.as_ref() } else { None };
        Diagnostic::new(&RULE, from.to_string(), format!("it refers to {}, {fate}", self.named()))
            .identified_by(format!("{kind}/{name}{} {}", selector.join(","), missing.map_or("", |part| &part.name)))
            .at(missing.map_or(*origin, |part| part.origin), "named here")
    }
}

fn removed(open: &Open<'_>, gone: &Thing) -> Diagnostic {
    let label = match (&gone.maker, &open.holder) {
        (_, Some(_)) => "this had it before".to_owned(),
        (Some(maker), _) if gone.id.kind == PODS => format!("those of {maker} matched before"),
        (Some(maker), _) => format!("{maker} made it before"),
        (None, _) => "this is removed or renamed".to_owned(),
    };
    let help = "Change the reference in the same pull request, or keep what it names until nothing uses it.";
    open.diagnostic("which this change takes away").at(gone.origin, label).help(help)
}
