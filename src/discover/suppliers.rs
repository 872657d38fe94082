//! Finds the objects that others read from their cluster, by rendering only the targets that may have them.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::{Outlines, Supply, Target};
use crate::render::{Inputs, PathSet, Renderer};
use crate::source::{File, paths};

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
    let mentions = |file: &File| mention.is_match(file.text().as_bytes());
    let is_manifest_with_mention = |path: &String| {
        paths::has_manifest_extension(path) && renderer.source().read(path).is_ok_and(|file| mentions(&file))
    };
    let mut files: Vec<String> = inputs.files.into_par_iter().filter(is_manifest_with_mention).collect();
    for folder in &inputs.folders {
        if let Some((file, name)) = &renderer.graph().links(folder).file
            && mentions(file)
        {
            files.push(paths::child(folder, name));
        }
    }
    let files = PathSet::new(files.iter().map(String::as_str));

    let affected = targets.into_par_iter().filter(|(_, target)| renderer.is_affected(&target.recipe, &files));
    affected.map(|(number, target)| (number, outlines.supplies(target))).collect()
}
