//! Which scalars of a tree are secret by where they stand, whatever the run has seen.

use std::sync::LazyLock;

use memchr::memmem;

use super::pattern::steps;
use super::{FieldRule, named};
use crate::yaml::{self, Node, Origin, Path, Step, Text};

/// Patches hold manifests that hold patches, but not without end.
pub const MAX_EMBEDDING: usize = 4;

const METADATA: &str = "name generateName namespace labels annotations finalizers ownerReferences managedFields uid \
    resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds selfLink $patch";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    None,
    Value,
    /// A patch or manifest in a string, with secret values in it.
    Holder,
    /// Its name says so, as `DB_PASSWORD` does.
    Named,
}

/// Also with a slip of the pen: the server would refuse it, but its values were meant for a Secret.
pub fn is_secret_kind(kind: &str) -> bool {
    kind == "Secret" || is_near(kind, "secret")
}

pub fn is_near(written: &str, lower_case: &str) -> bool {
    // One slip leaves the first letter or the last, and few words get past that test.
    let is_same = |a: Option<u8>, b: Option<u8>| a.map(|a| a.to_ascii_lowercase()) == b;
    written.len().abs_diff(lower_case.len()) <= 1
        && (is_same(written.bytes().next(), lower_case.bytes().next())
            || is_same(written.bytes().next_back(), lower_case.bytes().next_back()))
        && strsim::osa_distance(&written.to_ascii_lowercase(), lower_case) <= 1
}

pub fn is_data_key(key: &str) -> bool {
    key.eq_ignore_ascii_case("data") || is_near(key, "stringdata")
}

/// Beside a `target`, a misspelt key counts too.
pub fn is_patch_key(key: &str, entry: Option<&Node>) -> bool {
    key == "patch" || (key != "path" && is_near(key, "patch") && entry.is_some_and(|it| it.get("target").is_some()))
}

pub fn is_last_applied(annotation: &str) -> bool {
    annotation.contains("last-applied-config")
}

/// Whether a text has `kind: Secret`, in YAML or JSON.
pub fn declares_secret(text: &str) -> bool {
    const WORD: &str = "ecret";
    static FINDER: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new(WORD));
    FINDER.find_iter(text.as_bytes()).any(|at| {
        let Some(before) = text[..at].strip_suffix(['S', 's']) else { return false };
        before.trim_end_matches([' ', '"', '\'', ':']).ends_with("kind")
            && !text[at + WORD.len()..].starts_with(char::is_alphanumeric)
    })
}

/// A whole Secret inside a string: a tool's own last-applied annotation, or a chart's values.
pub fn embeds_secret(text: &str) -> bool {
    text.len() > 20 && declares_secret(text) && ["data:", "data\":", "stringData"].iter().any(|key| text.contains(key))
}

/// Whether a manifest or patch with secrets could be nested in `node`. It is much quicker than finding them.
pub fn may_nest_secrets(node: &Node) -> bool {
    let is_sign = |key: &str, value: &Node| match key {
        "patch" | "stringData" => true,
        _ if value.is_scalar() => embeds_secret(value.text()),
        _ => value.get("kind").is_some() && (value.get("metadata").is_some() || value.get("data").is_some()),
    };
    node.entries().iter().any(|entry| is_sign(&entry.key, &entry.value) || may_nest_secrets(&entry.value))
        || node.items().iter().any(|item| is_sign("", item) || may_nest_secrets(item))
}

/// The place that a JSON operation writes, and its value under whatever key. Without a path it may be meant for `data`.
pub fn operation(item: &Node) -> Option<(Path, Vec<&Node>)> {
    item.get("op").or(item.get("value"))?;
    let path = item.get("path").map_or_else(|| Path::of_keys(&["data"]), |it| Path(pointer_steps(it.text())));
    let values = item.entries().iter().filter(|entry| !matches!(entry.key.as_str(), "op" | "path" | "from"));
    Some((path, values.map(|entry| &entry.value).collect()))
}

/// The steps of a JSON pointer, with elements of which nothing is known but the index.
fn pointer_steps(pointer: &str) -> Vec<Step> {
    let step = |name: Text| match name.parse().ok().or((name == "-").then_some(0)) {
        Some(index) => Step::item(&Node::map(Vec::new(), Origin::NONE), index, &[]),
        None => Step::Key(name),
    };
    yaml::parse_pointer(pointer).into_iter().map(step).collect()
}

#[derive(Clone, Copy)]
pub struct Structure<'a> {
    rules: &'a [FieldRule],
    /// How many strings the tree is inside.
    depth: usize,
}

/// A manifest that encloses the scalars being visited.
struct Enclosing<'a> {
    kind: &'a str,
    is_secret: bool,
    /// The length of the path at its root.
    start: usize,
    outer: Option<&'a Enclosing<'a>>,
}

impl<'a> Structure<'a> {
    pub fn new(rules: &'a [FieldRule]) -> Self {
        Self { rules, depth: 0 }
    }

