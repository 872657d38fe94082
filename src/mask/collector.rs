//! Tells the mask where a render's secret values were written, so that they stay hidden in source
//! excerpts and wherever a replacement copies them.

use std::sync::Arc;

use super::Mask;
use crate::render::{Layer, Rendered, Role};
use crate::source::OnceMap;
use crate::yaml::{Node, Path};

pub struct SecretCollector<'a> {
    mask: &'a Mask,
    /// The shared layers that are done, by their address, which the entry keeps from being reused.
    done: OnceMap<usize, Arc<Layer>>,
}

impl<'a> SecretCollector<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, done: OnceMap::default() }
    }

    pub fn conceal(&self, rendered: &Rendered) {
        self.layer(&rendered.layer);
        for base in rendered.layer.all().into_iter().filter(|layer| !Arc::ptr_eq(layer, &rendered.layer)) {
            self.done.get_or_init(&Arc::as_ptr(base).addr(), || {
                self.layer(base);
                base.clone()
            });
        }
        for resource in rendered.resources.iter().filter(|resource| self.may_hold_secrets(&resource.id.kind)) {
            self.value(&resource.id.kind, &Path::default(), &resource.node);
            for write in resource.history.iter().flat_map(|edit| &edit.journal.writes) {
                write.before.iter().for_each(|value| self.value(&resource.id.kind, &write.path, value));
            }
        }
    }

    fn may_hold_secrets(&self, kind: &str) -> bool {
        kind == "Secret" || self.mask.rules.iter().any(|rule| rule.applies_to(kind))
    }

    fn layer(&self, layer: &Layer) {
        // A Secret that is local configuration, or was deleted, is in no output but may have been copied from.
        layer
            .retired
            .iter()
            .filter(|old| self.may_hold_secrets(&old.id.kind))
            .for_each(|old| self.value(&old.id.kind, &Path::default(), &old.node));
        for act in &layer.acts {
            for touch in act.touches.iter().filter(|touch| self.may_hold_secrets(&touch.id.kind)) {
                for write in &touch.edit.journal.writes {
                    write
                        .before
                        .iter()
                        .chain(&write.after)
                        .for_each(|value| self.value(&touch.id.kind, &write.path, value));
                }
            }
            // What a patch did not get to write is secret all the same, if it was meant for a Secret.
            let Some(selection) =
                act.selection.as_ref().filter(|selection| selection.slots.is_empty() || act.failure.is_some())
            else {
                continue;
            };
            if selection.selector.kind.matches("Secret") || act.touches.iter().any(|touch| touch.id.kind == "Secret") {
                let at = if act.author.role == Role::JsonPatch { Path::of_keys(&["data"]) } else { Path::default() };
                selection.values.iter().for_each(|value| self.value("Secret", &at, value));
            }
        }
    }

    fn value(&self, kind: &str, path: &Path, value: &Node) {
        let mut origins = Vec::new();
        super::replace_scalars(value, &mut path.clone(), &mut |path, scalar| {
            origins.extend(self.mask.hides(kind, path).then_some(scalar.origin));
            None
        });
        origins.into_iter().for_each(|origin| self.mask.conceal(origin));
    }
}
