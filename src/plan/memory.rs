//! Verdicts on what many targets share, so that it is judged once.
//!
//! A large tree is known by its address. Each entry keeps its trees, so that no other gets that address.

use std::fmt::Write;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Planned;
use super::predict::Apply;
use crate::baseline::{State, Stored};
use crate::schema::Version;
use crate::source::OnceMap;
use crate::validate::is_sound_schema;
use crate::validate::tree::items_mut;
use crate::yaml::{Entry, Node, Value, is_json_longer};

/// Below this, judging an object again costs less than remembering it.
const LARGE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Memory {
    /// By a CRD's schema, and whether its version has the status subresource.
    schemas: OnceMap<(usize, bool), (Node, bool)>,
    applies: OnceMap<String, Arc<(Option<Node>, Planned)>>,
    /// By the digest of an object and of how it is applied.
    faults: OnceMap<[u8; 32], bool>,
}

/// Writes all that validation can see of a tree, in a form that no other tree has.
fn spell(node: &Node, bytes: &mut Vec<u8>) {
    let counted = |count: usize, bytes: &mut Vec<u8>| bytes.extend_from_slice(&(count as u32).to_le_bytes());
    match &node.value {
        Value::Scalar(scalar) => {
            bytes.extend_from_slice(&[b's', scalar.kind as u8, scalar.style as u8]);
            counted(scalar.text.len(), bytes);
            bytes.extend(scalar.text.as_bytes());
        }
        Value::List(items) => {
            bytes.push(b'[');
            items.iter().for_each(|item| spell(item, bytes));
            bytes.push(b']');
        }
        Value::Map(entries) => {
            bytes.push(b'{');
            for entry in entries.iter() {
                bytes.push(entry.typed_key.into());
                counted(entry.key.len(), bytes);
                bytes.extend(entry.key.as_bytes());
                spell(&entry.value, bytes);
            }
            bytes.push(b'}');
        }
    }
}

impl Memory {
    /// Puts the least of schemas in place of each that has no fault. They are nearly all of a CRD.
    pub fn drop_sound_schemas(&self, definition: &mut Node) {
        for version in items_mut(definition, &["spec", "versions"]) {
            let has_status = version.at(&["subresources", "status"]).is_some_and(Node::is_map);
            let Some(schema) = version.at_mut(&["schema", "openAPIV3Schema"]).filter(|it| it.is_map()) else {
                continue;
            };
            let judge = || (schema.clone(), is_sound_schema(schema, has_status));
            if self.schemas.get_or_init(&(schema.address(), has_status), judge).1 {
                *schema = Node::map(vec![Entry::new("type", Node::string("object", schema.origin))], schema.origin);
            }
        }
    }

    /// The outcome of `judge`, which runs once for all copies of an object.
    pub fn has_fault(&self, apply: &Apply, judge: impl FnOnce() -> bool) -> bool {
        let (delivery, mut bytes) = (&apply.output.delivery, Vec::with_capacity(4096));
        bytes.extend([apply.options.server_side, delivery.is_helm(), delivery.encodes_string_data()].map(u8::from));
        bytes.extend(apply.version.map_or(0, Version::minor).to_le_bytes());
        // Clusters may define a kind differently. The catalog keeps each custom schema as long as this memory.
        if !apply.schema.is_builtin() {
            bytes.extend(std::ptr::from_ref(apply.schema).addr().to_le_bytes());
        }
        spell(apply.manifest, &mut bytes);
        self.faults.get_or_init(&<[u8; 32]>::from(Sha256::digest(bytes)), judge)
    }

    /// Gives `planned` the outcome of `play`, which runs once for all targets with the same large object.
    pub fn recall(
        &self,
        apply: &Apply,
        prior: Option<&Stored>,
        planned: &mut Planned,
        play: impl FnOnce(&mut Planned),
    ) {
        let is_plain = prior.is_none_or(|prior| prior.state == State::Manifest && prior.applied.is_none());
        if !is_plain || !apply.schema.is_builtin() || !is_json_longer(apply.manifest, LARGE_BYTES) {
            return play(planned);
        }
        let (delivery, is_mode_known) = (&apply.output.delivery, apply.planner.config.is_mode_known(apply.output));
        let mut key = format!(
            "{:?}",
            (apply.options, apply.version, is_mode_known, delivery.is_helm(), delivery.encodes_string_data())
        );
        for object in prior.map(|prior| &prior.node).into_iter().chain([apply.manifest]) {
            for Entry { key: field, value, .. } in object.entries() {
                // Transformers copy the metadata even where they leave it as it is.
                let _ = match value.address() {
                    address if address != 0 && field != "metadata" => write!(key, "{field:?}{address}"),
                    _ => write!(key, "{field:?}{value:?}"),
                };
            }
        }
        let known = self.applies.get_or_init(&key, || {
            let mut first = Planned::new("", planned.id.clone(), apply.manifest, planned.schema.clone());
            play(&mut first);
            Arc::new((prior.map(|prior| prior.node.clone()), first))
        });
        let Planned { action, problems, advice, ineffective, before, after, patch, caveats, .. } = &known.1;
        (planned.action, planned.problems, planned.advice) = (*action, problems.clone(), advice.clone());
        (planned.before, planned.after, planned.patch) = (before.clone(), after.clone(), patch.clone());
        planned.ineffective.clone_from(ineffective);
        planned.caveats.extend(caveats);
    }
}