    /// An empty `kind` is one that is not known, and so may be any.
    pub fn is_configured(&self, kind: &str, steps: &[Step]) -> bool {
        self.rules.iter().any(|rule| (kind.is_empty() || rule.masks(kind)) && rule.field.covers(steps))
    }

    fn hides(&self, manifest: &Enclosing<'_>, path: &Path) -> bool {
        let steps = &path.0[manifest.start..];
        let key = |position: usize| steps.get(position).and_then(Step::as_key).unwrap_or_default();
        // A misspelt or wrongly indented field holds the value all the same, so only what is known to be harmless shows.
        let is_data = || match key(0) {
            _ if steps.is_empty() => false,
            "apiVersion" | "kind" | "type" | "immutable" | "sops" | "$patch" => false,
            "metadata" => steps.len() > 1 && !crate::text::is_among(key(1), METADATA),
            // Custom resources of other groups have this kind too.
            "spec" | "status" => steps.iter().filter_map(Step::as_key).any(is_data_key),
            _ => true,
        };
        // Only Secrets and their templates have `stringData`, apart from the schemas that describe it.
        let in_string_data = steps.len() >= 2
            && key(steps.len() - 2) == "stringData"
            && (steps.len() == 2 || key(steps.len() - 3) != "properties");
        (manifest.is_secret && is_data())
            || in_string_data
            || (key(1) == "annotations" && is_last_applied(key(2)))
            || self.is_configured(manifest.kind, steps)
            || manifest.outer.is_some_and(|outer| self.hides(outer, path))
    }

    /// A copy of `node`, which stands at `path`, in which `change` has replaced some scalars; `None` if it replaced none.
    pub fn replace(
        &self,
        kind: &str,
        path: &Path,
        node: &Node,
        change: &mut dyn FnMut(&Path, &Node, Secrecy) -> Option<Node>,
    ) -> Option<Node> {
        let manifest = Enclosing { kind, is_secret: is_secret_kind(kind), start: 0, outer: None };
        self.descend(&manifest, None, node, &mut path.clone(), false, change)
    }

    fn descend(
        &self,
        manifest: &Enclosing<'_>,
        parent: Option<&Node>,
        node: &Node,
        path: &mut Path,
        is_hidden: bool,
        change: &mut dyn FnMut(&Path, &Node, Secrecy) -> Option<Node>,
    ) -> Option<Node> {
        if node.is_scalar() {
            let is_patch = path.0.last().and_then(Step::as_key).is_some_and(|key| is_patch_key(key, parent));
            let target = || parent.map_or("", |entry| entry.text_at(&["target", "kind"]));
            let secrecy = match node.text() {
                _ if node.is_null() => Secrecy::None,
                _ if is_hidden || self.hides(manifest, path) => Secrecy::Value,
                text if embeds_secret(text) || (is_patch && self.is_secret_patch(text, target())) => Secrecy::Holder,
                _ if named::is_secret(path, parent, node) => Secrecy::Named,
                _ => Secrecy::None,
            };
            return change(path, node, secrecy);
        }
        let kind = node.text_at(&["kind"]);
        let is_secret = is_secret_kind(kind);
        let inner = Enclosing { kind, is_secret, start: path.0.len(), outer: Some(manifest) };
        // A reference to an object has a kind too, but no metadata.
        let is_manifest = !kind.is_empty() && node.get("metadata").is_some();
        let manifest = if is_manifest && (kind != manifest.kind || !path.0.is_empty()) { &inner } else { manifest };
        let is_core_secret = is_secret && is_manifest && !node.text_at(&["apiVersion"]).contains('.');
        let mut copy: Option<Node> = None;
        for (position, (step, child)) in steps(node).enumerate() {
            let key = step.as_key().unwrap_or_default();
            let is_hidden = is_hidden || (is_secret && is_data_key(key)) || (is_core_secret && key == "spec");
            path.0.push(step);
            if let Some(changed) = self.descend(manifest, Some(node), child, path, is_hidden, change)
                && let Some(slot) = copy.get_or_insert_with(|| node.clone()).child_mut(position)
            {
                *slot = changed;
            }
            path.0.pop();
        }
        copy
    }

    /// The scalars of `node`, which stands at `path`, that are secret by their place.
    pub fn secrets(&self, kind: &str, path: &Path, node: &Node) -> Vec<(Path, Node, Secrecy)> {
        let mut found = Vec::new();
        self.replace(kind, path, node, &mut |path, scalar, secrecy| {
            if matches!(secrecy, Secrecy::Value | Secrecy::Holder) {
                found.push((path.clone(), scalar.clone(), secrecy));
            }
            None
        });
        found
    }

