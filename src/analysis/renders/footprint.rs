//! What a release puts in its cluster, for a run that does not look at it otherwise. Later runs read it from the cache.
//!
//! An entry holds names and no values. It is made from the repository's files, so it is not in the folder that the
//! Action shares.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::discover::Target;
use crate::mask::Mask;
use crate::render::{Release, Rendered, Renderer};
use crate::rules::cluster::Inventory;
use crate::yaml::{self, Node, Text};

const FOLDER: &str = "helm/inventories";

#[derive(Serialize, Deserialize)]
pub struct Footprint {
    pub inventory: Inventory,
    /// The kinds of its CRDs.
    pub defined: Vec<Text>,
    /// The cluster has all its objects as they were printed.
    pub is_sure: bool,
}

#[derive(Serialize, Deserialize)]
struct Entry<F> {
    footprint: F,
    /// The positions of the values that rendering showed to be secret, which an excerpt must still hide.
    secret_values: Vec<usize>,
}

/// The place of one release in the cache.
pub(super) struct Shelf<'a> {
    renderer: &'a Renderer,
    release: &'a Release,
    /// The scalars of its values.
    values: Vec<Node>,
    /// `None` if its inputs cannot be told.
    path: Option<String>,
}

impl<'a> Shelf<'a> {
    pub fn of(target: &'a Target, renderer: &'a Renderer) -> Option<Self> {
        let release = target.recipe.release()?;
        let (trees, mut values) = (release.written_values(), Vec::new());
        for tree in &trees {
            tree.walk(&mut |node| values.extend(Some(node).filter(|node| node.is_scalar()).cloned()));
        }
        let path = release.chart_key(renderer).map(|chart| {
            let mut digest = Sha256::new_with_prefix(chart);
            let inputs = release.inputs();
            let written = target.deployer.iter().flat_map(|deployer| deployer.written());
            for tree in trees.iter().chain([&inputs]).chain(written) {
                digest.update(yaml::emit(tree));
                digest.update([0]);
            }
            format!("{FOLDER}/{}", hex::encode(digest.finalize()))
        });
        Some(Self { renderer, release, values, path })
    }

    pub fn read(&self, mask: &Mask) -> Option<Arc<Footprint>> {
        let entry: Entry<Footprint> = serde_json::from_slice(&self.renderer.cache().read(self.path.as_ref()?)?).ok()?;
        for position in entry.secret_values {
            mask.conceal(self.values.get(position)?.origin);
        }
        Some(self.located(entry.footprint))
    }

    /// `None` if the release did not render.
    pub fn footprint(&self, rendered: &Rendered) -> Option<Arc<Footprint>> {
        if !rendered.is_complete() {
            return None;
        }
        let definitions = rendered.resources.iter().filter(|it| it.id.kind == "CustomResourceDefinition");
        Some(self.located(Footprint {
            inventory: Inventory::of(rendered),
            defined: definitions.map(|it| it.node.text_at(&["spec", "names", "kind"]).into()).collect(),
            is_sure: rendered.resources.iter().all(|resource| !resource.is_unsure),
        }))
    }

    /// One with a secret value in a name is not stored.
    pub fn write(&self, footprint: &Footprint, mask: &Mask) {
        let secret_values = (0..self.values.len()).filter(|at| mask.is_concealed(&self.values[*at])).collect();
        if let (Some(path), Ok(entry)) = (&self.path, serde_json::to_value(Entry { footprint, secret_values }))
            && !holds_secret(&entry, mask)
        {
            self.renderer.cache().write(path, entry.to_string().as_bytes());
        }
    }

    /// Puts each name at the value that gives it, and the rest at the chart's version.
    fn located(&self, mut footprint: Footprint) -> Arc<Footprint> {
        let version_at = self.release.version_at;
        let place =
            |name: &str| self.values.iter().find(|it| !name.is_empty() && it.text() == name).map(|it| it.origin);
        for thing in &mut footprint.inventory.things {
            thing.origin = version_at;
        }
        for reference in &mut footprint.inventory.references {
            reference.origin = place(&reference.name).unwrap_or(version_at);
            if let Some(part) = &mut reference.part {
                part.origin = place(&part.name).unwrap_or(reference.origin);
            }
        }
        Arc::new(footprint)
    }
}

fn holds_secret(json: &Json, mask: &Mask) -> bool {
    match json {
        Json::String(text) => mask.scrub(text) != *text,
        Json::Array(items) => items.iter().any(|item| holds_secret(item, mask)),
        Json::Object(fields) => fields.values().any(|field| holds_secret(field, mask)),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}
