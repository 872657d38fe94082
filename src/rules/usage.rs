//! What a target makes of the files that it shares with others. Some findings stand or fall by all targets' usage.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::linter::LayerView;
use super::support::clashes::{surviving_image_parts, writes_of};
use super::support::index_uses::{self, IndexUse};
use crate::patch::{Write, WriteKind};
use crate::render::{Act, Layer, Rendered, Role};
use crate::yaml::{Node, Origin};

#[derive(Clone, Default)]
pub struct Usage {
    /// The target's own kustomization and each of its bases.
    pub layers: Vec<Arc<LayerUsage>>,
    /// The scalars that components wrote and nothing overwrote, ascending.
    pub surviving: Arc<[Origin]>,
}

pub struct LayerUsage {
    /// The same for each rendering of one folder.
    pub id: u64,
    pub pins: Box<[Pin]>,
    /// The patches that stand in a file of their own, and all that a component writes with.
    pub listings: Box<[Listing]>,
    pub(super) indices: Box<[IndexUse]>,
}

/// A patch sets a field to the value that it has already.
pub struct Pin {
    pub value: Origin,
    /// The kustomization or deployer that lists the patch.
    pub overlay: Origin,
}

pub struct Listing {
    pub patch: Origin,
    pub entry: Origin,
}

impl LayerUsage {
    pub(super) fn of(view: &LayerView<'_>) -> Self {
        let layer = view.layer;
        let (mut pins, mut listings) = (Vec::new(), Vec::new());
        for act in layer.acts.iter().filter(|act| act.author.role.may_clash()) {
            let (patch, entry) = (act.author.body, act.author.entry);
            if patch.file != entry.file || act.scope.component.is_some() {
                listings.push(Listing { patch, entry });
            }
            if !act.author.role.is_patch() {
                continue;
            }
            for write in writes(act) {
                if let Some((before, after)) = write.before.as_ref().zip(write.after.as_ref())
                    && before.origin != after.origin
                    && before == after
                {
                    pins.push(Pin { value: before.origin, overlay: act.scope.origin });
                }
            }
        }
        Self {
            id: FxBuildHasher.hash_one(layer.folder()),
            pins: pins.into(),
            listings: listings.into(),
            indices: index_uses::of(view).into(),
        }
    }
}

impl Usage {
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.layers.iter().flat_map(|layer| &layer.pins)
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.layers.iter().flat_map(|layer| &layer.listings)
    }
}

fn writes(act: &Act) -> impl Iterator<Item = &Write> {
    act.touches.iter().flat_map(|touch| &touch.edit.journal.writes)
}

pub(super) fn surviving(rendered: &Rendered, layers: &[&Arc<Layer>]) -> Vec<Origin> {
    if rendered.failure.is_some() {
        return Vec::new();
    }
    let acts = Vec::from_iter(layers.iter().flat_map(|layer| &layer.acts));
    let mut values = surviving_scalars(rendered, &acts);
    if acts.iter().any(|act| act.scope.component.is_some() && act.author.role == Role::Images) {
        values.extend(rendered.resources.iter().flat_map(|resource| surviving_image_parts(resource)));
    }
    let mut values = Vec::from_iter(values);
    values.sort();
    values
}

/// Those of patches, generators and `replicas`. It is read from the log, since an unread base's resources are not known.
fn surviving_scalars(rendered: &Rendered, acts: &[&Act]) -> FxHashSet<Origin> {
    let mut values = FxHashSet::default();
    for act in acts.iter().filter(|act| act.scope.component.is_some()) {
        if matches!(act.author.role, Role::Images | Role::Transformer(_)) {
            continue;
        }
        for touch in &act.touches {
            for after in writes_of(&touch.edit).iter().filter_map(|write| write.after.as_ref()) {
                after.walk(&mut |node| values.extend(node.is_scalar().then_some(node.origin)));
            }
        }
    }
    if values.is_empty() {
        return values;
    }
    // A layer logs a transformer only for the resources that it patched itself.
    let histories = rendered.resources.iter().flat_map(|resource| &resource.history);
    for edit in acts.iter().flat_map(|act| &act.touches).map(|touch| &touch.edit).chain(histories) {
        for write in writes_of(edit).iter().filter(|write| write.kind != WriteKind::Move) {
            let Some(before) = &write.before else { continue };
            before.walk(&mut |node: &Node| {
                values.remove(&node.origin);
            });
        }
    }
    values
}