    /// `target` is the pattern of kinds that the patch's entry selects, and may be empty.
    fn is_secret_patch(&self, text: &str, target: &str) -> bool {
        let is_open = target.is_empty() || !target.chars().all(char::is_alphanumeric);
        let Some(parts) = self.parts(text) else {
            let mentions = |rule: &FieldRule| text.contains(rule.field.last_word());
            return is_secret_kind(target) || text.contains("stringData") || self.rules.iter().any(mentions);
        };
        parts.iter().any(|(path, value)| {
            let own_kind = if path.0.is_empty() { value.text_at(&["kind"]) } else { "" };
            let kind = if is_open { own_kind } else { target };
            let writes_data = path.starts_with_keys(&["data"]) || (path.0.is_empty() && value.get("data").is_some());
            (is_open && writes_data && own_kind != "ConfigMap") || !self.deeper().secrets(kind, path, value).is_empty()
        })
    }

    /// The secret scalars inside a string that holds a patch or manifests.
    pub fn secrets_within(&self, text: &str) -> Vec<(Path, Node, Secrecy)> {
        let mut found = Vec::new();
        for (path, value) in self.parts(text).unwrap_or_default() {
            // An operation does not say which kind it is for, so the configured fields are no sure sign.
            let rules = if value.get("kind").is_some() { self.rules } else { &[] };
            found.extend(Self { rules, ..self.deeper() }.secrets(value.text_at(&["kind"]), &path, &value));
        }
        found
    }

    fn deeper(&self) -> Self {
        Self { depth: self.depth + 1, ..*self }
    }

    /// The documents of a text, or the values of its JSON operations, each with its place in a resource.
    fn parts(&self, text: &str) -> Option<Vec<(Path, Node)>> {
        if self.depth >= MAX_EMBEDDING {
            return None;
        }
        let mut parts = Vec::new();
        for document in yaml::parse(text, Origin::NONE.file).ok()? {
            let root = document.root;
            if root.is_scalar() {
                return None;
            }
            for item in root.items() {
                match operation(item) {
                    Some((path, values)) => parts.extend(values.into_iter().map(|value| (path.clone(), value.clone()))),
                    None => parts.push((Path::default(), item.clone())),
                }
            }
            if root.is_map() {
                parts.push((Path::default(), root));
            }
        }
        Some(parts)
    }
}

#[cfg(test)]
mod tests {
    use crate::mask::tests::configured;
    use crate::yaml::{Path, emit, node};

    fn shown(text: &str) -> String {
        let tree = node(text);
        emit(&configured().shown(tree.text_at(&["kind"]), &Path::default(), &tree))
    }

    #[test]
    fn a_value_is_hidden_wherever_a_secret_or_its_patch_stands() {
        for text in [
            "{kind: secret, data: {a: otter}}",
            "{kind: Secert, data: {a: otter}}",
            "{kind: Secret, date: {a: otter}, a: otter, metadata: {name: s, a: otter}, spec: {a: otter}}",
            "{kind: Anything, stringData: {a: otter}}",
            "{kind: database, spec: {password: otter}}",
            "{kind: Release, values: [{kind: Secret, data: {a: otter}}]}",
            "{kind: Release, values: [{kind: Database, metadata: {name: d}, spec: {password: otter}}]}",
            "{kind: K, patches: [{target: {kind: Secret}, patch: '[{op: add, path: /data/a, value: otter}]'}]}",
            "{kind: K, patches: [{target: {name: s}, patch: '[{op: add, path: /data, value: {a: otter}}]'}]}",
            "{kind: K, patches: [{target: {kind: Secret}, patch: '{kind: Any, data: {a: otter}}'}]}",
            "{kind: K, patches: [{target: {kind: Secret}, patch: '[otter'}]}",
            "{kind: K, patches: [{target: {kind: Secret}, pach: '[{op: add, pah: /data/a, valu: otter}]'}]}",
            "{kind: K, patches: [{patch: '{kind: Database, spec: {password: otter}}'}]}",
            "{kind: K, patches: [{target: {kind: Database}, patch: '[{op: add, path: /spec/password, value: otter}]'}]}",
        ] {
            assert!(!shown(text).contains("otter"), "{text}");
        }
    }

    #[test]
    fn what_only_looks_alike_shows() {
        for text in [
            "{apiVersion: vault.example/v1, kind: Secret, metadata: {name: s, labels: {a: b}}, spec: {region: x}}",
            "{kind: Release, valuesFrom: [{kind: Secret, name: s, valuesKey: k}]}",
            "{kind: CustomResourceDefinition, properties: {stringData: {type: object}}}",
            "{kind: K, patches: [{target: {kind: ConfigMap}, patch: '[{op: add, path: /data/a, value: x}]'}]}",
            "{kind: K, patches: [{target: {kind: Secret}, patch: '[{op: add, path: /metadata/labels/a, value: x}]'}]}",
            "{kind: K, patches: [{target: {kind: Secret}, patch: '[{op: remove, path: /data/a}]'}]}",
        ] {
            assert_eq!(shown(text), emit(&node(text)));
        }
    }
}
