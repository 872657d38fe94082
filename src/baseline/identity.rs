//! What makes two manifests the same object.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::schema::group_of;
use crate::yaml::{Node, Text};

/// It holds no version: the versions of a kind are views of one object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId {
    pub group: Text,
    pub kind: Text,
    /// Empty if the manifest names none.
    pub namespace: Text,
    pub name: Text,
}

impl ObjectId {
    pub fn of(resource: &Node) -> Self {
        let kind = resource.text_at(&["kind"]);
        let group = match (group_of(resource.text_at(&["apiVersion"])), kind) {
            ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
            ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
            (group, _) => group,
        };
        let name = resource.at(&["metadata", "name"]).or_else(|| resource.at(&["metadata", "generateName"]));
        Self {
            group: group.into(),
            kind: kind.into(),
            namespace: resource.text_at(&["metadata", "namespace"]).into(),
            name: name.map_or("", Node::text).into(),
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}
