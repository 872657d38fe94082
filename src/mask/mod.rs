//! Which values are secret, in trees and in source excerpts, and the door that removes them from any other text.

mod assignments;
mod charts;
mod collector;
mod copies;
mod disguises;
mod door;
mod encrypted;
mod excerpt;
mod generators;
mod keys;
mod named;
mod names;
mod parts;
mod pattern;
mod resource_sets;
mod spans;
mod structure;
mod templates;
mod urls;
mod values;
mod words;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

pub use collector::SecretCollector;
pub use copies::composes;
pub use excerpt::Excerpts;
pub use keys::{hide_keys, restore_keys};
pub use parts::{DIGEST, SecretParts};
pub use pattern::FieldRule;
pub use structure::is_last_applied;

use crate::schema::group_of;
use crate::source::{OnceMap, Source};
use crate::text::decode_base64;
use crate::yaml::{FileId, Node, Origin, Path, Step, Text};
use structure::{Secrecy, Structure};
use values::Values;

/// What stands in for a secret value.
pub const HIDDEN: &str = "***";

/// The `mask:` key of the configuration: fields to treat as the data of a Secret is treated.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct MaskConfig(Vec<FieldRule>);

impl MaskConfig {
    pub fn join(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

#[derive(Default)]
pub struct Mask {
    rules: Vec<FieldRule>,
    known: RwLock<Known>,
    /// For the folder of each local chart, the values that it puts in a Secret.
    charts: OnceMap<String, Arc<templates::Reading>>,
}

/// What the run has found to be secret so far.
#[derive(Default)]
struct Known {
    source: Option<Arc<Source>>,
    origins: BTreeSet<Origin>,
    /// Strings that hold a secret but share their origin with one that does not, by the file of that origin.
    copies: FxHashMap<FileId, FxHashSet<Text>>,
    /// Texts that are secret at this origin, and in a string that spans it, such as an inline patch.
    pieces: BTreeSet<(Origin, Text)>,
    values: Values,
    /// Those of the values that git keeps encrypted.
    encrypted: Values,
    values_sources: BTreeSet<Arc<charts::ValuesSource>>,
    /// The values given to charts whose templates were all read, so that their look need not be judged.
    values_of_read_charts: BTreeSet<Origin>,
    /// Literals that stand where a path belongs. Messages quote them, so they go however short they are.
    strays: BTreeSet<String>,
}

impl Known {
    fn conceals(&self, scalar: &Node) -> bool {
        self.origins.contains(&scalar.origin)
            || self.is_encrypted(scalar.origin)
            || self.copies.get(&scalar.origin.file).is_some_and(|texts| texts.contains(scalar.text()))
    }

    /// Whether a scalar is secret as a whole.
    fn hides(&self, path: &Path, scalar: &Node, secrecy: Secrecy) -> bool {
        match secrecy {
            Secrecy::Value | Secrecy::Holder => true,
            Secrecy::Named => !is_identity(path),
            Secrecy::None => self.conceals(scalar) && !scalar.is_null() && !is_identity(path),
        }
    }

    /// The scalar's text without its secret parts, if it has any.
    fn scrubbed(&self, path: &Path, scalar: &Node) -> Option<String> {
        let parts = self.secret_parts(path, scalar, |_| true);
        (!parts.is_empty()).then(|| parts.hidden())
    }

    /// `counts` chooses among the known values.
    fn secret_parts<'s>(&self, path: &Path, scalar: &'s Node, counts: impl Fn(&str) -> bool) -> SecretParts<'s> {
        let (text, mut found) = (scalar.text(), Vec::new());
        if !is_identity(path) {
            found.extend(self.values.find(text).into_iter().filter(|at| counts(&text[at.clone()])));
            found.extend(self.pieces_in(scalar.origin, text));
            found.extend(encrypted::ciphertexts(text));
            found.extend(named::secret_parts(path, text));
            if !self.values_of_read_charts.contains(&scalar.origin) {
                found.extend(named::guessed_parts(path, text));
            }
            found.extend(DIGEST.find_iter(text).map(|digest| digest.range()));
        }
        SecretParts::new(text, found)
    }

    fn add_piece(&mut self, origin: Origin, value: &str) {
        if !origin.is_known() {
            return;
        }
        // A string that spans it has it indented.
        let lines = value.lines().map(str::trim).filter(|line| !line.is_empty());
        self.pieces.extend(lines.map(|line| (origin, line.into())));
        if words::looks_generated(value) {
            self.values.learn(value);
        }
    }

    /// Where the pieces are in `text`, which was written at `origin`.
    fn pieces_in(&self, origin: Origin, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let from_start = self.pieces.range((Origin { end: 0, ..origin }, Text::default())..);
        for (at, piece) in from_start.take_while(|(at, _)| at.file == origin.file && at.start <= origin.end) {
            if at.end > origin.end {
                continue;
            }
            let places = crate::helm::whole_words(text, piece);
            let may_be_escaped = text.contains('\\') || text.contains("''");
            if places.is_empty() && may_be_escaped {
                found.push(0..text.len());
            }
            found.extend(places);
        }
        found
    }
}

impl Mask {
    pub fn new(config: &MaskConfig) -> Self {
        Self { rules: config.0.clone(), ..Self::default() }
    }

    /// It learns from `source` which files are encrypted, and what the local charts do with their values.
    pub fn reading(self, source: &Arc<Source>) -> Self {
        self.write().source = Some(source.clone());
        self
    }

