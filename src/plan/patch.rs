//! The request that an apply sends for one resource.

use rustc_hash::FxHashSet;

use super::merge::without_nulls;
use super::verdict::keeps_last_applied;
use super::{DiffConfig, Planned};
use crate::mask::{HIDDEN, Mask, replace_scalars};
use crate::validate::Action;
use crate::validate::tree::put;
use crate::yaml::{self, Node, Origin, Path};

pub struct Request {
    /// `strategic` or `merge`, as `kubectl patch --type` names them; else `apply`, `create` or `delete`.
    pub kind: &'static str,
    /// It holds `***` in place of secret values, and so must not be sent.
    pub masked: bool,
    pub patch: Option<serde_json::Value>,
}

impl Planned {
    /// Tells the mask the values that only the baseline has.
    pub fn tell_secrets(&self, mask: &Mask) {
        if let Some(before) = &self.before {
            mask.learn_object(before);
        }
    }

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
        let mut shown = self.shown_body(body, mask);
        let masked = self.has_secrets(mask);
        if kind != "apply" && keeps_last_applied(&self.manifest, config.annotation()) {
            let copy = if masked { HIDDEN.to_owned() } else { self.last_applied(config.annotation()) };
            put(&mut shown, &["metadata", "annotations", config.annotation()], Node::string(copy, Origin::NONE));
        }
        let mut patch = yaml::to_json(&shown);
        patch.sort_all_objects();
        Request { kind, masked, patch: Some(patch) }
    }

    fn shown_body(&self, mut body: Node, mask: &Mask) -> Node {
        // A patch names no kind, by which the mask knows a Secret's keys.
        let lacks_kind = body.is_map() && body.get("kind").is_none();
        if lacks_kind {
            body.set("kind", Node::string(self.id.kind.clone(), Origin::NONE));
        }
        // As in a diff, what was secret before stays so.
        let mut secret_paths = FxHashSet::default();
        if let Some(before) = &self.before {
            mask.replace_secrets(&self.id.kind, &Path::default(), before, &mut |path, value| {
                secret_paths.insert(path.to_string());
                value.clone()
            });
        }
        let shown = mask.shown(&self.id.kind, &Path::default(), &body);
        let mut hide = |path: &Path, value: &Node| {
            let was_secret = !value.is_null() && secret_paths.contains(&path.to_string());
            if was_secret { Some(Node::string(HIDDEN, value.origin)) } else { None }
        };
        let mut shown = replace_scalars(&shown, &mut Path::default(), &mut hide).unwrap_or(shown);
        if lacks_kind {
            shown.remove("kind");
        }
        shown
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
