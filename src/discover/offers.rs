//! Finds the objects that others read from their cluster, by rendering only the targets that may have them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::Visit;
use crate::gitops::{Delivery, Existing};
use crate::render::{Inputs, KUSTOMIZATION_FILES, PathSet, Recipe, Renderer, Resource};
use crate::source::paths;

/// Whether the cluster has it as it is rendered. One that Flux creates only once may since have been filled in.
pub(super) fn is_known(resource: &Resource) -> bool {
    let flux = Delivery::Flux(Arc::default());
    !resource.is_unsure && flux.controller().skips(&resource.node, Existing::Something).is_none()
}

/// For each of the numbered recipes whose files mention one of `words`, the resources that are `wanted`.
pub(super) fn offers(
    renderer: &Renderer,
    visitor: &impl Visit,
    mut recipes: Vec<(usize, &Recipe)>,
    words: &BTreeSet<String>,
    wanted: impl Fn(&Resource) -> bool + Sync,
) -> Vec<(usize, Vec<Arc<Resource>>)> {
    let pattern =
        Vec::from_iter(words.iter().filter(|word| !word.is_empty()).map(|word| regex::escape(word))).join("|");
    let Some(mention) = Regex::new(&pattern).ok().filter(|_| !pattern.is_empty()) else { return Vec::new() };
    // A chart is too dear to run on a guess.
    recipes.retain(|(_, recipe)| recipe.release().is_none());
    let mut inputs = Inputs::default();
    recipes.iter().for_each(|(_, recipe)| renderer.add_inputs(recipe, &mut inputs));
    let kustomizations = inputs.folders.iter().flat_map(|it| KUSTOMIZATION_FILES.map(|name| paths::child(it, name)));
    let mut files: Vec<String> = kustomizations.filter(|path| renderer.source().is_file(path)).collect();
    files.extend(inputs.files.into_iter().filter(|path| paths::has_manifest_extension(path)));
    let mentions = |path: &&String| renderer.source().read(path).is_ok_and(|it| mention.is_match(it.text().as_bytes()));
    let files: Vec<&String> = files.par_iter().filter(mentions).collect();
    let files = PathSet::new(files.into_iter().map(String::as_str));

    let offer = |(number, recipe): (usize, &Recipe)| {
        let rendered = renderer.is_affected(recipe, &files).then(|| renderer.render(recipe))?;
        visitor.glimpse(&rendered);
        let found = rendered.resources.iter().filter(|resource| rendered.is_finished && wanted(resource));
        Some((number, found.cloned().collect()))
    };
    recipes.into_par_iter().filter_map(offer).collect()
}