    fn structure(&self) -> Structure<'_> {
        Structure::new(&self.rules)
    }

    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_secret_fields(&self, kind: &str) -> bool {
        structure::is_secret_kind(kind) || self.rules.iter().any(|rule| rule.masks(kind))
    }

    /// Whether an object is worth searching for values. Most are not, and a check must stay quick.
    fn may_hold_secrets(&self, object: &Node) -> bool {
        let (kind, group) = (object.text_at(&["kind"]), group_of(object.text_at(&["apiVersion"])));
        let is_open = kind.ends_with("List") || group.contains('.') && !group.ends_with(".k8s.io");
        self.has_secret_fields(kind) || is_open && structure::may_nest_secrets(object)
    }

    /// Whether the configuration masks the value at `path` of a resource of this kind.
    pub fn is_configured(&self, kind: &str, path: &Path) -> bool {
        self.structure().is_configured(kind, &path.0)
    }

    /// `node`, which stands at `path`, with every secret value in it replaced, also inside other strings. Keys stay.
    pub fn shown(&self, kind: &str, path: &Path, node: &Node) -> Node {
        let known = self.read();
        let shown = self.structure().replace(kind, path, node, &mut |path, scalar, secrecy| {
            let text = if known.hides(path, scalar, secrecy) { HIDDEN.into() } else { known.scrubbed(path, scalar)? };
            Some(Node::string(text, scalar.origin))
        });
        let mut shown = shown.unwrap_or_else(|| node.clone());
        if path.0.is_empty() {
            hide_keys(&mut shown);
        } else if path.0.len() == 1 && structure::is_secret_kind(kind) {
            keys::hide_in_section(path, &mut shown);
        }
        shown
    }

    /// What a report hides of the scalar at `path`, if it does not hide all of it.
    pub fn secret_parts<'s>(&self, path: &Path, scalar: &'s Node) -> SecretParts<'s> {
        self.read().secret_parts(path, scalar, |_| true)
    }

    /// What a baseline seals of it. A Secret's `postgres` is left in other texts, so that a recording does not depend
    /// on which unrelated targets were in the run.
    pub fn parts_to_seal<'s>(&self, path: &Path, scalar: &'s Node) -> SecretParts<'s> {
        let known = self.read();
        known.secret_parts(path, scalar, |value| {
            words::looks_generated(value) || !known.encrypted.find(value).is_empty()
        })
    }

    /// Whether a known value is part of the scalar at `path`.
    pub fn holds_value(&self, path: &Path, scalar: &Node) -> bool {
        !is_identity(path) && !self.read().values.find(scalar.text()).is_empty()
    }

    /// `node`, which stands at `path`, with `replace` applied to each scalar that is secret by place, name or origin.
    /// One that merely has the same text is not among them, so a recording does not depend on unrelated targets.
    pub fn replace_secrets(
        &self,
        kind: &str,
        path: &Path,
        node: &Node,
        replace: &mut impl FnMut(&Path, &Node) -> Node,
    ) -> Node {
        let known = self.read();
        let mut visit =
            |path: &Path, scalar: &Node, secrecy| known.hides(path, scalar, secrecy).then(|| replace(path, scalar));
        self.structure().replace(kind, path, node, &mut visit).unwrap_or_else(|| node.clone())
    }

    /// Whether a scalar that was shown might be shown otherwise, with all that is known by now.
    pub fn is_concealed(&self, scalar: &Node) -> bool {
        let known = self.read();
        // What was removed may have been part of a longer value that was not yet known.
        known.conceals(scalar)
            || scalar.text().contains(HIDDEN)
            || !known.values.find(scalar.text()).is_empty()
            || !known.pieces_in(scalar.origin, scalar.text()).is_empty()
    }

    /// Marks the value written at `origin` as secret.
    pub fn conceal(&self, origin: Origin) {
        if origin.is_known() && !self.read().origins.contains(&origin) {
            self.write().origins.insert(origin);
        }
    }
}

/// The text that a value under a Secret's `data` stands for.
fn decoded(path: &Path, scalar: &Node) -> Option<String> {
    let is_encoded = path.0.iter().filter_map(Step::as_key).any(|key| key.eq_ignore_ascii_case("data"));
    String::from_utf8(decode_base64(scalar.text()).filter(|_| is_encoded)?).ok()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node;

    pub(super) fn configured() -> Mask {
        Mask::new(
            &serde_yaml::from_str("[{kind: Database, field: spec.password}, {kind: Database, field: spec.pin}]")
                .unwrap(),
        )
    }

    #[test]
    fn keys_show_and_values_do_not() {
        let shown = |kind, text| configured().shown(kind, &Path::default(), &node(text));
        assert_eq!(shown("Secret", "{type: t, data: {a: x, b: null}}"), node("{type: t, data: {a: '***', b: null}}"));
        assert_eq!(shown("ConfigMap", "{data: {a: x}}"), node("{data: {a: x}}"));
        assert_eq!(shown("Database", "{spec: {password: x, user: y}}"), node("{spec: {password: '***', user: y}}"));
        assert_eq!(shown("Database", "{spec: {pin: x}}"), node("{spec: {pin: '***'}}"));
        assert_eq!(shown("Secret", r#"{a: '{"data":{"k":"eA=="},"kind":"Secret"}'}"#), node("{a: '***'}"));
    }

    #[test]
    fn a_concealed_value_stays_hidden_wherever_it_is_copied() {
        let (mask, tree) = (Mask::default(), node("{a: x, b: y}"));
        mask.conceal(tree.get("a").unwrap().origin);
        assert_eq!(mask.shown("Pod", &Path::default(), &tree), node("{a: '***', b: y}"));
    }
}
