//! A reference to something unknown may be met by hand. It is reported only where a thing is close to what it names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Open, is_custom};
use crate::plan::stem;
use crate::rules::cluster::{ARGO_CLUSTER, ClusterView, FLUX_SOURCES, PODS, PRIVATE_KINDS, Placed, Reference};
use crate::rules::support::slips::is_slip;
use crate::rules::{Diagnostic, Proposal, Severity};

/// Past so many pairs of a reference and a thing in one cluster, names are not searched for slips.
const MAX_PAIRS: usize = 4_000_000;

pub(super) struct NearMisses<'a> {
    view: &'a ClusterView<'a>,
    by_kind: FxHashMap<&'a str, Vec<Placed<'a>>>,
    /// The kinds and names that some target refers to without having them.
    wanted: FxHashSet<(&'a str, &'a str)>,
}

fn warning(open: &Open<'_>, near: &Placed<'_>, label: &str, help: String) -> Diagnostic {
    open.diagnostic("which is not in its cluster").at(near.thing.origin, label).help(help).severity(Severity::Warning)
}

impl<'a> NearMisses<'a> {
    pub fn new(view: &'a ClusterView<'a>, open: usize) -> Self {
        let mut near = Self { view, by_kind: FxHashMap::default(), wanted: FxHashSet::default() };
        let things: usize = view.members.iter().map(|member| member.inventory.things.len()).sum();
        if open == 0 || open * things > MAX_PAIRS {
            return near;
        }
        for (owner, member) in view.members.iter().enumerate() {
            near.wanted.extend(member.inventory.references.iter().map(|it| (&*it.kind, &*it.name)));
            for placed in member.things(owner) {
                near.by_kind.entry(&placed.thing.id.kind).or_default().push(placed);
            }
        }
        near
    }

    pub fn find(&self, open: &Open<'a>) -> Option<Diagnostic> {
        match open.holder {
            Some(holder) => near_part(open, &holder),
            None if open.reference.kind == PODS => self.near_labels(open),
            None => self.near_name(open),
        }
    }

    fn of_kind(&self, kind: &str) -> &[Placed<'a>] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    fn near_name(&self, open: &Open<'a>) -> Option<Diagnostic> {
        let Reference { kind, name, from, origin, .. } = open.reference;
        let is_private = PRIVATE_KINDS.contains(&&**kind);
        let is_added = self.view.turnover.new_references.contains(&(from.name.clone(), name.clone()));
        // In a presumed target, an overlay may yet rewrite the namespace that a webhook or a binding names.
        let is_final = open.reference.namespace == from.namespace || self.view.members[open.owner].is_applied;
        for near in self.of_kind(kind) {
            let (id, is_beside) = (&near.thing.id, near.owner == open.owner);
            let is_unclaimed = !near.thing.is_used && (id.name == *name || !self.wanted.contains(&(kind, &id.name)));
            let is_new = || self.view.turnover.created.iter().any(|new| new.id.kind == *kind && new.id.name == id.name);
            let is_stray_service = || kind == "Service" && is_beside && is_unclaimed && self.has_no_other_maker(open);
            // A cluster's name is a value of its Secret.
            let suggestion = || match &**kind {
                ARGO_CLUSTER => ("Did you mean the name in this Secret?".to_owned(), None),
                _ => (format!("Did you mean `{}`?", id.name), Some(Proposal::respelling(*origin, name, &id.name))),
            };
            let (label, (help, correction)) = if is_beside
                && is_unclaimed
                && stem(id).is_some_and(|stem| stem.name == *name)
            {
                let help = "kustomize adds the hash only to fields that it knows, in the same namespace. Give both one \
                    namespace, teach it the field under `configurations`, or set `disableNameSuffixHash`.";
                ("this gets a hash after its name", (help.to_owned(), None))
            } else if (is_beside && is_unclaimed && is_final || crate::text::is_among(kind, FLUX_SOURCES))
                && id.name == *name
            {
                let help =
                    format!("It is in the namespace {}, and is looked for in {}.", near.namespace, open.namespace);
                ("this is in another namespace", (help, None))
            } else if !near.may_be_in(open.namespace)
                || is_private && !is_unclaimed && !(is_added && is_slip(name, &id.name))
            {
                continue;
            } else if is_slip(name, &id.name) && !self.may_be_an_operators(open) {
                ("this has nearly that name", suggestion())
            } else if is_added && is_new() && (is_private && id.name.contains(&**name) || is_stray_service()) {
                ("this is new, and nothing uses it", suggestion())
            } else {
                continue;
            };
            return Some(warning(open, near, label, help).proposes(correction));
        }
        if kind != "Kustomization" || !open.reference.is_dependency() {
            return None;
        }
        let release = self.of_kind("HelmRelease").iter().find(|it| it.thing.id.name == *name)?;
        let help = "A Kustomization waits only for other Kustomizations. Name the one that holds the release.";
        Some(warning(open, release, "this has that name, but is a HelmRelease", help.to_owned()))
    }

    /// Whether its target has nothing custom that may make the object.
    fn has_no_other_maker(&self, open: &Open<'_>) -> bool {
        let mut ids = self.view.members[open.owner].inventory.things.iter().map(|thing| &thing.id);
        ids.all(|id| *id == open.reference.from || !is_custom(id))
    }

    /// An operator or a chart names what it makes after its own object.
    fn may_be_an_operators(&self, open: &Open<'_>) -> bool {
        let Reference { kind, name, .. } = open.reference;
        let makers = self.view.members.iter().flat_map(|member| &member.inventory.things).map(|thing| &thing.id);
        let mut makers = makers.filter(|id| is_custom(id) && id.kind != "Kustomization");
        (PRIVATE_KINDS.contains(&&**kind) || kind == "Service")
            && makers.any(|id| id.name == *name && id.namespace == open.namespace)
    }

    fn near_labels(&self, open: &Open<'a>) -> Option<Diagnostic> {
        for pods in self.of_kind(PODS).iter().filter(|pods| pods.may_be_in(open.namespace) && !pods.thing.is_used) {
            let mut lacking = open.reference.selector.iter().filter(|label| !pods.thing.labels.contains(label));
            let (Some(label), None) = (lacking.next(), lacking.next()) else { continue };
            let is_near = |own: &&crate::yaml::Text| is_slip(&label.replace('=', "/"), &own.replace('=', "/"));
            if let Some(meant) = pods.thing.labels.iter().find(is_near) {
                let help = format!("Did you mean `{meant}`?");
                return Some(warning(open, pods, "its pods have nearly those labels", help));
            }
        }
        None
    }
}

/// Keys may be added by hand, and a pod's ports by a sidecar, but a Service has just its own.
fn near_part(open: &Open<'_>, holder: &Placed<'_>) -> Option<Diagnostic> {
    let (part, parts) = (open.reference.part.as_ref()?, holder.thing.parts.as_deref()?);
    let meant = parts.iter().find(|own| is_slip(&part.name, own));
    let help = match meant {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None if holder.thing.id.kind == "Service" => format!("Its ports are {}.", crate::text::list(parts, 6)),
        None => return None,
    };
    let correction = meant.map(|meant| Proposal::respelling(part.origin, &part.name, meant));
    Some(warning(open, holder, &format!("this has no such {}", part.noun), help).proposes(correction))
}
