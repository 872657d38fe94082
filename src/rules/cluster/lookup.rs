//! The questions that the rules on running workloads ask of a cluster.

use rustc_hash::FxHashMap;

use super::{ClusterView, PODS, Placed, Thing};
use crate::rules::{Diagnostic, Rule};
use crate::yaml::{Node, Text};

pub type ByNamespace<'a> = FxHashMap<&'a str, Vec<Placed<'a>>>;

/// The value that `labels`, each as `key=value`, have for a key.
pub fn label<'a>(labels: &'a [Text], key: &str) -> Option<&'a str> {
    labels.iter().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// Whether a selector with `matchLabels` and `matchExpressions` takes these labels.
pub fn selects(selector: &Node, labels: &[Text]) -> bool {
    let holds = |expression: &Node| {
        let value = label(labels, expression.text_at(&["key"]));
        let is_listed = expression.items_at(&["values"]).iter().any(|listed| Some(listed.text()) == value);
        match expression.text_at(&["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            _ => value.is_none(),
        }
    };
    selector.get("matchLabels").is_none_or(|wanted| has_labels(wanted, labels))
        && selector.items_at(&["matchExpressions"]).iter().all(holds)
}

fn has_labels(wanted: &Node, labels: &[Text]) -> bool {
    wanted.entries().iter().all(|entry| label(labels, &entry.key) == Some(entry.value.text()))
}

impl Thing {
    /// The object that it is or that makes it, as in `Deployment/web`.
    pub fn subject(&self) -> String {
        self.maker.as_deref().map_or_else(|| self.id.to_string(), str::to_owned)
    }

    /// Of pods; `None` unless their workload keeps a number of them that is written or left to its default.
    pub fn replicas(&self) -> Option<i64> {
        let is_counted = matches!(self.facts.text_at(&["kind"]), "Deployment" | "StatefulSet" | "ReplicaSet");
        if is_counted { self.facts.get("replicas").map_or(Some(1), Node::as_i64) } else { None }
    }

    /// Of pods, the entries of their containers' `ports`.
    pub fn ports(&self) -> impl Iterator<Item = &Node> {
        self.facts.containers().flat_map(|container| container.items_at(&["ports"]))
    }

    /// The entry of [`Self::ports`] that has this name or number.
    pub fn port(&self, wanted: &str) -> Option<&Node> {
        self.ports().find(|port| port.text_at(&["name"]) == wanted || port.text_at(&["containerPort"]) == wanted)
    }
}

impl Placed<'_> {
    pub fn diagnostic(&self, rule: &'static Rule, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(rule, self.thing.subject(), message)
    }
}

impl<'a> ClusterView<'a> {
    /// With those that are not known in full.
    pub fn all(&self, kind: &str) -> impl Iterator<Item = Placed<'a>> {
        let things = self.members.iter().enumerate().flat_map(|(owner, member)| member.things(owner));
        things.filter(move |placed| placed.thing.id.kind == kind)
    }

    /// Those that are sure to be applied as they stand, and so can be blamed.
    pub fn applied(&self, kind: &str) -> impl Iterator<Item = Placed<'a>> {
        self.all(kind).filter(|it| it.thing.facts.are_known() && self.members[it.owner].is_applied)
    }

    pub fn by_namespace(&self, kind: &str) -> ByNamespace<'a> {
        let mut all = ByNamespace::default();
        self.all(kind).for_each(|placed| all.entry(placed.namespace).or_default().push(placed));
        all
    }

    pub fn has_any(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.all(kind).next().is_some())
    }

    /// The one object of this name, if all its copies agree. `namespace` is `None` for any.
    pub fn only(&self, kind: &'a str, name: &'a str, namespace: Option<&str>) -> Option<Placed<'a>> {
        let is_there = |it: &&Placed<'_>| namespace.is_none_or(|namespace| it.namespace == namespace);
        let mut copies = self.index.named(kind, name).iter().filter(|it| it.thing.maker.is_none()).filter(is_there);
        let first = copies.next()?;
        let is_alike = |it: &Placed<'_>| {
            (&it.thing.facts, &it.thing.labels, &it.thing.parts)
                == (&first.thing.facts, &first.thing.labels, &first.thing.parts)
        };
        if copies.all(is_alike) && first.thing.is_sure { Some(*first) } else { None }
    }

    /// The labels of a Namespace that the repository declares, with the one that the server adds.
    /// `None` too while one waits for a variable.
    pub fn labels_of_namespace(&self, name: &'a str) -> Option<Vec<Text>> {
        let mut labels = self.only("Namespace", name, None)?.thing.labels.to_vec();
        labels.push(format!("kubernetes.io/metadata.name={name}").into());
        if labels.iter().any(|label| label.contains('$')) { None } else { Some(labels) }
    }

    /// The pods of a namespace that have all these labels.
    pub fn pods_with(&self, namespace: &str, labels: &Node) -> Vec<Placed<'a>> {
        let lists = labels.entries().iter().map(|it| self.index.pods(&format!("{}={}", it.key, it.value.text())));
        let fewest = lists.min_by_key(|found| found.len()).unwrap_or_default();
        fewest.iter().filter(|it| it.namespace == namespace && has_labels(labels, &it.thing.labels)).copied().collect()
    }

    /// The same for a selector with `matchLabels` and `matchExpressions`.
    pub fn pods_selected(&self, namespace: &str, selector: &Node) -> Vec<Placed<'a>> {
        let mut pods = match selector.get("matchLabels").filter(|labels| !labels.is_blank()) {
            Some(labels) => self.pods_with(namespace, labels),
            None => self.all(PODS).filter(|pods| pods.namespace == namespace).collect(),
        };
        pods.retain(|pods| selects(selector, &pods.thing.labels));
        pods
    }

    /// The same object as it was before the change, if that edits it.
    pub fn before(&self, placed: &Placed<'a>) -> Option<&'a Thing> {
        let id = &placed.thing.id;
        self.former.objects(&id.kind, &id.name).find(|old| placed.may_be_in(&old.id.namespace))
    }

    pub fn is_created(&self, placed: &Placed<'a>) -> bool {
        let id = &placed.thing.id;
        self.created
            .objects(&id.kind, &id.name)
            .any(|new| new.id.namespace.is_empty() || placed.may_be_in(&new.id.namespace))
    }
}
