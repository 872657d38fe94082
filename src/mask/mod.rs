//! Which values are secret, in trees and in source excerpts.

mod collector;
mod excerpt;
mod pattern;
mod spans;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use serde::Deserialize;

pub use collector::SecretCollector;
pub use pattern::FieldRule;

use crate::source::OnceMap;
use crate::yaml::{FileId, Node, Origin, Path, Step};

/// What stands in for a secret value.
pub const HIDDEN: &str = "***";

/// The `mask:` key of the configuration: fields to treat as the data of a Secret is treated.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct MaskConfig(Vec<FieldRule>);

#[derive(Default)]
pub struct Mask {
    rules: Vec<FieldRule>,
    concealed: RwLock<BTreeSet<Origin>>,
    spans: OnceMap<FileId, Arc<[Range<usize>]>>,
}

impl Mask {
    pub fn new(config: &MaskConfig) -> Self {
        Self { rules: config.0.clone(), ..Self::default() }
    }

    /// Whether the value at `path` of a resource of this kind is secret as a whole.
    pub fn hides(&self, kind: &str, path: &Path) -> bool {
        let key = |position: usize| path.0.get(position).and_then(Step::as_key).unwrap_or_default();
        (kind == "Secret" && matches!(key(0), "data" | "stringData"))
            || (key(1) == "annotations" && is_last_applied(key(2)))
            || self.rules.iter().any(|rule| rule.applies_to(kind) && rule.field.covers(&path.0))
    }

    /// `node`, which stands at `path`, with every secret value in it replaced. Keys stay.
    pub fn shown(&self, kind: &str, path: &Path, node: &Node) -> Node {
        self.replace_secrets(kind, path, node, &mut |_, secret| Node::string(HIDDEN, secret.origin))
    }

    /// `node`, which stands at `path`, with `replace` applied to each of its secret scalars.
    pub fn replace_secrets(
        &self,
        kind: &str,
        path: &Path,
        node: &Node,
        replace: &mut impl FnMut(&Path, &Node) -> Node,
    ) -> Node {
        let concealed = self.concealed.read().unwrap_or_else(PoisonError::into_inner);
        let mut visit = |path: &Path, scalar: &Node| {
            let is_secret = self.hides(kind, path)
                || embeds_secret(scalar.text())
                || (concealed.contains(&scalar.origin) && !is_identity(path));
            (is_secret && !scalar.is_null()).then(|| replace(path, scalar))
        };
        replace_scalars(node, &mut path.clone(), &mut visit).unwrap_or_else(|| node.clone())
    }

    /// Whether a scalar that was shown is by now known to be secret.
    pub fn is_concealed(&self, scalar: &Node) -> bool {
        self.concealed.read().unwrap_or_else(PoisonError::into_inner).contains(&scalar.origin)
    }

    /// Marks the value written at `origin` as secret.
    pub fn conceal(&self, origin: Origin) {
        if origin.is_known() {
            self.concealed.write().unwrap_or_else(PoisonError::into_inner).insert(origin);
        }
    }
}

/// A copy in which `change` has replaced some scalars, sharing all else; `None` if it replaced none.
pub fn replace_scalars(
    node: &Node,
    path: &mut Path,
    change: &mut impl FnMut(&Path, &Node) -> Option<Node>,
) -> Option<Node> {
    if node.is_scalar() {
        return change(path, node);
    }
    let mut copy: Option<Node> = None;
    for (position, (step, child)) in pattern::steps(node).enumerate() {
        path.0.push(step);
        if let Some(changed) = replace_scalars(child, path, change)
            && let Some(slot) = copy.get_or_insert_with(|| node.clone()).child_mut(position)
        {
            *slot = changed;
        }
        path.0.pop();
    }
    copy
}

/// Every report names its resources, so their names cannot be kept back.
fn is_identity(path: &Path) -> bool {
    [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]]
        .iter()
        .any(|keys| path.starts_with_keys(keys))
}

pub fn is_last_applied(annotation: &str) -> bool {
    annotation.contains("last-applied-config")
}

/// A whole Secret inside a string: a tool's own last-applied annotation, or a patch that a Flux object carries.
fn embeds_secret(text: &str) -> bool {
    let declares_secret = |(at, word): (usize, &str)| {
        text[..at].trim_end_matches([' ', '"', '\'', ':']).ends_with("kind")
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    let holds_data = || ["data:", "data\":", "stringData"].iter().any(|key| text.contains(key));
    text.len() > 20 && text.match_indices("Secret").any(declares_secret) && holds_data()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    pub(super) fn configured() -> Mask {
        Mask::new(&serde_yaml::from_str("[{kind: Database, field: spec.password}]").unwrap())
    }

    #[test]
    fn keys_show_and_values_do_not() {
        let shown = |kind, text| configured().shown(kind, &Path::default(), &node(text));
        assert_eq!(shown("Secret", "{type: t, data: {a: x, b: null}}"), node("{type: t, data: {a: '***', b: null}}"));
        assert_eq!(shown("ConfigMap", "{data: {a: x}}"), node("{data: {a: x}}"));
        assert_eq!(shown("Database", "{spec: {password: x, user: y}}"), node("{spec: {password: '***', user: y}}"));
        assert_eq!(shown("Secret", r#"{a: '{"data":{"k":"eA=="},"kind":"Secret"}'}"#), node("{a: '***'}"));
    }

    #[test]
    fn a_concealed_value_stays_hidden_wherever_it_is_copied() {
        let (mask, tree) = (Mask::default(), node("{a: x, b: y}"));
        mask.conceal(tree.get("a").unwrap().origin);
        assert_eq!(mask.shown("Pod", &Path::default(), &tree), node("{a: '***', b: y}"));
    }
}
