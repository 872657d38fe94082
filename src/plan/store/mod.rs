//! What the server makes of an object before it validates and stores it.

mod decode;
mod defaults;
mod service;
mod versions;

pub use decode::{decode, with_string_data_encoded};
pub use versions::as_version_of;

use crate::schema::Schema;
use crate::validate::tree::put;
use crate::yaml::Node;

/// `object` as it would be stored, in place of `old` if there is one.
pub fn stored(object: &Node, old: Option<&Node>, schema: &Schema) -> Node {
    let mut new = decode(object, schema);
    defaults::fill(&mut new, schema);
    let keep = |new: &mut Node, keys: &[&str]| {
        if let Some(value) = old.and_then(|old| old.at(keys)) {
            put(new, keys, value.clone());
        }
    };
    match schema.name() {
        "Service" => service::allocate(&mut new, old),
        "Namespace" => keep(&mut new, &["spec", "finalizers"]),
        // A controller writes these straight back.
        "ClusterRole" if new.get("aggregationRule").is_some() => keep(&mut new, &["rules"]),
        _ => {}
    }
    new
}

/// Without what only the server writes, and without what is removed before the server sees it.
pub fn without_server_fields(resource: &Node) -> Node {
    const METADATA: [&str; 8] = [
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "selfLink",
        "managedFields",
    ];
    let mut resource = resource.clone();
    resource.remove("status");
    if resource.at(&["sops", "mac"]).is_some() {
        resource.remove("sops");
    }
    if let Some(entries) = resource.get_mut("metadata").and_then(Node::entries_mut) {
        entries.retain(|entry| !METADATA.contains(&&*entry.key));
    }
    resource
}
