//! Tells the mask a render's secret values and where they were written, so that they stay hidden in source excerpts
//! and wherever they are copied.

use std::sync::Arc;

use super::structure::{Secrecy, is_secret_kind};
use super::{Mask, decoded, named};
use crate::render::{Layer, Rendered, Resource, Role};
use crate::source::OnceMap;
use crate::yaml::{Node, Path};

pub struct SecretCollector<'a> {
    mask: &'a Mask,
    /// The values of each shared layer, by its address, which the entry keeps from being reused.
    done: OnceMap<usize, (Arc<Layer>, Arc<[String]>)>,
}

impl<'a> SecretCollector<'a> {
    pub fn new(mask: &'a Mask) -> Self {
        Self { mask, done: OnceMap::default() }
    }

    pub fn conceal(&self, rendered: &Rendered) {
        let mut secrets = self.layer(&rendered.layer);
        for base in rendered.layer.all().into_iter().filter(|layer| !Arc::ptr_eq(layer, &rendered.layer)) {
            let done = self.done.get_or_init(&Arc::as_ptr(base).addr(), || (base.clone(), self.layer(base).into()));
            secrets.extend(done.1.iter().cloned());
        }
        for resource in &rendered.resources {
            self.mask.conceal_compositions(resource);
            self.mask.conceal_named_variables(resource);
            secrets.extend(self.resource(resource));
        }
        for inflation in &rendered.layer.charts {
            self.mask.conceal_given(inflation, &rendered.resources);
            self.mask.conceal_encrypted_chart(inflation, &rendered.resources);
            self.mask.conceal_used_in_secrets(inflation, &rendered.resources);
        }
        secrets.extend(self.mask.encrypted_values(rendered.resources.iter().map(|resource| &**resource)));
        if !secrets.is_empty() {
            rendered.resources.iter().for_each(|resource| self.mask.conceal_composed(resource, &secrets));
        }
    }

    /// Returns the secret values that it has or had.
    fn resource(&self, resource: &Resource) -> Vec<String> {
        let kind = &resource.id.kind;
        self.mask.conceal_passed_on(kind, &resource.node);
        if !self.mask.may_hold_secrets(&resource.node) {
            return Vec::new();
        }
        let mut found = self.mask.structure().secrets(kind, &Path::default(), &resource.node);
        let present = found.len();
        for write in resource.history.iter().flat_map(|edit| &edit.journal.writes) {
            let Some(before) = &write.before else { continue };
            // In a nested Secret, the path alone does not tell.
            match found[..present].iter().find(|(path, ..)| before.is_scalar() && *path == write.path) {
                Some((path, _, secrecy)) => found.push((path.clone(), before.clone(), *secrecy)),
                None => found.extend(self.mask.structure().secrets(kind, &write.path, before)),
            }
        }
        let mut secrets = self.tell(found);
        self.mask.learn_keys(&resource.node);
        self.mask.conceal_copied(resource, &secrets);
        secrets.extend(self.mask.conceal_variables(resource));
        secrets
    }

    fn layer(&self, layer: &Layer) -> Vec<String> {
        // A Secret that is local configuration, or was deleted, is in no output but may have been copied from.
        let mut secrets: Vec<String> = layer.retired.iter().flat_map(|old| self.resource(old)).collect();
        secrets.extend(self.mask.encrypted_values(layer.retired.iter().map(|old| &**old)));
        self.named_operations(layer);
        let mut value = |kind: &str, path: &Path, value: &Node| {
            secrets.extend(self.tell(self.mask.structure().secrets(kind, path, value)));
        };
        for act in &layer.acts {
            for touch in act.touches.iter().filter(|touch| self.mask.has_secret_fields(&touch.id.kind)) {
                for write in &touch.edit.journal.writes {
                    write.before.iter().chain(&write.after).for_each(|it| value(&touch.id.kind, &write.path, it));
                }
            }
            // What a patch did not get to write is secret all the same, if it was meant for a Secret.
            let Some(selection) =
                act.selection.as_ref().filter(|selection| selection.slots.is_empty() || act.failure.is_some())
            else {
                continue;
            };
            if !selection.selector.kind.matches("Secret") && !act.touches.iter().any(|it| it.id.kind == "Secret") {
                continue;
            }
            if act.author.role != Role::JsonPatch {
                // A selector without a kind matches every kind, so the patch's own counts.
                let is_meant =
                    |patch: &&Node| !selection.selector.kind.matches("Pod") || is_secret_kind(patch.text_at(&["kind"]));
                selection.values.iter().filter(is_meant).for_each(|patch| value("Secret", &Path::default(), patch));
            }
            // That is a guess, so it hides the place and not the text wherever else it stands.
            let at = if act.author.role == Role::JsonPatch { Path::of_keys(&["data"]) } else { Path::default() };
            for patch in &selection.values {
                for (path, scalar, _) in self.mask.structure().secrets("Secret", &at, patch) {
                    if path.starts_with_keys(&["data"]) || path.starts_with_keys(&["stringData"]) {
                        self.mask.conceal(scalar.origin);
                    }
                }
            }
        }
        secrets
    }

    /// An operation on `/env/0/value` does not say itself that the variable is a password.
    fn named_operations(&self, layer: &Layer) {
        let patches = layer.acts.iter().filter(|act| act.author.role == Role::JsonPatch);
        for write in patches.flat_map(|act| &act.touches).flat_map(|touch| &touch.edit.journal.writes) {
            if let Some(value) = &write.after
                && named::is_secret(&write.path, None, value)
            {
                self.mask.write().add_piece(value.origin, value.text());
            }
        }
    }

    /// Returns the values.
    fn tell(&self, found: Vec<(Path, Node, Secrecy)>) -> Vec<String> {
        let mut values = Vec::new();
        for (path, scalar, secrecy) in &found {
            if *secrecy == Secrecy::Holder {
                // An excerpt can show all of it but the values.
                self.mask.write().add_copy(scalar);
            } else {
                self.mask.conceal(scalar.origin);
                values.extend(decoded(path, scalar).into_iter().chain([scalar.text().to_owned()]));
            }
        }
        self.mask.learn(found);
        values
    }
}
