//! The request that an apply sends for one resource.

use super::merge::without_nulls;
use super::tree::put;
use super::verdict::keeps_last_applied;
use super::{Action, DiffConfig, Planned};
use crate::mask::{HIDDEN, Mask};
use crate::yaml::{self, Node, Origin, Path};

pub struct Request {
    /// `strategic` or `merge`, as `kubectl patch --type` names them; else `apply`, `create` or `delete`.
    pub kind: &'static str,
    /// It holds `***` in place of secret values, and so must not be sent.
    pub masked: bool,
    pub patch: Option<serde_json::Value>,
}

impl Planned {
    pub fn has_secrets(&self, mask: &Mask) -> bool {
        let holds_secret = |object: &Node| !mask.shown(&self.id.kind, &Path::default(), object).shares(object);
        holds_secret(&self.manifest) || self.before.as_ref().is_some_and(holds_secret)
    }

    pub fn request(&self, config: &DiffConfig, mask: &Mask) -> Request {
        let (kind, body) = match (&self.options, &self.patch) {
            _ if self.action == Some(Action::Delete) => return Request { kind: "delete", masked: false, patch: None },
            (Some(options), _) if options.server_side => ("apply", self.manifest.clone()),
            (_, Some(patch)) => (if self.schema.is_builtin() { "strategic" } else { "merge" }, patch.clone()),
            _ => ("create", without_nulls(&self.manifest)),
        };
        let mut shown = mask.shown(&self.id.kind, &Path::default(), &body);
        let masked = self.has_secrets(mask);
        if kind != "apply" && keeps_last_applied(&self.manifest, config.annotation()) {
            let copy = if masked { HIDDEN.to_owned() } else { self.last_applied(config.annotation()) };
            put(&mut shown, &["metadata", "annotations", config.annotation()], Node::string(copy, Origin::NONE));
        }
        let mut patch = yaml::to_json(&shown);
        patch.sort_all_objects();
        Request { kind, masked, patch: Some(patch) }
    }

    /// The manifest as kubectl stores it for the next apply.
    fn last_applied(&self, annotation: &str) -> String {
        let mut copy = self.manifest.clone();
        let written = copy.at(&["metadata", "annotations"]).filter(|annotations| annotations.is_map());
        let mut annotations = written.cloned().unwrap_or_else(|| Node::map(Vec::new(), Origin::NONE));
        annotations.remove(annotation);
        if let Some(metadata) = copy.get_mut("metadata") {
            metadata.set("annotations", annotations);
            metadata.remove("namespace");
            if !self.namespace.is_empty() {
                metadata.set("namespace", Node::string(self.namespace.clone(), Origin::NONE));
            }
        }
        yaml::go_json(&copy, false) + "\n"
    }
}
