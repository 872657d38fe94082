//! Finds the objects that others read from their cluster, by rendering only the targets that may have them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::{Outlines, Supply, Target};
use crate::render::{Inputs, KUSTOMIZATION_FILES, PathSet, Renderer};
use crate::source::paths;

/// The supplies of each of the numbered targets whose files mention one of `words`.
pub(super) fn suppliers(
    renderer: &Renderer,
    outlines: &dyn Outlines,
    mut targets: Vec<(usize, &Target)>,
    words: &BTreeSet<String>,
) -> Vec<(usize, Arc<[Supply]>)> {
    let pattern =
        Vec::from_iter(words.iter().filter(|word| !word.is_empty()).map(|word| regex::escape(word))).join("|");
    if pattern.is_empty() {
        return Vec::new();
    }
    let Ok(mention) = Regex::new(&pattern) else { return Vec::new() };
    // A chart is too dear to run on a guess.
    targets.retain(|(_, target)| target.recipe.release().is_none());
    let mut inputs = Inputs::default();
    for (_, target) in &targets {
        renderer.add_built_inputs(&target.recipe, &mut inputs);
    }
    let kustomizations = inputs.folders.iter().flat_map(|it| KUSTOMIZATION_FILES.map(|name| paths::child(it, name)));
    let mut files: Vec<String> = kustomizations.filter(|path| renderer.source().is_file(path)).collect();
    files.extend(inputs.files.into_iter().filter(|path| paths::has_manifest_extension(path)));
    let mentions = |path: &&String| renderer.source().read(path).is_ok_and(|it| mention.is_match(it.text().as_bytes()));
    let files: Vec<&String> = files.par_iter().filter(mentions).collect();
    let files = PathSet::new(files.into_iter().map(String::as_str));

    let affected = targets.into_par_iter().filter(|(_, target)| renderer.is_affected(&target.recipe, &files));
    affected.map(|(number, target)| (number, outlines.supplies(target))).collect()
}
