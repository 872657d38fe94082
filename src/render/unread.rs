//! What a render left out or failed on, and which files bear on that.

use super::kustomization::FILE_NAMES;
use super::{Gap, Inputs, Recipe, RenderError, Rendered, Renderer};
use crate::source::paths;

/// The part of a target that is not known. Empty for one that rendered whole.
#[derive(Default)]
pub struct Unread {
    pub failures: Vec<RenderError>,
    pub skips: Vec<Gap>,
    /// The files whose effect is not known in full.
    pub inputs: Inputs,
}

impl Renderer {
    pub fn unread(&self, recipe: &Recipe, rendered: &Rendered) -> Unread {
        let mut unread = Unread::default();
        unread.skips.extend(rendered.skips().cloned());
        let layers = rendered.layer.all();
        for layer in &layers {
            let of_patches = layer.acts.iter().filter_map(|act| act.failure.as_ref());
            unread.failures.extend(layer.failure.iter().chain(of_patches).cloned());
        }
        let repository = match recipe {
            Recipe::Customized(customized) if !customized.is_skipped() => Some(&customized.folder.repository),
            Recipe::Kustomization(_) => Some(&self.repository),
            _ => None,
        };
        let Some(repository) = repository.filter(|_| rendered.is_finished) else {
            self.add_inputs(recipe, &mut unread.inputs);
            return unread;
        };
        // Whole resources are known wherever they are listed. All else may act on those that are not.
        let source = &repository.source;
        let incomplete = layers.iter().filter(|layer| {
            layer.partial || layer.failure.is_some() || layer.acts.iter().any(|act| act.failure.is_some())
        });
        for folder in incomplete.flat_map(|layer| &layer.folders) {
            let links = repository.graph.links(folder);
            let own = FILE_NAMES.map(|name| paths::child(folder, name));
            unread.inputs.files.extend(own.iter().chain(&links.others).map(|path| source.original(path)));
            unread.inputs.watched.extend(links.watched.iter().map(|path| source.original(path)));
        }
        let files = self.files();
        unread.inputs.files.extend(unread.failures.iter().map(|failure| files.path_of(failure.at)));
        unread
    }
}
