//! What a change means to a reviewer, where it is no fault: versions, powers, definitions, and a chart's own notes.

mod chart_notes;
mod definition;
mod endpoints;
mod images;
mod network_policies;
mod privileges;
mod rbac;
mod settings;
mod version;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use chart_notes::{ChartRelease, notes_between};
pub use definition::{DefinitionChange, DefinitionEffect, Redefinition, whom_it_affects};
pub use images::{image_in, images_of, told_apart};
pub use settings::reads_only_at_start;
pub use version::leap;

use crate::baseline::ObjectId;
use crate::gitops::{is_deployer, is_release};
use crate::text::list;
use crate::yaml::{Node, Origin};

/// How many names a sentence lists.
const NAMED: usize = 4;

/// Why a person should see a change before it is merged. The most pressing come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum AttentionKind {
    Deletion,
    Recreation,
    CrdLoss,
    Downgrade,
    MajorVersion,
    DeprecatedChart,
    PrivilegedPod,
    WiderRbac,
    RemovedNetworkPolicy,
    PublicEndpoint,
    ScaleToZero,
    UnknownVersion,
    // No configuration may accept its own loosening.
    #[cfg_attr(test, schemars(skip))]
    LooserConfiguration,
}

/// One thing about one object that needs a person.
pub struct Concern {
    pub kind: AttentionKind,
    /// A sentence without its full stop. Names stand between backticks.
    pub message: String,
    /// What `message` says after its subject, as in "scales to zero", if other objects may share that.
    pub predicate: Option<String>,
    /// The old and the new value, for a version.
    pub values: Option<[String; 2]>,
    pub origin: Origin,
}

impl Concern {
    pub fn new(kind: AttentionKind, message: String, origin: Origin) -> Self {
        Self { kind, message, predicate: None, values: None, origin }
    }

    /// Its message is the object's kind and name, and then `predicate`.
    pub fn about(id: &ObjectId, kind: AttentionKind, predicate: &str, origin: Origin) -> Self {
        let message = format!("{} {predicate}", subject(id));
        Self { predicate: Some(predicate.to_owned()), ..Self::new(kind, message, origin) }
    }

    /// As in "Role `a` gains `pods`", at the place of the first gain. `None` if there is none.
    fn of_gains(id: &ObjectId, kind: AttentionKind, verb: &str, gains: &[Trait]) -> Option<Self> {
        let words = list(gains.iter().map(|(words, _)| words), NAMED);
        Some(Self::about(id, kind, &format!("{verb} {words}"), gains.first()?.1))
    }
}

/// An object before and after a change.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub id: &'a ObjectId,
    pub before: Option<&'a Node>,
    pub after: Option<&'a Node>,
}

/// As in "Deployment `api`".
fn subject(id: &ObjectId) -> String {
    format!("{} `{}`", short_kind(&id.kind), id.name)
}

pub fn short_kind(kind: &str) -> &str {
    if kind == "CustomResourceDefinition" { "CRD" } else { kind }
}

fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    list(Vec::from_iter(names.into_iter().map(|name| format!("`{name}`"))), NAMED)
}

/// Whether its fields describe other objects, which are judged in its place.
pub fn is_indirect(id: &ObjectId, object: &Node) -> bool {
    id.kind == "CustomResourceDefinition" || is_deployer(object) || is_release(object)
}

/// What an object's own fields show. A deletion, and what a CRD loses, are told by the caller.
pub fn concerns(sides: Sides<'_>) -> Vec<Concern> {
    let mut found = Vec::from_iter(network_policies::concern(sides));
    let Some(after) = sides.after.filter(|after| !is_indirect(sides.id, after)) else { return found };
    if let Some(before) = sides.before {
        found.extend(images::concerns(sides.id, before, after));
        if let Some(replicas) = after.at(&["spec", "replicas"])
            && replicas.as_i64() == Some(0)
            && before.at(&["spec", "replicas"]).and_then(Node::as_i64) != Some(0)
        {
            found.push(Concern::about(sides.id, AttentionKind::ScaleToZero, "scales to zero", replicas.origin));
        }
    }
    found.extend(rbac::concern(sides.id, sides.before, after));
    found.extend(privileges::concern(sides.id, sides.before, after));
    found.extend(endpoints::concern(sides.id, sides.before, after));
    found
}

/// In any of YAML's spellings.
fn is_on(value: &Node) -> bool {
    value.as_yaml_1_1().as_bool() == Some(true)
}

fn is_off(value: &Node) -> bool {
    value.as_yaml_1_1().as_bool() == Some(false)
}

/// Something that an object has, in words, and where it is written.
type Trait = (String, Origin);

/// The traits of `after` that `before` lacks, each once.
fn gained(before: Option<&Node>, after: &Node, traits: impl Fn(&Node) -> Vec<Trait>) -> Vec<Trait> {
    let mut known: FxHashSet<String> = before.into_iter().flat_map(&traits).map(|(words, _)| words).collect();
    traits(after).into_iter().filter(|(words, _)| known.insert(words.clone())).collect()
}

/// Calls `visit` with each key and its value, at any depth.
fn walk_entries<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Node, &'a str, &'a Node)) {
    for entry in node.entries() {
        visit(node, &entry.key, &entry.value);
        // Labels and annotations may have any key.
        if entry.key != "metadata" {
            walk_entries(&entry.value, visit);
        }
    }
    for item in node.items() {
        walk_entries(item, visit);
    }
}

#[cfg(test)]
mod tests;
