//! What an object offers to those that refer to it.

use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::makers;
use super::references::{PODS, is_never_applied, pod_template};
use crate::baseline::ObjectId;
use crate::gitops::{Delivery, Existing, is_partial_on_purpose, place_of};
use crate::yaml::{Node, Origin, Text};

/// An object, or what a controller makes of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thing {
    pub id: ObjectId,
    #[serde(skip)]
    pub origin: Origin,
    /// The object that it is made from, as in `Certificate/web`.
    pub maker: Option<Box<str>>,
    /// Its maker creates it once, and never deletes it.
    pub outlives_maker: bool,
    /// Its keys, or the names and numbers of its ports. `None` if they are not known.
    pub parts: Option<Box<[Text]>>,
    /// For pods, Services and Namespaces, each as `key=value`.
    pub labels: Box<[Text]>,
    pub facts: Facts,
    /// Nothing that was not read may change it.
    pub is_sure: bool,
    /// Its own target refers to it.
    pub is_used: bool,
    /// Another deployer may apply it too without a fight, or it is not known in full.
    pub may_be_shared: bool,
}

impl PartialEq for Thing {
    fn eq(&self, other: &Self) -> bool {
        // Each field is named, so that a new one cannot be forgotten.
        let Self { id, origin: _, maker, outlives_maker, parts, labels, facts, is_sure, is_used, may_be_shared } = self;
        (id, maker, parts, labels, facts) == (&other.id, &other.maker, &other.parts, &other.labels, &other.facts)
            && [*outlives_maker, *is_sure, *is_used, *may_be_shared]
                == [other.outlives_maker, other.is_sure, other.is_used, other.may_be_shared]
    }
}

pub(super) fn pairs(map: &Node) -> Box<[Text]> {
    map.entries().iter().map(|entry| [&entry.key, "=", entry.value.text()].concat().into()).collect()
}

impl Thing {
    pub(super) fn new(id: ObjectId, origin: Origin) -> Self {
        Self {
            id,
            origin,
            maker: None,
            outlives_maker: false,
            parts: None,
            labels: Box::default(),
            facts: Facts::default(),
            is_sure: false,
            is_used: false,
            may_be_shared: false,
        }
    }

    /// The object itself comes first.
    pub fn all_of(object: &Node, is_unsure: bool) -> Vec<Self> {
        let mut own = Self::new(ObjectId::of(object), place_of(object));
        own.may_be_shared = is_unsure || is_shared_on_purpose(object);
        if !is_unsure {
            own.parts = parts_of(&own.id, object);
            (own.facts, own.is_sure) = (Facts::of(&own.id, object), !is_partial_on_purpose(object));
        }
        if own.id.is("", "Namespace") || own.id.is("", "Service") {
            own.labels = object.at(&["metadata", "labels"]).map(pairs).unwrap_or_default();
        }
        let mut all = vec![own];
        if let Some(template) = pod_template(object) {
            let mut pods = all[0].made(PODS, &all[0].id.name);
            pods.labels = template.at(&["metadata", "labels"]).map(pairs).unwrap_or_default();
            let containers =
                ["containers", "initContainers"].into_iter().flat_map(|it| template.items_at(&["spec", it]));
            let ports = containers.flat_map(|container| container.items_at(&["ports"]));
            pods.parts = Some(ports.filter_map(|port| Some(port.get("name")?.text().into())).collect());
            if let (Some(spec), true) = (template.get("spec"), all[0].is_sure && !is_never_applied(object)) {
                (pods.facts, pods.is_sure) = (Facts::of_pods(object, spec), true);
            }
            all.push(pods);
        }
        makers::add(object, &mut all);
        all
    }

    /// Something that a controller makes of this one, in its namespace.
    pub(super) fn made(&self, kind: &str, name: &str) -> Self {
        let id = ObjectId { group: Text::default(), kind: kind.into(), name: name.into(), ..self.id.clone() };
        Self { maker: Some(self.id.to_string().into()), may_be_shared: true, ..Self::new(id, self.origin) }
    }

    pub fn has_part(&self, part: &str) -> bool {
        self.parts.as_ref().is_none_or(|parts| parts.iter().any(|own| own == part || own.contains("${")))
    }
}

fn parts_of(id: &ObjectId, object: &Node) -> Option<Box<[Text]>> {
    let parts: Box<[Text]> = match (&*id.group, &*id.kind) {
        ("", "Secret") if object.text_at(&["type"]) == "kubernetes.io/service-account-token" => return None,
        ("", "ConfigMap" | "Secret") => {
            let maps = ["data", "stringData", "binaryData"].into_iter().filter_map(|field| object.get(field));
            maps.flat_map(Node::entries).map(|entry| entry.key.clone()).collect()
        }
        ("", "Service") => {
            let fields =
                object.items_at(&["spec", "ports"]).iter().flat_map(|port| [port.get("name"), port.get("port")]);
            fields.flatten().map(|field| field.text().into()).collect()
        }
        _ => return None,
    };
    // An empty one is there to be filled in.
    (!parts.is_empty()).then_some(parts)
}

fn is_shared_on_purpose(object: &Node) -> bool {
    let Some(annotations) = object.at(&["metadata", "annotations"]) else { return false };
    ["helm.sh/hook", "argocd.argoproj.io/hook", crate::render::CRD_MARK]
        .iter()
        .any(|key| annotations.get(key).is_some())
        || is_partial_on_purpose(object)
        || Delivery::Flux(Default::default()).controller().skips(object, Existing::Something).is_some()
}
