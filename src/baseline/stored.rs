//! One object of a baseline.

use serde::{Deserialize, Serialize};

use crate::gitops::Delivery;
use crate::mask::is_last_applied;
use crate::yaml::{self, Node, Text};

pub const KUBECTL_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It stands for "this was applied, and nobody has touched it since".
    Manifest,
    /// As a cluster held it.
    Live,
    /// A cluster's CRD that is there only to explain custom resources.
    Schema,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub state: State,
    /// A live object has lost its last-applied annotations.
    pub node: Node,
    /// What a live object's last-applied annotation held.
    pub applied: Option<Node>,
    /// Its secret values are digests.
    pub sealed: bool,
    /// Where it went if it names no namespace. That is kept out of the tree, whose digests are salted with it.
    pub default_namespace: Option<Text>,
    /// How it was applied, where that is known.
    pub delivery: Option<Delivery>,
}

/// KubeVela writes these in place of a manifest, or of an annotation's name, to say that none is kept.
pub fn means_none(text: &str) -> bool {
    matches!(text, "-" | "skip")
}

impl Stored {
    pub fn manifest(node: Node) -> Self {
        Self { state: State::Manifest, node, applied: None, sealed: false, default_namespace: None, delivery: None }
    }

    /// `annotation` is looked at before kubectl's own.
    pub fn live(mut node: Node, annotation: &str) -> Self {
        let held = |key| node.at(&["metadata", "annotations", key]);
        let applied = if means_none(annotation) { None } else { held(annotation).or_else(|| held(KUBECTL_ANNOTATION)) };
        let applied =
            applied.and_then(|text| Some(yaml::from_json(&serde_json::from_str(text.text()).ok()?, text.origin)));
        if let Some(annotations) = node.at_mut(&["metadata", "annotations"]).and_then(Node::entries_mut) {
            annotations.retain(|entry| {
                means_none(entry.value.text()) || !(entry.key == annotation || is_last_applied(&entry.key))
            });
        }
        Self { state: State::Live, applied: applied.filter(Node::is_map), ..Self::manifest(node) }
    }

    /// Live if it bears a mark that only a server leaves.
    pub(super) fn detected(node: Node, annotation: &str) -> Self {
        let has = |keys: &[&str]| node.at(keys).is_some_and(|mark| !mark.text().is_empty() || !mark.items().is_empty());
        let is_live =
            ["uid", "resourceVersion", "creationTimestamp", "managedFields"].iter().any(|key| has(&["metadata", key]))
                || [annotation, KUBECTL_ANNOTATION].iter().any(|key| has(&["metadata", "annotations", key]));
        if is_live { Self::live(node, annotation) } else { Self::manifest(node) }
    }

    pub fn is_manifest(&self, manifest: &Node) -> bool {
        self.state == State::Manifest && self.node == *manifest
    }

    /// The manifest that was applied last, where that is known.
    pub fn original(&self) -> Option<&Node> {
        if self.state == State::Manifest { Some(&self.node) } else { self.applied.as_ref() }
    }

    /// Drops what a cluster changes by itself, so that recording it twice gives the same file.
    pub(super) fn without_volatile_fields(mut self) -> Self {
        if self.state == State::Manifest {
            return self;
        }
        let read_by_rules: &[&str] = match self.node.text_at(&["kind"]) {
            "PersistentVolumeClaim" => &["phase", "capacity"],
            "CustomResourceDefinition" => &["storedVersions"],
            "Job" => &["startTime"],
            _ => &[],
        };
        if let Some(mut status) = self.node.remove("status")
            && !read_by_rules.is_empty()
        {
            status.entries_mut().into_iter().for_each(|all| all.retain(|entry| read_by_rules.contains(&&*entry.key)));
            self.node.set("status", status);
        }
        let Some(metadata) = self.node.get_mut("metadata") else { return self };
        for key in ["uid", "resourceVersion", "generation", "creationTimestamp", "selfLink"] {
            metadata.remove(key);
        }
        if let Some(managers) = metadata.get_mut("managedFields").and_then(Node::items_mut) {
            managers.retain(|manager| manager.text_at(&["subresource"]) != "status");
            for manager in managers.iter_mut() {
                manager.remove("time");
            }
            managers
                .sort_by_cached_key(|manager| ["manager", "operation"].map(|key| manager.text_at(&[key]).to_owned()));
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    #[test]
    fn the_original_comes_from_the_configured_annotation_or_kubectls() {
        let original = |own: &str, configured| {
            let text = format!(r#"metadata: {{annotations: {{own: '{own}', {KUBECTL_ANNOTATION}: '{{"a":1}}'}}}}"#);
            Stored::live(node(&text), configured).applied
        };
        assert_eq!(original(r#"{"a":2}"#, "own"), Some(node("a: 2")));
        assert_eq!(original(r#"{"a":2}"#, "other"), Some(node("a: 1")));
        assert_eq!([original("-", "own"), original("skip", "own"), original("{}", "skip")], [None, None, None]);
    }
}
